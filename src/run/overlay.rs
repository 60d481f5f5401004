//! What a run asks of the model of etcd.
//!
//! It is a trait so that nothing but [`Run::new`] names the model's code, which lets the page load
//! that code after its first frame.

use super::Run;
use crate::etcd::Etcd;
use crate::scenario::{NodeAction, Scenario};
use crate::sim::Sim;
use crate::trace::{NodeId, NodeSet};

type Done = Result<(), String>;

pub(super) trait Overlay {
    fn step(&mut self, sim: &mut Sim);
    fn blame(&mut self, sim: &mut Sim, message: &str) -> bool;
    fn command(&mut self, sim: &mut Sim, host: NodeId, words: Vec<String>) -> Done;
    fn is_busy(&self) -> bool;
    /// `None` for an action that is the same on any cluster.
    fn act(&mut self, sim: &mut Sim, node: NodeId, action: NodeAction) -> Option<Done>;
    fn start_once_added(&mut self, nodes: NodeSet);
    fn place_new_hosts(&mut self, sim: &mut Sim);
    fn property(&self, node: NodeId, property: &str, view: Option<NodeId>) -> Option<String>;
}

impl Run {
    /// Nothing has happened yet: call [`Run::advance`] or [`Run::finish`].
    pub fn new(scenario: Scenario) -> Run {
        let Some(version) = crate::etcd::version_of(&scenario.header.settings()) else {
            return Run::plain(scenario);
        };
        let mut sim = Sim::embedded(&scenario.header);
        let etcd = Etcd::new(&scenario.header, version, &mut sim);
        let mut run = Run { etcd: Some(Box::new(etcd)), ..Run::of(scenario, sim) };
        run.story.narrator = Some(crate::etcd::narrate);
        run
    }

    /// As [`Run::new`], for a scenario that is known not to `set etcd`.
    pub fn plain(scenario: Scenario) -> Run {
        assert!(
            crate::etcd::version_of(&scenario.header.settings()).is_none(),
            "this scenario needs the model of etcd"
        );
        let sim = Sim::new(&scenario.header);
        Run::of(scenario, sim)
    }
}

impl Overlay for Etcd {
    fn step(&mut self, sim: &mut Sim) {
        self.step(sim);
    }

    fn blame(&mut self, sim: &mut Sim, message: &str) -> bool {
        self.blame(sim, message)
    }

    fn command(&mut self, sim: &mut Sim, host: NodeId, words: Vec<String>) -> Done {
        self.command(sim, host, words)
    }

    fn is_busy(&self) -> bool {
        self.is_busy()
    }

    fn act(&mut self, sim: &mut Sim, node: NodeId, action: NodeAction) -> Option<Done> {
        use NodeAction::{Crash, Pause, Resume, Start, Stop, Wipe};
        Some(match action {
            Crash | Stop | Pause | Resume => self.signal(sim, node, action),
            Start => self.start(sim, node),
            Wipe => self.wipe(sim, node),
            _ => return None,
        })
    }

    fn start_once_added(&mut self, nodes: NodeSet) {
        self.start_once_added(nodes);
    }

    fn place_new_hosts(&mut self, sim: &mut Sim) {
        self.place_hosts(sim, &[]);
    }

    fn property(&self, node: NodeId, property: &str, view: Option<NodeId>) -> Option<String> {
        self.property(node, property, view)
    }
}
