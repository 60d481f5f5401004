//! How long a write takes if every message is as slow as it can be.

use super::routes::{APPEND, HEARTBEAT};
use super::{Doubt, Forecast, Hindrance, times};
use crate::scenario::{MessageKind, OnRemoval, Time};
use crate::trace::{Flow, Index, NodeId, NodeSet, Operation};

/// An append that overtakes another is rejected, and the leader then probes before it resends.
const ROUNDS_TO_RESEND: u64 = 3;

/// Fewer entries than this always fit into one append.
const ENTRIES_PER_APPEND: Index = 10_000;

impl Forecast<'_> {
    /// For a leader that has no obstacle.
    pub(super) fn doubt(self, id: NodeId) -> Option<Doubt> {
        let leader = &self.state[id];
        if let Some(next) = leader.raft_state.transferee {
            return Some(Doubt::HandingOver(next));
        }
        if leader.server.as_ref().is_some_and(|server| !server.is_serving) {
            return Some(Doubt::NotServing);
        }
        let faulty = self.state.those(|node| node.is_running() && node.has_faulty_disk);
        if !faulty.is_empty() {
            return Some(Doubt::FaultyDisks(faulty));
        }
        if let Some(change) = self.unapplied_change(id) {
            return Some(Doubt::Changing(change));
        }
        if self.may_be_preceded(id) {
            return Some(Doubt::EarlierRequest);
        }
        if self.may_be_full(id) {
            return Some(Doubt::TooMuchUncommitted);
        }
        let voters = leader.config.all_voters().iter();
        let copies: Vec<_> = voters.map(|voter| (voter, self.longest_copy(id, voter))).collect();
        let hindrance = |voter| copies.iter().find(|(own, _)| *own == voter)?.1.err();
        if let Some(unsure) = self.shortfall(id, &hindrance) {
            return Some(Doubt::Unsure(unsure));
        }
        let is_bounded = |voter| self.trace.settings_of(voter).disk_speed.throughput.is_limited();
        let bounded = leader.config.all_voters().with(id).filter(is_bounded);
        if bounded.contains(id) || !leader.config.is_quorum(leader.config.all_voters() - bounded) {
            return Some(Doubt::DiskThroughput);
        }
        let done_by = |time: Time| {
            let done = copies.iter().filter(|(_, done)| done.is_ok_and(|done| done <= time));
            done.map(|(voter, _)| *voter).collect()
        };
        let ends = copies.iter().filter_map(|(_, done)| done.ok());
        // The commit groups are not known here, but all voters together are always enough.
        let is_enough = |done: NodeSet| {
            leader.config.is_quorum(done)
                && (!leader.tuning.commits_by_groups || done == leader.config.all_voters())
        };
        let Some(commit) = ends.filter(|time| is_enough(done_by(*time))).min() else {
            return Some(Doubt::CommitGroups);
        };

        let unapplied = leader.log.last.index.saturating_sub(leader.applied) + 1;
        let answer = (commit.max(self.longest_sync(id))).max(leader.backlog.apply - self.now)
            + times(unapplied.into(), leader.machine.apply_latency)
            + self.wait_for_first_commit(id, commit)
            + times(2, self.client_latency(id));
        let patience =
            self.patience().min(self.behavior().gives_up_after.unwrap_or(Time(u64::MAX)));
        if answer >= patience {
            return Some(Doubt::Slow(answer));
        }
        let span = self.client_latency(id) + commit + self.wait_for_first_commit(id, commit);
        self.threat(id, done_by(commit), span)
    }

    /// Whether a request that the leader has yet to see may get there first, and make a difference.
    fn may_be_preceded(self, id: NodeId) -> bool {
        if self.trace.settings.regions.client.is_none() {
            return false;
        }
        let (leader, calls, cursor) = (&self.state[id], &self.trace.calls.all, self.state.cursor);
        let counts_writes = leader.tuning.max_uncommitted_writes.is_some()
            || leader.machine.apply_latency > Time::ZERO;
        let made = calls[..calls.partition_point(|call| call.called <= cursor)].iter().rev();
        made.take_while(|call| call.start + self.patience() >= self.now).any(|call| {
            (counts_writes || matches!(call.operation, Operation::Change(_)))
                && call.outcome_at(cursor).is_none()
        })
    }

    /// A host that queues requests proposes nothing until its leader has committed an entry of its own term.
    fn wait_for_first_commit(self, id: NodeId, commit: Time) -> Time {
        times((self.behavior().queues_requests && !self.has_committed_in_term(id)).into(), commit)
    }

    /// How long the leader's own disk may keep it from sending.
    pub(super) fn longest_stall(self, leader: NodeId) -> Time {
        let stalls = self.behavior().blocks_on_sync || self.state[leader].has_unsynced_vote;
        times(stalls.into(), self.slowest_sync_time(leader))
    }

    /// How long until `id` knows that `voter` has a new entry on disk, or why it may never.
    fn longest_copy(self, id: NodeId, voter: NodeId) -> Result<Time, Hindrance> {
        if voter == id {
            return Ok(self.longest_sync(id));
        }
        let (leader, node) = (&self.state[id], &self.state[voter]);
        let shared = self.trace.logs.shared(leader.log.last, node.log.last);
        if let Some(hindrance) =
            self.exchange_risk(id, voter, APPEND).or(self.flaw(id, voter, shared))
        {
            return Err(hindrance);
        }
        let round =
            self.longest_trip(id, voter) + self.longest_sync(voter) + self.longest_stall(id);
        let progress = leader.progress_of(voter);
        if node.awaits_snapshot || node.requested_snapshot >= Some(progress.matched) {
            return Err(Hindrance::NeedsSnapshot);
        }
        if (progress.flow, progress.matched) == (Flow::Replicate, leader.log.last.index) {
            return Ok(round);
        }
        // The answer to a heartbeat is what makes a leader send again.
        if let Some(hindrance) = self.exchange_risk(id, voter, HEARTBEAT) {
            return Err(hindrance);
        }
        let may_need_snapshot = self.risk(id, voter, MessageKind::Snapshot).is_some()
            && u64::from(leader.log.last.index - leader.snapshot)
                >= self.trace.settings_of(id).snapshot_count;
        if shared < leader.log.compacted || progress.flow == Flow::Snapshot || may_need_snapshot {
            return Err(Hindrance::NeedsSnapshot);
        }
        // Each rejected append skips at least one term of one of the two logs.
        let logs = &self.trace.logs;
        let conflicting = node.log.last.index - shared;
        let terms = leader.raft_state.term - logs.term(logs.ancestor(leader.log.last, shared));
        let is_batching = self.trace.settings_of(id).batching && !leader.tuning.has_small_appends;
        let per_append = if is_batching { ENTRIES_PER_APPEND } else { 1 };
        let appends = (leader.log.last.index - shared) / per_append;
        let rounds =
            ROUNDS_TO_RESEND + u64::from(conflicting.min(2 * terms)) + 2 * u64::from(appends);
        Ok(self.next_beat(id) + times(rounds, round))
    }

    /// What is wrong with a voter that the leader's messages reach.
    fn flaw(self, id: NodeId, voter: NodeId, shared: Index) -> Option<Hindrance> {
        let (leader, node) = (&self.state[id], &self.state[voter]);
        if node.raft_state.term > leader.raft_state.term {
            return Some(Hindrance::NewerTerm(node.raft_state.term));
        }
        let claims = self.flying().filter_map(|flight| match flight.message {
            beat if (beat.kind, beat.to) == (MessageKind::Heartbeat, voter) => Some(beat.commit),
            ack if (ack.kind, ack.from, ack.reject)
                == (MessageKind::AppendResponse, voter, None) =>
            {
                Some(ack.index).filter(|_| ack.term == leader.raft_state.term)
            }
            _ => None,
        });
        let claimed = claims.fold(leader.progress_of(voter).matched.max(node.commit), Index::max);
        if claimed > shared {
            return Some(Hindrance::LogMismatch);
        }
        let may_stop = self.behavior().exits_on_removal
            || self.trace.settings_of(voter).on_removal == OnRemoval::Stop;
        if may_stop
            && self
                .trace
                .logs
                .changes_after(self.applied_changes(voter), leader.log.last)
                .next()
                .is_some()
        {
            return Some(Hindrance::Outdated);
        }
        if !self.behavior().vets_peers {
            return None;
        }
        // Only an answer shows that the voter is willing to talk to the leader.
        let lately = times(2, leader.tick() + self.longest_sync(voter) + self.longest_stall(id))
            + self.longest_trip(id, voter);
        let launched = node.server.as_ref().map_or(Time::ZERO, |server| server.launched);
        let heard =
            leader.heard_from(voter).filter(|heard| *heard > launched + lately.min(node.tick()));
        heard.is_none_or(|heard| heard + lately < self.now).then_some(Hindrance::Silent)
    }

    /// How long until the leader has sent another heartbeat.
    pub(super) fn next_beat(self, id: NodeId) -> Time {
        let leader = &self.state[id];
        let later_ticks = times(leader.tuning.heartbeat_ticks.saturating_sub(1), leader.tick());
        leader.tick().max(leader.backlog.tick - self.now) + later_ticks + self.longest_stall(id)
    }
}
