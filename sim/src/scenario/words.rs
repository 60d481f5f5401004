//! Splits text into statements and words as a POSIX shell would, keeping where each word stood.

use super::ParseError;

#[derive(Clone, Debug, PartialEq)]
pub struct Word {
    pub text: String,
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
    /// The line and column just past the word.
    pub end: (usize, usize),
    /// A quoted `&`, `|` or `->` is text, as in a shell.
    pub quoted: bool,
    /// It is all that follows a prompt such as `a%`, with the `>` lines under it, and is not split.
    pub is_shell_text: bool,
    /// Where in `text` a character stands that is neither plain nor protected by a quote.
    signs: Vec<usize>,
}

impl Word {
    pub(super) fn is(&self, keyword: &str) -> bool {
        self.text.eq_ignore_ascii_case(keyword)
    }

    /// For each character that a shell could act on, the text before it and the text from it on.
    pub(super) fn signs(&self) -> impl DoubleEndedIterator<Item = (&str, &str)> {
        self.signs.iter().map(|place| self.text.split_at(*place))
    }

    /// `’` does not count, because it is also the apostrophe.
    pub(super) fn has_curly_quote(&self) -> bool {
        self.signs().any(|(_, rest)| rest.starts_with(['“', '”', '„', '‘', '‚']))
    }

    pub fn is_garbled(&self) -> bool {
        self.text.contains(char::REPLACEMENT_CHARACTER)
    }
}

/// What comes along when a scenario is copied out of an issue or a chat.
const FENCE: &str = "```";

/// The words of each statement. No list is empty.
pub fn split(text: &str) -> Result<Vec<Vec<Word>>, ParseError> {
    let mut splitter = Splitter::default();
    let is_fence = |line: &str| line.trim_start().starts_with(FENCE);
    // In text pasted from a chat, a code fence may share a line with the first or last statement.
    let mut lacks_closing_line = lines(text).filter(|line| is_fence(line)).count() == 1;
    let mut has_opened = false;
    for (number, mut line) in (1..).zip(lines(text)) {
        let mut first_column = 1;
        if splitter.quote.is_none() && is_fence(line) {
            splitter.end_shell_text();
            has_opened = true;
            let (indent, rest) = line.split_once(FENCE).unwrap_or_default();
            if !splitter.statements.is_empty() || !is_version_line(rest.split_whitespace()) {
                continue;
            }
            (first_column, line) = (1 + indent.chars().count() + FENCE.len(), rest);
        }
        if has_opened
            && lacks_closing_line
            && let Some(enclosed) = line.trim_end().strip_suffix(FENCE)
        {
            (line, lacks_closing_line) = (enclosed, false);
        }
        if !splitter.continue_shell_text(number, line)
            && !splitter.read_line(number, first_column, line)
        {
            splitter.end_statement()?;
        }
    }
    splitter.end_shell_text();
    splitter.end_statement()?;
    Ok(splitter.statements)
}

/// The lines of a scenario, whichever way they end.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    text.lines().flat_map(|line| line.split('\r'))
}

/// Whether these are the words of a scenario's first line, such as `raftlab 1`.
pub fn is_version_line<'a>(mut words: impl Iterator<Item = &'a str>) -> bool {
    words.next().is_some_and(|word| word.eq_ignore_ascii_case("raftlab"))
        && words.next().is_some_and(|word| word.parse::<u64>().is_ok())
        && words.next().is_none_or(|word| word.starts_with('#'))
}

/// Whether a character needs no quotes, here or in a shell.
pub(super) fn is_plain(char: char) -> bool {
    char.is_alphanumeric() || "-_.,:/=@%+".contains(char)
}

/// Whether the last character is a backslash that no other one protects.
fn ends_in_escape(text: &str) -> bool {
    text.bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1
}

#[derive(Default)]
struct Splitter {
    statements: Vec<Vec<Word>>,
    words: Vec<Word>,
    word: Option<Word>,
    /// The open quote, with its line and column.
    quote: Option<(char, usize, usize)>,
}

