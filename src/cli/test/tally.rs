//! Counts the runs by their results.

use super::case::{Case, Status};
use raftlab::trace::{counted, grouped};
use std::time::Duration;

#[derive(Default)]
pub struct Tally {
    pub passed: usize,
    pub not_judged: usize,
    pub failed: usize,
    pub errors: usize,
    /// The paths that could not be run. They do not count as runs.
    pub bad_inputs: usize,
    /// The total time of all runs.
    pub duration: Duration,
}

impl Tally {
    pub fn of(cases: &[Case]) -> Tally {
        let mut tally = Tally::default();
        cases.iter().for_each(|case| tally.add(case));
        tally
    }

    pub fn add(&mut self, case: &Case) {
        self.duration += case.duration;
        match case.status {
            Status::Passed | Status::Solved(_) => self.passed += 1,
            Status::NotJudged(_) => self.not_judged += 1,
            Status::Failed(_) | Status::FailedStrictly(_) | Status::Unsolved(_) => self.failed += 1,
            Status::Error(_) => self.errors += 1,
        }
    }

    pub fn runs(&self) -> usize {
        self.passed + self.not_judged + self.failed + self.errors
    }

    /// Such as "FAILED: 6 runs of 2 scenarios: 5 passed, 1 failed".
    pub fn summary(&self, scenarios: usize) -> String {
        let word = if self.failed + self.errors + self.bad_inputs == 0 { "ok" } else { "FAILED" };
        let mut text = format!(
            "{word}: {} of {}: {} passed",
            counted(self.runs(), "run", "runs"),
            counted(scenarios, "scenario", "scenarios"),
            grouped(self.passed as u64),
        );
        let others = [
            (self.failed, "failed"),
            (self.not_judged, "not fully judged"),
            (self.errors, "could not finish"),
        ];
        for (count, label) in others.into_iter().filter(|(count, _)| *count > 0) {
            text += &format!(", {} {label}", grouped(count as u64));
        }
        if self.bad_inputs > 0 {
            text += &format!("; {} could not be run", counted(self.bad_inputs, "path", "paths"));
        }
        text
    }
}
