//! Evaluates what `expect` and `wait until` ask, and says what was found when it does not hold.

use super::{Failure, FailureKind, Run};
use crate::Ability;
use crate::scenario::CommandLine;
use crate::scenario::{Condition, Counter, NodeIs, NodeRef, Operand, Reply, Statement, Time};
use crate::story;
use crate::trace::{CallResult, Cursor, NodeId, NodeSet, ProcessStatus, Role, listed};
use crate::trace::{Command, CommandEnding};
use crate::world::StatementError;
use std::cell::RefCell;
use std::collections::BTreeMap;

/// For each node and text: how far its log has been searched, and the latest match.
#[derive(Default)]
pub(super) struct LogSearches(RefCell<BTreeMap<(NodeId, String), (Cursor, Cursor)>>);

impl Run {
    pub(super) fn expect(&mut self, condition: &Condition) -> Result<(), StatementError> {
        for node in condition.nodes() {
            self.node(node)?;
        }
        match self.accepts(condition) {
            true => Ok(()),
            false => Err(format!("expected `{condition}`, but {}", self.found(condition)).into()),
        }
    }

    /// Checks the current `wait until`, and otherwise takes a step. True once it is over.
    pub(super) fn poll(&mut self, deadline: Time) -> Result<bool, Failure> {
        let Statement::WaitUntil { condition, within } =
            &self.scenario.steps[self.marks.len() - 1].statement
        else {
            return Ok(true);
        };
        let is_due = |next: Time| next <= deadline;
        if self.holds(condition) == Some(true) {
            return Ok(self.accepts(&condition.clone()));
        } else if self.now() >= deadline && !self.next_time().is_some_and(is_due) {
            let message =
                format!("`{condition}` did not hold within {within}: {}", self.found(condition));
            return Err(self.failure(FailureKind::Statement, &message));
        }
        self.world.charge(length(condition) / super::meter::BYTES_PER_ITEM);
        self.step_until(deadline);
        Ok(false)
    }

    /// Whether it holds. If so, a violation or a panic that it names no longer fails the run.
    fn accepts(&mut self, condition: &Condition) -> bool {
        let holds = self.holds(condition) == Some(true);
        match condition {
            Condition::Violation(kind) if holds => self.surprises.expect_violation(*kind),
            Condition::Is(node, NodeIs::Panicked) | Condition::Exited(node, _) if holds => {
                let latest = self.look_up(node).map(|node| self.trace.state.latest_process(node));
                latest.into_iter().for_each(|node| self.surprises.expect_panic(node));
            }
            _ => {}
        }
        holds
    }

