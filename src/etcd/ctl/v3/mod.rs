//! The v3 client: how it reaches a member, and how it words results and errors.

mod endpoints;
mod keys;
mod members;
mod snapshot;
mod table;

use std::time::Duration;

use super::arguments::{self, Arguments, Misuse};
use super::command::{Command, Commands};
use super::{Flow, Session, Stop};
use crate::etcd::error::ServerError;
use crate::etcd::go;
use crate::etcd::log::{Level, zap_record};
use crate::etcd::rpc::{Call, Failure, Reply, Request, Status};
use crate::etcd::version::{Change, Version};
use crate::etcd::vocabulary::Expected::{HostName, MemberId};
use crate::scenario::CommandLine;

const BAD_ARGUMENTS: u8 = 128;
const BAD_CONNECTION: u8 = 2;
const BAD_FEATURE: u8 = 4;
const MAX_RETRIES: u64 = 100;
const DEADLINE: &str = "context deadline exceeded";

const FLAGS: &str = "endpoints= w:write-out= dial-timeout= command-timeout= keepalive-time= keepalive-timeout= \
    cert= key= cacert= user= password= insecure-transport insecure-skip-tls-verify debug h:help \
    prefix keys-only print-value-only consistency= peer-urls= \
    name= data-dir= wal-dir= initial-cluster= initial-cluster-token= initial-advertise-peer-urls= skip-hash-check";

type Run = fn(&mut Client, &[&str]) -> Flow;

const fn command(name: &'static str, run: Run) -> Command<Run> {
    Command::new(name, run)
}

static ETCDCTL: &[Command<Run>] = &[
    command("member list", |client, _| client.member_list()),
    command("member add", |client, rest| client.member_add(rest)).takes(&[HostName]),
    command("member remove", |client, rest| client.member_change("remove", rest))
        .takes(&[MemberId]),
    command("member update", |client, rest| client.member_change("update", rest))
        .takes(&[MemberId]),
    command("member promote", |client, rest| client.member_change("promote", rest))
        .takes(&[MemberId])
        .since(Change::Learners),
    command("endpoint status", |client, _| client.endpoint_status()),
    command("endpoint health", |client, _| client.endpoint_health()),
    command("put", |client, rest| client.put(rest)),
    command("get", |client, rest| client.get(rest)),
    command("del", |client, rest| client.delete(rest)),
    command("snapshot save", |client, rest| client.save(rest)),
    command("snapshot restore", |client, rest| client.before_etcdutl()?.restore(rest, false)),
    command("snapshot status", |client, rest| client.before_etcdutl()?.snapshot_status(rest)),
    command("move-leader", |client, rest| client.move_leader(rest))
        .takes(&[MemberId])
        .since(Change::MoveLeader),
    command("version", |client, _| client.version()),
];

static ETCDUTL: &[Command<Run>] = &[
    command("snapshot restore", |client, rest| client.restore(rest, true)),
    command("snapshot status", |client, rest| client.snapshot_status(rest)),
];

/// Real commands and flags that the model leaves out.
const OTHERS: &str =
    "alarm auth check compaction defrag downgrade elect lease lock make-mirror role txn user watch";
const OTHER_FLAGS: &str = "--count-only --discovery-srv --from-key --hex --ignore-lease --ignore-value --lease --limit \
    --order --prev-kv --rev --sort-by";

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Simple,
    Table,
    Json,
}

pub(super) struct Client<'s, 'a> {
    session: &'s mut Session<'a>,
    arguments: Arguments<'s>,
    format: Format,
    timeout: Duration,
    dial_timeout: Duration,
}

pub(super) fn grammar(version: Version) -> Vec<&'static str> {
    let newer = [
        (Change::MoveLeader, "cluster"),
        (Change::Learners, "learner"),
        (Change::Etcdutl, "bump-revision= mark-compacted"),
    ];
    newer
        .iter()
        .filter(|(change, _)| version.has(*change))
        .map(|(_, flags)| *flags)
        .chain([FLAGS])
        .collect()
}

