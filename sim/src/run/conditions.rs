//! Evaluates what `expect`, `wait until` and `always` ask.

use super::meter::BYTES_PER_ITEM;
use super::{Failure, FailureKind, Run};
use crate::scenario::{
    Condition, Counter, Group, NodeIs, NodeRef, Operand, ProgressState, Reply, Stage, Statement,
    Time,
};
use crate::trace::{
    CallResult, Command, CommandEnding, Config, Cursor, Flow, NodeId, NodeSet, ProcessStatus,
    Progress, Role,
};
use crate::world::StatementError;
use std::cell::RefCell;
use std::collections::BTreeMap;

/// What a look at a plain condition costs, in the meter's items.
pub(super) const PART_ITEMS: usize = 4;

/// For each node and text: how far its log has been searched, and the latest match.
#[derive(Default)]
pub(super) struct LogSearches(RefCell<BTreeMap<(NodeId, String), (Cursor, Cursor)>>);

impl Run {
    pub(super) fn expect(&mut self, condition: &Condition) -> Result<(), StatementError> {
        // A role that no node has is no error in an `or`, since another alternative may hold.
        self.meet_nodes(condition, !matches!(condition, Condition::Any(_)))?;
        if self.accepts(condition) {
            return Ok(());
        }
        Err(format!("expected `{condition}`, but {}", self.found(condition)).into())
    }

    /// Gives a machine to each node that it names and that is yet to be added.
    pub(super) fn meet_nodes(
        &mut self,
        condition: &Condition,
        needs_roles: bool,
    ) -> Result<(), StatementError> {
        for node in condition.nodes() {
            if needs_roles || matches!(node, NodeRef::Name(_)) {
                self.node(&node)?;
            }
        }
        Ok(())
    }

    /// Checks the current `wait until`, and otherwise takes a step. True once it is over.
    pub(super) fn poll(&mut self, deadline: Time) -> Result<bool, Failure> {
        let Statement::WaitUntil { condition, within } =
            self.scenario.steps[self.marks.len() - 1].statement.unmeasured()
        else {
            return Ok(true);
        };
        let is_due = |next: Time| next <= deadline;
        if self.holds(condition) == Some(true) {
            return Ok(self.accepts(&condition.clone()));
        } else if self.now() >= deadline && !self.next_time().is_some_and(is_due) {
            // Sleeping nodes may still have ticks due at this very instant, so let those pass.
            self.world.skip_to(deadline);
            let message = if self.is_attempting {
                String::new()
            } else {
                format!("`{condition}` did not hold within {within}: {}", self.found(condition))
            };
            if self.leave_unfinished(&message) {
                return Ok(true);
            }
            return Err(self.failure(FailureKind::Statement, &message));
        }
        self.world.charge(self.cost(condition));
        self.step_until(deadline);
        Ok(false)
    }

    /// Whether it holds. If so, a violation or a panic no longer fails the run if it is named by an
    /// alternative that holds.
    fn accepts(&mut self, condition: &Condition) -> bool {
        if self.holds(condition) != Some(true) {
            return false;
        }
        match condition {
            Condition::Violation(kind) => self.surprises.expect_violation(*kind),
            Condition::Is(node, NodeIs::Panicked) | Condition::Exited(node, _) => {
                if let Some(node) = self.look_up(node) {
                    self.surprises.expect_panic(self.trace.state.latest_process(node));
                }
            }
            Condition::All(parts) | Condition::Any(parts) => {
                for part in parts {
                    self.accepts(part);
                }
            }
            _ => {}
        }
        true
    }

    /// `None` while it cannot be evaluated, as when a role that it names is vacant. Not even `not`
    /// makes that true.
    pub fn holds(&self, condition: &Condition) -> Option<bool> {
        self.holds_on(condition, None)
    }

