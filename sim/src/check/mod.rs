//! Raft's safety properties, judged event by event from the trace alone.

mod durability;
mod election_safety;
mod leader_completeness;
mod linearizability;
mod log_matching;
mod recorded;
mod state_machine_safety;

use crate::scenario::{Keyword, Time, ViolationKind};
use crate::trace::{
    CallId, CallResult, Cursor, Event, Index, KeyId, Message, NodeId, NodeSet, Operation, Scope,
    ServerEvent, Trace, grown,
};
pub(crate) use leader_completeness::LogInTerm;
use linearizability::Registers;

#[derive(Clone, Debug, PartialEq)]
pub struct Violation {
    pub kind: ViolationKind,
    pub time: Time,
    pub cursor: Cursor,
    pub breach: Breach,
}

/// What broke, and where to look.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Breach {
    pub message: String,
    pub nodes: NodeSet,
    pub entry: Option<Index>,
    /// The few calls that fit no order, and the key on which they do not.
    pub calls: Vec<CallId>,
    pub key: Option<KeyId>,
}

/// Something that a checker has skipped, so that its silence does not mean that the property holds.
#[derive(Clone, Debug, PartialEq)]
pub struct Skip {
    pub kind: ViolationKind,
    /// Where it first happened.
    pub cursor: Cursor,
    pub reason: String,
}

/// What a checker makes of an event, unless that is "holds".
enum Ruling {
    Violated(Breach),
    NotJudged(String),
}

#[derive(Default)]
pub struct Checkers {
    /// The first of each kind.
    pub violations: Vec<Violation>,
    /// One for each kind and reason.
    pub skips: Vec<Skip>,
    /// By lineage. A plain cluster has just one.
    histories: Vec<History>,
    /// The lineage that first carried out a call on a key.
    first_to_serve: Option<u32>,
    /// By kind, the checkers that a recording rules out.
    is_off: [bool; ViolationKind::ALL.len()],
}

#[derive(Default)]
struct History {
    leaders: election_safety::Leaders,
    commits: leader_completeness::Commits,
    applied: state_machine_safety::Applied,
    durable: durability::Durable,
    /// Among servers, from the moment that it first serves clients.
    registers: Option<Registers>,
}

const SEVERAL_CLUSTERS: &str = "Clients were served by more than one cluster. Each was judged \
    alone, and not against what another had acknowledged.";

impl Checkers {
    /// For any event but traffic. `trace` already holds `event`.
    #[inline(always)]
    pub fn observe(&mut self, event: &Event, trace: &Trace) {
        use ViolationKind as Kind;
        match *event {
            Event::Appended { node, index, .. } => {
                self.check(Kind::StateMachineSafety, node, trace, |_| {
                    state_machine_safety::rewritten(node, index, trace)
                });
                self.check(Kind::LogMatching, node, trace, |_| log_matching::appended(node, trace));
            }
            Event::Committed { node, .. } => {
                self.check(Kind::Durability, node, trace, |it| it.durable.committed(node, trace));
                self.check(Kind::LeaderCompleteness, node, trace, |it| {
                    it.commits.committed(node, trace)
                });
            }
            Event::Applied { node, index, entry, .. } => {
                self.check(Kind::StateMachineSafety, node, trace, |it| {
                    it.applied.applied(node, index, entry, trace)
                });
            }
            _ => self.observe_rarer(event, trace),
        }
    }

    #[inline(never)]
    fn observe_rarer(&mut self, event: &Event, trace: &Trace) {
        use ViolationKind as Kind;
        match *event {
            Event::StateChanged { node, .. } if trace.state[node].is_leader() => {
                self.check(Kind::ElectionSafety, node, trace, |it| it.leaders.elected(node, trace));
                self.check(Kind::LeaderCompleteness, node, trace, |it| {
                    it.commits.elected(node, trace)
                });
            }
            Event::StateChanged { node, .. } if !trace.state[node].is_running() => {
                self.history(node, trace).leaders.ended(node, trace);
            }
            Event::Truncated { node, last } => {
                self.check(Kind::StateMachineSafety, node, trace, |_| {
                    state_machine_safety::rewritten(node, last + 1, trace)
                });
            }
            Event::Configured { node, .. } => {
                self.history(node, trace).durable.configured(node, trace)
            }
            Event::Process { node, .. } => self.history(node, trace).durable.note_disk(node, trace),
            Event::Server(ref event) => {
                if let ServerEvent::Serving { node, is_serving: true } = **event {
                    self.begin_serving(node, trace);
                }
            }
            Event::SkippedTo { node, .. } => {
                self.check(Kind::LogMatching, node, trace, |_| log_matching::appended(node, trace));
            }
            Event::Called { .. } | Event::Answered { .. }
                if self.is_off[Kind::Linearizability as usize] => {}
            Event::Called { .. } => self.called(trace),
            Event::Answered { call, outcome } => self.answered(call, outcome, trace),
            Event::Unjudged { ref scope, ref reason } => self.unjudged(scope, reason, trace),
            _ => {}
        }
    }

