//! A message's way from one node to another, and the statements that meddle with it.

use super::network::{Parcel, Selection, Ticket};
use super::{Action, FEWEST_SHARED, NodeCue, Sim, Work, wire};
use crate::scenario::{MessageAction, MessageKind, Time};
use crate::trace::{Event, Fate, LinkChange, LinkQuality, NodeId};
use raft::prelude::Message;

impl Sim {
    pub fn change_links(&mut self, change: LinkChange) {
        self.network.links.apply(&change);
        self.events.push(Event::Links(change));
    }

    pub fn handle_messages(&mut self, action: MessageAction, selection: Selection) {
        let filter = selection.written.clone();
        self.items += self.network.extent();
        let tickets = match action {
            MessageAction::Hold => {
                let parked = self.network.hold(selection);
                self.note_handled(action, filter, parked.len());
                return self.events.extend(parked.into_iter().map(Event::Parked));
            }
            MessageAction::Release => self.network.release(&selection),
            _ => self.network.select(&selection, action == MessageAction::Deliver),
        };
        self.note_handled(action, filter, tickets.len());
        for ticket in tickets {
            if action == MessageAction::Duplicate {
                if let Some(copy) = self.network.get(ticket).cloned() {
                    self.launch_copy(Box::new(Parcel { lost: false, ..copy }));
                }
            } else if let Some(parcel) = self.network.take(ticket) {
                match action {
                    MessageAction::Drop => self.discard(&parcel, Fate::ByHand),
                    _ => self.soon(parcel.header.to, Work::Receive(parcel)),
                }
            }
        }
    }

    fn note_handled(&mut self, action: MessageAction, filter: String, count: usize) {
        self.events.push(Event::Handled { action, filter, count: count as u32 });
        self.events.push(Event::Holds(self.network.holds()));
    }

    pub(super) fn send(&mut self, from: NodeId, messages: Vec<Message>) {
        let mut parcels = std::mem::take(&mut self.network.outbox);
        let (ids, origin) = (&self.nodes[from.slot()].ids, self.nodes[from.slot()].origin);
        for message in messages {
            if let Some(header) =
                ids.node(message.to).and_then(|to| wire::message(from, to, &message))
            {
                // Allocating first lets the message be copied straight into its box.
                let (place, lost, parked) = (Box::new_uninit(), false, false);
                parcels.push(Box::write(
                    place,
                    Parcel { id: 0, header, message, share: None, origin, lost, parked },
                ));
            }
        }
        // raft-rs walks hash maps, whose order differs between wasm32 and 64 bits.
        parcels.sort_by_key(|parcel| (parcel.header.to, parcel.message.to));
        for mut parcel in parcels.drain(..) {
            if self.is_embedded && parcel.header.kind == MessageKind::Heartbeat {
                self.cue(from, NodeCue::Heartbeat { to: parcel.message.to });
            }
            if parcel.message.entries.len() >= FEWEST_SHARED {
                let entries = parcel.message.take_entries().into_vec();
                parcel.share = Some(self.network.shared.share(parcel.header.to, entries));
            }
            let quality = self.quality(&parcel);
            let stream = self.network.stream(self.seed, from, parcel.header.to);
            parcel.lost = stream.chance(quality.loss);
            let copy = stream.chance(quality.duplication).then(|| parcel.clone());
            let delay = stream.delay(quality.latency);
            self.launch(parcel, delay);
            if let Some(copy) = copy {
                self.launch_copy(copy);
            }
        }
        self.network.outbox = parcels;
    }

    /// How many entries the messages under way hold between them, beside each one's own.
    pub fn shared_entries(&mut self) -> usize {
        self.network.shared.count()
    }

    fn quality(&self, parcel: &Parcel) -> LinkQuality {
        self.network.links.quality(self.site(parcel.header.from), self.site(parcel.header.to))
    }

    fn launch_copy(&mut self, copy: Box<Parcel>) {
        let latency = self.quality(&copy).latency;
        let delay = self.network.stream(self.seed, copy.header.from, copy.header.to).delay(latency);
        self.launch(copy, delay);
    }

    fn launch(&mut self, mut parcel: Box<Parcel>, mut delay: Time) {
        let (id, message) = (self.network.next_id(), parcel.header);
        if self.is_embedded
            && let Some(process) = &mut self.nodes[message.from.slot()].process
        {
            let (ends, to) = (&mut process.stream_ends, message.to.slot());
            ends.resize(ends.len().max(to + 1), self.now);
            delay = delay.max(ends[to] - self.now);
            ends[to] = self.now + delay;
        }
        parcel.id = id;
        self.items += self.network.hold_count() / 8;
        self.events.push(Event::Sent { id, message, delay });
        match self.network.insert(parcel) {
            (_, true) => {
                self.events.push(Event::Parked(id));
                if self.network.has_spent_hold(id) {
                    self.events.push(Event::Holds(self.network.holds()));
                }
            }
            (ticket, false) => self.queue.push(self.now + delay, Action::Arrive(ticket)),
        }
    }

    pub(super) fn arrive(&mut self, ticket: Ticket) {
        if self.network.get(ticket).is_some_and(|parcel| !parcel.parked)
            && let Some(parcel) = self.network.take(ticket)
        {
            if self.network.links.is_cut(self.site(parcel.header.from), self.site(parcel.header.to))
            {
                self.discard(&parcel, Fate::Cut);
            } else if parcel.lost {
                self.discard(&parcel, Fate::Lost);
            } else {
                self.work(parcel.header.to, Work::Receive(parcel));
            }
        }
    }

    pub(super) fn discard(&mut self, parcel: &Parcel, fate: Fate) {
        self.events.push(Event::Dropped(parcel.id, fate));
        self.report_snapshot(parcel, false);
    }

    /// A leader sends a follower nothing more until it hears how its snapshot fared.
    pub(super) fn report_snapshot(&mut self, parcel: &Parcel, arrived: bool) {
        if parcel.header.kind == MessageKind::Snapshot {
            self.soon(parcel.header.from, Work::SnapshotSent { to: parcel.header.to, arrived });
        }
    }
}
