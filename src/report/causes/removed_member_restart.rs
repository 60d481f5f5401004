//! A member that was removed from the cluster restarts on its old data.

use std::collections::BTreeSet;

use super::already_bootstrapped::{STAYS_OUT, told_of_loss};
use super::quorum_lost::NOT_RESPONDING;
use super::staging::{Parts, names};
use super::surroundings::{is_unexplained, likely_if, unexplained_failure};
use super::{Account, Finding, Layer, Rule, Strength};
use crate::limits::REPRODUCTION_VOTERS;
use crate::report::case::Case;
use crate::report::cluster::Who;
use crate::report::deployment::Deployment;
use crate::report::facts::{ClaimKind, Event, SECOND, Symptom, Voice, What};
use crate::report::pattern::Pattern;
use crate::report::plan::{Action, Look, Plan};
use crate::report::script::Script;
use crate::report::words::listed;

pub(super) static RULE: Rule = Rule {
    id: "removed-member-restart",
    layer: Layer::Identity,
    symptoms: &[STOPS_AT_ONCE, UNLISTED, LEAVING, SPOKEN, CYCLED, TAKEN_OUT],
    find,
};

/// k3s, RKE2 and k0s remove a member when its node is deleted.
const TAKEN_OUT: Symptom = told!(
    ["remov", "delet", "etcd leave"],
    r"\b(?:remov(?:ed|ing)|member\ remove)\ [^.]{0,70}\b(?:old|same|existing)\ (?:data|volume|pvc)
    | \b(?:kubectl\ delete\ node|etcd\ leave|member\ remove)\b[^.]{0,70}\b(?:re-?join|start\w*\ (?:it\ )?again|restart|back)"
);

/// From 3.5.18 this can be the last line of a start that the removal cut short.
const STOPS_AT_ONCE: Symptom = Symptom::new(&["server is stopping"])
    .only_if(|record| record.contains("listener failed"))
    .ending("it was stopped before it could serve");
/// The start-up code of OpenShift, Bitnami and k3s checks the membership before etcd can.
const UNLISTED: Symptom = Symptom::new(&[
    "not found in member list but dataDir exists",
    "remote member ID is different from the local member ID",
    "tombstone file has been detected",
])
.said_by(Voice::Client);

/// A member that is asked to remove itself may stop before it answers, though the removal is made.
const LEAVING: Symptom = Symptom::new(&["etcdserver: server stopped"])
    .only_if(|record| record.contains("remove member") || record.contains("leave cluster"))
    .said_by(Voice::Client);

const SPOKEN: Symptom = Symptom::new(&[
    "no longer",
    "removed",
    "kicked",
    "evicted",
    "dropped",
    "missing from",
    "disappear",
])
.only_if(|text| {
    static SAID: Pattern = Pattern::new(
        r"(?ix) \bno\ longer\ (?:a\ )?(?:part|members?|listed|in)
              \ (?:\w+\ ){0,3}(?:cluster|member\ list)
            | (?:\b(?:was|were|is|are|gets?|got|been|being)
              \ (?:\w+\ )?(?:removed|kicked|evicted|dropped)
              | \bmissing | \bdisappear\w*)\ (?:out\ )?(?:from|of)\ (?:the\ )?
              (?:etcd\ (?:cluster|member)|member\ ?(?:list|ship))",
    );
    SAID.is_in(text)
})
.about(&[&[
    "member|members",
    "get removed|gets removed|got removed|was removed|were removed|is removed|\
         been removed|being removed|kicked|evicted",
]]);

const CYCLED: Symptom = Symptom::new(&["pod", "drain", "upgrad", "update to"])
    .only_if(|text| {
        static SAID: Pattern = Pattern::new(
            r"(?ix) \b(?:delet|kill|restart|terminat|evict|reschedul)\w*\ (?:\S+\ ){0,4}pods?\b
            | \bpods?\ (?:\w+\ ){0,3}(?:deleted|killed|evicted|rescheduled|recreated)
            | \bdrain | \bupgrad | \bupdate\ to\b",
        );
        SAID.is_in(text)
    })
    .said_by(Voice::Reporter);

/// The members that were removed, of which there is at least one, and how sure that is.
type Removed = (Vec<Option<Who>>, Strength);

