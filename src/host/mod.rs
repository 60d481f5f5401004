//! The built-in host around raft-rs.

mod mistake;
mod profile;

pub use mistake::Mistake;
pub(crate) use profile::{PROFILE, behavior};

/// What every node runs.
pub const LIBRARY: &str = "raft-rs 0.7";
