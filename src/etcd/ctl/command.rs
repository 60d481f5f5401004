//! An entry in a client's list of commands, from which its dispatch, help and completion come.

use crate::etcd::go;
use crate::etcd::version::{Change, Version};
use crate::etcd::vocabulary::Expected;

pub(super) struct Command<Run> {
    /// One word, or a group's word and one more.
    name: &'static str,
    since: Option<Change>,
    /// What a prompt offers for each operand.
    operands: &'static [Expected],
    pub run: Run,
}

impl<Run: Copy> Command<Run> {
    pub(super) const fn new(name: &'static str, run: Run) -> Self {
        Self { name, since: None, operands: &[], run }
    }

    pub(super) const fn since(self, change: Change) -> Self {
        Self { since: Some(change), ..self }
    }

    pub(super) const fn takes(self, operands: &'static [Expected]) -> Self {
        Self { operands, ..self }
    }
}

/// The commands of a list that one release has.
pub(super) struct Commands<Run: 'static>(Vec<&'static Command<Run>>);

impl<Run> Commands<Run> {
    pub(super) fn of(list: &'static [Command<Run>], version: Version) -> Self {
        let exists = |command: &&Command<Run>| command.since.is_none_or(|since| version.has(since));
        Self(list.iter().filter(exists).collect())
    }

    /// The command that the words begin with, and its operands.
    pub(super) fn find<'a, 'w>(
        &self,
        words: &'a [&'w str],
    ) -> Option<(&'static Command<Run>, &'a [&'w str])> {
        self.0.iter().find_map(|command| {
            let name: Vec<&str> = command.name.split(' ').collect();
            words.starts_with(&name).then(|| (*command, &words[name.len()..]))
        })
    }

    /// The words that may follow `group`, or that may come first.
    pub(super) fn words_after(&self, group: Option<&str>) -> Vec<&'static str> {
        let mut words: Vec<&str> = Vec::new();
        for command in &self.0 {
            let (first, second) = command.name.split_once(' ').unwrap_or((command.name, ""));
            let word = match group {
                None => first,
                Some(group) if group == first => second,
                Some(_) => "",
            };
            if !word.is_empty() && !words.contains(&word) {
                words.push(word);
            }
        }
        words
    }

    pub(super) fn help(&self) -> String {
        let entries = self.words_after(None).into_iter().map(|first| {
            format!("{first} {}", self.words_after(Some(first)).join("|")).trim_end().to_owned()
        });
        format!("COMMANDS:\n\t{}", go::join(entries, ", "))
    }

    /// What may follow `words`, beside any of `flags`.
    pub(super) fn expected(&self, words: &[&str], flags: &[&str]) -> Expected {
        let operand =
            self.find(words).and_then(|(command, given)| command.operands.get(given.len()));
        if let Some(operand) = operand {
            return operand.clone();
        }
        let names = if words.len() < 2 { self.words_after(words.first().copied()) } else { vec![] };
        let flags = flags.iter().flat_map(|grammar| grammar.split(' '));
        let flags = flags.map(|entry| format!("--{}", super::arguments::long_name(entry)));
        Expected::Words(names.into_iter().map(str::to_owned).chain(flags).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    static LIST: &[Command<u8>] = &[
        Command::new("member list", 1),
        Command::new("member promote", 2).since(Change::Learners).takes(&[Expected::MemberId]),
        Command::new("put", 3),
    ];

    fn commands(release: &str) -> Commands<u8> {
        Commands::of(LIST, release.parse().unwrap())
    }

    #[test]
    fn one_list_gives_dispatch_help_and_completion() {
        let commands = commands("3.4");
        let (command, operands) = commands.find(&["member", "promote", "1f"]).unwrap();
        assert_eq!((command.run, operands), (2, &["1f"][..]));
        assert_eq!(commands.help(), "COMMANDS:\n\tmember list|promote, put");
        assert_eq!(commands.expected(&["member", "promote"], &[]), Expected::MemberId);
        let words = ["list", "promote", "--debug"].map(str::to_owned).to_vec();
        assert_eq!(commands.expected(&["member"], &["debug"]), Expected::Words(words));
    }

    #[test]
    fn a_release_offers_no_command_that_came_later() {
        let commands = commands("3.3");
        assert!(commands.find(&["member", "promote"]).is_none());
        assert_eq!(commands.help(), "COMMANDS:\n\tmember list, put");
    }
}
