//! Raft as Figure 2 of the paper gives it (Ongaro and Ousterhout, 2014), with no library.
//!
//! The names and the order are the figure's: the state, the two RPCs, and the rules for servers.
//! The other files have the messages, and what the figure leaves to the reader: stable storage, and
//! the calls from the simulator. Four rules can be switched off, to see what each is for. Look for
//! `obeys`.

mod host;
mod message;
mod storage;

use message::{AppendEntries, Body, Message};
use raftlab_sim::{CallId, Io, Reply, Role};
use std::collections::{BTreeMap, BTreeSet};
use storage::Storage;

/// The most entries in one AppendEntries.
const BATCH: usize = 64;

// ---- State

/// One server.
pub struct Figure2 {
    // Persistent. `persist` writes these before any message that depends on them leaves.
    current_term: u64,
    voted_for: Option<u64>,
    /// The paper counts from 1, so its `log[i]` is `log[i - 1]` here.
    log: Vec<Entry>,

    // Volatile.
    commit_index: u64,
    last_applied: u64,

    // Volatile, on leaders.
    next_index: BTreeMap<u64, u64>,
    match_index: BTreeMap<u64, u64>,

    // What the figure takes for granted.
    id: u64,
    peers: Vec<u64>,
    role: Role,
    leader_id: Option<u64>,
    votes: BTreeSet<u64>,
    /// All three in ticks.
    heartbeat_elapsed: u64,
    election_elapsed: u64,
    election_timeout: u64,
    state_machine: BTreeMap<String, String>,
    storage: Storage,
}

#[derive(Clone)]
struct Entry {
    term: u64,
    command: Command,
}

/// Reads go through the log too, which makes them linearizable.
#[derive(Clone, Debug, Hash)]
struct Command {
    call: CallId,
    key: String,
    /// `None` for a read.
    value: Option<String>,
}

/// Whether a rule is on. All are, until the scenario switches one off.
fn obeys(rule: &str, io: &Io<Figure2>) -> bool {
    io.settings().is_on(rule)
}

impl Figure2 {
    fn last_log_index(&self) -> u64 {
        self.log.len() as u64
    }

    fn log_at(&self, index: u64) -> Option<&Entry> {
        self.log.get(index.checked_sub(1)? as usize)
    }

    /// 0 if there is no such entry.
    fn term_at(&self, index: u64) -> u64 {
        self.log_at(index).map_or(0, |entry| entry.term)
    }

    fn majority(&self) -> usize {
        let servers = self.peers.len() + 1;
        servers / 2 + 1
    }

    // ---- AppendEntries RPC

    /// Returns `success`.
    fn append_entries(&mut self, term: u64, rpc: AppendEntries, io: &Io<Self>) -> bool {
        // 1. Refuse a leader of an earlier term.
        if term < self.current_term {
            return false;
        }
        // 2. Refuse unless this log has the entry that comes before the new ones (§5.3).
        let differs = self.term_at(rpc.prev_log_index) != rpc.prev_log_term;
        if rpc.prev_log_index > self.last_log_index() || differs && obeys("consistency-check", io) {
            return false;
        }
        let mut index = rpc.prev_log_index;
        for entry in rpc.entries {
            index += 1;
            // 3. Cut the log only where it conflicts. A late RPC may be shorter than the log.
            if index <= self.last_log_index() && self.term_at(index) != entry.term {
                self.log.truncate(index as usize - 1);
                self.storage.written = self.storage.written.min(self.log.len());
            }
            // 4. Add what is new.
            if index > self.last_log_index() {
                self.log.push(entry);
            }
        }
        // 5. Follow the leader's commit index, but only as far as this RPC has checked the log.
        self.commit_index = self.commit_index.max(rpc.leader_commit.min(index));
        true
    }

    // ---- RequestVote RPC

    /// Returns `voteGranted`. `last_log` is the term and the index of the candidate's last entry.
    fn request_vote(
        &mut self,
        term: u64,
        candidate_id: u64,
        last_log: (u64, u64),
        io: &Io<Self>,
    ) -> bool {
        // 1. Refuse a candidate of an earlier term.
        if term < self.current_term {
            return false;
        }
        // 2. Give one vote in a term (§5.2), and none to a log that is behind this one (§5.4.1).
        let is_free = self.voted_for.is_none_or(|vote| vote == candidate_id);
        let is_behind = last_log < (self.term_at(self.last_log_index()), self.last_log_index());
        if !is_free || is_behind && obeys("up-to-date-check", io) {
            return false;
        }
        self.voted_for = Some(candidate_id);
        true
    }

    // ---- Rules for all servers

    fn apply_committed(&mut self, io: &mut Io<Self>) {
        while self.commit_index > self.last_applied
            && let Some(entry) = self.log_at(self.last_applied + 1)
        {
            let Command { call, key, value } = entry.command.clone();
            self.last_applied += 1;
            // Only the server at which the client waits is heard.
            if let Some(value) = value {
                self.state_machine.insert(key, value);
                io.reply(call, Reply::Done);
            } else {
                io.reply(call, Reply::Value(self.state_machine.get(&key).cloned()));
            }
        }
    }

