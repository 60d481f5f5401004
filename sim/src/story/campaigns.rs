//! What makes a node campaign, what keeps it from doing so, and why it gives up.

use super::words::{UNKNOWN_CAUSE, entry, tally, tally_of};
use super::{Line, Scene, Topic};
use crate::scenario::MessageKind;
use crate::trace::{Message, NodeId, NodeSet, RaftState, Role};

pub(super) fn timed_out(scene: Scene, id: NodeId) -> Option<Line> {
    let (node, name) = (&scene.state[id], scene.name(id));
    let timer = node.timer.map(|(_, total)| total).unwrap_or_default();
    let is_early = |launched| scene.time - launched + node.tick() < timer;
    let silence =
        node.raft_state.leader.and_then(|leader| Some((leader, node.heard_from(leader)?)));
    let cause = match silence {
        _ if node.server.as_ref().is_some_and(|server| is_early(server.launched)) => {
            format!(
                "A new {} process skips most of its first timeout, so that a cluster forms quickly.",
                scene.trace.settings.host.name()
            )
        }
        _ if node.raft_state.role.is_campaigning() => {
            format!("Its campaign has had only {}.", tally_of(&node.config, node.granted, "votes"))
        }
        Some((leader, heard)) => format!(
            "It has had no heartbeat or append from its leader, {}, for {}.",
            scene.name(leader),
            (scene.time - heard).rounded()
        ),
        None => format!("It knows of no leader in term {}.", node.raft_state.term),
    };
    let why = format!(
        "{cause} Its timer was set to {}; each node draws its own, so that one usually goes first.",
        timer.rounded()
    );
    prompted(scene, id, format!("{name}'s election timer runs out"), &why)
}

pub(super) fn told(scene: Scene, id: NodeId) -> Option<Line> {
    if scene.state[id].is_leader() {
        return None;
    }
    prompted(scene, id, format!("{} is told to campaign", scene.name(id)), "")
}

/// Tells what prompted a node, together with what it did about that.
fn prompted(scene: Scene, id: NodeId, prompt: String, cause: &str) -> Option<Line> {
    let old = scene.state[id].raft_state;
    let (text, meaning) = match (scene.next_state(id), barrier(scene, id)) {
        (Some(new), _) if new.role.is_campaigning() => {
            let (deed, meaning) = campaign(new);
            (format!("{prompt}: it {deed}."), meaning.to_owned())
        }
        (None, Some(barrier)) => (format!("{prompt}, but it may not campaign yet."), barrier),
        // A pre-candidate that asks again changes neither its role nor its term.
        (None, None) if old.role == Role::PreCandidate => {
            let (deed, meaning) = campaign(old);
            (format!("{prompt} again: it {deed}."), meaning.to_owned())
        }
        _ => (format!("{prompt}."), String::new()),
    };
    let (text, split) = match split_vote(scene, id) {
        Some(split) => (format!("Term {} had a split vote. {text}", old.term), split),
        None => (text, String::new()),
    };
    scene.about(Topic::Campaign, id, text, format!("{split} {cause} {meaning}").trim())
}

/// Who got which votes in this node's term, if nobody leads it because its votes were divided:
/// a candidate would have won, had those who refused it not voted for a rival.
fn split_vote(scene: Scene, id: NodeId) -> Option<String> {
    let (state, term) = (scene.state, scene.state[id].raft_state.term);
    let in_term = state.those(|node| node.raft_state.term == term);
    let candidates = in_term.filter(|node| state[node].raft_state.vote == Some(node));
    let backers = |node| in_term.filter(|voter| state[voter].raft_state.vote == Some(node));
    let has_voted = in_term.filter(|voter| state[voter].raft_state.vote.is_some());
    let wins = |node: NodeId, votes: NodeSet| state[node].config.is_quorum(votes);
    // A candidate that has given up no longer keeps its refusals, so assume that all who voted for
    // another refused it.
    let refusers = |node: NodeId| match state[node].raft_state.role {
        Role::Follower if state[node].is_running() => has_voted,
        _ => state[node].refused & has_voted,
    };
    let is_split = candidates.len() > 1
        && in_term.iter().all(|node| state[node].raft_state.leader.is_none())
        && !in_term.iter().any(|node| wins(node, backers(node) | state[node].granted))
        && candidates.iter().any(|node| wins(node, backers(node) | refusers(node)))
        && state.those(|node| node.raft_state.term > term).is_empty();
    let share = |node| format!("{} {}", scene.name(node), backers(node).len());
    is_split.then(|| {
        let shares: Vec<String> = candidates.iter().map(share).collect();
        format!("The votes were divided ({}), and nobody had a majority.", shares.join(", "))
    })
}

