//! A scenario that is being edited, to see whether it still fails.

use super::trial::{Symptom, Trial};
use super::{Target, recovery};
use crate::scenario::{Header, Request, Statement, Time};
use std::ops::Range;

#[derive(Clone)]
pub struct Draft {
    target: &'static dyn Target,
    pub header: Header,
    pub statements: Vec<Statement>,
}

impl Draft {
    /// The draft of a failed trial. If the failure came during the final recovery, the recovery is
    /// left out and generated again for each draft. Otherwise shrinking could keep a cluster stuck
    /// just by removing a repair.
    pub fn of(trial: &Trial, symptom: &Symptom) -> Draft {
        let scenario = &trial.run.scenario;
        let end = trial.before_recovery.filter(|_| *symptom == Symptom::NoProgress);
        let steps = &scenario.steps[..end.unwrap_or(scenario.steps.len())];
        let statements = steps.iter().map(|step| step.statement.clone()).collect();
        Draft { target: trial.target, header: scenario.header.clone(), statements }
    }

    pub fn with(&self, stretch: Range<usize>, replacement: Option<Statement>) -> Draft {
        let mut draft = self.clone();
        draft.statements.splice(stretch, replacement);
        draft
    }

    /// A copy that keeps only the waits in this range of statements, so that later ones keep their
    /// times.
    pub fn with_only_waits(&self, stretch: Range<usize>) -> Draft {
        let mut draft = self.clone();
        draft.statements.extract_if(stretch, |statement| !statement.takes_time()).for_each(drop);
        draft
    }

    /// A copy whose writes have the values 1, 2, 3 and so on.
    pub fn renumbered(&self) -> Draft {
        let mut draft = self.clone();
        let values = draft.statements.iter_mut().filter_map(|statement| match statement {
            Statement::Client { request: Request::Put { value, .. }, .. } => Some(value),
            _ => None,
        });
        values.zip(1_u32..).for_each(|(value, number)| *value = number.to_string());
        draft
    }

    pub fn seeded(mut self, seed: u64) -> Draft {
        self.header.seed = seed;
        self
    }

    /// Runs the draft until it shows `symptom`. A statement that fails is skipped.
    pub fn play(self, symptom: &Symptom) -> Trial {
        let mut trial = Trial::before(self.target, self.header, &self.statements);
        for statement in self.statements {
            if trial.symptom().as_ref() == Some(symptom) || trial.run.exhausted.is_some() {
                break;
            }
            // Go on after a panic, because a later line may expect it, and it is then no failure.
            trial.attempt_regardless(statement);
        }
        if *symptom == Symptom::NoProgress {
            recovery::demand_progress(&mut trial);
        }
        trial
    }

    /// Joins waits that follow each other, and moves a leading `set` to the header.
    pub fn tidied(mut self, symptom: &Symptom) -> Draft {
        self.statements.retain(|statement| *statement != Statement::Wait(Time::ZERO));
        self.statements.dedup_by(|next, kept| match (next, kept) {
            (Statement::Wait(more), Statement::Wait(span)) => {
                *span = *span + *more;
                true
            }
            _ => false,
        });
        // Move leading `set` statements into the header, unless the failure is a lack of progress.
        // The recovery restores the header's settings, so it would never repair a fault there.
        while *symptom != Symptom::NoProgress
            && let Some(Statement::Set(setting)) = self.statements.first()
        {
            self.header.set.retain(|other| other.name() != setting.name());
            self.header.set.push(setting.clone());
            self.statements.remove(0);
        }
        self
    }
}
