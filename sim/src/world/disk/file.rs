//! One file: what a process reads from it, what is on the disk, and the changes between the two.
//!
//! Invariant: `cached` is `durable` with every change in `dirty` made to it, unless a sync has
//! failed since the process started.

use std::collections::VecDeque;
use std::ops::Range;

#[derive(Clone, Default)]
pub(super) struct File {
    pub name: String,
    /// It stays with the file under a new name, and is never used again.
    pub inode: u64,
    cached: Vec<u8>,
    durable: Vec<u8>,
    dirty: VecDeque<Change>,
    /// The bytes of the writes in `dirty`, one after another.
    dirty_bytes: VecDeque<u8>,
    /// How many changes have left `dirty`.
    retired: u64,
    /// Bytes that read back wrong.
    pub damage: Option<Range<usize>>,
}

#[derive(Clone, Copy)]
enum Change {
    Write { offset: usize, length: usize },
    Truncate { length: usize },
}

impl File {
    pub fn new(name: &str, inode: u64, synced: Vec<u8>) -> File {
        File {
            name: name.to_owned(),
            inode,
            cached: synced.clone(),
            durable: synced,
            ..File::default()
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.cached.len()
    }

    pub fn synced_len(&self) -> usize {
        self.durable.len()
    }

    pub fn unsynced_len(&self) -> usize {
        self.dirty_bytes.len()
    }

    pub fn read_as_written(&self) -> Vec<u8> {
        self.cached.clone()
    }

    pub fn read(&self) -> Vec<u8> {
        let mut bytes = self.read_as_written();
        let damage = self.damage.clone().unwrap_or_default();
        for byte in bytes.iter_mut().take(damage.end).skip(damage.start) {
            // Never the same and never zero, so that it cannot pass for a write that was torn.
            *byte = *byte % 255 + 1 + u8::from(*byte < 127) * 127;
        }
        bytes
    }

    #[inline]
    pub fn write_at(&mut self, offset: usize, bytes: &[u8]) {
        if offset == self.cached.len() {
            self.cached.extend_from_slice(bytes);
        } else {
            room(&mut self.cached, offset, bytes.len()).copy_from_slice(bytes);
        }
        self.damage.take_if(|damage| offset <= damage.start && damage.end <= offset + bytes.len());
        self.dirty.push_back(Change::Write { offset, length: bytes.len() });
        self.dirty_bytes.extend(bytes);
    }

    pub fn truncate(&mut self, length: usize) {
        self.cached.resize(length, 0);
        self.damage = self.damage.take().map(|damage| damage.start..damage.end.min(length));
        self.dirty.push_back(Change::Truncate { length });
    }

    /// Drops bytes from the start, at once and for good. No unsynced change may touch them.
    pub fn collapse(&mut self, count: usize) {
        self.cached.drain(..count);
        self.durable.drain(..count);
        for Change::Write { offset: place, .. } | Change::Truncate { length: place } in
            &mut self.dirty
        {
            *place -= count;
        }
        let moved = |at: usize| at.saturating_sub(count);
        self.damage = self.damage.take().map(|damage| moved(damage.start)..moved(damage.end));
    }

    /// How many bytes at the start are synced, with no change to them under way.
    pub fn settled_len(&self) -> usize {
        let places = self.dirty.iter().map(|change| match *change {
            Change::Write { offset: place, .. } | Change::Truncate { length: place } => place,
        });
        places.fold(self.durable.len().min(self.cached.len()), usize::min)
    }

    /// How many changes have ever been made, which is what a sync that begins now covers.
    #[inline]
    pub fn version(&self) -> u64 {
        self.retired + self.dirty.len() as u64
    }

    #[inline]
    pub fn sync(&mut self, version: u64) {
        while self.retired < version {
            self.persist_next(usize::MAX);
        }
    }

    /// Takes the oldest change to the disk, with at most `most` of its bytes.
    fn persist_next(&mut self, most: usize) {
        self.retired += 1;
        match self.dirty.pop_front().expect("a sync covers only changes that were made") {
            Change::Truncate { length } => self.durable.resize(length, 0),
            Change::Write { offset, length } => {
                let bytes = &self.dirty_bytes.make_contiguous()[..length.min(most)];
                if offset == self.durable.len() {
                    self.durable.extend_from_slice(bytes);
                } else {
                    room(&mut self.durable, offset, bytes.len()).copy_from_slice(bytes);
                }
                self.dirty_bytes.drain(..length);
            }
        }
    }

    /// Only the first `kept` unsynced bytes reach the disk. With `grows`, the file has the length
    /// that the write in which they end was to give it, and zeros for what is missing.
    pub fn tear(&mut self, mut kept: usize, grows: bool) {
        while let Some(&change) = self.dirty.front() {
            self.persist_next(kept);
            if let Change::Write { offset, length } = change {
                if kept < length {
                    room(&mut self.durable, offset, if grows { length } else { 0 });
                    return;
                }
                kept -= length;
            }
        }
    }

    /// After a failed sync, Linux marks the pages as clean: they can be read, and are never saved.
    pub fn forget_changes(&mut self) {
        self.retired = self.version();
        self.dirty.clear();
        self.dirty_bytes.clear();
    }

    pub fn drop_cache(&mut self) {
        self.forget_changes();
        self.cached.clone_from(&self.durable);
    }
}

/// The bytes at this place, after filling any gap before their end with zeros.
fn room(bytes: &mut Vec<u8>, offset: usize, length: usize) -> &mut [u8] {
    bytes.resize(bytes.len().max(offset + length), 0);
    &mut bytes[offset..offset + length]
}

#[cfg(test)]
mod tests {
    use super::File;

