//! One raft-rs node with its log on disk, and all that a host owes the library.

mod held;
mod observe;
mod ready;
mod ticks;

pub(crate) use observe::report_storage;

use super::logger::{self, RaftLine};
use super::shared_entries::SharedEntries;
use super::wire::{self, Content, Ids};
use super::{Mistake, Storage, config, wal};
use held::first_conflict;
use observe::Seen;
use raft::prelude::{ConfState, Entry, Message, MessageType, ReadState, Snapshot};
use raft::{RawNode, SnapshotStatus, Storage as _};
use raftlab_sim::world::{self, CallResult, Config, Index, KeyId, NodeId, Tuning, Verdict, World};
use raftlab_sim::{CallId, Control, LogEntry, Status, Time, Timers};
use ready::Writes;
use std::collections::VecDeque;
use std::ops::Range;

/// The state machine on top of a [`Replica`].
pub(crate) trait Application {
    /// Called after each `Ready`, which may have brought entries that are due.
    fn apply(&mut self, replica: &mut Replica, world: &mut World);

    /// raft-rs has confirmed that a read may be answered once its index is applied.
    fn clear_read(&mut self, read: ReadState);

    /// Starts over from the leader's snapshot.
    fn restore(&mut self, world: &mut World, node: NodeId, snapshot: &Snapshot);

    /// Takes a line of raft-rs's log.
    fn log(&mut self, world: &mut World, node: NodeId, line: RaftLine);

    /// Sees, and may reorder, the messages that are about to be sent.
    fn before_sending(&mut self, _messages: &mut [Message], _ids: &Ids) {}
}

/// Who a replica is to raft-rs and to its peers.
pub(crate) struct Identity {
    /// The cluster that its messages are stamped with.
    pub group: u64,
    pub id: u64,
    pub ids: Ids,
}

pub(crate) struct Replica {
    pub raw: RawNode<Storage>,
    node: NodeId,
    identity: Identity,
    tuning: Tuning,
    timers: Timers,
    mistake: Option<Mistake>,
    /// How far the store has got. Only `apply-uncommitted` takes it past raft-rs's own figure.
    applied: u64,
    committed: VecDeque<Entry>,
    is_applying: bool,
    /// It has applied its own removal, and ends once the work in hand is done.
    is_stopping: bool,
    writes: Writes,
    shared_entries: SharedEntries,
    /// In ticks. It stands in for the one that raft-rs draws from an unseeded generator.
    election_timeout: u64,
    /// What each election timeout is drawn from.
    election_ticks: Range<u64>,
    /// A loop that stands still during a sync keeps one tick for afterwards.
    has_missed_tick: bool,
    seen: Seen,
}

impl Replica {
    /// Starts raft-rs from the snapshot in `storage`, which is what the node's disk holds.
    pub fn boot(
        world: &mut World,
        node: NodeId,
        identity: Identity,
        tuning: Tuning,
        mut storage: Storage,
    ) -> Replica {
        world.charge(storage.held().len() + storage.snapshot.data.len() / 8);
        let settings = world.settings(node);
        let (mistake, timers, applied) =
            (Mistake::of(settings), settings.timers, storage.snapshot_index());
        if mistake == Some(Mistake::ForgetVote) {
            storage.hard_state.vote = raft::INVALID_ID;
        }
        let config =
            raft::Config { id: identity.id, applied, ..config::raft_config(settings, tuning) };
        let members =
            identity.ids.config(storage.snapshot.get_metadata().get_conf_state(), applied);
        world.report(node).booted(tuning, members);
        let raw = RawNode::new(&config, storage, &logger::logger(world.keeps_logs()))
            .expect("the parser has checked the settings");
        world.start_ticks(node, tuning.heartbeat);
        let mut replica = Replica {
            raw,
            node,
            identity,
            tuning,
            timers,
            mistake,
            applied,
            committed: VecDeque::new(),
            is_applying: false,
            is_stopping: false,
            writes: Writes::default(),
            shared_entries: SharedEntries::new(world.memory().clone()),
            election_timeout: 0,
            election_ticks: config.min_election_tick as u64..config.max_election_tick as u64,
            has_missed_tick: false,
            seen: Seen::new(members),
        };
        replica.assign_commit_groups(world);
        replica
    }

    pub fn node(&self) -> NodeId {
        self.node
    }

    pub fn makes(&self, mistake: Mistake) -> bool {
        self.mistake == Some(mistake)
    }

