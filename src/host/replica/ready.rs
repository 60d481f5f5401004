//! The host's duty to raft-rs: write what a `Ready` holds, and send no promise before it is synced.

use super::{Application, Replica};
use crate::host::shared_entries::is_worth_sharing;
use crate::host::wire::{self, Packet};
use crate::host::{Mistake, wal};
use raft::StateRole;
use raft::prelude::{Message, MessageType, Snapshot};
use raftlab_sim::SyncId;
use raftlab_sim::world::World;
use std::collections::VecDeque;
use std::io;

const REUSED_MESSAGES_MAX: usize = 64;

/// The writes that are not synced yet, and what waits for them.
#[derive(Default)]
pub(super) struct Writes {
    waiting: VecDeque<Waiting>,
    /// How many messages wait, all together.
    messages: usize,
    /// Whether the host syncs, ticks and sends from one loop, which stands still during a sync.
    blocks: bool,
    /// Whether a statement keeps it from taking a `Ready`, and whether another excepts the next.
    pub is_held: bool,
    pub lets_one_pass: bool,
    /// Kept only for its memory.
    record: Vec<u8>,
}

struct Waiting {
    sync: SyncId,
    /// The latest `Ready` that is safe once the sync has ended.
    number: u64,
    messages: Vec<Message>,
    changes_term: bool,
    /// The index of the snapshot that was written, if one was.
    snapshot: Option<u64>,
}

impl Writes {
    pub fn is_blocking(&self) -> bool {
        self.blocks && !self.waiting.is_empty()
    }
}

impl Replica {
    /// From now on it takes no tick and no `Ready` while a sync is under way.
    pub fn block_on_sync(&mut self) {
        self.writes.blocks = true;
    }

    pub fn is_syncing(&self) -> bool {
        !self.writes.waiting.is_empty()
    }

    pub fn waits_for(&self, sync: SyncId) -> bool {
        self.writes.waiting.front().is_some_and(|oldest| oldest.sync <= sync)
    }

    pub(super) fn drain_ready(
        &mut self,
        world: &mut World,
        application: &mut impl Application,
    ) -> io::Result<()> {
        let node = self.node;
        while let Some(done) =
            self.writes.waiting.pop_front_if(|it| world.has_synced(node, it.sync))
        {
            self.finish_write(world, application, done);
        }
        if !self.writes.is_blocking() && std::mem::take(&mut self.has_missed_tick) {
            self.tick(world);
            self.observe(world, None);
        }
        let mut may_take = std::mem::take(&mut self.writes.lets_one_pass) || !self.writes.is_held;
        while may_take && !self.writes.is_blocking() && !self.is_stopping {
            // A `Ready` would often hold only messages, and taking those directly is much quicker.
            let unsent = &mut self.raw.raft.msgs;
            let messages = if unsent.is_empty() { Vec::new() } else { std::mem::take(unsent) };
            let has_more = self.raw.has_ready();
            if has_more {
                self.handle_ready(world, application)?;
            } else if messages.is_empty() {
                break;
            }
            self.release(world, application, messages);
            application.apply(self, world);
            may_take = has_more && !self.writes.is_held;
        }
        let unsent = if self.writes.is_held { self.raw.raft.msgs.len() } else { 0 };
        world.report(node).holds_back(self.writes.messages + unsent);
        Ok(())
    }

    #[inline(never)]
    fn finish_write(
        &mut self,
        world: &mut World,
        application: &mut impl Application,
        done: Waiting,
    ) {
        self.writes.messages -= done.messages.len();
        self.send(world, application, done.messages);
        self.raw.on_persist_ready(done.number);
        if let Some(index) = done.snapshot {
            if self.makes(Mistake::LateSnapshotApply) {
                self.raw.advance_apply_to(index);
            }
            if self.raw.store().snapshot_index() == index {
                wal::save_snapshot(world.disk(self.node), self.raw.store());
            }
        }
        self.observe(world, None);
    }

