//! The results: how far they have got, what they are results of, and their plots and tables.

use super::figure::{self, Draw};
use super::state::{MeasureState, Measured, Stage, sentence};
use super::{setup, subject, tables};
use crate::ui::{browser, button, drawn, effect, paragraph, prose};
use leptos::prelude::*;
use raftlab::measure::plot::{self, Count, Style, Theme};
use raftlab::measure::{Results, Summary, Table};
use raftlab::trace::grouped;
use std::sync::Arc;

pub const STATUS_ID: &str = "measure-status";
const TOGGLE_ID: &str = "measure-toggle";
/// Further measures start folded, and cost nothing to draw until they are opened.
const OPEN_MEASURES: usize = 4;
const EXPORT_WIDTH: u32 = 760;

pub fn results(state: MeasureState) -> AnyView {
    let summary = Memo::new(move |_| state.results.read().as_ref().map(Results::summary));
    let tables = Memo::new(move |_| summary.read().iter().flat_map(Summary::tables).collect());
    let names = move || state.measured.read().as_ref().map(|it| it.experiment.measures().to_vec());
    let sections = move |names: &Option<Vec<String>>| {
        untrack(|| names.as_ref().map(|names| sections(state, names, tables)).into_any())
    };
    view! {
        {status(state)}
        <div class="found" class:stale=move || state.is_stale()>
            {tables::failures(state, summary)}
            {drawn(names, sections)}
        </div>
    }
    .into_any()
}

fn headline(stage: &Stage) -> &'static str {
    match stage {
        Stage::Idle => "Nothing is measured yet",
        Stage::Running => "Measuring…",
        Stage::Cancelled => "Cancelled, so the results are partial",
        Stage::Paused => "Paused, so the results are partial",
        Stage::Finished => "Measured",
        Stage::Failed(_) => "The runs could not go on",
    }
}

fn remark(stage: &Stage) -> AnyView {
    match stage {
        Stage::Idle => paragraph("soft", "Correct the experiment, and press Measure."),
        Stage::Paused => {
            let seconds = raftlab::limits::LINK_SECONDS;
            paragraph("", format!("What a link starts runs for only {seconds} seconds by itself."))
        }
        Stage::Failed(reason) => prose("complaint", sentence(reason)),
        Stage::Running | Stage::Cancelled | Stage::Finished => ().into_any(),
    }
}

fn status(state: MeasureState) -> AnyView {
    let MeasureState { stage, runs_made, measured, .. } = state;
    let planned = move || measured.read().as_ref().map_or(0, |it| it.experiment.runs());
    let progress = move || match *stage.read() {
        Stage::Idle => String::new(),
        Stage::Finished => super::counted_runs(planned()),
        _ => format!("{} of {} runs", grouped(runs_made.get()), grouped(planned())),
    };
    let is_running = move || *stage.read() == Stage::Running;
    // One button is Cancel and Continue, so that it keeps the focus. A double click counts once.
    let toggle = move |event: web_sys::MouseEvent| match untrack(is_running) {
        _ if event.detail() > 1 => {}
        true => state.stop(Stage::Cancelled),
        false => state.resume(false),
    };
    let is_over = RwSignal::new(true);
    effect(move || {
        let has_ended = matches!(*stage.read(), Stage::Idle | Stage::Finished);
        if has_ended && document().active_element().is_some_and(|it| it.id() == TOGGLE_ID) {
            browser::focus(STATUS_ID);
        }
        is_over.set(has_ended);
    });
    let answer = |answer: &Option<String>| {
        answer.clone().map(|text| view! { <p class="answer">{text}</p> }).into_any()
    };
    view! {
        <section class="panel headway" aria-label="Progress">
            <div class="row">
                <h3 id=STATUS_ID tabindex="-1" aria-live="polite">{move || headline(&stage.read())}</h3>
                <span class="soft made">{progress}</span>
                <progress aria-label="Runs made" hidden=is_over max=move || planned().to_string() value=move || runs_made.get().to_string() />
                <button type="button" id=TOGGLE_ID hidden=is_over on:click=toggle>
                    {move || if is_running() { "Cancel" } else { "Continue" }}
                </button>
                {exports(state)}
            </div>
            {drawn(move || stage.get(), remark)}
            {drawn(move || state.is_stale(), move |is_stale| is_stale.then(|| staleness(state)).into_any())}
            <div role="status">{drawn(move || state.answer(), answer)}</div>
            {subject::subject(state)}
        </section>
    }
    .into_any()
}

