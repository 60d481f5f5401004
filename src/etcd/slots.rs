//! Which node of the simulation stands for which process, or for a member that is only registered.
//!
//! A host's first process takes the node that bears the host's name. A second process there, or a
//! member at an address that no host has, gets a node of its own.

use super::files::Inode;
use super::hosts::HostId;
use super::id::Id;
use super::url::Url;
use super::{Etcd, go, tell};
use crate::host::wire::Ids;
use crate::limits;
use crate::trace::{NodeId, NodeSet, Registered, ServerEvent};
use raftlab_sim::world::World;

pub(super) struct Slot {
    pub host: Option<HostId>,
    /// The log that the node's disk holds.
    pub mounted: Option<Inode>,
    /// The line that last started a process on it.
    pub command: Vec<String>,
    /// The peer URL that the node was created for, or was last started with.
    url: Option<Url>,
    /// Which node each member ID stood for, as the latest process on this node saw it.
    pub ids: Ids,
}

impl Slot {
    pub(super) fn on(host: Option<HostId>) -> Slot {
        Slot { host, mounted: None, command: Vec::new(), url: None, ids: Ids::default() }
    }
}

impl Etcd {
    pub(super) fn slots_on(&self, host: Option<HostId>) -> NodeSet {
        (0..self.slots.len())
            .filter(|slot| self.slots[*slot].host == host)
            .map(NodeId::from_slot)
            .collect()
    }

    pub(super) fn running_on(&self, host: HostId) -> NodeSet {
        self.slots_on(Some(host)).filter(|node| self.processes.contains_key(&node))
    }

    /// The node for a new process. `place` is its log and peer URL, if its flags parse.
    pub(super) fn slot_for_process(
        &mut self,
        world: &mut World,
        host: HostId,
        place: Option<(Option<Inode>, &Url)>,
    ) -> Option<NodeId> {
        let free = self.slots_on(Some(host)) - self.running_on(host);
        let (wal, url) = place.unzip();
        let holder = wal.flatten().and_then(|wal| self.holder(host, wal));
        let node = holder
            .filter(|node| free.contains(*node))
            .or_else(|| self.free_slot(world, Some(host), url, free))?;
        self.slots[node.slot()].url = url.cloned();
        Some(node)
    }

    fn free_slot(
        &mut self,
        world: &mut World,
        host: Option<HostId>,
        url: Option<&Url>,
        free: NodeSet,
    ) -> Option<NodeId> {
        let fitting =
            free.iter().find(|node| url.is_some() && self.slots[node.slot()].url.as_ref() == url);
        if let Some(node) = fitting.or(free.iter().next().filter(|_| host.is_some())) {
            return Some(node);
        } else if self.slots.len() == limits::NODES {
            return None;
        }
        let (name, address, site) = match host.map(|host| &self.hosts[host]) {
            Some(machine) => {
                let name = format!("{}#{}", machine.name, self.slots_on(host).len() + 1);
                (name, machine.address.clone(), Some(machine.node))
            }
            None => (url?.authority().to_owned(), url?.host().to_owned(), None),
        };
        let node = world.declare(&name, site);
        self.slots.push(Slot { url: url.cloned(), ..Slot::on(host) });
        tell(world, ServerEvent::Placed { node, host: site, address });
        Some(node)
    }

    /// Finds a node for each member and peer that the process on `node` knows of.
    pub(super) fn place_members(&mut self, world: &mut World, node: NodeId) {
        let process = &self.processes[&node];
        let (from, own, cluster) = (process.host, process.id(), process.cluster());
        let members = process.membership().members.clone();
        let others = process.peers.iter().filter(|(id, _)| !members.contains_key(id));
        let known: Vec<(Id, Url)> = (members.values().map(|member| (member.id, &member.peer_urls)))
            .chain(others.map(|(id, peer)| (*id, &peer.urls)))
            .filter_map(|(id, urls)| Some((id, urls.first()?.clone())))
            .collect();
        let running =
            |id: Id| self.processes.iter().find(|(_, other)| other.is_member(cluster, id));
        let mut ids = vec![(own.0, node)];
        ids.extend(
            known
                .iter()
                .filter(|(id, _)| *id != own)
                .filter_map(|(id, _)| Some((id.0, *running(*id)?.0))),
        );
        for (id, url) in &known {
            if ids.iter().all(|(placed, _)| *placed != id.0) {
                // Two members must not share a node, or the quorum would be drawn wrong. A peer
                // that is not a member may share one.
                let is_rival =
                    |other: u64| members.contains_key(id) && members.contains_key(&Id(other));
                let taken: NodeSet = ids
                    .iter()
                    .filter(|(other, _)| is_rival(*other))
                    .map(|(_, slot)| *slot)
                    .collect();
                let host = self.host_of(url, from);
                let slot = self.free_slot(world, host, Some(url), self.slots_on(host) - taken);
                ids.extend(slot.map(|slot| (id.0, slot)));
            }
        }
        let members = members.into_values().map(|member| Registered {
            id: member.id.0,
            node: ids.iter().find(|(id, _)| *id == member.id.0).map(|(_, slot)| *slot),
            peer_urls: go::join(&member.peer_urls, ","),
            is_learner: member.is_learner,
            has_published: !member.client_urls.is_empty(),
            name: member.name,
        });
        tell(world, ServerEvent::Members { node, members: members.collect() });
        self.set_ids(world, node, Ids(ids));
    }

    /// How the story and the log's cells call the member at these URLs.
    pub(super) fn nickname(&self, urls: &[Url], from: HostId) -> String {
        let name = |url: &Url| match self.host_of(url, from) {
            Some(host) if url.port() == "2380" => self.hosts[host].name.clone(),
            Some(host) => format!("{}:{}", self.hosts[host].name, url.port()),
            None => url.authority().to_owned(),
        };
        urls.first().map(name).unwrap_or_default()
    }

    pub(super) fn member_name(&self, node: NodeId, id: Id) -> String {
        let process = &self.processes[&node];
        let member = process.membership().members.get(&id);
        member
            .map_or_else(|| id.to_string(), |member| self.nickname(&member.peer_urls, process.host))
    }
}
