//! All that a member keeps in bbolt: its keys with their history, and the alarms.

use std::collections::BTreeSet;

use raftlab_sim::world::{Operation, World};
use serde::{Deserialize, Serialize};

use super::hash::{Hasher, record_bytes};
use super::history::{Change, ChangeId};
use super::pages::Pages;
use super::{AlarmKind, AlarmMember, History, KeyHash, KeySpace, Past, Range, Stored};
use crate::etcd::error::ServerError;
use crate::host::AppliedCalls;
use crate::trace::CallId;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Keys {
    latest: KeySpace,
    head: Option<ChangeId>,
    /// The compacted revision. No read can go back further.
    compacted: Option<u64>,
    /// The compaction whose records have left the file. A restore only schedules one.
    finished: Option<u64>,
    /// The revision of the empty record that `--bump-revision` has left.
    bumped_to: Option<u64>,
    /// For each time that the file was damaged, the last revision in it.
    garbled: Vec<u64>,
    alarms: BTreeSet<AlarmMember>,
    pages: Pages,
    /// The puts that were refused under an alarm. A duplicate of one is refused too.
    pub refused: AppliedCalls,
}

/// One record of the file.
struct Record {
    /// Its revision, and its number within that.
    place: (u64, u64),
    /// `None` for what `--bump-revision` has left.
    change: Option<ChangeId>,
    /// The revision from which it is no longer its key's current value.
    ended: u64,
}

impl Record {
    fn is_live_at(&self, revision: u64) -> bool {
        (self.place.0..self.ended).contains(&revision)
    }
}

impl Keys {
    pub(crate) fn latest(&self) -> &KeySpace {
        &self.latest
    }

    pub(crate) fn revision(&self) -> u64 {
        self.latest.revision()
    }

    pub(crate) fn compacted(&self) -> Option<u64> {
        self.compacted
    }

    /// The size of the database as of its last commit, which is what the quota limits.
    pub(crate) fn size(&self) -> u64 {
        self.pages.bytes()
    }

    pub(crate) fn size_in_use(&self) -> u64 {
        self.pages.bytes_in_use()
    }

    /// Roughly how much memory a copy takes.
    pub(crate) fn bytes(&self) -> u64 {
        self.latest.bytes()
    }

    /// For each key as the trace numbers them, the write that set it.
    pub(crate) fn writers(&self, world: &World) -> Vec<Option<CallId>> {
        let mut writers = Vec::new();
        for call in self.latest.values.values().filter_map(|stored| stored.writer) {
            if let Operation::Put { key, .. } = *world.operation(call) {
                writers.resize(writers.len().max(key as usize + 1), None);
                writers[key as usize] = Some(call);
            }
        }
        writers
    }

    /// Carries out the put that `writer` stands for. Returns what the key held.
    pub(crate) fn put(
        &mut self,
        history: &mut History,
        world: &World,
        writer: CallId,
    ) -> Option<Stored> {
        let (key, value) = Past { history, world }.written_by(writer);
        let key = key.to_owned();
        let (old, new) = self.latest.put(&key, value, Some(writer));
        let change = Change {
            parent: self.head,
            replaces: old.as_ref().and_then(|old| old.change),
            writer,
            version: new.version as u32,
            revision: new.modified,
            created: new.created,
        };
        self.head = Some(history.record(world, change));
        new.change = self.head;
        self.pages.add(record_bytes(&key, new));
        old
    }

    pub(crate) fn delete(
        &mut self,
        history: &mut History,
        world: &World,
        range: &Range,
    ) -> Vec<(String, Stored)> {
        let deleted = self.latest.delete(range);
        for (key, old) in &deleted {
            let tombstone = Change {
                parent: self.head,
                replaces: old.change,
                writer: old.writer.expect("a call has written each v3 key"),
                version: 0,
                revision: self.revision(),
                created: 0,
            };
            self.head = Some(history.record(world, tombstone));
            self.pages.add(record_bytes(key, &Stored::default()));
        }
        deleted
    }

