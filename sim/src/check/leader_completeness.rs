//! A leader holds every entry that was committed in an earlier term.

use super::Breach;
use crate::sorted_map::SortedMap;
use crate::trace::{NodeId, NodeSet, NodeState, Position, Term, Trace};

/// For each term in which the commit index advanced: the last entry known to be committed, and the
/// node that knew it.
#[derive(Default)]
pub(super) struct Commits(SortedMap<Term, (Position, NodeId)>);

/// A node in a term, with the end of its log or of the part that it has committed.
#[derive(Clone, Copy)]
pub(crate) struct LogInTerm {
    pub node: NodeId,
    pub term: Term,
    pub last: Position,
}

impl LogInTerm {
    pub fn of(node: NodeId, trace: &Trace) -> LogInTerm {
        let state = &trace.state[node];
        LogInTerm { node, term: state.raft_state.term, last: state.log.last }
    }
}

pub(super) fn compare(leader: LogInTerm, commit: LogInTerm, trace: &Trace) -> Option<Breach> {
    let (logs, last, committed) = (&trace.logs, leader.last, commit.last);
    if logs.holds(last, committed) {
        return None;
    }
    let missing = if logs.has_gaps() {
        // The committed entry may lie in a part of the leader's log that the recording leaves out.
        let own = logs.entry_in(last, committed.index);
        let differs = own.is_some() && own != logs.entry(committed);
        (differs || last.index < committed.index).then_some(committed)?
    } else {
        logs.ancestor(committed, logs.shared(last, committed) + 1)
    };
    Some(Breach {
        message: format!(
            "{} leads term {} without #{} ({}), which {} had committed by term {}.",
            trace.name(leader.node),
            leader.term,
            missing.index,
            trace.entry_label(logs.entry(missing)?),
            trace.name(commit.node),
            commit.term,
        ),
        nodes: NodeSet::of(leader.node).with(commit.node),
        entry: Some(missing.index),
        ..Breach::default()
    })
}

impl Commits {
    pub fn elected(&self, leader: NodeId, trace: &Trace) -> Option<Breach> {
        let leader = LogInTerm::of(leader, trace);
        let &(term, (last, node)) = self.0.before(&leader.term)?;
        compare(leader, LogInTerm { node, term, last }, trace)
    }

    pub fn committed(&mut self, id: NodeId, trace: &Trace) -> Option<Breach> {
        let node = &trace.state[id];
        let term = node.raft_state.term;
        let latest = self.0.entries().last();
        let known =
            latest.filter(|(latest, _)| *latest <= term).or_else(|| self.0.before(&(term + 1)));
        let known = known.map_or(0, |(_, (end, _))| end.index);
        // A vote request can tell a follower of what was committed in a term later than its own.
        let is_hearsay =
            || !node.is_leader() && latest.is_some_and(|(_, (end, _))| node.commit <= end.index);
        if node.commit <= known || is_hearsay() {
            return None;
        }
        self.0.insert(term, (trace.logs.ancestor(node.log.last, node.commit), id));
        let leads_later = |other: &NodeState| {
            other.is_leader() && other.raft_state.term > term && other.lineage == node.lineage
        };
        trace.state.those(leads_later).iter().find_map(|leader| self.elected(leader, trace))
    }
}
