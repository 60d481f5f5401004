//! Tells a learner why a challenge's check has failed, without the words of the scenario language.

use crate::run::Run;
use crate::scenario::{
    Comparison, Condition, Counter, NodeIs, NodeRef, Operand, Reply, Request, Statement,
    ViolationKind,
};
use crate::trace::{CallResult, listed};

/// What should be so and what is, for a run that has stopped at an `expect` or a `wait until`.
pub(super) fn explain(run: &Run) -> Option<String> {
    let (failed, before) = run.scenario.steps[..run.marks.len()].split_last()?;
    let (condition, deadline) = match &failed.statement {
        Statement::Expect(condition) => (condition, String::new()),
        Statement::WaitUntil { condition, within } => (condition, format!(" within {within}")),
        _ => return None,
    };
    let request = before.iter().rev().find_map(|step| describe_request(&step.statement));
    let wording = Wording { run, request: request.unwrap_or_else(|| "the last request".into()) };
    let (goal, fact) = (wording.goal(condition, true), wording.fact(condition));
    Some(format!("The check expects {goal}{deadline}, but {}.", fact.trim_end_matches('.')))
}

/// A check's own client call, which the learner has not seen.
fn describe_request(statement: &Statement) -> Option<String> {
    match statement {
        Statement::Client { background: true, .. } => None,
        Statement::Client { request, via, .. } => {
            let what = match request {
                Request::Put { .. } => "a write".to_owned(),
                Request::Get { key, local: false } => format!("a read of {key}"),
                Request::Get { key, local: true } => format!("a local read of {key}"),
                _ => "a membership change".to_owned(),
            };
            Some(what + &via.as_ref().map(|node| format!(" at {node}")).unwrap_or_default())
        }
        _ => statement.is_command().then(|| format!("`{statement}`")),
    }
}

struct Wording<'a> {
    run: &'a Run,
    request: String,
}

