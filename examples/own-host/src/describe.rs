//! Puts raft-rs's state, entries and messages in Raftlab's terms.

use crate::reads::call_in;
use crate::store::Put;
use prost::Message as _;
use raft::prelude::{ConfChange, Entry, EntryType, Message, MessageType};
use raft::{Raft, StateRole, Storage};
use raftlab_sim::{LogEntry, MessageKind, MessageSummary, Role, Status};

pub fn status(raft: &Raft<impl Storage>) -> Status {
    let role = match raft.state {
        StateRole::Follower => Role::Follower,
        StateRole::PreCandidate => Role::PreCandidate,
        StateRole::Candidate => Role::Candidate,
        StateRole::Leader => Role::Leader,
    };
    let (log, members) = (&raft.raft_log, raft.prs().conf().to_conf_state());
    let compacted = log.first_index() - 1;
    Status::new(role, raft.term, Some(raft.vote), Some(raft.leader_id))
        .with_log(log.last_index(), log.committed, log.applied)
        .with_compacted(compacted, log.term(compacted).unwrap_or_default())
        .with_members(members.voters, members.voters_outgoing, members.learners)
}

pub fn entry(entry: &Entry) -> LogEntry<'_> {
    let call = match entry.get_entry_type() {
        _ if entry.data.is_empty() => return LogEntry::empty(entry.term),
        EntryType::EntryNormal => Put::decode(entry.get_data()).map(|put| put.call),
        _ => ConfChange::decode(entry.get_data()).map(|change| change.id as u32),
    };
    LogEntry::new(entry.term, &entry.data).for_call(call.ok())
}

pub fn message(message: &Message) -> MessageSummary {
    let kind = match message.get_msg_type() {
        MessageType::MsgPropose => MessageKind::Propose,
        MessageType::MsgAppend => MessageKind::Append,
        MessageType::MsgAppendResponse => MessageKind::AppendResponse,
        MessageType::MsgRequestVote => MessageKind::Vote,
        MessageType::MsgRequestVoteResponse => MessageKind::VoteResponse,
        MessageType::MsgRequestPreVote => MessageKind::PreVote,
        MessageType::MsgRequestPreVoteResponse => MessageKind::PreVoteResponse,
        MessageType::MsgSnapshot => MessageKind::Snapshot,
        MessageType::MsgHeartbeat => MessageKind::Heartbeat,
        MessageType::MsgHeartbeatResponse => MessageKind::HeartbeatResponse,
        MessageType::MsgTransferLeader => MessageKind::TransferLeader,
        MessageType::MsgTimeoutNow => MessageKind::TimeoutNow,
        MessageType::MsgReadIndex => MessageKind::ReadIndex,
        MessageType::MsgReadIndexResp => MessageKind::ReadIndexResponse,
        local => unreachable!("raft-rs sends no {local:?} to a peer"),
    };
    let (index, term) = match message.snapshot.as_ref().map(|snapshot| snapshot.get_metadata()) {
        Some(snapshot) => (snapshot.index, snapshot.term),
        None => (message.index, message.log_term),
    };
    let read = match kind {
        MessageKind::Heartbeat | MessageKind::HeartbeatResponse => call_in(&message.context),
        MessageKind::ReadIndex | MessageKind::ReadIndexResponse => {
            call_in(&message.entries[0].data)
        }
        _ => None,
    };
    MessageSummary::new(kind, message.term)
        .at(index, term)
        .carrying(message.entries.len(), message.commit)
        .rejecting(message.reject.then_some(message.reject_hint))
        .for_call(read)
}
