//! The status at one instant of a recording. It says only what is recorded, and predicts nothing.

use crate::story::words::subject;
use crate::story::{Present, Writes};
use crate::trace::{Leadership, NodeId, NodeState, ProcessStatus, Role, State, Term, Trace};

pub(in crate::story) fn present(trace: &Trace, state: &State) -> Present {
    let (headline, led) = match state.leadership {
        // No real leader has term 0, so a reader uses 0 when its logs give no terms.
        Leadership::Led { leader, term: 0 } => {
            (format!("{} leads.", trace.name(leader)), Some((leader, 0)))
        }
        Leadership::Led { leader, term } => {
            (format!("{} leads term {term}.", trace.name(leader)), Some((leader, term)))
        }
        Leadership::NoLeader if let Some((leader, term)) = about_to_lead(trace, state) => {
            (format!("{} has won the election.", trace.name(leader)), Some((leader, term)))
        }
        Leadership::NoLeader => ("No leader.".to_owned(), None),
        Leadership::Unknown => ("It is not known who leads.".to_owned(), None),
    };
    let mut sentences = Vec::new();
    for other in state.those(NodeState::is_leader).iter() {
        let (name, term) = (trace.name(other), state[other].term());
        sentences.push(match (led, term) {
            (Some((leader, _)), _) if leader == other => continue,
            (Some((leader, _)), _) if state[leader].lineage != state[other].lineage => {
                format!("{name} leads another cluster.")
            }
            (Some((_, led)), Some(term)) if led == term => {
                format!("{name} leads the same term, which Raft forbids.")
            }
            (_, Some(term)) => format!("{name} last said that it leads term {term}."),
            (_, None) => format!("{name} last said that it leads."),
        });
    }
    let mut tell = |is_so: &dyn Fn(&NodeState) -> bool, one: &str, many: &str| {
        let nodes = state.those(is_so);
        sentences.extend((!nodes.is_empty()).then(|| subject(trace, nodes, one, many)));
    };
    let has_role = |node: &NodeState, role| node.is_running() && node.raft_state.role == role;
    tell(&|node| has_role(node, Role::Candidate), "is a candidate.", "are candidates.");
    tell(&|node| has_role(node, Role::PreCandidate), "is a pre-candidate.", "are pre-candidates.");
    tell(&|node| node.status == ProcessStatus::Paused, "is paused.", "are paused.");
    let is_unstarted = |node: &NodeState| node.status == ProcessStatus::Unstarted;
    tell(&is_unstarted, "has not started.", "have not started.");
    tell(&|node| node.is_known_to_be_down() && !is_unstarted(node), "is down.", "are down.");
    tell(
        &|node| node.status == ProcessStatus::Unknown,
        "may or may not be running.",
        "may or may not be running.",
    );
    Present {
        headline,
        detail: sentences.join(" "),
        outlook: String::new(),
        writes: Writes::Uncertain,
        is_stuck: false,
    }
}

/// A reader of logs may count a winner as leader only once others follow it.
fn about_to_lead(trace: &Trace, state: &State) -> Option<(NodeId, Term)> {
    let spells = &trace.outline.leadership;
    let (past, coming) = spells.split_at(spells.partition_point(|spell| spell.start < state.time));
    let next = coming.iter().take(2).find(|spell| spell.value != Leadership::NoLeader)?;
    let Leadership::Led { leader, term } = next.value else { return None };
    let node = state.nodes.get(leader.slot())?;
    let has_led = past.iter().rev().take(2).any(|spell| spell.value == next.value);
    (node.is_leader() && node.raft_state.term == term && !has_led).then_some((leader, term))
}
