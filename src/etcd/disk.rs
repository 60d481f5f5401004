//! Data directories and snapshot files, and the histories that they belong to.

use std::collections::BTreeSet;

use super::Etcd;
use super::apply::Action;
use super::hosts::HostId;
use super::id::Id;
use super::membership::{Membership, Reconfiguration};
use super::store::{Keys, Store};
use super::volume::Volume;
use crate::trace::{Event, NodeId, Scope};
use raftlab_sim::world::{StatementError, World};

/// A start that fails leaves one of these behind with no log in it.
#[derive(Default)]
pub(super) struct DataDir {
    pub wal: Option<Wal>,
}

pub(super) struct Wal {
    pub member: Id,
    pub cluster: Id,
    pub lineage: LineageId,
    /// `None` while a node's disk holds it.
    pub volume: Option<Volume>,
}

pub(crate) struct SnapshotFile {
    pub keys: Keys,
    pub(super) lineage: LineageId,
}

pub(super) type LineageId = u32;

/// One unbroken history of a cluster, which the checkers judge by itself.
#[derive(Default)]
pub(super) struct Lineage {
    /// The cluster ID, and the hosts that its first members' URLs led to.
    founders: (Id, Vec<Option<HostId>>),
    /// The history that a restore or `--force-new-cluster` took its data from.
    pub parent: Option<LineageId>,
    restored: BTreeSet<Id>,
    /// The furthest that any member has applied.
    pub newest: Keys,
    pub has_served: bool,
}

impl Lineage {
    /// Why the checkers cannot hold it to the history that its data came from, if there is one.
    fn break_with_parent(&self) -> Option<String> {
        self.parent?;
        let how = if self.restored.is_empty() { "--force-new-cluster" } else { "snapshot restore" };
        Some(format!(
            "A cluster was rebuilt with {how}, and the checkers started afresh. They did not \
             judge whether it kept what the old cluster had committed."
        ))
    }
}

/// One spelling for each directory.
pub(super) fn dir_key(path: &str) -> String {
    path.trim_start_matches("./").trim_end_matches('/').to_owned()
}

impl Etcd {
    pub(super) fn wal(&mut self, host: HostId, dir: &str) -> Option<&mut Wal> {
        self.hosts[host].dirs.get_mut(dir)?.wal.as_mut()
    }

    /// For `--force-new-cluster`.
    pub(super) fn branch(&mut self, parent: LineageId) -> LineageId {
        self.lineages.push(Lineage { parent: Some(parent), ..Lineage::default() });
        self.lineages.len() as LineageId - 1
    }

    /// A founder shares the history of its fellows for as long as any directory holds that history.
    fn lineage_for(
        &mut self,
        founders: (Id, Vec<Option<HostId>>),
        member: Id,
        parent: Option<LineageId>,
    ) -> LineageId {
        let wals = self
            .hosts
            .iter()
            .flat_map(|host| host.dirs.values())
            .filter_map(|dir| dir.wal.as_ref());
        let latest = wals.map(|wal| wal.lineage).filter(|id| {
            let lineage = &self.lineages[*id as usize];
            (&lineage.founders, lineage.parent) == (&founders, parent)
        });
        let id = latest
            .max()
            .filter(|id| !self.lineages[*id as usize].restored.contains(&member))
            .unwrap_or_else(|| {
                self.lineages.push(Lineage { founders, parent, ..Lineage::default() });
                self.lineages.len() as LineageId - 1
            });
        self.lineages[id as usize].restored.extend(parent.map(|_| member));
        id
    }

    /// The log that every founder writes for itself: one committed entry for each member.
    pub(super) fn founding_wal(
        &mut self,
        world: &mut World,
        host: HostId,
        member: Id,
        listed: &Membership,
        parent: Option<LineageId>,
    ) -> Wal {
        let cluster = Id::of_cluster(listed.members.keys().copied());
        let hosts = listed
            .members
            .values()
            .map(|member| self.host_of(&member.peer_urls[0], host))
            .collect();
        let mut volume = Volume::default();
        for member in listed.members.values() {
            let label = format!("add {}", self.nickname(&member.peer_urls, host));
            volume.commit_entry(self.record_proposal(
                world,
                None,
                Action::Reconfigure(Reconfiguration::Add(member.clone())),
                &label,
            ));
        }
        Wal {
            member,
            cluster,
            lineage: self.lineage_for((cluster, hosts), member, parent),
            volume: Some(volume),
        }
    }

    pub(super) fn restore(
        &mut self,
        world: &mut World,
        host: HostId,
        dir: &str,
        file: &str,
        member: Id,
        membership: Membership,
    ) {
        let (keys, parent) = (self.files[file].keys.clone(), self.files[file].lineage);
        world.memory().take(2 * keys.bytes());
        let mut wal = self.founding_wal(world, host, member, &membership, Some(parent));
        let store = Store { keys, membership, ..Store::default() };
        wal.volume.as_mut().expect("it is new").snapshot_at_end(&store);
        self.hosts[host].dirs.insert(dir_key(dir), DataDir { wal: Some(wal) });
    }

    /// Takes a directory's log out of the node that holds it, if one does.
    pub(super) fn unmount(&mut self, world: &mut World, host: HostId, dir: &str) {
        let holder = self
            .slots_on(Some(host))
            .iter()
            .find(|node| self.slots[node.slot()].mounted.as_deref() == Some(dir));
        if let Some(node) = holder.filter(|_| self.wal(host, dir).is_some()) {
            let volume = self.swap_volume(world, node, Volume::default());
            self.wal(host, dir).expect("it was there just now").volume = Some(volume);
            self.slots[node.slot()].mounted = None;
        }
    }

    pub(super) fn mount(&mut self, world: &mut World, node: NodeId, host: HostId, dir: &str) {
        match self.slots[node.slot()].mounted.clone() {
            Some(mounted) if mounted == dir => return,
            Some(other) => self.unmount(world, host, &other),
            None => {}
        }
        self.unmount(world, host, dir);
        if let Some(wal) = self.wal(host, dir) {
            let (lineage, volume) = (wal.lineage, wal.volume.take().unwrap_or_default());
            world.record(Event::Lineage { node, lineage });
            self.swap_volume(world, node, volume);
            self.slots[node.slot()].mounted = Some(dir.to_owned());
            if let Some(reason) = self.lineages[lineage as usize].break_with_parent() {
                world.record(Event::Unjudged { scope: Scope::History, reason });
            }
        }
    }

    /// A member that takes entries from a leader of another history becomes part of that one.
    pub(super) fn adopt_lineage(&mut self, world: &mut World, node: NodeId, lineage: LineageId) {
        let process = self.at(node);
        if std::mem::replace(&mut process.lineage, lineage) != lineage {
            let (host, dir) = (process.host, dir_key(&process.config.data_dir()));
            if let Some(wal) = self.wal(host, &dir) {
                wal.lineage = lineage;
            }
            world.record(Event::Lineage { node, lineage });
        }
    }

    pub fn wipe(&mut self, world: &mut World, node: NodeId) -> Result<(), StatementError> {
        let host = self.host_under(node)?;
        if !self.running_on(host).is_empty() {
            return Err(StatementError::wipes_a_running_node(&self.hosts[host].name));
        }
        self.hosts[host].dirs.clear();
        for node in self.slots_on(Some(host)).iter() {
            self.slots[node.slot()].mounted = None;
            world.wipe(node);
        }
        Ok(())
    }
}
