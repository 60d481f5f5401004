//! The messages under way: in flight or parked, and the holds that park them.

use super::random::Stream;
use super::shared_entries::{Share, SharedEntries};
use crate::scenario::MessageKind;
use crate::trace::{self, Links, MessageId, NodeId};
use raft::prelude::Message;
use std::collections::BinaryHeap;

#[derive(Clone)]
pub(super) struct Parcel {
    pub id: MessageId,
    pub header: trace::Message,
    /// Without its entries, if those are shared.
    pub message: Message,
    pub share: Option<Share>,
    /// The sender's group and ID, where a server gives it any.
    pub origin: (u64, u64),
    /// Decided when it is sent, and carried out when it arrives.
    pub lost: bool,
    pub parked: bool,
}

impl Parcel {
    /// Gives the message its own entries again, for its recipient.
    #[inline]
    pub fn unpack(&mut self) {
        if let Some(share) = self.share.take() {
            self.message.entries = share.entries().into();
        }
    }
}

/// Claims a parcel. It is void once that parcel has left its slot.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ticket {
    pub id: MessageId,
    slot: u32,
}

/// A filter with its nodes looked up.
#[derive(Clone, PartialEq)]
pub(crate) struct Selection {
    pub from: Option<NodeId>,
    pub to: Option<NodeId>,
    pub kind: Option<MessageKind>,
    pub nth: Option<u64>,
    pub written: String,
}

impl Selection {
    /// Whether all but `nth` holds.
    fn matches(&self, message: &trace::Message) -> bool {
        self.from.is_none_or(|from| from == message.from)
            && self.to.is_none_or(|to| to == message.to)
            && self.kind.is_none_or(|kind| kind == message.kind)
    }

    fn parts(&self) -> impl PartialEq {
        (self.from, self.to, self.kind, self.nth)
    }
}

struct Hold {
    selection: Selection,
    matched: u64,
    /// What a hold with `nth` has parked.
    caught: Option<MessageId>,
}

impl Hold {
    fn catches(&mut self, parcel: &Parcel) -> bool {
        if !self.selection.matches(&parcel.header) {
            return false;
        }
        self.matched += 1;
        if self.selection.nth == Some(self.matched) {
            self.caught = Some(parcel.id);
        }
        self.selection.nth.is_none_or(|nth| nth == self.matched)
    }
}

#[derive(Default)]
pub(super) struct Network {
    pub links: Links,
    pub shared: SharedEntries,
    /// Empty between sends, and kept only for its memory.
    #[expect(clippy::vec_box, reason = "the boxes go on into the slots")]
    pub outbox: Vec<Box<Parcel>>,
    /// By sender, then recipient.
    streams: Vec<Vec<Stream>>,
    slots: Vec<Option<Box<Parcel>>>,
    free: Vec<u32>,
    parked: usize,
    holds: Vec<Hold>,
    sent: MessageId,
}

impl Network {
    pub fn len(&self) -> usize {
        self.slots.len() - self.free.len()
    }

    pub fn flying(&self) -> usize {
        self.len() - self.parked
    }

    pub fn hold_count(&self) -> usize {
        self.holds.len()
    }

    /// How many places a statement searches for its messages.
    pub fn extent(&self) -> usize {
        self.slots.len()
    }

    pub fn next_id(&mut self) -> MessageId {
        self.sent += 1;
        self.sent - 1
    }

    #[inline]
    pub fn stream(&mut self, seed: u64, from: NodeId, to: NodeId) -> &mut Stream {
        if self.streams.get(from.slot()).is_none_or(|row| row.len() <= to.slot()) {
            self.add_streams(seed, from, to);
        }
        &mut self.streams[from.slot()][to.slot()]
    }

    #[cold]
    fn add_streams(&mut self, seed: u64, from: NodeId, to: NodeId) {
        self.streams.resize_with(self.streams.len().max(from.slot() + 1), Vec::new);
        let row = &mut self.streams[from.slot()];
        while row.len() <= to.slot() {
            row.push(Stream::new(seed, "link", u64::from(from.0) << 32 | row.len() as u64));
        }
    }

