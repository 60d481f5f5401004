//! Combines what all the logs say into spells, in which a member leads, none does, or it is
//! unknown.

use super::clocks::TOLERANCE;
use super::input::Peer;
use super::life::Life;
use super::merge::Merged;
use super::seats::Seat;
use super::stance::{Lead, Stance};
use super::track::{Change, Track};
use crate::report::answer::Origin;
use crate::report::facts::{Micros, SECOND};

/// A shorter spell with no known leader may only mean that members logged one event at slightly
/// different times.
pub(super) const SLIVER: Micros = SECOND / 2;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Leadership {
    #[default]
    Unknown,
    NoLeader,
    Led(Peer, u64),
}

impl Leadership {
    pub(super) fn leader(self) -> Option<(Peer, u64)> {
        let Self::Led(leader, term) = self else { return None };
        Some((leader, term))
    }
}

pub(super) struct Evidence<'a> {
    pub merged: &'a Merged,
    pub stances: &'a [Track<Stance>],
    pub lives: &'a [Track<Life>],
    pub seats: &'a [Track<Seat>],
}

impl Evidence<'_> {
    pub(super) fn weigh(&self) -> Track<Leadership> {
        let Merged { start, end, ref logs, .. } = *self.merged;
        let first = logs.iter().map(|log| &log.lines[0]).min_by_key(|line| line.time);
        let mut instants: Vec<(Micros, Origin)> =
            (first.map(|line| (start, line.origin)).into_iter())
                .chain(instants(self.stances))
                .chain(instants(self.lives))
                .chain(instants(self.seats))
                .filter(|(time, _)| (start..=end).contains(time))
                .collect();
        instants.sort_by_key(|(time, _)| *time);
        instants.dedup_by_key(|(time, _)| *time);
        // The start is rounded down, and is judged as of the first line.
        let first_time = first.map_or(start, |line| line.time);
        let (mut spells, mut latest) = (Track::default(), None);
        for (time, origin) in instants {
            let now = Instant::new(self, time.max(first_time), &mut latest);
            let (leadership, own_origin) = now.leadership();
            spells.set(time, leadership, own_origin.unwrap_or(origin));
        }
        without_slivers(&spells, end)
    }
}

fn instants<T>(tracks: &[Track<T>]) -> impl Iterator<Item = (Micros, Origin)> {
    tracks.iter().flat_map(|track| &track.changes).map(|change| (change.from, change.origin))
}

struct Instant<'a> {
    evidence: &'a Evidence<'a>,
    time: Micros,
    stances: Vec<Stance>,
    voters: Vec<Peer>,
    /// The lead of the latest election so far.
    latest: Option<Lead>,
}

impl<'a> Instant<'a> {
    fn new(evidence: &'a Evidence<'a>, time: Micros, latest: &mut Option<Lead>) -> Self {
        let stances: Vec<Stance> = evidence.stances.iter().map(|track| track.at(time)).collect();
        for (member, stance) in stances.iter().enumerate() {
            let (Stance::Vouches(lead) | Stance::Silent(lead)) = *stance else { continue };
            // Terms begin again when a cluster is restored, and some logs give none.
            let is_later = |known: Lead| {
                let is_newer = lead.term > known.term || lead.term == 0 || lead.leader == member;
                is_newer && lead.since > known.since && !lead.is_same(known)
            };
            if latest.is_none_or(is_later) {
                *latest = Some(lead);
            }
        }
        let votes = |member: &Peer| evidence.seats[*member].at(time) == Seat::Voter;
        let voters = (0..stances.len()).filter(votes).collect();
        Self { evidence, time, stances, voters, latest: *latest }
    }

    fn leadership(&self) -> (Leadership, Option<Origin>) {
        let vouched =
            self.stances.iter().enumerate().filter_map(|(member, stance)| match *stance {
                Stance::Vouches(lead) if member == lead.leader || self.would_stand(member) => {
                    Some((lead, member))
                }
                _ => None,
            });
        let best = vouched
            .filter(|(lead, _)| !self.is_over(*lead))
            .max_by_key(|(lead, member)| (lead.term, *member == lead.leader, lead.since));
        if let Some((lead, witness)) = best.filter(|(lead, _)| self.has_quorum(*lead)) {
            let origin = self.evidence.stances[witness].around(self.time).0.map(|it| it.origin);
            return (Leadership::Led(lead.leader, lead.term), origin);
        }
        let is_leaderless = !self.voters.is_empty() && !self.is_majority(|it| !self.is_out(it));
        (if is_leaderless { Leadership::NoLeader } else { Leadership::Unknown }, None)
    }

