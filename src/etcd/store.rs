//! What a member builds by applying its log: two key spaces and the membership.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::membership::Membership;
use crate::host::AppliedCalls;
use crate::trace::CallId;
pub(crate) use crate::trace::KeyRange as Range;
use raftlab_sim::world::{Operation, World};

/// The size of an almost empty database. The model has no pages to count.
pub(super) const DB_BYTES: u64 = 20_480;
pub(super) const DB_SIZE: &str = "20 kB";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stored {
    pub value: String,
    pub created: u64,
    pub modified: u64,
    pub version: u64,
    /// The call that wrote it, as the trace knows values.
    pub writer: Option<CallId>,
}

/// The v3 key space, which is all that `snapshot save` saves.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Keys {
    pub values: BTreeMap<String, Stored>,
    writes: u64,
}

impl Keys {
    pub(crate) fn revision(&self) -> u64 {
        self.writes + 1
    }

    /// About what a copy takes in memory.
    pub(crate) fn bytes(&self) -> u64 {
        self.values.iter().map(|(key, stored)| (key.len() + stored.value.len()) as u64 + 200).sum()
    }

    /// For each key as the trace numbers them, the write that set it.
    pub(crate) fn writers(&self, world: &World) -> Vec<Option<CallId>> {
        let mut writers = Vec::new();
        for call in self.values.values().filter_map(|stored| stored.writer) {
            if let Operation::Put { key, .. } = *world.operation(call) {
                writers.resize(writers.len().max(key as usize + 1), None);
                writers[key as usize] = Some(call);
            }
        }
        writers
    }

    pub(crate) fn put(&mut self, key: &str, value: &str, writer: Option<CallId>) {
        self.writes += 1;
        let revision = self.revision();
        let stored = self
            .values
            .entry(key.to_owned())
            .or_insert(Stored { created: revision, ..Stored::default() });
        *stored = Stored {
            value: value.to_owned(),
            writer,
            modified: revision,
            version: stored.version + 1,
            ..*stored
        };
    }

    pub(crate) fn get(&self, range: &Range) -> Vec<(String, Stored)> {
        range.select(&self.values).map(|(key, stored)| (key.clone(), stored.clone())).collect()
    }

    pub(crate) fn delete(&mut self, range: &Range) -> Vec<(String, Stored)> {
        let deleted = self.get(range);
        self.writes += u64::from(!deleted.is_empty());
        for (key, _) in &deleted {
            self.values.remove(key);
        }
        deleted
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Store {
    pub keys: Keys,
    /// The v2 API cannot see v3's keys, nor the other way round.
    pub v2_keys: Keys,
    pub membership: Membership,
    pub cluster_version: Option<String>,
    pub applied: AppliedCalls,
}

impl Store {
    /// A log that has never had a snapshot has no bytes.
    pub(crate) fn from_snapshot(bytes: &[u8]) -> Store {
        if bytes.is_empty() {
            return Store::default();
        }
        postcard::from_bytes(bytes).expect("a snapshot that passes its checksum holds a store")
    }

    pub(crate) fn snapshot(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("memory takes any store")
    }
}
