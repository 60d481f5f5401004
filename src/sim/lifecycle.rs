//! Machines and their processes: starting, pausing, ending, wiping.

use super::disk::Disk;
use super::host::{Node, Process};
use super::observe::Seen;
use super::random::Stream;
use super::storage::Storage;
use super::store::Store;
use super::{Sim, Work, logger, wire};
use crate::host::Mistake;
use crate::scenario::{OnRemoval, Preload, Reads, Time};
use crate::trace::{
    Config, Event, Index, Level, Machine, NodeId, NodeSet, ProcessStatus, RaftState, Term, Tuning,
};
use raft::prelude::{ConfState, Entry};
use raft::{RawNode, ReadOnlyOption, StateRole};
use std::collections::VecDeque;

/// etcd's limit for one append.
const BATCH_BYTES: u64 = 1 << 20;

impl Sim {
    pub(super) fn declare(&mut self, name: &str) -> NodeId {
        let node = NodeId::from_slot(self.nodes.len());
        let machine = Machine { disk_latency: self.settings.disk_latency, ..Machine::default() };
        self.nodes.push(Node {
            name: name.to_owned(),
            machine,
            disk: self.empty_disk(),
            timeouts: Stream::new(self.seed, "timeouts", node.0.into()),
            tuning: Tuning {
                heartbeat: self.settings.heartbeat,
                election_ticks: self.settings.election_ticks(),
                pre_vote: self.settings.pre_vote,
                check_quorum: self.settings.check_quorum,
            },
            ids: wire::Ids::default(),
            origin: (0, 0),
            site: node,
            life: 0,
            is_running: false,
            newest_config: Config::default(),
            started_after: 0,
            paused: None,
            process: None,
        });
        self.events.push(Event::Declared { name: name.to_owned() });
        self.events.push(Event::Machine { node, machine });
        node
    }

    fn empty_disk(&self) -> Disk {
        let voters = self.founders.iter().map(wire::raft_id).collect();
        Disk::holding(Storage::empty(ConfState { voters, ..ConfState::default() }))
    }

    pub(super) fn preload(&mut self, node: NodeId, preload: &Preload) {
        let storage = &mut self.nodes[node.slot()].disk.synced;
        for (index, &term) in (1..).zip(&preload.log) {
            let entry = Entry { index, term, data: wire::PRELOADED.into(), ..Entry::default() };
            let (index, traced) = (index as Index, wire::entry(&entry));
            self.events.push(Event::Appended { node, index, entry: traced });
            storage.append(entry);
        }
        (storage.hard_state.term, storage.hard_state.commit) = (preload.term, preload.commit);
        self.note_synced(node);
        self.note_disk_state(node);
    }

    pub fn tune(&mut self, node: NodeId, change: impl FnOnce(&mut Machine)) {
        let (site, mut machine) = (self.site(node), self.nodes[node.slot()].machine);
        change(&mut machine);
        for sharer in (0..self.nodes.len()).map(NodeId::from_slot) {
            if self.site(sharer) == site {
                let old = std::mem::replace(&mut self.nodes[sharer.slot()].machine, machine);
                self.events.push(Event::Machine { node: sharer, machine });
                self.observe_backlog(sharer, old);
            }
        }
    }

    pub fn set_disk_latency(&mut self, latency: Time) {
        self.settings.disk_latency = latency;
        let all: NodeSet = (0..self.nodes.len()).map(NodeId::from_slot).collect();
        all.iter().for_each(|node| self.tune(node, |machine| machine.disk_latency = latency));
    }

    pub fn start(&mut self, node: NodeId) {
        self.nodes[node.slot()].started_after = self.newest_config().index;
        if !std::mem::replace(&mut self.nodes[node.slot()].is_running, true) {
            self.events.push(Event::Process { node, status: ProcessStatus::Up });
            self.soon(node, Work::Boot);
        }
    }

    fn newest_config(&self) -> Config {
        let configs = self.nodes.iter().map(|node| node.newest_config);
        configs.max_by_key(|config| config.index).unwrap_or_default()
    }

    /// Whether a node stops on applying `config`, which removes it. A real host would come back
    /// under a new ID. This one keeps its ID and replays its log, so it has to pass over a removal
    /// that was undone, or that came before somebody started it again. A leader cannot, because
    /// raft-rs would then panic at its next commit.
    pub(super) fn stops_for_removal(&mut self, node: NodeId, config: Config) -> bool {
        let is_news = config.index > self.nodes[node.slot()].started_after
            && !self.newest_config().members().contains(node);
        self.settings.on_removal == OnRemoval::Stop
            && (is_news || self.process(node).raw.raft.state == StateRole::Leader)
    }

