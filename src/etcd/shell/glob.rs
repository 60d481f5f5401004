//! The shell's patterns, such as `*.wal`, and its lists in braces, such as `{a,b}` and `{1..3}`.

use super::Refusal;
use super::programs::{bracket, compile};
use super::syntax::{Part, Word};
use crate::limits;
use regex_lite::Regex;

/// A pattern that matches only `text`.
pub(super) fn escape(text: &str) -> String {
    let mut pattern = String::with_capacity(text.len());
    for char in text.chars() {
        pattern.extend(matches!(char, '*' | '?' | '[' | '\\').then_some('\\'));
        pattern.push(char);
    }
    pattern
}

/// The only text that the pattern matches, if it has no wildcard.
pub(super) fn only_match(pattern: &str) -> Option<String> {
    let (mut text, mut chars, last_bracket) = (String::new(), pattern.chars(), pattern.rfind(']'));
    while let Some(char) = chars.next() {
        match char {
            '*' | '?' => return None,
            '[' if Some(pattern.len() - chars.as_str().len()) < last_bracket => return None,
            '\\' => text.push(chars.next().unwrap_or('\\')),
            _ => text.push(char),
        }
    }
    Some(text)
}

/// The regular expression for a pattern, with `star` for each `*`.
pub(super) fn translate(pattern: &str, star: &str) -> Result<String, Refusal> {
    if pattern.len() > limits::SHELL_PATTERN_BYTES {
        return Err(Refusal::Limit(format!("{} bytes in a pattern", limits::SHELL_PATTERN_BYTES)));
    }
    let (mut regex, mut chars) = (String::new(), pattern.chars());
    while let Some(char) = chars.next() {
        match char {
            '*' => regex += star,
            '?' => regex.push('.'),
            '[' if let Some((class, rest)) = bracket(chars.as_str(), &['!', '^']) => {
                regex += &class;
                chars = rest.chars();
            }
            '\\' => regex += &regex_lite::escape(&chars.next().unwrap_or('\\').to_string()),
            _ => regex += &regex_lite::escape(&char.to_string()),
        }
    }
    Ok(regex)
}

pub(crate) fn whole(pattern: &str) -> Result<Regex, Refusal> {
    compile("sh", &format!("^{}$", translate(pattern, ".*")?), false)
}

/// What it costs to try a pattern on so many bytes.
pub(super) fn work(pattern: &str, bytes: usize) -> usize {
    (bytes + 256).saturating_mul(4 + pattern.len() / 4)
}

/// The words that the braces in `word` stand for.
pub(super) fn expand_braces(word: &Word) -> Result<Vec<Word>, Refusal> {
    if !word.iter().any(|part| matches!(part, Part::Bare(text) if text.contains('{'))) {
        return Ok(vec![word.clone()]);
    }
    // One part for each bare character, so that a list can hold quotes and variables.
    let spread = word.iter().flat_map(|part| match part {
        Part::Bare(text) => text.chars().map(|char| Part::Bare(char.into())).collect(),
        other => vec![other.clone()],
    });
    let (mut pending, mut words, mut parts) = (vec![spread.collect::<Word>()], Vec::new(), 0);
    while let Some(word) = pending.pop() {
        let Some((open, close, items)) = first_list(&word) else {
            words.push(word);
            continue;
        };
        for item in items {
            parts += word.len();
            if parts > limits::SHELL_BRACE_CHARS {
                let limit = limits::SHELL_BRACE_CHARS;
                return Err(Refusal::Limit(format!("{limit} characters from one word's braces")));
            }
            pending.push([&word[..open], &item, &word[close + 1..]].concat());
        }
    }
    Ok(words)
}

type Items<'a> = Box<dyn Iterator<Item = Word> + 'a>;

/// The word's first list in braces: the positions of the braces, and its items in reverse order.
fn first_list(word: &Word) -> Option<(usize, usize, Items<'_>)> {
    let mut open: Vec<Vec<usize>> = Vec::new();
    let mut first: Option<(usize, usize, Items)> = None;
    for (place, part) in word.iter().enumerate() {
        match super::syntax::bare(std::slice::from_ref(part)) {
            Some("{") => open.push(vec![place]),
            Some(",") if let Some(marks) = open.last_mut() => marks.push(place),
            Some("}") if let Some(mut marks) = open.pop() => {
                let start = marks[0];
                marks.push(place);
                let items: Option<Items> = if marks.len() > 2 {
                    let ends = (1..marks.len()).rev();
                    Some(Box::new(ends.map(move |to| word[marks[to - 1] + 1..marks[to]].to_vec())))
                } else {
                    sequence(&word[start + 1..place])
                };
                if let Some(items) = items
                    && first.as_ref().is_none_or(|(known, ..)| start < *known)
                {
                    first = Some((start, place, items));
                }
            }
            _ => {}
        }
    }
    first
}

/// The items of `1..3`, `01..10` or `a..c`, from the last to the first.
fn sequence(parts: &[Part]) -> Option<Items<'static>> {
    const LONGEST: usize = 64;
    let chars = parts.chunks(1).map(super::syntax::bare);
    let text: String = (parts.len() <= LONGEST).then_some(chars)?.collect::<Option<_>>()?;
    let (from, to, step) = match text.split("..").collect::<Vec<_>>()[..] {
        [from, to] => (from, to, 1),
        [from, to, step] => (from, to, i64::from(step.parse::<i32>().ok()?).abs().max(1)),
        _ => return None,
    };
    let (first, last, are_letters) = match (from.as_bytes(), to.as_bytes()) {
        ([a], [z]) if a.is_ascii_alphabetic() && z.is_ascii_alphabetic() => {
            (i64::from(*a), i64::from(*z), true)
        }
        _ => (from.parse::<i32>().ok()?.into(), to.parse::<i32>().ok()?.into(), false),
    };
    let is_padded = [from, to].iter().any(|end| end.len() > 1 && end.starts_with('0'));
    let width = if is_padded { from.len().max(to.len()) } else { 0 };
    let values = (0..=(last - first).abs() / step).rev();
    Some(Box::new(values.map(move |count| {
        let value = first + count * step * (last - first).signum();
        let letter = char::from(value as u8);
        vec![Part::Quoted(if are_letters { letter.into() } else { format!("{value:0width$}") })]
    })))
}