fn find<'a>(case: &'a Case<'a>) -> Option<Finding> {
    let mut account = Account::default();
    let (removed, strength) = told_so(case, &mut account)
        .or_else(|| turned_away(case, &mut account))
        .or_else(|| hinted_at(case, &mut account))
        .or_else(|| exits_quietly(case, &mut account))
        .or_else(|| suspected(case, &mut account))
        .or_else(|| usual(case, &mut account))?;
    let who = removed[0];
    let name = case.title(who);
    if case.facts.bitnami {
        account.say(
            "Before version 11, Bitnami's chart removes a member whenever its pod stops, and does \
             not always add it back.",
            &[],
        );
    }
    // A removed member may be missing from the count that the report gives.
    let is_counted =
        case.cluster.listed.is_empty() || who.is_some_and(|who| case.cluster.listed.contains(&who));
    let mut script = Script::new(case);
    let sound = if is_counted { 1 } else { case.voters.unwrap_or(2).min(REPRODUCTION_VOTERS - 1) };
    let parts = Parts::new(&mut script, &removed, sound);
    let (via, all_removed) = (&parts.others[0], names(&parts.faulty));
    script.assume(format!("`etcdctl member remove` took {all_removed} out of a running cluster."));
    parts.boot(&mut script);
    let code = if script.minor < (3, 5) {
        "with the code for success"
    } else {
        "with code 0 or, from 3.5.18, with 0 or 1 by a race"
    };
    for member in &parts.faulty {
        script.say(format!(
            "{member} is removed. Every start on its old data then ends at once, {code}."
        ));
        script.ctl(via, format!("member remove {}", member.id()));
        script.wait_until(format!("{member} is down"));
        script.wait_until("settled");
        script.start_again(member);
        let words = "permanently removed from the cluster";
        if script.minor < (3, 5) {
            script.exits(member, 0, words);
        } else {
            script.ends(member, words);
        }
    }
    let mut plan = Plan::new(
        format!("Let {all_removed} join again, without the old data."),
        Look::Members { expected: format!("It does not list {all_removed}.") },
        &parts.others,
        parts.faulty.iter().cloned().map(Action::Readmit),
        &parts.all,
    );
    if case.facts.bitnami {
        plan = plan.advising(
            "Before version 11 of the chart, set `removeMemberOnContainerTermination: false` in \
             its values, so that this does not recur.",
        );
    }
    script.plan(plan);

    let risk = "The cluster's data is safe on the other members. Empty this member's data only: do \
        not delete every volume.";
    let settle = "Read the log of its last start (`kubectl logs --previous`) for `permanently \
        removed from the cluster`.";
    account.conclude(
        strength,
        match &removed[..] {
            [_] => format!("{name} was removed from the cluster, and restarts on its old data"),
            _ => format!(
                "{} were removed from the cluster, and restart on their old data",
                listed(&removed.iter().map(|who| case.title(*who)).collect::<Vec<_>>())
            ),
        },
        risk,
        settle,
        script,
    )
}

fn told_so(case: &Case<'_>, account: &mut Account) -> Option<Removed> {
    let is_told = |event: &&&Event| event.what == What::RemovedSelf;
    // A member that is removed while it serves logs this once too, which is normal.
    let was_serving = |process: &[&Event]| {
        process.iter().any(|event| matches!(event.what, What::Published { .. }))
    };
    let mut processes = case.processes();
    let at_start = processes.find_map(|process| {
        process.iter().find(is_told).filter(|_| !was_serving(process)).copied()
    });
    let is_looping = case.has(|what| *what == What::CrashLoop || STAYS_OUT.is(what));
    let told = at_start.or_else(|| {
        case.first(|what| *what == What::RemovedSelf).filter(|event| event.hearsay || is_looping)
    })?;
    let who = case.author(told);
    account.say(
        format!(
            "{} starts with an ID that the cluster has removed. It is told so and stops [], with \
             exit code 0 or, from 3.5.18, by chance 1.",
            case.title(who)
        ),
        &[told.origin],
    );
    account.say("A removed ID is never accepted again, so restarts cannot help.", &[]);
    account.note_recovery(case, told);
    Some((case.all_authors(told), Strength::of(case, told)))
}

fn turned_away(case: &Case<'_>, account: &mut Account) -> Option<Removed> {
    let rejection = case.all(|what| matches!(what, What::RejectedRemoved { .. })).next_back()?;
    let removal = case
        .all(
            |what| matches!(what, What::MemberRemoved { id } if Some(*id) == rejection.what.peer()),
        )
        .next_back();
    // Messages that were on their way at the removal are rejected too.
    let is_straggler = |removal: &Event| {
        !rejection.is_after(removal)
            || rejection.time.zip(removal.time).is_none_or(|(a, b)| a - b < 3 * SECOND)
    };
    if removal.is_some_and(is_straggler) {
        return None;
    }
    let who = case.peer(rejection);
    let first = case.first(|what| *what == rejection.what)?;
    account.say(
        format!(
            "{} still calls on its peers under an ID that the cluster has removed, and they turn \
             it away []. A removed ID is never accepted again.",
            case.title(who)
        ),
        &[first.origin],
    );
    let url = who.and_then(|who| case.member(who).peer.as_ref());
    let readmitted = case.facts.events.iter().find(|event| {
        matches!(&event.what, What::MemberAdded { url: Some(added), .. } if Some(added) == url)
            && event.what.peer() != rejection.what.peer()
            && event.is_after(rejection)
    });
    if let Some(added) = readmitted {
        account.say("It has been added again since [], so this may be over.", &[added.origin]);
        return Some((vec![who], Strength::Over));
    }
    let is_recent = |other: &&Event| {
        other.time.zip(rejection.time).is_none_or(|(then, last)| last - then < 10 * SECOND)
    };
    let others = case.all(|what| what.same_kind(&rejection.what)).filter(is_recent);
    let others: BTreeSet<Who> = others.filter_map(|other| case.peer(other)).collect();
    Some((
        case.on_distinct_machines(who, others),
        Strength::proven_if(
            !rejection.hearsay && (removal.is_some() || !std::ptr::eq(first, rejection)),
        ),
    ))
}

