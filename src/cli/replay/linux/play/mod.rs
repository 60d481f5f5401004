//! Plays one scenario: sets its hosts up, checks every line, carries them out, and cleans up.

mod check;
mod clients;
mod commands;
mod conditions;
mod measure;
mod members;
mod service;
mod shell;
mod statements;
mod unit;

pub use self::check::is_for_checkers;
pub use self::measure::Timing;
use super::binaries::{Binaries, Release};
use super::files::Files;
use super::host::{Host, HostId};
use super::network::{self, Cuts, Network};
use super::stop::{Done, Stop, fail, refuse};
use super::tools::Needs;
use super::{process, waiting};
use raftlab::etcd::printed::Printed;
use raftlab::etcd::shell::Shell;
use raftlab::scenario::{Header, NodeRef, RandomWaits, Scenario};
use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Instant;

pub struct Options {
    pub binaries: Binaries,
    /// Why namespaces are not used. `None` if they are.
    pub without_namespaces: Option<String>,
    pub show: bool,
}

/// The result of playing a scenario.
pub struct Account {
    pub ending: Done,
    /// The line at which it stopped.
    pub line: Option<usize>,
    pub timings: Vec<Timing>,
    /// For `--show`.
    pub details: Vec<String>,
}

pub struct Run<'a> {
    /// This field is first, so that the processes are dropped before their network.
    pub hosts: Vec<Host>,
    pub network: Network,
    pub header: &'a Header,
    /// Holds each host's directory, and the replay's own files.
    pub directory: &'a Path,
    options: &'a Options,
    /// The release that `set etcd` names.
    release: &'a Release,
    has_disks: bool,
    cuts: Cuts,
    bound: BTreeMap<String, HostId>,
    /// The last list that a member gave.
    members: Vec<members::Member>,
    last_command: Option<Printed>,
    calls: clients::Calls,
    line: Option<usize>,
    story: Vec<String>,
    /// When the first statement began.
    began: Instant,
    random_waits: RandomWaits,
    timings: Vec<Timing>,
}

impl Account {
    pub fn unplayed(stop: Stop) -> Account {
        Account { ending: Err(stop), line: None, timings: Vec::new(), details: Vec::new() }
    }
}

pub fn play(scenario: &Scenario, options: &Options) -> Account {
    let directory = match tempfile::Builder::new().prefix("raftlab-replay-").tempdir() {
        Ok(directory) => directory,
        Err(error) => return Account::unplayed(error.into()),
    };
    let play = || {
        let directory = directory.path().canonicalize()?;
        let mut run = Run::new(scenario, options, &directory)?;
        let ending = run.play(scenario);
        let details = if options.show { run.details() } else { Vec::new() };
        Ok(Account { ending, line: run.line, timings: std::mem::take(&mut run.timings), details })
    };
    // The namespaces belong to this new thread, and end with it.
    let account = std::thread::scope(|scope| scope.spawn(play).join());
    if fs::remove_dir_all(directory.path()).is_err() {
        // The scenario has removed permissions from its files, so restore them. Dropping the
        // directory then tries again to delete it.
        let _ = process::system("chmod").args(["-R", "u+rwX"]).arg(directory.path()).output();
    }
    account
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        .unwrap_or_else(Account::unplayed)
}

