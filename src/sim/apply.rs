//! Takes committed entries to the state machine, and snapshots to and from it.

use super::store::Store;
use super::{NodeCue, Sim, Work, wire};
use crate::host::Mistake;
use crate::scenario::Time;
use crate::trace::{self, CallId, CallResult, Event, Index, NodeId, Operation, Payload, Refusal};
use protobuf::Message as _;
use raft::Storage as _;
use raft::prelude::{ConfChangeV2, Entry, Snapshot};

impl Sim {
    pub(super) fn apply(&mut self, node: NodeId) {
        if crate::host::Mistake::of(&self.settings) == Some(Mistake::ApplyUncommitted) {
            self.apply_whole_log(node);
        }
        let latency = self.nodes[node.slot()].machine.apply_latency;
        while !self.process(node).is_applying && !self.process(node).committed.is_empty() {
            if latency == Time::ZERO && self.is_embedded {
                self.process(node).is_applying = true;
                self.cue(node, NodeCue::Apply);
            } else if latency == Time::ZERO {
                self.apply_next(node);
            } else {
                let due = self.now + latency;
                let process = self.process(node);
                (process.is_applying, process.applied_at) = (true, due);
                self.later(due, node, Work::Apply);
            }
        }
        if !self.process(node).reads.is_empty() {
            self.answer_reads(node);
        }
    }

    pub(super) fn finish_applying(&mut self, node: NodeId) {
        self.process(node).is_applying = false;
        self.apply_next(node);
        self.apply(node);
    }

    fn apply_whole_log(&mut self, node: NodeId) {
        loop {
            let process = self.process(node);
            let Some(entry) = process.raw.store().entry(process.applied + 1) else {
                return;
            };
            let (index, entry) = (entry.index, wire::entry(entry));
            self.apply_to_store(node, index, entry);
        }
    }

    fn apply_next(&mut self, node: NodeId) {
        let Some(entry) = self.process(node).committed.pop_front() else {
            return;
        };
        if entry.index > self.process(node).applied {
            self.apply_to_store(node, entry.index, wire::entry(&entry));
        }
        let is_change = wire::is_change(&entry);
        if is_change {
            self.apply_change(node, &entry);
        }
        let count = self.settings.snapshot_count;
        let raw = &mut self.process(node).raw;
        raw.advance_apply_to(entry.index);
        let snapshot_index = raw.store().snapshot_index();
        if entry.index - snapshot_index >= count {
            self.take_snapshot(node, true);
        } else if is_change
            && snapshot_index > 0
            && crate::host::Mistake::of(&self.settings) != Some(Mistake::KeepOldSnapshot)
        {
            // raft-rs refuses a snapshot whose configuration lacks the node that receives it.
            self.take_snapshot(node, false);
        }
        // A new leader begins to leave a joint configuration on applying an ordinary entry.
        if is_change || self.process(node).seen.config.is_joint() {
            self.observe(node, None);
        }
    }

    pub(super) fn apply_to_store(&mut self, node: NodeId, index: u64, entry: trace::Entry) {
        let put = match entry.payload {
            Payload::Call(call) => match *self.clients.operation(call) {
                Operation::Put { key, .. } => Some((call, key)),
                _ => None,
            },
            _ => None,
        };
        let process = self.process(node);
        process.applied = index;
        let put = put.filter(|(call, _)| process.store.admit(*call));
        put.into_iter().for_each(|(call, key)| process.store.put(key, call));
        let wrote = put.map(|(_, key)| key);
        self.events.push(Event::Applied { node, index: index as Index, entry, wrote });
        put.into_iter().for_each(|(call, _)| self.answer_from(node, call, CallResult::Done));
    }

