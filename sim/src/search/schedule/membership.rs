//! Membership changes: simple ones, learners, and joint consensus.

use super::Schedule;
use crate::scenario::{NodeRef, Request};
use crate::trace::NodeSet;
use crate::{Ability, limits};

/// How many nodes a run may bring in beside those that the header declares.
const NEWCOMERS: usize = 2;
/// The fewest voters that a change may leave, if the cluster began with more. A lone voter needs
/// nobody's agreement, and that case is searched from a cluster of one or two.
const FEWEST_VOTERS: usize = 2;

impl Schedule<'_> {
    pub(super) fn change_members(&mut self) -> Option<()> {
        let config = self.trial.state().config;
        let has_joint_consensus = self.trial.settings().host.can(Ability::JointConsensus);
        let request = match self.dice.between(0, if has_joint_consensus { 5 } else { 3 }) {
            _ if config.is_joint() && self.dice.percent(70) => Request::LeaveJoint,
            0 if !config.learners.is_empty() => {
                let learner = self.dice.node(config.learners & self.trial.machines())?;
                Request::Promote(self.trial.name(learner))
            }
            0 | 1 => {
                let (node, learner) = (self.newcomer()?, self.dice.percent(50));
                Request::Add { node, learner, unstarted: false }
            }
            2 | 3 => Request::Remove(self.leaver(config.members() & self.trial.machines())?),
            _ => {
                let add = Vec::from_iter(self.newcomer().filter(|_| self.dice.percent(70)));
                let remove = Vec::from_iter(self.leaver(config.voters));
                add.first().or(remove.first())?;
                Request::change(add, remove, self.dice.percent(40))
            }
        };
        let via = self.server()?;
        self.trial.ask(request, Some(via), true).then_some(())
    }

    fn leaver(&mut self, members: NodeSet) -> Option<NodeRef> {
        let leaver = self.victim(members)?;
        let staying = self.trial.state().config.voters - self.dismissed.with(leaver);
        let founders = self.trial.run.scenario.header.cluster.len();
        let fewest = if founders > FEWEST_VOTERS { FEWEST_VOTERS } else { 1 };
        (staying.len() >= fewest).then(|| {
            self.dismissed = self.dismissed.with(leaver);
            self.trial.name(leaver)
        })
    }

    /// Picks a node to add: a new machine, or a removed one that still has its disk. Clusters of
    /// server processes do not allow the latter.
    fn newcomer(&mut self) -> Option<NodeRef> {
        let (trace, header) = (&self.trial.run.trace, &self.trial.run.scenario.header);
        let most = limits::NODES.min(header.nodes().count() + NEWCOMERS);
        let outsiders = trace.state.all() - trace.state.config.members();
        let outsider = self.dice.node(outsiders).filter(|_| !trace.state.has_servers());
        if trace.names.len() >= most || outsider.is_some() && self.dice.percent(30) {
            return Some(self.trial.name(outsider?));
        }
        let mut names = (trace.names.len() + 1..).map(|number| format!("n{number}"));
        names.find(|name| trace.node_named(name).is_none()).map(NodeRef::Name)
    }
}
