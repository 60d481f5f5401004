//! Keys that work wherever no control needs them.

use super::shortcuts;
use crate::lab::{Lab, Page, Selection};
use crate::teach::LessonState;
use crate::ui::browser;
use leptos::ev::keydown;
use leptos::prelude::*;
use raftlab::session::Session;
use wasm_bindgen::JsCast;
use web_sys::{HtmlElement, KeyboardEvent};

fn open_sheet() {
    if let Ok(Some(button)) = document().query_selector("#shortcuts > button") {
        button.unchecked_into::<HtmlElement>().click();
    }
}

/// Calls `act` with each key in lower case, and with whether Control or Command is held too.
/// It tells whether it has used the key.
fn on_keys(act: impl Fn(&str, bool, &KeyboardEvent) -> bool + 'static) {
    window_event_listener(keydown, move |event| {
        let is_for_a_control = browser::is_for_a_control(&event);
        let (key, has_control) = (event.key().to_lowercase(), event.ctrl_key() || event.meta_key());
        let is_off = !has_control && key.len() == 1 && key != " " && !shortcuts::letters_are_on();
        if !(event.default_prevented() || event.alt_key() || is_for_a_control || is_off)
            && act(&key, has_control, &event)
        {
            event.prevent_default();
        }
    });
}

pub fn listen(lab: Lab, lesson_state: LessonState) {
    on_keys(move |key, has_control, event| {
        match (key, has_control) {
            ("?", false) => open_sheet(),
            _ if lab.page.get_untracked() != Page::Playground => return false,
            ("f", false) => lesson_state.present(),
            ("z", true) if !event.shift_key() => lab.go(Session::undo),
            ("z" | "y", true) => lab.go(Session::redo),
            _ => return !has_control && plays(lab, key, event),
        }
        true
    });
}

/// The keys that a simulation and a recording have in common.
fn plays(lab: Lab, key: &str, event: &KeyboardEvent) -> bool {
    match key {
        " " if !browser::is_within(event, "button, summary, a") => {
            lab.playing.update(|playing| *playing = !*playing)
        }
        "arrowleft" => lab.go(Session::step_back),
        "arrowright" => lab.go(Session::step_forward),
        "escape" => lab.select(Selection::Cluster),
        _ => return false,
    }
    true
}

pub fn listen_for_recordings(lab: Lab, is_shown: impl Fn() -> bool + 'static) {
    on_keys(move |key, has_control, event| is_shown() && !has_control && plays(lab, key, event));
}

/// The keys that move from stop to stop, and answer a question.
pub fn listen_for_lessons(lab: Lab, lesson_state: LessonState) {
    on_keys(move |key, has_control, _| {
        match key {
            _ if has_control || lab.page.get_untracked() != Page::Playground => return false,
            "n" => lesson_state.next(),
            "p" => lesson_state.back(),
            digit if let Ok(option @ 1..) = digit.parse::<usize>() => {
                lesson_state.predict(option - 1)
            }
            _ => return false,
        }
        true
    });
}
