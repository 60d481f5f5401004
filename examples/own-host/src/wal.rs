//! The write-ahead log: numbered files of records, with one [`Batch`] in each record.
//!
//! A snapshot begins a new file, whose first record holds all that the node still needs. So only
//! the newest file with a whole record counts, and the others go once that record is synced.

use crate::bug::Bug;
use crate::{Io, record};
use prost::Message;
use raft::prelude::{Entry, HardState, Snapshot};
use raftlab_sim::{Result, SyncId};
use std::collections::VecDeque;

/// One record of the log. After a crash, the disk has either all of it or none of it.
#[derive(Message)]
pub struct Batch {
    #[prost(message, required, tag = "1")]
    pub hard_state: HardState,
    /// A snapshot replaces the whole log.
    #[prost(message, optional, tag = "2")]
    pub snapshot: Option<Snapshot>,
    /// These replace any entries that the log had from the first one's index on.
    #[prost(message, repeated, tag = "3")]
    pub entries: Vec<Entry>,
}

#[derive(Default)]
pub struct Wal {
    /// The number of the file that is written to.
    current: u64,
    /// Older files, each with the sync after which it can be deleted.
    obsolete: VecDeque<(SyncId, u64)>,
}

fn file_name(number: u64) -> String {
    format!("wal-{number}")
}

impl Wal {
    /// Opens the log, and returns it with all the batches from the latest snapshot on.
    pub fn open(io: &mut Io) -> Result<(Wal, Vec<Batch>)> {
        let number = |name: &String| name.strip_prefix("wal-")?.parse().ok();
        let mut numbers: Vec<u64> = io.disk().list().iter().filter_map(number).collect();
        numbers.sort_unstable();
        let (mut wal, mut batches) = (Wal::default(), Vec::new());
        for number in numbers.into_iter().rev() {
            let name = file_name(number);
            if batches.is_empty() {
                batches = recover(&name, io).map_err(|error| format!("{name}: {error}"))?;
                if !batches.is_empty() {
                    wal.current = number;
                    continue;
                }
            }
            io.disk().remove(&name);
        }
        Ok((wal, batches))
    }

    /// Writes a batch, and returns the sync that makes it durable if it needs one. A batch with a
    /// snapshot always does.
    pub fn write(&mut self, batch: &Batch, must_sync: bool, io: &mut Io) -> Result<Option<SyncId>> {
        if Bug::CommitBeforeEntries.is_on(io) && batch.snapshot.is_none() {
            self.append(&Batch { hard_state: batch.hard_state.clone(), ..Batch::default() }, io)?;
        }
        let begins_file = batch.snapshot.is_some();
        self.current += u64::from(begins_file);
        self.append(batch, io)?;
        let sync = (must_sync || begins_file).then(|| self.sync(io));
        if let Some(sync) = sync.filter(|_| begins_file) {
            self.obsolete.push_back((sync, self.current - 1));
        }
        Ok(sync)
    }

    fn append(&self, batch: &Batch, io: &mut Io) -> std::io::Result<()> {
        io.disk().append(&file_name(self.current), &record::encode(&batch.encode_to_vec()))
    }

    pub fn sync(&self, io: &mut Io) -> SyncId {
        io.sync(&file_name(self.current))
    }

    pub fn synced(&mut self, sync: SyncId, io: &mut Io) {
        while let Some((_, number)) = self.obsolete.pop_front_if(|(needed, _)| *needed <= sync) {
            io.disk().remove(&file_name(number));
        }
    }
}

/// Reads a file, and cuts off a torn record at its end.
fn recover(name: &str, io: &mut Io) -> Result<Vec<Batch>> {
    let file = io.disk().read(name).unwrap_or_default();
    let (mut bodies, mut length) = record::decode(&file)?;
    if Bug::TornRecordAccepted.is_on(io)
        && let Some((body, more)) = record::decode_unchecked(&file[length..])
    {
        bodies.push(body);
        length += more;
    }
    io.disk().truncate(name, length);
    bodies.into_iter().map(|body| Ok(Batch::decode(body)?)).collect()
}
