//! The latest messages before the playhead, for the sequence diagram.

use super::Session;
use crate::scenario::{MessageKind, Time};
use crate::trace::{Cursor, Event, Fate, Flight, Message, NodeId, Record, View};
use std::collections::VecDeque;

const MESSAGES: usize = 40;
/// How far back a search goes at first, and at most.
const LOOKBACK: [Cursor; 2] = [2_000, 60_000];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sieve {
    pub heartbeats: bool,
    pub family: Option<Family>,
    pub node: Option<NodeId>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    Elections,
    Replication,
    Reads,
}

impl Sieve {
    pub fn passes(&self, message: &Message) -> bool {
        use MessageKind as Kind;
        let family = match message.kind {
            Kind::Heartbeat | Kind::HeartbeatResponse if message.call.is_none() => None,
            Kind::Heartbeat
            | Kind::HeartbeatResponse
            | Kind::ReadIndex
            | Kind::ReadIndexResponse => Some(Family::Reads),
            Kind::Propose | Kind::Append | Kind::AppendResponse | Kind::Snapshot => {
                Some(Family::Replication)
            }
            _ => Some(Family::Elections),
        };
        let is_wanted = family
            .map_or(self.heartbeats, |family| self.family.is_none_or(|wanted| wanted == family));
        is_wanted && self.node.is_none_or(|node| node == message.from || node == message.to)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Arrow {
    pub flight: Flight,
    /// Just after it was sent.
    pub sent: Cursor,
    /// Just after it arrived or was dropped.
    pub landing: Option<(Cursor, Time, Option<Fate>)>,
}

/// Follows the playhead forwards cheaply, and searches afresh after a leap.
#[derive(Default)]
pub struct Sequence {
    pub arrows: VecDeque<Arrow>,
    view: View,
    made_for: Option<(u32, Sieve)>,
}

impl Sequence {
    pub fn follow(&mut self, session: &Session, sieve: Sieve) {
        let cursor = session.state().cursor;
        let gap = cursor.checked_sub(self.view.state.cursor);
        let is_current =
            self.made_for.replace((session.runs, sieve)) == Some((session.runs, sieve));
        if is_current && gap.is_some_and(|gap| gap < LOOKBACK[0]) {
            return self.read_to(session, sieve);
        }
        // After a long quiet stretch, the story's last line shows where to look for messages.
        let told = session.run.story.until(cursor).last().map_or(0, |line| line.cursor);
        let starts = [cursor.saturating_sub(LOOKBACK[0]), told.saturating_sub(LOOKBACK[0])];
        for start in starts.map(|start| start.max(cursor.saturating_sub(LOOKBACK[1]))) {
            (self.view, self.arrows) = (session.trace().view(start), VecDeque::new());
            self.read_to(session, sieve);
            if self.arrows.len() == MESSAGES {
                break;
            }
        }
    }

    fn read_to(&mut self, session: &Session, sieve: Sieve) {
        let end = session.state().cursor;
        while let Some(Record { cursor, time, event }) =
            self.view.step_if(session.trace(), |next| next.cursor <= end)
        {
            match event {
                Event::Sent { id, message, .. } if sieve.passes(&message) => {
                    self.arrows.drain(..self.arrows.len().saturating_sub(MESSAGES - 1));
                    self.arrows.push_back(Arrow {
                        flight: self.view.state.flights[&id],
                        sent: cursor,
                        landing: None,
                    });
                }
                Event::Delivered(id) | Event::Dropped(id, _) => {
                    if let Ok(place) =
                        self.arrows.binary_search_by_key(&id, |arrow| arrow.flight.id)
                    {
                        let fate = self.view.state.landed.and_then(|(_, fate)| fate);
                        self.arrows[place].landing = Some((cursor, time, fate));
                    }
                }
                _ => {}
            }
        }
    }
}