    fn with_two_writes() -> File {
        let mut file = File::new("wal", 1, b"old".to_vec());
        file.write_at(3, b"1234");
        file.write_at(7, b"5678");
        file
    }

    fn after_crash(mut file: File) -> Vec<u8> {
        file.drop_cache();
        file.read()
    }

    #[test]
    fn a_sync_covers_only_what_was_written_before_it_began() {
        let mut file = with_two_writes();
        let version = file.version();
        file.truncate(1);
        assert_eq!(file.read(), b"o");
        assert_eq!(after_crash(file.clone()), b"old");
        file.sync(version);
        assert_eq!(after_crash(file), b"old12345678");
    }

    #[test]
    fn a_torn_write_is_cut_short_or_ends_in_zeros() {
        for (kept, grows, left) in [
            (0, false, &b"old"[..]),
            (2, true, b"old12\0\0"),
            (5, false, b"old12345"),
            (5, true, b"old12345\0\0\0"),
            (8, true, b"old12345678"),
        ] {
            let mut file = with_two_writes();
            file.tear(kept, grows);
            assert_eq!(after_crash(file), left);
        }
    }

    #[test]
    fn a_sync_that_is_retried_leaves_a_hole() {
        let mut file = with_two_writes();
        file.forget_changes();
        file.write_at(file.len(), b"9");
        file.sync(file.version());
        assert_eq!(file.read(), b"old123456789");
        assert_eq!(after_crash(file), b"old\0\0\0\0\0\0\0\09");
    }

    #[test]
    fn unsynced_writes_move_with_a_collapse() {
        let mut file = with_two_writes();
        assert_eq!(file.settled_len(), 3);
        file.collapse(2);
        file.sync(file.version());
        assert_eq!(after_crash(file), b"d12345678");
    }

    #[test]
    fn every_damaged_byte_differs_and_is_not_zero() {
        let mut file = File::new("all", 1, (0..=255).collect());
        file.damage = Some(0..256);
        assert!(file.read().into_iter().zip(0..=255).all(|(read, byte)| read != byte && read != 0));
    }
}