    /// Writes to the file what has been applied since the last commit.
    pub(crate) fn commit(&mut self) {
        self.pages.commit();
    }

    /// The keys of a range as they were at a revision. Zero means the latest.
    pub(crate) fn get(
        &self,
        past: Past,
        range: &Range,
        revision: u64,
    ) -> Result<Vec<(String, Stored)>, ServerError> {
        if self.readable(revision)? == self.revision() {
            return Ok(self.latest.get(range));
        }
        let records = self.records_from(past.history, revision).into_iter();
        let live = records.filter(|record| record.change.is_some() && record.is_live_at(revision));
        let mut found: Vec<_> = live
            .map(|record| self.read(past, &record))
            .filter(|(key, _)| range.contains(key))
            .map(|(key, stored)| (key.to_owned(), stored))
            .collect();
        found.sort_unstable_by(|(first, _), (second, _)| first.cmp(second));
        Ok(found)
    }

    /// The hash of the history up to a revision. Zero means the latest.
    pub(crate) fn hash(&self, past: Past, revision: u64) -> Result<KeyHash, ServerError> {
        Ok(self.hash_of(past, &self.records(past.history), self.readable(revision)?))
    }

    /// About how many records a walk through the whole file meets.
    pub(crate) fn record_count(&self) -> usize {
        let revisions = (self.revision() - self.finished.unwrap_or(0)).min(self.latest.writes);
        self.latest.values.len() + revisions as usize
    }

    /// From now on reads go back no further. The records stay until [`Keys::finish_compaction`].
    pub(crate) fn schedule_compaction(&mut self, revision: i64) -> Result<(), ServerError> {
        let revision = u64::try_from(revision).ok();
        if revision <= self.compacted {
            return Err(ServerError::Compacted);
        }
        if revision > Some(self.revision()) {
            return Err(ServerError::FutureRevision);
        }
        self.compacted = revision;
        Ok(())
    }

    /// Frees the pages of the compacted records, if a compaction is scheduled, and hashes them.
    pub(crate) fn finish_compaction(&mut self, past: Past) -> Option<KeyHash> {
        let revision = self.compacted.filter(|_| self.compacted != self.finished)?;
        let records = self.records(past.history);
        let hash = self.hash_of(past, &records, revision);
        let fates: Vec<(u32, bool)> = (records.iter())
            .map(|record| (self.length(past, record), record.ended > revision))
            .collect();
        let looked_at = records.partition_point(|record| record.place.0 <= revision);
        self.pages.compact(&fates, looked_at);
        self.finished = self.compacted;
        Some(hash)
    }

    /// Copies the records into a new file, without the free pages.
    pub(crate) fn defragment(&mut self, past: Past) {
        let records = self.records(past.history);
        let lengths: Vec<u32> = records.iter().map(|record| self.length(past, record)).collect();
        self.pages = Pages::holding(&lengths);
    }

    /// For `snapshot restore --bump-revision`.
    pub(crate) fn bump_revision(&mut self, amount: u64) {
        // The cap leaves room for later writes, since etcd's revisions are signed 64-bit numbers.
        self.latest.skipped = self.latest.skipped.saturating_add(amount).min(i64::MAX as u64 / 2);
        self.bumped_to = Some(self.revision());
        self.pages.add(record_bytes("", &Stored::default()));
        self.commit();
    }

    /// For `snapshot restore --mark-compacted`. The member finishes the compaction as it starts.
    pub(crate) fn mark_compacted(&mut self) {
        self.compacted = Some(self.revision());
    }

    /// Changes the first byte of every value in the file, old versions included.
    pub(crate) fn garble_values(&mut self) {
        self.garbled.push(self.revision());
        self.latest.values.values_mut().for_each(|stored| garble(&mut stored.value));
    }

    pub(crate) fn alarms(&self) -> Vec<AlarmMember> {
        self.alarms.iter().copied().collect()
    }

