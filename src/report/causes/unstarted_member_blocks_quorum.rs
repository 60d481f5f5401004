//! Adding a voter raised the quorum, and that voter never started.

use super::reconfig_refused::JOIN_FAILS;
use super::surroundings::is_unexplained;
use super::{Account, Finding, Layer, Rule, Strength, apply_stalled, learner_not_ready, quorum};
use crate::report::answer::Origin;
use crate::report::case::Case;
use crate::report::cluster::Who;
use crate::report::facts::{ClaimKind, Event, Key, Symptom, Voice, What};
use crate::report::plan::{Action, Look, Plan};
use crate::report::script::{Machine, Script};
use crate::report::words::{counted, number};

pub(super) static RULE: Rule = Rule {
    id: "unstarted-member-blocks-quorum",
    layer: Layer::Growth,
    symptoms: &[GROWN, BROKE, JOINED],
    find,
};

const JOINED: Symptom = Symptom::new(&["This node has joined the cluster"]).said_by(Voice::Client);

const GROWN: Symptom = told!(
    [
        "second",
        "2nd",
        "more than",
        "--control-plane",
        "member add",
        "new ",
        "another",
        "additional"
    ],
    r"\b(?:second(?:ary)?|2nd|more\ than\ (?:1|one))\ (?:etcd\ )?(?:control.?plane|controller|master|server|member|node)
    | \bjoin\ .*--control-plane | \b(?:ran|run|did|after)\ \W?(?:etcdctl\ )?member\ add\b
    | \b(?:add|join)\w*\ (?:an?\ |the\ )?(?:new|another|additional)\ (?:etcd\ )?(?:control.?plane|controller|master|member)"
);

const BROKE: Symptom = told!(
    ["no ", "lost", "loses", "without", "n't ", "first ", "original", "existing", "whole", "entire", "break", "broke", "kill", "takes down", "brings down", "now "],
    r"\b(?:lost|loses)\ (?:\w+\ )?(?:leader|quorum)\b
    | \b(?:first|original|existing|whole|entire)\ (?:[\w-]+,?\ ){1,5}
      (?: crash | (?:goes|go|went|is)\ down | stops?\ (?:work|respond) | bec[oa]mes?\ un | breaks | dies
      | exits | hangs | is\ (?:stuck|broken|un) | fails\ (?:too|&|and\ exits) )
    | \b(?:breaks?|broke|kills|killed|(?:takes|brings|took|brought)\ down)\ (?:the\ |my\ |our\ )?
      (?:first|whole|entire|existing|cluster|api\ ?server|etcd\b)
    | \bnow\ (?:it|etcd|the\ cluster)\ (?:hangs|is\ (?:down|stuck|unres))",
    negative r"(?:\bno|\bwithout|n't\ have)\ (?:\w+\ )?(?:leader|quorum)\b
    | \b(?:no\ longer|not|\w+n't)\ [^.]{0,30}\bon\ the\ (?:first|original)\b
    | \bnow\ (?:it|etcd)\ (?:answers\ nothing|does(?:n't|\ not)\ (?:answer|respond))"
).about(&[&["api server|apiserver|kube-apiserver|first master|first node|first controller|\
         first server", "exited|exits|went down|goes down|stops|stopped|dies|died|no longer|any more|anymore"]]);

/// A voter that was added, and the outage that followed.
pub(super) struct Ghost<'a> {
    who: Option<Who>,
    added: Origin,
    outage: &'a Event,
    voters: usize,
    is_proven: bool,
}

/// The latest `member add` that happened during the log, and was not just replayed at a start.
fn witnessed_add<'a>(case: &Case<'a>) -> Option<&'a Event> {
    let by_client = case.all(|what| matches!(what, What::AddAccepted { .. })).next_back();
    let mut processes = case.processes();
    by_client.or_else(|| {
        processes.find_map(|process| {
            let at =
                process.iter().rposition(|event| matches!(event.what, What::MemberAdded { .. }))?;
            let has = |events: &[&Event], is: fn(&What) -> bool| {
                events.iter().any(|event| is(&event.what))
            };
            let was_serving = has(&process[..at], |what| matches!(what, What::Published { .. }));
            let begins_midway = !has(&process[..at], |what| {
                matches!(what, What::Banner | What::Started { .. } | What::MemberAdded { .. })
            });
            let is_own = process[at].what.peer() == process[at].by;
            (!is_own
                && (was_serving
                    || begins_midway
                    || has(&process[at..], |what| *what == What::SteppedDown)
                        && !has(&process[at..], |what| matches!(what, What::Leader { .. }))))
            .then_some(process[at])
        })
    })
}

