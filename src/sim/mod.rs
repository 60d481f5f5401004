//! The simulated world: raft-rs nodes, their disks, the network and the clients.
//!
//! Statements only change the world's set-up or queue an action. Every call into raft-rs happens
//! inside [`Sim::step`], so a panic loses one action of one node and nothing else.

mod apply;
mod clients;
mod disk;
mod embed;
mod guard;
mod host;
mod lifecycle;
mod logger;
mod network;
mod observe;
mod queue;
mod random;
mod ready;
mod shared_entries;
mod storage;
mod store;
mod transport;
mod volume;
mod wire;

pub(crate) use crate::trace::Tuning;
pub(crate) use embed::{Arrival, Content, Cue, NodeCue, Own, Vote};
pub(crate) use guard::guarded;
pub(crate) use network::Selection;
pub(crate) use random::Stream;
pub(crate) use shared_entries::FEWEST_SHARED;
pub(crate) use volume::Volume;

use crate::scenario::{Header, Settings, Time};
use crate::trace::{CallId, Event, LinkChange, LinkQuality, NodeId, NodeSet};
use host::Node;
use network::{Parcel, Ticket};

pub(crate) struct Sim {
    pub now: Time,
    /// What has happened since the caller last emptied this.
    pub events: Vec<Event>,
    /// What an embedding server has yet to answer.
    pub cues: std::collections::VecDeque<Cue>,
    /// Entries, keys and messages copied or searched since the caller last reset this.
    pub items: usize,
    /// What an embedding server has saved outside any node.
    pub file_bytes: u64,
    is_embedded: bool,
    /// Whether nodes that boot from now on log nothing of raft-rs's.
    pub mutes_raft: bool,
    seed: u64,
    settings: Settings,
    /// The `cluster` line's voters, which every empty disk starts from.
    founders: NodeSet,
    nodes: Vec<Node>,
    queue: queue::Queue<Action>,
    network: network::Network,
    clients: clients::Clients,
    /// The node whose raft-rs is running, and so the one to blame for a panic.
    active: Option<NodeId>,
}

enum Action {
    Arrive(Ticket),
    /// For one life of a node. It lapses if that process has ended since.
    Node {
        node: NodeId,
        life: u32,
        work: Work,
    },
    LeaderFound,
    Wake,
    Retry(CallId),
    Deadline(CallId),
    Load {
        generation: u32,
    },
}

enum Work {
    Boot,
    Tick,
    Receive(Box<Parcel>),
    Sync,
    Wake,
    Alarm(u8),
    Apply,
    Submit(CallId),
    Campaign,
    Transfer(NodeId),
    Snapshot,
    SnapshotSent { to: NodeId, arrived: bool },
}

impl Sim {
    pub fn new(header: &Header) -> Sim {
        let mut sim =
            Sim::machines(header, (0..header.cluster.len()).map(NodeId::from_slot).collect());
        sim.founders.iter().for_each(|node| sim.start(node));
        sim
    }

    /// Empty machines, for a server that starts its own nodes and answers their cues.
    pub fn embedded(header: &Header) -> Sim {
        Sim { is_embedded: true, ..Sim::machines(header, NodeSet::default()) }
    }

    fn machines(header: &Header, founders: NodeSet) -> Sim {
        let settings = header.settings();
        let mut sim = Sim {
            now: Time::ZERO,
            events: Vec::new(),
            seed: header.seed,
            founders,
            cues: Default::default(),
            items: 0,
            file_bytes: 0,
            is_embedded: false,
            mutes_raft: false,
            nodes: Vec::new(),
            queue: queue::Queue::default(),
            network: network::Network::default(),
            clients: clients::Clients::default(),
            active: None,
            settings,
        };
        sim.change_links(LinkChange::Initial(LinkQuality::from(&sim.settings)));
        for name in header.cluster.iter().chain(header.hosts.iter().map(|host| &host.name)) {
            sim.node_named(name);
        }
        for preload in &header.preloads {
            let node = sim.node_named(&preload.node);
            sim.preload(node, preload);
        }
        sim
    }

    /// A node that is yet to be added gets its machine when it is first mentioned.
    pub fn node_named(&mut self, name: &str) -> NodeId {
        let known = self.nodes.iter().position(|node| node.name == name);
        known.map(NodeId::from_slot).unwrap_or_else(|| self.declare(name))
    }

    /// When the next action is due.
    pub fn next_time(&self) -> Option<Time> {
        self.queue.next_time(self.now)
    }

    /// Whether a statement has left work that must be done before the next one.
    pub fn has_immediate(&self) -> bool {
        self.queue.has_immediate()
    }

    pub fn is_quiet(&self) -> bool {
        self.network.flying() == 0 && !self.nodes.iter().any(|node| node.disk.is_busy())
    }

    /// How much is waiting in the network, at disks and for a timer.
    pub fn backlog(&self) -> usize {
        let deferred: usize = self.nodes.iter().map(Node::backlog).sum();
        self.network.len().max(self.queue.len().saturating_sub(self.clients.count())) + deferred
    }

    /// Of the nodes that run now.
    pub fn ticks_until(&self, end: Time) -> u64 {
        let all = (0..self.nodes.len()).map(NodeId::from_slot);
        let ticking = all.filter(|node| self.nodes[node.slot()].process.is_some());
        ticking.map(|node| (end - self.now).0 / self.tick_period(node).0).sum()
    }

    pub fn hold_count(&self) -> usize {
        self.network.hold_count()
    }

    /// Moves time to the next action, and does it.
    pub fn step(&mut self) {
        let Some((time, action)) = self.queue.pop(self.now) else {
            return;
        };
        self.now = time;
        match action {
            Action::Arrive(ticket) => self.arrive(ticket),
            Action::Node { node, life, work } if self.nodes[node.slot()].life == life => {
                self.work(node, work);
            }
            Action::Node { work, .. } => self.lapse(work),
            Action::Wake => self.cues.push_back(Cue::Wake),
            Action::LeaderFound => self.route_parked(),
            Action::Retry(call) => self.route(call),
            Action::Deadline(call) => self.give_up(call),
            Action::Load { generation } => self.write_load(generation),
        }
    }

    /// The node whose links this one uses.
    fn site(&self, node: NodeId) -> NodeId {
        self.nodes[node.slot()].site
    }

    fn action(&self, node: NodeId, work: Work) -> Action {
        Action::Node { node, life: self.nodes[node.slot()].life, work }
    }

    fn soon(&mut self, node: NodeId, work: Work) {
        self.queue.push_immediate(self.action(node, work));
    }

    fn later(&mut self, time: Time, node: NodeId, work: Work) {
        self.queue.push(time, self.action(node, work));
    }
}
