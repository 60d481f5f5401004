//! Warnings about a node that breaks one of Raft's rules, whether or not that breaks safety too.
//!
//! Each takes the events in their merged order, and names the first line that shows the lapse.

use super::event::{Act, Event};
use super::facts::Input;
use super::nodes::Nodes;
use crate::trace::Role;
use std::collections::{HashMap, HashSet};

/// Each `state` event, and whether the node is still required to remember its earlier states.
fn states<'r, 'a: 'r>(
    events: impl Iterator<Item = &'r Event<'a>> + Clone,
) -> impl Iterator<Item = (&'r Event<'a>, bool)> {
    let has_starts = events.clone().any(|event| event.act == Act::Start);
    let (mut down, mut wiped) = (HashSet::new(), HashSet::new());
    events.filter_map(move |event| {
        match event.act {
            Act::Down(status) if has_starts && !status.is_running() => _ = down.insert(event.node),
            Act::Start => _ = down.remove(&event.node),
            Act::Wipe | Act::Cluster(_) => _ = wiped.insert(event.node),
            // While a node is down, its state is what its disk holds.
            Act::State { .. } => {
                return Some((event, !wiped.remove(&event.node) && !down.contains(&event.node)));
            }
            _ => {}
        }
        None
    })
}

/// Warns of a term that goes back. That may also mean that several tests were not told apart.
pub(super) fn lowered_term<'r, 'a: 'r>(
    input: &Input,
    events: impl Iterator<Item = &'r Event<'a>> + Clone,
) -> Option<String> {
    let mut latest = HashMap::new();
    states(events).find_map(|(event, must_remember)| {
        let Act::State { term, role, .. } = event.act else { return None };
        let (before, was) = latest.insert(event.node, (term, role))?;
        // Only a node in term 0 stands for term 1.
        let stands_afresh = (term, role) == (1, Role::Candidate) && was != role;
        let term = if stands_afresh { 0 } else { term };
        (must_remember && term < before).then(|| {
            format!(
                "Node {}'s term goes back from {before} to {term} at {}. Either it has lost its \
                 term, or a new test begins there and is judged as if it went on with the same \
                 cluster. A `reset` event marks a new test.",
                input.symbols.text(event.node),
                input.place(event.origin)
            )
        })
    })
}

pub(super) fn second_vote<'r, 'a: 'r>(
    input: &Input,
    events: impl Iterator<Item = &'r Event<'a>> + Clone,
    nodes: &Nodes,
) -> Option<String> {
    let mut votes = HashMap::new();
    states(events).find_map(|(event, must_remember)| {
        let Act::State { term, vote, .. } = event.act else { return None };
        if !must_remember {
            votes.remove(&event.node);
        }
        let second = vote.filter(|vote| nodes.get(*vote).is_some())?;
        let (earlier_term, first) = votes.insert(event.node, (term, second))?;
        (earlier_term == term && first != second).then(|| {
            let [voter, first, second] =
                [event.node, first, second].map(|it| input.symbols.text(it));
            format!(
                "Node {voter} votes for {second} in term {term} at {}, though it has voted for \
                 {first} in that term. A second vote can give a term two leaders.",
                input.place(event.origin)
            )
        })
    })
}

/// Warns of an `apply` beyond the commit index. A node is checked only from its first `commit` on,
/// since it may not print them at all.
pub(super) fn early_apply<'r, 'a: 'r>(
    input: &Input,
    mut events: impl Iterator<Item = &'r Event<'a>>,
) -> Option<String> {
    let mut highest = HashMap::new();
    events.find_map(|event| {
        match (&event.act, highest.get(&event.node).copied()) {
            (&Act::Commit { index }, known) | (&Act::Snapshot { index, .. }, known @ Some(_)) => {
                highest.insert(event.node, index.max(known.unwrap_or(0)));
            }
            (&Act::Apply { index }, Some(committed)) if index > committed => {
                return Some(format!(
                    "Node {} applies #{index} at {}, though it has committed only up to \
                     #{committed}. A new leader may still replace that entry.",
                    input.symbols.text(event.node),
                    input.place(event.origin)
                ));
            }
            _ => {}
        }
        None
    })
}
