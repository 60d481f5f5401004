//! A request's way through a member: checked, sent to Raft once there is a leader, and answered.

mod answers;
mod deadlines;

use std::collections::{BTreeMap, VecDeque};

use super::apply::Action;
use super::error::ServerError;
use super::id::Id;
use super::membership::Reconfiguration;
use super::process::{Alarm, Phase};
use super::rpc::{Failure, Reply, Request};
use super::version::{Change, Version};
use super::{Etcd, span};
use crate::host::wire::Content;
use crate::scenario::Time;
use crate::trace::{CallId, NodeId};
use raftlab_sim::world::World;

/// How long `/health` waits for its read.
const HEALTH_TIMEOUT: Time = Time::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Asker {
    /// A call that the trace knows of.
    Call(CallId),
    Ticket(u32),
}

struct Pending {
    request: Request,
    is_v2: bool,
    began: Time,
    deadline: Time,
    is_sent: bool,
}

#[derive(Default)]
pub(super) struct Requests {
    pending: BTreeMap<Asker, Pending>,
    /// The requests that are waiting for a leader.
    unsent: VecDeque<Asker>,
    /// By the ticket that each read went to Raft with. Promotions that found no leader wait here too.
    reading: BTreeMap<u32, Asker>,
    /// Reads that Raft has confirmed, each with the index that must be applied before it is
    /// answered.
    cleared: Vec<(Asker, u64)>,
    transfers: Vec<(Asker, Id)>,
}

impl Requests {
    pub(super) fn has(&self, asker: Asker) -> bool {
        self.pending.contains_key(&asker)
    }

    /// Whether the answer to this request has to wait while the database is being copied.
    fn needs_database(&self, asker: Asker) -> bool {
        self.pending
            .get(&asker)
            .is_some_and(|it| !it.is_v2 && !matches!(it.request, Request::Connect))
    }

    /// Queues the waiting reads to be sent again, because Raft silently drops one that it cannot
    /// serve.
    pub(super) fn repeat_reads(&mut self) {
        self.unsent.extend(std::mem::take(&mut self.reading).into_values());
    }
}

impl Request {
    pub(super) fn is_read(&self) -> bool {
        use Request::*;
        matches!(
            self,
            Health
                | Get { linearizable: true, .. }
                | MemberList { linearizable: true }
                | V2Get { quorum: true, .. }
        )
    }

    fn needs_raft(&self) -> bool {
        use Request::*;
        self.is_read()
            || matches!(self, Compact(_) | AutoCompact(_) | Alarm(_))
            || matches!(
                self,
                Put { .. } | Delete(_) | V2Set { .. } | Reconfigure(_) | MoveLeader(_) | Publish
            )
    }

    fn is_for_learners(&self, version: Version) -> bool {
        matches!(
            self,
            Request::Connect | Request::Status | Request::Get { linearizable: false, .. }
        ) || matches!(self, Request::Snapshot) && version.has(Change::LearnersGiveSnapshots)
    }
}

impl Etcd {
    pub(super) fn publish(&mut self, world: &mut World, node: NodeId) {
        let asker = Asker::Ticket(self.ticket());
        self.serve(world, node, asker, Request::Publish, true);
    }

    pub(super) fn serve(
        &mut self,
        world: &mut World,
        node: NodeId,
        asker: Asker,
        mut request: Request,
        is_v2: bool,
    ) {
        let verdict = (self.vet(world, node, &mut request, is_v2))
            .and_then(|()| self.vet_keys(world, node, asker, &request).map_err(Failure::Server));
        let process = self.at(node);
        let timeout = match request {
            Request::Health if is_v2 => HEALTH_TIMEOUT,
            // A follower asks the leader, for as long as any request may take.
            Request::Reconfigure(Reconfiguration::Promote(_)) if !process.leads() => {
                span(process.config.request_timeout())
            }
            // Only the client's own deadline ends these.
            Request::Defragment => crate::limits::RUN_TIME,
            Request::Reconfigure(_) | Request::MoveLeader(_)
                if !is_v2 && process.phase != Phase::Stopping =>
            {
                crate::limits::RUN_TIME
            }
            _ => span(process.config.request_timeout()),
        };
        let (needs_raft, is_read) = (request.needs_raft(), request.is_read());
        let defragments = verdict.is_ok() && matches!(request, Request::Defragment);
        let pending = Pending {
            request,
            is_v2,
            began: world.now(),
            deadline: world.now() + timeout,
            is_sent: false,
        };
        process.requests.pending.insert(asker, pending);
        if defragments {
            return self.defragment(world, node, asker);
        }
        if verdict.is_err() || !needs_raft {
            return self.answer(world, node, asker, verdict.map(|()| Reply::default()));
        }
        process.requests.unsent.push_back(asker);
        if is_read && !is_v2 {
            self.note_dropped_read(world, node);
        }
        // A load's thousands of writes get no alarm each. The monitor's next round expires them.
        if !matches!(asker, Asker::Call(_)) || self.is_awaited(asker) {
            Alarm::Expire.set(world, node, timeout);
        }
        self.advance_requests(world, node);
    }

