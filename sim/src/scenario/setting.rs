//! One `set` line, and how it is read.

use super::reader::{Parsed, Reader};
use super::{Bandwidth, Bytes, Dialect, Latency, Percent, RegionSet, Time};
use crate::{Ability, Profile, limits};

keywords! {
    /// What starts an election.
    #[non_exhaustive]
    Timers {
        /// A node's own timer.
        Auto = "auto",
        /// Only the statement `campaign`.
        Manual = "manual",
    }
}
keywords! {
    /// How a node makes sure that what it reads is up to date.
    #[non_exhaustive]
    Reads {
        /// The leader asks a majority whether it still leads.
        Index = "index",
        /// The leader trusts its lease.
        Lease = "lease",
        /// It does not make sure, and answers from its own store.
        Local = "local",
    }
}
keywords! {
    /// What a host does once it has applied its own removal from the cluster.
    #[non_exhaustive]
    OnRemoval {
        /// It goes on as if nothing had happened.
        KeepRunning = "keep-running",
        /// Its process ends.
        Stop = "stop",
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Setting {
    Heartbeat(Time),
    Tick(Time),
    /// Each timer is drawn from this up to, not including, twice this.
    ElectionTimeout(Time),
    /// Each timer is drawn from this range, which includes both ends.
    ElectionRange(Latency),
    PreVote(bool),
    CheckQuorum(bool),
    Timers(Timers),
    Reads(Reads),
    Batching(bool),
    Inflight(u64),
    SnapshotCount(u64),
    CatchUpEntries(u64),
    Latency(Latency),
    Loss(Percent),
    Duplication(Percent),
    Regions(RegionSet),
    /// A region's name, or that of a node, which stands for its region.
    ClientRegion(String),
    Bandwidth(Bandwidth),
    NodeBandwidth(Bandwidth),
    EntrySize(Bytes),
    DiskLatency(Latency),
    SlowSyncs(Percent),
    SlowSyncLatency(Latency),
    DiskThroughput(Bandwidth),
    DiskQueue(bool),
    RequestTimeout(Time),
    OnRemoval(OnRemoval),
    /// The name and the value of one of a host's own.
    Host(&'static str, String),
}

type ReadSetting = fn(&mut Reader) -> Parsed<Setting>;

const SETTINGS: &[(&str, ReadSetting)] = &[
    ("heartbeat", |r| {
        let heartbeat = r.duration()?;
        let rule = format!("a heartbeat takes at least {}", limits::HEARTBEAT_MIN);
        r.ensure(heartbeat >= limits::HEARTBEAT_MIN, rule)?;
        Ok(Setting::Heartbeat(heartbeat))
    }),
    ("tick", |r| {
        let tick = r.duration()?;
        r.ensure(tick >= limits::TICK_MIN, format!("a tick takes at least {}", limits::TICK_MIN))?;
        Ok(Setting::Tick(tick))
    }),
    ("election-timeout", |r| {
        if r.sees_range() {
            return r.latency().map(Setting::ElectionRange);
        }
        r.duration().map(Setting::ElectionTimeout)
    }),
    ("pre-vote", |r| r.switch().map(Setting::PreVote)),
    ("check-quorum", |r| r.switch().map(Setting::CheckQuorum)),
    ("timers", |r| r.keyword("a mode").map(Setting::Timers)),
    ("reads", |r| r.keyword("a way to read").map(Setting::Reads)),
    ("batching", |r| r.switch().map(Setting::Batching)),
    ("inflight", |r| r.number_in(1, limits::INFLIGHT).map(Setting::Inflight)),
    ("snapshot-count", |r| r.number_in(1, u32::MAX.into()).map(Setting::SnapshotCount)),
    ("catch-up-entries", |r| r.number_in(0, u32::MAX.into()).map(Setting::CatchUpEntries)),
    ("latency", |r| r.latency().map(Setting::Latency)),
    ("loss", |r| r.percent().map(Setting::Loss)),
    ("duplication", |r| r.percent().map(Setting::Duplication)),
    ("regions", |r| r.keyword("a set of regions").map(Setting::Regions)),
    ("client-region", |r| r.text("a region or a node").map(Setting::ClientRegion)),
    ("bandwidth", |r| Bandwidth::read(r).map(Setting::Bandwidth)),
    ("node-bandwidth", |r| Bandwidth::read(r).map(Setting::NodeBandwidth)),
    ("entry-size", |r| Bytes::read(r).map(Setting::EntrySize)),
    ("disk-latency", |r| r.latency().map(Setting::DiskLatency)),
    ("slow-syncs", |r| r.percent().map(Setting::SlowSyncs)),
    ("slow-sync-latency", |r| r.latency().map(Setting::SlowSyncLatency)),
    ("disk-throughput", |r| Bandwidth::read(r).map(Setting::DiskThroughput)),
    ("disk-queue", |r| r.switch().map(Setting::DiskQueue)),
    ("request-timeout", |r| {
        let timeout = r.duration()?;
        r.ensure(timeout > Time::ZERO, "a request timeout cannot be zero")?;
        Ok(Setting::RequestTimeout(timeout))
    }),
    ("on-removal", |r| r.keyword("what a removed node does").map(Setting::OnRemoval)),
];

impl Setting {
    pub(super) fn read(reader: &mut Reader) -> Parsed<Setting> {
        let dialect: Dialect = reader.names.dialect;
        // A host's own setting wins over the language's of the same name, since the host may have
        // had it first.
        let is_free = |name: &str| dialect.iter().all(|host| host.setting(name).is_none());
        if let Some((_, read)) = SETTINGS.iter().find(|(name, _)| is_free(name) && reader.eat(name))
        {
            return read(reader);
        }
        let mut known = dialect.iter().flat_map(|host| host.settings());
        match known.find(|setting| reader.eat(setting.name())) {
            Some(setting) => Ok(Setting::Host(setting.name(), setting.read(reader)?)),
            None => Err(reader.expected("a setting")),
        }
    }

    /// The two words after `set`.
    pub fn words(&self) -> (&'static str, String) {
        let switch = |on: &bool| if *on { "on" } else { "off" }.to_owned();
        match self {
            Setting::Heartbeat(time) => ("heartbeat", time.to_string()),
            Setting::ElectionTimeout(time) => ("election-timeout", time.to_string()),
            Setting::ElectionRange(Latency { min, max }) => {
                ("election-timeout", format!("{min}..{max}"))
            }
            Setting::Tick(time) => ("tick", time.to_string()),
            Setting::PreVote(on) => ("pre-vote", switch(on)),
            Setting::CheckQuorum(on) => ("check-quorum", switch(on)),
            Setting::Timers(timers) => ("timers", timers.to_string()),
            Setting::Reads(reads) => ("reads", reads.to_string()),
            Setting::Batching(on) => ("batching", switch(on)),
            Setting::Inflight(count) => ("inflight", count.to_string()),
            Setting::SnapshotCount(count) => ("snapshot-count", count.to_string()),
            Setting::CatchUpEntries(count) => ("catch-up-entries", count.to_string()),
            Setting::Latency(latency) => ("latency", latency.to_string()),
            Setting::Loss(percent) => ("loss", percent.to_string()),
            Setting::Duplication(percent) => ("duplication", percent.to_string()),
            Setting::Regions(set) => ("regions", set.to_string()),
            Setting::ClientRegion(place) => ("client-region", place.clone()),
            Setting::Bandwidth(rate) => ("bandwidth", rate.to_string()),
            Setting::NodeBandwidth(rate) => ("node-bandwidth", rate.to_string()),
            Setting::EntrySize(size) => ("entry-size", size.to_string()),
            Setting::DiskLatency(latency) => ("disk-latency", latency.to_string()),
            Setting::SlowSyncs(percent) => ("slow-syncs", percent.to_string()),
            Setting::SlowSyncLatency(latency) => ("slow-sync-latency", latency.to_string()),
            Setting::DiskThroughput(rate) => ("disk-throughput", rate.in_bytes()),
            Setting::DiskQueue(on) => ("disk-queue", switch(on)),
            Setting::RequestTimeout(time) => ("request-timeout", time.to_string()),
            Setting::OnRemoval(action) => ("on-removal", action.to_string()),
            Setting::Host(name, value) => (name, value.clone()),
        }
    }

    pub fn name(&self) -> &'static str {
        self.words().0
    }

    /// Why the host can neither obey nor ignore it.
    pub(super) fn why_refused(&self, host: &Profile, dialect: Dialect) -> Option<String> {
        match self {
            _ if (host.rules.ignores)(self).is_some() => None,
            Setting::Host(name, _) if host.setting(name).is_none() => {
                let owner = dialect.iter().find(|other| other.setting(name).is_some())?;
                let (selects, owner, host) =
                    (owner.is_selected_by(self), owner.name(), host.name());
                Some(if selects {
                    format!("the header selects both {host} and {owner}: keep one")
                } else {
                    format!("`{name}` is a setting of {owner}, and this is {host}")
                })
            }
            _ => host.why_unable(Ability::needed_to_obey(self)?),
        }
    }

    /// Whether nodes can differ in it. The others belong to the world, or select the host.
    pub(super) fn may_differ(&self, dialect: Dialect) -> bool {
        use Setting::{ClientRegion, EntrySize, Heartbeat, Regions, RequestTimeout, Tick, Timers};
        !(self.may_change_in_a_run()
            || matches!(self, Heartbeat(_) | Tick(_) | Timers(_) | RequestTimeout(_))
            || matches!(self, Regions(_) | ClientRegion(_) | EntrySize(_))
            || dialect.iter().any(|host| host.is_selected_by(self)))
    }

    /// Whether it is a host's own, and that host lets it change in a run.
    pub(super) fn is_changeable(&self, dialect: Dialect) -> bool {
        let Setting::Host(name, _) = self else { return false };
        dialect.iter().filter_map(|host| host.setting(name)).any(|it| it.is_changeable())
    }

    pub(super) fn may_change_in_a_run(&self) -> bool {
        use Setting::{Bandwidth, DiskLatency, Duplication, Latency, Loss};
        matches!(self, Latency(_) | Loss(_) | Duplication(_) | Bandwidth(_) | DiskLatency(_))
    }
}
