//! The messages under way at one instant, in the order sent.

use super::{Message, MessageId};
use crate::scenario::Time;
use std::collections::{BTreeMap, btree_map};
use std::iter::Chain;
use std::slice;

/// Nearly every message lands before this many more are under way.
const RECENT: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Flight {
    pub id: MessageId,
    pub message: Message,
    pub sent: Time,
    pub due: Time,
    pub transit: Transit,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Transit {
    Flying,
    Parked,
    Queued,
}

/// A map by ID. A short list is much quicker than a tree, which only takes what overflows it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Flights {
    older: BTreeMap<MessageId, Flight>,
    recent: Vec<Flight>,
}

impl Flights {
    pub fn len(&self) -> usize {
        self.older.len() + self.recent.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn values(
        &self,
    ) -> Chain<btree_map::Values<'_, MessageId, Flight>, slice::Iter<'_, Flight>> {
        self.older.values().chain(&self.recent)
    }

    pub fn keys(&self) -> impl DoubleEndedIterator<Item = &MessageId> {
        self.values().map(|flight| &flight.id)
    }

    pub fn get(&self, id: &MessageId) -> Option<&Flight> {
        self.recent.iter().find(|flight| flight.id == *id).or_else(|| self.older.get(id))
    }

    pub(super) fn push(&mut self, newest: Flight) {
        if self.recent.len() == RECENT {
            self.older.extend(self.recent.drain(..).map(|flight| (flight.id, flight)));
        }
        self.recent.push(newest);
    }

    pub(super) fn divert(&mut self, id: MessageId, transit: Transit) {
        let recent = self.recent.iter_mut().find(|flight| flight.id == id);
        if let Some(flight) = recent.or_else(|| self.older.get_mut(&id)) {
            flight.transit = transit;
        }
    }

    pub(super) fn remove(&mut self, id: MessageId) -> Option<Flight> {
        match self.recent.iter().position(|flight| flight.id == id) {
            Some(place) => Some(self.recent.remove(place)),
            None => self.older.remove(&id),
        }
    }
}

impl std::ops::Index<&MessageId> for Flights {
    type Output = Flight;
    fn index(&self, id: &MessageId) -> &Flight {
        self.get(id).expect("the message is under way")
    }
}
