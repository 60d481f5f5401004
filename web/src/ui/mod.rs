//! Small parts that every view uses.

pub mod browser;
mod dialog;
mod element;
pub mod files;
mod form;
pub mod svg;

pub use dialog::Dialog;
pub use element::Element;
pub use form::{Field, form};

use crate::lab::lab;
use leptos::prelude::*;
use raftlab::trace::Term;
use std::any::Any;
use web_sys::MouseEvent;

/// Spares the readers of a signal a rerun that would change nothing.
pub fn set_if_new<T: PartialEq + Send + Sync + 'static>(signal: RwSignal<T>, value: T) {
    if signal.with_untracked(|old| *old != value) {
        signal.set(value);
    }
}

/// Reruns the caller when the memo changes. `track` would not do: a memo sleeps until it is read.
pub fn follow<T: Send + Sync + 'static>(memo: Memo<T>) {
    memo.with(|_| ());
}

/// Runs `act` now, and whenever a signal that it reads has changed. Boxed, it is compiled only once.
pub fn effect(act: impl Fn() + 'static) {
    let act: Box<dyn Fn()> = Box::new(act);
    Effect::new(act);
}

/// The class that sets `--hue` to this term's colour.
pub fn hue(term: Term) -> &'static str {
    const HUES: [&str; 8] = ["t8", "t1", "t2", "t3", "t4", "t5", "t6", "t7"];
    if term == 0 { "t0" } else { HUES[term as usize % HUES.len()] }
}

/// The class names whose flags are set, after `base`.
pub fn classes(base: &str, flagged: &[(&str, bool)]) -> String {
    let set = flagged.iter().filter(|(_, is_set)| *is_set);
    set.fold(base.to_owned(), |all, (name, _)| all + " " + name)
}

pub fn capitalised(text: &str) -> String {
    let mut chars = text.chars();
    chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect()
}

pub fn button(label: impl Into<String>, on_click: impl Fn() + 'static) -> AnyView {
    styled_button("", label, on_click)
}

pub fn styled_button(
    class: &'static str,
    label: impl Into<String>,
    on_click: impl Fn() + 'static,
) -> AnyView {
    any_button(class, label.into(), None, Box::new(move |_| on_click()))
}

/// A button that shows only a sign.
pub fn sign_button(
    sign: &'static str,
    name: impl Into<String>,
    on_click: impl Fn() + 'static,
) -> AnyView {
    let name = name.into();
    let on_click: Box<dyn Fn()> = Box::new(on_click);
    view! { <button type="button" class="sign" title=name.clone() aria-label=name on:click=move |_| on_click()>{sign}</button> }.into_any()
}

/// A button that records a statement, and shows it as its tooltip.
pub fn command(label: impl Into<String>, statement: String) -> AnyView {
    let lab = lab();
    single_click_button(label, Some(statement.clone()), move || lab.act(&statement))
}

/// A double click counts once. Its second half would repeat the action or, where Crash has just
/// become Start, take it back.
pub fn single_click_button(
    label: impl Into<String>,
    title: Option<String>,
    on_click: impl Fn() + 'static,
) -> AnyView {
    let on_click = move |event: MouseEvent| {
        if is_first_click(&event) {
            on_click();
        }
    };
    any_button("", label.into(), title, Box::new(on_click))
}

fn is_first_click(event: &MouseEvent) -> bool {
    event.detail() <= 1
}

fn any_button(
    class: &'static str,
    label: String,
    title: Option<String>,
    on_click: Box<dyn Fn(MouseEvent)>,
) -> AnyView {
    view! { <button type="button" class=class title=title on:click=on_click>{label}</button> }
        .into_any()
}

pub fn row(items: Vec<AnyView>) -> AnyView {
    view! { <div class="row">{items}</div> }.into_any()
}

pub fn paragraph(class: &'static str, text: impl Into<String>) -> AnyView {
    view! { <p class=class>{text.into()}</p> }.into_any()
}

