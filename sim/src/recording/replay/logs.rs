//! Entries, commits, applies and snapshots.

use super::Playing;
use crate::recording::{Fact, Sequel, Text};
use crate::scenario::ViolationKind as Kind;
use crate::trace::{Entry, Event, Index, Logs, NodeId, NodeState, Payload, Role, Term};
use std::collections::BTreeMap;

const GAP: &str = "A log goes on after entries that are not recorded. Those were not judged.";
const COMMIT_PAST_LOG: &str =
    "A node commits past the end of its recorded log. Such commits were not judged.";
const COMMIT_WITHOUT_TERM: &str =
    "A node commits in a term that its `state` events do not give. Such commits were not judged.";
const UNKNOWN_MEMBERS: &str =
    "A leader commits while its members are not recorded. Such commits were not judged.";
const APPLY_PAST_LOG: &str =
    "A node applies an entry that its recorded log lacks. Such entries were not judged.";

pub(super) struct Known {
    /// By node, how much of the log that is recorded its present process has committed.
    committed: Vec<Index>,
    /// By lineage and index, the first entry applied and who applied it.
    applied: BTreeMap<(u32, Index), (Entry, NodeId)>,
}

impl Known {
    pub fn of(nodes: usize) -> Known {
        Known { committed: vec![0; nodes], applied: BTreeMap::new() }
    }
}

