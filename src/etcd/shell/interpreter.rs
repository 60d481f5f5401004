//! Runs lists, pipelines and compound commands, within the limits of one line.

use super::io::{Io, Sink};
use super::request::{Answer, Mailbox, Request};
use super::state::{Definition, Shell, Variable};
use super::syntax::{Chain, Command, Kind, List, Pipeline, Runs, Word};
use super::{Finished, Refusal, glob};
use crate::etcd::printed::Printed;
use crate::limits;
use std::cell::RefCell;
use std::pin::Pin;
use std::rc::Rc;
use std::time::Duration;

/// What a command costs, beside its text, in bytes of work.
const COMMAND_WORK: usize = 256;

/// Why the shell leaves its commands early.
pub(super) enum Stop {
    Exit(u8),
    Return(u8),
    /// `break` out of this many loops.
    Break(usize),
    Continue(usize),
    TimedOut,
    Refused(Refusal),
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Stop {
        Stop::Refused(refusal)
    }
}

/// The value is a command's status, unless another type is named.
pub(super) type Flow<T = u8> = Result<T, Stop>;

/// The return type of an async function that may call itself.
pub(super) type Nested<'a, T = u8> = Pin<Box<dyn Future<Output = Flow<T>> + 'a>>;

#[derive(Default)]
pub(super) struct Interpreter {
    pub shell: Shell,
    pub io: Io,
    pub printed: Printed,
    pub shown_bytes: usize,
    mailbox: Rc<Mailbox>,
    /// The status is being tested, as by `if`, so `set -e` does not apply.
    is_tested: bool,
    pub is_background: bool,
    /// The time on the clock at which the nearest `timeout` runs out.
    pub deadline: Option<Duration>,
    /// For each function that is running, the variables that its `local` ones hide.
    pub frames: Vec<Vec<(String, Option<Variable>)>>,
    /// The exit status of the latest `$(…)` in the current command.
    pub substitution_status: u8,
    pub loops: usize,
    depth: usize,
    commands: usize,
    pub work: u64,
}

impl Interpreter {
    pub fn new(shell: Shell, mailbox: Rc<Mailbox>) -> Interpreter {
        Interpreter { shell, mailbox, ..Interpreter::default() }
    }

    pub async fn run_line(mut self, list: List) -> Finished {
        let (code, refusal) = match self.list(&list).await {
            Ok(code) | Err(Stop::Exit(code) | Stop::Return(code)) => (code, None),
            Err(Stop::Refused(refusal)) => (2, Some(refusal)),
            Err(Stop::Break(_) | Stop::Continue(_) | Stop::TimedOut) => (0, None),
        };
        (self.shell.status, self.printed.code) = (code, code);
        Finished { shell: self.shell, printed: self.printed, refusal, work: self.work }
    }

    pub async fn ask(&self, request: Request) -> Flow<Answer> {
        self.mailbox.work.set(self.work);
        match self.mailbox.ask(request).await {
            Answer::Refused(reason) => Err(Refusal::Machine(reason).into()),
            answer => Ok(answer),
        }
    }

    pub fn charge(&mut self, bytes: usize) -> Result<(), Refusal> {
        self.work += bytes as u64;
        if self.work > limits::SHELL_WORK_BYTES {
            let limit = limits::SHELL_WORK_BYTES >> 20;
            return Err(Refusal::Limit(format!("{limit} MB of text handled in all")));
        }
        Ok(())
    }

    pub fn count_command(&mut self) -> Result<(), Refusal> {
        self.commands += 1;
        if self.commands > limits::SHELL_COMMANDS {
            let limit = limits::SHELL_COMMANDS;
            return Err(Refusal::Limit(format!("{limit} commands. Does a loop never end?")));
        }
        self.charge(COMMAND_WORK)
    }

    /// Goes one level deeper. The caller comes back with [`Interpreter::ascend`].
    pub fn descend(&mut self) -> Result<(), Refusal> {
        if self.depth > limits::SHELL_DEPTH {
            return Err(Refusal::too_deep());
        }
        self.depth += 1;
        Ok(())
    }

    pub fn ascend<T>(&mut self, result: T) -> T {
        self.depth -= 1;
        result
    }

    pub fn list<'a>(&'a mut self, list: &'a [Chain]) -> Nested<'a> {
        Box::pin(async move {
            let mut status = 0;
            for chain in list {
                status = self.chain(chain).await?;
            }
            Ok(status)
        })
    }

    async fn chain(&mut self, chain: &Chain) -> Flow {
        for (place, pipeline) in chain.pipelines.iter().enumerate() {
            let skipped =
                if self.shell.status == 0 { Runs::AfterFailure } else { Runs::AfterSuccess };
            if pipeline.runs == skipped {
                continue;
            }
            let now = self.clock().await?;
            self.shell.note_clock(now.as_secs());
            let was_tested = self.is_tested;
            let is_tested = was_tested || pipeline.is_negated || place + 1 < chain.pipelines.len();
            (self.is_tested, self.is_background) = (is_tested, chain.is_background);
            let status = self.pipeline(pipeline).await;
            (self.is_tested, self.is_background) = (was_tested, false);
            let status = status?;
            self.shell.status = if pipeline.is_negated { u8::from(status == 0) } else { status };
            if status != 0 && self.shell.exits_on_error && !is_tested && fails_by_itself(pipeline) {
                return Err(Stop::Exit(status));
            }
        }
        Ok(self.shell.status)
    }

