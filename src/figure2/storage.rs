//! Stable storage: the term, the vote and the log reach the disk before a message depends on them.

use super::message::{Body, Message};
use super::{Command, Entry, Figure2, obeys};
use raftlab_sim::{Io, Result};
use std::collections::VecDeque;

const FILE: &str = "raft";

/// The file is a row of records. Each has the term, the vote, how many entries of the log stay,
/// and the entries that follow those.
#[derive(Default)]
pub(super) struct Storage {
    /// The term and the vote in the latest record.
    header: (u64, Option<u64>),
    /// How many entries of the log the file has, and how many it had at the latest finished sync.
    pub(super) written: usize,
    pub(super) synced: u64,
    /// The messages of the current callback, each with its recipient.
    outbox: Vec<(u64, Message)>,
    /// For each sync under way, the last index that it covers and the messages that wait for it.
    syncs: VecDeque<(u64, Vec<(u64, Message)>)>,
}

impl Figure2 {
    pub(super) fn send(&mut self, to: u64, body: Body) {
        self.storage.outbox.push((to, Message { term: self.current_term, body }));
    }

    /// Ends every callback. No message leaves until all that was written before it is synced.
    pub(super) fn finish(&mut self, io: &mut Io<Self>) -> Result {
        self.apply_committed(io);
        self.persist(io)?;
        for (to, message) in self.storage.outbox.drain(..) {
            match self.storage.syncs.back_mut() {
                Some((_, waiting)) => waiting.push((to, message)),
                None => io.send(to, message),
            }
        }
        Ok(())
    }

    fn persist(&mut self, io: &mut Io<Self>) -> Result {
        let header = (self.current_term, self.voted_for.filter(|_| obeys("persist-vote", io)));
        let (kept, new) = self.log.split_at(self.storage.written);
        if header == self.storage.header && new.is_empty() {
            return Ok(());
        }
        let numbers = [header.0, header.1.unwrap_or(0), kept.len() as u64, new.len() as u64];
        let mut record = numbers.map(u64::to_le_bytes).concat();
        for Entry { term, command: Command { call, key, value } } in new {
            record.extend([*term, (*call).into()].map(u64::to_le_bytes).concat());
            write_text(&mut record, Some(key));
            write_text(&mut record, value.as_deref());
        }
        io.disk().append(FILE, &record)?;
        io.sync(FILE);
        (self.storage.header, self.storage.written) = (header, self.log.len());
        self.storage.syncs.push_back((self.last_log_index(), Vec::new()));
        Ok(())
    }

    /// Lets the messages go that were waiting for the oldest sync.
    pub(super) fn note_sync(&mut self, io: &mut Io<Self>) -> Result {
        let (index, waiting) = self.storage.syncs.pop_front().ok_or("no sync was under way")?;
        self.storage.synced = index;
        for (to, message) in waiting {
            io.send(to, message);
        }
        Ok(())
    }

    pub(super) fn recover(&mut self, io: &mut Io<Self>) -> Result {
        let file = &mut &io.disk().read(FILE).unwrap_or_default()[..];
        while !file.is_empty() {
            self.current_term = read_number(file)?;
            self.voted_for = Some(read_number(file)?).filter(|id| *id != 0);
            self.log.truncate(read_number(file)? as usize);
            for _ in 0..read_number(file)? {
                let (term, call) = (read_number(file)?, read_number(file)?.try_into()?);
                let (key, value) = (read_text(file)?.ok_or("a key is missing")?, read_text(file)?);
                self.log.push(Entry { term, command: Command { call, key, value } });
            }
        }
        self.storage.header = (self.current_term, self.voted_for);
        (self.storage.written, self.storage.synced) = (self.log.len(), self.last_log_index());
        Ok(())
    }
}

/// Writes the length plus one and then the bytes, or 0 for no text.
fn write_text(record: &mut Vec<u8>, text: Option<&str>) {
    record.extend(text.map_or(0, |text| text.len() as u64 + 1).to_le_bytes());
    record.extend(text.unwrap_or_default().as_bytes());
}

fn read_text(file: &mut &[u8]) -> Result<Option<String>> {
    let Some(length) = read_number(file)?.checked_sub(1) else { return Ok(None) };
    let bytes = file.split_off(..length as usize).ok_or("the file ends in a text")?;
    Ok(Some(String::from_utf8(bytes.to_vec())?))
}

fn read_number(file: &mut &[u8]) -> Result<u64> {
    Ok(u64::from_le_bytes(file.split_off(..8).ok_or("the file ends in a number")?.try_into()?))
}
