//! Adds the warnings that a reader of the verdict needs, such as how the events were merged, and
//! turns off the checkers that an uncertain order could mislead.

use super::event::{Act, Event, is_interleaved};
use super::facts::Input;
use super::merge::Merged;
use super::nodes::Nodes;
use super::{Builder, lapses};
use crate::scenario::{Time, ViolationKind};
use crate::trace::{counted, listed};

const CALLS_ON_SEVERAL_CLOCKS: &str = "The calls may have been timed by clocks that differ, so it \
    is not known which came first. Print them all from one process, into one file.";
const SYNCS_ON_SEVERAL_CLOCKS: &str = "The nodes' clocks may differ, so it is not known whether a \
    sync came before a commit. Print all events from one process, into one file.";

pub(super) fn add(
    input: &Input,
    events: &[Event],
    merged: &Merged,
    nodes: &Nodes,
    builder: &mut Builder,
) {
    let in_order = merged.order.iter().map(|placed| &events[placed.event as usize]);
    let notes = [
        moved_clocks(input, merged),
        unrelated_clocks(events, merged),
        unsent_messages(input, events, merged),
        guessed_senders(merged),
        lapses::lowered_term(input, in_order.clone()),
        lapses::second_vote(input, in_order.clone(), nodes),
        lapses::early_apply(input, in_order),
        entries_without_data(events),
    ];
    notes.iter().flatten().for_each(|note| builder.note(note));

    // The other checkers compare terms and entries, so no clock can make them object wrongly.
    if !is_order_certain(events, merged, Act::is_of_a_call) {
        builder.not_judged(ViolationKind::Linearizability, CALLS_ON_SEVERAL_CLOCKS);
    }
    let is_sync = |act: &Act| matches!(act, Act::Sync { .. });
    if events.iter().any(|event| is_sync(&event.act))
        && !is_order_certain(events, merged, |act| {
            is_sync(act) || matches!(act, Act::Commit { .. })
        })
    {
        builder.not_judged(ViolationKind::Durability, SYNCS_ON_SEVERAL_CLOCKS);
    }
}

/// Whether these events really happened in the merged order. Messages bound the difference between
/// two clocks, but never fix it. So the events must be one node's, or else the lines of one file
/// that were printed in that very order.
fn is_order_certain(events: &[Event], merged: &Merged, is_wanted: impl Fn(&Act) -> bool) -> bool {
    let order = merged.order.iter().map(|placed| &events[placed.event as usize]);
    let wanted = order.filter(|event| is_wanted(&event.act));
    let pairs = || wanted.clone().zip(wanted.clone().skip(1));
    let is_printed_so = |(first, second): (&Event, &Event)| {
        first.origin.file == second.origin.file && first.origin.line <= second.origin.line
    };
    pairs()
        .all(|(first, second)| (first.node, first.origin.file) == (second.node, second.origin.file))
        || merged.moved.is_empty() && pairs().all(is_printed_so) && is_interleaved(events)
}

fn moved_clocks(input: &Input, merged: &Merged) -> Option<String> {
    let moves = merged.moved.iter().map(|&(node, micros)| {
        format!("node {}'s by {}", input.symbols.text(node), Time(micros as u64).rounded())
    });
    (!merged.moved.is_empty()).then(|| {
        format!(
            "So that no message arrives before it was sent, clocks were moved forward: {}.",
            listed(moves)
        )
    })
}

fn unrelated_clocks(events: &[Event], merged: &Merged) -> Option<String> {
    let is_split = events.iter().any(|event| event.origin.file != events[0].origin.file);
    (is_split && merged.order.iter().all(|placed| placed.send.is_none())).then(|| {
        "No message ties the files' clocks together, so their times are shown as they are."
            .to_owned()
    })
}

fn unsent_messages(input: &Input, events: &[Event], merged: &Merged) -> Option<String> {
    let unsent = merged.order.iter().filter(|placed| placed.send.is_none());
    let mut unsent = unsent
        .map(|placed| &events[placed.event as usize])
        .filter(|event| matches!(event.act, Act::Receive { .. }));
    let first = input.place(unsent.next()?.origin);
    Some(format!(
        "{} no `send` of its own, as when a message is duplicated or a node's file is missing. The \
         first is at {first}.",
        counted(unsent.count() + 1, "`receive` has", "`receive` events each have")
    ))
}

fn guessed_senders(merged: &Merged) -> Option<String> {
    (merged.guesses > 0).then(|| {
        format!(
            "For {}, two nodes had sent a message with that `id`, so the picture may show the \
             wrong one arriving. Give `receive` a field `from`.",
            counted(merged.guesses, "`receive`", "`receive` events")
        )
    })
}

fn entries_without_data(events: &[Event]) -> Option<String> {
    let mut data = events.iter().filter_map(|event| match event.act {
        Act::Append { data, .. } => Some(data),
        _ => None,
    });
    (data.next()?.is_none() && data.all(|data| data.is_none())).then(|| {
        "No `append` has `data`, so entries were compared by their terms alone.".to_owned()
    })
}
