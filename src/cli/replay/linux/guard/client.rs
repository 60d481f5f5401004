//! Vets an `etcdctl` or `etcdutl` line.

use super::flags::{self, Kind};
use super::{Guard, Vetted};
use crate::cli::replay::linux::stop::{Done, unknown};
use raftlab::scenario::CommandLine;

/// Each of these talks only to its endpoints, and touches only the files that it is given.
const COMMANDS: [&str; 17] = [
    "alarm",
    "backup",
    "cluster-health",
    "compaction",
    "defrag",
    "del",
    "endpoint",
    "get",
    "hashkv",
    "help",
    "member",
    "migrate",
    "move-leader",
    "put",
    "set",
    "snapshot",
    "version",
];
/// The switches that may come before the command. There, etcdctl would take the word after any
/// other switch as that switch's value.
const GLOBAL_SWITCHES: [&str; 8] = [
    "debug",
    "help",
    "hex",
    "insecure-discovery",
    "insecure-skip-tls-verify",
    "insecure-transport",
    "no-sync",
    "version",
];
const SHORT_FLAGS: [(&str, &str); 5] =
    [("-w", "write-out"), ("-o", "output"), ("-C", "peers"), ("-h", "help"), ("-v", "version")];

impl Guard<'_> {
    pub fn client(&mut self, line: &CommandLine) -> Done<Vetted> {
        let mut vetted = Vetted::new(self.release, &line.program)?;
        let api = line.variable("ETCDCTL_API").unwrap_or("3");
        for (variable, value) in &line.variables {
            let Some(flag) = flags::set_by(variable, "ETCDCTL_").filter(|flag| flag != "api")
            else {
                continue;
            };
            let kind = self.client_flag(line, &[], &flag).or_else(|_| unknown(variable))?;
            vetted.variables.push((variable.clone(), self.confine(&flag, kind, value)?));
        }
        vetted.variables.push(("ETCDCTL_API".to_owned(), api.to_owned()));

        let (mut words, mut are_flags_over) = (line.arguments.iter(), false);
        while let Some(word) = words.next() {
            let is_negative = word.get(1..).is_some_and(|rest| rest.parse::<u64>().is_ok());
            if word == "--" && !vetted.operands.is_empty() && !are_flags_over {
                are_flags_over = true;
                vetted.arguments.push(word.clone());
            } else if are_flags_over || !word.starts_with('-') || word == "-" || is_negative {
                let operand = self.operand(line, &vetted.operands, word)?;
                vetted.arguments.push(operand);
                vetted.operands.push(word.clone());
            } else {
                self.take_flag(line, &mut vetted, word, &mut words)?;
            }
        }

        let operands: Vec<&str> = vetted.operands.iter().map(String::as_str).collect();
        match operands[..] {
            ["snapshot", "restore", ..] => self.needs_flag(&vetted, "initial-cluster")?,
            [] | ["version" | "help" | "backup", ..] | ["snapshot", "status", ..] => {}
            _ if line.program == "etcdutl" => {}
            ["defrag"] if vetted.setting("data-dir").is_some() => {}
            _ => self.needs_flag(&vetted, "endpoints")?,
        }
        Ok(vetted)
    }

    fn take_flag(
        &mut self,
        line: &CommandLine,
        vetted: &mut Vetted,
        word: &str,
        later: &mut std::slice::Iter<String>,
    ) -> Done {
        let short = SHORT_FLAGS.iter().find(|(short, _)| word.starts_with(short));
        let (written, flag, joined) = match (short, word.strip_prefix("--")) {
            (Some((short, flag)), _) => {
                let rest = Some(&word[2..]).filter(|rest| !rest.is_empty());
                (*short, *flag, rest.map(|rest| rest.strip_prefix('=').unwrap_or(rest)))
            }
            (None, Some(long)) => match long.split_once('=') {
                Some((flag, value)) => (&word[..flag.len() + 2], flag, Some(value)),
                None => (word, long, None),
            },
            (None, None) => return unknown(word),
        };
        let kind = self.client_flag(line, &vetted.operands, flag)?;
        let is_bare_switch = kind == Kind::Switch && joined.is_none();
        if is_bare_switch && vetted.operands.is_empty() && !GLOBAL_SWITCHES.contains(&flag) {
            return unknown(format!("{word} before the command"));
        }
        let next = || if is_bare_switch { None } else { later.next().map(String::as_str) };
        if let Some(value) = joined.or_else(next) {
            let value = self.confine(flag, kind, value)?;
            vetted.push_flag(written, flag, value, joined.is_some());
        } else {
            vetted.arguments.push(word.to_owned());
        }
        Ok(())
    }

    /// A flag that the binary lacks is harmless, since the command then fails.
    fn client_flag(&self, line: &CommandLine, operands: &[String], flag: &str) -> Done<Kind> {
        if let Some(kind) = flags::of_client(flag) {
            return Ok(kind);
        }
        let asked = format!("--{flag}=");
        let command =
            operands.iter().take(2).map(String::as_str).take_while(|it| flags::is_word(it));
        let words: Vec<&str> = command.chain([asked.as_str()]).collect();
        if flags::is_word(flag) && self.lacks(line, &words)? {
            return Ok(Kind::Plain);
        }
        unknown(format!("--{flag}"))
    }

    fn lacks(&self, line: &CommandLine, words: &[&str]) -> Done<bool> {
        let api = line.variable("ETCDCTL_API").unwrap_or("3");
        self.release.client_lacks(&line.program, api, words)
    }

    /// Vets a word that is not a flag. `before` holds the operands so far. etcdctl also accepts a
    /// prefix of a command's name, such as `compact`.
    fn operand(&mut self, line: &CommandLine, before: &[String], word: &str) -> Done<String> {
        let Some(command) = before.first() else {
            let is_known = COMMANDS.contains(&word) || ["compact", "ep"].contains(&word);
            if is_known || flags::is_word(word) && self.lacks(line, &[word])? {
                return Ok(word.to_owned());
            }
            return unknown(format!("`{} {word}`", line.program));
        };
        match command.as_str() {
            "snapshot" | "hashkv" => self.confine(command, Kind::Path, word),
            // The v2 API has a member's URLs as an operand.
            "member" if word.contains(':') => self.confine("peer-urls", Kind::Address, word),
            _ => Ok(word.to_owned()),
        }
    }
}
