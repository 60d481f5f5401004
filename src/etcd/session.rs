//! Runs one `etcdctl` at a time: takes each of its requests to a member, and keeps its deadlines.

use super::bootstrap::Checks;
use super::ctl::{self, Effect, Machine, Step};
use super::files::{User, path};
use super::hosts::{self, HostId};
use super::process::Phase;
use super::requests::Asker;
use super::rpc::{Answer, Call, Failure, Reply, Request};
use super::version::Change;
use super::{Etcd, calls, duration, go, span};
use crate::scenario::{CommandLine, Time};
use crate::trace::{CallId, NodeId};
use raftlab_sim::world::World;
use std::time::Duration;

/// From `exec` to the first request.
const START_UP: Time = Time::from_millis(30);
const REDIAL: Time = Time::from_millis(100);
/// A refusal takes a moment too, so that no command can retry for ever within one instant.
const ROUND_TRIP: Time = Time::from_millis(1);

pub(super) struct Session {
    host: HostId,
    line: CommandLine,
    input: String,
    clock: Duration,
    answers: Vec<Answer>,
    attempt: Option<Attempt>,
    resume_at: Time,
    /// What went wrong first, for the story.
    trouble: Option<String>,
}

struct Attempt {
    call: Call,
    began: Time,
    deadline: Time,
    at: Option<(NodeId, Asker)>,
    /// What the trace knows it as.
    recorded: Option<CallId>,
}

impl Etcd {
    pub(super) fn is_awaited(&self, asker: Asker) -> bool {
        self.placed().is_some_and(|(_, awaited)| awaited == asker)
    }

    fn placed(&self) -> Option<(NodeId, Asker)> {
        self.session.as_ref()?.attempt.as_ref()?.at
    }

    pub(super) fn begin_session(
        &mut self,
        world: &mut World,
        host: HostId,
        line: CommandLine,
        input: String,
    ) {
        let (clock, resume_at) =
            (hosts::clock(world, self.hosts[host].node), world.now() + START_UP);
        // These commands may read the database file of a running member, so it must be up to date.
        if line.arguments.iter().any(|word| ["snapshot", "hashkv"].contains(&word.as_str())) {
            self.flush_databases(host);
        }
        self.session = Some(Session {
            host,
            line,
            input,
            clock,
            answers: Vec::new(),
            attempt: None,
            resume_at,
            trouble: None,
        });
        world.wake(START_UP);
    }

    pub(super) fn continue_session(&mut self, world: &mut World) {
        let Some(session) =
            self.session.as_ref().filter(|session| world.now() >= session.resume_at)
        else {
            return;
        };
        match &session.attempt {
            Some(Attempt { at: Some(_), .. }) => self.conclude(world, Err(Failure::Silent)),
            Some(_) => self.find_member(world),
            None => self.run_client(world),
        }
    }

    fn run_client(&mut self, world: &mut World) {
        let Some(mut session) = self.session.take() else { return };
        let (host, user) = (session.host, User::running(&session.line));
        let machine = Machine {
            checks: Checks { version: self.version, resolve: &|url| self.resolve(url) },
            clock: session.clock,
            files: &self.hosts[host].files,
            directory: &self.hosts[host].directory,
            user,
            input: &session.input,
            past: self.past(world),
            is_locked: &|file| self.is_locked(host, file),
        };
        let step = ctl::step(&session.line, &machine, &session.answers);
        match self.vet_client_files(host, &session.line, step, &mut session.trouble) {
            Step::Ask(call) => {
                let delay = span(call.delay.min(call.timeout));
                session.attempt = Some(Attempt {
                    began: world.now(),
                    deadline: world.now() + span(call.timeout),
                    call,
                    at: None,
                    recorded: None,
                });
                self.session = Some(session);
                if delay == Time::ZERO { self.find_member(world) } else { self.sleep(world, delay) }
            }
            Step::Exit { mut printed, effect } => {
                match effect {
                    Some(Effect::Save { file, backup }) => {
                        let path = path::absolute(&self.hosts[host].directory, &file);
                        self.save_backup(world, path, *backup);
                    }
                    Some(Effect::LeaveCopy { dir, database }) => {
                        world.memory().take(database.keys.bytes());
                        // The command has failed already, whether or not the copy fits.
                        let _ = dir.write_database(&mut self.hosts[host].files, *database, user);
                    }
                    Some(Effect::Defragment { file, keys }) => {
                        if let Some(database) = self.database(host, file) {
                            (database.keys, database.grown_to) = (*keys, 0);
                        }
                    }
                    Some(Effect::Restore(restored)) => {
                        let dir = restored.dir.written.clone();
                        if let Err(error) = self.restore(world, (host, user), *restored) {
                            printed.fail(1, format!("Error: {}", error.in_go("mkdir", &dir)));
                        }
                    }
                    None => {}
                }
                let trouble = session.trouble.or_else(|| ctl::why_refused(&printed));
                self.end_client(world, printed, trouble);
            }
        }
    }

