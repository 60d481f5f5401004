//! A host's message, of whatever type, with what the world needs to know of it.

use crate::scenario::{MessageKind, Time};
use crate::trace::{self, CallId, Index, MessageId, NodeId, Term};
use std::any::Any;

/// What a message is for. Filters such as `type MsgAppend`, the story and the digest go by it.
/// The checkers judge what nodes do, and not what their messages say.
#[derive(Clone, Copy, Debug)]
pub struct MessageSummary {
    message: trace::Message,
    shares_entries: bool,
}

impl MessageSummary {
    /// A message of this kind, sent in this term.
    #[inline]
    pub fn new(kind: MessageKind, term: u64) -> MessageSummary {
        let message = trace::Message::bare(NodeId(0), NodeId(0), kind, term as Term);
        MessageSummary { message, shares_entries: false }
    }

    /// The place in the log that it speaks of: the entry before an append's, a candidate's last
    /// one, a snapshot's, or the last one that an answer acknowledges.
    #[inline]
    pub fn at(mut self, index: u64, term: u64) -> MessageSummary {
        (self.message.index, self.message.log_term) = (index as Index, term as Term);
        self
    }

    /// How many entries it carries, and the sender's commit index.
    #[inline]
    pub fn carrying(mut self, entries: usize, commit: u64) -> MessageSummary {
        (self.message.entries, self.message.commit) = (entries as u32, commit as Index);
        self
    }

    /// For an answer that says no, the index that the sender suggests trying next. A vote that is
    /// refused may give any.
    #[inline]
    pub fn rejecting(mut self, hint: Option<u64>) -> MessageSummary {
        self.message.reject = hint.map(|hint| hint as Index);
        self
    }

    /// The call that a forwarded write or read stands for, or that a heartbeat confirms. A search
    /// delays and repeats such a heartbeat on purpose, and passes over the others.
    #[inline]
    pub fn for_call(mut self, call: Option<CallId>) -> MessageSummary {
        self.message.call = call;
        self
    }

    /// Whether it is a vote request that the leader asked for, which leases do not stop.
    #[inline]
    pub fn for_transfer(mut self, is_transfer: bool) -> MessageSummary {
        self.message.transfer = is_transfer;
        self
    }

    /// Whether its entries are shared with other messages, and so take no memory of their own.
    #[inline]
    pub fn sharing_entries(mut self, shares: bool) -> MessageSummary {
        self.shares_entries = shares;
        self
    }
}

/// A message on its way, or one that has arrived and has yet to be opened.
pub struct Envelope(Box<Contents<dyn Body>>);

struct Contents<B: ?Sized> {
    label: Label,
    body: B,
}

#[derive(Clone, Copy)]
pub(super) struct Label {
    pub id: MessageId,
    /// The number of the queue's claim on it, while it is in flight.
    pub claim: u32,
    pub message: trace::Message,
    /// How many entries it holds copies of.
    pub carried: u32,
    /// Its size, and when its last byte leaves the sender. Both are zero until bandwidth counts.
    pub bytes: u64,
    pub departs: Time,
    /// Decided when it is sent, and carried out when it arrives.
    pub is_lost: bool,
    pub is_parked: bool,
}

impl Label {
    #[inline(always)]
    fn new((from, to): (NodeId, NodeId), summary: MessageSummary) -> Label {
        let message = trace::Message { from, to, ..summary.message };
        let carried = if summary.shares_entries { 0 } else { message.entries };
        let (id, claim, bytes, departs, is_lost, is_parked) = Default::default();
        Label { id, claim, message, carried, bytes, departs, is_lost, is_parked }
    }
}

/// A message of the host's own type, until it is taken out.
trait Body: Any {
    fn copy(&self, label: Label) -> Envelope;
    fn clear(&mut self);
}

impl<M: Clone + 'static> Body for Option<M> {
    fn copy(&self, label: Label) -> Envelope {
        Envelope(Box::new(Contents { label, body: self.clone() }))
    }

    fn clear(&mut self) {
        *self = None;
    }
}

const WRONG_TYPE: &str = "a message is read once, and as the type that it was sent with";

impl Envelope {
    #[inline(never)]
    pub(super) fn empty<M: Clone + 'static>() -> Envelope {
        let label = Label::new((NodeId(0), NodeId(0)), MessageSummary::new(MessageKind::Append, 0));
        Envelope(Box::new(Contents { label, body: None::<M> }))
    }

    /// Puts a message into an empty envelope.
    #[inline(always)]
    pub(in crate::world) fn fill<M: Clone + 'static>(
        &mut self,
        route: (NodeId, NodeId),
        make: impl FnOnce() -> M,
        describe: impl FnOnce(&mut M) -> MessageSummary,
    ) {
        let place = loop {
            let body: &mut dyn Any = &mut self.0.body;
            match body.downcast_mut::<Option<M>>() {
                Some(place) => break place,
                // This envelope was made for another type of message, so replace it.
                None => *self = Envelope::empty::<M>(),
            }
        };
        self.0.label = Label::new(route, describe(place.get_or_insert_with(make)));
    }

    /// The node that sent it.
    #[inline]
    pub fn from(&self) -> NodeId {
        self.0.label.message.from
    }

    /// The node that it is for.
    #[inline]
    pub fn to(&self) -> NodeId {
        self.0.label.message.to
    }

    /// What it is for.
    #[inline]
    pub fn kind(&self) -> MessageKind {
        self.0.label.message.kind
    }

    /// Looks at the message without taking delivery of it.
    ///
    /// # Panics
    ///
    /// If it was posted with another type, or has been opened.
    pub fn peek<M: 'static>(&self) -> &M {
        let body: &dyn Any = &self.0.body;
        body.downcast_ref::<Option<M>>().and_then(Option::as_ref).expect(WRONG_TYPE)
    }

    #[inline(always)]
    pub(in crate::world) fn take<M: 'static>(&mut self) -> M {
        let body: &mut dyn Any = &mut self.0.body;
        body.downcast_mut::<Option<M>>().and_then(Option::take).expect(WRONG_TYPE)
    }

    #[inline]
    pub(crate) fn id(&self) -> MessageId {
        self.0.label.id
    }

    #[inline]
    pub(crate) fn message(&self) -> &trace::Message {
        &self.0.label.message
    }

    #[inline]
    pub(super) fn label(&self) -> &Label {
        &self.0.label
    }

    #[inline]
    pub(super) fn label_mut(&mut self) -> &mut Label {
        &mut self.0.label
    }

    /// Drops the message unread.
    pub(super) fn clear(&mut self) {
        self.0.body.clear();
    }

    pub(super) fn copy(&self) -> Envelope {
        self.0.body.copy(self.0.label)
    }
}