impl Splitter {
    /// Takes the line if it goes on with the shell text above: after a `\`, or behind a `>`.
    fn continue_shell_text(&mut self, number: usize, line: &str) -> bool {
        let Some(word) = self.word.as_mut().filter(|word| word.is_shell_text) else { return false };
        let more = match line.trim_start().strip_prefix('>') {
            Some(more) => more.strip_prefix(' ').unwrap_or(more),
            None if ends_in_escape(&word.text) => line,
            None => {
                self.end_shell_text();
                return false;
            }
        };
        word.text.push('\n');
        word.text.push_str(more);
        word.end = (number, line.chars().count() + 1);
        true
    }

    fn end_shell_text(&mut self) {
        if let Some(mut word) = self.word.take_if(|word| word.is_shell_text) {
            // When printed, a final backslash would join the next statement to this line, so add a
            // line break.
            if ends_in_escape(&word.text) {
                word.text.push('\n');
            }
            self.words.push(word);
            self.statements.push(std::mem::take(&mut self.words));
        }
    }

    /// Whether a prompt could stand here.
    fn is_at_first_word(&self) -> bool {
        match &self.words[..] {
            [lead] => lead.is("check") || lead.is("solution") || lead.is("measure"),
            [lead, _] => lead.is("measure"),
            words => words.is_empty(),
        }
    }

    /// Returns whether the statement continues on the next line.
    fn read_line(&mut self, line: usize, first_column: usize, text: &str) -> bool {
        let mut chars = (first_column..).zip(text.trim_end().chars()).peekable();
        while let Some((column, char)) = chars.next() {
            match (self.quote.map(|(quote, ..)| quote), char) {
                (Some(quote), _) if quote == char => {
                    self.quote = None;
                    self.word_at(line, column);
                }
                (None | Some('"'), '\\') => {
                    let Some(&(_, next)) = chars.peek() else {
                        return true;
                    };
                    let escapes = self.quote.is_none() || matches!(next, '"' | '\\' | '$' | '`');
                    let word = self.word_at(line, column);
                    word.quoted = true;
                    word.text.push(if escapes { next } else { char });
                    if escapes {
                        word.end.1 += 1;
                        chars.next();
                    }
                }
                (None, '"' | '\'') => {
                    self.quote = Some((char, line, column));
                    self.word_at(line, column).quoted = true;
                }
                (None, '%')
                    if self.word.is_some()
                        && self.is_at_first_word()
                        && chars.peek().is_none_or(|(_, next)| next.is_whitespace()) =>
                {
                    self.word_at(line, column).text.push(char);
                    self.words.extend(self.word.take());
                    let rest: String = text.chars().skip(column + 1 - first_column).collect();
                    let (end, rest) = (first_column + text.chars().count(), rest.trim_start());
                    let word = self.word_at(line, end - rest.chars().count());
                    (word.text, word.end.1, word.is_shell_text) = (rest.to_owned(), end, true);
                    return true;
                }
                (None, '#') if self.word.is_none() => break,
                (None, _) if char.is_whitespace() => self.words.extend(self.word.take()),
                (quote, _) => {
                    let is_sign = match quote {
                        None => !is_plain(char),
                        Some(quote) => quote == '"' && matches!(char, '$' | '`'),
                    };
                    let word = self.word_at(line, column);
                    word.signs.extend(is_sign.then_some(word.text.len()));
                    word.text.push(char);
                }
            }
        }
        false
    }

    fn word_at(&mut self, line: usize, column: usize) -> &mut Word {
        let word = self.word.get_or_insert_with(|| Word {
            text: String::new(),
            line,
            column,
            end: (line, column),
            quoted: false,
            is_shell_text: false,
            signs: Vec::new(),
        });
        word.end = (line, column + 1);
        word
    }

    fn end_statement(&mut self) -> Result<(), ParseError> {
        if let Some((quote, line, column)) = self.quote {
            let message = format!("this {quote} is not closed on its line");
            return Err(ParseError::new(line, column, message));
        }
        self.words.extend(self.word.take());
        if !self.words.is_empty() {
            self.statements.push(std::mem::take(&mut self.words));
        }
        Ok(())
    }
}
