//! A disk that takes time to sync, and loses in a crash what it has not synced.

use super::storage::Storage;
use crate::scenario::Time;
use raft::prelude::{Entry, HardState, Snapshot};
use std::collections::VecDeque;

#[derive(Default)]
pub(super) struct Disk {
    pub synced: Storage,
    unsynced: VecDeque<Write>,
    /// How many of those somebody waits for. Nobody waits for a new commit index alone.
    awaited: usize,
}

pub(super) struct Write {
    pub due: Time,
    pub awaited: bool,
    pub hard_state: Option<HardState>,
    pub snapshot: Option<Box<Snapshot>>,
    pub entries: Vec<Entry>,
}

impl Disk {
    pub fn holding(synced: Storage) -> Disk {
        Disk { synced, ..Disk::default() }
    }

    pub fn is_busy(&self) -> bool {
        self.awaited > 0
    }

    /// When all that has been written will be synced.
    pub fn synced_at(&self) -> Time {
        self.unsynced.back().map_or(Time::ZERO, |last| last.due)
    }

    /// Returns when the write will be synced: writes never overtake each other.
    pub fn write(&mut self, now: Time, mut write: Write) -> Time {
        self.sync_unawaited(now);
        write.due = write.due.max(self.synced_at());
        let due = write.due;
        self.awaited += usize::from(write.awaited);
        self.unsynced.push_back(write);
        due
    }

    /// Syncs up to and including the oldest awaited write.
    pub fn sync_next(&mut self) {
        while self.sync_if(|_| true) == Some(false) {}
    }

    pub fn sync_all(&mut self) {
        while self.sync_if(|_| true).is_some() {}
    }

    pub fn lose_power(&mut self, now: Time) {
        self.sync_unawaited(now);
        self.unsynced.clear();
        self.awaited = 0;
    }

    /// Writes that nobody waits for have no event of their own, and catch up here.
    fn sync_unawaited(&mut self, now: Time) {
        while self.sync_if(|write| !write.awaited && write.due <= now).is_some() {}
    }

    /// Syncs the oldest write if it qualifies, and tells whether it was awaited.
    fn sync_if(&mut self, qualifies: impl FnOnce(&mut Write) -> bool) -> Option<bool> {
        let write = self.unsynced.pop_front_if(qualifies)?;
        if let Some(snapshot) = write.snapshot {
            self.synced.install(*snapshot);
        }
        write.entries.into_iter().for_each(|entry| self.synced.append(entry));
        if let Some(hard_state) = write.hard_state {
            (self.synced.hard_state.term, self.synced.hard_state.vote) =
                (hard_state.term, hard_state.vote);
            self.synced.set_commit(hard_state.commit);
        }
        self.awaited -= usize::from(write.awaited);
        Some(write.awaited)
    }
}
