//! The raft-rs node inside an etcd process.
//!
//! As in etcd, Raft's loop hands its results to the server through a queue. So the server acts on
//! them after the loop has come to rest, and may then call into Raft again.

use super::Etcd;
use super::id::Id;
use super::process::{Alarm, Process};
use super::store::Store;
use crate::host::logger::{self, RaftLine};
use crate::host::wire::{self, Content, Ids, Packet};
use crate::host::{Application, Identity, Replica, wal};
use raft::StateRole;
use raft::prelude::{ConfChange, ConfChangeType, Message, MessageType, ReadState, Snapshot};
use raftlab_sim::world::{Envelope, Index, KeyId, NodeId, Tuning, World};
use raftlab_sim::{CallId, Time};
use std::collections::VecDeque;

/// The profile claims no disk errors, so no scenario can cause one.
pub(super) const SOUND_DISK: &str = "etcd's disk does not fail";

/// An item that Raft's loop queues for the server.
pub(super) enum Output {
    /// raft-rs has run, and anything may have changed.
    Worked,
    /// The next committed entry is due, and waits for [`Etcd::finish_entry`].
    Apply,
    Restored {
        index: u64,
        store: Box<Store>,
    },
    Read {
        ticket: u32,
        index: u64,
    },
    Heartbeat {
        to: Id,
    },
    Snapshot {
        to: Id,
        index: u64,
    },
    Line(RaftLine),
}

/// raft-rs's state, by its own IDs. All zero until it has started.
#[derive(Default)]
pub(super) struct RaftStatus {
    pub term: u64,
    pub leader: Option<u64>,
    pub is_follower: bool,
    /// Whether a proposal or a read can be sent now: the node knows a leader, or is one that is
    /// ready.
    pub takes_requests: bool,
    pub commit: u64,
    pub applied: u64,
    pub last_index: u64,
    pub last_term: u64,
}

/// One node's end of the queue.
pub(super) struct Outputs<'a> {
    node: NodeId,
    queue: &'a mut VecDeque<(NodeId, Output)>,
}

impl Outputs<'_> {
    fn push(&mut self, output: Output) {
        self.queue.push_back((self.node, output));
    }
}

impl Application for Outputs<'_> {
    fn apply(&mut self, replica: &mut Replica, world: &mut World) {
        if replica.has_due_entry() {
            let latency = world.machine(self.node).apply_latency;
            replica.begin_entry(world, latency);
            match latency {
                Time::ZERO => self.push(Output::Apply),
                _ => Alarm::Apply.set(world, self.node, latency),
            }
        }
    }

    fn clear_read(&mut self, read: ReadState) {
        if let Content::Ticket(ticket) = Content::decode(&read.request_ctx) {
            self.push(Output::Read { ticket, index: read.index });
        }
    }

    fn restore(&mut self, world: &mut World, node: NodeId, snapshot: &Snapshot) {
        let (index, store) = (snapshot.get_metadata().index, Store::from_snapshot(&snapshot.data));
        let writers = store.keys.writers(world);
        world.report(node).store_loaded(index as Index, writers);
        store.applied.answer_waiting(world, node);
        self.push(Output::Restored { index, store: Box::new(store) });
    }

    fn log(&mut self, _: &mut World, _: NodeId, line: RaftLine) {
        self.push(Output::Line(line));
    }

    /// Puts outgoing messages in a fixed order. Two members may be registered at one address, and
    /// raft-rs lists them in hash order.
    fn before_sending(&mut self, messages: &mut [Message], ids: &Ids) {
        messages.sort_by_key(|message| (ids.node(message.to), message.to));
        for message in messages {
            if message.msg_type == MessageType::MsgHeartbeat && ids.node(message.to).is_some() {
                self.push(Output::Heartbeat { to: Id(message.to) });
            } else if let Some(snapshot) = message.snapshot.as_ref() {
                let index = snapshot.get_metadata().index;
                self.push(Output::Snapshot { to: Id(message.to), index });
            }
        }
    }
}

/// Whether a member in `term` writes to its log before it answers this.
fn must_be_saved(message: &Message, term: u64) -> bool {
    match message.msg_type {
        MessageType::MsgRequestPreVote => false,
        MessageType::MsgAppend | MessageType::MsgPropose if !message.entries.is_empty() => true,
        _ => message.snapshot.is_some() || message.term > term,
    }
}

