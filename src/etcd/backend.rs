//! What a running member writes beside its log: the database, and snapshot files.

use super::Etcd;
use super::apply::Action;
use super::data_dir::{DATABASE, DataDir, FIRST_WAL, SNAP, WAL};
use super::database::Database;
use super::files::{Access, Content, FileError, Inode};
use super::hosts::HostId;
use super::process::{Alarm, KILLED};
use super::store::Keys;
use super::version::Change;
use super::volume::Volume;
use crate::host::wire;
use crate::scenario::Time;
use crate::trace::NodeId;
use raftlab_sim::world::World;

/// etcd writes its database out this often.
pub(super) const BATCH_INTERVAL: Time = Time::from_millis(100);
pub(super) const PURGE_INTERVAL: Time = Time::from_secs(30);

/// A process's open database. The keys themselves are in the process's store.
#[derive(Default)]
pub(super) struct Backend {
    /// The file, which it has locked.
    pub file: Option<Inode>,
    /// The last entry that the keys include. `None` until they have been loaded.
    pub consistent_index: Option<u64>,
    /// When an entry was last applied to the keys.
    last_write: Option<Time>,
    /// The disk space that is reserved for the database.
    pub bytes: u64,
    lacks_room: bool,
}

impl Etcd {
    pub(super) fn database(&mut self, host: HostId, inode: Inode) -> Option<&mut Database> {
        match &mut self.hosts[host].files.by_inode(inode)?.content {
            Content::Database(database) => Some(database),
            _ => None,
        }
    }

    pub(super) fn is_locked(&self, host: HostId, database: Inode) -> bool {
        let mut processes = self.processes.values();
        processes.any(|process| process.host == host && process.backend.file == Some(database))
    }

    /// Skips a committed entry that the database already includes, as happens after every restart.
    /// A client that waits for it gets no answer. Returns false if the entry must be applied.
    pub(super) fn skip_stored_entry(
        &mut self,
        world: &mut World,
        node: NodeId,
        index: u64,
        content: &wire::Content,
    ) -> bool {
        let process = self.processes.get_mut(&node).expect("only a running process applies");
        if Some(index) > process.backend.consistent_index {
            process.backend.consistent_index = Some(index);
            process.backend.last_write = Some(world.now());
            return false;
        }
        self.report_refusal(world, node);
        let process = self.at(node);
        match *content {
            wire::Content::Call(call) => {
                if !process.store.keys.refused.contains(call) {
                    process.store.applied.insert(call);
                }
                true
            }
            // These changes are applied again, because the v2 store that holds them is rebuilt from
            // the log at each start.
            wire::Content::Labelled { number, .. } => !matches!(
                self.proposals[number as usize].action,
                Action::Reconfigure(_)
                    | Action::Publish(_)
                    | Action::V2Set { .. }
                    | Action::ClusterVersion(_)
            ),
            _ => false,
        }
    }

    /// From 3.6 a member publishes itself through the v3 API, which answers only what it applies.
    pub(super) fn swallows_answer(&self, node: NodeId, index: u64) -> bool {
        let process = &self.processes[&node];
        process.log.version.has(Change::V2Removed)
            && Some(index) <= process.backend.consistent_index
    }

    /// Reserves disk space for as much as the database has grown.
    pub(super) fn grow_database(&mut self, world: &mut World, node: NodeId) {
        let process = self.at(node);
        let (host, needed, had) = (process.host, process.store.keys.size(), process.backend.bytes);
        let Some(inode) = process.backend.file.filter(|_| needed > had) else { return };
        if needed - had <= self.hosts[host].files.free_bytes() {
            self.at(node).backend.bytes = needed;
            if let Some(database) = self.database(host, inode) {
                database.grown_to = needed;
            }
        } else if !std::mem::replace(&mut self.at(node).backend.lacks_room, true) {
            Alarm::FailCommit.set(world, node, BATCH_INTERVAL);
        }
    }

    pub(super) fn fail_commit(&mut self, world: &mut World, node: NodeId) {
        let error = FileError::NoSpace.in_go("write", &self.at(node).data_dir().shown(DATABASE));
        let code = self.log(world, node).commit_failed(&error);
        self.exit(world, node, code);
    }

    pub(super) fn disk_fault(&self, node: NodeId) -> Option<FileError> {
        self.hosts[self.processes.get(&node)?.host].files.fault
    }

