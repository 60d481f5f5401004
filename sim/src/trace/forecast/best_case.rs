//! What cannot happen in time, even if every message is as quick and as lucky as it can be.

use super::routes::{APPEND, Exchange, PRE_VOTE, VOTE};
use super::{Forecast, Hindrance, Obstacle, times};
use crate::scenario::{MessageKind, Time, Timers};
use crate::trace::{Index, NodeId, NodeSet, NodeState, Position, ProcessStatus, Role};

impl Forecast<'_> {
    pub fn obstacle(self, id: NodeId) -> Option<Obstacle> {
        let leader = &self.state[id];
        if leader.status == ProcessStatus::Paused {
            return Some(Obstacle::Paused);
        }
        if !leader.config.members().contains(id) {
            return Some(Obstacle::Removed);
        }
        if leader.holds_ready {
            return Some(Obstacle::HoldsReady);
        }
        let (sync, apply) = (self.sync_time(id), self.shortest_apply(id));
        // A host that applies uncommitted entries answers a write as soon as it is in the log.
        let waits = !self.behavior().applies_uncommitted;
        if waits && sync > self.patience() {
            return Some(Obstacle::Disk(sync));
        }
        if waits && apply > self.patience() {
            return Some(Obstacle::Apply(apply));
        }
        let hindered = self.shortfall(id, &|voter| self.bars_copy(id, voter, true))?;
        let may_change = self.unapplied_change(id).is_some_and(|next| self.may_commit(id, next));
        (!may_change).then_some(Obstacle::NoQuorum(hindered))
    }

    /// Whether a write fails that goes to the leader `id` now, whoever may be elected while its
    /// client waits.
    pub fn is_hopeless(self, id: NodeId) -> bool {
        if self.has_able_leader() {
            return false;
        }
        let leader = &self.state[id];
        // A client stays with the leader that has taken its write, and otherwise tries again.
        let takes_it = leader.config.members().contains(id)
            && self.trace.settings.regions.client.is_none()
            && leader.raft_state.transferee.is_none()
            && !self.may_be_full(id)
            && leader.server.as_ref().is_none_or(|server| server.is_serving);
        match self.obstacle(id) {
            Some(Obstacle::Paused) => true,
            Some(Obstacle::Disk(_) | Obstacle::Apply(_) | Obstacle::HoldsReady) if takes_it => true,
            // A removed leader with unapplied entries may yet panic at its next commit or sync, or
            // apply a change that adds it again.
            Some(Obstacle::Removed) if leader.applied < leader.log.last.index => false,
            _ => {
                let takers = if takes_it { self.downstream(id) } else { NodeSet::EVERY };
                (self.successors() & takers & self.may_stand(id)).is_empty()
            }
        }
    }

    /// The nodes that could win an election and then commit, as things stand.
    pub fn successors(self) -> NodeSet {
        let stands =
            |id: NodeId| self.trace.settings.timers == Timers::Auto || self.is_standing(id);
        // A leader changes the other nodes' logs. So if there is or may be one, no node is ruled
        // out by its present log.
        let is_led = !self.state.awake().filter(|node| self.state[node].is_leader()).is_empty()
            || self.flying().any(|flight| {
                matches!(flight.message.kind, MessageKind::Append | MessageKind::Snapshot)
            })
            || self.state.awake().iter().any(|id| stands(id) && self.may_win(id, true));
        self.state.awake().filter(|id| {
            let commits = || self.shortfall_once_elected(id).is_none();
            stands(id) && (self.may_reconfigure(id) || self.may_win(id, !is_led) && commits())
        })
    }

    /// The voters without which the node could commit nothing, even if it won an election.
    pub fn shortfall_once_elected(self, id: NodeId) -> Option<Vec<(NodeId, Hindrance)>> {
        self.shortfall(id, &|voter| self.bars_copy(id, voter, false))
    }

    /// Whether a majority could vote for the node, with or without a look at their logs.
    pub fn may_win(self, id: NodeId, compares_logs: bool) -> bool {
        let node = &self.state[id];
        let freshness = |node: NodeId| self.trace.logs.freshness(self.state[node].log.last);
        let accepts = |voter| {
            freshness(voter) <= freshness(id) && !self.outranks(voter, id, node.log.last.index)
        };
        let willing = (self.state.all()).filter(|voter| {
            self.bars_vote(id, voter).is_none() && (!compares_logs || accepts(voter))
        });
        // A candidate is past the pre-vote, and a handover skips it.
        let under_way = self.state.all().filter(|voter| {
            self.is_standing(id) && self.exchange_barrier(id, voter, VOTE).is_none()
        });
        let skips_pre_vote = node.raft_state.role == Role::Candidate || self.is_handed_over_to(id);
        let late = if skips_pre_vote || self.has_pre_votes(id) { under_way } else { NodeSet(0) };
        node.config.all_voters().contains(id)
            && node.config.is_quorum((willing | late | self.promised(id, VOTE)).with(id))
    }

    /// Why a voter cannot take part in a node's campaign.
    pub fn bars_vote(self, candidate: NodeId, voter: NodeId) -> Option<Hindrance> {
        let asks_first = self.state[candidate].tuning.pre_vote;
        let pre_vote = || self.exchange_barrier(candidate, voter, PRE_VOTE).filter(|_| asks_first);
        (self.exchange_barrier(candidate, voter, VOTE).or_else(pre_vote))
            .filter(|_| voter != candidate)
    }

    fn has_pre_votes(self, id: NodeId) -> bool {
        let node = &self.state[id];
        let open =
            self.state.all().filter(|voter| self.exchange_barrier(id, voter, PRE_VOTE).is_none());
        node.raft_state.role == Role::PreCandidate
            && !(self.promised(id, PRE_VOTE) - open).without(id).is_empty()
    }

    /// The votes that a node holds or that may be on their way, whatever the links are like now.
    pub(super) fn promised(self, id: NodeId, (request, answer): Exchange) -> NodeSet {
        let node = &self.state[id];
        let role = if request == MessageKind::Vote { Role::Candidate } else { Role::PreCandidate };
        if node.raft_state.role != role {
            return NodeSet::default();
        }
        let answers = |voter: NodeId| self.barrier(voter, id, Some(answer)).is_none();
        let coming = self.flying().filter_map(|flight| {
            let message = &flight.message;
            if (message.kind, message.to, message.reject) == (answer, id, None) {
                return Some(message.from);
            }
            ((message.kind, message.from) == (request, id) && answers(message.to))
                .then_some(message.to)
        });
        let syncing = self.state.those(NodeState::is_syncing).filter(answers);
        node.granted | syncing | coming.collect()
    }

    /// Whether it campaigns, or is about to be told to.
    pub(super) fn is_standing(self, id: NodeId) -> bool {
        self.state[id].raft_state.role.is_campaigning() || self.is_handed_over_to(id)
    }

    pub(super) fn is_handed_over_to(self, id: NodeId) -> bool {
        self.state.nodes.iter().any(|node| node.raft_state.transferee == Some(id))
            || self.flying().any(|flight| {
                (flight.message.kind, flight.message.to) == (MessageKind::TimeoutNow, id)
            })
    }

    /// The members that a leader's appends get to and that can answer them, itself included.
    pub fn reached_by(self, leader: NodeId) -> NodeSet {
        let term = self.state[leader].raft_state.term;
        self.state[leader].config.members().filter(|node| {
            let is_open = self.exchange_barrier(leader, node, APPEND).is_none();
            node == leader || is_open && self.state[node].raft_state.term <= term
        })
    }

    /// Why a voter cannot have and acknowledge a new entry of `leader`'s in time.
    fn bars_copy(self, leader: NodeId, voter: NodeId, in_this_term: bool) -> Option<Hindrance> {
        let (sync, term) = (self.sync_time(voter), self.state[voter].raft_state.term);
        // A bug in raft-rs's batching can make a voter acknowledge entries that are yet to come.
        if self.state[leader].progress_of(voter).matched > self.state[leader].log.last.index {
            return None;
        } else if self.state[voter].holds_ready {
            return Some(Hindrance::HoldsReady);
        } else if voter == leader {
            return (sync > self.patience()).then_some(Hindrance::Disk(sync));
        }
        let is_ahead = in_this_term && term > self.state[leader].raft_state.term;
        let (there, back) = (self.latency(leader, voter).min, self.latency(voter, leader).min);
        let stored = match self.behavior().replies_before_sync {
            true => there,
            false => sync.max(there + self.state[voter].machine.disk_latency),
        };
        let slow = match sync > there + back {
            true => Hindrance::Disk(sync),
            false => Hindrance::Distant(there + back),
        };
        (self.exchange_barrier(leader, voter, APPEND))
            .or(is_ahead.then_some(Hindrance::NewerTerm(term)))
            .or((stored + back > self.patience()).then_some(slow))
    }

    /// The entry that is being applied may be all but done.
    fn shortest_apply(self, id: NodeId) -> Time {
        let node = &self.state[id];
        let whole_entries = node.commit.saturating_sub(node.applied).max(1);
        (node.backlog.apply - self.now) + times(whole_entries.into(), node.machine.apply_latency)
    }

    /// Whether an entry that is already in the leader's log is committed, or may yet be.
    fn may_commit(self, id: NodeId, entry: Position) -> bool {
        let leader = &self.state[id];
        let may_acknowledge = |voter: NodeId| {
            let is_coming = |from, to, kind| {
                self.flying().any(|flight| {
                    (flight.message.from, flight.message.to, flight.message.kind)
                        == (from, to, kind)
                })
            };
            let gets_it = self.trace.logs.holds(self.state[voter].log.last, entry)
                || self.barrier(id, voter, Some(MessageKind::Append)).is_none()
                || is_coming(id, voter, MessageKind::Append);
            voter == id
                || leader.progress_of(voter).matched >= entry.index
                || is_coming(voter, id, MessageKind::AppendResponse)
                || gets_it && self.barrier(voter, id, Some(MessageKind::AppendResponse)).is_none()
        };
        entry.index <= leader.commit
            || leader.config.is_quorum(leader.config.all_voters().filter(may_acknowledge))
    }

    /// Whether the node may apply a membership change before anybody else is elected.
    pub(super) fn may_reconfigure(self, id: NodeId) -> bool {
        let node = &self.state[id];
        let told = self.flying().filter(|flight| flight.message.to == id).any(|flight| {
            let message = &flight.message;
            message.kind == MessageKind::Snapshot
                || message.commit > node.commit && self.may_bring_change(id, message.commit)
        });
        told || self.is_starting(id)
            || self.campaign_barrier(id).is_some()
            || self.state.awake().iter().any(|source| {
                let other = &self.state[source];
                // A leader can send new entries. Other nodes' votes only say what is committed.
                let last = if other.is_leader() { other.log.last } else { node.log.last };
                let next = self.trace.logs.changes_after(node.config.index, last).next();
                let is_addressed = !other.is_leader()
                    || other.config.members().contains(id)
                    || self.unapplied_change(source).is_some();
                let is_heard =
                    source == id || is_addressed && self.barrier(source, id, None).is_none();
                is_heard
                    && next.is_some_and(|next| match other.is_leader() {
                        true => self.may_commit(source, next),
                        false => next.index <= other.commit,
                    })
            })
    }

    fn may_bring_change(self, id: NodeId, commit: Index) -> bool {
        let applied = self.state[id].config.index;
        self.state.nodes.iter().any(|other| {
            let next = self.trace.logs.changes_after(applied, other.log.last).next();
            next.is_some_and(|next| next.index <= commit)
        })
    }

    /// The nodes that an entry of `leader`'s could get to, through any later leaders.
    fn downstream(self, leader: NodeId) -> NodeSet {
        let mut reached = NodeSet::of(leader);
        loop {
            let is_fed = |node: NodeId| {
                reached
                    .iter()
                    .any(|from| self.barrier(from, node, Some(MessageKind::Append)).is_none())
            };
            let more = (self.state.all() - reached).filter(is_fed);
            if more.is_empty() {
                return reached;
            }
            reached = reached | more;
        }
    }
}
