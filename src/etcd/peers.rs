//! The connections between members: who can dial whom, who is rejected, and since when.

use super::id::Id;
use super::process::Alarm;
use super::streams::{Loss, Streams};
use super::url::Url;
use super::version::Change;
use super::{Etcd, go};
use crate::host::wire::Packet;
use crate::scenario::Time;
use crate::trace::NodeId;
use raft::prelude::MessageType;
use raftlab_sim::world::{Envelope, World};

const REDIAL: Time = Time::from_millis(100);
const HANDSHAKE: Time = Time::from_millis(5);
const FIRST_PROBE: Time = Time::from_secs(5);
/// A peer that connects later than this after the start no longer hurries the first election.
const ADVANCE_WINDOW: Time = Time::from_secs(5);

#[derive(Default)]
pub(super) struct Peer {
    pub urls: Vec<Url>,
    pub active_since: Option<Time>,
    pub streams: Streams,
    next_dial: Time,
    /// Whether a failed dial needs no log line, as the loss of contact has been logged or the peer
    /// is new.
    is_reported: bool,
    /// Whether the story has explained its cluster ID mismatch.
    is_explained: bool,
    pub next_probe: Time,
    pub has_passed_probe: bool,
    /// The index of the snapshot that is on its way there.
    pub snapshot_under_way: Option<u64>,
    pub last_heartbeat: Option<Time>,
}

/// The result of asking a peer for a stream.
enum Dial {
    Open(NodeId),
    /// Nothing comes back: the link is cut, or the process is paused or starting.
    Silent,
    Refused(String),
    OtherCluster(NodeId),
    Removed(NodeId),
    Stranger(NodeId),
    OtherMember(NodeId),
}

impl Etcd {
    pub(super) fn answers_peers(&self, world: &World, node: NodeId) -> bool {
        self.processes[&node].runs_raft() && !world.is_paused(node)
    }

    /// The process that answers at one of `urls`, or why none does, in Go's words.
    pub(super) fn reach(
        &self,
        world: &World,
        from: NodeId,
        urls: &[Url],
    ) -> Result<NodeId, String> {
        let attempt = |url: &Url| match self.connect_peer(world, from, url)? {
            peer if self.answers_peers(world, peer) => Ok(peer),
            _ => Err(format!("read tcp {}: i/o timeout", self.resolve(url).authority())),
        };
        urls.iter().map(attempt).reduce(Result::or).unwrap_or(Err(String::new()))
    }

    fn dial(&self, world: &World, from: NodeId, to: Id) -> Dial {
        let ours = &self.processes[&from];
        let node = match ours.peers.get(&to).map(|peer| self.reach(world, from, &peer.urls)) {
            Some(Ok(node)) => node,
            Some(Err(why)) if go::is_timeout(&why) => return Dial::Silent,
            Some(Err(why)) => return Dial::Refused(why),
            None => return Dial::Refused(String::new()),
        };
        let theirs = &self.processes[&node];
        if theirs.cluster() != ours.cluster() {
            Dial::OtherCluster(node)
        } else if theirs.store.membership.removed.contains(&ours.id()) {
            Dial::Removed(node)
        } else if !theirs.peers.contains_key(&ours.id()) {
            Dial::Stranger(node)
        } else if theirs.id() != to {
            Dial::OtherMember(node)
        } else {
            Dial::Open(node)
        }
    }

    /// The process of this peer, if it can ask `node` for a stream.
    fn dialled_by(&self, world: &World, node: NodeId, peer: Id) -> Option<NodeId> {
        let ours = &self.processes[&node];
        self.processes.keys().copied().find(|&other| {
            self.processes[&other].is_member(ours.cluster(), peer)
                && !world.is_paused(other)
                && matches!(self.dial(world, other, ours.id()), Dial::Open(found) if found == node)
        })
    }

    /// Makes every process check its connections again, as soon as it could have noticed a change.
    pub(super) fn redial_everywhere(&mut self, world: &mut World) {
        for (&node, process) in &mut self.processes {
            if std::mem::replace(&mut process.next_redial, world.now() + HANDSHAKE)
                != world.now() + HANDSHAKE
            {
                Alarm::Redial.set(world, node, HANDSHAKE);
            }
        }
    }

