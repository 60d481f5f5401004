//! Vets an `etcd` line, which it reads as Go's `flag` package does.

use super::flags::{self, Kind};
use super::{Guard, Vetted};
use crate::cli::replay::linux::stop::{Done, unknown};
use raftlab::scenario::CommandLine;

const WITH_DEFAULT_ADDRESS: [&str; 3] =
    ["listen-peer-urls", "listen-client-urls", "initial-advertise-peer-urls"];

impl Guard<'_> {
    pub fn server(&mut self, line: &CommandLine) -> Done<Vetted> {
        let mut vetted = Vetted::new(self.release, "etcd")?;
        for (variable, value) in &line.variables {
            if let Some(flag) = flags::set_by(variable, "ETCD_") {
                let value = self.confine(&flag, self.server_flag(&flag)?, value)?;
                vetted.variables.push((variable.clone(), value.clone()));
                // etcd ignores a variable that is not in capitals.
                if *variable == variable.to_ascii_uppercase() && !variable.contains('-') {
                    vetted.settings.push((flag, value));
                }
            }
        }

        let mut words = line.arguments.iter();
        while let Some(word) = words.next() {
            let (written, joined) = match word.split_once('=') {
                Some((written, value)) => (written, Some(value)),
                None => (word.as_str(), None),
            };
            let Some(flag) = written.strip_prefix("--").or(written.strip_prefix('-')) else {
                // As the first word, this may be a subcommand such as `gateway`. Anywhere else etcd
                // rejects it.
                if vetted.arguments.is_empty() {
                    return unknown(format!("`etcd {word}`"));
                }
                vetted.arguments.push(word.clone());
                continue;
            };
            let kind = self.server_flag(flag)?;
            let next =
                || if kind == Kind::Switch { None } else { words.next().map(String::as_str) };
            if let Some(value) = joined.or_else(next) {
                let value = self.confine(flag, kind, value)?;
                vetted.push_flag(written, flag, value, joined.is_some());
            } else {
                vetted.arguments.push(word.clone());
            }
        }

        if vetted.settings.iter().any(|(flag, file)| flag == "config-file" && !file.is_empty()) {
            self.needs_namespaces("with --config-file, etcd may use its default addresses")?;
        }
        let only_asks = matches!(&line.arguments[..], [only] if ["version", "help", "h"]
            .contains(&only.trim_start_matches('-')));
        for flag in WITH_DEFAULT_ADDRESS.iter().filter(|_| !only_asks) {
            self.needs_flag(&vetted, flag)?;
        }
        Ok(vetted)
    }

    /// A flag that the binary lacks is harmless, since etcd then exits or ignores the variable.
    fn server_flag(&self, flag: &str) -> Done<Kind> {
        match flags::of_server(flag) {
            Some(kind) if kind != Kind::Refused => Ok(kind),
            _ if flags::is_word(flag) && self.release.server_lacks(flag)? => Ok(Kind::Plain),
            _ => unknown(format!("--{flag}")),
        }
    }
}
