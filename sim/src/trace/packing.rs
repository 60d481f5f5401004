//! Events as bytes, in postcard's format.

use super::{Entry, Event, Message, Payload, Progress};
use crate::scenario::Time;

/// The event at the start of `bytes`, the time since the one before, and the bytes after it.
pub(super) fn unpack(bytes: &[u8]) -> Option<((Time, Event), &[u8])> {
    postcard::take_from_bytes(bytes).ok()
}

/// Each event with the time since the one before.
#[derive(Default)]
pub(super) struct Packed {
    /// Longer than what it holds, so that writing to it seldom has to make room.
    buffer: Vec<u8>,
    len: usize,
}

/// No event that is spelt out below takes more.
const ROOM: usize = 256;

impl Packed {
    pub fn with_capacity(bytes: usize) -> Packed {
        Packed { buffer: Vec::with_capacity(bytes), len: 0 }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.buffer[..self.len]
    }

    pub fn shrink_to_fit(&mut self) {
        self.buffer.truncate(self.len);
        self.buffer.shrink_to_fit();
    }

    #[inline(always)]
    pub fn push(&mut self, gap: Time, event: &Event) {
        let start = self.len;
        if self.buffer.len() < start + ROOM {
            self.buffer.resize(start + 16 * ROOM, 0);
        }
        let bytes = self.buffer[start..].first_chunk_mut().expect("room was made");
        let mut writer = Writer { bytes, end: 0 };
        if spell_out(&mut writer, gap, event).is_some() {
            self.len += usize::from(writer.end);
        } else {
            self.push_rarer(gap, event);
        }
        debug_assert_eq!(unpack(&self.bytes()[start..]), Some(((gap, event.clone()), &[][..])));
    }

    #[inline(never)]
    fn push_rarer(&mut self, gap: Time, event: &Event) {
        loop {
            let room = &mut self.buffer[self.len..];
            let before = room.len();
            if let Ok(used) = postcard::to_slice(&(gap.0, event), room) {
                return self.len += used.len();
            }
            self.buffer.resize(self.len + 2 * before, 0);
        }
    }
}

/// The commonest events are spelt out here, because serde would take an eighth of a run's time.
/// After the gap comes the variant's place in [`Event`], and then each field.
#[inline(always)]
fn spell_out(bytes: &mut Writer, gap: Time, event: &Event) -> Option<()> {
    macro_rules! numbers {
        ($($number:expr),*) => {{ $(bytes.number($number as u64);)* }};
    }
    let gap = gap.0;
    match *event {
        Event::Sent { id, message, delay } => {
            let Message { from, to, kind, term, index, log_term, commit, entries, .. } = message;
            numbers!(gap, 0, id, from.0, to.0, kind);
            numbers!(term, index, log_term, commit, entries);
            bytes.option(message.reject);
            numbers!(message.transfer);
            bytes.option(message.call);
            numbers!(delay.0);
        }
        Event::Delivered(id) => numbers!(gap, 1, id),
        Event::Dropped(id, fate) => numbers!(gap, 2, id, fate),
        Event::Timer { node, left, total } => {
            numbers!(gap, 6, node.0, left.0, total.0)
        }
        Event::Tracks { leader, member, progress: Progress { matched, next, flow } } => {
            numbers!(gap, 10, leader.0, member.0);
            numbers!(matched, next, flow);
        }
        Event::Appended { node, index, entry: Entry { term, payload: Payload::Call(call) } } => {
            numbers!(gap, 12, node.0, index, term, 2, call);
        }
        Event::Synced { node, compacted, index, term } => {
            numbers!(gap, 13, node.0, compacted, index, term);
        }
        Event::Committed { node, index } => numbers!(gap, 14, node.0, index),
        Event::Applied {
            node,
            index,
            entry: Entry { term, payload: Payload::Call(call) },
            wrote: Some(key),
        } => {
            numbers!(gap, 15, node.0, index, term);
            numbers!(2, call, 1, key);
        }
        _ => return None,
    }
    Some(())
}

/// With a byte as its index, it needs no check of bounds.
struct Writer<'a> {
    bytes: &'a mut [u8; ROOM],
    end: u8,
}

impl Writer<'_> {
    #[inline(always)]
    fn put(&mut self, byte: u8) {
        self.bytes[usize::from(self.end)] = byte;
        self.end += 1;
    }

    #[inline(always)]
    fn option(&mut self, number: Option<u32>) {
        self.put(number.is_some().into());
        if let Some(number) = number {
            self.number(number.into());
        }
    }

    /// At seven bits a byte, the lowest first.
    #[inline(always)]
    fn number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.put(number as u8 | 0x80);
            number >>= 7;
        }
        self.put(number as u8);
    }
}
