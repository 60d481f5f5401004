//! One file: what a process reads from it, what is on the disk, and the changes between the two.
//!
//! Invariant: `cached` is what is on the disk with every change in `dirty` made to it, unless a sync
//! has failed since the process started.

use std::collections::VecDeque;
use std::ops::Range;

#[derive(Clone)]
pub(super) struct File {
    pub name: String,
    /// It stays with the file under a new name, and is never used again.
    pub inode: u64,
    cached: Vec<u8>,
    durable: Durable,
    dirty: VecDeque<Change>,
    /// How many changes have left `dirty`.
    retired: u64,
    /// Bytes that read back wrong.
    pub damage: Option<Range<usize>>,
}

/// What is on the disk.
#[derive(Clone)]
enum Durable {
    /// So many bytes at the start of `cached`. A file that only grows needs no second copy.
    Prefix(usize),
    /// With the bytes of the writes in `dirty`, one after another.
    Apart { bytes: Vec<u8>, unsynced: VecDeque<u8> },
}

#[derive(Clone, Copy)]
enum Change {
    Write { offset: usize, length: usize },
    Truncate { length: usize },
}

impl File {
    pub fn new(name: &str, inode: u64, synced: Vec<u8>) -> File {
        let (name, durable) = (name.to_owned(), Durable::Prefix(synced.len()));
        let (dirty, retired, damage) = Default::default();
        File { name, inode, cached: synced, durable, dirty, retired, damage }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.cached.len()
    }

    pub fn synced_len(&self) -> usize {
        match &self.durable {
            Durable::Prefix(length) => *length,
            Durable::Apart { bytes, .. } => bytes.len(),
        }
    }

    pub fn unsynced_len(&self) -> usize {
        match &self.durable {
            Durable::Prefix(length) => self.len() - length,
            Durable::Apart { unsynced, .. } => unsynced.len(),
        }
    }

    /// What is on the disk, and the unsynced bytes. It must come before any change but an append.
    #[cold]
    fn apart(&mut self) -> (&mut Vec<u8>, &mut VecDeque<u8>) {
        if let Durable::Prefix(length) = self.durable {
            let (synced, rest) = self.cached.split_at(length);
            self.durable = Durable::Apart { bytes: synced.into(), unsynced: rest.to_vec().into() };
        }
        let Durable::Apart { bytes, unsynced } = &mut self.durable else { unreachable!() };
        (bytes, unsynced)
    }

    pub fn read_as_written(&self) -> Vec<u8> {
        self.cached.clone()
    }

    pub fn read(&self) -> Vec<u8> {
        let mut bytes = self.read_as_written();
        let damage = self.damage.clone().unwrap_or_default();
        for byte in bytes.iter_mut().take(damage.end).skip(damage.start) {
            // The damaged byte always differs. It is never zero, which would look like a torn
            // write.
            *byte = *byte % 255 + 1 + u8::from(*byte < 127) * 127;
        }
        bytes
    }

    #[inline]
    pub fn write_at(&mut self, offset: usize, bytes: &[u8]) {
        if offset == self.cached.len() && matches!(self.durable, Durable::Prefix(_)) {
            self.cached.extend_from_slice(bytes);
        } else {
            self.apart().1.extend(bytes);
            room(&mut self.cached, offset, bytes.len()).copy_from_slice(bytes);
        }
        self.damage.take_if(|damage| offset <= damage.start && damage.end <= offset + bytes.len());
        self.dirty.push_back(Change::Write { offset, length: bytes.len() });
    }

    pub fn truncate(&mut self, length: usize) {
        self.apart();
        self.cached.resize(length, 0);
        self.damage = self.damage.take().map(|damage| damage.start..damage.end.min(length));
        self.dirty.push_back(Change::Truncate { length });
    }

    /// Drops bytes from the start, at once and for good. No unsynced change may touch them.
    pub fn collapse(&mut self, count: usize) {
        self.cached.drain(..count);
        match &mut self.durable {
            Durable::Prefix(length) => *length -= count,
            Durable::Apart { bytes, .. } => drop(bytes.drain(..count)),
        }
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
        places.fold(self.synced_len().min(self.len()), usize::min)
    }

    /// How many changes have ever been made, which is what a sync that begins now covers.
    #[inline]
    pub fn version(&self) -> u64 {
        self.retired + self.dirty.len() as u64
    }

    #[inline]
    pub fn sync(&mut self, version: u64) {
        while self.retired < version {
            match (&mut self.durable, self.dirty.front()) {
                (Durable::Prefix(synced), Some(&Change::Write { length, .. })) => {
                    *synced += length;
                    self.dirty.pop_front();
                    self.retired += 1;
                }
                _ => self.persist_next(usize::MAX),
            }
        }
    }

    /// Takes the oldest change to the disk, with at most `most` of its bytes.
    fn persist_next(&mut self, most: usize) {
        self.retired += 1;
        let change = self.dirty.pop_front().expect("a sync covers only changes that were made");
        let (durable, unsynced) = self.apart();
        match change {
            Change::Truncate { length } => durable.resize(length, 0),
            Change::Write { offset, length } => {
                let bytes = &unsynced.make_contiguous()[..length.min(most)];
                room(durable, offset, bytes.len()).copy_from_slice(bytes);
                unsynced.drain(..length);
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
                    room(self.apart().0, offset, if grows { length } else { 0 });
                    return;
                }
                kept -= length;
            }
        }
    }

    /// After a failed sync, Linux marks the pages as clean: they can be read, and are never saved.
    pub fn forget_changes(&mut self) {
        self.apart().1.clear();
        self.retired = self.version();
        self.dirty.clear();
    }

    pub fn drop_cache(&mut self) {
        match &mut self.durable {
            Durable::Prefix(length) => self.cached.truncate(*length),
            Durable::Apart { bytes, .. } => self.cached = std::mem::take(bytes),
        }
        (self.durable, self.retired) = (Durable::Prefix(self.len()), self.version());
        self.dirty.clear();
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
