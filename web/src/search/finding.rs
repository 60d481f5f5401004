//! Each shrunk failure: what broke, why, and the few lines that show it.

use super::draw_calls;
use super::state::SearchState;
use crate::lab::{Lab, lab};
use crate::ui::{browser, button, capitalised, drawn, heading, prose, row, styled_button};
use leptos::prelude::*;
use raftlab::scenario::Time;
use raftlab::search::Finding;
use raftlab::trace::{counted, grouped};

#[component]
pub fn Findings() -> impl IntoView {
    let (lab, search) = (lab(), expect_context::<SearchState>());
    // A finding's count of runs goes on rising, and must not redraw its buttons.
    let steady = |finding: &Finding| Finding { runs: 0, ..finding.clone() };
    drawn(
        move || search.summary.read().findings.iter().map(steady).collect::<Vec<_>>(),
        move |findings| {
            let shown = findings.iter().enumerate().map(|(place, it)| show(lab, search, place, it));
            shown.collect_view().into_any()
        },
    )
}

fn show(lab: Lab, search: SearchState, place: usize, finding: &Finding) -> AnyView {
    let (name, first) = (finding.ignore.clone(), grouped(finding.run));
    let runs = move || match search.summary.read().findings.get(place).map_or(1, |it| it.runs) {
        1 => format!("Run {first} failed in this way."),
        runs => format!("{} runs failed in this way, from run {first} on.", grouped(runs)),
    };
    let (captioned, moment) = (raftlab::search::captioned(finding), Time(finding.time_us));
    let (copied, saved) = (finding.scenario.clone(), finding.scenario.clone());
    let actions = vec![
        styled_button("primary", "Open at the failure", move || lab.open(&captioned, moment)),
        button("Copy", move || browser::copy(lab, "Scenario", &copied)),
        button("Download", move || browser::download("found.raft", "text/plain", &saved)),
        button(format!("Ignore {name} and search again"), move || {
            search.search_past(&name);
            super::show_outcome();
        }),
    ];
    let gallery = finding.cause.as_ref().and_then(|cause| cause.gallery.as_ref()).map(|file| {
        view! { " " <a href=format!("#open=library/{file}")>"See it step by step"</a> }
    });
    let left = counted(finding.statements, "statement", "statements");
    view! {
        <section class="panel found" aria-label="Result">
            <h2>{capitalised(&finding.headline())}</h2>
            <p class="soft">{runs}</p>
            {prose("", capitalised(&finding.message))}
            {draw_calls(&finding.calls)}
            <div class="banner"><p>{raftlab::search::explanation(finding).to_owned()}{gallery}</p></div>
            {row(actions)}
            {heading(format!("Shrunk from {} to {left}", finding.statements_before))}
            <pre tabindex="0">{finding.scenario.clone()}</pre>
        </section>
    }
    .into_any()
}
