//! Converts between the trace's calls and etcd's requests.

use super::error::ServerError;
use super::hosts::Port;
use super::membership::{Member, Reconfiguration};
use super::process::Phase;
use super::requests::Asker;
use super::rpc::{Failure, Reply, Request};
use super::store::Range;
use super::{Etcd, go};
use crate::trace::{CallId, CallResult, Change, Event, NodeId, Operation, Refusal, Scope};
use raftlab_sim::world::World;

const V2_CALLS: &str = "The checker does not follow the set and get commands of etcd's v2 API.";
const SERIALIZABLE_READS: &str =
    "A read with --consistency=s is allowed to be stale, so its answer was not checked.";
const OLD_READS: &str = "A read with --rev asks about the past, so its answer was not checked.";
const PARTIAL_READS: &str = "A read with a limit or a filter, or one that only counts, leaves keys \
    out, so its answer was not checked.";
const PREVIOUS_VALUES: &str =
    "A put with --prev-kv was judged as a write. The old value that it returned was not checked.";

/// Records a request from `etcdctl` as a call, if it is about keys. If the checkers cannot judge
/// such a request, it records why instead.
pub(super) fn open_call(world: &mut World, node: NodeId, request: &Request) -> Option<CallId> {
    let mut skip = |reason: &str| {
        world.record(Event::Unjudged { scope: Scope::Request, reason: reason.to_owned() });
        None
    };
    let operation = match request {
        Request::V2Set { .. } | Request::V2Get { .. } => return skip(V2_CALLS),
        Request::Get { linearizable: false, .. } => return skip(SERIALIZABLE_READS),
        Request::Get { query, .. } if query.revision > 0 => return skip(OLD_READS),
        Request::Get { query, .. } if query.is_partial() => return skip(PARTIAL_READS),
        Request::Put { key, value, prev_kv } => {
            if *prev_kv {
                skip(PREVIOUS_VALUES);
            }
            Operation::Put { key: world.key(key), value: world.value(value) }
        }
        Request::Get { range: Range::Key(key), .. } => {
            Operation::Get { key: world.key(key), local: false }
        }
        Request::Get { range, .. } => Operation::GetRange(Box::new(range.clone())),
        Request::Delete(range) => Operation::Delete(Box::new(range.clone())),
        _ => return None,
    };
    Some(world.open_call(operation, node))
}

/// Records how a call has ended.
pub(super) fn close_call(world: &mut World, call: CallId, result: &Result<Reply, Failure>) {
    use ServerError::{DeadlineExceeded, TimedOut, TimedOutConnectionLost, TimedOutLeaderFailed};
    let outcome = match (world.operation(call), result) {
        (Operation::Get { .. }, Ok(reply)) => {
            CallResult::Read(reply.keys.first().map(|(_, stored)| world.value(&stored.value)))
        }
        (Operation::Delete(_) | Operation::GetRange(_), Ok(reply)) => {
            let mut values: Vec<_> = (reply.keys.iter())
                .map(|(key, stored)| (world.key(key), world.value(&stored.value)))
                .collect();
            values.sort_unstable();
            world.record(Event::Found { call, values });
            CallResult::Done
        }
        (_, Ok(_)) => CallResult::Done,
        (
            _,
            Err(
                Failure::Silent
                | Failure::Closed
                | Failure::Server(
                    TimedOut
                    | TimedOutConnectionLost
                    | TimedOutLeaderFailed
                    | DeadlineExceeded
                    | ServerError::ContextExpired,
                ),
            ),
        ) => CallResult::TimedOut,
        (_, Err(_)) => CallResult::Refused(Refusal::ByServer),
    };
    world.answer(call, outcome);
}

impl Etcd {
    pub(super) fn take_call(&mut self, world: &mut World, node: NodeId, call: CallId) {
        if self.at(node).phase != Phase::Serving {
            return world.turn_away(call, Refusal::NotServing);
        }
        let request = match world.operation(call) {
            // The key and the value can stay empty, because the entry refers to the call, which has
            // both.
            Operation::Put { .. } => {
                Some(Request::Put { key: String::new(), value: String::new(), prev_kv: false })
            }
            &Operation::Get { key, local } => Some(Request::Get {
                range: Range::Key(world.key_text(key).to_owned()),
                linearizable: !local,
                query: Default::default(),
            }),
            Operation::Change(change) => {
                self.reconfiguration(node, change).map(Request::Reconfigure)
            }
            _ => {
                unreachable!("only etcdctl asks for a range, and it serves its own calls")
            }
        };
        match request {
            Some(request) => self.serve(world, node, Asker::Call(call), request, false),
            None => world.answer(call, CallResult::Refused(Refusal::ByServer)),
        }
    }

    fn reconfiguration(&self, node: NodeId, change: &Change) -> Option<Reconfiguration> {
        let subject = (change.voters | change.learners | change.removed).iter().next()?;
        let (host, process) = (self.host_under(subject).ok()?, &self.processes[&node]);
        let is_there = |member: &&Member| {
            member.peer_urls.iter().any(|url| self.host_of(url, process.host) == Some(host))
        };
        Some(match process.membership().members.values().find(is_there) {
            member if !change.removed.is_empty() => Reconfiguration::Remove(member?.id),
            Some(member) if member.is_learner && change.learners.is_empty() => {
                Reconfiguration::Promote(member.id)
            }
            _ => {
                let (peer_urls, is_learner) =
                    (vec![self.hosts[host].url(Port::Peer)], !change.learners.is_empty());
                Reconfiguration::Add(Member { peer_urls, is_learner, ..Member::default() })
            }
        })
    }

    pub(super) fn answer_call(
        &mut self,
        world: &mut World,
        call: CallId,
        request: &Request,
        result: &Result<Reply, Failure>,
    ) {
        close_call(world, call, result);
        if let (Request::Reconfigure(Reconfiguration::Add(added)), Ok(reply)) = (request, result)
            && let Some(host) =
                self.hosts.iter().position(|host| added.peer_urls == [host.url(Port::Peer)])
            && self.joining.contains(self.hosts[host].node)
        {
            let entry = |member: &Member| {
                let name = if member.is_started() {
                    member.name.clone()
                } else {
                    self.nickname(&member.peer_urls, host)
                };
                go::join(member.peer_urls.iter().map(|url| format!("{name}={url}")), ",")
            };
            let list = go::join(reply.members.iter().map(entry), ",");
            self.launch_conventionally(world, host, &list, "existing");
        }
    }
}