    fn follow_later_term(&mut self, term: u64) {
        if term > self.current_term {
            (self.current_term, self.voted_for) = (term, None);
            (self.role, self.leader_id) = (Role::Follower, None);
        }
    }

    // ---- Rules for followers

    fn handle(&mut self, from: u64, Message { term, body }: Message, io: &mut Io<Self>) {
        self.follow_later_term(term);
        match body {
            Body::AppendEntries(rpc) => {
                // A candidate, too, follows the leader of its term.
                if term == self.current_term {
                    (self.role, self.leader_id) = (Role::Follower, Some(from));
                    self.reset_election_timer(io);
                }
                let (prev_log_index, count) = (rpc.prev_log_index, rpc.entries.len() as u64);
                let success = self.append_entries(term, rpc, io);
                self.send(from, Body::AppendEntriesResult { success, prev_log_index, count });
            }
            Body::RequestVote { last_log_index, last_log_term } => {
                let vote_granted =
                    self.request_vote(term, from, (last_log_term, last_log_index), io);
                if vote_granted {
                    self.reset_election_timer(io);
                }
                self.send(from, Body::RequestVoteResult { vote_granted });
            }
            // A result from an earlier term says nothing about this one.
            _ if term < self.current_term => {}
            Body::RequestVoteResult { vote_granted } => {
                if vote_granted && self.role == Role::Candidate {
                    self.count_vote(from);
                }
            }
            Body::AppendEntriesResult { success, prev_log_index, count } => {
                if self.role == Role::Leader {
                    self.note_result(from, success, prev_log_index, count, io);
                }
            }
        }
    }

    fn reset_election_timer(&mut self, io: &mut Io<Self>) {
        let range = io.settings().election_tick_range();
        (self.election_elapsed, self.election_timeout) = (0, io.random(range));
        self.heartbeat_elapsed = 0;
    }

    // ---- Rules for candidates

    fn start_election(&mut self, io: &mut Io<Self>) {
        (self.role, self.leader_id) = (Role::Candidate, None);
        self.current_term += 1;
        self.voted_for = Some(self.id);
        self.reset_election_timer(io);
        let last_log_index = self.last_log_index();
        let last_log_term = self.term_at(last_log_index);
        for peer in self.peers.clone() {
            self.send(peer, Body::RequestVote { last_log_index, last_log_term });
        }
        self.votes.clear();
        self.count_vote(self.id);
    }

    fn count_vote(&mut self, voter: u64) {
        self.votes.insert(voter);
        if self.votes.len() >= self.majority() {
            self.become_leader();
        }
    }

    // ---- Rules for leaders

    fn become_leader(&mut self) {
        (self.role, self.leader_id) = (Role::Leader, Some(self.id));
        for peer in self.peers.clone() {
            self.next_index.insert(peer, self.last_log_index() + 1);
            self.match_index.insert(peer, 0);
        }
        self.replicate_to_all();
    }

    fn take_command(&mut self, command: Command) {
        self.log.push(Entry { term: self.current_term, command });
        self.replicate_to_all();
    }

    fn replicate_to_all(&mut self) {
        for peer in self.peers.clone() {
            self.replicate_to(peer);
        }
    }

    /// Sends the entries from `nextIndex` on. If there are none, this is a heartbeat.
    fn replicate_to(&mut self, peer: u64) {
        let prev_log_index = self.next_index[&peer] - 1;
        let rpc = AppendEntries {
            prev_log_index,
            prev_log_term: self.term_at(prev_log_index),
            entries: self.log.iter().skip(prev_log_index as usize).take(BATCH).cloned().collect(),
            leader_commit: self.commit_index,
        };
        self.send(peer, Body::AppendEntries(rpc));
    }

    fn note_result(
        &mut self,
        peer: u64,
        success: bool,
        prev_log_index: u64,
        count: u64,
        io: &Io<Self>,
    ) {
        if success {
            let matched = self.match_index[&peer].max(prev_log_index + count);
            self.match_index.insert(peer, matched);
            self.next_index.insert(peer, matched + 1);
            self.advance_commit_index(io);
        } else if prev_log_index > 0 && prev_log_index + 1 == self.next_index[&peer] {
            // Step back by one and try again, unless an earlier refusal has done that already.
            self.next_index.insert(peer, prev_log_index);
            self.replicate_to(peer);
        }
    }

    /// Finds the highest index `n` that a majority has on disk, and commits it if it is of the
    /// current term. Figure 8 shows why a majority is not enough for an older entry (§5.4.2).
    fn advance_commit_index(&mut self, io: &Io<Self>) {
        let mut matched: Vec<u64> = self.match_index.values().copied().collect();
        matched.push(self.storage.synced);
        matched.sort_unstable();
        let n = matched[matched.len() - self.majority()];
        let is_current = self.term_at(n) == self.current_term;
        if n > self.commit_index && (is_current || !obeys("current-term-commit", io)) {
            self.commit_index = n;
        }
    }
}
