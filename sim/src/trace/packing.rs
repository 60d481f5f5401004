//! Events as words. The commonest have short forms, and postcard encodes the others.
//!
//! A form's first word holds its tag in the lowest byte, and small fields in the other three.

use super::{
    CallResult, Entry, Event, Flow, Message, MessageId, NodeId, Operation, Payload, Progress, Value,
};
use crate::scenario::{Keyword, MessageKind, Time};

/// Time passes before the next event.
const GAP: u8 = 0;
const LONG_GAP: u8 = 1;
/// The next word is the event's place among the encoded bytes.
const ENCODED: u8 = 2;
const SENT: u8 = 3;
const DELIVERED: u8 = 4;
const TIMER: u8 = 5;
const TRACKS: u8 = 6;
const APPENDED: u8 = 7;
const SYNCED: u8 = 8;
const COMMITTED: u8 = 9;
const APPLIED: u8 = 10;
const LOAD_CALLED: u8 = 11;
const SUBMITTED: u8 = 12;
const DONE: u8 = 13;

// These flags share a byte with a message's kind. Each that is set means that one more word
// follows.
const REJECTS: u8 = 0x40;
const HAS_CALL: u8 = 0x80;

/// The least numbers that two and three bytes cannot hold.
const TWO_BYTES: u32 = 1 << 16;
const THREE_BYTES: u32 = 1 << 24;

#[derive(Default)]
pub(super) struct Packed {
    /// Longer than what it holds, so that writing to it seldom has to make room.
    words: Vec<u32>,
    len: usize,
    encoded: Vec<u8>,
}

impl Packed {
    pub fn bytes(&self) -> usize {
        4 * self.len + self.encoded.len()
    }

    /// Takes out what it holds, and keeps the room for what comes next.
    pub fn take(&mut self) -> Packed {
        let (len, mut encoded) = (std::mem::take(&mut self.len), std::mem::take(&mut self.encoded));
        encoded.shrink_to_fit();
        Packed { words: self.words[..len].to_vec(), len, encoded }
    }

    #[inline(always)]
    fn put<const N: usize>(&mut self, words: [u32; N]) {
        match self.words.get_mut(self.len..).and_then(<[u32]>::first_chunk_mut) {
            Some(room) => *room = words,
            None => *self.make_room().first_chunk_mut().expect("room was made") = words,
        }
        self.len += N;
    }

    #[cold]
    #[inline(never)]
    fn make_room(&mut self) -> &mut [u32] {
        self.words.resize(self.len + 1_024, 0);
        &mut self.words[self.len..]
    }

    #[inline(always)]
    pub fn push_gap(&mut self, Time(gap): Time) {
        match gap {
            0 => {}
            _ if gap < THREE_BYTES.into() => self.put([u32::from(GAP) | (gap as u32) << 8]),
            _ => self.put([LONG_GAP.into(), gap as u32, (gap >> 32) as u32]),
        }
    }

    /// False if the event has no short form. `next_id` is the ID that the next message will get.
    #[inline(always)]
    pub fn push_traffic(&mut self, event: &Event, next_id: MessageId) -> bool {
        match *event {
            Event::Sent { id, ref message, delay: Time(delay) }
                if id == next_id
                    && (message.term | message.log_term) < TWO_BYTES
                    && message.entries < 256
                    && delay < THREE_BYTES.into()
                    && !message.transfer =>
            {
                let kind = message.kind as u8
                    | if message.reject.is_some() { REJECTS } else { 0 }
                    | if message.call.is_some() { HAS_CALL } else { 0 };
                self.put([
                    head([SENT, message.from.0, message.to.0, kind]),
                    message.term << 16 | message.log_term,
                    message.index,
                    message.commit,
                    (delay as u32) << 8 | message.entries,
                ]);
                if let Some(hint) = message.reject {
                    self.put([hint]);
                }
                if let Some(call) = message.call {
                    self.put([call]);
                }
            }
            Event::Delivered(id) if next_id.wrapping_sub(id) < THREE_BYTES => {
                self.put([u32::from(DELIVERED) | next_id.wrapping_sub(id) << 8])
            }
            Event::Timer { node, left, total } if (left.0 | total.0) <= u32::MAX.into() => {
                self.put([head([TIMER, node.0, 0, 0]), left.0 as u32, total.0 as u32])
            }
            Event::Tracks { leader, member, progress: Progress { matched, next, flow } } => {
                self.put([head([TRACKS, leader.0, member.0, flow as u8]), matched, next])
            }
            Event::Synced { node, compacted, index, term } if term < TWO_BYTES => {
                self.put([in_term(SYNCED, node, term), compacted, index])
            }
            _ => return false,
        }
        true
    }

