//! Tells what a file holds: its text, and whether that is a scenario.

use super::ParseError;
use super::words::{self, Word};
use std::borrow::Cow;

/// The text of a file: UTF-8, or UTF-16 where a byte order mark says so.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// As [`decode`], with an error if bytes in another encoding have garbled more than a comment.
pub fn decode_checked(bytes: &[u8]) -> (Cow<'_, str>, Option<ParseError>) {
    let (text, encoding, is_lossy) = encoding_rs::UTF_8.decode(bytes);
    let statements = if is_lossy { words::split(&text).unwrap_or_default() } else { Vec::new() };
    let error = statements.iter().flatten().find(|word| word.is_garbled()).map(|word| {
        let message = format!(
            "this is not valid {}, so the file has another encoding, such as Latin-1. Save it as \
             UTF-8",
            encoding.name()
        );
        ParseError::at(word, message)
    });
    (text, error)
}

/// Whether a text is a scenario, or at least opens with a line such as `raftlab 1`.
pub fn is_scenario(text: &str) -> bool {
    let mut lines = words::lines(text).map(str::trim);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with('#'));
    let first: Vec<Word> = first.into_iter().flat_map(words::split).flatten().flatten().collect();
    words::is_version_line(first.iter().map(|word| word.text.as_str()))
        || crate::scenario::parse(text).is_ok()
}
