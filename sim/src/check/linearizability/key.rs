//! Turns the calls on one key into the reads and writes of a register.

use super::register::{Judgement, Read, Register};
use crate::trace::{Call, CallId, CallResult, KeyId, Operation, Trace, Value};

pub(super) enum Key {
    /// The key has not been read. Writes alone are always linearizable, so they are only listed.
    Unread(Vec<CallId>),
    Read(Box<Register>),
    /// The key has been reported as violated or as not judged, and is checked no further.
    Closed,
}

impl Key {
    /// Records that a call has begun. Returns whether it went into a register.
    pub fn called(&mut self, id: CallId, trace: &Trace) -> bool {
        match self {
            Key::Unread(calls) => calls.push(id),
            Key::Read(register) => begin_write(register, id, trace),
            Key::Closed => {}
        }
        matches!(self, Key::Read(_))
    }

    pub fn forget(&mut self, id: CallId) {
        if let Key::Unread(calls) = self
            && let Ok(place) = calls.binary_search(&id)
        {
            calls.remove(place);
        }
    }

    /// Builds the register if this answer is the key's first read. Returns how many writes it put
    /// into the register.
    pub fn prepare_for(&mut self, id: CallId, inherited: Option<CallId>, trace: &Trace) -> u64 {
        let Key::Unread(calls) = self else { return 0 };
        if !has_read(&trace.calls[id]) {
            return 0;
        }
        let first = inherited.and_then(|write| written(&trace.calls[write])).flatten();
        let (mut register, mut count) = (Box::new(Register::holding(first)), 0);
        for write in readable_writes(calls, trace) {
            let outcome = trace.calls[write].answer.filter(|_| write != id);
            if !matches!(outcome, Some((_, CallResult::Refused(_)))) {
                count += 1;
                begin_write(&mut register, write, trace);
            }
            if let Some((finish, CallResult::Done)) = outcome {
                register.finish_write(write, finish);
            }
        }
        *self = Key::Read(register);
        count
    }

    pub fn answered(
        &mut self,
        id: CallId,
        key: KeyId,
        trace: &Trace,
        budget: &mut u64,
    ) -> Judgement {
        let Key::Read(register) = self else { return Judgement::Fits };
        let judgement = settle(register, id, key, trace, budget);
        if judgement != Judgement::Fits {
            *self = Key::Closed;
        }
        judgement
    }
}

/// What the call leaves in the key, if it is a write.
fn written(call: &Call) -> Option<Option<Value>> {
    match call.operation {
        Operation::Put { value, .. } => Some(Some(value)),
        Operation::Delete(_) => Some(None),
        _ => None,
    }
}

fn has_read(call: &Call) -> bool {
    match call.answer {
        Some((_, CallResult::Read(_))) => true,
        Some((_, CallResult::Done)) => call.operation.range().is_some(),
        _ => false,
    }
}

/// The writes that a read could still return. It leaves out those that were certainly overwritten
/// long before the first read began, or that read would take seconds to check after a long load.
fn readable_writes<'a>(calls: &'a [CallId], trace: &'a Trace) -> impl Iterator<Item = CallId> + 'a {
    /// This many older writes are kept, so that a stale read can be shown with the write it saw.
    const SPARED: usize = 20_000;
    let is_put = |id: &&CallId| matches!(trace.calls[**id].operation, Operation::Put { .. });
    let done_by = |id: CallId, cursor| trace.calls[id].outcome_at(cursor) == Some(CallResult::Done);
    let (before, rest) = calls.split_at(calls.iter().take_while(is_put).count());
    let first_read = rest.first().map_or(0, |read| trace.calls[*read].called);
    let overwriter = before.iter().rev().skip(SPARED).find(|id| done_by(**id, first_read));
    let overwritten_by = overwriter.map_or(0, |id| trace.calls[*id].called);
    let writes = calls.iter().copied().filter(|id| written(&trace.calls[*id]).is_some());
    writes.filter(move |id| !done_by(*id, overwritten_by))
}

fn begin_write(register: &mut Register, id: CallId, trace: &Trace) {
    if let Some(value) = written(&trace.calls[id]) {
        register.begin_write(id, value, trace.calls[id].called);
    }
}

/// A write that timed out stays open for ever: it may take effect at any later time, or never.
fn settle(
    register: &mut Register,
    id: CallId,
    key: KeyId,
    trace: &Trace,
    budget: &mut u64,
) -> Judgement {
    let call = &trace.calls[id];
    let Some((finish, outcome)) = call.answer else { return Judgement::Fits };
    let found = has_read(call).then(|| trace.calls.found(id, key));
    let judgement = match (written(call), outcome) {
        // A delete that finds no key has written nothing, and counts only as a read.
        (Some(value), CallResult::Done) if found == Some(None) => {
            register.withdraw_write(id, value, budget)
        }
        (Some(value), CallResult::Refused(_)) => register.withdraw_write(id, value, budget),
        (Some(_), CallResult::Done) => register.finish_write(id, finish),
        _ => Judgement::Fits,
    };
    match found {
        Some(value) if judgement == Judgement::Fits => {
            register.read(Read { id, value, start: call.called, finish }, budget)
        }
        _ => judgement,
    }
}
