//! What stands between two nodes, and how long their messages and disks take.

use super::{Forecast, times};
use crate::limits;
use crate::scenario::{Bandwidth, Latency, MessageKind, Percent, Settings, Time};
use crate::trace::{Flight, LinkQuality, NodeId, ProcessStatus, Term, Transit};

/// Why a node does not answer another, or may not do so in time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hindrance {
    Down,
    Paused,
    /// Its server runs, but has not started Raft.
    Starting,
    OtherCluster,
    /// Neither can dial the other, because of a certificate or an address.
    NoConnection,
    Cut,
    /// The cut has healed, and the connection has yet to send again or to be replaced.
    Stalled,
    Lossy(Percent),
    /// Its messages may have to wait behind others, of any size.
    Narrow(Bandwidth),
    /// By the hold at this place among those in force.
    Held(usize),
    NewerTerm(Term),
    /// Its disk takes this long to sync.
    Disk(Time),
    /// A message there and back takes this long.
    Distant(Time),
    /// Its log lacks what it has acknowledged, or differs in what it has committed.
    LogMismatch,
    NeedsSnapshot,
    /// It has yet to apply a membership change, and may stop when it does.
    Outdated,
    /// Nothing has come from it lately.
    Silent,
    HoldsReady,
}

/// A request, and the answer to it.
pub(super) type Exchange = (MessageKind, MessageKind);

pub(super) const APPEND: Exchange = (MessageKind::Append, MessageKind::AppendResponse);
pub(super) const HEARTBEAT: Exchange = (MessageKind::Heartbeat, MessageKind::HeartbeatResponse);
pub(super) const PRE_VOTE: Exchange = (MessageKind::PreVote, MessageKind::PreVoteResponse);
pub(super) const VOTE: Exchange = (MessageKind::Vote, MessageKind::VoteResponse);

impl<'a> Forecast<'a> {
    /// A host's second server uses the links of the first.
    fn site(self, node: NodeId) -> NodeId {
        self.state.server(node).and_then(|server| server.host).unwrap_or(node)
    }

    fn quality(self, from: NodeId, to: NodeId) -> LinkQuality {
        self.state.links.quality(self.site(from), self.site(to))
    }

    pub(super) fn latency(self, from: NodeId, to: NodeId) -> Latency {
        let Latency { min, max } = self.quality(from, to).latency;
        Latency { min, max: max.max(self.state[from].stream_end(to) - self.now) }
    }

    /// Why the node takes no part in Raft at the moment.
    fn absence(self, node: NodeId) -> Option<Hindrance> {
        match self.state[node].status {
            ProcessStatus::Up => None,
            ProcessStatus::Paused => Some(Hindrance::Paused),
            _ => Some(Hindrance::Down),
        }
    }

    /// A server that has yet to start Raft may do so at any moment, as any member of any cluster.
    pub fn is_starting(self, node: NodeId) -> bool {
        self.state[node].is_running()
            && self.state.server(node).is_some_and(|server| server.member.is_none())
    }

    /// Why no message of this kind gets through. `None` stands for any kind.
    pub fn barrier(self, from: NodeId, to: NodeId, kind: Option<MessageKind>) -> Option<Hindrance> {
        let is_cut = self.state.links.is_cut(self.site(from), self.site(to));
        let held = self
            .state
            .holds
            .iter()
            .position(|hold| !hold.is_single && hold.matches(from, to, kind));
        let may_match =
            self.state.in_same_cluster(from, to) || self.is_starting(from) || self.is_starting(to);
        (self.absence(from).or(self.absence(to)))
            .or((!may_match).then_some(Hindrance::OtherCluster))
            .or(self.state.cannot_connect(from, to).then_some(Hindrance::NoConnection))
            .or(is_cut.then_some(Hindrance::Cut))
            .or(held.map(Hindrance::Held))
            .or((self.quality(from, to).loss == Percent::ALL)
                .then_some(Hindrance::Lossy(Percent::ALL)))
    }

    /// Why some message of this kind may not get through.
    pub(super) fn risk(self, from: NodeId, to: NodeId, kind: MessageKind) -> Option<Hindrance> {
        let LinkQuality { loss, bandwidth, .. } = self.quality(from, to);
        let bandwidth = bandwidth.min(self.trace.settings_of(from).node_bandwidth);
        let held = || self.state.holds.iter().position(|hold| hold.matches(from, to, Some(kind)));
        (self.barrier(from, to, Some(kind)))
            .or(self.is_starting(to).then_some(Hindrance::Starting))
            .or(self.state[from].stalled.contains(to).then_some(Hindrance::Stalled))
            .or(self.state[from].holds_ready.then_some(Hindrance::HoldsReady))
            .or_else(|| held().map(Hindrance::Held))
            .or((loss.0 > 0).then_some(Hindrance::Lossy(loss)))
            .or(bandwidth.is_limited().then_some(Hindrance::Narrow(bandwidth)))
    }

