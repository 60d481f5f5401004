//! Keeps each attempt in the browser's storage, under its drill's address.

use crate::ui::browser::{storage, stored_keys};
use raftlab::drill::{Address, Saved, UnreadableSave};
use std::collections::BTreeSet;

const PREFIX: &str = "raftlab.drill.";

fn key(address: Address) -> String {
    format!("{PREFIX}{address}")
}

pub fn load(address: Address) -> Result<Option<Saved>, UnreadableSave> {
    let json = storage().and_then(|storage| storage.get_item(&key(address)).ok()?);
    json.as_deref().map(Saved::from_json).transpose()
}

/// False if the browser would not store it.
pub fn save(address: Address, saved: &Saved) -> bool {
    storage().is_some_and(|storage| storage.set_item(&key(address), &saved.to_json()).is_ok())
}

pub fn forget(address: Address) {
    match load(address).ok().flatten().and_then(|saved| saved.forgotten()) {
        Some(rest) => _ = save(address, &rest),
        None => _ = storage().map(|storage| storage.remove_item(&key(address))),
    }
}

/// Those that this release can read, in the order of their addresses.
pub fn all() -> Vec<(Address, Saved)> {
    let keys = BTreeSet::from_iter(stored_keys());
    let addresses = keys.iter().filter_map(|key| Address::parse(key.strip_prefix(PREFIX)?));
    addresses.filter_map(|address| Some((address, load(address).ok()??))).collect()
}
