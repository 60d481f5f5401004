//! Works out for how long one member's log is evidence for one leader.
//!
//! A running leader steps down within two election timeouts of losing its quorum, and a running
//! follower campaigns within two of losing its leader. So if a process logs again without having
//! done either, the leader held through the silence, unless the process was frozen meanwhile.

use std::collections::BTreeSet;

use super::clocks::TOLERANCE;
use super::input::{Answer, Loss, Peer, SPAN_MAX, Seen};
use super::merge::{Line, Merged};
use super::stance::{Context, Lead, Stance};
use super::track::Track;
use crate::report::answer::Origin;
use crate::report::facts::{Micros, SECOND};

/// A process that wakes logs what it has missed within this time.
const WAKING: Micros = SECOND / 2;
/// And within this many lines.
const WAKING_LINES: usize = 200;

pub(super) struct Tenure<'a> {
    pub merged: &'a Merged,
    pub context: &'a Context,
    pub own: Peer,
    /// The election timeout.
    pub timeout: Micros,
    pub lead: Lead,
    pub origin: Origin,
    /// From the tenure's first line to the last of the process.
    pub lines: &'a [Line],
}

/// A period for which the log is no evidence of the leader.
struct Gap {
    from: Micros,
    to: Micros,
    stance: Stance,
    origin: Origin,
}

struct End {
    vouched_until: Micros,
    leaderless_from: Option<Micros>,
    /// Whether the lead was lost, rather than handed over or left by a process that ends.
    is_lost: bool,
    origin: Origin,
}

