//! What a member monitors: its leader, its peers' health and clocks, and its disk.

use super::id::Id;
use super::process::Alarm;
use super::version::Change;
use super::{Etcd, duration, hosts, span};
use crate::scenario::Time;
use crate::trace::NodeId;
use raftlab_sim::Control;
use raftlab_sim::world::World;

pub(super) const PERIOD: Time = Time::from_secs(1);
const PROBE_PERIOD: Time = Time::from_secs(30);
const PROBE_RETRY: Time = Time::from_secs(5);
const CLOCK_TOLERANCE: Time = Time::from_secs(1);
const SLOW_SYNC: Time = Time::from_secs(1);

impl Etcd {
    /// Catches up with whatever the Raft node has just done.
    pub(super) fn follow_raft(&mut self, world: &mut World, node: NodeId) {
        let raft = self.raft(node);
        let leader = raft.leader.map(Id);
        let before = std::mem::replace(&mut self.at(node).leader, leader);
        if before != leader {
            self.log(world, node).leader_changed(before, leader, raft.term);
            let process = self.at(node);
            process.peers.values_mut().for_each(|peer| peer.last_heartbeat = None);
            process.requests.repeat_reads();
            if leader.is_some() {
                process.elected = world.now();
                self.fail_reads(world, node);
                self.check_versions(world, node);
            }
        }
        self.advance_requests(world, node);
    }

    pub(super) fn monitor(&mut self, world: &mut World, node: NodeId) {
        Alarm::Monitor.set(world, node, PERIOD);
        Alarm::Redial.set(world, node, Time::ZERO);
        Alarm::Expire.set(world, node, Time::ZERO);
        self.probe(world, node);
        if world.now() >= self.at(node).next_version_check {
            self.check_versions(world, node);
        }
        self.repeat_overdue_reads(world, node);
    }

    fn probe(&mut self, world: &World, node: NodeId) {
        let due =
            self.processes[&node].peers.iter().filter(|(_, peer)| peer.next_probe <= world.now());
        let results: Vec<_> =
            due.map(|(id, peer)| (*id, self.reach(world, node, &peer.urls))).collect();
        for (id, result) in results {
            let (process, has_passed) = (&self.processes[&node], result.is_ok());
            let (peer, version) = (&process.peers[&id], process.log.version);
            // With no read timeout, a probe of a paused peer hangs, and the last result stands.
            let hangs = version.has(Change::StreamsLoseReadTimeout)
                && (peer.streams.reads_from)
                    .is_some_and(|other| world.is_paused(other) && world.connects(node, other));
            let is_healthy = if hangs { peer.has_passed_probe } else { has_passed };
            let log = self.log(world, node);
            // etcd does not take the absolute difference, so only the member that is ahead warns.
            match result.map(|peer| log.clock.saturating_sub(hosts::clock(world, peer))) {
                Ok(ahead) if span(ahead) > CLOCK_TOLERANCE => log.clock_drift(id, ahead),
                Err(why) if !is_healthy => log.probe_failed(id, (!hangs).then_some(&why)),
                _ => {}
            }
            let retries = !is_healthy && version.has(Change::ProbesFailuresOften);
            let next = world.now() + if retries { PROBE_RETRY } else { PROBE_PERIOD };
            let peer = self.at(node).peers.get_mut(&id).expect("it has just been probed");
            (peer.next_probe, peer.has_passed_probe) = (next, is_healthy);
        }
    }

    /// A sync has ended.
    pub(super) fn note_sync(&mut self, world: &World, node: NodeId) {
        let began = self.at(node).sync_began.take();
        if let Some(took) = began.map(|began| world.now() - began).filter(|took| *took > SLOW_SYNC)
        {
            self.log(world, node).slow_sync(duration(took));
        }
    }

    pub(super) fn note_snapshot(&mut self, world: &World, node: NodeId, to: Id, index: u64) {
        self.at(node).peers.entry(to).and_modify(|peer| peer.snapshot_under_way = Some(index));
        self.log(world, node).sending_snapshot(to, index);
    }

    pub(super) fn note_snapshot_fate(&mut self, world: &World, node: NodeId, news: Control) {
        let (Control::SnapshotArrived(to) | Control::SnapshotLost(to)) = news else { return };
        let id = Id(self.slots[node.slot()].ids.of_number(to));
        let peer = self.at(node).peers.get_mut(&id);
        if let Some(index) = peer.and_then(|peer| peer.snapshot_under_way.take()) {
            self.log(world, node).sent_snapshot(id, index, news == Control::SnapshotArrived(to));
        }
    }

    pub(super) fn note_heartbeat(&mut self, world: &World, node: NodeId, to: Id) {
        let process = self.at(node);
        let interval = process.config.heartbeat();
        let last =
            process.peers.get_mut(&to).and_then(|peer| peer.last_heartbeat.replace(world.now()));
        let exceeded = last.map_or(Time::ZERO, |last| world.now() - last - span(2 * interval));
        if exceeded > Time::ZERO {
            self.log(world, node).late_heartbeat(to, interval, duration(exceeded));
        }
    }
}
