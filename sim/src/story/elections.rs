//! Votes, and who wins or loses the lead.

use super::words::{UNKNOWN_CAUSE, hindrances, tally};
use super::{Line, Scene, Topic, campaigns};
use crate::scenario::{MessageKind, Timers};
use crate::trace::{Message, NodeId, NodeSet, RaftState, Role, Verdict};

pub(super) fn believes(scene: Scene, id: NodeId, new: RaftState) -> Option<Line> {
    let old = scene.state[id].raft_state;
    if !scene.state[id].is_running() {
        return None;
    }
    if new.role.is_campaigning() && (new.role, new.term) != (old.role, old.term) {
        return campaigns::starts(scene, id, new);
    }
    match (old.role, new.role) {
        (Role::Leader, Role::Leader) => hands_over(scene, id, new),
        (_, Role::Leader) => wins(scene, id, new),
        (Role::Leader, _) => steps_down(scene, id, new),
        (Role::PreCandidate | Role::Candidate, Role::Follower) => {
            campaigns::gives_up(scene, id, new)
        }
        _ => None,
    }
}

fn wins(scene: Scene, id: NodeId, new: RaftState) -> Option<Line> {
    let (node, name) = (&scene.state[id], scene.name(id));
    let (term, index) = scene.trace.logs.freshness(node.log.last);
    let voters = node.granted.without(id);
    let why = if voters.is_empty() {
        "It is the only voter in its configuration, so its own vote is a majority.".to_owned()
    } else {
        format!(
            "{} voted for it in term {}, finding {name}'s log (last term {term}, index {index}) \
             at least as new as {} own. With its own vote that makes {}.",
            scene.trace.names(voters),
            new.term,
            if voters.len() == 1 { "the voter's" } else { "their" },
            tally(&node.config, node.granted),
        )
    };
    let text = format!("{name} becomes leader of term {}.", new.term);
    scene.line(Topic::Leadership, node.granted.with(id), text, why)
}

fn hands_over(scene: Scene, id: NodeId, new: RaftState) -> Option<Line> {
    let name = scene.name(id);
    let (text, why) = match (scene.state[id].raft_state.transferee, new.transferee) {
        (_, Some(next)) => (
            format!("{name} starts to hand over to {}.", scene.name(next)),
            "It takes no more writes, brings that node's log up to date, then tells it to campaign at once.",
        ),
        (Some(next), None) => (
            format!("{name} gives up handing over to {}.", scene.name(next)),
            if scene.state[id].config.all_voters().contains(next) {
                "An election timeout has passed, and it still leads. It takes writes again."
            } else {
                "That node is no voter in its configuration. It takes writes again."
            },
        ),
        (None, None) => return None,
    };
    scene.about(Topic::Leadership, id, text, why)
}

fn steps_down(scene: Scene, id: NodeId, new: RaftState) -> Option<Line> {
    let node = &scene.state[id];
    let why = match scene.message_to(id) {
        Some(message) if new.term > node.raft_state.term => Some(format!(
            "A message from {} ({}) carried term {}. Whoever sees a higher term becomes a follower.",
            scene.name(message.from),
            super::label(&message),
            message.term,
        )),
        _ if scene.has_just_left(id) => Some("It has applied its own removal.".to_owned()),
        _ => failed_check(scene, id),
    };
    let text = format!("{} steps down as leader of term {}.", scene.name(id), node.raft_state.term);
    scene.about(Topic::Leadership, id, text, why.as_deref().unwrap_or(UNKNOWN_CAUSE))
}

