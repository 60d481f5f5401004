//! What a person types during a drill. Only the hosts' shells are there, with `ssh` and an editor.

use super::advice::with_advice;
use super::{Attempt, Command};
use crate::etcd::ACCIDENTS;
use crate::etcd::shell::Refusal;
use crate::etcd::survey::Survey;
use crate::limits;
use crate::scenario::{self, edit, shell_line};
use crate::session::terminal::{self, Completions};
use serde::{Deserialize, Serialize};

pub(super) const EDITORS: [&str; 5] = ["edit", "nano", "sudoedit", "vi", "vim"];
const ONLY_THE_SHELL: &str = "a drill has only the shell, and none of a scenario's statements. \
    To let time pass, type `sleep 10`";

/// A file that is open in the editor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Draft {
    pub host: String,
    pub path: String,
    pub text: String,
}

impl Draft {
    /// The command that writes it.
    fn command(&self) -> Command {
        let mut end = "EOF".to_owned();
        while self.text.lines().any(|line| line == end) {
            end.push('_');
        }
        let body: String = self.text.lines().flat_map(|line| [line, "\n"]).collect();
        let path = shell_line(std::slice::from_ref(&self.path));
        Command { host: self.host.clone(), text: format!("cat > {path} <<'{end}'\n{body}{end}") }
    }
}

/// The first word, and the rest.
fn split(text: &str) -> (&str, &str) {
    let (word, rest) = text.trim().split_once(' ').unwrap_or((text.trim(), ""));
    (word, rest.trim_start())
}

/// Without the quotes, if one pair is around all of it.
fn unquoted(text: &str) -> &str {
    let inside =
        |quote| text.strip_prefix(quote)?.strip_suffix(quote).filter(|it| !it.contains(quote));
    inside('\'').or_else(|| inside('"')).unwrap_or(text)
}

/// What follows `ssh HOST`, as that host's shell gets it. A pipe after a quoted command runs there
/// too, which prints the same.
fn remote_command(text: &str) -> String {
    let piped = |quote| {
        let (command, after) = text.strip_prefix(quote)?.split_once(quote)?;
        let is_piped = after.trim_start().trim_start_matches("2>&1").trim_start().starts_with('|');
        is_piped.then(|| format!("({command}){after}"))
    };
    piped('\'').or_else(|| piped('"')).unwrap_or_else(|| unquoted(text).to_owned())
}

impl Attempt {
    /// Runs what was typed or pasted, as far as the first command that is refused. If that asks for
    /// the editor, the answer is the file to open.
    pub fn enter(&mut self, typed: &str) -> Result<Option<Draft>, String> {
        if typed.lines().count() > limits::DRILL_COMMANDS {
            return Err(with_advice(format!("a paste may have {} lines", limits::DRILL_COMMANDS)));
        }
        self.carry_out_all(typed).map_err(with_advice)
    }

    /// Runs the command that writes an edited file. It fails as that does, on a full disk for one.
    pub fn save(&mut self, draft: &Draft) -> Result<(), String> {
        self.run(&draft.command())?;
        let failed = self.exchanges.last().filter(|exchange| exchange.code != 0);
        failed.map_or(Ok(()), |exchange| Err(exchange.output.trim().to_owned()))
    }

    fn carry_out_all(&mut self, typed: &str) -> Result<Option<Draft>, String> {
        let (first, mut draft) = (self.host.clone(), None);
        for mut command in self.commands_in(typed)? {
            // An `ssh` earlier in the paste has moved the prompt.
            if command.host == first {
                command.host.clone_from(&self.host);
            }
            draft = self.carry_out(command)?;
        }
        Ok(draft)
    }

    fn host_names(&self) -> Vec<&str> {
        self.case.hosts.iter().map(|host| host.name.as_str()).collect()
    }

    fn commands_in(&self, typed: &str) -> Result<Vec<Command>, String> {
        let lines = terminal::statements(&self.host, &self.host_names(), typed);
        let known = super::case::parse(&self.case.set_up).steps.len();
        let text = edit::append(&self.case.set_up, &lines.map_err(|it| it.to_string())?);
        let steps = scenario::parse(&text).map_err(|_| ONLY_THE_SHELL)?.steps;
        let commands = steps[known..].iter().map(|step| Command::of(&step.statement));
        commands.collect::<Option<_>>().ok_or_else(|| ONLY_THE_SHELL.to_owned())
    }

