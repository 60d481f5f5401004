//! How a member notices that its streams with a peer are dead.
//!
//! Up to 3.4 a reader gives up after 5 s of silence. From 3.5.0 that timeout is still in the source,
//! but the HTTP transport never calls the dialler that sets it. What remains is slow: a write that
//! blocks on a full socket, and TCP's keep-alive.

use super::POSTERS;
use crate::etcd::id::Id;
use crate::etcd::version::Change;
use crate::etcd::{Etcd, span};
use crate::scenario::Time;
use crate::trace::NodeId;
use raftlab_sim::world::World;

const READ_TIMEOUT: Time = Time::from_secs(5);
/// 30 s of silence, and then 9 probes that are 15 s apart.
const KEEP_ALIVE: Time = Time::from_secs(165);
/// A dial may take this much longer than an election timeout.
const DIAL_MARGIN: Time = Time::from_secs(1);

/// A member's ends of its streams with one peer.
#[derive(Default)]
pub(in crate::etcd) struct Streams {
    pub reads_from: Option<NodeId>,
    pub writes_to: Option<NodeId>,
    /// What the other end has done, and this one has yet to notice.
    pub unnoticed: Option<Loss>,
    silent_since: Option<Time>,
    /// The messages that wait to be posted across a cut, and when the oldest of them fail.
    pub(super) posted: usize,
    next_post_failure: Time,
    /// The messages that wait for the peer while it is paused.
    pub(super) unread: usize,
    pub(super) next_complaint: Time,
}

/// How streams end.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Loss {
    /// The peer's process has died.
    Crashed,
    /// The peer has closed them in good order.
    Closed,
    /// The peer dropped a stream after a timeout, while this member was paused or cut off.
    Reset,
    ReadTimeout,
    KeepAlive,
    WriteTimeout,
    Unacknowledged,
}

impl Loss {
    pub(crate) fn ends_reading(self) -> bool {
        !matches!(self, Loss::WriteTimeout | Loss::Unacknowledged)
    }

    pub(crate) fn ends_writing(self) -> bool {
        !matches!(self, Loss::ReadTimeout | Loss::KeepAlive)
    }
}

impl Streams {
    pub fn other_end(&self) -> Option<NodeId> {
        self.reads_from.or(self.writes_to)
    }

    pub fn are_open(&self) -> bool {
        self.reads_from.and(self.writes_to).is_some()
    }
}

/// Whether not even TCP's acknowledgements get through. A one-way cut lets them pass, since TCP
/// could otherwise carry nothing in the other direction either.
fn is_severed(world: &World, first: NodeId, second: NodeId) -> bool {
    !world.connects(first, second) && world.is_cut(first, second) == world.is_cut(second, first)
}

impl Etcd {
    /// Looks at the streams with one peer, and tells what the member has just noticed.
    pub(in crate::etcd) fn watch_streams(
        &mut self,
        world: &mut World,
        node: NodeId,
        id: Id,
    ) -> Option<Loss> {
        let (now, process) = (world.now(), self.at(node));
        let has_read_timeout = !process.log.version.has(Change::StreamsLoseReadTimeout);
        let dial_timeout = DIAL_MARGIN + span(process.config.election_timeout());
        let streams = self.streams(node, id)?;
        if streams.next_post_failure <= now {
            streams.posted = streams.posted.saturating_sub(POSTERS);
            streams.next_post_failure = now + dial_timeout;
        }
        let other = streams.other_end()?;
        if !world.is_paused(other) {
            streams.unread = 0;
        }
        let is_severed = self.is_orphaned((other, node)) || is_severed(world, node, other);
        let streams = self.streams(node, id)?;
        let is_told = |loss: &mut Loss| match loss {
            Loss::Reset => world.connects(node, other),
            _ => !is_severed,
        };
        if let Some(loss) = streams.unnoticed.take_if(is_told) {
            return Some(loss);
        }
        // Even an idle stream stalls at a cut, because it carries heartbeats of its own.
        if streams.writes_to.is_some() && world.is_cut(node, other) {
            self.begin_stall(world, (node, other));
        }
        if let Some(stall) = self.stalls.get(&(node, other)) {
            // A reader that can still ask for a new stream gets one every few seconds.
            let is_renewed = has_read_timeout && !is_severed;
            if stall.has_write_timed_out(now) && !is_renewed {
                return Some(Loss::WriteTimeout);
            } else if stall.has_kernel_given_up(now) && !is_renewed {
                return Some(Loss::Unacknowledged);
            }
        }
        let stalled_since = self.stalls.get(&(other, node)).map(|stall| stall.since);
        let is_mute =
            stalled_since.is_some() || world.is_cut(other, node) || world.is_paused(other);
        let (is_silent, patience, loss) = if has_read_timeout {
            (is_severed || is_mute, READ_TIMEOUT, Loss::ReadTimeout)
        } else {
            (is_severed, KEEP_ALIVE, Loss::KeepAlive)
        };
        let streams = self.streams(node, id)?;
        if !is_silent || streams.reads_from.is_none() {
            streams.silent_since = None;
            return None;
        }
        let began = stalled_since.filter(|_| has_read_timeout).unwrap_or(now);
        (*streams.silent_since.get_or_insert(began) + patience <= now).then_some(loss)
    }

    /// Closes the ends that the loss concerns.
    pub(in crate::etcd) fn drop_streams(
        &mut self,
        world: &mut World,
        (node, id): (NodeId, Id),
        loss: Loss,
    ) {
        let own = self.at(node).id();
        let Some(streams) = self.streams(node, id) else { return };
        let read = streams.reads_from.take_if(|_| loss.ends_reading());
        let written = streams.writes_to.take_if(|_| loss.ends_writing());
        streams.silent_since.take_if(|_| loss.ends_reading());
        let why = super::explain::giving_up(world.name(node), loss);
        if let Some(other) = read.filter(|_| !loss.ends_writing()) {
            self.abandon_stream(world, (other, node), &why);
        }
        if let Some(other) = written {
            self.close_stream(world, (node, other), &why);
        }
        // The other end learns of it when it next hears from this one.
        let surprised = match loss {
            Loss::ReadTimeout => read.filter(|other| world.is_paused(*other)),
            Loss::WriteTimeout | Loss::Unacknowledged => written,
            _ => None,
        };
        if let Some(theirs) = surprised.and_then(|other| self.streams(other, own)) {
            theirs.unnoticed.get_or_insert(Loss::Reset);
        }
    }

    /// Both ends are new, and take the place of any that were given up.
    pub(in crate::etcd) fn open_streams(
        &mut self,
        world: &mut World,
        (node, id): (NodeId, Id),
        other: NodeId,
    ) {
        if let Some(streams) = self.streams(node, id) {
            let (reads_from, writes_to) = (Some(other), Some(other));
            *streams = Streams { reads_from, writes_to, ..Streams::default() };
        }
        for ends in [(node, other), (other, node)] {
            // A writer stays with a stream to or from a lost address until the reader dials again.
            let is_redialled = || {
                let peer = self.processes[&node].peers.get(&id).filter(|_| ends.1 == node);
                peer.is_some_and(|peer| self.reach(world, node, &peer.urls) == Ok(other))
            };
            let is_replaced = !self.is_orphaned(ends) || is_redialled();
            if is_replaced && self.stalls.get(&ends).is_some_and(|stall| stall.is_abandoned) {
                self.close_stream(world, ends, "it has been replaced");
            }
        }
    }
}
