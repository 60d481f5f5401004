//! Finds the lines of a scenario that run, but hardly do what their author meant.

use super::reader::{LEARNER, Names, Reader};
use super::words::{self, Word};
use super::{
    Dialect, Header, NodeRef, Quoted, Request, Scenario, Setting, Statement, Step, Teaching, shell,
};
use crate::Ability;
use std::fmt;

/// A line that is valid, but hardly does what its author meant. It changes nothing in the run.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Warning {
    /// Counted from 1.
    pub line: usize,
    /// What the line does, and often what to write instead.
    pub message: String,
}

impl Warning {
    #[doc(hidden)]
    pub fn new(line: usize, message: &str) -> Warning {
        Warning { line, message: message.to_owned() }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}.", self.line, self.message)
    }
}

/// In the order of their lines. A text that is no valid scenario has an error instead.
pub fn warnings(text: &str, dialect: Dialect) -> Vec<Warning> {
    let (Ok(scenario), Ok(lines)) = (Scenario::parse(text, dialect), words::split(text)) else {
        return Vec::new();
    };
    let doubts = Doubts::of(&scenario);
    let is_first_round = |step: &&Step| step.rounds.iter().all(|round| round.number == 1);
    let mut steps = scenario.steps.iter().filter(is_first_round).peekable();
    let mut warnings = Vec::new();
    for words in &lines {
        let line = words[0].line;
        let doubt = if let Some(step) = steps.next_if(|step| step.line == line) {
            (doubts.doubt_statement(step.statement.action(), words))
                .or_else(|| doubt_measure(&step.statement))
        } else {
            doubts.doubt_header_line(words)
        };
        warnings.extend(doubt.map(|message| Warning { line, message }));
        warnings.extend(words.iter().find_map(doubt_spelling));
    }
    warnings
}

impl Statement {
    /// The statement itself or, for a `check`, a `solution` or a `measure`, the one that it holds.
    pub fn action(&self) -> &Statement {
        match self {
            Statement::Teach(Teaching::Check(inner) | Teaching::Solution(inner)) => inner,
            _ => self.unmeasured(),
        }
    }
}

fn added(statement: &Statement) -> impl Iterator<Item = &NodeRef> {
    let lists: [&[NodeRef]; 2] = match statement {
        Statement::Client { request: Request::Add { node, .. }, .. } => {
            [std::slice::from_ref(node), &[]]
        }
        Statement::Client { request: Request::Change { add, learners, .. }, .. } => [add, learners],
        _ => [&[], &[]],
    };
    lists.into_iter().flatten()
}

fn is_learner(node: &NodeRef) -> bool {
    matches!(node, NodeRef::Name(name) if name == LEARNER)
}

fn doubt_measure(statement: &Statement) -> Option<String> {
    let doubt = "this always measures 0s, because the statement does not wait for its effect. \
                 Measure a `wait until` after it";
    (matches!(statement, Statement::Measure { .. }) && !statement.takes_time())
        .then(|| doubt.to_owned())
}

fn doubt_spelling(word: &Word) -> Option<Warning> {
    let message = if word.is_garbled() {
        "`\u{fffd}` stands where the file had bytes that are not UTF-8. Type those characters again"
    } else if word.has_curly_quote() {
        "curly quotes do not quote, so they become part of the text. Use straight ones"
    } else {
        return None;
    };
    Some(Warning::new(word.line, message))
}

/// What decides whether a line has any effect.
struct Doubts<'a> {
    header: &'a Header,
    /// The settings that do not work as written, each with what it does instead, and why.
    doubtful: Vec<(&'a Setting, String)>,
    /// Those that the statements add.
    added: Vec<&'a NodeRef>,
    /// Whether no node is named learner.
    lacks_learner: bool,
}

