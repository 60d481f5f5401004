//! `damage HOW DATA-DIR` changes the bytes of real files as the model changes its own.

use super::{Invocation, Needs, Tool};
use crate::cli::replay::linux::stop::{Done, fail, refuse};
use raftlab::etcd::damage::Damage;
use raftlab::etcd::printed::Printed;
use raftlab::scenario::CommandLine;
use std::fs::{self, OpenOptions};
use std::os::unix::fs::FileExt;
use std::path::Path;

pub const TOOL: Tool = Tool { name: "damage", needs: Needs::Nothing, vet, run };

const META_PAGES_BYTES: usize = 8192;
/// The types of a WAL's records.
const ENTRY: u64 = 2;
const SNAPSHOT: u64 = 5;

fn read(line: &CommandLine) -> Done<(Damage, &str)> {
    match &line.arguments[..] {
        [how, directory] if let Some(damage) = Damage::named(how) => Ok((damage, directory)),
        _ => refuse("write `damage HOW DATA-DIR`"),
    }
}

fn vet(line: &CommandLine) -> Done {
    read(line).map(drop)
}

fn run(invocation: &mut Invocation) -> Done<Printed> {
    let (damage, directory) = read(invocation.line)?;
    let inside = |path| invocation.path(&format!("{directory}/member/{path}"));
    let wal = inside("wal/0000000000000000-0000000000000000.wal");
    match damage {
        Damage::WalTail | Damage::WalChecksum => damage_wal(&wal, damage)?,
        _ => damage_database(&inside("snap/db"), damage)?,
    }
    Ok(Printed::default())
}

fn damage_database(path: &Path, damage: Damage) -> Done {
    let mut bytes = fs::read(path)?;
    let meta = META_PAGES_BYTES.min(bytes.len());
    match damage {
        Damage::DatabaseHeader => bytes[..meta].fill(b'Z'),
        Damage::DatabasePages => bytes[meta..].fill(b'Z'),
        _ => {
            let places: Vec<usize> =
                (0..bytes.len()).filter_map(|at| value_at(&bytes, at)).collect();
            places.into_iter().for_each(|place| bytes[place] ^= 1);
        }
    }
    Ok(fs::write(path, bytes)?)
}

/// Where the value begins, if a revision of a key is stored at `at`. The database's key for a
/// revision is eight bytes, `_` and eight more, and an `mvccpb.KeyValue` follows it.
fn value_at(bytes: &[u8], at: usize) -> Option<usize> {
    let [0, 0, 0, _, _, _, _, _, b'_', 0, 0, 0, 0, _, _, _, _, 0x0a, ..] = bytes[at..] else {
        return None;
    };
    let (length, start) = field(bytes, at + 17, 5)?;
    (length > 0 && start < bytes.len()).then_some(start)
}

fn damage_wal(path: &Path, damage: Damage) -> Done {
    let entries = later_entries(&fs::read(path)?);
    if entries.len() < 2 {
        return fail("the log has too few entries since the last snapshot");
    }
    let (last_byte, old) = entries[entries.len() / 2];
    let file = OpenOptions::new().write(true).open(path)?;
    Ok(match damage {
        Damage::WalTail => file.set_len(last_byte),
        _ => file.write_all_at(&[old ^ 1], last_byte),
    }?)
}

/// The offset and the value of the last byte of each entry that comes after both the founding
/// entries and the latest snapshot.
fn later_entries(wal: &[u8]) -> Vec<(u64, u8)> {
    let (mut entries, mut snapshot, mut at) = (Vec::new(), 0, 0);
    // A frame has seven bytes for the length and one for the amount of padding, and then a
    // `walpb.Record`.
    while let Some(&header) = wal.get(at..).and_then(<[u8]>::first_chunk::<8>) {
        let length = (u64::from_le_bytes(header) << 8 >> 8) as usize;
        let Some(record) = wal.get(at + 8..at + 8 + length).filter(|_| length > 0) else { break };
        let data = field(record, 0, 3).map_or(record.len(), |(_, start)| start);
        let number = |start, name| field(record, start, name).map_or(0, |(value, _)| value);
        match number(0, 1) {
            SNAPSHOT => snapshot = number(data, 1),
            ENTRY if number(data, 2) > 1 => {
                entries.push((number(data, 3), (at + 7 + length) as u64, record[length - 1]));
            }
            _ => {}
        }
        at += 8 + length.next_multiple_of(8);
    }
    let later = entries.into_iter().filter(|(index, ..)| *index > snapshot);
    later.map(|(_, place, byte)| (place, byte)).collect()
}

/// Finds the field `wanted` in the protobuf message at `at`, whose fields must be in order. Returns
/// its value or its length, and the offset just after that number.
fn field(bytes: &[u8], mut at: usize, wanted: u8) -> Option<(u64, usize)> {
    loop {
        let tag = *bytes.get(at).filter(|tag| (1..=wanted).contains(&(*tag >> 3)))?;
        let mut input = protobuf::CodedInputStream::from_bytes(&bytes[at + 1..]);
        let value = input.read_raw_varint64().ok()?;
        at += 1 + input.pos() as usize;
        if tag >> 3 == wanted {
            return Some((value, at));
        }
        at = at.checked_add(if tag & 7 == 2 { value as usize } else { 0 })?;
    }
}
