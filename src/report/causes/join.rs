//! A join that fails: whether the joiner was ever registered, and how to start one that was.

use crate::report::case::Case;
use crate::report::cluster::Who;
use crate::report::facts::{Event, Listing, Profile, Source, What};
use crate::report::plan::{Action, Look, Plan};
use crate::report::script::{Machine, Script};
use crate::report::url::Url;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Registered {
    Yes,
    Probably,
    ProbablyNot,
    No,
}

pub(super) struct Join<'a> {
    pub error: &'a Event,
    /// The cluster's members, as the error prints them.
    pub live: Option<&'a Listing>,
    pub settings: Profile,
    pub joiner: Option<Who>,
    pub registered: Registered,
}

impl<'a> Join<'a> {
    pub(super) fn find(case: &'a Case<'a>) -> Option<Self> {
        let error = case.first(|what| matches!(what, What::CountUnequal | What::JoinRefused))?;
        let listings = || case.facts.listings.iter();
        let printed = listings()
            .filter(|listing| listing.source == Source::JoinError)
            .min_by_key(|listing| listing.rows[0].origin.line.abs_diff(error.origin.line));
        let live = printed
            .filter(|listing| !listing.abridged)
            .or_else(|| listings().rfind(|listing| listing.source == Source::MemberList))
            .or(printed);
        let rows = live.map_or(&[][..], |listing| &listing.rows);
        let settings = case.settings(error);
        let author = case.author(error);
        let own_url = settings
            .peer_url()
            .or_else(|| case.member(author?).peer.clone())
            .filter(|url| !url.is_local());
        let unstarted = rows.iter().find(|row| row.unstarted);
        let own_row = own_url.as_ref().and_then(|own| {
            rows.iter().find(|row| row.peer_url.as_ref().is_some_and(|url| url.same_socket(own)))
        });
        let was_added = case.has(|what| matches!(what, What::AddAccepted { .. }));
        // etcd resolves names, so an address here and a name there may be one URL.
        let is_comparable = |own: &Url| {
            rows.iter()
                .filter_map(|row| row.peer_url.as_ref())
                .all(|url| url.ip().is_some() == own.ip().is_some())
        };
        let is_whole = printed.is_some_and(|listing| !listing.abridged);
        let registered = match (&own_url, own_row) {
            (_, Some(_)) if is_whole || printed.is_none() || unstarted.is_some() => Registered::Yes,
            (Some(own), None) if is_whole && is_comparable(own) => Registered::No,
            _ if own_row.is_some() || unstarted.is_some() || (was_added && !is_whole) => {
                Registered::Probably
            }
            _ if is_whole || live.is_some_and(|listing| !listing.abridged) => {
                Registered::ProbablyNot
            }
            _ => Registered::Probably,
        };
        let is_certain = error.what == What::CountUnequal && !error.hearsay;
        let registered = match registered {
            Registered::Yes if !is_certain => Registered::Probably,
            Registered::No if !is_certain => Registered::ProbablyNot,
            other => other,
        };
        let row = own_row.or(unstarted.filter(|_| registered == Registered::Probably));
        let joiner =
            row.and_then(|row| case.cluster.find(row.id, row.peer_url.as_ref())).or(author);
        Some(Self {
            error,
            live: live.filter(|listing| !listing.abridged),
            settings,
            joiner,
            registered,
        })
    }

    /// How many voters the cluster has apart from the joiner.
    pub(super) fn founders(&self, case: &Case<'_>) -> usize {
        let is_joiner = |who: Who| {
            Some(who) == self.joiner
                && case.cluster.listed.contains(&who)
                && !case.member(who).learner
        };
        let counts_joiner = self.joiner.is_some_and(is_joiner) || case.cluster.listed.is_empty();
        case.voters.map_or(3, |voters| voters.saturating_sub(counts_joiner.into()).max(1))
    }
}

pub(super) const SETTLE: &str =
    "Run `etcdctl member list` on a working member, and look for the joiner's peer URL.";

/// Starts a joiner that is registered already, with the cluster's own list.
pub(super) fn start_registered(
    script: &mut Script<'_>,
    look: Look,
    joiner: &Machine,
    founders: &[Machine],
    is_learner: bool,
) -> Plan {
    // In a cluster of one, adding a voter that has not started takes the quorum away.
    if founders.len() == 1 && !is_learner {
        script.lacks_quorum();
    }
    Plan::new(
        format!(
            "Start {joiner} with exactly the members that the cluster has. Nothing needs \
            wiping."
        ),
        look,
        founders,
        [Action::Join(joiner.clone())],
        &[founders, std::slice::from_ref(joiner)].concat(),
    )
}
