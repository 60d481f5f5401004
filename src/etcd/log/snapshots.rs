//! What a member logs as it takes a Raft snapshot, sends one to a follower, or catches up by one.

use super::Level::{Info, Warning};
use super::{Json, Log, RAFT_LOOP, SERVER};
use crate::etcd::id::Id;
use crate::etcd::version::Change;

const SENDER: &str = "rafthttp/snapshot_sender.go";

impl Log {
    /// `count` is the `--snapshot-count`, and `compacted` the last entry that goes.
    pub(crate) fn saved_snapshot(&mut self, [index, previous, count]: [u64; 3], compacted: u64) {
        let text = format!("start to snapshot (applied: {index}, lastsnap: {previous})");
        self.plain(Info, "etcdserver", &text);
        let fields = [
            ("local-member-applied-index", &index as &dyn Json),
            ("local-member-snapshot-index", &previous),
            ("local-member-snapshot-count", &count),
            ("snapshot-forced", &false),
        ];
        let is_reworded = self.version.has(Change::StartAndStopReworded);
        self.local_record(
            Info,
            SERVER,
            "triggering snapshot",
            &fields[..3 + usize::from(is_reworded)],
        );
        self.plain(Info, "etcdserver", &format!("saved snapshot at index {index}"));
        let message = if is_reworded { "saved snapshot to disk" } else { "saved snapshot" };
        self.record(Info, SERVER, message, &[("snapshot-index", &index)]);
        // etcd logs no compaction if an earlier snapshot has already compacted the log to index 1.
        if !is_reworded && (previous == 0 || compacted > 1) {
            self.plain(Info, "etcdserver", &format!("compacted raft log at {compacted}"));
            self.record(Info, SERVER, "compacted Raft logs", &[("compact-index", &compacted)]);
        }
    }

    pub(crate) fn sending_snapshot(&mut self, peer: Id, index: u64) {
        let member = self.member;
        self.record(Info, SERVER, "sending merged snapshot", &[("from", &member), ("to", &peer)]);
        self.sender_line(
            Info,
            &format!("start to send database snapshot [index: {index}, to {peer}]..."),
        );
        let fields = [("snapshot-index", &index as &dyn Json), ("remote-peer-id", &peer)];
        self.record(Info, SENDER, "sending database snapshot", &fields);
    }

    pub(crate) fn sent_snapshot(&mut self, peer: Id, index: u64, has_arrived: bool) {
        let subject = format!("database snapshot [index: {index}, to: {peer}]");
        let fields = [("snapshot-index", &index as &dyn Json), ("remote-peer-id", &peer)];
        if has_arrived {
            self.sender_line(Info, &format!("{subject} sent out successfully"));
            self.record(Info, SENDER, "sent database snapshot", &fields);
        } else {
            self.sender_line(Warning, &format!("{subject} failed to be sent out"));
            self.record(Warning, SENDER, "failed to send database snapshot", &fields);
        }
    }

    /// etcd 2.3 sends no database.
    fn sender_line(&mut self, level: super::Level, text: &str) {
        if self.version.has(Change::LogsStreams) {
            self.plain(level, "rafthttp", text);
        }
    }

    pub(crate) fn received_snapshot(&mut self, sender: Id, index: u64) {
        let fields = [
            ("remote-snapshot-sender-id", &sender as &dyn Json),
            ("incoming-snapshot-index", &index),
        ];
        let subject = format!("database snapshot [index: {index}, from: {sender}]");
        self.sender_line(
            Info,
            &format!("receiving database snapshot [index:{index}, from {sender}] ..."),
        );
        self.local_record(Info, "rafthttp/http.go", "receiving database snapshot", &fields);
        self.record(Info, "snap/db.go", "saved database snapshot to disk", &[]);
        self.sender_line(Info, &format!("received and saved {subject} successfully"));
        self.local_record(
            Info,
            "rafthttp/http.go",
            "received and saved database snapshot",
            &fields,
        );
    }

    pub(crate) fn applying_snapshot(&mut self, previous: u64, index: u64, term: u64) {
        self.plain(Info, "etcdserver", &format!("raft applied incoming snapshot at index {index}"));
        self.record(
            Info,
            RAFT_LOOP,
            "applied incoming Raft snapshot",
            &[("snapshot-index", &index)],
        );
        self.record(
            Info,
            SERVER,
            "applying snapshot",
            &[
                ("current-snapshot-index", &previous),
                ("incoming-leader-snapshot-index", &index),
                ("incoming-leader-snapshot-term", &term),
            ],
        );
        let has_v2_store = !self.version.has(Change::ExperimentalFlagsRemoved);
        let parts = [
            "lease store",
            "mvcc store",
            "alarm store",
            "auth store",
            "v2 store",
            "cluster configuration",
        ];
        for part in parts.into_iter().filter(|part| has_v2_store || *part != "v2 store") {
            self.record(Info, SERVER, &format!("restoring {part}"), &[]);
            self.record(Info, SERVER, &format!("restored {part}"), &[]);
        }
    }

    pub(crate) fn applied_snapshot(&mut self, index: u64, term: u64) {
        self.record(Info, SERVER, "added peers from new cluster configuration", &[]);
        self.record(
            Info,
            SERVER,
            "applied snapshot",
            &[
                ("current-snapshot-index", &index),
                ("current-applied-index", &index),
                ("incoming-leader-snapshot-index", &index),
                ("incoming-leader-snapshot-term", &term),
            ],
        );
    }
}
