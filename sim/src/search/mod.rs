//! Runs random faults and clients after a scenario, and shrinks a failure to a few lines.
//!
//! Each run writes an ordinary scenario as it goes, and depends only on the seed and its own
//! number. So any run can be made on any thread, worker or machine, and made again.

mod batch;
mod dice;
mod draft;
mod faults;
mod finding;
mod ledger;
mod recovery;
mod report;
mod schedule;
mod shrink;
mod signature;
mod target;
mod trial;

pub use batch::{Batch, Shard};
pub use draft::Draft;
pub use faults::{Fault, Faults, UnknownFault};
pub use finding::Finding;
pub use ledger::{Done, Goal, Ledger, Task};
pub use report::{Ignored, Report, Summary, Totals};
pub use signature::{Ignore, UnknownFinding};
pub(crate) use target::Plain;
pub use target::{Cause, Target};
pub use trial::{Symptom, Trial};

use crate::run::{FailureKind, Run};
use crate::scenario::{Condition, Scenario, Statement};
use crate::{ParseError, limits};
use dice::Dice;
use shrink::Budget;
use signature::Signature;

/// What a search does when it is not told how many runs to make.
pub const DEFAULT_RUNS: u64 = 20_000;

pub struct Search {
    target: &'static dyn Target,
    /// What every run begins with.
    opening: Scenario,
    faults: Faults,
}

/// Why a scenario cannot be searched from.
#[derive(Debug, thiserror::Error)]
pub enum Unsearchable {
    /// One of its own lines fails, so no run would get as far as the faults.
    #[error(
        "line {}: {}. A search begins where the scenario ends, so every line must pass.",
        .0.line,
        .0.message.trim_end_matches('.')
    )]
    Fails(crate::Failure),
    #[error(transparent)]
    PastLimit(ParseError),
    #[error("the fault `{}` cannot be used, because {reason}", .fault.word())]
    Unable { fault: Fault, reason: String },
}

impl Search {
    pub fn new(
        target: &'static dyn Target,
        scenario: Scenario,
        faults: Faults,
    ) -> Result<Search, Unsearchable> {
        let host = scenario.header.profile();
        for fault in faults.iter() {
            if let Some(reason) = fault.needs().and_then(|ability| host.why_unable(ability)) {
                return Err(Unsearchable::Unable { fault, reason });
            }
        }
        let trial = Trial::after(target, scenario);
        match trial.failure().cloned() {
            Some(stop) if stop.kind == FailureKind::Limit => {
                Err(Unsearchable::PastLimit(ParseError::new(stop.line, 1, stop.message)))
            }
            Some(stop) if stop.kind == FailureKind::Statement => {
                Err(Unsearchable::Fails(crate::Failure { line: stop.line, message: stop.message }))
            }
            _ => Ok(Search { target, opening: expecting_no_violation(trial.run), faults }),
        }
    }

    /// Does all of a ledger's tasks on this thread.
    pub fn finish(&self, mut ledger: Ledger) -> Summary {
        while let Some(task) = ledger.next_task() {
            ledger.record(self.perform(task));
        }
        ledger.summary().clone()
    }

    pub fn perform(&self, task: Task) -> Done {
        match task {
            Task::Explore(batch) => Done::Explored(Box::new(self.explore(batch))),
            Task::Shrink(run) => {
                Done::Shrunk(Box::new(self.shrink(run).expect("a run that failed fails again")))
            }
        }
    }

    /// The name that ignores the failure of the scenario itself, if it has one.
    pub fn own_finding(&self) -> Option<String> {
        Signature::of(&Trial::after(self.target, self.opening.clone()))
            .map(|signature| signature.name)
    }

    fn explore(&self, batch: Batch) -> Report {
        let position = batch.positions.start;
        let (mut totals, mut failures, mut rest) = (Totals::default(), Vec::new(), None);
        for number in batch.numbers() {
            let trial = self.trial(number);
            totals.add(Totals::of(&trial));
            let Some(signature) = Signature::of(&trial) else { continue };
            let stops =
                batch.stop_unless.as_ref().is_some_and(|it| it.position(&signature).is_none());
            failures.push((number, signature));
            if stops {
                let positions = position + totals.runs..batch.positions.end;
                rest = Some(Batch { positions, ..batch.clone() });
                break;
            }
        }
        Report { position, totals, failures, rest }
    }