    pub(super) fn boot(&mut self, id: NodeId, raft_id: u64) {
        let (settings, tuning) = (&self.settings, self.nodes[id.slot()].tuning);
        let mut storage = self.nodes[id.slot()].disk.synced.clone();
        if crate::host::Mistake::of(&settings) == Some(Mistake::ForgetVote) {
            storage.hard_state.vote = raft::INVALID_ID;
        }
        self.items += storage.held().len() + storage.snapshot.data.len() / 8;
        let applied = storage.snapshot_index();
        let config = raft::Config {
            id: raft_id,
            heartbeat_tick: 1,
            election_tick: tuning.election_ticks as usize,
            applied,
            pre_vote: tuning.pre_vote,
            check_quorum: tuning.check_quorum,
            max_size_per_msg: if settings.batching { BATCH_BYTES } else { 0 },
            max_inflight_msgs: settings.inflight as usize,
            read_only_option: match settings.reads {
                Reads::Lease if tuning.check_quorum => ReadOnlyOption::LeaseBased,
                _ => ReadOnlyOption::Safe,
            },
            ..raft::Config::default()
        };
        let store = Store::from_snapshot(&storage.snapshot.data);
        let members = self.nodes[id.slot()]
            .ids
            .config(storage.snapshot.get_metadata().get_conf_state(), applied);
        self.events.push(Event::Booted { node: id, tuning });
        self.events.push(Event::Configured { node: id, config: members });
        let raw = RawNode::new(&config, storage, &logger::logger(self.mutes_raft))
            .expect("the parser has checked the settings");

        // Nodes tick out of phase, as real ones do.
        let period = self.tick_period(id);
        let next_tick = self.now + Time(1 + self.nodes[id.slot()].timeouts.below(period.0));
        self.later(next_tick, id, Work::Tick);
        self.nodes[id.slot()].process = Some(Box::new(Process {
            raw,
            store,
            applied,
            committed: VecDeque::new(),
            is_applying: false,
            is_stopping: false,
            applied_at: Time::ZERO,
            waiting: VecDeque::new(),
            reads: Vec::new(),
            leaving: Vec::new(),
            election_timeout: 0,
            next_tick,
            seen: Seen::new(members),
            has_missed_tick: false,
            stream_ends: Vec::new(),
        }));
    }

    pub fn pause(&mut self, node: NodeId) {
        let Node { is_running, paused, .. } = &mut self.nodes[node.slot()];
        if *is_running && paused.is_none() {
            *paused = Some(Vec::new());
            self.events.push(Event::Process { node, status: ProcessStatus::Paused });
        }
    }

    pub fn resume(&mut self, node: NodeId) {
        if let Some(pile) = self.nodes[node.slot()].paused.take() {
            self.events.push(Event::Process { node, status: ProcessStatus::Up });
            self.nodes[node.slot()]
                .process
                .iter_mut()
                .for_each(|process| process.seen.forget_timer());
            // First it learns what its disk has finished in the meantime.
            self.soon(node, Work::Wake);
            pile.into_iter().for_each(|work| self.soon(node, work));
        }
    }

    /// Ends a process. Only `Status::Stopped` waits for the disk.
    pub fn end(&mut self, id: NodeId, status: ProcessStatus) {
        let node = &mut self.nodes[id.slot()];
        if !std::mem::take(&mut node.is_running) {
            return;
        }
        node.life += 1;
        node.process = None;
        let pile = node.paused.take();
        match status {
            ProcessStatus::Stopped => node.disk.sync_all(),
            _ => node.disk.lose_power(self.now),
        }
        self.note_synced(id);
        self.events.push(Event::Process { node: id, status });
        self.note_disk_state(id);
        pile.into_iter().flatten().for_each(|work| self.lapse(work));
    }

    /// Crashes the node whose raft-rs has just panicked. False if none was running.
    pub fn blame(&mut self, message: &str) -> bool {
        let Some(node) = self.active.take() else {
            return false;
        };
        let message = logger::sort_lists(message);
        self.collect_lines(node);
        self.log(node, Level::Error, format!("panic: {message}"));
        self.events.push(Event::Panicked { node, message });
        self.end(node, ProcessStatus::Panicked);
        true
    }

    pub fn wipe(&mut self, node: NodeId) {
        self.nodes[node.slot()].disk = self.empty_disk();
        self.events.push(Event::Wiped { node });
    }

    pub fn campaign(&mut self, node: NodeId) {
        self.soon(node, Work::Campaign);
    }

    pub fn transfer(&mut self, leader: NodeId, to: NodeId) {
        if leader != to {
            self.soon(leader, Work::Transfer(to));
        }
    }

    pub fn snapshot(&mut self, node: NodeId) {
        self.soon(node, Work::Snapshot);
    }

    /// Shows a node that is down as its next start will find it.
    pub(super) fn note_disk_state(&mut self, node: NodeId) {
        let storage = &self.nodes[node.slot()].disk.synced;
        let (term, vote) = (
            storage.hard_state.term as Term,
            self.nodes[node.slot()].ids.node(storage.hard_state.vote),
        );
        let store = Store::from_snapshot(&storage.snapshot.data).values;
        self.events.extend([
            Event::StateChanged {
                node,
                raft_state: RaftState { term, vote, ..RaftState::default() },
            },
            Event::Committed { node, index: storage.hard_state.commit as Index },
            Event::StoreLoaded { node, applied: storage.snapshot_index() as Index, store },
        ]);
    }
}
