//! The two RPCs and their results, and how the simulator is to show them.

use super::Entry;
use raftlab_sim::{MessageKind, MessageSummary};

/// An RPC or its result. The sender is the figure's `leaderId` or `candidateId`.
#[derive(Clone)]
pub struct Message {
    pub(super) term: u64,
    pub(super) body: Body,
}

#[derive(Clone)]
pub(super) enum Body {
    AppendEntries(AppendEntries),
    /// Results may come late or twice, so each says which entries it is about.
    AppendEntriesResult {
        success: bool,
        prev_log_index: u64,
        count: u64,
    },
    RequestVote {
        last_log_index: u64,
        last_log_term: u64,
    },
    RequestVoteResult {
        vote_granted: bool,
    },
}

#[derive(Clone)]
pub(super) struct AppendEntries {
    pub(super) prev_log_index: u64,
    pub(super) prev_log_term: u64,
    pub(super) entries: Vec<Entry>,
    pub(super) leader_commit: u64,
}

impl Message {
    pub(super) fn summary(&self) -> MessageSummary {
        let summary = |kind| MessageSummary::new(kind, self.term);
        match self.body {
            Body::AppendEntries(ref rpc) => {
                let is_empty = rpc.entries.is_empty();
                summary(if is_empty { MessageKind::Heartbeat } else { MessageKind::Append })
                    .at(rpc.prev_log_index, rpc.prev_log_term)
                    .carrying(rpc.entries.len(), rpc.leader_commit)
            }
            Body::AppendEntriesResult { success: true, count: 0, .. } => {
                summary(MessageKind::HeartbeatResponse)
            }
            Body::AppendEntriesResult { success: true, prev_log_index, count } => {
                summary(MessageKind::AppendResponse).at(prev_log_index + count, 0)
            }
            Body::AppendEntriesResult { success: false, prev_log_index, .. } => {
                let hint = Some(prev_log_index.saturating_sub(1));
                summary(MessageKind::AppendResponse).at(prev_log_index, 0).rejecting(hint)
            }
            Body::RequestVote { last_log_index, last_log_term } => {
                summary(MessageKind::Vote).at(last_log_index, last_log_term)
            }
            Body::RequestVoteResult { vote_granted } => {
                summary(MessageKind::VoteResponse).rejecting((!vote_granted).then_some(0))
            }
        }
    }
}
