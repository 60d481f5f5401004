//! The bugs that a scenario can switch on. Search the source for `Bug::` to see what each does.

use crate::Io;
use raftlab_sim::HostSetting;

/// What `set bug NAME` accepts.
pub const BUGS: [&str; 8] = [
    "answer-before-sync",
    "commit-before-entries",
    "torn-record-accepted",
    "applied-index-apart",
    "sync-retried",
    "read-without-quorum",
    "snapshot-without-members",
    "store-written-in-place",
];

pub const SETTING: HostSetting = HostSetting::one_of("bug", "the name of a bug", &BUGS).mistake();

/// The variants must be in the same order as the names in [`BUGS`].
#[derive(Clone, Copy)]
pub enum Bug {
    AnswerBeforeSync,
    CommitBeforeEntries,
    TornRecordAccepted,
    AppliedIndexApart,
    SyncRetried,
    ReadWithoutQuorum,
    SnapshotWithoutMembers,
    StoreWrittenInPlace,
}

impl Bug {
    pub fn is_on(self, io: &Io) -> bool {
        io.settings().get("bug") == Some(BUGS[self as usize])
    }
}
