//! The playground's verdict at the playhead, and what the checkers have skipped by then.

use crate::lab::lab;
use crate::ui::{drawn, paragraph};
use leptos::prelude::*;
use raftlab::NotJudged;
use raftlab::session::Session;

fn skipped(session: &Session) -> Vec<NotJudged> {
    let skips = session.run.checkers.skips.iter();
    skips.filter(|skip| skip.cursor <= session.state().cursor).map(NotJudged::of).collect()
}

/// Its class and its text.
pub fn verdict_badge(session: &Session) -> (&'static str, String) {
    let first = session.run.checkers.violations.first();
    let (class, text) = if first.is_some_and(|first| first.cursor <= session.state().cursor) {
        ("bad", "✗ Safety broken")
    } else if skipped(session).is_empty() {
        ("good", "✓ Safety holds")
    } else {
        ("warn", "? Safety not fully judged")
    };
    (class, text.to_owned())
}

/// One line, which opens to the reasons.
#[component]
pub fn Unjudged() -> impl IntoView {
    let lab = lab();
    drawn(
        move || NotJudged::sentences(&lab.read(skipped)),
        |sentences| {
            if sentences.is_empty() {
                return ().into_any();
            }
            let reasons: Vec<_> =
                sentences.iter().map(|it| paragraph("", format!("Not judged for {it}"))).collect();
            let summary = format!("What was not judged, and why ({})", sentences.len());
            view! { <details class="unjudged"><summary>{summary}</summary>{reasons}</details> }
                .into_any()
        },
    )
}
