//! Finds where a setting's value ends, and whether it is one.

use crate::report::pattern::Pattern;
use crate::report::text::head;

pub(super) const VALUE_BYTES_MAX: usize = 2000;

static VALUE: Pattern = Pattern::new(
    r#"(?x) ^(?: \$\([^)]{0,80}\) | \{\{[^}]{0,80}\}\} | ,\ ?https?: | ,\ \w[\w.-]*=
    | "?\$\{\w+\}"? | [^\s"'\\`] )*"#,
);

/// The value that `text` begins with. It has no space in it.
pub(super) fn value_at(text: &str) -> String {
    let text = text.strip_prefix('[').unwrap_or(text);
    let text = text.strip_prefix(['"', '\'']).unwrap_or(text);
    let value = VALUE.find(head(text, VALUE_BYTES_MAX)).unwrap_or("");
    value.replace(", ", ",").replace('"', "").trim_end_matches([',', ';', ']', '.']).to_owned()
}

/// What stands around a value, and so decides where it ends.
#[derive(Clone, Copy)]
pub(super) enum Bounds {
    /// It is one word among others.
    Word,
    /// It is all the rest of its line, as in YAML.
    Line,
    /// It is the rest of its line in an environment file, and one word in a shell.
    Either,
    /// This quote was opened before the setting's name.
    Quote(char),
}

/// Reads a name or a path, which may contain spaces. The result is empty if it cannot be read
/// whole.
pub(super) fn whole_value_at(text: &str, bounds: Bounds) -> String {
    static PIECES: Pattern = Pattern::new(
        r#"(?x) ^(?: "(?:[^\s",\]][^"]*)?" | '(?:[^\s',\]][^']*)?' | `\w[^`]*` | \\[\ ()]
        | \$\([^)]*\) | \{\{[^}]*\}\} | [^\s"'\\`,;] )*"#,
    );
    static PIECE: Pattern = Pattern::new(r#""[^"]*"|'[^']*'|`[^`]*`|\\."#);
    static NEXT_SETTING: Pattern =
        Pattern::new(r#"\s+(?:-|\#|\(v1:|\\$|["']?\w+=|[\w-]+:\s)|\s*$"#);
    let text = head(text, VALUE_BYTES_MAX);
    let up_to_next =
        |text: &str| NEXT_SETTING.ranges(text).next().map_or(text.len(), |next| next.start);
    if let Bounds::Quote(quote) = bounds
        && !text.starts_with(['"', '\'', '\\'])
        && let Some((inside, _)) = text.split_once(quote)
    {
        return inside[..up_to_next(inside)].trim_end_matches('\\').to_owned();
    }
    let word = PIECES.find(text).unwrap_or("");
    let (rest, end) = (&text[word.len()..], up_to_next(text));
    let is_bare = !word.contains(['"', '\'', '\\']);
    match bounds {
        Bounds::Line if is_bare && end > word.len() => {
            let is_sentence = text[..end].split_whitespace().count() > 3;
            return if is_sentence { String::new() } else { text[..end].to_owned() };
        }
        Bounds::Either if is_bare && end > word.len() && !is_command(rest) => return String::new(),
        _ if word.contains("...") => return String::new(),
        // The value goes on after a backslash, as a Windows path does.
        _ if rest
            .strip_prefix('\\')
            .is_some_and(|rest| rest.starts_with(char::is_alphanumeric)) =>
        {
            return String::new();
        }
        _ if is_bare && !word.contains('`') => return value_at(text),
        _ => {}
    }
    let meaning = |piece: &str| match piece.split_at(1) {
        ("\\", char) => char.to_owned(),
        ("`", command) => format!("$({})", &command[..command.len() - 1]),
        (_, quoted) => quoted[..quoted.len() - 1].to_owned(),
    };
    let closed = word.trim_end_matches([']', '}', ')', '.']);
    PIECE.replace(if closed.ends_with(['"', '\'']) { closed } else { word }, meaning)
}

/// Whether the words after a variable start etcd with it.
fn is_command(words: &str) -> bool {
    let program = words.split_whitespace().next().unwrap_or("");
    ["etcd", "etcd2"].contains(&program.rsplit('/').next().unwrap_or(program))
}
