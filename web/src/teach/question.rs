//! A prediction: the options to pick from, and later which of them the run bore out.

use super::LessonState;
use crate::ui::classes;
use leptos::prelude::*;
use raftlab::lesson::StopKind;

pub fn ask(lesson_state: LessonState, place: usize, options: &[String]) -> AnyView {
    let option = |(option, text): (usize, &String)| {
        let is_picked = move || {
            (lesson_state.progress.read().predictions.get(&place) == Some(&option)).to_string()
        };
        view! {
            <button type="button" class="option" aria-pressed=is_picked on:click=move |_| lesson_state.predict(option)>
                <kbd aria-hidden="true">{(option + 1).to_string()}</kbd>
                {text.clone()}
            </button>
        }
    };
    let options = options.iter().enumerate().map(option).collect_view();
    view! { <div class="row options" role="group" aria-label="Your prediction">{options}</div> }
        .into_any()
}

pub fn answer(lesson_state: LessonState, question: usize, right: &[bool]) -> AnyView {
    let Some(StopKind::Question { options }) = lesson_state.stop(question).map(|stop| stop.kind)
    else {
        return ().into_any();
    };
    let picked = lesson_state.progress.read().predictions.get(&question).copied();
    let verdict = |(option, (text, is_right)): (usize, (&String, &bool))| {
        let lead = match (*is_right, picked == Some(option)) {
            (true, true) => "✓ You predicted it",
            (true, false) => "✓ What happened",
            (false, true) => "✗ You predicted",
            (false, false) => return None,
        };
        let class = classes("verdict", &[("right", *is_right)]);
        Some(view! { <p class=class>{format!("{lead}: {text}")}</p> }.into_any())
    };
    let verdicts: Vec<AnyView> =
        options.iter().zip(right).enumerate().filter_map(verdict).collect();
    view! { <div class="row options">{verdicts}</div> }.into_any()
}