impl<'a> Run<'a> {
    fn new(scenario: &'a Scenario, options: &'a Options, directory: &'a Path) -> Done<Run<'a>> {
        waiting::sleep(std::time::Duration::ZERO)?;
        let header = &scenario.header;
        let Some(version) = header.settings().get("etcd").map(str::to_owned) else {
            return refuse("the header needs `set etcd`");
        };
        let release = options.binaries.fitting(&version)?;
        let declared = declared_hosts(scenario);
        let network = if options.without_namespaces.is_some() {
            fs::set_permissions(directory, fs::Permissions::from_mode(0o700))?;
            Network::on_loopback(&declared)?
        } else {
            // Only root and the group `etcd` may enter. A user namespace has no such group.
            fs::set_permissions(directory, fs::Permissions::from_mode(0o710))?;
            let _ = std::os::unix::fs::chown(directory, None, Some(network::ETCD_USER));
            Network::in_namespaces(&declared, directory)?
        };
        let has_disks = check::needs(scenario) == Needs::Disks && network.namespaces.is_some();
        let mut hosts = Vec::new();
        for (number, (name, _)) in declared.into_iter().enumerate() {
            let root = directory.join(format!("host-{number}"));
            fs::create_dir(&root)?;
            if let Some(namespaces) = network.namespaces.as_ref().filter(|_| has_disks) {
                network::mount_disk(namespaces, &root)?;
            }
            let files = Files::at(&root);
            files.make_usual_directories()?;
            let shell = Shell::new(&name, &files.directory);
            hosts.push(Host { name, files, shell, servers: Vec::new(), member: None });
        }
        let (cuts, bound, members, last_command, calls, line, story) = Default::default();
        Ok(Run {
            hosts,
            network,
            header,
            directory,
            options,
            release,
            has_disks,
            cuts,
            bound,
            members,
            last_command,
            calls,
            line,
            story,
            began: Instant::now(),
            random_waits: RandomWaits::new(header.seed),
            timings: Vec::new(),
        })
    }

    fn play(&mut self, scenario: &Scenario) -> Done {
        self.check(scenario)?;
        self.found_cluster()?;
        self.began = Instant::now();
        for step in scenario.steps.iter().filter(|step| !is_for_checkers(&step.statement)) {
            self.line = Some(step.line);
            let seconds = self.began.elapsed().as_secs_f64();
            self.story.push(format!("{seconds:6.2}s {:3}: {}", step.line, step.statement));
            self.execute(&step.statement).map_err(|stop| match (stop, step.rounds.last()) {
                (Stop::Failed(why), Some(round)) => {
                    Stop::Failed(format!("{why}, in round {}", round.number))
                }
                (stop, _) => stop,
            })?;
        }
        self.line = None;
        self.read_logs()?;
        for host in &self.hosts {
            if host.servers.iter().any(|it| it.has_panicked() && !it.is_end_expected) {
                return fail(format!("{} panicked, and no `expect` names it", host.name));
            }
        }
        Ok(())
    }

    pub fn read_logs(&mut self) -> Done {
        let mut servers = self.hosts.iter_mut().flat_map(|host| &mut host.servers);
        servers.try_for_each(|it| it.read_log(|text| self.network.addresses.as_written(text)))
    }

    fn details(&mut self) -> Vec<String> {
        let mut details = std::mem::take(&mut self.story);
        details.extend(self.read_logs().err().map(|why| why.to_string()));
        for (id, host) in self.hosts.iter().enumerate() {
            let (name, address) = (&host.name, self.network.addresses.written(id));
            for (number, server) in (1..).zip(&host.servers) {
                let state = server.code.map_or("running".to_owned(), |code| format!("exit {code}"));
                details.push(format!("--- {name} ({address}), start {number}, {state}"));
                details.push(server.log.trim_end().to_owned());
            }
        }
        details
    }
}

/// Each host's name and written address: those of the header, and then those that `add` names.
fn declared_hosts(scenario: &Scenario) -> Vec<(String, Option<String>)> {
    let mut names: Vec<String> = scenario.header.nodes().cloned().collect();
    for step in &scenario.steps {
        for node in step.statement.clone().nodes_mut() {
            if let NodeRef::Name(name) = node {
                names.push(name.clone());
            }
        }
    }
    let mut seen = std::collections::BTreeSet::new();
    names.retain(|name| seen.insert(name.clone()));
    let address = |name: &String| {
        scenario.header.hosts.iter().find(|host| host.name == *name)?.address.clone()
    };
    names.into_iter().map(|name| (name.clone(), address(&name))).collect()
}
