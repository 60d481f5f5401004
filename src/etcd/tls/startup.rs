//! What a process does about TLS as it takes its ports, and as it begins to serve clients.

use super::certificate::{Certificate, Key, Usage, YEAR};
use super::explain::NO_CERTIFICATE;
use super::handshake::{End, Handshake};
use super::info::{Identity, Info, KeyPair, LoadError, VALIDITY, View};
use super::{Tls, is_secure};
use crate::etcd::Etcd;
use crate::etcd::data_dir::DataDir;
use crate::etcd::files::{Content, User, path};
use crate::etcd::flags::Config;
use crate::etcd::hosts::{self, HostId, Port};
use crate::etcd::log::Log;
use crate::etcd::url::Url;
use crate::etcd::version::Change;
use crate::trace::NodeId;
use raftlab_sim::world::World;

impl Etcd {
    /// Reads the certificates of a process that is starting, or gives its exit code.
    pub(crate) fn set_up_tls(
        &mut self,
        host: HostId,
        user: User,
        config: &Config,
        log: &mut Log,
    ) -> Result<Tls, u8> {
        if !self.has_tls {
            return Ok(Tls::default());
        }
        let machine = &self.hosts[host];
        let initialized =
            DataDir::new(&machine.directory, &config.data_dir()).is_initialized(&machine.files);
        let loaded = self.load_tls(host, user, config, log);
        loaded.map_err(|error| log.failed_to_start(&error, initialized))
    }

    /// Loads the certificates. The error is the process's fatal message.
    fn load_tls(
        &mut self,
        host: HostId,
        user: User,
        config: &Config,
        log: &mut Log,
    ) -> Result<Tls, String> {
        let info = self.tls_info(host, user, config, Port::Peer, log)?;
        let secure = config.listen_peer_urls.iter().find(|url| is_secure(url));
        let peer = match secure.filter(|_| info.pair.is_empty()) {
            Some(url) => {
                let address = self.resolve(url).authority().replace("localhost", "127.0.0.1");
                let address = address.replace("0.0.0.0:", "[::]:");
                let lack = "KeyFile and CertFile are not presented";
                Err((format!("cannot listen on TLS for {address}: {lack}"), NO_CERTIFICATE.into()))
            }
            None => (info.load(self.view(host, user), log.version))
                .map_err(|error| (error.to_string(), error.reason())),
        };
        let peer = peer.map_err(|(error, reason)| {
            if secure.is_some() {
                log.peer_listener_failed(&error);
            }
            log.reason = Some(reason);
            error
        })?;

        let info = self.tls_info(host, user, config, Port::Client, log)?;
        let Some(url) = config.listen_client_urls.iter().find(|url| is_secure(url)) else {
            return Ok(Tls { peer, ..Tls::default() });
        };
        if info.pair.is_empty() {
            log.reason = Some(NO_CERTIFICATE.to_owned());
            return Err(format!(
                "TLS key/cert (--cert-file, --key-file) must be provided for client url {url} \
                 with {} scheme",
                log.version.pick(Change::Learners, "HTTPs", "HTTPS")
            ));
        }
        Ok(match info.load(self.view(host, user), log.version) {
            Ok(client) => Tls { peer, client, ..Tls::default() },
            Err(error) => Tls { peer, client_error: Some(error), ..Tls::default() },
        })
    }