impl Etcd {
    fn replica(&self, node: NodeId) -> Option<&Replica> {
        self.processes.get(&node)?.replica.as_deref()
    }

    /// Calls into raft-rs, if it has started, and then runs its loop. `sender` is the sender of the
    /// message that it is given.
    pub(super) fn drive(
        &mut self,
        world: &mut World,
        (node, sender): (NodeId, Option<NodeId>),
        call: impl FnOnce(&mut Replica, &mut World, &mut Outputs),
    ) {
        let Some(Process { replica: Some(replica), sync_began, .. }) =
            self.processes.get_mut(&node)
        else {
            return;
        };
        let mut outputs = Outputs { node, queue: &mut self.outputs };
        world.set_running(Some(node));
        call(replica, world, &mut outputs);
        replica.settle(world, &mut outputs, sender).expect(SOUND_DISK);
        world.set_running(None);
        if replica.is_syncing() {
            sync_began.get_or_insert(world.now());
        }
        outputs.push(Output::Worked);
    }

    /// Starts raft-rs from the disk's snapshot, as etcd does: with no entry before it.
    pub(super) fn boot_raft(&mut self, world: &mut World, node: NodeId, tuning: Tuning) {
        let mut storage = wal::recover(world.disk(node)).expect(SOUND_DISK);
        let index = storage.snapshot_index();
        if index > storage.compacted() {
            storage.keep(storage.snapshot.clone(), index);
            wal::save_snapshot(world.disk(node), &storage);
            world.report(node).snapshot_taken(index as Index, index as Index);
        }
        let (ids, process) = (self.slots[node.slot()].ids.clone(), self.at(node));
        let (voters, learners) = process.store.membership.as_raft_sees_it();
        process.log.switched_configuration(&voters, &learners);
        let founds = !process.listed.members.is_empty() && !process.config.joins_existing;
        if founds {
            process.log.founded_raft();
        }
        process.stored_at_boot = process.backend.consistent_index;
        let identity = Identity { group: process.cluster().0, id: process.id().0, ids };
        world.set_running(Some(node));
        let mut replica = Replica::boot(world, node, identity, tuning, storage);
        replica.block_on_sync();
        replica.observe(world, None);
        world.set_running(None);
        process.replica = Some(Box::new(replica));
        world.keep_order(node);
        Alarm::Ready.set(world, node, Time::ZERO);
        // raft-rs has just logged its role, which Go's library does before it says `newRaft`.
        self.log_raft_lines(world, node);
        if !founds {
            let RaftStatus { term, commit, applied, last_index, last_term, .. } = self.raft(node);
            self.at(node).log.new_raft(&voters, term, [commit, applied, last_index, last_term]);
        }
    }

    /// Logs what raft-rs has just said, ahead of its turn in the queue.
    pub(super) fn log_raft_lines(&mut self, world: &mut World, node: NodeId) {
        for line in logger::take_lines() {
            self.take_output(world, node, Output::Line(line));
        }
    }

    /// Says which node each of raft-rs's IDs stands for, as this node sees it.
    pub(super) fn set_ids(&mut self, world: &mut World, node: NodeId, ids: Ids) {
        self.slots[node.slot()].ids = ids.clone();
        if let Some(replica) = &mut self.at(node).replica {
            replica.set_ids(world, ids);
        }
    }

    pub(super) fn raft(&self, node: NodeId) -> RaftStatus {
        let Some(replica) = self.replica(node) else {
            return RaftStatus::default();
        };
        let (raft, log) = (&replica.raw.raft, &replica.raw.raft.raft_log);
        let leader = (raft.leader_id != raft::INVALID_ID).then_some(raft.leader_id);
        let takes_requests = match raft.state {
            StateRole::Leader => {
                raft.lead_transferee.is_none() && raft.promotable() && raft.commit_to_current_term()
            }
            _ => leader.is_some(),
        };
        let (commit, applied, last_index, last_term) =
            (log.committed, replica.applied(), log.last_index(), log.last_term());
        RaftStatus {
            term: raft.term,
            leader,
            is_follower: raft.state == StateRole::Follower,
            takes_requests,
            commit,
            applied,
            last_index,
            last_term,
        }
    }

    /// How much a member has acknowledged to `leader`, if that leads and tracks it.
    pub(super) fn matched(&self, leader: NodeId, member: u64) -> Option<u64> {
        let raft = &self.replica(leader)?.raw.raft;
        let progress = raft.prs().get(member).filter(|_| raft.state == StateRole::Leader)?;
        Some(progress.matched)
    }

