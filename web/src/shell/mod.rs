//! What surrounds every view: the header, the notices and the keyboard.

mod keys;
mod shortcuts;

pub use keys::{listen_for_lessons, listen_for_recordings};
pub use shortcuts::{letters_are_on, sheet as shortcuts_sheet};

use crate::lab::{Lab, Notice, NoticeKind, Page, Part, lab, later, once_loaded};
use crate::playground::Playground;
use crate::rest;
use crate::teach::{self, LessonState, lesson_state};
use crate::ui::{Dialog, button, classes, drawn, effect, sign_button, with_code};
use leptos::prelude::*;
use raftlab::run::raft_name;
use raftlab::session::Session;

#[component]
pub fn App() -> impl IntoView {
    let lab = Lab::start();
    rest::load_when_wanted(lab);
    let lesson_state = LessonState::provide(lab);
    keys::listen(lab, lesson_state);
    window_event_listener_untyped("raftlab-update", move |_| {
        lab.tell("A new version of Raftlab is ready. It starts at the next reload.");
    });
    effect(move || {
        // A browser keeps titles in its history, and a report's run has members' names in its own.
        let title = lab.read_text(|session| session.run.scenario.header.title.clone());
        let title = title.filter(|_| !lab.is_unsaved());
        let view = Page::OTHERS.iter().find(|(page, ..)| *page == lab.page.get());
        let title = view.map(|(.., name)| (*name).to_owned()).or(title);
        document()
            .set_title(&title.map_or("Raftlab".to_owned(), |title| format!("{title} · Raftlab")));
    });
    let is_bare = Memo::new(move |_| lesson_state.fills_screen() || teach::is_embedded());
    let show = |(page, fills_screen, is_waiting): &(Page, bool, bool)| match page {
        _ if *is_waiting => later(Part::Nothing),
        _ if *fills_screen => later(Part::Presentation),
        _ if teach::is_embedded() => later(Part::Embedded),
        Page::Playground => view! { <Playground /> }.into_any(),
        Page::Lessons => later(Part::Course),
        Page::Incidents => later(Part::Incidents),
        Page::Drills => later(Part::Drills),
        Page::FindBugs => later(Part::FindBugs),
        Page::Measure => later(Part::Measure),
        Page::Diagnose => later(Part::Diagnose),
        Page::Recordings => later(Part::Recordings),
    };
    view! {
        <Header is_bare />
        <main>
            {drawn(move || (lab.page.get(), lesson_state.fills_screen(), lab.is_waiting()), show)}
            {drawn(move || lab.page.get() == Page::Playground, |is_shown| is_shown.then(|| once_loaded(Part::Spoken)).into_any())}
        </main>
        <Notices />
    }
}

/// A bare header keeps only what `?` and a screen reader need.
#[component]
fn Header(is_bare: Memo<bool>) -> impl IntoView {
    let (lab, lesson_state) = (lab(), lesson_state());
    let link = move |page: Page, fragment: Signal<String>, name: &'static str| {
        let current = move || (lab.page.get() == page).then_some("page");
        view! { <a href=move || format!("#{}", fragment.get()) aria-current=current>{name}</a> }
    };
    let others = Page::OTHERS
        .iter()
        .map(|&(page, fragment, name)| link(page, fragment.to_owned().into(), name));
    let seed = move || {
        lab.read_text(|session| {
            let raft = raft_name(&session.run.trace.settings);
            format!("{raft} · seed {}", session.run.scenario.header.seed)
        })
    };
    view! {
        <header class="top" class:bare=is_bare>
            <h1>"Raftlab"</h1>
            <nav aria-label="Views">{link(Page::Playground, lab.home.into(), "Playground")} {others.collect_view()}</nav>
            <div class="tools" hidden=move || lab.page.get() != Page::Playground>
                <span class="soft library">{seed}</span>
                <Dialog title="Open" content=Part::Open />
                <Dialog title="Settings" content=Part::Settings />
                {button("Present", move || lesson_state.present())}
                <Dialog title="Share" is_primary=true content=Part::Share />
            </div>
            <span id="shortcuts"><Dialog title="Keys" content=Part::Keys /></span>
        </header>
    }
}

#[component]
fn Notices() -> impl IntoView {
    let lab = lab();
    let show = move |notice: Notice| {
        let class = classes("notice", &[("warning", notice.kind == NoticeKind::Warning)]);
        let undo = (notice.kind == NoticeKind::Undoable)
            .then(|| button("Undo", move || lab.go(Session::undo)));
        let text = with_code(&notice.text);
        view! {
            <div class=class>
                <span>{text}</span>
                {undo}
                {sign_button("×", "Dismiss", move || lab.dismiss(&notice))}
            </div>
        }
    };
    view! { <div class="notices" role="status">{move || lab.notices.get().into_iter().map(show).collect_view()}</div> }
}
