//! The host's duty to raft-rs: write what a `Ready` holds, and send no promise before it is synced.

use super::disk::Write;
use super::{NodeCue, Sim, Work, wire};
use crate::host::Mistake;
use crate::trace::{Event, Index, NodeId, Term};
use raft::prelude::{Message, MessageType, ReadState};

/// What waits for one write to be synced.
pub(super) struct Waiting {
    /// The latest `Ready` that is safe once it is.
    number: u64,
    pub messages: Vec<Message>,
    changes_term: bool,
    /// The index of the snapshot in it, if raft-rs is yet to be told that this was applied.
    untold_snapshot: Option<u64>,
    synced: bool,
}

impl Sim {
    pub(super) fn drain_ready(&mut self, node: NodeId) {
        while let Some(done) = self.process(node).waiting.pop_front_if(|write| write.synced) {
            self.send(node, done.messages);
            let raw = &mut self.process(node).raw;
            raw.on_persist_ready(done.number);
            if let Some(index) = done.untold_snapshot {
                raw.advance_apply_to(index);
            }
            self.observe(node, None);
        }
        if !self.is_blocked(node) && std::mem::take(&mut self.process(node).has_missed_tick) {
            self.tick(node);
            self.observe(node, None);
        }
        while self.process(node).raw.has_ready()
            && !self.is_blocked(node)
            && !self.process(node).is_stopping
        {
            self.handle_ready(node);
            self.apply(node);
        }
    }

    /// An embedding server syncs, ticks and sends from one loop.
    pub(super) fn is_blocked(&mut self, node: NodeId) -> bool {
        self.is_embedded && !self.process(node).waiting.is_empty()
    }

    fn handle_ready(&mut self, node: NodeId) {
        let mistake = crate::host::Mistake::of(&self.settings);
        let process = self.process(node);
        let mut ready = process.raw.ready();
        let (number, must_sync) = (ready.number(), ready.must_sync());
        let (mut at_once, mut after_sync) =
            (ready.take_messages(), ready.take_persisted_messages());
        if !ready.read_states().is_empty() {
            self.note_reads(node, ready.take_read_states());
        }
        let process = self.process(node);
        let committed = ready.take_committed_entries();
        let (hard_state, entries) = (ready.hs().cloned(), ready.take_entries());
        let snapshot = (!ready.snapshot().is_empty()).then(|| Box::new(ready.snapshot().clone()));

        let storage = process.raw.mut_store();
        let changes_term =
            hard_state.as_ref().is_some_and(|new| new.term != storage.hard_state.term);
        if let Some(snapshot) = &snapshot {
            storage.install((**snapshot).clone());
        }
        entries.iter().for_each(|entry| storage.append(entry.clone()));
        if let Some(hard_state) = &hard_state {
            storage.hard_state = hard_state.clone();
        }
        process.raw.advance_append_async(ready);
        let mut untold_snapshot = None;
        if let Some(snapshot) = &snapshot {
            let index = snapshot.get_metadata().index;
            if mistake == Some(Mistake::LateSnapshotApply) {
                untold_snapshot = Some(index);
            } else {
                // `advance_apply_to` would refuse until the snapshot is synced. Until then an
                // election timeout would look for unapplied entries in the log that has just gone,
                // and panic.
                process.raw.raft.raft_log.applied = index;
            }
            self.restore(node, snapshot);
        }
        if !committed.is_empty() {
            self.process(node).committed.extend(committed);
        }

        if must_sync || hard_state.is_some() {
            let host = &mut self.nodes[node.slot()];
            let due = self.now + host.machine.disk_latency;
            let write = Write { due, awaited: must_sync, hard_state, snapshot, entries };
            let due = host.disk.write(self.now, write);
            if must_sync {
                self.later(due, node, Work::Sync);
                let waiting = Waiting {
                    number,
                    messages: Vec::new(),
                    changes_term,
                    untold_snapshot,
                    synced: false,
                };
                self.process(node).waiting.push_back(waiting);
            }
        }

        let process = self.process(node);
        // A lone voter leads before its term is on disk, and could lead that term twice. All
        // its entries were synced when it won, so at most a vote waits ahead of that term.
        if !at_once.is_empty()
            && process.waiting.iter().take(2).any(|write| write.changes_term)
            && mistake != Some(Mistake::LeadBeforeSync)
        {
            after_sync.append(&mut at_once);
        }
        if mistake == Some(Mistake::ReplyBeforeSync) {
            at_once.extend(after_sync.extract_if(.., |message| is_reply(message)));
        }
        match process.waiting.back_mut() {
            Some(write) => {
                write.number = number;
                join(&mut write.messages, after_sync);
            }
            None => {
                process.raw.on_persist_ready(number);
                join(&mut at_once, after_sync);
            }
        }
        if !at_once.is_empty() {
            self.send(node, at_once);
        }
    }

    fn note_reads(&mut self, node: NodeId, reads: Vec<ReadState>) {
        for ReadState { index, request_ctx } in reads {
            if let Some(ticket) = wire::ticket(&request_ctx) {
                self.cue(node, NodeCue::Read { ticket, index });
            }
            self.process(node).reads.extend(wire::call(&request_ctx).map(|call| (call, index)));
        }
    }

    pub(super) fn sync(&mut self, node: NodeId) {
        self.nodes[node.slot()].disk.sync_next();
        if self.is_embedded {
            self.cue(node, NodeCue::Synced);
        }
        if let Some(write) = self.process(node).waiting.iter_mut().find(|write| !write.synced) {
            write.synced = true;
        }
        self.note_synced(node);
    }

    pub(super) fn note_synced(&mut self, node: NodeId) {
        let storage = &self.nodes[node.slot()].disk.synced;
        let ((index, term), compacted) = (storage.last(), storage.compacted() as Index);
        self.events.push(Event::Synced {
            node,
            compacted,
            index: index as Index,
            term: term as Term,
        });
    }
}

/// Spares the copy where there is nothing to append to, which is nearly always.
fn join(messages: &mut Vec<Message>, more: Vec<Message>) {
    match messages.is_empty() {
        true => *messages = more,
        false => messages.extend(more),
    }
}

fn is_reply(message: &Message) -> bool {
    matches!(
        message.msg_type,
        MessageType::MsgAppendResponse
            | MessageType::MsgHeartbeatResponse
            | MessageType::MsgRequestVoteResponse
            | MessageType::MsgRequestPreVoteResponse
    )
}
