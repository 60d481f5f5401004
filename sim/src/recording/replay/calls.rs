//! Clients' calls and their answers.

use super::Playing;
use crate::recording::{Answer, Text};
use crate::story::recorded;
use crate::trace::{CallId, CallResult, Event, KeyId, NodeId, Operation, Refusal, Value};
use std::collections::BTreeMap;

#[derive(Default)]
pub(super) struct Known {
    /// The calls that have no answer yet, by the recording's IDs.
    open: BTreeMap<u64, CallId>,
    keys: BTreeMap<u32, KeyId>,
}

impl Playing<'_> {
    /// Begins a call. If an earlier call with the same ID has no answer, it stays open for ever.
    pub(super) fn call(&mut self, id: u64, node: Option<NodeId>, key: Text, value: Option<Text>) {
        let key = self.key(key);
        let operation = match value {
            Some(value) => Operation::Put { key, value: self.value(value) },
            None => Operation::Get { key, local: false },
        };
        let call = self.trace.calls.all.len() as CallId;
        self.replay.calls.open.insert(id, call);
        self.judge(Event::Called { operation, background: false }, None);
        if let Some(node) = node {
            self.record(Event::Submitted { call, node });
        }
    }

    pub(super) fn answer(&mut self, id: u64, answer: Answer, is_told: bool) {
        let Some(call) = self.replay.calls.open.remove(&id) else { return };
        let is_write = matches!(self.trace.calls[call].operation, Operation::Put { .. });
        let outcome = match answer {
            Answer::Done | Answer::Read(_) if is_write => CallResult::Done,
            Answer::Read(value) => CallResult::Read(value.map(|value| self.value(value))),
            Answer::Refused => CallResult::Refused(Refusal::ByServer),
            // A read that is recorded as done, but without its result, tells the checker nothing.
            Answer::Done | Answer::Unknown => CallResult::Failed,
        };
        if is_told && !self.story.is_abridged() {
            self.story.add(recorded::answered(self.replay.time, call, outcome, self.trace));
        }
        self.judge(Event::Answered { call, outcome }, None);
    }

    fn key(&mut self, key: Text) -> KeyId {
        let next = self.replay.calls.keys.len() as KeyId;
        let id = *self.replay.calls.keys.entry(key.0).or_insert(next);
        if id == next {
            self.record(Event::KeyNamed(self.replay.recording.text(key).to_owned()));
        }
        id
    }

    fn value(&mut self, value: Text) -> Value {
        Value::Text(self.label(Some(value)))
    }
}
