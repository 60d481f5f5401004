//! Splits a report's lines into streams, each of which one process has written.

use std::collections::BTreeMap;

use crate::report::answer::Origin;
use crate::report::facts::{Micros, SECOND};
use crate::report::read::foreign::Line;
use crate::report::text::safe_name;
use crate::report::timeline::input::{Observation, Peer, Seen};

/// A log whose time steps back by more than this is taken for the next log of a paste.
const STEP_BACK_MAX: Micros = 2 * SECOND;

pub(super) struct Stream {
    /// Streams that follow each other in place and in time have the same number here.
    pub sequence: usize,
    /// The host or the container in its prefix, or else its file's name without folder and ending.
    pub label: String,
    pub observations: Vec<Observation>,
    latest: Option<Micros>,
    is_closed: bool,
}

#[derive(Default)]
pub(super) struct Streams {
    pub all: Vec<Stream>,
    file: u32,
    /// The latest stream of each prefix in that file.
    open: BTreeMap<String, usize>,
}

impl Streams {
    /// The index of the stream to which a line belongs.
    pub(super) fn of(&mut self, file: (u32, &str), label: &str, time: Option<Micros>) -> usize {
        if std::mem::replace(&mut self.file, file.0) != file.0 {
            self.open.clear();
        }
        let goes_on = |&index: &usize| {
            time.zip(self.all[index].latest).is_none_or(|(now, then)| now >= then - STEP_BACK_MAX)
        };
        let index = match self.open.get(label).copied().filter(goes_on) {
            Some(index) if !self.all[index].is_closed => index,
            before => {
                let index = self.all.len();
                self.all.push(Stream {
                    sequence: before.map_or(index, |before| self.all[before].sequence),
                    label: short_name(if label.is_empty() { file.1 } else { label }),
                    observations: Vec::new(),
                    latest: None,
                    is_closed: false,
                });
                self.open.insert(label.to_owned(), index);
                index
            }
        };
        self.all[index].latest = time.or(self.all[index].latest);
        index
    }

    /// The next line with this prefix begins a new stream.
    pub(super) fn close(&mut self, label: &str) {
        if let Some(&index) = self.open.get(label) {
            self.all[index].is_closed = true;
        }
    }

    /// Called for a line that is not part of the system's log. If it is a heading, it ends the
    /// stream, since another log may follow.
    pub(super) fn pass_over(&mut self, line: &Line<'_>) {
        if !line.is_log() {
            self.close("");
        }
    }
}

fn short_name(label: &str) -> String {
    let name = label.rsplit(['/', '\\']).next().unwrap_or(label).trim_end_matches(".gz");
    safe_name(name.trim_end_matches(".log").trim_end_matches(".txt"))
}

impl Stream {
    pub(super) fn push(&mut self, time: Option<Micros>, origin: Origin, seen: Seen) {
        // Of the lines that only show the process running, it is enough to keep one a second and
        // the latest.
        if let [.., before, last] = &self.observations[..]
            && (&seen, &last.seen) == (&Seen::Alive, &Seen::Alive)
            && time.zip(before.time).is_none_or(|(now, then)| now - then < SECOND)
        {
            self.observations.pop();
        }
        self.observations.push(Observation { time, origin, seen });
    }
}

/// Puts observations from several streams in the order of their times.
pub(super) fn sort(observations: &mut [Observation]) {
    let mut latest = None;
    for observation in observations.iter_mut() {
        latest = observation.time.or(latest);
        observation.time = latest;
    }
    observations.sort_by_key(|observation| (observation.time, observation.origin));
}

/// The members that an observation names.
pub(super) fn peers_in(seen: &mut Seen) -> Vec<&mut Peer> {
    use Seen::*;
    match seen {
        AskedForVote { to: peer, .. }
        | Voted { candidate: peer, .. }
        | GotVote { from: peer, .. }
        | SeesLeader { leader: peer, .. }
        | HigherTerm { from: peer, .. }
        | LostLeader { leader: Some(peer), .. }
        | HandsOver { to: peer }
        | ToldToStand { by: peer }
        | LostContact { peer, .. }
        | CannotReach { peer, .. }
        | RegainedContact { peer }
        | Added { member: peer, .. }
        | Promoted { member: peer }
        | Removed { member: peer } => vec![peer],
        Configuration { voters, learners } => voters.iter_mut().chain(learners).collect(),
        _ => Vec::new(),
    }
}

/// The same observation with other numbers for its members, unless one of them has none.
pub(super) fn renumbered(
    observation: &Observation,
    mut number: impl FnMut(Peer) -> Option<Peer>,
) -> Option<Observation> {
    let mut observation = observation.clone();
    for peer in peers_in(&mut observation.seen) {
        *peer = number(*peer)?;
    }
    Some(observation)
}
