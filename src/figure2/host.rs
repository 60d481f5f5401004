//! The calls that the simulator makes, each of which leads to a rule of the figure.

use super::message::Message;
use super::storage::Storage;
use super::{Command, Entry, Figure2};
use raftlab_sim::{
    Ability, CallId, Control, Host, HostSetting, Io, LogEntry, MessageSummary, Profile, Reply,
    Request, Result, Role, Status, SyncId, Timers,
};
use std::collections::{BTreeMap, BTreeSet};

impl Host for Figure2 {
    type Message = Message;

    const PROFILE: Profile = Profile::new("the Raft of Figure 2")
        .able_to(&[Ability::Reads, Ability::Campaign, Ability::ManualTimers, Ability::Ticks])
        .with_settings(&[
            HostSetting::one_of("raft", "`figure-2`", &["figure-2"]),
            HostSetting::switch("up-to-date-check", true).mistake().changeable(),
            HostSetting::switch("current-term-commit", true).mistake().changeable(),
            HostSetting::switch("persist-vote", true).mistake().changeable(),
            HostSetting::switch("consistency-check", true).mistake().changeable(),
        ])
        .selected_by("raft");

    fn boot(io: &mut Io<Self>) -> Result<Self> {
        let mut server = Figure2 {
            current_term: 0,
            voted_for: None,
            log: Vec::new(),
            commit_index: 0,
            last_applied: 0,
            next_index: BTreeMap::new(),
            match_index: BTreeMap::new(),
            id: io.id(),
            peers: io.voters().into_iter().filter(|id| *id != io.id()).collect(),
            role: Role::Follower,
            leader_id: None,
            votes: BTreeSet::new(),
            heartbeat_elapsed: 0,
            election_elapsed: 0,
            election_timeout: 0,
            state_machine: BTreeMap::new(),
            storage: Storage::default(),
        };
        server.recover(io)?;
        server.reset_election_timer(io);
        Ok(server)
    }

    fn tick(&mut self, io: &mut Io<Self>) -> Result {
        if self.role == Role::Leader {
            self.heartbeat_elapsed += 1;
            if self.heartbeat_elapsed.is_multiple_of(io.settings().heartbeat_ticks()) {
                self.replicate_to_all();
            }
        } else if io.settings().timers == Timers::Auto {
            self.election_elapsed += 1;
            if self.election_elapsed >= self.election_timeout {
                self.start_election(io);
            }
        }
        self.finish(io)
    }

    fn receive(&mut self, from: u64, message: Message, io: &mut Io<Self>) -> Result {
        self.handle(from, message, io);
        self.finish(io)
    }

    fn request(&mut self, call: CallId, request: Request, io: &mut Io<Self>) -> Result {
        match request {
            Request::Put { key, value } if self.role == Role::Leader => {
                self.take_command(Command { call, key, value: Some(value) });
            }
            Request::Get { key } if self.role == Role::Leader => {
                self.take_command(Command { call, key, value: None });
            }
            _ => io.reply(call, Reply::Refused),
        }
        self.finish(io)
    }

    fn synced(&mut self, _: SyncId, result: std::io::Result<()>, io: &mut Io<Self>) -> Result {
        result?;
        self.note_sync(io)?;
        if self.role == Role::Leader {
            self.advance_commit_index(io);
        }
        self.finish(io)
    }

    fn control(&mut self, control: Control, io: &mut Io<Self>) -> Result {
        if control == Control::Campaign && self.role != Role::Leader {
            self.start_election(io);
        }
        self.finish(io)
    }

    fn status(&self) -> Status {
        Status::new(self.role, self.current_term, self.voted_for, self.leader_id)
            .with_log(self.last_log_index(), self.commit_index, self.last_applied)
            .with_election_timer(self.election_elapsed, self.election_timeout)
    }

    fn entry(&self, index: u64) -> Option<LogEntry<'_>> {
        let Entry { term, command } = self.log_at(index)?;
        Some(LogEntry::new(*term, command).for_call(Some(command.call)))
    }

    fn describe(message: &Message) -> MessageSummary {
        message.summary()
    }
}
