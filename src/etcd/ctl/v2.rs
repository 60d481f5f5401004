//! The v2 client, which tries every member in turn and calls any server error "has no leader".

use std::time::Duration;

use super::arguments::{Arguments, variable_for};
use super::command::{Command, Commands};
use super::flag::{Flag, Kind};
use super::{Flow, Session, Stop, joining_variables};
use crate::etcd::error::ServerError;
use crate::etcd::go;
use crate::etcd::id::Id;
use crate::etcd::membership::{Member, Reconfiguration};
use crate::etcd::rpc::{Call, Failure, Reply, Request};
use crate::etcd::url::Url;
use crate::etcd::version::{Change, Version};
use crate::etcd::vocabulary::Expected::{self, HostName, MemberId, PeerUrl};
use crate::scenario::CommandLine;

const BAD_CONNECTION: u8 = 2;
const SERVER_ERROR: u8 = 4;
const NOT_HEALTHY: u8 = 5;
const FLAGS: &[Flag] = &[
    Flag::text("endpoints").letter('C'),
    Flag::switch("no-sync"),
    Flag::duration("timeout", "2s"),
    Flag::duration("total-timeout", "5s"),
    Flag::text("cert-file"),
    Flag::text("key-file"),
    Flag::text("ca-file"),
    Flag::text("username").letter('u'),
    Flag::switch("debug"),
    Flag::switch("quorum").letter('q'),
    Flag::switch("version").letter('v'),
    Flag::switch("help").letter('h'),
];
const MEMBERS: Request = Request::MemberList { linearizable: false };
/// Real commands that the model leaves out.
const OTHERS: &str =
    "auth backup exec-watch ls mk mkdir rm rmdir role setdir update updatedir user watch";

type Run = fn(&mut Client, &[&str]) -> Flow;

const fn command(name: &'static str, run: Run) -> Command<Run> {
    Command::new(name, run)
}

static ETCDCTL: &[Command<Run>] = &[
    command("", |client, rest| client.help(rest)).flags(FLAGS),
    command("member", |client, rest| client.help(rest)),
    command("member list", |client, rest| match rest {
        [] => client.member_list(),
        _ => client.usage("No arguments accepted"),
    }),
    command("member add", |client, rest| match rest {
        [name, url] => client.member_add(name, url),
        _ => client.usage("Provide a name and a single member peerURL"),
    })
    .takes(&[HostName, PeerUrl]),
    command("member remove", |client, rest| match rest {
        [id] => client.member_remove(id),
        _ => client.usage("Provide a single member ID"),
    })
    .takes(&[MemberId]),
    command("member update", |client, rest| match rest {
        [id, urls] => client.member_update(id, urls),
        _ => client.usage(UPDATE_USAGE),
    })
    .takes(&[MemberId, PeerUrl]),
    command("cluster-health", |client, _| client.cluster_health()),
    command("set", |client, rest| match rest {
        [] => client.usage("Error:  key required"),
        [_] => client.usage("Error:  value required"),
        [key, value, ..] => {
            client.key(key, Request::V2Set { key: path(key), value: value.to_string() })
        }
    }),
    command("get", |client, rest| match rest {
        [] => client.usage("Error:  key required"),
        [key, ..] => client.key(key, Request::V2Get { key: path(key), quorum: client.quorum }),
    }),
];

const UPDATE_USAGE: &str = "Provide an ID and a list of comma separated peerURL \
    (0xabcd http://example.com,http://example1.com)";

enum Error {
    /// Each endpoint's own error, and whether the first was a failure to connect.
    Cluster(Vec<String>, bool),
    Other(String),
}

impl Error {
    fn text(&self) -> String {
        match self {
            Error::Cluster(errors, _) => format!(
                "client: etcd cluster is unavailable or misconfigured; {}",
                numbered(errors, "; ")
            ),
            Error::Other(text) => text.clone(),
        }
    }
}

fn numbered(errors: &[String], separator: &str) -> String {
    go::join(
        errors.iter().enumerate().map(|(number, error)| format!("error #{number}: {error}\n")),
        separator,
    )
}

pub(super) struct Client<'s, 'a> {
    session: &'s mut Session<'a>,
    endpoints: Vec<Url>,
    timeout: Duration,
    total_timeout: Duration,
    syncs: bool,
    quorum: bool,
}

