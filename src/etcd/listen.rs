//! Takes a process's ports, and ends one whose settings turn out to be unusable after all.

use super::Etcd;
use super::data_dir::DataDir;
use super::files::User;
use super::flags::{Config, Surroundings};
use super::hosts::HostId;
use super::log::Log;
use super::url::Url;
use super::version::Change;
use super::volume::Volume;
use crate::trace::NodeId;
use raftlab_sim::world::World;

const NO_METRICS_CERTIFICATE: &str =
    "client TLS key/cert (--cert-file, --key-file) must be provided for metrics secure url";

impl Etcd {
    pub(super) fn surroundings(&self, host: HostId, user: User) -> Surroundings<'_> {
        let host = &self.hosts[host];
        Surroundings {
            files: &host.files,
            directory: &host.directory,
            user,
            address: &host.address,
        }
    }

    /// All that etcd does between validating its settings and opening its data directory.
    pub(super) fn listen(&self, host: HostId, config: Config, log: &mut Log) -> Result<Config, u8> {
        if let Some(flag) = config.unsupported {
            let why = format!("--{flag} is not simulated; list the members with --initial-cluster");
            return Err(log.unsupported(&why));
        }
        let machine = &self.hosts[host];
        let initialized =
            DataDir::new(&machine.directory, &config.data_dir()).is_initialized(&machine.files);
        log.banner(&config, initialized);
        let taken = self.take_ports(host, &config, log).and_then(|()| config.values.retention());
        taken.map_err(|error| log.failed_to_start(&error, initialized))?;
        Ok(config)
    }

    fn take_ports(&self, host: HostId, config: &Config, log: &mut Log) -> Result<(), String> {
        let mut held = Vec::new();
        log.configuring_peers(config);
        config.values.check_cipher_suites()?;
        for url in &config.listen_peer_urls {
            self.bind(host, url, &mut held).inspect_err(|error| {
                log.reason = self.why_not_local(host, url);
                log.peer_listener_failed(error);
            })?;
            log.listening(url, true);
        }
        log.configuring_clients(config);
        let is_for_grpc = |url: &&Url| {
            config.listen_client_urls.iter().any(|other| other.authority() == url.authority())
        };
        if let Some(url) = config.listen_http_urls.iter().find(is_for_grpc) {
            let flags = log.version.pick(
                Change::StartAndStopReworded,
                "--client-listen-urls and --client-listen-http-urls",
                "--listen-client-urls and --listen-client-http-urls",
            );
            return Err(format!("cannot bind both {flags} on the same url {url}"));
        }
        let peers = held.len();
        for url in config.listen_client_urls.iter().chain(&config.listen_http_urls) {
            // One listener serves both schemes at an address.
            let is_shared = log.version.has(Change::ServesOnlyOncePublished)
                && held[peers..].iter().any(|own: &Url| own.authority() == url.authority());
            if !is_shared {
                self.bind(host, url, &mut held)
                    .inspect_err(|_| log.reason = self.why_not_local(host, url))?;
                log.listening(url, false);
            }
        }
        Ok(())
    }

    /// Takes the port of `url`. `held` lists the URLs that the process has taken so far.
    fn bind(&self, host: HostId, url: &Url, held: &mut Vec<Url>) -> Result<(), String> {
        let neighbours = self.processes.values().filter(|process| process.host == host);
        let side_urls = neighbours.flat_map(|process| {
            let metrics =
                process.config.listen_metrics_urls.iter().filter(|_| process.is_listening);
            process.config.listen_http_urls.iter().chain(metrics)
        });
        let busy: Vec<Url> = side_urls.chain(held.iter()).cloned().collect();
        match url.port().trim_start_matches('0') {
            // The system picks a free port.
            "" => return Ok(()),
            port if port.parse::<u16>().is_err() && url.scheme().starts_with("http") => {
                return Err(format!("listen tcp: address {}: invalid port", url.port()));
            }
            _ => held.push(url.clone()),
        }
        self.bind_error(host, url, &busy).map_or(Ok(()), Err)
    }

    /// Ends a process that has its write-ahead log but cannot create its server. Returns whether it
    /// did.
    pub(super) fn refuse_services(&mut self, world: &mut World, node: NodeId) -> bool {
        self.set_log_clock(world, node);
        let Some(process) = self.processes.get_mut(&node) else { return true };
        let (host, user) = (process.host, process.user);
        let (files, address) = (&self.hosts[host].files, &self.hosts[host].address);
        let around = Surroundings { files, directory: &process.directory, user, address };
        let Err(error) = process.config.values.check_services(&around, &mut process.log) else {
            return false;
        };
        let code = process.log.failed_to_start(&error, process.was_initialized);
        let is_new = !process.listed.members.is_empty();
        let new_wal = self.slots[node.slot()].mounted.filter(|_| is_new);
        self.exit(world, node, code);
        // Raft has not written the first members yet, so the next start finds a log without any.
        if let Some(wal) = new_wal {
            self.unmount(world, host, wal);
            if let Some(wal) = self.wal(host, wal) {
                wal.volume = Some(Volume::default());
            }
        }
        true
    }

    /// The last step of starting, when Raft already runs.
    pub(super) fn finish_starting(&mut self, world: &mut World, node: NodeId) {
        let Some(process) = self.processes.get(&node) else { return };
        let (config, mut held) = (process.config.clone(), Vec::new());
        let has_certificate = config.values.is_on("auto-tls")
            || config.values.peek("cert-file").is_some_and(|file| !file.is_empty());
        let serve_metrics = |url: &Url| {
            if self.has_tls && url.scheme() == "https" && !has_certificate {
                return Err(NO_METRICS_CERTIFICATE.to_owned());
            }
            self.bind(process.host, url, &mut held)
        };
        let outcome = (config.values.check_v2())
            .and_then(|()| config.listen_metrics_urls.iter().try_for_each(serve_metrics));
        if let Err(error) = outcome {
            let initialized = process.was_initialized;
            let code = self.log(world, node).failed_to_start(&error, initialized);
            return self.exit(world, node, code);
        }
        self.at(node).is_listening = true;
        self.log(world, node).now_serving(&config);
    }
}
