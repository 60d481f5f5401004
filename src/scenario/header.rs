//! The header: a run's title, seed, nodes and settings.

use super::reader::{Parsed, Reader};
use super::{Latency, Percent, Preload, Time, Version};
use crate::limits;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Header {
    pub title: Option<String>,
    pub seed: u64,
    pub cluster: Vec<String>,
    pub hosts: Vec<Host>,
    pub preloads: Vec<Preload>,
    /// Only those that were written, each once.
    pub set: Vec<Setting>,
}

impl Header {
    /// Those that are in force, which leaves out the built-in host's own on an etcd cluster.
    pub fn settings(&self) -> Settings {
        let is_etcd = self.set.iter().any(|setting| matches!(setting, Setting::Etcd(_)));
        let mut settings = Settings::default();
        for setting in &self.set {
            if !is_etcd || setting.why_etcd_ignores().is_none() {
                settings.apply(setting);
            }
        }
        settings
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Host {
    pub name: String,
    pub address: Option<String>,
}

keywords! { Timers { Auto = "auto", Manual = "manual", } }
keywords! { Reads { Index = "index", Lease = "lease", Local = "local", } }
keywords! {
    /// What the built-in host does once it has applied its own removal from the cluster.
    OnRemoval { KeepRunning = "keep-running", Stop = "stop", }
}
keywords! {
    /// A deliberately wrong host around the unmodified library.
    Mistake {
        ReplyBeforeSync = "reply-before-sync",
        ForgetVote = "forget-vote",
        ApplyUncommitted = "apply-uncommitted",
        KeepOldSnapshot = "keep-old-snapshot",
        LeadBeforeSync = "lead-before-sync",
        LateSnapshotApply = "late-snapshot-apply",
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Setting {
    Heartbeat(Time),
    ElectionTimeout(Time),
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
    DiskLatency(Time),
    RequestTimeout(Time),
    OnRemoval(OnRemoval),
    Mistake(Mistake),
    Etcd(String),
}

type ReadSetting = fn(&mut Reader) -> Parsed<Setting>;

const SETTINGS: &[(&str, ReadSetting)] = &[
    ("heartbeat", |r| {
        let heartbeat = r.duration()?;
        let rule = format!("a heartbeat takes at least {}", limits::HEARTBEAT_MIN);
        r.ensure(heartbeat >= limits::HEARTBEAT_MIN, rule)?;
        Ok(Setting::Heartbeat(heartbeat))
    }),
    ("election-timeout", |r| r.duration().map(Setting::ElectionTimeout)),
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
    ("disk-latency", |r| r.duration().map(Setting::DiskLatency)),
    ("request-timeout", |r| {
        let timeout = r.duration()?;
        r.ensure(timeout > Time::ZERO, "a request timeout cannot be zero")?;
        Ok(Setting::RequestTimeout(timeout))
    }),
    ("on-removal", |r| r.keyword("what a removed node does").map(Setting::OnRemoval)),
    ("mistake", |r| r.keyword("a mistake").map(Setting::Mistake)),
    ("etcd", |r| {
        let text = r.text("a version, such as `3.4`")?;
        text.parse::<Version>().map(|_| Setting::Etcd(text)).map_err(|rule| r.refuse(rule))
    }),
];

impl Setting {
    pub(super) fn read(reader: &mut Reader) -> Parsed<Setting> {
        match SETTINGS.iter().find(|(name, _)| reader.eat(name)) {
            Some((_, read)) => read(reader),
            None => Err(reader.expected("a setting")),
        }
    }

    /// The two words after `set`.
    pub fn words(&self) -> (&'static str, String) {
        let switch = |on: &bool| if *on { "on" } else { "off" }.to_owned();
        match self {
            Setting::Heartbeat(time) => ("heartbeat", time.to_string()),
            Setting::ElectionTimeout(time) => ("election-timeout", time.to_string()),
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
            Setting::DiskLatency(time) => ("disk-latency", time.to_string()),
            Setting::RequestTimeout(time) => ("request-timeout", time.to_string()),
            Setting::OnRemoval(action) => ("on-removal", action.to_string()),
            Setting::Mistake(mistake) => ("mistake", mistake.to_string()),
            Setting::Etcd(version) => ("etcd", version.clone()),
        }
    }

    pub(crate) fn name(&self) -> &'static str {
        self.words().0
    }

    /// For a setting of the built-in host's alone, what etcd does in its place.
    pub(super) fn why_etcd_ignores(&self) -> Option<&'static str> {
        match self {
            Setting::Reads(Reads::Local) => {
                Some("etcd's clients choose how to read. Use `get KEY local` or `--consistency=s`")
            }
            Setting::OnRemoval(_) => Some("etcd always exits when it learns of its removal"),
            Setting::Mistake(mistake) => match mistake {
                Mistake::ReplyBeforeSync | Mistake::ForgetVote => None,
                Mistake::ApplyUncommitted
                | Mistake::KeepOldSnapshot
                | Mistake::LeadBeforeSync
                | Mistake::LateSnapshotApply => {
                    Some("only the built-in host can make that mistake, and this is etcd")
                }
            },
            _ => None,
        }
    }

    pub(super) fn may_change_in_a_run(&self) -> bool {
        use Setting::{DiskLatency, Duplication, Latency, Loss};
        matches!(self, Latency(_) | Loss(_) | Duplication(_) | DiskLatency(_))
    }
}

/// Every setting's value, written or default.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub heartbeat: Time,
    pub election_timeout: Time,
    pub pre_vote: bool,
    pub check_quorum: bool,
    pub timers: Timers,
    pub reads: Reads,
    pub batching: bool,
    pub inflight: u64,
    pub snapshot_count: u64,
    pub catch_up_entries: u64,
    pub latency: Latency,
    pub loss: Percent,
    pub duplication: Percent,
    pub disk_latency: Time,
    pub request_timeout: Time,
    pub on_removal: OnRemoval,
    pub mistake: Option<Mistake>,
    pub etcd: Option<String>,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            heartbeat: Time::from_millis(100),
            election_timeout: Time::from_secs(1),
            pre_vote: true,
            check_quorum: true,
            timers: Timers::Auto,
            reads: Reads::Index,
            batching: true,
            inflight: 256,
            snapshot_count: 10_000,
            catch_up_entries: 0,
            latency: Latency { min: Time::from_millis(5), max: Time::from_millis(15) },
            loss: Percent(0),
            duplication: Percent(0),
            disk_latency: Time::from_millis(1),
            request_timeout: Time::from_secs(7),
            on_removal: OnRemoval::KeepRunning,
            mistake: None,
            etcd: None,
        }
    }
}

