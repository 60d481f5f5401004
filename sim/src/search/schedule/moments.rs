//! The moments at which a fault hurts most, and how a run gets to each.
//!
//! A moment is reached by `wait until` where it can be. That reads well, and still finds the moment
//! after shrinking has moved it.

use super::Schedule;
use crate::scenario::{
    Comparison, Condition, Counter, NodeAction, NodeIs, NodeRef, Operand, Statement, Time, Timers,
};
use crate::search::Fault;
use crate::search::trial::get;
use crate::trace::{NodeId, NodeState};

#[derive(Clone, Copy)]
pub(super) enum Moment {
    Soon,
    Later,
    Settled,
    Candidacy,
    Vote,
    Victory,
    Proposal,
    Change,
    /// A client's call is halfway through the network.
    Call,
    /// A new leader has taken a write, and the old leader may not know that it was replaced.
    Takeover,
}

impl Moment {
    pub const ALL: [Moment; 10] = {
        use Moment::*;
        [Soon, Later, Settled, Candidacy, Vote, Victory, Proposal, Change, Call, Takeover]
    };
}

/// How many election timeouts to wait for a moment. A lease runs out and a timer fires within that.
const PATIENCE: u64 = 3;

impl Schedule<'_> {
    /// Runs until the moment comes, and returns the node that it concerns. `None` if the moment
    /// never came, or concerns no node.
    pub(super) fn reach(&mut self, moment: Moment) -> Option<NodeId> {
        match moment {
            Moment::Soon => self.wait(Time(self.hop().0 / 8), self.trial.settings().heartbeat),
            Moment::Later => self.wait(self.trial.settings().heartbeat, self.trial.timeouts(5)),
            Moment::Settled => drop(self.until(Condition::Settled)),
            Moment::Candidacy => return self.candidate(),
            Moment::Vote => return self.voter(),
            Moment::Victory => return self.candidate().and_then(|node| self.victory(node)),
            Moment::Change if self.faults.contains(Fault::Membership) => {
                let leader = self.leader()?;
                self.change_members();
                return self.follow_entry(leader);
            }
            Moment::Proposal | Moment::Change => {
                let leader = self.leader()?;
                self.write(leader);
                return self.follow_entry(leader);
            }
            Moment::Call => {
                self.leader()?;
                let via = self.call();
                self.follow_messages();
                return via;
            }
            Moment::Takeover => return self.takeover(),
        }
        None
    }

    fn until(&mut self, condition: Condition) -> Option<()> {
        self.trial.wait_until(condition, self.trial.timeouts(PATIENCE)).then_some(())
    }

    pub(super) fn until_is(&mut self, node: NodeId, role: NodeIs) -> Option<NodeId> {
        self.until(Condition::Is(self.trial.name(node), role)).map(|()| node)
    }

    /// Waits until a node's counter has caught up with the given counter of `other`.
    pub(super) fn until_level(
        &mut self,
        node: (NodeId, Counter),
        other: (NodeId, Counter),
    ) -> Option<NodeId> {
        let goal = Operand::Of(self.trial.name(other.0), other.1);
        let level = Condition::Compare(self.trial.name(node.0), node.1, Comparison::AtLeast, goal);
        self.until(level).map(|()| node.0)
    }

    pub(super) fn leader(&mut self) -> Option<NodeId> {
        if self.trial.state().leader().is_none() && self.has_manual_timers() {
            self.candidate()?;
        }
        self.until(Condition::Leader)?;
        self.trial.state().leader()
    }

    fn has_manual_timers(&self) -> bool {
        self.trial.settings().timers == Timers::Manual
    }

    /// Gets the leader out of the way, and waits for the voter that is likeliest to campaign next.
    fn candidate(&mut self) -> Option<NodeId> {
        self.unseat();
        let (state, logs) = (self.trial.state(), &self.trial.run.trace.logs);
        let hopeful = state.awake().filter(|id| {
            !state[id].is_leader()
                && state[id].config.all_voters().contains(id)
                && state[id].config.is_quorum(state.would_vote(id, logs))
        });
        if self.has_manual_timers() {
            let chosen = self.dice.node(hopeful)?;
            self.trial.attempt(Statement::Wait(self.trial.timeouts(1)));
            self.trial.act(NodeAction::Campaign, chosen);
            return self.until_is(chosen, NodeIs::Candidate);
        }
        let urgency =
            |id: &NodeId| (!state[*id].raft_state.role.is_campaigning(), state[*id].timer);
        self.until_is(hopeful.iter().min_by_key(urgency)?, NodeIs::Candidate)
    }

    /// Waits until a voter has reached the candidate's term. At random, it then also waits for that
    /// voter's sync, or for the candidate to win.
    fn voter(&mut self) -> Option<NodeId> {
        let candidate = self.candidate()?;
        let voter = self.dice.node(self.trial.state().reachable(candidate).without(candidate))?;
        self.until_level((voter, Counter::Term), (candidate, Counter::Term))?;
        match self.dice.between(0, 2) {
            0 => {}
            1 => self.until_synced(voter),
            _ => drop(self.until_is(candidate, NodeIs::Leader)),
        }
        Some(voter)
    }

    fn victory(&mut self, candidate: NodeId) -> Option<NodeId> {
        self.until_is(candidate, NodeIs::Leader)?;
        self.follow_entry(candidate)
    }

    /// Stops at some stage of the leader's latest entry: written, copied, committed or applied.
    fn follow_entry(&mut self, leader: NodeId) -> Option<NodeId> {
        let last = (leader, Counter::LastIndex);
        let follower = self.dice.node(self.trial.state().would_accept(leader).without(leader));
        match (self.dice.between(0, 4), follower) {
            (0, _) => Some(leader),
            (1, Some(follower)) => self.until_level((follower, Counter::LastIndex), last),
            (2, Some(follower)) => {
                self.until_level((follower, Counter::LastIndex), last)?;
                self.until_synced(follower);
                Some(leader)
            }
            (3, Some(follower)) => self.until_level((follower, Counter::Commit), last),
            _ => self.until_level((leader, Counter::Commit), last),
        }
    }

    fn until_synced(&mut self, node: NodeId) {
        let latency = self.trial.state()[node].machine.disk_latency;
        self.trial.attempt(Statement::Wait(latency));
    }

    fn takeover(&mut self) -> Option<NodeId> {
        let old = self.leader()?;
        self.unseat();
        if self.has_manual_timers() {
            self.candidate()?;
        }
        if self.trial.state()[old].is_leader() {
            self.until(Condition::Different(NodeRef::Leader, self.trial.name(old)))?;
        }
        let new = self.leader().filter(|new| self.trial.state().leads_a_majority(*new))?;
        let put = self.trial.fresh_put(super::KEYS[0]);
        self.trial.ask(put, Some(new), false);
        let running = self.trial.state().those(NodeState::is_running);
        let reader = if self.dice.percent(70) { old } else { self.dice.node(running)? };
        self.trial.ask(get(super::KEYS[0]), Some(reader), true);
        Some(old)
    }
}