    /// The checks that a member makes by itself, without asking any other member.
    fn vet(
        &mut self,
        world: &mut World,
        node: NodeId,
        request: &mut Request,
        is_v2: bool,
    ) -> Result<(), Failure> {
        let process = &self.processes[&node];
        let is_learner = process.membership().is_learner(process.id());
        let error = match request {
            Request::Publish => return Ok(()),
            _ if is_v2 && !process.config.serves_v2 && !matches!(request, Request::Health) => {
                return Err(Failure::V2Disabled);
            }
            _ if is_learner && !is_v2 && !request.is_for_learners(process.log.version) => {
                ServerError::NotForLearner
            }
            Request::Health | Request::V2Leader if is_v2 && process.leader.is_none() => {
                ServerError::NoLeader
            }
            Request::MoveLeader(_) if !process.leads() => ServerError::NotLeader,
            Request::MoveLeader(transferee)
                if process.log.version.has(Change::Learners)
                    && !process.membership().voters().any(|voter| voter.id == *transferee) =>
            {
                ServerError::BadTransferee
            }
            Request::Reconfigure(change) => {
                return self.vet_change(world, node, change).map_err(Failure::Server);
            }
            _ => return Ok(()),
        };
        Err(Failure::Server(error))
    }

    pub(super) fn advance_requests(&mut self, world: &mut World, node: NodeId) {
        while !self.at(node).requests.unsent.is_empty() && self.raft(node).takes_requests {
            if let Some(asker) = self.at(node).requests.unsent.pop_front() {
                self.send(world, node, asker);
            }
        }
        let process = self.at(node);
        if process.requests.cleared.is_empty() && process.requests.transfers.is_empty() {
            return;
        }
        let (applied, process) = (self.raft(node).applied, self.at(node));
        let leader = process.leader;
        let reads = process
            .requests
            .cleared
            .extract_if(.., |(_, index)| *index <= applied)
            .map(|(asker, _)| asker);
        let transfers = process
            .requests
            .transfers
            .extract_if(.., |(_, transferee)| Some(*transferee) == leader)
            .map(|(asker, _)| asker);
        for asker in reads.chain(transfers).collect::<Vec<_>>() {
            self.answer(world, node, asker, Ok(Reply::default()));
        }
    }

    fn send(&mut self, world: &mut World, node: NodeId, asker: Asker) {
        let Some(pending) = self.at(node).requests.pending.get_mut(&asker) else { return };
        if matches!(asker, Asker::Call(call) if !world.is_open(call)) && !pending.request.is_read()
        {
            return self.abandon(world, node, asker);
        }
        pending.is_sent = true;
        let (action, label) = match (pending.request.clone(), asker) {
            (Request::Put { .. }, Asker::Call(call)) if self.has_room(world, node, call) => {
                return self.propose(world, node, Content::Call(call));
            }
            (Request::Put { .. }, _) => return self.raise_no_space(world, node, asker),
            (Request::Compact(revision), _) => Action::compaction(revision),
            (Request::AutoCompact(revision), _) => Action::compaction(revision as i64),
            (Request::Alarm(request), _) => (Action::Alarm(request), request.label()),
            (Request::Delete(range), _) => {
                (Action::Delete(range.clone()), format!("del {}", range.label()))
            }
            (Request::V2Set { key, value }, _) => {
                (Action::V2Set { key: key.clone(), value: value.clone() }, format!("{key}={value}"))
            }
            (Request::Publish, _) => {
                let own = self.at(node).attributes();
                (Action::Publish(own.clone()), format!("publish {}", own.name))
            }
            // A follower does not recognise the leader's "ID removed" error, and retries until the
            // request times out.
            (Request::Reconfigure(Reconfiguration::Promote(id)), _)
                if !self.at(node).leads() && self.at(node).membership().removed.contains(&id) =>
            {
                return;
            }
            (Request::Reconfigure(change), _) => {
                if let Reconfiguration::Promote(id) = change
                    && let Err(error) = self.vet_promotion(world, node, id)
                {
                    if error == ServerError::TimedOut {
                        // The leader is unreachable, so the request waits for the next one.
                        let ticket = self.ticket();
                        self.at(node).requests.reading.insert(ticket, asker);
                        return;
                    }
                    return self.answer(world, node, asker, Err(Failure::Server(error)));
                }
                (Action::Reconfigure(change.clone()), self.change_label(node, &change))
            }
            (Request::MoveLeader(transferee), _) => {
                self.log(world, node).transfer_starting(transferee);
                self.at(node).requests.transfers.push((asker, transferee));
                return self.hand_over(world, node, transferee.0);
            }
            _ => {
                let ticket = self.ticket();
                self.at(node).requests.reading.insert(ticket, asker);
                return self.read_index(world, node, ticket);
            }
        };
        let proposal = self.record_proposal(world, Some(asker), action, &label);
        self.propose(world, node, proposal);
    }

    pub(super) fn read_cleared(&mut self, node: NodeId, ticket: u32, index: u64) {
        let requests = &mut self.at(node).requests;
        requests.cleared.extend(requests.reading.remove(&ticket).map(|asker| (asker, index)));
    }
}