/// Parses the arguments as Go's `flag` package does, with one dash or two. The error is Go's
/// message.
pub(super) fn arguments(line: &CommandLine, version: Version) -> Result<Arguments<'_>, String> {
    let mut parsed = Arguments::default();
    let mut rest = line.arguments.iter().map(String::as_str);
    while let Some(word) = rest.next() {
        if word == "--" {
            parsed.operands.extend(rest.by_ref());
        } else if word.len() < 2 || !word.starts_with('-') {
            parsed.operands.push(word);
            // The model does not know the flags of a command that it lacks, so it stops parsing.
            if parsed.operands.len() == 1 && OTHERS.split(' ').any(|real| real == word) {
                break;
            }
        } else {
            let word = word.trim_start_matches('-');
            let (name, attached) =
                word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
            let long = if ["peers", "endpoint"].contains(&name) { "endpoints" } else { name };
            let flag = (FLAGS.iter())
                .find(|flag| flag.name == long || name.chars().eq(flag.letter) && !name.is_empty())
                .ok_or_else(|| format!("flag provided but not defined: -{name}"))?;
            let value = attached
                .or_else(|| if flag.kind == Kind::Switch { Some("true") } else { rest.next() })
                .ok_or_else(|| format!("flag needs an argument: -{name}"))?;
            if let Some(fault) = flag.fault_in(value, version) {
                return Err(format!(
                    "invalid value {} for flag -{name}: {fault}",
                    go::quote(value)
                ));
            }
            parsed.flags.retain(|(earlier, _)| *earlier != flag.name);
            parsed.flags.push((flag.name, value));
        }
    }
    for name in ["endpoints", "cert-file", "key-file", "ca-file"] {
        if let (None, Some(value)) = (parsed.value(name), line.variable(&variable_for(name))) {
            parsed.flags.push((name, value));
        }
    }
    parsed.flags.retain(|(_, value)| !value.is_empty());
    Ok(parsed)
}

pub(super) fn expected(line: &CommandLine, version: Version) -> Expected {
    let words = arguments(line, version).unwrap_or_default().operands;
    let commands = Commands::of(ETCDCTL, version);
    let (command, operands) = commands.find(&words);
    commands.expected(command, operands.len())
}

pub(super) fn run(session: &mut Session, line: &CommandLine) -> Flow {
    let version = session.version;
    let arguments = arguments(line, version).map_err(|why| session.exit(1, why))?;
    arguments.check_size().map_err(|why| session.exit(1, why))?;
    if arguments.is_on("version") {
        session.print(format!("etcdctl version: {version}\nAPI version: 2"));
        return Ok(());
    }
    let mut client = Client {
        session,
        endpoints: arguments.endpoints().iter().map(|text| Url::web_endpoint(text)).collect(),
        timeout: arguments.duration("timeout").unwrap_or(Duration::from_secs(2)),
        total_timeout: arguments.duration("total-timeout").unwrap_or(Duration::from_secs(5)),
        syncs: !arguments.is_on("no-sync"),
        quorum: arguments.is_on("quorum"),
    };
    let words = if arguments.is_on("help") { &[][..] } else { &arguments.operands };
    let (command, rest) = Commands::of(ETCDCTL, version).find(words);
    (command.run)(&mut client, rest)
}

fn path(key: &str) -> String {
    format!("/{}", key.trim_matches('/'))
}

impl Client<'_, '_> {
    fn help(&mut self, words: &[&str]) -> Flow {
        match words {
            [] | ["help"] => {
                let names = ETCDCTL.iter().skip(2).map(|command| command.name);
                self.session.print(format!("COMMANDS:\n\t{}", go::join(names, ", ")));
                Ok(())
            }
            [other, ..] if OTHERS.split(' ').any(|real| real == *other) => {
                self.usage(&format!("raftlab: `etcdctl {other}` is not simulated"))
            }
            [other, ..] => Err(self.session.exit(3, format!("No help topic for '{other}'"))),
        }
    }

    fn usage(&mut self, complaint: &str) -> Flow {
        Err(self.session.exit(1, complaint))
    }

