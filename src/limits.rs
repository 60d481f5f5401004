//! Every bound on input and work, beside those of the simulation. `docs/limits.md` explains them.

pub use raftlab_sim::limits::*;

/// In the page, where each holds a copy of the simulator.
pub const SEARCH_WORKERS: u64 = 32;
/// Settings that one experiment varies.
pub const MEASURE_SETTINGS: usize = 16;
/// Combinations of their values.
pub const MEASURE_GROUPS: u64 = 1_000;
/// The scenarios of all those groups together, with each `repeat` written out.
pub const MEASURE_BYTES: usize = 16 << 20;
/// Samples that one machine keeps. A run with no `measure` counts as one.
pub const MEASURE_SAMPLES: u64 = 5_000_000;
/// The page's lower limits on the same. It checks an experiment, and draws it, between frames.
pub const PAGE_GROUPS: u64 = 100;
pub const PAGE_GROUP_BYTES: u64 = 1_000_000;
pub const PAGE_SAMPLES: u64 = 500_000;
pub const PAGE_VARIED: u64 = 8;
pub const MEASURE_WORKERS: u64 = 16;
/// What an experiment gets when a link starts it, before it waits for a click.
pub const LINK_WORKERS: u64 = 4;
pub const LINK_SECONDS: u32 = 30;
/// All the files of one report together.
pub const REPORT_BYTES: usize = 100 << 20;
pub const REPORT_FILES: usize = 200;
/// A longer line of a report is read in pieces.
pub const REPORT_RECORD_BYTES: usize = 16 << 10;
/// Members that a report's diagnosis and timeline keep apart.
pub const REPORT_MEMBERS: usize = 64;
/// A reproduction of a larger cluster has this many voters.
pub const REPRODUCTION_VOTERS: usize = 9;
/// A recording of a larger cluster is continued with this many members.
pub const CONTINUED_MEMBERS: usize = 25;
pub const TIMELINE_MOMENTS: usize = 2_000;
/// The JSON of one event of a recording.
pub const EVENT_BYTES: usize = 1 << 20;
/// Tests in the files that are checked together, each of which has a cluster of its own.
pub const RECORDED_TESTS: usize = 10_000;
/// The commands of one attempt at a drill, and the lines of one paste there.
pub const DRILL_COMMANDS: usize = 500;
/// In simulated time: one of those commands, and all of them together.
pub const DRILL_COMMAND_TIME: crate::scenario::Time = crate::scenario::Time::from_secs(300);
pub const DRILL_TIME: crate::scenario::Time = crate::scenario::Time::from_secs(3_600);
/// The work of a command that is typed there, during which the page cannot draw: what its shell
/// handles, in bytes, and the steps of the simulation.
pub const DRILL_COMMAND_WORK_BYTES: u64 = 48 << 20;
pub const DRILL_COMMAND_STEPS: u64 = 100_000;
/// Files and directories on one host of an etcd cluster.
pub const HOST_FILES: usize = 2_000;
/// A path on such a host.
pub const PATH_BYTES: usize = 512;
/// What `etcd --config-file` reads: its size, its nesting, and the items of one list or merge.
pub const CONFIG_FILE_BYTES: usize = 64 << 10;
pub const CONFIG_FILE_DEPTH: usize = 32;
pub const CONFIG_FILE_ITEMS: usize = 256;
/// URLs in one flag of `etcd` or `etcdctl`.
pub const ETCD_URLS: usize = NODES;
/// The text files of one such host, all together.
pub const HOST_TEXT_BYTES: u64 = 16 << 20;
/// What `journalctl` has of one host. The oldest lines go first.
pub const JOURNAL_BYTES: usize = 1 << 20;

/// The text of one `N%` line, with the lines that continue it, or of a script that it reads.
pub const SHELL_LINE_BYTES: usize = 64 << 10;
/// Commands, substitutions, brackets and calls of functions inside each other.
pub const SHELL_DEPTH: usize = 32;
/// Commands that one line runs.
pub const SHELL_COMMANDS: usize = 100_000;
pub const SHELL_LINE_TIME: crate::scenario::Time = crate::scenario::Time::from_secs(3_600);
/// One word, one pipe, or what one program reads or prints.
pub const SHELL_TEXT_BYTES: usize = 16 << 20;
/// What one line shows on the terminal.
pub const SHELL_OUTPUT_BYTES: usize = 4 << 20;
/// Bytes that one line handles. One that is costly to handle counts several times.
pub const SHELL_WORK_BYTES: u64 = 512 << 20;
/// The same, over all the lines of a run.
pub const SHELL_RUN_WORK_BYTES: u64 = 4 << 30;
/// Variables, aliases and functions of one shell.
pub const SHELL_NAMES: usize = 1_000;
pub const SHELL_PATTERN_BYTES: usize = 4_096;
/// What the braces of one word, such as `{1..100}`, are written out to.
pub const SHELL_BRACE_CHARS: usize = 1_000_000;
