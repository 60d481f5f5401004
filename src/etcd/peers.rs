//! The connections between members: who can dial whom, who is turned away, and since when.

use super::hosts::Port;
use super::id::Id;
use super::process::Alarm;
use super::url::Url;
use super::{Etcd, go};
use crate::scenario::Time;
use crate::sim::{Arrival, Sim};
use crate::trace::NodeId;

const REDIAL: Time = Time::from_millis(100);
const HANDSHAKE: Time = Time::from_millis(5);
/// A stream that carries nothing for this long is closed.
const READ_TIMEOUT: Time = Time::from_secs(5);
/// A peer that connects later than this after the start no longer hurries the first election.
const ADVANCE_WINDOW: Time = Time::from_secs(5);

#[derive(Default)]
pub(super) struct Peer {
    pub urls: Vec<Url>,
    pub active_since: Option<Time>,
    silent_since: Option<Time>,
    /// The process at the other end of its streams has ended, whatever runs there now.
    pub has_hung_up: bool,
    next_dial: Time,
    /// Whether the present outage has been logged, and a cluster ID mismatch told.
    is_reported: bool,
    is_explained: bool,
    pub next_probe: Time,
    pub last_heartbeat: Option<Time>,
}

/// What comes of asking a peer for a stream.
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
    pub(super) fn answers_peers(&self, sim: &Sim, node: NodeId) -> bool {
        self.processes[&node].runs_raft() && !sim.is_paused(node)
    }

    /// The process that answers at one of `urls`, or why none does, in Go's words.
    pub(super) fn reach(&self, sim: &Sim, from: NodeId, urls: &[Url]) -> Result<NodeId, String> {
        let attempt =
            |url: &Url| match self.connect(sim, self.processes[&from].host, url, Port::Peer)? {
                peer if self.answers_peers(sim, peer) => Ok(peer),
                _ => Err(format!("read tcp {}: i/o timeout", self.resolve(url).authority())),
            };
        urls.iter().map(attempt).reduce(Result::or).unwrap_or(Err(String::new()))
    }

    fn dial(&self, sim: &Sim, from: NodeId, to: Id) -> Dial {
        let ours = &self.processes[&from];
        let node = match ours.peers.get(&to).map(|peer| self.reach(sim, from, &peer.urls)) {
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

    fn is_dialled_by(&self, sim: &Sim, node: NodeId, peer: Id) -> bool {
        let ours = &self.processes[&node];
        self.processes.iter().any(|(&other, theirs)| {
            theirs.is_member(ours.cluster(), peer)
                && !sim.is_paused(other)
                && matches!(self.dial(sim, other, ours.id()), Dial::Open(found) if found == node)
        })
    }

    /// Every process looks at its connections again, as soon as the news can have reached it.
    pub(super) fn redial_everywhere(&mut self, sim: &mut Sim) {
        for (&node, process) in &mut self.processes {
            if std::mem::replace(&mut process.next_redial, sim.now + HANDSHAKE)
                != sim.now + HANDSHAKE
            {
                Alarm::Redial.set(sim, node, HANDSHAKE);
            }
        }
    }

    /// Brings the peers and the trace in line with the membership.
    pub(super) fn follow_membership(&mut self, sim: &mut Sim, node: NodeId) {
        self.set_log_clock(sim, node);
        let process = self.at(node);
        process.log.quorum = super::membership::quorum(process.membership().voters().count());
        let (own, members) = (process.id(), process.membership().members.clone());
        for member in members.into_values().filter(|member| member.id != own) {
            match process.peers.get(&member.id) {
                None => process.log.added_peer(member.id, &member.peer_urls),
                Some(peer) if peer.urls != member.peer_urls => {
                    process.log.updated_peer(member.id, &member.peer_urls)
                }
                Some(_) => {}
            }
            let new = || Peer {
                next_probe: sim.now + READ_TIMEOUT,
                is_reported: true,
                ..Peer::default()
            };
            process.peers.entry(member.id).or_insert_with(new).urls = member.peer_urls;
        }
        for (id, _) in
            process.peers.extract_if(.., |id, _| process.store.membership.removed.contains(id))
        {
            process.log.removed_peer(id);
        }
        self.place_members(sim, node);
        self.redial_everywhere(sim);
    }

    pub(super) fn check_peers(&mut self, sim: &mut Sim, node: NodeId) {
        let ids: Vec<Id> = self.at(node).peers.keys().copied().collect();
        for id in ids {
            if self.processes.contains_key(&node) {
                self.check_peer(sim, node, id);
            }
        }
    }

    /// A peer's end closes its sockets, which is noticed at once.
    pub(super) fn note_closed_streams(&mut self, sim: &mut Sim, node: NodeId) {
        let active = self.at(node).peers.iter().filter(|(_, peer)| peer.active_since.is_some());
        for id in active.map(|(id, _)| *id).collect::<Vec<_>>() {
            self.check_peer(sim, node, id);
        }
    }

    fn check_peer(&mut self, sim: &mut Sim, node: NodeId, id: Id) {
        let (now, dial) = (sim.now, self.dial(sim, node, id));
        let is_connected = matches!(dial, Dial::Open(_)) || self.is_dialled_by(sim, node, id);
        let Some(peer) = self.at(node).peers.get_mut(&id) else { return };
        let has_hung_up = std::mem::take(&mut peer.has_hung_up);
        if is_connected && !has_hung_up {
            (peer.silent_since, peer.is_reported, peer.is_explained) = (None, false, false);
            if peer.active_since.is_none() {
                peer.active_since = Some(now);
                self.greet(sim, node, id);
            }
        } else if peer.active_since.is_some() {
            let is_silent = matches!(dial, Dial::Silent) && !has_hung_up;
            if is_silent && now < *peer.silent_since.get_or_insert(now) + READ_TIMEOUT {
                return;
            }
            (peer.active_since, peer.silent_since, peer.next_dial) = (None, None, now + REDIAL);
            Alarm::Redial.set(sim, node, REDIAL);
            let (log, why) =
                (self.log(sim, node), if is_silent { "i/o timeout" } else { "unexpected EOF" });
            log.stream_lost(id, why);
            log.peer_inactive(id, why);
        } else if now >= peer.next_dial {
            let is_news = matches!(dial, Dial::OtherCluster(_))
                && !std::mem::replace(&mut peer.is_explained, true);
            if let (false, Dial::Refused(why)) =
                (std::mem::replace(&mut peer.is_reported, true), &dial)
            {
                self.log(sim, node).dial_failed(id, why);
            }
            self.turned_away(sim, node, id, dial, is_news);
        }
    }

    fn greet(&mut self, sim: &mut Sim, node: NodeId, id: Id) {
        let log = self.log(sim, node);
        log.peer_active(id);
        log.stream_opened(id);
        let process = self.at(node);
        if std::mem::take(&mut process.may_advance) && sim.now <= process.booted + ADVANCE_WINDOW {
            let ticks = process.config.election_ticks().unwrap_or_default();
            process.log.fast_forwarding(ticks - 2, ticks, process.config.heartbeat(), 1);
            sim.skip_ticks(node, ticks - 2);
        }
    }

    fn turned_away(&mut self, sim: &mut Sim, node: NodeId, id: Id, dial: Dial, is_news: bool) {
        let (own, cluster) = (self.at(node).id(), self.at(node).cluster());
        match dial {
            Dial::OtherCluster(other) => {
                let theirs = self.at(other).cluster();
                self.log(sim, other).request_from_other_cluster(own, cluster);
                self.log(sim, node).ignored_by_other_cluster(id, theirs);
                if is_news {
                    self.log(sim, node).post_ignored_by_other_cluster(id, theirs);
                    self.explain_mismatch(sim, node, other);
                }
            }
            Dial::Removed(other) => {
                self.log(sim, other).rejected_removed_peer(own);
                self.log(sim, node).dial_failed(id, super::log::REMOVED);
                self.leave(sim, node);
            }
            Dial::Stranger(other) => {
                self.log(sim, other).unknown_sender(own);
                self.log(sim, node)
                    .dial_failed(id, &format!("peer {id} failed to find local node {own}"));
            }
            Dial::OtherMember(other) => self.log(sim, other).meant_for_another(own, id),
            Dial::Open(_) | Dial::Silent | Dial::Refused(_) => {}
        }
    }

    /// Lets a message in if it is meant for this member, and a connection can have carried it.
    pub(super) fn admit(&mut self, sim: &mut Sim, arrival: Arrival) {
        let (node, from, sender) = (arrival.node(), arrival.from(), Id(arrival.sender()));
        let Some(ours) = self
            .processes
            .get(&node)
            .filter(|ours| ours.is_member(Id(arrival.group()), Id(arrival.recipient())))
        else {
            return sim.refuse(arrival);
        };
        let theirs =
            self.processes.get(&from).filter(|theirs| theirs.is_member(ours.cluster(), sender));
        // Without a stream, the sender posts the message to the URL that it knows.
        let is_posted = || {
            let urls =
                theirs.and_then(|theirs| theirs.peers.get(&ours.id())).map(|peer| &peer.urls);
            urls.is_some_and(|urls| self.reach(sim, from, urls) == Ok(node))
        };
        // What was in a stream when it closed still arrives.
        let is_carried = ours.connected_for(sender, Time::ZERO, sim.now)
            || ours.peers.get(&sender).is_some_and(|peer| sim.now < peer.next_dial)
            || theirs.is_none()
            || is_posted()
            || matches!(self.dial(sim, node, sender), Dial::Open(_));
        if !is_carried || ours.store.membership.removed.contains(&sender) {
            return sim.refuse(arrival);
        }
        let lineage = theirs
            .map(|theirs| theirs.lineage)
            .filter(|_| arrival.replicates_from(sim.raft(node).term));
        // A member that has missed an addition learns the newcomer's URLs from its messages.
        if let Some(theirs) = theirs.filter(|_| !ours.peers.contains_key(&sender)) {
            let urls = theirs.config.peer_urls.clone();
            self.at(node).peers.insert(sender, Peer { urls, ..Peer::default() });
            self.place_members(sim, node);
        }
        if let Some(lineage) = lineage {
            self.adopt_lineage(sim, node, lineage);
        }
        sim.accept(arrival);
    }
}
