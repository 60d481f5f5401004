//! Shows the lines that run, but hardly do what their author meant.

use crate::lab::{Lab, Tab};
use crate::teach::is_embedded;
use crate::ui::{capitalised, drawn, effect, follow, prose};
use leptos::prelude::*;
use raftlab::scenario::{Warning, warnings};
use raftlab::session::Session;
use raftlab::trace::counted;

/// More would take the editor's room. Every such line is marked in the text.
const LISTED: usize = 2;

/// None while there is a draft, whose lines are not those of the text that runs.
pub fn of(session: &Session) -> Vec<Warning> {
    if session.mistake.is_some() { Vec::new() } else { warnings(session.text()) }
}

fn sentences(warnings: &[Warning], listed: usize) -> Vec<String> {
    let hidden = warnings.len().saturating_sub(listed);
    let more =
        (hidden > 0).then(|| format!("And {}.", counted(hidden, "more warning", "more warnings")));
    warnings.iter().take(listed).map(|it| capitalised(&it.to_string())).chain(more).collect()
}

pub fn banner(warnings: Memo<Vec<Warning>>) -> AnyView {
    drawn(
        move || sentences(&warnings.read(), LISTED).join(" "),
        |text| {
            let banner = || view! { <div class="banner warn">{prose("", text)}</div> };
            (!text.is_empty()).then(banner).into_any()
        },
    )
}

/// Tells of a scenario's warnings when it is opened, because the editor may never be.
pub fn announce_on_opening(lab: Lab) {
    let openings = Memo::new(move |_| lab.openings());
    effect(move || {
        follow(openings);
        let text = sentences(&lab.peek(of), 1).join(" ");
        if !(text.is_empty() || is_embedded() || lab.tab.get_untracked() == Tab::Scenario) {
            lab.tell(format!("{text} See the Scenario tab."));
        }
    });
}