    /// The commands run one after another, each on all that the one before it has written.
    async fn pipeline(&mut self, pipeline: &Pipeline) -> Flow {
        if let [command] = &pipeline.commands[..] {
            return self.command(command).await;
        }
        let (outer, mut status) = (self.io.clone(), 0);
        let mut io = outer.clone();
        for (place, command) in pipeline.commands.iter().enumerate() {
            let pipe = Rc::new(RefCell::new(String::new()));
            let is_last = place + 1 == pipeline.commands.len();
            io.out = if is_last { outer.out.clone() } else { Sink::Pipe(Rc::clone(&pipe)) };
            let saved = self.fork()?;
            self.io = io.clone();
            let own = self.command(command).await;
            self.io = outer.clone();
            let own = self.join(saved, own)?;
            status = if own == 0 && self.shell.has_pipefail { status } else { own };
            io.feed(pipe.take());
        }
        Ok(status)
    }

    /// Begins a subshell, and returns the shell that [`Interpreter::join`] comes back to.
    pub fn fork(&mut self) -> Result<Shell, Refusal> {
        self.charge(32 * (self.shell.variables.len() + self.shell.definitions.len()))?;
        Ok(self.shell.clone())
    }

    pub fn join(&mut self, parent: Shell, ending: Flow) -> Flow {
        self.shell = parent;
        match ending {
            Err(Stop::Exit(status) | Stop::Return(status)) => Ok(status),
            Err(Stop::Break(_) | Stop::Continue(_)) => Ok(0),
            other => other,
        }
    }

    pub fn command<'a>(&'a mut self, command: &'a Command) -> Nested<'a> {
        Box::pin(async move {
            self.count_command()?;
            self.descend()?;
            let outer = self.io.clone();
            let status = match &command.kind {
                Kind::Simple(simple) => self.simple(simple, &command.redirections).await,
                kind => match self.redirect(&command.redirections).await {
                    Ok(true) => Box::pin(self.compound(kind)).await,
                    failed => failed.map(|_| 1),
                },
            };
            self.io = outer;
            self.ascend(status)
        })
    }

    async fn compound(&mut self, kind: &Kind) -> Flow {
        match kind {
            Kind::Simple(simple) => self.simple(simple, &[]).await,
            Kind::Group(list) => self.list(list).await,
            Kind::Subshell(list) => {
                let parent = self.fork()?;
                let ending = self.list(list).await;
                self.join(parent, ending)
            }
            Kind::If(branches) => {
                for (condition, body) in branches {
                    if self.holds(condition).await? {
                        return self.list(body).await;
                    }
                }
                Ok(0)
            }
            Kind::While { is_until, condition, body } => {
                let mut status = 0;
                while self.holds(condition).await? != *is_until
                    && self.round(body, &mut status).await?
                {}
                Ok(status)
            }
            Kind::For { name, words, body } => {
                let mut status = 0;
                for value in self.fields(words).await? {
                    self.shell.variable(name)?.value = Some(value.into());
                    if !self.round(body, &mut status).await? {
                        break;
                    }
                }
                Ok(status)
            }
            Kind::Count { clauses: [start, condition, step], body } => {
                let mut status = 0;
                self.number(start).await?;
                while (self.text(condition).await?.trim().is_empty()
                    || self.number(condition).await? != 0)
                    && self.round(body, &mut status).await?
                {
                    self.number(step).await?;
                }
                Ok(status)
            }
            Kind::Case { subject, arms } => self.case(subject, arms).await,
            Kind::Function { name, body } => {
                self.shell.define(name, Definition::Function(Rc::clone(body)))?;
                Ok(0)
            }
            Kind::Arithmetic(word) => Ok(u8::from(self.number(word).await? == 0)),
            Kind::Conditional(words) => self.conditional(words).await,
        }
    }

    async fn holds(&mut self, condition: &List) -> Flow<bool> {
        let was_tested = std::mem::replace(&mut self.is_tested, true);
        let status = self.list(condition).await;
        self.is_tested = was_tested;
        Ok(status? == 0)
    }

    /// Runs a loop's body once, and tells whether the loop goes on.
    async fn round(&mut self, body: &List, status: &mut u8) -> Flow<bool> {
        self.loops += 1;
        let ending = self.list(body).await;
        self.loops -= 1;
        *status = *ending.as_ref().unwrap_or(&0);
        match ending {
            Ok(_) | Err(Stop::Continue(1)) => Ok(true),
            Err(Stop::Break(1)) => Ok(false),
            Err(Stop::Break(loops)) => Err(Stop::Break(loops - 1)),
            Err(Stop::Continue(loops)) => Err(Stop::Continue(loops - 1)),
            Err(stop) => Err(stop),
        }
    }

    async fn case(&mut self, subject: &Word, arms: &[(Vec<Word>, List)]) -> Flow {
        let subject = self.text(subject).await?;
        for (patterns, body) in arms {
            for pattern in patterns {
                let pattern = self.pattern(pattern).await?;
                self.charge(glob::work(&pattern, subject.len()))?;
                if glob::whole(&pattern)?.is_match(&subject) {
                    return self.list(body).await;
                }
            }
        }
        Ok(0)
    }
}

/// Whether `set -e` applies to this pipeline's own status. A loop or a group only passes on a
/// status that was already checked inside it.
fn fails_by_itself(pipeline: &Pipeline) -> bool {
    !matches!(
        &pipeline.commands[..],
        [Command {
            kind: Kind::Group(_)
                | Kind::If(_)
                | Kind::While { .. }
                | Kind::For { .. }
                | Kind::Count { .. }
                | Kind::Case { .. },
            ..
        }]
    )
}
