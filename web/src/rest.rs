//! The rest of the page: the other hosts, and every view that the playground does not open on.
//!
//! The build moves all that only [`load_lessons`] and [`load_rest`] reach out of the first download.
//! To name one of these views anywhere else brings its code back. Likewise, a lesson waits for the
//! model of etcd as soon as its code names [`raftlab::run::start`].

use crate::access::Spoken;
use crate::contents::Contents;
use crate::diagnose::{Diagnose, DiagnosisState};
use crate::diagram::Diagram;
use crate::drill::Drills;
use crate::editor::{self, Editor};
use crate::etcd::{Exits, Terminal};
use crate::gallery::{Acts, Incidents};
use crate::inspector::Inspector;
use crate::lab::{Code, Lab, Module, Part, lab};
use crate::measure::{Measure, MeasureState};
use crate::recording::{self, Assumptions, RecordingState, Recordings};
use crate::search::{FindBugs, SearchState, draw_calls};
use crate::teach::{self, CaptionBar, Embedded, Presentation};
use crate::timeline::{self, Comparison};
use crate::ui::effect;
use crate::{dialogs, intake, shell};
use leptos::prelude::*;
use raftlab::scenario::link::Link;
use raftlab::session::Work;
use raftlab::story::calls_around;
use wasm_split_helpers::{SplitLoaderError, wasm_split};

pub fn load_when_wanted(lab: Lab) {
    let app = Owner::current().expect("a component has an owner");
    effect(move || {
        if lab.wants_rest() {
            let app = app.clone();
            leptos::task::spawn_local(async move {
                let lessons = load_lessons(app.clone()).await.ok();
                lab.receive(Module::Lessons, lessons);
                let rest = match lessons {
                    Some(lessons) => load_rest(app, lessons).await.ok(),
                    None => None,
                };
                lab.receive(Module::Rest, rest);
            });
        }
    });
}

#[wasm_split(lessons, fallible)]
fn load_lessons(app: Owner) -> Result<Code, SplitLoaderError> {
    app.with(|| {
        teach::lesson_state().follow_runs();
        shell::listen_for_lessons(lab(), teach::lesson_state());
    });
    Ok(Code {
        draw: draw_for_lessons,
        start: raftlab::run::start_without_etcd,
        demo: || teach::demo_episode(1),
        read_work: |json| Work::from_json(json).map_err(|error| error.to_string()),
        read_link: Link::parse_within,
    })
}

/// Draws the parts that `Part::module` gives to the lessons' module.
fn draw_for_lessons(part: &Part) -> AnyView {
    match part {
        Part::Presentation => view! { <Presentation /> }.into_any(),
        Part::Embedded => view! { <Embedded /> }.into_any(),
        Part::Captions => view! { <CaptionBar /> }.into_any(),
        Part::Spoken => view! { <Spoken /> }.into_any(),
        _ => ().into_any(),
    }
}

#[wasm_split(rest, fallible)]
fn load_rest(app: Owner, lessons: Code) -> Result<Code, SplitLoaderError> {
    app.with(|| {
        SearchState::provide();
        MeasureState::provide(lab());
        let recordings = RecordingState::provide(lab());
        intake::listen(lab(), DiagnosisState::provide(), recordings);
        shell::listen_for_recordings(recordings.lab, move || recordings.is_shown());
        editor::announce_warnings(lab());
    });
    Ok(Code { draw, start: raftlab::run::start, ..lessons })
}

fn draw(part: &Part) -> AnyView {
    match *part {
        Part::Nothing | Part::Presentation | Part::Embedded | Part::Captions | Part::Spoken => {
            ().into_any()
        }
        Part::Course => view! { <Contents /> }.into_any(),
        Part::Incidents => view! { <Incidents /> }.into_any(),
        Part::Drills => view! { <Drills /> }.into_any(),
        Part::FindBugs => view! { <FindBugs /> }.into_any(),
        Part::Measure => view! { <Measure /> }.into_any(),
        Part::Diagnose => view! { <Diagnose /> }.into_any(),
        Part::Recordings => view! { <Recordings /> }.into_any(),
        Part::Inspector => view! { <Inspector /> }.into_any(),
        Part::Diagram => view! { <Diagram /> }.into_any(),
        Part::Editor => view! { <Editor /> }.into_any(),
        Part::Reference => editor::reference(),
        Part::Terminal => view! { <Terminal /> }.into_any(),
        Part::Assumptions => view! { <Assumptions /> }.into_any(),
        Part::Acts => view! { <Acts /> }.into_any(),
        Part::Exits => view! { <Exits /> }.into_any(),
        Part::Comparison => view! { <Comparison /> }.into_any(),
        Part::Calls(ref violation) => {
            draw_calls(&lab().peek(|session| calls_around(violation, session.trace())))
        }
        Part::Open(close) => dialogs::open::content(close),
        Part::Settings(close) => dialogs::settings::content(close),
        Part::Share(close) => dialogs::share::content(close),
        Part::Keys(close) => shell::shortcuts_sheet(close),
        Part::WhatIf(close) => timeline::what_if_question(close),
        Part::Regions(close) => recording::chooser(close),
    }
}
