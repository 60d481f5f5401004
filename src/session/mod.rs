//! What the page holds, with no DOM in it: a person's work, its run, and a playhead in that run.
//!
//! Nothing here takes long. Whatever needs simulating is done a slice at a time by
//! [`Session::catch_up`], which the page calls between frames.

mod acting;
mod acts;
mod bursts;
mod editing;
mod forms;
mod history;
mod playback;
mod playhead;
mod recording;
pub mod sequence;
pub mod share;
pub(crate) mod stored;
pub mod terminal;
mod what_if;
mod work;

pub use acts::{ACTS, Destination};
pub use forms::{HeaderChange, header_value, names_in};
pub use playback::{Halt, Landmark, Speed};
pub use playhead::Playhead;
pub use what_if::WhatIf;
pub use work::{Branch, Work, WorkError};

use crate::limits;
use crate::run::Run;
use crate::scenario::{ParseError, Scenario, Time};
use crate::story::Present;
use crate::trace::{Cursor, State, Trace, View};
use history::History;

/// What the page opens on.
pub const FIRST_SCENARIO: &str = "raftlab 1\ncluster 5\n";

pub type Start = fn(Scenario) -> Run;

fn first_scenario() -> Scenario {
    crate::scenario::parse(FIRST_SCENARIO).expect("the first scenario is valid")
}

pub struct Session {
    pub run: Run,
    pub what_if: Option<WhatIf>,
    /// The cursors at which playback pauses.
    pub stops: Vec<Cursor>,
    /// Why the latest click was undone, or why a comparison has ended. The page takes it and shows
    /// it.
    pub refusal: Option<String>,
    /// What is wrong with the draft.
    pub mistake: Option<ParseError>,
    /// Goes up whenever the run starts over, which voids every view of the old trace.
    pub runs: u32,
    /// Goes up whenever the work changes.
    pub edits: u32,
    /// Goes up whenever the run beside this one is replaced.
    pub comparisons: u32,
    pub history_bytes: usize,
    /// Makes each run: [`crate::run::start`], unless the page has yet to load the model of etcd.
    pub start: Start,
    /// While there is one, the run plays it and the work does not change.
    recording: Option<recording::Open>,
    work: Work,
    history: History,
    /// Whether the latest step of Undo is a line that is still being typed.
    is_typing: bool,
    trial: Option<acting::Trial>,
    view: View,
    time: Time,
    /// Where the playhead goes once the run has got there.
    goal: Option<Playhead>,
    destination: Option<Destination>,
    /// How far the run had got before it started over with the same text. It goes that far again.
    frontier: Time,
    player: playback::Player,
}

impl Session {
    /// Opens the work. A text with a mistake opens as a draft, and a default cluster runs
    /// meanwhile.
    pub fn open(work: Work, start: Start) -> Session {
        let mut session = Session {
            run: start(first_scenario()),
            what_if: None,
            stops: Vec::new(),
            refusal: None,
            mistake: None,
            runs: 0,
            edits: 0,
            comparisons: 0,
            history_bytes: limits::HISTORY_BYTES,
            start,
            recording: None,
            history: History::stored_in(&work),
            work: work.without_history(),
            is_typing: false,
            trial: None,
            view: View::default(),
            time: Time::ZERO,
            goal: None,
            destination: None,
            frontier: Time::ZERO,
            player: playback::Player::default(),
        };
        session.load_branch();
        session
    }

    /// Opens the work's text as a draft, and does not run it.
    pub fn hold_back(work: &Work, start: Start) -> Session {
        let mut session = Session::open(Work::of(FIRST_SCENARIO, Time::ZERO), start);
        let reason = "this tab died the last time that it ran this scenario, so it has not been run \
                      again. Shorten it, or reload to try once more";
        session.work.draft = Some(work.branch().text.clone());
        session.mistake = Some(ParseError::new(1, 1, reason));
        session
    }

    pub fn trace(&self) -> &Trace {
        &self.run.trace
    }

    /// At the playhead.
    pub fn state(&self) -> &State {
        &self.view.state
    }

    pub fn time(&self) -> Time {
        self.goal.map_or(self.time, |goal| goal.time)
    }

    /// The text that runs, which is the last that had no mistake.
    pub fn text(&self) -> &str {
        &self.work.branch().text
    }

