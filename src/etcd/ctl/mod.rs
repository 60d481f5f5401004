//! `etcdctl`: its arguments, the requests that it makes, and what it prints.
//!
//! A command is written as straight-line code. It is run from the start again each time an answer
//! arrives, with the answers so far, until it asks for nothing more.

mod arguments;
mod command;
mod v2;
mod v3;

use std::collections::BTreeMap;
use std::time::Duration;

use super::bootstrap::Checks;
use super::disk::SnapshotFile;
use super::go;
use super::id::Id;
use super::membership::Membership;
use super::rpc::{Answer, Call, Reply};
use super::store::Keys;
use super::version::{Change, Version};
use super::vocabulary::Expected;
use crate::scenario::CommandLine;

/// The host on which a command runs.
pub(crate) struct Machine<'a> {
    pub checks: Checks<'a>,
    /// The wall clock when the command began.
    pub clock: Duration,
    pub files: &'a BTreeMap<String, SnapshotFile>,
    pub has_dir: &'a dyn Fn(&str) -> bool,
}

/// What a command leaves on disk.
pub(crate) enum Effect {
    Save { file: String, keys: Keys },
    Restore { dir: String, file: String, member: Id, membership: Membership },
}

pub(crate) enum Step {
    Ask(Call),
    Exit { code: u8, output: String, effect: Option<Effect> },
}

/// Why a command's code is left early.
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
    /// Standard output and standard error together, as a terminal shows them.
    output: String,
    effect: Option<Effect>,
}

impl Session<'_> {
    fn call(&mut self, call: Call) -> Flow<Answer> {
        let answer = self.answers.next().ok_or_else(|| Stop::Ask(Box::new(call)))?;
        self.elapsed += answer.took;
        Ok(answer.clone())
    }

    fn print(&mut self, line: impl AsRef<str>) {
        self.output += line.as_ref();
        self.output.push('\n');
    }

    fn exit(&mut self, code: u8, line: impl AsRef<str>) -> Stop {
        self.print(line);
        Stop::Exit(code)
    }
}

/// What can come next in a command that is still being typed.
pub(crate) fn expected(line: &CommandLine, version: Version, is_v2: bool) -> Expected {
    let flags = if is_v2 { vec![v2::FLAGS] } else { v3::grammar(version) };
    let parsed = arguments::Arguments::parse(line, &flags);
    let words = parsed.map(|parsed| parsed.operands).unwrap_or_default();
    if is_v2 {
        v2::commands(version).expected(&words, &flags)
    } else {
        v3::commands(line, version).expected(&words, &flags)
    }
}

/// What the command does next, given the answers to its requests so far.
pub(crate) fn step(line: &CommandLine, machine: &Machine, answers: &[Answer]) -> Step {
    let version = machine.checks.version;
    let mut session = Session {
        machine,
        version,
        answers: answers.iter(),
        elapsed: Duration::ZERO,
        output: String::new(),
        effect: None,
    };
    let flow = match line.variable("ETCDCTL_API").filter(|_| !version.has(Change::V2Removed)) {
        None | Some("3") => v3::run(&mut session, line),
        Some("2") => v2::run(&mut session, line),
        Some(other) => Err(session.exit(1, format!("unsupported API version {other}"))),
    };
    let code = match flow {
        Ok(()) => 0,
        Err(Stop::Exit(code)) => code,
        Err(Stop::Ask(call)) => return Step::Ask(*call),
    };
    Step::Exit { code, output: session.output, effect: session.effect }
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
