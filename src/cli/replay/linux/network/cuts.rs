//! Partitions and cuts, as firewall rules by which the router silently drops the peers' packets.

use super::Namespaces;
use crate::cli::replay::linux::host::HostId;
use crate::cli::replay::linux::stop::Done;
use std::collections::BTreeSet;

/// Each pair is a sender and the host that it cannot reach.
#[derive(Default)]
pub struct Cuts {
    partition: BTreeSet<(HostId, HostId)>,
    cuts: BTreeSet<(HostId, HostId)>,
}

impl Cuts {
    pub fn is_empty(&self) -> bool {
        self.partition.is_empty() && self.cuts.is_empty()
    }

    /// Replaces the partition. The hosts that are in no group form one more group.
    pub fn partition(&mut self, groups: &[Vec<HostId>], hosts: usize) {
        let side = |host| groups.iter().position(|group| group.contains(&host));
        let pairs = (0..hosts).flat_map(|from| (0..hosts).map(move |to| (from, to)));
        self.partition = pairs.filter(|(from, to)| side(*from) != side(*to)).collect();
    }

    pub fn cut_one_way(&mut self, from: HostId, to: HostId) {
        self.cuts.insert((from, to));
    }

    pub fn cut(&mut self, one: HostId, other: HostId) {
        self.cuts.extend([(one, other), (other, one)]);
    }

    pub fn heal(&mut self, one: HostId, other: HostId) {
        for pairs in [&mut self.partition, &mut self.cuts] {
            pairs.retain(|pair| ![(one, other), (other, one)].contains(pair));
        }
    }

    /// Loads the rules. Only the peer ports are cut, because in a scenario clients reach every
    /// host.
    pub fn enforce(&self, namespaces: &Namespaces, peer_ports: &BTreeSet<u16>) -> Done {
        let blocked = &self.partition | &self.cuts;
        let ports = peer_ports.iter().map(u16::to_string).collect::<Vec<_>>().join(",");
        let mut rules = "flush ruleset\ntable ip cuts {\nchain forward {\n".to_owned();
        rules += "type filter hook forward priority 0\n";
        for &(from, to) in &blocked {
            // Without its acknowledgements, TCP would stall in the other direction too. So a cut in
            // one direction drops only the packets that carry data.
            let data = ["tcp flags & psh == psh", "meta length > 100"];
            let kinds: &[&str] = if blocked.contains(&(to, from)) { &[""] } else { &data };
            for (kind, end) in kinds.iter().flat_map(|kind| [(kind, "sport"), (kind, "dport")]) {
                let link = format!("iifname host{from} oifname host{to}");
                rules += &format!("{link} tcp {end} {{ {ports} }} {kind} drop\n");
            }
        }
        namespaces.load_rules(&(rules + "}\n}\n"))
    }
}
