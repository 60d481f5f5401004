//! Steps a scenario through a simulation, checks it as it goes, and gives the verdict.

mod conditions;
mod etcd;
mod improvise;
mod meter;
mod overlay;
mod statements;
mod teaching;
mod verdict;

pub use teaching::Finding;
pub use verdict::{Ending, Failure, FailureKind};

use crate::check::Checkers;
use crate::limits;
use crate::scenario::{Preload, Scenario, Time};
use crate::sim::{Sim, guarded};
use crate::story::{Present, Story};
use crate::trace::{CallId, Cursor, Event, NodeId, RaftState, Role, Trace};
use overlay::Overlay;
use std::collections::BTreeMap;

pub struct Run {
    pub scenario: Scenario,
    pub trace: Trace,
    pub checkers: Checkers,
    pub story: Story,
    /// Where each statement so far began.
    pub marks: Vec<Mark>,
    /// Set once the last line is reached, or a line has failed.
    pub ending: Option<Ending>,
    /// Set once the run cannot go on at all, even past its last line.
    pub exhausted: Option<String>,
    pub delivered: u64,
    /// By the statement's place in the scenario.
    pub findings: BTreeMap<usize, Finding>,
    sim: Sim,
    etcd: Option<Box<dyn Overlay>>,
    steps_taken: u64,
    meter: meter::Meter,
    waiting: Option<Wait>,
    bound: BTreeMap<String, NodeId>,
    /// The latest call that was waited for, and the latest that was not.
    awaited: Option<CallId>,
    unawaited: Option<CallId>,
    searches: conditions::LogSearches,
    surprises: verdict::Surprises,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mark {
    pub cursor: Cursor,
    pub time: Time,
}

/// What the current statement waits for.
#[derive(Clone, Copy)]
enum Wait {
    Until(Time),
    Condition { deadline: Time },
    Answer(CallId),
    Command,
}

impl Run {
    fn of(scenario: Scenario, sim: Sim) -> Run {
        Run {
            etcd: None,
            sim,
            story: Story::default(),
            trace: Trace::new(scenario.header.settings()),
            scenario,
            checkers: Checkers::default(),
            marks: Vec::new(),
            ending: None,
            exhausted: None,
            delivered: 0,
            findings: BTreeMap::new(),
            steps_taken: 0,
            meter: meter::Meter::default(),
            waiting: None,
            bound: BTreeMap::new(),
            awaited: None,
            unawaited: None,
            searches: conditions::LogSearches::default(),
            surprises: verdict::Surprises::default(),
        }
    }

    pub fn now(&self) -> Time {
        self.sim.now
    }

    /// Who leads, and whether a write would commit, where the run has got to.
    pub fn status(&self) -> Present {
        self.story.status(&self.trace, &self.trace.state, self.now())
    }

    /// When the simulation next has something to do.
    pub fn next_time(&self) -> Option<Time> {
        self.sim.next_time()
    }

    /// Runs to the last line.
    pub fn finish(&mut self) -> &Ending {
        self.advance(u64::MAX).expect("no run outlasts its limit of steps")
    }

    /// Does at most `steps` of work towards the last line, so that a page can draw in between.
    pub fn advance(&mut self, steps: u64) -> Option<&Ending> {
        let end = self.steps_taken.saturating_add(steps);
        self.guard(|run| {
            while run.ending.is_none() && run.steps_taken < end {
                if let Err(failure) = run.proceed() {
                    run.end(Some(failure));
                }
            }
        });
        self.ending.as_ref()
    }

    /// Lets time pass after the last line, just as one more `wait` would, for at most `steps`.
    pub fn idle_until(&mut self, time: Time, steps: u64) {
        let end = self.steps_taken.saturating_add(steps);
        self.guard(|run| {
            while run.ending.is_some() && run.exhausted.is_none() && run.steps_taken < end {
                if !run.step_until(time) {
                    return;
                }
            }
        });
    }

    /// Goes on with a scenario that continues this one, in place of running it from its start. Any
    /// time that has passed since the last line must be the new scenario's next `wait`.
    pub fn adopt(&mut self, longer: Scenario) -> Result<(), Box<Scenario>> {
        use crate::scenario::Statement::Wait as Sleep;
        let (ours, done) = (&self.scenario, self.marks.len());
        let Some(ending) = self.ending.as_ref().filter(|ending| ending.reached_last_line()) else {
            return Err(Box::new(longer));
        };
        let idled = self.now() - ending.time;
        let (same, more) = longer.steps.split_at(done.min(longer.steps.len()));
        let continues = longer.header == ours.header
            && (same.iter().map(|step| &step.statement))
                .eq(ours.steps.iter().map(|step| &step.statement))
            && (idled == Time::ZERO && self.trace.state.cursor == ending.cursor
                || more
                    .first()
                    .is_some_and(|step| matches!(step.statement, Sleep(span) if span >= idled)));
        if !continues {
            return Err(Box::new(longer));
        }
        if let Some(Sleep(span)) = more.first().map(|step| &step.statement) {
            self.marks.push(Mark { cursor: ending.cursor, time: ending.time });
            self.waiting = Some(Wait::Until(ending.time + *span));
        }
        (self.scenario, self.ending) = (longer, None);
        Ok(())
    }

