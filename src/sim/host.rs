//! The program around one raft-rs node: it takes each piece of work to the library.

use super::disk::Disk;
use super::network::Parcel;
use super::observe::Seen;
use super::random::Stream;
use super::ready::Waiting;
use super::storage::Storage;
use super::store::Store;
use super::{NodeCue, Sim, Work, logger, wire};
use crate::scenario::{MessageKind, Time, Timers};
use crate::trace::{
    CallId, Config, Event, Fate, Index, Level, Machine, NodeId, ProcessStatus, Tuning, Verdict,
};
use raft::prelude::{Entry, MessageType};
use raft::{RawNode, SnapshotStatus, StateRole};
use std::collections::VecDeque;

pub(super) struct Node {
    pub name: String,
    pub machine: Machine,
    pub disk: Disk,
    pub timeouts: Stream,
    pub tuning: Tuning,
    pub ids: wire::Ids,
    /// The group and the ID that an embedding server gives its messages.
    pub origin: (u64, u64),
    pub site: NodeId,
    /// Goes up whenever a process ends, which voids the work queued for it.
    pub life: u32,
    pub is_running: bool,
    /// The newest configuration that any of its processes has applied.
    pub newest_config: Config,
    /// The index of the cluster's newest configuration when it was last told to start or to join.
    pub started_after: Index,
    /// The work that has piled up, while it is paused.
    pub paused: Option<Vec<Work>>,
    /// Missing while it is down, and until its boot has run.
    pub process: Option<Box<Process>>,
}

/// What a crash erases.
pub(super) struct Process {
    pub raw: RawNode<Storage>,
    pub store: Store,
    /// How far the store has got. Only `apply-uncommitted` takes it past raft-rs's own figure.
    pub applied: u64,
    pub committed: VecDeque<Entry>,
    pub is_applying: bool,
    /// It has applied its own removal, and ends once the work in hand is done.
    pub is_stopping: bool,
    /// When a slow state machine finishes the latest entry that it has begun.
    pub applied_at: Time,
    pub waiting: VecDeque<Waiting>,
    /// Reads that raft-rs has cleared, and the index that each must see applied.
    pub reads: Vec<(CallId, u64)>,
    /// Changes that have entered a joint configuration, and are answered on leaving it.
    pub leaving: Vec<CallId>,
    /// In ticks. It stands in for the one that raft-rs draws from an unseeded generator.
    pub election_timeout: u64,
    pub next_tick: Time,
    pub seen: Seen,
    /// An embedding server's loop stands still during a sync, and keeps one tick for afterwards.
    pub has_missed_tick: bool,
    /// By recipient, when its latest message arrives: a server's streams keep their order.
    pub stream_ends: Vec<Time>,
}

impl Node {
    pub fn backlog(&self) -> usize {
        let waiting =
            |process: &Process| process.waiting.iter().map(|write| write.messages.len()).sum();
        self.paused.as_ref().map_or(0, Vec::len) + self.process.as_deref().map_or(0, waiting)
    }
}

impl Sim {
    #[inline(always)]
    pub(super) fn process(&mut self, node: NodeId) -> &mut Process {
        self.nodes[node.slot()].process.as_mut().expect("only a booted node gets work")
    }

    pub(super) fn work(&mut self, id: NodeId, work: Work) {
        if !self.nodes[id.slot()].is_running {
            return self.lapse(work);
        }
        // The hardware goes on under a paused process.
        match work {
            Work::Tick => self.schedule_tick(id),
            Work::Sync => self.sync(id),
            _ => {}
        }
        if let Some(pile) = &mut self.nodes[id.slot()].paused {
            match &work {
                Work::Tick | Work::Sync => return,
                Work::Receive(parcel) => self.events.push(Event::Queued(parcel.id)),
                _ => {}
            }
            return pile.push(work);
        }

        let Some(work) = (if self.is_embedded { self.divert(id, work) } else { Some(work) }) else {
            return;
        };
        self.active = Some(id);
        let mut sender = None;
        match work {
            Work::Boot => self.boot(id, wire::raft_id(id)),
            Work::Tick => self.tick(id),
            Work::Receive(parcel) => {
                sender = Some(parcel.header.from);
                self.receive(id, parcel);
            }
            Work::Sync | Work::Wake | Work::Alarm(_) => {}
            Work::Apply => self.finish_applying(id),
            Work::Submit(call) => self.submit(id, call),
            Work::Campaign => {
                self.events.push(Event::ToldToCampaign { node: id });
                drop(self.process(id).raw.campaign());
            }
            Work::Transfer(to) => {
                let to = self.nodes[id.slot()].ids.raft_id(to);
                self.process(id).raw.transfer_leader(to);
            }
            Work::Snapshot => self.take_snapshot(id, true),
            Work::SnapshotSent { to, arrived } => {
                let status = if arrived { SnapshotStatus::Finish } else { SnapshotStatus::Failure };
                let to = self.nodes[id.slot()].ids.raft_id(to);
                self.process(id).raw.report_snapshot(to, status);
            }
        }
        self.settle(id, sender);
    }

