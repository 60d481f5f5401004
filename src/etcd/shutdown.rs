//! Signals, and every way in which a process ends.

use super::error::ServerError;
use super::log::Log;
use super::process::{Alarm, KILLED, Phase, TERMINATED};
use super::requests::Asker;
use super::rpc::Request;
use super::version::Change;
use super::volume::Volume;
use super::{Etcd, publish_lines, tell};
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
            // The handler is installed only once the member is ready.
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
        let log = self.log(world, node);
        log.terminated();
        match transferee {
            _ if !version.has(Change::HandsOverOnStop) => {}
            _ if !leads || is_alone => log.transfer_skipped(leads),
            None => log.transfer_failed(ServerError::Unhealthy.message()),
            Some((_, transferee)) => {
                let asker = Asker::Ticket(self.ticket());
                return self.serve(world, node, asker, Request::MoveLeader(transferee), false);
            }
        }
        self.exit(world, node, TERMINATED);
    }

    pub(super) fn finish_stopping(&mut self, world: &mut World, node: NodeId, handed_over: bool) {
        if !handed_over {
            self.log(world, node)
                .transfer_failed("etcdserver: request timed out, leader transfer took too long");
        }
        self.exit(world, node, TERMINATED);
    }

    /// The member has learnt that it was removed.
    pub(super) fn leave(&mut self, world: &mut World, node: NodeId) {
        let code = self.log(world, node).removed();
        if self.at(node).phase == Phase::Unpublished {
            self.log(world, node).publish_aborted();
        }
        self.exit(world, node, code);
    }

    /// Ends the process whose raft-rs has just panicked.
    pub(super) fn exit_with_panic(&mut self, world: &mut World, node: NodeId, message: &str) {
        self.log_raft_lines(world, node);
        let code = self.log(world, node).raft_panic(&logger::sort_lists(message));
        self.exit(world, node, code);
        // What the panic has left in the queue is taken at the next step.
        world.wake(Time::ZERO);
    }

    pub(super) fn exit(&mut self, world: &mut World, node: NodeId, code: u8) {
        if let Some(process) = self.processes.remove(&node) {
            let fellows =
                self.processes.values_mut().filter(|other| other.cluster() == process.cluster());
            for peer in fellows.filter_map(|other| other.peers.get_mut(&process.id())) {
                peer.has_hung_up = peer.active_since.is_some();
            }
            self.bury(world, node, process.log, code);
            self.hang_up(world, node);
            self.redial_everywhere(world);
        }
    }

    pub(super) fn bury(&mut self, world: &mut World, node: NodeId, mut log: Log, code: u8) {
        let reason = super::explain::exit_reason(&log, code);
        publish_lines(world, node, &mut log);
        let panic = log.last_words.as_deref().and_then(|words| words.strip_prefix("panic: "));
        if let Some(message) = panic {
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
