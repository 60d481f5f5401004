//! The machines of an etcd cluster: their addresses, clocks and directories, and who listens where.

use std::time::Duration;

use super::files::{Tree, path};
use super::id::Id;
use super::journal::Journal;
use super::launch::Launch;
use super::shell::Shell;
use super::slots::Slot;
use super::url::{Url, is_ip};
use super::version::Change;
use super::{Etcd, duration, tell};
use crate::scenario;
use crate::trace::{NodeId, ServerEvent};
use raftlab_sim::world::{StatementError, World};

/// 2024-01-01T00:00:00Z, when every run begins.
pub(super) const EPOCH: Duration = Duration::from_secs(1_704_067_200);

/// A host's index among those that the scenario declares.
pub(super) type HostId = usize;

pub(super) struct Host {
    pub name: String,
    /// The node that bears its name, and that its first process runs on.
    pub node: NodeId,
    /// An IP or a DNS name.
    pub address: String,
    pub ip: String,
    pub files: Tree,
    /// The working directory of the command that runs, or else of its prompt.
    pub directory: String,
    pub shell: Shell,
    pub journal: Journal,
    /// The latest `etcd` line that started a server.
    pub last_start: Option<Launch>,
    /// The latest `etcd` line that failed to start a server because of its flags or its ports.
    pub last_refused: Option<Launch>,
    /// The member last registered at this host's address.
    pub member: Option<Id>,
}

/// The wall clock of the host under `node`, since the Unix epoch.
pub(super) fn clock(world: &World, node: NodeId) -> Duration {
    EPOCH + duration(world.now() + world.machine(node).clock_ahead)
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Port {
    Peer,
    Client,
}

impl Port {
    pub(super) fn name(self) -> &'static str {
        if self == Port::Peer { "peer" } else { "client" }
    }
}

/// Which of a host's interfaces an address means.
#[derive(Clone, Copy, PartialEq)]
enum Interface {
    Any,
    Loopback,
    External,
}

impl Interface {
    fn overlaps(self, other: Interface) -> bool {
        self == other || self == Interface::Any || other == Interface::Any
    }
}

impl Host {
    pub(super) fn url(&self, port: Port) -> Url {
        Url::http(&self.address, if port == Port::Peer { 2380 } else { 2379 })
    }

    /// Whether the host is known by this address or, as under Docker, by this name.
    pub(super) fn is_called(&self, name: &str) -> bool {
        [&self.address, &self.ip, &self.name].iter().any(|own| own.eq_ignore_ascii_case(name))
    }

    fn interface(&self, name: &str) -> Option<Interface> {
        match name {
            "" | "0.0.0.0" | "[::]" => Some(Interface::Any),
            _ if self.is_called(name) => Some(Interface::External),
            _ if name == "localhost" || name == "[::1]" || name.starts_with("127.") => {
                Some(Interface::Loopback)
            }
            _ => None,
        }
    }

    fn overlap(&self, one: &Url, other: &Url) -> bool {
        let interfaces = self.interface(one.host()).zip(self.interface(other.host()));
        one.port() == other.port() && interfaces.is_some_and(|(one, other)| one.overlaps(other))
    }
}

impl Etcd {
    /// Makes a host of each node that the simulation has declared since the last call. Where no
    /// address is given, it gets the first free one in 10.0.0.0/24, from its own number up.
    pub fn place_hosts(&mut self, world: &mut World, written: &[scenario::HostLine]) {
        while self.slots.len() < world.nodes().len() {
            let (node, number) = (NodeId::from_slot(self.slots.len()), self.hosts.len());
            let name = world.name(node).to_owned();
            let given =
                written.iter().find(|host| host.name == name).and_then(|host| host.address.clone());
            let is_free = |ip: &String| {
                written.iter().all(|host| host.address.as_ref() != Some(ip))
                    && self.hosts.iter().all(|host| host.ip != *ip)
            };
            let mut free = (number + 1..).map(|last| format!("10.0.0.{last}")).filter(is_free);
            let ip = given
                .clone()
                .filter(|address| is_ip(address))
                .or_else(|| free.next())
                .unwrap_or_default();
            let address = given.unwrap_or_else(|| ip.clone());
            tell(world, ServerEvent::Placed { node, host: Some(node), address: address.clone() });
            self.slots.push(Slot::on(Some(number)));
            self.hosts.push(Host {
                shell: Shell::new(&name, path::HOME),
                journal: Journal::default(),
                name,
                node,
                address,
                ip,
                files: Tree::default(),
                directory: path::HOME.to_owned(),
                last_start: None,
                last_refused: None,
                member: None,
            });
            for path in self.backups.keys().cloned().collect::<Vec<_>>() {
                self.copy_backup(world, number, &path);
            }
        }
    }

    pub(super) fn host_under(&self, node: NodeId) -> Result<HostId, StatementError> {
        self.slots[node.slot()]
            .host
            .ok_or_else(|| StatementError::new("no host has that member's address"))
    }

