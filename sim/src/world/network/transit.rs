//! The messages under way: in flight or parked, and the holds that park them.

use super::Envelope;
use super::envelope::Label;
use crate::scenario::MessageKind;
use crate::trace::{self, MessageId, NodeId};
use crate::world::queue::Claim;
use crate::world::slots::Slots;
use std::collections::BinaryHeap;

/// Claims an envelope. It is void once that envelope has left its slot.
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
    fn catches(&mut self, envelope: &Envelope) -> bool {
        if !self.selection.matches(envelope.message()) {
            return false;
        }
        self.matched += 1;
        if self.selection.nth == Some(self.matched) {
            self.caught = Some(envelope.id());
        }
        self.selection.nth.is_none_or(|nth| nth == self.matched)
    }
}

#[derive(Default)]
pub(super) struct InTransit {
    slots: Slots<Envelope>,
    parked: usize,
    holds: Vec<Hold>,
}

impl InTransit {
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn flying(&self) -> usize {
        self.len() - self.parked
    }

    pub fn hold_count(&self) -> usize {
        self.holds.len()
    }

    /// How many places a statement searches for its messages.
    pub fn extent(&self) -> usize {
        self.slots.extent()
    }

    /// Returns its slot, and its label, which tells whether it is parked.
    #[inline]
    pub fn insert(&mut self, mut envelope: Envelope) -> (u32, &mut Label) {
        for hold in &mut self.holds {
            envelope.label_mut().is_parked |= hold.catches(&envelope);
        }
        self.parked += usize::from(envelope.label().is_parked);
        let slot = self.slots.insert(envelope);
        (slot, self.slots.get_mut(slot).expect("it was just put there").label_mut())
    }

    /// The message, if it is still in flight.
    #[inline(always)]
    pub fn arrive(&mut self, Claim { slot, number }: Claim) -> Option<Envelope> {
        let label = self.slots.get(slot)?.label();
        if label.claim == number && !label.is_parked { self.slots.take(slot) } else { None }
    }

    #[inline]
    pub fn get(&self, ticket: Ticket) -> Option<&Envelope> {
        self.slots.get(ticket.slot).filter(|envelope| envelope.id() == ticket.id)
    }

    #[inline]
    pub fn take(&mut self, ticket: Ticket) -> Option<Envelope> {
        self.get(ticket)?;
        let envelope = self.slots.take(ticket.slot)?;
        self.parked -= usize::from(envelope.label().is_parked);
        Some(envelope)
    }

    /// Oldest first.
    pub fn tickets(&self, wanted: &dyn Fn(&Envelope) -> bool) -> Vec<Ticket> {
        // A sort for one more type would add 2 KB to the page's first download.
        let tickets: BinaryHeap<Ticket> = (self.slots.iter())
            .filter(|(_, envelope)| wanted(envelope))
            .map(|(slot, envelope)| Ticket { id: envelope.id(), slot })
            .collect();
        tickets.into_sorted_vec()
    }

    pub fn select(&self, selection: &Selection, parked_only: bool) -> Vec<Ticket> {
        let tickets = self.tickets(&|envelope| {
            selection.matches(envelope.message()) && (envelope.label().is_parked || !parked_only)
        });
        match selection.nth {
            Some(nth) => tickets.get(nth as usize - 1).copied().into_iter().collect(),
            None => tickets,
        }
    }

    /// Starts a hold, and returns the messages in flight that it parks.
    pub fn hold(&mut self, selection: Selection) -> Vec<MessageId> {
        let mut hold = Hold { selection, matched: 0, caught: None };
        let mut parked = Vec::new();
        for ticket in self.tickets(&|_| true) {
            if let Some(envelope) = self.slots.get_mut(ticket.slot)
                && hold.catches(envelope)
                && !std::mem::replace(&mut envelope.label_mut().is_parked, true)
            {
                parked.push(envelope.id());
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
        // Use the nodes that the hold named when it began, since a role such as `@leader` may have
        // moved since.
        let was_held = |hold: &Hold, envelope: &Envelope| match hold.selection.nth {
            Some(_) => hold.caught == Some(envelope.id()),
            None => hold.selection.matches(envelope.message()),
        };
        self.tickets(&|envelope| {
            envelope.label().is_parked && ended.iter().any(|hold| was_held(hold, envelope))
        })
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
