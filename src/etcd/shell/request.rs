//! What a shell asks of the machine that it runs on. Every path is absolute.

use crate::etcd::printed::Printed;
use crate::scenario::CommandLine;
use std::cell::Cell;
use std::task::Poll;
use std::time::Duration;

/// A request to the machine. `user` is the user that `sudo -u` has named, or `None` for root.
#[derive(Clone, Debug)]
pub enum Request {
    /// Answered by [`Answer::Ran`], [`Answer::Started`] or [`Answer::TimedOut`].
    Run(Box<Program>),
    /// Answered by [`Answer::Text`].
    Read { path: String, user: Option<String> },
    /// Makes the file if there is none. Answered by [`Answer::Done`].
    Write { path: String, user: Option<String>, text: String, appends: bool },
    /// Answered by [`Answer::Names`], without the directory.
    List { path: String, user: Option<String> },
    /// Answered by [`Answer::Metadata`].
    Stat { path: String, user: Option<String> },
    /// Answered by [`Answer::Done`].
    Sleep(Duration),
    /// Answered by [`Answer::Clock`].
    Clock,
}

/// A program that is not the shell's own, such as `etcdctl`, `ls` or `systemctl`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Program {
    /// Its variables are the whole environment.
    pub line: CommandLine,
    pub input: String,
    pub directory: String,
    /// When `timeout` ends it.
    pub timeout: Option<Duration>,
    /// The command ends in `&`, which only a server may.
    pub is_background: bool,
    /// The file that standard error goes to. A server goes on appending its log to it.
    pub log: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Answer {
    Ran(Printed),
    /// A server was left running, under this process ID.
    Started(u32),
    /// `timeout` ended the program, which had printed this much.
    TimedOut(Printed),
    Text(String),
    Names(Vec<String>),
    Metadata(Metadata),
    /// Since the Unix epoch.
    Clock(Duration),
    Done,
    /// A file could not be used. The text is the system's, such as `Permission denied`.
    Failed(String),
    /// The machine cannot do this. The line is given up, for this reason.
    Refused(String),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Metadata {
    pub is_directory: bool,
    pub bytes: u64,
    pub may_read: bool,
    pub may_write: bool,
    pub may_execute: bool,
}

/// Where the interpreter leaves a request before it yields, and finds the answer afterwards.
#[derive(Default)]
pub(super) struct Mailbox {
    pub request: Cell<Option<Request>>,
    pub answer: Cell<Option<Answer>>,
    /// The bytes that the line had handled when it made the request.
    pub work: Cell<u64>,
}

impl Mailbox {
    pub async fn ask(&self, request: Request) -> Answer {
        self.request.set(Some(request));
        std::future::poll_fn(|_| self.answer.take().map_or(Poll::Pending, Poll::Ready)).await
    }
}