    /// The same for any event but traffic.
    #[inline(always)]
    pub fn push_news(&mut self, event: &Event) -> bool {
        match *event {
            Event::Appended {
                node,
                index,
                entry: Entry { term, payload: Payload::Call(call) },
            } if term < TWO_BYTES => self.put([in_term(APPENDED, node, term), index, call]),
            Event::Committed { node, index } => self.put([head([COMMITTED, node.0, 0, 0]), index]),
            Event::Applied {
                node,
                index,
                entry: Entry { term, payload: Payload::Call(call) },
                wrote: Some(key),
            } if term < TWO_BYTES => self.put([in_term(APPLIED, node, term), index, call, key]),
            Event::Called {
                operation: Operation::Put { key, value: Value::Number(number) },
                background: true,
            } => self.put([LOAD_CALLED.into(), key, number]),
            Event::Submitted { call, node } => self.put([head([SUBMITTED, node.0, 0, 0]), call]),
            Event::Answered { call, outcome: CallResult::Done } => self.put([DONE.into(), call]),
            _ => return false,
        }
        true
    }

    pub fn push_encoded(&mut self, event: &Event) {
        self.put([ENCODED.into(), self.encoded.len() as u32]);
        let encoded = postcard::to_extend(event, std::mem::take(&mut self.encoded));
        self.encoded = encoded.expect("memory takes any event");
    }

    /// The event at `place`, the time since the one before, and the place after it.
    pub fn unpack(&self, place: usize, next_id: MessageId) -> Option<(Time, Event, usize)> {
        let mut words = self.words.get(place..self.len)?.iter().copied();
        let mut word = || words.next();
        let (mut head, mut gap) = (word()?, Time::ZERO);
        if head as u8 == GAP {
            (gap, head) = (Time((head >> 8).into()), word()?);
        } else if head as u8 == LONG_GAP {
            (gap, head) = (Time(u64::from(word()?) | u64::from(word()?) << 32), word()?);
        }
        let [tag, first, second, third] = head.to_le_bytes();
        let (node, other, term) = (NodeId(first), NodeId(second), head >> 16);
        let entry = |call| Entry { term, payload: Payload::Call(call) };
        let event = match tag {
            SENT => {
                let (terms, index, commit, last) = (word()?, word()?, word()?, word()?);
                let message = Message {
                    from: node,
                    to: other,
                    kind: MessageKind::ALL[usize::from(third & !(REJECTS | HAS_CALL))],
                    term: terms >> 16,
                    log_term: terms % TWO_BYTES,
                    index,
                    commit,
                    entries: last % 256,
                    reject: if third & REJECTS == 0 { None } else { word() },
                    call: if third & HAS_CALL == 0 { None } else { word() },
                    transfer: false,
                };
                Event::Sent { id: next_id, message, delay: Time((last >> 8).into()) }
            }
            DELIVERED => Event::Delivered(next_id.wrapping_sub(head >> 8)),
            TIMER => Event::Timer { node, left: Time(word()?.into()), total: Time(word()?.into()) },
            TRACKS => {
                let flow = [Flow::Probe, Flow::Replicate, Flow::Snapshot][usize::from(third)];
                let progress = Progress { matched: word()?, next: word()?, flow };
                Event::Tracks { leader: node, member: other, progress }
            }
            APPENDED => Event::Appended { node, index: word()?, entry: entry(word()?) },
            SYNCED => Event::Synced { node, compacted: word()?, index: word()?, term },
            COMMITTED => Event::Committed { node, index: word()? },
            APPLIED => {
                Event::Applied { node, index: word()?, entry: entry(word()?), wrote: word() }
            }
            LOAD_CALLED => {
                let operation = Operation::Put { key: word()?, value: Value::Number(word()?) };
                Event::Called { operation, background: true }
            }
            SUBMITTED => Event::Submitted { call: word()?, node },
            DONE => Event::Answered { call: word()?, outcome: CallResult::Done },
            _ => postcard::from_bytes(&self.encoded[word()? as usize..]).ok()?,
        };
        Some((gap, event, self.len - words.len()))
    }
}

