//! Processes of two different clusters connect to each other's peer ports.

use super::surroundings::{hearsay, strength_of};
use crate::report::facts::SECOND;
use crate::report::facts::Symptom;
use std::collections::BTreeSet;

use super::staging::names;
use super::{Account, Finding, Layer, Rule, Strength};
use crate::report::case::Case;
use crate::report::cluster::Who;
use crate::report::facts::{Event, Id, Key, What};
use crate::report::plan::{Action, Look, Plan};
use crate::report::script::Script;

pub(super) static RULE: Rule =
    Rule { id: "cluster-id-mismatch", layer: Layer::Trust, symptoms: &[SPOKEN], find };

const SPOKEN: Symptom = told!(
    ["cluster id", "cluster-id", "cluster_id", "clusterid"],
    r"\b(?:different|mismatch\w*|conflicting|wrong|another)\ (?:\w+\ )?cluster.?ids?\b
    | \bcluster.?ids?\ (?:\w+\ ){0,3}(?:differ|mismatch|changed)",
    negative r"\bcluster.?ids?\ do(?:es)?(?:\ not|n't)\ match"
)
.about(&[&[
    "restor*",
    "one member|one node|one etcd|single member|only one",
    "not rejoin*|n't rejoin*|not join*|n't join*|cannot join|can't join|not sync*",
]]);

/// Which side is the odd one out.
enum Odd {
    /// It founded a cluster of its own, at an address that another cluster knows.
    Member(Option<Who>),
    /// A cluster of one works, and an older cluster still calls on its address.
    Address(Option<Who>),
    /// The members of a new cluster each worked out another ID.
    Everyone,
}

fn ids(event: &Event) -> (Option<Id>, Option<Id>) {
    if let What::ClusterMismatch { local, remote, .. } = event.what {
        (local, remote)
    } else {
        (None, None)
    }
}

/// The line that shows the mismatch resolved, with no complaint after it. `became active` is not
/// enough: a stray peer does that again and again, but never gets a stream.
fn settled<'a>(case: &Case<'a>) -> Option<&'a Event> {
    let complaints = || case.all(|what| matches!(what, What::ClusterMismatch { .. }));
    let strays: BTreeSet<Id> = complaints().filter_map(|event| event.what.peer()).collect();
    let is_end = |event: &&Event| match event.what {
        What::MemberRemoved { id } => strays.contains(&id),
        What::PeerActive { peer } => {
            event.template.starts_with("established") && strays.contains(&peer)
        }
        _ => false,
    };
    let end = case.facts.events.iter().rfind(is_end)?;
    // Requests that were on their way are turned down a moment later.
    let is_straggler =
        |it: &Event| it.time.zip(end.time).is_some_and(|(a, b)| (0..SECOND).contains(&(a - b)));
    let is_told = |it: &Event| it.stream == end.stream || it.time.is_some();
    let is_removal = matches!(end.what, What::MemberRemoved { .. });
    complaints()
        .all(|it| it.hearsay || is_told(it) && (end.is_after(it) || is_removal && is_straggler(it)))
        .then_some(end)
}

fn find<'a>(case: &'a Case<'a>) -> Option<Finding> {
    let is_mismatch = |what: &What| matches!(what, What::ClusterMismatch { .. });
    let first = case.first(is_mismatch).or_else(|| hearsay(case, &SPOKEN))?;
    let author = case.author(first);
    let own: Vec<&Event> =
        case.all(is_mismatch).filter(|event| event.stream == first.stream).collect();
    let remotes: BTreeSet<Id> = own.iter().filter_map(|event| ids(event).1).collect();
    let peers: BTreeSet<Id> = own.iter().filter_map(|event| event.what.peer()).collect();
    let campaigner = case.health.campaign.first().map(|event| case.author(event));
    let odd = match campaigner {
        _ if remotes.len() > 1 && case.health.never_worked() => Odd::Everyone,
        Some(campaigner) => Odd::Member(campaigner),
        None if peers.is_empty() && case.voters == Some(1) => Odd::Address(author),
        None if peers.len() > 1 && remotes.len() == 1 => Odd::Member(author),
        None => {
            let unstarted =
                case.cluster.members.iter().position(|member| member.unstarted.is_some());
            let is_founding = case.settings(first).value(Key::State) == Some("new")
                && case.has(|what| matches!(what, What::PublishTimedOut { .. }));
            Odd::Member(
                unstarted
                    .or(author.filter(|_| is_founding))
                    .or_else(|| case.cluster.with_id(*peers.first()?)),
            )
        }
    };

    let mut account = Account::default();
    let received = own.iter().find(|event| event.template.contains("got")).unwrap_or(&first);
    let clusters = match ids(received) {
        (Some(local), Some(remote)) => {
            format!("belongs to cluster {local}, and hears from a process of cluster {remote}")
        }
        _ => "hears from a process of another cluster".into(),
    };
    account.say(
        format!(
            "{} {clusters} []. A cluster's ID is fixed at its first start and kept in the data \
             directory, so changing flags does not change it.",
            case.title(author)
        ),
        &[received.origin],
    );
    let mut script = Script::new(case);
    let title = match odd {
        Odd::Member(who) => {
            let name = if who.is_some() { case.title(who) } else { "One member".into() };
            let settings = case.settings(first);
            if let Some(state) = settings
                .origin(Key::State)
                .filter(|_| who == author && settings.value(Key::State) == Some("new"))
            {
                account.say(
                    "It was started with the state `new` [], so it founded a cluster instead of \
                     joining one.",
                    &[state],
                );
            }
            if who.is_none() || who != author {
                account.say("The side that logs this may be the healthy one.", &[]);
            }
            stray_member(&mut script, case, who);
            // If only one peer disagrees with this member, either may be the one in the wrong
            // cluster.
            let is_guess =
                who.is_some() && who != author && peers.len() == 1 && campaigner.is_none();
            match is_guess {
                true => format!("{} and {name} belong to different clusters", case.title(author)),
                false => format!("{name} belongs to another cluster than its peers"),
            }
        }
        Odd::Address(who) => {
            account.say(
                "This cluster of one has no peers, so the caller is an older cluster that still \
                 lists this address as a member.",
                &[],
            );
            reused_address(&mut script, who);
            format!("Another cluster still calls on the address of {}", case.title(who))
        }
        Odd::Everyone => {
            account.say(
                "Its peers differ among themselves too, and none has had a leader: they were first \
                 started with different lists or tokens.",
                &[],
            );
            split_bootstrap(&mut script, author);
            "The members each founded a different cluster".into()
        }
    };
    let settled = settled(case);
    match settled {
        Some(line) => account.say(
            "That peer has been removed or reached since [], so this may be over.",
            &[line.origin],
        ),
        None => account.note_recovery(case, first),
    }
    let risk = "Each side rejects the other's messages, so no data is mixed. Be sure which side \
        holds the data that you want before you empty anything.";
    account.conclude(
        if settled.is_some() { Strength::Over } else { strength_of(case, first) },
        title,
        risk,
        "Compare `cluster_id` in `etcdctl endpoint status -w json` on every member.",
        script,
    )
}

