//! The header: a run's title, seed, nodes and settings, and the host that they select.

use super::{Preload, Setting, Settings};
use crate::Profile;

/// The hosts that a program can run. A header that selects none of them runs the first.
pub type Dialect = &'static [&'static Profile];

#[derive(Clone, Debug, PartialEq)]
pub struct Header {
    pub dialect: Dialect,
    pub title: Option<String>,
    pub seed: u64,
    pub cluster: Vec<String>,
    pub hosts: Vec<HostLine>,
    pub preloads: Vec<Preload>,
    /// Only those that were written, each once.
    pub set: Vec<Setting>,
}

impl Header {
    pub fn new(dialect: Dialect) -> Header {
        let (cluster, hosts, preloads, set) = Default::default();
        Header { dialect, title: None, seed: 1, cluster, hosts, preloads, set }
    }

    /// The host that every node runs.
    pub fn profile(&self) -> &'static Profile {
        let is_selected = |host: &&&Profile| self.set.iter().any(|it| host.is_selected_by(it));
        self.dialect.iter().find(is_selected).unwrap_or(&self.dialect[0])
    }

    /// Those that are in force, which leaves out what the host ignores.
    pub fn settings(&self) -> Settings {
        let profile = self.profile();
        let mut settings = Settings::of(profile);
        for setting in self.set.iter().filter(|it| (profile.rules.ignores)(it).is_none()) {
            settings.apply(setting);
        }
        settings.behavior = profile.behavior(&settings);
        settings
    }
}

/// A machine on a `host` line.
#[derive(Clone, Debug, PartialEq)]
pub struct HostLine {
    pub name: String,
    pub address: Option<String>,
}
