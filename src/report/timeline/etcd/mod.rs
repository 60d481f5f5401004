//! Turns the facts of an etcd report into the timeline's input.

mod roster;

use std::collections::BTreeMap;

use self::roster::Roster;
use super::clocks::corrected;
use super::input::{Answer, Input, Log, Loss, Observation, Peer, Seen, System};
use crate::report::answer::Note;
use crate::report::case::Case;
use crate::report::cluster::Who;
use crate::report::facts::{Event, Failure, Id, Key, Micros, SECOND, Symptom, What};
use crate::report::read::trail::{Detail, Mark};
use crate::report::understood::{mingled_logs, mixed_clusters};

/// The least by which two time zones differ.
const QUARTER_HOUR: Micros = 900 * SECOND;

/// A log's writer, or else its stream.
type Author = Result<Who, usize>;

pub(in crate::report) fn input<'a>(case: &'a Case<'a>) -> Input {
    let roster = Roster::new(case);
    let mut logs: BTreeMap<Result<Peer, Author>, Vec<Observation>> = BTreeMap::new();
    let mut note = |author: Author, observation| {
        let writer = author.ok().and_then(|who| roster.peer_of(who));
        logs.entry(writer.ok_or(author)).or_default().push(observation);
    };
    let streams = authored_streams(case);
    for (author, event) in streams.iter().flatten() {
        let seen = roster.seen(event).unwrap_or(Seen::Alive);
        note(*author, Observation { time: event.time, origin: event.origin, seen });
    }
    for mark in &case.facts.trail {
        let author = author_of(case, mark, &streams[mark.stream]);
        let id = author.ok().and_then(|who| case.member(who).id);
        let zone = case.facts.zones.iter().find(|(shifted, ..)| Some(*shifted) == id);
        let time = mark.time.map(|time| time - zone.map_or(0, |(_, offset, _)| *offset));
        let seen = mark.detail.as_ref().and_then(|detail| roster.seen_in_detail(detail));
        note(author, Observation { time, origin: mark.origin, seen: seen.unwrap_or(Seen::Alive) });
    }
    let logs = logs.into_iter().map(|(writer, mut observations)| {
        observations.sort_by_key(|it| (it.origin, it.time, rank(&it.seen)));
        forget_foreign_times(&mut observations);
        Log { writer: writer.ok(), observations }
    });
    let zones = case.facts.zones.iter().map(|&(id, offset, origin)| {
        corrected(&case.title(case.cluster.with_id(id)), offset, origin)
    });
    let drift = case.first(|what| matches!(what, What::ClockDrift { .. })).map(|drift| Note {
        origin: Some(drift.origin),
        text: format!(
            "etcd warns that the clock of {} differs by over a second, so lines that are close in \
             time may be out of order.",
            case.title(case.peer(drift))
        ),
    });
    let warnings = mixed_clusters(case).into_iter().chain(mingled_logs(case));
    let millis = case.shared(Key::ElectionTimeout).and_then(|millis| millis.parse::<u32>().ok());
    let election_timeout = millis.map_or(SECOND, |millis| Micros::from(millis) * 1000);
    Input {
        system: System { election_timeout, ..System::default() },
        members: roster.all(),
        logs: logs.collect(),
        warnings: warnings.chain(zones).chain(drift).collect(),
    }
}

/// Orders the observations from one line, with the most informative first.
fn rank(seen: &Seen) -> u8 {
    match seen {
        Seen::LostLeader { leader: Some(_), .. } => 0,
        Seen::Alive | Seen::LostContact { how: Loss::Other, .. } => 2,
        _ => 1,
    }
}

/// Each stream's lines of etcd and of its supervisor, with their authors.
fn authored_streams<'a>(case: &Case<'a>) -> Vec<Vec<(Author, &'a Event)>> {
    let mut streams = vec![Vec::new(); case.facts.streams.len()];
    let is_own = |what: &What| !what.is_a_clients() || matches!(what, What::Exited { .. });
    for event in case.all(is_own).filter(|event| !event.hearsay).rev() {
        let stream: &mut Vec<(Author, &Event)> = &mut streams[event.stream];
        // A new process may be another member, so its first lines get the author of the line that
        // follows them.
        let next = stream.last().filter(|_| is_preamble(event)).map(|(author, _)| *author);
        stream
            .push((next.unwrap_or_else(|| case.cluster.author(event).ok_or(event.stream)), event));
    }
    streams.iter_mut().for_each(|stream| stream.reverse());
    streams
}

/// Whether etcd writes it only as it starts, and before its banner.
fn is_preamble(event: &Event) -> bool {
    const WORDS: [&str; 4] =
        ["Running: ", "environment variable", "server configuration", "configuring"];
    event.what == What::Configured && WORDS.iter().any(|words| event.template.contains(words))
}

/// The author of the nearest line whose author is known.
fn author_of(case: &Case<'_>, mark: &Mark, stream: &[(Author, &Event)]) -> Author {
    let after = stream.partition_point(|(_, event)| event.origin < mark.origin);
    let around = &stream[after.saturating_sub(1)..stream.len().min(after + 1)];
    let nearest = around.iter().min_by_key(|(_, event)| {
        let gap = event.time.zip(mark.time).map_or(u64::MAX, |(a, b)| a.abs_diff(b));
        (event.origin != mark.origin, gap)
    });
    // Where several members wrote one log, a line between two may be anyone's.
    let is_sure = |event: &Event| case.facts.mingled.is_none() || event.origin == mark.origin;
    nearest.filter(|(_, event)| is_sure(event)).map_or(Err(mark.stream), |(author, _)| *author)
}

