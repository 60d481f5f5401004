//! Compares commits in the ways that a recording needs and a simulated run does not.

use super::Playing;
use crate::check::LogInTerm;
use crate::scenario::ViolationKind as Kind;
use crate::trace::{Index, Logs, NodeId, Position, Term};
use std::collections::BTreeMap;

#[derive(Default)]
pub(super) struct Known {
    /// By lineage, the longest log that has been committed, and who committed it.
    longest: BTreeMap<u32, (Position, NodeId)>,
    /// By term, its leader and the log that it was elected with.
    elected: BTreeMap<Term, LogInTerm>,
    /// For each term, the log prefix that its leader and all later leaders had when elected. A term
    /// that is missing has the same prefix as the next. This saves a pass over `elected` at each
    /// commit.
    common: BTreeMap<Term, Position>,
}

impl Known {
    fn add_election(&mut self, leader: LogInTerm, logs: &Logs) {
        let shared = |first, second| logs.ancestor(first, logs.shared(first, second));
        self.elected.insert(leader.term, leader);
        let later = self.common.range(leader.term..).next();
        let (mut term, mut part) =
            (leader.term, later.map_or(leader.last, |(_, later)| shared(leader.last, *later)));
        self.common.insert(term, part);
        while let Some((&earlier, &old)) = self.common.range(..term).next_back()
            && !logs.holds(part, old)
        {
            if logs.holds(old, part) {
                self.common.remove(&earlier);
            } else {
                (term, part) = (earlier, shared(old, part));
                self.common.insert(term, part);
            }
        }
    }

    /// The first leader of a later term that was elected without this commit.
    fn leader_without(&self, commit: LogInTerm, logs: &Logs) -> Option<LogInTerm> {
        let later = commit.term.checked_add(1)?..;
        self.common.range(later.clone()).next().filter(|(_, it)| !logs.holds(**it, commit.last))?;
        self.elected.range(later).map(|(_, it)| *it).find(|it| !logs.holds(it.last, commit.last))
    }
}

impl Playing<'_> {
    /// Checks state machine safety on commits, unless the recording has both commits and applies. A
    /// node applies what it commits, so the commits stand in for the applies that are not recorded.
    pub(super) fn compare_with_other_commits(&mut self, node: NodeId, index: Index) {
        let (shows, logs) = (self.replay.recording.shows, &self.trace.logs);
        if shows.commits && shows.applies {
            return;
        }
        let state = &self.trace.state[node];
        let own = logs.ancestor(state.log.last, index);
        let longest = self.replay.commits.longest.entry(state.lineage).or_insert((own, node));
        let (theirs, other) = *longest;
        if own.index > theirs.index {
            *longest = (own, node);
        }
        if logs.holds(own, theirs) || logs.holds(theirs, own) {
            return;
        }
        // If logs have gaps, the first index at which they differ is not known.
        let at =
            if logs.has_gaps() { index.min(theirs.index) } else { logs.shared(own, theirs) + 1 };
        if let Some((first, latest)) = logs.entry_in(theirs, at).zip(logs.entry_in(own, at)) {
            self.check(|checkers, trace| {
                checkers.compare_entries("committed", at, (first, other), (latest, node), trace);
            });
        }
    }

    pub(super) fn note_election(&mut self, node: NodeId) {
        if self.may_be_out_of_order(node) {
            self.replay.commits.add_election(LogInTerm::of(node, self.trace), &self.trace.logs);
        }
    }

    /// Checks a commit against leaders that were recorded earlier. A later term's leader can appear
    /// before the commit if its clock is behind.
    pub(super) fn compare_with_past_leaders(&mut self, node: NodeId, index: Index) {
        let is_found =
            self.checkers.violations.iter().any(|it| it.kind == Kind::LeaderCompleteness);
        if is_found || !self.trace.state[node].is_leader() || !self.may_be_out_of_order(node) {
            return;
        }
        let (logs, own) = (&self.trace.logs, LogInTerm::of(node, self.trace));
        let commit = LogInTerm { last: logs.ancestor(own.last, index), ..own };
        if let Some(leader) = self.replay.commits.leader_without(commit, logs) {
            self.check(|checkers, trace| checkers.compare_leader(leader, commit, trace));
        }
    }

    /// Whether the nodes' events may have been merged in the wrong order, because the recording has
    /// no messages to order them by. It applies only where whole logs can be compared.
    fn may_be_out_of_order(&self, node: NodeId) -> bool {
        let recording = &self.replay.recording;
        !recording.shows.messages
            && recording.nodes.len() > 1
            && self.trace.state[node].lineage == 0
            && !self.trace.logs.has_gaps()
    }
}
