//! One run of one scenario file on one seed, and its result.

use super::files::BadInput;
use super::submissions::Lessons;
use crate::cli::input::{self, Source};
use crate::cli::output::shell_word;
use raftlab::lesson::Submission;
use raftlab::scenario::Scenario;
use raftlab::{Failure, NotJudged, Outcome, ParseError};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::time::{Duration, Instant};

pub struct ScenarioFile {
    pub path: PathBuf,
    pub source: Source,
    pub scenario: Scenario,
    submission: Option<Submission>,
}

pub struct Case<'a> {
    pub file: &'a ScenarioFile,
    pub seed: u64,
    pub status: Status,
    pub duration: Duration,
    /// The files that `--lesson` has named.
    lessons: &'a [PathBuf],
}

pub enum Status {
    Passed,
    /// Nothing failed, but a checker skipped something.
    NotJudged(String),
    /// A checker skipped something, which `--strict` counts as a failure.
    FailedStrictly(String),
    Failed(Failure),
    /// The file is a learner's solution to a challenge, and is accepted. The text is a remark on
    /// it.
    Solved(String),
    /// The file is a learner's solution, and is refused for this reason.
    Unsolved(String),
    /// The run could not be finished, as when it meets a limit.
    Error(String),
}

impl ScenarioFile {
    pub fn open(path: PathBuf) -> Result<ScenarioFile, BadInput> {
        let parsed = Source::open(&path).and_then(|mut source| {
            // Among many files, "the link" would not say which one holds it.
            if !input::is_dash(&path) {
                source.name = path.display().to_string();
            }
            Ok((source.parse()?, source))
        });
        match parsed {
            Ok((scenario, source)) => {
                let submission = Submission::read(&source.text, &scenario);
                Ok(ScenarioFile { path, source, scenario, submission })
            }
            Err(message) => Err(BadInput::new(path, message)),
        }
    }

    pub fn run<'a>(&'a self, seed: u64, is_strict: bool, lessons: &'a Lessons) -> Case<'a> {
        let start = Instant::now();
        let judge = || match &self.submission {
            Some(submission) => lessons.judge(submission, &self.scenario, is_strict, seed),
            None if lessons.are_given() => {
                Status::Unsolved("this is not an exported solution to a challenge".to_owned())
            }
            None => {
                let mut scenario = self.scenario.clone();
                scenario.header.seed = seed;
                Status::of(Outcome::of(&mut raftlab::run::start(scenario)), is_strict)
            }
        };
        // A bug in Raftlab must not cost the results of the other runs.
        let status = catch_unwind(AssertUnwindSafe(judge)).unwrap_or_else(|_| {
            Status::Error("Raftlab itself panicked, which is a bug".to_owned())
        });
        Case { file: self, seed, status, duration: start.elapsed(), lessons: &lessons.paths }
    }
}

impl Status {
    pub fn of(outcome: Result<Outcome, ParseError>, is_strict: bool) -> Status {
        let outcome = match outcome {
            Ok(outcome) => outcome,
            Err(limit) => return Status::Error(format!("line {}: {}", limit.line, limit.message)),
        };
        let skipped = NotJudged::sentences(&outcome.not_judged).join(" ");
        match outcome.failure {
            Some(failure) => Status::Failed(failure),
            None if skipped.is_empty() => Status::Passed,
            None => Status::skipped(skipped, is_strict),
        }
    }

    pub fn skipped(sentences: String, is_strict: bool) -> Status {
        if is_strict { Status::FailedStrictly(sentences) } else { Status::NotJudged(sentences) }
    }

    /// Why the run did not simply pass.
    pub fn reason(&self) -> Option<String> {
        match self {
            Status::Passed | Status::Solved(_) => None,
            Status::Unsolved(reason) => Some(format!("not solved: {reason}")),
            Status::Failed(Failure { line, message, .. }) => {
                Some(format!("line {line}: {message}"))
            }
            Status::NotJudged(skipped) | Status::FailedStrictly(skipped) => {
                Some(format!("not judged: {skipped}"))
            }
            Status::Error(message) => Some(message.clone()),
        }
    }
}

impl Case<'_> {
    /// The shell command that makes this run again, with the same exit status.
    pub fn command(&self) -> String {
        let (path, seed) = (shell_word(&self.file.path), self.seed);
        if let Status::FailedStrictly(_) = self.status {
            format!("raftlab test {path} --seed {seed} --strict")
        } else if let Status::Unsolved(_) = self.status {
            let lessons = self.lessons.iter().map(|path| format!(" --lesson {}", shell_word(path)));
            format!("raftlab test {path} --seed {seed}{}", lessons.collect::<String>())
        } else {
            format!("raftlab run {path} --seed {seed}")
        }
    }
}
