//! Turns the notable lines into sentences. An event that several members log is listed once.

use std::collections::{BTreeMap, BTreeSet};

use super::History;
use super::input::{Peer, Seen};
use super::merge::{Entry, Line};
use super::seats::{BEFORE, Seat};
use crate::report::answer::{MomentKind, Origin};
use crate::report::facts::{Micros, SECOND};
use crate::report::words::{duration, sentences};

/// A shorter stall is only a slow disk or a busy machine.
const STALL_MIN: Micros = SECOND;
/// Contact that is regained sooner was only a connection being replaced.
const LOSS_MIN: Micros = SECOND / 2;

pub(super) struct Told {
    pub time: Micros,
    pub origin: Origin,
    pub about: Option<Peer>,
    pub kind: MomentKind,
    pub text: String,
}

pub(super) fn tell(history: &History, entries: &[Entry<'_>]) -> Vec<Told> {
    let mut teller = Teller {
        history,
        told: Vec::new(),
        writers: BTreeMap::new(),
        leaders: BTreeSet::new(),
        last_leader: None,
        lost: BTreeMap::new(),
        retracted: BTreeSet::new(),
    };
    entries.iter().for_each(|entry| teller.read(entry));
    teller.tell_seats();
    let kept = teller.told.into_iter().enumerate().filter(|it| !teller.retracted.contains(&it.0));
    let mut told: Vec<Told> = kept.map(|(_, told)| told).collect();
    told.sort_by_key(|told| told.time);
    told
}

struct Teller<'a> {
    history: &'a History,
    told: Vec<Told>,
    writers: BTreeMap<Option<Peer>, Process>,
    leaders: BTreeSet<(Peer, u64)>,
    last_leader: Option<Peer>,
    /// The members with which contact is lost, each with the index in `told` that says so.
    lost: BTreeMap<Peer, usize>,
    /// The indexes of events about losses that turned out too short to count.
    retracted: BTreeSet<usize>,
}

/// What has been told of a member's present process.
#[derive(Default)]
struct Process {
    sentences: BTreeSet<String>,
    campaign: Option<Campaign>,
    stalled_at: Option<Micros>,
}

/// A run of elections, or of pre-votes that led to none, which is told as one.
struct Campaign {
    told: usize,
    pre_vote: bool,
    first_term: Option<u64>,
    rounds: usize,
}