pub(super) fn commands(line: &CommandLine, version: Version) -> Commands<Run> {
    Commands::of(if line.program == "etcdutl" { ETCDUTL } else { ETCDCTL }, version)
}

pub(super) fn run<'s>(session: &'s mut Session, line: &'s CommandLine) -> Flow {
    let version = session.version;
    let arguments = Arguments::parse(line, &grammar(version)).map_err(|misuse| match misuse {
        Misuse::Unknown(flag) if OTHER_FLAGS.split(' ').any(|real| real == flag) => {
            session.exit(1, format!("raftlab: {flag} is not simulated"))
        }
        Misuse::Unknown(flag) => rejection(session, &format!("unknown flag: {flag}")),
        Misuse::NoValue(flag) => rejection(session, &format!("flag needs an argument: {flag}")),
    })?;
    arguments.check_size().map_err(|why| session.exit(1, why))?;
    let timeout =
        arguments.duration("command-timeout", 5).map_err(|why| error(session, 1, &why))?;
    let dial_timeout =
        arguments.duration("dial-timeout", 2).map_err(|why| error(session, 1, &why))?;
    let format = match arguments.value("write-out") {
        None | Some("simple") => Format::Simple,
        Some("table") => Format::Table,
        Some("json") => Format::Json,
        Some(other @ ("fields" | "protobuf")) => {
            return Err(session.exit(BAD_FEATURE, format!("raftlab: -w {other} is not simulated")));
        }
        Some(_) => return Err(error(session, BAD_FEATURE, "unsupported output format")),
    };
    let operands = if arguments.is_on("help") { Vec::new() } else { arguments.operands.clone() };
    let mut client = Client { session, arguments, format, timeout, dial_timeout };
    let commands = commands(line, version);
    if let Some((command, rest)) = commands.find(&operands) {
        return (command.run)(&mut client, rest);
    }
    let is_group = |word| !commands.words_after(Some(word)).is_empty();
    match operands.as_slice() {
        [] => client.say(&commands.help()),
        [word, ..] if *word == "help" || is_group(word) || line.program == "etcdutl" => {
            client.say(&commands.help())
        }
        [other, ..] if OTHERS.split(' ').any(|real| real == *other) => {
            Err(client.session.exit(1, format!("raftlab: `etcdctl {other}` is not simulated")))
        }
        [other, ..] => Err(rejection(
            client.session,
            &format!("unknown command {} for \"etcdctl\"", go::quote(other)),
        )),
    }
}

/// The argument parser complains, and then etcdctl says the same again.
fn rejection(session: &mut Session, message: &str) -> Stop {
    session.print(format!("Error: {message}\nRun 'etcdctl --help' for usage."));
    error(session, 1, message)
}

fn error(session: &mut Session, code: u8, message: &str) -> Stop {
    let prefix = session.version.pick(Change::ErrorsHaveOneSpace, "Error:  ", "Error: ");
    session.exit(code, format!("{prefix}{message}"))
}

