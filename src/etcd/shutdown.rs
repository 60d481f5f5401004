//! Signals, and every way in which a process ends.

use super::error::ServerError;
use super::log::Log;
use super::process::{Alarm, KILLED, Phase, TERMINATED};
use super::requests::Asker;
use super::rpc::Request;
use super::version::Change;
use super::{Etcd, publish_lines, tell};
use crate::scenario::{NodeAction, Time};
use crate::sim::Sim;
use crate::trace::{Event, NodeId, ProcessStatus, ServerEvent};

impl Etcd {
    /// Sends `crash`, `stop`, `pause` or `resume` to every process on the host under `node`.
    pub fn signal(
        &mut self,
        sim: &mut Sim,
        node: NodeId,
        signal: NodeAction,
    ) -> Result<(), String> {
        for node in self.running_on(self.host_under(node)?).iter() {
            match signal {
                NodeAction::Crash => self.exit(sim, node, KILLED),
                NodeAction::Pause => sim.pause(node),
                NodeAction::Resume => sim.resume(node),
                _ => Alarm::Terminate.set(sim, node, Time::ZERO),
            }
        }
        self.redial_everywhere(sim);
        Ok(())
    }

    pub(super) fn terminate(&mut self, sim: &mut Sim, node: NodeId) {
        self.note_closed_streams(sim, node);
        let (process, now) = (self.at(node), sim.now);
        let version = process.log.version;
        match process.phase {
            Phase::Stopping => return,
            Phase::Serving => {}
            Phase::Unpublished if !version.has(Change::ServesOnlyOncePublished) => {}
            // The handler is installed only once the member is ready.
            Phase::Unpublished | Phase::Starting => return self.exit(sim, node, TERMINATED),
        }
        process.phase = Phase::Stopping;
        let others: Vec<_> =
            process.membership().voters().filter(|voter| voter.id != process.id()).collect();
        let connections = others.iter().filter_map(|voter| {
            Some((process.peers.get(&voter.id)?.active_since?.min(now), voter.id))
        });
        let (transferee, leads, is_alone) = (connections.min(), process.leads(), others.is_empty());
        tell(sim, ServerEvent::Serving { node, is_serving: false });
        let log = self.log(sim, node);
        log.terminated();
        match transferee {
            _ if !version.has(Change::HandsOverOnStop) => {}
            _ if !leads || is_alone => log.transfer_skipped(leads),
            None => log.transfer_failed(ServerError::Unhealthy.message()),
            Some((_, transferee)) => {
                let asker = Asker::Ticket(self.ticket());
                return self.serve(sim, node, asker, Request::MoveLeader(transferee), false);
            }
        }
        self.exit(sim, node, TERMINATED);
    }

    pub(super) fn finish_stopping(&mut self, sim: &mut Sim, node: NodeId, handed_over: bool) {
        if !handed_over {
            self.log(sim, node)
                .transfer_failed("etcdserver: request timed out, leader transfer took too long");
        }
        self.exit(sim, node, TERMINATED);
    }

    /// The member has learnt that it was removed.
    pub(super) fn leave(&mut self, sim: &mut Sim, node: NodeId) {
        let code = self.log(sim, node).removed();
        if self.at(node).phase == Phase::Unpublished {
            self.log(sim, node).publish_aborted();
        }
        self.exit(sim, node, code);
    }

    /// Ends the process whose raft-rs has just panicked. False if none was running.
    pub fn blame(&mut self, sim: &mut Sim, message: &str) -> bool {
        let Some((node, message)) = sim.culprit(message) else { return false };
        self.log_raft_lines(sim, node);
        let code = self.log(sim, node).raft_panic(&message);
        self.exit(sim, node, code);
        // The cues that the panic interrupted are answered at the next step.
        sim.wake(Time::ZERO);
        true
    }

    pub(super) fn exit(&mut self, sim: &mut Sim, node: NodeId, code: u8) {
        if let Some(process) = self.processes.remove(&node) {
            let fellows =
                self.processes.values_mut().filter(|other| other.cluster() == process.cluster());
            for peer in fellows.filter_map(|other| other.peers.get_mut(&process.id())) {
                peer.has_hung_up = peer.active_since.is_some();
            }
            self.bury(sim, node, process.log, code);
            self.hang_up(sim, node);
            self.redial_everywhere(sim);
        }
    }

    pub(super) fn bury(&mut self, sim: &mut Sim, node: NodeId, mut log: Log, code: u8) {
        let reason = super::explain::exit_reason(&log, code);
        publish_lines(sim, node, &mut log);
        let panic = log.last_words.as_deref().and_then(|words| words.strip_prefix("panic: "));
        sim.events
            .extend(panic.map(|message| Event::Panicked { node, message: message.to_owned() }));
        let status = match (panic, code) {
            (Some(_), _) => ProcessStatus::Panicked,
            (None, KILLED) => ProcessStatus::Crashed,
            (None, _) => ProcessStatus::Stopped,
        };
        tell(sim, ServerEvent::Exited { node, code, last_words: log.last_words, reason });
        sim.end(node, status);
    }
}