    /// `viewer` is the node after `on`.
    fn holds_on(&self, condition: &Condition, viewer: Option<NodeId>) -> Option<bool> {
        let state = &self.trace.state;
        let are = |nodes: &[NodeRef], set: NodeSet| {
            let named: Option<NodeSet> = nodes.iter().map(|node| self.look_up(node)).collect();
            Some(named? == set)
        };
        Some(match condition {
            Condition::Leader => state.leader().is_some(),
            Condition::NoLeader => state.leader().is_none(),
            Condition::Settled => state.is_settled(&self.trace.logs),
            Condition::Quiet => self.world.is_quiet(),
            Condition::Quorum => self.voter_with_quorum().is_some(),
            Condition::Is(node, role) => self.is(self.look_up(node)?, *role, &self.config(viewer)?),
            Condition::Same(first, second) => self.look_up(first)? == self.look_up(second)?,
            Condition::Different(first, second) => self.look_up(first)? != self.look_up(second)?,
            Condition::Compare(node, counter, comparison, operand) => comparison
                .holds(self.count(node, *counter, viewer)?, self.operand(operand, viewer)?),
            Condition::Log(node, terms) => {
                self.terms(self.look_up(node)?).eq(terms.iter().copied())
            }
            Condition::Voters(nodes) => are(nodes, self.config(viewer)?.all_voters())?,
            Condition::Group(group, nodes) => {
                are(nodes, members_of(*group, &self.config(viewer)?))?
            }
            Condition::Joint => self.config(viewer)?.is_joint(),
            Condition::Members(comparison, operand) => {
                let members = self.config(viewer)?.members().len() as u64;
                comparison.holds(members, self.operand(operand, viewer)?)
            }
            Condition::Progress(node, wanted) => {
                state_of(self.progress(self.look_up(node)?, viewer)?) == *wanted
            }
            Condition::Messages(count, comparison, operand) => {
                comparison.holds(self.count_messages(count)?, self.operand(operand, viewer)?)
            }
            Condition::Reply(reply) => matches!(
                (reply, self.last_answer()),
                (Reply::Ok, Some(CallResult::Done | CallResult::Read(_)))
                    | (
                        Reply::Refused | Reply::Failed,
                        Some(CallResult::Refused(_) | CallResult::Failed)
                    )
                    | (Reply::TimedOut | Reply::Failed, Some(CallResult::TimedOut))
            ),
            Condition::Value(text) => {
                matches!(self.last_answer(), Some(CallResult::Read(Some(value))) if self.trace.calls.value(value) == *text)
            }
            Condition::NoValue => self.last_answer() == Some(CallResult::Read(None)),
            Condition::Logged(node, text) => {
                self.has_logged(self.look_up(node)?, &self.expand(text).ok()?)
            }
            Condition::Violation(kind) => {
                self.checkers.violations.iter().any(|found| found.kind == *kind)
            }
            Condition::Exit(code) => {
                self.last_client().is_some_and(|(_, client)| u64::from(client.code) == *code)
            }
            Condition::Output(text) => {
                let text = self.expand(text).ok()?;
                self.last_client().is_some_and(|(_, client)| client.output.contains(&text))
            }
            Condition::Exited(node, code) => {
                let latest = state.server(state.latest_process(self.look_up(node)?));
                latest.and_then(|server| server.exit_code).map(u64::from) == Some(*code)
            }
            Condition::Not(condition) => !self.holds(condition)?,
            Condition::On(condition, node) => {
                self.holds_on(condition, Some(self.look_up(node)?))?
            }
            Condition::All(parts) => !self.any_is(false, parts)?,
            Condition::Any(parts) => self.any_is(true, parts)?,
        })
    }

    /// To the latest client call that was waited for.
    pub fn last_answer(&self) -> Option<CallResult> {
        Some(self.trace.calls[self.awaited?].answer?.1)
    }

    /// Whether some part has this value. `None` if only one that cannot be evaluated might.
    fn any_is(&self, value: bool, parts: &[Condition]) -> Option<bool> {
        let mut answer = Some(false);
        for part in parts {
            match self.holds(part) {
                Some(found) if found == value => return Some(true),
                Some(_) => {}
                None => answer = None,
            }
        }
        answer
    }

    /// The newest one, or the viewer's. `None` if that node has had none yet.
    pub(super) fn config(&self, viewer: Option<NodeId>) -> Option<Config> {
        let state = &self.trace.state;
        let mut config = viewer.map_or(state.config, |viewer| state[viewer].config);
        // For servers, the member list decides who is a voter. It may list as a voter a node that
        // is a learner to Raft.
        if !config.learners.is_empty()
            && let Some(viewer) = viewer.or_else(|| state.reference_member())
            && let Some(server) = state.server(viewer)
        {
            let listed = server.members.iter().filter(|member| !member.is_learner);
            let voters = config.learners & listed.filter_map(|member| member.node).collect();
            (config.voters, config.learners) = (config.voters | voters, config.learners - voters);
        }
        (viewer.is_none() || !config.members().is_empty()).then_some(config)
    }

    /// `None` unless the viewer, or by default the leader, leads and has reported on this member.
    pub(super) fn progress(&self, member: NodeId, viewer: Option<NodeId>) -> Option<Progress> {
        let state = &self.trace.state;
        let leader = &state[viewer.or_else(|| state.leader())?];
        let is_tracked = leader.is_leader() && leader.config.members().contains(member);
        Some(leader.progress_of(member)).filter(|progress| is_tracked && progress.next > 0)
    }