    fn apply_change(&mut self, node: NodeId, entry: &Entry) {
        let change = ConfChangeV2::parse_from_bytes(&entry.data).expect("this host wrote it");
        let call = wire::call(&entry.context);
        let process = self.process(node);
        let Ok(state) = process.raw.apply_conf_change(&change) else {
            let refusal = if change.leave_joint() { Refusal::NotJoint } else { Refusal::LastVoter };
            return call
                .into_iter()
                .for_each(|call| self.answer_from(node, call, CallResult::Refused(refusal)));
        };
        process.leaving.extend(call);
        let done = if state.auto_leave { Vec::new() } else { std::mem::take(&mut process.leaving) };
        let was_member = process.seen.config.members().contains(node);
        let config = self.nodes[node.slot()].ids.config(&state, entry.index);
        self.configure(node, config);
        if was_member && !config.members().contains(node) && self.stops_for_removal(node, config) {
            let process = self.process(node);
            process.is_stopping = true;
            process.committed.clear();
        }
        done.into_iter().for_each(|call| self.answer_from(node, call, CallResult::Done));
    }

    pub(super) fn configure(&mut self, node: NodeId, config: trace::Config) {
        self.process(node).seen.config = config;
        let newest = &mut self.nodes[node.slot()].newest_config;
        *newest = std::cmp::max_by_key(*newest, config, |config| config.index);
        self.events.push(Event::Configured { node, config });
    }

    pub(super) fn take_snapshot(&mut self, node: NodeId, compact: bool) {
        self.snapshot_with(node, &[], compact.then_some(self.settings.catch_up_entries));
    }

    /// `state` is an embedding server's own. `keep` is how many entries to leave, if any are to go.
    pub fn snapshot_with(&mut self, node: NodeId, state: &[u8], keep: Option<u64>) {
        let process = self.process(node);
        let index = process.raw.raft.raft_log.applied;
        let storage = process.raw.store();
        let compacted = match keep {
            Some(keep) => index.saturating_sub(keep).max(storage.compacted()),
            None => storage.compacted(),
        };
        // With `late-snapshot-apply`, raft-rs's applied index lags behind a snapshot that came in.
        if (index, compacted) <= (storage.snapshot_index(), storage.compacted()) {
            return;
        }
        let mut config = process.raw.raft.prs().conf().to_conf_state();
        for ids in [
            &mut config.voters,
            &mut config.voters_outgoing,
            &mut config.learners,
            &mut config.learners_next,
        ] {
            ids.sort_unstable();
        }
        let mut snapshot = Snapshot {
            data: [&process.store.snapshot(), state].concat().into(),
            ..Snapshot::default()
        };
        let metadata = snapshot.mut_metadata();
        metadata.index = index;
        metadata.term =
            storage.term(index).expect("an applied entry is in the log or the snapshot");
        metadata.set_conf_state(config);

        // raft-rs hands out only synced entries to apply, so the disk holds all that this covers.
        process.raw.mut_store().keep(snapshot.clone(), compacted);
        self.items += snapshot.data.len() / 4;
        self.nodes[node.slot()].disk.synced.keep(snapshot, compacted);
        let (index, compacted) = (index as Index, compacted as Index);
        self.events.push(Event::SnapshotTaken { node, index, compacted });
    }

    /// Starts the state machine over from the leader's snapshot.
    pub(super) fn restore(&mut self, node: NodeId, snapshot: &Snapshot) {
        let metadata = snapshot.get_metadata();
        let process = self.process(node);
        process.store = Store::from_snapshot(&snapshot.data);
        process.applied = metadata.index;
        process.committed.clear();
        let (applied, store) = (metadata.index as Index, process.store.values.clone());
        self.events.push(Event::StoreLoaded { node, applied, store });
        self.configure(
            node,
            self.nodes[node.slot()].ids.config(metadata.get_conf_state(), metadata.index),
        );

        if self.is_embedded {
            let state = Store::after_snapshot(&snapshot.data).to_vec();
            self.cue(node, NodeCue::Restored { index: metadata.index, state });
        }
        let waiting: Vec<CallId> = self.clients.waiting_at(node).collect();
        for call in waiting {
            if self.process(node).store.has_applied(call) {
                self.answer_from(node, call, CallResult::Done);
            }
        }
    }

    fn answer_reads(&mut self, node: NodeId) {
        let process = self.process(node);
        let applied = process.applied;
        let due: Vec<(CallId, u64)> =
            process.reads.extract_if(.., |(_, index)| *index <= applied).collect();
        due.into_iter().for_each(|(call, _)| self.read_now(node, call));
    }
}
