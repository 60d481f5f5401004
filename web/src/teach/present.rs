//! The whole screen for a room: a presentation that a remote drives, or the unattended demo.

use super::{CaptionBar, LessonState, lesson_state};
use crate::cluster::Cluster;
use crate::lab::Lab;
use crate::logs::Logs;
use crate::playground::{Actions, Status};
use crate::shell::letters_are_on;
use crate::story::Story;
use crate::ui::{browser, button, classes, drawn, paragraph};
use gloo::events::{EventListener, EventListenerOptions};
use gloo::timers::callback::Timeout;
use leptos::prelude::*;
use raftlab::lesson::demo;
use raftlab::scenario::Time;
use raftlab::session::{Session, Work};
use wasm_bindgen::prelude::*;
use web_sys::KeyboardEvent;

/// Time to read an episode's last caption.
const INTERMISSION_MS: u32 = 5_000;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_namespace = ["navigator", "wakeLock"], js_name = request)]
    async fn request_wake_lock() -> Result<WakeLock, JsValue>;
    type WakeLock;
    #[wasm_bindgen(method)]
    fn release(this: &WakeLock);
}

pub fn demo_episode(number: u64) -> Work {
    Work::of(&demo::episode(number), Time::ZERO)
}

impl LessonState {
    pub fn present(self) {
        self.is_presenting.set(true);
        // Where the browser has no full screen, as on an iPhone, the window is filled.
        if document().fullscreen_enabled() {
            let _ = gloo::utils::document_element().request_fullscreen();
        }
    }

    fn leave(self) {
        self.is_presenting.set(false);
        if document().fullscreen_element().is_some() {
            document().exit_fullscreen();
        }
        if untrack(|| self.is_demo()) {
            let _ = location().set_hash("");
        }
    }
}

pub fn play_button(lab: Lab) -> AnyView {
    let label = move || if lab.playing.get() { "Pause" } else { "Play" };
    let toggle = move |_| lab.playing.update(|playing| *playing = !*playing);
    view! { <button type="button" class="play" on:click=toggle>{label}</button> }.into_any()
}

/// Each episode replaces the one before it, and leaves nothing in the history or the storage.
fn run_demo(lesson_state: LessonState) {
    let lab = lesson_state.lab;
    let has_ended = |session: &Session| {
        session.run.ending.as_ref().is_some_and(|ending| ending.cursor <= session.state().cursor)
    };
    let is_over = Memo::new(move |_| lesson_state.is_demo() && lab.read(has_ended));
    Effect::new(move |_: Option<Option<Timeout>>| {
        let next = lab.peek(|session| session.run.scenario.header.seed) + 1;
        is_over
            .get()
            .then(|| Timeout::new(INTERMISSION_MS, move || lab.show(demo_episode(next), None)))
    });
}

/// The browser drops the lock whenever the tab is hidden, so it is asked for again on its return.
fn keep_awake() -> EventListener {
    let held = StoredValue::new_local(None::<WakeLock>);
    let request = move || {
        leptos::task::spawn_local(async move {
            let unwanted = held.try_set_value(request_wake_lock().await.ok());
            unwanted.flatten().iter().for_each(WakeLock::release);
        });
    };
    request();
    on_cleanup(move || held.read_value().iter().for_each(WakeLock::release));
    EventListener::new(&document(), "visibilitychange", move |_| request())
}

/// Listens on the document, to come before the playground's own keys.
fn obey_remote(lesson_state: LessonState, is_blank: RwSignal<bool>) -> EventListener {
    let options = EventListenerOptions::enable_prevent_default();
    EventListener::new_with_options(&document(), "keydown", options, move |event| {
        let event: &KeyboardEvent = event.unchecked_ref();
        let has_modifier = event.alt_key() || event.ctrl_key() || event.meta_key();
        if has_modifier || browser::is_within(event, "input, textarea, select, dialog") {
            return;
        }
        let key = event.key();
        match key.as_str() {
            "Escape" => lesson_state.leave(),
            "b" | "B" | "." if letters_are_on() => {
                is_blank.update(|is_blank| *is_blank = !*is_blank)
            }
            "ArrowRight" | "ArrowDown" | "PageDown" | "ArrowLeft" | "ArrowUp" | "PageUp"
                if is_blank.get_untracked() =>
            {
                is_blank.set(false)
            }
            "ArrowRight" | "ArrowDown" | "PageDown" => lesson_state.next(),
            "ArrowLeft" | "ArrowUp" | "PageUp" => lesson_state.back(),
            _ => return,
        }
        event.prevent_default();
    })
}

fn latest_line(session: &Session) -> String {
    let mut told = session.run.story.until(session.state().cursor).iter().rev();
    let line = told.find(|line| !line.topic.is_detail());
    line.map_or_else(|| session.title().to_owned(), |line| line.text.clone())
}

#[component]
pub fn Presentation() -> impl IntoView {
    let lesson_state = lesson_state();
    let (lab, is_blank) = (lesson_state.lab, RwSignal::new(false));
    run_demo(lesson_state);
    // In full screen the browser keeps Escape to itself.
    let on_exit = EventListener::new(&document(), "fullscreenchange", move |_| {
        if document().fullscreen_element().is_none() {
            lesson_state.is_presenting.set(false);
        }
    });
    StoredValue::new_local([on_exit, keep_awake(), obey_remote(lesson_state, is_blank)]);
    // Built afresh for each episode, so that nothing of the old lines outlives it.
    let story = drawn(move || lab.openings(), |_| view! { <Story /> }.into_any());
    let has_captions = Memo::new(move |_| lesson_state.guide.read().caption_count() > 0);
    let class = move || {
        classes("show presenting", &[("blank", is_blank.get()), ("demo", lesson_state.is_demo())])
    };
    view! {
        <div class=class on:click=move |_| is_blank.set(false)>
            <CaptionBar />
            <section class="panel guide" aria-label="Latest event" hidden=has_captions>
                <div class="words">{drawn(move || lab.read(latest_line), |line| paragraph("said", line.clone()))}</div>
                <div class="row moves">{button("‹ Back", move || lesson_state.back())}{button("Next ›", move || lesson_state.next())}</div>
            </section>
            <section class="panel stage" aria-label="Cluster"><Status /><Cluster /></section>
            <div class="side"><Logs /><section class="panel tabs" aria-label="Story">{story}</section></div>
            <footer class="row">
                <Actions />
                {play_button(lab)}
                {drawn(move || lesson_state.is_presenting.get(), move |is_on| (!is_on).then(|| button("Full screen", move || lesson_state.present())).into_any())}
                {button("Leave", move || lesson_state.leave())}
            </footer>
        </div>
    }
}
