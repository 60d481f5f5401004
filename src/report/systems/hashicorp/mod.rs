//! hashicorp/raft, as Consul, Vault and Nomad log it.

mod hclog;
mod inference;
mod logs;
mod messages;
mod servers;

use std::collections::BTreeMap;

use self::hclog::Record;
use self::messages::{Candidacy, Message};
use self::servers::{Mention, Servers};
use super::Files;
use super::streams::Streams;
use crate::report::answer::Origin;
use crate::report::facts::{Micros, SECOND};
use crate::report::pattern::Pattern;
use crate::report::read::foreign::Line;
use crate::report::timeline::input::{Input, Seen, Settings};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Product {
    /// Old versions all call their logger `raft`.
    #[default]
    Unknown,
    Consul,
    Vault,
    Nomad,
}

impl Product {
    pub(super) const ALL: [Product; 4] = [Self::Unknown, Self::Consul, Self::Vault, Self::Nomad];

    pub(super) fn name(self) -> &'static str {
        ["Consul, Vault or Nomad", "Consul", "Vault", "Nomad"][self as usize]
    }

    pub(super) fn may_be(self, other: Product) -> bool {
        self == other || self == Self::Unknown || other == Self::Unknown
    }

    fn of(record: &Record<'_>) -> Product {
        match (record.logger, record.program) {
            ("agent.server.raft" | "consul", _) | (_, "consul") => Self::Consul,
            ("storage.raft" | "ha.raft" | "core", _) | (_, "vault") => Self::Vault,
            ("nomad.raft" | "nomad", _) | (_, "nomad") => Self::Nomad,
            _ => Self::Unknown,
        }
    }
}

fn is_of_raft(record: &Record<'_>) -> bool {
    record.logger == "raft" || record.logger.ends_with(".raft")
}

/// Old versions begin a change of state with `Node at ADDRESS [Follower] `.
fn without_node<'a>(record: &mut Record<'a>) -> Option<&'a str> {
    let (node, rest) = record.message.split_once("] entering ")?;
    let node = node.strip_prefix("Node at ")?;
    record.message = &record.message[record.message.len() - rest.len() - "entering ".len()..];
    Some(node)
}

/// Whose line it is, if it is one of the Raft library's that the timeline can use.
pub(super) fn writer(line: &mut Line<'_>) -> Option<Product> {
    let mut record = Record::parse(line).filter(is_of_raft)?;
    without_node(&mut record);
    let mut message = Message { record: &record, servers: &mut Servers::default() };
    message.read(&mut Candidacy::default()).map(|_| Product::of(&record))
}

#[derive(Default)]
struct Reader {
    product: Product,
    streams: Streams,
    servers: Servers,
    /// Each line that says who wrote it, with its stream.
    signatures: Vec<(usize, Origin, Mention)>,
    /// Whether the writer of a stream holds pre-votes, where its lines show that.
    pre_votes: BTreeMap<usize, bool>,
    /// The shortest silence that a leader has warned of, which is about half the election timeout.
    lease: Option<Micros>,
    /// By file and prefix.
    processes: BTreeMap<(u32, String), Process>,
}

#[derive(Default)]
struct Process {
    candidacy: Candidacy,
    /// What it has said of itself before its Raft starts.
    settings: Settings,
    id: Option<Mention>,
    /// It runs without its Raft, as a sealed Vault does.
    is_outside: bool,
    has_zones: bool,
    /// It has just started, so the next member that it sees joining is itself.
    is_new: bool,
    /// When it last saw a member join.
    joined: Option<Micros>,
}

pub(super) fn read(files: &mut Files<'_>, product: Product) -> Input {
    let mut reader = Reader { product, ..Reader::default() };
    files.read(&mut |line, name| match Record::parse(line) {
        Some(record) if record.logger.is_empty() && reader.read_banner(line) => {}
        Some(record) => reader.read(record, line.origin, name),
        None if reader.read_banner(line) => {}
        None => reader.streams.pass_over(line),
    });
    reader.finish()
}

impl Reader {
    /// The lines without a time that a program prints as it starts.
    fn read_banner(&mut self, line: &mut Line<'_>) -> bool {
        static BANNER: Pattern = Pattern::new(
            r"(?x) ==>\ (?:Starting\ \w+\ agent|Vault\ server\ configuration)
            | \ \ Version:\ '?(?:Vault\ )?v?(\d+\.[\w.+-]{1,30}) | \ \ Node\ ID:\ '([\w-]+)'",
        );
        let Some(found) = BANNER.first(line.text) else { return false };
        let label = line.lead(found.range().start).label;
        let process = self.processes.entry((line.origin.file, label.to_owned())).or_default();
        match (found.get(1), found.get(2)) {
            ("", "") => *process = Process { is_outside: true, ..Process::default() },
            ("", id) => process.id = self.servers.word(id),
            (version, _) => process.settings.version = Some(version.to_owned()),
        }
        true
    }

    fn read(&mut self, mut record: Record<'_>, origin: Origin, file: &str) {
        let product = Product::of(&record);
        if !product.may_be(self.product) {
            return;
        }
        self.product = self.product.max(product);
        let key = (origin.file, record.label.to_owned());
        let mut process = self.processes.remove(&key).unwrap_or_default();
        process.has_zones |= record.has_zone;
        if record.has_zone || !process.has_zones || is_of_raft(&record) {
            let node = without_node(&mut record);
            self.read_into(&mut process, &record, node, (origin, file));
        }
        self.processes.insert(key, process);
    }

