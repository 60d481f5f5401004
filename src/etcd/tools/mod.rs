//! The programs of a host that end at once, such as `ls`. They are neither etcd nor its clients.

mod change_ip;
mod copying;
mod editing;
mod faults;
mod find;
mod flock;
mod listing;
pub(crate) mod make_cert;
pub(crate) mod openssl;
mod options;
mod scp;

use super::Etcd;
use super::files::{File, FileError, Tree, User, path};
use super::hosts::HostId;
use super::printed::Printed;
use crate::scenario::CommandLine;
use raftlab_sim::world::World;

/// The tools' names. They are separate from [`Etcd::run_tool`], so that parsing a scenario loads
/// none of the tools' code.
pub(crate) const NAMES: &[&str] = &[
    "change-ip",
    "chmod",
    "chown",
    "cp",
    "damage",
    "df",
    "diff",
    "du",
    "fail-disk",
    "fill-disk",
    "find",
    "flock",
    "ip",
    "ls",
    "make-cert",
    "mkdir",
    "mv",
    "openssl",
    "pwd",
    "rm",
    "rmdir",
    "scp",
    "touch",
    "truncate",
];

/// The tools that stand in for an accident. No real host has them.
pub(crate) const ACCIDENTS: [&str; 4] = ["change-ip", "damage", "fail-disk", "fill-disk"];

/// What a tool's output starts with when it is asked for more than is simulated.
pub(super) const REFUSAL: &str = "raftlab: ";

/// One run of a tool.
pub(super) struct Invocation<'a> {
    pub etcd: &'a mut Etcd,
    pub world: &'a mut World,
    pub host: HostId,
    pub user: User,
    pub program: &'a str,
    pub arguments: &'a [String],
    pub printed: Printed,
}

impl Invocation<'_> {
    fn absolute(&self, written: &str) -> String {
        path::absolute(&self.etcd.hosts[self.host].directory, written)
    }

    fn files(&self) -> &Tree {
        &self.etcd.hosts[self.host].files
    }

    fn files_mut(&mut self) -> &mut Tree {
        &mut self.etcd.hosts[self.host].files
    }

    /// An empty word names no file, least of all the working directory.
    fn stat(&self, written: &str) -> Result<&File, FileError> {
        if written.is_empty() {
            return Err(FileError::NotFound);
        }
        self.files().stat(&self.absolute(written), self.user)
    }

    fn complain(&mut self, text: &str) {
        self.printed.fail(1, format!("{}: {text}", self.program));
    }

    fn cannot(&mut self, verb: &str, written: &str, error: FileError) {
        self.complain(&format!("cannot {verb} '{written}': {}", error.in_c()));
    }

    /// Refuses something that the real program supports and the model does not.
    fn refuse(&mut self, what: &str) {
        self.printed.fail(2, format!("{REFUSAL}{what} is not simulated"));
    }
}

impl Etcd {
    /// `None` if the line names no tool.
    pub(super) fn run_tool(
        &mut self,
        world: &mut World,
        host: HostId,
        line: &CommandLine,
    ) -> Option<Printed> {
        // A tool gives `None` once it has complained and stopped.
        let tool: fn(&mut Invocation) -> Option<()> = match line.program.as_str() {
            "change-ip" => change_ip::run,
            "chmod" => editing::chmod,
            "chown" => editing::chown,
            "cp" => copying::cp,
            "damage" => faults::damage,
            "df" => listing::df,
            "diff" => copying::diff,
            "du" => listing::du,
            "fail-disk" => faults::fail_disk,
            "fill-disk" => faults::fill_disk,
            "find" => find::run,
            "flock" => flock::run,
            "ip" => change_ip::list,
            "ls" => listing::ls,
            "make-cert" => make_cert::run,
            "mkdir" => editing::mkdir,
            "mv" => copying::mv,
            "openssl" => openssl::run,
            "pwd" => listing::pwd,
            "rm" => editing::rm,
            "rmdir" => editing::rmdir,
            "scp" => scp::run,
            "touch" => editing::touch,
            "truncate" => editing::truncate,
            _ => return None,
        };
        let (user, arguments, printed) = (User::running(line), &line.arguments, Printed::default());
        self.accidents.extend(ACCIDENTS.into_iter().find(|name| *name == line.program));
        self.flush_databases(host);
        let program = &line.program;
        let mut run = Invocation { etcd: self, world, host, user, program, arguments, printed };
        tool(&mut run);
        run.etcd.drop_deleted_logs(run.world, host);
        Some(run.printed)
    }
}