    pub fn editor_text(&self) -> &str {
        self.work.editor_text()
    }

    pub fn work(&self) -> &Work {
        &self.work
    }

    /// With the playhead and the steps of Undo in it, for saving.
    pub fn work_now(&self) -> Work {
        let mut work = self.snapshot();
        self.history.store_in(&mut work);
        work
    }

    fn snapshot(&self) -> Work {
        if self.recording.is_some() {
            return self.work.clone();
        }
        let (mut work, playhead) = (self.work.clone(), self.playhead());
        let branch = work.branch_mut();
        (branch.playhead_us, branch.playhead_bursts) = (playhead.time.0, playhead.bursts);
        branch.watched_us = self.watched().0;
        work
    }

    /// How far the run has gone on after its last line, which its text does not say.
    fn watched(&self) -> Time {
        let has_idled = self.run.ending.as_ref().is_some_and(|end| end.time < self.run.now());
        if has_idled { self.run.now().max(self.frontier) } else { self.frontier }
    }

    pub fn status(&self) -> Present {
        self.run.story.status(self.trace(), self.state(), self.time)
    }

    /// The statement at the playhead. `None` before the first and after the last.
    pub fn current_step(&self) -> Option<usize> {
        let is_over = self.run.ending.as_ref().is_some_and(|ending| self.time > ending.time);
        self.steps_begun().checked_sub(1).filter(|_| !is_over)
    }

    fn steps_begun(&self) -> usize {
        let here = (self.time, self.state().cursor);
        self.run.marks.partition_point(|mark| (mark.time, mark.cursor) < here)
    }

    /// Whether the panels show an instant that the run has yet to be replayed to.
    pub fn is_replaying(&self) -> bool {
        self.goal.is_some()
    }

    /// Simulates for at most `steps`. True while there is more to do.
    pub fn catch_up(&mut self, steps: u64) -> bool {
        if self.run.ending.is_none() {
            self.run.advance(steps);
            self.judge_click();
        } else {
            self.run.idle_until(self.time().max(self.frontier), steps);
        }
        self.reach_goal();
        self.reach_destination();
        let is_behind = self.run.now() < self.frontier && self.run.exhausted.is_none();
        self.goal.is_some()
            || self.run.ending.is_none()
            || is_behind
            || self.what_if.as_ref().map(|other| other.catch_up).is_some_and(|go| go(self, steps))
    }

    fn reach_goal(&mut self) {
        let Some(Playhead { time: goal, bursts }) = self.goal else {
            return;
        };
        let is_done =
            self.run.ending.is_some() && self.run.next_time().is_none_or(|next| next > goal);
        let cannot_idle = self.run.exhausted.is_some() || self.recording.is_some();
        let is_stuck = self.run.ending.is_some() && cannot_idle;
        if self.run.now() > goal || is_stuck || is_done && self.run.now() == goal {
            self.goal = None;
            self.time = goal.min(self.run.now());
            self.view.seek_time(&self.run.trace, self.time);
            self.go_within_instant(bursts);
            self.rebuild_if_dropped();
        }
    }

    /// History past the budget is gone, and comes back by running again with this instant in focus.
    fn rebuild_if_dropped(&mut self) {
        self.run.trace.keep_history(self.history_bytes, Some(self.time));
        if self.view.is_in_dropped_history(&self.run.trace) {
            let frontier = self.run.now().max(self.frontier);
            self.start_over(self.run.scenario.clone(), Playhead::after(self.time));
            self.frontier = frontier;
        }
    }

    fn start_over(&mut self, scenario: Scenario, playhead: Playhead) {
        self.run = match &self.recording {
            Some(open) => (open.start)(open.recording.clone()),
            None => (self.start)(scenario),
        };
        self.run.trace.keep_history(self.history_bytes, Some(playhead.time));
        (self.view, self.time, self.goal) = (View::default(), Time::ZERO, Some(playhead));
        self.frontier = Time::ZERO;
        self.runs += 1;
    }

    fn load_branch(&mut self) {
        let (scenario, mistake) = self.work.parse();
        self.start_over(scenario, self.work.branch().playhead());
        self.frontier = Time(self.work.branch().watched_us).min(limits::RUN_TIME);
        (self.mistake, self.destination) = (mistake, None);
        self.player = playback::Player::opened();
    }
}
