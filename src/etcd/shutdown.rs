//! Signals, and every way in which a process ends.

use super::error::ServerError;
use super::log::Log;
use super::process::{Alarm, KILLED, Phase, Process, TERMINATED};
use super::requests::Asker;
use super::rpc::Request;
use super::streams::Loss;
use super::version::Change;
use super::volume::Volume;
use super::{Etcd, tell};
use crate::host::logger;
use crate::scenario::Time;
use crate::trace::{NodeId, ProcessStatus, ServerEvent};
use raftlab_sim::world::{ProcessAction, StatementError, World};

impl Etcd {
    /// Sends `crash`, `stop`, `pause` or `resume` to every process on the host under `node`.
    pub fn signal(
        &mut self,
        world: &mut World,
        node: NodeId,
        signal: ProcessAction,
    ) -> Result<(), StatementError> {
        for node in self.running_on(self.host_under(node)?).iter() {
            match signal {
                ProcessAction::Crash => self.exit(world, node, KILLED),
                ProcessAction::Pause => world.pause(node),
                ProcessAction::Resume => world.resume(node),
                _ => Alarm::Terminate.set(world, node, Time::ZERO),
            }
        }
        self.redial_everywhere(world);
        Ok(())
    }

    pub(super) fn terminate(&mut self, world: &mut World, node: NodeId) {
        self.note_closed_streams(world, node);
        let (process, now) = (self.at(node), world.now());
        let version = process.log.version;
        match process.phase {
            Phase::Stopping => return,
            Phase::Serving => {}
            Phase::Unpublished if !version.has(Change::ServesOnlyOncePublished) => {}
            // etcd installs its signal handler only once the member is ready.
            Phase::Unpublished | Phase::Starting => return self.exit(world, node, TERMINATED),
        }
        process.phase = Phase::Stopping;
        let others: Vec<_> =
            process.membership().voters().filter(|voter| voter.id != process.id()).collect();
        let connections = others.iter().filter_map(|voter| {
            Some((process.peers.get(&voter.id)?.active_since?.min(now), voter.id))
        });
        let (transferee, leads, is_alone) = (connections.min(), process.leads(), others.is_empty());
        tell(world, ServerEvent::Serving { node, is_serving: false });
        self.set_log_clock(world, node);
        let Process { log, config, leader, .. } = self.at(node);
        log.terminated();
        log.closing(config);
        match transferee {
            _ if !version.has(Change::HandsOverOnStop) => {}
            _ if !leads || is_alone => log.transfer_skipped(*leader),
            None => log.transfer_failed(ServerError::Unhealthy.message()),
            Some((_, transferee)) => {
                let asker = Asker::Ticket(self.ticket());
                return self.serve(world, node, asker, Request::MoveLeader(transferee), false);
            }
        }
        self.finish_stopping(world, node, false);
    }

    pub(super) fn finish_stopping(&mut self, world: &mut World, node: NodeId, timed_out: bool) {
        if timed_out {
            self.log(world, node)
                .transfer_failed("etcdserver: request timed out, leader transfer took too long");
        }
        self.stop_peers(world, node);
        let Process { log, config, .. } = self.at(node);
        log.closed(config);
        self.exit(world, node, TERMINATED);
    }

    /// A server that stops in good order closes its streams one by one.
    fn stop_peers(&mut self, world: &World, node: NodeId) {
        self.set_log_clock(world, node);
        let Process { log, peers, .. } = self.at(node);
        for (id, peer) in &*peers {
            log.stopped_peer(*id, peer.streams.are_open());
        }
        // The peers redial at once, and the stopping member no longer knows them.
        for (id, _) in peers.iter().filter(|(_, peer)| peer.streams.are_open()) {
            log.unknown_sender(*id);
        }
        self.hang_up_on_peers(node, Loss::Closed);
    }

    fn hang_up_on_peers(&mut self, node: NodeId, loss: Loss) {
        for peer in self.processes.values_mut().flat_map(|other| other.peers.values_mut()) {
            if peer.streams.other_end() == Some(node)
                && peer.streams.unnoticed != Some(Loss::Closed)
            {
                peer.streams.unnoticed = Some(loss);
            }
        }
    }

    /// The member has learnt that it was removed.
    pub(super) fn leave(&mut self, world: &mut World, node: NodeId) {
        let mut code = self.log(world, node).removed();
        let process = self.at(node);
        let is_unpublished = process.phase == Phase::Unpublished;
        if is_unpublished {
            process.log.publish_aborted(&process.attributes(), process.config.request_timeout());
        }
        self.stop_peers(world, node);
        let log = self.log(world, node);
        if is_unpublished {
            log.notified_init();
            // Its main function finds both the stop and the client listener's error waiting, and
            // Go's `select` picks one at random.
            if log.version.has(Change::StopRacesWithListener) && world.random(node, 2) == 1 {
                code = log.listener_failed();
            }
        }
        self.exit(world, node, code);
    }

    /// Ends the process whose raft-rs has just panicked.
    pub(super) fn exit_with_panic(&mut self, world: &mut World, node: NodeId, message: &str) {
        self.log_raft_lines(world, node);
        let code = self.log(world, node).raft_panic(&logger::sort_lists(message));
        self.exit(world, node, code);
        // The outputs that the panic left in the queue are handled in the next step.
        world.wake(Time::ZERO);
    }

    pub(super) fn exit(&mut self, world: &mut World, node: NodeId, code: u8) {
        if let Some(mut process) = self.processes.remove(&node) {
            let backend = std::mem::take(&mut process.backend);
            let keys = std::mem::take(&mut process.store.keys);
            self.hang_up_on_peers(node, Loss::Crashed);
            self.close_streams_of(world, node);
            self.bury(world, node, process.log, code);
            self.close_database(world, node, backend, keys, code);
            self.hang_up(world, node);
            self.redial_everywhere(world);
        }
    }

    pub(super) fn bury(&mut self, world: &mut World, node: NodeId, mut log: Log, code: u8) {
        let reason = super::explain::exit_reason(&log, code);
        self.publish_last_lines(world, node, &mut log, code);
        let panic = log.last_words.as_deref().and_then(|words| words.strip_prefix("panic: "));
        // etcd rejects some flag values by panicking. That does not count as a panic in the run.
        if let Some(message) = panic.filter(|_| log.is_set_up) {
            world.report(node).panicked(message.to_owned());
        }
        let status = match (panic, code) {
            (Some(_), _) => ProcessStatus::Panicked,
            (None, KILLED) => ProcessStatus::Crashed,
            (None, _) => ProcessStatus::Stopped,
        };
        tell(world, ServerEvent::Exited { node, code, last_words: log.last_words, reason });
        world.end(node, status);
        let volume = Volume::on(world, node);
        self.report_volume(world, node, &volume);
    }
}