    fn carry_out(&mut self, command: Command) -> Result<Option<Draft>, String> {
        let text = command.text.trim();
        let (program, rest) = split(text.strip_prefix("sudo ").unwrap_or(text));
        // In a paste, the commands after `exit` come with it, as one script.
        let (first, following) = text.split_once('\n').unwrap_or((text, ""));
        if ["exit", "logout"].contains(&first.trim()) {
            self.leave()?;
            return self.carry_out_all(following);
        }
        if program == "ssh" {
            let (target, rest) = match split(rest) {
                ("-A" | "-q" | "-t", rest) => split(rest),
                words => words,
            };
            let host = self.host_at(target)?;
            if rest.is_empty() {
                self.came_from.push(std::mem::replace(&mut self.host, host));
                return Ok(None);
            }
            let text = remote_command(rest);
            return match split(&text) {
                ("ssh", _) => Err(Refusal::Program("ssh".to_owned()).to_string()),
                _ => self.carry_out(Command { host, text }),
            };
        }
        if EDITORS.contains(&program) && !rest.is_empty() && !rest.contains(char::is_whitespace) {
            let path = unquoted(rest).to_owned();
            if path.contains(['~', '$', '*', '?', '`', ';', '|', '&']) {
                return Err("the editor expands nothing, so it needs the file's plain path".into());
            }
            let text = Survey::of(&self.run).text(&command.host, &path);
            let text = text.ok_or_else(|| format!("{path} is not a text file"))?.to_owned();
            return Ok(Some(Draft { host: command.host, path, text }));
        }
        self.run(&command).map(|()| None)
    }

    /// Goes back to where `ssh` came from. A reload forgets that, and then it is the first host.
    fn leave(&mut self) -> Result<(), &'static str> {
        let first = Some(self.case.hosts[0].name.clone()).filter(|first| *first != self.host);
        self.host = self.came_from.pop().or(first).ok_or("this is the host that you began on")?;
        Ok(())
    }

    /// By its name, or by the address that it has now.
    fn host_at(&self, target: &str) -> Result<String, String> {
        let (wanted, trace) = (target.rsplit('@').next().unwrap_or(target), &self.run.trace);
        let address = |name| Some(trace.state.server(trace.node_named(name)?)?.address.as_str());
        let names = self.host_names();
        let found = names.iter().find(|name| **name == wanted || address(name) == Some(wanted));
        let names = crate::trace::listed(&names);
        found
            .map(|name| (*name).to_owned())
            .ok_or(format!("`ssh` gets no answer. The hosts are {names}"))
    }

    /// What has been typed on any host, the latest first and each line once.
    pub fn history(&self) -> Vec<String> {
        terminal::distinct(self.exchanges.iter().rev().map(|it| it.command.text.clone()))
    }

    /// `before` is the text up to the caret. Nothing is offered that a real shell could not know.
    pub fn complete(&self, before: &str) -> Completions {
        let (hosts, node) = (self.host_names(), self.run.trace.node_named(&self.host));
        if let Some(stem) = before.strip_prefix("ssh ").filter(|stem| !stem.contains(' ')) {
            let words = hosts.iter().filter(|host| host.starts_with(stem));
            let words = words.map(|host| (*host).to_owned()).collect();
            return Completions { stem: stem.to_owned(), words };
        }
        let offer = node.map(|node| terminal::complete(&self.run, &hosts, node, before));
        let mut offer = offer.unwrap_or_default();
        offer.words.retain(|word| !word.contains('@') && !ACCIDENTS.contains(&word.as_str()));
        offer
    }

    /// The first looks that a runbook lists, each with its label. They depend on no state.
    pub fn suggestions(&self) -> Vec<(String, String)> {
        let members = self.case.hosts.iter().filter(|host| !host.is_spare);
        let all: Vec<String> = members.map(|host| format!("{}:2379", host.address)).collect();
        let ask =
            |what: &str| format!("etcdctl --endpoints {} endpoint {what} -w table", all.join(","));
        let offers = [
            ("Status", ask("status")),
            ("Health", ask("health")),
            ("Members", "etcdctl member list -w table".to_owned()),
            ("Service", "systemctl status etcd".to_owned()),
            ("Warnings", r#"journalctl -u etcd -o cat | grep -v '"info"' | tail"#.to_owned()),
            ("Settings", format!("cat {}", crate::etcd::unit::CONFIG_FILE)),
        ];
        offers.map(|(label, line)| (label.to_owned(), line)).into()
    }
}