    /// Handles all of a `Ready` but its messages, which the caller has already taken.
    #[inline(never)]
    fn handle_ready(
        &mut self,
        world: &mut World,
        application: &mut impl Application,
    ) -> io::Result<()> {
        let mut ready = self.raw.ready();
        let (number, must_sync) = (ready.number(), ready.must_sync());
        if !ready.read_states().is_empty() {
            ready.take_read_states().into_iter().for_each(|read| application.clear_read(read));
        }
        let (committed, entries) = (ready.take_committed_entries(), ready.take_entries());
        let snapshot = (!ready.snapshot().is_empty()).then(|| Box::new(ready.snapshot().clone()));

        let storage = self.raw.mut_store();
        let changes_term = ready.hs().is_some_and(|new| new.term != storage.hard_state.term);
        if let Some(snapshot) = &snapshot {
            storage.install((**snapshot).clone());
        }
        if let Some(hard_state) = ready.hs() {
            storage.hard_state.clone_from(hard_state);
        }
        let must_write = must_sync || ready.hs().is_some();
        if must_write {
            wal::encode(
                &mut self.writes.record,
                &storage.hard_state,
                snapshot.as_deref(),
                &entries,
            );
        }
        entries.into_iter().for_each(|entry| storage.append(entry));
        self.raw.advance_append_async(ready);
        if let Some(snapshot) = &snapshot {
            self.restore(world, application, snapshot);
        }
        if !committed.is_empty() {
            self.committed.extend(committed);
        }

        if must_write {
            world.disk(self.node).append(wal::WAL, &self.writes.record)?;
        }
        if must_sync {
            let sync = world.sync(self.node, wal::WAL);
            world.report(self.node).durable_after(sync, self.raw.store().log_end());
            let snapshot = snapshot.map(|snapshot| snapshot.get_metadata().index);
            let waiting = Waiting { sync, number, messages: Vec::new(), changes_term, snapshot };
            self.writes.waiting.push_back(waiting);
        } else if must_write {
            // If only the commit index has changed, nothing needs to wait for the sync.
            world.sync_in_background(self.node, wal::WAL);
        }
        match self.writes.waiting.back_mut() {
            Some(write) => write.number = number,
            None => self.raw.on_persist_ready(number),
        }
        Ok(())
    }

    /// Sends new messages, unless they have to wait for a sync. As in a `Ready`, a leader's need not.
    #[inline]
    fn release(
        &mut self,
        world: &mut World,
        application: &mut impl Application,
        mut messages: Vec<Message>,
    ) {
        if self.writes.waiting.is_empty() && !self.makes(Mistake::ReplyBeforeSync) {
            return self.send(world, application, messages);
        }
        // A lone voter becomes leader before its term is on disk, and after a crash could lead that
        // term twice. Two waiting writes are enough to check: all its entries were synced when it
        // won, so at most a vote waits ahead of the term.
        let must_wait = self.raw.raft.state != StateRole::Leader
            || self.writes.waiting.iter().take(2).any(|write| write.changes_term)
                && !self.makes(Mistake::LeadBeforeSync);
        let mut at_once = Vec::new();
        if must_wait && self.makes(Mistake::ReplyBeforeSync) {
            at_once.extend(messages.extract_if(.., |message| is_reply(message)));
        }
        match self.writes.waiting.back_mut() {
            Some(write) if must_wait => {
                self.writes.messages += messages.len();
                join(&mut write.messages, messages);
            }
            _ => join(&mut at_once, messages),
        }
        self.send(world, application, at_once);
    }

    fn restore(
        &mut self,
        world: &mut World,
        application: &mut impl Application,
        snapshot: &Snapshot,
    ) {
        let metadata = snapshot.get_metadata();
        // Set the applied index directly, because `advance_apply_to` would refuse until the
        // snapshot is synced. Meanwhile an election timeout would look for unapplied entries in the
        // log that the snapshot has replaced, and panic.
        if !self.makes(Mistake::LateSnapshotApply) {
            self.raw.raft.raft_log.applied = metadata.index;
        }
        self.applied = metadata.index;
        self.committed.clear();
        self.configure(world, metadata.get_conf_state(), metadata.index);
        application.restore(world, self.node, snapshot);
    }

    fn send(
        &mut self,
        world: &mut World,
        application: &mut impl Application,
        mut messages: Vec<Message>,
    ) {
        if messages.is_empty() {
            return;
        }
        let super::Identity { group, id, ref ids } = self.identity;
        application.before_sending(&mut messages, ids);
        let mut unsent = messages.drain(..);
        while let Some(message) = unsent.as_slice().first() {
            let Some(to) = ids.node(message.to) else {
                unsent.next();
                continue;
            };
            // A message is large, so move it only once, into its envelope, and describe it there.
            let pack = || {
                let message = unsent.next().expect("it has just been seen");
                Packet { message, share: None, group, sender: id }
            };
            world.post_in_place((self.node, to), pack, |Packet { message, share, .. }| {
                if is_worth_sharing(message) {
                    *share = Some(self.shared_entries.share_from(message, to));
                }
                wire::summary(message, share.as_ref())
            });
        }
        drop(unsent);
        world.flush();
        // raft-rs would otherwise allocate a new list for each `Ready`.
        if self.raw.raft.msgs.capacity() == 0 && messages.capacity() <= REUSED_MESSAGES_MAX {
            self.raw.raft.msgs = messages;
        }
    }
}

/// Spares the copy where there is nothing to append to, which is nearly always.
fn join(messages: &mut Vec<Message>, more: Vec<Message>) {
    if messages.is_empty() {
        *messages = more;
    } else {
        messages.extend(more);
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
