//! Parses conditions.

use super::grammar::read_filter;
use super::reader::{Parsed, Reader};
use super::{
    Comparison, Condition, Group, Keyword, MessageAction, MessageCount, NodeIs, Operand,
    ProgressState,
};
use crate::limits;

impl Condition {
    /// `not` binds tightest, then `and`, then `or`. With no brackets, reading needs no recursion.
    pub(super) fn read(reader: &mut Reader) -> Parsed<Condition> {
        let (mut alternatives, mut parts) = (Vec::new(), Vec::new());
        for _ in 0..limits::CONDITION_PARTS {
            parts.push(Condition::read_part(reader)?);
            if reader.eat("and") {
                continue;
            }
            alternatives.push(joined(std::mem::take(&mut parts), Condition::All));
            if !reader.eat("or") {
                return Ok(joined(alternatives, Condition::Any));
            }
        }
        Err(reader.refuse(format!("the limit is {} conditions in one", limits::CONDITION_PARTS)))
    }

    fn read_part(reader: &mut Reader) -> Parsed<Condition> {
        // A loop, not recursion: a line of a million `not`s must not overflow the stack.
        let mut nots = 0_usize;
        while !starts_with_node(reader) && reader.eat("not") {
            nots += 1;
        }
        let not = |condition| Condition::Not(Box::new(condition));
        let mut plain = Condition::read_plain(reader)?;
        if plain.depends_on_viewer() && reader.eat("on") {
            plain = Condition::On(Box::new(plain), reader.node()?);
        }
        Ok(match nots {
            0 => plain,
            odd if odd % 2 == 1 => not(plain),
            _ => not(not(plain)),
        })
    }

    fn depends_on_viewer(&self) -> bool {
        match self {
            Condition::Compare(_, counter, _, operand) => {
                counter.is_progress() || matches!(operand, Operand::Of(_, its) if its.is_progress())
            }
            Condition::Is(_, role) => matches!(role, NodeIs::Voter | NodeIs::Learner),
            Condition::Voters(_) | Condition::Members(..) | Condition::Group(..) => true,
            Condition::Joint | Condition::Progress(..) => true,
            _ => false,
        }
    }

    fn read_plain(reader: &mut Reader) -> Parsed<Condition> {
        if !starts_with_node(reader)
            && let Some(condition) = Condition::read_about_cluster(reader)?
        {
            return Ok(condition);
        }
        let Some(node) = reader.try_node() else {
            let mut error = reader.expected("a condition");
            if reader.peek().is_some_and(|word| word.text.starts_with('(')) {
                error.message += "; conditions have no brackets, and `and` binds before `or`";
                error.suggestion = None;
            }
            return Err(error);
        };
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
        } else if reader.eat("progress") {
            Condition::Progress(node, reader.keyword("a state")?)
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
            if reader.eat("leader") {
                Condition::NoLeader
            } else if reader.eat("value") {
                Condition::NoValue
            } else if reader.eat("learners") {
                Condition::Group(Group::Learners, Vec::new())
            } else {
                return Err(reader.expected("`leader`, `value` or `learners`"));
            }
        } else if reader.eat("settled") {
            Condition::Settled
        } else if reader.eat("quiet") {
            Condition::Quiet
        } else if reader.eat("quorum") {
            Condition::Quorum
        } else if reader.eat("voters") {
            Condition::Voters(reader.nodes()?)
        } else if let Some(group) = reader.try_keyword() {
            Condition::Group(group, reader.nodes()?)
        } else if reader.eat("joint") {
            Condition::Joint
        } else if reader.eat("messages") {
            let count = Box::new(MessageCount::read(reader)?);
            Condition::Messages(count, reader.keyword("a comparison")?, Operand::read(reader)?)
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
    let [first, second, rest @ ..] = reader.remaining() else { return false };
    let is_third = |word: &str| rest.first().is_some_and(|third| third.is(word));
    // Older scenarios may use `next`, `matched` or `progress` as a name or a value, as in
    // `value next`. So the word after it must fit too.
    let is_progress = !first.is("voters")
        && if second.is("progress") {
            ProgressState::ALL.iter().any(|state| is_third(state.word()))
        } else {
            (second.is("matched") || second.is("next"))
                && Comparison::ALL.iter().any(|sign| is_third(sign.word()))
        };
    (is_progress || AFTER_A_NODE.iter().any(|word| second.is(word)))
        && reader.names.node(&first.text).is_some()
}

fn joined(mut parts: Vec<Condition>, join: fn(Vec<Condition>) -> Condition) -> Condition {
    if parts.len() == 1 { parts.remove(0) } else { join(parts) }
}

impl MessageCount {
    fn read(reader: &mut Reader) -> Parsed<MessageCount> {
        let stage = reader.try_keyword();
        let is_rejected_first = reader.eat("rejected");
        let filter = read_filter(reader, MessageAction::Release)?;
        reader.ensure(filter.nth.is_none(), "`nth` picks one message, so it cannot be counted")?;
        let only_rejections = is_rejected_first || reader.eat("rejected");
        Ok(MessageCount { stage, filter, only_rejections })
    }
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
