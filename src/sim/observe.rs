//! Reads a node's state out of raft-rs, and records what has changed.

use super::host::Process;
use super::wire::Ids;
use super::{Sim, wire};
use crate::scenario::{Time, Timers};
use crate::trace::{
    Backlog, Config, Event, Flow, Index, Machine, NodeId, NodeSet, Progress, RaftState, Role, Term,
};
use raft::{ProgressState, StateRole};

/// What the trace has been told of one process.
pub(super) struct Seen {
    pub config: Config,
    raft_state: Option<RaftState>,
    commit: Option<u64>,
    votes: (NodeSet, NodeSet),
    progress: Vec<Progress>,
    timer: Option<Time>,
    /// The last of raft-rs's unstable entries, as index and term.
    unstable: (u64, u64),
}

impl Seen {
    pub fn new(config: Config) -> Seen {
        Seen {
            config,
            raft_state: None,
            commit: None,
            votes: Default::default(),
            progress: Vec::new(),
            timer: None,
            unstable: (0, 0),
        }
    }

    pub fn forget_timer(&mut self) {
        self.timer = None;
    }
}

impl Sim {
    /// `sender` sent the message that the node has just been given.
    pub(super) fn observe(&mut self, id: NodeId, sender: Option<NodeId>) {
        let period = self.tick_period(id);
        let ticks = self.nodes[id.slot()].tuning.election_ticks;
        let node = &mut self.nodes[id.slot()];
        let Some(process) = node.process.as_deref_mut() else {
            return;
        };
        let events = &mut self.events;
        let (raft_state, before) = (process.raft_state(&node.ids), process.seen.raft_state);
        process.observe_votes(id, &node.ids, raft_state, sender, events);
        if before != Some(raft_state) {
            // raft-rs draws a timeout at each change of term or role, except to pre-candidate.
            let keeps = |old: RaftState| {
                old.term == raft_state.term
                    && (old.role == raft_state.role || raft_state.role == Role::PreCandidate)
            };
            if !before.is_some_and(keeps) {
                process.election_timeout = ticks + node.timeouts.below(ticks);
                process.seen.progress.clear();
            }
            process.seen.raft_state = Some(raft_state);
            events.push(Event::StateChanged { node: id, raft_state });
            if raft_state.role == Role::Leader && self.clients.any_parked() {
                self.queue.push_immediate(super::Action::LeaderFound);
            }
        }
        process.observe_log(id, events);
        if raft_state.role == Role::Leader {
            // Most answers make a leader send nothing, and then they tell of their sender alone.
            let is_silent = before == Some(raft_state) && process.raw.raft.msgs.is_empty();
            let whom = sender.filter(|_| is_silent).map_or(NodeSet::EVERY, NodeSet::of);
            process.observe_progress(id, whom, &node.ids, events);
        }
        let raft = &process.raw.raft;
        if process.seen.commit.replace(raft.raft_log.committed) != Some(raft.raft_log.committed) {
            events.push(Event::Committed { node: id, index: raft.raft_log.committed as Index });
        }
        process.observe_timer(id, self.now, period, self.settings.timers, events);
    }

    /// What is under way ends as it was due to, whatever the machine's new speed.
    pub(super) fn observe_backlog(&mut self, id: NodeId, old: Machine) {
        let period = self.tick_period(id);
        let node = &mut self.nodes[id.slot()];
        let Some(process) = node.process.as_deref_mut() else {
            return;
        };
        let tick = if old.clock == node.machine.clock { Time::ZERO } else { process.next_tick };
        let backlog = Backlog { sync: node.disk.synced_at(), apply: process.applied_at, tick };
        self.events.push(Event::Backlog { node: id, backlog });
        if node.paused.is_none() {
            process.observe_timer(id, self.now, period, self.settings.timers, &mut self.events);
        }
    }
}

impl Process {
    #[inline(always)]
    fn observe_timer(
        &mut self,
        node: NodeId,
        now: Time,
        tick: Time,
        timers: Timers,
        events: &mut Vec<Event>,
    ) {
        let raft = &self.raw.raft;
        let is_timed =
            timers == Timers::Auto && raft.state != StateRole::Leader && raft.promotable();
        let ticks_left = self.election_timeout.saturating_sub(raft.election_elapsed as u64 + 1);
        let due = is_timed.then(|| self.next_tick + Time(tick.0 * ticks_left));
        if std::mem::replace(&mut self.seen.timer, due) != due {
            let total = Time(due.map_or(0, |_| tick.0 * self.election_timeout));
            events.push(Event::Timer { node, left: due.unwrap_or_default() - now, total });
        }
    }

