//! What the built-in host does with a client's call.

use super::apply::StateMachine;
use super::wire::{self, Content};
use super::{Replica, Storage};
use raft::prelude::Message;
use raft::{RawNode, StateRole};
use raftlab_sim::world::{CallResult, Operation, Refusal, World};
use raftlab_sim::{CallId, Reads};

pub(super) fn submit(
    replica: &mut Replica,
    machine: &StateMachine,
    world: &mut World,
    call: CallId,
) {
    let (node, content) = (replica.node(), Content::Call(call).encode());
    let proposed = match *world.operation(call) {
        Operation::Put { .. } => replica.raw.propose(Vec::new(), content),
        Operation::Get { local, .. } if local || world.settings(node).reads == Reads::Local => {
            return machine.read_now(world, node, call);
        }
        // raft-rs would silently drop this read, so refuse it and let the client try again.
        Operation::Get { .. }
            if world.may_retry(call) && !replica.raw.raft.commit_to_current_term() =>
        {
            return world.turn_away(call, Refusal::NothingCommittedYet);
        }
        Operation::Get { .. } => return replica.raw.read_index(content),
        Operation::Change(ref change) => {
            let left = (replica.config().voters | change.voters) - change.removed - change.learners;
            if replica.raw.raft.state == StateRole::Leader && left.is_empty() {
                return world.answer(call, CallResult::Refused(Refusal::LastVoter));
            }
            let change = wire::conf_change(change);
            propose_change(replica, world, call, |raw| raw.propose_conf_change(content, change))
        }
        _ => unreachable!("no statement asks for a range"),
    };
    if proposed.is_err() {
        let raft = &replica.raw.raft;
        let refusal = match raft.state {
            StateRole::Leader if raft.lead_transferee.is_some() => Refusal::HandingOver,
            StateRole::Leader if raft.prs().get(raft.id).is_none() => Refusal::LeaderRemoved,
            StateRole::Leader => Refusal::TooMuchUncommitted,
            _ => Refusal::NoLeader,
        };
        world.turn_away(call, refusal);
    }
}

#[cold]
pub(super) fn take_forwarded_change(
    replica: &mut Replica,
    world: &mut World,
    call: CallId,
    proposal: Message,
) {
    // The proposal came over the network, so there is no caller to return an error to.
    let _ = propose_change(replica, world, call, |raw| raw.step(proposal));
}

/// Proposes a membership change. raft-rs returns no error when it refuses one: it appends an empty
/// entry in its place.
fn propose_change(
    replica: &mut Replica,
    world: &mut World,
    call: CallId,
    propose: impl FnOnce(&mut RawNode<Storage>) -> raft::Result<()>,
) -> raft::Result<()> {
    if world.is_decided(call) {
        return Ok(());
    }
    let refusal = if replica.raw.raft.has_pending_conf() {
        Refusal::ChangePending
    } else if replica.config().is_joint() {
        Refusal::AlreadyJoint
    } else {
        Refusal::NotJoint
    };
    let before = replica.raw.raft.raft_log.last_index();
    propose(&mut replica.raw)?;
    let appended = replica.raw.raft.raft_log.unstable_entries().last();
    if let Some(appended) = appended.filter(|entry| entry.index > before) {
        world.mark_decided(call);
        if !wire::is_change(appended) {
            world.answer(call, CallResult::Refused(refusal));
        }
    }
    Ok(())
}
