//! `curl`, `lsof` and `ss`: whether a port can be reached, who holds it, and who calls on it.

use crate::etcd::files::User;
use crate::etcd::hosts::{HostId, Port};
use crate::etcd::printed::{Printed, Stream};
use crate::etcd::process::Phase;
use crate::etcd::shell::{Options, Refusal, duration};
use crate::etcd::url::Url;
use crate::etcd::version::Change;
use crate::etcd::{Etcd, span};
use crate::scenario::{CommandLine, Time};
use crate::trace::NodeId;
use raftlab_sim::world::World;

/// How long Linux tries to connect.
const CONNECT_TIMEOUT: Time = Time::from_secs(130);
const ROUND_TRIP: Time = Time::from_millis(10);
const HEALTH: &str = "/health";
pub(in crate::etcd) const NO_ANSWER: &str = "Operation timed out with 0 bytes received";

/// The server and the path that `curl` is asked for.
fn target(options: &Options) -> Result<(Url, &'static str), Refusal> {
    let found = ["/version", HEALTH].into_iter().find_map(|path| match &options.operands[..] {
        [url] => Some((Url::web_endpoint(url.strip_suffix(path)?), path)),
        _ => None,
    });
    found.ok_or_else(|| {
        Refusal::usage("curl", "anything but one URL that ends in /health or /version")
    })
}

/// How long `curl` waits, given the value of the option that limits it.
fn time_limit(options: &Options, limit: Option<&str>) -> Result<Time, Refusal> {
    let limit = limit.map(|text| duration(text).map(span).ok_or_else(|| options.refuse(text)));
    Ok(limit.transpose()?.unwrap_or(CONNECT_TIMEOUT))
}

/// The member's client URL and the time limit, if these are the options of a `curl` of `/health`.
pub(in crate::etcd) fn health_check(options: &Options) -> Option<(Url, Time)> {
    let (url, _) = target(options).ok().filter(|(_, path)| *path == HEALTH)?;
    (options.program == "curl").then_some((url, time_limit(options, options.value("m")).ok()?))
}

/// Ends `curl` with an error, which `-s` silences.
pub(in crate::etcd) fn curl_failure(options: &Options, code: u8, error: &str) -> Printed {
    let mut printed = Printed { code, ..Printed::default() };
    if !options.has("s") || options.has("S") {
        printed.warn(format!("curl: ({code}) {error}"));
    }
    printed
}

impl Etcd {
    /// Whether this is a `curl` of `/health` that a member will answer. The answer takes a request
    /// through Raft, so that `curl` runs as a client of etcd.
    pub(in crate::etcd) fn answers_health_check(
        &self,
        world: &World,
        from: HostId,
        options: &Options,
    ) -> bool {
        let Some((url, _)) = health_check(options) else { return false };
        self.connect(world, from, &url, Port::Client).is_ok_and(|node| {
            let process = &self.processes[&node];
            process.phase == Phase::Serving
                && process.log.version.has(Change::Learners)
                && !world.is_paused(node)
                && !self.involves_tls(node, &url, Port::Client)
        })
    }

    fn involves_tls(&self, node: NodeId, url: &Url, port: Port) -> bool {
        let mut urls = self.bound_url(node, url, port).into_iter().chain([url]);
        self.has_tls && urls.any(|it| it.scheme() == "https")
    }

