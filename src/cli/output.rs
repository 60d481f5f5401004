//! Prints to standard output and standard error. Unlike `println!`, nothing here panics.

use super::input;
use indicatif::{ProgressBar, ProgressStyle};
use std::io::{ErrorKind, Write};
use std::path::Path;

/// XML 1.0 forbids these two characters, as it forbids most control characters.
pub const NONCHARACTERS: [char; 2] = ['\u{fffe}', '\u{ffff}'];

/// Replaces control characters, so that a user's text cannot control the terminal.
pub fn harmless(text: &str) -> String {
    text.replace(|char: char| steers(char) && !matches!(char, '\n' | '\t'), "\u{fffd}")
}

/// Control characters, and those that make a terminal show the text after them in another order.
fn steers(char: char) -> bool {
    char.is_control() || matches!(char, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Prints a command's result. It is no error if the reader closes the pipe early, as `head` does.
pub fn print(text: &str) -> Result<(), String> {
    print_exactly(&format!("{}\n", harmless(text.trim_end_matches('\n'))))
}

/// Prints a file's contents, which must arrive unchanged wherever they are redirected.
pub fn print_exactly(text: &str) -> Result<(), String> {
    let mut stdout = std::io::stdout();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(format!("cannot write to standard output: {error}"))
        }
        _ => Ok(()),
    }
}

pub fn print_json(value: &impl serde::Serialize) -> Result<(), String> {
    print(&serde_json::to_string_pretty(value).map_err(|error| error.to_string())?)
}

/// Prints a line on standard error. If that fails, there is nowhere left to say so.
pub fn eprint(text: &str) {
    let _ = writeln!(std::io::stderr(), "{}", harmless(text));
}

pub fn eprint_all(lines: impl IntoIterator<Item = String>) {
    lines.into_iter().for_each(|line| eprint(&line));
}

/// A progress bar. It is drawn on standard error, and only if that is a terminal.
pub fn bar_of_runs(runs: u64) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{bar:30} {human_pos} of {human_len} runs, {eta} left {msg}");
    ProgressBar::new(runs).with_style(style.expect("a valid template"))
}

/// Overwrites the terminal's current line, on standard error. An empty text clears it.
pub fn show_progress(text: &str) {
    let _ = write!(std::io::stderr(), "{text:40}\r");
}

/// A heading and its indented lines, or nothing if there are none.
pub fn section(heading: &str, lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let lines: String = lines.into_iter().map(|line| format!("  {}\n", line.as_ref())).collect();
    if lines.is_empty() { lines } else { format!("{heading}\n{lines}\n") }
}

/// Quotes a path as one printable shell word, which no command will mistake for an option.
pub fn shell_word(path: &Path) -> String {
    let is_like_option = path.to_string_lossy().starts_with('-') && !input::is_dash(path);
    let path = if is_like_option { &Path::new(".").join(path) } else { path };
    let is_unprintable = |char: char| steers(char) || NONCHARACTERS.contains(&char);
    let printable = path.to_str().filter(|text| !text.contains(is_unprintable));
    if let Some(word) = printable.and_then(|text| shlex::try_quote(text).ok()) {
        word.into_owned()
    } else {
        format!("$'{}'", path.as_os_str().as_encoded_bytes().escape_ascii())
    }
}