    /// The value of `@N.peer`, `@N.client`, `@N.ip` or `@N.id`. An ID is looked up in the
    /// membership of the member `view`.
    pub fn property(&self, node: NodeId, property: &str, view: Option<NodeId>) -> Option<String> {
        let number = self.host_under(node).ok()?;
        let host = &self.hosts[number];
        if property == "ip" {
            return Some(host.ip.clone());
        } else if property != "id" {
            return Some(
                host.url(if property == "peer" { Port::Peer } else { Port::Client }).to_string(),
            );
        }
        let registered = view.and_then(|view| self.processes.get(&view)).and_then(|view| {
            let members = || view.membership().members.values();
            let is_here = |url: &Url| self.host_of(url, view.host) == Some(number);
            let exact = members().find(|member| member.peer_urls.contains(&host.url(Port::Peer)));
            exact.or_else(|| members().find(|member| member.peer_urls.iter().any(is_here)))
        });
        registered.map(|member| member.id).or(host.member).map(|id| id.to_string())
    }

    /// The host that a URL leads to, when it is used on host `from`.
    pub(super) fn host_at(&self, url: &Url, from: HostId) -> Option<HostId> {
        let named = self.hosts.iter().position(|host| host.is_called(url.host()));
        named.or_else(|| self.hosts[from].interface(url.host()).map(|_| from))
    }

    /// The host that a URL means, even if it has left that address since.
    pub(super) fn host_of(&self, url: &Url, from: HostId) -> Option<HostId> {
        self.host_at(url, from).or_else(|| self.vacated.get(url.host()).copied())
    }

    /// The address that a connection from this host to `url` comes from.
    pub(super) fn source_ip(&self, from: HostId, url: &Url) -> &str {
        let target = self.resolve(url);
        let is_local = ["localhost", "0.0.0.0"].contains(&target.host());
        if is_local || target.host().starts_with("127.") {
            "127.0.0.1"
        } else {
            &self.hosts[from].ip
        }
    }

    /// The URL with an IP in place of a name that DNS knows.
    pub(super) fn resolve(&self, url: &Url) -> Url {
        let host = self.hosts.iter().find(|host| host.is_called(url.host()));
        host.map_or_else(|| url.clone(), |host| url.with_host(&host.ip))
    }

    pub(super) fn listener(&self, host: HostId, url: &Url, port: Port) -> Option<NodeId> {
        let mut processes = self.processes.iter().filter(|(_, process)| process.host == host);
        processes
            .find(|(node, _)| self.bound_url(**node, url, port).is_some())
            .map(|(node, _)| *node)
    }

    /// The listen URL at which the process on `node` takes a connection to `url`.
    pub(super) fn bound_url(&self, node: NodeId, url: &Url, port: Port) -> Option<&Url> {
        let process = &self.processes[&node];
        let host = &self.hosts[process.host];
        // A listen URL's name was resolved at the start, so its socket stays on the old address.
        let is_stale = |own: &Url| process.bound_ip != host.ip && host.is_called(own.host());
        process.listens_on(port).iter().find(|own| host.overlap(own, url) && !is_stale(own))
    }

    /// Opens a TCP connection, or says in Go's words why not. Clients are not subject to cuts.
    pub(super) fn connect(
        &self,
        world: &World,
        from: HostId,
        url: &Url,
        port: Port,
    ) -> Result<NodeId, String> {
        if let Some(error) = url.address_error() {
            return Err(error);
        }
        let dial = |why: &str| format!("dial tcp {}: {why}", self.resolve(url).authority());
        let Some(host) = self.host_at(url, from) else {
            return Err(if is_ip(url.host()) {
                dial("i/o timeout")
            } else {
                format!("dial tcp: {}", url.lookup_error())
            });
        };
        if port == Port::Peer && !world.connects(self.hosts[from].node, self.hosts[host].node) {
            return Err(dial("i/o timeout"));
        }
        let call = self.version.pick(Change::GoSaysConnect, "getsockopt", "connect");
        let node = self
            .listener(host, url, port)
            .ok_or_else(|| dial(&format!("{call}: connection refused")))?;
        // Without `set tls on` there is no handshake, and only a peer's scheme has to match.
        let speaks = |own: &Url| own.port() == url.port() && own.scheme() == url.scheme();
        if self.has_tls
            || port == Port::Client
            || self.processes[&node].listens_on(port).iter().any(speaks)
        {
            return Ok(node);
        }
        Err(if url.scheme() == "https" {
            "tls: first record does not look like a TLS handshake"
        } else {
            "EOF"
        }
        .to_owned())
    }

    /// Why the process cannot listen on `url`, given that it already listens on the URLs in `own`.
    pub(super) fn bind_error(&self, host: HostId, url: &Url, own: &[Url]) -> Option<String> {
        let machine = &self.hosts[host];
        let held = [Port::Peer, Port::Client]
            .into_iter()
            .any(|port| self.listener(host, url, port).is_some());
        let why = if url.scheme().starts_with("unix") {
            return None;
        } else if self.resolve(url).has_dns_name() {
            return Some(format!("listen tcp: {}", url.lookup_error()));
        } else if machine.interface(url.host()).is_none() {
            "cannot assign requested address"
        } else if held || own.iter().any(|bound| machine.overlap(bound, url)) {
            "address already in use"
        } else {
            return None;
        };
        Some(format!(
            "listen tcp {}: bind: {why}",
            url.authority().replace("localhost", "127.0.0.1")
        ))
    }
}