    /// Whether the member would campaign if it lost its leader. A learner or a hibernating follower
    /// would not, so its silence shows nothing.
    fn would_stand(&self, member: Peer) -> bool {
        self.evidence.merged.system.notices_loss && self.voters.contains(&member)
    }

    fn life(&self, member: Peer) -> Life {
        self.evidence.lives[member].at(self.time)
    }

    fn is_majority(&self, is: impl Fn(Peer) -> bool) -> bool {
        2 * self.voters.iter().filter(|&&voter| is(voter)).count() > self.voters.len()
    }

    /// Whether its leader's own log, or a later election, shows that this lead has ended.
    fn is_over(&self, lead: Lead) -> bool {
        let is_replaced = self.latest.is_some_and(|latest| {
            let is_older = lead.term < latest.term || lead.term == 0;
            is_older && lead.since <= latest.since && !lead.is_same(latest)
        });
        is_replaced
            || match self.stances[lead.leader] {
                _ if self.is_cut_before(lead.leader, lead) => false,
                Stance::Unknown => false,
                Stance::Leaderless => true,
                Stance::Vouches(own) | Stance::Silent(own) => !own.is_same(lead),
            }
    }

    /// Whether the member's log ends before this lead begins, though the member may still run.
    fn is_cut_before(&self, member: Peer, lead: Lead) -> bool {
        let last = self.evidence.merged.log_of(member).and_then(|log| log.lines.last());
        last.is_some_and(|last| last.time < lead.since) && self.life(member) != Life::Down
    }

    /// Whether the member is known to be part of no leader's quorum.
    fn is_out(&self, member: Peer) -> bool {
        match self.stances[member] {
            _ if self.life(member) == Life::Down => true,
            Stance::Unknown => false,
            Stance::Leaderless => true,
            Stance::Vouches(lead) | Stance::Silent(lead) => {
                self.is_over(lead) || self.life(lead.leader) == Life::Down
            }
        }
    }

    fn has_quorum(&self, lead: Lead) -> bool {
        let is_about_to_follow = |member: Peer| {
            let (_, later) = self.evidence.stances[member].around(self.time);
            let mut soon = later.iter().take(3).take_while(|it| it.from - self.time < TOLERANCE);
            let follows =
                |it: &Change<_>| matches!(it.value, Stance::Vouches(next) if next.is_same(lead));
            self.time - lead.since < TOLERANCE && soon.any(follows)
        };
        self.voters.is_empty()
            || self.is_majority(|voter| {
                let is_there =
                    self.evidence.merged.system.notices_loss || self.life(voter) == Life::Up;
                let may_follow = || is_about_to_follow(voter) || self.is_cut_before(voter, lead);
                is_there && (!self.is_out(voter) || may_follow())
            })
    }
}

fn without_slivers(spells: &Track<Leadership>, end: Micros) -> Track<Leadership> {
    let mut kept = Track::default();
    for (index, spell) in spells.changes.iter().enumerate() {
        let next = spells.changes.get(index + 1);
        let is_sliver = next.map_or(end, |next| next.from) - spell.from < SLIVER;
        let value = match (kept.last(), spell.value, next.map(|next| next.value)) {
            (before, Leadership::Unknown | Leadership::NoLeader, Some(after))
                if is_sliver && before == after && index > 0 =>
            {
                before
            }
            (Leadership::NoLeader, Leadership::Unknown, _) if is_sliver => Leadership::NoLeader,
            (_, Leadership::Unknown, Some(Leadership::NoLeader)) if is_sliver => {
                Leadership::NoLeader
            }
            (_, value, _) => value,
        };
        // A spell that begins at the last line has no length. It is kept only if it shows a leader.
        if spell.from < end || matches!(value, Leadership::Led(..)) {
            kept.set(spell.from, value, spell.origin);
        }
    }
    kept
}