    /// The members that it has applied.
    pub fn config(&self) -> &Config {
        &self.seen.config
    }

    pub fn applied(&self) -> u64 {
        self.applied
    }

    pub fn is_stopping(&self) -> bool {
        self.is_stopping
    }

    /// Applies and handles nothing more.
    pub fn stop(&mut self) {
        self.is_stopping = true;
        self.committed.clear();
    }

    /// Does all that follows from a call into raft-rs. `sender` sent the message that it was given.
    #[inline]
    pub fn settle(
        &mut self,
        world: &mut World,
        application: &mut impl Application,
        sender: Option<NodeId>,
    ) -> std::io::Result<()> {
        self.observe(world, sender);
        self.go_on(world, application)
    }

    /// The same where raft-rs has been given nothing, as when a sync has ended.
    #[inline]
    pub fn go_on(
        &mut self,
        world: &mut World,
        application: &mut impl Application,
    ) -> std::io::Result<()> {
        let result = self.drain_ready(world, application);
        if logger::has_lines() {
            self.pass_on_lines(world, application);
        }
        result
    }

    #[cold]
    #[inline(never)]
    fn pass_on_lines(&self, world: &mut World, application: &mut impl Application) {
        for line in logger::take_lines() {
            application.log(world, self.node, line);
        }
    }

    #[inline]
    pub fn step(&mut self, world: &mut World, message: Message) {
        use MessageType::{
            MsgAppend, MsgAppendResponse, MsgRequestPreVote, MsgRequestVote, MsgTimeoutNow,
        };
        let (raw, kind, their_term) = (&mut self.raw, message.msg_type, message.term);
        let (queued, term) = (raw.raft.msgs.len(), raw.raft.term);
        let conflict = self.writes.is_held.then(|| first_conflict(raw, &message)).flatten();
        // An error only means that the message is not for this node, and there is nobody to tell.
        let _ = raw.step(message);
        if self.writes.is_held {
            self.note_held_step(conflict);
        }

        let raw = &self.raw;
        let answer = raw.raft.msgs.get(queued..).and_then(<[Message]>::last);
        let verdict = match (kind, answer.map(|answer| (answer.msg_type, answer.reject))) {
            (MsgRequestVote | MsgRequestPreVote, None) => Verdict::Ignored,
            (MsgRequestVote | MsgRequestPreVote, Some((_, false))) => Verdict::Granted,
            (MsgRequestVote | MsgRequestPreVote, Some((_, true)))
            | (MsgAppend, Some((MsgAppendResponse, true))) => Verdict::Rejected,
            (MsgAppend, _) if their_term < raw.raft.term => Verdict::Ignored,
            (MsgTimeoutNow, _) if raw.raft.term == term => Verdict::Ignored,
            _ => return,
        };
        world.report(self.node).judged(verdict);
    }

    /// Carries out what needs nothing of the application.
    pub fn obey(&mut self, world: &mut World, control: Control) {
        let raft_id = |number| self.identity.ids.of_number(number);
        match control {
            Control::Campaign => {
                world.report(self.node).told_to_campaign();
                drop(self.raw.campaign());
            }
            Control::Transfer(to) => self.raw.transfer_leader(raft_id(to)),
            Control::SnapshotArrived(to) => {
                self.raw.report_snapshot(raft_id(to), SnapshotStatus::Finish)
            }
            Control::SnapshotLost(to) => {
                self.raw.report_snapshot(raft_id(to), SnapshotStatus::Failure)
            }
            _ => {}
        }
    }

    /// Whether a committed entry waits, and the state machine is free for it.
    pub fn has_due_entry(&self) -> bool {
        !self.is_applying && !self.committed.is_empty()
    }

    pub fn due_entry(&self) -> Option<&Entry> {
        self.committed.front()
    }

    /// The state machine is busy with the due entry until [`Replica::take_due_entry`].
    pub fn begin_entry(&mut self, world: &mut World, latency: Time) {
        self.is_applying = true;
        if latency > Time::ZERO {
            let due = world.now() + latency;
            world.report(self.node).applying_until(due);
        }
    }

    /// `None` if a snapshot has come in since the entry was begun.
    pub fn take_due_entry(&mut self) -> Option<Entry> {
        self.is_applying = false;
        self.committed.pop_front()
    }

