//! The sentence above the cluster, and the banners for a violation and a failed line.

use crate::lab::{Part, Selection, Tab, lab, once_loaded};
use crate::search::{Unjudged, verdict_badge};
use crate::teach::lesson_state;
use crate::ui::{button, drawn, paragraph, prose};
use leptos::prelude::*;
use raftlab::check::Violation;
use raftlab::run::uses_raft_rs;
use raftlab::session::{Halt, Session};
use raftlab::story::Present;
use raftlab::trace::ProcessStatus;

/// Those that the playhead has passed.
fn violations(session: &Session) -> Vec<Violation> {
    let passed = |violation: &&Violation| violation.cursor <= session.state().cursor;
    session.run.checkers.violations.iter().filter(passed).cloned().collect()
}

/// The badges that say what runs, unless that is plain raft-rs.
pub fn provenance(session: &Session) -> Vec<(&'static str, String)> {
    let (mut badges, settings) = (Vec::new(), session.run.settings_at(session.state().cursor));
    let version = raftlab::etcd::version_of(settings);
    badges.extend(version.map(|version| ("", format!("A model of etcd {version} on raft-rs"))));
    let caveat = version.and_then(raftlab::etcd::Version::caveat);
    badges.extend(caveat.map(|caveat| ("warn", format!("Modelled {caveat}"))));
    badges.extend(
        (!uses_raft_rs(settings)).then(|| ("warn", "Not raft-rs: Figure 2 of the paper".into())),
    );
    badges.extend(settings.mistakes().map(|it| ("warn", format!("Deliberate mistake: {it}"))));
    badges
}

fn badges(session: &Session) -> Vec<(&'static str, String)> {
    let (mut badges, settings) = (provenance(session), &session.trace().settings);
    if !session.state().those(|node| node.status == ProcessStatus::Panicked).is_empty() {
        let text = match (raftlab::etcd::version_of(settings), uses_raft_rs(settings)) {
            (Some(_), _) => "etcd panicked",
            (None, true) => "raft-rs panicked",
            (None, false) => "A node panicked",
        };
        badges.push(("bad", text.into()));
    }
    badges.push(verdict_badge(session));
    badges
}

pub fn sentence(present: &Present) -> AnyView {
    let class = if present.is_stuck { "sentence stuck" } else { "sentence" };
    view! { <p class=class><b>{present.headline.clone()}</b>" "<span>{format!("{} {}", present.detail, present.outlook)}</span></p> }
        .into_any()
}

#[component]
pub fn Status() -> impl IntoView {
    let lab = lab();
    let lesson_state = lesson_state();
    let present = move || {
        let mut present = lab.read(Session::status);
        if lesson_state.hides_outlook() {
            present.outlook.clear();
        }
        // For another host the detail only says that there is no forecast, which no learner asked for.
        if lesson_state.is_lesson() && !lab.read_text(|it| uses_raft_rs(&it.trace().settings)) {
            present.detail.clear();
        }
        present
    };
    let badge = |(class, text): &(&str, String)| view! { <span class=format!("badge {class}")>{text.clone()}</span> };
    let progress = move || lab.busy.get().then(|| lab.frontier.get().0.millis() / 1_000);
    view! {
        <div class="status">
            {drawn(present, sentence)}
            <div class="badges">
                {drawn(progress, |seconds| {
                    seconds.map(|seconds| view! { <span class="badge busy">{format!("Simulating… {seconds} s")}</span> }).into_any()
                })}
                {drawn(move || lab.read(badges), move |badges| badges.iter().map(badge).collect_view().into_any())}
            </div>
        </div>
        <div class="banners">
            <Breach />
            <Unjudged />
            <Ending />
        </div>
    }
}

#[component]
pub fn Breach() -> impl IntoView {
    let lab = lab();
    drawn(
        move || lab.read(violations).pop(),
        move |latest| {
            let banner = latest.clone().map(|violation| {
            let calls = Part::Calls(violation.clone());
            let Violation { kind, time, cursor, breach } = violation;
            let call = breach.calls.last().copied();
            let show = move || {
                lab.go(|session| session.seek_cursor(cursor));
                call.into_iter().for_each(|call| lab.inspect(Selection::Call(call)));
            };
            view! {
                <div class="banner bad" role="alert">
                    <p><b>{format!("Violation of {kind} at {}. ", lab.peek(|session| session.clock(time)))}</b>{breach.message}</p>
                    {button("Go there", show)}
                    {once_loaded(calls)}
                </div>
            }
        });
            banner.into_any()
        },
    )
}

/// Says when the scenario has failed at a line, or playback has come to its last.
#[component]
fn Ending() -> impl IntoView {
    let lab = lab();
    let failure = move || {
        lab.read_text(|session| {
            let ending =
                session.run.ending.as_ref().filter(|ending| !ending.reached_last_line())?;
            ending.failure.as_ref().map(|failure| {
                format!("The run stops at line {}: {}.", failure.line, failure.message)
            })
        })
    };
    drawn(
        move || (failure(), lab.halt.get() == Some(Halt::LastLine)),
        move |(failure, is_over)| match failure {
            Some(failure) => {
                let show = button("Show the line", move || lab.tab.set(Tab::Scenario));
                view! { <div class="banner warn">{prose("", failure)}{show}</div> }.into_any()
            }
            None if *is_over => paragraph(
                "banner soft",
                "That was the scenario's last line. Play on and act, or drag the timeline back.",
            ),
            None => ().into_any(),
        },
    )
}
