//! `--auto-compaction-retention`. Every member notes revisions, and only the leader compacts.

use std::collections::VecDeque;
use std::time::Duration;

use raftlab_sim::world::World;

use crate::etcd::error::ServerError;
use crate::etcd::flags::Retention;
use crate::etcd::requests::Asker;
use crate::etcd::rpc::{Failure, Request};
use crate::etcd::version::Change;
use crate::etcd::{Etcd, duration, span};
use crate::scenario::Time;
use crate::trace::NodeId;

const REVISION_INTERVAL: Time = Time::from_secs(5 * 60);
/// After the first, periodic compactions come at least this often.
const LONGEST_PAUSE: Duration = Duration::from_hours(1);
const SAMPLES_PER_PAUSE: u32 = 10;

#[derive(Default)]
pub(super) struct Compactor {
    /// The revision at each turn of the last period, oldest first.
    samples: VecDeque<u64>,
    /// When the process started, or last compacted.
    since: Time,
    last: Option<u64>,
    has_tried: bool,
    /// When the compaction that is under way began.
    began: Option<Time>,
}

impl Compactor {
    pub fn new(now: Time, revision: u64) -> Compactor {
        Compactor { samples: [revision].into(), since: now, ..Compactor::default() }
    }

    /// Runs one round of the compactor. Returns the revision to compact, if a compaction is due.
    fn turn(&mut self, now: Time, revision: u64, retention: Retention) -> Option<u64> {
        let period = match retention {
            Retention::Period(period) => period,
            Retention::Revisions(count) => {
                return revision
                    .checked_sub(count)
                    .filter(|old| *old > 0 && Some(*old) != self.last);
            }
        };
        let pause = if self.has_tried { period.min(LONGEST_PAUSE) } else { period };
        let due = self.samples.front().copied().filter(|_| now - self.since >= span(pause));
        self.samples.push_back(revision);
        if self.samples.len() as u64 > span(period).0 / interval(retention).0.max(1) + 1 {
            self.samples.pop_front();
        }
        due
    }
}

/// How long the compactor sleeps between its turns.
pub(super) fn interval(retention: Retention) -> Time {
    match retention {
        Retention::Period(period) => span(period.min(LONGEST_PAUSE) / SAMPLES_PER_PAUSE),
        Retention::Revisions(_) => REVISION_INTERVAL,
    }
}

impl Etcd {
    pub(super) fn compact_if_due(&mut self, world: &mut World, node: NodeId, retention: Retention) {
        let process = self.at(node);
        let (leads, compactor) = (process.leads(), &mut process.upkeep.compactor);
        let due = compactor.turn(world.now(), process.store.keys.revision(), retention);
        let Some(revision) = due.filter(|_| leads && compactor.began.is_none()) else { return };
        if compactor.last == Some(revision) && process.log.version.has(Change::MaintenanceReworked)
        {
            return;
        }
        (compactor.has_tried, compactor.began) = (true, Some(world.now()));
        process.log.auto_compaction_starting(revision, retention);
        let asker = Asker::Ticket(self.ticket());
        self.serve(world, node, asker, Request::AutoCompact(revision), false);
    }

    pub(in crate::etcd) fn auto_compaction_ended(
        &mut self,
        world: &World,
        node: NodeId,
        revision: u64,
        failure: Option<&Failure>,
    ) {
        self.set_log_clock(world, node);
        let process = self.at(node);
        let compactor = &mut process.upkeep.compactor;
        let (Some(retention), Some(began)) =
            (process.config.storage.retention, compactor.began.take())
        else {
            return;
        };
        match failure {
            Some(Failure::Server(error)) if *error != ServerError::Compacted => {
                let retry = duration(interval(retention));
                process.log.auto_compaction_failed(revision, retention, retry, *error);
            }
            _ => {
                // Real etcd counts the next period from the end of the compaction. The model's
                // rounds come at fixed times, so it counts from the start.
                (compactor.since, compactor.last) = (began, Some(revision));
                let took = duration(world.now() - began);
                process.log.auto_compaction_finished(revision, retention, took);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_periodic_compaction_keeps_a_whole_period() {
        let mut compactor = Compactor::new(Time::ZERO, 0);
        let retention = Retention::Period(Duration::from_secs(10));
        let mut turn = |second| compactor.turn(Time::from_secs(second), second, retention);
        assert!((1..10).all(|second| turn(second).is_none()));
        assert_eq!([10, 11, 12, 13].map(turn), [0, 0, 1, 2].map(Some));
    }
}