    /// Does all that follows from a call into raft-rs.
    pub(super) fn settle(&mut self, id: NodeId, sender: Option<NodeId>) {
        self.observe(id, sender);
        self.drain_ready(id);
        if logger::has_lines() {
            self.collect_lines(id);
        }
        if self.is_embedded {
            self.cue(id, NodeCue::Worked);
        }
        self.active = None;
        if self.process(id).is_stopping {
            self.end(id, ProcessStatus::Stopped);
        }
    }

    /// Work for a process that has ended.
    pub(super) fn lapse(&mut self, work: Work) {
        if let Work::Receive(parcel) = work {
            self.discard(&parcel, Fate::NodeDown);
        }
    }

    pub(super) fn collect_lines(&mut self, node: NodeId) {
        for line in logger::take_lines() {
            match self.is_embedded {
                true => self.cue(node, NodeCue::Line(line)),
                false => self.log(node, line.level, line.text()),
            }
        }
    }

    pub(super) fn log(&mut self, node: NodeId, level: Level, text: String) {
        self.events.push(Event::Logged { node, level, text });
    }

    pub(super) fn tick_period(&self, node: NodeId) -> Time {
        let node = &self.nodes[node.slot()];
        node.machine.clock.stretch(node.tuning.heartbeat)
    }

    fn schedule_tick(&mut self, node: NodeId) {
        let next = self.now + self.tick_period(node);
        self.process(node).next_tick = next;
        self.later(next, node, Work::Tick);
    }

    pub(super) fn tick(&mut self, node: NodeId) {
        if self.is_blocked(node) {
            self.process(node).has_missed_tick = true;
            return;
        }
        let (timers, check_quorum) =
            (self.settings.timers, self.nodes[node.slot()].tuning.check_quorum);
        let Process { raw, election_timeout, .. } = self.process(node);
        let is_leader = raw.raft.state == StateRole::Leader;
        match timers {
            Timers::Auto => {
                raw.raft.set_randomized_election_timeout(*election_timeout as usize);
                if raw.tick() && !is_leader {
                    self.events.push(Event::TimedOut { node });
                }
            }
            Timers::Manual if is_leader => {
                raw.raft.set_check_quorum(false);
                raw.tick();
                raw.raft.set_check_quorum(check_quorum);
            }
            // The count goes on, so that the leader's lease runs out.
            Timers::Manual => raw.raft.election_elapsed += 1,
        }
    }

    #[allow(clippy::boxed_local, reason = "a message is large, and so is moved only once")]
    pub(super) fn receive(&mut self, node: NodeId, mut parcel: Box<Parcel>) {
        parcel.unpack();
        self.events.push(Event::Delivered(parcel.id));
        self.report_snapshot(&parcel, true);
        let header = parcel.header;
        if header.kind == MessageKind::Propose
            && parcel.message.entries.iter().any(wire::is_change)
            && let Some(call) = header.call
        {
            let message = parcel.message;
            return drop(self.propose_change(node, call, |raw| raw.step(message)));
        }
        let raw = &mut self.process(node).raw;
        let (queued, term) = (raw.raft.msgs.len(), raw.raft.term);
        // raft-rs's errors here all mean "not for me", and a network has nobody to tell.
        let _ = raw.step(parcel.message);

        let answer = raw.raft.msgs[queued..].last();
        let verdict = match (header.kind, answer.map(|answer| (answer.msg_type, answer.reject))) {
            (MessageKind::Vote | MessageKind::PreVote, None) => Verdict::Ignored,
            (MessageKind::Vote | MessageKind::PreVote, Some((_, false))) => Verdict::Granted,
            (MessageKind::Vote | MessageKind::PreVote, Some((_, true)))
            | (MessageKind::Append, Some((MessageType::MsgAppendResponse, true))) => {
                Verdict::Rejected
            }
            (MessageKind::Append, _) if u64::from(header.term) < raw.raft.term => Verdict::Ignored,
            (MessageKind::TimeoutNow, _) if raw.raft.term == term => Verdict::Ignored,
            _ => return,
        };
        self.events.push(Event::Judged { node, verdict });
    }
}
