//! What a search has found in a host, and how a failing test prints it.

use super::saving::Saved;
use std::fmt;
use std::path::Path;

/// A bug that a search has found. Its `Display` is the whole report.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Found {
    /// The property that was violated, such as `election-safety`, or else `panic`, `no-progress`,
    /// `always`, `loop` or `non-determinism`.
    pub kind: String,
    /// The number of the first run that showed it, counted from 1.
    pub run: u64,
    /// What went wrong, and on which node.
    pub message: String,
    /// A scenario that shows it. It is shrunk, unless the host loops or is not deterministic.
    pub scenario: String,
    /// How many statements that scenario has after its header.
    pub statements: usize,
    /// What happens in that scenario, with the time of each line in seconds.
    pub story: String,
    /// The name of the host's type, for the `replay` test that the report prints.
    pub(super) host: &'static str,
    pub(super) saved: Option<Saved>,
}

impl Found {
    /// The file with a recording of the failing run, which Raftlab's page plays and
    /// `raftlab check` reads. It lies in the folder that the environment variable
    /// `RAFTLAB_RECORDINGS` names, or else in `raftlab-recordings` under Cargo's `target/debug` or
    /// `target/release`. `None` if it could not be written, and then the report says why.
    pub fn recording(&self) -> Option<&Path> {
        self.saved.as_ref()?.path()
    }
}

impl fmt::Display for Found {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Found { kind, run, message, scenario, story, host, .. } = self;
        writeln!(f, "Run {run} found a bug ({kind}): {message}")?;
        if !story.is_empty() {
            writeln!(f, "\nThe story:\n\n{story}")?;
        }
        if let Some(saved) = &self.saved {
            writeln!(f, "\n{saved}")?;
        }
        // Use more `#`s than the scenario has in a row, so that its text cannot end the raw string.
        let longest = scenario.split(|char| char != '#').map(str::len).max().unwrap_or(0);
        let fence = "#".repeat(longest + 1);
        write!(
            f,
            "\nTo replay it, and to keep it as a regression test:\n\n\
             #[test]\nfn replay() {{\n    raftlab_sim::replay::<{host}>(r{fence}\"\n{scenario}\"{fence});\n}}"
        )
    }
}
