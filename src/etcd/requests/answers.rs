//! The end of a request: its reply, what the member logs of it, and who is told.

use super::{Asker, Pending};
use crate::etcd::database::Database;
use crate::etcd::error::ServerError;
use crate::etcd::process::{Alarm, Phase, Process};
use crate::etcd::rpc::{Failure, Reply, Request, Status};
use crate::etcd::store::Range;
use crate::etcd::version::Change;
use crate::etcd::{Etcd, duration, tell};
use crate::scenario::Time;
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
        if let Some(process) = self.processes.get_mut(&node)
            && let (Some(running), Ok(reply)) = (&mut process.upkeep.defragmentation, &result)
            && process.requests.needs_database(asker)
        {
            return running.held.push((asker, reply.clone()));
        }
        let Some(pending) = self
            .processes
            .get_mut(&node)
            .and_then(|process| process.requests.pending.remove(&asker))
        else {
            return;
        };
        let Pending { request, is_v2, began, .. } = pending;
        let result = result
            .and_then(|reply| self.consult(world, node, &request, reply).map_err(Failure::Server))
            .map(|reply| self.complete(node, &request, reply));
        let timeout = self.at(node).config.request_timeout();
        if let (Request::Reconfigure(change), Ok(_)) = (&request, &result) {
            self.log(world, node).applied_change(change);
        }
        match (&request, &result) {
            (Request::Publish, Ok(_)) => return self.begin_serving(world, node),
            (Request::Publish, &Err(Failure::Server(error))) => {
                let own = self.at(node).attributes();
                self.log(world, node).publish_failed(&own, timeout, error.message());
                self.explain_unpublished(world, node);
                return self.publish(world, node);
            }
            (&Request::AutoCompact(revision), _) => {
                return self.auto_compaction_ended(world, node, revision, result.as_ref().err());
            }
            (&Request::MoveLeader(transferee), Ok(_)) => {
                self.log(world, node).transfer_finished(transferee, duration(world.now() - began))
            }
            (Request::Snapshot, Ok(reply)) => {
                self.log(world, node).sent_database(reply.snapshot.keys.size())
            }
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
        if !is_v2 && self.is_awaited(asker) {
            let error = match result {
                Err(Failure::Server(error)) => Some(error.message()),
                _ => None,
            };
            self.note_slow_request(world, node, &request, world.now() - began, error);
        }
        if let Asker::Call(call) = asker {
            self.answer_call(world, call, &request, &result);
        }
        if matches!(request, Request::MoveLeader(_)) && self.at(node).phase == Phase::Stopping {
            return self.finish_stopping(world, node, result.is_err());
        }
        self.answer_session(world, asker, result);
    }

    /// Fills in what the member reads from its own state.
    fn complete(&self, node: NodeId, request: &Request, mut reply: Reply) -> Reply {
        let (process, raft) = (&self.processes[&node], self.raft(node));
        let store = &process.store;
        match request {
            Request::V2Get { key, .. } => reply.keys = store.v2_keys.get(&Range::Key(key.clone())),
            Request::Snapshot => reply.snapshot = backup_of(process),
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
            version: Some(process.log.version),
            storage_version: storage_version(process),
            revision: store.keys.revision(),
            term: process.applied_term,
            commit: raft.commit,
            applied: raft.applied,
            db_size: store.keys.size(),
            db_size_in_use: store.keys.size_in_use(),
            quota: process.config.storage.quota,
            alarms: store.keys.alarms(),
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
        let (lineage, keys) = (process.lineage as usize, process.store.keys.latest().clone());
        if !std::mem::replace(&mut self.lineages[lineage].has_served, true) {
            world.memory().take(keys.bytes());
            self.lineages[lineage].newest = keys;
            self.explain_losses(world, node);
        }
        if self.has_tls {
            Alarm::ClientTls.set(world, node, Time::ZERO);
        }
    }
}

fn storage_version(process: &Process) -> String {
    let line = process.store.cluster_version.as_ref();
    let line = line.filter(|_| process.log.version.has(Change::StatusShowsStorage));
    line.map(|line| format!("{line}.0")).unwrap_or_default()
}

fn backup_of(process: &Process) -> Database {
    let (keys, membership) = (process.store.keys.clone(), process.membership());
    // The fixed records are the cluster version, the auth revision and the consistent index. 3.5
    // adds the term and the voters.
    let fixed = process.log.version.pick(Change::Etcdutl, 3, 5);
    let compaction = if keys.compacted().is_some() { 2 } else { 0 };
    let listed = membership.members.len() + membership.removed.len() + keys.alarms().len();
    Database {
        own_records: fixed + compaction + listed as u64,
        storage_version: storage_version(process),
        ..Database::holding(keys, 0, process.lineage)
    }
}
