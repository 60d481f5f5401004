//! Keeps events packed behind keyframes, and rebuilds the state at any place among them.

use super::packing::Packed;
use super::{Event, Record, State, Trace};
use crate::limits;
use crate::scenario::Time;
use std::collections::VecDeque;

/// A place in a run: the number of events before it.
pub type Cursor = u32;

/// Unpacking this many takes well under a frame.
const SEGMENT_EVENTS: u32 = 8_192;

/// Only events that quote very long texts fill a segment to this.
const SEGMENT_BYTES: usize = 16 << 20;
/// What a unit of a state's weight takes in memory.
const WEIGHT_BYTES: usize = 16;

struct Segment {
    cursor: Cursor,
    time: Time,
    /// The state at its start. Of dropped segments only the first two keep it, as stand-ins.
    keyframe: Option<Box<State>>,
    /// Empty once dropped, and while it is the last.
    packed: Packed,
    bytes: usize,
}

pub(super) struct History {
    segments: Vec<Segment>,
    /// The events of the last segment.
    open: Packed,
    /// The places of those that still have their events, in order.
    kept: VecDeque<usize>,
    next_keyframe: Cursor,
    bytes: usize,
    budget: usize,
    /// The instant whose surroundings are dropped last; the present if `None`.
    focus: Option<Time>,
}

impl Default for History {
    fn default() -> History {
        let (segments, open, kept, next_keyframe, bytes, focus) = Default::default();
        let budget = limits::HISTORY_BYTES;
        History { segments, open, kept, next_keyframe, bytes, budget, focus }
    }
}

impl History {
    #[inline(always)]
    pub fn push<const IS_TRAFFIC: bool>(&mut self, before: &State, time: Time, event: &Event) {
        if self.budget == 0 {
            return;
        }
        if before.cursor == self.next_keyframe {
            self.start_segment(before);
        }
        self.open.push_gap(time - before.time);
        let is_short = match IS_TRAFFIC {
            true => self.open.push_traffic(event, before.flights.next_id()),
            false => self.open.push_news(event),
        };
        if !is_short {
            self.push_rarer(before.cursor, event);
        }
    }

    #[inline(never)]
    fn push_rarer(&mut self, before: Cursor, event: &Event) {
        self.open.push_encoded(event);
        if self.open.bytes() > SEGMENT_BYTES {
            self.next_keyframe = before + 1;
        }
    }

    #[cold]
    #[inline(never)]
    fn start_segment(&mut self, keyframe: &State) {
        if let Some(full) = self.segments.last_mut() {
            full.packed = self.open.take();
            full.bytes += full.packed.bytes();
            self.bytes += full.bytes;
        }
        while self.bytes > self.budget && self.drop_farthest() {}
        // A large state is copied less often, so that keyframes never take more memory than events.
        let weight = keyframe.weight();
        self.next_keyframe = keyframe.cursor + SEGMENT_EVENTS.max(weight as u32);
        self.segments.push(Segment {
            cursor: keyframe.cursor,
            time: keyframe.time,
            keyframe: Some(Box::new(keyframe.clone())),
            packed: Packed::default(),
            bytes: weight * WEIGHT_BYTES,
        });
        self.kept.push_back(self.segments.len() - 1);
    }

    /// Never the segment in focus, or a replay to it would be in vain.
    fn drop_farthest(&mut self) -> bool {
        let focus = self.last_where(|segment| self.focus.is_none_or(|time| segment.time <= time));
        let distance = |end: Option<&usize>| end.map_or(0, |place| place.abs_diff(focus));
        let farthest = match (distance(self.kept.front()), distance(self.kept.back())) {
            (0, 0) => None,
            (first, last) if first >= last => self.kept.pop_front(),
            _ => self.kept.pop_back(),
        };
        let Some(place) = farthest else {
            return false;
        };
        let segment = &mut self.segments[place];
        segment.packed = Packed::default();
        segment.keyframe.take_if(|_| place > 1);
        self.bytes -= segment.bytes;
        true
    }

    fn last_where(&self, is_before: impl Fn(&Segment) -> bool) -> usize {
        self.segments.partition_point(is_before).saturating_sub(1)
    }
}

/// A state in the past that can be moved to any other place.
#[derive(Clone, Default)]
pub struct View {
    pub state: State,
    segment: usize,
    offset: usize,
}

impl View {
    /// The event after this place, and the offset after it. `None` at the end or in dropped history.
    fn unpack(&mut self, trace: &Trace) -> Option<(Record, usize)> {
        let History { segments, open, .. } = &trace.history;
        let next = segments.get(self.segment + 1);
        if next.is_some_and(|next| next.cursor == self.state.cursor) {
            (self.segment, self.offset) = (self.segment + 1, 0);
        }
        let is_last = self.segment + 1 == segments.len();
        let packed = if is_last { open } else { &segments.get(self.segment)?.packed };
        let (gap, event, offset) = packed.unpack(self.offset, self.state.flights.next_id())?;
        let (cursor, time) = (self.state.cursor + 1, self.state.time + gap);
        Some((Record { cursor, time, event }, offset))
    }

    pub fn peek(&mut self, trace: &Trace) -> Option<Record> {
        self.unpack(trace).map(|(record, _)| record)
    }

    /// Moves past the next event, if `wanted` takes it.
    pub fn step_if(&mut self, trace: &Trace, wanted: impl Fn(&Record) -> bool) -> Option<Record> {
        let (record, offset) = self.unpack(trace).filter(|(record, _)| wanted(record))?;
        self.offset = offset;
        self.state.apply(record.time, &record.event, &trace.logs);
        Some(record)
    }

    pub fn step(&mut self, trace: &Trace) -> Option<Record> {
        self.step_if(trace, |_| true)
    }

    pub fn seek(&mut self, trace: &Trace, cursor: Cursor) {
        let segment = trace.history.last_where(|segment| segment.cursor <= cursor);
        self.rewind(trace, segment, cursor < self.state.cursor);
        while self.state.cursor < cursor && self.step(trace).is_some() {}
    }

    /// Moves to just after the last event at or before `time`.
    pub fn seek_time(&mut self, trace: &Trace, time: Time) {
        let segment = trace.history.last_where(|segment| segment.time <= time);
        self.rewind(trace, segment, time < self.state.time);
        while self.step_if(trace, |record| record.time <= time).is_some() {}
    }

    /// Whether what follows this place was dropped to save memory.
    pub fn is_in_dropped_history(&mut self, trace: &Trace) -> bool {
        self.state.cursor < trace.state.cursor && self.unpack(trace).is_none()
    }

    /// In dropped history, only the state's cursor and time are true.
    fn rewind(&mut self, trace: &Trace, segment: usize, backwards: bool) {
        let segments = &trace.history.segments;
        if let Some(&Segment { cursor, time, .. }) = segments.get(segment)
            && (backwards || segment > self.segment)
            && let Some(keyframe) =
                segments[..=segment].iter().rev().find_map(|near| near.keyframe.as_deref())
        {
            *self = View { state: State { cursor, time, ..keyframe.clone() }, segment, offset: 0 };
        }
    }
}

impl Trace {
    pub fn view(&self, cursor: Cursor) -> View {
        let mut view = View::default();
        view.seek(self, cursor);
        view
    }

    /// Keeps at most `bytes` of events, those nearest to `focus` or else the latest.
    pub fn keep_history(&mut self, bytes: usize, focus: Option<Time>) {
        (self.history.budget, self.history.focus) = (bytes, focus);
    }
}
