//! The `Ready` loop: write what raft-rs asks for, and make no promise before it is synced.

use crate::bug::Bug;
use crate::wal::Batch;
use crate::{Io, Server};
use raft::prelude::Message;
use raftlab_sim::{Result, SyncId};

/// A write that is not synced yet, and what waits for it.
pub struct Unsynced {
    sync: SyncId,
    /// The number of the latest `Ready` that is durable once the sync has finished.
    number: u64,
    messages: Vec<Message>,
    changes_term: bool,
}

impl Server {
    /// Runs the `Ready` loop and answers the reads that are due. Call it after each input to
    /// raft-rs.
    pub(crate) fn advance(&mut self, io: &mut Io) -> Result {
        while self.raw.has_ready() {
            self.handle_ready(io)?;
        }
        self.reads.answer_due(&self.raw.store().store, io);
        self.draw_election_timeout(io);
        Ok(())
    }

    fn handle_ready(&mut self, io: &mut Io) -> Result {
        let mut ready = self.raw.ready();
        let (number, old_state) = (ready.number(), &self.raw.store().hard_state);
        let batch = Batch {
            hard_state: ready.hs().unwrap_or(old_state).clone(),
            snapshot: (!ready.snapshot().is_empty()).then(|| ready.snapshot().clone()),
            entries: ready.take_entries(),
        };
        let changes_term = batch.hard_state.term != old_state.term;
        if ready.must_sync() || ready.hs().is_some() {
            if let Some(sync) = self.wal.write(&batch, ready.must_sync(), io)? {
                let messages = Vec::new();
                self.unsynced.push_back(Unsynced { sync, number, messages, changes_term });
            }
            self.add_to_storage(batch, io)?;
        }

        let (mut at_once, mut after_sync) =
            (ready.take_messages(), ready.take_persisted_messages());
        // A lone voter becomes leader before its term is on disk. If it sent messages now and then
        // crashed, it could lead the same term twice.
        if self.unsynced.iter().any(|write| write.changes_term) {
            after_sync.append(&mut at_once);
        }
        if Bug::AnswerBeforeSync.is_on(io) {
            at_once.append(&mut after_sync);
        }
        send(at_once, io);

        self.reads.confirm(ready.take_read_states());
        let committed = ready.take_committed_entries();
        self.raw.advance_append_async(ready);
        if let Some(write) = self.unsynced.back_mut() {
            write.number = number;
            write.messages.append(&mut after_sync);
        } else {
            self.raw.on_persist_ready(number);
            send(after_sync, io);
        }
        self.apply(committed, io)
    }

    fn add_to_storage(&mut self, batch: Batch, io: &Io) -> Result {
        let storage = self.raw.mut_store();
        let old_members = batch.snapshot.is_some().then(|| storage.store.members.clone());
        storage.add(batch)?;
        if let Some(old_members) = old_members {
            if Bug::SnapshotWithoutMembers.is_on(io) {
                storage.store.members = old_members;
            }
            // Set the applied index directly, because `advance_apply_to` would refuse until the
            // snapshot is synced. Meanwhile an election would look for unapplied entries in the log
            // that the snapshot has replaced, and panic.
            self.raw.raft.raft_log.applied = storage.store.applied;
        }
        Ok(())
    }

    /// Sends what has waited for this sync, and lets raft-rs count the entries as safe.
    pub(crate) fn finish_writes(&mut self, sync: SyncId, io: &mut Io) {
        while let Some(write) = self.unsynced.pop_front_if(|write| write.sync <= sync) {
            send(write.messages, io);
            self.raw.on_persist_ready(write.number);
        }
    }
}

fn send(messages: Vec<Message>, io: &mut Io) {
    for message in messages {
        io.send(message.to, message);
    }
}
