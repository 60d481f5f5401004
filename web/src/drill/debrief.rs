//! After a drill: the cause, the picture at each step, the steps that took risks, and a solution.

use super::VIEW;
use super::open::{copy_link, verdict};
use super::state::{DrillState, full_name_of};
use crate::cluster::Cluster;
use crate::etcd::transcript::typed;
use crate::lab::{Lab, Tab};
use crate::playground::sentence;
use crate::ui::{browser, button, drawn, live, paragraph, styled_button};
use leptos::prelude::*;
use raftlab::drill::{Attempt, Exchange, Outcome};
use raftlab::scenario::Time;
use raftlab::session::{Session, Work};
use raftlab::trace::counted;

/// One step ends at the instant when the next begins.
fn just_before(time: Time) -> Time {
    time - Time(1)
}

fn watch(lab: Lab, scenario: &str, start: Time) {
    lab.open(scenario, start);
    lab.tab.set(Tab::Story);
    scroll_to_top();
}

fn scroll_to_top() {
    window().scroll_to_with_x_and_y(0.0, 0.0);
}

/// A lab of its own, so that the playground's run stays as it is.
fn stills(lab: Lab, scenario: &str, time: Time) -> Lab {
    let mut session = Session::open(Work::of(scenario, just_before(time)), raftlab::run::start);
    while session.catch_up(u64::MAX) {}
    lab.for_stills(session)
}

fn picture(stills: Lab, step: RwSignal<usize>) -> AnyView {
    let when = move || match step.get() {
        0 => "When the alert went off".to_owned(),
        step => format!("After your step {step}"),
    };
    let draw = move || {
        provide_context(stills);
        view! { <div class="still" inert><Cluster /></div> }.into_any()
    };
    view! {
        <section class="panel picture" aria-label="Cluster">
            <h3>{when}</h3>
            <div class="status">{drawn(move || stills.read(Session::status), sentence)}</div>
            {live(draw)}
        </section>
    }
    .into_any()
}

fn tally(attempt: &Attempt, hints: usize) -> String {
    let risky = attempt.exchanges.iter().filter(|it| !it.risks.is_empty()).count();
    let risks = match risky {
        0 => "No step risked the quorum or the data.".to_owned(),
        risky => {
            format!("{} the quorum or the data.", counted(risky, "step risked", "steps risked"))
        }
    };
    let commands = counted(attempt.exchanges.len(), "command", "commands");
    format!("You used {commands} and {}. {risks}", counted(hints, "hint", "hints"))
}

fn steps(attempt: &Attempt, stills: Lab, shown: RwSignal<usize>) -> AnyView {
    let item = move |step: usize, time: Time, label: AnyView, risks: Vec<AnyView>| {
        let is_risky = !risks.is_empty();
        let show = move |_| {
            shown.set(step);
            stills.go(|session| session.seek(just_before(time)));
            // On a phone, the picture lies above the steps.
            browser::bring_into_view(".debrief .picture");
        };
        view! {
            <li class:risky=is_risky>
                <button type="button" aria-pressed=move || (shown.get() == step).to_string() on:click=show>
                    <span class="soft">{(step > 0).then(|| step.to_string())}</span>{label}
                </button>
                {risks}
            </li>
        }
    };
    let own = (1..).zip(&attempt.exchanges).map(|(step, exchange): (usize, &Exchange)| {
        let risks = exchange.risks.iter().map(|risk| paragraph("risk", format!("⚠ {risk}")));
        let label = view! { <code><b>{format!("{}# ", exchange.command.host)}</b>{exchange.line.clone()}</code> };
        item(step, exchange.end, label.into_any(), risks.collect())
    });
    let alert =
        item(0, attempt.start, view! { <span>"The alert goes off."</span> }.into_any(), Vec::new());
    view! { <ol class="steps">{alert}{own.collect_view()}</ol> }.into_any()
}

pub fn debrief(state: DrillState) -> AnyView {
    let (lab, address) = (state.lab, state.address);
    let (debrief, scenario, start) = state.peek(|it| (it.debrief(), it.scenario(), it.start));
    let (stills, shown) = (stills(lab, &scenario, start), RwSignal::new(0));
    let cause = state.peek(|it| it.case.cause.clone()).into_iter().map(|text| paragraph("", text));
    let remarks = debrief.remarks.into_iter().map(|text| paragraph("banner soft", text));
    let result = match state.outcome.get() {
        Outcome::Repaired if debrief.verdict.is_repaired() => "Repaired",
        // An earlier release, with fewer tests, has passed it.
        Outcome::Repaired => "Not repaired",
        _ => "Given up",
    };
    let solution = debrief.solution.into_iter().map(|it| typed(format!("{}#", it.host), it.text));
    let watcher =
        |scenario: String| button("Watch this solution", move || watch(lab, &scenario, start));
    scroll_to_top();
    view! {
        <div class="debrief">
            <header class="row">
                <h2>{format!("{result} · {}", full_name_of(address))}</h2>
                {button("Start over", move || state.start_over())}
                {copy_link(state)}
                <a href=format!("#{VIEW}/{}", address.choice())>"Again, with another seed"</a>
                <a href=format!("#{VIEW}")>"All drills"</a>
            </header>
            <div class="summary">
                {verdict(&debrief.verdict)}
                {remarks.collect_view()}
                <h3>"What happened"</h3>
                {cause.collect_view()}
            </div>
            {picture(stills, shown)}
            <div class="account">
                <h3>"What you did"</h3>
                {paragraph("", state.peek(|attempt| tally(attempt, state.hints.get())))}
                {state.peek(|attempt| steps(attempt, stills, shown))}
                {styled_button("primary", "Replay in the playground", move || watch(lab, &scenario, start))}
                <h3>"One good solution"</h3>
                {paragraph("soft", "These commands fit this outage on these hosts. On a real cluster, the same alert can have another cause, and need another repair.")}
                <div class="screen solution">{solution.collect_view()}</div>
                {debrief.solution_scenario.map(watcher)}
            </div>
        </div>
    }
    .into_any()
}