    pub(super) fn exchange_barrier(
        self,
        asker: NodeId,
        other: NodeId,
        (request, answer): Exchange,
    ) -> Option<Hindrance> {
        self.barrier(asker, other, Some(request))
            .or_else(|| self.barrier(other, asker, Some(answer)))
    }

    pub(super) fn exchange_risk(
        self,
        asker: NodeId,
        other: NodeId,
        (request, answer): Exchange,
    ) -> Option<Hindrance> {
        self.risk(asker, other, request).or_else(|| self.risk(other, asker, answer))
    }

    /// What the state shows of why a leader gets no answer to its heartbeats from a member.
    pub fn cause_of_silence(self, leader: NodeId, member: NodeId) -> Option<Hindrance> {
        let (node, timeout) = (&self.state[member], self.check_period(leader));
        let (sync, trip) = (self.sync_time(member), self.longest_trip(leader, member));
        let is_ahead = node.raft_state.term > self.state[leader].raft_state.term;
        // A sync or a round trip of less than half the timeout cannot explain the silence.
        let long = Time(timeout.0 / 2);
        (self.exchange_barrier(leader, member, HEARTBEAT))
            .or(is_ahead.then_some(Hindrance::NewerTerm(node.raft_state.term)))
            .or((node.is_syncing() && sync >= long).then_some(Hindrance::Disk(sync)))
            .or((trip >= long).then_some(Hindrance::Distant(trip)))
            .or_else(|| self.exchange_risk(leader, member, HEARTBEAT))
    }

    /// The time between two of a leader's quorum checks.
    pub fn check_period(self, leader: NodeId) -> Time {
        times(self.state[leader].tuning.election_ticks, self.state[leader].tick())
    }

    /// How long a write that begins now takes to sync, at the least.
    pub(super) fn sync_time(self, node: NodeId) -> Time {
        let node = &self.state[node];
        node.machine.disk_latency.max(node.backlog.sync - self.now)
    }

    /// The same, at the most.
    pub(super) fn slowest_sync_time(self, id: NodeId) -> Time {
        let (one, backlog) = (self.slowest_turn(id), self.state[id].backlog.sync - self.now);
        let ahead = one.max(backlog);
        if self.trace.settings_of(id).disk_speed.queues { ahead + one } else { ahead }
    }

    /// The longest that the disk can spend on one sync.
    fn slowest_turn(self, id: NodeId) -> Time {
        let (speed, usual) =
            (self.trace.settings_of(id).disk_speed, self.state[id].machine.disk_range().max);
        if speed.throughput.is_limited() {
            return limits::RUN_TIME;
        }
        if speed.slow_syncs.0 > 0 { usual.max(speed.slow_latency.max) } else { usual }
    }

    /// The longest that a request takes to get from its client to the node, or an answer back.
    pub(super) fn client_latency(self, node: NodeId) -> Time {
        let Settings { regions, latency, .. } = &self.trace.settings;
        let ends = regions.client.zip(self.state.links.region(node));
        ends.map_or(Time::ZERO, |(from, to)| regions.latencies[from][to].unwrap_or(*latency).max)
    }

    /// A host that blocks on a sync begins a write only once the one before has been synced.
    pub(super) fn longest_sync(self, node: NodeId) -> Time {
        let is_serial = self.behavior().blocks_on_sync;
        self.slowest_sync_time(node) + times(is_serial.into(), self.slowest_turn(node))
    }

    pub(super) fn longest_trip(self, first: NodeId, second: NodeId) -> Time {
        self.latency(first, second).max + self.latency(second, first).max
    }

    /// The messages that may yet arrive.
    pub(super) fn flying(self) -> impl Iterator<Item = &'a Flight> {
        self.state.flights.values().filter(move |flight| {
            let (from, to) = (flight.message.from, flight.message.to);
            self.absence(to).is_none()
                && match flight.transit {
                    Transit::Flying | Transit::Stalled => {
                        !self.state.links.is_cut(self.site(from), self.site(to))
                    }
                    Transit::Queued => true,
                    Transit::Parked => false,
                }
        })
    }
}
