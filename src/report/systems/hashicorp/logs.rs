//! Works out which server wrote each stream, and builds the timeline's input from them.

use std::collections::{BTreeMap, BTreeSet};

use super::servers::{Mention, WRITER};
use super::{Reader, inference};
use crate::limits::REPORT_MEMBERS;
use crate::report::answer::{Note, Origin};
use crate::report::facts::{Micros, SECOND};
use crate::report::systems::Kind;
use crate::report::systems::streams::{peers_in, renumbered, sort};
use crate::report::timeline::input::{Input, Log, Member, Observation, Seen, Settings, System};

/// A server, or else the sequence of streams whose writer is not known.
type Writer = Result<Mention, usize>;

const UNSIGNED: &str = "These lines do not say which server wrote them. Give more of that log, \
                        with a line that has “entering” or from the start of the process.";
const MIXED: &str = "Several servers' lines are mixed here, so only those that name their writer \
                     are read. Give each server's log as a file of its own.";
const NAMELESS_WINNER: &str = "The server that wins here does not say who it is, so it has the name \
                               of its log, and may appear again under its ID or its address.";
const UNMATCHED: &str = "Some servers are known only by an ID and others only by an address, so one \
                         server may appear twice. A log from the start of a process would tell.";

impl Reader {
    pub(super) fn finish(mut self) -> Input {
        let mut warnings = Vec::new();
        let pre_vote = self.correct_candidacies();
        let by_writer = self.by_writer(&mut warnings);
        let servers = self.everyone(&by_writer, &mut warnings);
        let mut members: Vec<_> = self.servers.members(&servers).into_iter().zip(servers).collect();
        members.sort_by_cached_key(|(it, _)| {
            (it.name.is_none(), it.name.clone(), it.alias.clone(), it.id.clone())
        });
        let (members, servers): (Vec<_>, Vec<_>) = members.into_iter().unzip();
        let place = |server: Mention| servers.iter().position(|&known| known == server);
        let kind = Kind::Hashicorp(self.product);
        let measured = self.measured_timeout(kind.defaults().election_timeout);
        let settings = Settings {
            heartbeat: measured.map(|timeout| timeout / 10),
            election_timeout: measured,
            pre_vote,
            version: None,
        };
        let logs = by_writer.into_iter().filter_map(|(writer, observations)| {
            let writer = writer.ok().and_then(place);
            let seen = Seen::Configured(Box::new(settings.clone()));
            let first = Observation { seen, ..*observations.first()? };
            let numbered = observations.iter().filter_map(|observation| {
                renumbered(observation, |it| if it == WRITER { writer } else { place(it) })
            });
            Some(Log { writer, observations: [first].into_iter().chain(numbered).collect() })
        });
        let election_timeout = measured.unwrap_or(kind.defaults().election_timeout);
        let system = System { name: kind.name(), election_timeout, notices_loss: true };
        let mut logs: Vec<Log> = logs.collect();
        inference::complete(&mut logs, election_timeout);
        Input { system, logs, members, warnings }
    }

    /// Estimates the election timeout. Operators often lower the whole number by which the products
    /// scale all timeouts. A leader first warns of a silence after half the election timeout.
    fn measured_timeout(&self, default: Micros) -> Option<Micros> {
        let timeout = self.lease?.saturating_mul(2) / SECOND * SECOND;
        (SECOND..default).contains(&timeout).then_some(timeout)
    }

    /// A candidate logs the term that it wants, with or without a pre-vote before it. Returns
    /// whether the cluster holds pre-votes, if all that show it agree.
    fn correct_candidacies(&mut self) -> Option<bool> {
        let shown: BTreeSet<bool> = self.pre_votes.values().copied().collect();
        let shared = shown.first().copied().filter(|_| shown.len() == 1);
        for (index, stream) in self.streams.all.iter_mut().enumerate() {
            let has_pre_vote = self.pre_votes.get(&index).copied().or(shared).unwrap_or(false);
            for observation in &mut stream.observations {
                if let Seen::Stood { term, pre_vote: pre_vote @ true } = &mut observation.seen {
                    *pre_vote = has_pre_vote;
                    *term = term.map(|term| term.saturating_sub(has_pre_vote.into()));
                }
            }
        }
        shared
    }

