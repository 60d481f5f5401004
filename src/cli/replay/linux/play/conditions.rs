//! Evaluates what `expect` and `wait until` ask.

use super::Run;
use super::clients::Answer;
use super::members::Member;
use crate::cli::replay::linux::host::{HostId, Server};
use crate::cli::replay::linux::stop::{Done, Stop};
use raftlab::scenario::{Condition, Counter, NodeIs, NodeRef, Operand, Reply};

/// Unwraps a value, or returns `Ok(None)`. That means that the condition cannot be evaluated, as
/// when no host has a role that it names.
macro_rules! known {
    ($value:expr) => {
        match $value {
            Some(value) => value,
            None => return Ok(None),
        }
    };
}

impl Run<'_> {
    /// Whether it holds now. If so, a panic that it names no longer fails the replay.
    pub(super) fn accepts(&mut self, condition: &Condition) -> Done<bool> {
        self.read_logs()?;
        let mut named = Vec::new();
        let holds = self.holds(condition, None, &mut named)? == Some(true);
        for host in named.into_iter().filter(|_| holds) {
            if let Some(server) = self.hosts[host].servers.last_mut() {
                server.is_end_expected = true;
            }
        }
        Ok(holds)
    }

    /// Evaluates a condition. `viewer` is the node after `on`. `ended` collects the hosts whose
    /// panic or exit is named by a part that holds.
    fn holds(
        &mut self,
        condition: &Condition,
        viewer: Option<HostId>,
        ended: &mut Vec<HostId>,
    ) -> Done<Option<bool>> {
        Ok(Some(match condition {
            Condition::Leader => self.leader().is_some(),
            Condition::NoLeader => self.leader().is_none(),
            Condition::Settled => self.is_settled()?,
            Condition::Is(node, NodeIs::Panicked) => {
                known!(self.has_ended(node, Server::has_panicked, ended)?)
            }
            Condition::Exited(node, code) => {
                known!(self.has_ended(node, |it| it.code.map(u64::from) == Some(*code), ended)?)
            }
            Condition::Is(node, what) => known!(self.is(node, *what, viewer)?),
            Condition::Same(one, other) | Condition::Different(one, other) => {
                let are_same = known!(self.look_up(one)?) == known!(self.look_up(other)?);
                are_same == matches!(condition, Condition::Same(..))
            }
            Condition::Compare(node, counter, comparison, operand) => comparison
                .holds(known!(self.count(node, *counter)?), known!(self.operand(operand)?)),
            Condition::Voters(nodes) => known!(self.are_exactly(nodes, false, viewer)?),
            Condition::Group(_, nodes) => known!(self.are_exactly(nodes, true, viewer)?),
            Condition::Members(comparison, operand) => {
                let members = known!(self.configuration(viewer)?).len() as u64;
                comparison.holds(members, known!(self.operand(operand)?))
            }
            Condition::Reply(reply) => matches!(
                (reply, &self.calls.answer),
                (Reply::Ok, Some(Answer::Done | Answer::Read(_)))
                    | (Reply::Refused | Reply::Failed, Some(Answer::Refused))
                    | (Reply::TimedOut | Reply::Failed, Some(Answer::TimedOut))
            ),
            Condition::Value(text) => self.calls.answer == Some(Answer::Read(Some(text.clone()))),
            Condition::NoValue => self.calls.answer == Some(Answer::Read(None)),
            Condition::Logged(node, text) => {
                let (host, text) = (known!(self.look_up(node)?), known!(self.try_expand(text)?));
                self.hosts[host].servers.last().is_some_and(|server| server.log.contains(&text))
            }
            Condition::Exit(code) => {
                self.last_command.as_ref().is_some_and(|printed| u64::from(printed.code) == *code)
            }
            Condition::Output(text) => {
                let text = known!(self.try_expand(text)?);
                self.last_command.as_ref().is_some_and(|printed| printed.text().contains(&text))
            }
            Condition::Not(inner) => !known!(self.holds(inner, viewer, &mut Vec::new())?),
            Condition::On(inner, node) => {
                let viewer = known!(self.look_up(node)?);
                known!(self.holds(inner, Some(viewer), ended)?)
            }
            Condition::All(parts) | Condition::Any(parts) => {
                let (decisive, mut found) = (matches!(condition, Condition::Any(_)), Vec::new());
                for part in parts {
                    let mut named = Vec::new();
                    found.push(self.holds(part, viewer, &mut named)?);
                    ended.extend(named.iter().filter(|_| found.last() == Some(&Some(true))));
                }
                if !found.contains(&Some(decisive)) && found.contains(&None) {
                    return Ok(None);
                }
                found.contains(&Some(decisive)) == decisive
            }
            _ => unreachable!("`check` has refused every other condition"),
        }))
    }

    fn has_ended(
        &mut self,
        node: &NodeRef,
        is_so: impl Fn(&Server) -> bool,
        ended: &mut Vec<HostId>,
    ) -> Done<Option<bool>> {
        let host = known!(self.look_up(node)?);
        ended.push(host);
        Ok(Some(self.hosts[host].servers.last().is_some_and(is_so)))
    }

    fn is(&mut self, node: &NodeRef, what: NodeIs, viewer: Option<HostId>) -> Done<Option<bool>> {
        let host = known!(self.look_up(node)?);
        Ok(Some(match what {
            NodeIs::Up => self.hosts[host].running().next().is_some(),
            NodeIs::Down => self.hosts[host].running().next().is_none(),
            NodeIs::Voter | NodeIs::Learner => known!(self.configuration(viewer)?)
                .iter()
                .any(|it| it.host == Some(host) && it.is_learner == (what == NodeIs::Learner)),
            role => self.hosts[host].role() == Some(role),
        }))
    }

    fn configuration(&mut self, viewer: Option<HostId>) -> Done<Option<Vec<Member>>> {
        match viewer {
            Some(viewer) => self.members_on(viewer),
            None => self.members(),
        }
    }

    fn are_exactly(
        &mut self,
        nodes: &[NodeRef],
        are_learners: bool,
        viewer: Option<HostId>,
    ) -> Done<Option<bool>> {
        let mut named = std::collections::BTreeSet::new();
        for node in nodes {
            named.insert(Some(known!(self.look_up(node)?)));
        }
        let members = known!(self.configuration(viewer)?);
        let members = members.iter().filter(|member| member.is_learner == are_learners);
        let mut hosts: Vec<Option<HostId>> = members.map(|member| member.host).collect();
        hosts.sort();
        Ok(Some(hosts.iter().eq(&named)))
    }

    fn count(&mut self, node: &NodeRef, counter: Counter) -> Done<Option<u64>> {
        let host = known!(self.look_up(node)?);
        Ok(match counter {
            Counter::Term => Some(self.hosts[host].term()),
            Counter::Commit => self.status(host)?.map(|status| status.commit),
            _ => self.status(host)?.and_then(|status| status.applied),
        })
    }

    fn operand(&mut self, operand: &Operand) -> Done<Option<u64>> {
        match operand {
            Operand::Number(number) => Ok(Some(*number)),
            Operand::Of(node, counter) => self.count(node, *counter),
        }
    }

    pub(super) fn try_expand(&mut self, text: &str) -> Done<Option<String>> {
        match self.expand(text) {
            Err(Stop::Failed(_)) => Ok(None),
            other => other.map(Some),
        }
    }

    /// Says briefly what was found, for the message of a condition that did not hold.
    pub(super) fn finding(&mut self, condition: &Condition) -> Done<String> {
        if condition.contains(|part| matches!(part, Condition::Exit(_) | Condition::Output(_)))
            && let Some(printed) = &self.last_command
        {
            let text: String = printed.text().trim().chars().take(400).collect();
            return Ok(format!("the command exited with {} and printed {text:?}", printed.code));
        }
        let mut states = Vec::new();
        for host in &self.hosts {
            let state = match (host.role(), host.servers.last().map(|server| server.code)) {
                (Some(role), _) => format!("is {role} in term {}", host.term()),
                (None, Some(Some(code))) => format!("exited with {code}"),
                (None, Some(None)) => "is starting".to_owned(),
                (None, None) => continue,
            };
            states.push(format!("{} {state}", host.name));
        }
        Ok(if states.is_empty() { "etcd has not run".to_owned() } else { states.join(", ") })
    }
}
