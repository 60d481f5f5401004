//! Builds one step of a fix.

use super::{Job, functions, shell};
use crate::report::answer::Step;
use crate::report::script::{Machine, World};

/// Its commands run in a subshell that ends at the first error, so the operator's shell lives on.
/// They may call `fail WHY` if the step must not go on, `skip WHY` if it has nothing left to do,
/// `retry COMMAND` and the other [`functions`], and keep files in `$backups`.
#[derive(Clone, Default)]
pub(crate) struct Task {
    pub on: String,
    /// The simulated host that it runs on.
    pub host: Option<Machine>,
    pub instruction: String,
    /// Each variable or function that the commands may use, and the text that defines it.
    definitions: Vec<(String, String)>,
    lines: Vec<String>,
    check: String,
    expected: String,
    is_risky: bool,
    /// The scenario lines that stand for what the operator does by hand.
    pub effect: Vec<String>,
}

impl Task {
    pub(crate) fn new(on: impl Into<String>, instruction: impl Into<String>) -> Self {
        Self { on: on.into(), instruction: instruction.into(), ..Self::default() }
    }

    /// Adds one or more lines of commands.
    pub(crate) fn run(mut self, commands: impl Into<String>) -> Self {
        self.lines.extend(Some(commands.into()).filter(|text| !text.is_empty()));
        self
    }

    /// Puts `text` before the commands, if they use `name`. It may use earlier definitions.
    pub(crate) fn define(mut self, name: &str, text: impl Into<String>) -> Self {
        self.definitions.push((name.to_owned(), text.into()));
        self
    }

    /// `expected` is a sentence, such as "It prints nothing."
    pub(crate) fn check(self, command: impl Into<String>, expected: impl Into<String>) -> Self {
        Self { check: command.into(), expected: expected.into(), ..self }
    }

    /// Marks a step that removes, moves or forces something.
    pub(crate) fn risky(self) -> Self {
        Self { is_risky: true, ..self }
    }

    /// Puts a guard before everything else, if the step is risky.
    pub(super) fn guard_if_risky(&mut self, guard: &str) {
        if self.is_risky && !self.lines.is_empty() {
            self.lines.insert(0, guard.to_owned());
        }
    }

    pub(crate) fn step(&self, job: &Job<'_>) -> Step {
        Step {
            on: self.on.clone(),
            instruction: job.in_words(&self.instruction),
            commands: self.block(job, &self.lines.join("\n"), true),
            check: self.block(job, &self.check, false),
            expected: job.in_words(&self.expected),
            is_risky: self.is_risky,
        }
    }

    /// `body` with the definitions that it needs. Only a strict block ends at an error.
    fn block(&self, job: &Job<'_>, body: &str, is_strict: bool) -> String {
        let retry = format!(
            "retry() {{ end=$((SECONDS + {})); until \"$@\"; do \
             ((SECONDS < end)) || return; sleep 1; done; }}",
            job.patience_seconds()
        );
        let common = functions::BASIC.into_iter().chain([("retry", &*retry)]);
        let own = self.definitions.iter().map(|(name, text)| (name.as_str(), text.as_str()));
        let body = job.in_commands(body);
        let mut text = body.clone();
        for (name, definition) in common.chain(own).chain(functions::GUARDS).rev() {
            if uses(&text, name) && !definition.is_empty() && !text.contains(definition) {
                text = format!("{}\n{text}", job.in_commands(definition));
            }
        }
        let unknowns = job.variables_in(&text);
        if body.is_empty() || (!is_strict && text == body && unknowns.is_empty()) {
            return body;
        }
        // etcdctl refuses a flag beside its variable.
        if text.contains("--cacert") {
            text = format!("unset ETCDCTL_{{ENDPOINTS,CACERT,CERT,KEY}}\n{text}");
        } else if text.contains("--endpoints") {
            text = format!("unset ETCDCTL_ENDPOINTS\n{text}");
        }
        // All unknowns are checked first, so that a missing one stops the step before it changes
        // anything.
        if is_strict && !unknowns.is_empty() {
            let all: String = unknowns.iter().map(|name| format!(" \"${{{name}:?}}\"")).collect();
            text = format!(":{all}\n{text}");
        }
        let options = if is_strict { "  set -eu\n" } else { "" };
        // shellcheck takes a function that only `retry` calls for dead code.
        let has_callback = job.world == World::Real && uses(&text, "retry");
        let quiet = if has_callback { "# shellcheck disable=SC2317,SC2329\n" } else { "" };
        // `Step::set_up` looks for the empty line.
        let set_up = shell::indented(text.strip_suffix(&body).unwrap_or_default().trim_end());
        let set_up = format!("{quiet}(\n{options}{set_up}");
        format!("{}\n\n{}\n)", set_up.trim_end(), shell::indented(&body))
    }
}

/// Whether `text` reads the variable `$name`, or has `name` where a command can stand.
fn uses(text: &str, name: &str) -> bool {
    let is_in_name = |char: char| char.is_ascii_alphanumeric() || "_-".contains(char);
    text.match_indices(name).any(|(at, _)| {
        let before = text[..at].trim_end_matches(' ');
        let is_command = before.is_empty()
            || before.ends_with(['\n', ';', '&', '|', '(', '{', '!'])
            || ["if", "then", "else", "do", "until", "while", "retry"]
                .iter()
                .any(|word| before.rsplit([' ', '\n', '(']).next() == Some(word));
        (name.starts_with('$') || is_command) && !text[at + name.len()..].starts_with(is_in_name)
    })
}

#[cfg(test)]
mod tests {
    use super::uses;

    #[test]
    fn a_word_in_a_message_or_a_flag_is_no_use_of_a_function() {
        assert!(uses("a || skip 'why'", "skip") && uses("x=$(retry serves y)", "serves"));
        assert!(!uses("restore --skip-hash-check", "skip") && !uses("echo 'it serves'", "serves"));
        assert!(uses("echo \"$via\"", "$via") && !uses("echo \"$viable\"", "$via"));
    }
}
