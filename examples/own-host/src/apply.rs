//! Applies committed entries to the store, answers their clients, and compacts the log.

use crate::store::Put;
use crate::{Io, Server};
use prost::Message as _;
use raft::prelude::{ConfChange, Entry, EntryType};
use raft::{INVALID_ID, StateRole};
use raftlab_sim::{CallId, Reply, Result};

impl Server {
    pub(crate) fn apply(&mut self, committed: Vec<Entry>, io: &mut Io) -> Result {
        for entry in committed {
            if entry.get_entry_type() == EntryType::EntryConfChange {
                self.change_members(&ConfChange::decode(entry.get_data())?, io);
            } else if !entry.data.is_empty() {
                let Put { call, key, value } = Put::decode(entry.get_data())?;
                self.raw.mut_store().store.values.insert(key, value);
                io.reply(call, Reply::Done);
            }
            self.raw.mut_store().store.applied = entry.index;
            self.raw.advance_apply_to(entry.index);
        }
        self.compact(io.settings().snapshot_count, io)
    }

    fn change_members(&mut self, change: &ConfChange, io: &mut Io) {
        let call = change.id as CallId;
        // Every node refuses the same changes, such as one that would leave no voter.
        let Ok(members) = self.raw.apply_conf_change(change) else {
            return io.reply(call, Reply::Refused);
        };
        self.raw.mut_store().store.members = members;
        io.reply(call, Reply::Done);
        // raft-rs lets a leader that is no longer a voter go on leading, and then panics at its
        // next commit. So step down here.
        let raft = &mut self.raw.raft;
        if !raft.promotable() && raft.state != StateRole::Follower {
            raft.become_follower(raft.term, INVALID_ID);
        }
    }

    /// Replaces the applied entries with a snapshot, if there are `at_least` that many.
    pub(crate) fn compact(&mut self, at_least: u64, io: &mut Io) -> Result {
        let storage = self.raw.mut_store();
        if storage.store.applied - storage.compacted.0 >= at_least {
            let batch = storage.compaction()?;
            self.wal.write(&batch, true, io)?;
            storage.add(batch)?;
        }
        Ok(())
    }
}
