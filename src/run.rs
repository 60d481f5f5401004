//! Starts a run on the host that its header selects.

pub use raftlab_sim::run::*;

use crate::etcd::{self, Etcd};
use crate::host::Builtin;
use crate::scenario::Scenario;

/// Nothing has happened yet: call [`Run::advance`] or [`Run::finish`].
pub fn start(scenario: Scenario) -> Run {
    match etcd::version_of(&scenario.header.settings()) {
        Some(version) => {
            Run::new(scenario, &|header, world| Box::new(Etcd::new(header, version, world)))
        }
        None => Run::of::<Builtin>(scenario),
    }
}
