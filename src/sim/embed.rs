//! The seams for a server that embeds raft-rs, and decides more than the plain host does.
//!
//! Wherever such a server has a say, the simulation leaves a [`Cue`] and goes no further. Its owner
//! answers every cue before the next step, with the methods here.

use super::disk::Disk;
use super::logger::{self, RaftLine};
use super::network::Parcel;
use super::volume::Volume;
use super::wire::{self, Ids};
use super::{Action, Sim, Work};
use crate::scenario::{MessageKind, Time};
use crate::trace::{CallId, Event, Fate, Index, Machine, NodeId, ProcessStatus, Term, Tuning};
use raft::StateRole;
use raft::prelude::{ConfChange, ConfChangeType};

pub(crate) enum Cue {
    Wake,
    Arrived(Arrival),
    For(NodeId, NodeCue),
}

pub(crate) enum NodeCue {
    Alarm(u8),
    /// raft-rs has run, and anything may have changed.
    Worked,
    Call(CallId),
    /// The next committed entry is due, and waits for [`Sim::finish_entry`].
    Apply,
    Snapshot,
    Restored {
        index: u64,
        state: Vec<u8>,
    },
    Read {
        ticket: u32,
        index: u64,
    },
    Synced,
    Heartbeat {
        to: u64,
    },
    Line(RaftLine),
}

/// A message at a node's door.
pub(crate) struct Arrival(pub(super) Box<Parcel>);

impl Arrival {
    pub fn node(&self) -> NodeId {
        self.0.header.to
    }

    pub fn from(&self) -> NodeId {
        self.0.header.from
    }

    pub fn group(&self) -> u64 {
        self.0.origin.0
    }

    pub fn sender(&self) -> u64 {
        self.0.origin.1
    }

    pub fn recipient(&self) -> u64 {
        self.0.message.to
    }

    /// Whether a node in `term` would take entries or a snapshot from it.
    pub fn replicates_from(&self, term: u64) -> bool {
        matches!(self.0.header.kind, MessageKind::Append | MessageKind::Snapshot)
            && self.0.message.term >= term
    }
}

/// What an entry holds.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Content {
    Empty,
    Call(CallId),
    Own(Own),
}

/// An entry that only the server understands. The trace knows it by its label.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Own {
    pub number: u32,
    pub label: u32,
    pub is_change: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Vote {
    Voter,
    Learner,
    Removed,
}

/// raft-rs's state, by its own IDs. All zero until it has started.
#[derive(Default)]
pub(crate) struct Standing {
    pub term: u64,
    pub leader: Option<u64>,
    /// Whether a proposal or a read would get anywhere now.
    pub takes_requests: bool,
    pub commit: u64,
    pub applied: u64,
    pub last_index: u64,
    pub last_term: u64,
}

impl Sim {
    pub(super) fn cue(&mut self, node: NodeId, cue: NodeCue) {
        self.cues.push_back(Cue::For(node, cue));
    }

    /// Hands work to the server. Returns it if it is raft-rs's, and raft-rs has started.
    pub(super) fn divert(&mut self, node: NodeId, work: Work) -> Option<Work> {
        match work {
            Work::Receive(parcel) => self.cues.push_back(Cue::Arrived(Arrival(parcel))),
            Work::Alarm(code) => self.cue(node, NodeCue::Alarm(code)),
            Work::Submit(call) => self.cue(node, NodeCue::Call(call)),
            Work::Apply => self.cue(node, NodeCue::Apply),
            Work::Snapshot => self.cue(node, NodeCue::Snapshot),
            work => return self.nodes[node.slot()].process.is_some().then_some(work),
        }
        None
    }