fn staleness(state: MeasureState) -> AnyView {
    let undo = move || {
        if let Some(Measured { form, .. }) = state.measured.get_untracked() {
            state.change(|changed| *changed = form);
            browser::focus(STATUS_ID);
        }
    };
    view! {
        <div class="banner warn">
            {paragraph("", "The experiment has been changed, and these results are of the earlier one. Press Measure for new ones.")}
            {button("Undo the changes", undo)}
        </div>
    }
    .into_any()
}

fn exports(state: MeasureState) -> AnyView {
    let export = move |label: &'static str, kind: &'static str, write: fn(&Results) -> String| {
        let save = move |_| {
            let is_whole = state.stage.get_untracked() == Stage::Finished;
            let name = if is_whole { "measured" } else { "measured-partial" };
            if let Some(results) = &*state.results.read_untracked() {
                browser::download(
                    &format!("{name}.{}", label.to_lowercase()),
                    kind,
                    &write(results),
                );
            }
        };
        let is_empty = move || *state.stage.read() == Stage::Idle || state.runs_made.get() == 0;
        view! { <button type="button" aria-label=format!("Export as {label}") disabled=is_empty on:click=save>{label}</button> }
    };
    view! {
        <div class="row exports">
            <span class="soft" aria-hidden="true">"Export as"</span>
            {export("SVG", "image/svg+xml", |results| plot::document(results, Style { width: EXPORT_WIDTH, theme: Theme::Auto }))}
            {export("CSV", "text/csv", |results| results.csv(true).collect())}
            {export("JSON", "application/json", |results| serde_json::to_string_pretty(&results.summary()).expect("a summary is plain data") + "\n")}
        </div>
    }
    .into_any()
}

/// One for each measure, and then one for what every run counts.
fn sections(state: MeasureState, names: &[String], tables: Memo<Vec<Table>>) -> AnyView {
    let section = move |place: usize, title: String, is_open: bool, plots: [Draw; 2]| {
        let is_open = RwSignal::new(is_open);
        let content = move |is_open: &bool| {
            let figures = (plots.iter().cloned().enumerate())
                .map(|(side, draw)| figure::figure(state, format!("plot-{place}-{side}"), draw));
            let content = || {
                view! {
                    <div class="figures">{figures.collect_view()}</div>
                    {tables::table(state, tables, place)}
                }
            };
            untrack(|| is_open.then(content).into_any())
        };
        let toggled = move |event: web_sys::Event| {
            is_open.set(event_target::<web_sys::Element>(&event).has_attribute("open"));
        };
        view! {
            <details class="panel measured" open=is_open.get_untracked() on:toggle=toggled>
                <summary>{title}</summary>
                {drawn(move || is_open.get(), content)}
            </details>
        }
    };
    let times = names.iter().enumerate().map(|(measure, name)| {
        // The results may be another experiment's before this section has been replaced.
        let exists = move || {
            let measured = state.measured.read_untracked();
            measured.as_ref().is_some_and(|it| measure < it.experiment.measures().len())
        };
        let curves: Draw =
            Arc::new(move |all, style| exists().then(|| plot::cumulative(all, measure, style)));
        let against: Draw =
            Arc::new(move |all, style| exists().then(|| plot::percentiles(all, measure, style))?);
        section(measure, format!("Time for {name}"), measure < OPEN_MEASURES, [curves, against])
    });
    let count = |count| -> Draw { Arc::new(move |all, style| plot::counts(all, count, style)) };
    let counts = [Count::Elections, Count::Writes].map(count);
    let offer = names.is_empty().then(|| view! {
        <div class="banner">
            {paragraph("", "This scenario has no measure line, so nothing in it is timed. Elections and the time in which writes can commit are counted below.")}
            {setup::additions(state)}
        </div>
    });
    view! {
        {offer}
        {times.collect_view()}
        {section(names.len(), "Elections, and whether writes can commit".to_owned(), true, counts)}
    }
    .into_any()
}