pub(super) fn ghost<'a>(case: &Case<'a>) -> Option<Ghost<'a>> {
    // kubeadm announces a learner in the same words as a voter.
    if case.has(learner_not_ready::is_waiting)
        && !case.has(|what| matches!(what, What::Promoted { .. } | What::SteppedDown))
    {
        return None;
    }
    let add = witnessed_add(case);
    let listed = case
        .cluster
        .members
        .iter()
        .position(|member| member.unstarted.is_some() && !member.learner && !member.removed);
    let told = case
        .claim(|kind| matches!(kind, ClaimKind::Added { .. }))
        .map(|claim| claim.origin)
        .or_else(|| {
            Some(
                case.first(|what| {
                    matches!(what, What::Asked { learner: false, url: Some(_), .. })
                })?
                .origin,
            )
        });
    let canvassed = case
        .health
        .campaign
        .iter()
        .find(|event| matches!(event.what, What::VoteRequest { .. }))
        .copied();
    let who = match add.map(|add| &add.what) {
        Some(What::AddAccepted { id: Some(id) } | What::MemberAdded { id, .. }) => {
            case.cluster.with_id(*id)
        }
        _ => listed
            .or_else(|| case.peer(canvassed?))
            .or_else(|| case.health.unreachable.keys().next().copied()),
    };
    let added = add.map(|add| add.origin).or_else(|| case.member(listed?).unstarted).or(told)?;
    let last_leader = case.all(|what| matches!(what, What::Leader { .. })).next_back();
    let timed_out = || {
        case.all(|what| *what == What::TimedOut).find(|event| {
            add.map_or(listed.is_some() && event.origin > added, |add| event.is_after(add))
                && case.health.working.is_none()
                && last_leader.is_none_or(|leader| !leader.is_after(event))
        })
    };
    let outage = canvassed
        .filter(|_| case.health.outage.is_some())
        .or(case.health.outage)
        .or_else(timed_out)?;
    if let Some(who) = who {
        let member = case.member(who);
        let was_connected =
            case.has(|what| matches!(what, What::PeerActive { peer } if Some(*peer) == member.id));
        let has_served = case
            .all(|what| matches!(what, What::Published { .. }))
            .any(|event| case.cluster.author(event) == Some(who));
        let is_listed_started = member.unstarted.is_none()
            && case
                .facts
                .listings
                .iter()
                .flat_map(|listing| &listing.rows)
                .any(|row| row.id == member.id && !row.name.is_empty());
        if member.learner
            || member.removed
            || has_served
            || is_listed_started
            || (was_connected && member.unstarted.is_none() && add.is_none())
        {
            return None;
        }
    }
    // People often give the size that they were growing to, and not the one that they reached.
    let is_planned = case.cluster.voters.is_some_and(|(count, line)| {
        Some(count) == case.voters && case.facts.claims.iter().any(|claim| claim.origin == line)
    });
    let is_second = case.claim(|kind| kind == ClaimKind::Added { second: true }).is_some();
    let voters = case.voters.filter(|_| !(is_planned && is_second)).unwrap_or(2).max(2);
    let missing = case
        .health
        .down
        .keys()
        .chain(case.health.unreachable.keys())
        .filter(|&&other| Some(other) != who)
        .collect::<std::collections::BTreeSet<_>>()
        .len();
    // The add must be what tipped the balance: the running members were a quorum before it, and are
    // not after it.
    let running = (voters - 1).saturating_sub(missing);
    if running < quorum(voters - 1) || running >= quorum(voters) {
        return None;
    }
    let is_in_doubt = who.is_some_and(|who| case.health.up.contains_key(&who))
        || outage.hearsay
        || case.voters != Some(voters)
        || (outage.what == What::TimedOut && (who.is_none() || case.has_unrelated_trouble()));
    Some(Ghost {
        who,
        added,
        outage,
        voters,
        is_proven: (add.is_some() || listed.is_some()) && !is_in_doubt,
    })
}