impl<'a> Doubts<'a> {
    fn of(scenario: &'a Scenario) -> Doubts<'a> {
        let (header, rules) = (&scenario.header, &scenario.header.profile().rules);
        let doubt = |setting| {
            let ignored =
                || Some(format!("does nothing here, because {}", (rules.ignores)(setting)?));
            (rules.doubts)(scenario, setting).map(str::to_owned).or_else(ignored)
        };
        let statements = scenario.steps.iter().map(|step| step.statement.action());
        let added: Vec<&NodeRef> = statements.flat_map(added).collect();
        Doubts {
            header,
            lacks_learner: !added.iter().copied().any(is_learner)
                && header.nodes().all(|it| it != LEARNER),
            doubtful: header.set.iter().filter_map(|it| Some((it, doubt(it)?))).collect(),
            added,
        }
    }

    fn doubt_header_line(&self, words: &[Word]) -> Option<String> {
        let names = Names::of(self.header.dialect);
        let mut reader = Reader::new(words, &names);
        if reader.eat("cluster") {
            // The user can have meant `learner` as a keyword only if the line has a voter and
            // another node besides.
            let voters = Some(&self.header.cluster).filter(|voters| voters.len() > 2)?;
            voters.iter().skip(1).find(|name| name.eq_ignore_ascii_case(LEARNER))?;
            let doubt = "this makes a voter named learner. Learners are written as `cluster 2 \
                         learner c` or `cluster a b add c learner`";
            return Some(doubt.to_owned());
        } else if reader.eat("region") {
            let name = &reader.peek()?.text;
            let region =
                self.header.regions.iter().find(|it| it.name.eq_ignore_ascii_case(name))?;
            let stranger = region.nodes.iter().find(|it| !self.declares(it) && !self.adds(it))?;
            return Some(format!("this scenario has no node named {}", Quoted(stranger)));
        } else if reader.eat("host") {
            reader.remaining().iter().find(|word| word.text.contains('='))?;
            let reason = self.header.profile().why_unable(Ability::Addresses)?;
            return Some(format!("an address does nothing here, because {reason}"));
        }
        let setting = reader.after("set", Setting::read).ok()??;
        let (_, doubt) = self.doubtful.iter().find(|(it, _)| **it == setting)?;
        Some(format!("`{setting}` {doubt}"))
    }

    fn doubt_statement(&self, statement: &Statement, words: &[Word]) -> Option<String> {
        if let Some(doubt) = (self.header.profile().rules.warns)(self.header, statement) {
            return Some(doubt.to_owned());
        }
        match statement {
            Statement::ClockAhead(..) => Some(format!(
                "`clock … ahead` does nothing here, because {}. Raft's timers follow `clock … rate`",
                self.header.profile().why_unable(Ability::WallClock)?
            )),
            Statement::Link { latency: None, loss: None, bandwidth: None, .. } => Some(
                "this `link` does nothing, because it has no `latency`, `loss` or `bandwidth`"
                    .to_owned(),
            ),
            Statement::Command { .. } => {
                let operator = shell::first_operator(words)?;
                Some(format!(
                    "a `$` line has no shell, so `{operator}` becomes part of an argument. For a \
                     shell, write `%` in place of `$`"
                ))
            }
            _ if self.names_missing_learner(statement) => Some(
                "no node named learner is ever added, because in a `change` that word makes the \
                 other nodes learners"
                    .to_owned(),
            ),
            _ => added(statement).find_map(|node| self.doubt_name(node)),
        }
    }

    fn names_missing_learner(&self, statement: &Statement) -> bool {
        self.lacks_learner && statement.clone().nodes_mut().into_iter().any(|node| is_learner(node))
    }

    fn adds(&self, name: &str) -> bool {
        self.added.iter().any(|node| matches!(node, NodeRef::Name(added) if added == name))
    }

    fn declares(&self, name: &str) -> bool {
        self.header.nodes().any(|declared| declared == name)
    }

    /// Any word after `add` names a new node, even one that was meant to describe it.
    fn doubt_name(&self, node: &NodeRef) -> Option<String> {
        const DESCRIPTIONS: [&str; 7] =
            ["learner", "learners", "voter", "voters", "unstarted", "as", "and"];
        let NodeRef::Name(name) = node else { return None };
        let is_odd =
            name.ends_with(',') || DESCRIPTIONS.iter().any(|word| name.eq_ignore_ascii_case(word));
        (is_odd && !self.declares(name)).then(|| format!("this adds a node named {}", Quoted(name)))
    }
}
