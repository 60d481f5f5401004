//! Runs a command line on a host. Every program passes the guard here, as it is about to run.

use super::Run;
use crate::cli::replay::linux::files::Files;
use crate::cli::replay::linux::guard::{Guard, Vetted};
use crate::cli::replay::linux::host::{HostId, Server};
use crate::cli::replay::linux::network::ETCD_USER;
use crate::cli::replay::linux::process::Process;
use crate::cli::replay::linux::stop::{Done, Stop, fail, refuse, unknown};
use crate::cli::replay::linux::tools::{self, Invocation, Needs, Tool};
use crate::cli::replay::linux::waiting;
use raftlab::etcd::printed::Printed;
use raftlab::etcd::{conventional_line, files::path, flags_from_header};
use raftlab::scenario::{CommandLine, Setting};
use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

/// The most etcd processes on one host, including those that have ended. Each keeps its log open.
const MOST_SERVERS: usize = 100;

pub enum Program {
    Server,
    Client(Vetted),
    Tool(&'static Tool),
}

impl Run<'_> {
    pub(super) fn vet(&mut self, host: HostId, files: &Files, line: &CommandLine) -> Done<Program> {
        let name = line.program.as_str();
        let program = if let Some(tool) = tools::named(name) {
            (tool.vet)(line)?;
            if tool.needs > Needs::Nothing {
                self.needs_namespaces(&format!("`{name}`"))?;
            }
            if tool.needs == Needs::Disks && !self.has_disks {
                return refuse(format!(
                    "`{name}` must be written out, so that the hosts get disks"
                ));
            }
            Program::Tool(tool)
        } else if ["etcdctl", "etcdutl"].contains(&name) {
            Program::Client(self.guard(host, files, line)?.client(line)?)
        } else if ["etcd", "etcd2"].contains(&name) || name.starts_with("etcd-") {
            self.guard(host, files, line)?.server(line).map(|_| Program::Server)?
        } else {
            return unknown(format!("`{name}`"));
        };
        match line.user.as_deref() {
            None | Some("root") => {}
            Some("etcd") => {
                self.needs_namespaces("`sudo -u etcd`")?;
                if std::os::unix::fs::MetadataExt::gid(&fs::metadata(self.directory)?) != ETCD_USER
                {
                    return Err(Stop::Skipped("`sudo -u etcd` needs the real root".into()));
                }
            }
            Some(other) => return unknown(format!("the user {other}")),
        }
        Ok(program)
    }

