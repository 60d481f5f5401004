//! What members propose, and what each does with an entry once it is committed.

use super::error::ServerError;
use super::id::Id;
use super::membership::{Member, Reconfiguration};
use super::process::Alarm;
use super::requests::Asker;
use super::rpc::{Failure, Reply};
use super::store::{Range, Store};
use super::version::Change;
use super::{Etcd, duration};
use crate::host::wire::Content;
use crate::scenario::{Setting, Time};
use crate::trace::{CallId, Event, NodeId, Scope};
use raft::prelude::ConfChangeType;
use raftlab_sim::world::{KeyId, Operation, World};

const SLOW_APPLY: Time = Time::from_millis(100);
/// A member that applies its own removal lingers, so that its last messages get out.
const LINGER: Time = Time::from_secs(1);
const REPEATED: &str = "The network repeated a delete, and etcd carried it out twice. The keys \
    that it covers were judged no further.";

pub(super) struct Proposal {
    asker: Option<Asker>,
    pub action: Action,
    /// Where it was first applied. The network may get it into the log again.
    index: Option<u64>,
}

#[derive(Clone)]
pub(super) enum Action {
    Reconfigure(Reconfiguration),
    Publish(Member),
    Delete(Range),
    V2Set { key: String, value: String },
    ClusterVersion(String),
}

/// What a change means to Raft. A new peer URL means nothing to it.
fn raft_change(change: &Reconfiguration) -> Option<(u64, ConfChangeType)> {
    let change_type = match change {
        Reconfiguration::Add(member) if member.is_learner => ConfChangeType::AddLearnerNode,
        Reconfiguration::Add(_) | Reconfiguration::Promote(_) => ConfChangeType::AddNode,
        Reconfiguration::Remove(_) => ConfChangeType::RemoveNode,
        Reconfiguration::Update(..) => return None,
    };
    Some((change.member().0, change_type))
}

impl Etcd {
    pub(super) fn record_proposal(
        &mut self,
        world: &mut World,
        asker: Option<Asker>,
        action: Action,
        label: &str,
    ) -> Content {
        let is_change = matches!(action, Action::Reconfigure(_));
        self.proposals.push(Proposal { asker, action, index: None });
        Content::Labelled {
            number: self.proposals.len() as u32 - 1,
            label: world.label(label),
            is_change,
        }
    }

    pub(super) fn apply_next(&mut self, world: &mut World, node: NodeId) {
        let Some((index, term, content)) = self.due_entry(node) else {
            return self.finish_entry(world, node, None);
        };
        self.at(node).applied_term = term;
        let (mut reply, mut write) = (Ok(Reply::default()), None);
        let (asker, is_change) = match content {
            Content::Empty | Content::Preloaded | Content::Ticket(_) => (None, false),
            Content::Call(call) => {
                write = self.apply_put(world, node, call).map(|key| (call, key));
                (Some(Asker::Call(call)), false)
            }
            Content::Labelled { number, is_change, .. } => {
                let proposal = &mut self.proposals[number as usize];
                let (asker, action) = (proposal.asker, proposal.action.clone());
                if *proposal.index.get_or_insert(index) != index
                    && let Action::Delete(range) = &action
                {
                    let (scope, reason) = (Scope::Keys(Box::new(range.clone())), REPEATED.into());
                    world.record(Event::Unjudged { scope, reason });
                }
                reply = self.apply_action(world, node, action);
                (asker, is_change)
            }
        };
        if !self.processes.contains_key(&node) {
            return;
        }
        let took = world.machine(node).apply_latency;
        if took > SLOW_APPLY && content != Content::Empty && !is_change {
            self.log(world, node).slow_apply(duration(took), &format!("header:<ID:{index} >"));
        }
        self.finish_entry(world, node, write);
        let process = self.at(node);
        if index.saturating_sub(process.snapshot_index) > process.config.snapshot_count {
            self.save_snapshot(world, node);
        } else if is_change && process.snapshot_index > 0 {
            // etcd builds a snapshot afresh for each receiver, so it always names the newcomer.
            self.take_snapshot(world, node, None);
        }
        if let Some(asker) = asker {
            self.answer(world, node, asker, reply.map_err(Failure::Server));
        }
    }

    /// Returns the key, unless this member has applied the write before.
    fn apply_put(&mut self, world: &World, node: NodeId, call: CallId) -> Option<KeyId> {
        let Operation::Put { key: key_id, value } = *world.operation(call) else { return None };
        let (key, value, process) =
            (world.key_text(key_id), world.value_text(value), self.at(node));
        if !process.store.applied.insert(call) {
            return None;
        }
        process.store.keys.put(key, &value, Some(call));
        let (revision, lineage) = (process.store.keys.revision(), process.lineage);
        let newest = &mut self.lineages[lineage as usize].newest;
        if newest.revision() + 1 == revision {
            newest.put(key, &value, Some(call));
        }
        Some(key_id)
    }

