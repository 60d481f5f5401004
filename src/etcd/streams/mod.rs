//! The TCP connections that carry Raft's messages, and what a cut does to them.
//!
//! A cut drops packets, and closes nothing. The writer's kernel keeps what was written, and tries
//! again at ever longer intervals. The first try after the cut has healed delivers all of it, in
//! order. What a stream holds is lost only if one end gives it up first, which [`watch`] decides.

mod explain;
mod stall;
mod watch;

pub(super) use stall::Stall;
pub(super) use watch::{Loss, Streams};

use super::Etcd;
use super::id::Id;
use crate::host::wire::Packet;
use crate::scenario::Time;
use crate::trace::{NodeId, NodeSet};
use raftlab_sim::MessageKind;
use raftlab_sim::world::{Due, Envelope, Fate, World};

/// A stream's writer and its reader.
type Ends = (NodeId, NodeId);

/// The messages that may wait for a paused reader. Real sockets were seen to hold 12,000.
const UNREAD_MAX: usize = 16_384;
/// Without a stream, a member posts its messages: 4 at a time, while 64 more wait.
const POSTERS: usize = 4;
const PIPELINE_MAX: usize = POSTERS + 64;
const COMPLAINT_PERIOD: Time = Time::from_secs(1);

impl Etcd {
    /// Decides what becomes of a message at the end of its link.
    pub(super) fn carry(&mut self, world: &mut World, envelope: Envelope) -> Due {
        let ends @ (from, to) = (envelope.from(), envelope.to());
        let (is_cut, is_paused) = (world.is_cut(from, to), world.is_paused(to));
        let is_hindered = is_cut || is_paused || self.stalls.contains_key(&ends);
        // A snapshot goes over a connection of its own, and its sender is told if that fails.
        if !is_hindered || envelope.kind() == MessageKind::Snapshot {
            return world.pass(envelope);
        }
        let id = Id(envelope.peek::<Packet>().message.to);
        let Some(streams) = self.streams(from, id) else { return world.pass(envelope) };
        if is_cut && streams.writes_to == Some(to) {
            self.begin_stall(world, ends);
        }
        if let Some(stall) = self.stalls.get_mut(&ends) {
            if let Err(envelope) = stall.write(world, envelope) {
                self.complain_of_buffer(world, &envelope, "streamMsg");
                world.discard(envelope, Fate::Overflow);
            }
            return Due::Nothing;
        }
        let streams = self.streams(from, id).expect("it has just been found");
        if is_cut && streams.posted == PIPELINE_MAX {
            self.complain_of_buffer(world, &envelope, "pipeline");
        } else if is_cut {
            streams.posted += 1;
        } else if streams.unread == UNREAD_MAX {
            world.discard(envelope, Fate::Overflow);
            return Due::Nothing;
        } else {
            streams.unread += 1;
        }
        world.pass(envelope)
    }

    fn streams(&mut self, node: NodeId, peer: Id) -> Option<&mut Streams> {
        Some(&mut self.processes.get_mut(&node)?.peers.get_mut(&peer)?.streams)
    }

    fn complain_of_buffer(&mut self, world: &World, envelope: &Envelope, channel: &str) {
        let (node, message) = (envelope.from(), &envelope.peek::<Packet>().message);
        let Some(peer) = self.at(node).peers.get_mut(&Id(message.to)) else { return };
        if peer.streams.next_complaint <= world.now() {
            peer.streams.next_complaint = world.now() + COMPLAINT_PERIOD;
            let (is_active, kind) =
                (peer.active_since.is_some(), format!("{:?}", message.msg_type));
            self.log(world, node).buffer_full(Id(message.to), &kind, channel, is_active);
        }
    }

    fn begin_stall(&mut self, world: &mut World, ends: Ends) {
        self.stalls.entry(ends).or_insert_with(|| {
            let stall = Stall::new(world.now());
            world.report_stall(ends, true);
            world.wake(stall.next_try - world.now());
            stall
        });
    }

    /// Retransmits on each stalled stream that is due. The kernel does that for a paused process
    /// too.
    pub(super) fn retransmit(&mut self, world: &mut World) {
        let due = self.stalls.iter().filter(|(_, stall)| stall.next_try <= world.now());
        for ends @ (from, to) in due.map(|(ends, _)| *ends).collect::<Vec<_>>() {
            if world.is_cut(from, to) || self.is_orphaned(ends) {
                let stall = self.stalls.get_mut(&ends).expect("it has just been found");
                stall.back_off();
                world.wake(stall.next_try - world.now());
            } else if let Some(mut stall) = self.stalls.remove(&ends) {
                explain::recovered(world, ends, &stall);
                world.report_stall(ends, false);
                stall.take_held().into_iter().for_each(|envelope| world.resend(envelope));
            }
        }
    }

    /// Every stream between these processes and another host's goes dead, and neither end is told.
    pub(super) fn orphan_streams(&mut self, world: &mut World, moved: NodeSet) {
        let written = self.processes.iter().flat_map(|(from, process)| {
            process.peers.values().filter_map(|peer| Some((*from, peer.streams.writes_to?)))
        });
        let crossing = written.filter(|(from, to)| moved.contains(*from) != moved.contains(*to));
        for ends in crossing.collect::<Vec<_>>() {
            self.begin_stall(world, ends);
            self.abandon_stream(world, ends, "one end has lost its address");
            self.stalls.entry(ends).and_modify(|stall| stall.is_orphaned = true);
        }
    }

    fn is_orphaned(&self, ends: Ends) -> bool {
        self.stalls.get(&ends).is_some_and(|stall| stall.is_orphaned)
    }

    /// The reader has gone, and the writer does not know. `why` ends the story's sentence.
    fn abandon_stream(&mut self, world: &mut World, ends: Ends, why: &str) {
        if let Some(stall) = self.stalls.get_mut(&ends) {
            explain::lost(world, ends, stall, why);
            stall.is_abandoned = true;
            stall.take_held().into_iter().for_each(|held| world.discard(held, Fate::Closed));
        }
    }

    /// The writer closes its end.
    pub(super) fn close_stream(&mut self, world: &mut World, ends: Ends, why: &str) {
        self.abandon_stream(world, ends, why);
        if self.stalls.remove(&ends).is_some() {
            world.report_stall(ends, false);
        }
    }

    /// Ends the stalled streams to and from a process that is exiting.
    pub(super) fn close_streams_of(&mut self, world: &mut World, node: NodeId) {
        let why = format!("{}'s process has ended", world.name(node));
        for ends @ (from, to) in self.stalls.keys().copied().collect::<Vec<_>>() {
            if from == node {
                self.close_stream(world, ends, &why);
            } else if to == node {
                self.abandon_stream(world, ends, &why);
            }
        }
    }
}
