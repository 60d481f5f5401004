//! The value of every setting in one run.

use super::{Bandwidth, Bytes, Latency, OnRemoval, Percent, Reads, Regions, Setting, Time, Timers};
use crate::{Ability, Behavior, Profile};

/// Every setting's value, as the scenario's header gives it or by default.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// The time between two heartbeats, which is also the usual [tick](Settings::tick).
    pub heartbeat: Time,
    /// The shortest election timeout. It is a whole number of ticks.
    pub election_timeout: Time,
    /// The longest one, if the scenario gives a range. See [`Settings::election_tick_range`].
    pub longest_election_timeout: Option<Time>,
    pub(super) tick: Option<Time>,
    /// Whether a node asks for pre-votes before it raises its term.
    pub pre_vote: bool,
    /// Whether a leader that hears from no majority steps down.
    pub check_quorum: bool,
    /// What starts an election.
    pub timers: Timers,
    /// How `get` is answered.
    pub reads: Reads,
    /// Whether one append may carry several entries.
    pub batching: bool,
    /// How many appends may be on their way to one follower.
    pub inflight: u64,
    /// After how many applied entries a node takes a snapshot.
    pub snapshot_count: u64,
    /// How many entries stay in the log behind a snapshot.
    pub catch_up_entries: u64,
    #[doc(hidden)]
    pub latency: Latency,
    #[doc(hidden)]
    pub loss: Percent,
    #[doc(hidden)]
    pub duplication: Percent,
    /// The same for all nodes, so those with settings of their own have none here.
    #[doc(hidden)]
    pub regions: Regions,
    /// Of each link, in each direction.
    #[doc(hidden)]
    pub bandwidth: Bandwidth,
    /// Shared by all that a node sends.
    #[doc(hidden)]
    pub node_bandwidth: Bandwidth,
    #[doc(hidden)]
    pub entry_size: Bytes,
    /// How long a sync takes when nothing is wrong. If that varies, this is the shortest time.
    pub disk_latency: Time,
    longest_disk_latency: Time,
    #[doc(hidden)]
    pub disk_speed: DiskSpeed,
    /// How long a client waits for its answer.
    pub request_timeout: Time,
    /// What a node does once it has applied its own removal.
    pub on_removal: OnRemoval,
    /// The host that every node runs.
    pub host: &'static Profile,
    /// `None` for a host whose rules are not known.
    pub(crate) behavior: Option<Behavior>,
    /// The host's own settings that have a value.
    own: Vec<(&'static str, String)>,
    /// The settings of each node that a `for` names.
    pub(super) exceptions: Vec<(String, Settings)>,
}

/// What decides how long a sync takes, beside the disk's latency.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DiskSpeed {
    /// How many syncs take `slow_latency` instead.
    pub slow_syncs: Percent,
    pub slow_latency: Latency,
    pub throughput: Bandwidth,
    /// Whether it does one sync at a time.
    pub queues: bool,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings::of(const { &Profile::new("a host") })
    }
}

impl Settings {
    pub(super) fn of(host: &'static Profile) -> Settings {
        let own = host.settings().iter().filter_map(|it| Some((it.name(), it.default_value()?)));
        Settings {
            heartbeat: Time::from_millis(100),
            election_timeout: Time::from_secs(1),
            longest_election_timeout: None,
            tick: None,
            pre_vote: host.can(Ability::PreVote),
            check_quorum: host.can(Ability::CheckQuorum),
            timers: Timers::Auto,
            reads: Reads::Index,
            batching: true,
            inflight: 256,
            snapshot_count: 10_000,
            catch_up_entries: 0,
            latency: Latency { min: Time::from_millis(5), max: Time::from_millis(15) },
            loss: Percent(0),
            duplication: Percent(0),
            regions: Regions::default(),
            bandwidth: Bandwidth::UNLIMITED,
            node_bandwidth: Bandwidth::UNLIMITED,
            entry_size: Bytes(0),
            disk_latency: Time::from_millis(1),
            longest_disk_latency: Time::from_millis(1),
            disk_speed: DiskSpeed {
                slow_syncs: Percent(0),
                slow_latency: Time::from_millis(100).into(),
                throughput: Bandwidth::UNLIMITED,
                queues: false,
            },
            request_timeout: Time::from_secs(7),
            on_removal: OnRemoval::KeepRunning,
            host,
            behavior: None,
            own: own.collect(),
            exceptions: Vec::new(),
        }
    }

