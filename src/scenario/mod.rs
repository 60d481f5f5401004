//! The scenario language with Raftlab's own hosts in it, and scenarios as files and links.

mod file;
pub mod link;

pub use file::{decode, decode_checked, is_scenario};
pub use raftlab_sim::scenario::*;

const DIALECT: Dialect = &[&crate::host::PROFILE, &crate::etcd::PROFILE];

pub fn parse(text: &str) -> Result<Scenario, ParseError> {
    Scenario::parse(text, DIALECT)
}

/// In the order of their lines. A text that is no valid scenario has an error instead.
pub fn warnings(text: &str) -> Vec<Warning> {
    raftlab_sim::scenario::warnings(text, DIALECT)
}

/// The words that may follow `line`, which is the start of a statement somewhere in `text`.
pub fn completions(text: &str, line: &str) -> Vec<String> {
    raftlab_sim::scenario::completions(text, line, DIALECT)
}
