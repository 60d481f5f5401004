//! What `expect` and `wait until` can ask.

use super::NodeRef;
use super::reader::{Parsed, Reader};

#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    Leader,
    NoLeader,
    Settled,
    Quiet,
    Quorum,
    Is(NodeRef, NodeIs),
    Same(NodeRef, NodeRef),
    Different(NodeRef, NodeRef),
    Compare(NodeRef, Counter, Comparison, Operand),
    Log(NodeRef, Vec<u64>),
    Voters(Vec<NodeRef>),
    Members(Comparison, Operand),
    Reply(Reply),
    Value(String),
    NoValue,
    Logged(NodeRef, String),
    Violation(ViolationKind),
    Exit(u64),
    Output(String),
    Exited(NodeRef, u64),
    Not(Box<Condition>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    Number(u64),
    Of(NodeRef, Counter),
}

keywords! {
    NodeIs {
        Leader = "leader",
        Follower = "follower",
        Candidate = "candidate",
        PreCandidate = "pre-candidate",
        Voter = "voter",
        Learner = "learner",
        Up = "up",
        Down = "down",
        Panicked = "panicked",
    }
}
keywords! {
    Counter { Term = "term", Commit = "commit", Applied = "applied", LastIndex = "last-index", }
}
keywords! {
    Comparison { Equal = "==", Unequal = "!=", Less = "<", AtMost = "<=", More = ">", AtLeast = ">=", }
}
keywords! { Reply { Ok = "ok", Refused = "refused", TimedOut = "timed-out", Failed = "failed", } }
keywords! {
    ViolationKind {
        ElectionSafety = "election-safety",
        LogMatching = "log-matching",
        LeaderCompleteness = "leader-completeness",
        StateMachineSafety = "state-machine-safety",
        Durability = "durability",
        Linearizability = "linearizability",
    }
}

impl Comparison {
    pub fn holds(self, left: u64, right: u64) -> bool {
        match self {
            Comparison::Equal => left == right,
            Comparison::Unequal => left != right,
            Comparison::Less => left < right,
            Comparison::AtMost => left <= right,
            Comparison::More => left > right,
            Comparison::AtLeast => left >= right,
        }
    }
}

impl Condition {
    /// Every node that it names.
    pub fn nodes(&self) -> Vec<&NodeRef> {
        match self {
            Condition::Same(first, second)
            | Condition::Different(first, second)
            | Condition::Compare(first, _, _, Operand::Of(second, _)) => vec![first, second],
            Condition::Is(node, _)
            | Condition::Compare(node, ..)
            | Condition::Members(_, Operand::Of(node, _))
            | Condition::Log(node, _)
            | Condition::Logged(node, _)
            | Condition::Exited(node, _) => vec![node],
            Condition::Voters(nodes) => nodes.iter().collect(),
            Condition::Not(condition) => condition.nodes(),
            _ => Vec::new(),
        }
    }

    /// The same nodes as [`Condition::nodes`].
    pub(super) fn nodes_mut(&mut self) -> Vec<&mut NodeRef> {
        match self {
            Condition::Same(first, second)
            | Condition::Different(first, second)
            | Condition::Compare(first, _, _, Operand::Of(second, _)) => vec![first, second],
            Condition::Is(node, _)
            | Condition::Compare(node, ..)
            | Condition::Members(_, Operand::Of(node, _))
            | Condition::Log(node, _)
            | Condition::Logged(node, _)
            | Condition::Exited(node, _) => vec![node],
            Condition::Voters(nodes) => nodes.iter_mut().collect(),
            Condition::Not(condition) => condition.nodes_mut(),
            _ => Vec::new(),
        }
    }

    pub(super) fn read(reader: &mut Reader) -> Parsed<Condition> {
        // A loop, not recursion: a line of a million `not`s must not overflow the stack.
        let mut nots = 0_usize;
        while !starts_with_node(reader) && reader.eat("not") {
            nots += 1;
        }
        let not = |condition| Condition::Not(Box::new(condition));
        let plain = Condition::read_plain(reader)?;
        Ok(match nots {
            0 => plain,
            odd if odd % 2 == 1 => not(plain),
            _ => not(not(plain)),
        })
    }

    fn read_plain(reader: &mut Reader) -> Parsed<Condition> {
        if !starts_with_node(reader)
            && let Some(condition) = Condition::read_about_cluster(reader)?
        {
            return Ok(condition);
        }
        let node = (reader.try_node()).ok_or_else(|| reader.expected("a condition"))?;
        Ok(if reader.eat("is") {
            Condition::Is(node, reader.keyword("a role")?)
        } else if reader.eat("==") {
            Condition::Same(node, reader.node()?)
        } else if reader.eat("!=") {
            Condition::Different(node, reader.node()?)
        } else if reader.eat("log") {
            Condition::Log(node, reader.numbers())
        } else if reader.eat("logged") {
            Condition::Logged(node, reader.text("some text in quotes")?)
        } else if reader.eat("exited") {
            Condition::Exited(node, reader.number()?)
        } else {
            let counter = reader.keyword("something about the node")?;
            let comparison = reader.keyword("a comparison")?;
            Condition::Compare(node, counter, comparison, Operand::read(reader)?)
        })
    }

    fn read_about_cluster(reader: &mut Reader) -> Parsed<Option<Condition>> {
        Ok(Some(if reader.eat("leader") {
            Condition::Leader
        } else if reader.eat("no") {
            match reader.eat("leader") {
                true => Condition::NoLeader,
                false if reader.eat("value") => Condition::NoValue,
                false => return Err(reader.expected("`leader` or `value`")),
            }
        } else if reader.eat("settled") {
            Condition::Settled
        } else if reader.eat("quiet") {
            Condition::Quiet
        } else if reader.eat("quorum") {
            Condition::Quorum
        } else if reader.eat("voters") {
            Condition::Voters(reader.nodes()?)
        } else if reader.eat("members") {
            Condition::Members(reader.keyword("a comparison")?, Operand::read(reader)?)
        } else if reader.eat("value") {
            Condition::Value(reader.text("a value")?)
        } else if reader.eat("violation") {
            Condition::Violation(reader.keyword("a kind of violation")?)
        } else if reader.eat("exit") {
            Condition::Exit(reader.number()?)
        } else if reader.eat("output") {
            Condition::Output(reader.text("some text in quotes")?)
        } else {
            return Ok(reader.try_keyword().map(Condition::Reply));
        }))
    }
}

/// Lets a node be called `leader` or `ok`: the word after it tells which is meant.
fn starts_with_node(reader: &Reader) -> bool {
    const AFTER_A_NODE: [&str; 10] =
        ["is", "==", "!=", "log", "logged", "exited", "term", "commit", "applied", "last-index"];
    matches!(reader.remaining(), [first, second, ..]
        if AFTER_A_NODE.iter().any(|word| second.text.eq_ignore_ascii_case(word))
            && reader.names.node(&first.text).is_some())
}

impl Operand {
    fn read(reader: &mut Reader) -> Parsed<Operand> {
        match reader.try_node() {
            Some(node) => Ok(Operand::Of(node, reader.keyword("a counter")?)),
            None => (reader
                .value("a number, or a value such as `n1 commit`", |text| text.parse().ok()))
            .map(Operand::Number),
        }
    }
}
