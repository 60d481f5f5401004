//! The built-in host as the world sees it: each input goes to raft-rs, and then the Ready loop runs.

use super::apply::StateMachine;
use super::store::Store;
use super::wire::{self, Content, Ids, Packet};
use super::{Identity, PROFILE, Replica, Storage, report_storage};
use super::{config, logger, requests, statements, wal};
use raft::prelude::{ConfState, Entry};
use raftlab_sim::world::{Index, Level, NodeId, SelfReport, World};
use raftlab_sim::{
    CallId, Control, Host, Io, LogEntry, MessageSummary, Profile, Request, Result, Status, SyncId,
    TimerId,
};

/// One process of the built-in host.
pub struct Builtin {
    replica: Replica,
    machine: StateMachine,
}

impl Builtin {
    /// Gives raft-rs the ticks that the process has slept through. Each input begins with this.
    #[inline(always)]
    fn wake<'a>(&mut self, io: &'a mut Io<Self>) -> &'a mut World {
        let world = io.world().0;
        self.replica.catch_up(world);
        world
    }

    /// Does all that follows from a call into raft-rs.
    #[inline]
    fn settle(&mut self, io: &mut Io<Self>, sender: Option<NodeId>) -> Result {
        self.replica.observe(io.world().0, sender);
        self.go_on(io)
    }

    #[inline(never)]
    fn go_on(&mut self, io: &mut Io<Self>) -> Result {
        self.replica.go_on(io.world().0, &mut self.machine)?;
        if self.replica.is_stopping() {
            io.stop();
        } else if self.replica.raw.store().take_request(self.replica.raw.raft.raft_log.applied) {
            // raft-rs asks again at the follower's next answer to a heartbeat.
            self.machine.take_snapshot(&mut self.replica, io.world().0, false);
        }
        self.replica.sleep(io.world().0);
        Ok(())
    }
}

impl Host for Builtin {
    type Message = Packet;
    const PROFILE: Profile = PROFILE;
    const SELF_REPORT: Option<&'static dyn SelfReport> = Some(&Reports);

    fn boot(io: &mut Io<Self>) -> Result<Builtin> {
        let (world, node) = io.world();
        let storage = wal::recover(world.disk(node))?;
        let storage = storage.or_founded_by(founders(world));
        let machine = StateMachine::new(Store::from_snapshot(&storage.snapshot.data));
        let identity = Identity { group: 0, id: node.number(), ids: Ids::default() };
        let tuning = config::tuning(world.settings(node));
        let replica = Replica::boot(world, node, identity, tuning, storage);
        let mut host = Builtin { replica, machine };
        host.settle(io, None)?;
        Ok(host)
    }

    fn tick(&mut self, io: &mut Io<Self>) -> Result {
        let world = self.wake(io);
        self.replica.tick(world);
        self.settle(io, None)
    }

    #[inline]
    fn receive(&mut self, from: u64, mut packet: Packet, io: &mut Io<Self>) -> Result {
        packet.unpack();
        let world = self.wake(io);
        match wire::forwarded_change(&packet.message) {
            Some(call) => {
                requests::take_forwarded_change(&mut self.replica, world, call, packet.message)
            }
            None => self.replica.step(world, packet.message),
        }
        self.settle(io, NodeId::from_number(from))
    }

    /// An entry holds only the call's number, so the request's text is not needed.
    fn request(&mut self, call: CallId, _: Request, io: &mut Io<Self>) -> Result {
        let world = self.wake(io);
        requests::submit(&mut self.replica, &self.machine, world, call);
        self.settle(io, None)
    }

    fn synced(&mut self, sync: SyncId, result: std::io::Result<()>, io: &mut Io<Self>) -> Result {
        result?;
        // On resuming from a pause, it already handled every sync that had finished meanwhile.
        if !self.replica.waits_for(sync) {
            return Ok(());
        }
        self.wake(io);
        self.go_on(io)
    }

    fn timer(&mut self, _: TimerId, io: &mut Io<Self>) -> Result {
        let world = self.wake(io);
        self.machine.finish_slow_entry(&mut self.replica, world);
        self.settle(io, None)
    }

    fn control(&mut self, control: Control, io: &mut Io<Self>) -> Result {
        let (world, node) = (self.wake(io), self.replica.node());
        match control {
            Control::Snapshot => self.machine.take_snapshot(&mut self.replica, world, true),
            Control::Statement(order) => statements::carry_out(&mut self.replica, world, order),
            Control::SnapshotArrived(_) | Control::SnapshotLost(_)
                if !world.settings(node).is_on(config::SNAPSHOT_REPORTS) => {}
            _ => self.replica.obey(world, control),
        }
        self.settle(io, None)
    }

    fn preload(term: u64, log: &[u64], commit: u64, io: &mut Io<Self>) -> Result {
        let (world, node) = io.world();
        let mut storage = Storage::default();
        for (index, &term) in (1..).zip(log) {
            let entry =
                Entry { index, term, data: Content::Preloaded.encode().into(), ..Entry::default() };
            world.report(node).appended(index as Index, wire::entry(&entry));
            storage.append(entry);
        }
        (storage.hard_state.term, storage.hard_state.commit) = (term, commit);
        wal::format(world.disk(node), &storage);
        Ok(())
    }

    fn status(&self) -> Status {
        self.replica.status()
    }

    fn entry(&self, index: u64) -> Option<LogEntry<'_>> {
        self.replica.entry(index)
    }

    fn describe(packet: &Packet) -> MessageSummary {
        wire::summary(&packet.message, packet.share.as_ref())
    }
}

fn founders(world: &World) -> ConfState {
    let ids = |nodes: raftlab_sim::world::NodeSet| nodes.iter().map(NodeId::number).collect();
    let founders = world.founders();
    ConfState {
        voters: ids(founders.voters),
        learners: ids(founders.learners),
        ..ConfState::default()
    }
}

struct Reports;

impl SelfReport for Reports {
    fn report_disk(&self, world: &mut World, node: NodeId) {
        // `wal::read` ignores damage, which keeps the node from starting but loses nothing once the
        // disk is healed.
        let storage = wal::read(world.disk(node)).unwrap_or_default();
        let store = Store::from_snapshot(&storage.snapshot.data);
        report_storage(world, node, &storage, &Ids::default(), store.values);
    }

    fn report_panic(&self, world: &mut World, node: NodeId, message: &str) -> String {
        let (message, mut report) = (logger::sort_lists(message), world.report(node));
        for line in logger::take_lines() {
            report.logged(line.level, line.text());
        }
        report.logged(Level::Error, format!("panic: {message}"));
        message
    }
}
