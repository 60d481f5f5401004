//! Situations that take several steps in the right order, which rounds hardly ever reach by chance.
//! Some runs end with one of them.

use super::injections::Injection;
use super::{KEYS, Schedule};
use crate::scenario::{Counter, NodeAction, NodeIs};
use crate::search::Fault;
use crate::trace::NodeId;

impl Schedule<'_> {
    pub(super) fn play_finale(&mut self) -> Option<()> {
        if !self.faults.contains(Fault::Disk) {
            return None;
        }
        let config = self.trial.state().config;
        let has_lone_voter = config.all_voters().len() == 1 && !config.learners.is_empty();
        if has_lone_voter && self.faults.contains(Fault::Crash) && self.dice.percent(50) {
            self.win_twice_before_syncing()
        } else if self.dice.percent(10) {
            self.elect_during_a_snapshot()
        } else {
            None
        }
    }

    /// The only voter restarts, leads and takes a write, twice over, while its disk lags.
    fn win_twice_before_syncing(&mut self) -> Option<()> {
        let voter = self.leader_of_mended_cluster()?;
        self.inject_at(Injection::SlowDisk, voter);
        for _ in 0..2 {
            self.inject_at(Injection::Bounce, voter);
            self.until_is(voter, NodeIs::Leader)?;
            self.write(voter);
            self.wait(self.hop(), self.trial.timeouts(1));
        }
        Some(())
    }

    /// A follower falls behind the leader's log, and an election comes while it syncs the snapshot.
    fn elect_during_a_snapshot(&mut self) -> Option<()> {
        let leader = self.leader_of_mended_cluster()?;
        let follower = self.dice.node(self.trial.state().would_accept(leader).without(leader))?;
        let absence = self.allowed_injection([Injection::Crash, Injection::Isolate])?;
        self.inject_at(absence, follower);
        let put = self.trial.fresh_put(KEYS[0]);
        self.trial.ask(put, Some(leader), false);
        self.trial.act(NodeAction::Snapshot, leader);
        self.repair_all();
        self.inject_at(Injection::SlowDisk, follower);
        self.until_level((follower, Counter::LastIndex), (leader, Counter::Commit))?;
        self.unseat();
        self.wait(self.trial.timeouts(1), self.trial.timeouts(3));
        Some(())
    }

    fn leader_of_mended_cluster(&mut self) -> Option<NodeId> {
        self.repair_all();
        self.leader()
    }

    fn repair_all(&mut self) {
        self.round += self.mix.persistence;
        self.repair_due();
    }
}