/// A paragraph of Raftlab's own words, such as an error, which may quote code in backticks.
pub fn prose(class: &'static str, text: impl AsRef<str>) -> AnyView {
    let text = text.as_ref();
    // An empty complaint is hidden only while it has no child at all.
    Element::html("p").set("class", class).holding((!text.is_empty()).then(|| with_code(text)))
}

/// Sets apart what stands between backticks. If they do not pair up, one is part of the quoted
/// input, so the text is shown as it is.
pub fn with_code(text: &str) -> AnyView {
    if text.bytes().filter(|byte| *byte == b'`').count() % 2 == 1 {
        return text.to_owned().into_any();
    }
    let span = |(place, part): (usize, &str)| match place % 2 {
        0 => part.to_owned().into_any(),
        _ => Element::html("code").saying(part),
    };
    text.split('`').enumerate().map(span).collect_view().into_any()
}

pub fn heading(text: impl Into<String>) -> AnyView {
    view! { <h3>{text.into()}</h3> }.into_any()
}

pub fn checkbox(label: &'static str, checked: RwSignal<bool>) -> AnyView {
    view! {
        <label class="check">
            <input type="checkbox" prop:checked=checked on:change=move |event| checked.set(event_target_checked(&event)) />
            {label}
        </label>
    }
    .into_any()
}

/// A drop-down list that reports the place of the choice.
pub fn choice(
    name: &'static str,
    options: Vec<String>,
    chosen: usize,
    on_choice: impl Fn(usize) + 'static,
) -> AnyView {
    let on_choice: Box<dyn Fn(usize)> = Box::new(on_choice);
    let option = |(place, label): (usize, String)| {
        view! { <option value=place.to_string() prop:selected=place == chosen>{label}</option> }
    };
    let on_change =
        move |event| event_target_value(&event).parse().into_iter().for_each(&on_choice);
    view! { <select aria-label=name on:change=on_change>{options.into_iter().enumerate().map(option).collect_view()}</select> }
        .into_any()
}

/// The first cell of each row heads it. With no `columns`, there is no row of headings.
pub fn table(columns: &[&'static str], rows: Vec<Vec<String>>) -> AnyView {
    let head = columns.iter().map(|column| view! { <th scope="col">{*column}</th> }).collect_view();
    let row = |cells: Vec<String>| {
        let mut cells = cells.into_iter();
        view! { <tr><th scope="row">{cells.next()}</th>{cells.map(|cell| view! { <td>{cell}</td> }).collect_view()}</tr> }
    };
    view! {
        <table>
            {(!columns.is_empty()).then(|| view! { <thead><tr>{head}</tr></thead> })}
            <tbody>{rows.into_iter().map(row).collect_view()}</tbody>
        </table>
    }
    .into_any()
}

/// Draws `model` afresh whenever it differs from what is shown.
pub fn drawn<T: PartialEq + Send + Sync + 'static>(
    model: impl Fn() -> T + Send + Sync + 'static,
    draw: impl Fn(&T) -> AnyView + Send + Sync + 'static,
) -> AnyView {
    let model = erased_memo(Box::new(move || Box::new(model())));
    live(move || {
        model.with(|model| draw((&**model as &dyn Any).downcast_ref().expect("its own type")))
    })
}

/// A model of any type, so that the code of a memo is in the download only once.
trait Model: Any + Send + Sync {
    fn equals(&self, other: &dyn Any) -> bool;
}

impl<T: PartialEq + Any + Send + Sync> Model for T {
    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }
}

fn erased_memo(model: Box<dyn Fn() -> Box<dyn Model> + Send + Sync>) -> Memo<Box<dyn Model>> {
    Memo::new_with_compare(
        move |_| model(),
        |old, new| !old.zip(new).is_some_and(|(old, new)| (**old).equals(&**new)),
    )
}

/// Reruns `draw` whenever a signal that it reads has changed.
pub fn live(draw: impl Fn() -> AnyView + Send + 'static) -> AnyView {
    let draw: Box<dyn Fn() -> AnyView + Send> = Box::new(draw);
    draw.into_any()
}
