//! What becomes of a write that is made now, if nothing more is done to the cluster.
//!
//! Timers and delays are random, so there are three answers. A write is promised to commit only
//! if it does so in the worst case, and said to fail only if it does so in the best case. Between
//! the two lies a [`Doubt`].

mod best_case;
mod routes;
mod tenure;
mod worst_case;

pub use routes::Hindrance;

use super::{Index, NodeId, NodeSet, NodeState, Position, State, Trace};
use crate::Behavior;
use crate::scenario::Time;

/// What a write comes to at one leader.
#[derive(Clone, Debug, PartialEq)]
pub enum Prospect {
    Commits,
    Doubtful(Doubt),
    Blocked(Obstacle),
}

/// Why a leader cannot commit and answer a write before its client gives up.
#[derive(Clone, Debug, PartialEq)]
pub enum Obstacle {
    Paused,
    Removed,
    HoldsReady,
    /// Its own disk takes at least this long, and it answers only what it has synced.
    Disk(Time),
    /// Its own state machine takes at least this long.
    Apply(Time),
    /// Without these voters there is no majority.
    NoQuorum(Vec<(NodeId, Hindrance)>),
}

/// Why a write that nothing blocks may still fail.
#[derive(Clone, Debug, PartialEq)]
pub enum Doubt {
    HandingOver(NodeId),
    NotServing,
    /// This entry may change the majority that a write needs.
    Changing(Position),
    /// Without these voters there is no majority.
    Unsure(Vec<(NodeId, Hindrance)>),
    /// It may take this long, which is longer than a client waits.
    Slow(Time),
    /// This node has a higher term, or may get one, and can pass it on.
    Rival(NodeId),
    CheckQuorum,
    /// These nodes have disks that may stall, fail or lose data at any moment.
    FaultyDisks(NodeSet),
    /// It may have as many uncommitted writes as it allows itself.
    TooMuchUncommitted,
    /// A majority may not be enough, because it commits only what two groups hold.
    CommitGroups,
    /// A distant client has an earlier request that may be on its way, and may hinder this one.
    EarlierRequest,
    /// How long its syncs take depends on how much they have to write.
    DiskThroughput,
}

#[derive(Clone, Copy)]
pub struct Forecast<'a> {
    trace: &'a Trace,
    state: &'a State,
    now: Time,
}

impl Trace {
    /// Completes "Whether a write would commit is not foretold …", where that is so.
    pub fn why_no_forecast(&self, state: &State) -> Option<&'static str> {
        if self.settings.behavior.is_some() {
            state.has_ended_forecast.then_some("after a statement of the host's own")
        } else if self.settings.each().all(|settings| settings.behavior.is_none()) {
            Some("for this host")
        } else {
            Some("when nodes differ in how their host behaves")
        }
    }

    /// `state` is that of this trace at `now`.
    pub fn forecast<'a>(&'a self, state: &'a State, now: Time) -> Forecast<'a> {
        Forecast { trace: self, state, now }
    }
}

impl Forecast<'_> {
    pub fn prospect(self, leader: NodeId) -> Prospect {
        match self.obstacle(leader) {
            Some(obstacle) => Prospect::Blocked(obstacle),
            None => self.doubt(leader).map_or(Prospect::Commits, Prospect::Doubtful),
        }
    }

    /// Whether some node leads that nothing blocks.
    pub fn has_able_leader(self) -> bool {
        self.state.those(NodeState::is_leader).iter().any(|leader| self.obstacle(leader).is_none())
    }

    /// The oldest membership change in the node's log that it has yet to apply.
    pub fn unapplied_change(self, id: NodeId) -> Option<Position> {
        self.trace.logs.changes_after(self.applied_changes(id), self.state[id].log.last).next()
    }

    /// The index up to which the node has applied every membership change.
    fn applied_changes(self, id: NodeId) -> Index {
        let node = &self.state[id];
        // Such a host applies writes early, but membership changes only once they are committed.
        if self.behavior().applies_uncommitted { node.config.index } else { node.applied }
    }

    /// The committed membership change that the node must apply before it may campaign.
    pub fn campaign_barrier(self, id: NodeId) -> Option<Position> {
        self.unapplied_change(id).filter(|change| change.index <= self.state[id].commit)
    }

    /// Until it has, a leader vouches for no read.
    pub fn has_committed_in_term(self, id: NodeId) -> bool {
        let (node, logs) = (&self.state[id], &self.trace.logs);
        logs.term(logs.ancestor(node.log.last, node.commit)) == node.raft_state.term
    }

    /// Whether the leader may refuse a write, because too many are uncommitted.
    fn may_be_full(self, id: NodeId) -> bool {
        let node = &self.state[id];
        // raft-rs counts an entry until it hands the entry out to be applied.
        let handed_out = node.applied.min(node.commit).min(node.disk.last.index);
        let counted = node.log.last.index.saturating_sub(handed_out);
        node.tuning.max_uncommitted_writes.is_some_and(|most| counted >= most)
    }

    /// Whether a voter's priority makes it refuse a candidate whose log ends at `last`.
    pub fn outranks(self, voter: NodeId, candidate: NodeId, last: Index) -> bool {
        let voter = &self.state[voter];
        voter.tuning.priority > self.state[candidate].tuning.priority
            && last <= voter.log.last.index
    }

    fn behavior(self) -> Behavior {
        self.trace.settings.behavior.unwrap_or_default()
    }

    /// How long a client waits for its answer.
    fn patience(self) -> Time {
        self.trace.settings.request_timeout
    }

    /// The voters of `leader` that are hindered, if those that remain are no majority.
    fn shortfall(
        self,
        leader: NodeId,
        hindrance: &dyn Fn(NodeId) -> Option<Hindrance>,
    ) -> Option<Vec<(NodeId, Hindrance)>> {
        let config = &self.state[leader].config;
        let voters = config.all_voters();
        let hindered: Vec<_> =
            voters.iter().filter_map(|voter| Some((voter, hindrance(voter)?))).collect();
        let missing: NodeSet = hindered.iter().map(|(voter, _)| *voter).collect();
        (!config.is_quorum(voters - missing)).then_some(hindered)
    }
}

fn times(count: u64, span: Time) -> Time {
    Time(span.0.saturating_mul(count))
}
