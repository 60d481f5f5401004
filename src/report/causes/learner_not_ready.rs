//! A learner has not caught up, so it cannot be promoted.

use super::staging::outside;
use super::{Account, Finding, Layer, NO_RISK, Rule, Strength};
use crate::report::answer::Origin;
use crate::report::case::Case;
use crate::report::cluster::Who;
use crate::report::facts::{Event, Listing, SECOND, Source, Symptom, Voice, What};
use crate::report::pattern::Pattern;
use crate::report::plan::{Action, Look, Plan};
use crate::report::script::Script;

pub(super) static RULE: Rule = Rule {
    id: "learner-not-ready",
    layer: Layer::Growth,
    symptoms: &[STALLED, STILL_LEARNER, TOO_MANY, NOT_PROMOTED, SPOKEN],
    find,
};

/// k3s and RKE2 say it of a learner that has made no progress.
const STALLED: Symptom = Symptom::new(&["stalled at RaftAppliedIndex"]);
const STILL_LEARNER: Symptom =
    Symptom::new(&["rpc not supported for learner", "has not yet been promoted from learner"])
        .said_by(Voice::Client);
pub(super) const TOO_MANY: Symptom =
    Symptom::new(&["too many learner members"]).said_by(Voice::Client);
/// Talos, OpenShift, k3s and RKE2 say these, whatever kept the learner back.
const NOT_PROMOTED: Symptom = Symptom::new(&[
    "failed promoting member",
    "failed to promote learner member",
    "Unable to promote learner",
    "Removed learner ",
])
.said_by(Voice::Client);

