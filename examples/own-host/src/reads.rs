//! Linearizable reads by ReadIndex, on the leader and on followers.

use crate::bug::Bug;
use crate::store::Store;
use crate::{Io, Server};
use raft::prelude::{Message, MessageType, ReadState};
use raft::{INVALID_ID, StateRole};
use raftlab_sim::{CallId, Reply};
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Reads {
    waiting: BTreeMap<CallId, Read>,
    /// How many reads other nodes have passed to this process.
    forwarded: u64,
}

struct Read {
    key: String,
    /// The index that must be applied before the read is answered. It is known once a quorum has
    /// confirmed the leader.
    index: Option<u64>,
}

impl Server {
    pub(crate) fn read(&mut self, call: CallId, key: String, io: &Io) -> raft::Result<()> {
        let raft = &self.raw.raft;
        // raft-rs would silently drop such a read, and the client would wait in vain.
        if raft.leader_id == INVALID_ID || !raft.commit_to_current_term() {
            return Err(raft::Error::ProposalDropped);
        }
        let trusts_itself = Bug::ReadWithoutQuorum.is_on(io) && raft.state == StateRole::Leader;
        let index = trusts_itself.then_some(raft.raft_log.committed);
        self.reads.waiting.insert(call, Read { key, index });
        self.raw.read_index(call.to_le_bytes().to_vec());
        Ok(())
    }
}

impl Reads {
    /// Gives each forwarded read a unique context. Otherwise, if the network duplicated a read,
    /// raft-rs would mistake old heartbeat responses for new ones, and confirm other reads with
    /// them.
    pub fn make_unique(&mut self, message: &mut Message) {
        if message.get_msg_type() == MessageType::MsgReadIndex {
            self.forwarded += 1;
            let context = &mut message.entries[0].data;
            context.truncate(size_of::<CallId>());
            context.extend(self.forwarded.to_le_bytes());
        }
    }

    pub fn confirm(&mut self, states: Vec<ReadState>) {
        for ReadState { index, request_ctx } in states {
            if let Some(read) = call_in(&request_ctx).and_then(|call| self.waiting.get_mut(&call)) {
                read.index.get_or_insert(index);
            }
        }
    }

    pub fn answer_due(&mut self, store: &Store, io: &mut Io) {
        let is_due = |read: &Read| read.index.is_some_and(|index| index <= store.applied);
        for (call, read) in self.waiting.extract_if(.., |_, read| is_due(read)) {
            io.reply(call, Reply::Value(store.values.get(&read.key).cloned()));
        }
    }
}

/// The ID of the call that a ReadIndex context begins with.
pub fn call_in(context: &[u8]) -> Option<CallId> {
    context.first_chunk().map(|bytes| CallId::from_le_bytes(*bytes))
}
