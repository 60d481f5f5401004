//! The end of a request: its reply, what the member logs of it, and who is told.

use super::{Asker, Pending};
use crate::etcd::error::ServerError;
use crate::etcd::process::Phase;
use crate::etcd::rpc::{Failure, Reply, Request, Status};
use crate::etcd::store::Range;
use crate::etcd::{Etcd, duration, tell};
use crate::trace::{NodeId, ServerEvent};
use raftlab_sim::world::World;

impl Etcd {
    /// Answers a request, if it is still open at this member.
    pub(in crate::etcd) fn answer(
        &mut self,
        world: &mut World,
        node: NodeId,
        asker: Asker,
        result: Result<Reply, Failure>,
    ) {
        let Some(pending) = self
            .processes
            .get_mut(&node)
            .and_then(|process| process.requests.pending.remove(&asker))
        else {
            return;
        };
        let Pending { request, is_v2, began, .. } = pending;
        let result = result.map(|reply| self.complete(node, &request, reply));
        let timeout = self.at(node).config.request_timeout();
        match (&request, &result) {
            (Request::Publish, Ok(_)) => return self.begin_serving(world, node),
            (Request::Publish, &Err(Failure::Server(error))) => {
                let own = self.at(node).attributes();
                self.log(world, node).publish_failed(&own, timeout, error);
                self.explain_unpublished(world, node);
                return self.publish(world, node);
            }
            (&Request::MoveLeader(transferee), Ok(_)) => {
                self.log(world, node).transfer_finished(transferee, duration(world.now() - began))
            }
            (Request::Snapshot, Ok(_)) => self.log(world, node).sent_database(),
            (Request::Health | Request::V2Leader, Err(_)) if is_v2 => {}
            (Request::Reconfigure(change), &Err(Failure::Server(error))) if is_v2 => {
                self.log(world, node).v2_error(Some(change), error)
            }
            (_, &Err(Failure::Server(error))) if is_v2 => {
                self.log(world, node).v2_error(None, error)
            }
            (_, Err(Failure::Server(ServerError::TimedOut))) if request.is_read() => {
                self.log(world, node).read_timed_out(timeout)
            }
            _ => {}
        }
        if let Asker::Call(call) = asker {
            self.answer_call(world, call, &request, &result);
        }
        if matches!(request, Request::MoveLeader(_)) && self.at(node).phase == Phase::Stopping {
            return self.finish_stopping(world, node, result.is_ok());
        }
        self.answer_session(world, asker, result);
    }

    /// Fills in what the member reads from its own state.
    fn complete(&self, node: NodeId, request: &Request, mut reply: Reply) -> Reply {
        let (process, raft) = (&self.processes[&node], self.raft(node));
        let store = &process.store;
        match request {
            Request::Get { range, .. } => reply.keys = store.keys.get(range),
            Request::V2Get { key, .. } => reply.keys = store.v2_keys.get(&Range::Key(key.clone())),
            Request::Snapshot => reply.snapshot = store.keys.clone(),
            Request::MemberList { .. } | Request::Reconfigure(_) => {
                reply.members = process.membership().members.values().cloned().collect()
            }
            _ => {}
        }
        reply.status = Status {
            cluster: process.cluster(),
            member: process.id(),
            leader: process.leader,
            is_learner: process.membership().is_learner(process.id()),
            revision: store.keys.revision(),
            term: process.applied_term,
            commit: raft.commit,
            applied: raft.applied,
        };
        reply
    }

    fn begin_serving(&mut self, world: &mut World, node: NodeId) {
        self.set_log_clock(world, node);
        let process = self.at(node);
        process.log.published(
            &process.attributes(),
            process.config.request_timeout(),
            &process.config.listen_client_urls,
        );
        if process.phase == Phase::Unpublished {
            process.phase = Phase::Serving;
            tell(world, ServerEvent::Serving { node, is_serving: true });
        }
        let (lineage, keys) = (process.lineage as usize, process.store.keys.clone());
        if !std::mem::replace(&mut self.lineages[lineage].has_served, true) {
            world.memory().take(keys.bytes());
            self.lineages[lineage].newest = keys;
            self.explain_losses(world, node);
        }
    }
}