impl Wording<'_> {
    fn name(&self, node: &NodeRef) -> String {
        let written = node.to_string();
        match node {
            NodeRef::Leader => "the leader".to_owned(),
            _ if let Some(name) = self.run.name_of(&written) => name.to_owned(),
            NodeRef::Follower(rank) => format!("running follower number {rank}"),
            _ => written,
        }
    }

    fn counter(&self, node: &NodeRef, counter: Counter) -> String {
        let noun = match counter {
            Counter::Term => "term",
            Counter::Commit => "commit index",
            Counter::Applied => "applied index",
            Counter::LastIndex => "last index",
            Counter::Matched => "match index",
            Counter::Next => "next index",
        };
        format!("{}'s {noun}", self.name(node))
    }

    fn operand(&self, operand: &Operand) -> String {
        match operand {
            Operand::Number(number) => number.to_string(),
            Operand::Of(node, counter) => self.counter(node, *counter),
        }
    }

    /// Completes "The check expects …". With `is_wanted` false, it is the opposite.
    fn goal(&self, condition: &Condition, is_wanted: bool) -> String {
        let parts = |parts: &[Condition], word: &str| {
            parts.iter().map(|part| self.goal(part, is_wanted)).collect::<Vec<_>>().join(word)
        };
        let request = || self.request.clone();
        let (subject, predicate) = match condition {
            Condition::Not(inner) => return self.goal(inner, !is_wanted),
            Condition::NoLeader => return self.goal(&Condition::Leader, !is_wanted),
            Condition::All(all) => return parts(all, " and "),
            Condition::Any(any) => return parts(any, " or "),
            Condition::Leader => ("the cluster".into(), "have a leader".into()),
            Condition::Settled => {
                ("every running member".into(), "catch up with one leader".into())
            }
            Condition::Quiet => ("every message and sync".into(), "finish".into()),
            Condition::Quorum => ("a majority".into(), "be in contact".into()),
            Condition::Is(node, role) => (self.name(node), role_predicate(*role)),
            Condition::Same(first, second) => {
                (self.name(first), format!("be {}", self.name(second)))
            }
            Condition::Different(first, second) => {
                (self.name(first), format!("be a node other than {}", self.name(second)))
            }
            Condition::Compare(node, counter, comparison, operand) => (
                self.counter(node, *counter),
                format!("be {}{}", relation(*comparison), self.operand(operand)),
            ),
            Condition::Members(comparison, operand) => (
                "the cluster".into(),
                format!("have {}{} members", relation(*comparison), self.operand(operand)),
            ),
            Condition::Voters(nodes) => (
                "the voters".into(),
                format!("be {}", listed(nodes.iter().map(|it| self.name(it)))),
            ),
            Condition::Group(_, nodes) if nodes.is_empty() => {
                ("every member".into(), "be a voter".into())
            }
            Condition::Reply(reply) => (request(), reply_predicate(*reply).into()),
            Condition::Value(value) => (request(), format!("return {value}")),
            Condition::NoValue => (request(), "find no value".into()),
            Condition::Exit(0) => (request(), "succeed".into()),
            Condition::Exit(code) => (request(), format!("exit with {code}")),
            Condition::Output(text) => (request(), format!("print “{}”", with_names(text))),
            Condition::Logged(node, text) => {
                (self.name(node), format!("log “{}”", with_names(text)))
            }
            Condition::Violation(kind) => (promise(*kind).into(), "be broken".into()),
            _ => (format!("`{condition}`"), "hold".into()),
        };
        format!("{subject} {}to {predicate}", if is_wanted { "" } else { "not " })
    }

    fn fact(&self, condition: &Condition) -> String {
        let run = self.run;
        let is_vacant = |node: &NodeRef| {
            !matches!(node, NodeRef::Name(_)) && run.name_of(&node.to_string()).is_none()
        };
        match condition {
            Condition::Not(inner) => self.fact(inner),
            Condition::All(parts) | Condition::Any(parts) => {
                let unmet = parts.iter().filter(|part| run.holds(part) != Some(true));
                let mut facts: Vec<String> = unmet.map(|part| self.fact(part)).collect();
                facts.dedup();
                listed(facts)
            }
            _ if condition.nodes().iter().any(is_vacant) => match run.trace.state.leader() {
                Some(_) => "too few members are running".to_owned(),
                None => "there is no leader".to_owned(),
            },
            Condition::Different(NodeRef::Leader, node) => format!("{} leads", self.name(node)),
            Condition::Compare(node, counter, _, operand)
                if let Some(count) = run.count(node, *counter, None) =>
            {
                match operand {
                    Operand::Of(other, its) if let Some(other) = run.count(other, *its, None) => {
                        format!("they are {count} and {other}")
                    }
                    _ => format!("it is {count}"),
                }
            }
            Condition::Reply(_) | Condition::Value(_) | Condition::NoValue
                if let Some(answer) = run.last_answer() =>
            {
                self.answer(answer)
            }
            Condition::Is(_, NodeIs::Voter | NodeIs::Learner) => {
                if run.holds(condition) == Some(true) { "it is" } else { "it is not" }.to_owned()
            }
            Condition::Logged(..) if run.holds(condition) == Some(true) => "it has".to_owned(),
            Condition::Logged(..) => "it has not".to_owned(),
            Condition::Violation(_) => {
                let broken = run.checkers.violations.iter().map(|found| promise(found.kind));
                match broken.len() {
                    0 => "every promise has been kept".to_owned(),
                    _ => format!("what has been broken is {}", listed(broken)),
                }
            }
            _ => run.found(condition),
        }
    }

    fn answer(&self, answer: CallResult) -> String {
        match answer {
            CallResult::Done => "it succeeded".to_owned(),
            CallResult::Read(Some(value)) => {
                format!("it returned {}", self.run.trace.calls.value(value))
            }
            CallResult::Read(None) => "it found no value".to_owned(),
            CallResult::Refused(_) => "it was refused".to_owned(),
            CallResult::TimedOut => "it timed out".to_owned(),
            _ => "it failed".to_owned(),
        }
    }
}

fn role_predicate(role: NodeIs) -> String {
    match role {
        NodeIs::Leader => "be the leader".to_owned(),
        NodeIs::Up => "be running".to_owned(),
        NodeIs::Down => "be down".to_owned(),
        NodeIs::Panicked => "have panicked".to_owned(),
        _ => format!("be a {role}"),
    }
}

fn reply_predicate(reply: Reply) -> &'static str {
    match reply {
        Reply::Ok => "succeed",
        Reply::Refused => "be refused",
        Reply::TimedOut => "time out",
        Reply::Failed => "fail",
    }
}

fn relation(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::Equal => "",
        Comparison::Unequal => "other than ",
        Comparison::Less => "less than ",
        Comparison::AtMost => "at most ",
        Comparison::More => "more than ",
        Comparison::AtLeast => "at least ",
    }
}

/// As the paper names it.
pub(super) fn promise(kind: ViolationKind) -> &'static str {
    match kind {
        ViolationKind::ElectionSafety => "Election Safety",
        ViolationKind::LogMatching => "Log Matching",
        ViolationKind::LeaderCompleteness => "Leader Completeness",
        ViolationKind::StateMachineSafety => "State Machine Safety",
        ViolationKind::Durability => "durability",
        ViolationKind::Linearizability => "linearizability",
    }
}

/// With a member's name where the text has `@NAME.id`.
fn with_names(text: &str) -> String {
    let words = text.split(' ').map(|word| {
        word.strip_prefix('@').and_then(|word| word.strip_suffix(".id")).unwrap_or(word)
    });
    words.collect::<Vec<_>>().join(" ")
}