    pub(super) fn skip_ticks(&mut self, world: &mut World, node: NodeId, ticks: u32) {
        if let Some(replica) = &mut self.at(node).replica
            && replica.raw.raft.state != StateRole::Leader
        {
            replica.raw.raft.election_elapsed += ticks as usize;
            replica.observe(world, None);
        }
    }

    pub(super) fn accept(&mut self, world: &mut World, mut envelope: Envelope) {
        let (node, mut is_unsaved) = (envelope.to(), false);
        let has_fault = self.disk_fault(node).is_some();
        self.drive(world, (node, Some(envelope.from())), |replica, world, _| {
            let mut packet: Packet = world.open(&mut envelope);
            packet.unpack();
            is_unsaved = has_fault && must_be_saved(&packet.message, replica.raw.raft.term);
            if !is_unsaved {
                replica.step(world, packet.message);
            }
        });
        if is_unsaved {
            self.fail_save(world, node);
        }
    }

    /// Proposes an entry. If raft-rs drops it, the request just times out, like any lost proposal.
    pub(super) fn propose(&mut self, world: &mut World, node: NodeId, content: Content) {
        if self.disk_fault(node).is_some() && self.at(node).leads() {
            return Alarm::FailSave.set(world, node, Time::ZERO);
        }
        self.drive(world, (node, None), |replica, _, _| {
            let _ = match content {
                Content::Labelled { is_change: true, .. } => {
                    replica.raw.propose_conf_change(content.encode(), ConfChange::default())
                }
                _ => replica.raw.propose(Vec::new(), content.encode()),
            };
        });
    }

    pub(super) fn read_index(&mut self, world: &mut World, node: NodeId, ticket: u32) {
        let context = Content::Ticket(ticket).encode();
        self.drive(world, (node, None), |replica, _, _| replica.raw.read_index(context));
    }

    pub(super) fn hand_over(&mut self, world: &mut World, node: NodeId, transferee: u64) {
        self.drive(world, (node, None), |replica, _, _| replica.raw.transfer_leader(transferee));
    }

    /// The index, term and content of the entry that [`Output::Apply`] means.
    pub(super) fn due_entry(&self, node: NodeId) -> Option<(u64, u64, Content)> {
        let entry = self.replica(node)?.due_entry()?;
        Some((entry.index, entry.term, Content::of(entry)))
    }

    /// Carries out the change that the due entry stands for.
    pub(super) fn reconfigure(
        &mut self,
        world: &mut World,
        node: NodeId,
        (node_id, change_type): (u64, ConfChangeType),
    ) {
        self.drive(world, (node, None), |replica, world, _| {
            // raft-rs panics when a leader that it has removed syncs or commits an entry. etcd's
            // library does not.
            let raft = &mut replica.raw.raft;
            let log = &raft.raft_log;
            let is_busy = log.committed.min(log.persisted) < log.last_index();
            let removes_itself = (change_type, node_id) == (ConfChangeType::RemoveNode, raft.id);
            if removes_itself && raft.state == StateRole::Leader && is_busy {
                raft.become_follower(raft.term, raft::INVALID_ID);
            }
            let change = ConfChange { change_type, node_id, ..ConfChange::default() };
            if let Ok(state) = replica.raw.apply_conf_change(&change) {
                replica.configure(world, &state, replica.applied() + 1);
            }
        });
    }

    /// Marks the due entry as applied. `write` is the call that it carried out, and the key that it
    /// changed.
    pub(super) fn finish_entry(
        &mut self,
        world: &mut World,
        node: NodeId,
        write: Option<(CallId, KeyId)>,
    ) {
        self.drive(world, (node, None), |replica, world, outputs| {
            if let Some(entry) = replica.take_due_entry() {
                replica.note_applied(world, entry.index, wire::entry(&entry), write);
                replica.raw.advance_apply_to(entry.index);
            }
            outputs.apply(replica, world);
        });
    }

    /// Takes a snapshot. If the log is to be compacted, `keep` is how many of the entries that the
    /// snapshot covers stay in it.
    pub(super) fn take_snapshot(&mut self, world: &mut World, node: NodeId, keep: Option<u64>) {
        let process = self.at(node);
        if let Some(replica) = &mut process.replica {
            replica.take_snapshot(world, keep, &|| process.store.snapshot());
        }
    }
}
