//! A leader counts an entry as committed only once a quorum has synced it.

use super::Breach;
use crate::trace::{Index, NodeId, Position, Trace};
use std::collections::BTreeMap;

#[derive(Default)]
pub(super) struct Durable {
    highest_commit: Index,
    /// Each disk as its latest process left it. An honest acknowledgement may outlive a wipe.
    left: BTreeMap<NodeId, Position>,
}

impl Durable {
    pub fn highest_commit(&self) -> Index {
        self.highest_commit
    }

    pub fn note_disk(&mut self, node: NodeId, trace: &Trace) {
        let state = &trace.state[node];
        if !state.is_running() && state.disk.last.index > 0 {
            self.left.insert(node, state.disk.last);
        }
    }

    pub fn committed(&mut self, id: NodeId, trace: &Trace) -> Option<Breach> {
        let Trace { state, logs, .. } = trace;
        let node = &state[id];
        if node.commit <= self.highest_commit {
            return None;
        }
        self.highest_commit = node.commit;
        let entry = logs.ancestor(node.log.last, node.commit);
        let synced = node.config.all_voters().filter(|voter| {
            logs.holds(state[voter].disk.last, entry)
                || self.left.get(&voter).is_some_and(|disk| logs.holds(*disk, entry))
        });
        if !node.is_leader() || node.config.is_quorum(synced) {
            return None;
        }
        let only = if synced.is_empty() { "" } else { "only " };
        let unsynced = (node.config.all_voters() - synced)
            .filter(|voter| node.progress_of(voter).matched >= entry.index);
        Some(Breach {
            message: format!(
                "{} counted #{} ({}) as committed when {only}{} had it on disk. {} acknowledged \
                 it without having synced it, so a power cut could lose it.",
                trace.name(id),
                entry.index,
                trace.entry_label(logs.entry(entry)?),
                trace.names(synced),
                trace.names(unsynced),
            ),
            nodes: unsynced.with(id),
            entry: Some(entry.index),
            ..Breach::default()
        })
    }
}
