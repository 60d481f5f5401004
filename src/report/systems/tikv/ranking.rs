//! Orders regions by the trouble that their own lines show.
//!
//! An idle region hibernates and logs nothing, so silence counts neither for it nor against it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::messages::LEADER_MISSING;
use super::{Group, GroupLine};
use crate::report::facts::{Micros, SECOND};
use crate::report::timeline::input::{Peer, Seen};
use crate::report::words::{counted, duration};

/// One of TiKV's Raft groups.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Region {
    pub id: u64,
    /// The trouble that gives it its place, such as "one leader stepped down, two elections won".
    pub summary: String,
}

/// A region's signs of trouble. The fields are compared in order, so the first matters most.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Trouble {
    /// How long its last search for a leader has gone on, and in how many rounds, if it never ends.
    unresolved: Option<(Micros, usize)>,
    /// The total time of the searches for a leader that ended, in whole seconds.
    searched: Micros,
    is_leader_missing: bool,
    step_downs: usize,
    /// Elections that were won, other than by a hand-over.
    elections: usize,
    rounds: usize,
    hand_overs: usize,
}

/// A time in which some peer has no leader, from the first sign of that to the latest.
struct Search {
    from: Micros,
    to: Micros,
    rounds: usize,
    /// The peers that are still looking.
    peers: Vec<Peer>,
}

pub(super) fn most_troubled_first(groups: &BTreeMap<u64, Group>, timeout: Micros) -> Vec<Region> {
    let groups = groups.iter().filter(|(_, group)| !group.lines.is_empty());
    let mut all: Vec<_> = groups.map(|(&id, group)| (Trouble::of(group, timeout), id)).collect();
    all.sort_by(|(one, _), (other, _)| other.cmp(one));
    all.into_iter().map(|(trouble, id)| Region { id, summary: trouble.summary() }).collect()
}

impl Trouble {
    fn of(group: &Group, timeout: Micros) -> Trouble {
        let mut lines: Vec<&GroupLine> = group.lines.iter().collect();
        lines.sort_by_key(|line| line.observation.time);
        let mut trouble = Trouble::default();
        let mut search: Option<Search> = None;
        let (mut transferee, mut pre_candidates) = (None, Vec::new());
        for GroupLine { writer, observation, .. } in lines {
            let (now, seen) = (observation.time.unwrap_or(0), &observation.seen);
            // A peer without a leader campaigns every one to two timeouts. If it stops, it has
            // found a leader, or its log has a gap.
            if let Some(old) = search.take_if(|it| now - it.to > 3 * timeout) {
                trouble.end(&old, old.to);
            }
            let is_round = match *seen {
                Seen::Stood { pre_vote, .. } => {
                    let follows_pre_vote = pre_candidates.contains(writer) && !pre_vote;
                    pre_candidates.retain(|peer| peer != writer);
                    pre_candidates.extend(pre_vote.then_some(*writer));
                    !follows_pre_vote
                }
                _ => false,
            };
            match *seen {
                Seen::Stood { .. } | Seen::SteppedDown | Seen::LostLeader { .. } => {
                    let new = || Search { from: now, to: now, rounds: 0, peers: Vec::new() };
                    let search = search.get_or_insert_with(new);
                    (search.to, search.rounds) = (now, search.rounds + usize::from(is_round));
                    search.peers.retain(|peer| peer != writer);
                    search.peers.push(*writer);
                    trouble.rounds += usize::from(is_round);
                    trouble.step_downs += usize::from(*seen == Seen::SteppedDown);
                }
                Seen::SeesLeader { leader, .. } => {
                    search.take().into_iter().for_each(|search| trouble.end(&search, now));
                    if leader == *writer && transferee.take() == Some(leader) {
                        trouble.hand_overs += 1;
                    } else if leader == *writer {
                        trouble.elections += 1;
                    }
                }
                // A peer that is removed without being told campaigns until it is destroyed.
                Seen::Exited { .. } => {
                    search.iter_mut().for_each(|it| it.peers.retain(|peer| peer != writer));
                    search.take_if(|search| search.peers.is_empty());
                }
                Seen::HandsOver { to } => transferee = Some(to),
                Seen::ToldToStand { .. } => transferee = Some(*writer),
                Seen::Trouble(LEADER_MISSING) => trouble.is_leader_missing = true,
                _ => {}
            }
        }
        // One round proves little: a peer that wakes may campaign once, and then hear its leader.
        let is_lasting = |search: &Search| search.rounds > 1 || trouble.is_leader_missing;
        trouble.unresolved = search.filter(is_lasting).map(|it| (it.to - it.from, it.rounds));
        trouble
    }

    fn end(&mut self, search: &Search, now: Micros) {
        self.searched += (now - search.from) / SECOND * SECOND;
    }

    fn summary(&self) -> String {
        let mut parts = Vec::new();
        if let Some((length, rounds @ 2..)) = self.unresolved {
            let rounds = counted(rounds, "round");
            parts.push(format!("no winner seen after {rounds} of voting in {}", duration(length)));
        }
        if self.is_leader_missing {
            parts.push("TiKV warns that its leader is missing".to_owned());
        }
        if self.searched > 0 {
            parts.push(format!("{} of looking for a leader", duration(self.searched)));
        }
        let counts = [
            (self.step_downs, "leader", " stepped down"),
            (self.elections, "election", " won"),
            (self.hand_overs, "hand-over", ""),
        ];
        let counts = counts.into_iter().filter(|(count, ..)| *count > 0);
        parts.extend(counts.map(|(count, noun, verb)| counted(count, noun) + verb));
        match (parts.is_empty(), self.rounds) {
            (true, 0) => "no election in these logs".to_owned(),
            (true, rounds) => format!("{} of voting", counted(rounds, "round")),
            (false, _) => parts.join(", "),
        }
    }
}
