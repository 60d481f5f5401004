//! Every bound on input and work, beside those of the simulation. `docs/limits.md` explains them.

pub use raftlab_sim::limits::*;

/// In the page, where each holds a copy of the simulator.
pub const SEARCH_WORKERS: u64 = 32;
/// All the files of one report together.
pub const REPORT_BYTES: usize = 100 << 20;
pub const REPORT_FILES: usize = 200;
/// A longer line of a report is read in pieces.
pub const REPORT_RECORD_BYTES: usize = 16 << 10;
/// Members that a report's diagnosis and timeline keep apart.
pub const REPORT_MEMBERS: usize = 64;
/// A reproduction of a larger cluster has this many voters.
pub const REPRODUCTION_VOTERS: usize = 9;
pub const TIMELINE_MOMENTS: usize = 2_000;
/// URLs in one flag of `etcd` or `etcdctl`.
pub const ETCD_URLS: usize = NODES;
