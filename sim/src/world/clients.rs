//! Clients: they find a node, hand it a request, and wait for the answer or their timeout.

use super::scheduler::{Action, Scheduler};
use crate::scenario::{Bytes, Rate, Settings, Time};
use crate::trace::{CallId, CallResult, Event, KeyId, NodeId, Operation, Refusal, Value};
use std::collections::{BTreeMap, BTreeSet};

/// The key that `load` writes a rising number to.
const LOAD_KEY: &str = "load";

#[derive(Default)]
pub(super) struct Clients {
    timeout: Time,
    /// How long a client that was turned away waits before it tries again.
    retry_after: Time,
    /// Every request ever made.
    operations: Vec<Operation>,
    open: BTreeMap<CallId, Open>,
    /// Open calls that wait for somebody to lead.
    parked: BTreeSet<CallId>,
    decided: BTreeSet<CallId>,
    keys: Texts,
    texts: Texts,
    load: Option<Rate>,
    /// Of each of those writes, if it is not the usual one.
    pub load_size: Option<Bytes>,
    load_generation: u32,
    load_writes: u32,
}

struct Open {
    via: Option<NodeId>,
    /// The process that owes the answer, as a node and its life.
    at: Option<(NodeId, u32)>,
    /// Why the latest try failed, until there is another.
    refusal: Option<Refusal>,
    began: Time,
}

impl Clients {
    pub fn new(settings: &Settings) -> Clients {
        let (timeout, retry_after) = (settings.request_timeout, settings.heartbeat);
        Clients { timeout, retry_after, ..Clients::default() }
    }

    pub fn count(&self) -> usize {
        self.operations.len()
    }

    #[inline]
    pub fn operation(&self, call: CallId) -> &Operation {
        &self.operations[call as usize]
    }

    /// `None` unless the call is a `put`.
    pub fn written_key(&self, call: CallId) -> Option<KeyId> {
        match self.operations.get(call as usize)? {
            Operation::Put { key, .. } => Some(*key),
            _ => None,
        }
    }

    /// The node that the client would go to now.
    pub fn destination(&self, call: CallId, leader: Option<NodeId>) -> Option<NodeId> {
        self.open.get(&call)?.via.or(leader)
    }

    /// The node that owes the answer.
    pub fn handed_to(&self, call: CallId) -> Option<NodeId> {
        self.open.get(&call)?.at.map(|(node, _)| node)
    }

    pub fn any_parked(&self) -> bool {
        !self.parked.is_empty()
    }

    pub fn is_open(&self, call: CallId) -> bool {
        self.open.contains_key(&call)
    }

    pub fn may_retry(&self, call: CallId) -> bool {
        self.open.get(&call).is_some_and(|open| open.via.is_none())
    }

    pub fn is_at(&self, call: CallId, node: NodeId, life: u32) -> bool {
        self.open.get(&call).is_some_and(|open| open.at == Some((node, life)))
    }

    pub fn waiting_at(&self, node: NodeId) -> impl Iterator<Item = CallId> {
        let is_here = move |open: &Open| open.at.is_some_and(|(at, _)| at == node);
        self.open.iter().filter(move |(_, open)| is_here(open)).map(|(call, _)| *call)
    }

    pub fn mark_decided(&mut self, call: CallId) {
        self.decided.insert(call);
    }

    pub fn is_decided(&self, call: CallId) -> bool {
        self.decided.contains(&call)
    }

    pub fn key(&mut self, scheduler: &mut Scheduler, key: &str) -> KeyId {
        self.keys.intern(key, || scheduler.record(Event::KeyNamed(key.to_owned())))
    }

    pub fn label(&mut self, scheduler: &mut Scheduler, text: &str) -> u32 {
        self.texts.intern(text, || scheduler.record(Event::TextNamed(text.to_owned())))
    }

    pub fn key_text(&self, key: KeyId) -> &str {
        &self.keys.all[key as usize]
    }

    pub fn value_text(&self, value: Value) -> String {
        match value {
            Value::Number(number) => number.to_string(),
            Value::Text(text) => self.texts.all[text as usize].clone(),
        }
    }

    pub fn open(
        &mut self,
        scheduler: &mut Scheduler,
        operation: Operation,
        node: NodeId,
    ) -> CallId {
        let call = self.note_call(scheduler, operation, Some(node), false);
        scheduler.record(Event::Submitted { call, node });
        call
    }

