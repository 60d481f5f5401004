//! What a seed changes in a drill's text: the hosts' names, and which host plays which part.

use crate::scenario::Header;
use rand_core::{RngCore, SeedableRng};
use rand_pcg::Pcg32;
use serde::{Deserialize, Serialize};

/// The order is part of what a link means.
const NAMES: [[&str; 6]; 6] = [
    ["etcd-1", "etcd-2", "etcd-3", "etcd-4", "etcd-5", "etcd-6"],
    ["kv-a", "kv-b", "kv-c", "kv-d", "kv-e", "kv-f"],
    ["cp01", "cp02", "cp03", "cp04", "cp05", "cp06"],
    ["alder", "birch", "cedar", "elm", "hazel", "larch"],
    ["ams-1", "ams-2", "ams-3", "ams-4", "ams-5", "ams-6"],
    ["store0", "store1", "store2", "store3", "store4", "store5"],
];

/// The rules by which a seed gives hosts their parts. A saved attempt keeps those that it began
/// with, because its commands name hosts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Edition {
    /// A cluster that is founded by one member always begins on the first host.
    #[default]
    First,
    Second,
}

impl Edition {
    pub const LATEST: Edition = Edition::Second;

    /// A lone founder has no other founder to change parts with, so it changes with any member.
    pub fn moves_founder(self, header: &Header) -> bool {
        self != Edition::First && header.cluster.len() == 1
    }
}

pub(super) struct Dice(Pcg32);

impl Dice {
    pub fn new(seed: u32) -> Dice {
        Dice(Pcg32::seed_from_u64(seed.into()))
    }

    pub fn below(&mut self, bound: usize) -> usize {
        ((u64::from(self.0.next_u32()) * bound as u64) >> 32) as usize
    }
}

/// Each host's name in the file, with the name that takes its place.
#[derive(Clone)]
pub(super) struct Renaming(Vec<(String, &'static str)>);

/// The first keeps each host where it is. The second also lets hosts change parts: the founders
/// among themselves, and so the later members. The spare stays the spare.
pub(super) fn renamings(header: &Header, seed: u32, edition: Edition) -> (Renaming, Renaming) {
    let hosts: Vec<String> = header.nodes().cloned().collect();
    let mut dice = Dice::new(seed);
    let mut names = NAMES[dice.below(NAMES.len())][..hosts.len()].to_vec();
    let plain = Renaming(hosts.iter().cloned().zip(names.clone()).collect());
    let (founders, later) = names[..hosts.len() - 1].split_at_mut(header.cluster.len());
    for group in [founders, later] {
        for last in (1..group.len()).rev() {
            group.swap(last, dice.below(last + 1));
        }
    }
    if edition.moves_founder(header) {
        names.swap(0, dice.below(hosts.len() - 1));
    }
    (plain, Renaming(hosts.into_iter().zip(names).collect()))
}

impl Renaming {
    /// Replaces whole words only.
    pub fn apply(&self, text: &str) -> String {
        let is_apart = |char: char| !char.is_alphanumeric() && char != '-';
        let mut renamed = String::new();
        for piece in text.split_inclusive(is_apart) {
            let word = piece.trim_end_matches(is_apart);
            let new = self.0.iter().find(|(old, _)| old == word).map_or(word, |(_, new)| new);
            renamed.extend([new, &piece[word.len()..]]);
        }
        renamed
    }
}