    /// Ends a member that cannot write to its log.
    pub(super) fn fail_save(&mut self, world: &mut World, node: NodeId) {
        let error = match self.disk_fault(node) {
            None => return,
            // The write succeeds in the page cache and only the sync fails, so the error has no
            // path.
            Some(fault @ FileError::InputOutput) => fault.in_c().to_ascii_lowercase(),
            Some(fault) => fault.in_go("write", &self.at(node).data_dir().shown(FIRST_WAL)),
        };
        let code = self.log(world, node).save_failed(&error);
        self.exit(world, node, code);
    }

    /// Brings the files of the host's running members up to date, for a command that looks at them.
    pub(super) fn flush_databases(&mut self, host: HostId) {
        for node in self.running_on(host).iter() {
            let process = &self.processes[&node];
            if let Backend { file: Some(inode), consistent_index: Some(index), .. } =
                process.backend
                && !process.backend.lacks_room
            {
                let (keys, lineage) = (process.store.keys.clone(), process.lineage);
                if let Some(database) = self.database(host, inode) {
                    *database = Database::holding(keys, index, lineage);
                }
            }
        }
    }

    /// Leaves the database file as the process last wrote it. The process has just exited with
    /// `code`.
    pub(super) fn close_database(
        &mut self,
        world: &mut World,
        node: NodeId,
        backend: Backend,
        keys: Keys,
        code: u8,
    ) {
        let slot = &self.slots[node.slot()];
        let (Some(host), Some(inode), Some(index)) =
            (slot.host, backend.file, backend.consistent_index)
        else {
            return;
        };
        let lineage = slot.mounted.and_then(|wal| self.wal(host, wal)).map(|wal| wal.lineage);
        let volume = Volume::on(world, node);
        let Some(database) = self.database(host, inode) else { return };
        let lineage = lineage.unwrap_or(database.lineage);
        // If the disk had no room, or a crash cut the last applied entry from the log, the latest
        // writes never reached the file. It goes back to the keys of the snapshot.
        let is_on_disk = (volume.snapshot_index()..=volume.last_index()).contains(&index);
        if backend.lacks_room || backend.last_write.is_some() && !is_on_disk {
            *database = Database::holding(volume.store().keys, volume.snapshot_index(), lineage);
            database.grown_to = backend.bytes;
        } else {
            *database = Database::holding(keys, index, lineage);
            let is_recent = |last: Time| world.now() < last + BATCH_INTERVAL;
            database.may_lack_last_writes =
                code == KILLED && backend.last_write.is_some_and(is_recent);
        }
        volume.report_keys(world, node, &database.keys);
    }

    /// Writes a snapshot file. Returns false if that failed, and the process has exited.
    pub(super) fn write_snapshot_file(
        &mut self,
        world: &mut World,
        node: NodeId,
        index: u64,
    ) -> bool {
        let process = self.at(node);
        let (host, dir, user, term) =
            (process.host, process.data_dir(), process.user, process.applied_term);
        let files = &mut self.hosts[host].files;
        let opened = files.open_directory(&dir.path(SNAP), user, Access::Write);
        let written = (opened.map_err(|error| ("open", error))).and_then(|()| {
            dir.write_snapshot(files, term, index, user).map_err(|error| ("write", error))
        });
        let Err((call, error)) = written else { return true };
        let path = dir.shown(&DataDir::snapshot_name(term, index));
        let code = self.log(world, node).snapshot_not_saved(&path, &error.in_go(call, &path));
        self.exit(world, node, code);
        false
    }

    /// A leader's snapshot brings a whole database, and leaves a gap in the log.
    pub(super) fn receive_database(&mut self, world: &mut World, node: NodeId, index: u64) -> bool {
        let process = self.at(node);
        let (host, before) = (process.host, process.backend.consistent_index.replace(index));
        process.backend.last_write = Some(world.now());
        if let Some(wal) = self.slots[node.slot()].mounted.and_then(|wal| self.wal(host, wal)) {
            wal.gap = Some(before.unwrap_or(0) + 1..index + 1);
        }
        self.grow_database(world, node);
        self.write_snapshot_file(world, node, index)
    }

    /// etcd looks for old files to delete, and so notices that its directory has gone.
    pub(super) fn purge(&mut self, world: &mut World, node: NodeId) {
        let process = &self.processes[&node];
        let (dir, files) = (process.data_dir(), &self.hosts[process.host].files);
        let failure = [("wal", WAL), ("snap", SNAP)].into_iter().find_map(|(kind, inside)| {
            let error =
                files.open_directory(&dir.path(inside), process.user, Access::Read).err()?;
            Some((kind, error.in_go("open", &dir.shown(inside))))
        });
        let Some((kind, error)) = failure else {
            return Alarm::Purge.set(world, node, PURGE_INTERVAL);
        };
        let code = self.log(world, node).purge_failed(kind, &error);
        self.exit(world, node, code);
    }
}