    pub fn call(
        &mut self,
        scheduler: &mut Scheduler,
        operation: Operation,
        via: Option<NodeId>,
        background: bool,
    ) -> CallId {
        let call = self.note_call(scheduler, operation, via, background);
        scheduler.much_later(scheduler.now + self.timeout, Action::Deadline(call));
        // Queue the call, so that it comes after what the statement has queued already, such as a
        // new node's boot.
        scheduler.at_once(Action::Retry(call));
        call
    }

    fn note_call(
        &mut self,
        scheduler: &mut Scheduler,
        operation: Operation,
        via: Option<NodeId>,
        background: bool,
    ) -> CallId {
        let call = self.count() as CallId;
        self.operations.push(operation.clone());
        self.open.insert(call, Open { via, at: None, refusal: None, began: scheduler.now });
        scheduler.record(Event::Called { operation, background });
        call
    }

    pub fn set_load(&mut self, scheduler: &mut Scheduler, rate: Option<Rate>) {
        self.load = rate;
        self.load_generation += 1;
        scheduler.record(Event::Load(rate));
        self.schedule_load(scheduler);
    }

    fn schedule_load(&self, scheduler: &mut Scheduler) {
        if let Some(rate) = self.load {
            let next = scheduler.now + rate.stretch(Time::from_secs(1));
            scheduler.at(next, Action::Load { generation: self.load_generation });
        }
    }

    /// `None` if that load has ended.
    pub fn write_load(&mut self, scheduler: &mut Scheduler, generation: u32) -> Option<CallId> {
        if generation != self.load_generation {
            return None;
        }
        self.load_writes += 1;
        let (key, value) = (self.key(scheduler, LOAD_KEY), Value::Number(self.load_writes));
        let call = self.call(scheduler, Operation::Put { key, value }, None, true);
        self.schedule_load(scheduler);
        Some(call)
    }

    pub fn retry_parked(&mut self, scheduler: &mut Scheduler) {
        for call in std::mem::take(&mut self.parked) {
            scheduler.at_once(Action::Retry(call));
        }
    }

    /// The node that the client goes to now. `None` if it has given up, or waits for a leader.
    pub fn route(
        &mut self,
        scheduler: &mut Scheduler,
        call: CallId,
        leader: Option<NodeId>,
    ) -> Option<NodeId> {
        let open = self.open.get_mut(&call)?;
        open.refusal = None;
        let Some(node) = open.via.or(leader) else {
            self.parked.insert(call);
            return None;
        };
        open.at = Some((node, scheduler.life(node)));
        scheduler.record(Event::Submitted { call, node });
        Some(node)
    }

    /// The client hears of it after `delay`.
    pub fn turn_away(
        &mut self,
        scheduler: &mut Scheduler,
        call: CallId,
        refusal: Refusal,
        delay: Time,
    ) {
        match self.open.get_mut(&call) {
            Some(open) if open.via.is_none() => {
                (open.at, open.refusal) = (None, Some(refusal));
                scheduler.at(scheduler.now + delay + self.retry_after, Action::Retry(call));
            }
            _ => self.answer(scheduler, call, CallResult::Refused(refusal), delay),
        }
    }

    pub fn give_up(&mut self, scheduler: &mut Scheduler, call: CallId) {
        if let Some(open) = self.open.get(&call) {
            self.parked.remove(&call);
            let result = open.refusal.map_or(CallResult::TimedOut, CallResult::Refused);
            self.answer(scheduler, call, result, Time::ZERO);
        }
    }

    /// The answer takes `delay` to reach the client, which may give up meanwhile.
    pub fn answer(
        &mut self,
        scheduler: &mut Scheduler,
        call: CallId,
        outcome: CallResult,
        delay: Time,
    ) {
        let Some(open) = self.open.remove(&call) else { return };
        let (arrival, deadline) = (scheduler.now + delay, open.began + self.timeout);
        if delay == Time::ZERO {
            scheduler.record(Event::Answered { call, outcome });
        } else if arrival < deadline {
            scheduler.at(arrival, Action::Reply(call, outcome));
        } else {
            scheduler.at(deadline, Action::Reply(call, CallResult::TimedOut));
        }
    }
}

/// Texts, numbered in the order first seen.
#[derive(Default)]
struct Texts {
    numbers: BTreeMap<String, u32>,
    all: Vec<String>,
}

impl Texts {
    fn intern(&mut self, text: &str, on_new: impl FnOnce()) -> u32 {
        self.numbers.get(text).copied().unwrap_or_else(|| {
            on_new();
            self.numbers.insert(text.to_owned(), self.all.len() as u32);
            self.all.push(text.to_owned());
            self.all.len() as u32 - 1
        })
    }
}
