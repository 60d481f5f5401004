//! An event as it was read, in whichever format: with its own node's time, and names for nodes.

use crate::scenario::ViolationKind;
use crate::trace::{Index, ProcessStatus, Role, Term};
use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

/// The number of an interned text of the input. Equal texts have equal symbols.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Symbol(u32);

/// The ID of a message or of a call. Most are numbers, and each is used only twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Id {
    Number(u32),
    Text(Symbol),
}

#[derive(Default)]
pub(super) struct Symbols<'a> {
    texts: Vec<Cow<'a, str>>,
    by_text: HashMap<Cow<'a, str>, Symbol>,
}

impl<'a> Symbols<'a> {
    pub fn of(&mut self, text: Cow<'a, str>) -> Symbol {
        *self.by_text.entry(text).or_insert_with_key(|text| {
            self.texts.push(text.clone());
            Symbol(self.texts.len() as u32 - 1)
        })
    }

    pub fn text(&self, symbol: Symbol) -> &str {
        &self.texts[symbol.0 as usize]
    }
}

/// The line that an event was read from.
#[derive(Clone, Copy, Debug)]
pub(super) struct Origin<'a> {
    pub file: u32,
    pub line: u32,
    pub text: &'a str,
}

#[derive(Debug)]
pub(super) struct Event<'a> {
    pub origin: Origin<'a>,
    /// Microseconds, on the clock of its node.
    pub time: i64,
    pub node: Symbol,
    pub act: Act,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Act {
    State {
        role: Role,
        term: Term,
        vote: Option<Symbol>,
        leader: Option<Symbol>,
    },
    Append {
        index: Index,
        term: Term,
        data: Option<Symbol>,
    },
    Truncate {
        last: Index,
    },
    Sync {
        index: Index,
        term: Option<Term>,
    },
    Commit {
        index: Index,
    },
    Apply {
        index: Index,
    },
    Snapshot {
        index: Index,
        term: Term,
    },
    Send {
        id: Id,
        to: Symbol,
        name: Symbol,
        term: Term,
    },
    Receive {
        id: Id,
        from: Option<Symbol>,
    },
    Start,
    Down(ProcessStatus),
    Resume,
    Wipe,
    Cluster(Symbol),
    /// Voters, outgoing voters and learners.
    Members(Box<[Vec<Symbol>; 3]>),
    Call {
        id: Id,
        key: Symbol,
        operation: Operation,
    },
    /// `value` is `None` if the field is absent, and `Some(None)` if it is `null`.
    Return {
        id: Id,
        result: CallResult,
        value: Option<Option<Symbol>>,
    },
    Note(Symbol),
    Unjudged {
        kind: ViolationKind,
        reason: Symbol,
    },
    Reset,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Operation {
    Put(Symbol),
    Get,
    /// A client operation that the checker does not know, with its name.
    Other(Symbol),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum CallResult {
    Done,
    Refused,
    Unknown,
}

impl Act {
    pub fn is_of_a_call(&self) -> bool {
        matches!(self, Act::Call { .. } | Act::Return { .. })
    }

    /// Whether only a Raft node does this. The others may come from a client or from the test.
    pub fn is_of_a_node(&self) -> bool {
        !self.is_of_a_call() && !matches!(self, Act::Note(_) | Act::Unjudged { .. } | Act::Reset)
    }
}

/// Whether the nodes' events alternate, as when they all print to one file. Separate files that
/// were joined end to end do not count.
pub(super) fn is_interleaved(events: &[Event]) -> bool {
    let mut seen = HashSet::new();
    let mut runs = events.chunk_by(|first, second| first.node == second.node);
    !runs.all(|run| seen.insert((run[0].node, run[0].origin.file)))
}
