//! Faults of a disk's own. Each does harm only while the host writes, and shows only once the host
//! has read its files again. So each brings work for the disk, a restart, and reads after that.

use super::injections::Injection;
use super::{KEYS, Schedule};
use crate::scenario::{Condition, Counter, DiskFault, NodeAction, Statement, Time};
use crate::search::Fault;
use crate::search::trial::get;
use crate::trace::NodeId;

/// The reasons that a host has to write.
#[derive(Clone, Copy)]
enum Work {
    /// A new entry comes in.
    Entry,
    /// It saves what it has applied, in its own time.
    Checkpoint,
    Compaction,
    /// It has been away, and gets what it has missed as entries or as a snapshot.
    CatchUp,
}

impl Schedule<'_> {
    fn disk_fault(&self, node: NodeId, fault: DiskFault) -> Statement {
        Statement::DiskFault { node: self.trial.name(node), fault, at: None }
    }

    fn break_disk(&mut self, node: NodeId, fault: DiskFault) {
        self.inflict(self.disk_fault(node, fault), self.disk_fault(node, DiskFault::Heal));
    }

    pub(super) fn stall(&mut self, node: NodeId) {
        if self.faults.contains(Fault::Crash) && self.dice.percent(40) {
            self.keep_busy(node, |this| this.break_disk(node, DiskFault::Stall));
            self.restart(node);
        } else {
            self.break_disk(node, DiskFault::Stall);
        }
    }

    pub(super) fn tear(&mut self, node: NodeId) {
        if !self.trial.state()[node].is_syncing() {
            self.keep_busy(node, |this| this.hold_back_syncs(node));
        }
        self.trial.attempt(self.disk_fault(node, DiskFault::Tear));
        self.restart(node);
    }

    pub(super) fn fail_io(&mut self, node: NodeId) {
        let fault = self.dice.one_of([DiskFault::FailWrite, DiskFault::FailSync]);
        self.repair_later(Statement::Node(NodeAction::Start, self.trial.name(node)));
        if self.dice.percent(40) {
            return self.break_disk(node, fault);
        }
        // The restart below exposes a host that has ignored the error.
        self.keep_busy(node, |this| this.break_disk(node, fault));
        self.wait(self.hop(), self.trial.timeouts(1));
        self.restart(node);
    }

    /// The damage is healed later, so a host that refuses to start on it loses nothing.
    pub(super) fn corrupt(&mut self, node: NodeId) {
        if self.dice.percent(50) {
            self.keep_busy(node, |_| {});
            self.wait(self.hop(), self.trial.settings().heartbeat);
        }
        self.break_disk(node, DiskFault::Corrupt);
        self.inject_at(Injection::Bounce, node);
        self.repair_later(Statement::Node(NodeAction::Start, self.trial.name(node)));
        self.read_back(node);
    }

    /// Leaves writes unsynced for longer. On a slow disk, a crash can also fall between two syncs.
    fn hold_back_syncs(&mut self, node: NodeId) {
        match self.dice.between(0, 2) {
            0 if self.faults.contains(Fault::Stall) => self.break_disk(node, DiskFault::Stall),
            1 if self.faults.contains(Fault::Disk) => {
                let (settings, name) = (self.trial.settings(), self.trial.name(node));
                let set = |latency| Statement::DiskLatency(name.clone(), latency);
                self.inflict(set(settings.heartbeat.into()), set(settings.disk_range()));
            }
            _ => {}
        }
    }

    /// Gives the node a reason to write, and calls `fault` just before it is likely to.
    fn keep_busy(&mut self, node: NodeId, fault: impl FnOnce(&mut Self)) -> Option<()> {
        use Work::{CatchUp, Checkpoint, Compaction, Entry};
        let (leader, heartbeat) = (self.leader()?, self.trial.settings().heartbeat);
        match self.dice.one_of([Entry, Entry, Checkpoint, Compaction, CatchUp]) {
            CatchUp if node != leader && self.faults.contains(Fault::Crash) => {
                self.trial.act(NodeAction::Crash, node);
                self.move_on(leader);
                fault(self);
                self.trial.act(NodeAction::Start, node);
                self.until_level((node, Counter::LastIndex), (leader, Counter::LastIndex))?;
            }
            Entry | CatchUp => {
                fault(self);
                self.write(leader);
                self.until_level((node, Counter::LastIndex), (leader, Counter::LastIndex))?;
            }
            work @ (Checkpoint | Compaction) => {
                self.write(leader);
                self.until_level((node, Counter::Applied), (leader, Counter::LastIndex));
                fault(self);
                if !(matches!(work, Compaction) && self.trial.act(NodeAction::Snapshot, node)) {
                    self.trial.attempt(Statement::Wait(heartbeat));
                }
            }
        }
        if self.dice.percent(40) {
            self.wait(Time(heartbeat.0 / 4), Time(heartbeat.0 * 4));
        }
        Some(())
    }

    /// The cluster takes a write, and may change its members and compact the leader's log.
    fn move_on(&mut self, leader: NodeId) {
        self.write(leader);
        if self.faults.contains(Fault::Membership) && self.dice.percent(30) {
            self.change_members();
        }
        self.until_level((leader, Counter::Applied), (leader, Counter::LastIndex));
        if self.dice.percent(60) {
            self.trial.act(NodeAction::Snapshot, leader);
        }
    }

    fn restart(&mut self, node: NodeId) {
        if self.dice.percent(30) {
            self.inject_at(Injection::Crash, node);
            return;
        }
        self.trial.act(NodeAction::Crash, node);
        if self.trial.state()[node].has_faulty_disk {
            self.trial.attempt(self.disk_fault(node, DiskFault::Heal));
        }
        self.trial.act(NodeAction::Start, node);
        self.read_back(node);
    }

    /// Asks a node for every key, before later writes cover up what it has lost.
    fn read_back(&mut self, node: NodeId) {
        if self.trial.state()[node].is_running() && self.dice.percent(60) {
            self.trial.wait_until(Condition::Settled, self.trial.timeouts(3));
            for key in KEYS {
                self.trial.ask(get(key), Some(node), true);
            }
            self.trial.attempt(Statement::Wait(self.trial.settings().heartbeat));
        }
    }
}
