//! A challenge: the learner's moves, hints on request, and the engine's ruling.

use super::LessonState;
use super::verdict::Verdict;
use crate::ui::{Field, browser, button, drawn, effect, live, paragraph, styled_button};
use leptos::prelude::*;
use raftlab::lesson::{Challenge, Guide, switched_rule};
use std::cell::Cell;

const SPOILER: &str =
    "The rest of the lesson shows how this is solved. Try it first, or press Show the answer.";

/// At a challenge, Play and the timeline let time pass, and never make the lesson's own moves.
pub fn keep_answer_hidden(lesson_state: LessonState) {
    let LessonState { lab, guide, .. } = lesson_state;
    // With reduced motion, every change of the run pauses it.
    let resumes = Cell::new(false);
    effect(move || {
        guide.track();
        let is_playing = lab.playing.get();
        if lab.read(|it| guide.write_untracked().is_slipping_into_answer(it, is_playing)) {
            untrack(|| lesson_state.change(Guide::begin_attempt));
            resumes.set(is_playing && browser::prefers_stillness());
        } else if lab.peek(|it| it.run.ending.is_some() && !it.is_replaying()) && resumes.take() {
            request_animation_frame(move || lab.playing.set(true));
        }
    });
}

/// If Next would show the answer to an unsolved challenge, its first press only warns of that.
pub fn warns_of_answer(lesson_state: LessonState) -> bool {
    if lesson_state.progress.read().is_solved || !lesson_state.read(Guide::would_next_show_answer) {
        return false;
    }
    let warns = !lesson_state.is_warned.get();
    lesson_state.is_warned.set(warns);
    if warns {
        lesson_state.lab.playing.set(false);
    } else {
        lesson_state.note_solution_seen();
    }
    warns
}

pub fn controls(lesson_state: LessonState, challenge: &Challenge) -> AnyView {
    let lab = lesson_state.lab;
    // A verdict is about one text, and is withdrawn by the next move or edit.
    let edits = move || lab.read_text(|session| session.edits);
    let (verdict, hints_shown) = (RwSignal::new(None::<(u32, Verdict)>), RwSignal::new(0));
    let say = move |said: Verdict| {
        lesson_state.is_warned.set(false);
        verdict.set(Some((untrack(edits), said)));
    };
    let check = move || {
        lab.playing.set(false);
        let (opening, begun) = lesson_state.change(|guide, session| {
            let opening = guide.opening(session).filter(|_| !guide.shows_solution(session));
            (opening, guide.begin_judging(session))
        });
        let Some(begun) = begun else { return };
        say(Verdict::remark("soft", "Checking…"));
        let judged = untrack(edits);
        leptos::task::spawn_local(async move {
            let is_abandoned = || verdict.is_disposed() || untrack(edits) != judged;
            if let Some(reached) = Verdict::reach(lesson_state, begun, opening, is_abandoned).await
            {
                say(reached);
            }
        });
    };
    let start_over = move || {
        lesson_state.go(|guide, session| guide.rejoin(session, 0));
        verdict.set(None);
    };
    let moves: Vec<String> = challenge.solution.iter().map(ToString::to_string).collect();
    let solution = (!moves.is_empty()).then(|| {
        button("Show the solution", move || {
            lesson_state.note_solution_seen();
            lesson_state.go(Guide::show_solution);
            lab.playing.set(!browser::prefers_stillness());
        })
    });
    let shows_solution =
        Memo::new(move |_| lab.read(|it| lesson_state.guide.read().shows_solution(it)));
    let objection = Memo::new(move |_| lab.read_text(|it| lesson_state.guide.read().objection(it)));
    let (hints, count) = (challenge.hints.clone(), challenge.hints.len());
    let hint = button("Hint", move || hints_shown.update(|shown| *shown = count.min(*shown + 1)));
    let remarks = move || {
        let hint = |(number, hint): (usize, &String)| {
            paragraph("hint", format!("Hint {number} of {count}: {hint}"))
        };
        let hints = (1..).zip(&hints).take(hints_shown.get()).map(hint);
        let current = verdict.get().filter(|(about, _)| *about == edits()).map(|(_, said)| said);
        let warning = objection.get().map(|it| format!("{it} Press Undo or Start over."));
        let warning = warning.map(|warning| Verdict::remark("verdict", warning));
        let spoiler = lesson_state.is_warned.get().then(|| Verdict::remark("spoiler", SPOILER));
        let remark = spoiler.or(current).or(warning).map(|said| said.draw(lesson_state));
        let solution = || paragraph("solution", format!("One solution: {}", moves.join(" → ")));
        hints.chain(remark.or(shows_solution.get().then(solution))).collect::<Vec<_>>().into_any()
    };
    let rules = (!challenge.forbidden.is_empty()).then(|| {
        paragraph("soft", format!("Against the rules: {}", challenge.forbidden.join(", ")))
    });
    let make_move = move |statement: &str| {
        let made = lesson_state.change(|guide, session| guide.make_move(session, statement));
        match &made {
            Ok(()) if browser::prefers_stillness() => {
                lab.go(|session| _ = Guide::skip_moves(session));
            }
            Ok(()) => lab.playing.set(true),
            Err(refusal) => say(Verdict::remark("verdict", refusal)),
        }
        made.is_ok()
    };
    let switch = challenge.solution.iter().find_map(switched_rule).map(|rule| {
        let is_on =
            move || lab.read(|it| it.run.settings_at(it.state().cursor).get(rule) != Some("off"));
        drawn(is_on, move |is_on| {
            let other = if *is_on { "off" } else { "on" };
            let flip = move || _ = make_move(&format!("set {rule} {other}"));
            styled_button("rule", format!("Switch {rule} {other}"), flip)
        })
    });
    let typed = Field::text("Or type a move, such as wait 1s", "");
    let submit = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        let statement = untrack(|| typed.raw());
        if !statement.trim().is_empty() && make_move(statement.trim()) {
            typed.set("");
        }
    };
    view! {
        {rules}
        <div class="row attempt" aria-live="off">
            {switch}
            {super::present::play_button(lab)}
            {styled_button("primary", "Check", check)}
            {(count > 0).then_some(hint)}
            {button("Start over", start_over)}
            {solution}
            <form on:submit=submit>{typed.view()}</form>
        </div>
        <div class="remarks" role="status">{live(remarks)}</div>
    }
    .into_any()
}
