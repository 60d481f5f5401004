//! The story of a recording. It tells what is recorded, and gives no reason that is not.

mod status;

pub(super) use status::present;

use super::observed::log_end;
use super::replication::contents;
use super::{Line, Scene, Topic};
use crate::recording::{Fact, Recording};
use crate::scenario::Time;
use crate::trace::{
    CallId, CallResult, Config, Event, Index, NodeId, NodeSet, ProcessStatus, RaftState, Role,
    Term, Trace, clipped, span,
};

/// Stands for the data of an entry, where the recording gives none.
pub(crate) const NO_DATA: &str = "an entry";

/// `trace` does not hold the fact yet. `why` replaces the reason that would be given.
pub(crate) fn tell(
    time: Time,
    fact: Fact,
    why: Option<&str>,
    trace: &Trace,
    recording: &Recording,
) -> Option<Line> {
    let scene = Scene::at(time, &[Event::Fact], 0, trace);
    let line = match fact {
        Fact::Started { node } => starts(scene, node),
        Fact::Running { node } => runs(scene, node),
        Fact::Down { node, status } => goes_down(scene, node, status),
        Fact::Wiped { node } => {
            scene.about(Topic::Fault, node, format!("{}'s disk is wiped.", scene.name(node)), "")
        }
        Fact::State { node, role, term, vote, leader } => {
            let (new, has_term) =
                trace.state[node].after_recorded_state(node, role, term, vote, leader);
            changes_state(scene, node, new, has_term, recording)
        }
        Fact::Vote { node, candidate, term, granted, is_pre_vote } if node != candidate => {
            let (name, other) = (scene.name(node), scene.name(candidate));
            let term = if term == 0 { String::new() } else { format!(" in term {term}") };
            let text = match (granted, is_pre_vote) {
                (true, false) => format!("{name} votes for {other}{term}."),
                (false, false) => format!("{name} refuses {other} its vote{term}."),
                (true, true) => format!("{name} would vote for {other}."),
                (false, true) => format!("{name} would not vote for {other}."),
            };
            scene.line(Topic::Vote, NodeSet::of(node).with(candidate), text, "")
        }
        Fact::Members { node, voters, outgoing, learners } => {
            configured(scene, node, Config::new(voters, outgoing, learners, 0))
        }
        Fact::Append { node, index, term, data } => {
            let data = data.map_or(NO_DATA, |data| recording.text(data));
            appends(scene, node, index, &clipped(data), term)
        }
        Fact::Truncate { node, last } => drops(scene, node, last + 1, ""),
        Fact::Commit { node, index } => commits(scene, node, index),
        Fact::Snapshot { node, index, term } if index > trace.state[node].log.compacted => {
            let deed = if !recording.shows.entries {
                "has a snapshot at"
            } else if trace.state[node].is_compacted_by(index, term, &trace.logs) {
                "compacts its log up to"
            } else {
                "replaces its log with a snapshot at"
            };
            let text = format!("{} {deed} #{index}.", scene.name(node));
            scene.about(Topic::Replication, node, text, "")
        }
        Fact::Remark { nodes, topic, text } => {
            scene.line(topic, nodes, recording.text(text).to_owned(), "")
        }
        _ => None,
    }?;
    // Use the current cursor, because `Event::Fact` is in the trace already and no other event may
    // follow it.
    Some(Line { cursor: trace.state.cursor, why: why.map_or(line.why, str::to_owned), ..line })
}

pub(crate) fn answered(time: Time, call: CallId, outcome: CallResult, trace: &Trace) -> Line {
    let node = trace.calls[call].node;
    let at = node.map(|node| format!(" at {}", trace.name(node))).unwrap_or_default();
    let ending = match outcome {
        CallResult::Failed => "ends without a known result".to_owned(),
        _ => super::observed::ending(trace, outcome),
    };
    Line {
        cursor: trace.state.cursor,
        time,
        topic: Topic::Client,
        text: format!("“{}”{at} {ending}.", trace.call_label(call)),
        why: String::new(),
        nodes: node.into_iter().collect(),
    }
}

fn starts(scene: Scene, id: NodeId) -> Option<Line> {
    let (node, name) = (&scene.state[id], scene.name(id));
    if node.started == 0 && matches!(node.status, ProcessStatus::Unknown | ProcessStatus::Unstarted)
    {
        return scene.about(Topic::Membership, id, format!("{name} starts."), "");
    }
    let why = if node.is_known_to_be_down() {
        ""
    } else {
        "When its last process ended is not recorded."
    };
    scene.about(Topic::Fault, id, format!("{name} starts again."), why)
}

fn runs(scene: Scene, id: NodeId) -> Option<Line> {
    let deed = match scene.state[id].status {
        ProcessStatus::Up | ProcessStatus::Unknown => return None,
        ProcessStatus::Unstarted => "is running",
        ProcessStatus::Paused => "resumes",
        _ => "is running again",
    };
    scene.about(Topic::Fault, id, format!("{} {deed}.", scene.name(id)), "")
}

fn goes_down(scene: Scene, id: NodeId, status: ProcessStatus) -> Option<Line> {
    let deed = match status {
        _ if status == scene.state[id].status => return None,
        ProcessStatus::Paused => "pauses",
        ProcessStatus::Stopped => "stops",
        ProcessStatus::Crashed => "crashes",
        ProcessStatus::Panicked => "panics",
        _ => return None,
    };
    let role = if scene.state[id].is_leader() { ", the leader," } else { "" };
    let (log, disk) = (scene.state[id].log.last, scene.state[id].disk.last);
    let kept = scene.trace.logs.shared(log, disk);
    let why = (kept < log.index && !status.is_running())
        .then(|| format!("It had not synced {}.", span(kept + 1, log.index)));
    let text = format!("{}{role} {deed}.", scene.name(id));
    scene.about(Topic::Fault, id, text, why.unwrap_or_default())
}

