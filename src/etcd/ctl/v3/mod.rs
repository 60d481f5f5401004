//! The v3 client, `etcdctl` and `etcdutl`: from a line to the command that it names.

mod commands;
mod connection;
mod endpoints;
mod help;
mod keys;
mod maintenance;
mod members;
mod output;
mod parser;
mod restore;
mod retry;
mod snapshot;
mod table;
mod variables;

use std::time::Duration;

use super::arguments::Arguments;
use super::{Flow, Session, Stop};
use crate::etcd::go;
use crate::etcd::version::{Change, Version};
use crate::etcd::vocabulary::Expected;
use crate::scenario::CommandLine;
use commands::{Row, Rows};

const BAD_ARGUMENTS: u8 = 128;
const BAD_CONNECTION: u8 = 2;
const BAD_FEATURE: u8 = 4;

pub(super) struct Client<'s, 'a> {
    session: &'s mut Session<'a>,
    line: &'s CommandLine,
    rows: Rows,
    command: &'static Row,
    arguments: Arguments<'s>,
    /// The timeout of each request. It is known once the variables have been read.
    timeout: Duration,
    is_configured: bool,
}

fn find(line: &CommandLine, version: Version) -> (Rows, &'static Row, Vec<&str>) {
    let rows = commands::rows(&line.program, version);
    let (command, rest) = parser::find(&rows, line.arguments.iter().map(String::as_str).collect());
    (rows, command, rest)
}

/// What a line's flags and variables come to, unless the client would refuse the flags.
pub(super) fn arguments(line: &CommandLine, version: Version) -> Option<Arguments<'_>> {
    let (rows, command, rest) = find(line, version);
    let mut arguments = parser::parse(&rows, command, &rest).ok()?;
    variables::adopt(&mut arguments, line, &rows, command);
    Some(arguments)
}

pub(super) fn expected(line: &CommandLine, version: Version) -> Expected {
    let (rows, command, _) = find(line, version);
    rows.expected(command, arguments(line, version).unwrap_or_default().operands.len())
}

pub(super) fn run<'s>(session: &'s mut Session, line: &'s CommandLine) -> Flow {
    let (rows, command, rest) = find(line, session.version);
    let (arguments, timeout) = (Arguments::default(), Duration::ZERO);
    Client { session, line, rows, command, arguments, timeout, is_configured: false }.run(&rest)
}

impl<'s> Client<'s, '_> {
    fn run(&mut self, words: &[&'s str]) -> Flow {
        let (command, program) = (self.command, &self.line.program);
        if !command.is_simulated {
            let refusal = format!("raftlab: `{program} {}` is not simulated", command.name);
            return Err(self.session.exit(1, refusal));
        }
        if command.name.is_empty()
            && let Some(place) = parser::first_name(words, &self.rows.flags(command))
        {
            let complaint = parser::unknown_command(&self.rows, program, words[place]);
            self.session.warn(format!("Error: {complaint}\nRun '{program} --help' for usage."));
            return Err(self.repeat_complaint(&complaint));
        }
        self.arguments = parser::parse(&self.rows, command, words)
            .map_err(|complaint| self.bad_usage(&complaint))?;
        if self.arguments.is_on("help") {
            return self.help();
        }
        let missing = self.rows.flags(command).into_iter().find(|flag| {
            flag.required.is_some_and(|releases| releases.include(self.session.version))
                && self.arguments.value(flag.name).is_none()
        });
        if let Some(flag) = missing {
            return Err(self.bad_usage(&format!("required flag(s) \"{}\" not set", flag.name)));
        }
        self.refuse_what_is_left_out()?;
        let operands = self.arguments.operands.clone();
        (command.run)(self, &operands)
    }

    fn refuse_what_is_left_out(&mut self) -> Flow {
        let left_out = self.rows.flags(self.command).into_iter().find(|flag| {
            !flag.is_simulated
                && self.arguments.value(flag.name).is_some_and(|value| value != flag.default)
        });
        if let Some(flag) = left_out {
            return Err(self.session.exit(1, format!("raftlab: --{} is not simulated", flag.name)));
        }
        self.arguments.check_size().map_err(|why| self.session.exit(1, why))
    }

    fn is_etcdutl(&self) -> bool {
        self.line.program == "etcdutl"
    }

    fn bad_usage(&mut self, complaint: &str) -> Stop {
        self.session.warn(format!("Error: {complaint}"));
        let help = help::help(&self.line.program, &self.rows, self.command);
        if self.is_etcdutl() || self.has(Change::ClientRestyled) {
            self.session.warn(help);
        } else {
            self.session.print(help);
            self.session.warn("");
        }
        self.repeat_complaint(complaint)
    }

    /// Exits over the argument parser's error, which the real program prints a second time. From
    /// 3.6 only etcdutl does.
    fn repeat_complaint(&mut self, complaint: &str) -> Stop {
        if self.has(Change::ClientTidied) && !self.is_etcdutl() {
            return Stop::Exit(1);
        }
        self.error(1, complaint)
    }

    fn error(&mut self, code: u8, message: &str) -> Stop {
        let prefix = self.session.version.pick(Change::ErrorsHaveOneSpace, "Error:  ", "Error: ");
        self.session.exit(code, format!("{prefix}{message}"))
    }

    fn has(&self, change: Change) -> bool {
        self.session.version.has(change)
    }

    /// A complaint about arguments, which ended in a full stop until 3.4.
    fn misuse(&mut self, message: &str) -> Stop {
        let stop = if self.has(Change::ClientReworked) { "" } else { "." };
        self.error(BAD_ARGUMENTS, &format!("{message}{stop}"))
    }

    fn say(&mut self, text: &str) -> Flow {
        self.session.print(text);
        Ok(())
    }

    fn help(&mut self) -> Flow {
        self.say(&help::help(&self.line.program, &self.rows, self.command))
    }

    fn help_on(&mut self, topic: &[&str]) -> Flow {
        (self.command, _) = parser::find(&self.rows, topic.to_vec());
        if self.command.name.is_empty() && !topic.is_empty() {
            let words = go::list(topic.iter().map(|word| format!("`{word}`")));
            self.session.warn(format!("Unknown help topic {words}"));
        }
        self.help()
    }

    fn version(&mut self) -> Flow {
        let (version @ Version { major, minor, .. }, program) =
            (self.session.version, &self.line.program);
        self.say(&format!("{program} version: {version}\nAPI version: {major}.{minor}"))
    }

    fn is_linearizable(&mut self) -> Flow<bool> {
        match self.arguments.value("consistency") {
            None | Some("l") => Ok(true),
            Some("s") => Ok(false),
            Some(other) => {
                Err(self
                    .error(BAD_FEATURE, &format!("unknown consistency flag {}", go::quote(other))))
            }
        }
    }
}
