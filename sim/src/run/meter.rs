//! Holds a run to its limits. Work and memory are counted, never measured, so that a scenario
//! reaches a limit at the same place on every machine.

use super::{Run, Wait};
use crate::limits;
use crate::scenario::Time;
use crate::trace::{Event, ServerEvent, State};

/// An audit takes a pass over the nodes, so there is one in this many steps.
const STEPS_PER_AUDIT: u64 = 1_024;
/// Recording, copying or searching this many items takes about as long as a usual step.
const ITEMS_PER_STEP: usize = 16;
pub(super) const BYTES_PER_ITEM: usize = 64;

// What each thing takes in memory on 64 bits, with the slack of the collections that hold it.
const CALL_BYTES: u64 = 160;
const JUDGED_CALL_BYTES: u64 = 200;
const LOG_ENTRY_BYTES: u64 = 360;
const CARRIED_ENTRY_BYTES: u64 = 220;
const WAITING_BYTES: u64 = 600;
const KEY_BYTES: u64 = 48;
const STATE_CHANGE_BYTES: u64 = 48;

#[derive(Default)]
pub(super) struct Meter {
    next_audit: u64,
    /// What the trace and the host never let go of, beside calls.
    kept_bytes: u64,
    /// The time and the statement at the latest audit, and the step at which they were first seen.
    instant: ((Time, usize), u64),
}

impl Meter {
    /// How many more items than one an event stands for, if it is no traffic.
    #[inline]
    pub fn weigh(&mut self, event: &Event, after: &State) -> usize {
        match event {
            Event::StateChanged { .. } => {
                self.kept_bytes += STATE_CHANGE_BYTES;
                after.nodes.len()
            }
            Event::Links(_) | Event::Process { .. } => after.nodes.len().pow(2) / 4,
            Event::StoreLoaded { store, .. } => store.len(),
            Event::Holds(holds) => holds.len(),
            Event::Logged { text, .. } => ITEMS_PER_STEP + text.len() / BYTES_PER_ITEM,
            Event::Server(event) => {
                let bytes = postcard::experimental::serialized_size(event).unwrap_or(0);
                if matches!(
                    **event,
                    ServerEvent::Printed { .. }
                        | ServerEvent::Exited { .. }
                        | ServerEvent::Typed { .. }
                        | ServerEvent::Entered { .. }
                        | ServerEvent::Launched { .. }
                ) {
                    self.kept_bytes += 2 * bytes as u64;
                }
                bytes / BYTES_PER_ITEM
            }
            _ => 0,
        }
    }
}

impl Run {
    /// How much work has been done, in the steps that [`Run::advance`] is given.
    pub fn steps(&self) -> u64 {
        self.steps_taken
    }

    /// Counts one step, and the items that it handled as more.
    pub(super) fn count_step(&mut self) {
        self.steps_taken += 1 + (self.world.take_charge() / ITEMS_PER_STEP) as u64;
        if self.steps_taken >= self.meter.next_audit {
            self.audit();
        }
    }

    #[cold]
    fn audit(&mut self) {
        let (steps, instant) = (self.steps_taken, (self.now(), self.marks.len()));
        self.meter.next_audit = steps + STEPS_PER_AUDIT;
        if self.meter.instant.0 != instant {
            self.meter.instant = (instant, steps);
        }
        let backlog = self.world.backlog();
        let bytes = self.bytes(backlog);
        // If the ticks of the current wait would exceed the limit, stop now and do not simulate
        // them.
        let ticks_to_come = match self.waiting {
            Some(Wait::Until(end)) => self.world.ticks_until(end),
            _ => 0,
        };
        self.exhaust(if steps + ticks_to_come > limits::RUN_STEPS {
            format!("{} steps of work", limits::RUN_STEPS)
        } else if steps - self.meter.instant.1 > limits::INSTANT_STEPS {
            format!("{} steps in which no time passes", limits::INSTANT_STEPS)
        } else if self.trace.calls.all.len() as u64 > limits::CLIENT_CALLS {
            format!("{} client calls", limits::CLIENT_CALLS)
        } else if backlog > limits::BACKLOG {
            format!("{} messages and writes waiting at once", limits::BACKLOG)
        } else if self.world.hold_count() > limits::HOLDS {
            format!("{} holds at once", limits::HOLDS)
        } else if bytes > limits::RUN_BYTES {
            format!("{} MB of logs, messages, files and calls", limits::RUN_BYTES >> 20)
        } else {
            return;
        });
    }

    fn bytes(&self, backlog: usize) -> u64 {
        let carried = self.world.carried_entries();
        let nodes = self.trace.state.all().iter().map(|id| {
            let node = &self.trace.state[id];
            let entries = node.log.last.index.saturating_sub(node.log.compacted);
            // A simulated disk keeps two copies of its bytes: the synced one and the cached one.
            (u64::from(entries) * LOG_ENTRY_BYTES + node.store.len() as u64 * KEY_BYTES)
                .max(2 * self.world.disk_bytes(id))
        });
        nodes.sum::<u64>()
            + self.trace.calls.all.len() as u64 * CALL_BYTES
            + self.checkers.judged_calls() * JUDGED_CALL_BYTES
            + carried * CARRIED_ENTRY_BYTES
            + backlog as u64 * WAITING_BYTES
            + self.meter.kept_bytes
            + self.world.memory().bytes()
    }

    pub(super) fn exhaust(&mut self, limit: String) {
        self.exhausted = Some(format!("the run has reached the limit of {limit}"));
    }
}