    /// A member that is paused, or not yet published, accepts a connection and says nothing.
    fn find_member(&mut self, world: &mut World) {
        let Some(Session { host, line, attempt: Some(attempt), .. }) = &self.session else {
            return;
        };
        let (host, Attempt { call, began, deadline, .. }) = (*host, attempt);
        let (call, waited, deadline) = (call.clone(), world.now() - *began, *deadline);
        let (connections, rejected) = self.connect_client(world, (host, line), &call);
        // gRPC waits about a second before it dials again.
        if waited.0.is_multiple_of(Time::from_secs(1).0) {
            self.log_refusals(world, &rejected);
        }
        let is_ready = |node: &NodeId| {
            let process = &self.processes[node];
            let serves_early =
                process.runs_raft() && !process.log.version.has(Change::ServesOnlyOncePublished);
            matches!(call.request, Request::Connect)
                || !world.is_paused(*node) && (process.phase == Phase::Serving || serves_early)
        };
        if let Some(node) = connections.iter().flatten().copied().find(is_ready) {
            return self.place(world, node);
        }
        let mute = connections.iter().flatten().copied().next();
        let refusal =
            connections.into_iter().filter_map(Result::err).next_back().filter(|_| mute.is_none());
        let is_refused = refusal.as_ref().is_some_and(|why| !go::is_timeout(why));
        let rejected = rejected.last().filter(|_| mute.is_none());
        if world.now() < deadline && !(call.v2 && (is_refused || rejected.is_some())) {
            return self.sleep(world, REDIAL.min(deadline - world.now()));
        } else if let Some(rejected) = rejected {
            self.note_trouble(rejected.reason());
            return self.conclude(world, Err(rejected.failure(&call)));
        }
        let trouble = match mute {
            Some(node) => self.why_mute(world, node),
            None => self.why_absent(host, &call.endpoints),
        };
        self.note_trouble(trouble);
        self.conclude(world, Err(refusal.map_or(Failure::Unready, Failure::Dial)));
    }

    fn place(&mut self, world: &mut World, node: NodeId) {
        let ticket = self.ticket();
        let Some(Session { attempt: Some(attempt), .. }) = &mut self.session else {
            return;
        };
        let (request, is_v2, left) =
            (attempt.call.request.clone(), attempt.call.v2, attempt.deadline - world.now());
        if matches!(request, Request::Connect) {
            return self.conclude(world, Ok(Reply::default()));
        }
        attempt.recorded = calls::open_call(world, node, &request);
        // An entry or a read's context can refer only to a call on one key, so any other request
        // goes by its ticket.
        let on_one_key = attempt.recorded.filter(|call| world.operation(*call).range().is_none());
        let asker = on_one_key.map_or(Asker::Ticket(ticket), Asker::Call);
        attempt.at = Some((node, asker));
        self.sleep(world, left);
        self.serve(world, node, asker, request, is_v2);
    }

    fn sleep(&mut self, world: &mut World, length: Time) {
        if let Some(session) = &mut self.session {
            session.resume_at = world.now() + length;
        }
        world.wake(length);
    }

    pub(super) fn note_trouble(&mut self, trouble: String) {
        if let Some(session) = &mut self.session {
            session.trouble.get_or_insert(trouble);
        }
    }

    pub(super) fn answer_session(
        &mut self,
        world: &mut World,
        asker: Asker,
        result: Result<Reply, Failure>,
    ) {
        if self.is_awaited(asker) {
            self.conclude(world, result);
        }
    }

    /// Ends the client, as `timeout` does, and tells what it was waiting for.
    pub(super) fn interrupt_session(&mut self, world: &mut World) -> Option<String> {
        let session = self.session.as_mut()?;
        if let Some(attempt) = session.attempt.as_mut().filter(|attempt| attempt.at.is_none()) {
            attempt.deadline = world.now();
            self.find_member(world);
        }
        self.conclude(world, Err(Failure::Silent));
        self.session.take()?.trouble
    }

    pub(super) fn hang_up(&mut self, world: &mut World, node: NodeId) {
        if self.placed().is_some_and(|(at, _)| at == node) {
            self.note_trouble(format!("{} ended while it had the request.", world.name(node)));
            self.conclude(world, Err(Failure::Closed));
        }
    }

    fn conclude(&mut self, world: &mut World, result: Result<Reply, Failure>) {
        let Some(attempt) = self.session.as_mut().and_then(|session| session.attempt.take()) else {
            return;
        };
        if let Some((node, asker)) = attempt.at {
            if let Some(call) = attempt.recorded.filter(|call| world.is_open(*call)) {
                calls::close_call(world, call, &result);
            }
            if self.processes.contains_key(&node) {
                self.abandon(world, node, asker);
                let trouble =
                    result.as_ref().err().and_then(|failure| self.why_failed(world, node, failure));
                if let Some(trouble) = trouble {
                    self.note_trouble(trouble);
                }
            }
        }
        let session = self.session.as_mut().expect("it had an attempt");
        let answerer = attempt.at.filter(|_| !matches!(result, Err(Failure::Silent)));
        let own = self.hosts[session.host].node;
        let trip =
            ROUND_TRIP + answerer.map_or(Time::ZERO, |(node, _)| world.round_trip(own, node));
        session.answers.push(Answer { result, took: duration(world.now() + trip - attempt.began) });
        self.sleep(world, trip);
    }
}
