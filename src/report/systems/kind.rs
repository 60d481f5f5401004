//! Tells which system wrote a report's Raft lines.

use std::collections::BTreeMap;

use super::hashicorp::{self, Product};
use super::{Text, pd, swarm, tikv};
use crate::report::answer::Origin;
use crate::report::facts::{Micros, SECOND};
use crate::report::pattern::Pattern;
use crate::report::read::foreign::{Line, each_line};
use crate::report::text::{head, tail};

/// Words that some system's Raft lines have. Only the lines with these are looked at.
static TELLING: Pattern = Pattern::new(
    r#"(?x) became | elected | entering | election | newRaft | region_id | raft: | raft\\?"
    | (?:lost|changed|no)\W{1,2}leader | Welcome | logterm"#,
);
/// How many lines with each of those words are enough to tell which system wrote a file.
const LINES_MAX: usize = 100;
/// How far from those words the rest of their line is looked for.
const REACH_BYTES: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Pd,
    Swarm,
    Hashicorp(Product),
    Tikv,
}

/// A system's own settings, for when its logs give none.
#[derive(Clone, Copy)]
pub(crate) struct Defaults {
    pub heartbeat: Micros,
    pub election_timeout: Micros,
    pub pre_vote: bool,
}

impl Kind {
    fn of(line: &mut Line<'_>) -> Option<Kind> {
        let plain = [
            (Kind::Tikv, tikv::wrote as fn(&str) -> bool),
            (Kind::Pd, pd::wrote),
            (Kind::Swarm, swarm::wrote),
        ];
        let found = plain.into_iter().find(|(_, wrote)| wrote(line.text));
        found.map(|(kind, _)| kind).or_else(|| hashicorp::writer(line).map(Kind::Hashicorp))
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Kind::Pd => "PD",
            Kind::Swarm => "Docker Swarm",
            Kind::Hashicorp(product) => product.name(),
            Kind::Tikv => "TiKV",
        }
    }

    pub(crate) fn named(name: &str) -> Option<Kind> {
        let all = [Kind::Pd, Kind::Swarm, Kind::Tikv].into_iter();
        all.chain(Product::ALL.map(Kind::Hashicorp)).find(|kind| kind.name() == name)
    }

    pub(crate) fn defaults(self) -> Defaults {
        let (heartbeat_ms, election_seconds, pre_vote) = match self {
            Kind::Pd => (500, 3, true),
            Kind::Swarm => (1000, 10, false),
            Kind::Tikv => (2000, 10, true),
            Kind::Hashicorp(Product::Consul | Product::Vault) => (500, 5, false),
            Kind::Hashicorp(Product::Nomad | Product::Unknown) => (100, 1, false),
        };
        Defaults {
            heartbeat: heartbeat_ms * 1000,
            election_timeout: election_seconds * SECOND,
            pre_vote,
        }
    }

    fn may_be(self, other: Kind) -> bool {
        match (self, other) {
            (Kind::Hashicorp(one), Kind::Hashicorp(other)) => one.may_be(other),
            _ => self == other,
        }
    }

    pub(crate) fn is_one_system(self) -> bool {
        self != Kind::Hashicorp(Product::Unknown)
    }

    /// Whether this system's log contains etcd's messages, which then do not mean that the user
    /// runs etcd.
    pub(crate) fn quotes_etcd(self) -> bool {
        matches!(self, Kind::Pd | Kind::Tikv)
    }
}

pub(crate) struct Recognised {
    pub kind: Kind,
    /// For each file, whether it has lines of this system.
    pub(super) files: Vec<bool>,
    /// Another system that has lines in the report, and one of them.
    pub(super) other: Option<(Kind, Origin)>,
}

impl Recognised {
    /// The system with the most Raft lines, unless etcd itself has written any.
    pub(crate) fn among(texts: &[Text<'_>]) -> Option<Recognised> {
        let mut found: BTreeMap<Kind, Vec<Origin>> = BTreeMap::new();
        for ((_, text), file) in texts.iter().zip(0..) {
            let (sample, starts) = sample(text);
            let mut has_etcd = false;
            each_line(&sample, file, &mut |_| {}, &mut |line| match Kind::of(line) {
                Some(kind) => found.entry(kind).or_default().push(line.origin),
                None => has_etcd |= line.is_etcds() && RAFT_LIBRARY.is_in(line.text),
            });
            if has_etcd {
                return None;
            }
            // Only the first line of each system is ever cited, so only its number is mapped from
            // the sample back to the file.
            for first in found.values_mut().map(|lines| &mut lines[0]).filter(|it| it.file == file)
            {
                let start = starts[(first.line as usize - 1) / 2];
                first.line = text[..start].matches('\n').count() as u32 + 1;
            }
        }
        let (&kind, _) = found.iter().max_by_key(|(_, lines)| lines.len())?;
        let mut files = vec![false; texts.len()];
        let mut other = None;
        for (&each, lines) in &found {
            if each.may_be(kind) {
                lines.iter().for_each(|origin| files[origin.file as usize] = true);
            } else {
                other = Some((each, lines[0]));
            }
        }
        Some(Recognised { kind, files, other })
    }
}

/// What etcd's Raft library says of elections, after the ID of the member that says it.
pub(super) static RAFT_LIBRARY: Pattern = Pattern::new(
    r"(?x) \b[0-9a-f]{6,16}\ (?: became\ [a-z-]+\ at\ term | is\ starting\ a\ new\ election
    | (?:elected|changed|lost)\ leader | no\ leader\ at\ term | \[peers: | \[(?:log)?term: )",
);

/// The first telling lines of a text, with an empty line after each, and where each begins.
fn sample(text: &str) -> (String, Vec<usize>) {
    let (mut sample, mut starts, mut done) = (String::new(), Vec::new(), 0);
    let mut counts: BTreeMap<&[u8], usize> = BTreeMap::new();
    for words in TELLING.ranges(text) {
        let count = counts.entry(&text.as_bytes()[words.start..][..4]).or_default();
        if words.start >= done && *count < LINES_MAX {
            *count += 1;
            let is_break = ['\n', '\r'];
            let before = tail(&text[..words.start], REACH_BYTES).rsplit(is_break).next();
            let after = head(&text[words.start..], REACH_BYTES).split(is_break).next();
            let start = words.start - before.map_or(0, str::len);
            done = words.start + after.map_or(0, str::len);
            sample.extend([&text[start..done], "\n\n"]);
            starts.push(start);
        }
    }
    (sample, starts)
}