fn barrier(scene: Scene, id: NodeId) -> Option<String> {
    Some(format!(
        "It knows that the membership change {} is committed, and has not applied it. Until it \
         has, raft-rs lets it call no election, since it would count the wrong voters.",
        entry(scene.trace, scene.forecast().campaign_barrier(id)?),
    ))
}

fn campaign(raft_state: RaftState) -> (String, &'static str) {
    match raft_state.role {
        Role::PreCandidate => (
            format!("asks whether it could win term {}", raft_state.term + 1),
            "This is a pre-vote: nobody's term changes unless a majority says yes.",
        ),
        _ => (
            format!("stands for election in term {}", raft_state.term),
            "It raises its term, votes for itself and asks the other voters.",
        ),
    }
}

/// A campaign that a message starts. A timer or a statement tells of its own.
pub(super) fn starts(scene: Scene, id: NodeId, new: RaftState) -> Option<Line> {
    let (message, name) = (scene.message_to(id)?, scene.name(id));
    let sender = scene.name(message.from);
    let cause = match message.kind {
        MessageKind::TimeoutNow => {
            format!("{sender} has told it to take over, without waiting for its timer.")
        }
        MessageKind::PreVoteResponse => {
            format!("With {sender}'s answer, a majority has said that it would vote for {name}.")
        }
        _ => UNKNOWN_CAUSE.to_owned(),
    };
    let (deed, meaning) = campaign(new);
    scene.about(Topic::Campaign, id, format!("{name} {deed}."), format!("{cause} {meaning}"))
}

pub(super) fn declines_handover(scene: Scene, message: &Message) -> Option<Line> {
    let (id, node) = (message.to, &scene.state[message.to]);
    let why = if message.term < node.raft_state.term {
        format!(
            "It was asked in term {}, and is already in term {}.",
            message.term, node.raft_state.term
        )
    } else if node.raft_state.role != Role::Follower {
        format!("Only a follower takes over, and it is a {}.", node.raft_state.role.word())
    } else if !node.config.all_voters().contains(id) {
        "It is no voter in the configuration that it has applied.".to_owned()
    } else {
        barrier(scene, id).unwrap_or_else(|| UNKNOWN_CAUSE.to_owned())
    };
    let text = format!("{} does not take over from {}.", scene.name(id), scene.name(message.from));
    scene.line(Topic::Campaign, NodeSet::of(id).with(message.from), text, why)
}

pub(super) fn gives_up(scene: Scene, id: NodeId, new: RaftState) -> Option<Line> {
    let why = scene.message_to(id).and_then(|message| why_it_gives_up(scene, &message, new));
    let text = format!("{} gives up its campaign.", scene.name(id));
    scene.about(Topic::Vote, id, text, why.as_deref().unwrap_or(UNKNOWN_CAUSE))
}

fn why_it_gives_up(scene: Scene, message: &Message, new: RaftState) -> Option<String> {
    let (node, sender) = (&scene.state[message.to], scene.name(message.from));
    if new.leader == Some(message.from) {
        return Some(format!("It has heard from {sender}, the leader of term {}.", new.term));
    }
    if new.term > node.raft_state.term {
        return Some(format!("It has learnt of the higher term {} from {sender}.", new.term));
    }
    let answer = match node.raft_state.role {
        Role::PreCandidate => MessageKind::PreVoteResponse,
        _ => MessageKind::VoteResponse,
    };
    // Of two answers from one voter, the first counts.
    let refuses =
        message.kind == answer && message.reject.is_some() && !node.granted.contains(message.from);
    let refused = if refuses { node.refused.with(message.from) } else { node.refused };
    let voters = node.config.all_voters();
    if !node.config.is_quorum(voters - refused) {
        return Some(format!(
            "It has been refused by {}. That leaves {}, which is no majority.",
            scene.trace.names(refused & voters),
            tally(&node.config, voters - refused),
        ));
    }
    let mut changes = scene.trace.logs.changes_after(node.commit, node.log.last);
    let change = changes.next().filter(|change| change.index <= message.commit)?;
    Some(format!(
        "It has learnt from {sender} that the membership change {} is committed, and must apply \
         that before it may campaign.",
        entry(scene.trace, change),
    ))
}
