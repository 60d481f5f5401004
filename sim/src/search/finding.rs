//! A shrunk failure, ready to be shown.

use super::signature::{PANIC, Signature, headline};
use super::trial::{Symptom, Trial};
use super::{Cause, Target};
use crate::run::Run;
use crate::scenario::{Scenario, Time};
use crate::story::{ClientCall, calls_around};
use crate::trace::ProcessStatus;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// The kind of violation, or else `panic`, `always` or `no-progress`.
    pub kind: String,
    /// The number of the first run that failed in this way, and how many did.
    pub run: u64,
    pub runs: u64,
    /// The name to give `--ignore` to skip this finding.
    pub ignore: String,
    /// The number of statements after shrinking, and before it.
    pub statements: usize,
    pub statements_before: usize,
    /// What `raftlab run` says of the scenario.
    pub message: String,
    pub time_us: u64,
    pub cause: Option<Cause>,
    pub scenario: String,
    pub digest: String,
    /// For `linearizability`, the calls on the key that was misread.
    pub calls: Vec<ClientCall>,
}

impl Finding {
    /// Builds the finding. It runs the shrunk text again, so that every detail matches that text.
    pub(super) fn of(
        target: &'static dyn Target,
        mut shrunk: Scenario,
        number: u64,
        before: usize,
    ) -> Option<Finding> {
        let trial = Trial::after(target, shrunk.clone());
        let kind = Signature::new(&trial.symptom()?, None).kind;
        shrunk.header.title = Some(format!("Found by search: {}", headline(&kind)));
        // The opening may have described an experiment, but a finding is a single run.
        (shrunk.header.vary, shrunk.header.seeds, shrunk.header.answer) = Default::default();
        let scenario = shrunk.to_string();
        let trial = Scenario::parse(&scenario, shrunk.header.dialect)
            .map_or(trial, |parsed| Trial::after(target, parsed));
        let (run, symptom, cause) = (&trial.run, trial.symptom()?, target.cause(&trial));
        let violation = run.checkers.violations.first();
        let time = match symptom {
            Symptom::Violation(_) => violation?.time,
            Symptom::Panic(_) => latest_panic(run).unwrap_or(run.now()),
            Symptom::Always(_) | Symptom::NoProgress => run.now(),
        };
        Some(Finding {
            kind,
            run: number,
            runs: 1,
            ignore: Signature::new(&symptom, cause.as_ref()).name,
            statements: run.scenario.steps.len(),
            statements_before: before,
            message: trial.failure()?.message.clone(),
            time_us: time.0,
            cause,
            scenario,
            digest: run.ending.as_ref()?.digest.clone(),
            calls: violation.map(|first| calls_around(first, &run.trace)).unwrap_or_default(),
        })
    }

    pub(super) fn signature(&self) -> Signature {
        Signature { kind: self.kind.clone(), name: self.ignore.clone() }
    }

    pub fn is_panic(&self) -> bool {
        self.kind == PANIC
    }

    pub fn headline(&self) -> String {
        headline(&self.kind)
    }
}

fn latest_panic(run: &Run) -> Option<Time> {
    let spans = run.trace.outline.roles.iter().flatten();
    spans.filter(|span| span.value.status == ProcessStatus::Panicked).map(|span| span.start).max()
}