/// One of two listed voters that has not started, and its row, where no line shows the outage.
fn idle_half(case: &Case<'_>) -> Option<(Who, Origin)> {
    let mut voters = case.cluster.listed.iter().filter(|&&who| case.is_voter(who));
    let idle = voters.find_map(|&who| Some((who, case.member(who).unstarted?)));
    let has_served = case.has(|what| matches!(what, What::Published { .. }));
    idle.filter(|_| case.voters == Some(2) && case.health.working.is_none() && !has_served)
}

/// Where the reporter speaks of a second member, and of an outage, in a report with no log of it.
fn told(case: &Case<'_>) -> Option<[Origin; 2]> {
    let (grown, broke) = (case.first(|what| GROWN.is(what))?, case.first(|what| BROKE.is(what))?);
    // The member that is said to be down may be the first one, which has only lost its quorum.
    let has_majority = case.voters.is_some_and(|voters| voters > 2) && case.count_down() > 0;
    let is_explained = case.count_down() > 1
        || has_majority && !case.has(|what| JOIN_FAILS.is(what))
        || apply_stalled::unexplained(case).is_some();
    (!is_explained).then_some([grown.origin, broke.origin])
}

/// kubeadm's announcement of a member, in a report that ends while it waits for that member.
fn unanswered_add<'a>(case: &Case<'a>) -> Option<&'a Event> {
    let is_open = !case.has(|what| JOINED.is(what) || learner_not_ready::is_waiting(what));
    let add = case.first(|what| *what == What::AddAccepted { id: None });
    add.filter(|_| is_open && case.health.working.is_none() && is_unexplained(case))
}