    /// A panic in raft-rs ends one node, and `work` starts over.
    fn guard(&mut self, work: impl Fn(&mut Run)) {
        while let Some(message) = guarded(&mut || work(self)) {
            let is_blamed = match &mut self.etcd {
                Some(etcd) => etcd.blame(&mut self.sim, &message),
                None => self.sim.blame(&message),
            };
            assert!(is_blamed, "a panic outside any node: {message}");
            self.record();
        }
    }

    fn proceed(&mut self) -> Result<(), Failure> {
        if let Some(limit) = &self.exhausted {
            return Err(self.failure(FailureKind::Limit, limit));
        }
        if self.sim.has_immediate() {
            self.step_until(self.now());
            return Ok(());
        }
        let is_over = match self.waiting {
            None => return self.begin_next(),
            Some(Wait::Until(time)) => !self.step_until(time),
            Some(Wait::Answer(call)) => {
                self.trace.calls[call].answer.is_some() || !self.step_until(Time(u64::MAX))
            }
            Some(Wait::Command) => {
                !self.etcd.as_ref().is_some_and(|etcd| etcd.is_busy())
                    || !self.step_until(Time(u64::MAX))
            }
            Some(Wait::Condition { deadline }) => self.poll(deadline)?,
        };
        self.waiting.take_if(|_| is_over);
        Ok(())
    }

    fn begin_next(&mut self) -> Result<(), Failure> {
        self.record();
        let Some(step) = self.scenario.steps.get(self.marks.len()) else {
            self.end(None);
            return Ok(());
        };
        let statement = step.statement.clone();
        self.marks.push(Mark { cursor: self.trace.state.cursor, time: self.now() });
        let done = self.execute(&statement);
        self.record();
        self.count_step();
        self.waiting = done.map_err(|message| self.failure(FailureKind::Statement, &message))?;
        Ok(())
    }

    /// Takes the next step if it is due by `time`, and otherwise moves the clock there.
    fn step_until(&mut self, time: Time) -> bool {
        let next = self.sim.next_time().filter(|next| *next <= time);
        if next.unwrap_or(time) > limits::RUN_TIME {
            self.exhaust(format!("{} of simulated time", limits::RUN_TIME));
            return true;
        }
        if next.is_none() {
            self.sim.now = self.now().max(time);
            return false;
        }
        match &mut self.etcd {
            Some(etcd) => etcd.step(&mut self.sim),
            None => self.sim.step(),
        }
        self.record();
        self.count_step();
        true
    }

    /// Hands what the simulation has done to the story, the trace and the checkers.
    fn record(&mut self) {
        let (now, mut events) = (self.now(), std::mem::take(&mut self.sim.events));
        for (place, event) in events.iter().enumerate() {
            if let Event::Sent { message, .. } = event {
                self.checkers.observe_sent(message);
            }
            if event.is_traffic() {
                self.trace.record(now, event);
            } else {
                self.record_news(now, &events, place);
            }
            self.sim.items += self.meter.weigh(event, &self.trace.state);
        }
        self.delivered = self.trace.tally.messages;
        events.clear();
        self.sim.events = events;
    }

    #[inline(never)]
    fn record_news(&mut self, now: Time, step: &[Event], place: usize) {
        let event = &step[place];
        self.story.observe(now, step, place, &self.trace);
        self.trace.record(now, event);
        let known = self.checkers.violations.len();
        self.checkers.observe(event, &self.trace);
        for violation in &self.checkers.violations[known..] {
            self.story.tell_violation(violation, &self.trace.settings);
        }
        match *event {
            Event::StateChanged {
                raft_state: RaftState { role: Role::Leader, term, .. }, ..
            } => {
                if let Some(Preload { node, .. }) =
                    Preload::forgotten_term(&self.scenario.header, term.into())
                {
                    self.exhausted = Some(format!(
                        "Raft cannot have produced the `preload` of {node}: it holds entries of term {term}, \
                         yet a majority had not voted in that term. Preload those nodes too"
                    ));
                }
            }
            Event::Panicked { node, ref message } => {
                self.surprises.panicked(node, message.clone(), self.marks.len());
            }
            _ => {}
        }
    }
}
