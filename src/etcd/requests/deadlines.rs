//! What becomes of a request that waits: it is abandoned, sent again, or timed out.

use super::{Asker, Pending, Requests};
use crate::etcd::error::ServerError;
use crate::etcd::id::Id;
use crate::etcd::membership::quorum;
use crate::etcd::rpc::{Failure, Request};
use crate::etcd::version::Change;
use crate::etcd::{Etcd, duration, span};
use crate::scenario::Time;
use crate::trace::NodeId;
use raftlab_sim::world::World;

const READ_RETRY: Time = Time::from_millis(500);

impl Etcd {
    /// The client has gone. Its gRPC write goes with it; a read, or a v2 request, runs its course.
    pub(in crate::etcd) fn abandon(&mut self, world: &World, node: NodeId, asker: Asker) {
        let pending = &mut self.at(node).requests.pending;
        let (key, began) = match pending.get(&asker) {
            None | Some(Pending { is_v2: true, .. }) => return,
            Some(Pending { request: Request::Get { range, .. }, began, .. }) => {
                (range.label(), *began)
            }
            Some(Pending { request: Request::Health, began, .. }) => ("health".to_owned(), *began),
            Some(_) => return drop(pending.remove(&asker)),
        };
        self.log(world, node).abandoned_read(&key, duration(world.now() - began));
    }

    pub(in crate::etcd) fn repeat_overdue_reads(&mut self, world: &World, node: NodeId) {
        let requests = &mut self.at(node).requests;
        let overdue = requests
            .pending
            .values()
            .any(|pending| pending.request.is_read() && pending.began + READ_RETRY <= world.now());
        if overdue {
            requests.repeat_reads();
            let ticket = self.ticket();
            self.log(world, node).repeating_read(ticket.into(), duration(READ_RETRY));
        }
    }

    pub(in crate::etcd) fn expire_requests(&mut self, world: &mut World, node: NodeId) {
        let process = &self.processes[&node];
        let late =
            process.requests.pending.iter().filter(|(_, pending)| pending.deadline <= world.now());
        let late: Vec<(Asker, ServerError)> = late
            .map(|(asker, pending)| (*asker, self.timeout_error(world, node, pending)))
            .collect();
        let Requests { pending, unsent, .. } = &mut self.at(node).requests;
        unsent.retain(|asker| {
            pending.get(asker).is_some_and(|pending| world.now() < pending.deadline)
        });
        for (asker, error) in late {
            self.answer(world, node, asker, Err(Failure::Server(error)));
        }
    }

    /// etcd's guess at why a request took too long.
    fn timeout_error(&self, world: &World, node: NodeId, pending: &Pending) -> ServerError {
        let process = &self.processes[&node];
        let is_connected =
            |id: &Id| process.connected_for(*id, world.now() - pending.began, world.now());
        let members = &process.membership().members;
        let election =
            process.elected - span(2 * process.config.election_timeout())..process.elected;
        match process.leader {
            _ if pending.request.is_read() => ServerError::TimedOut,
            _ if !pending.is_sent && matches!(pending.request, Request::Reconfigure(_)) => {
                ServerError::DeadlineExceeded
            }
            _ if !pending.is_sent
                && !pending.is_v2
                && process.log.version.has(Change::ClientReworked) =>
            {
                ServerError::DeadlineExceeded
            }
            _ if election.contains(&pending.began) => ServerError::TimedOutLeaderFailed,
            Some(_)
                if process.leads()
                    && members.keys().filter(|id| is_connected(id)).count()
                        < quorum(members.len()) =>
            {
                ServerError::TimedOutConnectionLost
            }
            Some(leader) if !is_connected(&leader) => ServerError::TimedOutConnectionLost,
            _ => ServerError::TimedOut,
        }
    }
}
