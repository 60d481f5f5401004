//! One process of the store. Each input goes to raft-rs, and then the `Ready` loop runs.

use crate::bug::{self, Bug};
use crate::reads::Reads;
use crate::ready::Unsynced;
use crate::storage::Storage;
use crate::store::Put;
use crate::store_file::StoreFile;
use crate::wal::Wal;
use crate::{Io, describe};
use raft::prelude::{ConfState, Message};
use raft::{RawNode, SnapshotStatus, StateRole};
use raftlab_sim::{
    Ability, CallId, Control, Host, LogEntry, MessageSummary, Profile, Reply, Request, Result,
    Status, SyncId,
};
use std::collections::VecDeque;

/// One process of the store.
pub struct Server {
    pub(crate) raw: RawNode<Storage>,
    pub(crate) wal: Wal,
    pub(crate) unsynced: VecDeque<Unsynced>,
    pub(crate) reads: Reads,
    store_file: StoreFile,
    /// The election timeout in ticks. It replaces the one that raft-rs draws from an unseeded
    /// generator, so that runs are repeatable.
    election_timeout: u64,
    /// The term and the role for which that timeout was drawn.
    drawn_for: Option<(u64, StateRole)>,
}

impl Host for Server {
    type Message = Message;

    const PROFILE: Profile = Profile::new("the example store")
        .able_to(&[
            Ability::Reads,
            Ability::Snapshots,
            Ability::Membership,
            Ability::Campaign,
            Ability::Transfer,
            Ability::PreVote,
            Ability::CheckQuorum,
            Ability::DiskErrors,
            Ability::Ticks,
        ])
        .with_settings(&[bug::SETTING]);

    fn boot(io: &mut Io) -> Result<Server> {
        let (wal, batches) = Wal::open(io)?;
        let founders = ConfState::from((io.voters(), io.learners()));
        let storage = Storage::recover(batches, StoreFile::load(io)?, founders)?;
        let config = raft::Config {
            id: io.id(),
            applied: storage.store.applied,
            heartbeat_tick: io.settings().heartbeat_ticks() as usize,
            election_tick: io.settings().election_ticks() as usize,
            max_election_tick: io.settings().election_tick_range().end as usize,
            pre_vote: io.settings().pre_vote,
            check_quorum: io.settings().check_quorum,
            max_size_per_msg: 1 << 20,
            ..raft::Config::default()
        };
        let logger = slog::Logger::root(slog::Discard, slog::o!());
        let mut server = Server {
            raw: RawNode::new(&config, storage, &logger)?,
            wal,
            unsynced: VecDeque::new(),
            reads: Reads::default(),
            store_file: StoreFile::default(),
            election_timeout: 0,
            drawn_for: None,
        };
        server.advance(io)?;
        Ok(server)
    }

    fn tick(&mut self, io: &mut Io) -> Result {
        if !self.would_win_too_early() {
            self.raw.raft.set_randomized_election_timeout(self.election_timeout as usize);
            self.raw.tick();
        }
        self.store_file.save(&self.raw.store().store, io)?;
        self.advance(io)
    }

    fn receive(&mut self, _from: u64, mut message: Message, io: &mut Io) -> Result {
        self.reads.make_unique(&mut message);
        // An error means that the message is not for this node, and a network has nobody to tell.
        let _ = self.raw.step(message);
        self.advance(io)
    }

    fn request(&mut self, call: CallId, request: Request, io: &mut Io) -> Result {
        let taken = match request {
            Request::Put { key, value } => self.propose_put(Put { call, key, value }),
            Request::Get { key } => self.read(call, key, io),
            Request::Change(change) => self.propose_change(call, &change),
            _ => Err(raft::Error::ProposalDropped),
        };
        if taken.is_err() {
            io.reply(call, Reply::Refused);
        }
        self.advance(io)
    }

    fn synced(&mut self, sync: SyncId, result: std::io::Result<()>, io: &mut Io) -> Result {
        if result.is_err() && Bug::SyncRetried.is_on(io) {
            self.wal.sync(io);
            return Ok(());
        }
        // After a failed sync the disk's contents are unknown. So the process exits, and reads the
        // disk again at its next start.
        result?;
        self.wal.synced(sync, io);
        self.store_file.synced(sync, io)?;
        self.finish_writes(sync, io);
        self.advance(io)
    }

    fn control(&mut self, control: Control, io: &mut Io) -> Result {
        let may_campaign = self.raw.raft.promotable() && !self.would_win_too_early();
        match control {
            Control::Campaign if may_campaign => self.raw.campaign()?,
            Control::Transfer(to) => self.raw.transfer_leader(to),
            Control::Snapshot => self.compact(1, io)?,
            Control::SnapshotArrived(to) => self.raw.report_snapshot(to, SnapshotStatus::Finish),
            Control::SnapshotLost(to) => self.raw.report_snapshot(to, SnapshotStatus::Failure),
            _ => {}
        }
        self.advance(io)
    }

    fn status(&self) -> Status {
        let elapsed = self.raw.raft.election_elapsed as u64;
        describe::status(&self.raw.raft).with_election_timer(elapsed, self.election_timeout)
    }

    fn entry(&self, index: u64) -> Option<LogEntry<'_>> {
        let unstable = self.raw.raft.raft_log.unstable_entries();
        let entry = unstable.iter().find(|entry| entry.index == index);
        entry.or_else(|| self.raw.store().entry(index)).map(describe::entry)
    }

    fn describe(message: &Message) -> MessageSummary {
        describe::message(message)
    }
}

impl Server {
    pub(crate) fn draw_election_timeout(&mut self, io: &mut Io) {
        let now = (self.raw.raft.term, self.raw.raft.state);
        if self.drawn_for.replace(now) != Some(now) {
            let range = io.settings().election_tick_range();
            self.election_timeout = io.random(range);
        }
    }

    /// Whether a campaign must wait. A lone voter wins at once, and raft-rs panics if its log is
    /// not synced by then.
    fn would_win_too_early(&self) -> bool {
        let raft = &self.raw.raft;
        raft.state != StateRole::Leader && raft.prs().is_singleton() && !self.unsynced.is_empty()
    }
}
