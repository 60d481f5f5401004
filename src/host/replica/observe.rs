//! Reads a node's state out of raft-rs, and reports what has changed.

use super::Replica;
use crate::host::Storage;
use crate::host::wire::{self, Ids};
use raft::{ProgressState, StateRole};
use raftlab_sim::world::{
    Config, Flow, Index, NodeId, NodeSet, Progress, RaftState, Reporter, Term, World,
};
use raftlab_sim::{CallId, Role};
use std::ops::Range;

/// What the trace has been told of one process.
#[derive(Default)]
pub(super) struct Seen {
    pub config: Config,
    state: Option<RaftState>,
    /// What `state` was made from. `None` if it has to be looked at again.
    pub standing: Option<Standing>,
    commit: Option<u64>,
    votes: (NodeSet, NodeSet),
    progress: Vec<Progress>,
    /// The last of raft-rs's unstable entries, as index and term.
    pub unstable: (u64, u64),
    awaits_snapshot: bool,
    is_timed: bool,
}

/// A node's place in its term, in raft-rs's own numbers, which are quick to compare.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Standing {
    role: StateRole,
    term: u64,
    vote: u64,
    leader: u64,
    transferee: u64,
}

impl Seen {
    pub fn new(config: Config) -> Seen {
        Seen { config, ..Seen::default() }
    }
}

/// Shows a node in which raft-rs does not run as its next start will find it. For each key,
/// `store` has the write that set it in the snapshot.
pub(crate) fn report_storage(
    world: &mut World,
    node: NodeId,
    storage: &Storage,
    ids: &Ids,
    store: Vec<Option<CallId>>,
) {
    let (hard_state, mut report) = (&storage.hard_state, world.report(node));
    report.durable(storage.log_end());
    let vote = ids.node(hard_state.vote);
    report.state(RaftState::new(Role::Follower, hard_state.term as Term, vote, None));
    report.committed(hard_state.commit as Index);
    report.store_loaded(storage.snapshot_index() as Index, store);
}

impl Replica {
    /// `sender` sent the message that raft-rs has just been given.
    pub fn observe(&mut self, world: &mut World, sender: Option<NodeId>) {
        let standing = self.standing();
        let has_changed = self.seen.standing != Some(standing) && self.observe_state(world, sender);
        let report = &mut world.report(self.node);
        let unstable = &self.raw.raft.raft_log.unstable;
        if !unstable.entries.is_empty() || unstable.snapshot.is_some() {
            self.observe_log(report);
        }
        if standing.role == StateRole::Leader {
            // If a response makes the leader send nothing, as most do, only its sender's progress
            // can have changed.
            let is_silent = !has_changed && self.raw.raft.msgs.is_empty();
            self.observe_progress(
                report,
                sender.filter(|_| is_silent).map_or(NodeSet::EVERY, NodeSet::of),
            );
        }
        let raft = &self.raw.raft;
        if self.seen.commit.replace(raft.raft_log.committed) != Some(raft.raft_log.committed) {
            report.committed(raft.raft_log.committed as Index);
        }
        if self.seen.awaits_snapshot != (raft.pending_request_snapshot != 0) {
            self.seen.awaits_snapshot ^= true;
            report.awaits_snapshot(self.seen.awaits_snapshot);
        }
        let left = self.ticks_before_timeout();
        if std::mem::replace(&mut self.seen.is_timed, left.is_some()) || left.is_some() {
            report.election_timer(left.map(|left| (left, self.election_timeout)));
        }
    }

    #[inline(always)]
    fn standing(&self) -> Standing {
        let raft = &self.raw.raft;
        let transferee = raft.lead_transferee.unwrap_or(raft::INVALID_ID);
        Standing {
            role: raft.state,
            term: raft.term,
            vote: raft.vote,
            leader: raft.leader_id,
            transferee,
        }
    }

