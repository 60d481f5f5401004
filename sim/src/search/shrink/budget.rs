//! Bounds shrinking by work and not by the clock, so that its result is the same everywhere.

use crate::search::trial::Trial;
use std::cell::Cell;

/// What setting up a run costs, in events.
const EVENTS_PER_START: u64 = 200;

pub(in crate::search) struct Budget {
    events: Cell<u64>,
}

impl Budget {
    pub fn of(events: u64) -> Budget {
        Budget { events: Cell::new(events) }
    }

    pub fn spend(&self, trial: &Trial) {
        let cost = u64::from(trial.state().cursor) + EVENTS_PER_START;
        self.events.update(|left| left.saturating_sub(cost));
    }

    pub fn is_spent(&self) -> bool {
        self.events.get() == 0
    }
}
