//! How the cluster stands at the end of a report: whether it has a leader, and who is up or down.

use std::collections::{BTreeMap, BTreeSet};

use super::answer::Origin;
use super::cluster::{Cluster, Who};
use super::facts::{ClaimKind, Event, Facts, Failure, Id, Process, SECOND, What};
use super::log::Log;

#[derive(Default)]
pub(crate) struct Health<'a> {
    /// The longest run of one member's lines from elections that nobody won.
    pub campaign: Vec<&'a Event>,
    /// The line that shows the cluster unable to commit.
    pub outage: Option<&'a Event>,
    /// A line that shows that the cluster can commit after all.
    pub working: Option<&'a Event>,
    /// Failures to reach each member, since it was last reached.
    pub unreachable: BTreeMap<Who, Vec<&'a Event>>,
    /// Members that are known not to run.
    pub down: BTreeMap<Who, Origin>,
    /// Members that are known to run.
    pub up: BTreeMap<Who, Origin>,
    /// How many machines the reporter says are down, without saying which.
    pub said_down: Option<(usize, Origin)>,
}

impl<'a> Health<'a> {
    pub(crate) fn new(facts: &'a Facts, cluster: &Cluster, logs: &[Log<'a>]) -> Self {
        let mut health = Self::default();
        health.find_outage(facts, logs);
        health.find_unreachable(cluster, logs);
        health.read_states(facts, cluster, logs);
        health.read_claims(facts, cluster);
        for (who, failures) in &health.unreachable {
            // Only a process that listens can fail a handshake.
            if let Some(last) = failures.last().filter(|last| last.failure() == Failure::Tls) {
                health.up.entry(*who).or_insert(last.origin);
            }
            let refusal = failures
                .iter()
                .rfind(|event| event.failure() != Failure::Other)
                .filter(|event| event.failure() == Failure::Refused);
            if let Some(refusal) = refusal.filter(|_| !health.up.contains_key(who)) {
                let first = failures
                    .iter()
                    .find(|event| event.failure() == Failure::Refused)
                    .unwrap_or(refusal);
                health.down.entry(*who).or_insert(first.origin);
            }
        }
        health.up.retain(|who, _| !health.down.contains_key(who));
        health.find_voices(cluster, logs);
        health
    }

    /// Whether the campaigning member seems never to have followed a leader, because its log ends
    /// in term 1, as after a first start.
    pub(crate) fn never_worked(&self) -> bool {
        self.campaign
            .iter()
            .any(|event| matches!(event.what, What::VoteRequest { log, .. } if log.term <= 1))
    }

    fn find_unreachable(&mut self, cluster: &Cluster, logs: &[Log<'a>]) {
        for log in logs {
            let mut failures: BTreeMap<Who, Vec<&Event>> = BTreeMap::new();
            let mut reached: BTreeMap<Id, &Event> = BTreeMap::new();
            for &event in &log.events {
                match &event.what {
                    What::Unreachable { peer: Some(peer), .. }
                        if reached.get(peer).is_some_and(|since| is_stale_probe(event, since)) => {}
                    What::PeerInactive { peer } => _ = reached.remove(peer),
                    What::Unreachable { peer, address, .. } => {
                        let who = cluster
                            .find(*peer, address.as_ref())
                            .filter(|&who| !cluster.members[who].removed);
                        who.into_iter()
                            .for_each(|who| failures.entry(who).or_default().push(event));
                    }
                    What::Unresolved { address } => {
                        let who = cluster.find(None, address.as_ref());
                        who.into_iter()
                            .for_each(|who| failures.entry(who).or_default().push(event));
                    }
                    // The member has started, so the names that it was waiting for have resolved.
                    What::Started { .. } => failures.retain(|_, events| {
                        events
                            .last()
                            .is_some_and(|last| !matches!(last.what, What::Unresolved { .. }))
                    }),
                    What::PeerActive { peer } => {
                        reached.insert(*peer, event);
                        _ = cluster.with_id(*peer).map(|who| failures.remove(&who))
                    }
                    _ => {}
                }
            }
            for (who, events) in failures {
                self.unreachable.entry(who).or_default().extend(events);
            }
        }
    }

    /// Marks peers as running if they take part in the elections, even though nobody wins.
    fn find_voices(&mut self, cluster: &Cluster, logs: &[Log<'a>]) {
        let Some(&first) = self.campaign.first() else { return };
        // The campaigner's own log is read by position, which works even where lines were run
        // together.
        let since = logs.iter().flat_map(|log| {
            let own = log.events.iter().position(|&event| std::ptr::eq(event, first));
            let events = log.events[own.unwrap_or(0)..].iter();
            events.filter(move |event| own.is_some() || event.is_after(first))
        });
        for event in since {
            if let What::VoteLost { from }
            | What::PeerActive { peer: from }
            | What::HigherTerm { from, .. }
            | What::VoteRefused { candidate: from, .. } = event.what
                && let Some(who) = cluster.with_id(from)
                && !self.down.contains_key(&who)
                && self
                    .unreachable
                    .get(&who)
                    .is_none_or(|failures| failures.last().is_none_or(|last| event.is_after(last)))
            {
                self.up.entry(who).or_insert(event.origin);
            }
        }
    }

    fn read_states(&mut self, facts: &Facts, cluster: &Cluster, logs: &[Log<'a>]) {
        for log in logs {
            let (Some(who), Some(process)) = (log.who, log.processes().last()) else { continue };
            let ending = process.iter().find(|event| {
                event.what.is_fatal() || matches!(event.what, What::Signal | What::Exited { .. })
            });
            let last = process.iter().rfind(|event| !event.what.is_a_clients());
            let first_failure = self.unreachable.get(&who).and_then(|failures| failures.first());
            if let Some(ending) = ending {
                self.down.insert(who, ending.origin);
            } else if let Some(last) = last {
                // A log that merely ends before the trouble began shows nothing.
                let outlasts = |failure: &&Event| {
                    last.time
                        .zip(failure.time)
                        .is_some_and(|(last, failed)| last >= failed - 5 * SECOND)
                };
                let is_well = |event: &&Event| {
                    matches!(event.what, What::Leader { .. } | What::Published { .. })
                };
                let complains =
                    process.iter().rev().take_while(|event| !is_well(event)).any(|event| {
                        matches!(event.what, What::Unreachable { .. } | What::Campaign { .. })
                    });
                let is_refusing = first_failure.is_some_and(|event| {
                    event.failure() == Failure::Refused && !last.is_after(event)
                });
                if first_failure
                    .is_none_or(|failure| complains && (outlasts(failure) || last.time.is_none()))
                    && !is_refusing
                    && !self.has_fallen_silent(last)
                {
                    self.up.insert(who, last.origin);
                }
            }
        }
        // `kubectl get nodes` needs a quorum, so its answer is from before an outage.
        let is_stale =
            |process: &Process| process.is_node && process.running && self.outage.is_some();
        let current: Vec<&Process> =
            facts.processes.iter().filter(|process| !is_stale(process)).collect();
        for process in current {
            let Some(who) = cluster.running_as(&process.name) else { continue };
            if process.running { &mut self.up } else { &mut self.down }.insert(who, process.origin);
        }
        for row in facts
            .listings
            .iter()
            .flat_map(|listing| &listing.rows)
            .filter(|row| row.answered == Some(true))
        {
            self.up.extend(cluster.find(row.id, None).map(|who| (who, row.origin)));
        }
    }

    /// Whether a log ends with this line before the elections began. A member that ran would have
    /// logged them too.
    fn has_fallen_silent(&self, last: &Event) -> bool {
        let first = self.campaign.first().filter(|_| self.outage.is_some());
        first.and_then(|first| first.time).zip(last.time).is_some_and(|(began, last)| last < began)
    }

    fn read_claims(&mut self, facts: &Facts, cluster: &Cluster) {
        let everyone = 0..cluster.members.len();
        let anyone_down = facts.claims.iter().any(|claim| matches!(claim.kind, ClaimKind::Down(_)));
        let is_alone = self.unreachable.len() + 1 >= cluster.voters.map_or(3, |(count, _)| count);
        for claim in &facts.claims {
            let named: Vec<Who> = everyone
                .clone()
                .filter(|&who| cluster.members[who].is_named_in(&claim.words))
                .collect();
            match claim.kind {
                ClaimKind::Down(count) if named.is_empty() => {
                    self.said_down = self.said_down.max(Some((count, claim.origin)))
                }
                ClaimKind::Down(_) => {
                    self.down.extend(named.iter().map(|&who| (who, claim.origin)))
                }
                ClaimKind::Up { all, others }
                    if named.is_empty() && !anyone_down && (all || others && is_alone) =>
                {
                    for who in everyone.clone().filter(|who| self.unreachable.contains_key(who)) {
                        self.up.entry(who).or_insert(claim.origin);
                    }
                }
                ClaimKind::Up { .. } => {
                    for who in named {
                        // "It was powered off, and is up again."
                        self.down.retain(|down, origin| {
                            *down != who || facts.claims.iter().all(|said| said.origin != *origin)
                        });
                        self.up.insert(who, claim.origin);
                    }
                }
                _ => {}
            }
        }
    }

    fn find_outage(&mut self, facts: &'a Facts, logs: &[Log<'a>]) {
        let pasted = || facts.events.iter().filter(|event| !event.hearsay);
        let led = facts.led_terms().max().unwrap_or(0);
        for log in logs {
            let since = log
                .events
                .iter()
                .rposition(|event| {
                    matches!(event.what, What::Leader { .. } | What::Published { .. })
                })
                .map_or(0, |at| at + 1);
            let is_campaign = |event: &&&Event| {
                matches!(
                    event.what,
                    What::Campaign { .. } | What::VoteRequest { .. } | What::SteppedDown
                )
            };
            let campaign: Vec<&Event> =
                log.events[since..].iter().filter(is_campaign).copied().collect();
            let sought = campaign.iter().rev().find_map(|event| {
                if let What::Campaign { term, pre_vote } = event.what {
                    Some(term.saturating_add(pre_vote.into()))
                } else {
                    None
                }
            });
            if sought.is_none_or(|term| term > led) && campaign.len() > self.campaign.len() {
                self.campaign = campaign;
            }
        }
        let is_good = |event: &&Event| {
            matches!(event.what, What::ClusterHealthy | What::Endpoint { healthy: true, .. })
        };
        let unhealthy: Vec<&Event> = pasted()
            .filter(|event| matches!(event.what, What::Endpoint { healthy: false, .. }))
            .collect();
        let complaint = || {
            facts
                .events
                .iter()
                .find(|event| matches!(event.what, What::NoLeader | What::V2NoLeader))
        };
        let rounds = self
            .campaign
            .iter()
            .filter(|event| matches!(event.what, What::Campaign { .. } | What::SteppedDown))
            .count();
        let mut asked = BTreeSet::new();
        let asks_again = self
            .campaign
            .iter()
            .filter_map(|event| event.what.peer())
            .any(|peer| !asked.insert(peer));
        let is_suffering = || {
            facts.events.iter().any(|event| {
                matches!(
                    event.what,
                    What::TimedOut
                        | What::PublishTimedOut { .. }
                        | What::Unreachable { .. }
                        | What::NoLeader
                )
            })
        };
        let campaign =
            self.campaign.first().copied().filter(|_| rounds > 1 || asks_again || is_suffering());
        let has_recovered = |sign: &&Event| {
            pasted().any(|event| {
                matches!(event.what, What::Leader { .. })
                    && (event.is_after(sign) || sign.time.is_none())
            })
        };
        let sign = campaign
            .or(unhealthy.first().copied().filter(|sign| !has_recovered(sign)))
            .or_else(|| complaint().filter(|sign| !has_recovered(sign)));
        // A healthy endpoint proves that a proposal was committed. It counts unless it is from
        // before the trouble.
        let is_current = |good: &&Event| {
            let is_beside_a_failure = unhealthy.iter().any(|bad| {
                bad.origin.file == good.origin.file
                    && bad.origin.line.abs_diff(good.origin.line) < 5
            });
            let has_failed_since = sign.is_none()
                && pasted().any(|event| event.what == What::TimedOut && event.origin > good.origin);
            is_beside_a_failure
                || !has_failed_since
                    && sign.is_none_or(|sign| {
                        sign.what == What::V2NoLeader || good.origin > sign.origin
                    })
        };
        self.working = pasted().rfind(is_good).filter(is_current);
        self.outage = sign.filter(|_| self.working.is_none());
    }
}

/// The prober repeats its last error until its next round, though the peer has been reached.
fn is_stale_probe(failure: &Event, reached: &Event) -> bool {
    let is_probe =
        failure.template.starts_with("prober") || failure.template.starts_with("health check");
    let age = failure.time.zip(reached.time).map(|(now, then)| now - then);
    is_probe && failure.failure() == Failure::Refused && age.is_some_and(|age| age <= 5 * SECOND)
}