    /// Tells whether there was a change to report.
    #[inline(never)]
    fn observe_state(&mut self, world: &mut World, sender: Option<NodeId>) -> bool {
        let (standing, ids) = (self.standing(), &self.identity.ids);
        let (vote, leader) = (ids.node(standing.vote), ids.node(standing.leader));
        let mut state =
            RaftState::new(wire::role(standing.role), standing.term as Term, vote, leader);
        state.transferee = self.raw.raft.lead_transferee.and_then(|id| ids.node(id));
        // Do not cache a candidate's standing, because its votes change while that stays the same.
        self.seen.standing = (!state.role.is_campaigning()).then_some(standing);
        self.observe_votes(&mut world.report(self.node), state, sender);
        let before = self.seen.state.replace(state);
        if before == Some(state) {
            return false;
        }
        // raft-rs draws a timeout at each change of term or role, except to pre-candidate.
        let keeps = |old: RaftState| {
            old.term == state.term && (old.role == state.role || state.role == Role::PreCandidate)
        };
        if !before.is_some_and(keeps) {
            let Range { start, end } = self.election_ticks;
            self.election_timeout = start + world.random(self.node, end - start);
            self.seen.progress.clear();
        }
        world.report(self.node).state(state);
        true
    }

    fn observe_votes(&mut self, report: &mut Reporter, state: RaftState, sender: Option<NodeId>) {
        let was = self.seen.state.filter(|old| old.term == state.term).map(|old| old.role);
        let votes = if state.role.is_campaigning() {
            let voted = |answer: bool| {
                let votes = self.raw.raft.prs().votes().iter().filter(|(_, vote)| **vote == answer);
                votes.filter_map(|(id, _)| self.identity.ids.node(*id)).collect()
            };
            (voted(true), voted(false))
        } else if state.role == Role::Leader && was == Some(Role::Candidate) {
            // raft-rs clears the tally as it wins, in the step that brings the deciding vote.
            let (granted, refused) = self.seen.votes;
            (granted | sender.into_iter().collect(), refused)
        } else if state.role == Role::Leader && was != Some(Role::Leader) {
            (NodeSet::of(self.node), NodeSet::default())
        } else {
            return;
        };
        if std::mem::replace(&mut self.seen.votes, votes) != votes {
            report.votes(votes.0, votes.1);
        }
    }

    /// New entries are told before the commit index that may already cover them.
    #[inline(never)]
    fn observe_log(&mut self, report: &mut Reporter) {
        let unstable = &self.raw.raft.raft_log.unstable;
        let snapshot = unstable.snapshot.as_ref().map(|snapshot| snapshot.get_metadata());
        let told = self.seen.unstable;
        let mut entries = unstable.entries.as_slice();
        // A snapshot that the node has asked for may end at the last entry reported, and still be
        // new.
        let was_requested =
            self.seen.awaits_snapshot && self.raw.raft.pending_request_snapshot == 0;
        if let Some(known) = entries.iter().rposition(|entry| (entry.index, entry.term) == told) {
            entries = &entries[known + 1..];
        } else if let Some(snapshot) =
            snapshot.filter(|new| was_requested || (new.index, new.term) != told)
        {
            self.seen.unstable = (snapshot.index, snapshot.term);
            report.snapshot_installed(snapshot.index as Index, snapshot.term as Term);
        }
        for entry in entries {
            self.seen.unstable = (entry.index, entry.term);
            report.appended(entry.index as Index, wire::entry(entry));
        }
    }

    #[inline(never)]
    fn observe_progress(&mut self, report: &mut Reporter, whom: NodeSet) {
        for member in (self.seen.config.members() & whom).iter() {
            let Some(tracked) = self.raw.raft.prs().get(self.identity.ids.raft_id(member)) else {
                continue;
            };
            let flow = match tracked.state {
                ProgressState::Probe => Flow::Probe,
                ProgressState::Replicate => Flow::Replicate,
                ProgressState::Snapshot => Flow::Snapshot,
            };
            let progress = Progress::new(tracked.matched as Index, tracked.next_idx as Index, flow);
            let seen = &mut self.seen.progress;
            if seen.len() <= member.slot() {
                seen.resize(member.slot() + 1, Progress::default());
            }
            if std::mem::replace(&mut seen[member.slot()], progress) != progress {
                report.progress(member, progress);
            }
        }
    }
}