    fn request(&mut self, request: &Request) -> Flow<Result<Reply, Error>> {
        let deadline = self.session.elapsed + self.total_timeout;
        let (mut errors, mut unreachable) = (Vec::new(), false);
        for endpoint in self.endpoints.clone() {
            let timeout = self.timeout.min(deadline.saturating_sub(self.session.elapsed));
            let call = Call {
                endpoints: vec![endpoint.clone()],
                request: request.clone(),
                timeout,
                delay: Duration::ZERO,
                v2: true,
            };
            let definite = |text: &str| Ok(Err(Error::Other(text.to_owned())));
            let error = match self.session.call(call)?.result {
                Ok(reply) => return Ok(Ok(reply)),
                Err(_) if self.session.elapsed >= deadline => {
                    return definite("context deadline exceeded");
                }
                Err(Failure::V2Disabled)
                    if matches!(request, Request::V2Set { .. } | Request::V2Get { .. }) =>
                {
                    return definite(
                        "client: response is invalid json. The endpoint is probably not valid etcd cluster endpoint",
                    );
                }
                Err(Failure::V2Disabled) => return definite("unexpected status code 404"),
                Err(Failure::Server(ServerError::PeerUrlExists)) => {
                    return definite("membership: peerURL exists");
                }
                Err(Failure::Server(ServerError::IdExists)) => {
                    return definite("membership: ID exists");
                }
                Err(Failure::Server(ServerError::IdNotFound)) => return definite("No such member"),
                Err(Failure::Server(_)) => format!("client: etcd member {endpoint} has no leader"),
                Err(Failure::Silent | Failure::Unready) => {
                    format!("client: endpoint {endpoint} exceeded header timeout")
                }
                Err(Failure::Closed) => "EOF".to_owned(),
                Err(Failure::Dial(why) | Failure::Handshake(why)) => {
                    unreachable |= errors.is_empty();
                    why
                }
            };
            errors.push(error);
        }
        Ok(Err(Error::Cluster(errors, unreachable)))
    }

    /// A request whose failure is printed after `prefix` and ends the command.
    fn must(&mut self, request: &Request, prefix: &str) -> Flow<Reply> {
        self.request(request)?
            .map_err(|error| self.session.exit(1, format!("{prefix}{}", error.text())))
    }

    fn fail(&mut self, code: u8, error: &Error) -> Stop {
        self.session.warn(format!("Error:  {}", error.text()));
        if let Error::Cluster(errors, _) = error {
            self.session.warn(numbered(errors, ""));
        }
        Stop::Exit(code)
    }

    /// Replaces the endpoints with every member's. The real client shuffles them; this one sorts.
    fn sync(&mut self) -> Flow {
        if !self.syncs {
            return Ok(());
        }
        match self.request(&MEMBERS)? {
            Ok(reply) => {
                let mut published: Vec<Url> =
                    reply.members.into_iter().flat_map(|member| member.client_urls).collect();
                published.sort();
                if published.is_empty() {
                    return Err(self
                        .session
                        .exit(SERVER_ERROR, "etcd cluster has no published client endpoints."));
                }
                self.endpoints = published;
                Ok(())
            }
            Err(error @ Error::Cluster(_, true)) => Err(self.fail(BAD_CONNECTION, &error)),
            Err(_) => Ok(()),
        }
    }

    fn key(&mut self, key: &str, request: Request) -> Flow {
        self.sync()?;
        let reply = self.request(&request)?.map_err(|error| self.fail(SERVER_ERROR, &error))?;
        let missing = format!("100: Key not found ({}) [{}]", path(key), reply.status.applied);
        let (_, stored) =
            reply.keys.first().ok_or_else(|| self.fail(SERVER_ERROR, &Error::Other(missing)))?;
        self.session.print(&stored.value);
        Ok(())
    }

    fn member_list(&mut self) -> Flow {
        self.sync()?;
        let members = self.must(&MEMBERS, "")?.members;
        let leader = self.must(&Request::V2Leader, "Failed to get leader:  ")?.status.leader;
        for member in members {
            let (id, peers, clients) =
                (member.id, go::join(&member.peer_urls, ","), go::join(&member.client_urls, ","));
            self.session.print(if member.is_started() {
                format!(
                    "{id}: name={} peerURLs={peers} clientURLs={clients} isLeader={}",
                    member.name,
                    leader == Some(id)
                )
            } else {
                format!("{id}[unstarted]: peerURLs={peers}")
            });
        }
        Ok(())
    }

