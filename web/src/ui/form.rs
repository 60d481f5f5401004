//! A one-line form whose button records a statement.

use super::{drawn, effect, is_first_click};
use crate::lab::lab;
use leptos::prelude::*;
use raftlab::scenario::Quoted;
use raftlab::session::Session;

/// One input. Its value is one word of the language, or several names.
#[derive(Clone, Copy)]
pub struct Field {
    label: &'static str,
    kind: Kind,
    value: RwSignal<Vec<String>>,
}

#[derive(Clone, Copy)]
enum Kind {
    Text,
    /// The empty option stands for "any".
    Choice(Signal<Vec<String>>),
    Several(Signal<Vec<String>>),
}

/// Boxed, so that the code that follows it is compiled once.
type Reading = Box<dyn Fn(&Session) -> String + Send + Sync>;

impl Field {
    fn new(label: &'static str, kind: Kind, value: Vec<String>) -> Field {
        Field { label, kind, value: RwSignal::new(value) }
    }

    pub fn text(label: &'static str, value: impl ToString) -> Field {
        Field::new(label, Kind::Text, vec![value.to_string()])
    }

    /// Shows a value of the run at the playhead. What is typed over it stays until that changes.
    pub fn following(
        label: &'static str,
        read: impl Fn(&Session) -> String + Send + Sync + 'static,
    ) -> Field {
        let (lab, read): (_, Reading) = (lab(), Box::new(read));
        let current = Memo::new(move |_| lab.read(&read));
        let field = Field::text(label, current.get_untracked());
        effect(move || field.set(current.get()));
        field
    }

    /// The options may change. While the chosen one is not among them, the first stands for it.
    pub fn choice(label: &'static str, options: impl Into<Signal<Vec<String>>>) -> Field {
        Field::new(label, Kind::Choice(options.into()), Vec::new())
    }

    /// The options may change, and each stays ticked or not.
    pub fn several(label: &'static str, options: Signal<Vec<String>>) -> Field {
        Field::new(label, Kind::Several(options), Vec::new())
    }

    pub fn set(self, value: impl ToString) {
        self.value.set(vec![value.to_string()]);
    }

    /// Only what the field shows.
    fn values(self) -> Vec<String> {
        let mut values = self.value.get();
        if let Kind::Choice(options) | Kind::Several(options) = self.kind {
            values.retain(|value| options.read().contains(value));
        }
        if let (Kind::Choice(options), []) = (self.kind, &values[..]) {
            values.extend(options.read().first().cloned());
        }
        values
    }

    /// As typed.
    pub fn raw(self) -> String {
        self.values().join(" ")
    }

    /// ` WORD VALUE`, or nothing while the field is empty.
    pub fn after(self, word: &str) -> String {
        if self.raw().is_empty() { String::new() } else { format!(" {word} {self}") }
    }

    pub fn view(self) -> AnyView {
        let Field { label, value, .. } = self;
        let on_input = move |event: web_sys::Event| self.set(event_target_value(&event));
        match self.kind {
            Kind::Text => view! {
                <label class="field">
                    <span>{label}</span>
                    <input type="text" spellcheck="false" autocapitalize="off" prop:value=move || self.raw() on:input=on_input />
                </label>
            }
            .into_any(),
            Kind::Choice(options) => {
                let option = move |option: String| {
                    let (shown, own) = (if option.is_empty() { "any".to_owned() } else { option.clone() }, option.clone());
                    view! { <option value=option prop:selected=move || self.raw() == own>{shown}</option> }
                };
                let options = each(options, move |name| option(name).into_any());
                view! {
                    <label class="field">
                        <span>{label}</span>
                        <select aria-label=label on:change=on_input>{options}</select>
                    </label>
                }
                .into_any()
            }
            Kind::Several(options) => {
                let option = move |option: String| {
                    let (own, shown) = (option.clone(), option.clone());
                    let is_ticked = move || value.read().contains(&shown);
                    let toggle = move |event| {
                        value.write().retain(|other| *other != own);
                        value.write().extend(event_target_checked(&event).then(|| own.clone()));
                    };
                    view! {
                        <label class="check">
                            <input type="checkbox" prop:checked=is_ticked on:change=toggle />
                            {option}
                        </label>
                    }
                };
                let options = each(options, move |name| option(name).into_any());
                view! { <fieldset><legend>{label}</legend>{options}</fieldset> }.into_any()
            }
        }
    }
}

fn each(
    options: Signal<Vec<String>>,
    draw: impl Fn(String) -> AnyView + Send + Sync + 'static,
) -> AnyView {
    drawn(
        move || options.get(),
        move |options| Vec::from_iter(options.iter().cloned().map(&draw)).into_any(),
    )
}

/// Quoted, so that whatever was typed stays one word.
impl std::fmt::Display for Field {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let words: Vec<String> =
            untrack(|| self.values()).iter().map(|word| Quoted(word.trim()).to_string()).collect();
        f.write_str(&words.join(" "))
    }
}

/// `statement` is given the label of the button that was pressed. Enter presses the first.
pub fn form(
    fields: &[Field],
    buttons: &[&'static str],
    statement: impl Fn(&str) -> String + 'static,
) -> AnyView {
    any_form(fields, buttons, std::rc::Rc::new(statement))
}

fn any_form(
    fields: &[Field],
    buttons: &[&'static str],
    statement: std::rc::Rc<dyn Fn(&str) -> String>,
) -> AnyView {
    let lab = lab();
    let button = |&label: &&'static str| {
        let statement = statement.clone();
        let submit = move |event| {
            if is_first_click(&event) {
                lab.act(&untrack(|| statement(label)));
            }
        };
        view! { <button type="submit" on:click=submit>{label}</button> }
    };
    view! {
        <form class="row" on:submit=|event| event.prevent_default()>
            {fields.iter().map(|field| field.view()).collect_view()}
            {buttons.iter().map(button).collect_view()}
        </form>
    }
    .into_any()
}
