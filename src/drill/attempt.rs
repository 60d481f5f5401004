//! A learner's commands, run one by one on a drill's cluster.

use super::baseline::Baseline;
use super::case::{Case, parse};
use super::judge::Judge;
use super::position::Position;
use super::quorum::{main_cluster, spare};
use super::risk::{Risk, risks};
use super::verdict::Verdict;
use super::writes::Writes;
use crate::etcd::shell::{Refusal, outline};
use crate::etcd::survey::Survey;
use crate::etcd::{TOO_MUCH_WORK, limit_line_work};
use crate::limits;
use crate::run::Run;
use crate::scenario::{self, NodeRef, Statement, Step, Time, edit};
use crate::trace::Census;
use serde::{Deserialize, Serialize};

/// What passes after each command, as it would while a person reads and types.
pub const TYPING_TIME: Time = Time::from_secs(2);

/// One command for the shell of a host. It may have several lines.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Command {
    pub host: String,
    pub text: String,
}

/// A command that has run.
#[derive(Clone, Debug, PartialEq)]
pub struct Exchange {
    pub command: Command,
    /// Its text as the shell got it, with any `@N.id` written out.
    pub line: String,
    pub output: String,
    pub code: u8,
    /// When the next command could begin.
    pub end: Time,
    pub risks: Vec<Risk>,
}

pub struct Attempt {
    pub case: Case,
    /// Where the prompt is.
    pub host: String,
    /// The hosts that `ssh` has left, to which `exit` returns.
    pub(super) came_from: Vec<String>,
    pub exchanges: Vec<Exchange>,
    /// When the alert went off.
    pub start: Time,
    pub(super) run: Run,
    pub(super) writes: Writes,
    baseline: Baseline,
    /// The scenario that has run so far.
    text: String,
}

impl Command {
    pub(super) fn of(statement: &Statement) -> Option<Command> {
        let Statement::Shell { host: NodeRef::Name(host), text } = statement else { return None };
        Some(Command { host: host.clone(), text: text.clone() })
    }

    /// Its lines in a scenario.
    pub(super) fn lines(&self) -> [String; 2] {
        let (host, text) = (NodeRef::Name(self.host.clone()), self.text.clone());
        [Statement::Shell { host, text }, Statement::Wait(TYPING_TIME)].map(|it| it.to_string())
    }
}

fn finished(text: &str) -> Run {
    let mut run = crate::run::start(parse(text));
    run.finish();
    run
}

/// Gives a finished run one more statement, and runs it. False if the run cannot go on.
pub(super) fn append(run: &mut Run, statement: Statement) -> bool {
    let mut longer = run.scenario.clone();
    let line = longer.steps.last().map_or(1, |last| last.last_line + 1);
    longer.steps.push(Step::new(line, statement));
    run.adopt(longer).is_ok() && run.finish().reached_last_line()
}

/// Runs to the last line, unless the deadline or the last step comes first. Returns the count of voters at the
/// instant when the fewest were to spare.
fn finish_watching(run: &mut Run, deadline: Time, last_step: u64) -> Option<Census> {
    let (mut worst, mut seen) = (None::<Census>, run.trace.lifecycle.len());
    loop {
        let is_over = run.advance(1).is_some() || run.now() > deadline || run.steps() > last_step;
        // A census is costly, so within a command it is taken only as a process starts or ends.
        if is_over || std::mem::replace(&mut seen, run.trace.lifecycle.len()) != seen {
            let now = main_cluster(&run.trace.state).map(|(_, census)| census);
            worst = worst.into_iter().chain(now).min_by_key(|census| spare(*census));
        }
        if is_over {
            return worst;
        }
    }
}

impl Attempt {
    /// Runs the set-up.
    pub fn begin(case: Case) -> Attempt {
        let (run, text) = (finished(&case.set_up), case.set_up.clone());
        let (host, start, writes) = (case.hosts[0].name.clone(), run.now(), Writes::at_start(&run));
        Attempt {
            case,
            host,
            came_from: Vec::new(),
            exchanges: Vec::new(),
            start,
            baseline: Baseline::of(&run),
            run,
            writes,
            text,
        }
    }

    /// How long the cluster has been in the learner's hands.
    pub fn elapsed(&self) -> Time {
        self.run.now() - self.start
    }