impl Playing<'_> {
    /// Works out what an append changes. If the log already has that entry, the append only drops
    /// the entries after it. It changes nothing if the node goes on to append those again too.
    pub(super) fn as_written(
        &mut self,
        node: NodeId,
        index: Index,
        term: Term,
        data: Option<Text>,
        is_continued: bool,
    ) -> Option<Fact> {
        // Many implementations keep a placeholder at index 0.
        if index > 0 && Some(self.entry(term, data)) != self.entry_at(node, index) {
            return Some(Fact::Append { node, index, term, data });
        }
        (!is_continued).then_some(Fact::Truncate { node, last: index })
    }

    pub(super) fn append(&mut self, node: NodeId, index: Index, term: Term, data: Option<Text>) {
        let (entry, log) = (self.entry(term, data), self.trace.state[node].log);
        if index - 1 > log.last.index {
            return self.skip_to(node, index, entry);
        }
        let spared = self.spared_by_change(node, index);
        if index <= log.compacted {
            self.record(Event::Truncated { node, last: index - 1 });
        }
        self.judge(Event::Appended { node, index, entry }, spared);
    }

    pub(super) fn truncate(&mut self, node: NodeId, last: Index) {
        if last < self.trace.state[node].log.last.index {
            let spared = self.spared_by_change(node, last + 1);
            self.judge(Event::Truncated { node, last }, spared);
        }
    }

    /// The checker that must not see a change of the log from `index` on, if any. The change can
    /// break state machine safety only if the entry there is recorded and was committed.
    fn spared_by_change(&mut self, node: NodeId, index: Index) -> Option<Kind> {
        let committed = &mut self.replay.logs.committed[node.slot()];
        let was_committed = index <= *committed;
        *committed = (index - 1).min(*committed);
        (!was_committed || self.entry_at(node, index).is_none()).then_some(Kind::StateMachineSafety)
    }

    fn skip_to(&mut self, node: NodeId, index: Index, entry: Entry) {
        self.distrust_commit(node);
        for kind in [Kind::LogMatching, Kind::LeaderCompleteness, Kind::StateMachineSafety] {
            self.checkers.skip(kind, GAP, self.trace);
        }
        self.judge(Event::SkippedTo { node, index, entry }, None);
    }

    pub(super) fn snapshot(&mut self, node: NodeId, index: Index, term: Term, sequel: Sequel) {
        let (state, logs) = (&self.trace.state, &self.trace.logs);
        let log = state[node].log;
        if index == 0 || !self.replay.recording.shows.entries {
            return;
        } else if state[node].is_compacted_by(index, term, logs) {
            if index > log.compacted {
                self.record(Event::SnapshotTaken { node, index, compacted: index });
            }
            return;
        }
        let mut kin = state.nodes.iter().filter(|other| other.lineage == state[node].lineage);
        if !kin.any(|other| logs.find_in(other.log.last, index, term).is_some()) {
            let data = if let Sequel::Data(data) = sequel { Some(data) } else { None };
            let entry = self.entry(term, data);
            self.skip_to(node, index, entry);
        }
        self.distrust_commit(node);
        self.record(Event::SnapshotInstalled { node, index, term });
    }

    pub(super) fn sync(&mut self, node: NodeId, index: Index, term: Option<Term>) {
        let (log, logs) = (self.trace.state[node].log, &self.trace.logs);
        let own = logs.ancestor(log.last, index);
        let (index, term) = term.map_or((own.index, logs.term(own)), |term| (index, term));
        let is_known = || logs.find_in(log.last, index, term).or_else(|| logs.find(index, term));
        if self.replay.recording.with_disks.contains(node) && is_known().is_some() {
            self.record(Event::Synced { node, compacted: log.compacted, index, term });
        }
    }

    pub(super) fn commit(&mut self, node: NodeId, index: Index) {
        self.move_commit(node, index);
        if (1..=self.trace.state[node].log.last.index).contains(&index) {
            self.compare_with_other_commits(node, index);
            self.compare_with_past_leaders(node, index);
        }
    }

    fn move_commit(&mut self, id: NodeId, index: Index) {
        let (node, event) = (&self.trace.state[id], Event::Committed { node: id, index });
        let is_in_log = index <= node.log.last.index;
        if is_in_log {
            self.replay.logs.committed[id.slot()] = index;
        }
        // No node has an entry of a later term than its own. If it seems to, its recorded term is
        // out of date.
        let has_term = node.raft_state.role != Role::Unknown
            && node.term().is_some_and(|term| term >= self.trace.logs.term(node.log.last));
        if index == node.commit {
            return;
        } else if is_in_log && has_term {
            let doubt = if self.trace.logs.has_gaps() {
                Some(GAP)
            } else {
                (node.is_leader() && node.config.voters.is_empty()).then_some(UNKNOWN_MEMBERS)
            };
            if let Some(reason) = doubt {
                self.checkers.skip(Kind::Durability, reason, self.trace);
            }
            return self.judge(event, doubt.and(Some(Kind::Durability)));
        }
        let is_news = self.trace.state.nodes.iter().all(|other| other.commit < index);
        if !is_in_log {
            self.checkers.skip(Kind::StateMachineSafety, COMMIT_PAST_LOG, self.trace);
        }
        if !is_in_log || is_news {
            let reason = if is_in_log { COMMIT_WITHOUT_TERM } else { COMMIT_PAST_LOG };
            for kind in [Kind::LeaderCompleteness, Kind::Durability] {
                self.checkers.skip(kind, reason, self.trace);
            }
        }
        self.record(event);
    }

    pub(super) fn apply(&mut self, node: NodeId, index: Index) {
        let known = self.entry_at(node, index);
        let entry = known.unwrap_or(Entry::new(0, Payload::Empty));
        self.record(Event::Applied { node, index, entry, wrote: None });
        if known.is_some() {
            let key = (self.trace.state[node].lineage, index);
            let first = *self.replay.logs.applied.entry(key).or_insert((entry, node));
            self.check(|checkers, trace| {
                checkers.compare_entries("applied", index, first, (entry, node), trace)
            });
            // A node applies only what it counts as committed.
            if !self.replay.recording.shows.commits && index > self.trace.state[node].commit {
                self.commit(node, index);
            }
        } else if index > 0 {
            self.checkers.skip(Kind::StateMachineSafety, APPLY_PAST_LOG, self.trace);
        }
    }

    /// Stops relying on the node's commit index. Raft lets a node forget it, and a crash may lose
    /// unsynced entries.
    pub(super) fn distrust_commit(&mut self, node: NodeId) {
        self.replay.logs.committed[node.slot()] = 0;
    }

    /// A new process has yet to say what it has committed and applied.
    pub(super) fn forget_progress(&mut self, node: NodeId) {
        self.commit(node, 0);
        if self.trace.state[node].applied > 0 {
            self.apply(node, 0);
        }
    }

    fn entry(&mut self, term: Term, data: Option<Text>) -> Entry {
        Entry::new(term, Payload::Labelled { text: self.label(data), is_change: false })
    }

    fn entry_at(&self, node: NodeId, index: Index) -> Option<Entry> {
        self.trace.logs.entry_in(self.trace.state[node].log.last, index)
    }
}

impl NodeState {
    /// Whether the node's log has the snapshot's last entry, as far as the recording shows.
    pub(crate) fn is_compacted_by(&self, index: Index, term: Term, logs: &Logs) -> bool {
        index <= self.log.last.index
            && logs.entry_in(self.log.last, index).is_none_or(|entry| entry.term == term)
    }
}
