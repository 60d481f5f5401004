//! Handshakes between `etcdctl` and a member.

use super::handshake::{End, Handshake, Rejection};
use super::info::{Identity, Info, KeyPair, LoadError, View};
use super::is_secure;
use crate::etcd::ctl::Step;
use crate::etcd::files::User;
use crate::etcd::hosts::{self, HostId, Port};
use crate::etcd::printed::Printed;
use crate::etcd::process::Phase;
use crate::etcd::rpc::{Call, Failure};
use crate::etcd::url::Url;
use crate::etcd::version::Change;
use crate::etcd::{Etcd, ctl, go};
use crate::scenario::CommandLine;
use crate::trace::NodeId;
use raftlab_sim::world::World;

/// What the flags of `etcdctl` say about TLS. An empty text is a flag that was not given.
#[derive(Default)]
pub(crate) struct ClientOptions {
    pub cert: String,
    pub key: String,
    pub cacert: String,
    /// `--insecure-transport=false`.
    pub insists: bool,
    pub skips_verify: bool,
    /// The endpoints that were written without a scheme.
    pub bare: Vec<Url>,
}

/// An endpoint at which the handshake failed.
pub(crate) struct Refusal {
    node: NodeId,
    rejection: Box<Rejection>,
    is_secure: bool,
}

impl ClientOptions {
    fn has_tls(&self) -> bool {
        self.insists || [&self.cert, &self.key, &self.cacert].iter().any(|file| !file.is_empty())
    }

    fn load(&self, view: View, etcd: &Etcd) -> Result<Identity, LoadError> {
        let info = Info {
            pair: KeyPair { cert_file: self.cert.clone(), key_file: self.key.clone() },
            trusted_ca_file: self.cacert.clone(),
            // The flag that skips verification does not turn TLS on by itself.
            skips_verify: self.skips_verify && self.has_tls(),
            ..Info::default()
        };
        info.load(view, etcd.version)
    }

    /// Whether the client uses TLS for this URL. In the v3 client, the first endpoint decides for
    /// all.
    fn dials_securely(&self, call: &Call, url: &Url) -> bool {
        let url = call.endpoints.first().filter(|_| !call.v2).unwrap_or(url);
        is_secure(url) || (self.bare.contains(url) && self.has_tls())
    }
}

impl Refusal {
    pub fn reason(&self) -> String {
        format!("The handshake fails. {}", self.rejection.reason)
    }

    pub fn failure(&self, call: &Call) -> Failure {
        let Rejection { client_error: error, is_after_handshake, server_error, .. } =
            &*self.rejection;
        if call.v2 {
            return Failure::Dial(error.clone());
        }
        // A port without TLS waits for HTTP, and hangs up without a word.
        let error = if server_error.is_none() { "EOF" } else { error };
        let stage = if *is_after_handshake || !self.is_secure {
            "error reading server preface"
        } else {
            "transport: authentication handshake failed"
        };
        Failure::Handshake(format!(
            "connection error: desc = {}",
            go::quote(&format!("{stage}: {error}"))
        ))
    }
}

impl Etcd {
    fn client_view(&self, host: HostId, line: &CommandLine) -> View<'_> {
        self.view(host, User::running(line))
    }

    /// Ends a client that is about to dial, if it cannot read the files that its flags name.
    pub(crate) fn vet_client_files(
        &self,
        host: HostId,
        line: &CommandLine,
        step: Step,
        trouble: &mut Option<String>,
    ) -> Step {
        let is_v2 = match &step {
            Step::Ask(call) if self.has_tls => call.v2,
            _ => return step,
        };
        let options = ctl::tls_options(line, self.version);
        let Err(error) = options.load(self.client_view(host, line), self) else { return step };
        let prefix = self.version.pick(Change::ErrorsHaveOneSpace, "Error:  ", "Error: ");
        let (code, prefix) = if is_v2 { (1, "") } else { (128, prefix) };
        let mut printed = Printed::default();
        printed.fail(code, format!("{prefix}{error}"));
        *trouble = Some(error.reason());
        Step::Exit { printed, effect: None }
    }

    /// Dials each endpoint of a call. Those that fail in the handshake are listed apart.
    pub(crate) fn connect_client(
        &self,
        world: &World,
        (host, line): (HostId, &CommandLine),
        call: &Call,
    ) -> (Vec<Result<NodeId, String>>, Vec<Refusal>) {
        let (mut connections, mut refusals) = (Vec::new(), Vec::new());
        for url in &call.endpoints {
            let connection = (self.connect(world, host, url, Port::Client))
                .or_else(|why| self.at_peer_port(host, url).filter(|_| !call.v2).ok_or(why));
            let refuse = |node: &NodeId| self.refusal_at(world, (host, line), call, (url, *node));
            match connection.as_ref().ok().and_then(refuse) {
                Some(refusal) => refusals.push(refusal),
                None => connections.push(connection),
            }
        }
        (connections, refusals)
    }

    /// Until 3.6, a member answers v3 clients on its peer port too.
    fn at_peer_port(&self, from: HostId, url: &Url) -> Option<NodeId> {
        let node = self.listener(self.host_at(url, from)?, url, Port::Peer)?;
        let version = self.processes[&node].log.version;
        let serves = version.has(Change::PeerPortServesClients)
            && !version.has(Change::StartAndStopReworded);
        serves.then_some(node)
    }

    fn refusal_at(
        &self,
        world: &World,
        (host, line): (HostId, &CommandLine),
        call: &Call,
        (url, node): (&Url, NodeId),
    ) -> Option<Refusal> {
        let server = &self.processes[&node];
        if !self.has_tls || server.phase != Phase::Serving || world.is_paused(node) {
            return None;
        }
        let (options, view) = (ctl::tls_options(line, self.version), self.client_view(host, line));
        let (identity, is_secure) =
            (options.load(view, self).ok()?, options.dials_securely(call, url));
        let (bound, own) = match self.bound_url(node, url, Port::Client) {
            None => (self.bound_url(node, url, Port::Peer), &server.tls.peer),
            bound => (bound, &server.tls.client),
        };
        let listens_securely = bound.is_some_and(super::is_secure);
        let handshake = Handshake {
            client: End {
                name: "etcdctl",
                identity: is_secure.then_some(&identity),
                view,
                clock: hosts::clock(world, self.hosts[host].node),
                version: self.version,
            },
            server: self.end(world, node, listens_securely.then_some(own)),
            host: url.host(),
            source: self.source_ip(host, url),
            hosts: &self.hosts,
        };
        handshake.run().err().map(|rejection| Refusal { node, rejection, is_secure })
    }

    pub(crate) fn log_refusals(&mut self, world: &World, refusals: &[Refusal]) {
        for Refusal { node, rejection, .. } in refusals {
            self.log(world, *node).rejected_connection(Port::Client, rejection);
        }
    }
}