fn find<'a>(case: &'a Case<'a>) -> Option<Finding> {
    let ghost = ghost(case);
    let voters = ghost.as_ref().map_or(2, |ghost| ghost.voters);
    let idle = idle_half(case);
    let who = ghost.as_ref().map_or(idle.map(|(who, _)| who), |ghost| ghost.who);
    let name = if who.is_some() { case.title(who) } else { "A second member".into() };
    let mut account = Account::default();
    let (strength, witness) = if let Some(ghost) = &ghost {
        account.say(
            format!(
                "{name} was added as a voter [], which made {} and a quorum of {}.",
                counted(voters, "voter"),
                number(quorum(voters))
            ),
            &[ghost.added],
        );
        account.say(
            "It counts from that moment, running or not, so nothing can commit [], not even its \
             removal.",
            &[ghost.outage.origin],
        );
        (Strength::proven_if(ghost.is_proven), Some(ghost.outage))
    } else if let Some((_, row)) = idle {
        account.say(
            format!(
                "{name} is one of two voters, and has never started []. Until it does, the other \
                 can commit nothing."
            ),
            &[row],
        );
        (Strength::Conceivable, None)
    } else if let Some(lines) = told(case) {
        account.say(
            "By your account, the cluster grows beyond one member [], and then stops working [].",
            &lines,
        );
        account.say(
            "A second voter counts from the moment it is added, running or not, and one of two is \
             no quorum.",
            &[],
        );
        (Strength::Faint, None)
    } else if let Some(add) = unanswered_add(case) {
        account.say(
            "kubeadm has added a member [], and the report does not show it starting. If that is \
             the second voter, the first can commit nothing until it does.",
            &[add.origin],
        );
        (Strength::Usual, None)
    } else {
        let failure = apply_stalled::unexplained(case)
            .filter(|_| case.voters.is_none_or(|voters| voters <= 2))?;
        account.say(
            "A member serves nobody until it has written its name through Raft, and that times out \
             [].",
            &[failure.origin],
        );
        account.say(
            "A voter that was added and never started has this effect on a lone member: one of two \
             is no quorum.",
            &[],
        );
        (Strength::Conceivable, Some(failure))
    };

    let mut script = Script::new(case);
    let new = script.machine(who);
    let first = script.machine(
        witness
            .and_then(|witness| case.cluster.author(witness))
            .filter(|&author| Some(author) != who)
            .or_else(|| {
                (0..case.cluster.members.len())
                    .find(|&other| Some(other) != who && !case.health.down.contains_key(&other))
            }),
    );
    let old = [vec![first.clone()], script.others(voters.saturating_sub(2).min(6))].concat();
    let all = [old.clone(), vec![new.clone()]].concat();
    if ghost.is_none() && idle.is_none() {
        script.assume(format!("Someone added a second voter, {new}."));
    }
    if old.len() > 1 {
        script.set(Key::StrictReconfig, "false");
        script.assume("The strict reconfiguration check is off.");
    }
    script.boot(&old, &old);
    old[quorum(old.len())..].iter().for_each(|machine| script.crash(machine));
    script.wait_until("settled");
    script.say(format!(
        "{new} is added and never starts. The quorum is now {} of {}.",
        quorum(all.len()),
        all.len()
    ));
    script.member_add(&first, &new);
    script.line("expect exit 0");
    script.wait_elections(5);
    script.say(format!("A restart does not help, and {new} cannot be removed."));
    for machine in &old[..quorum(old.len())] {
        script.crash(machine);
        script.start_again(machine);
    }
    script.wait_elections(12);
    script.line("expect no leader");
    script.ctl(&first, format!("member remove {}", new.id()));
    script.line("expect not exit 0");
    script.put(&first, "meanwhile");
    script.line("expect not exit 0");
    // The member holds a request for longer than the client waits for it.
    script.wait_elections(10);
    script.lacks_quorum();
    let look = Look::Log { on: first.clone(), words: "request to".into() };
    let stopped = old[quorum(old.len())..].iter().cloned().map(Action::Start);
    let plan = Plan::new(
        format!("Start {new}, at exactly the peer URL that was registered."),
        look.clone(),
        &old[..quorum(old.len())],
        std::iter::once(Action::Join(new.clone())).chain(stopped),
        &all,
    );
    script
        .plan(plan.advising("From 3.4, a member that joins as a learner leaves the quorum alone."));
    // Last resorts are offered only for two voters. With more, a majority might be running unseen.
    if case.voters == Some(2) && (ghost.is_some() || idle.is_some()) {
        last_resorts(&mut script, &look, &first, &new);
    }
    let risk = "The keys are safe in the first member's data directory. Do not delete it.";
    let settle = "Look in the running member's log for `sent MsgVote request to` or `sent \
        MsgPreVote request to` an ID that has never connected.";
    account.conclude(
        strength,
        format!("{name} was added and never started, so there is no quorum"),
        risk,
        settle,
        script,
    )
}

fn last_resorts(script: &mut Script<'_>, look: &Look, first: &Machine, new: &Machine) {
    let alone = std::slice::from_ref(first);
    // Before 3.0 there is nothing to restore from.
    if script.minor >= (3, 0) {
        let summary = format!("Restore {first} as a cluster of one, from its own database.");
        let restore = [Action::Restore { from: Some(first.clone()) }];
        let plan = Plan::new(summary, look.clone(), &[], restore, alone);
        script.plan(plan.when(format!("If {new} cannot be started")));
    }
    let force = [Action::ForceNewCluster { survivor: first.clone(), lost: vec![new.clone()] }];
    let plan =
        Plan::new(format!("Force {first} to go on alone."), look.clone(), alone, force, alone);
    script.plan(plan.when(format!("As a last resort, if {new} will never start")));
}
