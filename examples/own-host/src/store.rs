//! The state machine: keys and values, and the place in the log that they reflect.

use prost::Message;
use raft::prelude::{ConfState, Snapshot, SnapshotMetadata};
use std::collections::BTreeMap;

/// The data of an ordinary entry.
#[derive(Message)]
pub struct Put {
    /// The client call to answer once the entry is applied.
    #[prost(uint32, required, tag = "1")]
    pub call: u32,
    #[prost(string, tag = "2")]
    pub key: String,
    #[prost(string, tag = "3")]
    pub value: String,
}

#[derive(Message)]
pub struct Store {
    /// The index of the last entry that was applied.
    #[prost(uint64, tag = "1")]
    pub applied: u64,
    #[prost(message, required, tag = "2")]
    pub members: ConfState,
    #[prost(btree_map = "string, string", tag = "3")]
    pub values: BTreeMap<String, String>,
}

impl Store {
    /// Takes a snapshot of the store. `term` is the term of the last entry that was applied.
    pub fn snapshot(&self, term: u64) -> Snapshot {
        let conf_state = Some(self.members.clone());
        let metadata = SnapshotMetadata { conf_state, index: self.applied, term };
        Snapshot { data: self.encode_to_vec(), metadata: Some(metadata) }
    }
}
