//! Moves the playhead: playing, stepping, seeking and jumping. None of it changes the run.

use super::bursts::{self, Burst};
use super::{Playhead, Session};
use crate::scenario::{MessageKind, Time};
use crate::story::{Line, Topic};
use crate::trace::{Cursor, Flight, Transit};

/// At the automatic speed, how long a message takes to cross the screen.
const CROSSING: Time = Time::from_millis(450);
/// At the automatic speed, about how long any quiet stretch takes.
const QUIET: Time = Time::from_millis(1_500);
/// At any speed, about how long a recording's long silence takes.
const SKIP: Time = Time::from_millis(700);
/// The most bursts in one frame. Past that, playback slows down so that the frame is not late.
const BURSTS_PER_FRAME: u32 = 4_000;
/// Simulating and unpacking this much takes a few milliseconds.
const WORK_PER_FRAME: u64 = 40_000;
/// How far a step looks for something to happen.
const BURSTS_PER_STEP: u32 = 20_000;
const STEP_INTO_THE_UNKNOWN: Time = Time::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Speed {
    Auto,
    /// Simulated seconds a second.
    Fixed(f64),
}

/// Why playback has stopped by itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Halt {
    Violation,
    Stop,
    LastLine,
    Limit,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Landmark {
    Election,
    Commit,
    Fault,
    Violation,
    Caption,
}

#[derive(Default)]
pub(super) struct Player {
    /// Playback halts at the last line of a scenario that was opened, but not of one that is
    /// being clicked or that was watched for longer.
    halts_at_last_line: bool,
    /// Time left to read a caption.
    reading: Time,
}

impl Player {
    pub fn opened() -> Player {
        Player { halts_at_last_line: true, reading: Time::ZERO }
    }
}

impl Session {
    /// Plays for `real` time on the wall clock.
    pub fn play(&mut self, real: Time, speed: Speed) -> Option<Halt> {
        if !self.stops.is_empty() {
            // No pause for reading is needed, since playback halts at the caption anyway.
            self.player.reading = Time::ZERO;
        }
        if self.is_replaying() || speed == Speed::Auto && self.player.reading > Time::ZERO {
            self.player.reading = self.player.reading - real;
            return None;
        }
        let pace = self.pace(speed);
        let mut target = self.time + Time((real.0 as f64 * pace).ceil() as u64);
        if let Some(quiet) = self.axis().quiet_from(self.time).filter(|it| it.from <= self.time) {
            let share = (quiet.to - quiet.from).0 as f64 * real.0 as f64 / SKIP.0 as f64;
            let leap = (self.time + Time(share as u64)).min(quiet.to);
            target = if speed == Speed::Auto { leap } else { leap.max(target) };
        }
        let last_line = (self.run.ending.as_ref().map(|ending| (ending.time, ending.cursor)))
            .filter(|(time, _)| self.frontier <= *time)
            .filter(|end| {
                self.player.halts_at_last_line && (self.time, self.state().cursor) < *end
                    || self.recording.is_some()
            });
        target = last_line.map_or(target, |(time, _)| target.min(time));

        let mut halt = None;
        let most_work = self.work_done() + WORK_PER_FRAME;
        for _ in 0..BURSTS_PER_FRAME {
            let Some(burst) =
                (self.work_done() < most_work).then(|| self.take_burst(target)).flatten()
            else {
                break;
            };
            halt = self.halt_in(burst);
            if halt.is_some()
                || speed == Speed::Auto && burst.is_news && self.slows_down(burst, pace)
            {
                break;
            }
        }
        self.rebuild_if_dropped();
        if last_line.is_some_and(|end| (self.time, self.state().cursor) >= end) {
            return halt.or(Some(Halt::LastLine));
        }
        let is_stuck =
            self.run.exhausted.is_some() && self.state().cursor == self.trace().state.cursor;
        halt.or(is_stuck.then_some(Halt::Limit))
    }

    /// The work done so far, counted in events played. A step of the simulation costs about four.
    fn work_done(&self) -> u64 {
        4 * self.run.steps() + u64::from(self.state().cursor)
    }

    fn halt_in(&self, burst: Burst) -> Option<Halt> {
        let passed = |cursor: Cursor| burst.start < cursor && cursor <= self.state().cursor;
        // Playback does not halt at a violation before a stop, because the stop's caption explains
        // it.
        let is_guided = self.stops.iter().any(|stop| *stop > burst.start);
        let violations = &self.run.checkers.violations;
        if !is_guided && violations.iter().any(|violation| passed(violation.cursor)) {
            return Some(Halt::Violation);
        }
        self.stops.iter().any(|stop| passed(*stop)).then_some(Halt::Stop)
    }

    fn slows_down(&mut self, burst: Burst, pace: f64) -> bool {
        let told = self.run.story.until(self.state().cursor).iter().rev();
        let mut told = told.take_while(|line| line.cursor > burst.start);
        if let Some(glance) = self.glance_at(told.clone().count()) {
            self.player.reading = glance;
            return true;
        }
        let caption = told.find(|line| line.topic == Topic::Caption);
        if let Some(caption) = caption {
            self.player.reading =
                Time::from_millis(1_500 + 45 * caption.text.len().min(400) as u64);
        }
        caption.is_some() || self.pace(Speed::Auto) < pace / 2.0
    }

