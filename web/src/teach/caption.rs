//! The bar that shows the caption at the playhead, and moves from one to the next.

use super::{LessonState, challenge, course, lesson_state, question, scrolling};
use crate::ui::{classes, drawn, live, paragraph};
use leptos::prelude::*;
use raftlab::lesson::{Guide, StopKind};
use raftlab::session::Session;

/// A longer caption is presented in smaller type.
const WORDY_CHARS: usize = 240;

#[derive(Clone, Default, PartialEq)]
struct Scene {
    count: usize,
    is_lesson: bool,
    is_astray: bool,
    place: Option<usize>,
    text: String,
    kind: Option<StopKind>,
}

fn scene(lesson_state: LessonState, place: Option<usize>) -> Scene {
    let guide = lesson_state.guide.read();
    let (count, is_lesson, is_astray) =
        (guide.caption_count(), guide.is_lesson(), guide.is_astray());
    let stop = place.and_then(|place| guide.stops.get(place)).filter(|_| !is_astray);
    let text = match stop {
        Some(stop) => &stop.text,
        None if is_astray => {
            "You have taken over. Try anything: your run is kept beside the original, and you can return."
        }
        None => "The first caption is just ahead.",
    };
    let kind = stop.map(|stop| stop.kind.clone());
    Scene { count, is_lesson, is_astray, place, text: text.to_owned(), kind }
}

/// Hidden for a scenario with no captions.
#[component]
pub fn CaptionBar() -> impl IntoView {
    let lesson_state = lesson_state();
    let lab = lesson_state.lab;
    // While a move is being replayed, the bar keeps its hints and whatever is typed in it.
    let place = Memo::new(move |before: Option<&Option<usize>>| {
        lesson_state.read(|guide, session| match before {
            Some(before) if session.is_replaying() || guide.is_behind(session) => *before,
            _ => guide.place(session),
        })
    });
    let scene = Memo::new(move |_| scene(lesson_state, place.get()));
    let is_at_stop = Memo::new(move |_| lesson_state.read(Guide::is_at_stop));
    let stop =
        Memo::new(move |_| place.get().filter(|_| is_at_stop.get() && !scene.read().is_astray));
    scrolling::follow_captions(lesson_state, stop);
    let is_last = move || scene.with(|it| it.place.is_some_and(|place| place + 1 >= it.count));
    let has_epilogue = Memo::new(move |_| lesson_state.read(Guide::has_epilogue_ahead));
    let has_next = move || !is_last() || scene.read().is_astray || has_epilogue.get();
    let in_course = Memo::new(move |_| course::place_of(&lesson_state.guide.read()));
    let hides_detail = Memo::new(move |_| lesson_state.hides_detail());
    let class = move || {
        scene.with(|scene| {
            let is_challenge = matches!(scene.kind, Some(StopKind::Challenge(_)));
            let is_past = !is_at_stop.get() && scene.is_lesson && !is_challenge && !scene.is_astray;
            let flags = [
                ("lesson", scene.is_lesson),
                ("astray", scene.is_astray),
                ("past", is_past),
                ("wordy", is_challenge || scene.text.chars().count() > WORDY_CHARS),
                ("asking", hides_detail.get()),
            ];
            classes("panel guide", &flags)
        })
    };
    let heading = move || {
        let title = lab.read_text(|session| Session::title(session).to_owned());
        let step = scene.with(|it| format!("{} of {}", it.place.map_or(0, |at| at + 1), it.count));
        let number = in_course.get().map(|place| format!("Lesson {} · ", place + 1));
        view! { <h2>{number.unwrap_or_default() + &title}</h2><span class="step">{step}</span> }
            .into_any()
    };
    let extras = move |(place, kind, _): &(Option<usize>, Option<StopKind>, u32)| {
        untrack(|| match (*place, kind) {
            (Some(place), Some(StopKind::Question { options })) => {
                question::ask(lesson_state, place, options)
            }
            (_, Some(StopKind::Answer { question, right })) => {
                question::answer(lesson_state, *question, right)
            }
            (_, Some(StopKind::Challenge(rules))) => challenge::controls(lesson_state, rules),
            _ => ().into_any(),
        })
    };
    let forward = move || match &*scene.read() {
        Scene { is_astray: true, is_lesson: true, .. } => "Return to the lesson",
        Scene { is_astray: true, .. } => "Return to the captions",
        _ if lesson_state.is_warned.get() => "Show the answer ›",
        Scene { kind: Some(StopKind::Challenge(_)), .. } => "Next ›",
        _ if lab.playing.get() && has_next() => "Skip ›",
        Scene { kind: Some(StopKind::Question { .. }), .. } => "Find out ›",
        _ => "Next ›",
    };
    let sequel = move || (!has_next()).then(|| course::sequel(in_course.get())).into_any();
    view! {
        <section class=class aria-label="Captions" hidden=move || scene.read().count == 0>
            <header>{live(heading)}</header>
            <div class="words" aria-live="polite">
                <div aria-atomic="true">{drawn(move || scene.read().text.clone(), |text| paragraph("said", text.clone()))}</div>
                {drawn(move || scene.with(|it| (it.place, it.kind.clone(), lab.openings())), extras)}
                {drawn(move || scene.with(|it| (it.place, it.text.clone())), move |(place, _)| course::links(lesson_state, *place))}
            </div>
            // Not `disabled`, which would take the focus away from whoever has just pressed the button.
            <div class="row moves">
                <button type="button" aria-disabled=move || (place.get().unwrap_or(0) == 0 && is_at_stop.get()).to_string() on:click=move |_| lesson_state.back()>"‹ Back"</button>
                <button type="button" class="primary" aria-disabled=move || (!has_next()).to_string() on:click=move |_| lesson_state.next()>{forward}</button>
                {live(sequel)}
            </div>
        </section>
    }
}