    /// Brings the peers and the trace in line with the membership.
    pub(super) fn follow_membership(&mut self, world: &mut World, node: NodeId) {
        self.set_log_clock(world, node);
        let process = self.at(node);
        process.log.quorum = super::membership::quorum(process.membership().voters().count());
        let (own, members) = (process.id(), process.membership().members.clone());
        for member in members.into_values().filter(|member| member.id != own) {
            if !process.peers.contains_key(&member.id) {
                process.log.added_peer(member.id, &member.peer_urls);
            }
            let new = || Peer {
                next_probe: world.now() + FIRST_PROBE,
                is_reported: true,
                ..Peer::default()
            };
            process.peers.entry(member.id).or_insert_with(new).urls = member.peer_urls;
        }
        let removed = &process.store.membership.removed;
        let gone: Vec<_> = process.peers.extract_if(.., |id, _| removed.contains(id)).collect();
        for (id, peer) in gone {
            let log = self.log(world, node);
            log.stopped_peer(id, peer.streams.are_open());
            log.removed_peer(id);
            if let Some(other) = peer.streams.writes_to {
                let why = format!("{} has applied that member's removal", world.name(node));
                self.close_stream(world, (node, other), &why);
            }
        }
        self.place_members(world, node);
        self.redial_everywhere(world);
    }

    pub(super) fn check_peers(&mut self, world: &mut World, node: NodeId) {
        self.shake_hands(world, node);
        let ids: Vec<Id> = self.at(node).peers.keys().copied().collect();
        for id in ids {
            if self.processes.contains_key(&node) {
                self.check_peer(world, node, id);
            }
        }
        self.report_undiallable(world, node);
    }

    /// Checks each active peer now. One that has exited has closed its sockets, which is noticed at
    /// once.
    pub(super) fn note_closed_streams(&mut self, world: &mut World, node: NodeId) {
        let active = self.at(node).peers.iter().filter(|(_, peer)| peer.active_since.is_some());
        for id in active.map(|(id, _)| *id).collect::<Vec<_>>() {
            self.check_peer(world, node, id);
        }
    }

    fn check_peer(&mut self, world: &mut World, node: NodeId, id: Id) {
        if let Some(loss) = self.watch_streams(world, node, id) {
            return self.lose_peer(world, node, id, loss);
        }
        let (now, dial) = (world.now(), self.dial(world, node, id));
        let other_end = match dial {
            Dial::Open(other) => Some(other),
            _ => self.dialled_by(world, node, id),
        };
        let Some(peer) = self.at(node).peers.get_mut(&id) else { return };
        if let Some(other) = other_end {
            (peer.is_reported, peer.is_explained) = (false, false);
            if peer.active_since.is_none() {
                peer.active_since = Some(now);
                self.open_streams(world, (node, id), other);
                self.greet(world, node, id);
            }
        } else if peer.active_since.is_some() {
            // A peer that answers, and turns this member away, has closed its streams too.
            if !matches!(dial, Dial::Silent) {
                self.lose_peer(world, node, id, Loss::Closed);
            }
        } else if now >= peer.next_dial {
            let is_news = matches!(dial, Dial::OtherCluster(_))
                && !std::mem::replace(&mut peer.is_explained, true);
            if let (false, Dial::Refused(why)) =
                (std::mem::replace(&mut peer.is_reported, true), &dial)
            {
                self.log(world, node).dial_failed(id, why);
            }
            self.turned_away(world, node, id, dial, is_news);
        }
    }

    fn lose_peer(&mut self, world: &mut World, node: NodeId, id: Id, loss: Loss) {
        self.drop_streams(world, (node, id), loss);
        let Some(peer) = self.at(node).peers.get_mut(&id) else { return };
        let was_active = peer.active_since.take().is_some();
        peer.next_dial = world.now() + REDIAL;
        Alarm::Redial.set(world, node, REDIAL);
        let log = self.log(world, node);
        log.stream_lost(id, loss);
        if was_active {
            log.peer_inactive(id, loss);
        }
    }

    fn greet(&mut self, world: &mut World, node: NodeId, id: Id) {
        let log = self.log(world, node);
        log.peer_active(id);
        log.stream_opened(id);
        let process = self.at(node);
        if std::mem::take(&mut process.may_advance)
            && world.now() <= process.booted + ADVANCE_WINDOW
        {
            let ticks = process.config.election_ticks().unwrap_or_default();
            process.log.fast_forwarding(ticks - 2, ticks, process.config.heartbeat(), 1);
            self.skip_ticks(world, node, ticks - 2);
        }
    }

