//! The whole screen for a room: a presentation that a remote drives, or the unattended demo.

mod demo;
mod scene;

pub use demo::demo_episode;

use super::{CaptionBar, LessonState, drawer, lesson_state, narration};
use crate::lab::{Lab, Selection};
use crate::playground::{Actions, Status};
use crate::shell::letters_are_on;
use crate::ui::{browser, button, classes, drawn, effect, follow, paragraph};
use gloo::events::{EventListener, EventListenerOptions};
use leptos::prelude::*;
use raftlab::session::Session;
use wasm_bindgen::prelude::*;
use web_sys::KeyboardEvent;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_namespace = ["navigator", "wakeLock"], js_name = request)]
    async fn request_wake_lock() -> Result<WakeLock, JsValue>;
    type WakeLock;
    #[wasm_bindgen(method)]
    fn release(this: &WakeLock);
}

impl LessonState {
    pub fn present(self) {
        self.is_presenting.set(true);
        // Where the browser has no full screen, as on an iPhone, the window is filled.
        if document().fullscreen_enabled() {
            let _ = gloo::utils::document_element().request_fullscreen();
        }
    }

    /// The place of the caption at the playhead.
    fn place(self) -> Option<usize> {
        self.read(|guide, session| guide.place(session))
    }

    /// Goes to a caption of the lesson as it was written. Whatever was done in it stays as a
    /// branch, or under Undo.
    fn jump_to(self, place: usize) {
        self.lab.go(|session| {
            let mut guide = self.guide.write();
            let has_moves =
                guide.is_lesson() && session.text().trim_end() != guide.text().trim_end();
            if guide.is_astray() || has_moves {
                guide.rejoin(session, 0);
            }
            let Some(last) = guide.caption_count().checked_sub(1) else {
                return session.seek_cursor(1);
            };
            match narration::rests(&guide, session).get(place.min(last)) {
                Some(rest) => session.seek_cursor(*rest),
                None => guide.go_to(session, place.min(last)),
            }
        });
    }

    /// Goes to the first caption, with no question answered.
    fn start_over(self) {
        self.jump_to(0);
        self.remember(|progress| progress.predictions.clear());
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
    play_button_beside(lab, Signal::stored(false))
}

/// Beside a node's actions, which have a Pause of their own, it says what it pauses.
pub fn play_button_beside(lab: Lab, has_actions: Signal<bool>) -> AnyView {
    let label = move || match (lab.playing.get(), has_actions.get()) {
        (false, _) => "Play",
        (true, false) => "Pause",
        (true, true) => "Pause playback",
    };
    let toggle = move |_| lab.playing.update(|playing| *playing = !*playing);
    view! { <button type="button" class="play" on:click=toggle>{label}</button> }.into_any()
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
        if has_modifier || browser::is_for_a_control(event) {
            return;
        }
        let key = event.key();
        match key.as_str() {
            "Escape" if drawer::close(lesson_state.lab) => {}
            "Escape" => lesson_state.leave(),
            "Home" => lesson_state.start_over(),
            "End" if lesson_state.guide.read_untracked().caption_count() > 0 => {
                lesson_state.jump_to(usize::MAX)
            }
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

/// A room sees a lesson from its start, wherever the rehearsal ended. Returns the place that was
/// left, for as long as the presenter has not moved on.
fn begin_at_the_start(lesson_state: LessonState) -> RwSignal<Option<usize>> {
    let (lab, left) = (lesson_state.lab, RwSignal::new(None));
    let begin = move || {
        let is_gone = left.is_disposed() || lesson_state.is_demo();
        if !is_gone && lesson_state.guide.read().caption_count() > 0 {
            let place = lesson_state.place().filter(|place| *place > 0);
            lesson_state.start_over();
            left.set(place);
        }
    };
    let openings = Memo::new(move |_| lab.openings());
    effect(move || {
        follow(openings);
        // By then the guide has opened the same run.
        request_animation_frame(move || untrack(begin));
    });
    let place = Memo::new(move |_| lesson_state.place());
    effect(move || {
        if place.get() > Some(0) {
            left.set(None);
        }
    });
    left
}

#[component]
pub fn Presentation() -> impl IntoView {
    let lesson_state = lesson_state();
    let (lab, is_blank, touches) = (lesson_state.lab, RwSignal::new(false), RwSignal::new(0));
    demo::run(lesson_state, is_blank, touches);
    let left = begin_at_the_start(lesson_state);
    lab.select(Selection::Cluster);
    // In full screen the browser keeps Escape to itself.
    let on_exit = EventListener::new(&document(), "fullscreenchange", move |_| {
        if document().fullscreen_element().is_none() {
            lesson_state.is_presenting.set(false);
        }
    });
    let [on_key, on_press] = ["keyup", "pointerup"]
        .map(|name| EventListener::new(&document(), name, move |_| *touches.write() += 1));
    let remote = obey_remote(lesson_state, is_blank);
    StoredValue::new_local([on_exit, on_key, on_press, keep_awake(), remote]);

    let has_captions = Memo::new(move |_| lesson_state.guide.read().caption_count() > 0);
    let is_demo = Memo::new(move |_| lesson_state.is_demo());
    let wants_actions = RwSignal::new(!has_captions.get_untracked());
    let has_actions = Memo::new(move |_| {
        !is_demo.get() && (wants_actions.get() || matches!(lab.selected(), Selection::Node(_)))
    });
    let toggle_actions = move |_| {
        wants_actions.set(!has_actions.get_untracked());
        lab.select(Selection::Cluster);
    };
    let resume = move |left: &Option<usize>| {
        let resume = |place: usize| {
            button(format!("Resume at {}", place + 1), move || lesson_state.jump_to(place))
        };
        left.map(resume).into_any()
    };
    let class = move || {
        let flags =
            [("blank", is_blank.get()), ("demo", is_demo.get()), ("acting", wants_actions.get())];
        classes("presenting", &flags)
    };
    view! {
        <div class=class on:click=move |_| is_blank.set(false)>
            <CaptionBar />
            <section class="panel guide latest" aria-label="Latest event" hidden=has_captions>
                <div class="words">{drawn(move || (!has_captions.get()).then(|| lab.read(latest_line)), |line| paragraph("said", line.clone().unwrap_or_default()))}</div>
                <div class="row moves">{button("‹ Back", move || lesson_state.back())}{button("Next ›", move || lesson_state.next())}</div>
            </section>
            <div class="standing"><Status /></div>
            <scene::Scene />
            {drawn(move || has_actions.get(), |has_actions| has_actions.then(|| view! { <Actions /> }).into_any())}
            <footer class="row">
                {drawn(move || left.get(), resume)}
                <button type="button" hidden=is_demo aria-expanded=move || has_actions.get().to_string() on:click=toggle_actions>"Actions"</button>
                {play_button_beside(lab, has_actions.into())}
                {drawn(move || lesson_state.is_presenting.get(), move |is_on| (!is_on).then(|| button("Full screen", move || lesson_state.present())).into_any())}
                {button("Leave", move || lesson_state.leave())}
            </footer>
            {drawn(move || is_demo.get(), move |is_demo| (!is_demo).then(|| untrack(|| drawer::drawer(lab))).into_any())}
        </div>
    }
}
