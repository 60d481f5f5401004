//! A run with many leaders in a row, each of which reaches only some of the nodes.
//!
//! It produces logs that diverge in several places, a former leader that leads again with state
//! from its last term, and late messages from that term. A new implementation of Raft often gets
//! these wrong, and ordinary rounds hardly ever line up enough elections to reach them. Choosing a
//! leader and a partition for each term is the idea of Twins (Bano and others, 2021).

use super::{Schedule, Trial};
use crate::scenario::{Filter, MessageAction, MessageKind, NodeIs, Rate, Statement, Time, Timers};
use crate::search::{Fault, Faults};
use crate::trace::{NodeId, NodeSet, NodeState};

/// Whether this run is a succession. Every fourth is, if the host may be a new implementation.
pub(super) fn is_due(number: u64, trial: &Trial, faults: Faults) -> bool {
    let settings = trial.settings();
    number.is_multiple_of(4)
        && settings.behavior.is_none()
        && settings.timers == Timers::Auto
        && faults.contains(Fault::Network)
        && trial.state().config.voters.len() >= 3
}

/// What a run remembers of its earlier terms.
#[derive(Default)]
struct Past {
    leaders: NodeSet,
    /// Each hold that is in force, with the leader whose messages it parks.
    holds: Vec<(NodeId, Filter)>,
}

impl Schedule<'_> {
    pub(super) fn play_succession(&mut self) {
        let (mut past, other_faults) = (Past::default(), self.dice.one_of([0, 0, 30]));
        for _ in 0..self.dice.between(3, 8) {
            self.round += 1;
            self.repair_due();
            let Some(leader) = self.elect(past.leaders) else { continue };
            for _ in 0..self.dice.between(1, 2) {
                self.lead_some(leader, &mut past);
            }
            past.leaders = past.leaders.with(leader);
            if self.dice.percent(other_faults)
                && let Some(injection) = self.dice.weighted(&self.mix.injections)
            {
                self.inject(injection);
            }
        }
    }

    /// Partitions a node with just enough voters that would vote for it, and waits for it to win.
    /// The node is often a former leader.
    fn elect(&mut self, former: NodeSet) -> Option<NodeId> {
        let (state, logs) = (self.trial.state(), &self.trial.run.trace.logs);
        let (config, latest) = (state.config, state.leader());
        let voters = (state.awake() & config.all_voters()).filter(|id| Some(id) != latest);
        let freshness = |id: NodeId| logs.freshness(state[id].log.last);
        let backers = |id: NodeId| voters.filter(|voter| freshness(voter) <= freshness(id));
        let hopefuls = voters.filter(|id| config.is_quorum(backers(id)));
        let returning = self.dice.node(hopefuls & former).filter(|_| self.dice.percent(70));
        let Some(candidate) = returning.or_else(|| self.dice.node(hopefuls)) else {
            // No majority is left without the latest leader, so the others have to catch up.
            self.trial.attempt(Statement::Heal(None));
            self.wait(self.trial.settings().heartbeat, self.trial.timeouts(2));
            return None;
        };
        let mut side = NodeSet::of(candidate);
        while !config.is_quorum(side) {
            side = side.with(self.dice.node(backers(candidate) - side)?);
        }
        self.split_off(side);
        let winner = self.hasten(candidate);
        let leaders = self.trial.state().those(NodeState::is_leader);
        winner.or_else(|| self.dice.node(leaders & side))
    }

    /// Waits for the candidate to win. If clock faults are allowed, its clock runs fast meanwhile,
    /// so that its election timer runs out first.
    fn hasten(&mut self, candidate: NodeId) -> Option<NodeId> {
        if self.trial.state()[candidate].is_leader() {
            self.until_is(candidate, NodeIs::Follower)?;
        }
        if !self.faults.contains(Fault::Clock) {
            return self.until_is(candidate, NodeIs::Leader);
        }
        let name = self.trial.name(candidate);
        self.trial.attempt(Statement::Clock(name.clone(), Rate(4_000)));
        let winner = self.until_is(candidate, NodeIs::Leader);
        self.trial.attempt(Statement::Clock(name, Rate::ONE));
        winner
    }

    /// The leader takes calls while it reaches some of the nodes, which may be none.
    fn lead_some(&mut self, leader: NodeId, past: &mut Past) {
        let others = self.trial.machines().without(leader);
        let share = self.dice.one_of([0, 30, 30, 60]);
        let reached: NodeSet = others.iter().filter(|_| self.dice.percent(share)).collect();
        self.split_off(reached.with(leader));
        if let Some(follower) = self.dice.node(reached).filter(|_| self.dice.percent(40)) {
            let filter = self.traffic_between(leader, follower);
            self.trial.attempt(Statement::Messages(MessageAction::Hold, filter.clone()));
            past.holds.push((leader, filter));
        }
        for _ in 0..self.dice.between(0, 3) {
            self.write(leader);
        }
        if self.dice.percent(self.mix.reads / 2) {
            self.call();
        }
        self.wait(self.hop(), Time(3 * self.trial.settings().heartbeat.0));
        let is_back = past.leaders.contains(leader);
        for (_, filter) in past.holds.extract_if(.., |(owner, _)| {
            self.dice.percent(if *owner == leader && is_back { 70 } else { 10 })
        }) {
            self.trial.attempt(Statement::Messages(MessageAction::Deliver, filter.clone()));
            self.trial.attempt(Statement::Messages(MessageAction::Release, filter));
        }
    }

    /// The leader's appends to a follower or, more often, the answers.
    fn traffic_between(&mut self, leader: NodeId, follower: NodeId) -> Filter {
        let answers = (follower, leader, MessageKind::AppendResponse);
        let appends = (leader, follower, MessageKind::Append);
        let (from, to, kind) = self.dice.one_of([answers, answers, appends]);
        let (from, to) = (Some(self.trial.name(from)), Some(self.trial.name(to)));
        Filter { from, to, kind: Some(kind), ..Filter::default() }
    }

    fn split_off(&mut self, side: NodeSet) {
        let names = side.iter().map(|node| self.trial.name(node)).collect();
        self.trial.attempt(if side == self.trial.machines() {
            Statement::Heal(None)
        } else {
            Statement::Partition(vec![names])
        });
    }
}
