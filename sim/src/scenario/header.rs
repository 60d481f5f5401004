//! The header: a run's title, seed, nodes and settings, and the host that they select.

use super::regions::INSIDE_A_REGION;
use super::{Preload, Region, RegionLatency, Regions, Setting, Settings};
use crate::Profile;

/// The hosts that a program can run. A header that selects none of them runs the first.
pub type Dialect = &'static [&'static Profile];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Header {
    pub dialect: Dialect,
    pub title: Option<String>,
    pub seed: u64,
    /// The first voters.
    pub cluster: Vec<String>,
    pub learners: Vec<String>,
    pub hosts: Vec<HostLine>,
    pub preloads: Vec<Preload>,
    /// Only those that were written, each once.
    pub set: Vec<Setting>,
    pub set_for: Vec<NodeSetting>,
    pub regions: Vec<Region>,
    pub region_latencies: Vec<RegionLatency>,
    /// The words after each `vary`. Like the next two, they mean nothing to a single run.
    pub vary: Vec<Vec<String>>,
    pub seeds: Option<u64>,
    pub answer: Option<String>,
}

impl Header {
    pub fn new(dialect: Dialect) -> Header {
        Header { dialect, seed: 1, ..Header::default() }
    }

    /// Every node that it declares, in the order of their IDs. A member may come again as a host.
    pub fn nodes(&self) -> impl Iterator<Item = &String> {
        self.cluster.iter().chain(&self.learners).chain(self.hosts.iter().map(|host| &host.name))
    }

    /// Takes the nodes that are not to be kept out of the `for` lines.
    pub fn retain_settings_for(&mut self, is_kept: &dyn Fn(&String) -> bool) {
        self.set_for.retain_mut(|line| {
            line.nodes.retain(is_kept);
            !line.nodes.is_empty()
        });
    }

    /// The host that every node runs.
    pub fn profile(&self) -> &'static Profile {
        let is_selected = |host: &&&Profile| self.set.iter().any(|it| host.is_selected_by(it));
        self.dialect.iter().find(is_selected).unwrap_or(&self.dialect[0])
    }

    /// Those that are in force, which leaves out what the host ignores.
    pub fn settings(&self) -> Settings {
        let mut settings = self.settings_for(None);
        settings.regions = Regions::of(self);
        for node in self.set_for.iter().flat_map(|line| &line.nodes) {
            if settings.exceptions.iter().all(|(known, _)| known != node) {
                let own = self.settings_for(Some(node));
                // The story's reasons assume that all nodes behave alike, so give none if one
                // differs.
                settings.behavior.take_if(|usual| Some(*usual) != own.behavior);
                settings.exceptions.push((node.clone(), own));
            }
        }
        settings
    }

    /// Whether its settings go together. Those of a header that was read from a text always do.
    pub fn is_consistent(&self) -> bool {
        self.settings().each().all(|settings| settings.conflict().is_none())
    }

    /// With `None`, those of a node that no `for` names.
    pub(super) fn settings_for(&self, node: Option<&String>) -> Settings {
        let profile = self.profile();
        let mut settings = Settings::of(profile);
        if self.region_set().is_some() || !self.regions.is_empty() {
            settings.latency = INSIDE_A_REGION.into();
        }
        let own = self.set_for.iter().filter(|line| node.is_some_and(|it| line.nodes.contains(it)));
        for setting in self.set.iter().chain(own.map(|line| &line.setting)) {
            if (profile.rules.ignores)(setting).is_none() {
                settings.apply(setting);
            }
        }
        settings.behavior = profile.behavior(&settings);
        settings
    }
}

/// A `set NAME VALUE for NODE…` line, which overrides the header's other value for those nodes.
#[derive(Clone, Debug, PartialEq)]
pub struct NodeSetting {
    pub setting: Setting,
    pub nodes: Vec<String>,
}

/// A machine on a `host` line.
#[derive(Clone, Debug, PartialEq)]
pub struct HostLine {
    pub name: String,
    pub address: Option<String>,
}
