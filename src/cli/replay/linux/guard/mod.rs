//! Decides what a scenario may pass to a real program, since a scenario may come from anybody.
//!
//! Only what is known to be harmless passes. On its way, each path is moved into the host's
//! directory, and each address is replaced by one of the replay's own.

mod client;
mod config_file;
mod flags;
mod server;
mod urls;

use super::binaries::Release;
use super::files::Files;
use super::host::HostId;
use super::network::Addresses;
use super::stop::{Done, refuse, unknown};
use flags::Kind;
use raftlab::etcd::Version;
use std::path::PathBuf;

pub struct Guard<'a> {
    pub release: &'a Release,
    pub host: HostId,
    pub files: &'a Files,
    pub addresses: &'a mut Addresses,
    /// Why there are no namespaces. `None` if there are.
    pub without_namespaces: Option<&'a str>,
}

/// A command that is safe to run.
pub struct Vetted {
    pub program: PathBuf,
    pub version: Version,
    pub variables: Vec<(String, String)>,
    pub arguments: Vec<String>,
    /// Each flag with its real value, however it was given. Later ones win.
    settings: Vec<(String, String)>,
    /// The words that are not flags, as written.
    pub operands: Vec<String>,
}

impl Vetted {
    fn new(release: &Release, program: &str) -> Done<Vetted> {
        let (variables, arguments, settings, operands) = Default::default();
        let (program, version) = (release.program(program)?, release.version);
        Ok(Vetted { program, version, variables, arguments, settings, operands })
    }

    /// The flag's value. `None` if it is not set or is empty, which leaves the default in force.
    pub fn setting(&self, flag: &str) -> Option<&str> {
        let (_, value) = self.settings.iter().rfind(|(name, _)| name == flag)?;
        Some(value.as_str()).filter(|value| !value.is_empty())
    }

    /// Adds a flag, which is written as `word`. A value that begins with `-` is always joined to it
    /// with `=`. Otherwise a program that knows the flag as a switch would read the value as
    /// another flag.
    fn push_flag(&mut self, word: &str, flag: &str, value: String, is_joined: bool) {
        if is_joined || value.starts_with('-') {
            self.arguments.push(format!("{word}={value}"));
        } else {
            self.arguments.extend([word.to_owned(), value.clone()]);
        }
        self.settings.push((flag.to_owned(), value));
    }
}

impl Guard<'_> {
    /// What the program gets in place of `value`.
    fn confine(&mut self, flag: &str, kind: Kind, value: &str) -> Done<String> {
        match kind {
            _ if value.contains('\0') => refuse(format!("--{flag} holds a NUL character")),
            Kind::Refused => unknown(format!("--{flag}")),
            // As a proxy, etcd would dial whatever its peers name.
            Kind::Plain if flag == "proxy" && ["on", "readonly"].contains(&value) => {
                unknown("--proxy")
            }
            Kind::Name if value.starts_with('/') || value.contains("../") => {
                refuse(format!("--{flag} must stay inside the host's directory"))
            }
            Kind::Switch | Kind::Plain | Kind::Name => Ok(value.to_owned()),
            Kind::Path => Ok(self.files.argument(value)),
            Kind::Logs => each(value, |output| self.log_output(flag, output)),
            Kind::Address => each(value, |url| self.url(flag, url)),
        }
    }

    /// etcd's logger reads a path as a URL, in which `file:` and `%2e` could lead elsewhere.
    fn log_output(&self, flag: &str, output: &str) -> Done<String> {
        let is_plain = |char: char| char.is_ascii_alphanumeric() || "/-_.".contains(char);
        if output == "systemd/journal" || !output.chars().all(is_plain) {
            return unknown(format!("--{flag} {output}"));
        }
        Ok(self.files.argument(output))
    }

    /// Refuses, unless the replay has its own namespaces.
    fn needs_namespaces(&self, why: &str) -> Done {
        match self.without_namespaces {
            Some(obstacle) => refuse(format!("{why}. That needs namespaces, but {obstacle}")),
            None => Ok(()),
        }
    }

    fn needs_flag(&self, vetted: &Vetted, flag: &str) -> Done {
        if vetted.setting(flag).is_some() {
            return Ok(());
        }
        self.needs_namespaces(&format!("without --{flag}, it would use etcd's default address"))
    }
}

fn each(list: &str, confine: impl FnMut(&str) -> Done<String>) -> Done<String> {
    Ok(list.split(',').map(confine).collect::<Done<Vec<_>>>()?.join(","))
}

/// Whether the variable is one of etcd's own. Any other could load a library or name a proxy.
pub fn is_for_etcd(variable: &str) -> bool {
    ["ETCD_", "ETCDCTL_", "ETCDUTL_"].iter().any(|prefix| variable.starts_with(prefix))
}
