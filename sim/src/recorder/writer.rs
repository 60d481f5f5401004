//! Turns the events of a trace into the lines of a recording.

use super::line::{Line, Written};
use crate::scenario::{Keyword, ViolationKind};
use crate::trace::{
    CallId, CallResult, Config, Entry, Event, Index, MessageId, NodeId, NodeSet, Operation,
    Payload, Position, ProcessStatus, RaftState, Scope, State, Term, Trace, Value, grown,
};
use std::collections::{BTreeMap, BTreeSet};

/// Stands for a client whose call has reached no node.
const CLIENT: &str = "client";
const DELETES: &str = "The run deletes keys, which a recording cannot show.";

/// Where lines go, and the run just after the event that they are about.
pub(super) struct Output<'a> {
    pub trace: &'a Trace,
    pub state: &'a State,
    pub bytes: &'a mut Vec<u8>,
}

impl Output<'_> {
    pub fn line(&mut self, node: NodeId, event: Written) {
        self.line_of(Some(node), event);
    }

    fn line_of(&mut self, node: Option<NodeId>, event: Written) {
        let node = node.map_or(CLIENT, |node| self.trace.name(node));
        let line = Line { t_us: self.state.time.0, node, event };
        serde_json::to_writer(&mut *self.bytes, &line).expect("a line has only texts and numbers");
        self.bytes.push(b'\n');
    }

    /// Writes an `append` event. Two entries get the same `data` exactly if their contents are
    /// equal.
    fn append(&mut self, node: NodeId, index: Index, entry: Entry) {
        let data = match entry.payload {
            Payload::Call(call) => format!("{} (call {call})", self.trace.call_label(call)),
            Payload::Labelled { text, .. } => self.trace.calls.value(Value::Text(text)),
            _ => self.trace.entry_label(entry),
        };
        self.line(node, Written::Append { index, term: entry.term, data });
    }

    fn give_up_on_calls(&mut self, reason: &str) {
        let kind = ViolationKind::Linearizability.word();
        self.line(NodeId(0), Written::Unjudged { kind, reason });
    }
}

/// What the recording has said of one node so far.
#[derive(Default)]
struct Said {
    is_paused: bool,
    raft_state: Option<RaftState>,
    log: Position,
    disk: Option<Position>,
    commit: Index,
    config: Config,
    lineage: u32,
}

#[derive(Default)]
pub(super) struct Writer {
    nodes: Vec<Said>,
    calls: CallId,
    /// The calls that have been written and have yet to return, each with the node on its line.
    open_calls: BTreeMap<CallId, Option<NodeId>>,
    /// Messages that a statement duplicated while their sender was down. No node sent them, so the
    /// recording leaves them out.
    unwritten: BTreeSet<MessageId>,
}

impl Writer {
    fn said(&mut self, node: NodeId) -> &mut Said {
        grown(&mut self.nodes, node.slot())
    }

