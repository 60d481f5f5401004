//! Changes a scenario's text, and leaves the comments and layout that a person typed as they are.

use super::read_header::is_header;
use super::words::{self, Word};
use super::{Filter, NodeRef, Statement, Subject, Teaching};

fn line_ending(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

fn joined<'a>(text: &str, lines: impl IntoIterator<Item = &'a str>) -> String {
    lines.into_iter().flat_map(|line| [line, line_ending(text)]).collect()
}

pub fn first_lines(text: &str, count: usize) -> String {
    joined(text, words::lines(text).take(count))
}

pub fn append(text: &str, added: &[String]) -> String {
    joined(text, words::lines(text).chain(added.iter().map(String::as_str)))
}

/// Gives the header line that starts with `key`, such as `seed` or `set pre-vote`, this value, or
/// removes it. Settings for single nodes stay. A text that cannot be split into words comes back
/// unchanged.
pub fn set_header(text: &str, key: &str, value: Option<&str>) -> String {
    let Ok(statements) = words::split(text) else {
        return text.to_owned();
    };
    let version_and_header =
        1 + statements.iter().skip(1).take_while(|line| is_header(line)).count();
    let head = &statements[..version_and_header.min(statements.len())];
    let has_key = |line: &&Vec<Word>| {
        let has = |(place, part)| line.get::<usize>(place).is_some_and(|word| word.is(part));
        key.split(' ').enumerate().all(has) && !(has((0, "set")) && has((3, "for")))
    };
    let mut lines: Vec<String> = words::lines(text).map(str::to_owned).collect();
    let mut new = value.map(|value| format!("{key} {value}"));
    // A setting may stand twice with one value. Backwards, so that line numbers stay true.
    for old in head.iter().filter(has_key).rev() {
        replace(&mut lines, old, new.take().as_slice());
    }
    if let Some(line) = new {
        lines.insert(head.last().and_then(|line| line.last()).map_or(0, |word| word.end.0), line);
    }
    joined(text, lines.iter().map(String::as_str))
}

/// For each statement after the header, `new` has the lines that replace it, or none to keep it.
pub fn replace_statements(text: &str, new: &[Vec<String>]) -> String {
    let mut lines: Vec<String> = words::lines(text).map(str::to_owned).collect();
    for (old, new) in words::split(text).unwrap_or_default().iter().rev().zip(new.iter().rev()) {
        if !new.is_empty() {
            replace(&mut lines, old, new);
        }
    }
    joined(text, lines.iter().map(String::as_str))
}

/// The statement's indentation and its comment stay.
fn replace(lines: &mut Vec<String>, old: &[Word], new: &[String]) {
    let (first, (last_line, end)) = (&old[0], old[old.len() - 1].end);
    let indent: String = lines[first.line - 1].chars().take(first.column - 1).collect();
    let comment: String = lines[last_line - 1].chars().skip(end - 1).collect();
    let text = format!("{indent}{}{comment}", new.join(&format!("\n{indent}")));
    let kept = text.lines().filter(|line| !line.trim().is_empty());
    lines.splice(first.line - 1..last_line, kept.map(str::to_owned));
}

impl Statement {
    /// Every node that it names, apart from those in a caption or among a command's words.
    pub fn nodes_mut(&mut self) -> Vec<&mut NodeRef> {
        match self {
            Statement::WaitUntil { condition, .. }
            | Statement::Expect(condition)
            | Statement::Teach(Teaching::Option(_, condition)) => condition.nodes_mut(),
            Statement::Teach(Teaching::Check(statement) | Teaching::Solution(statement)) => {
                statement.nodes_mut()
            }
            Statement::Let { node, .. }
            | Statement::Node(_, node)
            | Statement::DiskLatency(node, _)
            | Statement::DiskFault { node, .. }
            | Statement::ApplyLatency(node, _)
            | Statement::Clock(node, _)
            | Statement::ClockAhead(node, _)
            | Statement::Command { host: node, .. } => vec![node],
            Statement::Host { node, peer, .. } => std::iter::once(node).chain(peer).collect(),
            Statement::Partition(groups) => groups.iter_mut().flatten().collect(),
            Statement::Cut(nodes)
            | Statement::Teach(Teaching::Show(
                Subject::Nodes(nodes) | Subject::Entries(_, nodes),
            )) => nodes.iter_mut().collect(),
            Statement::CutOneWay(from, to)
            | Statement::Heal(Some((from, to)))
            | Statement::Link { from, to, .. } => vec![from, to],
            Statement::Messages(_, Filter { from, to, .. })
            | Statement::Teach(Teaching::Show(Subject::Messages(Filter { from, to, .. }))) => {
                from.iter_mut().chain(to).collect()
            }
            Statement::Client { request, via, .. } => {
                request.nodes_mut().into_iter().chain(via).collect()
            }
            Statement::Wait(_)
            | Statement::Say(_)
            | Statement::Teach(_)
            | Statement::Set(_)
            | Statement::Heal(None)
            | Statement::Await
            | Statement::Load(_) => Vec::new(),
        }
    }
}
