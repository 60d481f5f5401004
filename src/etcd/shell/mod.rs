//! A host's shell: the part of bash that operators use, and the programs that only work on text.
//!
//! It does no I/O and knows nothing of the simulation. A [`Job`] runs one line. Whenever it needs
//! another program, a file or the clock, it stops with a [`Request`], and is resumed with the
//! [`Answer`]. The model answers from a simulated host, and `raftlab replay` from a real one.

mod arithmetic;
mod builtins;
mod check;
mod conditional;
mod expand;
mod glob;
mod interpreter;
mod io;
mod launchers;
mod options;
mod parse;
mod programs;
mod refusal;
mod request;
mod simple;
mod state;
mod syntax;

pub(crate) use check::{Outline, outline};
pub(crate) use glob::whole as glob_matcher;
pub(crate) use options::Options;
pub use parse::check_syntax;
pub(crate) use programs::{duration, format_date};
pub use refusal::Refusal;
pub use request::{Answer, Metadata, Program, Request};
pub use state::Shell;

use super::printed::Printed;
use interpreter::Interpreter;
use request::Mailbox;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

/// One line that a shell is running.
pub struct Job {
    future: Pin<Box<dyn Future<Output = Finished>>>,
    mailbox: Rc<Mailbox>,
}

pub enum Step {
    Ask(Request),
    Done(Box<Finished>),
}

#[non_exhaustive]
pub struct Finished {
    /// The shell, with the variables and the directory that the next line starts from.
    pub shell: Shell,
    pub printed: Printed,
    /// Why the line was given up halfway, if it was.
    pub refusal: Option<Refusal>,
    /// Roughly how many bytes it has handled.
    pub work: u64,
}

impl Shell {
    /// Parses a line into a job, and runs nothing yet. Refuses whatever it can already see is
    /// unsupported.
    pub fn start(&self, text: &str) -> Result<Job, Refusal> {
        let list = parse::parse(text)?;
        check::check(&list, self)?;
        let mailbox = Rc::new(Mailbox::default());
        let interpreter = Interpreter::new(self.clone(), Rc::clone(&mailbox));
        Ok(Job { future: Box::pin(interpreter.run_line(list)), mailbox })
    }
}

impl Job {
    /// Roughly how many bytes it has handled so far.
    pub(crate) fn work(&self) -> u64 {
        self.mailbox.work.get()
    }

    /// Runs the job until its next request. Pass `None` the first time, and do not call it again
    /// after [`Step::Done`].
    pub fn resume(&mut self, answer: Option<Answer>) -> Step {
        self.mailbox.answer.set(answer);
        match self.future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(finished) => Step::Done(Box::new(finished)),
            Poll::Pending => {
                Step::Ask(self.mailbox.request.take().expect("a request is answered before more"))
            }
        }
    }
}
