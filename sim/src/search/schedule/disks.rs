//! Faults of a disk's own. Each does harm only together with a write or a restart, so it brings one.

use super::Schedule;
use super::injections::Injection;
use crate::scenario::{Counter, DiskFault, NodeAction, Statement};
use crate::trace::NodeId;

impl Schedule<'_> {
    fn disk_fault(&self, node: NodeId, fault: DiskFault) -> Statement {
        Statement::DiskFault { node: self.trial.name(node), fault, at: None }
    }

    pub(super) fn stall(&mut self, node: NodeId) {
        self.inflict(
            self.disk_fault(node, DiskFault::Stall),
            self.disk_fault(node, DiskFault::Heal),
        );
    }

    pub(super) fn tear(&mut self, node: NodeId) {
        if !self.trial.state()[node].is_syncing() {
            self.bring_write_to(node);
        }
        self.trial.attempt(self.disk_fault(node, DiskFault::Tear));
        self.restart(node);
    }

    pub(super) fn fail_io(&mut self, node: NodeId) {
        let fault = self.dice.one_of([DiskFault::FailWrite, DiskFault::FailSync]);
        self.inflict(self.disk_fault(node, fault), self.disk_fault(node, DiskFault::Heal));
        self.repair_later(Statement::Node(NodeAction::Start, self.trial.name(node)));
        // A host that goes on as if nothing had happened is found out by a restart.
        if self.dice.percent(50) && self.bring_write_to(node).is_some() {
            self.wait(self.hop(), self.trial.timeouts(1));
            self.restart(node);
        }
    }

    /// The damage is healed later, so a host that refuses to start on it loses nothing.
    pub(super) fn corrupt(&mut self, node: NodeId) {
        self.inflict(
            self.disk_fault(node, DiskFault::Corrupt),
            self.disk_fault(node, DiskFault::Heal),
        );
        self.inject_at(Injection::Bounce, node);
        self.repair_later(Statement::Node(NodeAction::Start, self.trial.name(node)));
    }

    /// Stops just as the node has put a new entry in its log.
    fn bring_write_to(&mut self, node: NodeId) -> Option<NodeId> {
        let leader = self.leader()?;
        self.write(leader);
        self.until_level((node, Counter::LastIndex), (leader, Counter::LastIndex))
    }

    fn restart(&mut self, node: NodeId) {
        let way = self.dice.one_of([Injection::Crash, Injection::Bounce]);
        self.inject_at(way, node);
    }
}