    /// Makes one run again and shrinks it. `None` if that run does not fail.
    ///
    /// Shrinking can get stuck on a roundabout way to fail. A few later runs that fail alike are
    /// then shrunk too, and the shortest is kept.
    pub(crate) fn shrink(&self, number: u64) -> Option<Finding> {
        const SHORT_ENOUGH: usize = 12;
        const ALTERNATIVES: usize = 5;
        let first = self.trial(number);
        let (signature, before) = (Signature::of(&first)?, first.run.scenario.steps.len());
        let thinned = self.behind_shorter_opening(&signature);
        let (search, number_there, first) = match &thinned {
            Some((search, there)) => (search, *there, search.trial(*there)),
            None => (self, number, first),
        };
        let budget = Budget::of(limits::SHRINK_EVENTS);
        let later = search.failing_alike(&signature, number_there + 1, &budget);
        let mut shrunk: Vec<Scenario> = Vec::new();
        for trial in std::iter::once(first).chain(later.take(ALTERNATIVES).map(|(_, trial)| trial))
        {
            shrunk.push(shrink::shrink(trial, &budget)?);
            if shrunk.iter().any(|scenario| scenario.steps.len() <= SHORT_ENOUGH) {
                break;
            }
        }
        Finding::of(
            self.target,
            shrunk.into_iter().min_by_key(|scenario| scenario.steps.len())?,
            number,
            before,
        )
    }

    /// For a long opening: a search from a shorter one, and its first run that fails alike.
    fn behind_shorter_opening(&self, signature: &Signature) -> Option<(Search, u64)> {
        if self.opening.steps.len() <= shrink::SHORT {
            return None;
        }
        shrink::thinned(self.target, &self.opening).find_map(|opening| {
            let (search, budget) = (Search { opening, ..*self }, Budget::of(limits::REFIND_EVENTS));
            let (number, _) = search.failing_alike(signature, 1, &budget).next()?;
            Some((search, number))
        })
    }

    /// Among the runs from number `first` on.
    fn failing_alike(
        &self,
        signature: &Signature,
        first: u64,
        budget: &Budget,
    ) -> impl Iterator<Item = (u64, Trial)> {
        const RUNS: u64 = 2_000;
        let numbers = (first..first + RUNS).take_while(|_| !budget.is_spent());
        // If the opening itself fails, every run is the same as the first.
        let is_new = |(number, trial): &(u64, Trial)| {
            *number == 1 || trial.run.scenario.steps.len() > self.opening.steps.len()
        };
        (numbers.map(|number| (number, self.trial(number))).take_while(is_new))
            .inspect(|(_, trial)| budget.spend(trial))
            .filter(move |(_, trial)| Signature::of(trial).as_ref() == Some(signature))
    }

    /// The whole scenario of one run, faults and recovery included.
    pub fn scenario_of(&self, number: u64) -> Scenario {
        self.trial(number).run.scenario
    }

    pub(crate) fn opening(&self) -> &Scenario {
        &self.opening
    }

    /// The kind of failure of one run, which is empty if it does not fail.
    pub(crate) fn kind_of(&self, number: u64) -> String {
        Signature::of(&self.trial(number)).map(|signature| signature.kind).unwrap_or_default()
    }

    pub(crate) fn trial(&self, number: u64) -> Trial {
        let mut dice = Dice::new(self.opening.header.seed, number);
        let mut opening = self.opening.clone();
        // An opening's statements may rely on its seed. Without any, each run gets its own seed.
        if opening.steps.is_empty() {
            opening.header.seed = dice.between(1, 999_999);
        }
        let mut trial = Trial::after(self.target, opening);
        schedule::play(&mut trial, number, dice, self.faults);
        recovery::demand_progress(&mut trial);
        trial
    }
}

/// A violation that is expected excuses every later one, and would leave nothing to find.
fn expecting_no_violation(run: Run) -> Scenario {
    let ends: Vec<_> = run.marks.iter().skip(1).map(|mark| mark.time).chain([run.now()]).collect();
    let mut scenario = run.scenario;
    for ((step, mark), end) in scenario.steps.iter_mut().zip(run.marks).zip(ends) {
        let statement = step.statement.unmeasured_mut();
        if let Statement::Expect(Condition::Violation(_))
        | Statement::WaitUntil { condition: Condition::Violation(_), .. } = statement
        {
            *statement = Statement::Wait(end - mark.time);
        } else if let Statement::Expect(condition) | Statement::WaitUntil { condition, .. } =
            statement
        {
            condition.forgive_nothing_for(|part| matches!(part, Condition::Violation(_)));
        }
    }
    scenario
}
