//! A solved challenge as a file: the lesson up to the challenge, the learner's moves, and the checks.

use super::challenge::actions;
use super::{Challenge, Judging, Ruling};
use crate::run::uses_raft_rs;
use crate::scenario::{Scenario, Statement, edit, words};
use crate::session::Start;

const MOVES: &str = "# The learner's moves. `raftlab test` judges them by the challenge above.";
const AFTER_SOLUTION: &str = "# The learner had seen the lesson's solution.";
const NOT_RAFT_RS: &str = "# These nodes do not run raft-rs, but the Raft of Figure 2.";
const CHECKS: &str = "# The challenge's checks.";

/// `opening` is the lesson's text through the challenge. The checks are written out as statements,
/// so that the file is also a plain scenario that fails if the moves do not reach the goal.
pub fn export(opening: &str, judging: &Judging, has_seen_solution: bool) -> String {
    let mut lines = vec![String::new()];
    lines.extend((!uses_raft_rs(&judging.run.trace.settings)).then(|| NOT_RAFT_RS.to_owned()));
    lines.push(MOVES.to_owned());
    lines.extend(has_seen_solution.then(|| AFTER_SOLUTION.to_owned()));
    lines.extend(judging.moves.iter().map(|(_, statement)| statement.to_string()));
    lines.extend([String::new(), CHECKS.to_owned()]);
    lines.extend(judging.challenge.checks.iter().map(Statement::to_string));
    edit::append(opening, &lines)
}

/// An exported file, read back.
pub struct Submission {
    /// Without the checks that were written out.
    attempt: Scenario,
    /// As the file has it, where the learner may have edited it.
    pub challenge: Challenge,
    pub has_seen_solution: bool,
}

impl Submission {
    /// `None` for any other scenario. Either the comment or the checks at its end make it one.
    pub fn read(text: &str, scenario: &Scenario) -> Option<Submission> {
        let has = |comment: &str| words::lines(text).any(|line| line.trim() == comment);
        let challenge = Challenge::all_in(scenario).last()?;
        let mut attempt = scenario.clone();
        let checks_start = attempt.steps.len().saturating_sub(challenge.checks.len());
        let tail = attempt.steps[checks_start..].iter().map(|step| &step.statement);
        let ends_in_checks = !challenge.checks.is_empty() && tail.eq(&challenge.checks);
        if ends_in_checks {
            attempt.steps.truncate(checks_start);
        }
        let has_seen_solution = has(AFTER_SOLUTION) || has(super::guide::SOLUTION_COMMENT);
        (ends_in_checks || has(MOVES)).then_some(Submission {
            attempt,
            challenge,
            has_seen_solution,
        })
    }

    /// Judges the moves by the rules and checks of `challenge`.
    pub fn begin_judging(
        &self,
        challenge: &Challenge,
        seed: u64,
        start: Start,
    ) -> Result<Judging, Ruling> {
        let mut attempt = self.attempt.clone();
        attempt.header.seed = seed;
        let challenge = Challenge { start: self.challenge.start, ..challenge.clone() };
        challenge.begin_judging(&attempt, &attempt, start)
    }

    /// The lesson's challenges that have the same header and statements before them as this one.
    pub fn challenges_in(&self, lesson: &Scenario) -> impl Iterator<Item = Challenge> {
        let given = &self.attempt.steps[..self.challenge.start];
        Challenge::all_in(lesson).filter(move |theirs| {
            let theirs_given = actions(&lesson.steps[..theirs.start]).map(|(_, it)| it);
            lesson.header == self.attempt.header
                && theirs_given.eq(actions(given).map(|(_, it)| it))
        })
    }

    pub fn has_rules_of(&self, challenge: &Challenge) -> bool {
        (&challenge.forbidden, &challenge.checks)
            == (&self.challenge.forbidden, &self.challenge.checks)
    }

    /// What the learner did, apart from waiting.
    pub fn moves(&self) -> impl Iterator<Item = &Statement> {
        let moves = actions(&self.attempt.steps[self.challenge.start..]).map(|(_, it)| it);
        moves.filter(|it| !is_wait(it))
    }

    pub fn repeats_solution_of(&self, challenge: &Challenge) -> bool {
        self.moves().eq(challenge.solution.iter().filter(|it| !is_wait(it)))
    }
}

pub(super) fn is_wait(statement: &Statement) -> bool {
    use Statement::{Wait, WaitBetween, WaitUntil};
    matches!(statement, Wait(_) | WaitBetween(_) | WaitUntil { .. })
}
