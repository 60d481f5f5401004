//! Whether an entry has committed, and why or why not.

use super::words::{needed, tally};
use crate::trace::{NodeId, Position, State, Trace};

pub fn entry_standing(trace: &Trace, state: &State, entry: Position) -> String {
    let logs = &trace.logs;
    if state.is_recorded {
        return recorded_standing(trace, state, entry);
    }
    let holders = state.those(|node| logs.holds(node.log.last, entry));
    // Among servers, another cluster's log says nothing of this entry.
    let is_related = |node: NodeId| {
        holders.is_empty()
            || holders.iter().any(|holder| state[holder].lineage == state[node].lineage)
    };
    let past = state.all().filter(|node| is_related(node) && state[node].commit >= entry.index);
    let (knowing, rivals) = (past & holders, past - holders);
    let held = format!("Held by {}.", trace.names(holders));
    match (knowing.is_empty(), rivals.is_empty()) {
        (false, true) => {
            return format!("Committed. {held} Known to be committed by {}.", trace.names(knowing));
        }
        (false, false) => {
            return format!(
                "Committed by {}, yet a different #{} is committed by {}. Safety is broken. {held}",
                trace.names(knowing),
                entry.index,
                trace.names(rivals),
            );
        }
        (true, false) => {
            return format!(
                "It can never commit: a different #{} is committed by {}. {held}",
                entry.index,
                trace.names(rivals),
            );
        }
        (true, true) => {}
    }
    // The entry may be committed all the same. Commit indexes are not synced, so crashes can make
    // every node forget it.
    let open = format!("No node knows it to be committed. {held}");
    let leaders = state.all().filter(|node| is_related(node) && state[node].is_leader());
    let Some(id) = leaders.iter().max_by_key(|node| state[*node].raft_state.term) else {
        return format!("{open} There is no leader, and it commits only under one that holds it.");
    };
    let (leader, name, term) = (&state[id], trace.name(id), logs.term(entry));
    let own_term = leader.raft_state.term;
    if term > own_term {
        return format!(
            "{open} It is of term {term}, and {name} leads only the older term {own_term}."
        );
    }
    if !holders.contains(id) {
        return format!(
            "{open} The leader, {name}, does not have it, and its own entries take precedence."
        );
    }
    if term < own_term {
        return format!(
            "{open} It is of term {term}, and {name} counts copies only for entries of its own \
             term {own_term}: it commits with the first of those."
        );
    }
    let acknowledged = state.all().filter(|node| leader.progress_of(node).matched >= entry.index);
    format!(
        "{open} {name} has acknowledgements from {} and needs {}.",
        tally(&leader.config, acknowledged),
        needed(&leader.config)
    )
}

/// A recording may leave out commits and parts of logs, and has no acknowledgements.
fn recorded_standing(trace: &Trace, state: &State, position: Position) -> String {
    let Some(entry) = trace.logs.entry(position) else {
        return "This entry is not recorded.".to_owned();
    };
    let at = |node: NodeId| trace.logs.entry_in(state[node].log.last, position.index);
    let holders = state.all().filter(|node| at(node) == Some(entry));
    let past =
        state.all().filter(|node| at(node).is_some() && state[node].commit >= position.index);
    let mut text = format!("Held by {}.", trace.names(holders));
    if (past & holders).is_empty() {
        text += " No node is recorded to count it as committed.";
    } else {
        text += &format!(" Committed by {}.", trace.names(past & holders));
    }
    if !(past - holders).is_empty() {
        let rivals = trace.names(past - holders);
        text += &format!(" A different #{} is committed by {rivals}.", position.index);
    }
    text
}