    /// Simulated seconds a second.
    pub fn pace(&self, speed: Speed) -> f64 {
        if let Speed::Fixed(pace) = speed {
            return pace;
        }
        let (state, story) = (self.state(), &self.run.story);
        let upcoming = story.lines.get(story.until(state.cursor).len()).map(|line| line.time);
        let last_line = self.run.ending.as_ref().map(|ending| ending.time);
        let quiet_for = upcoming.or(last_line).unwrap_or_default() - self.time;
        let usual = self.trace().settings.election_timeout.0 as f64 / 1e6;
        let hurried = (4.0 * quiet_for.0 as f64 / QUIET.0 as f64 - 4.0 * usual).max(usual);

        // Under a load, entries are always on their way, and only elections are worth slowing for.
        let is_watched = |flight: &&Flight| {
            use MessageKind::{Append, AppendResponse};
            let is_routine =
                state.load.is_some() && matches!(flight.message.kind, Append | AppendResponse);
            flight.transit == Transit::Flying && !flight.message.is_heartbeat() && !is_routine
        };
        let longest = state
            .flights
            .values()
            .rev()
            .take(256)
            .filter(is_watched)
            .map(|flight| flight.due - flight.sent)
            .max();
        longest.map_or(hurried, |span| (span.0.max(1_000) as f64 / CROSSING.0 as f64).min(hurried))
    }

    /// Moves past the next burst, or else as near to `limit` as the run allows.
    fn take_burst(&mut self, limit: Time) -> Option<Burst> {
        // Past the last line the run goes only as far as the playhead, so that a click continues it.
        while self.run.ending.is_some()
            && self.run.exhausted.is_none()
            && self.state().cursor == self.trace().state.cursor
        {
            let next = self.run.next_time().filter(|next| *next <= limit);
            self.run.idle_until(next.unwrap_or(limit), u64::MAX);
            if next.is_none() {
                break;
            }
        }
        let burst = bursts::take(&mut self.view, &self.run, limit);
        self.time = if burst.is_some() {
            self.state().time
        } else {
            limit.min(self.run.now()).max(self.time)
        };
        burst
    }

    /// Moves the playhead to just after everything that happens by `time`.
    pub fn seek(&mut self, time: Time) {
        self.player.reading = Time::ZERO;
        let end = self.recording().map_or(crate::limits::RUN_TIME, |recording| recording.end);
        self.goal = Some(Playhead::after(time.min(end)));
        self.reach_goal();
    }

    /// Moves the playhead to just after this event and its immediate consequences.
    pub fn seek_cursor(&mut self, cursor: Cursor) {
        (self.player.reading, self.goal) = (Time::ZERO, None);
        self.view.seek(&self.run.trace, cursor);
        while bursts::step_within(&mut self.view, &self.run).is_some() {}
        let line = self.run.story.until(cursor).last().map(|line| line.time);
        // The story outlives dropped history, and still knows the time.
        self.time = self.state().time.max(line.unwrap_or_default());
        self.rebuild_if_dropped();
    }

    pub fn step_forward(&mut self) {
        if self.is_replaying() {
            return;
        }
        let limit = (self.time + STEP_INTO_THE_UNKNOWN).max(self.run.now());
        let most_work = self.work_done() + 5 * WORK_PER_FRAME;
        for _ in 0..BURSTS_PER_STEP {
            if self.work_done() > most_work
                || self.take_burst(limit).is_none_or(|burst| burst.is_news)
            {
                break;
            }
        }
        self.rebuild_if_dropped();
    }

    pub fn step_back(&mut self) {
        // If time has passed since the latest event, a step back goes to that event.
        let cursor = self.state().cursor + Cursor::from(self.time > self.state().time);
        let near = [500, 20_000]
            .into_iter()
            .find_map(|events| bursts::news_before(&self.run, cursor, events));
        let told =
            self.run.story.until(cursor.saturating_sub(20_000)).last().map(|line| line.cursor);
        self.seek_cursor(near.or(told).unwrap_or(1));
    }

    /// Moves to the next or the previous landmark. Returns false if there is none in that
    /// direction.
    pub fn jump(&mut self, landmark: Landmark, forwards: bool) -> bool {
        let is_wanted = |line: &&Line| match landmark {
            Landmark::Election => line.topic == Topic::Leadership,
            Landmark::Commit => false,
            Landmark::Fault => line.topic == Topic::Fault,
            Landmark::Violation => line.topic == Topic::Violation,
            Landmark::Caption => line.topic == Topic::Caption,
        };
        let cursors: Vec<Cursor> = match landmark {
            Landmark::Commit => self.trace().outline.commits.clone(),
            _ => self.run.story.lines.iter().filter(is_wanted).map(|line| line.cursor).collect(),
        };
        let here = (self.time, self.state().cursor);
        let (earlier, later) =
            cursors.split_at(cursors.partition_point(|cursor| *cursor <= here.1));
        if forwards {
            return later.first().is_some_and(|cursor| {
                self.seek_cursor(*cursor);
                true
            });
        }
        // The latest may be the very one that the playhead stands on.
        earlier.iter().rev().any(|cursor| {
            self.seek_cursor(*cursor);
            (self.time(), self.state().cursor) < here
        })
    }
}
