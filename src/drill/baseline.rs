//! The members as they were at the alert, to tell which of them the learner has touched.

use super::quorum::host_of;
use crate::etcd::files::path;
use crate::etcd::survey::{FileStamp, Survey};
use crate::etcd::unit::{CONFIG_FILE, DATA_DIRECTORY};
use crate::run::Run;
use crate::scenario::Time;
use crate::trace::NodeId;
use std::collections::BTreeMap;

pub(super) struct Baseline {
    time: Time,
    /// Each host's settings and data.
    files: BTreeMap<String, Vec<FileStamp>>,
}

fn files_on(run: &Run, host: &str) -> Vec<FileStamp> {
    let directories = path::parent(CONFIG_FILE).into_iter().chain([DATA_DIRECTORY]);
    directories.flat_map(|directory| Survey::of(run).stamps(host, directory)).collect()
}

impl Baseline {
    pub fn of(run: &Run) -> Baseline {
        let files = run.scenario.header.nodes().map(|host| (host.clone(), files_on(run, host)));
        Baseline { time: run.now(), files: files.collect() }
    }

    /// Whether the process has been started since, or a file that it started from has changed.
    pub fn is_touched(&self, run: &Run, node: NodeId) -> bool {
        let host = host_of(&run.trace, node);
        let now = files_on(run, host);
        run.trace.state.server(node).is_some_and(|server| server.launched >= self.time)
            || self.files.get(host).into_iter().flatten().any(|old| !now.contains(old))
    }
}
