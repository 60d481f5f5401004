//! The control experiment for a learner who has switched a rule off: their moves, with the rule on.

use super::Judging;
use super::refusal::promise;
use super::submission::is_wait;
use crate::run::Run;
use crate::scenario::{Scenario, Setting, Statement, Time};
use crate::trace::listed;

pub struct Control {
    /// The rules that the learner switched, as a sentence lists them.
    rules: String,
    pub moves: Vec<Statement>,
    /// The lesson up to its challenge, these moves, and the time that the checks took.
    pub scenario: Scenario,
}

/// The name of the host's own setting that a statement changes.
pub fn switched_rule(statement: &Statement) -> Option<&'static str> {
    match statement {
        Statement::Set(Setting::Host(name, _)) => Some(name),
        _ => None,
    }
}

impl Judging {
    /// The first promise that the attempt has broken, as sentences. It may have broken only while
    /// the checks waited, and so after the `playhead`.
    pub fn breach(&self, playhead: Time) -> Option<String> {
        let first = self.run.checkers.violations.first()?;
        let only_watch = |it: &Statement| is_wait(it) || matches!(it, Statement::Expect(_));
        let is_ahead = first.time > playhead && self.challenge.checks.iter().all(only_watch);
        let advice = if is_ahead { " Press Play to see it happen." } else { "" };
        Some(format!("This breaks {}: {}{advice}", promise(first.kind), first.breach.message))
    }
}

impl Control {
    /// `None` unless the attempt, which has been judged to its end, switches a rule.
    pub fn of(judging: &Judging) -> Option<Control> {
        let run = &judging.run;
        let time_at = |place: usize| run.marks.get(place).map_or(run.now(), |mark| mark.time);
        let (mut rules, mut moves) = (Vec::new(), Vec::new());
        let wait = |span: Time| (span > Time::ZERO).then_some(Statement::Wait(span));
        for (place, statement) in &judging.moves {
            match statement.unmeasured() {
                _ if let Some(rule) = switched_rule(statement) => {
                    rules.extend(Some(rule).filter(|rule| !rules.contains(rule)));
                }
                // What the learner waited for may now never happen, so the wait keeps its length.
                Statement::WaitUntil { .. } => {
                    moves.extend(wait(time_at(place + 1) - time_at(*place)));
                }
                Statement::Expect(_) | Statement::Always(_) => {}
                _ => moves.push(statement.clone()),
            }
        }
        moves.extend(wait(run.now() - time_at(judging.first_check)));
        let scenario = judging.challenge.attempt(&run.scenario, &moves);
        (!rules.is_empty()).then(|| Control { rules: listed(rules), moves, scenario })
    }

    /// What became of the scenario's run, which has ended.
    pub fn finding(&self, run: &Run) -> String {
        let broken = run.checkers.violations.iter().map(|found| promise(found.kind));
        let outcome = if broken.len() > 0 {
            format!("still break {}", listed(broken))
        } else if run.ending.as_ref().is_some_and(|ending| ending.reached_last_line()) {
            "break nothing".to_owned()
        } else {
            "cannot all be made, and those that can break nothing".to_owned()
        };
        format!("With {} left on, the same moves {outcome}.", self.rules)
    }
}