    fn read_into(
        &mut self,
        process: &mut Process,
        record: &Record<'_>,
        node: Option<&str>,
        (origin, file): (Origin, &str),
    ) {
        let mut signatures = Vec::new();
        let mut seen = if is_of_raft(record) {
            let node = node.or_else(|| {
                record
                    .field(&["follower", "node", "leader"])
                    .filter(|it| it.starts_with("Node at "))
            });
            signatures.extend(node.and_then(|node| self.servers.first(node, record.time)));
            self.read_raft(process, record)
        } else {
            Vec::from_iter(self.read_product(process, record, &mut signatures))
        };
        // The oldest versions have no line for the start of Raft.
        if process.is_outside && matches!(seen.first(), Some(Seen::BecameFollower { .. })) {
            seen.insert(0, Seen::Started { restart: None });
        }
        if matches!(seen.first(), Some(Seen::Started { .. })) {
            self.streams.close(record.label);
            signatures.extend(process.id);
            seen.push(Seen::Configured(Box::new(process.settings.clone())));
            (process.is_outside, process.is_new, process.joined) = (false, true, record.time);
            process.candidacy = Candidacy::default();
        }
        if let Some((own, id)) = signatures.first().zip(process.id) {
            self.servers.tie(*own, id, record.time);
        }
        if seen.is_empty() && process.is_outside {
            return;
        }
        process.is_outside = matches!(seen.last(), Some(Seen::Exited { .. }));
        let stream = self.streams.of((origin.file, file), record.label, record.time);
        self.signatures.extend(signatures.into_iter().map(|server| (stream, origin, server)));
        let pre_vote = process.candidacy.pre_vote.or(process.settings.pre_vote);
        self.pre_votes.extend(pre_vote.map(|pre_vote| (stream, pre_vote)));
        seen.extend(seen.is_empty().then_some(Seen::Alive));
        seen.into_iter().for_each(|seen| self.streams.all[stream].push(record.time, origin, seen));
    }

    fn read_raft(&mut self, process: &mut Process, record: &Record<'_>) -> Vec<Seen> {
        /// Vault prints its settings. It starts with longer timeouts, but the lease stays the same.
        static SETTINGS: Pattern = Pattern::new(
            r#"LeaderLeaseTimeout:(\d{7,12}), LocalID:\\*"([^"\\]+)(?:.*PreVoteDisabled:(\w+))?"#,
        );
        if let Some(found) = record.field(&["config"]).and_then(|config| SETTINGS.first(config)) {
            let timeout = found.get(1).parse::<Micros>().ok().map(|nanos| nanos / 1000 * 2);
            process.settings.election_timeout = timeout;
            process.settings.heartbeat = timeout.map(|timeout| timeout / 10);
            process.settings.pre_vote = Some(found.get(3) == "false");
            (process.id, process.is_outside) = (self.servers.word(found.get(2)), true);
        }
        if record.says("failed to contact") {
            self.lease = self.lease.into_iter().chain(messages::silence(record)).min();
        }
        let mut message = Message { record, servers: &mut self.servers };
        message.read(&mut process.candidacy).unwrap_or_default()
    }

    /// The lines of Consul, Vault and Nomad themselves.
    fn read_product(
        &mut self,
        process: &mut Process,
        record: &Record<'_>,
        signatures: &mut Vec<Mention>,
    ) -> Option<Seen> {
        let says = |words| record.says(words);
        if let Some(member) =
            record.after("serf: EventMemberJoin: ").or(record.after("EventMemberJoin: "))
        {
            process.joined = record.time;
            // In JSON, Raft's own lines do not name their writer.
            if record.is_json()
                && !record.logger.ends_with("wan")
                && std::mem::take(&mut process.is_new)
            {
                signatures.extend(self.servers.named(member.split(' ').next()?));
            }
            None
        } else if says("adding LAN server") || says("adding server") {
            static SERVER: Pattern = Pattern::new(r"([\w.-]+) \(Addr: (?:tcp/)?([^\s)]+)\)");
            let found = SERVER.first(record.field(&["server"]).unwrap_or(record.message));
            let (name, address) = (found.map(|found| (found.get(1), found.get(2))))
                .or_else(|| record.field(&["name"]).zip(record.field(&["addr"])))?;
            let (name, address) =
                (self.servers.named(name)?, self.servers.first(address, record.time)?);
            self.servers.tie(name, address, record.time);
            None
        } else if let Some(rest) = record.after("found expected number of peers") {
            let list = record.field(&["peers"]).or_else(|| Some(rest.split_once(": ")?.1))?;
            let addresses = list.trim_matches(['[', ']']).split([',', ' ']);
            let voters = addresses.map(|it| self.servers.word(it)).collect::<Option<_>>()?;
            Some(Seen::Configuration { voters, learners: Vec::new() })
        } else if let Some(rest) = record.after("new leader elected") {
            // This line comes by gossip, which repeats old events to a server that has just joined.
            let is_fresh =
                record.time.zip(process.joined).is_none_or(|(now, then)| now - then > SECOND);
            let name = record.field(&["payload"]).unwrap_or(rest.trim_start_matches(':').trim());
            Some(Seen::SeesLeader {
                leader: self.servers.named(name).filter(|_| is_fresh)?,
                term: None,
            })
        } else if says("shutting down server") {
            Some(Seen::Stopping)
        } else if says("shutdown complete") && record.logger == "agent" {
            Some(Seen::Exited { code: None, reason: Some("it has shut down") })
        } else if says("vault is sealed") && !process.is_outside {
            Some(Seen::Exited { code: None, reason: Some("it is sealed, which stops its Raft") })
        } else {
            None
        }
    }
}
