//! `etcdctl`: its arguments, the requests that it makes, and what it prints.
//!
//! A command is written as straight-line code. It is run from the start again each time an answer
//! arrives, with the answers so far, until it asks for nothing more.

mod arguments;
mod command;
mod explain;
mod flag;
mod health;
mod tls;
mod v2;
mod v3;

use std::time::Duration;

pub(crate) use explain::why_refused;
pub(crate) use tls::tls_options;

use super::bootstrap::Checks;
use super::data_dir::DataDir;
use super::database::Database;
use super::disk::Restored;
use super::files::{Access, Content, FileError, Inode, Tree, User, path};
use super::go;
use super::log::Log;
use super::printed::Printed;
use super::rpc::{Answer, Call, Reply};
use super::store::{Keys, Past};
use super::version::{Change, Version};
use super::vocabulary::Expected;
use crate::scenario::CommandLine;

/// The host on which a command runs.
pub(crate) struct Machine<'a> {
    pub checks: Checks<'a>,
    /// The wall clock when the command began.
    pub clock: Duration,
    pub files: &'a Tree,
    /// The working directory.
    pub directory: &'a str,
    pub user: User,
    /// Standard input.
    pub input: &'a str,
    pub past: Past<'a>,
    /// Whether a running member has this database open.
    pub is_locked: &'a dyn Fn(Inode) -> bool,
}

impl Machine<'_> {
    /// The database in a file. `None` if the file is not a database, or has lost its header.
    fn database(&self, written: &str) -> Result<Option<&Database>, FileError> {
        let path = path::absolute(self.directory, written);
        match &self.files.open(&path, self.user, Access::Read)?.content {
            Content::Database(database) => Ok(Some(database)),
            Content::Directory => Err(FileError::IsADirectory),
            _ => Ok(None),
        }
    }
}

/// What a command leaves on disk.
pub(crate) enum Effect {
    Save {
        file: String,
        backup: Box<Database>,
    },
    Restore(Box<Restored>),
    Defragment {
        file: Inode,
        keys: Box<Keys>,
    },
    /// A restore that has copied its database, and then refused it.
    LeaveCopy {
        dir: DataDir,
        database: Box<Database>,
    },
}

pub(crate) enum Step {
    Ask(Call),
    Exit { printed: Printed, effect: Option<Effect> },
}

/// Why a command's code returns early.
enum Stop {
    Ask(Box<Call>),
    Exit(u8),
}

type Flow<T = ()> = Result<T, Stop>;

struct Session<'a> {
    machine: &'a Machine<'a>,
    version: Version,
    answers: std::slice::Iter<'a, Answer>,
    elapsed: Duration,
    /// How long the command sleeps before its next request.
    pause: Duration,
    printed: Printed,
    effect: Option<Effect>,
}

impl Session<'_> {
    fn call(&mut self, mut call: Call) -> Flow<Answer> {
        let pause = std::mem::take(&mut self.pause);
        (call.delay, call.timeout) = (call.delay + pause, call.timeout + pause);
        let answer = self.answers.next().ok_or_else(|| Stop::Ask(Box::new(call)))?;
        self.elapsed += answer.took;
        Ok(answer.clone())
    }

    fn print(&mut self, line: impl AsRef<str>) {
        self.printed.print(line);
    }

    fn warn(&mut self, line: impl AsRef<str>) {
        self.printed.warn(line);
    }

    /// Whatever a client logs goes to standard error.
    fn log(&mut self, write: impl FnOnce(&mut Log)) {
        let mut log = Log::new(self.version, self.machine.clock + self.elapsed);
        write(&mut log);
        for (_, line) in log.lines {
            self.warn(line);
        }
    }

    fn exit(&mut self, code: u8, line: impl AsRef<str>) -> Stop {
        self.printed.warn(line);
        Stop::Exit(code)
    }
}

/// What can come next in a command that is still being typed.
pub(crate) fn expected(line: &CommandLine, version: Version, is_v2: bool) -> Expected {
    if is_v2 { v2::expected(line, version) } else { v3::expected(line, version) }
}

/// What the command does next, given the answers to its requests so far.
pub(crate) fn step(line: &CommandLine, machine: &Machine, answers: &[Answer]) -> Step {
    let version = machine.checks.version;
    let mut session = Session {
        machine,
        version,
        answers: answers.iter(),
        elapsed: Duration::ZERO,
        pause: Duration::ZERO,
        printed: Printed::default(),
        effect: None,
    };
    let api = line.variable("ETCDCTL_API");
    let flow = match api.filter(|_| line.program == "etcdctl" && !version.has(Change::V2Removed)) {
        _ if line.program == "curl" => health::run(&mut session, line),
        None | Some("" | "3") => v3::run(&mut session, line),
        Some("2") => v2::run(&mut session, line),
        Some(other) => {
            let colon = version.pick(Change::Etcdutl, "", ":");
            Err(session.exit(1, format!("unsupported API version{colon} {other}")))
        }
    };
    session.printed.code = match flow {
        Ok(()) => 0,
        Err(Stop::Exit(code)) => code,
        Err(Stop::Ask(call)) => return Step::Ask(*call),
    };
    Step::Exit { printed: session.printed, effect: session.effect }
}

/// What both clients print after `member add`, for the new member to start with.
fn joining_variables(name: &str, reply: &Reply) -> [String; 4] {
    let entries = reply.members.iter().flat_map(|member| {
        let name = if member.id == reply.changed { name } else { &member.name };
        member.peer_urls.iter().map(move |url| format!("{name}={url}"))
    });
    [
        String::new(),
        format!("ETCD_NAME={}", go::quote(name)),
        format!("ETCD_INITIAL_CLUSTER={}", go::quote(&go::join(entries, ","))),
        "ETCD_INITIAL_CLUSTER_STATE=\"existing\"".to_owned(),
    ]
}