    fn raft_state(&self, ids: &Ids) -> RaftState {
        let raft = &self.raw.raft;
        RaftState {
            term: raft.term as Term,
            role: match raft.state {
                StateRole::Follower => Role::Follower,
                StateRole::PreCandidate => Role::PreCandidate,
                StateRole::Candidate => Role::Candidate,
                StateRole::Leader => Role::Leader,
            },
            vote: ids.node(raft.vote),
            leader: ids.node(raft.leader_id),
            transferee: raft.lead_transferee.and_then(|id| ids.node(id)),
        }
    }

    fn observe_votes(
        &mut self,
        node: NodeId,
        ids: &Ids,
        raft_state: RaftState,
        sender: Option<NodeId>,
        events: &mut Vec<Event>,
    ) {
        let was =
            self.seen.raft_state.filter(|old| old.term == raft_state.term).map(|old| old.role);
        let votes = if raft_state.role.is_campaigning() {
            let voted = |answer: bool| {
                let votes = self.raw.raft.prs().votes().iter();
                votes
                    .filter(|(_, vote)| **vote == answer)
                    .filter_map(|(id, _)| ids.node(*id))
                    .collect()
            };
            (voted(true), voted(false))
        } else if raft_state.role == Role::Leader && was == Some(Role::Candidate) {
            // raft-rs clears the tally as it wins, in the step that brings the deciding vote.
            let (granted, refused) = self.seen.votes;
            (granted | sender.into_iter().collect(), refused)
        } else if raft_state.role == Role::Leader && was != Some(Role::Leader) {
            (NodeSet::of(node), NodeSet::default())
        } else {
            return;
        };
        if std::mem::replace(&mut self.seen.votes, votes) != votes {
            events.push(Event::Votes { node, granted: votes.0, refused: votes.1 });
        }
    }

    /// New entries are told before the commit index that may already cover them.
    fn observe_log(&mut self, node: NodeId, events: &mut Vec<Event>) {
        let unstable = &self.raw.raft.raft_log.unstable;
        let snapshot = unstable.snapshot.as_ref().map(|snapshot| snapshot.get_metadata());
        let told = self.seen.unstable;
        let mut entries = unstable.entries.as_slice();
        if let Some(known) = entries.iter().position(|entry| (entry.index, entry.term) == told) {
            entries = &entries[known + 1..];
        } else if let Some(snapshot) = snapshot.filter(|new| (new.index, new.term) != told) {
            self.seen.unstable = (snapshot.index, snapshot.term);
            let (index, term) = (snapshot.index as Index, snapshot.term as Term);
            events.push(Event::SnapshotInstalled { node, index, term });
        }
        for entry in entries {
            self.seen.unstable = (entry.index, entry.term);
            events.push(Event::Appended {
                node,
                index: entry.index as Index,
                entry: wire::entry(entry),
            });
        }
    }

    fn observe_progress(
        &mut self,
        leader: NodeId,
        whom: NodeSet,
        ids: &Ids,
        events: &mut Vec<Event>,
    ) {
        for member in (self.seen.config.members() & whom).iter() {
            let Some(tracked) = self.raw.raft.prs().get(ids.raft_id(member)) else {
                continue;
            };
            let progress = Progress {
                matched: tracked.matched as Index,
                next: tracked.next_idx as Index,
                flow: match tracked.state {
                    ProgressState::Probe => Flow::Probe,
                    ProgressState::Replicate => Flow::Replicate,
                    ProgressState::Snapshot => Flow::Snapshot,
                },
            };
            let seen = &mut self.seen.progress;
            if seen.len() <= member.slot() {
                seen.resize(member.slot() + 1, Progress::default());
            }
            if std::mem::replace(&mut seen[member.slot()], progress) != progress {
                events.push(Event::Tracks { leader, member, progress });
            }
        }
    }
}
