//! A model of etcd around the simulated raft-rs nodes: flags, joining, membership and `etcdctl`.
//!
//! Each etcd process occupies one node of the simulation. The simulation hands over a cue wherever
//! a real server would have a say, and [`Etcd::step`] answers every cue before time moves on.

mod apply;
mod bootstrap;
mod calls;
mod caption;
mod cluster_version;
mod ctl;
mod disk;
mod error;
mod explain;
mod flags;
mod go;
mod hosts;
mod id;
mod launch;
mod log;
mod membership;
mod monitors;
mod peers;
mod process;
mod profile;
mod reconfigure;
mod release;
mod requests;
mod rpc;
mod session;
mod shutdown;
mod slots;
mod startup;
mod store;
mod story;
mod url;
mod version;
mod vocabulary;

pub use caption::{HostCaption, host_caption};
pub use flags::settings_of;
pub use id::Id;
pub(crate) use launch::conventional_line;
pub use profile::version_of;
pub(crate) use profile::{PROFILE, why_not_simulated};
pub use release::Version;
pub(crate) use release::{only_asks, server_of};
pub use story::gist;
pub(crate) use story::narrate;
pub(crate) use vocabulary::{Expected, expected};

use crate::scenario::{Header, Setting, Time};
use crate::sim::{Cue, NodeCue, Sim};
use crate::trace::{Event, Level, NodeId, NodeSet, ServerEvent};
use process::{Alarm, Process};
use std::collections::BTreeMap;
use std::time::Duration;

pub(crate) struct Etcd {
    version: Version,
    /// The header's `set` lines.
    written: Vec<Setting>,
    hosts: Vec<hosts::Host>,
    /// By node.
    slots: Vec<slots::Slot>,
    processes: BTreeMap<NodeId, Process>,
    lineages: Vec<disk::Lineage>,
    /// Snapshot files, which every host sees.
    files: BTreeMap<String, disk::SnapshotFile>,
    /// Everything ever proposed but writes: an entry carries only its number.
    proposals: Vec<apply::Proposal>,
    tickets: u32,
    session: Option<session::Session>,
    /// Hosts that an `add` statement starts once it has registered them.
    joining: NodeSet,
}

impl Etcd {
    pub fn new(header: &Header, version: Version, sim: &mut Sim) -> Etcd {
        let mut etcd = Etcd {
            version,
            written: header.set.clone(),
            hosts: Vec::new(),
            slots: Vec::new(),
            processes: BTreeMap::new(),
            lineages: Vec::new(),
            files: BTreeMap::new(),
            proposals: Vec::new(),
            tickets: 0,
            session: None,
            joining: NodeSet::default(),
        };
        etcd.place_hosts(sim, &header.hosts);
        etcd.found(sim, header.cluster.len());
        etcd
    }

    /// Takes the simulation's next step, and all that etcd does in response.
    pub fn step(&mut self, sim: &mut Sim) {
        sim.step();
        while let Some(cue) = sim.cues.pop_front() {
            self.respond(sim, cue);
        }
        for (&node, process) in &mut self.processes {
            publish_lines(sim, node, &mut process.log);
        }
    }

    fn respond(&mut self, sim: &mut Sim, cue: Cue) {
        match cue {
            Cue::Wake => self.continue_session(sim),
            Cue::Arrived(arrival) => self.admit(sim, arrival),
            // What was left for a process that has just ended.
            Cue::For(node, _) if !self.processes.contains_key(&node) => {}
            Cue::For(node, cue) => self.respond_at(sim, node, cue),
        }
    }

    fn respond_at(&mut self, sim: &mut Sim, node: NodeId, cue: NodeCue) {
        use NodeCue::*;
        match cue {
            Alarm(code) => self.ring(sim, node, process::Alarm::ALL[usize::from(code)]),
            Worked => self.follow_raft(sim, node),
            Call(call) => self.take_call(sim, node, call),
            Apply => self.apply_next(sim, node),
            Snapshot => self.save_snapshot(sim, node),
            Restored { index, state } => self.load_snapshot(sim, node, index, &state),
            Read { ticket, index } => self.read_cleared(node, ticket, index),
            Synced => self.note_sync(sim, node),
            Heartbeat { to } => self.note_heartbeat(sim, node, Id(to)),
            Line(line) => self.log(sim, node).raft_record(&line.message, &|key| line.field(key)),
        }
    }

    fn ring(&mut self, sim: &mut Sim, node: NodeId, alarm: Alarm) {
        match alarm {
            Alarm::Open => self.open(sim, node),
            Alarm::Redial => self.check_peers(sim, node),
            Alarm::Monitor => self.monitor(sim, node),
            Alarm::Expire => self.expire_requests(sim, node),
            Alarm::Terminate => self.terminate(sim, node),
            Alarm::Leave => self.leave(sim, node),
        }
    }

    /// The log of the process on `node`, with its clock brought up to date.
    fn log(&mut self, sim: &Sim, node: NodeId) -> &mut log::Log {
        self.set_log_clock(sim, node);
        &mut self.at(node).log
    }

    fn set_log_clock(&mut self, sim: &Sim, node: NodeId) {
        self.at(node).log.clock = hosts::clock(sim, node);
    }

    /// Logs what raft-rs has just said, ahead of its turn among the cues.
    fn log_raft_lines(&mut self, sim: &mut Sim, node: NodeId) {
        for line in sim.take_lines() {
            self.respond_at(sim, node, NodeCue::Line(line));
        }
    }

    fn at(&mut self, node: NodeId) -> &mut Process {
        self.processes.get_mut(&node).expect("only a running process acts")
    }

    fn ticket(&mut self) -> u32 {
        self.tickets += 1;
        self.tickets
    }
}

fn publish_lines(sim: &mut Sim, node: NodeId, log: &mut log::Log) {
    for (level, text) in log.lines.drain(..) {
        let level = match level {
            log::Level::Info | log::Level::Notice => Level::Info,
            log::Level::Warning => Level::Warning,
            log::Level::Error | log::Level::Fatal => Level::Error,
        };
        sim.events.push(Event::Logged { node, level, text });
    }
}

fn tell(sim: &mut Sim, event: ServerEvent) {
    sim.events.push(Event::Server(Box::new(event)));
}

fn span(length: Duration) -> Time {
    Time(u64::try_from(length.as_micros()).unwrap_or(u64::MAX))
}

fn duration(span: Time) -> Duration {
    Duration::from_micros(span.0)
}
