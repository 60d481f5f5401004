//! From a pasted etcd bug report to its cause: lines, then facts, then one rule for each cause,
//! whose reproduction and fix are run in the simulator.

mod answer;
mod case;
mod causes;
mod cluster;
mod continuation;
mod deployment;
mod diagnosis;
mod echo;
mod excerpt;
mod facts;
mod file;
mod health;
mod log;
mod loopback;
mod masking;
mod pattern;
mod plan;
mod read;
mod remarks;
mod render;
mod reply;
mod script;
mod stand_ins;
mod system;
mod systems;
pub(crate) mod text;
mod timeline;
mod trial;
mod understood;
mod url;
mod words;

pub use self::answer::*;
use self::case::Case;
use self::cluster::Cluster;
use self::continuation::setup::Setup;
pub use self::continuation::{Continuation, NoMembers, continuation, continuation_at};
pub use self::deployment::Deployment;
pub use self::excerpt::excerpts;
use self::facts::Facts;
pub use self::file::{File, Unreadable};
pub use self::loopback::{how_to_open, loopback_port};
pub(crate) use self::render::shell;
pub use self::systems::Region;
use self::systems::{Logs, Recognised};
pub use self::timeline::History;
pub use self::words::span_of_ms;
use crate::limits::{REPORT_BYTES, REPORT_FILES};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error(
        "the report is larger than the limit of {} MB. Keep the part from a little before the \
         trouble began",
        REPORT_BYTES >> 20
    )]
    TooLarge,
    #[error("the report has more than the limit of {REPORT_FILES} files")]
    TooManyFiles,
    #[error(
        "the file {0} is not text. If it is an archive such as tar or zip, unpack it first; if it \
         is UTF-16, save it with a byte order mark"
    )]
    NotText(String),
    #[error("“{0}” is no version of etcd; write it as 3.5 or 3.5.9")]
    NoVersion(String),
    #[error(
        "a cluster cannot have {0} voting members here; give a number from 1 to {max}",
        max = crate::limits::REPORT_MEMBERS
    )]
    NoMemberCount(usize),
    #[error("only TiKV has regions, and these are logs of {0}")]
    NoRegions(&'static str),
    #[error("these logs have no Raft line of region {0}")]
    NoSuchRegion(u64),
}

/// Whether to print the report's own names and addresses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Names {
    Own,
    Replaced,
}

/// What was read from a report. Reading is the slow part, so it is done once.
pub struct Report {
    facts: Facts,
    cluster: Cluster,
    system: Option<&'static str>,
    /// If the logs are another system's.
    other: Option<Logs>,
}

impl Report {
    /// `progress` is told now and then how many bytes are done.
    pub fn read(files: &[File], progress: &mut dyn FnMut(usize)) -> Result<Report, Refusal> {
        check_size(files.len(), files.iter().map(|file| file.text.len() as u64).sum())?;
        if let Some(file) = files.iter().find(|file| file::is_binary(&file.text)) {
            return Err(Refusal::NotText(file.name.clone()));
        }
        let (texts, order) = read::order::oldest_first(files);
        let found = Recognised::among(&texts);
        // Another system's logs are read a second time, by its own reader.
        let (passes, mut done) = (1 + usize::from(found.is_some()), 0);
        let named = texts.iter().map(|(name, text)| (*name, text.as_ref()));
        let facts = read::facts(named, &mut |bytes| {
            done = bytes;
            progress(bytes / passes)
        });
        let other =
            found.map(|it| Logs::read(it, &texts, &mut |bytes| progress((done + bytes) / 2)));
        let facts = Facts { order, ..facts };
        let system = match (system::identify(files, &facts), &other) {
            (Some(system::ETCD), Some(logs)) if !logs.kind.quotes_etcd() => Some(system::ETCD),
            (_, Some(logs)) if logs.kind.is_one_system() => Some(logs.kind.name()),
            (system, _) => system,
        };
        Ok(Report { cluster: Cluster::new(&facts), system, facts, other })
    }