/// Drops the time of a supervisor's line about an exit, unless it fits between the lines around it.
/// A supervisor often logs in another time zone than etcd.
fn forget_foreign_times(observations: &mut [Observation]) {
    let mut last = None;
    for index in 0..observations.len() {
        let time = observations[index].time;
        if !matches!(observations[index].seen, Seen::Exited { code: Some(_), .. }) {
            last = time.or(last);
            continue;
        }
        let next = observations.get(index + 1).and_then(|next| next.time);
        let fits = |(last, time)| (last..next.unwrap_or(last + QUARTER_HOUR)).contains(&time);
        observations[index].time = time.filter(|_| last.zip(time).is_some_and(fits));
    }
}

impl Roster<'_> {
    fn seen(&self, event: &Event) -> Option<Seen> {
        let peer = || self.peer(event.what.peer()?);
        let peers = |ids: &[Id]| ids.iter().filter_map(|&id| self.peer(id)).collect();
        Some(match event.what {
            What::Banner => Seen::Started { restart: None },
            What::Configured if is_preamble(event) => Seen::Started { restart: None },
            What::Started { restart } => Seen::Started { restart: Some(restart) },
            What::Signal => Seen::Stopping,
            What::Exited { code } => Seen::Exited { code: Some(code), reason: None },
            What::Campaign { term, pre_vote } => Seen::Stood { term: Some(term), pre_vote },
            What::VoteRequest { log, .. } => {
                Seen::AskedForVote { to: peer()?, last_term: Some(log.term) }
            }
            What::VoteRefused { pre_vote, .. } => {
                let is_ignored = event.template.contains("ignored");
                let answer = if is_ignored { Answer::Ignored } else { Answer::Refused };
                Seen::Voted { candidate: peer()?, term: None, pre_vote, answer }
            }
            What::Leader { term, .. } => Seen::SeesLeader { leader: peer()?, term: Some(term) },
            What::Follower { term } => Seen::BecameFollower { term: Some(term) },
            What::LostLeader { term } => Seen::LostLeader { leader: None, term: Some(term) },
            What::SteppedDown => Seen::SteppedDown,
            What::HigherTerm { own, term, .. } => Seen::HigherTerm { from: peer()?, own, term },
            What::HandOver { .. } => Seen::HandsOver { to: peer()? },
            What::PeerActive { .. } => Seen::RegainedContact { peer: peer()? },
            What::PeerInactive { .. } => Seen::LostContact { peer: peer()?, how: Loss::Other },
            What::Unreachable { failure, .. } => {
                let how = if failure == Failure::Refused { Loss::Refused } else { Loss::Other };
                Seen::CannotReach { peer: peer()?, how }
            }
            What::Voters { ref voters, ref learners } => {
                Seen::Configuration { voters: peers(voters), learners: peers(learners) }
            }
            What::MemberAdded { .. } => Seen::Added { member: peer()?, learner: false },
            What::MemberRemoved { .. } => Seen::Removed { member: peer()? },
            What::Promoted { id } => Seen::Promoted { member: self.peer(id?)? },
            What::ReconfigRefused { .. } => Seen::Trouble("refuses a membership change"),
            What::SlowSync { .. } => Seen::Trouble("begins to warn of slow disk syncs"),
            What::ClusterMismatch { .. } => Seen::Trouble("hears from another cluster"),
            What::PublishTimedOut { .. } => {
                Seen::Trouble("cannot announce itself, so it serves no client")
            }
            ref what if what.is_fatal() => Seen::Exited { code: None, reason: Some(ending(what)) },
            _ => return None,
        })
    }

    fn seen_in_detail(&self, detail: &Detail) -> Option<Seen> {
        Some(match *detail {
            Detail::Configured(ref settings) => Seen::Configured(settings.clone()),
            Detail::CastVote { candidate, term, pre_vote } => {
                let candidate = self.peer(candidate)?;
                Seen::Voted { candidate, term, pre_vote, answer: Answer::Granted }
            }
            Detail::GotVote { from, granted } => Seen::GotVote { from: self.peer(from)?, granted },
            Detail::ToldToStand { by } => Seen::ToldToStand { by: self.peer(by)? },
            Detail::HadLeader(leader) => {
                Seen::LostLeader { leader: Some(self.peer(leader)?), term: None }
            }
            Detail::LateHeartbeat { by } => Seen::Stalled { length: by },
            Detail::StreamEnded { peer, how } => Seen::LostContact { peer: self.peer(peer)?, how },
        })
    }
}

fn ending(what: &What) -> &'static str {
    match what {
        What::LogLost { .. } => "its log lacks entries that it had acknowledged",
        What::Symptom(Symptom { ending: Some(ending), .. }) => ending,
        What::RemovedSelf => "it has been removed",
        What::AddressInUse { .. } => "its port is taken",
        What::CountUnequal | What::JoinRefused | What::PeerUrlsUnmatched => {
            "its list of members is not the cluster's"
        }
        _ => "its settings are wrong",
    }
}