fn hinted_at(case: &Case<'_>, account: &mut Account) -> Option<Removed> {
    let has_other_reason =
        case.has(|what| *what == What::Signal || (what.is_fatal() && !STOPS_AT_ONCE.is(what)));
    let stop = case
        .first(|what| STOPS_AT_ONCE.is(what))
        .filter(|_| !has_other_reason && case.voters != Some(1));
    let hint = case.first(|what| UNLISTED.is(what)).or(stop)?;
    let who = case.author(hint);
    let sentence = if UNLISTED.is(&hint.what) {
        "has data, but its start script finds that the cluster no longer lists that member []."
    } else {
        "stops before it has served anyone, and no line says who stopped it []. From 3.5.18, that \
         is how a removed member's start can end."
    };
    account.say(format!("{} {sentence}", case.title(who)), &[hint.origin]);
    account.note_recovery(case, hint);
    Some((vec![who], likely_if(case.recovery(hint).is_none())))
}

fn exits_quietly(case: &Case<'_>, account: &mut Account) -> Option<Removed> {
    let exit = case.first(|what| *what == What::Exited { code: 0 })?;
    let crash_loop = case.first(|what| *what == What::CrashLoop)?;
    if case.voters == Some(1)
        // An init container ends with 0 too, beside a member that fails.
        || case.has(|what| matches!(what, What::Exited { code: 1.. }))
        || case.has(|what| what.is_fatal() || matches!(what, What::Signal | What::Published { .. }))
    {
        return None;
    }
    let who = case.author(exit);
    account.say(
        format!(
            "{} ends with exit code 0 [] and is restarted again and again [].",
            case.title(who)
        ),
        &[exit.origin, crash_loop.origin],
    );
    account.say(
        "etcd's start-up errors give 1 or 2. It gives 0 when it learns that it was removed \
            from the cluster, or when it is told to stop.",
        &[],
    );
    // A static pod's member is rarely removed, but the kubelet often stops one.
    let is_static = case.deployment == Some(Deployment::Kubeadm) || exit.hearsay;
    Some((vec![who], likely_if(!is_static)))
}

/// A weaker finding, for when the log is missing or is cut before its last lines.
fn suspected(case: &Case<'_>, account: &mut Account) -> Option<Removed> {
    if case.voters == Some(1) || !is_unexplained(case) {
        return None;
    }
    if let Some(told) = case.first(|what| SPOKEN.is(what) || TAKEN_OUT.is(what)) {
        account.say(
            "By your account, a member is no longer in the cluster []. On its old data it stops at \
             every start, as a removed ID is never accepted again.",
            &[told.origin],
        );
        return Some((vec![case.author(told)], Strength::Conceivable));
    }
    if let Some(leaving) = case.first(|what| LEAVING.is(what)) {
        account.say(
            "A member stops while it is being removed []. The caller takes that for a failure and \
             keeps the data, though the removal has probably been made.",
            &[leaving.origin],
        );
        return Some((vec![None], Strength::Conceivable));
    }
    // In a rolling restart the script finds no majority either, so this proves nothing.
    let unanswered = case.first(|what| NOT_RESPONDING.is(what));
    let is_talos = case.deployment == Some(Deployment::Talos);
    let may_be_removed = (case.facts.bitnami || is_talos) && case.has(|what| CYCLED.is(what));
    let looping = case.first(|what| *what == What::CrashLoop || STAYS_OUT.is(what));
    let looping = looping.filter(|_| may_be_removed && told_of_loss(case).is_none());
    let sign = unanswered.or(looping).filter(|_| case.health.outage.is_none())?;
    account.say(
        "Members were stopped or upgraded, and now one does not get going []. The report lacks the \
         line that would say why.",
        &[sign.origin],
    );
    if is_talos {
        account.say(
            "Talos takes a node out of etcd at a reset, and older releases at an upgrade.",
            &[],
        );
    }
    Some((vec![case.author(sign)], Strength::Faint))
}

/// One pod of the chart fails, in a cluster that is not new.
fn usual(case: &Case<'_>, account: &mut Account) -> Option<Removed> {
    static LATER_POD: Pattern = Pattern::new(r"-etcd-[1-9] ");
    let is_new = case.claim(|kind| kind == ClaimKind::Founding).is_some();
    let mut loops = case.all(|what| *what == What::CrashLoop);
    let has_peers = loops.any(|row| LATER_POD.is_in(&row.message));
    let is_chart = case.deployment.map_or(has_peers, |known| known == Deployment::Bitnami);
    let fits = is_chart && (has_peers || case.voters != Some(1)) && !is_new;
    let sign = unexplained_failure(case).filter(|_| fits && case.health.outage.is_none())?;
    account.say(
        "A pod does not get going [], and the report lacks the line that would say why. This is \
         only the usual reason.",
        &[sign.origin],
    );
    if !case.facts.bitnami {
        account.say("Many charts include Bitnami's, which can remove a stopping member.", &[]);
    }
    Some((vec![case.author(sign)], Strength::Usual))
}