    /// Whose logs the timeline tells: `etcd`, or another system.
    pub fn log_system(&self) -> &'static str {
        self.other.as_ref().map_or(system::ETCD, |logs| logs.kind.name())
    }

    /// TiKV's regions, the most troubled first.
    pub fn regions(&self) -> &[Region] {
        self.other.as_ref().map_or(&[], Logs::regions)
    }

    /// The region that the timeline tells. At first it is the most troubled.
    pub fn region(&self) -> Option<u64> {
        self.other.as_ref()?.region()
    }

    pub fn choose_region(&mut self, id: u64) -> Result<(), Refusal> {
        self.other.as_mut().ok_or(Refusal::NoRegions(system::ETCD))?.choose_region(id)
    }

    pub fn diagnose(&self, corrections: &Corrections, names: Names) -> Result<Diagnosis, Refusal> {
        let is_no_version = |text: &&String| {
            read::version::parse(text, Origin::default())
                .is_none_or(|version| !matches!(version.minor.0, 2 | 3))
        };
        if let Some(text) = corrections.version.as_ref().filter(is_no_version) {
            return Err(Refusal::NoVersion(text::abridged(text, 20)));
        }
        if let Some(count) =
            corrections.members.filter(|count| !(1..=crate::limits::REPORT_MEMBERS).contains(count))
        {
            return Err(Refusal::NoMemberCount(count));
        }
        let is_anonymous = names == Names::Replaced;
        // If the user gives an etcd version, the report is taken to be about etcd.
        let mut diagnosis = if self.system == Some(system::ETCD) || corrections.version.is_some() {
            diagnosis::diagnose(&Case::new(&self.facts, &self.cluster, corrections, is_anonymous))
        } else {
            system::declined(self.system, &self.facts, is_anonymous)
        };
        self.facts.order.restore_in_diagnosis(&mut diagnosis);
        Ok(diagnosis)
    }

    fn case(&self) -> Case<'_> {
        Case::new(&self.facts, &self.cluster, &Corrections::default(), false)
    }

    /// The members' logs on one clock.
    pub fn history(&self) -> History {
        let mut input = match &self.other {
            Some(logs) => logs.input(),
            None => timeline::etcd::input(&self.case()),
        };
        self.facts.order.restore_in_input(&mut input);
        History::new(input)
    }

    /// The history as a recording to play. `files` are those that were read.
    pub fn recording(&self, files: &[File]) -> raftlab_sim::recording::Recording {
        let history = self.history();
        let mut recording = history.recording(files);
        let setup = match &self.other {
            Some(logs) => Setup::of_other(logs.kind, &history),
            None => Setup::of_etcd(&self.case(), &history),
        };
        setup.store_in(&mut recording);
        recording.system.extend(self.region().map(|id| format!(", region {id}")));
        recording
    }

    /// The history, short enough to show.
    pub fn timeline(&self) -> Timeline {
        self.history().timeline().abridged()
    }
}

/// Refuses a report by its size alone, before any of it is read.
pub fn check_size(files: usize, bytes: u64) -> Result<(), Refusal> {
    match () {
        () if files > REPORT_FILES => Err(Refusal::TooManyFiles),
        () if bytes > REPORT_BYTES as u64 => Err(Refusal::TooLarge),
        () => Ok(()),
    }
}

/// A file's lines as the diagnosis numbers them.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    read::lines::physical(text)
}

/// A line as it is shown: without colour codes and secrets, and cut in the middle if it is long.
pub fn displayed(line: &str, bytes: usize) -> String {
    /// More is read than is shown, so that a cut does not part a secret from its name.
    const MARGIN_BYTES: usize = 2_000;
    let clean = |text: &str| masking::masked(&read::typography::plain(text));
    let start = clean(text::head(line, bytes.saturating_add(MARGIN_BYTES)));
    if line.len() <= bytes {
        return start;
    }
    let end = clean(text::tail(line, bytes + MARGIN_BYTES));
    if start == end && start.len() <= bytes {
        return start;
    }
    format!("{} … {}", text::head(&start, bytes * 2 / 3), text::tail(&end, bytes / 3))
}
