//! A disk with files of bytes, which are safe only once they are synced.

mod faults;
mod file;
mod pace;
mod syncs;

pub use syncs::SyncId;

use super::{LogEnd, Stream};
use crate::limits;
use crate::scenario::{DiskFault, DiskSpeed, Latency, Percent, Time};
use faults::Faults;
use file::File;
use pace::Pace;
use std::io;
use syncs::{Finished, Syncs};

/// The files of one node.
///
/// A write can be read back at once, but a crash loses it unless a sync has covered it. Creating,
/// renaming and removing a file are safe at once, as if each were followed by a sync of the folder.
/// So a file that is renamed before it is synced may be empty after a crash.
///
/// A write fails only if the scenario makes it, or past 512 MB in one file.
#[derive(Clone)]
pub struct Disk {
    files: Vec<File>,
    inodes: u64,
    syncs: Syncs,
    faults: Faults,
    pace: Pace,
    /// How many times [`Disk::store`] has made something safe without a sync.
    stores: u64,
}

impl Disk {
    pub(super) fn new(seed: u64, node: u64, speed: DiskSpeed) -> Disk {
        let faults = Faults::new(Stream::new(seed, "disk", node));
        let pace = Pace::new(speed, Stream::new(seed, "syncs", node));
        Disk { files: Vec::new(), inodes: 0, syncs: Syncs::default(), faults, pace, stores: 0 }
    }

    /// All of a file, or `None` if there is no such file.
    pub fn read(&self, file: &str) -> Option<Vec<u8>> {
        self.find(file).map(File::read)
    }

    /// What a file will read as once the disk is healed. No real program can know that.
    #[doc(hidden)]
    pub fn read_as_written(&self, file: &str) -> Option<Vec<u8>> {
        self.find(file).map(File::read_as_written)
    }

    /// The length of a file, which is 0 if there is no such file.
    pub fn size(&self, file: &str) -> usize {
        self.find(file).map_or(0, File::len)
    }

    /// The names of all files, the oldest first.
    pub fn list(&self) -> Vec<String> {
        self.files.iter().map(|file| file.name.clone()).collect()
    }

    /// Writes at the end of a file, which is created if need be.
    ///
    /// # Errors
    ///
    /// A write that fails has written the first half of its bytes.
    #[inline]
    pub fn append(&mut self, file: &str, bytes: &[u8]) -> io::Result<()> {
        let place = self.open(file);
        self.write(place, self.files[place].len(), bytes)
    }

    /// Writes over part of a file, which is created or extended with zeros if need be.
    ///
    /// # Errors
    ///
    /// A write that fails has written the first half of its bytes.
    pub fn write_at(&mut self, file: &str, offset: usize, bytes: &[u8]) -> io::Result<()> {
        let place = self.open(file);
        self.write(place, offset, bytes)
    }

    #[inline]
    fn write(&mut self, place: usize, offset: usize, bytes: &[u8]) -> io::Result<()> {
        if offset.saturating_add(bytes.len()) > limits::FILE_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let file = &mut self.files[place];
        let result = self.faults.admit_write(&file.name);
        file.write_at(offset, if result.is_ok() { bytes } else { &bytes[..bytes.len() / 2] });
        result
    }

    /// Cuts a file down to `length`, if it is longer. Like a write, this needs a sync.
    pub fn truncate(&mut self, file: &str, length: usize) {
        if self.size(file) > length {
            let place = self.open(file);
            self.files[place].truncate(length);
        }
    }

    /// Gives a file another name, and so replaces any file that has that name.
    ///
    /// # Errors
    ///
    /// If there is no such file.
    pub fn rename(&mut self, from: &str, to: &str) -> io::Result<()> {
        self.find(from).ok_or(io::ErrorKind::NotFound)?;
        if from != to {
            self.remove(to);
            let place = self.open(from);
            to.clone_into(&mut self.files[place].name);
        }
        Ok(())
    }

    /// Removes a file, if there is one.
    pub fn remove(&mut self, file: &str) {
        self.files.retain(|other| other.name != file);
    }

    /// Replaces a whole file, atomically and safely, in no time and without fail. Real disks
    /// cannot do that. It suits a Raft whose storage is not what you want to test.
    pub fn store(&mut self, file: &str, bytes: Vec<u8>) {
        self.remove(file);
        (self.inodes, self.stores) = (self.inodes + 1, self.stores + 1);
        self.files.push(File::new(file, self.inodes, bytes));
    }

    /// How many bytes at the start of a file are safe, with no change to them under way.
    pub fn synced_size(&self, file: &str) -> usize {
        self.find(file).map_or(0, File::settled_len)
    }