    /// Also tells whether the parcel is parked.
    pub fn insert(&mut self, mut parcel: Box<Parcel>) -> (Ticket, bool) {
        for hold in &mut self.holds {
            parcel.parked |= hold.catches(&parcel);
        }
        self.parked += usize::from(parcel.parked);
        let slot = self.free.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() as u32 - 1
        });
        let placed = (Ticket { id: parcel.id, slot }, parcel.parked);
        self.slots[slot as usize] = Some(parcel);
        placed
    }

    pub fn get(&self, ticket: Ticket) -> Option<&Parcel> {
        self.slots[ticket.slot as usize].as_deref().filter(|parcel| parcel.id == ticket.id)
    }

    pub fn take(&mut self, ticket: Ticket) -> Option<Box<Parcel>> {
        let parcel = self.slots[ticket.slot as usize].take_if(|parcel| parcel.id == ticket.id)?;
        self.parked -= usize::from(parcel.parked);
        self.free.push(ticket.slot);
        Some(parcel)
    }

    /// Oldest first.
    fn tickets(&self, wanted: impl Fn(&Parcel) -> bool) -> Vec<Ticket> {
        // A sort for one more type would add 2 KB to the page's first download.
        let tickets: BinaryHeap<Ticket> = ((0..).zip(&self.slots))
            .filter_map(|(slot, parcel)| Some((slot, parcel.as_deref()?)))
            .filter(|(_, parcel)| wanted(parcel))
            .map(|(slot, parcel)| Ticket { id: parcel.id, slot })
            .collect();
        tickets.into_sorted_vec()
    }

    pub fn select(&self, selection: &Selection, parked_only: bool) -> Vec<Ticket> {
        let tickets = self
            .tickets(|parcel| selection.matches(&parcel.header) && (parcel.parked || !parked_only));
        match selection.nth {
            Some(nth) => tickets.get(nth as usize - 1).copied().into_iter().collect(),
            None => tickets,
        }
    }

    /// Starts a hold, and returns the messages in flight that it parks.
    pub fn hold(&mut self, selection: Selection) -> Vec<MessageId> {
        let mut hold = Hold { selection, matched: 0, caught: None };
        let mut parked = Vec::new();
        for ticket in self.tickets(|_| true) {
            if let Some(parcel) = &mut self.slots[ticket.slot as usize]
                && hold.catches(parcel)
                && !std::mem::replace(&mut parcel.parked, true)
            {
                parked.push(parcel.id);
            }
        }
        self.parked += parked.len();
        let is_new =
            |other: &Hold| other.selection != hold.selection || other.selection.nth.is_some();
        if self.holds.iter().all(is_new) {
            self.holds.push(hold);
        }
        parked
    }

    /// Ends the holds that were written this way, or every hold for `all`. Returns what to deliver.
    pub fn release(&mut self, selection: &Selection) -> Vec<Ticket> {
        let is_all =
            matches!(selection, Selection { from: None, to: None, kind: None, nth: None, .. });
        let ends = |hold: &mut Hold| {
            is_all
                || hold.selection.written == selection.written
                || hold.selection.parts() == selection.parts()
        };
        let ended: Vec<Hold> = self.holds.extract_if(.., ends).collect();
        if is_all || ended.is_empty() {
            return self.select(selection, true);
        }
        // By what the hold meant when it began: a role may have moved on since.
        let was_held = |hold: &Hold, parcel: &Parcel| match hold.selection.nth {
            Some(_) => hold.caught == Some(parcel.id),
            None => hold.selection.matches(&parcel.header),
        };
        self.tickets(|parcel| parcel.parked && ended.iter().any(|hold| was_held(hold, parcel)))
    }

    /// Whether a hold with `nth` has parked this message, and so will park no other.
    pub fn has_spent_hold(&self, message: MessageId) -> bool {
        self.holds.iter().any(|hold| hold.caught == Some(message))
    }

    /// Those that may still park something.
    pub fn holds(&self) -> Vec<trace::Hold> {
        let open = self.holds.iter().filter(|hold| hold.caught.is_none());
        open.map(|hold| {
            let Selection { from, to, kind, nth, ref written } = hold.selection;
            trace::Hold { from, to, kind, is_single: nth.is_some(), written: written.clone() }
        })
        .collect()
    }
}