    fn apply_action(
        &mut self,
        world: &mut World,
        node: NodeId,
        action: Action,
    ) -> Result<Reply, ServerError> {
        self.set_log_clock(world, node);
        let process = self.at(node);
        let mut reply = Reply::default();
        match action {
            Action::Reconfigure(change) => {
                process.store.membership.validate(&change, process.config.max_learners)?;
                reply.changed = change.member();
                self.apply_change(world, node, &change);
            }
            Action::Publish(Member { id, name, client_urls, .. }) => {
                if let Some(member) = process.store.membership.members.get_mut(&id) {
                    (member.name, member.client_urls) = (name, client_urls);
                    self.place_members(world, node);
                }
            }
            Action::Delete(range) => {
                reply.keys = process.store.keys.delete(&range);
                let (revision, lineage) = (process.store.keys.revision(), process.lineage);
                let newest = &mut self.lineages[lineage as usize].newest;
                if newest.revision() + 1 == revision && !reply.keys.is_empty() {
                    newest.delete(&range);
                }
                for (key, _) in &reply.keys {
                    let key = world.key(key);
                    world.record(Event::Deleted { node, key });
                }
            }
            Action::V2Set { key, value } => {
                process.store.v2_keys.put(&key, &value, None);
                reply.keys = process.store.v2_keys.get(&Range::Key(key));
            }
            Action::ClusterVersion(version) => {
                let before = process.store.cluster_version.replace(version.clone());
                if before.as_ref() != Some(&version) {
                    process.log.cluster_version(before.as_deref(), &version);
                    self.refuse_downgrade(world, node);
                }
            }
        }
        Ok(reply)
    }

    fn apply_change(&mut self, world: &mut World, node: NodeId, change: &Reconfiguration) {
        let (process, id) = (self.at(node), change.member());
        let urls = |members: &super::membership::Membership| {
            members.members.get(&id).map(|member| member.peer_urls.clone())
        };
        let before = urls(&process.store.membership);
        process.store.membership.apply(change);
        let urls = urls(&process.store.membership).or(before).unwrap_or_default();
        let ids = |learners: bool| -> Vec<Id> {
            process
                .store
                .membership
                .members
                .values()
                .filter(|member| member.is_learner == learners)
                .map(|member| member.id)
                .collect()
        };
        let (voters, learners, from) = (ids(false), ids(true), process.host);
        if voters.is_empty() && process.log.version.has(Change::RemovingLastVoterPanics) {
            let code = process.log.panic("removed all voters");
            return self.exit(world, node, code);
        }
        process.log.switched_configuration(&voters, &learners);
        process.log.reconfigured(change, &urls);
        if *change == Reconfiguration::Remove(process.id()) {
            Alarm::Leave.set(world, node, LINGER);
        }
        if let Some(host) = urls.first().and_then(|url| self.host_of(url, from)) {
            self.hosts[host].member = Some(id);
        }
        // Raft's configuration must never name a member that has no node yet.
        match raft_change(change) {
            Some(change @ (_, ConfChangeType::RemoveNode)) => {
                self.reconfigure(world, node, change);
                self.follow_membership(world, node);
            }
            change => {
                self.follow_membership(world, node);
                if let Some(change) = change {
                    self.reconfigure(world, node, change);
                }
            }
        }
    }

    pub(super) fn save_snapshot(&mut self, world: &mut World, node: NodeId) {
        let written = self.written.iter().find_map(|setting| match setting {
            Setting::CatchUpEntries(count) => Some(*count),
            _ => None,
        });
        let (index, process) = (self.raft(node).applied, self.at(node));
        if index > process.snapshot_index {
            let previous = std::mem::replace(&mut process.snapshot_index, index);
            let keep = written.unwrap_or(process.config.catch_up_entries);
            self.take_snapshot(world, node, Some(keep));
            self.log(world, node).saved_snapshot(index, previous);
        }
    }

    pub(super) fn load_snapshot(
        &mut self,
        world: &mut World,
        node: NodeId,
        index: u64,
        store: Store,
    ) {
        self.log(world, node).applied_snapshot(index);
        let (last_term, process) = (self.raft(node).last_term, self.at(node));
        (process.store, process.snapshot_index, process.applied_term) = (store, index, last_term);
        process
            .store
            .membership
            .members
            .values()
            .for_each(|member| process.log.recovered_member(member));
        self.follow_membership(world, node);
    }
}
