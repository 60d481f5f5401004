//! Judges an attempt between frames, and says what came of it.

use super::memory::Solution;
use super::{LessonState, between_frames};
use crate::ui::{browser, button, paragraph, row, with_code};
use leptos::prelude::*;
use raftlab::lesson::{Control, Judging, Ruling, export};
use raftlab::scenario::Statement;
use raftlab::session::Session;

#[derive(Clone, Default)]
pub struct Verdict {
    class: &'static str,
    text: String,
    /// If the learner has solved the challenge with moves of their own.
    solution: Option<Solution>,
    /// What the moves have broken, if they switch a rule off.
    breach: Option<String>,
    /// What the same moves do with every rule on, and those moves.
    control: Option<(String, Vec<Statement>)>,
}

impl Verdict {
    pub fn remark(class: &'static str, text: impl Into<String>) -> Verdict {
        Verdict { class, text: text.into(), ..Verdict::default() }
    }

    fn unsolved(reason: &str) -> Verdict {
        Verdict::remark("verdict", format!("✗ Not yet. {reason}"))
    }

    /// `None` if the learner has moved on meanwhile. `opening` is the lesson's text through the
    /// challenge, and is given only if the moves are the learner's own.
    pub async fn reach(
        lesson_state: LessonState,
        begun: Result<Judging, Ruling>,
        opening: Option<String>,
        is_abandoned: impl Fn() -> bool,
    ) -> Option<Verdict> {
        let start = lesson_state.lab.peek(|session| session.start);
        let mut judging = match begun {
            Ok(judging) => judging,
            Err(Ruling::Unsolved(reason)) => return Some(Verdict::unsolved(&reason)),
            Err(Ruling::Solved) => unreachable!("only a run can solve a challenge"),
        };
        let ruling = between_frames(|steps| judging.advance(steps), &is_abandoned).await?;
        if let Ruling::Unsolved(reason) = ruling {
            return Some(Verdict::unsolved(&reason));
        }
        let has_seen_solution = lesson_state.progress.read_untracked().has_seen_solution;
        let text = match (&opening, has_seen_solution) {
            (None, _) => "✓ That solution passes. Start over to solve it yourself.",
            (Some(_), true) => "✓ Solved. An export will say that you saw the solution first.",
            (Some(_), false) => "✓ Solved. Every check passes.",
        };
        let mut verdict = Verdict::remark("verdict right", text);
        if let Some(opening) = opening {
            let text = export(&opening, &judging, has_seen_solution);
            verdict.solution = Some(lesson_state.keep_solution(text));
        }
        if let Some(control) = Control::of(&judging) {
            verdict.breach = judging.breach(lesson_state.lab.peek(Session::time));
            let mut run = start(control.scenario.clone());
            between_frames(|steps| run.advance(steps).map(drop), &is_abandoned).await?;
            verdict.control = Some((control.finding(&run), control.moves));
        }
        Some(verdict)
    }

    pub fn draw(self, lesson_state: LessonState) -> AnyView {
        let Verdict { class, text, solution, breach, control } = self;
        let mut parts = vec![view! { <p class=class>{with_code(&text)}</p> }.into_any()];
        parts.extend(solution.map(|it| button("Export my solution", move || it.download())));
        parts.extend(breach.map(|breach| paragraph("", breach)));
        if let Some((finding, moves)) = control {
            parts.push(paragraph("", finding));
            parts.push(button("Watch that", move || {
                lesson_state.change(|guide, session| guide.show_control(session, &moves));
                lesson_state.lab.playing.set(!browser::prefers_stillness());
            }));
        }
        row(parts)
    }
}