    pub(crate) fn has_alarm(&self, kind: AlarmKind) -> bool {
        self.alarms.iter().any(|alarm| alarm.kind == kind)
    }

    /// Raises or disarms an alarm. Tells whether that has changed anything.
    pub(crate) fn set_alarm(&mut self, alarm: AlarmMember, is_on: bool) -> bool {
        let has_changed =
            if is_on { self.alarms.insert(alarm) } else { self.alarms.remove(&alarm) };
        if has_changed {
            self.pages.touch();
        }
        has_changed
    }

    fn readable(&self, revision: u64) -> Result<u64, ServerError> {
        match revision {
            0 => Ok(self.revision()),
            _ if revision > self.revision() => Err(ServerError::FutureRevision),
            _ if Some(revision) < self.compacted => Err(ServerError::Compacted),
            _ => Ok(revision),
        }
    }

    /// All that the file holds, in its order.
    fn records(&self, history: &History) -> Vec<Record> {
        self.records_from(history, self.finished.unwrap_or(0))
    }

    /// What a compaction at `floor` would leave: the keys as they were then, and each later change.
    fn records_from(&self, history: &History, floor: u64) -> Vec<Record> {
        let record = |id: ChangeId, ended| Record {
            place: (history.get(id).revision, 0),
            change: Some(id),
            ended,
        };
        let live = self.latest.values.values().filter_map(|stored| stored.change);
        let mut records: Vec<Record> = live.map(|id| record(id, u64::MAX)).collect();
        let changes = std::iter::successors(self.head, |id| history.get(*id).parent);
        for id in changes.take_while(|id| history.get(*id).revision > floor) {
            let change = history.get(id);
            records.extend(change.replaces.map(|old| record(old, change.revision)));
            records.extend(change.is_tombstone().then(|| record(id, change.revision)));
        }
        let bump = |revision| Record { place: (revision, 0), change: None, ended: u64::MAX };
        records.extend(self.bumped_to.map(bump));
        records.sort_unstable_by_key(|record| (record.place, record.change));
        for next in 1..records.len() {
            let (revision, number) = records[next - 1].place;
            if records[next].place.0 == revision {
                records[next].place.1 = number + 1;
            }
        }
        records
    }

    fn hash_of(&self, past: Past, records: &[Record], revision: u64) -> KeyHash {
        // Of the records that survived the last compaction, etcd hashes only those that are still
        // live. If no record is live, it hashes them all.
        let is_empty = !records.iter().any(|record| record.is_live_at(revision));
        let mut hasher = Hasher::new();
        for record in records.iter().take_while(|record| record.place.0 <= revision) {
            if Some(record.place.0) > self.finished || is_empty || record.is_live_at(revision) {
                let (key, stored) = self.read(past, record);
                hasher.add(record.place, key, &stored);
            }
        }
        KeyHash { hash: hasher.finish(), revision, compacted: self.finished }
    }

    fn length(&self, past: Past, record: &Record) -> u32 {
        let (key, stored) = self.read(past, record);
        record_bytes(key, &stored)
    }

    fn read<'a>(&self, past: Past<'a>, record: &Record) -> (&'a str, Stored) {
        let Some(change) = record.change.map(|id| past.history.get(id)) else {
            return ("", Stored::default());
        };
        let (key, mut value) = past.written_by(change.writer);
        if change.is_tombstone() {
            return (key, Stored::default());
        }
        for _ in self.garbled.iter().filter(|last| change.revision <= **last) {
            garble(&mut value);
        }
        let stored = Stored {
            value,
            created: change.created,
            modified: change.revision,
            version: change.version.into(),
            writer: Some(change.writer),
            change: record.change,
        };
        (key, stored)
    }
}

/// Flips the lowest bit of the first character.
fn garble(value: &mut String) {
    if let Some(first) = value.chars().next() {
        let flipped = char::from_u32(u32::from(first) ^ 1).unwrap_or(first);
        value.replace_range(..first.len_utf8(), flipped.encode_utf8(&mut [0; 4]));
    }
}
