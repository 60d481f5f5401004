//! The learner's attempt at a challenge: moves, starting over, the lesson's solution, and judging.

use super::{Guide, text_through};
use crate::lesson::{Challenge, Judging, Ruling, StopKind};
use crate::scenario::{Statement, edit};
use crate::session::Session;

/// Enough for whatever else happens at the very time of the last line.
const STEPS_IN_AN_INSTANT: u64 = 10_000;
const ATTEMPT_BRANCH: &str = "attempt";
const SOLUTION_BRANCH: &str = "solution";
const CONTROL_BRANCH: &str = "rule on";
/// Stands above the solution's moves, and so stays with them in every branch, reload and link.
pub(in crate::lesson) const SOLUTION_COMMENT: &str = "# The lesson's own solution:";

impl Guide {
    /// The challenge at the playhead, with its place.
    fn challenge(&self, session: &Session) -> Option<(usize, &Challenge)> {
        let place = self.place(session)?;
        match &self.stops[place].kind {
            StopKind::Challenge(challenge) if challenge.start < self.shared => {
                Some((place, challenge))
            }
            _ => None,
        }
    }

    /// Whether the playhead is leaving a challenge for the lesson's own moves, other than by
    /// [`Guide::next`]. It must be asked whenever the playhead moves, or playback starts or stops.
    pub fn is_slipping_into_answer(&mut self, session: &Session, is_playing: bool) -> bool {
        if self.is_behind(session) || session.is_replaying() {
            return false;
        }
        let place = self.challenge(session).map(|(place, _)| place);
        let place = place.filter(|place| place + 1 < self.stops.len() && !self.has_left());
        let rests =
            |place: usize| !is_playing && session.state().cursor <= self.stops[place].cursor;
        let awaited = std::mem::replace(&mut self.awaits_attempt, place.is_some_and(rests));
        awaited && place.is_some() && !self.awaits_attempt
    }

    /// Sets the rest of the lesson aside, so that time passes with only the learner's moves.
    pub fn begin_attempt(&mut self, session: &mut Session) {
        if let Some((place, _)) = self.challenge(session) {
            self.go_to(session, place);
            self.show_moves(session, ATTEMPT_BRANCH, Vec::new());
        }
    }

    /// Whether [`Guide::next`] would begin to show how the challenge at the playhead is solved.
    pub fn would_next_show_answer(&self, session: &Session) -> bool {
        self.challenge(session).is_some_and(|(place, _)| place + 1 < self.caption_count())
            && (self.awaits_attempt || self.has_left())
            && !self.shows_solution(session)
    }

    /// Adds a typed move after the others, wherever the playhead is among them.
    pub fn make_move(&self, session: &mut Session, statement: &str) -> Result<(), String> {
        let is_last = self.place(session).is_some_and(|place| place + 1 == self.stops.len());
        if is_last && !Guide::skip_moves(session) {
            return Err("The last move is still being simulated. Try again in a moment.".to_owned());
        }
        session.act(statement)
    }

    /// Moves the playhead past the last line. False if the run has yet to get there.
    pub fn skip_moves(session: &mut Session) -> bool {
        let Some(end) = session.run.ending.as_ref().map(|ending| ending.time) else {
            return false;
        };
        session.seek(end.max(session.time()));
        session.catch_up(STEPS_IN_AN_INSTANT);
        true
    }

    /// The lesson's text through the challenge at the playhead.
    pub fn opening(&self, session: &Session) -> Option<String> {
        let (_, challenge) = self.challenge(session)?;
        Some(text_through(&self.text, &challenge.attempt(&self.lesson, &[])))
    }

    /// Puts the lesson's own moves on a branch, with the playhead before them.
    pub fn show_solution(&mut self, session: &mut Session) {
        if let Some((_, challenge)) = self.challenge(session) {
            let moves = challenge.solution.iter().map(Statement::to_string);
            let lines: Vec<_> = [SOLUTION_COMMENT.to_owned()].into_iter().chain(moves).collect();
            self.show_moves(session, SOLUTION_BRANCH, lines);
        }
    }

    /// Does the same for the moves of a control experiment.
    pub fn show_control(&mut self, session: &mut Session, moves: &[Statement]) {
        // One switch would turn the solution's control back into the solution.
        let comment = self.shows_solution(session).then(|| SOLUTION_COMMENT.to_owned());
        let lines = comment.into_iter().chain(moves.iter().map(Statement::to_string));
        self.show_moves(session, CONTROL_BRANCH, lines.collect());
    }

    fn show_moves(&mut self, session: &mut Session, branch: &str, lines: Vec<String>) {
        if let Some((place, opening)) = self.place(session).zip(self.opening(session)) {
            session.branch_off(branch, edit::append(&opening, &lines));
            self.go_to(session, place);
        }
    }

    /// Why a move that has been made is against the rules, if that is plain without a run.
    pub fn objection(&self, session: &Session) -> Option<String> {
        let (place, challenge) = self.challenge(session)?;
        // Until the learner moves, what follows a challenge is the rest of the lesson.
        let is_attempt = self.has_left() || place + 1 == self.caption_count();
        challenge.objection(&session.run.scenario).filter(|_| is_attempt)
    }

    /// Whether the open run's moves come from the lesson's solution, and not from the learner.
    pub fn shows_solution(&self, session: &Session) -> bool {
        let Some((_, challenge)) = self.challenge(session) else {
            return false;
        };
        let steps = session.run.scenario.steps.iter().skip(challenge.start);
        let mut statements = steps.map(|step| &step.statement);
        // In work that was stored without the comment, only the branch's name tells.
        let is_stored_solution = session.work().branch().name.starts_with(SOLUTION_BRANCH)
            && challenge.solution.iter().all(|wanted| statements.any(|it| it == wanted));
        is_stored_solution || session.text().lines().any(|line| line == SOLUTION_COMMENT)
    }

    /// Judges every move so far, and the time that has passed since the last.
    pub fn begin_judging(&self, session: &mut Session) -> Option<Result<Judging, Ruling>> {
        let (place, challenge) = self.challenge(session)?;
        if place + 1 < self.stops.len() {
            let untried = challenge.attempt(&self.lesson, &[]);
            return Some(challenge.begin_judging(&self.lesson, &untried, session.start));
        }
        session.record_idle_time();
        Some(challenge.begin_judging(&self.lesson, &session.run.scenario, session.start))
    }
}
