//! The files of a member's data directory, and how a process takes them over.

use super::Etcd;
use super::database::Database;
use super::disk::Wal;
use super::files::{Content, File, FileError, Inode, Tree, User, path};
use super::hosts::HostId;
use super::volume::Volume;
use crate::trace::{Event, NodeId, Scope};
use raftlab_sim::world::{StatementError, World};

pub(super) const PRIVATE_DIRECTORY: u16 = 0o700;
pub(super) const PRIVATE_FILE: u16 = 0o600;
pub(super) const DATABASE: &str = "member/snap/db";
pub(super) const SNAP: &str = "member/snap";
pub(super) const WAL: &str = "member/wal";
const SNAPSHOTS_KEPT: usize = 5;
pub(super) const FIRST_WAL: &str = "member/wal/0000000000000000-0000000000000000.wal";

#[derive(Clone)]
pub(crate) struct DataDir {
    /// As the command line gave it, which is how etcd's messages show it.
    pub written: String,
    pub absolute: String,
}

impl DataDir {
    pub fn new(directory: &str, written: &str) -> DataDir {
        let absolute = path::absolute(directory, written);
        DataDir { written: written.trim_end_matches('/').to_owned(), absolute }
    }

    pub fn path(&self, inside: &str) -> String {
        path::join(&self.absolute, inside)
    }

    pub fn shown(&self, inside: &str) -> String {
        path::join(self.written.trim_start_matches("./"), inside)
    }

    /// Whether the directory has a `member` folder. A failed start can leave one with no log in it.
    pub fn is_initialized(&self, files: &Tree) -> bool {
        files.get(&self.path("member")).is_some()
    }

    pub fn wal(&self, files: &Tree) -> Option<Inode> {
        let directory = self.path(WAL);
        let mut logs = files.children(&directory).filter(|(path, _)| path.ends_with(".wal"));
        logs.next().map(|(_, file)| file.inode)
    }

    pub fn write(
        &self,
        files: &mut Tree,
        inside: &str,
        content: Content,
        user: User,
    ) -> Result<Inode, FileError> {
        let path = self.path(inside);
        files.make_directories(path::parent(&path).unwrap_or("/"), user, PRIVATE_DIRECTORY)?;
        files.write(&path, content, user, PRIVATE_FILE)
    }

    pub fn write_wal(&self, files: &mut Tree, wal: Wal, user: User) -> Result<Inode, FileError> {
        self.write(files, FIRST_WAL, Content::Wal(Box::new(wal)), user)
    }

    pub fn snapshot_name(term: u64, index: u64) -> String {
        format!("{SNAP}/{term:016x}-{index:016x}.snap")
    }

    pub fn write_snapshot(
        &self,
        files: &mut Tree,
        term: u64,
        index: u64,
        user: User,
    ) -> Result<(), FileError> {
        self.write(files, &DataDir::snapshot_name(term, index), Content::Snapshot, user)?;
        // The model deletes old snapshots at once. Real etcd does so within half a minute.
        for old in self.snapshots(files).into_iter().rev().skip(SNAPSHOTS_KEPT) {
            files.remove(&old, user)?;
        }
        Ok(())
    }

    /// The paths of its `.snap` files, from the oldest.
    pub fn snapshots(&self, files: &Tree) -> Vec<String> {
        let directory = self.path(SNAP);
        let is_sound = |(_, file): &(_, &File)| matches!(file.content, Content::Snapshot);
        files.children(&directory).filter(is_sound).map(|(path, _)| path.clone()).collect()
    }

    pub fn write_database(
        &self,
        files: &mut Tree,
        database: Database,
        user: User,
    ) -> Result<Inode, FileError> {
        self.write(files, DATABASE, Content::Database(Box::new(database)), user)
    }
}

impl Etcd {
    pub(super) fn wal(&mut self, host: HostId, inode: Inode) -> Option<&mut Wal> {
        match &mut self.hosts[host].files.by_inode(inode)?.content {
            Content::Wal(wal) => Some(wal),
            _ => None,
        }
    }

    /// The node whose disk holds the entries of this log.
    pub(super) fn holder(&self, host: HostId, wal: Inode) -> Option<NodeId> {
        self.slots_on(Some(host)).iter().find(|node| self.slots[node.slot()].mounted == Some(wal))
    }

    /// Takes a log's entries out of the node that holds them, if one does.
    pub(super) fn unmount(&mut self, world: &mut World, host: HostId, wal: Inode) {
        if let Some(node) = self.holder(host, wal) {
            let volume = self.swap_volume(world, node, Volume::default());
            self.slots[node.slot()].mounted = None;
            if let Some(wal) = self.wal(host, wal) {
                wal.volume = Some(volume);
            }
        }
    }

    pub(super) fn mount(&mut self, world: &mut World, node: NodeId, host: HostId, inode: Inode) {
        match self.slots[node.slot()].mounted {
            Some(mounted) if mounted == inode => return,
            Some(other) => self.unmount(world, host, other),
            None => {}
        }
        self.unmount(world, host, inode);
        if let Some(wal) = self.wal(host, inode) {
            let (lineage, volume) = (wal.lineage, wal.volume.take().unwrap_or_default());
            world.record(Event::Lineage { node, lineage });
            self.swap_volume(world, node, volume);
            self.slots[node.slot()].mounted = Some(inode);
            if let Some(reason) = self.lineages[lineage as usize].break_with_parent() {
                world.record(Event::Unjudged { scope: Scope::History, reason });
            }
        }
    }

    /// Copies the entries of a log, which a node's disk holds, into a copy of its file.
    pub(super) fn fill_copy(
        &self,
        world: &mut World,
        host: HostId,
        original: Inode,
        copy: &mut Wal,
    ) {
        if let Some(node) = self.holder(host, original) {
            copy.volume = Some(Volume::on(world, node));
        }
    }

    /// Drops deleted logs from nodes that are down. A running process keeps its deleted file open.
    pub(super) fn drop_deleted_logs(&mut self, world: &mut World, host: HostId) {
        for node in (self.slots_on(Some(host)) - self.running_on(host)).iter() {
            if let Some(inode) = self.slots[node.slot()].mounted
                && self.wal(host, inode).is_none()
            {
                self.unmount(world, host, inode);
            }
        }
    }

    /// Deletes every data directory of the host under `node`.
    pub fn wipe(&mut self, world: &mut World, node: NodeId) -> Result<(), StatementError> {
        let host = self.host_under(node)?;
        if !self.running_on(host).is_empty() {
            return Err(StatementError::wipes_a_running_node(&self.hosts[host].name));
        }
        let files = &mut self.hosts[host].files;
        let members = files.walk("/").filter(|(path, _)| path::name(path) == "member");
        for member in members.map(|(path, _)| path.clone()).collect::<Vec<_>>() {
            // This fails harmlessly if it was inside a directory that has just been removed.
            let _ = files.remove(&member, User::Root);
            let directory = path::parent(&member).unwrap_or("/");
            if directory != path::HOME && files.children(directory).next().is_none() {
                let _ = files.remove(directory, User::Root);
            }
        }
        for node in self.slots_on(Some(host)).iter() {
            self.slots[node.slot()].mounted = None;
            world.wipe(node);
        }
        Ok(())
    }
}