/// Explains a failed quorum check. `None` unless the answers that the leader got show that it
/// failed.
fn failed_check(scene: Scene, id: NodeId) -> Option<String> {
    let (leader, forecast) = (&scene.state[id], scene.forecast());
    let (voters, period) = (leader.config.all_voters(), forecast.check_period(id));
    let began = (scene.time - period).max(leader.since);
    let heard = voters
        .filter(|voter| voter == id || leader.heard_from(voter).is_some_and(|heard| heard > began));
    let checks = leader.tuning.check_quorum && scene.trace.settings.timers == Timers::Auto;
    if !checks || leader.config.is_quorum(heard) {
        return None;
    }
    let silent = (voters - heard).iter();
    let causes: Vec<_> =
        silent.filter_map(|voter| Some((voter, forecast.cause_of_silence(id, voter)?))).collect();
    let unexplained = voters - heard - causes.iter().map(|(voter, _)| *voter).collect();
    let unknown = (!unexplained.is_empty())
        .then(|| format!("It is not known why {} gave none.", scene.trace.names(unexplained)));
    let causes = format!(
        "{} {}",
        hindrances(scene.trace, scene.state, &causes),
        unknown.unwrap_or_default()
    );
    Some(format!(
        "Check-quorum: in the last election timeout ({}) it has had answers from only {}{}. {}",
        period.rounded(),
        tally(&leader.config, heard),
        if heard.contains(id) { ", counting itself" } else { "" },
        causes.trim(),
    ))
}

/// Explains a voter's answer, by making raft-rs's own checks of a vote request in the same order.
pub(super) fn judged(
    scene: Scene,
    id: NodeId,
    request: &Message,
    verdict: Verdict,
) -> Option<Line> {
    let voter = &scene.state[id];
    let (name, asker, term) = (scene.name(id), scene.name(request.from), request.term);
    let RaftState { term: own_term, vote, leader, .. } = voter.raft_state;
    let (own_log, their_log) =
        (scene.trace.logs.freshness(voter.log.last), (request.log_term, request.index));
    let logs = |relation: &str| {
        format!(
            "{asker}'s log (last term {}, index {}) is {relation} {name}'s (last term {}, index {})",
            their_log.0, their_log.1, own_log.0, own_log.1
        )
    };
    let is_pre_vote = request.kind == MessageKind::PreVote;
    let why = match (verdict, vote, leader) {
        (Verdict::Granted, ..) if is_pre_vote => {
            format!("{}. A pre-vote binds it to nothing.", logs("at least as new as"))
        }
        (Verdict::Granted, ..) => format!(
            "It remembers no other vote in term {term}, and {}.",
            logs("at least as new as")
        ),
        _ if term < own_term => {
            format!("The request is for term {term}, and {name} is already in term {own_term}.")
        }
        (Verdict::Ignored, _, Some(leader)) if leader == id => {
            format!(
                "Leader's lease: {name} leads term {own_term}, and has not yet found itself without a majority."
            )
        }
        (Verdict::Ignored, _, Some(leader)) => format!(
            "Leader's lease: it follows {}{}. Until an election timeout passes on its own clock, \
             it sees no need for an election.",
            scene.name(leader),
            (voter.heard_from(leader))
                .map(|heard| format!(", and heard from it {} ago", (scene.time - heard).rounded()))
                .unwrap_or_default(),
        ),
        (Verdict::Ignored, _, None) if scene.state.has_servers() => {
            "Leader's lease: it still follows a leader that has been removed from the cluster."
                .to_owned()
        }
        (_, Some(other), _) if term == own_term && other != request.from => {
            let other = if other == id { "itself" } else { scene.name(other) };
            format!("It has already voted for {other} in term {term}.")
        }
        (_, None, Some(leader)) if term == own_term => {
            format!("It already follows {} in term {term}.", scene.name(leader))
        }
        (Verdict::Rejected, ..) if their_log < own_log => format!(
            "{}. A leader must hold everything that may have been committed.",
            logs("older than")
        ),
        (Verdict::Rejected, ..) if scene.forecast().outranks(id, request.from, request.index) => {
            format!(
                "Its priority is higher than {asker}'s, and {asker}'s log is no longer than its own."
            )
        }
        _ => UNKNOWN_CAUSE.to_owned(),
    };
    let text = match (verdict, is_pre_vote) {
        (Verdict::Granted, true) => format!("{name} would vote for {asker} in term {term}."),
        (Verdict::Granted, false) => format!("{name} votes for {asker} in term {term}."),
        (Verdict::Rejected, true) => format!("{name} would not vote for {asker} in term {term}."),
        (Verdict::Rejected, false) => format!("{name} refuses {asker} its vote in term {term}."),
        (Verdict::Ignored, _) => {
            format!("{name} ignores {asker}'s request for a vote in term {term}.")
        }
    };
    scene.line(Topic::Vote, NodeSet::of(id).with(request.from), text, why)
}
