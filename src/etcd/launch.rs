//! Runs a command line on a host: for `etcd`, as far as reading its flags and taking its ports.

use super::data_dir::DataDir;
use super::files::User;
use super::flags;
use super::hosts::{self, HostId, Port};
use super::log::Log;
use super::process::{Alarm, Phase, Process};
use super::version::{Change, Version};
use super::{Etcd, go, tell};
use crate::limits;
use crate::scenario::{CommandLine, Setting, Time};
use crate::trace::{NodeId, ServerEvent};
use raftlab_sim::world::{StatementError, World};

/// From `exec` to the first contact with a peer, which is what real etcd takes on an idle machine.
const START_UP: Time = Time::from_millis(60);
/// Where `etcdctl` looks when it is given no endpoint.
const LOOPBACK: &str = "http://127.0.0.1:2379";

/// How a server is started, which is all that `start` repeats.
#[derive(Clone)]
pub(super) struct Launch {
    /// With its user and its variables.
    pub words: Vec<String>,
    pub directory: String,
    /// The file that its log is appended to.
    pub log: Option<String>,
}

/// The command with which a member is usually started.
pub fn conventional_line(
    name: &str,
    peer: &str,
    client: &str,
    has_loopback: bool,
    list: &str,
    state: &str,
) -> Vec<String> {
    let listened = if has_loopback { format!("{client},{LOOPBACK}") } else { client.to_owned() };
    let flags = [
        ["--name", name],
        ["--listen-peer-urls", peer],
        ["--initial-advertise-peer-urls", peer],
        ["--listen-client-urls", &listened],
        ["--advertise-client-urls", client],
        ["--initial-cluster", list],
        ["--initial-cluster-state", state],
    ];
    ["etcd"].iter().chain(flags.as_flattened()).map(|word| (*word).to_owned()).collect()
}

