//! The real etcd releases that `--bin` names, and the choice of one for a scenario.

use super::process::Process;
use super::stop::{Done, Stop, refuse};
use raftlab::etcd::Version;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The patch releases that changed what a cluster does, and not only what it prints. Scenarios for
/// the lines before 3.5 run on any patch release.
const TURNS: [(u8, u8, u8); 8] =
    [(3, 5, 10), (3, 5, 18), (3, 5, 25), (3, 5, 30), (3, 5, 31), (3, 6, 6), (3, 6, 11), (3, 6, 12)];

pub struct Release {
    pub version: Version,
    directory: PathBuf,
}

pub struct Binaries(Vec<Release>);

impl Binaries {
    pub fn find(directories: &[PathBuf]) -> Done<Binaries> {
        directories.iter().map(|it| Release::open(it)).collect::<Done<_>>().map(Binaries)
    }

    /// Picks a binary for the release that a scenario names. For a line such as `3.5`, any patch
    /// release will do. For a patch release, it must be that one or one that behaves alike.
    pub fn fitting(&self, written: &str) -> Done<&Release> {
        let wanted: Version = written.parse().map_err(Stop::Refused)?;
        let names_patch = written.matches('.').count() == 2;
        let of_line = || self.0.iter().filter(|it| it.version.line() == wanted.line());
        let exact = of_line().find(|it| names_patch && it.version == wanted);
        let alike = of_line().find(|it| !names_patch || era(it.version) == era(wanted));
        exact.or(alike).ok_or_else(|| {
            let versions: Vec<String> = self.0.iter().map(|it| it.version.to_string()).collect();
            let are = if versions.len() == 1 { "binary is" } else { "binaries are" };
            let versions = versions.join(" and ");
            Stop::Skipped(format!("written for etcd {written}, but the {are} {versions}"))
        })
    }
}

impl Release {
    fn open(directory: &Path) -> Done<Release> {
        if !["etcd", "etcdctl"].iter().all(|program| directory.join(program).is_file()) {
            return refuse(format!("{} must hold etcd and etcdctl", directory.display()));
        }
        let directory = directory.canonicalize()?;
        let answer = ask(&directory.join("etcd"), &["--version"], &[])?;
        let version = answer.lines().find_map(|line| line.strip_prefix("etcd Version: "));
        let Some(version) = version.and_then(|text| text.trim().split(['-', '+']).next()) else {
            return refuse(format!("{}/etcd does not say its version", directory.display()));
        };
        Ok(Release { version: version.parse().map_err(Stop::Refused)?, directory })
    }

    pub fn program(&self, name: &str) -> Done<PathBuf> {
        let path = self.directory.join(name);
        if path.is_file() {
            return Ok(path);
        }
        Err(Stop::Skipped(format!("{} holds no {name}", self.directory.display())))
    }

    /// Whether etcd rejects this flag. Asking is safe: with `--version`, etcd reads its flags and
    /// exits before it opens a file or a socket.
    pub fn server_lacks(&self, flag: &str) -> Done<bool> {
        let answer = ask(&self.program("etcd")?, &["--version", &format!("--{flag}=")], &[])?;
        Ok(answer.contains("flag provided but not defined"))
    }

    /// Whether a client rejects this command or flag. Asking is safe, since `--help` runs nothing.
    pub fn client_lacks(&self, program: &str, api: &str, words: &[&str]) -> Done<bool> {
        let words = [words, &["--help"]].concat();
        let answer = ask(&self.program(program)?, &words, &[("ETCDCTL_API", api)])?;
        let complaints = ["unknown flag: ", "unknown command \"", "flag provided but not defined"];
        Ok(complaints.iter().any(|complaint| answer.contains(complaint)))
    }

    /// Whether any structure in the server has a field that a configuration file calls `key`.
    pub fn server_reads(&self, key: &str) -> Done<bool> {
        let tag = aho_corasick::AhoCorasick::new([format!("json:\"{key}")]);
        let bytes = std::fs::read(self.program("etcd")?)?;
        Ok(tag.map_or(true, |tag| tag.is_match(&bytes)))
    }
}

/// Two releases of one line behave alike if this is the same for both.
fn era(version: Version) -> usize {
    TURNS.iter().filter(|turn| **turn <= (version.major, version.minor, version.patch)).count()
}

fn ask(program: &Path, arguments: &[&str], variables: &[(&str, &str)]) -> Done<String> {
    let mut command = Command::new(program);
    command.args(arguments).env_clear().envs(variables.iter().copied());
    Ok(Process::client(command, "")?.finish()?.text())
}
