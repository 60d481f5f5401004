//! What follows from several lines together, because hashicorp/raft logs so little.

use std::collections::BTreeMap;

use crate::report::facts::{Micros, SECOND};
use crate::report::systems::streams::sort;
use crate::report::timeline::input::{Log, Loss, Observation, Peer, Seen};

/// A follower notices the loss of its leader within three election timeouts.
const TIMEOUTS_TO_NOTICE: Micros = 3;

pub(super) fn complete(logs: &mut [Log], timeout: Micros) {
    logs.iter_mut().for_each(|log| find_stalls(log, timeout));
    add_terms(logs);
    let mut followed: BTreeMap<Peer, Vec<Observation>> = BTreeMap::new();
    for (follower, observation) in logs.iter().flat_map(replications) {
        followed.entry(follower).or_default().push(observation);
    }
    for log in logs {
        let news = log.writer.and_then(|writer| followed.remove(&writer));
        add_leaders(log, news.unwrap_or_default(), timeout);
    }
}

/// A running leader warns of each silent server before it steps down. It leaves the warning out
/// only if the silence is far too long, which means that the leader itself was frozen.
fn find_stalls(log: &mut Log, timeout: Micros) {
    let mut warned = None;
    for Observation { time, seen, .. } in &mut log.observations {
        match seen {
            Seen::LostContact { how: Loss::Silent(_), .. } => warned = *time,
            Seen::SteppedDown
                if time.zip(warned).is_none_or(|(now, then)| now - then > timeout) =>
            {
                *seen = Seen::Trouble("steps down, and seems to have been frozen until now");
            }
            _ => {}
        }
    }
}

/// Adds the term to the lines that name a leader without one. Only the winner of an election logs
/// its term.
fn add_terms(logs: &mut [Log]) {
    let mut wins: BTreeMap<(Peer, Micros), u64> = BTreeMap::new();
    for observation in logs.iter().flat_map(|log| &log.observations) {
        if let Observation {
            time: Some(time),
            seen: Seen::SeesLeader { leader, term: Some(term) },
            ..
        } = *observation
        {
            wins.insert((leader, time), term);
        }
    }
    for observation in logs.iter_mut().flat_map(|log| &mut log.observations) {
        if let Observation {
            time: Some(time),
            seen: Seen::SeesLeader { leader, term: term @ None },
            ..
        } = observation
        {
            let mut earlier = wins.range((*leader, Micros::MIN)..=(*leader, *time + SECOND));
            *term = earlier.next_back().map(|(_, term)| *term);
        }
    }
}

/// Each server that has begun to take this leader's entries, and so follows it.
fn replications(log: &Log) -> Vec<(Peer, Observation)> {
    let (mut lead, mut found) = (None, Vec::new());
    for observation in &log.observations {
        match observation.seen {
            Seen::SeesLeader { leader, .. } if Some(leader) == log.writer => {
                lead = Some(observation.seen.clone())
            }
            Seen::BecameFollower { .. } | Seen::Started { .. } => lead = None,
            Seen::RegainedContact { peer } => {
                found.extend(lead.clone().map(|seen| (peer, Observation { seen, ..*observation })))
            }
            _ => {}
        }
    }
    found
}

/// A follower does not log that it has found a leader, so its leader's line stands in for that.
fn add_leaders(log: &mut Log, news: Vec<Observation>, timeout: Micros) {
    let own = &log.observations;
    let (first, last) = (own.first().and_then(|it| it.time), own.last().and_then(|it| it.time));
    let covered = first..=last.map(|last| last + TIMEOUTS_TO_NOTICE * timeout);
    let placed = news.into_iter().filter(|it| covered.contains(&it.time)).map(|observation| {
        // By its own clock, the follower may log that it follows a moment later. The news goes
        // after that line.
        let later = &own[own.partition_point(|it| it.time < observation.time)..];
        let soon = later
            .iter()
            .take(20)
            .take_while(|it| it.time <= observation.time.map(|time| time + timeout / 2));
        let followed = soon.filter(|it| matches!(it.seen, Seen::BecameFollower { .. })).last();
        Observation {
            time: followed.unwrap_or(&observation).time.map(|time| time + 1),
            ..observation
        }
    });
    let placed: Vec<Observation> = placed.collect();
    log.observations.extend(placed);
    sort(&mut log.observations);
}