    pub fn write(&mut self, event: &Event, out: &mut Output) {
        let (trace, state) = (out.trace, out.state);
        let names = |nodes: NodeSet| nodes.iter().map(|node| trace.name(node)).collect();
        match *event {
            Event::Sent { id, message, .. } if state[message.from].status == ProcessStatus::Up => {
                let (to, r#type) = (trace.name(message.to), message.kind.word());
                out.line(message.from, Written::Send { id, to, r#type, term: message.term });
            }
            Event::Sent { id, .. } => _ = self.unwritten.insert(id),
            Event::Delivered(id) if !self.unwritten.remove(&id) => {
                if let Some((flight, _)) = state.landed {
                    out.line(flight.message.to, Written::Receive { id });
                }
            }
            Event::StateChanged { node, raft_state } => {
                let RaftState { term, role, vote, leader, .. } = raft_state;
                let new = Some(RaftState::new(role, term, vote, leader));
                if std::mem::replace(&mut self.said(node).raft_state, new) != new {
                    let [vote, leader] = [vote, leader].map(|it| Some(trace.name(it?)));
                    out.line(node, Written::State { term, role: role.word(), vote, leader });
                }
            }
            Event::Configured { node, config } => {
                let config = Config { index: 0, ..config };
                if std::mem::replace(&mut self.said(node).config, config) != config {
                    let [voters, outgoing, learners] =
                        [config.voters, config.outgoing, config.learners].map(names);
                    out.line(node, Written::Members { voters, outgoing, learners });
                }
            }
            Event::Appended { node, index, entry } => {
                self.said(node).log = state[node].log.last;
                out.append(node, index, entry);
            }
            Event::Truncated { node, .. } => self.catch_up_log(node, out),
            Event::Synced { node, .. } => {
                self.catch_up_log(node, out);
                self.catch_up_disk(node, out);
            }
            Event::Committed { node, index } => {
                if std::mem::replace(&mut self.said(node).commit, index) != index {
                    out.line(node, Written::Commit { index });
                }
            }
            Event::Applied { node, index, .. } => out.line(node, Written::Apply { index }),
            Event::SnapshotTaken { node, index, .. } => {
                let term = trace.logs.term(trace.logs.ancestor(state[node].log.last, index));
                out.line(node, Written::Snapshot { index, term });
            }
            Event::SnapshotInstalled { node, index, term } => {
                self.write_snapshot(node, index, term, out);
            }
            Event::Process { node, status } => self.write_process(node, status, out),
            Event::Wiped { node } | Event::Mounted { node } => {
                let said = self.said(node);
                if said.log.index > 0 || said.raft_state.is_some_and(|state| state.term > 0) {
                    *said = Said { lineage: said.lineage, ..Said::default() };
                    out.line(node, Written::Wipe);
                }
            }
            Event::Lineage { node, lineage } => {
                if std::mem::replace(&mut self.said(node).lineage, lineage) != lineage {
                    out.line(node, Written::Cluster { id: lineage });
                }
            }
            Event::Called { ref operation, .. } => self.write_call(operation, out),
            Event::Answered { call, outcome } => self.write_return(call, outcome, out),
            Event::Unjudged { scope: Scope::Keys(_), ref reason } => out.give_up_on_calls(reason),
            _ => {}
        }
    }

    fn write_snapshot(&mut self, node: NodeId, index: Index, term: Term, out: &mut Output) {
        let (logs, state) = (&out.trace.logs, &out.state[node]);
        let holds = |said: &Said| logs.find_in(said.log, index, term).is_some();
        // A restored disk may have the only copy of the entries that its snapshot covers. If so,
        // write those entries first.
        let is_shown = self.nodes.iter().any(|said| said.lineage == state.lineage && holds(said));
        if !is_shown && state.commit == 0 {
            self.catch_up_log(node, out);
        }
        out.line(node, Written::Snapshot { index, term });
        if !holds(self.said(node)) {
            self.said(node).log = state.log.last;
        }
        self.catch_up_log(node, out);
    }

    fn write_process(&mut self, node: NodeId, status: ProcessStatus, out: &mut Output) {
        let said = self.said(node);
        let was_paused = std::mem::replace(&mut said.is_paused, status == ProcessStatus::Paused);
        let event = match status {
            ProcessStatus::Up if was_paused => return out.line(node, Written::Resume),
            ProcessStatus::Paused => return out.line(node, Written::Pause),
            ProcessStatus::Up => Written::Start,
            ProcessStatus::Stopped => Written::Stop,
            _ => Written::Crash,
        };
        // A reader forgets a node's role and commit index between processes, so write them again.
        (said.raft_state, said.commit) = (None, 0);
        out.line(node, event);
        self.catch_up_log(node, out);
        self.catch_up_disk(node, out);
    }

    /// Writes a `sync` event if needed. Even an empty disk gets one, because a node with no `sync`
    /// event is assumed to lose nothing in a crash.
    fn catch_up_disk(&mut self, node: NodeId, out: &mut Output) {
        let disk = out.state[node].disk.last;
        if self.said(node).disk.replace(disk) != Some(disk) {
            out.line(node, Written::Sync { index: disk.index, term: out.trace.logs.term(disk) });
        }
    }

    /// Writes how the log has changed without an append, as it does when a crash loses its end.
    fn catch_up_log(&mut self, node: NodeId, out: &mut Output) {
        let (logs, last) = (&out.trace.logs, out.state[node].log.last);
        let said = std::mem::replace(&mut self.said(node).log, last);
        if said == last {
            return;
        }
        let shared = logs.shared(said, last);
        if shared == last.index {
            out.line(node, Written::Truncate { index: shared + 1 });
        }
        for index in shared + 1..=last.index {
            let entry = logs.entry(logs.ancestor(last, index)).expect("a log has no gaps");
            out.append(node, index, entry);
        }
    }

    fn write_call(&mut self, operation: &Operation, out: &mut Output) {
        let (id, calls) = (self.calls, &out.trace.calls);
        self.calls += 1;
        let (op, key, value) = match *operation {
            Operation::Put { key, value } => ("put", key, Some(calls.value(value))),
            Operation::Get { key, .. } => ("get", key, None),
            Operation::Delete(_) => return out.give_up_on_calls(DELETES),
            Operation::GetRange(_) | Operation::Change(_) => return,
        };
        self.open_calls.insert(id, calls[id].node);
        out.line_of(calls[id].node, Written::Call { id, op, key: calls.key(key), value });
    }

    fn write_return(&mut self, id: CallId, outcome: CallResult, out: &mut Output) {
        let Some(node) = self.open_calls.remove(&id) else { return };
        let (result, value) = match outcome {
            CallResult::Done => ("ok", None),
            CallResult::Read(value) => ("ok", value.map(|it| out.trace.calls.value(it))),
            CallResult::Refused(_) => ("refused", None),
            CallResult::TimedOut | CallResult::Failed => ("unknown", None),
        };
        out.line_of(node, Written::Return { id, result, value });
    }
}
