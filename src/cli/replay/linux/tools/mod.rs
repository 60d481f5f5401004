//! The programs of a host that are neither etcd nor its clients.
//!
//! To add one, write a file with a [`Tool`] in it, and name it in [`TOOLS`].

mod certificates;
mod change_ip;
mod coreutils;
mod damage;
mod fill_disk;
mod flock;
mod network;

use super::files::Files;
use super::host::HostId;
use super::play::Run;
use super::process::{self, Process};
use super::stop::Done;
use raftlab::etcd::printed::Printed;
use raftlab::scenario::CommandLine;
use std::path::PathBuf;

const TOOLS: [&[Tool]; 4] = [
    &certificates::TOOLS,
    &coreutils::TOOLS,
    &network::TOOLS,
    &[change_ip::TOOL, damage::TOOL, fill_disk::TOOL, flock::TOOL],
];

pub struct Tool {
    pub name: &'static str,
    pub needs: Needs,
    /// Refuses arguments that are not known to be harmless. It is asked before anything starts,
    /// and again before the tool runs.
    pub vet: fn(&CommandLine) -> Done,
    pub run: fn(&mut Invocation) -> Done<Printed>,
}

/// What a tool needs of the machine. Each level includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Needs {
    Nothing,
    Namespaces,
    /// A small file system for each host.
    Disks,
}

/// One run of a tool. What it prints gets the scenario's paths and addresses back afterwards.
pub struct Invocation<'a, 'b> {
    pub run: &'a mut Run<'b>,
    pub host: HostId,
    pub line: &'a CommandLine,
    pub input: &'a str,
}

pub fn named(name: &str) -> Option<&'static Tool> {
    TOOLS.into_iter().flatten().find(|tool| tool.name == name)
}

impl Invocation<'_, '_> {
    pub fn files(&self) -> &Files {
        &self.run.hosts[self.host].files
    }

    /// Where a path of the scenario really is. It is always inside the host's directory.
    pub fn path(&self, written: &str) -> PathBuf {
        self.files().real(written)
    }

    /// Runs a program of this machine on the host, as the line's user. Nothing vets `arguments`.
    pub fn system(&self, program: &str, arguments: &[String]) -> Done<Printed> {
        let mut command = process::system(program);
        command.args(arguments);
        let spawn = |command| Process::client(command, self.input);
        self.run.spawn(self.host, self.files(), self.line, command, spawn)?.finish()
    }
}
