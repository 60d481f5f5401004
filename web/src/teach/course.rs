//! The Lessons view: the bundled course, and how far this browser has come in it.

use super::memory::{self, Key};
use super::{is_embedded, lesson_state};
use crate::gallery::{Bundled, in_folder};
use crate::lab::{Tab, lab};
use crate::ui::{button, live, paragraph};
use leptos::prelude::*;
use raftlab::lesson::{Guide, Progress};
use raftlab::scenario::Time;

const TEMPLATE: &str = include_str!("template.raft");

fn lessons() -> impl Iterator<Item = &'static Bundled> {
    in_folder("lessons")
}

fn link(class: &'static str, href: String, label: String) -> AnyView {
    view! { <a class=class href=href>{label}</a> }.into_any()
}

fn address(lesson: &Bundled) -> String {
    format!("#open={}", lesson.path)
}

/// Where the guide's lesson stands in the course, counted from 0.
pub fn place_of(guide: &Guide) -> Option<usize> {
    let place = lessons().position(|lesson| Some(lesson.title) == guide.title());
    place.filter(|_| memory::is_of_course(guide))
}

/// The way on from a lesson of the course.
pub fn sequel(place: Option<usize>) -> Option<AnyView> {
    let place = place.filter(|_| !is_embedded())?;
    Some(match lessons().nth(place + 1) {
        Some(next) => link("sequel", address(next), "Next lesson ›".to_owned()),
        None => link("sequel", "#lessons".to_owned(), "All lessons".to_owned()),
    })
}

fn card(lesson: &Bundled, number: usize, progress: &Progress) -> AnyView {
    let standing = match progress {
        Progress { is_solved: true, .. } => Some(("badge good", "✓ Challenge solved".to_owned())),
        Progress { is_finished: true, .. } => Some(("badge good", "✓ Finished".to_owned())),
        Progress { place: 0, .. } => None,
        Progress { place, .. } => Some(("badge", format!("At caption {}", place + 1))),
    };
    view! {
        <li>
            <a href=address(lesson)>
                <b>{format!("{number}. {}", lesson.title)}</b>
                <span>{lesson.summary}</span>
                {standing.map(|(class, text)| paragraph(class, text))}
            </a>
        </li>
    }
    .into_any()
}

#[component]
pub fn Course() -> impl IntoView {
    let (lab, lesson_state) = (lab(), lesson_state());
    let forgotten = Trigger::new();
    let forget = move || {
        if window().confirm_with_message("Forget your progress in every lesson?").unwrap_or(false) {
            lesson_state.forget();
            forgotten.notify();
        }
    };
    let write = move || {
        lab.open(TEMPLATE, Time::ZERO);
        lab.tab.set(Tab::Scenario);
    };
    let course = move || {
        forgotten.track();
        let all: Vec<_> = (1..)
            .zip(lessons())
            .map(|(number, it)| (it, number, Key::in_course(it.title).load()))
            .collect();
        let is_begun = all.iter().any(|(.., progress)| *progress != Progress::default());
        let onward =
            all.iter().find(|(.., progress)| !progress.is_finished).map(|(lesson, number, _)| {
                let verb = if is_begun { "Continue" } else { "Start" };
                link("onward", address(lesson), format!("{verb} with lesson {number}"))
            });
        let cards: Vec<_> =
            all.iter().map(|(lesson, number, progress)| card(lesson, *number, progress)).collect();
        view! {
            <div class="row">
                {onward}
                {button("Write your own", write)}
                {button("Run the demo", || _ = location().set_hash("demo"))}
                {(!memory::keys().is_empty()).then(|| button("Forget my progress", forget))}
            </div>
            <ul class="cards">{cards}</ul>
        }
        .into_any()
    };
    view! {
        <div class="gallery course">
            <h2>"Raft, one idea at a time"</h2>
            {paragraph("soft", "For a programmer who has not read the paper. Each lesson is a short run of real raft-rs nodes that stops to explain, and asks you to predict. Most end in a challenge, and you can take over at any point.")}
            {live(course)}
        </div>
    }
}
