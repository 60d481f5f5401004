//! Frames bytes so that a reader can tell a write that was torn from one that was damaged later.
//!
//! A record is its body's length, the body's checksum, a checksum of those two, the body, and a
//! last byte that is not zero. A torn write was never synced, so it is safe to drop. A damaged one
//! may have been acknowledged, so the node must not start without it.

use std::io::{Error, ErrorKind, Result};

const HEADER_BYTES: usize = 12;
const END: u8 = 0xff;

pub fn encode(body: &[u8]) -> Vec<u8> {
    let length = u32::try_from(body.len()).expect("a record is smaller than 4 GB");
    let header = [length.to_le_bytes(), crc32fast::hash(body).to_le_bytes()].concat();
    [&header[..], &crc32fast::hash(&header).to_le_bytes(), body, &[END]].concat()
}

/// The bodies of a file's whole records, and how many bytes those records take up.
pub fn decode(file: &[u8]) -> Result<(Vec<&[u8]>, usize)> {
    // A torn write may leave zeros at the end of the file, in place of the bytes that were lost.
    let written = &file[..file.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1)];
    let (mut bodies, mut offset) = (Vec::new(), 0);
    while let Some(header) = written.get(offset..offset + HEADER_BYTES) {
        let damaged = || Error::new(ErrorKind::InvalidData, format!("bad record at byte {offset}"));
        if crc32fast::hash(&header[..8]) != word(header, 8) {
            return Err(damaged());
        }
        let start = offset + HEADER_BYTES;
        let end = start + word(header, 0) as usize;
        let Some(last) = written.get(end) else { break };
        if *last != END || crc32fast::hash(&written[start..end]) != word(header, 4) {
            return Err(damaged());
        }
        bodies.push(&written[start..end]);
        offset = end + 1;
    }
    Ok((bodies, offset))
}

/// Reads a record without checking its checksums, which is a deliberate bug. Returns its body, and
/// how many bytes the record takes up.
pub fn decode_unchecked(bytes: &[u8]) -> Option<(&[u8], usize)> {
    let end = HEADER_BYTES + word(bytes.get(..HEADER_BYTES)?, 0) as usize;
    (end + 1 == bytes.len()).then(|| (&bytes[HEADER_BYTES..end], end + 1))
}

fn word(header: &[u8], at: usize) -> u32 {
    u32::from_le_bytes([header[at], header[at + 1], header[at + 2], header[at + 3]])
}

#[cfg(test)]
mod tests {
    use super::{decode, encode};

    #[test]
    fn a_torn_record_is_dropped_wherever_it_ends() {
        let (first, second) = (encode(b"first"), encode(b"second\0\0"));
        for kept in 0..second.len() {
            for zeros in [0, second.len() - kept] {
                let file = [&first[..], &second[..kept], &vec![0; zeros]].concat();
                assert_eq!(decode(&file).unwrap(), (vec![&b"first"[..]], first.len()));
            }
        }
    }

    #[test]
    fn a_damaged_byte_is_an_error_even_in_the_last_record() {
        let file = [encode(b"first"), encode(b"second")].concat();
        for place in 0..file.len() {
            let mut damaged = file.clone();
            damaged[place] ^= 0x10;
            assert!(decode(&damaged).is_err(), "byte {place}");
        }
    }
}