    fn turned_away(&mut self, world: &mut World, node: NodeId, id: Id, dial: Dial, is_news: bool) {
        let (own, cluster) = (self.at(node).id(), self.at(node).cluster());
        match dial {
            Dial::OtherCluster(other) => {
                let (theirs, version) = (self.at(other).cluster(), self.at(node).log.version);
                self.log(world, other).request_from_other_cluster(own, cluster, version);
                self.log(world, node).ignored_by_other_cluster(id, theirs);
                if is_news {
                    self.log(world, node).post_ignored_by_other_cluster(id, theirs);
                    self.explain_mismatch(world, node, other);
                }
            }
            Dial::Removed(other) => {
                self.log(world, other).rejected_removed_peer(own);
                self.log(world, node).dial_failed(id, super::log::REMOVED);
                self.leave(world, node);
            }
            Dial::Stranger(other) => {
                self.log(world, other).unknown_sender(own);
                self.log(world, node)
                    .dial_failed(id, &format!("peer {id} failed to find local node {own}"));
            }
            Dial::OtherMember(other) => self.log(world, other).meant_for_another(own, id),
            Dial::Open(_) | Dial::Silent | Dial::Refused(_) => {}
        }
    }

    /// Lets a message in if it is meant for this member, and a connection can have carried it.
    pub(super) fn admit(&mut self, world: &mut World, envelope: Envelope) {
        let Packet { message, group, sender, .. } = envelope.peek();
        let (node, from, sender) = (envelope.to(), envelope.from(), Id(*sender));
        let Some(ours) =
            self.processes.get(&node).filter(|ours| ours.is_member(Id(*group), Id(message.to)))
        else {
            let (cluster, addressee) = (Id(*group), Id(message.to));
            self.misdeliver(world, (from, node), (cluster, sender), addressee);
            return world.refuse(envelope);
        };
        let theirs =
            self.processes.get(&from).filter(|theirs| theirs.is_member(ours.cluster(), sender));
        // Without a stream, the sender posts the message to the URL that it knows.
        let is_posted = || {
            let urls =
                theirs.and_then(|theirs| theirs.peers.get(&ours.id())).map(|peer| &peer.urls);
            urls.is_some_and(|urls| self.reach(world, from, urls) == Ok(node))
        };
        // What was in a stream when it closed still arrives.
        let is_carried = ours.connected_for(sender, Time::ZERO, world.now())
            || ours.peers.get(&sender).is_some_and(|peer| world.now() < peer.next_dial)
            || theirs.is_none()
            || is_posted()
            || matches!(self.dial(world, node, sender), Dial::Open(_));
        if !is_carried || ours.store.membership.removed.contains(&sender) {
            return world.refuse(envelope);
        }
        let replicates =
            matches!(message.msg_type, MessageType::MsgAppend | MessageType::MsgSnapshot)
                && message.term >= self.raft(node).term;
        let lineage = theirs.map(|theirs| theirs.lineage).filter(|_| replicates);
        // A member that has missed an addition learns the newcomer's URLs from its messages.
        if let Some(theirs) = theirs.filter(|_| !ours.peers.contains_key(&sender)) {
            let urls = theirs.config.peer_urls.clone();
            self.log(world, node).added_remote(sender, &urls);
            self.at(node).peers.insert(sender, Peer { urls, ..Peer::default() });
            self.place_members(world, node);
        }
        if let Some(lineage) = lineage {
            self.adopt_lineage(world, node, lineage);
        }
        if let Some(snapshot) = message.snapshot.as_ref() {
            self.log(world, node).received_snapshot(sender, snapshot.get_metadata().index);
        }
        self.accept(world, envelope);
    }

    /// A message was posted to an address at which another member runs by now.
    fn misdeliver(
        &mut self,
        world: &World,
        (from, node): (NodeId, NodeId),
        (cluster, sender): (Id, Id),
        addressee: Id,
    ) {
        let theirs = self.processes.get(&from).filter(|theirs| theirs.is_member(cluster, sender));
        let Some(peer) = theirs.and_then(|theirs| theirs.peers.get(&addressee)) else { return };
        let ours = &self.processes[&node];
        if ours.cluster() == cluster
            && ours.log.version.has(Change::RefusesMessagesForOthers)
            && !ours.store.membership.removed.contains(&sender)
            && peer.streams.writes_to.is_none()
            && self.reach(world, from, &peer.urls) == Ok(node)
        {
            self.log(world, node).rejected_message_for(addressee);
        }
    }
}
