//! The log and the store in memory, as raft-rs reads them.

use crate::store::Store;
use crate::wal::Batch;
use prost::Message as _;
use raft::prelude::{ConfState, Entry, HardState, Snapshot};
use raft::{Error, GetEntriesContext, RaftState, Storage as _, StorageError};
use raftlab_sim::Result;

#[derive(Default)]
pub struct Storage {
    pub hard_state: HardState,
    pub store: Store,
    /// The index and term of the last entry that a snapshot has replaced.
    pub compacted: (u64, u64),
    entries: Vec<Entry>,
}

impl Storage {
    /// Rebuilds the storage at a start. If no store was saved, it begins with the cluster's `first`
    /// members.
    pub fn recover(batches: Vec<Batch>, saved: Option<Store>, first: ConfState) -> Result<Storage> {
        let store = saved.unwrap_or(Store { members: first, ..Store::default() });
        let mut storage = Storage { store, ..Storage::default() };
        for batch in batches {
            storage.add(batch)?;
        }
        // A change of only the commit index is not synced, so the saved store may be ahead of it.
        storage.hard_state.commit = storage.hard_state.commit.max(storage.store.applied);
        Ok(storage)
    }

    /// Updates the log in memory with a batch that has been written to the write-ahead log.
    pub fn add(&mut self, batch: Batch) -> Result {
        self.hard_state = batch.hard_state;
        if let Some(snapshot) = batch.snapshot {
            self.compacted = (snapshot.get_metadata().index, snapshot.get_metadata().term);
            self.entries.clear();
            if self.compacted.0 > self.store.applied {
                self.store = Store::decode(snapshot.get_data())?;
            }
        }
        if let Some(first) = batch.entries.first() {
            let kept = self.position(first.index).filter(|kept| *kept <= self.entries.len());
            self.entries.truncate(kept.ok_or("the log has a gap")?);
            self.entries.extend(batch.entries);
        }
        Ok(())
    }

    /// The batch that replaces all applied entries with a snapshot.
    pub fn compaction(&self) -> Result<Batch> {
        let unapplied = self.entries.iter().filter(|entry| entry.index > self.store.applied);
        Ok(Batch {
            hard_state: self.hard_state.clone(),
            snapshot: Some(self.store.snapshot(self.term(self.store.applied)?)),
            entries: unapplied.cloned().collect(),
        })
    }

    pub fn entry(&self, index: u64) -> Option<&Entry> {
        self.entries.get(self.position(index)?)
    }

    fn position(&self, index: u64) -> Option<usize> {
        index.checked_sub(self.compacted.0 + 1).map(|position| position as usize)
    }
}

impl raft::Storage for Storage {
    fn initial_state(&self) -> raft::Result<RaftState> {
        Ok(RaftState::new(self.hard_state.clone(), self.store.members.clone()))
    }

    fn entries(
        &self,
        low: u64,
        high: u64,
        max_size: impl Into<Option<u64>>,
        _: GetEntriesContext,
    ) -> raft::Result<Vec<Entry>> {
        let start = self.position(low).ok_or(Error::Store(StorageError::Compacted))?;
        let entries = self.entries.get(start..start + (high - low) as usize);
        let mut entries = entries.ok_or(Error::Store(StorageError::Unavailable))?.to_vec();
        raft::util::limit_size(&mut entries, max_size.into());
        Ok(entries)
    }

    fn term(&self, index: u64) -> raft::Result<u64> {
        match self.entry(index) {
            Some(entry) => Ok(entry.term),
            None if index == self.compacted.0 => Ok(self.compacted.1),
            None if index < self.compacted.0 => Err(Error::Store(StorageError::Compacted)),
            None => Err(Error::Store(StorageError::Unavailable)),
        }
    }

    fn first_index(&self) -> raft::Result<u64> {
        Ok(self.compacted.0 + 1)
    }

    fn last_index(&self) -> raft::Result<u64> {
        Ok(self.compacted.0 + self.entries.len() as u64)
    }

    /// Always takes a new snapshot. An older one may not list the recipient as a member, and
    /// raft-rs would then refuse it.
    fn snapshot(&self, _request_index: u64, _to: u64) -> raft::Result<Snapshot> {
        Ok(self.store.snapshot(self.term(self.store.applied)?))
    }
}
