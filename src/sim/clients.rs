//! Clients: they find a node, hand it a request, and wait for the answer or their timeout.

use super::storage::Storage;
use super::{Action, Sim, Work, wire};
use crate::scenario::{Rate, Reads, Time};
use crate::trace::{CallId, CallResult, Event, KeyId, NodeId, Operation, Refusal, Value};
use raft::{RawNode, StateRole};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

/// The key that `load` writes a rising number to.
const LOAD_KEY: &str = "load";

#[derive(Default)]
pub(super) struct Clients {
    /// Every request ever made: entries and messages carry only its number.
    operations: Vec<Operation>,
    open: BTreeMap<CallId, Open>,
    /// Open calls that wait for somebody to lead.
    parked: BTreeSet<CallId>,
    /// Changes that a leader has decided on. A copy that the network makes is not asked again.
    decided: BTreeSet<CallId>,
    keys: Texts,
    texts: Texts,
    load: Option<Rate>,
    load_generation: u32,
    load_writes: u32,
}

struct Open {
    via: Option<NodeId>,
    /// The process that owes the answer, as a node and its life.
    at: Option<(NodeId, u32)>,
    /// Why the latest try failed, until there is another.
    refusal: Option<Refusal>,
}

impl Clients {
    pub fn count(&self) -> usize {
        self.operations.len()
    }

    pub fn operation(&self, call: CallId) -> &Operation {
        &self.operations[call as usize]
    }

    pub fn any_parked(&self) -> bool {
        !self.parked.is_empty()
    }

    pub fn waiting_at(&self, node: NodeId) -> impl Iterator<Item = CallId> {
        let is_here = move |open: &Open| open.at.is_some_and(|(at, _)| at == node);
        self.open.iter().filter(move |(_, open)| is_here(open)).map(|(call, _)| *call)
    }
}

impl Sim {
    pub fn key(&mut self, key: &str) -> KeyId {
        self.clients.keys.intern(key, || self.events.push(Event::KeyNamed(key.to_owned())))
    }

    pub fn value(&mut self, text: &str) -> Value {
        match text.parse::<u32>() {
            Ok(number) if number.to_string() == text => Value::Number(number),
            _ => Value::Text(self.label(text)),
        }
    }

    pub fn label(&mut self, text: &str) -> u32 {
        self.clients.texts.intern(text, || self.events.push(Event::TextNamed(text.to_owned())))
    }

    pub fn key_text(&self, key: KeyId) -> &str {
        &self.clients.keys.all[key as usize]
    }

    pub(super) fn write_text(&self, call: CallId) -> Option<(&str, String)> {
        let Operation::Put { key, value } = *self.operation(call) else { return None };
        Some((
            self.key_text(key),
            match value {
                Value::Number(number) => number.to_string(),
                Value::Text(text) => self.clients.texts.all[text as usize].clone(),
            },
        ))
    }

    pub fn operation(&self, call: CallId) -> &Operation {
        self.clients.operation(call)
    }

    pub fn is_open(&self, call: CallId) -> bool {
        self.clients.open.contains_key(&call)
    }

    /// Records a call that an embedding server's own client has made. The server answers it.
    pub fn open_call(&mut self, operation: Operation, node: NodeId) -> CallId {
        let call = self.note_call(operation, Some(node), false);
        self.events.push(Event::Submitted { call, node });
        call
    }

    fn note_call(&mut self, operation: Operation, via: Option<NodeId>, background: bool) -> CallId {
        let call = self.clients.count() as CallId;
        self.clients.operations.push(operation.clone());
        self.clients.open.insert(call, Open { via, at: None, refusal: None });
        self.events.push(Event::Called { operation, background });
        call
    }

    pub fn call(&mut self, operation: Operation, via: Option<NodeId>, background: bool) -> CallId {
        let call = self.note_call(operation, via, background);
        self.queue.push_distant(self.now + self.settings.request_timeout, Action::Deadline(call));
        // After whatever the statement has queued before it, such as a new node's boot.
        self.queue.push_immediate(Action::Retry(call));
        call
    }

    pub fn set_load(&mut self, rate: Option<Rate>) {
        self.clients.load = rate;
        self.clients.load_generation += 1;
        self.events.push(Event::Load(rate));
        self.schedule_load();
    }

    fn schedule_load(&mut self) {
        if let Some(rate) = self.clients.load {
            let generation = self.clients.load_generation;
            self.queue
                .push(self.now + rate.stretch(Time::from_secs(1)), Action::Load { generation });
        }
    }

    pub(super) fn write_load(&mut self, generation: u32) {
        if generation == self.clients.load_generation {
            self.clients.load_writes += 1;
            let (key, value) = (self.key(LOAD_KEY), Value::Number(self.clients.load_writes));
            self.call(Operation::Put { key, value }, None, true);
            self.schedule_load();
        }
    }

    fn leader(&self) -> Option<NodeId> {
        let rafts = (self.nodes.iter().enumerate())
            .filter_map(|(slot, node)| Some((slot, &node.process.as_ref()?.raw.raft)));
        let leaders = rafts.filter(|(_, raft)| raft.state == StateRole::Leader);
        leaders.min_by_key(|(_, raft)| Reverse(raft.term)).map(|(slot, _)| NodeId::from_slot(slot))
    }

