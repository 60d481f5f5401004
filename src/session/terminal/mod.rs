//! The prompts of an etcd cluster's hosts. What is typed there becomes statements of the scenario.

mod offers;
mod transcript;
mod typed;

pub use offers::Completions;
pub use transcript::{Entry, Said};

use super::{Destination, Session};
use crate::etcd::Version;
use crate::scenario::{NodeRef, Statement, shell_line};
use crate::trace::{NodeId, NodeSet};

/// What the Playground starts as, for this release of etcd.
pub fn first_etcd_scenario(version: Version) -> String {
    format!("raftlab 1\nset etcd {}.{}\ncluster a b c\nhost d e\n", version.major, version.minor)
}

impl Session {
    /// The nodes that bear the hosts' names.
    pub fn hosts(&self) -> NodeSet {
        let state = self.state();
        state.all().filter(|node| state.server(node).is_some_and(|etcd| etcd.host == Some(node)))
    }

    /// Runs one or more lines as typed or pasted on a host, and moves the playhead past them.
    pub fn enter(&mut self, host: NodeId, typed: &str) -> Result<(), String> {
        let statements = typed::statements(self.trace().name(host), typed)
            .map_err(|refusal| refusal.to_string())?;
        if !statements.is_empty() {
            self.act(&statements.join("\n"))?;
            self.head_for(Destination::LastLine);
        }
        Ok(())
    }

    /// What has been typed on a host before the playhead, the latest first and each line once.
    pub fn history(&self, host: NodeId) -> Vec<String> {
        const REMEMBERED: usize = 200;
        let own = NodeRef::Name(self.trace().name(host).to_owned());
        let steps = self.run.scenario.steps[..self.steps_begun()].iter().rev();
        let lines = steps.filter_map(|step| match &step.statement {
            Statement::Command { host, words } if *host == own => Some(shell_line(words)),
            _ => None,
        });
        let mut history = Vec::new();
        for line in lines.take(REMEMBERED) {
            if !history.contains(&line) {
                history.push(line);
            }
        }
        history
    }
}