impl Settings {
    pub(crate) fn apply(&mut self, setting: &Setting) {
        match setting.clone() {
            Setting::Heartbeat(time) => self.heartbeat = time,
            Setting::ElectionTimeout(time) => self.election_timeout = time,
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
            Setting::DiskLatency(time) => self.disk_latency = time,
            Setting::RequestTimeout(time) => self.request_timeout = time,
            Setting::OnRemoval(action) => self.on_removal = action,
            Setting::Mistake(mistake) => self.mistake = Some(mistake),
            Setting::Etcd(version) => self.etcd = Some(version),
        }
    }

    pub fn etcd_version(&self) -> Option<Version> {
        self.etcd.as_ref()?.parse().ok()
    }

    /// Each as a `set` line would give it.
    pub fn all(&self) -> Vec<Setting> {
        let always = [
            Setting::Heartbeat(self.heartbeat),
            Setting::ElectionTimeout(self.election_timeout),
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
            Setting::DiskLatency(self.disk_latency),
            Setting::RequestTimeout(self.request_timeout),
            Setting::OnRemoval(self.on_removal),
        ];
        let optional = [self.mistake.map(Setting::Mistake), self.etcd.clone().map(Setting::Etcd)];
        always.into_iter().chain(optional.into_iter().flatten()).collect()
    }

    pub(crate) fn election_ticks(&self) -> u64 {
        self.election_timeout.0 / self.heartbeat.0
    }

    /// The rule that the settings break together, and the settings to blame, the likeliest first.
    pub(super) fn conflict(&self) -> Option<(String, [&'static str; 2])> {
        let (heartbeat, timeout) = (self.heartbeat, self.election_timeout);
        if !timeout.0.is_multiple_of(heartbeat.0)
            || !(2..=limits::ELECTION_TICKS).contains(&self.election_ticks())
        {
            let rule = format!(
                "the election timeout ({timeout}) must be a whole number of heartbeats \
                 ({heartbeat}), from 2 to {}",
                limits::ELECTION_TICKS
            );
            return Some((rule, ["election-timeout", "heartbeat"]));
        }
        (self.reads == Reads::Lease && !self.check_quorum).then(|| {
            let rule = "lease reads need `set check-quorum on`".to_owned();
            (rule, ["reads", "check-quorum"])
        })
    }
}
