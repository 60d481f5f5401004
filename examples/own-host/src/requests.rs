//! Proposes clients' writes and membership changes.
//!
//! Only the leader takes them. raft-rs would forward a follower's proposal, but the network may
//! repeat that message, and the write would then take effect twice.

use crate::Server;
use crate::store::Put;
use prost::Message as _;
use raft::prelude::{ConfChange, ConfChangeType};
use raft::{Error, StateRole};
use raftlab_sim::{CallId, MembershipChange};

impl Server {
    pub(crate) fn propose_put(&mut self, put: Put) -> raft::Result<()> {
        if self.raw.raft.state != StateRole::Leader {
            return Err(Error::ProposalDropped);
        }
        self.raw.propose(Vec::new(), put.encode_to_vec())
    }

    pub(crate) fn propose_change(
        &mut self,
        call: CallId,
        change: &MembershipChange,
    ) -> raft::Result<()> {
        // raft-rs would turn a second change into an empty entry, and tell nobody.
        if self.raw.raft.state != StateRole::Leader || self.raw.raft.has_pending_conf() {
            return Err(Error::ProposalDropped);
        }
        let (kind, node_id) = match (&*change.voters, &*change.learners, &*change.removed) {
            (&[id], [], []) => (ConfChangeType::AddNode, id),
            ([], &[id], []) => (ConfChangeType::AddLearnerNode, id),
            ([], [], &[id]) => (ConfChangeType::RemoveNode, id),
            _ => unreachable!("a host without joint consensus is asked to change one member"),
        };
        let (change_type, id) = (kind.into(), call.into());
        let change = ConfChange { change_type, node_id, id, context: Vec::new() };
        self.raw.propose_conf_change(Vec::new(), change)
    }
}
