//! Cuts a failing run down to the fewest statements, nodes and waits that fail in the same way.
//!
//! An edit need not be careful. The edited scenario is run leniently, what it came to is taken as
//! the candidate, and that is kept only if it still fails and is smaller.

mod budget;
mod nodes;
mod openings;
mod simpler;
mod size;

pub(super) use budget::Budget;
pub(super) use openings::thinned;

use super::draft::Draft;
use super::trial::{Symptom, Trial};
use super::{Cause, Target};
use crate::scenario::{Condition, Scenario, Setting, Statement};
use size::Size;

/// Taking a statement out shifts later random delays and timers, and so may lose a failure that
/// did not need it. Another seed often brings the failure back.
const SEEDS_PER_EDIT: u64 = 12;
/// Edits whose number is quadratic wait until the scenario is this short.
pub(super) const SHORT: usize = 40;

struct Shrinker<'a> {
    target: &'static dyn Target,
    symptom: Symptom,
    /// What the run itself shows of its cause. An edit must not trade it for another failure.
    evident: Option<Cause>,
    best: Draft,
    size: Size,
    /// The best draft as it ran, with the recovery if that is what fails.
    scenario: Scenario,
    budget: &'a Budget,
    next_seed: u64,
}

/// `None` if the trial has not failed.
pub(super) fn shrink(trial: Trial, budget: &Budget) -> Option<Scenario> {
    let symptom = trial.symptom()?;
    let best = Draft::of(&trial, &symptom);
    let mut shrinker = Shrinker {
        target: trial.target,
        evident: trial.target.evident_cause(&trial),
        symptom,
        best,
        size: Size::of(&trial),
        scenario: trial.run.scenario,
        budget,
        next_seed: 0,
    };
    shrinker.shrink();
    Some(shrinker.scenario)
}

