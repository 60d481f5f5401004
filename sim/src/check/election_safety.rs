//! At most one node leads each term.
//!
//! A lone voter wins in memory, before its term is on disk. If it crashes then and has told nobody,
//! that election never happened, and the term is free for another node.

use super::Breach;
use crate::sorted_map::SortedMap;
use crate::trace::{Message, NodeId, NodeSet, Term, Trace};

#[derive(Default)]
pub(super) struct Leaders {
    by_term: SortedMap<Term, NodeId>,
    /// Elections whose winners have not sent a message since they won.
    untold: Vec<(Term, NodeId)>,
}

impl Leaders {
    pub fn elected(&mut self, node: NodeId, trace: &Trace) -> Option<Breach> {
        let term = trace.state[node].raft_state.term;
        let first = *self.by_term.get_or_insert_with(term, || {
            self.untold.push((term, node));
            node
        });
        let nodes = NodeSet::of(first).with(node);
        (first != node).then(|| Breach {
            message: format!("{} were both elected leader of term {term}.", trace.names(nodes)),
            nodes,
            ..Breach::default()
        })
    }

    #[inline]
    pub fn sent(&mut self, message: &Message) {
        if !self.untold.is_empty() {
            self.untold.retain(|(term, node)| *node != message.from || *term > message.term);
        }
    }

    pub fn confirm(&mut self, winner: NodeId) {
        self.untold.retain(|(_, node)| *node != winner);
    }

    /// Called when the node goes down. Its state then has the term that is on its disk.
    pub fn ended(&mut self, node: NodeId, trace: &Trace) {
        let on_disk = trace.state[node].raft_state.term;
        self.untold.retain(|&(term, winner)| {
            if winner == node && term > on_disk {
                self.by_term.remove(&term);
            }
            winner != node
        });
    }
}