fn changes_state(
    scene: Scene,
    id: NodeId,
    new: RaftState,
    has_term: bool,
    recording: &Recording,
) -> Option<Line> {
    let (node, name) = (&scene.state[id], scene.name(id));
    let old = node.raft_state;
    if !node.is_running() {
        return None;
    }
    let is_new = (old.role, old.term) != (new.role, new.term);
    let term =
        |word: &str| if has_term { format!(" {word} term {}", new.term) } else { String::new() };
    let log = || {
        let last = node.log.last;
        let is_known = recording.shows.entries && scene.trace.logs.entry(last).is_some();
        is_known.then(|| format!("Its log {}.", log_end(scene.trace.logs.freshness(last))))
    };
    let (topic, text, why) = match new.role {
        Role::Leader if is_new => {
            let has_votes = old.role == Role::Candidate && old.term == new.term;
            let voters = Some(node.granted).filter(|voters| has_votes && !voters.is_empty());
            let votes = voters.map(|voters| {
                format!("Votes for it are recorded from {}.", scene.trace.names(voters))
            });
            let verb = if old.role == Role::Unknown { "is" } else { "becomes" };
            let why: Vec<String> = votes.into_iter().chain(log()).collect();
            (Topic::Leadership, format!("{name} {verb} leader{}.", term("of")), Some(why.join(" ")))
        }
        Role::Candidate if is_new => {
            (Topic::Campaign, format!("{name} stands for election{}.", term("in")), log())
        }
        Role::PreCandidate if is_new => {
            (Topic::Campaign, format!("{name} asks whether it could win an election."), log())
        }
        Role::Follower if old.role == Role::Leader => {
            let led = node.term().map(|term| format!(" of term {term}")).unwrap_or_default();
            let why = has_term.then(|| format!("It is now a follower{}.", term("in")));
            (Topic::Leadership, format!("{name} steps down as leader{led}."), why)
        }
        _ if let Some(vote) = new.vote.filter(|vote| *vote != id)
            && old.role != Role::Unknown
            && (old.vote, old.term) != (new.vote, new.term)
            && !scene.state[vote].granted.contains(id) =>
        {
            (Topic::Vote, format!("{name} votes for {}{}.", scene.name(vote), term("in")), log())
        }
        Role::Follower
            if let Some(leader) = new.leader
                && (old.leader, old.term) != (new.leader, new.term) =>
        {
            (Topic::Vote, format!("{name} follows {}{}.", scene.name(leader), term("in")), None)
        }
        Role::Follower if old.role.is_campaigning() => {
            (Topic::Campaign, format!("{name} goes back to being a follower{}.", term("in")), None)
        }
        Role::Follower if is_new => {
            (Topic::Vote, format!("{name} is a follower{}.", term("in")), None)
        }
        _ => return None,
    };
    scene.about(topic, id, text, why.unwrap_or_default())
}

fn configured(scene: Scene, node: Option<NodeId>, config: Config) -> Option<Line> {
    let is_known =
        config == scene.state.config || node.is_some_and(|it| scene.state[it].config == config);
    if is_known || config.members().is_empty() {
        return None;
    }
    let verb = if scene.state.config.members().is_empty() { "are" } else { "are now" };
    let text = super::replication::membership(scene.trace, config, verb);
    let why = node.map(|node| format!("That is how {} counts them.", scene.name(node)));
    scene.line(Topic::Membership, config.members(), text, why.unwrap_or_default())
}

fn appends(scene: Scene, id: NodeId, index: Index, data: &str, term: Term) -> Option<Line> {
    let (node, name) = (&scene.state[id], scene.name(id));
    let last = node.log.last.index;
    if index <= last {
        return drops(scene, id, index, &format!(", and has {data} of term {term} as #{index}"));
    }
    let (text, why) = if index - 1 > last {
        let why =
            format!("The recording does not say how it came by {}.", span(last + 1, index - 1));
        (format!("{name}'s log goes on at #{index}."), why)
    } else if node.is_leader() {
        (format!("{name} takes {data} as #{index}."), String::new())
    } else {
        return None;
    };
    scene.about(Topic::Replication, id, text, why)
}

fn drops(scene: Scene, id: NodeId, first: Index, sequel: &str) -> Option<Line> {
    (first <= scene.state[id].log.last.index)
        .then(|| super::observed::drops(scene, id, first, sequel))
        .flatten()
}

/// Only the first node to commit an entry is told of, unless a leader commits it again.
fn commits(scene: Scene, id: NodeId, index: Index) -> Option<Line> {
    let (node, logs) = (&scene.state[id], &scene.trace.logs);
    let is_first = || scene.state.nodes.iter().all(|other| other.commit < index);
    if index <= node.commit || !(node.is_leader() || is_first()) {
        return None;
    }
    let name = scene.name(id);
    let Some(entry) = logs.entry_in(node.log.last, index) else {
        return scene.about(Topic::Commit, id, format!("{name} commits up to #{index}."), "");
    };
    let holders = scene.state.those(|other| logs.entry_in(other.log.last, index) == Some(entry));
    let why = format!(
        "#{index} is of term {}, and is in the recorded logs of {}.",
        entry.term,
        scene.trace.names(holders)
    );
    let text = format!("{name} commits {}.", contents(scene, id, node.commit + 1, index));
    scene.line(Topic::Commit, holders.with(id), text, why)
}