    fn is(&self, id: NodeId, what: NodeIs, config: &Config) -> bool {
        let state = &self.trace.state;
        let has_role = |role: Role| state[id].is_running() && state[id].raft_state.role == role;
        match what {
            NodeIs::Leader => has_role(Role::Leader),
            NodeIs::Follower => has_role(Role::Follower),
            NodeIs::Candidate => has_role(Role::Candidate),
            NodeIs::PreCandidate => has_role(Role::PreCandidate),
            NodeIs::Voter => config.all_voters().contains(id),
            NodeIs::Learner => config.learners.contains(id),
            NodeIs::Up => state.on_same_host(id).iter().any(|node| state[node].is_running()),
            NodeIs::Down => !self.is(id, NodeIs::Up, config),
            NodeIs::Panicked => state[id].status == ProcessStatus::Panicked,
        }
    }

    pub(super) fn voter_with_quorum(&self) -> Option<NodeId> {
        let state = &self.trace.state;
        state.awake().iter().find(|&node| {
            let config = &state[node].config;
            config.all_voters().contains(node) && config.is_quorum(state.reachable(node))
        })
    }

    pub fn count(&self, node: &NodeRef, counter: Counter, viewer: Option<NodeId>) -> Option<u64> {
        let id = self.look_up(node)?;
        let node = &self.trace.state[id];
        Some(u64::from(match counter {
            Counter::Term => node.raft_state.term,
            Counter::Commit => node.commit,
            Counter::Applied => node.applied,
            Counter::LastIndex => node.log.last.index,
            Counter::Matched => self.progress(id, viewer)?.matched,
            Counter::Next => self.progress(id, viewer)?.next,
        }))
    }

    fn operand(&self, operand: &Operand, viewer: Option<NodeId>) -> Option<u64> {
        match operand {
            Operand::Number(number) => Some(*number),
            Operand::Of(node, counter) => self.count(node, *counter, viewer),
        }
    }

    /// Of the entries that no snapshot has replaced.
    pub(super) fn terms(&self, node: NodeId) -> impl Iterator<Item = u64> {
        let (log, logs) = (self.trace.state[node].log, &self.trace.logs);
        (log.compacted + 1..=log.last.index)
            .map(move |index| logs.term(logs.ancestor(log.last, index)).into())
    }

    pub(super) fn last_client(&self) -> Option<(&Command, &CommandEnding)> {
        let command = self.trace.commands.iter().rfind(|command| !command.is_server)?;
        Some((command, command.ending.as_ref()?))
    }

    pub(super) fn has_logged(&self, node: NodeId, text: &str) -> bool {
        let node = self.trace.state.latest_process(node);
        let mut searches = self.searches.0.borrow_mut();
        let (searched, found) = searches.entry((node, text.to_owned())).or_default();
        let mut unseen =
            self.trace.log_lines.iter().rev().take_while(|line| line.cursor > *searched);
        if let Some(line) = unseen.find(|line| line.node == node && line.text.contains(text)) {
            *found = line.cursor;
        }
        *searched = self.trace.state.cursor;
        *found > self.trace.state[node].started
    }

    /// How many items each look at a condition goes through.
    pub(super) fn cost(&self, condition: &Condition) -> usize {
        let state = &self.trace.state;
        match condition {
            Condition::Logged(_, text) | Condition::Output(text) | Condition::Value(text) => {
                text.len() / BYTES_PER_ITEM
            }
            Condition::Log(_, terms) => 8 * terms.len() / BYTES_PER_ITEM,
            Condition::Voters(nodes) | Condition::Group(_, nodes) => nodes.len(),
            Condition::Messages(count, ..) if count.stage == Some(Stage::Sent) => {
                let ends =
                    |end: &Option<NodeRef>| if end.is_some() { 1 } else { state.nodes.len() };
                ends(&count.filter.from) * ends(&count.filter.to)
            }
            Condition::Messages(..) => state.flights.len() / 4,
            Condition::Not(condition) | Condition::On(condition, _) => self.cost(condition),
            Condition::All(parts) | Condition::Any(parts) => {
                parts.iter().map(|part| PART_ITEMS + self.cost(part)).sum()
            }
            _ => 0,
        }
    }
}

pub(super) fn members_of(group: Group, config: &Config) -> NodeSet {
    match group {
        Group::Incoming => config.voters,
        Group::Outgoing => config.outgoing,
        Group::Learners => config.learners,
    }
}

pub(super) fn state_of(progress: Progress) -> ProgressState {
    match progress.flow {
        Flow::Probe => ProgressState::Probe,
        Flow::Replicate => ProgressState::Replicate,
        Flow::Snapshot => ProgressState::Snapshot,
    }
}
