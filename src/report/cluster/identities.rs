//! Gathers what the lines that give a member's ID say about it.

use super::{Cluster, Member, name_of};
use crate::limits::REPORT_MEMBERS;
use crate::report::facts::{Change, Facts, Key, What};

/// Every member whose ID the paste has, in order of appearance.
pub(super) fn identified(facts: &Facts) -> Vec<Member> {
    let mut cluster = Cluster::default();
    let mut note = |new: Member| match new.id.map(|id| cluster.with_id(id)) {
        Some(Some(who)) => cluster.members[who].absorb(new),
        Some(None) if cluster.members.len() < REPORT_MEMBERS => cluster.members.push(new),
        _ => {}
    };
    for row in facts.listings.iter().flat_map(|listing| &listing.rows) {
        note(Member {
            name: name_of(&row.name),
            peer: row.peer_url.clone(),
            client: row.client_url.clone(),
            ..Member::with_id(row.id)
        });
    }
    let mut asked = Member::default();
    for event in &facts.events {
        note(Member::with_id(event.by));
        match &event.what {
            What::Published { name, client } | What::PublishTimedOut { name, client } => {
                note(Member {
                    name: name_of(name),
                    client: client.clone(),
                    ..Member::with_id(event.by)
                })
            }
            What::MemberAdded { id, url } => {
                note(Member { peer: url.clone(), ..Member::with_id(Some(*id)) })
            }
            What::Unreachable { peer, address, .. } => {
                note(Member { peer: address.clone(), ..Member::with_id(*peer) })
            }
            What::Asked { change: Change::Add, name, url, .. } => {
                asked = Member { name: name_of(name), peer: url.clone(), ..Member::default() }
            }
            What::AddAccepted { id } => note(Member { id: *id, ..std::mem::take(&mut asked) }),
            What::Voters { voters, learners } => {
                voters.iter().chain(learners).for_each(|id| note(Member::with_id(Some(*id))))
            }
            other => note(Member::with_id(other.peer())),
        }
    }
    // A member's start-up lines give its name and URLs, and the next `Started` line gives its ID.
    for profile in facts.profiles.iter().filter(|profile| profile.stream.is_some()) {
        let from = facts.events.partition_point(|event| event.origin < profile.start());
        let start = facts.events[from..].iter().take(200).find(|event| {
            Some(event.stream) == profile.stream && matches!(event.what, What::Started { .. })
        });
        note(Member {
            name: profile.value(Key::Name).and_then(name_of),
            peer: profile.peer_url(),
            ..Member::with_id(start.and_then(|event| event.by))
        });
    }
    cluster.members
}
