//! What a member logs as it hands over the lead and stops.

use std::time::Duration;

use super::Level::{Error, Info, Notice, Warning};
use super::{Log, SERVER};
use crate::etcd::go;
use crate::etcd::id::Id;
use crate::etcd::version::Change;

pub(crate) const REMOVED: &str = "the member has been permanently removed from the cluster";

impl Log {
    pub(crate) fn publish_aborted(&mut self) {
        self.plain(Error, "etcdserver", "publish error: etcdserver: request cancelled");
        self.plain(Info, "etcdserver", "aborting publish because server is stopped");
        self.local_record(
            Warning,
            SERVER,
            &format!(
                "stopped publish because server is {}",
                self.version.pick(Change::StartAndStopReworded, "stopped", "stopping")
            ),
            &[("error", &"etcdserver: server stopped")],
        );
    }

    pub(crate) fn terminated(&mut self) {
        self.plain(Notice, "pkg/osutil", "received terminated signal, shutting down...");
        self.record(
            Info,
            "osutil/interrupt_unix.go",
            "received signal; shutting down",
            &[("signal", &"terminated")],
        );
    }

    pub(crate) fn transfer_skipped(&mut self, is_leader: bool) {
        let (text, message) = if is_leader {
            let text = self.version.pick(
                Change::Learners,
                "for single member cluster",
                "for single voting member cluster",
            );
            (text, "skipped leadership transfer for single voting member cluster")
        } else {
            (
                "for stopping non-leader member",
                "skipped leadership transfer; local server is not leader",
            )
        };
        self.plain(Info, "etcdserver", &format!("skipped leadership transfer {text}"));
        self.local_record(Info, SERVER, message, &[]);
    }

    pub(crate) fn transfer_starting(&mut self, transferee: Id) {
        let own = self.member;
        self.plain(
            Info,
            "etcdserver",
            &format!("{own} starts leadership transfer from {own} to {transferee}"),
        );
        self.local_record(
            Info,
            SERVER,
            "leadership transfer starting",
            &[("current-leader-member-id", &own), ("transferee-member-id", &transferee)],
        );
    }

    pub(crate) fn transfer_finished(&mut self, transferee: Id, took: Duration) {
        let own = self.member;
        self.plain(
            Info,
            "etcdserver",
            &format!(
                "{own} finished leadership transfer from {own} to {transferee} (took {})",
                go::duration(took)
            ),
        );
        self.local_record(
            Info,
            SERVER,
            "leadership transfer finished",
            &[
                ("old-leader-member-id", &own),
                ("new-leader-member-id", &transferee),
                ("took", &took),
            ],
        );
    }

    pub(crate) fn transfer_failed(&mut self, error: &str) {
        self.plain(
            Warning,
            "etcdserver",
            &format!("{} failed to transfer leadership ({error})", self.member),
        );
        self.local_record(Warning, SERVER, "leadership transfer failed", &[("error", &error)]);
    }

    /// etcd takes its own removal for a normal stop.
    pub(crate) fn removed(&mut self) -> u8 {
        self.plain(Error, "etcdserver", REMOVED);
        self.plain(Info, "etcdserver", "the data-dir used by this member must be removed.");
        self.record(Warning, SERVER, "server error", &[("error", &REMOVED)]);
        self.record(Warning, SERVER, "data-dir used by this member must be removed", &[]);
        self.exit(0, REMOVED)
    }
}
