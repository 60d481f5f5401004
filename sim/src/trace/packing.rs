//! Events as bytes, in postcard's format.

use super::{Entry, Event, Message, Payload, Progress};
use crate::scenario::Time;

/// The event at the start of `bytes`, the time since the one before, and the bytes after it.
pub(super) fn unpack(bytes: &[u8]) -> Option<((Time, Event), &[u8])> {
    postcard::take_from_bytes(bytes).ok()
}

/// The commonest events are spelt out here, because serde would take an eighth of a run's time.
/// After the gap comes the variant's place in [`Event`], and then each field.
pub(super) fn pack(bytes: &mut Vec<u8>, gap: Time, event: &Event) {
    let start = bytes.len();
    let gap = gap.0;
    match *event {
        Event::Sent { id, message: message @ Message { reject: None, call: None, .. }, delay } => {
            let Message { from, to, kind, term, index, log_term, commit, entries, .. } = message;
            append(bytes, [gap, 0, id.into(), from.0.into(), to.0.into(), kind as u64]);
            append(bytes, [term, index, log_term, commit, entries].map(u64::from));
            append(bytes, [0, message.transfer.into(), 0, delay.0]);
        }
        Event::Delivered(id) => append(bytes, [gap, 1, id.into()]),
        Event::Timer { node, left, total } => {
            append(bytes, [gap, 6, node.0.into(), left.0, total.0])
        }
        Event::Tracks { leader, member, progress: Progress { matched, next, flow } } => {
            append(bytes, [gap, 10, leader.0.into(), member.0.into()]);
            append(bytes, [matched.into(), next.into(), flow as u64]);
        }
        Event::Appended { node, index, entry: Entry { term, payload: Payload::Call(call) } } => {
            append(bytes, [gap, 12, node.0.into(), index.into(), term.into(), 2, call.into()]);
        }
        Event::Synced { node, compacted, index, term } => {
            append(bytes, [gap, 13, node.0.into(), compacted.into(), index.into(), term.into()]);
        }
        Event::Committed { node, index } => append(bytes, [gap, 14, node.0.into(), index.into()]),
        Event::Applied {
            node,
            index,
            entry: Entry { term, payload: Payload::Call(call) },
            wrote: Some(key),
        } => {
            append(bytes, [gap, 15, node.0.into(), index.into(), term.into()]);
            append(bytes, [2, call.into(), 1, key.into()]);
        }
        _ => _ = postcard::to_io(&(gap, event), &mut *bytes).expect("memory takes any event"),
    }
    debug_assert_eq!(unpack(&bytes[start..]), Some(((Time(gap), event.clone()), &[][..])));
}

/// At seven bits a byte, the lowest first.
#[inline(always)]
fn append<const COUNT: usize>(bytes: &mut Vec<u8>, numbers: [u64; COUNT]) {
    let start = bytes.len();
    // Room for the longest, so that the vector's length is written twice and not for every byte.
    bytes.extend_from_slice([[0; 10]; COUNT].as_flattened());
    let (room, mut end) = (&mut bytes[start..], 0);
    for mut number in numbers {
        while number >= 0x80 {
            room[end] = number as u8 | 0x80;
            (end, number) = (end + 1, number >> 7);
        }
        room[end] = number as u8;
        end += 1;
    }
    bytes.truncate(start + end);
}