impl Tenure<'_> {
    /// Records this tenure in the track, and returns how many lines it covers.
    pub(super) fn record(&self, track: &mut Track<Stance>) -> usize {
        let count = self.lines.iter().position(|line| self.is_ended_by(&line.seen));
        let count = count.unwrap_or(self.lines.len());
        let end = self.end(count);
        let ended_at = self.lines[count.min(self.lines.len() - 1)].time;
        let until = end.vouched_until.max(self.lead.since);
        let mut gaps = self.gaps(count, end.is_lost);
        gaps.sort_by_key(|gap| gap.from);

        track.set(self.lead.since, Stance::Vouches(self.lead), self.origin);
        let mut reached = self.lead.since;
        for (index, gap) in gaps.iter().enumerate() {
            if gap.from < until && gap.to > reached {
                track.set(gap.from.max(reached), gap.stance, gap.origin);
                reached = gap.to;
            }
            // After a gap, the leader counts again only if it is not lost before the timers could
            // notice.
            let is_doomed = end.is_lost && ended_at - reached < self.notice();
            let next = gaps.get(index + 1).map_or(until, |next| until.min(next.from));
            if next - reached > WAKING && !is_doomed {
                track.set(reached, Stance::Vouches(self.lead), gap.origin);
            }
        }
        if track.at(until) == Stance::Vouches(self.lead) {
            track.set(until, Stance::Silent(self.lead), end.origin);
        }
        if let Some(from) = end.leaderless_from {
            track.set(from.max(until), Stance::Leaderless, end.origin);
        }
        count
    }

    fn leads(&self) -> bool {
        self.lead.leader == self.own
    }

    /// The longest that a running member takes to act on a loss.
    fn notice(&self) -> Micros {
        2 * self.timeout + TOLERANCE
    }

    fn is_ended_by(&self, seen: &Seen) -> bool {
        match *seen {
            Seen::SeesLeader { leader, term } => {
                !self.lead.is_same(Lead { leader, term: term.unwrap_or(0), ..self.lead })
            }
            Seen::LostLeader { leader: Some(leader), .. } => leader == self.lead.leader,
            _ => seen.changes_role() || seen.is_an_end(),
        }
    }

    /// The lines that were written together with this one.
    fn burst(&self, index: usize) -> impl Iterator<Item = &Line> {
        let lines = &self.lines[index..];
        let reach = lines.first().map_or(0, |first| first.latest_time() + WAKING);
        lines.iter().take(WAKING_LINES).take_while(move |line| line.time <= reach)
    }

    fn end(&self, count: usize) -> End {
        let last = &self.lines[count.saturating_sub(1)];
        let closing = self.lines.get(count);
        let Line { time, origin, .. } = *closing.unwrap_or(last);
        let mut end = End {
            vouched_until: time,
            leaderless_from: closing.map(|line| line.time),
            is_lost: false,
            origin,
        };
        match closing.map(|line| &line.seen) {
            // A supervisor also reports the exit of a frozen process, so only the member's own last
            // line shows that it was awake.
            None | Some(Seen::Exited { reason: None, .. }) => end.vouched_until = last.time + 1,
            Some(Seen::Stopping | Seen::Exited { .. }) => {}
            Some(Seen::SteppedDown) => {
                let recent = self.lines[..count].iter().rev();
                let recent = recent.take_while(|line| time - line.time < self.timeout);
                let heard = recent.filter_map(|line| match line.seen {
                    Seen::LostContact { how: how @ Loss::Silent(_), .. } => {
                        Some(line.time - how.silence())
                    }
                    _ => None,
                });
                end.vouched_until = heard.max().unwrap_or(time).min(time - self.timeout);
                (end.leaderless_from, end.is_lost) = (Some(end.vouched_until), true);
            }
            _ if self.context.has_handover(time - self.timeout, time + TOLERANCE) => return end,
            _ => end.is_lost = true,
        }
        if !self.leads() {
            self.backdate(count, time, &mut end);
        } else if closing.is_none() {
            let joined = self.context.last_joined(self.lead).filter(|joined| joined.0 > time);
            (end.vouched_until, end.origin) = joined.unwrap_or((end.vouched_until, origin));
        }
        end
    }

    /// Moves the end of the tenure earlier, because a follower notices its leader's loss only
    /// later.
    fn backdate(&self, count: usize, time: Micros, end: &mut End) {
        let mut unheard_from = time - self.timeout;
        if end.is_lost {
            // A follower in a minority keeps hearing a leader that has lost its quorum, until that
            // leader steps down.
            let is_blind =
                self.merged.members.len() > 3 && self.merged.log_of(self.lead.leader).is_none();
            end.vouched_until = unheard_from - if is_blind { self.timeout } else { 0 };
        }
        let recent = self.lines[..count].iter().rev();
        let recent = recent.take_while(|line| time - line.time < self.notice());
        let regained = Seen::RegainedContact { peer: self.lead.leader };
        let losses = recent.take_while(|line| line.seen != regained);
        if let Some((from, origin)) = losses.filter_map(|line| self.loss_of_leader(line)).min() {
            unheard_from = if end.is_lost { from.min(time - self.timeout / 2) } else { from };
            (end.vouched_until, end.origin) = (unheard_from, origin);
        }
        let before = self.lines[..count].iter().rev().take_while(|line| time - line.time <= SECOND);
        let has_timed_out = before.chain(self.burst(count)).any(|line| {
            matches!(line.seen, Seen::Stood { .. } | Seen::Voted { answer: Answer::Granted, .. })
        });
        if end.is_lost && has_timed_out {
            end.leaderless_from = Some(unheard_from);
        }
    }

    /// Since when the follower has not heard its leader, if this line says so.
    fn loss_of_leader(&self, line: &Line) -> Option<(Micros, Origin)> {
        let Seen::LostContact { peer, how } = line.seen else { return None };
        (peer == self.lead.leader).then(|| (line.time - how.silence(), line.origin))
    }

    fn gaps(&self, count: usize, is_lost: bool) -> Vec<Gap> {
        let mut gaps = Vec::new();
        for line in self.lines[..count].iter().chain(self.burst(count)) {
            gaps.extend(self.stall(line));
        }
        let mut from = (self.lead.since, self.origin);
        for (index, line) in self.lines.iter().enumerate().take(count + 1) {
            if line.time - from.0 > 2 * self.timeout {
                let is_last = |end: &Line| is_lost && end.time <= line.latest_time() + WAKING;
                let deposal = self.lines.get(count).filter(|end| is_last(end));
                let is_deposed = deposal.is_some_and(|end| end.seen != Seen::SteppedDown);
                if self.may_have_slept(from.0, index, is_deposed) {
                    let stance = Stance::Silent(self.lead);
                    let stall = self.burst(index).find_map(|line| self.stall(line));
                    let to = stall.map_or(line.time, |stall| stall.from);
                    gaps.push(Gap { from: from.0 + 1, to, stance, origin: from.1 });
                }
            }
            from = (line.time, line.origin);
        }
        gaps
    }

    fn stall(&self, line: &Line) -> Option<Gap> {
        let Seen::Stalled { length } = line.seen else { return None };
        let (from, to) = (line.time - length.min(SPAN_MAX), line.time);
        (length > self.timeout).then_some(Gap {
            from,
            to,
            stance: Stance::Leaderless,
            origin: line.origin,
        })
    }

    /// Whether the process may have been frozen in the silence before this line, without logging
    /// that.
    fn may_have_slept(&self, from: Micros, index: usize, is_deposed: bool) -> bool {
        let stall = self.burst(index).find_map(|line| self.stall(line));
        let to = stall.as_ref().map_or(self.lines[index].time, |stall| stall.from.max(from));
        let in_campaigns = self.context.time_in_campaigns(from, to);
        if self.leads() {
            // A leader logs a stall at its next heartbeat, unless it is deposed first. In a system
            // whose leaders hibernate, it logs none.
            let is_unchecked = !self.merged.system.notices_loss && in_campaigns > self.notice();
            return (is_deposed && stall.is_none()) || is_unchecked;
        }
        // A follower that was frozen together with its leader may wake without a line.
        let leaders_log = self.merged.log_of(self.lead.leader);
        let mut asked = BTreeSet::new();
        leaders_log.is_none_or(|log| log.lines[0].time > from.max(self.lead.since + TOLERANCE))
            || in_campaigns > self.timeout
            || self.burst(index).any(|line| match line.seen {
                // If it had been awake, it would have campaigned long before this silence ended.
                Seen::LostContact { how: Loss::Silent(length), .. } => length > 2 * self.timeout,
                // A second request from one candidate shows that several rounds queued up while it
                // was frozen.
                Seen::Voted { candidate, answer: Answer::Ignored, .. } => !asked.insert(candidate),

                Seen::HigherTerm { own, term, .. } => term.saturating_sub(own) > 1,
                _ => false,
            })
    }
}