impl Client<'_, '_> {
    fn error(&mut self, code: u8, message: &str) -> Stop {
        error(self.session, code, message)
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

    fn version(&mut self) -> Flow {
        let version @ Version { major, minor, .. } = self.session.version;
        self.say(&format!("etcdctl version: {version}\nAPI version: {major}.{minor}"))
    }

    /// For a command that etcdctl has given up to etcdutl.
    fn before_etcdutl(&mut self) -> Flow<&mut Self> {
        if self.has(Change::RestoreOnlyInEtcdutl) {
            return Err(self.session.exit(1, "raftlab: from 3.6 this command belongs to etcdutl"));
        }
        Ok(self)
    }

    /// Old clients connect before they do anything, and say why they could not.
    fn dial(&mut self, endpoints: &[String]) -> Flow<Result<(), String>> {
        if self.has(Change::ClientDialsLazily) {
            return Ok(Ok(()));
        }
        let call = Call {
            endpoints: arguments::urls(endpoints),
            request: Request::Connect,
            timeout: self.dial_timeout,
            v2: false,
        };
        Ok(match self.session.call(call)?.result {
            Err(Failure::Dial(why)) if self.has(Change::SaysWhyDialFailed) => Err(why),
            Err(_) => Err("grpc: timed out when dialing".to_owned()),
            Ok(_) => Ok(()),
        })
    }

    fn connect(&mut self) -> Flow<Vec<String>> {
        let endpoints = self.arguments.endpoints();
        self.dial(&endpoints)?.map_err(|why| self.error(BAD_CONNECTION, &why))?;
        Ok(endpoints)
    }

    /// One request, giving the reply or the error as the client words it.
    fn attempt(&mut self, endpoints: &[String], request: Request) -> Flow<Result<Reply, String>> {
        let deadline = self.session.elapsed + self.timeout;
        let mut attempt = 0u64;
        loop {
            let timeout = deadline.saturating_sub(self.session.elapsed);
            let call = Call {
                endpoints: arguments::urls(endpoints),
                request: request.clone(),
                timeout,
                v2: false,
            };
            let failure = match self.session.call(call)?.result {
                Ok(reply) => return Ok(Ok(reply)),
                Err(failure) => failure,
            };
            let (code, description) = match &failure {
                Failure::Dial(why) => (
                    "DeadlineExceeded",
                    format!(
                        "latest balancer error: connection error: desc = \"transport: Error while dialing {why}\""
                    ),
                ),
                Failure::Silent | Failure::V2Disabled => ("DeadlineExceeded", DEADLINE.to_owned()),
                Failure::Closed => ("Unavailable", "transport is closing".to_owned()),
                Failure::Server(error) => (error.status().0, error.message().to_owned()),
            };
            let status = format!("rpc error: code = {code} desc = {description}");
            if self.has(Change::ClientDialsLazily) {
                let (clock, target) = (
                    self.session.machine.clock + self.session.elapsed,
                    format!("endpoint://client/{}", arguments::urls(endpoints)[0].authority()),
                );
                let fields =
                    [("target", &target as _), ("attempt", &attempt as _), ("error", &status as _)];
                self.session.print(zap_record(
                    clock,
                    Level::Warning,
                    "clientv3/retry_interceptor.go",
                    "retrying of unary invoker failed",
                    &fields,
                ));
            }
            return Ok(Err(match failure {
                // A read is safe to send again.
                Failure::Server(ServerError::TimedOut)
                    if matches!(request, Request::Get { .. } | Request::Health)
                        && attempt < MAX_RETRIES =>
                {
                    attempt += 1;
                    continue;
                }
                Failure::Closed | Failure::Server(ServerError::DeadlineExceeded) => status,
                Failure::Server(_) => description,
                _ => DEADLINE.to_owned(),
            }));
        }
    }

    /// One request, whose failure ends the command.
    fn request(&mut self, request: Request) -> Flow<Reply> {
        let endpoints = self.connect()?;
        self.attempt(&endpoints, request)?.map_err(|why| self.error(1, &why))
    }

    /// Prints rows in the format that was asked for.
    fn rows(&mut self, headings: &str, rows: &[Vec<String>], json: &str) {
        match self.format {
            Format::Simple => rows.iter().for_each(|row| self.session.print(row.join(", "))),
            Format::Table => {
                self.session.print(table::draw(headings, rows, self.has(Change::TablesAlignRight)))
            }
            Format::Json => self.session.print(json),
        }
    }

    /// Prints a result that has no table. `json` holds the fields that follow the header.
    fn result(&mut self, reply: &Reply, lines: &[String], json: &str) -> Flow {
        match self.format {
            Format::Simple => lines.iter().for_each(|line| self.session.print(line)),
            Format::Table => {
                return Err(self.error(BAD_FEATURE, "table not supported as output format"));
            }
            Format::Json => self.session.print(format!("{{{}{json}}}", header(&reply.status))),
        }
        Ok(())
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

fn header(status: &Status) -> String {
    let Status { cluster, member, revision, term, .. } = status;
    format!(
        r#""header":{{"cluster_id":{},"member_id":{},"revision":{revision},"raft_term":{term}}}"#,
        cluster.0, member.0
    )
}