    fn peer_urls(&mut self, text: &str) -> Flow<Vec<Url>> {
        self.sync()?;
        Url::parse_list(text, self.session.version).map_err(|why| self.session.exit(1, why))
    }

    fn member_add(&mut self, name: &str, url: &str) -> Flow {
        let member = Member { peer_urls: self.peer_urls(url)?, ..Member::default() };
        let reply = self.must(&Request::Reconfigure(Reconfiguration::Add(member)), "")?;
        self.session
            .print(format!("Added member named {name} with ID {} to cluster", reply.changed));
        self.session.print(joining_variables(name, &reply).join("\n"));
        Ok(())
    }

    fn member_remove(&mut self, text: &str) -> Flow {
        self.sync()?;
        let members =
            self.must(&MEMBERS, "Error while verifying ID against known members: ")?.members;
        if let Some(Member { id, .. }) = members.iter().find(|member| member.name == text) {
            self.session.warn(format!("Found a member named {text}; if this is correct, please use its ID, eg:\n\tetcdctl member remove {id}\n"));
        }
        let id = members.iter().map(|member| member.id).find(|id| id.to_string() == text);
        let id = id.ok_or_else(|| {
            self.session
                .exit(1, format!("Couldn't find a member in the cluster with an ID of {text}."))
        })?;
        self.must(
            &Request::Reconfigure(Reconfiguration::Remove(id)),
            &format!("Received an error trying to remove member {id}: "),
        )?;
        self.session.print(format!("Removed member {id} from cluster"));
        Ok(())
    }

    fn member_update(&mut self, text: &str, urls: &str) -> Flow {
        let urls = self.peer_urls(urls)?;
        let id = Id::parse(text)
            .ok_or_else(|| self.session.exit(1, format!("No such member: {text}")))?;
        self.must(&Request::Reconfigure(Reconfiguration::Update(id, urls)), "")?;
        self.session.print(format!("Updated member with ID {id} in cluster"));
        Ok(())
    }

    fn cluster_health(&mut self) -> Flow {
        let members = self
            .request(&MEMBERS)?
            .map_err(|error| {
                self.session.print("cluster may be unhealthy: failed to list members");
                self.fail(SERVER_ERROR, &error)
            })?
            .members;
        let mut healthy = 0;
        for member in &members {
            healthy += usize::from(self.member_health(member)?);
        }
        let (verdict, code) = match (healthy, self.session.version.has(Change::HealthCanBeDegraded))
        {
            (0, false) => ("unhealthy", NOT_HEALTHY),
            (0, true) => ("unavailable", NOT_HEALTHY),
            (some, true) if some < members.len() => ("degraded", NOT_HEALTHY),
            _ => ("healthy", 0),
        };
        self.session.print(format!("cluster is {verdict}"));
        Err(Stop::Exit(code))
    }

    fn member_health(&mut self, Member { id, client_urls, .. }: &Member) -> Flow<bool> {
        for url in client_urls {
            let call = Call {
                endpoints: vec![url.clone()],
                request: Request::Health,
                timeout: self.timeout,
                delay: Duration::ZERO,
                v2: true,
            };
            let result = self.session.call(call)?.result;
            let why = match &result {
                Ok(_) | Err(Failure::Server(_)) => {
                    let state = if result.is_ok() { "healthy" } else { "unhealthy" };
                    self.session
                        .print(format!("member {id} is {state}: got {state} result from {url}"));
                    return Ok(result.is_ok());
                }
                Err(Failure::Dial(why) | Failure::Handshake(why)) => why,
                Err(_) => "net/http: timeout awaiting response headers",
            };
            let error = Url::get_error(&format!("{url}/health"), why, self.session.version);
            self.session
                .print(format!("failed to check the health of member {id} on {url}: {error}"));
        }
        let why = if client_urls.is_empty() {
            "no available published client urls".to_owned()
        } else {
            format!("{} are all unreachable", go::list(client_urls))
        };
        self.session.print(format!("member {id} is unreachable: {why}"));
        Ok(false)
    }
}