impl Shrinker<'_> {
    /// Each pass is tried only when the cheaper ones before it have nothing left to give.
    fn shrink(&mut self) {
        let passes: [fn(&mut Self); 8] = [
            Self::remove_stretches,
            Self::trim_header,
            Self::skip_beginning,
            Self::remove_pairs,
            Self::remove_nodes,
            Self::replace_stretches,
            Self::remove_with_other_seeds,
            Self::simplify_statements,
        ];
        while passes.iter().any(|pass| {
            let before = self.size;
            pass(self);
            self.size < before
        }) {}
    }

    fn len(&self) -> usize {
        self.best.statements.len()
    }

    fn remove_stretches(&mut self) {
        let mut length = self.len().next_power_of_two();
        while length > 0 {
            let mut start = 0;
            while start < self.len() && !self.budget.is_spent() {
                let stretch = start..self.len().min(start + length);
                if !self.accept(self.best.with(stretch.clone(), None))
                    && !self.accept(self.best.with_only_waits(stretch))
                {
                    start += length;
                }
            }
            length /= 2;
        }
    }

    /// A fault and its repair, say, of which neither can go alone.
    fn remove_pairs(&mut self) {
        for second in (0..self.len()).rev().filter(|second| *second < SHORT) {
            for first in 0..second {
                if second < self.len() {
                    let draft = self.best.with(second..second + 1, None);
                    self.accept(draft.with(first..first + 1, None));
                }
            }
        }
    }

    /// Most of a run's past matters only for having left some node in the lead.
    fn skip_beginning(&mut self) {
        let stride = self.len().div_ceil(SHORT).max(1);
        for end in (2..self.len()).rev().step_by(stride) {
            let draft = self.best.with(0..end, Some(simpler::until(Condition::Settled)));
            if self.accept_with_any_seed(draft) {
                return;
            }
        }
    }

    /// Two or three statements in a row may do no more than let time pass.
    fn replace_stretches(&mut self) {
        for length in [3, 2] {
            for start in (0..self.len().min(SHORT)).rev() {
                for wait in simpler::waits(&self.best.header) {
                    if start + length <= self.len() {
                        self.accept(self.best.with(start..start + length, Some(wait)));
                    }
                }
            }
        }
    }

    fn remove_with_other_seeds(&mut self) {
        for length in [2, 1] {
            for start in (0..self.len().min(SHORT)).rev() {
                if start + length <= self.len() {
                    self.accept_with_any_seed(self.best.with(start..start + length, None));
                }
            }
        }
    }

    fn remove_nodes(&mut self) {
        for draft in nodes::each_removed(&self.best) {
            if self.accept_with_any_seed(draft) {
                return;
            }
        }
    }

    fn trim_header(&mut self) {
        for position in (0..self.best.header.set.len()).rev() {
            let mut draft = self.best.clone();
            let setting = draft.header.set.remove(position);
            // Keep the settings that define the host. Without them, a failure would be another
            // host's.
            if !matches!(setting, Setting::OnRemoval(_))
                && !self.best.header.profile().is_selected_by(&setting)
            {
                self.accept(draft);
            }
        }
        for position in (0..self.best.header.set_for.len()).rev() {
            let mut draft = self.best.clone();
            let line = draft.header.set_for.remove(position);
            if matches!(line.setting, Setting::OnRemoval(_)) || self.accept(draft) {
                continue;
            }
            for node in &line.nodes {
                let mut draft = self.best.clone();
                let nodes = &mut draft.header.set_for[position].nodes;
                nodes.retain(|other| other != node);
                if !nodes.is_empty() {
                    self.accept(draft);
                }
            }
        }
        let mut draft = self.best.clone();
        if !std::mem::take(&mut draft.header.preloads).is_empty() {
            self.accept(draft);
        }
    }

    fn simplify_statements(&mut self) {
        let mut position = 0;
        while let Some(statement) = self.best.statements.get(position) {
            let mut others = simpler::versions(statement, &self.best.header).into_iter();
            if !others.any(|other| self.accept(self.best.with(position..position + 1, Some(other))))
            {
                position += 1;
            }
        }
        self.accept(self.best.renumbered());
        (1..=SEEDS_PER_EDIT).any(|seed| self.accept(self.best.clone().seeded(seed)));
    }

    fn accept_with_any_seed(&mut self, draft: Draft) -> bool {
        self.accept(draft.clone())
            || (0..SEEDS_PER_EDIT).any(|_| {
                self.next_seed = self.next_seed % 999 + 1;
                self.accept(draft.clone().seeded(self.next_seed))
            })
    }

    fn accept(&mut self, draft: Draft) -> bool {
        if self.budget.is_spent() || !draft.header.is_consistent() {
            return false;
        }
        let trial = draft.tidied(&self.symptom).play(&self.symptom);
        self.budget.spend(&trial);
        let size = Size::of(&trial);
        let is_better = size < self.size
            && trial.symptom().as_ref() == Some(&self.symptom)
            && self.stands_alone(&trial.run.scenario);
        if is_better {
            self.best = Draft::of(&trial, &self.symptom);
            (self.size, self.scenario) = (size, trial.run.scenario);
        }
        is_better
    }

    /// Whether its text parses and fails in the same way, as it must for `raftlab run`.
    fn stands_alone(&self, scenario: &Scenario) -> bool {
        let Ok(parsed) = Scenario::parse(&scenario.to_string(), scenario.header.dialect) else {
            return false;
        };
        let trial = Trial::after(self.target, parsed);
        self.budget.spend(&trial);
        // A cluster that is never started makes no progress either, so it must have had a leader.
        let has_led = trial.run.trace.tally.elections > 0 || !self.has_commands();
        trial.symptom().as_ref() == Some(&self.symptom)
            && (self.symptom != Symptom::NoProgress || has_led)
            && self.target.evident_cause(&trial) == self.evident
    }

    fn has_commands(&self) -> bool {
        self.best.statements.iter().any(Statement::is_command)
    }
}