    pub(super) fn route_parked(&mut self) {
        for call in std::mem::take(&mut self.clients.parked) {
            self.queue.push_immediate(Action::Retry(call));
        }
    }

    pub(super) fn route(&mut self, call: CallId) {
        let leader = self.leader();
        let Some(open) = self.clients.open.get_mut(&call) else {
            return;
        };
        open.refusal = None;
        let Some(node) = open.via.or(leader) else {
            self.clients.parked.insert(call);
            return;
        };
        open.at = Some((node, self.nodes[node.slot()].life));
        self.events.push(Event::Submitted { call, node });
        match self.nodes[node.slot()].is_running {
            true => self.work(node, Work::Submit(call)),
            false => self.answer(call, CallResult::Refused(Refusal::NodeDown)),
        }
    }

    pub(super) fn submit(&mut self, node: NodeId, call: CallId) {
        let reads_locally = self.settings.reads == Reads::Local;
        let may_retry = self.clients.open.get(&call).is_some_and(|open| open.via.is_none());
        let operation = self.clients.operation(call).clone();
        let process = self.process(node);
        let proposed = match operation {
            Operation::Put { .. } => process.raw.propose(Vec::new(), wire::call_bytes(call)),
            Operation::Get { local, .. } if local || reads_locally => {
                return self.read_now(node, call);
            }
            // raft-rs would drop this read without a word.
            Operation::Get { .. } if may_retry && !process.raw.raft.commit_to_current_term() => {
                return self.turn_away(call, Refusal::NothingCommittedYet);
            }
            Operation::Get { .. } => return process.raw.read_index(wire::call_bytes(call)),
            Operation::Delete(_) | Operation::GetRange(_) => {
                unreachable!("only an embedding server's own client asks for a range")
            }
            Operation::Change(change) => {
                let voters = process.seen.config.voters;
                let is_leader = process.raw.raft.state == StateRole::Leader;
                if is_leader
                    && ((voters | change.voters) - change.removed - change.learners).is_empty()
                {
                    return self.answer(call, CallResult::Refused(Refusal::LastVoter));
                }
                self.propose_change(node, call, |raw| {
                    raw.propose_conf_change(wire::call_bytes(call), wire::conf_change(&change))
                })
            }
        };
        if proposed.is_err() {
            let raft = &self.process(node).raw.raft;
            let refusal = match raft.state {
                StateRole::Leader if raft.lead_transferee.is_some() => Refusal::HandingOver,
                StateRole::Leader => Refusal::LeaderRemoved,
                _ => Refusal::NoLeader,
            };
            self.turn_away(call, refusal);
        }
    }

    /// raft-rs refuses a change by appending an empty entry in its place, and tells nobody.
    pub(super) fn propose_change(
        &mut self,
        node: NodeId,
        call: CallId,
        propose: impl FnOnce(&mut RawNode<Storage>) -> raft::Result<()>,
    ) -> raft::Result<()> {
        if self.clients.decided.contains(&call) {
            return Ok(());
        }
        let process = self.process(node);
        let refusal = match process.raw.raft.has_pending_conf() {
            true => Refusal::ChangePending,
            false if process.seen.config.is_joint() => Refusal::AlreadyJoint,
            false => Refusal::NotJoint,
        };
        propose(&mut process.raw)?;
        if let Some(appended) = process.raw.raft.raft_log.unstable_entries().last() {
            let is_refused = !wire::is_change(appended);
            self.clients.decided.insert(call);
            if is_refused {
                self.answer(call, CallResult::Refused(refusal));
            }
        }
        Ok(())
    }

    pub fn turn_away(&mut self, call: CallId, refusal: Refusal) {
        match self.clients.open.get_mut(&call) {
            Some(open) if open.via.is_none() => {
                (open.at, open.refusal) = (None, Some(refusal));
                self.queue.push(self.now + self.settings.heartbeat, Action::Retry(call));
            }
            _ => self.answer(call, CallResult::Refused(refusal)),
        }
    }

    pub(super) fn read_now(&mut self, node: NodeId, call: CallId) {
        if let Operation::Get { key, .. } = *self.clients.operation(call) {
            let write = self.process(node).store.get(key);
            let value = write.and_then(|write| match *self.clients.operation(write) {
                Operation::Put { value, .. } => Some(value),
                _ => None,
            });
            self.answer_from(node, call, CallResult::Read(value));
        }
    }

    /// Answers if the call is waiting for this very process.
    pub(super) fn answer_from(&mut self, node: NodeId, call: CallId, outcome: CallResult) {
        let process = Some((node, self.nodes[node.slot()].life));
        if self.clients.open.get(&call).is_some_and(|open| open.at == process) {
            self.answer(call, outcome);
        }
    }

    pub(super) fn give_up(&mut self, call: CallId) {
        if let Some(open) = self.clients.open.get(&call) {
            self.clients.parked.remove(&call);
            self.answer(call, open.refusal.map_or(CallResult::TimedOut, CallResult::Refused));
        }
    }

    pub fn answer(&mut self, call: CallId, outcome: CallResult) {
        if self.clients.open.remove(&call).is_some() {
            self.events.push(Event::Answered { call, outcome });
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