    /// `None` while a role that it names is vacant, which not even `not` makes true.
    pub fn holds(&self, condition: &Condition) -> Option<bool> {
        let state = &self.trace.state;
        let outcome = || {
            self.awaited.and_then(|call| self.trace.calls[call].answer).map(|(_, outcome)| outcome)
        };
        Some(match condition {
            Condition::Leader => state.leader().is_some(),
            Condition::NoLeader => state.leader().is_none(),
            Condition::Settled => state.is_settled(&self.trace.logs),
            Condition::Quiet => self.world.is_quiet(),
            Condition::Quorum => self.voter_with_quorum().is_some(),
            Condition::Is(node, role) => self.is(self.look_up(node)?, *role),
            Condition::Same(first, second) => self.look_up(first)? == self.look_up(second)?,
            Condition::Different(first, second) => self.look_up(first)? != self.look_up(second)?,
            Condition::Compare(node, counter, comparison, operand) => {
                comparison.holds(self.count(node, *counter)?, self.operand(operand)?)
            }
            Condition::Log(node, terms) => {
                self.terms(self.look_up(node)?).eq(terms.iter().copied())
            }
            Condition::Voters(nodes) => {
                let named: Option<NodeSet> = nodes.iter().map(|node| self.look_up(node)).collect();
                state.config.all_voters() == named?
            }
            Condition::Members(comparison, operand) => {
                comparison.holds(state.config.members().len() as u64, self.operand(operand)?)
            }
            Condition::Reply(reply) => matches!(
                (reply, outcome()),
                (Reply::Ok, Some(CallResult::Done | CallResult::Read(_)))
                    | (Reply::Refused | Reply::Failed, Some(CallResult::Refused(_)))
                    | (Reply::TimedOut | Reply::Failed, Some(CallResult::TimedOut))
            ),
            Condition::Value(text) => {
                matches!(outcome(), Some(CallResult::Read(Some(value))) if self.trace.calls.value(value) == *text)
            }
            Condition::NoValue => outcome() == Some(CallResult::Read(None)),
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
                latest.and_then(|etcd| etcd.exit_code).map(u64::from) == Some(*code)
            }
            Condition::Not(condition) => !self.holds(condition)?,
        })
    }

    fn is(&self, id: NodeId, what: NodeIs) -> bool {
        let state = &self.trace.state;
        let has_role = |role: Role| state[id].is_running() && state[id].raft_state.role == role;
        match what {
            NodeIs::Leader => has_role(Role::Leader),
            NodeIs::Follower => has_role(Role::Follower),
            NodeIs::Candidate => has_role(Role::Candidate),
            NodeIs::PreCandidate => has_role(Role::PreCandidate),
            NodeIs::Voter => state.config.all_voters().contains(id),
            NodeIs::Learner => state.config.learners.contains(id),
            NodeIs::Up => state.on_same_host(id).iter().any(|node| state[node].is_running()),
            NodeIs::Down => !self.is(id, NodeIs::Up),
            NodeIs::Panicked => state[id].status == ProcessStatus::Panicked,
        }
    }

    fn voter_with_quorum(&self) -> Option<NodeId> {
        let state = &self.trace.state;
        state.awake().iter().find(|&node| {
            let config = &state[node].config;
            config.all_voters().contains(node) && config.is_quorum(state.reachable(node))
        })
    }

    fn count(&self, node: &NodeRef, counter: Counter) -> Option<u64> {
        let node = &self.trace.state[self.look_up(node)?];
        Some(u64::from(match counter {
            Counter::Term => node.raft_state.term,
            Counter::Commit => node.commit,
            Counter::Applied => node.applied,
            Counter::LastIndex => node.log.last.index,
        }))
    }

    fn operand(&self, operand: &Operand) -> Option<u64> {
        match operand {
            Operand::Number(number) => Some(*number),
            Operand::Of(node, counter) => self.count(node, *counter),
        }
    }

    /// Of the entries that no snapshot has replaced.
    fn terms(&self, node: NodeId) -> impl Iterator<Item = u64> {
        let (log, logs) = (self.trace.state[node].log, &self.trace.logs);
        (log.compacted + 1..=log.last.index)
            .map(move |index| logs.term(logs.ancestor(log.last, index)).into())
    }

    fn last_client(&self) -> Option<(&Command, &CommandEnding)> {
        let command = self.trace.commands.iter().rfind(|command| !command.is_server)?;
        Some((command, command.ending.as_ref()?))
    }

    fn has_logged(&self, node: NodeId, text: &str) -> bool {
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

    /// What is so, in the terms that the condition asks about.
    fn found(&self, condition: &Condition) -> String {
        const TERMS_SHOWN: usize = 40;
        let (trace, state) = (&self.trace, &self.trace.state);
        if let Some(vacant) =
            condition.nodes().into_iter().find(|node| self.look_up(node).is_none())
        {
            return format!("no node is {vacant}");
        }
        if let Condition::Logged(_, text) | Condition::Output(text) = condition
            && let Err(unknown) = self.expand(text)
        {
            return unknown.to_string();
        }
        let id = |node: &NodeRef| self.look_up(node).unwrap_or(NodeId(0));
        let name = |node: &NodeRef| trace.name(id(node));
        let counted = |node: &NodeRef, counter: Counter| {
            format!("{}'s {counter} is {}", name(node), self.count(node, counter).unwrap_or(0))
        };
        match condition {
            Condition::Not(condition) => self.found(condition),
            // The status cannot say what is amiss with a host whose rules are not known.
            Condition::Settled
                if trace.settings.behavior.is_none()
                    && let Some(leader) = state.leader()
                    && let Some(member) = state.lagging(leader, &trace.logs).next() =>
            {
                let told = |id: NodeId| {
                    let (node, standing) = (&state[id], story::standing(state, id));
                    let (name, applied, last) = (trace.name(id), node.applied, node.log.last.index);
                    format!("{name} is {standing}, and has applied {applied} of {last} entries")
                };
                let lag =
                    if member == leader { String::new() } else { format!("; {}", told(member)) };
                told(leader) + &lag
            }
            Condition::Leader | Condition::NoLeader | Condition::Settled => {
                self.status().to_string().trim_end_matches('.').to_owned()
            }
            Condition::Quiet => format!("{} messages are under way", state.flights.len()),
            Condition::Quorum => match self.voter_with_quorum() {
                Some(voter) => format!(
                    "{} reaches {}, which is a majority",
                    trace.name(voter),
                    trace.names(state.reachable(voter) & state[voter].config.all_voters())
                ),
                None => "no running voter reaches a majority".to_owned(),
            },
            Condition::Is(node, _) => {
                format!("{} is {}", name(node), story::standing(state, id(node)))
            }
            Condition::Same(first, second) | Condition::Different(first, second) => {
                format!("they are {} and {}", name(first), name(second))
            }
            Condition::Compare(node, counter, _, Operand::Of(other, its)) => {
                format!("{} and {}", counted(node, *counter), counted(other, *its))
            }
            Condition::Compare(node, counter, ..) => counted(node, *counter),
            Condition::Log(node, _) => {
                let terms = self.terms(id(node)).take(TERMS_SHOWN).map(|term| format!(" {term}"));
                format!(
                    "the terms of {}'s log are [{}]",
                    name(node),
                    terms.collect::<String>().trim()
                )
            }
            Condition::Voters(_) => {
                format!("the voters are {}", trace.names(state.config.all_voters()))
            }
            Condition::Members(..) => {
                format!("the members are {}", trace.names(state.config.members()))
            }
            Condition::Reply(_) | Condition::Value(_) | Condition::NoValue => match self.awaited {
                Some(call) => {
                    let outcome = trace.outcome_label(trace.calls[call].outcome_at(state.cursor));
                    format!("the last answer was “{} {outcome}”", trace.call_label(call))
                }
                None => "no client command has been waited for".to_owned(),
            },
            Condition::Logged(node, text) => {
                let has = if self.has_logged(id(node), text) { "has" } else { "has no" };
                format!("{}'s log {has} such line since it started", name(node))
            }
            Condition::Violation(_) if self.checkers.violations.is_empty() => {
                "no checker has reported anything".to_owned()
            }
            Condition::Violation(_) => {
                let kinds = self.checkers.violations.iter().map(|found| found.kind.to_string());
                format!("the checkers reported {}", listed(kinds))
            }
            Condition::Exit(_) | Condition::Output(_) | Condition::Exited(..)
                if let Some(reason) = trace.settings.host.why_unable(Ability::Commands) =>
            {
                reason
            }
            Condition::Exit(_) | Condition::Output(_) => match self.last_client() {
                Some((command, client)) => format!(
                    "{} exited with {} and printed:\n{}",
                    CommandLine::new(&command.words).program,
                    client.code,
                    client.output.trim_end()
                ),
                None => "no client has run at a prompt".to_owned(),
            },
            Condition::Exited(node, _) => {
                let latest = state.latest_process(id(node));
                match state
                    .server(latest)
                    .and_then(|etcd| Some((etcd.exit_code?, etcd.last_words.as_deref())))
                {
                    Some((code, words)) => format!(
                        "{} exited with {code}: {}",
                        name(node),
                        words.unwrap_or("it logged no reason")
                    ),
                    None => format!("{} is {}", name(node), state[latest].status.word()),
                }
            }
        }
    }
}

/// The bytes that each look at a condition goes through.
fn length(condition: &Condition) -> usize {
    match condition {
        Condition::Logged(_, text) | Condition::Output(text) | Condition::Value(text) => text.len(),
        Condition::Log(_, terms) => 8 * terms.len(),
        Condition::Voters(nodes) => 64 * nodes.len(),
        Condition::Not(condition) => length(condition),
        _ => 0,
    }
}
