//! Changes a scenario's text, and leaves the comments and layout that a person typed as they are.

use super::declare::declare_added;
use super::read_header::is_header;
use super::reader::Names;
use super::words::{self, Word};
use super::{Quoted, Scenario, Step};

fn line_ending(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

fn joined<'a>(text: &str, lines: impl IntoIterator<Item = &'a str>) -> String {
    lines.into_iter().flat_map(|line| [line, line_ending(text)]).collect()
}

/// The text of `scenario` up to the step at `place`, which is left out.
pub fn before_step(text: &str, scenario: &Scenario, place: usize) -> String {
    let Some(step) = scenario.steps.get(place) else { return text.to_owned() };
    // If the cut falls inside a `repeat`, write its earlier steps out as plain lines.
    let (start, _) = step.extent();
    let begun = scenario.steps[..place].iter().filter(|step| step.line >= start);
    let mut lines: Vec<String> = begun.map(|step| step.statement.to_string()).collect();
    if lines.len() == place {
        keep_out_of_header(&mut lines);
    }
    without_unknown_nodes(&append(&first_lines(text, start - 1), &lines), scenario)
}

/// The text of `scenario` up to the step at `place`, and none of the comments that follow it.
pub fn through_step(text: &str, scenario: &Scenario, place: usize) -> String {
    let (_, end) = scenario.steps[place].extent();
    if scenario.steps.get(place + 1).is_some_and(|next| next.line <= end) {
        return before_step(text, scenario, place + 1);
    }
    without_unknown_nodes(&first_lines(text, end), scenario)
}

/// For a scenario's first statements, since a `set` right after the header would join it.
fn keep_out_of_header(lines: &mut Vec<String>) {
    if lines.first().is_some_and(|line| line.starts_with("set ")) {
        lines.insert(0, "wait 0s".to_owned());
    }
}

/// A `for` may name a node whose `add` has just been cut off.
fn without_unknown_nodes(text: &str, scenario: &Scenario) -> String {
    if scenario.header.set_for.is_empty() {
        return text.to_owned();
    }
    let (statements, mut names) = (words::split(text).unwrap_or_default(), Names::default());
    names.nodes.extend(scenario.header.nodes().cloned());
    for line in &statements {
        let _ = declare_added(line, &mut names);
    }
    let mut lines: Vec<String> = words::lines(text).map(str::to_owned).collect();
    for old in statements.iter().rev().filter(|line| is_for_single_nodes(line)) {
        let is_known = |word: &&Word| names.node(&word.text).is_some();
        let kept = old[..4].iter().chain(old[4..].iter().filter(is_known));
        let kept: Vec<String> = kept.map(|word| Quoted(&word.text).to_string()).collect();
        if kept.len() < old.len() {
            replace(&mut lines, old, (kept.len() > 4).then(|| kept.join(" ")).as_slice());
        }
    }
    joined(text, lines.iter().map(String::as_str))
}

fn is_for_single_nodes(line: &[Word]) -> bool {
    matches!(line, [first, _, _, fourth, ..] if first.is("set") && fourth.is("for"))
}

fn first_lines(text: &str, count: usize) -> String {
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
        1 + statements.iter().skip(1).take_while(|line| is_header(line, &Names::default())).count();
    let head = &statements[..version_and_header.min(statements.len())];
    let has_key = |line: &&Vec<Word>| {
        let has = |(place, part)| line.get::<usize>(place).is_some_and(|word| word.is(part));
        key.split(' ').enumerate().all(has) && !is_for_single_nodes(line)
    };
    let mut lines: Vec<String> = words::lines(text).map(str::to_owned).collect();
    let mut new = value.map(|value| format!("{key} {value}"));
    // The header may repeat a setting. Replace from the end, so that line numbers stay valid.
    for old in head.iter().filter(has_key).rev() {
        replace(&mut lines, old, new.take().as_slice());
    }
    if let Some(line) = new {
        lines.insert(head.last().and_then(|line| line.last()).map_or(0, |word| word.end.0), line);
    }
    joined(text, lines.iter().map(String::as_str))
}

/// Replaces the statement that starts on this line, even inside a `repeat`.
pub fn replace_line(text: &str, line: usize, new: &str) -> String {
    let mut lines: Vec<String> = words::lines(text).map(str::to_owned).collect();
    if let Some(old) = words::split(text).unwrap_or_default().iter().find(|it| it[0].line == line) {
        replace(&mut lines, old, &[new.to_owned()]);
    }
    joined(text, lines.iter().map(String::as_str))
}

/// For each of the text's `steps`, `new` has the lines that replace it, or none to keep it. A
/// `repeat` in which anything is replaced is written out.
pub fn replace_statements(text: &str, steps: &[Step], new: &[Vec<String>]) -> String {
    let statements = words::split(text).unwrap_or_default();
    let mut lines: Vec<String> = words::lines(text).map(str::to_owned).collect();
    let mut end = steps.len();
    for block in steps.chunk_by(|one, next| one.extent() == next.extent()).rev() {
        let new = &new[end - block.len()..end];
        end -= block.len();
        if new.iter().all(Vec::is_empty) {
            continue;
        }
        let mut written = Vec::new();
        for (step, new) in block.iter().zip(new) {
            written.extend(new.is_empty().then(|| step.statement.to_string()));
            written.extend_from_slice(new);
        }
        if end == 0 {
            keep_out_of_header(&mut written);
        }
        let (first, last) = block[0].extent();
        let from = |line: usize| statements.partition_point(|words| words[0].line < line);
        replace(&mut lines, &statements[from(first)..from(last + 1)].concat(), &written);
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
