//! Continues any system but etcd on the built-in host around raft-rs.

use super::Start;
use super::setup::Setup;
use super::situation::{Life, Seat, Situation};
use crate::report::words::listed;
use crate::scenario::Time;

/// A longer election timeout, or more ticks to one, than any system uses.
const TIMEOUT_MAX: Time = Time::from_secs(600);
const TICKS_MAX: u64 = 1000;

pub(super) fn start(situation: &mut Situation, setup: &Setup) -> Start {
    situation.nodes.retain(|node| node.seat != Seat::Outside);
    // A member that never started is treated as down. With an empty log it would soon catch up
    // anyway.
    let unstarted = situation.nodes.iter_mut().filter(|node| node.life == Life::Unstarted);
    unstarted.for_each(|node| node.life = Life::Down);
    let code = if setup.system.is_empty() { "the recorded nodes" } else { &setup.system };
    situation.assumed.insert(0, format!(
        "The nodes run plain raft-rs with a small key-value store. That is not the code of {code}, \
         so only what Raft itself does carries over."
    ));
    let stated = situation.shared_settings();
    let settings = stated.clone().or(&situation.defaults);
    let (heartbeat, election) = timing(settings.heartbeat, settings.election_timeout);
    let pre_vote = if settings.pre_vote.unwrap_or(true) { "on" } else { "off" };
    let guessed = [
        (stated.heartbeat != Some(heartbeat.0), format!("a heartbeat every {heartbeat}")),
        (stated.election_timeout != Some(election.0), format!("an election timeout of {election}")),
        (stated.pre_vote.is_none(), format!("pre-vote {pre_vote}")),
        (true, "check-quorum on".to_owned()),
    ];
    let guessed: Vec<String> = guessed.into_iter().filter(|it| it.0).map(|it| it.1).collect();
    situation.assume(format!(
        "Where the recording gives no setting, the nodes use {}.",
        listed(&guessed)
    ));
    situation.assume(
        "Terms start afresh, every member has the whole log with the one key “before”, and the \
         network is whole.",
    );
    let names = |seat| {
        let those = situation.nodes.iter().filter(|node| node.seat == seat);
        those.map(|node| format!(" {}", node.name)).collect::<String>()
    };
    let learners = Some(names(Seat::Learner)).filter(|names| !names.is_empty());
    let learners = learners.map(|names| format!(" add{names} learner")).unwrap_or_default();
    let mut start = Start::new(election);
    start.header.extend([
        format!("cluster{}{learners}", names(Seat::Voter)),
        format!("set heartbeat {heartbeat}"),
        format!("set election-timeout {election}"),
        format!("set pre-vote {pre_vote}"),
        "set check-quorum on".to_owned(),
    ]);
    start.lines.push(format!("campaign {}", situation.first_leader().name));
    start.write_key();
    start
}

/// The nearest heartbeat and election timeout that the language allows.
fn timing(heartbeat: Option<u64>, election_timeout: Option<u64>) -> (Time, Time) {
    let millis = |micros: Option<u64>| micros.map(|micros| micros / 1000);
    let election = millis(election_timeout).unwrap_or(1000).clamp(10, TIMEOUT_MAX.millis());
    let heartbeat = millis(heartbeat).unwrap_or(election / 10);
    let heartbeat = heartbeat.clamp(election.div_ceil(TICKS_MAX), election / 3);
    (Time::from_millis(heartbeat), Time::from_millis(election / heartbeat * heartbeat))
}
