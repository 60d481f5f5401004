//! What a recording can say. Facts are taken as their source gives them, so they may contradict
//! Raft and each other.

use crate::limits;
use crate::scenario::MessageKind;
use crate::story::Topic;
use crate::trace::{Index, Leadership, NodeId, NodeSet, ProcessStatus, Role, Term};
use serde::{Deserialize, Serialize};

/// The number of a text that the recording stores once. Equal texts have equal numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Text(pub(super) u32);

/// One thing that a recording says. Saved recordings store each variant by its position, so add new
/// variants at the end.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Fact {
    /// A process starts. It keeps the node's log and term, and its role is not known yet.
    Started {
        node: NodeId,
    },
    /// The process ends or, with [`ProcessStatus::Paused`], freezes.
    Down {
        node: NodeId,
        status: ProcessStatus,
    },
    /// It is known to run, whenever it may have started.
    Running {
        node: NodeId,
    },
    /// Nobody knows any more whether it runs, or in which role. Every node begins like this.
    Unknown {
        node: NodeId,
    },
    /// It has lost its whole disk.
    Wiped {
        node: NodeId,
    },
    /// Says which cluster's history the node belongs to from now on. Each history is judged
    /// separately.
    Lineage {
        node: NodeId,
        lineage: u32,
    },
    /// The node's Raft state. A field is `None` if the source does not give it.
    State {
        node: NodeId,
        role: Role,
        term: Option<Term>,
        vote: Option<NodeId>,
        leader: Option<NodeId>,
    },
    /// `node` answers a candidate. This says nothing of the state of either.
    Vote {
        node: NodeId,
        candidate: NodeId,
        term: Term,
        granted: bool,
        is_pre_vote: bool,
    },
    /// The configuration of one node, or of all nodes.
    Members {
        node: Option<NodeId>,
        voters: NodeSet,
        outgoing: NodeSet,
        learners: NodeSet,
    },
    /// The node stores an entry, and drops any that it had from that index on.
    Append {
        node: NodeId,
        index: Index,
        term: Term,
        data: Option<Text>,
    },
    /// The log now ends at `last`.
    Truncate {
        node: NodeId,
        last: Index,
    },
    Commit {
        node: NodeId,
        index: Index,
    },
    Apply {
        node: NodeId,
        index: Index,
    },
    /// A snapshot that ends with this entry. A log that has the entry is compacted, and any other
    /// log is replaced.
    Snapshot {
        node: NodeId,
        index: Index,
        term: Term,
    },
    /// `name` is what the source calls this type of message.
    Send {
        node: NodeId,
        id: u64,
        to: NodeId,
        kind: MessageKind,
        name: Text,
        term: Option<Term>,
    },
    /// A message arrives. It is the latest one with this ID that was sent to this node.
    Receive {
        node: NodeId,
        id: u64,
    },
    /// A client writes the value to the key or, if there is no value, reads the key.
    Call {
        id: u64,
        node: Option<NodeId>,
        key: Text,
        value: Option<Text>,
    },
    Return {
        id: u64,
        result: Answer,
    },
    /// Who leads from now on. If a recording has no such fact, the leader follows from the states.
    Leadership(Leadership),
    /// A line of the story in the reader's own words.
    Remark {
        nodes: NodeSet,
        topic: Topic,
        text: Text,
    },
    /// The log is on disk up to this entry. A node with no such fact loses nothing in a crash.
    Synced {
        node: NodeId,
        index: Index,
        term: Option<Term>,
    },
}

/// How a client's call has ended.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Answer {
    Done,
    Read(Option<Text>),
    /// It has not taken effect, and never will.
    Refused,
    /// It may have taken effect, or may yet.
    Unknown,
}

impl Fact {
    /// Whether it names only these nodes, and no index or term past the limit.
    pub(super) fn is_within(self, known: NodeSet) -> bool {
        let has = |node: NodeId| node.slot() < limits::NODES && known.contains(node);
        let all = |nodes: NodeSet| (nodes - known).is_empty();
        let fits = |number: u32| u64::from(number) <= limits::RECORDED_NUMBER;
        match self {
            Fact::Started { node }
            | Fact::Down { node, .. }
            | Fact::Running { node }
            | Fact::Unknown { node }
            | Fact::Wiped { node }
            | Fact::Lineage { node, .. }
            | Fact::Receive { node, .. }
            | Fact::Leadership(Leadership::Led { leader: node, .. }) => has(node),
            Fact::State { node, term, vote, leader, .. } => {
                has(node) && term.is_none_or(fits) && vote.is_none_or(has) && leader.is_none_or(has)
            }
            Fact::Vote { node, candidate: other, .. } | Fact::Send { node, to: other, .. } => {
                has(node) && has(other)
            }
            Fact::Members { node, voters, outgoing, learners } => {
                node.is_none_or(has) && all(voters | outgoing | learners)
            }
            Fact::Append { node, index, .. }
            | Fact::Snapshot { node, index, .. }
            | Fact::Synced { node, index, .. }
            | Fact::Truncate { node, last: index }
            | Fact::Commit { node, index }
            | Fact::Apply { node, index } => has(node) && fits(index),
            Fact::Call { node, .. } => node.map_or(!known.is_empty(), has),
            Fact::Remark { nodes, .. } => all(nodes),
            Fact::Return { .. } | Fact::Leadership(_) => true,
        }
    }

    /// Whether the fact is ordinary work on the log or a message. Such facts are frequent, and
    /// change no role.
    pub(super) fn is_routine(self) -> bool {
        self.actor().is_some() && !matches!(self, Fact::State { .. })
    }

    /// The node that acted, if the fact describes an action of its Raft.
    pub(super) fn actor(self) -> Option<NodeId> {
        match self {
            Fact::State { node, .. }
            | Fact::Append { node, .. }
            | Fact::Synced { node, .. }
            | Fact::Truncate { node, .. }
            | Fact::Commit { node, .. }
            | Fact::Apply { node, .. }
            | Fact::Snapshot { node, .. }
            | Fact::Send { node, .. }
            | Fact::Receive { node, .. } => Some(node),
            _ => None,
        }
    }
}
