//! Two logs that hold an entry of the same index and term are identical up to it.

use super::Breach;
use crate::trace::{NodeId, NodeSet, Trace};

pub(super) fn appended(node: NodeId, trace: &Trace) -> Option<Breach> {
    let Trace { state, logs, .. } = trace;
    let ours = state[node].log.last;
    let (index, term) = (ours.index, logs.term(ours));
    let (other, theirs) = (state.nodes.iter().enumerate())
        .filter(|(_, other)| other.lineage == state[node].lineage)
        .find_map(|(slot, other)| {
            let theirs =
                logs.find_in(other.log.last, index, term).filter(|found| *found != ours)?;
            Some((NodeId::from_slot(slot), theirs))
        })?;
    let at = |last, index| logs.entry(logs.ancestor(last, index));
    let first = (1..=index).find(|index| at(ours, *index) != at(theirs, *index))?;
    let (name, other_name) = (trace.name(node), trace.name(other));
    Some(Breach {
        message: format!(
            "{name} and {other_name} both hold #{index} of term {term}, yet their logs differ at \
             #{first}: {name} has {}, and {other_name} has {}.",
            trace.entry_label(at(ours, first)?),
            trace.entry_label(at(theirs, first)?),
        ),
        nodes: NodeSet::of(node).with(other),
        entry: Some(first),
        ..Breach::default()
    })
}