    /// Drops `count` bytes from the start of a file, safely and at once, as Linux's
    /// `FALLOC_FL_COLLAPSE_RANGE` does.
    ///
    /// # Panics
    ///
    /// If `count` is more than [`Disk::synced_size`].
    #[track_caller]
    pub fn collapse(&mut self, file: &str, count: usize) {
        assert!(count <= self.synced_size(file), "only synced bytes can be dropped from {file}");
        let place = self.open(file);
        self.files[place].collapse(count);
    }

    #[inline]
    fn find(&self, name: &str) -> Option<&File> {
        self.files.iter().find(|file| file.name == name)
    }

    /// The place of a file, which is created if need be.
    #[inline]
    fn open(&mut self, name: &str) -> usize {
        self.files.iter().position(|file| file.name == name).unwrap_or_else(|| {
            self.inodes += 1;
            self.files.push(File::new(name, self.inodes, Vec::new()));
            self.files.len() - 1
        })
    }
}

/// What only the world does to a disk.
impl Disk {
    /// Also returns when it will end: syncs never overtake each other.
    #[inline]
    pub(super) fn begin_sync(
        &mut self,
        file: &str,
        now: Time,
        latency: Latency,
        is_awaited: bool,
    ) -> (SyncId, Time) {
        self.catch_up(now);
        let place = self.open(file);
        // A sync that nobody waits for stands for the kernel's background writing, and does not
        // queue with the others.
        let end = if is_awaited { self.pace.end_of_sync(now, latency) } else { now + latency.min };
        self.syncs.begin(&self.files[place], end, is_awaited)
    }

    /// The next sync has this much more to write, although no file holds it.
    pub(super) fn add_unwritten(&mut self, bytes: u64) {
        self.pace.unwritten = self.pace.unwritten.saturating_add(bytes);
    }

    /// Syncs that nobody waits for have no step of their own, and catch up here.
    #[inline]
    fn catch_up(&mut self, now: Time) {
        if !self.faults.is_stalled() {
            self.syncs.finish_unawaited(&mut self.files, now);
        }
    }

    /// The oldest that somebody waits for. `None` while the disk stalls.
    #[inline]
    pub(super) fn finish_next_sync(&mut self) -> Option<Finished> {
        if self.faults.is_stalled() {
            self.syncs.stall_one();
            return None;
        }
        Some(self.syncs.finish_next(&mut self.files, self.faults.fails_sync()))
    }

    /// How many syncs have come due during a stall. None of those that wait now ends before `due`.
    pub(super) fn take_stalled_syncs(&mut self, due: Time) -> usize {
        self.syncs.take_stalled(due)
    }

    /// Saves all that was written, and returns how much of the log that is, if it was reported.
    pub(super) fn sync_all(&mut self) -> Option<LogEnd> {
        for file in &mut self.files {
            file.sync(file.version());
            file.drop_cache();
        }
        self.pace.rest();
        self.syncs.cancel()
    }

    /// Returns a sentence for each write that was torn. Only a crash can tear one.
    pub(super) fn lose_power(&mut self, now: Time, may_tear: bool) -> Vec<String> {
        self.catch_up(now);
        self.pace.rest();
        self.syncs.cancel();
        let torn = if may_tear { self.faults.tear(&mut self.files) } else { Vec::new() };
        self.files.iter_mut().for_each(File::drop_cache);
        torn
    }

    /// Returns a sentence on what it has damaged right away.
    pub(super) fn inflict(
        &mut self,
        fault: DiskFault,
        at: Option<Percent>,
        now: Time,
    ) -> Option<String> {
        self.catch_up(now);
        self.faults.inflict(fault, at, &mut self.files)
    }

    pub(super) fn bytes(&self) -> u64 {
        self.files.iter().map(|file| file.len() as u64).sum()
    }

    #[inline]
    pub(super) fn take_write_error(&mut self) -> Option<String> {
        self.faults.take_write_error()
    }

    pub(super) fn remove_all(&mut self) {
        self.files.clear();
    }

    pub(super) fn is_busy(&self) -> bool {
        self.syncs.is_any_awaited()
    }

    /// When all syncs that have begun will have ended.
    pub(super) fn synced_at(&self) -> Time {
        self.syncs.last_due()
    }

    #[inline]
    pub(super) fn has_synced(&self, sync: SyncId) -> bool {
        self.syncs.has_succeeded(sync)
    }

    #[inline]
    pub(super) fn mark_syncs_from(&mut self, first: SyncId, end: LogEnd) {
        self.syncs.mark_from(first, end);
    }

    /// The ID that the next sync will get.
    pub(crate) fn next_sync(&self) -> SyncId {
        self.syncs.next_id()
    }

    pub(crate) fn stores(&self) -> u64 {
        self.stores
    }

    /// Whether a write or a sync has ever failed, or a file has been torn or damaged.
    pub(crate) fn has_misbehaved(&self) -> bool {
        self.faults.has_struck()
    }
}
