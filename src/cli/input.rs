//! Reads what a command is given: a file, standard input, or a share link.

use super::output;
use raftlab::limits;
use raftlab::scenario::link::Link;
use raftlab::scenario::{self, ParseError, Scenario, Warning, words};
use std::io::Read;
use std::path::Path;

/// Where `raftlab serve` puts the page unless it is told otherwise.
pub const USUAL_BASE: &str = "http://127.0.0.1:8080/";

/// Removes a URL's `#` part. A `--base` that was copied from the address bar may still have another
/// run's link there.
pub fn without_fragment(url: &str) -> &str {
    url.split_once('#').map_or(url, |(page, _)| page)
}

/// `-` stands for standard input or standard output.
pub fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Whether the name begins with a dot, like `.git`, or the `._a.raft` and `.#a.raft` that macOS and
/// Emacs leave beside `a.raft`.
pub fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

pub fn open(path: &Path) -> std::io::Result<Box<dyn Read>> {
    Ok(if is_dash(path) {
        Box::new(std::io::stdin())
    } else {
        Box::new(std::fs::File::open(path)?)
    })
}

/// Reads at most one byte more than `limit`, so that the caller can refuse an endless input.
pub fn read(path: &Path, limit: usize) -> Result<Vec<u8>, String> {
    let cannot = |error: std::io::Error| format!("cannot read {}: {error}", path.display());
    let source = open(path).map_err(cannot)?;
    let mut bytes = Vec::new();
    source.take(limit as u64 + 1).read_to_end(&mut bytes).map_err(cannot)?;
    Ok(bytes)
}

/// A scenario's text, and where it came from.
pub struct Source {
    pub name: String,
    pub text: String,
    /// The digest that the run had where the link was made.
    pub digest: Option<String>,
}

impl Source {
    pub fn open(argument: impl AsRef<Path>) -> Result<Source, String> {
        let path = argument.as_ref();
        if let Some(source) = path.to_str().filter(|_| !path.exists()).and_then(Source::linked) {
            return source;
        }
        // Allow twice the limit, because a file in UTF-16 has twice the bytes.
        let bytes = read(path, 2 * limits::SCENARIO_BYTES + 2)?;
        let (text, garbled) = scenario::decode_checked(&bytes);
        if let Some(source) = Source::linked(&text).filter(|_| !scenario::is_scenario(&text)) {
            return source;
        }
        let name = if is_dash(path) { "standard input".into() } else { path.to_string_lossy() };
        let source = Source { name: name.into_owned(), text: text.into_owned(), digest: None };
        match garbled {
            // A text that is too long was cut, perhaps within a character. `parse` refuses it.
            Some(error) if source.text.len() <= limits::SCENARIO_BYTES => {
                Err(source.point_at(&error))
            }
            _ => Ok(source),
        }
    }

    /// Reads the scenario in a link. `None` if this is not a link to a run or an experiment.
    fn linked(url: &str) -> Option<Result<Source, String>> {
        let read = match Link::parse(url) {
            Some(link) => link.map(|it| (it.text, Some(it.digest).filter(|it| !it.is_empty()))),
            None => raftlab::measure::link::parse(url)?.map(|text| (text, None)),
        };
        let source = |(text, digest)| Source { name: "the link".to_owned(), text, digest };
        Some(read.map(source).map_err(|error| error.to_string()))
    }

    /// Parses the scenario, and prints its first warnings on standard error.
    pub fn parse(&self) -> Result<Scenario, String> {
        const SHOWN: usize = 20;
        let scenario = raftlab::scenario::parse_with_shell(&self.text)
            .map_err(|error| self.point_at(&error))?;
        let warnings = self.warnings();
        for warning in warnings.iter().take(SHOWN) {
            output::eprint(&format!("warning: {}, {warning}", self.name));
        }
        if warnings.len() > SHOWN {
            output::eprint(&format!(
                "warning: {} more, which --json lists.",
                warnings.len() - SHOWN
            ));
        }
        Ok(scenario)
    }

    pub fn warnings(&self) -> Vec<Warning> {
        scenario::warnings(&self.text)
    }

    /// The error, with its line and a mark under the place.
    pub fn point_at(&self, error: &ParseError) -> String {
        const SHOWN: usize = 100;
        let skipped = error.column.saturating_sub(SHOWN / 2);
        let skipped = if error.column > SHOWN { skipped } else { 0 };
        let line = words::lines(&self.text).nth(error.line - 1).unwrap_or_default();
        let line: String = line.chars().skip(skipped).take(SHOWN).collect();
        let (line, indent) = (line.replace('\t', " "), error.column - 1 - skipped);
        format!("{}, {error}\n  {line}\n  {:indent$}^", self.name, "")
    }
}
