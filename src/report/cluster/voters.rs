//! How many members vote, from the surest source that the report has.

use std::collections::BTreeMap;

use super::Cluster;
use super::changes::live_listing;
use crate::report::answer::Origin;
use crate::report::facts::{ClaimKind, Facts, Id, Key, What};

impl Cluster {
    pub(super) fn count_voters(&self, facts: &Facts) -> Option<(usize, Origin)> {
        if let Some(listing) = live_listing(facts) {
            return Some((
                self.listed.iter().filter(|&&who| !self.members[who].learner).count().max(1),
                listing.rows[0].origin,
            ));
        }
        let (mut configured, mut asked) =
            (None, BTreeMap::<_, (BTreeMap<Id, usize>, Origin)>::new());
        let (mut added, mut dialled) = (BTreeMap::new(), BTreeMap::new());
        for event in &facts.events {
            match &event.what {
                // Every restart replays old configurations, so the one with the latest time wins,
                // and not the last one in the paste.
                What::Voters { voters, .. } => {
                    configured = configured.max(Some((event.time, event.origin, voters.len())))
                }
                What::VoteRequest { to, .. } => {
                    let (peers, _) =
                        asked.entry(event.by).or_insert((BTreeMap::new(), event.origin));
                    *peers.entry(*to).or_default() += 1;
                }
                What::Unreachable { peer: Some(peer), .. } => {
                    _ = dialled.insert(*peer, event.origin)
                }
                What::MemberAdded { id, .. } if event.by.is_some() => {
                    _ = added.insert(*id, event.origin)
                }
                _ => {}
            }
        }
        let votes = |id: &Id| {
            self.with_id(*id)
                .is_some_and(|who| !self.members[who].removed && !self.members[who].learner)
        };
        let canvassed = asked
            .values()
            .map(|(peers, origin)| (peers.keys().filter(|id| votes(id)).count() + 1, *origin))
            .max();
        // Each election asks every voter. If two rounds asked the same peers, that list is
        // complete, whatever size the reporter planned.
        let is_canvass_whole = asked.values().any(|(peers, _)| {
            let is_everyone =
                dialled.keys().filter(|id| votes(id)).all(|id| peers.contains_key(id));
            is_everyone && peers.values().all(|&times| times > 1)
        });
        let bootstrapped =
            facts.events.iter().any(|event| event.what == What::Started { restart: false });
        let replayed = added
            .values()
            .next()
            .filter(|_| bootstrapped)
            .map(|origin| (added.keys().filter(|id| votes(id)).count(), *origin));
        let in_flags = facts.profiles.iter().rev().find_map(|profile| {
            Some((profile.listed_count()?, profile.origin(Key::InitialCluster)?))
        });
        let said = facts.claims.iter().find_map(|claim| {
            if let ClaimKind::Size(size) = claim.kind { Some((size, claim.origin)) } else { None }
        });
        let answering = facts
            .listings
            .iter()
            .map(|listing| {
                (listing.rows.iter().filter(|row| !row.learner).count(), listing.rows[0].origin)
            })
            .max();
        let probed: BTreeMap<_, _> = facts
            .events
            .iter()
            .filter_map(|event| {
                if let What::Endpoint { url: Some(url), .. } = &event.what {
                    Some((url, event.origin))
                } else {
                    None
                }
            })
            .collect();
        let probed = probed
            .values()
            .next()
            .filter(|_| probed.len() > 1)
            .map(|origin| (probed.len(), *origin));
        let running =
            facts.processes.first().map(|process| (facts.processes.len(), process.origin));
        let alone = facts
            .events
            .iter()
            .find(|event| {
                matches!(event.what, What::DefaultName | What::Alone | What::AdvertiseRequired)
            })
            .map(|event| (1, event.origin));
        // These counts are only lower bounds, since a paste may be cut or a list may name only its
        // owner.
        let stated = in_flags.filter(|(size, _)| *size > 1).or(said).or(in_flags).or(running);
        let dialled = dialled
            .values()
            .next()
            .map(|origin| (dialled.keys().filter(|id| votes(id)).count().max(1), *origin))
            .filter(|(peers, _)| running.is_some_and(|(pods, _)| pods <= *peers))
            .map(|(peers, origin)| (peers + 1, origin));
        let at_least = [canvassed, stated, answering, probed, dialled]
            .into_iter()
            .flatten()
            .max_by_key(|(size, _)| *size);
        let exact = configured
            .map(|(_, origin, size)| (size, origin))
            .or(replayed)
            .filter(|(size, _)| *size > 0);
        exact
            .max(exact.and(canvassed))
            .or(canvassed.filter(|_| is_canvass_whole))
            .or(at_least)
            .or(alone)
    }
}
