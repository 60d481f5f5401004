//! How far the search has got, and what its runs have been through.

use super::state::{SearchState, Searched, Stage};
use crate::ui::{capitalised, drawn, heading, prose};
use leptos::prelude::*;
use raftlab::NotJudged;
use raftlab::search::Summary;
use raftlab::trace::{counted, grouped};

fn headline(stage: &Stage, summary: &Summary) -> (&'static str, String) {
    match (stage, summary.findings.as_slice()) {
        (Stage::Idle, _) => ("", "No search yet".to_owned()),
        (Stage::Searching, _) => ("", "Searching…".to_owned()),
        (Stage::Shrinking(run), _) => {
            ("bad", format!("Run {} failed. Shrinking it…", grouped(*run)))
        }
        (Stage::Cancelled, _) => ("", "Cancelled".to_owned()),
        (Stage::Failed(_), _) => ("bad", "The search could not go on".to_owned()),
        (Stage::Finished, []) => {
            (if summary.is_all_judged() { "good" } else { "warn" }, summary.all_clear().to_owned())
        }
        (Stage::Finished, [only]) => ("bad", format!("Found in run {}", grouped(only.run))),
        (Stage::Finished, all) => ("bad", format!("{} distinct findings", all.len())),
    }
}

/// With its class.
fn remark(stage: &Stage, summary: &Summary) -> Option<(&'static str, String)> {
    let (class, text) = match stage {
        Stage::Idle => (
            "soft",
            "Each run draws its own mix of faults, and aims some at the worst moments: just after a \
             vote, an election or a proposal, or between a write and its sync. Clients read and write \
             throughout, six checkers watch, and at the end the mended cluster must serve again.",
        ),
        Stage::Finished if summary.findings.is_empty() && summary.is_all_judged() => (
            "",
            "No violation, no panic, and progress after every fault. That is evidence, and no proof: \
             it holds for what the runs reached.",
        ),
        Stage::Failed(reason) => ("complaint", reason.as_str()),
        _ => return None,
    };
    Some((class, text.to_owned()))
}

fn pace(runs: u64, planned: u64, elapsed_ms: u64) -> String {
    let done = format!("{} of {} runs", grouped(runs), grouped(planned));
    // Any sooner, the figure would be mostly the time that a worker takes to load.
    if elapsed_ms >= 1_000 && runs >= 500 {
        format!("{done}, {} a second", grouped(runs * 1_000 / elapsed_ms))
    } else {
        done
    }
}

fn reservations(summary: &Summary) -> Vec<String> {
    let ignored = summary.ignored.iter().map(|ignored| {
        format!("Ignored {}, in {}.", ignored.name, counted(ignored.runs as usize, "run", "runs"))
    });
    let skipped = NotJudged::sentences(&summary.not_judged()).into_iter();
    ignored.chain(skipped.map(|sentence| format!("Not judged for {sentence}"))).collect()
}

fn subject(searched: &Option<Searched>) -> AnyView {
    let Some(Searched { plan, scenario, .. }) = searched else { return ().into_any() };
    view! {
        <details class="searched">
            <summary>{format!("This is a search of {}", plan.description())}</summary>
            <pre tabindex="0">{scenario.clone()}</pre>
        </details>
    }
    .into_any()
}

#[component]
pub fn Progress() -> impl IntoView {
    let SearchState { stage, searched, summary, elapsed_ms, .. } = expect_context();
    let title = |(tone, text): &(&'static str, String)| {
        view! { <h2 class=*tone>{text.clone()}</h2> }.into_any()
    };
    let count = |(count, label): &(u64, &'static str)| view! { <li>{capitalised(label)}" "<b>{grouped(*count)}</b></li> };
    let planned = move || searched.read().as_ref().map_or(1, |searched| searched.plan.runs);
    let runs = move || summary.read().totals.runs;
    view! {
        <section class="panel progress" aria-label="Progress">
            <div role="status">{drawn(move || headline(&stage.read(), &summary.read()), title)}</div>
            {drawn(move || searched.get(), subject)}
            {drawn(move || remark(&stage.read(), &summary.read()), |remark| {
                remark.clone().map(|(class, text)| prose(class, text)).into_any()
            })}
            {drawn(move || reservations(&summary.read()), |all| {
                all.iter().map(|text| view! { <div class="banner warn">{prose("", text)}</div> }).collect_view().into_any()
            })}
            <div class="figures" hidden=move || matches!(*stage.read(), Stage::Idle | Stage::Failed(_))>
                <progress
                    aria-label="Runs made"
                    hidden=move || !stage.read().is_busy()
                    max=move || planned().to_string()
                    value=move || (*stage.read() == Stage::Searching).then(|| runs().to_string())
                />
                <p class="pace">{move || pace(runs(), planned(), elapsed_ms.get())}</p>
                {heading("What the runs reached")}
                <ul class="reached">
                    {drawn(move || summary.read().totals.labelled(), move |counts| counts.iter().map(count).collect_view().into_any())}
                </ul>
            </div>
        </section>
    }
}
