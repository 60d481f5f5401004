//! What a member does with a membership change once it is committed.

use super::Etcd;
use super::error::ServerError;
use super::membership::Reconfiguration;
use super::process::Alarm;
use super::version::Change;
use crate::scenario::Time;
use crate::trace::NodeId;
use raft::prelude::ConfChangeType;
use raftlab_sim::world::World;

/// A member that applies its own removal lingers, so that its last messages get out.
const LINGER: Time = Time::from_secs(1);

/// The matching change to raft-rs's configuration. `None` for a new peer URL, which changes no
/// voter or learner.
fn raft_change(change: &Reconfiguration) -> Option<(u64, ConfChangeType)> {
    let change_type = match change {
        Reconfiguration::Add(member) if member.is_learner => ConfChangeType::AddLearnerNode,
        Reconfiguration::Add(_) | Reconfiguration::Promote(_) => ConfChangeType::AddNode,
        Reconfiguration::Remove(_) => ConfChangeType::RemoveNode,
        Reconfiguration::Update(..) => return None,
    };
    Some((change.member().0, change_type))
}

impl Etcd {
    pub(super) fn apply_change(
        &mut self,
        world: &mut World,
        node: NodeId,
        change: &Reconfiguration,
    ) -> Result<(), ServerError> {
        let index = self.raft(node).applied + 1;
        let (process, id) = (self.at(node), change.member());
        let (version, from) = (process.log.version, process.host);
        let membership = &mut process.store.membership;
        if let Err(error) = membership.validate(change, process.config.max_learners) {
            process.log.invalid_change(error);
            return Err(error);
        }
        let before = membership.members.get(&id).cloned();
        membership.apply(change, version);
        let member = membership.members.get(&id).cloned().or(before).unwrap_or_default();
        let (voters, learners) = membership.as_raft_sees_it();
        if voters.is_empty() && version.has(Change::RemovingLastVoterPanics) {
            let code = process.log.panic("removed all voters");
            self.exit(world, node, code);
            return Ok(());
        }
        process.log.switched_configuration(&voters, &learners);
        if version.has(Change::MembersInDatabase) && Some(index) <= process.stored_at_boot {
            process.log.replayed(change, &member);
        } else {
            process.log.reconfigured(change, &member);
        }
        if *change == Reconfiguration::Remove(process.id()) {
            Alarm::Leave.set(world, node, LINGER);
        } else if matches!(change, Reconfiguration::Update(..)) && id != process.id() {
            process.log.updated_peer(id, &member.peer_urls);
        }
        if let Some(host) = member.peer_urls.first().and_then(|url| self.host_of(url, from)) {
            self.hosts[host].member = Some(id);
        }
        // Raft's configuration must never name a member that has no node yet.
        match raft_change(change) {
            Some(change @ (_, ConfChangeType::RemoveNode)) => {
                self.reconfigure(world, node, change);
                self.follow_membership(world, node);
            }
            change => {
                self.follow_membership(world, node);
                if let Some(change) = change {
                    self.reconfigure(world, node, change);
                }
            }
        }
        Ok(())
    }
}