    fn guard<'a>(
        &'a mut self,
        host: HostId,
        files: &'a Files,
        line: &CommandLine,
    ) -> Done<Guard<'a>> {
        let release = match line.program.strip_prefix("etcd-") {
            Some(version) => self.options.binaries.fitting(version)?,
            None => self.release,
        };
        let without_namespaces = self.options.without_namespaces.as_deref();
        Ok(Guard {
            release,
            host,
            files,
            addresses: &mut self.network.addresses,
            without_namespaces,
        })
    }

    /// Runs a command line, and returns what it printed. A server goes to the background, and gives
    /// `None`.
    pub(super) fn run_line(
        &mut self,
        host: HostId,
        line: &CommandLine,
        input: &str,
    ) -> Done<Option<Printed>> {
        let files = self.hosts[host].files.clone();
        let printed = match self.vet(host, &files, line)? {
            Program::Server => return self.start_server(host, files, line, None).map(|_| None),
            Program::Tool(tool) => (tool.run)(&mut Invocation { run: self, host, line, input })?,
            Program::Client(vetted) => return self.run_client(host, line, &vetted, input, None),
        };
        Ok(Some(self.as_written(host, printed)))
    }

    /// Runs a client. `None` if it was killed because it ran for longer than `limit`.
    pub(super) fn run_client(
        &self,
        host: HostId,
        line: &CommandLine,
        vetted: &Vetted,
        input: &str,
        limit: Option<Duration>,
    ) -> Done<Option<Printed>> {
        let (files, spawn) = (&self.hosts[host].files, |command| Process::client(command, input));
        let mut client = self.spawn_vetted(host, files, line, vetted, spawn)?;
        if let Some(limit) = limit
            && !waiting::poll(limit, || Ok(client.code().is_some()))?
        {
            return Ok(None);
        }
        let printed = client.finish()?;
        if let [snapshot, save, file] = &vetted.operands[..]
            && (snapshot.as_str(), save.as_str(), printed.code) == ("snapshot", "save", 0)
        {
            self.share_backup(host, &path::absolute(&files.directory, file));
        }
        Ok(Some(self.as_written(host, printed)))
    }

    pub(super) fn as_written(&self, host: HostId, mut printed: Printed) -> Printed {
        for (_, text) in &mut printed.chunks {
            *text = self.network.addresses.as_written(&self.hosts[host].files.as_written(text));
        }
        printed
    }

    /// Copies a backup to every host, as an operator would before a restore.
    fn share_backup(&self, host: HostId, file: &str) {
        let original = self.hosts[host].files.real(file);
        for copy in self.hosts.iter().map(|it| it.files.real(file)).filter(|it| *it != original) {
            // A host whose disk is full gets no copy.
            let _ = copy.parent().map(fs::create_dir_all);
            let _ = fs::copy(&original, copy);
        }
    }

    /// Starts etcd in the background, and returns its process ID.
    pub(super) fn start_server(
        &mut self,
        host: HostId,
        files: Files,
        line: &CommandLine,
        log_file: Option<String>,
    ) -> Done<u32> {
        let number = self.hosts[host].servers.len();
        if number == MOST_SERVERS {
            return refuse(format!("the limit is {MOST_SERVERS} starts of etcd on a host"));
        }
        let copy = self.directory.join(format!("config-{host}-{number}.yml"));
        let mut guard = self.guard(host, &files, line)?;
        let mut vetted = guard.server(line)?;
        let config_file = guard.config_file(&mut vetted, &copy)?;
        let process = self.spawn_vetted(host, &files, line, &vetted, Process::server)?;
        let files = match config_file {
            Some(written) => files.with_copy(&copy, written),
            None => files,
        };
        let (id, mut server) = (process.id(), Server::new(process, line.clone(), files, vetted));
        server.log_file = log_file;
        self.hosts[host].servers.push(server);
        // The new server may listen on a peer port that the cuts do not cover yet.
        if !self.cuts.is_empty() {
            self.enforce_cuts()?;
        }
        Ok(id)
    }

    pub(super) fn spawn_vetted(
        &self,
        host: HostId,
        files: &Files,
        line: &CommandLine,
        vetted: &Vetted,
        spawn: impl FnOnce(Command) -> Done<Process>,
    ) -> Done<Process> {
        // Run the binary through an open file, because the user `etcd` may not be allowed into the
        // folders above it.
        let binary = File::open(&vetted.program)?;
        let mut command = if line.user.as_deref() == Some("etcd") {
            Command::new(format!("/proc/self/fd/{}", binary.as_raw_fd()))
        } else {
            Command::new(&vetted.program)
        };
        command.arg0(vetted.program.file_name().unwrap_or_default()).args(&vetted.arguments);
        command.env_clear().envs(vetted.variables.iter().cloned()).env("TZ", "UTC");
        self.spawn(host, files, line, command, spawn)
    }

    /// Starts a command in the host's network and working directory, as the line's user.
    pub fn spawn(
        &self,
        host: HostId,
        files: &Files,
        line: &CommandLine,
        mut command: Command,
        spawn: impl FnOnce(Command) -> Done<Process>,
    ) -> Done<Process> {
        if !files.real(".").is_dir() {
            return fail(format!("the working directory {} is gone", files.directory));
        }
        command.current_dir(files.real("."));
        if line.user.as_deref() == Some("etcd") {
            command.uid(ETCD_USER).gid(ETCD_USER);
        }
        self.network.on(host, || spawn(command))?
    }

    /// Starts the `cluster` line's members.
    pub(super) fn found_cluster(&mut self) -> Done {
        let founders = 0..self.header.cluster.len();
        let entry = |host: HostId| format!("{}={}", self.hosts[host].name, self.peer_url(host));
        let list = founders.clone().map(entry).collect::<Vec<_>>().join(",");
        if self.has_config_files() && !founders.is_empty() {
            for host in founders.end..self.hosts.len() {
                self.write_config_file(host, &self.usual_line(host, &list, "existing"))?;
            }
        }
        founders.into_iter().try_for_each(|host| self.start_conventionally(host, &list, "new"))
    }

    pub(super) fn start_conventionally(&mut self, host: HostId, list: &str, state: &str) -> Done {
        let words = self.usual_line(host, list, state);
        if self.has_config_files() {
            self.write_config_file(host, &words)?;
            return self.start_unit(host);
        }
        self.run_line(host, &CommandLine::new(&words), "").map(drop)
    }

    fn usual_line(&self, host: HostId, list: &str, state: &str) -> Vec<String> {
        let (peer, client) = (self.peer_url(host), self.client_url(host));
        let has_loopback = self.header.set.contains(&Setting::Host("loopback", "on".to_owned()))
            || self.has_config_files();
        let name = &self.hosts[host].name;
        let mut words = conventional_line(name, &peer, &client, has_loopback, list, state);
        words.extend(flags_from_header(&self.header.set, self.release.version));
        words
    }
}