    pub(super) fn view(&self, host: HostId, user: User) -> View<'_> {
        View { files: &self.hosts[host].files, directory: &self.hosts[host].directory, user }
    }

    fn tls_info(
        &mut self,
        host: HostId,
        user: User,
        config: &Config,
        port: Port,
        log: &mut Log,
    ) -> Result<Info, String> {
        let mut info = Info::new(&config.tls, port, log.version);
        let urls =
            if port == Port::Peer { &config.listen_peer_urls } else { &config.listen_client_urls };
        if info.wants_auto_tls && info.pair.is_empty() {
            let pair = self.self_signed(host, user, config, (port, urls), log)?;
            // Auto TLS discards this port's other TLS flags, and does not verify the servers it
            // dials.
            info = Info { client_pair: pair.clone(), pair, skips_verify: true, ..Info::default() };
        } else if info.wants_auto_tls {
            log.ignoring_auto_tls(port);
        }
        if !info.pair.is_empty() {
            log.starting_with_tls(port, &info);
        }
        for url in urls.iter().filter(|url| !is_secure(url)) {
            log.ignoring_certificates(port, url, &info);
        }
        Ok(info)
    }

    /// The files of `--auto-tls`, which are made only if the data directory lacks them.
    fn self_signed(
        &mut self,
        host: HostId,
        user: User,
        config: &Config,
        (port, urls): (Port, &[Url]),
        log: &mut Log,
    ) -> Result<KeyPair, String> {
        let years = config.tls.get(VALIDITY).and_then(|years| years.parse().ok()).unwrap_or(1u64);
        if years == 0 {
            return Err("selfSignedCertValidity is invalid,it should be greater than 0".to_owned());
        }
        let (key, now) = (Key(self.ticket()), log.clock.as_secs());
        let machine = &mut self.hosts[host];
        let written = format!("{}/fixtures/{}", config.data_dir(), port.name());
        let folder = path::absolute(&machine.directory, &written);
        let [cert_file, key_file] = ["cert.pem", "key.pem"].map(|name| path::join(&folder, name));
        if [&cert_file, &key_file].iter().any(|file| machine.files.get(file).is_none()) {
            let certificate = Certificate {
                key,
                subject: String::new(),
                signed_by: key,
                issuer: String::new(),
                is_authority: false,
                not_before: now,
                not_after: now + years.min(100) * YEAR,
                names: urls.iter().map(|url| url.host().to_owned()).collect(),
                only_for: Some(Usage::Server),
            };
            let files = &mut machine.files;
            let made = files.make_directories(&folder, user, 0o700);
            made.map_err(|error| error.in_go("mkdir", &written))?;
            let texts =
                [(&cert_file, certificate.to_pem(), 0o644), (&key_file, key.to_pem(), 0o600)];
            for (file, text, mode) in texts {
                let made = files.write(file, Content::Text(text), user, mode);
                made.map_err(|error| error.in_go("open", file))?;
            }
            log.generated_certificate(certificate.not_after, &cert_file, &key_file);
        }
        Ok(KeyPair { cert_file, key_file })
    }

    /// Opens the client port of a member that has just published itself. It exits if its TLS files
    /// for clients could not be loaded.
    pub(crate) fn begin_client_tls(&mut self, world: &mut World, node: NodeId) {
        if let Some(error) = self.at(node).tls.client_error.take() {
            return self.fail_to_serve(world, node, &error);
        }
        // etcd's HTTP gateway dials the member's own client port, and presents the server's
        // certificate as its client certificate.
        let own = &self.processes[&node].tls.client;
        let mut gateway = own.clone();
        gateway.info.skips_verify = true;
        let (client, server) =
            (self.end(world, node, Some(&gateway)), self.end(world, node, Some(own)));
        let source = &self.hosts[self.processes[&node].host].ip;
        let outcome = Handshake { client, server, host: source, source, hosts: &self.hosts }.run();
        if let Err(rejection) = outcome {
            self.log(world, node).rejected_connection(Port::Client, &rejection);
        }
    }

    fn fail_to_serve(&mut self, world: &mut World, node: NodeId, error: &LoadError) {
        let log = self.log(world, node);
        log.reason = Some(error.reason());
        let code = log.client_listener_failed(&error.to_string());
        self.exit(world, node, code);
    }

    /// The process on `node`, as one end of a connection.
    pub(super) fn end<'a>(
        &'a self,
        world: &'a World,
        node: NodeId,
        identity: Option<&'a Identity>,
    ) -> End<'a> {
        let process = &self.processes[&node];
        let files = &self.hosts[process.host].files;
        End {
            name: world.name(node),
            identity,
            view: View { files, directory: &process.directory, user: process.user },
            clock: hosts::clock(world, node),
            version: process.log.version,
        }
    }
}
