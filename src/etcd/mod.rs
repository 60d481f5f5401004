//! A model of etcd around the simulated raft-rs nodes: flags, joining, membership and `etcdctl`.
//!
//! Each etcd process occupies one node of the world. The model is one [`Cluster`] for all of them,
//! because a process starts from a command line, and dials its peers to see what runs there.

mod addresses;
mod apply;
mod backend;
mod bootstrap;
mod calls;
mod caption;
mod cluster_version;
mod conf_change;
mod ctl;
pub mod damage;
mod data_dir;
mod database;
mod disk;
mod error;
mod explain;
pub mod files;
mod flags;
mod force_new_cluster;
mod go;
mod hosts;
mod id;
mod journal;
mod launch;
mod listen;
mod log;
mod lookups;
mod membership;
mod monitors;
mod peers;
pub mod printed;
mod probes;
mod process;
mod profile;
mod programs;
mod prompt;
mod raft;
mod reconfigure;
mod recovery;
mod references;
mod release;
mod requests;
mod rpc;
pub mod service;
mod session;
pub mod shell;
mod shutdown;
mod slots;
mod startup;
mod store;
mod story;
mod streams;
pub(crate) mod survey;
mod tls;
mod tools;
pub mod unit;
mod upkeep;
mod url;
mod version;
mod vocabulary;
mod volume;

pub use addresses::{AddressError, check_ip};
pub use caption::{HostCaption, host_caption};
pub use flags::settings_of;
pub use id::Id;
pub use launch::{conventional_line, flags_from_header};
pub(crate) use membership::quorum;
pub(crate) use profile::PROFILE;
pub use profile::version_of;
pub(crate) use prompt::{TOO_MUCH_WORK, limit_line_work};
pub use references::expand_references;
pub use release::Version;
pub(crate) use release::{only_asks, server_of};
pub use story::gist;
pub use tls::certificate::Usage as CertificateUsage;
pub(crate) use tools::ACCIDENTS;
pub use tools::make_cert::{Order as CertificateOrder, OrderError};
pub use tools::openssl::{Query as OpensslQuery, Unsupported};
pub(crate) use vocabulary::{Expected, expected};

use crate::scenario::{Header, Setting, Time};
use crate::trace::{Event, NodeId, NodeSet, ServerEvent};
use process::{Alarm, Process};
use raft::Output;
use raftlab_sim::Control;
use raftlab_sim::world::{Cluster, Due, Input, ProcessAction, StatementError, World};
use std::collections::BTreeMap;
use std::collections::VecDeque;
use std::time::Duration;

pub(crate) struct Etcd {
    version: Version,
    /// The header's `set` lines.
    written: Vec<Setting>,
    /// Whether the header has `set tls on`.
    has_tls: bool,
    /// Whether the header has `set config-files on`.
    has_config_files: bool,
    hosts: Vec<hosts::Host>,
    /// The IPs that hosts have given up and none has taken, each with its last owner.
    vacated: BTreeMap<String, hosts::HostId>,
    /// By node.
    slots: Vec<slots::Slot>,
    processes: BTreeMap<NodeId, Process>,
    lineages: Vec<disk::Lineage>,
    history: store::History,
    /// What `snapshot save` has written, by its path. Every host gets a copy.
    backups: BTreeMap<String, database::Database>,
    /// Everything ever proposed but writes: an entry carries only its number.
    proposals: Vec<apply::Proposal>,
    tickets: u32,
    session: Option<session::Session>,
    prompt: prompt::Prompt,
    /// Each use of one of [`tools::ACCIDENTS`], in order.
    accidents: Vec<&'static str>,
    /// Hosts that an `add` statement starts once it has registered them.
    joining: NodeSet,
    /// The streams that a cut has stopped, by their writer and their reader.
    stalls: BTreeMap<(NodeId, NodeId), streams::Stall>,
    /// What Raft's loops have left for their servers.
    outputs: VecDeque<(NodeId, Output)>,
}

impl Etcd {
    pub fn new(header: &Header, version: Version, world: &mut World) -> Etcd {
        let mut etcd = Etcd {
            version,
            written: header.set.clone(),
            has_tls: header.settings().is_on(profile::TLS),
            has_config_files: header.settings().is_on(profile::CONFIG_FILES),
            hosts: Vec::new(),
            vacated: BTreeMap::new(),
            slots: Vec::new(),
            processes: BTreeMap::new(),
            lineages: Vec::new(),
            history: store::History::default(),
            backups: BTreeMap::new(),
            proposals: Vec::new(),
            tickets: 0,
            session: None,
            prompt: prompt::Prompt::default(),
            accidents: Vec::new(),
            joining: NodeSet::default(),
            stalls: BTreeMap::new(),
            outputs: VecDeque::new(),
        };
        world.watch_arrivals();
        etcd.place_hosts(world, &header.hosts);
        etcd.found(world, header.cluster.len());
        etcd
    }

    fn handle(&mut self, world: &mut World, node: NodeId, input: Input) {
        match input {
            Input::Tick => self.drive(world, (node, None), |replica, world, _| replica.tick(world)),
            Input::Message(envelope) => self.admit(world, envelope),
            Input::Call(call) => self.take_call(world, node, call),
            Input::Synced(sync) => {
                self.note_sync(world, node);
                // A process that resumes handles every sync that ended during its pause, so this
                // one may be done already.
                if self.at(node).replica.as_ref().is_some_and(|replica| replica.waits_for(sync)) {
                    self.drive(world, (node, None), |_, _, _| {});
                }
            }
            Input::Alarm(alarm) => {
                self.ring(world, node, alarm.purpose().expect("etcd has set it"))
            }
            Input::Control(Control::Snapshot) => self.save_snapshot(world, node),
            Input::Control(control) => {
                self.note_snapshot_fate(world, node, control);
                self.drive(world, (node, None), |replica, world, _| replica.obey(world, control));
            }
            _ => unreachable!("etcd boots its own processes, and its disk does not fail"),
        }
    }

