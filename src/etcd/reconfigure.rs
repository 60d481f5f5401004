//! The checks that a membership change must pass before it is proposed.

use super::error::ServerError;
use super::id::Id;
use super::membership::{Reconfiguration, quorum};
use super::version::Change;
use super::{Etcd, hosts};
use crate::scenario::Time;
use crate::trace::NodeId;
use raftlab_sim::world::World;

/// The strict check trusts a connection only once it is this old.
const HEALTHY_AFTER: Time = Time::from_secs(5);

impl Etcd {
    /// Gives a new member its ID, and runs the strict check.
    pub(super) fn vet_change(
        &mut self,
        world: &mut World,
        node: NodeId,
        change: &mut Reconfiguration,
    ) -> Result<(), ServerError> {
        if let Reconfiguration::Add(member) = change {
            member.id =
                Id::of_member(&member.peer_urls, &hosts::clock(world, node).as_secs().to_string());
        }
        if matches!(change, Reconfiguration::Promote(_)) {
            return Ok(());
        }
        self.check_started(world, node, change)?;
        let process = &self.processes[&node];
        if !process.config.strict || !process.log.version.has(Change::StrictCheckWantsConnections) {
            return Ok(());
        }
        let voters = process.membership().voters().map(|voter| voter.id);
        let (trusted, doubted): (Vec<Id>, Vec<Id>) =
            voters.partition(|id| process.connected_for(*id, HEALTHY_AFTER, world.now()));
        let count = trusted.len() + doubted.len();
        let is_healthy = match change {
            Reconfiguration::Add(_) if process.log.version.has(Change::AddWantsOnlyQuorum) => {
                count == 1 || trusted.len() >= quorum(count + 1)
            }
            Reconfiguration::Add(_) => doubted.is_empty(),
            // Removing a learner, or a member that is down, cannot break the quorum.
            Reconfiguration::Remove(id)
                if process.connected_for(*id, Time::ZERO, world.now())
                    && !process.membership().is_learner(*id) =>
            {
                trusted.len() > quorum(count.saturating_sub(1))
            }
            _ => true,
        };
        if is_healthy {
            return Ok(());
        }
        self.log(world, node).too_few_connected(change, trusted.len());
        self.explain_unhealthy(world, node, change, &doubted);
        Err(ServerError::Unhealthy)
    }

    fn check_started(
        &mut self,
        world: &mut World,
        node: NodeId,
        change: &Reconfiguration,
    ) -> Result<(), ServerError> {
        let process = &self.processes[&node];
        let Some(count) =
            process.membership().check_started(change).err().filter(|_| process.config.strict)
        else {
            return Ok(());
        };
        self.log(world, node).too_few_started(change, count);
        self.explain_too_few(world, node, change, count);
        Err(ServerError::NotEnoughStarted)
    }

    /// Only the leader knows how far a learner has got, so any other member asks it.
    pub(super) fn vet_promotion(
        &mut self,
        world: &mut World,
        node: NodeId,
        learner: Id,
    ) -> Result<(), ServerError> {
        let process = &self.processes[&node];
        let leader = process.leader.and_then(|leader| process.peers.get(&leader));
        let leader = leader
            .map_or(Ok(node), |peer| self.reach(world, node, &peer.urls))
            .map_err(|_| ServerError::TimedOut)?;
        let whole =
            self.matched(leader, self.processes[&leader].id().0).ok_or(ServerError::NotLeader)?;
        if let Some(matched) =
            self.matched(leader, learner.0).filter(|matched| matched * 10 < whole * 9)
        {
            let share = matched as f64 / whole as f64;
            self.log(world, leader).learner_not_ready(learner, share, leader != node);
            self.explain_lagging(world, leader, learner, matched, whole);
            return Err(ServerError::LearnerNotReady);
        }
        self.check_started(world, leader, &Reconfiguration::Promote(learner))
    }

    pub(super) fn change_label(&self, node: NodeId, change: &Reconfiguration) -> String {
        let name = self.member_name(node, change.member());
        match change {
            Reconfiguration::Add(member) => {
                let kind = if member.is_learner { "learner " } else { "" };
                format!(
                    "add {kind}{}",
                    self.nickname(&member.peer_urls, self.processes[&node].host)
                )
            }
            Reconfiguration::Remove(_) => format!("remove {name}"),
            Reconfiguration::Update(..) => format!("update {name}"),
            Reconfiguration::Promote(_) => format!("promote {name}"),
        }
    }
}
