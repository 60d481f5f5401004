//! What a member keeps an eye on: its leader, its peers' health and clocks, and its disk.

use super::id::Id;
use super::process::Alarm;
use super::version::Change;
use super::{Etcd, duration, hosts, span};
use crate::scenario::Time;
use crate::trace::NodeId;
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
            let log = self.log(world, node);
            let retries = result.is_err() && log.version.has(Change::ProbesFailuresOften);
            // etcd takes the difference with its sign, so only the member that is ahead complains.
            match result.map(|peer| log.clock.saturating_sub(hosts::clock(world, peer))) {
                Ok(ahead) if span(ahead) > CLOCK_TOLERANCE => log.clock_drift(id, ahead),
                Ok(_) => {}
                Err(why) => log.probe_failed(id, &why),
            }
            let next = world.now() + if retries { PROBE_RETRY } else { PROBE_PERIOD };
            self.at(node).peers.entry(id).and_modify(|peer| peer.next_probe = next);
        }
    }

    pub(super) fn note_sync(&mut self, world: &World, node: NodeId) {
        let took = world.machine(node).disk_latency;
        if took > SLOW_SYNC {
            self.log(world, node).slow_sync(duration(took));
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
