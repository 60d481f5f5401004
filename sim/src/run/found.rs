//! Says what is so, when a condition does not hold.

use super::Run;
use super::conditions::{members_of, state_of};
use crate::scenario::{CommandLine, Condition, Counter, Group, NodeIs, NodeRef, Operand, Stage};
use crate::trace::{NodeId, NodeSet, listed};
use crate::{Ability, story};

impl Run {
    /// What is so, in the terms that the condition asks about.
    pub fn found(&self, condition: &Condition) -> String {
        let (Condition::All(parts) | Condition::Any(parts)) = condition else {
            return self.found_on(condition, None);
        };
        let mut facts: Vec<String> = Vec::new();
        for part in parts.iter().filter(|part| self.holds(part) != Some(true)) {
            let fact = self.found(part);
            if !facts.contains(&fact) {
                facts.push(fact);
            }
        }
        facts.join("; ")
    }

    fn found_of_progress(&self, member: NodeId, viewer: Option<NodeId>) -> String {
        let (trace, name) = (&self.trace, self.trace.name(member));
        let Some(id) = viewer.or(trace.state.leader()) else {
            return format!("no node leads, so none tracks {name}");
        };
        let leader = trace.name(id);
        match self.progress(member, viewer) {
            Some(progress) => format!(
                "{leader} has {name} in the state {}, with matched {} and next {}",
                state_of(progress),
                progress.matched,
                progress.next
            ),
            None if trace.state[id].is_leader() => {
                format!("{leader} reports no progress of {name}")
            }
            None => format!("{leader} does not lead, so it tracks nobody"),
        }
    }

    /// `viewer` is the node after `on`.
    fn found_on(&self, condition: &Condition, viewer: Option<NodeId>) -> String {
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
            if counter.is_progress() {
                return self.found_of_progress(id(node), viewer);
            }
            let count = self.count(node, counter, viewer).unwrap_or(0);
            format!("{}'s {counter} is {count}", name(node))
        };
        let config = self.config(viewer).unwrap_or_default();
        let are = |group: &str, nodes: NodeSet| {
            let place = viewer.map(|node| format!(" on {}", trace.name(node))).unwrap_or_default();
            if config.members().is_empty() && viewer.is_some() {
                format!("there is no configuration{place} yet")
            } else if nodes.is_empty() {
                format!("there are no {group}{place}")
            } else {
                format!("the {group}{place} are {}", trace.names(nodes))
            }
        };
        match condition {
            Condition::Not(condition) => self.found(condition),
            Condition::All(_) | Condition::Any(_) => self.found(condition),
            Condition::On(condition, node) => self.found_on(condition, Some(id(node))),
            Condition::Progress(node, _) => self.found_of_progress(id(node), viewer),
            Condition::Messages(count, _, operand) => {
                let number = self.count_messages(count).unwrap_or(0);
                let stage = match count.stage {
                    None => "under way",
                    Some(Stage::InFlight) => "in flight",
                    Some(Stage::Held) => "held",
                    Some(Stage::Sent) => "sent so far",
                };
                let mut fact = format!("the number of such messages {stage} is {number}");
                if let Operand::Of(node, counter) = operand {
                    fact += &format!(" and {}", counted(node, *counter));
                }
                fact
            }
            Condition::Is(_, NodeIs::Voter) if viewer.is_some() => {
                are("voters", config.all_voters())
            }
            Condition::Is(..) if viewer.is_some() => are("learners", config.learners),
            Condition::Joint => are("outgoing voters", config.outgoing),
            Condition::Group(Group::Learners, _) => are("learners", config.learners),
            Condition::Group(half, _) => are(&format!("{half} voters"), members_of(*half, &config)),
            // Without a forecast, the status cannot say why the cluster is not settled, so name a
            // member that lags.
            Condition::Settled
                if trace.why_no_forecast(state).is_some()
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
            Condition::Leader | Condition::Settled
                if trace.settings.behavior.is_none() && state.leader().is_none() =>
            {
                "no node is leader".to_owned()
            }
            Condition::Leader | Condition::NoLeader | Condition::Settled => {
                let status = self.status().to_string();
                let status = status.trim_end_matches('.');
                match status.strip_prefix("No leader") {
                    Some(rest) => format!("there is no leader{rest}"),
                    None => status.to_owned(),
                }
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
            Condition::Same(first, second) | Condition::Different(first, second)
                if id(first) == id(second) =>
            {
                format!("both are {}", name(first))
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
            Condition::Voters(_) => are("voters", config.all_voters()),
            Condition::Members(..) => are("members", config.members()),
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
                    match command.text {
                        Some(_) => "the line".to_owned(),
                        None => CommandLine::new(&command.words).program,
                    },
                    client.code,
                    client.output.trim_end()
                ),
                None => "no client has run at a prompt".to_owned(),
            },
            Condition::Exited(node, _) => {
                let latest = state.latest_process(id(node));
                match state
                    .server(latest)
                    .and_then(|server| Some((server.exit_code?, server.last_words.as_deref())))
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