    fn take_outputs(&mut self, world: &mut World) {
        while let Some((node, output)) = self.outputs.pop_front() {
            // The process may have ended since this output was queued.
            if self.processes.contains_key(&node) {
                self.take_output(world, node, output);
            }
        }
    }

    fn take_output(&mut self, world: &mut World, node: NodeId, output: Output) {
        match output {
            Output::Worked => self.follow_raft(world, node),
            Output::Apply => self.apply_next(world, node),
            Output::Restored { index, store } => self.load_snapshot(world, node, index, *store),
            Output::Read { ticket, index } => self.read_cleared(node, ticket, index),
            Output::Heartbeat { to } => self.note_heartbeat(world, node, to),
            Output::Snapshot { to, index } => self.note_snapshot(world, node, to, index),
            Output::Line(line) => {
                self.log(world, node).raft_record(&line.message, &|key| line.field(key));
            }
        }
    }

    fn ring(&mut self, world: &mut World, node: NodeId, alarm: Alarm) {
        match alarm {
            Alarm::Ready => self.drive(world, (node, None), |_, _, _| {}),
            Alarm::Apply => self.apply_next(world, node),
            Alarm::Open => self.open(world, node),
            Alarm::ClientTls => self.begin_client_tls(world, node),
            Alarm::Redial => self.check_peers(world, node),
            Alarm::Monitor => self.monitor(world, node),
            Alarm::Expire => self.expire_requests(world, node),
            Alarm::Terminate => self.terminate(world, node),
            Alarm::FailCommit => self.fail_commit(world, node),
            Alarm::FailSave => self.fail_save(world, node),
            Alarm::Defragmented(asker) => self.finish_defragmenting(world, node, asker),
            Alarm::Purge => self.purge(world, node),
            Alarm::Commit => self.commit_batch(world, node),
            Alarm::Chore(chore) => self.do_chore(world, node, chore),
            Alarm::Leave => self.leave(world, node),
        }
    }

    /// The log of the process on `node`, with its clock brought up to date.
    fn log(&mut self, world: &World, node: NodeId) -> &mut log::Log {
        self.set_log_clock(world, node);
        &mut self.at(node).log
    }

    fn set_log_clock(&mut self, world: &World, node: NodeId) {
        self.at(node).log.clock = hosts::clock(world, node);
    }

    fn at(&mut self, node: NodeId) -> &mut Process {
        self.processes.get_mut(&node).expect("only a running process acts")
    }

    fn ticket(&mut self) -> u32 {
        self.tickets += 1;
        self.tickets
    }
}

impl Cluster for Etcd {
    fn step(&mut self, world: &mut World) {
        let due = match world.step() {
            Due::Arrival(envelope) => self.carry(world, envelope),
            due => due,
        };
        match due {
            Due::Input(node, input) => self.handle(world, node, input),
            Due::Wake => {
                self.retransmit(world);
                self.continue_session(world);
            }
            _ => {}
        }
        self.take_outputs(world);
        self.publish_logs(world);
        if self.prompt.is_busy() {
            self.continue_line(world);
            self.take_outputs(world);
        }
    }

    fn act(
        &mut self,
        world: &mut World,
        node: NodeId,
        action: ProcessAction,
    ) -> Result<(), StatementError> {
        match action {
            ProcessAction::Start => self.start(world, node),
            ProcessAction::Wipe => self.wipe(world, node),
            signal => self.signal(world, node, signal),
        }
    }

    fn panicked(&mut self, world: &mut World, node: NodeId, message: &str) {
        self.exit_with_panic(world, node, message);
    }

    /// They start etcd as soon as the call has registered them.
    fn start_newcomers(&mut self, _: &mut World, nodes: NodeSet) {
        self.joining = nodes;
    }

    fn notice_machines(&mut self, world: &mut World) {
        self.place_hosts(world, &[]);
    }

    fn command(
        &mut self,
        world: &mut World,
        node: NodeId,
        words: Vec<String>,
    ) -> Result<(), StatementError> {
        self.run_line(world, node, words)
    }

    fn shell(
        &mut self,
        world: &mut World,
        node: NodeId,
        text: String,
    ) -> Result<(), StatementError> {
        self.enter(world, node, text)
    }

    fn take_error(&mut self) -> Option<StatementError> {
        self.prompt.error.take()
    }

    fn completions(&self, node: NodeId, stem: &str, is_first: bool) -> Vec<String> {
        self.complete_word(node, stem, is_first)
    }

    fn is_busy(&self) -> bool {
        self.session.is_some() || self.prompt.is_busy()
    }

    fn expand(
        &self,
        text: &str,
        look_up: &dyn Fn(&str) -> Option<NodeId>,
        reference: Option<NodeId>,
    ) -> Result<String, StatementError> {
        self.expand_references(text, look_up, reference)
    }

    fn as_any(&self) -> Option<&dyn std::any::Any> {
        Some(self)
    }

    fn narrator(&self) -> Option<crate::story::Narrator> {
        Some(story::narrate)
    }
}

fn tell(world: &mut World, event: ServerEvent) {
    world.record(Event::Server(Box::new(event)));
}

fn span(length: Duration) -> Time {
    Time(u64::try_from(length.as_micros()).unwrap_or(u64::MAX))
}

fn duration(span: Time) -> Duration {
    Duration::from_micros(span.0)
}
