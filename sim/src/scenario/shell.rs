//! Finds what a shell would act on in a command, and a simulated host would take as plain text.

use super::words::Word;

/// Each stands before any that it begins with.
const OPERATORS: [&str; 18] = [
    "&&", "||", "|&", "&>", ">&", "<<<", "<<", ">>", "<(", ">(", "$(", "|", "&", ";", "<", ">",
    "(", ")",
];

/// The first unquoted operator, such as `&&`, `|` or `>`. A last word of `&` does not count.
pub fn first_operator(words: &[Word]) -> Option<&'static str> {
    let words = match words {
        [command @ .., last] if last.text == "&" => command,
        _ => words,
    };
    let mut signs = words.iter().flat_map(Word::signs);
    signs.find_map(|(_, rest)| OPERATORS.into_iter().find(|operator| rest.starts_with(operator)))
}

/// The first text that a shell would replace, such as `$HOME`, and what it would stand for.
pub fn first_expansion(words: &[Word]) -> Option<(String, &'static str)> {
    words.iter().find_map(|word| {
        // Found once, so that a word with many opening brackets takes no longer than any other.
        let last = |wanted| {
            let mut signs = word.signs().filter(|(_, rest)| rest.starts_with(wanted));
            signs.next_back().map_or(0, |(before, _)| before.len())
        };
        let (last_brace, last_bracket) = (last('}'), last(']'));
        let last_separator = word.text[..last_brace].rfind(',').max(word.text.rfind(".."));
        word.signs().find_map(|(before, rest)| {
            let at = before.len();
            let (sign, after) = rest.split_at_checked(1)?;
            let meaning = match sign {
                "$" => return variable(after).map(|name| (format!("${name}"), "a variable")),
                "`" => "a command's output",
                "*" | "?" => "file names",
                // An IPv6 address in a URL matches no file, so a shell leaves it alone.
                "[" if at < last_bracket && !before.ends_with("//") => "file names",
                "{" if at < last_brace && Some(at) < last_separator => "a list of words",
                "~" if before.is_empty() || before.ends_with('=') => "a home folder",
                "!" if !after.is_empty() && !after.starts_with('=') => "an earlier command",
                _ => return None,
            };
            Some((sign.to_owned(), meaning))
        })
    })
}

/// The variable at the start of what follows a `$`.
fn variable(text: &str) -> Option<&str> {
    let length = if text.starts_with('{') {
        text.find('}').map_or(1, |end| end + 1)
    } else if text.starts_with(['@', '*', '#', '?', '-', '$', '!']) {
        1
    } else {
        text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count()
    };
    (length > 0).then(|| &text[..length])
}