    /// `write` is the call that the entry carried out, and the key that it changed.
    pub fn note_applied(
        &mut self,
        world: &mut World,
        index: u64,
        entry: world::Entry,
        write: Option<(CallId, KeyId)>,
    ) {
        self.applied = index;
        world.report(self.node).applied(index as Index, entry, write.map(|(_, key)| key));
        if let Some((call, _)) = write {
            world.answer_from(self.node, call, CallResult::Done);
        }
    }

    /// raft-rs has switched to these members at `index`.
    pub fn configure(&mut self, world: &mut World, state: &ConfState, index: u64) {
        self.seen.config = self.identity.ids.config(state, index);
        world.report(self.node).configured(self.seen.config);
        self.assign_commit_groups(world);
    }

    /// raft-rs forgets a group with its member's progress, so this follows each configuration.
    fn assign_commit_groups(&mut self, world: &World) {
        if self.tuning.commits_by_groups {
            let group = |it: NodeId| Some((it.number(), config::commit_group(world.settings(it))?));
            let groups: Vec<_> = self.seen.config.members().iter().filter_map(group).collect();
            self.raw.raft.enable_group_commit(true);
            self.raw.raft.assign_commit_groups(&groups);
        }
    }

    /// Says which node each of raft-rs's IDs stands for from now on.
    pub fn set_ids(&mut self, world: &mut World, ids: Ids) {
        self.identity.ids = ids;
        self.seen.standing = None;
        let (state, index) =
            (self.raw.raft.prs().conf().to_conf_state(), self.seen.config.index.into());
        if self.identity.ids.config(&state, index) != self.seen.config {
            self.configure(world, &state, index);
        }
    }

    /// `keep` is how many entries to leave behind the snapshot, if any are to go.
    pub fn take_snapshot(
        &mut self,
        world: &mut World,
        keep: Option<u64>,
        data: &dyn Fn() -> Vec<u8>,
    ) {
        let (index, storage) = (self.raw.raft.raft_log.applied, self.raw.store());
        let compacted = keep.map_or(0, |keep| index.saturating_sub(keep)).max(storage.compacted());
        // With `late-snapshot-apply`, raft-rs's applied index lags behind a snapshot that came in.
        if (index, compacted) <= (storage.snapshot_index(), storage.compacted()) {
            return;
        }
        // Take no snapshot while raft-rs has the members of one that the store has not installed.
        if self.writes.is_held && self.raw.snap().is_some() {
            return;
        }
        let mut config = self.raw.raft.prs().conf().to_conf_state();
        let ConfState { voters, voters_outgoing, learners, learners_next, .. } = &mut config;
        for ids in [voters, voters_outgoing, learners, learners_next] {
            ids.sort_unstable();
        }
        let mut snapshot = Snapshot { data: data().into(), ..Snapshot::default() };
        let metadata = snapshot.mut_metadata();
        metadata.index = index;
        metadata.term =
            storage.term(index).expect("an applied entry is in the log or the snapshot");
        metadata.set_conf_state(config);

        // raft-rs hands out only synced entries to apply, so the disk holds all that this covers.
        world.charge(snapshot.data.len() / 4);
        self.raw.mut_store().keep(snapshot, compacted);
        wal::save_snapshot(world.disk(self.node), self.raw.store());
        world.report(self.node).snapshot_taken(index as Index, compacted as Index);
    }

    pub fn status(&self) -> Status {
        let (raft, log) = (&self.raw.raft, &self.raw.raft.raft_log);
        let ConfState { voters, voters_outgoing, learners, .. } = raft.prs().conf().to_conf_state();
        let compacted = log.first_index() - 1;
        Status::new(wire::role(raft.state), raft.term, Some(raft.vote), Some(raft.leader_id))
            .with_log(log.last_index(), log.committed, self.applied)
            .with_compacted(compacted, log.term(compacted).unwrap_or_default())
            .with_members(voters, voters_outgoing, learners)
            .with_election_timer(raft.election_elapsed as u64, self.election_timeout)
    }

    pub fn entry(&self, index: u64) -> Option<LogEntry<'_>> {
        let unstable = self.raw.raft.raft_log.unstable_entries();
        let found = unstable.iter().find(|entry| entry.index == index);
        let entry = found.or_else(|| self.raw.store().entry(index))?;
        Some(match Content::of(entry) {
            Content::Empty => LogEntry::empty(entry.term),
            content => {
                LogEntry::new(entry.term, wire::content_bytes(entry)).for_call(content.call())
            }
        })
    }
}
