//! How a run ended, and whether that counts as a failure.

use super::{Run, guard};
use crate::scenario::{Round, Time, ViolationKind};
use crate::trace::{Cursor, NodeId, NodeSet};

/// The run as it stood at its last line, or at the line that failed.
#[derive(Clone, Debug, PartialEq)]
pub struct Ending {
    pub time: Time,
    pub cursor: Cursor,
    pub digest: String,
    pub failure: Option<Failure>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub kind: FailureKind,
    pub line: usize,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// An `expect` or a `wait until` did not hold, or a statement could not be carried out.
    Statement,
    /// The condition of an `always` has ceased to hold.
    Always,
    Violation(ViolationKind),
    Panic,
    /// The scenario asks for more than is allowed, which is bad input.
    Limit,
}

impl Ending {
    /// A violation or a panic fails a run only once every line has run.
    pub fn reached_last_line(&self) -> bool {
        let stops = |failure: &Failure| {
            matches!(
                failure.kind,
                FailureKind::Statement | FailureKind::Always | FailureKind::Limit
            )
        };
        !self.failure.as_ref().is_some_and(stops)
    }
}

/// Panics, and which of them and of the violations the scenario has named.
#[derive(Default)]
pub(super) struct Surprises {
    /// Each node's first, with its message and how many statements had begun.
    panics: Vec<(NodeId, String, usize)>,
    expected_panics: NodeSet,
    /// Nodes that panicked again after the scenario had named their panic, which fails nothing.
    excused_panics: NodeSet,
    expected_violations: Vec<ViolationKind>,
}

impl Surprises {
    pub fn panicked(&mut self, node: NodeId, message: String, begun: usize) {
        self.excused_panics = self.excused_panics | (self.expected_panics & NodeSet::of(node));
        if self.panics.iter().all(|(known, ..)| *known != node) {
            self.panics.push((node, message, begun));
        }
    }

    pub fn expect_panic(&mut self, node: NodeId) {
        self.expected_panics = self.expected_panics.with(node);
    }

    pub fn expect_violation(&mut self, kind: ViolationKind) {
        self.expected_violations.push(kind);
    }
}

impl Run {
    pub(super) fn end(&mut self, failure: Option<Failure>) {
        let unexpected = [self.unexpected_violation(), self.unexpected_panic()];
        let failure =
            failure.or(unexpected.into_iter().flatten().min_by_key(|failure| failure.line));
        let (time, cursor) = (self.now(), self.trace.state.cursor);
        (self.waiting, self.stopwatch) = (None, None);
        self.ending = Some(Ending { time, cursor, digest: self.trace.digest(), failure });
    }

    /// Whether a violation or a panic has happened that the scenario does not name.
    pub(crate) fn has_surprise(&self) -> bool {
        self.unexpected_violation().or_else(|| self.unexpected_panic()).is_some()
    }

    /// Whether an `expect` or a `wait until` has named a violation of this kind.
    pub fn has_expected(&self, kind: ViolationKind) -> bool {
        self.surprises.expected_violations.contains(&kind)
    }

    pub(crate) fn has_excused_panic(&self) -> bool {
        !self.surprises.excused_panics.is_empty()
    }

    /// At the current statement.
    pub(super) fn failure(&self, kind: FailureKind, message: &str) -> Failure {
        self.failure_at(self.marks.len(), kind, message)
    }

    /// At the last of the statements that had `begun`.
    fn failure_at(&self, begun: usize, kind: FailureKind, message: &str) -> Failure {
        let step = self.scenario.steps.get(begun.saturating_sub(1));
        let mut rounds = String::new();
        for Round { number, line, .. } in step.iter().flat_map(|step| &step.rounds) {
            rounds += &format!("in round {number} of the `repeat` on line {line}, ");
        }
        Failure { kind, line: self.line_of(begun), message: rounds + message }
    }

    pub(super) fn line_of(&self, begun: usize) -> usize {
        self.scenario.steps.get(begun.saturating_sub(1)).map_or(1, |step| step.line)
    }

    fn unexpected_violation(&self) -> Option<Failure> {
        let violations = &self.checkers.violations;
        let first = violations.first()?;
        // One event can violate two properties. Expecting either of them then excuses both.
        let mut simultaneous = violations.iter().take_while(|other| other.time == first.time);
        if simultaneous.any(|other| self.has_expected(other.kind)) {
            return None;
        }
        let (kind, time) = (first.kind, first.time.clock());
        let message = format!("{kind} was violated at {time} s. {}", first.breach.message);
        let begun = self.marks.partition_point(|mark| mark.cursor < first.cursor);
        Some(self.failure_at(begun, FailureKind::Violation(kind), &message))
    }

    fn unexpected_panic(&self) -> Option<Failure> {
        let Surprises { panics, expected_panics, .. } = &self.surprises;
        let (node, message, begun) =
            panics.iter().find(|(node, ..)| !expected_panics.contains(*node))?;
        let (host, name) = (self.trace.settings.host.name(), self.trace.name(*node));
        let culprit = guard::library_in(message).unwrap_or(host);
        let verb = if guard::place_in(message).is_some() { "panicked" } else { "failed" };
        let message = format!("{culprit} {verb} on {name}: {message}");
        Some(self.failure_at(*begun, FailureKind::Panic, &message))
    }
}