/// What the header's `set` lines add to that command.
pub fn flags_from_header(written: &[Setting], version: Version) -> Vec<String> {
    let flags = written.iter().filter_map(|setting| match setting {
        Setting::Heartbeat(time) => Some(format!("--heartbeat-interval={}", time.millis())),
        Setting::ElectionTimeout(time) => Some(format!("--election-timeout={}", time.millis())),
        Setting::SnapshotCount(count) => Some(format!("--snapshot-count={count}")),
        Setting::PreVote(on) if *on || version.has(Change::PreVoteByDefault) => {
            Some(format!("--pre-vote={on}"))
        }
        _ => None,
    });
    flags.collect()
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
            return self.launch_here(world, host, words).map(drop);
        }
        match self.run_tool(world, host, &line) {
            Some(printed) => {
                let (code, output) = (printed.code, printed.text());
                tell(world, ServerEvent::Printed { code, output, reason: None });
            }
            None => self.begin_session(world, host, line, String::new()),
        }
        Ok(())
    }

    /// Starts the host's unit, unless its server is running.
    pub fn start(&mut self, world: &mut World, node: NodeId) -> Result<(), StatementError> {
        let host = self.host_under(node)?;
        let name = &self.hosts[host].name;
        let launch = self.unit_launch(host).ok_or_else(|| {
            format!("etcd has never been started on {name}: write `{name}$ etcd FLAGS`")
        })?;
        let is_this_one = |node| {
            self.processes[&node].phase != Phase::Stopping
                && self.slots[node.slot()].command == launch.words
        };
        if self.running_on(host).iter().any(is_this_one) {
            Ok(())
        } else {
            self.launch(world, host, launch).map(drop)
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
        if self.has_config_files && size > 0 {
            for host in size..self.hosts.len() {
                self.write_config_file(host, &self.usual_line(host, &list, "existing"));
            }
        }
    }

    pub(super) fn launch_conventionally(
        &mut self,
        world: &mut World,
        host: HostId,
        list: &str,
        state: &str,
    ) {
        let words = self.usual_line(host, list, state);
        // A start fails only if the simulation has no node left. The member then stays unstarted.
        if self.has_config_files {
            self.write_config_file(host, &words);
            let _ = self.start(world, self.hosts[host].node);
        } else {
            let _ = self.launch_here(world, host, words);
        }
    }

    fn usual_line(&self, host: HostId, list: &str, state: &str) -> Vec<String> {
        let machine = &self.hosts[host];
        let (peer, client) =
            (machine.url(Port::Peer).to_string(), machine.url(Port::Client).to_string());
        let is_on = Setting::Host(super::profile::LOOPBACK, "on".to_owned());
        // A host whose own address is a loopback one listens there anyway.
        let has_loopback = (self.written.contains(&is_on) || self.has_config_files)
            && !machine.ip.starts_with("127.");
        let mut words = conventional_line(&machine.name, &peer, &client, has_loopback, list, state);
        words.extend(flags_from_header(&self.written, self.version));
        words
    }

    fn launch_here(
        &mut self,
        world: &mut World,
        host: HostId,
        words: Vec<String>,
    ) -> Result<NodeId, StatementError> {
        let directory = self.hosts[host].directory.clone();
        self.launch(world, host, Launch { words, directory, log: None })
    }

    /// Returns the node that the process runs on, or has already ended on.
    pub(super) fn launch(
        &mut self,
        world: &mut World,
        host: HostId,
        launch: Launch,
    ) -> Result<NodeId, StatementError> {
        let prompt = std::mem::replace(&mut self.hosts[host].directory, launch.directory.clone());
        let node = self.execute(world, host, launch);
        self.hosts[host].directory = prompt;
        node
    }

    fn execute(
        &mut self,
        world: &mut World,
        host: HostId,
        launch: Launch,
    ) -> Result<NodeId, StatementError> {
        let words = launch.words.clone();
        let line = CommandLine::new(&words);
        let version = super::server_of(&line, self.version).unwrap_or(self.version);
        let mut log = Log::new(version, hosts::clock(world, self.hosts[host].node));
        let surroundings = self.surroundings(host, User::running(&line));
        let mut config = flags::configure(&line, &surroundings, &mut log);
        if let Ok(config) = &mut config {
            let ip = &self.hosts[host].ip;
            if config.advertise_default_host(ip) {
                log.default_host(ip);
            }
            config.not_simulated.retain(|flag| !(self.has_tls && config.tls.contains_key(flag)));
        }
        let machine = &self.hosts[host];
        let place = config.as_ref().ok().map(|config| {
            let dir = DataDir::new(&machine.directory, &config.data_dir());
            (dir.wal(&machine.files), &config.peer_urls[0])
        });
        let node = self.slot_for_process(world, host, place);
        let node = node.ok_or_else(|| {
            format!("the limit is {} hosts, processes and members", limits::NODES)
        })?;

        let ignored =
            config.iter().flat_map(|config| &config.not_simulated).map(|flag| format!("--{flag}"));
        let (version, not_simulated) = (version.to_string(), ignored.collect());
        let told = config.as_ref().map(|it| (it.values.set_by_file(), it.ignored.clone()));
        let (from_file, ignored) = told.unwrap_or_default();
        tell(
            world,
            ServerEvent::Launched {
                node,
                version,
                words: words.clone(),
                not_simulated,
                from_file,
                ignored,
            },
        );
        world.spawn(node);
        self.enroll(host, node, launch.log.clone());
        self.slots[node.slot()].command.clone_from(&words);
        let (directory, user) = (self.hosts[host].directory.clone(), User::running(&line));
        let config = config.and_then(|config| self.listen(host, config, &mut log));
        match config.and_then(|it| Ok((self.set_up_tls(host, user, &it, &mut log)?, it))) {
            Ok((tls, config)) => {
                self.hosts[host].last_start = Some(launch);
                let (bound_ip, new) =
                    (self.hosts[host].ip.clone(), Process::new(host, directory, user, config, log));
                self.processes.insert(node, Process { tls, bound_ip, ..new });
                Alarm::Open.set(world, node, START_UP);
            }
            // `--version` or `--help`.
            Err(0) => self.bury(world, node, log, 0),
            Err(code) => {
                self.hosts[host].last_refused = Some(launch);
                self.bury(world, node, log, code);
            }
        }
        Ok(node)
    }
}