    /// Runs a command, and lets [`TYPING_TIME`] pass. One that the shell refuses changes nothing.
    pub fn run(&mut self, command: &Command) -> Result<(), String> {
        if outline(&command.text).is_ok_and(|outline| outline.is_endless) {
            return Err("this loop would never end, and there is no Ctrl+C here".to_owned());
        }
        self.run_within(command, limits::DRILL_COMMAND_WORK_BYTES, limits::DRILL_COMMAND_STEPS)
    }

    /// For a command that has been accepted once, perhaps under higher limits on its work.
    pub(super) fn run_again(&mut self, command: &Command) -> Result<(), String> {
        self.run_within(command, u64::MAX, u64::MAX)
    }

    fn run_within(&mut self, command: &Command, work: u64, steps: u64) -> Result<(), String> {
        if self.exchanges.len() >= limits::DRILL_COMMANDS || self.elapsed() >= limits::DRILL_TIME {
            let (commands, time) = (limits::DRILL_COMMANDS, limits::DRILL_TIME);
            return Err(format!(
                "a drill ends after {commands} commands, or {time} of simulated time"
            ));
        }
        if !self.case.has_host(&command.host) {
            return Err("a command names a host that the drill does not have".to_owned());
        }
        let accidents = Survey::of(&self.run).accidents().len();
        let text = edit::append(&self.text, &command.lines());
        let scenario = scenario::parse(&text).map_err(|error| error.message)?;
        let (before, known) =
            (Position::of(&self.run, &self.writes), self.run.trace.commands.len());
        self.run.adopt(scenario).map_err(|_| "the drill cannot go on".to_owned())?;
        let deadline = self.run.now() + limits::DRILL_COMMAND_TIME + TYPING_TIME;
        let last_step = self.run.steps().saturating_add(steps);
        limit_line_work(&self.run, work);
        let worst = finish_watching(&mut self.run, deadline, last_step);
        if let Some(refusal) = self.refusal(accidents, last_step) {
            self.take_back(known);
            return Err(refusal);
        }
        let typed = &self.run.trace.commands[known];
        let ending = typed.ending.as_ref();
        self.exchanges.push(Exchange {
            command: command.clone(),
            line: typed.line(),
            output: ending.map(|ending| ending.output.clone()).unwrap_or_default(),
            code: ending.map_or(0, |ending| ending.code),
            end: self.run.now(),
            risks: risks(&before, worst, &Position::of(&self.run, &self.writes)),
        });
        self.text = text;
        Ok(())
    }

    /// Why the latest command has to be taken back, if it has. `accidents` is how many the set-up
    /// has simulated.
    fn refusal(&self, accidents: usize, last_step: u64) -> Option<String> {
        // Such a tool would undo an accident just as easily.
        if let Some(tool) = Survey::of(&self.run).accidents().get(accidents) {
            return Some(Refusal::Program((*tool).to_owned()).to_string());
        }
        let Some(ending) = &self.run.ending else {
            if self.run.steps() > last_step {
                return Some(TOO_MUCH_WORK.to_owned());
            }
            let limit = limits::DRILL_COMMAND_TIME;
            return Some(format!(
                "it had not ended after {limit} of simulated time, so it was taken back"
            ));
        };
        let failure = ending.failure.as_ref().filter(|_| !ending.reached_last_line())?;
        Some(failure.message.clone())
    }

    /// `known` is how many commands the trace had before the one that is refused.
    fn take_back(&mut self, known: usize) {
        if self.run.trace.commands.len() == known {
            self.run.scenario.steps.truncate(self.run.marks.len());
            self.run.forgive();
        } else {
            // A part of it has run.
            self.run = finished(&self.text);
        }
    }

    /// Judges a copy of the run, so that checking leaves the learner's cluster as it is.
    pub fn verdict(&self) -> Verdict {
        self.judge().verdict()
    }

    /// As [`Attempt::verdict`], where the attempt is over and no copy is needed.
    pub fn into_verdict(self) -> Verdict {
        Judge {
            run: self.run,
            writes: &self.writes,
            size: self.case.size(),
            baseline: &self.baseline,
        }
        .verdict()
    }

    pub(super) fn judge(&self) -> Judge<'_> {
        Judge {
            run: finished(&self.text),
            writes: &self.writes,
            size: self.case.size(),
            baseline: &self.baseline,
        }
    }
}