    #[inline]
    pub fn observe_sent(&mut self, message: &Message) {
        for history in &mut self.histories {
            history.leaders.sent(message);
        }
    }

    /// How many calls the linearizability checker holds on to.
    pub fn judged_calls(&self) -> u64 {
        self.histories.iter().flat_map(|it| &it.registers).map(|registers| registers.judged).sum()
    }

    #[inline]
    fn history(&mut self, node: NodeId, trace: &Trace) -> &mut History {
        grown(&mut self.histories, trace.state[node].lineage as usize)
    }

    #[inline]
    fn check(
        &mut self,
        kind: ViolationKind,
        node: NodeId,
        trace: &Trace,
        checker: impl FnOnce(&mut History) -> Option<Breach>,
    ) {
        if !self.is_off[kind as usize]
            && let Some(breach) = checker(self.history(node, trace))
        {
            self.rule(kind, Ruling::Violated(breach), trace);
        }
    }

    #[cold]
    fn rule(&mut self, kind: ViolationKind, ruling: Ruling, trace: &Trace) {
        let (time, cursor) = (trace.state.time, trace.state.cursor);
        match ruling {
            Ruling::Violated(breach) => {
                if self.violations.iter().all(|known| known.kind != kind) {
                    self.violations.push(Violation { kind, time, cursor, breach });
                }
            }
            Ruling::NotJudged(reason) => {
                if self.skips.iter().all(|known| known.kind != kind || known.reason != reason) {
                    self.skips.push(Skip { kind, cursor, reason });
                }
            }
        }
    }

    fn begin_serving(&mut self, node: NodeId, trace: &Trace) {
        let registers = &mut self.history(node, trace).registers;
        registers.get_or_insert_with(|| Registers::inheriting(node, trace));
    }

    fn called(&mut self, trace: &Trace) {
        if !trace.state.has_servers() {
            self.history(NodeId(0), trace).registers.get_or_insert_default();
        }
        let call = trace.calls.all.len() as CallId - 1;
        for History { registers, durable, .. } in &mut self.histories {
            if let Some(registers) = registers {
                registers.called(call, durable.highest_commit(), trace);
            }
        }
    }

    fn answered(&mut self, call: CallId, outcome: CallResult, trace: &Trace) {
        let is_served = matches!(outcome, CallResult::Done | CallResult::Read(_));
        let server = trace.calls[call].node.filter(|_| is_served);
        let serving = server.map(|node| trace.state[node].lineage);
        let mut rulings = Vec::new();
        for (lineage, history) in (0..).zip(&mut self.histories) {
            let Some(registers) = &mut history.registers else { continue };
            if serving.is_none_or(|serving| serving == lineage) {
                registers.answered(call, trace, &mut rulings);
            } else {
                registers.answered_elsewhere(call, trace);
            }
        }
        if let Some((node, lineage)) = server.zip(serving)
            && trace.state.has_servers()
            && !matches!(trace.calls[call].operation, Operation::Change(_))
        {
            // A server may answer a call before it has announced that it serves clients.
            self.begin_serving(node, trace);
            if *self.first_to_serve.get_or_insert(lineage) != lineage {
                rulings.push(Ruling::NotJudged(SEVERAL_CLUSTERS.to_owned()));
            }
        }
        for ruling in rulings {
            self.rule(ViolationKind::Linearizability, ruling, trace);
        }
    }

    fn unjudged(&mut self, scope: &Scope, reason: &str, trace: &Trace) {
        if let Scope::Keys(range) = scope {
            for registers in self.histories.iter_mut().flat_map(|it| &mut it.registers) {
                registers.give_up(range, trace);
            }
        }
        for &kind in ViolationKind::ALL {
            if *scope == Scope::History || kind == ViolationKind::Linearizability {
                self.rule(kind, Ruling::NotJudged(reason.to_owned()), trace);
            }
        }
    }
}
