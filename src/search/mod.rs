//! The fault search on Raftlab's own hosts, with what is known of how they fail.

mod cause;
mod join;

pub use cause::{captioned, causes, explanation};
pub use raftlab_sim::search::*;

use crate::run::{self, Run};
use crate::scenario::{Scenario, Statement};
use crate::trace::NodeId;

/// Searches after the scenario's last line, on the host that its header selects.
pub fn search(scenario: Scenario, faults: Faults) -> Result<Search, Unsearchable> {
    Search::new(&OwnHosts, scenario, faults)
}

/// Reads a list such as `removed-leader,no-progress`.
pub fn ignoring(list: &str) -> Result<Ignore, UnknownFinding> {
    Ignore::parse(list, &causes())
}

struct OwnHosts;

impl Target for OwnHosts {
    fn start(&self, scenario: Scenario) -> Run {
        run::start(scenario)
    }

    fn evident_cause(&self, trial: &Trial) -> Option<Cause> {
        run::uses_raft_rs(trial.settings()).then(|| cause::evident(trial))?
    }

    fn cause(&self, trial: &Trial) -> Option<Cause> {
        let known = || cause::evident(trial).or_else(|| cause::by_elimination(trial));
        run::uses_raft_rs(trial.settings()).then(known)?
    }

    fn join(&self, trial: &Trial, node: NodeId) -> Option<Statement> {
        join::line_for(trial, node)
    }
}