const SPOKEN: Symptom = Symptom::new(&["learner", "promot"])
    .only_if(|text| {
        static SAID: Pattern = Pattern::new(
            r"(?ix) \b(?:stuck|stays?|remains?|still)\ (?:\w+\ ){0,3}learners?\b
            | \bpromot\w+\ (?:\w+\ ){0,4}learner\ (?:\w+\ )?(?:fail|hang|times\ out)
            | \b(?:cannot|unable\ to|fail\w*\ to)\ (?:promote|start\ etcd\ as\ (?:a\ )?learner)
            | \blearners?\ (?:\w+\ ){0,3}(?:never|not|n't)\ (?:\w+\ ){0,2}promoted",
        );
        SAID.is_in(text)
    })
    .about(&[&[
        "learner*",
        "stuck|not promot*|n't promot*|never|not catch*|not in sync|remains|stays",
    ]]);

/// Whether the message is about a learner that waits for its promotion.
pub(super) fn is_waiting(what: &What) -> bool {
    *what == What::LearnerBehind
        || STALLED.is(what)
        || STILL_LEARNER.is(what)
        || NOT_PROMOTED.is(what)
}

/// How long refusals must last to prove that a learner is stuck. They are normal in a join's first
/// seconds.
const PATIENCE: i64 = 20 * SECOND;

fn find<'a>(case: &'a Case<'a>) -> Option<Finding> {
    let is_refusal = |what: &What| is_waiting(what) || TOO_MANY.is(what) || SPOKEN.is(what);
    let promotion = case.all(|what| matches!(what, What::Promoted { .. })).next_back();
    let refusals: Vec<&Event> = case
        .all(is_refusal)
        .filter(|event| promotion.is_none_or(|promotion| event.is_after(promotion)))
        .collect();
    let learner = case.cluster.members.iter().rposition(|member| member.learner && !member.removed);
    // Most versions tell only the client of a refusal, so the members' logs show just a silent
    // learner.
    let silence = learner.and_then(|who| case.health.unreachable.get(&who)?.get(1));
    let row = learner.and_then(|who| listed_as_learner(case, who));
    let (first, last) = (refusals.first().or(silence), refusals.last().or(silence));
    let last_line = last.map(|last| last.origin).or(row)?;
    let is_all_voters = |listing: &Listing| {
        listing.rows[0].origin > last_line
            && listing.rows.len() > 1
            && listing.rows.iter().all(|row| !row.learner && !row.unstarted)
    };
    if case
        .facts
        .listings
        .last()
        .is_some_and(|listing| listing.source == Source::MemberList && is_all_voters(listing))
    {
        return None;
    }
    let behind = refusals.iter().find(|event| event.what == What::LearnerBehind && !event.hearsay);
    let stalled = refusals.iter().find(|event| STALLED.is(&event.what));
    let who = learner.or_else(|| {
        case.health
            .unreachable
            .keys()
            .next()
            .copied()
            .filter(|_| case.health.unreachable.len() == 1)
    });
    let name = if who.is_some() { case.title(who) } else { "the learner".into() };
    let unstarted = who.and_then(|who| case.member(who).unstarted);
    let unreachable = who.and_then(|who| case.health.unreachable.get(&who)?.first());

    let mut account = Account::default();
    match behind.or(stalled).or(refusals.first()) {
        Some(refusal) if STILL_LEARNER.is(&refusal.what) => account.say(
            format!("{name} turns clients away, because it has not been promoted []."),
            &[refusal.origin],
        ),
        Some(told) if SPOKEN.is(&told.what) => account.say(
            "By your account, a member stays a learner []. etcd promotes one only when it has the \
             leader's log.",
            &[told.origin],
        ),
        Some(refusal) if TOO_MANY.is(&refusal.what) => account.say(
            "No further learner may join while an earlier one still waits for its promotion [].",
            &[refusal.origin],
        ),
        Some(refusal) => account.say(
            format!("{name} is not promoted, because it has not caught up with the leader []."),
            &[refusal.origin],
        ),
        None => account.say(
            format!(
                "{name} is a learner{}, and cannot be promoted until it has the leader's log.",
                if row.is_some() { " []" } else { "" }
            ),
            row.as_slice(),
        ),
    }
    if let Some(row) = unstarted {
        account.say("It is registered, and has never started [].", &[row]);
    }
    if let Some(failure) = unreachable {
        account.say("Its peer port cannot be reached [].", &[failure.origin]);
    }
    account.say(
        "A learner does not vote, so the quorum is as it was. Why it lags is in its own \
            log.",
        &[],
    );
    let span = first.and_then(|first| first.time).zip(last.and_then(|last| last.time));
    let is_lasting = span.is_some_and(|(first, last)| last - first >= PATIENCE);
    let is_refused = |first: &&Event| !first.hearsay && !STILL_LEARNER.is(&first.what);
    let is_proven = stalled.is_some()
        || (first.is_some_and(is_refused) && unstarted.is_some())
        || (behind.is_some() && (is_lasting || unreachable.is_some()));

    let mut script = Script::new(case);
    script.needs((3, 4));
    let learner = script.machine(who);
    let count = script.voters(1);
    let voters = script.others(count);
    let all = [voters.clone(), vec![learner.clone()]].concat();
    if unstarted.is_none() {
        script.assume(format!("{learner} lags because it is not running."));
    }
    script.boot(&voters, &voters);
    script.say(format!(
        "{learner} is added as a learner and does not start, so it cannot be promoted."
    ));
    script.learner_add(&voters[0], &learner);
    script.line("expect exit 0\nwait 10s");
    script.ctl(&voters[0], format!("member promote {}", learner.id()));
    script.line("expect output \"in sync with leader\"");
    if refusals.iter().any(|event| TOO_MANY.is(&event.what)) {
        let next = script.machine(None);
        script.learner_add(&voters[0], &next);
        script.line("expect exit 1");
    }
    let expected = format!("The row of {learner} ends in `true`, so it is a learner.");
    let look = Look::Members { expected };
    // A learner that has started needs no new settings, and the report may not give its current
    // ones.
    let (effect, step) = if unstarted.is_some() {
        (None, Action::Join(learner.clone()))
    } else {
        let start = script.captured(|script| script.run(&script.launch(&learner, &all).existing()));
        (Some(start), Action::Promote(learner.clone()))
    };
    let open = outside(
        &learner,
        format!(
            "Read the log of {learner} for why it lags or does not run. Check that its peer URL, \
             `{}`, is its real address, and that this port is open both ways.",
            learner.peer()
        ),
        None,
        effect,
    );
    let summary = format!("Get {learner} running, let it catch up, and promote it.");
    let catch_up = Plan::new(summary, look.clone(), &voters, [open, step], &all);
    let summary = format!("Remove {learner}, so that another machine can join.");
    let removal = Plan::new(summary, look, &voters, [Action::Remove(learner.clone())], &voters)
        .when(format!("If {learner} is gone, or was registered at a wrong address"))
        .proving("no learner is left", "expect no learners");
    for mut plan in [catch_up, removal] {
        plan.learners.push(learner.clone());
        script.plan(plan);
    }
    let settle = "Try `etcdctl member promote` again in a minute: a few refusals during a join are \
        normal.";
    account.conclude(
        if refusals.is_empty() { Strength::Conceivable } else { Strength::proven_if(is_proven) },
        format!("{name} has not caught up, so it stays a learner"),
        NO_RISK,
        settle,
        script,
    )
}

/// The member's row in the latest list, if that shows it as a learner.
fn listed_as_learner(case: &Case<'_>, who: Who) -> Option<Origin> {
    let mut rows = case.facts.listings.last()?.rows.iter().filter(|row| row.learner);
    let row = rows.find(|row| case.cluster.find(row.id, row.peer_url.as_ref()) == Some(who))?;
    Some(row.origin)
}
