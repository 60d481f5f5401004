//! A Raft with no library, as a student would write it. docs/own-raft.md is its tutorial.

// The `raftlab` crate ships these same files, where `set raft figure-2` selects it.
#[path = "../../../src/figure2/mod.rs"]
mod figure2;

pub use figure2::Figure2;
