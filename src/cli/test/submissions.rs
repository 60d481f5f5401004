//! Judges the solved challenges that learners have exported, and compares each with its lesson.

use super::case::Status;
use crate::cli::input::Source;
use include_dir::{Dir, include_dir};
use raftlab::Outcome;
use raftlab::lesson::{Challenge, Ruling, Submission};
use raftlab::scenario::Scenario;
use raftlab::trace::counted;
use std::path::PathBuf;
use std::sync::LazyLock;

static COURSE_FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/public/scenarios/lessons");
static COURSE: LazyLock<Vec<Scenario>> = LazyLock::new(|| {
    let texts = COURSE_FILES.files().filter_map(|file| file.contents_utf8());
    texts.filter_map(|text| raftlab::scenario::parse(text).ok()).collect()
});

const NOT_COMPARED: &str = "The lesson is NOT from the course, so its checks may be the learner's \
    own. They pass. To have it marked, give the lesson with --lesson.";

/// The lessons that the teacher has set. If none are given, those of the built-in course are used.
pub struct Lessons {
    pub paths: Vec<PathBuf>,
    given: Vec<Scenario>,
}

impl Lessons {
    pub fn open(paths: &[PathBuf]) -> Result<Lessons, String> {
        let lessons = paths.iter().map(|path| Source::open(path)?.parse());
        Ok(Lessons { paths: paths.to_vec(), given: lessons.collect::<Result<_, _>>()? })
    }

    /// Whether every file has to be a solution to one of them.
    pub fn are_given(&self) -> bool {
        !self.given.is_empty()
    }

    /// The challenge that was set, or `None` if nothing says which it is.
    fn find(
        &self,
        submission: &Submission,
        title: &Option<String>,
    ) -> Result<Option<Challenge>, String> {
        let known = if self.are_given() { &self.given } else { &*COURSE };
        let set = known.iter().flat_map(|lesson| submission.challenges_in(lesson));
        let set = set.max_by_key(|challenge| submission.has_rules_of(challenge));
        let is_expected = self.are_given() || known.iter().any(|it| it.header.title == *title);
        if set.is_none() && is_expected { Err(self.difference().to_owned()) } else { Ok(set) }
    }

    fn difference(&self) -> &'static str {
        if self.are_given() {
            "the lesson in it differs from each that --lesson names"
        } else {
            "the lesson in it differs from the course's. If it is your own, give --lesson"
        }
    }

    /// The rules and checks in the file count only if the lesson is unknown, and then never make
    /// it solved.
    pub fn judge(
        &self,
        submission: &Submission,
        scenario: &Scenario,
        is_strict: bool,
        seed: u64,
    ) -> Status {
        let title = &scenario.header.title;
        let set = match self.find(submission, title) {
            Ok(set) => set,
            Err(reason) => return Status::Unsolved(reason),
        };
        let challenge = set.as_ref().unwrap_or(&submission.challenge);
        let is_unchanged = submission.has_rules_of(challenge);
        let judged = submission.begin_judging(challenge, seed, raftlab::run::start);
        let judged = judged.map(|mut judging| {
            let ruling = judging.advance(u64::MAX).expect("no run outlasts its limit");
            (ruling, judging)
        });
        let mut judging = match judged {
            Ok((Ruling::Solved, judging)) => judging,
            Ok((Ruling::Unsolved(reason), _)) | Err(Ruling::Unsolved(reason)) => {
                return Status::Unsolved(if is_unchanged {
                    reason
                } else {
                    format!("{}. By the original's rules and checks: {reason}", self.difference())
                });
            }
            Err(Ruling::Solved) => unreachable!("only a run can solve a challenge"),
        };
        let skipped = match Status::of(Outcome::of(&mut judging.run), is_strict) {
            Status::Passed => None,
            Status::NotJudged(skipped) => Some(format!("Not judged: {skipped}")),
            other => return other,
        };
        if set.is_none() {
            return Status::skipped(NOT_COMPARED.to_owned(), is_strict);
        }
        let title = title.as_deref().unwrap_or("The challenge");
        let moves = counted(submission.moves().count(), "move", "moves");
        let help = if submission.has_seen_solution { ", after seeing the solution" } else { "" };
        let remarks = [
            Some(if is_unchanged {
                "The lesson is unchanged."
            } else {
                "The file has other rules or checks than the lesson, so the lesson's were used."
            }),
            (submission.repeats_solution_of(challenge))
                .then_some("The lesson's own solution has the same moves."),
            (!raftlab::run::uses_raft_rs(&judging.run.trace.settings))
                .then_some("It runs the Raft of Figure 2, not raft-rs."),
            skipped.as_deref(),
        ];
        let remarks = remarks.into_iter().flatten().collect::<Vec<_>>().join(" ");
        Status::Solved(format!("“{title}” in {moves}{help}. {remarks}"))
    }
}
