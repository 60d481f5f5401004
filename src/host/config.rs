//! The settings of the built-in host's own, and the `raft::Config` that they make.

use super::Mistake;
use raft::{NO_LIMIT, ReadOnlyOption};
use raftlab_sim::world::Tuning;
use raftlab_sim::{HostSetting, Reads, Settings, limits};

const PRIORITY: &str = "priority";
const MIN_ELECTION_TICK: &str = "min-election-tick";
const MAX_ELECTION_TICK: &str = "max-election-tick";
const MAX_SIZE_PER_MSG: &str = "max-size-per-msg";
const MAX_UNCOMMITTED_SIZE: &str = "max-uncommitted-size";
const MAX_COMMITTED_SIZE_PER_READY: &str = "max-committed-size-per-ready";
const SKIP_BCAST_COMMIT: &str = "skip-bcast-commit";
const BATCH_APPEND: &str = "batch-append";
const COMMIT_GROUP: &str = "commit-group";
pub(super) const SNAPSHOT_REPORTS: &str = "snapshot-reports";

/// etcd's limit for one append.
pub(super) const BATCH_BYTES: u64 = 1 << 20;
/// raft-rs keeps one of the sizes in a `usize`, which has 32 bits in wasm.
const MOST_BYTES: i64 = 1 << 30;
const MOST_TICKS: i64 = 2 * limits::ELECTION_TICKS as i64;
/// The data of a write's entry.
const WRITE_BYTES: u64 = 4;
/// Such an entry with its term and its index, as raft-rs counts it.
const ENCODED_WRITE_BYTES: u64 = 12;

pub(super) const SETTINGS: &[HostSetting] = &[
    Mistake::SETTING,
    HostSetting::integer(PRIORITY, i32::MIN as i64, i32::MAX as i64),
    HostSetting::integer(MIN_ELECTION_TICK, 2, MOST_TICKS),
    HostSetting::integer(MAX_ELECTION_TICK, 3, MOST_TICKS),
    HostSetting::integer(MAX_SIZE_PER_MSG, 0, MOST_BYTES),
    HostSetting::integer(MAX_UNCOMMITTED_SIZE, 0, MOST_BYTES),
    HostSetting::integer(MAX_COMMITTED_SIZE_PER_READY, 0, MOST_BYTES),
    HostSetting::switch(SKIP_BCAST_COMMIT, false),
    HostSetting::switch(BATCH_APPEND, false),
    HostSetting::integer(COMMIT_GROUP, 1, limits::NODES as i64),
    HostSetting::switch(SNAPSHOT_REPORTS, true),
];

fn integer(settings: &Settings, name: &str) -> Option<i64> {
    settings.get(name)?.parse().ok()
}

fn unsigned(settings: &Settings, name: &str) -> Option<u64> {
    integer(settings, name).map(i64::cast_unsigned)
}

pub(super) fn commit_group(settings: &Settings) -> Option<u64> {
    unsigned(settings, COMMIT_GROUP)
}

/// raft-rs does not see `set entry-size`, so its limit shrinks until about as many writes fit into
/// one append as would at that size.
fn batch_bytes(settings: &Settings) -> u64 {
    let writes = BATCH_BYTES / settings.entry_size.0.max(1);
    if settings.batching { BATCH_BYTES.min(writes * ENCODED_WRITE_BYTES) } else { 0 }
}

/// All but the ID and the applied index. etcd has none of the settings above, and gets defaults.
pub(super) fn raft_config(settings: &Settings, tuning: Tuning) -> raft::Config {
    let number = |name, default| unsigned(settings, name).unwrap_or(default);
    let is_on = |name| settings.get(name) == Some("on");
    // An etcd member has its own timeout, from its flags.
    let usual_end = match settings.longest_election_timeout {
        Some(_) => settings.election_tick_range().end,
        None => 2 * tuning.election_ticks,
    };
    raft::Config {
        heartbeat_tick: tuning.heartbeat_ticks.max(1) as usize,
        election_tick: tuning.election_ticks as usize,
        min_election_tick: number(MIN_ELECTION_TICK, tuning.election_ticks) as usize,
        max_election_tick: number(MAX_ELECTION_TICK, usual_end) as usize,
        pre_vote: tuning.pre_vote,
        check_quorum: tuning.check_quorum,
        priority: integer(settings, PRIORITY).unwrap_or(0),
        max_size_per_msg: number(MAX_SIZE_PER_MSG, batch_bytes(settings)),
        max_uncommitted_size: number(MAX_UNCOMMITTED_SIZE, NO_LIMIT),
        max_committed_size_per_ready: number(MAX_COMMITTED_SIZE_PER_READY, NO_LIMIT),
        max_inflight_msgs: settings.inflight as usize,
        skip_bcast_commit: is_on(SKIP_BCAST_COMMIT),
        batch_append: is_on(BATCH_APPEND),
        read_only_option: match settings.reads {
            Reads::Lease if tuning.check_quorum => ReadOnlyOption::LeaseBased,
            _ => ReadOnlyOption::Safe,
        },
        ..raft::Config::default()
    }
}

/// What the status and the story must know of one node's settings.
pub(super) fn tuning(settings: &Settings) -> Tuning {
    let mut tuning = Tuning::of(settings);
    let config = raft_config(settings, tuning);
    tuning.priority = config.priority as i32;
    tuning.has_small_appends = config.max_size_per_msg < BATCH_BYTES;
    tuning.commits_by_groups = commit_group(settings).is_some();
    // raft-rs always accepts one uncommitted entry, however large it is.
    tuning.max_uncommitted_writes =
        unsigned(settings, MAX_UNCOMMITTED_SIZE).map(|size| (size / WRITE_BYTES).max(1) as u32);
    tuning
}

/// What `raft::Config::validate` would refuse, and the settings to blame.
pub(super) fn conflict(settings: &Settings) -> Option<(String, [&'static str; 2])> {
    let config = raft_config(settings, Tuning::of(settings));
    let given_or = |name, source| if settings.get(name).is_some() { name } else { source };
    let (least, min, max) =
        (config.election_tick, config.min_election_tick, config.max_election_tick);
    let (quota, append) = (config.max_uncommitted_size, config.max_size_per_msg);
    Some(if min < least {
        let rule =
            format!("{MIN_ELECTION_TICK} must be at least the election timeout of {least} ticks");
        (rule, [MIN_ELECTION_TICK, "election-timeout"])
    } else if min >= max {
        let rule =
            format!("{MIN_ELECTION_TICK} ({min}) must be less than {MAX_ELECTION_TICK} ({max})");
        (rule, [MAX_ELECTION_TICK, MIN_ELECTION_TICK].map(|it| given_or(it, "election-timeout")))
    } else if quota < append {
        let rule = format!(
            "{MAX_UNCOMMITTED_SIZE} ({quota}) must be at least {MAX_SIZE_PER_MSG} ({append})"
        );
        (rule, [MAX_UNCOMMITTED_SIZE, given_or(MAX_SIZE_PER_MSG, "batching")])
    } else {
        return None;
    })
}