#[inline(always)]
fn head(bytes: [u8; 4]) -> u32 {
    u32::from_le_bytes(bytes)
}

#[inline(always)]
fn in_term(tag: u8, node: NodeId, term: u32) -> u32 {
    head([tag, node.0, 0, 0]) | term << 16
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One of each event that has a short form, with this number in each of its fields in turn.
    fn events_with(edge: u32) -> impl Iterator<Item = Event> {
        (0..8).flat_map(move |field| {
            let [a, b, c, d, e, f, g, h] =
                std::array::from_fn(|at| if at == field { edge } else { at as u32 + 1 });
            let (node, member, entry) = (NodeId(63), NodeId(2), Entry::new(a, Payload::Call(b)));
            let kind = MessageKind::ALL[edge as usize % MessageKind::ALL.len()];
            let mut message = Message::bare(node, member, kind, a);
            (message.log_term, message.index, message.commit, message.entries) = (b, c, d, e);
            (message.reject, message.call) = ((field > 3).then_some(f), (a > 1).then_some(g));
            let flow = [Flow::Probe, Flow::Replicate, Flow::Snapshot][field % 3];
            let operation = Operation::Put { key: a, value: Value::Number(b) };
            [
                Event::Sent { id: 9, message, delay: Time(h.into()) },
                Event::Sent { id: edge, message, delay: Time(7) },
                Event::Delivered(edge),
                Event::Timer { node, left: Time(2 * u64::from(a)), total: Time(2 * u64::from(b)) },
                Event::Tracks { leader: node, member, progress: Progress::new(a, b, flow) },
                Event::Appended { node, index: c, entry },
                Event::Synced { node, compacted: b, index: c, term: a },
                Event::Committed { node, index: a },
                Event::Applied { node, index: c, entry, wrote: Some(d) },
                Event::Called { operation, background: true },
                Event::Submitted { call: a, node },
                Event::Answered { call: a, outcome: CallResult::Done },
            ]
        })
    }

    #[test]
    fn events_read_back_on_both_sides_of_each_short_form_s_bounds() {
        let edges = [256, TWO_BYTES, THREE_BYTES, u32::MAX].map(|edge| [edge - 1, edge]);
        for edge in edges.into_iter().flatten().chain(0..16) {
            let (mut packed, mut place) = (Packed::default(), 0);
            for (event, shift) in events_with(edge).zip([0, 0, 9, 0, 20].into_iter().cycle()) {
                let gap = Time(u64::from(edge) << shift);
                packed.push_gap(gap);
                if !packed.push_traffic(&event, 9) && !packed.push_news(&event) {
                    packed.push_encoded(&event);
                }
                assert_eq!(packed.unpack(place, 9), Some((gap, event, packed.len)));
                place = packed.len;
            }
            assert_eq!(packed.take().unpack(place, 9), None);
        }
    }
}
