//! Gives raft-rs its ticks, and tells which of them would only raise a count.

use super::Replica;
use raft::StateRole;
use raftlab_sim::Timers;
use raftlab_sim::world::World;

/// Past every timeout, and far from the end of a 32-bit `usize`.
const LONGEST_COUNT: u64 = 1 << 30;
/// So many ticks that only raise a count take as long as one of the meter's items.
const TICKS_PER_ITEM: u64 = 16;

impl Replica {
    pub fn tick(&mut self, world: &mut World) {
        if self.writes.is_blocking() {
            self.has_missed_tick = true;
            return;
        }
        let raw = &mut self.raw;
        let is_leader = raw.raft.state == StateRole::Leader;
        if self.timers != Timers::Manual {
            raw.raft.set_randomized_election_timeout(self.election_timeout as usize);
            if raw.tick() && !is_leader {
                world.report(self.node).timed_out();
            }
        } else if is_leader {
            raw.raft.set_check_quorum(false);
            raw.tick();
            raw.raft.set_check_quorum(self.tuning.check_quorum);
        } else {
            // Keep counting ticks, so that the leader's lease still runs out.
            raw.raft.election_elapsed += 1;
        }
    }

    /// How many ticks come before the one at which it campaigns. `None` while no timer runs.
    #[inline]
    pub(super) fn ticks_before_timeout(&self) -> Option<u64> {
        let raft = &self.raw.raft;
        let is_timed =
            raft.state != StateRole::Leader && self.timers != Timers::Manual && raft.promotable();
        is_timed.then_some(self.election_timeout.saturating_sub(raft.election_elapsed as u64 + 1))
    }

    /// Sleeps until the next tick that does something. The next input must [`Replica::catch_up`].
    #[inline]
    pub fn sleep(&self, world: &mut World) {
        let raft = &self.raw.raft;
        let idle = if raft.state == StateRole::Leader {
            let to_heartbeat = raft.heartbeat_timeout().saturating_sub(raft.heartbeat_elapsed());
            let to_check = raft.election_timeout().saturating_sub(raft.election_elapsed);
            to_heartbeat.min(to_check).saturating_sub(1) as u64
        } else {
            self.ticks_before_timeout().unwrap_or(u64::MAX)
        };
        world.sleep(self.node, idle);
    }

    /// Counts the ticks that it has slept through.
    #[inline]
    pub fn catch_up(&mut self, world: &mut World) {
        let ticks = world.take_slept_ticks(self.node);
        if ticks > 0 {
            self.count_ticks(world, ticks);
        }
    }

    fn count_ticks(&mut self, world: &mut World, ticks: u64) {
        let raft = &mut self.raw.raft;
        if raft.state == StateRole::Leader {
            // Only `tick` can advance a leader's heartbeat counter, so call it for each tick.
            world.charge((ticks / TICKS_PER_ITEM) as usize);
            for _ in 0..ticks {
                raft.tick();
            }
        } else {
            raft.election_elapsed =
                (raft.election_elapsed as u64 + ticks).min(LONGEST_COUNT) as usize;
        }
    }
}
