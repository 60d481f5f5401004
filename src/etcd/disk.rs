//! A member's log and a cluster's backups, and the histories that they belong to.

use std::collections::BTreeSet;
use std::ops::Range;

use super::Etcd;
use super::apply::Action;
use super::data_dir::{DataDir, PRIVATE_FILE};
use super::database::Database;
use super::files::{Content, FileError, User, path};
use super::hosts::HostId;
use super::id::Id;
use super::membership::{Membership, Reconfiguration};
use super::store::{KeySpace, Store};
use super::volume::Volume;
use crate::trace::{Event, NodeId};
use raftlab_sim::world::World;

#[derive(Clone)]
pub(crate) struct Wal {
    pub member: Id,
    pub cluster: Id,
    pub lineage: LineageId,
    /// `None` while a node's disk holds it.
    pub(super) volume: Option<Volume>,
    pub damage: Option<WalDamage>,
    /// The entries that this log never held, because the latest snapshot from a leader replaced
    /// them.
    pub gap: Option<Range<u64>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum WalDamage {
    /// It ends inside a record, which etcd cuts off when it starts.
    Torn,
    Checksum,
}

impl Wal {
    pub(super) fn new(member: Id, cluster: Id, lineage: LineageId, volume: Volume) -> Wal {
        Wal { member, cluster, lineage, volume: Some(volume), damage: None, gap: None }
    }
}

/// What `snapshot restore` makes a data directory from.
pub(crate) struct Restored {
    pub dir: DataDir,
    pub database: Database,
    pub member: Id,
    pub membership: Membership,
}

pub(crate) type LineageId = u32;

/// One unbroken history of a cluster, which the checkers judge by itself.
#[derive(Default)]
pub(super) struct Lineage {
    /// The cluster ID, and the hosts that its first members' URLs led to.
    founders: (Id, Vec<Option<HostId>>),
    /// The history that a restore or `--force-new-cluster` took its data from.
    pub parent: Option<LineageId>,
    restored: BTreeSet<Id>,
    /// The keys of the member that has applied the most.
    pub newest: KeySpace,
    pub has_served: bool,
}

impl Lineage {
    /// Why the checkers cannot compare this history with the one that its data came from, if so.
    pub(super) fn break_with_parent(&self) -> Option<String> {
        self.parent?;
        let how = if self.restored.is_empty() { "--force-new-cluster" } else { "snapshot restore" };
        Some(format!(
            "A cluster was rebuilt with {how}, and the checkers started afresh. They did not \
             judge whether it kept what the old cluster had committed."
        ))
    }
}

impl Etcd {
    /// Starts a new history from `parent`, for `--force-new-cluster`.
    pub(super) fn branch(&mut self, parent: LineageId) -> LineageId {
        self.lineages.push(Lineage { parent: Some(parent), ..Lineage::default() });
        self.lineages.len() as LineageId - 1
    }

    /// The history that a founder belongs to. It joins that of the other founders, as long as any
    /// data directory still holds that history.
    fn lineage_for(
        &mut self,
        founders: (Id, Vec<Option<HostId>>),
        member: Id,
        parent: Option<LineageId>,
    ) -> LineageId {
        let files = self.hosts.iter().flat_map(|host| host.files.walk("/"));
        let wals = files.filter_map(|(_, file)| match &file.content {
            Content::Wal(wal) => Some(wal),
            _ => None,
        });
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
        Wal::new(member, cluster, self.lineage_for((cluster, hosts), member, parent), volume)
    }

    /// Saves a backup on every host, as if the operator had copied it there.
    pub(super) fn save_backup(&mut self, world: &World, path: String, backup: Database) {
        world.memory().take(backup.keys.bytes());
        self.backups.insert(path.clone(), backup);
        for host in 0..self.hosts.len() {
            self.copy_backup(world, host, &path);
        }
    }

    /// Copies a backup to one host, unless its disk is full.
    pub(super) fn copy_backup(&mut self, world: &World, host: HostId, path: &str) {
        let (backup, files) = (&self.backups[path], &mut self.hosts[host].files);
        world.memory().take(backup.keys.bytes());
        let content = Content::Database(Box::new(backup.clone()));
        let _ = files
            .make_directories(path::parent(path).unwrap_or("/"), User::Root, 0o755)
            .and_then(|()| files.write(path, content, User::Root, PRIVATE_FILE));
    }

    pub(super) fn restore(
        &mut self,
        world: &mut World,
        (host, user): (HostId, User),
        restored: Restored,
    ) -> Result<(), FileError> {
        let Restored { dir, database, member, membership } = restored;
        world.memory().take(3 * database.keys.bytes());
        let mut wal = self.founding_wal(world, host, member, &membership, Some(database.lineage));
        let index = membership.members.len() as u64;
        let store = Store { keys: database.keys.clone(), membership, ..Store::default() };
        wal.volume.as_mut().expect("it is new").snapshot_at_end(&store);
        let database =
            Database { consistent_index: index, lineage: wal.lineage, has_hash: false, ..database };
        let files = &mut self.hosts[host].files;
        dir.write_database(files, database, user)?;
        dir.write_snapshot(files, 1, index, user)?;
        dir.write_wal(files, wal, user).map(drop)
    }

    /// A member that takes entries from a leader of another history becomes part of that one.
    pub(super) fn adopt_lineage(&mut self, world: &mut World, node: NodeId, lineage: LineageId) {
        let process = self.at(node);
        if std::mem::replace(&mut process.lineage, lineage) != lineage {
            let (host, mounted) = (process.host, self.slots[node.slot()].mounted);
            if let Some(wal) = mounted.and_then(|inode| self.wal(host, inode)) {
                wal.lineage = lineage;
            }
            world.record(Event::Lineage { node, lineage });
        }
    }
}
