//! The built-in host: a key-value store around raft-rs, which can make deliberate mistakes.
//!
//! [`Replica`] is the part that any host of raft-rs needs, and the model of etcd uses it too.

mod applied_calls;
mod apply;
mod builtin;
mod config;
pub(crate) mod logger;
mod mistake;
mod profile;
mod replica;
mod requests;
mod shared_entries;
mod statements;
mod storage;
mod store;
pub(crate) mod wal;
pub(crate) mod wire;

pub use builtin::Builtin;
pub use mistake::Mistake;

pub(crate) use applied_calls::AppliedCalls;
pub(crate) use profile::{PROFILE, behavior};
pub(crate) use replica::{Application, Identity, Replica, report_storage};
pub(crate) use storage::Storage;

/// What the built-in host and the model of etcd run.
pub const LIBRARY: &str = "raft-rs 0.7";
