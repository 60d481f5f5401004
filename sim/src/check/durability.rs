//! A leader counts an entry as committed only once a quorum has synced it.

use super::Breach;
use crate::scenario::Time;
use crate::sorted_map::SortedMap;
use crate::trace::{Config, Index, NodeId, Position, Trace, grown};

#[derive(Default)]
pub(super) struct Durable {
    highest_commit: Index,
    /// The end of each node's log on disk when its process last ended. It is remembered because an
    /// acknowledgement that was honest when sent may be counted after the disk is wiped.
    left: SortedMap<NodeId, Position>,
    /// For each node: its previous configuration, when that changed, and its current one.
    switches: Vec<(Config, Time, Config)>,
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

    pub fn configured(&mut self, node: NodeId, trace: &Trace) {
        let switch = grown(&mut self.switches, node.slot());
        *switch = (switch.2, trace.state.time, trace.state[node].config);
    }

    /// The configuration that the node left at this very instant, if any. An observed host may
    /// commit and change its members in one callback, and we cannot see which came first.
    fn members_just_left(&self, node: NodeId, trace: &Trace) -> Option<Config> {
        let (old, time, _) = *self.switches.get(node.slot())?;
        (time == trace.state.time && trace.settings.behavior.is_none()).then_some(old)
    }

    pub fn committed(&mut self, id: NodeId, trace: &Trace) -> Option<Breach> {
        let Trace { state, logs, .. } = trace;
        let node = &state[id];
        if node.commit <= self.highest_commit {
            return None;
        }
        self.highest_commit = node.commit;
        let entry = logs.ancestor(node.log.last, node.commit);
        if !node.is_leader() {
            return None;
        }
        let synced = state.all().filter(|voter| {
            logs.holds(state[voter].disk.last, entry)
                || self.left.get(&voter).is_some_and(|disk| logs.holds(*disk, entry))
        });
        if node.config.is_quorum(synced)
            || self.members_just_left(id, trace).is_some_and(|old| old.is_quorum(synced))
        {
            return None;
        }
        let synced = synced & node.config.all_voters();
        let only = if synced.is_empty() { "" } else { "only " };
        let unsynced = (node.config.all_voters() - synced)
            .filter(|voter| node.progress_of(voter).matched >= entry.index);
        // For a host that is only observed, we cannot see which acknowledgements its leader has.
        let holders = (node.config.all_voters() - synced).filter(|voter| {
            trace.settings.behavior.is_none() && logs.holds(state[voter].log.last, entry)
        });
        let risk = if !unsynced.is_empty() {
            format!("{} acknowledged it without having synced it", trace.names(unsynced))
        } else if !holders.is_empty() {
            format!("{} had yet to sync it", trace.names(holders))
        } else {
            "That is no majority".to_owned()
        };
        Some(Breach {
            message: format!(
                "{} counted #{} ({}) as committed when {only}{} had it on disk. {risk}, so a power \
                 cut could lose it.",
                trace.name(id),
                entry.index,
                trace.entry_label(logs.entry(entry)?),
                trace.names(synced),
            ),
            nodes: unsynced.with(id),
            entry: Some(entry.index),
            ..Breach::default()
        })
    }
}
