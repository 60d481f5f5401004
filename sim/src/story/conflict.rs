//! The clients' calls around a breach of linearizability, ready to be drawn.

use crate::check::Violation;
use crate::scenario::Time;
use crate::trace::{CallId, CallResult, Cursor, Operation, Trace};
use serde::{Deserialize, Serialize};

/// How many of the latest calls are drawn although they are not part of the conflict.
const BYSTANDERS: usize = 5;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClientCall {
    /// What was asked, and what was answered by the time of the violation.
    pub label: String,
    pub node: Option<String>,
    pub start: Edge,
    /// When the call ended. `None` if it may still take effect.
    pub end: Option<Edge>,
    /// Whether it is one of the calls that together cannot be put in any valid order.
    pub conflicts: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edge {
    pub time_us: u64,
    /// Its place among all the starts and ends, which also orders those of one instant.
    pub rank: u32,
}

/// The conflicting calls and the latest few others on the key that was misread, in the order in
/// which they were made. Empty for any violation other than linearizability.
pub fn calls_around(violation: &Violation, trace: &Trace) -> Vec<ClientCall> {
    let conflict = &violation.breach.calls;
    let Some(key) = violation.breach.key else {
        return Vec::new();
    };
    let is_on_key = |id: &CallId| match &trace.calls[*id].operation {
        Operation::Put { key: named, .. } | Operation::Get { key: named, .. } => *named == key,
        other => other.range().is_some_and(|range| range.contains(trace.calls.key(key))),
    };
    let made = trace.calls.all.partition_point(|call| call.called <= violation.cursor) as CallId;
    let bystanders = (0..made).rev().filter(|id| is_on_key(id) && !conflict.contains(id));
    let mut ids: Vec<CallId> = bystanders.take(BYSTANDERS).chain(conflict.clone()).collect();
    ids.sort_unstable();

    let ended = |id: CallId| {
        let (cursor, outcome) = trace.calls[id].answer?;
        (cursor <= violation.cursor
            && !matches!(outcome, CallResult::TimedOut | CallResult::Failed))
        .then_some(cursor)
    };
    let cursors = ids.iter().flat_map(|id| [Some(trace.calls[*id].called), ended(*id)]).flatten();
    let edge = |cursor: Cursor, time: Time| Edge {
        time_us: time.0,
        rank: cursors.clone().filter(|other| *other < cursor).count() as u32,
    };
    let shown = |&id: &CallId| {
        let call = &trace.calls[id];
        ClientCall {
            label: trace.exchange_label(id, call.outcome_at(violation.cursor), key),
            node: call.node.map(|node| trace.name(node).to_owned()),
            start: edge(call.called, call.start),
            end: ended(id).map(|cursor| edge(cursor, call.end)),
            conflicts: conflict.contains(&id),
        }
    };
    ids.iter().map(shown).collect()
}