impl Teller<'_> {
    fn read(&mut self, entry: &Entry<'_>) {
        use MomentKind::*;
        let (merged, own, line) = (&self.history.merged, entry.writer, entry.line);
        let name = || merged.title(own);
        let other = |peer: Peer| merged.title(Some(peer));
        if line.opens {
            self.writers.remove(&own);
        }
        match line.seen {
            Seen::Started { restart: Some(restart) } => {
                let how = if restart { "restarts" } else { "starts with an empty log" };
                self.push(line, own, Start, format!("{} {how}", name()));
            }
            Seen::Started { restart: None } => {
                let says_more = |it: &Line| matches!(it.seen, Seen::Started { .. });
                if !entry.rest.iter().any(says_more) {
                    self.push(line, own, Start, format!("{} starts", name()));
                }
            }
            Seen::Stopping => self.push(line, own, Stop, format!("{} is told to stop", name())),
            Seen::Exited { reason: Some(reason), .. } => {
                self.once(entry, Stop, format!("{} ends: {reason}", name()))
            }
            Seen::Exited { code, .. } => {
                let code = code.map_or(String::new(), |code| format!(" with code {code}"));
                self.push(line, own, Stop, format!("{} exits{code}", name()))
            }
            Seen::Stalled { length } if length > STALL_MIN => {
                let last = self.writers.entry(own).or_default().stalled_at.replace(line.time);
                if last.is_none_or(|last| line.time - last > STALL_MIN) {
                    let text = format!("{} has sent no heartbeat for {}", name(), duration(length));
                    self.push(line, own, Trouble, text);
                }
            }
            Seen::Stood { term, pre_vote } => self.campaign(entry, term, pre_vote),
            Seen::SeesLeader { leader, term } => {
                self.writers.entry(own).or_default().campaign = None;
                let has_changed = self.last_leader.replace(leader) != Some(leader);
                let is_news = match term {
                    Some(term) => self.leaders.insert((leader, term)),
                    None => has_changed,
                };
                if is_news {
                    let term = term.map_or(String::new(), |term| format!(" term {term}"));
                    self.push(line, Some(leader), Leader, format!("{} leads{term}", other(leader)));
                }
            }
            Seen::SteppedDown => {
                self.last_leader = None;
                let text = format!("{} steps down: it no longer hears a quorum", name());
                self.push(line, own, Trouble, text)
            }
            Seen::HandsOver { to } => {
                self.push(line, own, Election, format!("{} hands over to {}", name(), other(to)))
            }
            // A member that stops loses contact with everyone.
            Seen::LostContact { peer, .. } if !entry.is_stopping => {
                let is_member = self.history.seats[peer].at(line.time) != Seat::Removed;
                if is_member && !self.lost.contains_key(&peer) {
                    self.lost.insert(peer, self.told.len());
                    let text = format!("Contact with {} is lost", other(peer));
                    self.push(line, Some(peer), Trouble, text);
                }
            }
            Seen::RegainedContact { peer } => match self.lost.remove(&peer) {
                Some(loss) if line.time - self.told[loss].time < LOSS_MIN => {
                    self.retracted.insert(loss);
                }
                Some(_) => {
                    let text = format!("Contact with {} is regained", other(peer));
                    self.push(line, Some(peer), Trouble, text);
                }
                None => {}
            },
            Seen::Trouble(what) => self.once(entry, Trouble, format!("{} {what}", name())),
            _ => {}
        }
    }

    fn campaign(&mut self, entry: &Entry<'_>, term: Option<u64>, pre_vote: bool) {
        let next = entry.rest.iter().map(|line| &line.seen).find(|seen| {
            matches!(
                seen,
                Seen::Stood { .. } | Seen::SeesLeader { .. } | Seen::BecameFollower { .. }
            )
        });
        if pre_vote && matches!(next, Some(Seen::Stood { pre_vote: false, .. })) {
            return;
        }
        let process = self.writers.entry(entry.writer).or_default();
        process.campaign.take_if(|campaign| campaign.pre_vote != pre_vote);
        let new = Campaign { told: self.told.len(), pre_vote, first_term: term, rounds: 0 };
        let campaign = process.campaign.get_or_insert(new);
        campaign.rounds += 1;
        let what = match (pre_vote, campaign.rounds, campaign.first_term.zip(term)) {
            (true, 1, _) => "asks whether it could win an election".into(),
            (true, rounds, _) => format!("asks {rounds} times whether it could win an election"),
            (false, 1, None) => "stands for election".into(),
            (false, 1, Some((term, _))) => format!("stands for election in term {term}"),
            (false, rounds, None) => format!("stands for election {rounds} times"),
            (false, rounds, Some((first, last))) => {
                format!("stands for election {rounds} times, from term {first} to {last}")
            }
        };
        let text = format!("{} {what}", self.history.merged.title(entry.writer));
        match self.told.get_mut(campaign.told) {
            Some(told) => told.text = sentences(&text),
            None => self.push(entry.line, entry.writer, MomentKind::Election, text),
        }
    }

    fn tell_seats(&mut self) {
        let History { merged, seats, .. } = self.history;
        for (member, track) in seats.iter().enumerate() {
            let (name, id) = (merged.title(Some(member)), &merged.members[member].id);
            for change in track.changes.iter().filter(|change| change.from != BEFORE) {
                let text = match (track.at(change.from - 1), change.value) {
                    (_, Seat::Removed) => format!("{name} is removed, as {id}"),
                    (_, Seat::Learner) => format!("{name} is added, as {id}, to be a learner"),
                    (Seat::Learner, _) => format!("{name} is promoted to voter"),
                    _ => format!("{name} is added, as {id}"),
                };
                self.told.push(Told {
                    time: change.from,
                    origin: change.origin,
                    about: Some(member),
                    kind: MomentKind::Membership,
                    text: sentences(&text),
                });
            }
        }
    }

    fn once(&mut self, entry: &Entry<'_>, kind: MomentKind, text: String) {
        if self.writers.entry(entry.writer).or_default().sentences.insert(text.clone()) {
            self.push(entry.line, entry.writer, kind, text);
        }
    }

    fn push(&mut self, line: &Line, about: Option<Peer>, kind: MomentKind, text: String) {
        let Line { time, origin, .. } = *line;
        self.told.push(Told { time, origin, about, kind, text: sentences(&text) });
    }
}