    pub(super) fn curl(
        &self,
        world: &World,
        from: HostId,
        options: &Options,
    ) -> Result<(Printed, Time), Refusal> {
        let (url, path) = target(options)?;
        let limit = time_limit(options, options.value("m").or(options.value("connect-timeout")))?;
        let is_for_clients = self.connect(world, from, &url, Port::Client).is_ok();
        let port = if is_for_clients { Port::Client } else { Port::Peer };
        let (code, error) = match self.connect(world, from, &url, port) {
            Ok(node) if self.involves_tls(node, &url, port) => {
                return Err(Refusal::usage("curl", "TLS"));
            }
            Ok(_) if path == HEALTH && !is_for_clients => {
                return Err(Refusal::usage("curl", "/health on a port for peers"));
            }
            Ok(node)
                if path == HEALTH && !self.processes[&node].log.version.has(Change::Learners) =>
            {
                return Err(Refusal::usage("curl", "the /health of etcd before 3.4"));
            }
            // A member that has not published itself accepts the connection, and says nothing.
            Ok(node)
                if path == HEALTH
                    || world.is_paused(node)
                    || !self.processes[&node].runs_raft() =>
            {
                (28, NO_ANSWER.to_owned())
            }
            Ok(node) => {
                let process = &self.processes[&node];
                let cluster = process.store.cluster_version.as_ref();
                let cluster = cluster.map_or("not_decided".to_owned(), |line| format!("{line}.0"));
                let server = process.log.version;
                let json = format!(r#"{{"etcdserver":"{server}","etcdcluster":"{cluster}"}}"#);
                let mut printed = Printed::default();
                printed.write(Stream::Out, &json);
                return Ok((printed, ROUND_TRIP));
            }
            Err(why) if why.contains("timeout") => (28, "Connection timed out".to_owned()),
            Err(why) if why.contains("lookup") => {
                (6, format!("Could not resolve host: {}", url.host()))
            }
            Err(why) if why.contains("refused") => (
                7,
                format!(
                    "Failed to connect to {} port {}: Connection refused",
                    url.host(),
                    url.port()
                ),
            ),
            Err(why) if why.starts_with("tls") => {
                (35, "SSL routines::wrong version number".to_owned())
            }
            Err(why) if why == "EOF" => (52, "Empty reply from server".to_owned()),
            Err(_) => (3, "URL using bad/illegal format or missing URL".to_owned()),
        };
        Ok((curl_failure(options, code, &error), if code == 28 { limit } else { ROUND_TRIP }))
    }

    /// What the host's processes listen on: at `port`, or at any if that is empty.
    fn sockets(&self, host: HostId, port: &str) -> Vec<(NodeId, u32, String)> {
        let sockets = self.running_on(host).iter().flat_map(|node| {
            let (process, id) =
                (&self.processes[&node], self.hosts[host].journal.processes[&node].id);
            let urls =
                [Port::Peer, Port::Client].into_iter().flat_map(|kind| process.listens_on(kind));
            let urls = urls.filter(|url| port.is_empty() || url.port() == port);
            urls.map(move |url| {
                (node, id, self.resolve(url).authority().replace("localhost", "127.0.0.1"))
            })
        });
        sockets.collect()
    }

    pub(super) fn lsof(&self, host: HostId, options: &Options) -> Result<Printed, Refusal> {
        options.finish()?;
        let wanted = options.value("i").map(|it| it.trim_start_matches(char::is_alphabetic));
        let port = wanted.and_then(|wanted| wanted.strip_prefix(':'));
        let port = port.ok_or_else(|| Refusal::usage("lsof", "anything but `-i :PORT`"))?;
        let sockets = self.sockets(host, port);
        let mut printed = Printed { code: sockets.is_empty().into(), ..Printed::default() };
        for (place, (node, id, address)) in sockets.iter().enumerate() {
            let user = User::running(&CommandLine::new(&self.slots[node.slot()].command)).name();
            if !options.has("t") {
                printed.write(
                    Stream::Out,
                    if place == 0 { "COMMAND  PID USER NODE NAME\n" } else { "" },
                );
                printed.print(format!("etcd    {id} {user}  TCP {address} (LISTEN)"));
            } else if place == 0 || sockets[place - 1].0 != *node {
                printed.print(id.to_string());
            }
        }
        Ok(printed)
    }

    /// It has one line for all the connections from a peer, whose own ports are not modelled.
    pub(super) fn ss(
        &self,
        world: &World,
        host: HostId,
        options: &Options,
    ) -> Result<Printed, Refusal> {
        let filter = options.operands.join(" ");
        let port = filter.strip_prefix("sport = :").or(filter.is_empty().then_some(""));
        let sockets = self.sockets(host, port.ok_or_else(|| options.refuse(&filter))?);
        let mut printed = Printed::default();
        printed.print("State  Recv-Q Send-Q Local Address:Port    Peer Address:Port     Process");
        let mut row = |state: &str, local: &str, peer: &str, id: u32| {
            let process = if options.has("p") {
                format!("users:((\"etcd\",pid={id}))")
            } else {
                String::new()
            };
            printed.print(
                format!("{state:6} -      -      {local:21} {peer:21} {process}").trim_end(),
            );
        };
        for (node, id, address) in &sockets {
            if options.has("l") || options.has("a") {
                row("LISTEN", address, "0.0.0.0:*", *id);
            }
            let callers = self.processes.iter().filter(|(other, _)| *other != node);
            for (_, caller) in callers.filter(|_| !options.has("l") || options.has("a")) {
                let mut urls = caller.membership().members.values().flat_map(|it| &it.peer_urls);
                if urls.any(|url| {
                    address.ends_with(&format!(":{}", url.port()))
                        && self.connect(world, caller.host, url, Port::Peer) == Ok(*node)
                }) {
                    row("ESTAB", address, &format!("{}:*", self.hosts[caller.host].ip), *id);
                }
            }
        }
        Ok(printed)
    }
}
