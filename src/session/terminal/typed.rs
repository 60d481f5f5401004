//! Turns what is typed at a prompt into statements, and refuses what only a real shell could run.

use crate::etcd::Version;
use crate::scenario::words::{self, Word};
use crate::scenario::{self, CommandLine, Quoted, shell};

#[derive(Debug, thiserror::Error)]
pub(super) enum Refusal {
    #[error("That cannot be read: {0}.")]
    Unreadable(String),
    #[error(
        "This prompt is not a full shell, and does not run `{0}`. {advice}",
        advice = advice(.0)
    )]
    Operator(&'static str),
    #[error(
        "This prompt is not a full shell, and does not expand `{0}` to {1}. Write out what you \
         mean, or put it in single quotes to keep it as text."
    )]
    Expansion(String, &'static str),
    #[error(
        "Only `etcd` can go to the background with `&`. Any other command runs to its end here."
    )]
    Background,
    #[error(
        "A variable lasts for one command here. Write it before `etcd` or `etcdctl`, on the same \
         line."
    )]
    LoneVariables,
    /// Mending the first would only lead to the second.
    #[error("{0} Besides, {1}.")]
    AlsoUnknown(Box<Refusal>, String),
}

fn advice(operator: &str) -> &'static str {
    match operator {
        "&&" | "||" | ";" | "&" | "(" | ")" => "Enter one command a line, or quote it as text.",
        "$(" | "<(" | ">(" => "Run the inner command first, and type what it prints.",
        _ => "Output always goes to this terminal. To pass it as text, put it in quotes.",
    }
}

/// Lines of variables, as `member add` prints them, go with the command that follows.
pub(super) fn statements(host: &str, typed: &str) -> Result<Vec<String>, Refusal> {
    let keywords = scenario::completions("", "");
    let (mut statements, mut variables) = (Vec::new(), Vec::new());
    for line in words::split(typed).map_err(|error| Refusal::Unreadable(error.message))? {
        let (node, line) = without_prompt(&line);
        let node = node.unwrap_or_else(|| Quoted(host).to_string());
        let ignored = line.iter().take_while(|word| ["sudo", "export"].contains(&&*word.text));
        let line = &line[ignored.count()..];
        let words: Vec<String> = line.iter().map(as_typed).collect();
        // In a statement, `|`, `&` and `>` are the scenario language's own.
        if words.first().is_some_and(|first| keywords.contains(first)) {
            statements.push(words.join(" "));
            continue;
        }
        let texts: Vec<String> = line.iter().map(|word| word.text.clone()).collect();
        let command = CommandLine::new(&texts);
        if let Err(refusal) = check_needs_no_shell(line, &command) {
            let is_stood_in_for = ["", "sleep", "systemctl"].contains(&command.program.as_str());
            return Err(
                match crate::etcd::why_not_simulated(&command).filter(|_| !is_stood_in_for) {
                    Some(rule) => Refusal::AlsoUnknown(Box::new(refusal), rule),
                    None => refusal,
                },
            );
        }
        if command.program.is_empty() {
            variables.extend(words);
        } else if let Some(statement) = stand_in(&node, &words) {
            statements.push(statement);
        } else {
            let prompt = vec![format!("{node}$")];
            statements.push([prompt, std::mem::take(&mut variables), words].concat().join(" "));
        }
    }
    if variables.is_empty() { Ok(statements) } else { Err(Refusal::LoneVariables) }
}

/// Takes off a pasted `$` or `b$`, and gives the node that it names.
fn without_prompt(line: &[Word]) -> (Option<String>, &[Word]) {
    match line[0].text.strip_suffix('$') {
        Some("") => (None, &line[1..]),
        Some(node) if line[0].quoted => (Some(Quoted(node).to_string()), &line[1..]),
        Some(node) => (Some(node.to_owned()), &line[1..]),
        None => (None, line),
    }
}

fn as_typed(word: &Word) -> String {
    if word.quoted { Quoted(&word.text).to_string() } else { word.text.clone() }
}

fn check_needs_no_shell(line: &[Word], command: &CommandLine) -> Result<(), Refusal> {
    let is_server = crate::etcd::server_of(command, Version::LINES[0]).is_some();
    if let Some(operator) = shell::first_operator(line) {
        Err(Refusal::Operator(operator))
    } else if let Some((text, meaning)) = shell::first_expansion(line) {
        Err(Refusal::Expansion(text, meaning))
    } else if !is_server && line.last().is_some_and(|word| word.text == "&") {
        Err(Refusal::Background)
    } else {
        Ok(())
    }
}

/// The statements that do the work of `sleep` or `systemctl`.
fn stand_in(node: &str, words: &[String]) -> Option<String> {
    let stop = format!("stop {node}\nwait until {node} is down");
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["sleep", span] if span.ends_with(char::is_alphabetic) => Some(format!("wait {span}")),
        ["sleep", seconds] => Some(format!("wait {seconds}s")),
        ["systemctl", verb, "etcd" | "etcd.service"] => match verb {
            "start" => Some(format!("start {node}")),
            "stop" => Some(stop),
            "restart" => Some(format!("{stop}\nstart {node}")),
            _ => None,
        },
        _ => None,
    }
}