    fn drive(&mut self, node: NodeId, call: impl FnOnce(&mut Sim)) {
        self.active = Some(node);
        call(self);
        self.settle(node, None);
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn name(&self, node: NodeId) -> &str {
        &self.nodes[node.slot()].name
    }

    pub fn machine(&self, node: NodeId) -> Machine {
        self.nodes[node.slot()].machine
    }

    pub fn is_paused(&self, node: NodeId) -> bool {
        self.nodes[node.slot()].paused.is_some()
    }

    pub fn connects(&self, first: NodeId, second: NodeId) -> bool {
        self.network.links.connects(self.site(first), self.site(second))
    }

    /// Another node, which shares the hardware and the links of `site` if that is given.
    pub fn declare_beside(&mut self, name: &str, site: Option<NodeId>) -> NodeId {
        let node = self.declare(name);
        if let Some(site) = site {
            self.nodes[node.slot()].site = site;
            let machine = self.machine(site);
            self.tune(node, |own| *own = machine);
        }
        node
    }

    pub fn wake(&mut self, after: Time) {
        match after {
            Time::ZERO => self.queue.push_immediate(Action::Wake),
            _ => self.queue.push(self.now + after, Action::Wake),
        }
    }

    pub fn set_alarm(&mut self, node: NodeId, after: Time, code: u8) {
        match after {
            Time::ZERO => self.soon(node, Work::Alarm(code)),
            _ => self.later(self.now + after, node, Work::Alarm(code)),
        }
    }

    /// Starts a process in which raft-rs does not run yet.
    pub fn spawn(&mut self, node: NodeId) {
        self.nodes[node.slot()].is_running = true;
        self.events.push(Event::Process { node, status: ProcessStatus::Up });
    }

    pub fn volume(&self, node: NodeId) -> &Volume {
        &self.nodes[node.slot()].disk.synced
    }

    /// Swaps what the disk of a node holds, while raft-rs is not running there.
    pub fn mount(&mut self, node: NodeId, volume: Volume) -> Volume {
        self.events.push(Event::Mounted { node });
        let (index, term) = volume.base();
        if index > 0 {
            self.events.push(Event::SnapshotInstalled {
                node,
                index: index as Index,
                term: term as Term,
            });
        }
        let appended = |entry: &raft::prelude::Entry| Event::Appended {
            node,
            index: entry.index as Index,
            entry: wire::entry(entry),
        };
        self.events.extend(volume.held().iter().map(appended));
        let old = std::mem::replace(&mut self.nodes[node.slot()].disk, Disk::holding(volume));
        self.note_synced(node);
        self.note_disk_state(node);
        old.synced
    }

    /// Says which node each of raft-rs's IDs stands for, as this node sees it.
    pub fn set_ids(&mut self, node: NodeId, ids: Vec<(u64, NodeId)>) {
        let host = &mut self.nodes[node.slot()];
        host.ids = Ids::named(ids);
        if let Some(process) = &host.process {
            let state = process.raw.raft.prs().conf().to_conf_state();
            let config = host.ids.config(&state, process.seen.config.index.into());
            if config != process.seen.config {
                self.configure(node, config);
            }
        }
    }

    /// Starts raft-rs from the disk's snapshot. Messages are stamped with `group`.
    pub fn boot_as(&mut self, node: NodeId, id: u64, group: u64, tuning: Tuning) {
        let host = &mut self.nodes[node.slot()];
        (host.origin, host.tuning) = ((group, id), tuning);
        let storage = &mut host.disk.synced;
        let index = storage.snapshot_index();
        if index > storage.compacted() {
            storage.keep(storage.snapshot.clone(), index);
            self.events.push(Event::SnapshotTaken {
                node,
                index: index as Index,
                compacted: index as Index,
            });
        }
        self.active = Some(node);
        self.boot(node, id);
        self.observe(node, None);
        self.active = None;
        self.soon(node, Work::Wake);
    }

    pub fn take_lines(&mut self) -> Vec<RaftLine> {
        logger::take_lines()
    }

    /// The node whose raft-rs has just panicked, and the message with no hash order in it.
    pub fn culprit(&mut self, message: &str) -> Option<(NodeId, String)> {
        Some((self.active.take()?, logger::sort_lists(message)))
    }

    pub fn raft(&self, node: NodeId) -> Standing {
        let Some(process) = &self.nodes[node.slot()].process else {
            return Standing::default();
        };
        let (raft, log) = (&process.raw.raft, &process.raw.raft.raft_log);
        let leader = (raft.leader_id != raft::INVALID_ID).then_some(raft.leader_id);
        let takes_requests = match raft.state {
            StateRole::Leader => {
                raft.lead_transferee.is_none() && raft.promotable() && raft.commit_to_current_term()
            }
            _ => leader.is_some(),
        };
        let (commit, applied, last_index, last_term) =
            (log.committed, process.applied, log.last_index(), log.last_term());
        Standing { term: raft.term, leader, takes_requests, commit, applied, last_index, last_term }
    }

    /// How much a member has acknowledged to `leader`, if that leads and tracks it.
    pub fn matched(&self, leader: NodeId, member: u64) -> Option<u64> {
        let raft = &self.nodes[leader.slot()].process.as_ref()?.raw.raft;
        raft.prs()
            .get(member)
            .filter(|_| raft.state == StateRole::Leader)
            .map(|progress| progress.matched)
    }

    pub fn skip_ticks(&mut self, node: NodeId, ticks: u32) {
        let raft = &mut self.process(node).raw.raft;
        if raft.state != StateRole::Leader {
            raft.election_elapsed += ticks as usize;
            self.observe(node, None);
        }
    }

    pub fn accept(&mut self, Arrival(parcel): Arrival) {
        let (node, sender) = (parcel.header.to, parcel.header.from);
        self.active = Some(node);
        self.receive(node, parcel);
        self.settle(node, Some(sender));
    }

    pub fn refuse(&mut self, arrival: Arrival) {
        self.discard(&arrival.0, Fate::Refused);
    }

    /// A proposal that raft-rs drops is lost like any other, and its deadline tells.
    pub fn propose(&mut self, node: NodeId, content: Content) {
        self.drive(node, |sim| {
            let raw = &mut sim.process(node).raw;
            let _ = match content {
                Content::Own(own) if own.is_change => {
                    raw.propose_conf_change(wire::content_bytes(content), ConfChange::default())
                }
                _ => raw.propose(Vec::new(), wire::content_bytes(content)),
            };
        });
    }

    pub fn read_index(&mut self, node: NodeId, ticket: u32) {
        self.drive(node, |sim| sim.process(node).raw.read_index(wire::ticket_bytes(ticket)));
    }

    pub fn hand_over(&mut self, node: NodeId, transferee: u64) {
        self.drive(node, |sim| sim.process(node).raw.transfer_leader(transferee));
    }

    /// The index, term and content of the entry that [`NodeCue::Apply`] means.
    pub fn due_entry(&mut self, node: NodeId) -> Option<(u64, u64, Content)> {
        self.process(node)
            .committed
            .front()
            .map(|entry| (entry.index, entry.term, wire::content(entry)))
    }

    /// Carries out the change that the due entry stands for.
    pub fn reconfigure(&mut self, node: NodeId, (node_id, vote): (u64, Vote)) {
        let change_type = match vote {
            Vote::Voter => ConfChangeType::AddNode,
            Vote::Learner => ConfChangeType::AddLearnerNode,
            Vote::Removed => ConfChangeType::RemoveNode,
        };
        self.drive(node, |sim| {
            let process = sim.process(node);
            let index = process.applied + 1;
            // raft-rs panics when a leader that it has removed syncs or commits an entry. etcd's does not.
            let raft = &mut process.raw.raft;
            let is_busy =
                raft.raft_log.committed.min(raft.raft_log.persisted) < raft.raft_log.last_index();
            if (change_type, node_id, raft.state)
                == (ConfChangeType::RemoveNode, raft.id, StateRole::Leader)
                && is_busy
            {
                raft.become_follower(raft.term, raft::INVALID_ID);
            }
            if let Ok(state) = process.raw.apply_conf_change(&ConfChange {
                change_type,
                node_id,
                ..ConfChange::default()
            }) {
                sim.configure(node, sim.nodes[node.slot()].ids.config(&state, index));
            }
        });
    }

    pub fn finish_entry(&mut self, node: NodeId) {
        self.drive(node, |sim| {
            sim.process(node).is_applying = false;
            if let Some(entry) = sim.process(node).committed.pop_front() {
                sim.apply_to_store(node, entry.index, wire::entry(&entry));
                sim.process(node).raw.advance_apply_to(entry.index);
            }
            sim.apply(node);
        });
    }

    /// The key and the value of a write, unless this node has applied it already.
    pub fn unapplied_write(&self, node: NodeId, call: CallId) -> Option<(&str, String)> {
        let process = self.nodes[node.slot()].process.as_ref()?;
        self.write_text(call).filter(|_| !process.store.has_applied(call))
    }

    pub fn delete(&mut self, node: NodeId, key: &str) {
        let key = self.key(key);
        self.process(node).store.values.get_mut(key as usize).map(Option::take);
        self.events.push(Event::Deleted { node, key });
    }
}
