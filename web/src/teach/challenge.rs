//! A challenge: the learner's moves, hints on request, and the engine's ruling.

use super::{LessonState, between_frames};
use crate::ui::{Field, browser, button, live, paragraph, styled_button};
use leptos::prelude::*;
use raftlab::lesson::{Challenge, Guide, Judging, Ruling};

/// Its class, and its text.
type Remark = (&'static str, String);

pub fn controls(lesson_state: LessonState, challenge: &Challenge) -> AnyView {
    let lab = lesson_state.lab;
    // A remark is about one text, and is withdrawn by the next move or edit.
    let edits = move || lab.read_text(|session| session.edits);
    let (remark, hints_shown) = (RwSignal::new(None::<(u32, Remark)>), RwSignal::new(0));
    let say = move |said: Remark| remark.set(Some((untrack(edits), said)));
    let check = move || {
        lab.playing.set(false);
        let (is_own, judging) = lesson_state.change(|guide, session| {
            (!guide.shows_solution(session), guide.begin_judging(session))
        });
        let Some(judging) = judging else { return };
        say(("soft", "Checking…".to_owned()));
        let judged = untrack(edits);
        leptos::task::spawn_local(async move {
            let is_abandoned = || remark.is_disposed() || untrack(edits) != judged;
            let Some(ruling) = judge(judging, is_abandoned).await else { return };
            if is_own && ruling == Ruling::Solved {
                lesson_state.remember(|progress| progress.is_solved = true);
            }
            say(explain(ruling, is_own));
        });
    };
    let start_over = move || {
        lesson_state.go(|guide, session| guide.rejoin(session, 0));
        remark.set(None);
    };
    let moves: Vec<String> = challenge.solution.iter().map(ToString::to_string).collect();
    let solution = (!moves.is_empty()).then(|| {
        button("Show the solution", move || {
            lesson_state.go(Guide::show_solution);
            lab.playing.set(!browser::prefers_stillness());
        })
    });
    let shows_solution =
        Memo::new(move |_| lab.read(|it| lesson_state.guide.read().shows_solution(it)));
    let (hints, count) = (challenge.hints.clone(), challenge.hints.len());
    let hint = button("Hint", move || hints_shown.update(|shown| *shown = count.min(*shown + 1)));
    let remarks = move || {
        let hint = |(number, hint): (usize, &String)| {
            paragraph("hint", format!("Hint {number} of {count}: {hint}"))
        };
        let hints = (1..).zip(&hints).take(hints_shown.get()).map(hint);
        let remark = remark.get().filter(|(about, _)| *about == edits());
        let solution = || ("solution", format!("One solution: {}", moves.join(" → ")));
        let remark = remark.map(|(_, said)| said).or(shows_solution.get().then(solution));
        let remark = remark.map(|(class, text)| paragraph(class, text));
        hints.chain(remark).collect::<Vec<_>>().into_any()
    };
    let rules = (!challenge.forbidden.is_empty()).then(|| {
        paragraph("soft", format!("Against the rules: {}", challenge.forbidden.join(", ")))
    });
    let typed = Field::text("Or type a move, such as wait 1s", "");
    let submit = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        let statement = untrack(|| typed.raw());
        if statement.trim().is_empty() {
            return;
        }
        match lesson_state.change(|guide, session| guide.make_move(session, statement.trim())) {
            Ok(()) => {
                typed.set("");
                if browser::prefers_stillness() {
                    lab.go(|session| _ = Guide::skip_moves(session));
                } else {
                    lab.playing.set(true);
                }
            }
            Err(refusal) => say(("verdict", refusal)),
        }
    };
    view! {
        {rules}
        <div class="row attempt" aria-live="off">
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

/// `None` if the learner has moved on meanwhile.
async fn judge(begun: Result<Judging, Ruling>, is_abandoned: impl Fn() -> bool) -> Option<Ruling> {
    match begun {
        Ok(mut judging) => between_frames(|steps| judging.advance(steps), is_abandoned).await,
        Err(ruling) => Some(ruling),
    }
}

fn explain(ruling: Ruling, is_own: bool) -> Remark {
    match ruling {
        Ruling::Solved if is_own => ("verdict right", "✓ Solved. Every check passes.".to_owned()),
        Ruling::Solved => {
            ("verdict right", "✓ That solution passes. Start over to solve it yourself.".to_owned())
        }
        Ruling::Unsolved(reason) => ("verdict", format!("✗ Not yet. {reason}")),
    }
}