    #[inline]
    pub(crate) fn of_node(&self, name: &str) -> &Settings {
        let exception = self.exceptions.iter().find(|(node, _)| node == name);
        exception.map_or(self, |(_, settings)| settings)
    }

    /// The usual settings, and then those of each node that has its own.
    #[doc(hidden)]
    pub fn each(&self) -> impl Iterator<Item = &Settings> {
        std::iter::once(self).chain(self.exceptions.iter().map(|(_, settings)| settings))
    }

    /// What the time of a usual sync is drawn from.
    #[doc(hidden)]
    pub fn disk_range(&self) -> Latency {
        Latency { min: self.disk_latency, max: self.longest_disk_latency }
    }

    /// The longest that the header lets a message spend on a link.
    pub(crate) fn longest_latency(&self) -> Time {
        self.latency.max.max(self.regions.longest_latency())
    }

    pub(crate) fn set_disk_latency(&mut self, latency: Latency) {
        (self.disk_latency, self.longest_disk_latency) = (latency.min, latency.max);
        for (_, settings) in &mut self.exceptions {
            settings.set_disk_latency(latency);
        }
    }

    /// Also for the nodes that have settings of their own.
    pub(crate) fn apply_to_all(&mut self, setting: &Setting) {
        self.apply(setting);
        for (_, settings) in &mut self.exceptions {
            settings.apply(setting);
        }
    }

