//! Saves the store now and then, so that a restart need not apply the whole log again.
//!
//! The data and the applied index are one record, which is synced under another name and then
//! renamed. So a crash leaves the old store or the new one, and never a mix of them.

use crate::bug::Bug;
use crate::store::Store;
use crate::{Io, record};
use prost::Message;
use raftlab_sim::{Result, SyncId};

const FILE: &str = "store";
const NEW_FILE: &str = "store.new";
/// Only the bug `applied-index-apart` writes this file.
const INDEX_FILE: &str = "applied";

#[derive(Default)]
pub struct StoreFile {
    /// The applied index of the store that was written last.
    written: u64,
    /// The sync after which the new file takes the old one's place.
    saving: Option<SyncId>,
}

impl StoreFile {
    /// Reads the saved store. Returns `None` if none has been saved yet.
    pub fn load(io: &mut Io) -> Result<Option<Store>> {
        let Some(file) = io.disk().read(FILE) else { return Ok(None) };
        let (bodies, _) = record::decode(&file).map_err(|error| format!("{FILE}: {error}"))?;
        let mut store = Store::decode(*bodies.first().ok_or("the store's file is incomplete")?)?;
        if Bug::AppliedIndexApart.is_on(io) {
            let file = io.disk().read(INDEX_FILE).unwrap_or_default();
            let (indexes, length) = record::decode(&file)?;
            io.disk().truncate(INDEX_FILE, length);
            store.applied = indexes.last().map_or(Ok(store.applied), |last| u64::decode(*last))?;
        }
        Ok(Some(store))
    }

    /// Begins to save the store, if it has changed and the last save has ended.
    pub fn save(&mut self, store: &Store, io: &mut Io) -> Result {
        if self.saving.is_some() || self.written == store.applied {
            return Ok(());
        }
        if Bug::AppliedIndexApart.is_on(io) {
            io.disk().append(INDEX_FILE, &record::encode(&store.applied.encode_to_vec()))?;
            io.sync(INDEX_FILE);
        }
        let file = first_name(io);
        io.disk().remove(file);
        io.disk().append(file, &record::encode(&store.encode_to_vec()))?;
        (self.written, self.saving) = (store.applied, Some(io.sync(file)));
        Ok(())
    }

    pub fn synced(&mut self, sync: SyncId, io: &mut Io) -> Result {
        if self.saving.take_if(|saving| *saving == sync).is_some() {
            let file = first_name(io);
            io.disk().rename(file, FILE)?;
        }
        Ok(())
    }
}

/// The name under which a store is written.
fn first_name(io: &Io) -> &'static str {
    if Bug::StoreWrittenInPlace.is_on(io) { FILE } else { NEW_FILE }
}