fn stray_member(script: &mut Script<'_>, case: &Case<'_>, who: Option<Who>) {
    let (member, others, all) = script.around(who, if case.voters == Some(2) { 2 } else { 3 });
    script.assume(format!(
        "{member} is the odd one out: it was added, and then started with the state `new`."
    ));
    script.boot(&others, &others);
    script.say(format!(
        "{member} is added, but starts as if the cluster were new, and so works out another \
         cluster ID."
    ));
    script.member_add(&others[0], &member);
    script.line("expect exit 0\nwait 1s");
    script.run(&script.launch(&member, &all).with(Key::State, "new"));
    script.wait_until(format!("{member} logged \"cluster ID mismatch\""));
    script.wait_elections(10);
    let expected = format!(
        "This must be the cluster whose keys you want, and {member} must be the odd one \
            out: missing, unstarted, or listed under another ID than it logs. If not, stop here."
    );
    script.plan(Plan::new(
        format!("Set the data of {member} aside, and let it join the others."),
        Look::Members { expected },
        &others,
        [Action::Replace(member.clone())],
        &all,
    ));
}

fn reused_address(script: &mut Script<'_>, who: Option<Who>) {
    let member = script.machine(who);
    let old = [script.machine(None), script.machine(None)];
    let all = [&old[..], std::slice::from_ref(&member)].concat();
    script.assume(format!("The older cluster has two other members, {} and {}.", old[0], old[1]));
    script.boot_with_follower(&member, &old, &all);
    script.say(format!(
        "{member} is emptied and set up alone, but nobody removes it from its old cluster."
    ));
    script.crash(&member);
    script.line(format!("wipe {member}"));
    script.run(&script.launch(&member, std::slice::from_ref(&member)));
    script.wait_until(format!("{member} logged \"cluster ID mismatch\""));
    script.wait_elections(6);
    let look = Look::Command {
        on: member.clone(),
        command: "ss -tn sport = :2380".into(),
        expected: format!(
            "The callers on the peer port are the older cluster's members, {}.",
            names(&old)
        ),
    };
    let proof = script.captured(|script| {
        script.put(&member, "alone");
        script.line("expect exit 0");
    });
    let summary = format!("Remove the address of {member} from the older cluster.");
    let plan = Plan::new(summary, look, &old, [Action::Remove(member.clone())], &old);
    script.plan(plan.proving(format!("{member} goes on alone"), proof));
}

fn split_bootstrap(script: &mut Script<'_>, who: Option<Who>) {
    let (member, _, all) = script.around(who, 3);
    script.assume("The members' cluster tokens differ.");
    script.say("Each member starts with another token, and so works out another cluster ID.");
    for (number, machine) in (1..).zip(&all) {
        script.run(&script.launch(machine, &all).with(Key::Token, format!("token-{number}")));
    }
    script.wait_until(format!("{member} logged \"cluster ID mismatch\""));
    script.wait_elections(10);
    script.plan(Plan::new(
        "Start again from empty directories, with one list and one token. This is only for a \
         cluster that has never worked.",
        Look::Log { on: member, words: "cluster ID mismatch".into() },
        &[],
        [Action::Refound(all.clone())],
        &all,
    ));
}
