//! The scenario's text: a plain text area over a highlighted copy of the lines in view.

mod completion;
mod highlight;
mod reference;
mod warnings;

pub use reference::content as reference;
pub use warnings::announce_on_opening as announce_warnings;

use crate::lab::{Part, lab};
use crate::ui::{browser, button, capitalised, classes, drawn, effect, prose, set_if_new};
use completion::Completion;
use leptos::html::{Div, Textarea};
use leptos::prelude::*;
use raftlab::session::Session;

/// As `editor.css` sets it.
const LINE_PX: i32 = 20;

#[derive(PartialEq)]
struct Marks {
    current: Option<usize>,
    wrong: Option<(usize, String)>,
}

fn marks(session: &Session) -> Marks {
    let failure = session.run.ending.as_ref().and_then(|ending| ending.failure.as_ref());
    let current = session.current_step().map(|step| session.run.scenario.steps[step].line);
    match &session.mistake {
        Some(mistake) => Marks {
            current: None,
            wrong: Some((
                mistake.line,
                format!("{} The last good run stays.", capitalised(&mistake.to_string())),
            )),
        },
        None => Marks {
            current,
            wrong: failure.map(|failure| {
                (failure.line, format!("Line {} fails: {}", failure.line, failure.message))
            }),
        },
    }
}

#[component]
pub fn Editor() -> impl IntoView {
    let lab = lab();
    let (area, backdrop) = (NodeRef::<Textarea>::new(), NodeRef::<Div>::new());
    let height = browser::size_of(backdrop);
    // An edit that ends in the same text still has to replace what is shown.
    let stored = Memo::new(move |_| {
        lab.read_text(|session| (session.editor_text().to_owned(), session.edits))
    });
    let (typed, scroll) = (RwSignal::new(stored.get_untracked().0), RwSignal::new((0, 0)));
    let marks = Memo::new(move |_| {
        lab.time.track();
        lab.read(marks)
    });

    let doubts = Memo::new(move |_| lab.read_text(warnings::of));

    let changed = move || {
        area.get_untracked().into_iter().for_each(|area| typed.set(area.value()));
        lab.type_text(typed.get_untracked());
    };
    effect(move || {
        let (Some(area), (text, _)) = (area.get(), stored.get()) else {
            return;
        };
        if area.value() != text && !lab.is_typing() {
            area.set_value(&text);
            set_if_new(typed, area.value());
        }
    });
    effect(move || {
        let marks = marks.read();
        let line = marks.current.or(marks.wrong.as_ref().map(|(line, _)| *line));
        if let Some((area, line)) =
            area.get().zip(line).filter(|(area, _)| !area.matches(":focus").unwrap_or(false))
        {
            let top = (line as i32 - 1) * LINE_PX;
            if top < area.scroll_top()
                || top + 2 * LINE_PX > area.scroll_top() + area.client_height()
            {
                area.set_scroll_top(top - area.client_height() / 2);
            }
        }
    });

    // The banner that tells of a faulty line takes its room from the text, and must not hide that line.
    let last_height = StoredValue::new(0);
    effect(move || {
        let now = height.get().y as i32;
        let before = std::mem::replace(&mut *last_height.write_value(), now);
        let wrong = marks.read_untracked().wrong.as_ref().map(|(line, _)| *line as i32);
        if let Some((area, line)) = area.get_untracked().zip(wrong) {
            let bottom = line * LINE_PX - area.scroll_top();
            if bottom > now - LINE_PX && bottom < before + LINE_PX {
                area.set_scroll_top((line + 1) * LINE_PX - now);
            }
        }
    });

    let in_view = move || {
        let (first, count) =
            ((scroll.get().0 / LINE_PX) as usize, height.get().y as usize / LINE_PX as usize + 2);
        let (marks, text, doubts) = (marks.read(), typed.read(), doubts.read());
        let line = |(number, line): (usize, &str)| {
            let flags = [
                ("current", marks.current == Some(number)),
                ("doubtful", doubts.iter().any(|warning| warning.line == number)),
                ("wrong", marks.wrong.as_ref().is_some_and(|(line, _)| *line == number)),
            ];
            (number, classes("line", &flags), line.to_owned())
        };
        (1..).zip(text.split('\n')).skip(first).take(count).map(line).collect::<Vec<_>>()
    };
    let draw = |lines: &Vec<(usize, String, String)>| {
        let line = |(number, class, text): &(usize, String, String)| {
            view! { <div class=class.clone()><span class="number">{number.to_string()}</span><code>{highlight::spans(text)}</code></div> }
        };
        lines.iter().map(line).collect_view().into_any()
    };
    let complaint = move |(wrong, is_draft): &(Option<String>, bool)| {
        let discard = move || {
            lab.change(Session::discard_draft);
            lab.offer_undo("The edits are discarded.");
        };
        let banner = wrong.clone().map(|text| view! { <div class="banner bad">{prose("", text)}{is_draft.then(|| button("Discard edits", discard))}</div> });
        banner.into_any()
    };
    let completion = Completion::new(area, Callback::new(move |()| changed()));
    view! {
        <div class="editor">
            <div
                class="backdrop"
                node_ref=backdrop
                aria-hidden="true"
                style=("--top", move || format!("-{}px", scroll.get().0 % LINE_PX))
                style=("--left", move || format!("-{}px", scroll.get().1))
            >
                {drawn(in_view, draw)}
            </div>
            <textarea
                node_ref=area
                aria-label="Scenario text"
                spellcheck="false"
                autocapitalize="off"
                wrap="off"
                on:input=move |_| {
                    changed();
                    completion.update();
                }
                on:click=move |_| completion.update()
                on:keydown=move |event| completion.key(&event)
                on:blur=move |_| lab.finish_typing()
                on:scroll=move |event| {
                    let area = event_target::<web_sys::Element>(&event);
                    scroll.set((area.scroll_top(), area.scroll_left()));
                }
            ></textarea>
        </div>
        <div role="status">
            {drawn(move || (marks.read().wrong.clone().map(|(_, text)| text), lab.read_text(|session| session.mistake.is_some())), complaint)}
            {warnings::banner(doubts)}
        </div>
        <div class="row foot">
            {completion.view()}
            <crate::ui::Dialog title="Reference" content=|_| Part::Reference />
        </div>
    }
}
