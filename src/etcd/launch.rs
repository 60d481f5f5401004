//! Runs a command line on a host: for `etcd`, as far as reading its flags and taking its ports.

use super::disk::dir_key;
use super::flags::{self, Config};
use super::hosts::{self, Host, HostId, Port};
use super::log::Log;
use super::process::{Alarm, Phase, Process};
use super::url::Url;
use super::version::Change;
use super::{Etcd, go, tell};
use crate::limits;
use crate::scenario::{CommandLine, Setting, Time};
use crate::trace::{NodeId, ServerEvent};
use raftlab_sim::world::{StatementError, World};

/// From `exec` to the first contact with a peer, which is what real etcd takes on an idle machine.
const START_UP: Time = Time::from_millis(60);

/// The command with which a member is usually started.
pub(crate) fn conventional_line(
    name: &str,
    peer: &str,
    client: &str,
    list: &str,
    state: &str,
) -> Vec<String> {
    let flags = [
        ["--name", name],
        ["--listen-peer-urls", peer],
        ["--initial-advertise-peer-urls", peer],
        ["--listen-client-urls", client],
        ["--advertise-client-urls", client],
        ["--initial-cluster", list],
        ["--initial-cluster-state", state],
    ];
    ["etcd"].iter().chain(flags.as_flattened()).map(|word| (*word).to_owned()).collect()
}

impl Etcd {
    /// Carries out a prompt line. A client goes on running as the session.
    pub(super) fn run_line(
        &mut self,
        world: &mut World,
        node: NodeId,
        words: Vec<String>,
    ) -> Result<(), StatementError> {
        let (host, line) = (self.host_under(node)?, CommandLine::new(&words));
        let is_server = super::server_of(&line, self.version).is_some();
        tell(
            world,
            ServerEvent::Typed { host: self.hosts[host].node, words: words.clone(), is_server },
        );
        if is_server {
            return self.launch(world, host, words);
        }
        self.begin_session(world, host, line);
        Ok(())
    }

    /// Repeats the host's last line that started a server, unless that server is running. On a
    /// host that never got so far, it repeats the last attempt.
    pub fn start(&mut self, world: &mut World, node: NodeId) -> Result<(), StatementError> {
        let host = self.host_under(node)?;
        let Host { name, last_start, last_refused, .. } = &self.hosts[host];
        let words = last_start.as_ref().or(last_refused.as_ref()).cloned();
        let words = words.ok_or_else(|| {
            format!("etcd has never been started on {name}: write `{name}$ etcd FLAGS`")
        })?;
        let is_this_one = |node| {
            self.processes[&node].phase != Phase::Stopping
                && self.slots[node.slot()].command == words
        };
        if self.running_on(host).iter().any(is_this_one) {
            Ok(())
        } else {
            self.launch(world, host, words)
        }
    }

    /// Starts the `cluster` line's members.
    pub(super) fn found(&mut self, world: &mut World, size: usize) {
        let list = go::join(
            self.hosts[..size].iter().map(|host| format!("{}={}", host.name, host.url(Port::Peer))),
            ",",
        );
        for host in 0..size {
            self.launch_conventionally(world, host, &list, "new");
        }
    }

    pub(super) fn launch_conventionally(
        &mut self,
        world: &mut World,
        host: HostId,
        list: &str,
        state: &str,
    ) {
        let machine = &self.hosts[host];
        let (peer, client) =
            (machine.url(Port::Peer).to_string(), machine.url(Port::Client).to_string());
        let mut words = conventional_line(&machine.name, &peer, &client, list, state);
        let settings = self.written.iter().filter_map(|setting| match setting {
            Setting::Heartbeat(time) => Some(format!("--heartbeat-interval={}", time.millis())),
            Setting::ElectionTimeout(time) => Some(format!("--election-timeout={}", time.millis())),
            Setting::SnapshotCount(count) => Some(format!("--snapshot-count={count}")),
            Setting::PreVote(on) if *on || self.version.has(Change::PreVoteByDefault) => {
                Some(format!("--pre-vote={on}"))
            }
            _ => None,
        });
        words.extend(settings);
        // Only a lack of nodes fails, and then the member just stays unstarted.
        let _ = self.launch(world, host, words);
    }

    fn launch(
        &mut self,
        world: &mut World,
        host: HostId,
        words: Vec<String>,
    ) -> Result<(), StatementError> {
        let line = CommandLine::new(&words);
        let version = super::server_of(&line, self.version).unwrap_or(self.version);
        let mut log = Log::new(version, hosts::clock(world, self.hosts[host].node));
        let mut config = flags::configure(&line.variables, &line.arguments, &mut log);
        if let Ok(config) = &mut config {
            config.advertise_default_host(&self.hosts[host].ip);
        }
        let place =
            config.as_ref().ok().map(|config| (dir_key(&config.data_dir()), &config.peer_urls[0]));
        let node = self.slot_for_process(world, host, place);
        let node = node.ok_or_else(|| {
            format!("the limit is {} hosts, processes and members", limits::NODES)
        })?;

        let ignored =
            config.iter().flat_map(|config| &config.not_simulated).map(|flag| format!("--{flag}"));
        let (version, not_simulated) = (version.to_string(), ignored.collect());
        tell(world, ServerEvent::Launched { node, version, words: words.clone(), not_simulated });
        world.spawn(node);
        self.slots[node.slot()].command.clone_from(&words);
        match config.and_then(|config| self.listen(host, config, &mut log)) {
            Ok(config) => {
                self.hosts[host].last_start = Some(words);
                self.processes.insert(node, Process::new(host, config, log));
                Alarm::Open.set(world, node, START_UP);
            }
            // `--version` or `--help`.
            Err(0) => self.bury(world, node, log, 0),
            Err(code) => {
                self.hosts[host].last_refused = Some(words);
                self.bury(world, node, log, code);
            }
        }
        Ok(())
    }

    fn listen(&self, host: HostId, config: Config, log: &mut Log) -> Result<Config, u8> {
        let machine = &self.hosts[host];
        config
            .validate_binding(&machine.address, log.version)
            .map_err(|error| log.bad_flags(&error))?;
        if let Some(flag) = config.unsupported {
            return Err(log.unsupported(flag));
        }
        let initialized = machine.dirs.contains_key(&dir_key(&config.data_dir()));
        log.banner(&config, initialized);
        let urls: Vec<Url> = config.listen_urls().cloned().collect();
        for (count, url) in urls.iter().enumerate() {
            if let Some(error) = self.bind_error(host, url, &urls[..count]) {
                return Err(log.failed_to_start(&error, initialized));
            }
            log.listening(url, count < config.listen_peer_urls.len());
        }
        Ok(config)
    }
}
