//! What members propose, and what each does with an entry once it is committed.

use super::error::ServerError;
use super::membership::{Member, Reconfiguration};
use super::requests::Asker;
use super::rpc::{AlarmRequest, Failure, Reply};
use super::store::{Range, Store};
use super::{Etcd, duration};
use crate::host::wire::Content;
use crate::scenario::{Setting, Time};
use crate::trace::{Event, NodeId, Scope};
use raftlab_sim::world::World;

const SLOW_APPLY: Time = Time::from_millis(100);
const REPEATED: &str = "The network repeated a delete, and etcd carried it out twice. The keys \
    that it covers were judged no further.";

pub(super) struct Proposal {
    asker: Option<Asker>,
    pub action: Action,
    /// The index at which it was first applied. A duplicated message may put it into the log again.
    index: Option<u64>,
}

#[derive(Clone)]
pub(super) enum Action {
    Reconfigure(Reconfiguration),
    Publish(Member),
    Delete(Range),
    V2Set { key: String, value: String },
    ClusterVersion(String),
    Compact(i64),
    Alarm(AlarmRequest),
}

impl Action {
    /// The action for a compaction, and the story's label for its entry.
    pub(super) fn compaction(revision: i64) -> (Action, String) {
        (Action::Compact(revision), format!("compact {revision}"))
    }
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
        let is_swallowed = self.swallows_answer(node, index);
        let (asker, is_change) = match content {
            _ if self.skip_stored_entry(world, node, index, &content) => (None, false),
            Content::Empty | Content::Preloaded | Content::Ticket(_) => (None, false),
            Content::Call(call) => {
                let applied = self.apply_put(world, node, call);
                write = applied.key.map(|key| (call, key));
                let asker = applied.reply.is_some().then_some(Asker::Call(call));
                reply = applied.reply.unwrap_or(reply);
                (asker, false)
            }
            Content::Labelled { number, is_change, .. } => {
                let proposal = &mut self.proposals[number as usize];
                let (asker, action) = (proposal.asker, proposal.action.clone());
                let is_first = proposal.index.is_none();
                if *proposal.index.get_or_insert(index) != index
                    && let Action::Delete(range) = &action
                {
                    let (scope, reason) = (Scope::Keys(Box::new(range.clone())), REPEATED.into());
                    world.record(Event::Unjudged { scope, reason });
                }
                reply = self.apply_action(world, node, action, is_first);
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
        self.grow_database(world, node);
        let asker = asker.filter(|_| is_change || !is_swallowed);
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

    fn apply_action(
        &mut self,
        world: &mut World,
        node: NodeId,
        action: Action,
        is_first: bool,
    ) -> Result<Reply, ServerError> {
        self.set_log_clock(world, node);
        let process = self.at(node);
        let mut reply = Reply::default();
        match action {
            Action::Reconfigure(change) => {
                reply.changed = change.member();
                self.apply_change(world, node, &change)?;
            }
            Action::Publish(Member { id, name, client_urls, .. }) => {
                if let Some(member) = process.store.membership.members.get_mut(&id) {
                    (member.name, member.client_urls) = (name, client_urls);
                    self.place_members(world, node);
                }
            }
            Action::Delete(range) => return self.apply_delete(world, node, &range),
            Action::Compact(revision) => return self.apply_compaction(world, node, revision),
            Action::Alarm(request) => return self.apply_alarm(world, node, request, is_first),
            Action::V2Set { key, value } => {
                process.store.v2_keys.put(&key, value, None);
                reply.keys = process.store.v2_keys.get(&Range::Key(key));
            }
            Action::ClusterVersion(version) => {
                let before = process.store.cluster_version.replace(version.clone());
                if before.as_ref() != Some(&version) {
                    process.log.cluster_version(before.as_deref(), &version);
                    if process.leads() {
                        process.log.version_agreed(&version);
                    }
                    self.refuse_downgrade(world, node);
                }
            }
        }
        Ok(reply)
    }

    pub(super) fn save_snapshot(&mut self, world: &mut World, node: NodeId) {
        let written = self.written.iter().find_map(|setting| match setting {
            Setting::CatchUpEntries(count) => Some(*count),
            _ => None,
        });
        let (index, process) = (self.raft(node).applied, self.at(node));
        if index > process.snapshot_index {
            let previous = std::mem::replace(&mut process.snapshot_index, index);
            // At least the first entry is compacted away, so from now on every newcomer needs a
            // snapshot.
            let keep = written.unwrap_or(process.config.catch_up_entries).min(index - 1);
            let count = process.config.snapshot_count;
            process.store.membership.note_snapshot();
            if self.write_snapshot_file(world, node, index) {
                self.at(node).store.keys.commit();
                self.take_snapshot(world, node, Some(keep));
                self.log(world, node).saved_snapshot([index, previous, count], index - keep);
            }
        }
    }

    pub(super) fn load_snapshot(
        &mut self,
        world: &mut World,
        node: NodeId,
        index: u64,
        store: Store,
    ) {
        let (previous, term) = (self.at(node).snapshot_index, self.raft(node).last_term);
        self.log(world, node).applying_snapshot(previous, index, term);
        let process = self.at(node);
        (process.store, process.snapshot_index, process.applied_term) = (store, index, term);
        process
            .store
            .membership
            .members
            .values()
            .for_each(|member| process.log.recovered_member(member));
        if self.receive_database(world, node, index) {
            self.follow_membership(world, node);
            self.log(world, node).applied_snapshot(index, term);
            self.keys_loaded(world, node);
        }
    }
}
