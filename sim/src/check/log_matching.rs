//! Two logs that hold an entry of the same index and term are identical up to it.

use super::Breach;
use crate::trace::{NodeId, NodeSet, Trace};

#[inline]
pub(super) fn appended(node: NodeId, trace: &Trace) -> Option<Breach> {
    let ours = trace.state[node].log.last;
    if trace.state.nodes.iter().all(|other| other.log.last.shares_strand_with(ours)) {
        return None;
    }
    compare_with_others(node, trace)
}

#[inline(never)]
fn compare_with_others(node: NodeId, trace: &Trace) -> Option<Breach> {
    let Trace { state, logs, .. } = trace;
    let ours = state[node].log.last;
    let (index, term) = (ours.index, logs.term(ours));
    // If logs have gaps, compare only the last two entries. Doing so at each append covers all that
    // is recorded.
    let from = if logs.has_gaps() { index - 1 } else { 1 };
    let (other, first, own, its) = (state.nodes.iter().enumerate())
        .filter(|(_, other)| other.lineage == state[node].lineage)
        .find_map(|(slot, other)| {
            let theirs =
                logs.find_in(other.log.last, index, term).filter(|found| *found != ours)?;
            (from..=index).find_map(|at| {
                let (own, its) = (logs.entry_in(ours, at)?, logs.entry_in(theirs, at)?);
                (own != its).then_some((NodeId::from_slot(slot), at, own, its))
            })
        })?;
    let is_alike = trace.entry_label(own) == trace.entry_label(its) && state.is_recorded;
    let label = |entry| match trace.entry_label(entry) {
        label if is_alike => format!("{label} of term {}", entry.term),
        label => label,
    };
    let (name, other_name) = (trace.name(node), trace.name(other));
    Some(Breach {
        message: format!(
            "{name} and {other_name} both hold #{index} of term {term}, yet their logs differ at \
             #{first}: {name} has {}, and {other_name} has {}.",
            label(own),
            label(its),
        ),
        nodes: NodeSet::of(node).with(other),
        entry: Some(first),
        ..Breach::default()
    })
}