    /// Each writer's observations in order, with every server in them resolved.
    fn by_writer(&mut self, warnings: &mut Vec<Note>) -> BTreeMap<Writer, Vec<Observation>> {
        let streams = std::mem::take(&mut self.streams.all);
        let mut signed: Vec<BTreeMap<Origin, Mention>> = vec![BTreeMap::new(); streams.len()];
        let mut of_sequence: BTreeMap<usize, BTreeSet<Mention>> = BTreeMap::new();
        for &(stream, origin, mention) in &self.signatures {
            // The address is resolved as of the stream's end, when its ID is most likely to be
            // known.
            let end = streams[stream].observations.last().and_then(|last| last.time);
            let server = self.servers.resolve(mention, end);
            signed[stream].insert(origin, server);
            of_sequence.entry(streams[stream].sequence).or_default().insert(server);
        }
        let mut by_writer: BTreeMap<Writer, Vec<Observation>> = BTreeMap::new();
        for (stream, signed) in streams.into_iter().zip(signed) {
            let own: BTreeSet<Mention> = signed.values().copied().collect();
            let writers =
                if own.is_empty() { of_sequence.get(&stream.sequence) } else { Some(&own) };
            let writer = match writers.filter(|writers| writers.len() == 1) {
                Some(writers) => writers.first().copied(),
                None if own.is_empty() => self.guess(&stream.label, &stream.observations, warnings),
                None => None,
            };
            for mut observation in stream.observations {
                for peer in peers_in(&mut observation.seen).into_iter().filter(|it| **it != WRITER)
                {
                    *peer = self.servers.resolve(*peer, observation.time);
                }
                let writer = writer.or_else(|| signed.get(&observation.origin).copied());
                if writer.is_none() && observation.seen != Seen::Alive {
                    warn(
                        warnings,
                        if own.is_empty() { UNSIGNED } else { MIXED },
                        observation.origin,
                    );
                }
                if writer.is_some() || own.is_empty() {
                    by_writer.entry(writer.ok_or(stream.sequence)).or_default().push(observation);
                }
            }
        }
        by_writer.values_mut().for_each(|observations| sort(observations));
        by_writer
    }

    /// Guesses the writer of a stream in which no line names it: the server whose name or ID is the
    /// stream's label. Failing that, a writer that wins an election becomes a new server.
    fn guess(
        &mut self,
        label: &str,
        seen: &[Observation],
        warnings: &mut Vec<Note>,
    ) -> Option<Mention> {
        let time = seen.last()?.time;
        if let Some(server) = self.servers.known_as(label) {
            return Some(self.servers.resolve(server, time));
        }
        let win =
            seen.iter().find(|it| matches!(it.seen, Seen::SeesLeader { leader: WRITER, .. }))?;
        warn(warnings, NAMELESS_WINNER, win.origin);
        self.servers.named(if label.is_empty() { "unnamed" } else { label })
    }

    /// The writers, and then whomever they mention, up to the limit.
    fn everyone(
        &self,
        by_writer: &BTreeMap<Writer, Vec<Observation>>,
        warnings: &mut Vec<Note>,
    ) -> Vec<Mention> {
        let mut servers: Vec<Mention> =
            by_writer.keys().flatten().copied().take(REPORT_MEMBERS).collect();
        for observation in by_writer.values().flatten() {
            for &mut server in peers_in(&mut observation.seen.clone()) {
                // A name that no line ties to an address is probably a server that is listed
                // already.
                if server == WRITER || self.servers.is_name(server) || servers.contains(&server) {
                    continue;
                }
                if servers.len() == REPORT_MEMBERS {
                    let text = format!("Only the first {REPORT_MEMBERS} servers are told apart.");
                    warn(warnings, &text, observation.origin);
                } else {
                    servers.push(server);
                }
            }
        }
        let members = self.servers.members(&servers);
        let is_bare_id = |(server, member): (&Mention, &Member)| {
            !self.servers.is_address(*server)
                && !self.servers.is_name(*server)
                && member.alias.is_none()
        };
        if servers.iter().zip(&members).any(is_bare_id)
            && servers.iter().any(|&it| self.servers.is_address(it))
        {
            warnings.push(Note { origin: None, text: UNMATCHED.to_owned() });
        }
        servers
    }
}

fn warn(warnings: &mut Vec<Note>, text: &str, origin: Origin) {
    if warnings.iter().all(|known| known.text != text) {
        warnings.push(Note { origin: Some(origin), text: text.to_owned() });
    }
}