    /// The value of one of the host's own settings. `None` if it was not given and has no default.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.own.iter().find(|(own, _)| *own == name).map(|(_, value)| value.as_str())
    }

    /// Whether one of the host's own switches is on.
    ///
    /// # Panics
    ///
    /// If the host's [`Profile`] has no such switch.
    #[track_caller]
    pub fn is_on(&self, name: &str) -> bool {
        match self.get(name) {
            Some("on") => true,
            Some("off") => false,
            _ => panic!("the profile of {} has no switch called `{name}`", self.host.name()),
        }
    }

    /// The value of one of the host's own numbers.
    ///
    /// # Panics
    ///
    /// If the host's [`Profile`] has no such number.
    #[track_caller]
    pub fn number(&self, name: &str) -> u64 {
        match self.get(name).and_then(|value| value.parse().ok()) {
            Some(number) => number,
            None => panic!("the profile of {} has no number called `{name}`", self.host.name()),
        }
    }

    /// The bugs that are switched on deliberately, as a sentence lists them.
    #[doc(hidden)]
    pub fn mistakes(&self) -> Option<String> {
        let named = |(name, value): &(&str, String)| self.host.setting(name)?.mistake_in(value);
        let mut mistakes: Vec<String> = Vec::new();
        for mistake in self.each().flat_map(|settings| &settings.own).filter_map(named) {
            if !mistakes.contains(&mistake) {
                mistakes.push(mistake);
            }
        }
        (!mistakes.is_empty()).then(|| crate::trace::listed(mistakes))
    }

    #[doc(hidden)]
    pub fn apply(&mut self, setting: &Setting) {
        match setting.clone() {
            Setting::Heartbeat(time) => self.heartbeat = time,
            Setting::Tick(time) => self.tick = Some(time),
            Setting::ElectionTimeout(time) => {
                (self.election_timeout, self.longest_election_timeout) = (time, None);
            }
            Setting::ElectionRange(Latency { min, max }) => {
                (self.election_timeout, self.longest_election_timeout) = (min, Some(max));
            }
            Setting::PreVote(on) => self.pre_vote = on,
            Setting::CheckQuorum(on) => self.check_quorum = on,
            Setting::Timers(timers) => self.timers = timers,
            Setting::Reads(reads) => self.reads = reads,
            Setting::Batching(on) => self.batching = on,
            Setting::Inflight(count) => self.inflight = count,
            Setting::SnapshotCount(count) => self.snapshot_count = count,
            Setting::CatchUpEntries(count) => self.catch_up_entries = count,
            Setting::Latency(latency) => self.latency = latency,
            Setting::Loss(percent) => self.loss = percent,
            Setting::Duplication(percent) => self.duplication = percent,
            // `Regions::of` reads these, together with the header's other lines about regions.
            Setting::Regions(_) | Setting::ClientRegion(_) => {}
            Setting::Bandwidth(rate) => self.bandwidth = rate,
            Setting::NodeBandwidth(rate) => self.node_bandwidth = rate,
            Setting::EntrySize(size) => self.entry_size = size,
            Setting::DiskLatency(latency) => self.set_disk_latency(latency),
            Setting::SlowSyncs(percent) => self.disk_speed.slow_syncs = percent,
            Setting::SlowSyncLatency(latency) => self.disk_speed.slow_latency = latency,
            Setting::DiskThroughput(rate) => self.disk_speed.throughput = rate,
            Setting::DiskQueue(on) => self.disk_speed.queues = on,
            Setting::RequestTimeout(time) => self.request_timeout = time,
            Setting::OnRemoval(action) => self.on_removal = action,
            Setting::Host(name, value) => {
                self.own.retain(|(own, _)| *own != name);
                self.own.push((name, value));
            }
        }
    }

    /// Each as a `set` line would give it, apart from those on regions.
    #[doc(hidden)]
    pub fn all(&self) -> Vec<Setting> {
        let min = self.election_timeout;
        let range = self.longest_election_timeout.map(|max| Latency { min, max });
        let always = [
            Setting::Heartbeat(self.heartbeat),
            range.map_or(Setting::ElectionTimeout(min), Setting::ElectionRange),
            Setting::PreVote(self.pre_vote),
            Setting::CheckQuorum(self.check_quorum),
            Setting::Timers(self.timers),
            Setting::Reads(self.reads),
            Setting::Batching(self.batching),
            Setting::Inflight(self.inflight),
            Setting::SnapshotCount(self.snapshot_count),
            Setting::CatchUpEntries(self.catch_up_entries),
            Setting::Latency(self.latency),
            Setting::Loss(self.loss),
            Setting::Duplication(self.duplication),
            Setting::Bandwidth(self.bandwidth),
            Setting::NodeBandwidth(self.node_bandwidth),
            Setting::EntrySize(self.entry_size),
            Setting::DiskLatency(self.disk_range()),
            Setting::SlowSyncs(self.disk_speed.slow_syncs),
            Setting::SlowSyncLatency(self.disk_speed.slow_latency),
            Setting::DiskThroughput(self.disk_speed.throughput),
            Setting::DiskQueue(self.disk_speed.queues),
            Setting::RequestTimeout(self.request_timeout),
            Setting::OnRemoval(self.on_removal),
        ];
        let own = self.own.iter().map(|(name, value)| Setting::Host(name, value.clone()));
        always.into_iter().chain(self.tick.map(Setting::Tick)).chain(own).collect()
    }

    /// The rule that the settings break together, and the settings to blame, the likeliest first.
    pub(super) fn conflict(&self) -> Option<(String, [&'static str; 2])> {
        if let Some(conflict) = self.timing_conflict() {
            return Some(conflict);
        }
        if self.reads == Reads::Lease && !self.check_quorum {
            let rule = "lease reads need `set check-quorum on`".to_owned();
            return Some((rule, ["reads", "check-quorum"]));
        }
        (self.host.conflict)(self)
    }
}
