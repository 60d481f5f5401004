//! A member that should have joined others has founded a cluster of one.

use super::surroundings::has_other_error;
use super::{Account, Finding, Layer, Rule, Strength};
use crate::report::case::Case;
use crate::report::facts::{ClaimKind, Event, Symptom, Voice, What};
use crate::report::pattern::Pattern;
use crate::report::plan::{Action, Look, Plan};
use crate::report::script::Script;

pub(super) static RULE: Rule = Rule {
    id: "joined-as-own-cluster",
    layer: Layer::Joining,
    symptoms: &[STOPS_ALONE, SPOKEN, REBUILT],
    find,
};

const STOPS_ALONE: Symptom = Symptom::new(&[
    "skipped leadership transfer for single voting member cluster",
    "skipped leadership transfer for single member cluster",
])
.said_by(Voice::Routine);
const SPOKEN: Symptom = Symptom::new(&["itself", "cluster", "isolated", "alone"])
    .only_if(|text| {
        static SAID: Pattern = Pattern::new(
            r"(?ix) \b(?:form|creat|start|bootstrap|found|mak|made|initiali[sz]|becom|became)\w*
              \ (?:up\ )?(?:its|their|it's|(?:two|three|[2-9]))\ (?:own|separate)
              \ (?:[\w-]+\ ){0,3}clusters?\b
            | \b(?:new|own|separate)\ (?:[\w-]+\ ){0,2}cluster,?\ (?:instead\ of|rather\ than)\ join
            | \b(?:instead\ of|rather\ than)\ join\w*\ [^.]{0,60}
              \b(?:new|own|separate)\ (?:\w+\ )?cluster
            | \bjoin\b[^.]{0,60}\b(?:start|run|come)s\ (?:up\ )?(?:isolated|alone|standalone)\b
            | \b(?:two|three|[23])\ (?:separate|independent|distinct)\ (?:[\w-]+\ ){0,2}clusters\b
            | \bcluster\ of\ (?:its|their)\ own\b | \beach\ [^.]{0,40}\b(?:its|their)\ own\ (?:[\w-]+\ )?cluster
            | \b(?:original|existing|old)\ cluster\ (?:is|was)\ (?:gone|lost|replaced)
            | \b(?:only\ (?:sees|lists|shows)|(?:sees|lists|shows)\ only)\ itself\b",
        );
        SAID.is_in(text)
    })
    .about(&[&["second|2nd|other|each|joining", "creates a new cluster|starts a new cluster|forms a new cluster|own cluster|\
         separate cluster*|split brain|split-brain"]]);
/// That the member was meant to join, in the reporter's words.
const REBUILT: Symptom = Symptom::new(&["reinstall", "rebuil", "replac", "recreat", "join"])
    .only_if(|text| {
        static SAID: Pattern = Pattern::new(
            r"(?ix) \b(?:reinstall|rebuil|replac|recreat)\w*\ (?:\w+\ ){0,4}
              (?:node|member|controller|master|server|machine|pod|control.plane)
            | \b(?:re-?)?join(?:s|ed|ing)?\ (?:\w+\ ){0,2}(?:cluster|others|back)",
        );
        SAID.is_in(text)
    })
    .said_by(Voice::Reporter);

/// The line in which a member is the whole cluster, unless its log later shows it with peers.
fn alone<'a>(log: &[&'a Event]) -> Option<&'a Event> {
    let at =
        log.iter().rposition(|event| event.what == What::Alone || STOPS_ALONE.is(&event.what))?;
    let has_company = |event: &&Event| match &event.what {
        What::Voters { voters, learners } => voters.len() + learners.len() > 1,
        What::MemberAdded { id, .. } => Some(*id) != event.by,
        What::MemberRemoved { .. } | What::PeerActive { .. } | What::Unreachable { .. } => true,
        _ => false,
    };
    // A process that has had peers is the last member of an old cluster, and not the founder of a
    // new one.
    let since = log[..at].iter().rposition(|event| event.what == What::Banner).unwrap_or(0);
    Some(log[at]).filter(|_| !log[since..].iter().any(has_company))
}

fn find<'a>(case: &'a Case<'a>) -> Option<Finding> {
    let lone: Vec<&Event> = case.logs.iter().filter_map(|log| alone(&log.events)).collect();
    let told = case.first(|what| SPOKEN.is(what));
    let size = case.claim(|kind| matches!(kind, ClaimKind::Size(2..)));
    let is_meant_alone = size.is_none() && case.claim(|kind| kind == ClaimKind::Size(1)).is_some();
    let called = lone.first().and_then(|lone| {
        let mut calls = case.all(|what| matches!(what, What::ClusterMismatch { .. }));
        calls.find(|call| call.stream == lone.stream)
    });
    let rebuilt = case.first(|what| REBUILT.is(what)).filter(|_| !is_meant_alone);
    let mut account = Account::default();
    if let Some(lone) = lone.first() {
        let name = case.title(case.author(lone));
        account.say(format!("{name} is the only voter that it knows of []."), &[lone.origin]);
    }
    let is_likely = if let Some(told) = told {
        account.say("By your account, a member is not in the original cluster [].", &[told.origin]);
        true
    } else if lone.is_empty() || case.health.outage.is_some() {
        return None;
    } else if let Some(called) = called {
        account.say("Members of another cluster call on it [].", &[called.origin]);
        true
    } else if let Some(rebuilt) = rebuilt {
        account.say("By your account, it should have joined others [].", &[rebuilt.origin]);
        let is_refused = case.has(|what| matches!(what, What::Asked { .. } | What::TimedOut));
        !is_refused && (size.is_some() || case.voters.is_none_or(|voters| voters == 1))
    } else {
        // Three nodes are often one control plane and two workers.
        let counts_members = |words: &str| {
            ["etcd", "member", "master", "control", "replica"].iter().any(|it| words.contains(it))
        };
        let is_slow = case.has(|what| matches!(what, What::SlowRequest { .. } | What::TimedOut));
        let size = size.filter(|size| {
            counts_members(&size.words) && !is_slow && !has_other_error(case, &[])
        })?;
        account.say("By your account, there are more machines than one [].", &[size.origin]);
        false
    };
    account.say(
        "A member that starts without data, and with only itself in its list or no address to \
         join, founds a new and empty cluster. The first member of a cluster logs the same, and \
         then nothing is wrong.",
        &[],
    );

    let mut script = Script::new(case);
    let who = lone.first().and_then(|lone| case.author(lone));
    let (member, others, all) = script.around(who, if case.voters == Some(2) { 2 } else { 3 });
    script.assume(format!("The others still have the data, and still list {member}."));
    script.boot_with_follower(&member, &others, &all);
    script.say(format!("{member} is rebuilt, and starts with only itself in its list."));
    script.crash(&member);
    script.line(format!("wipe {member}"));
    script.run(&script.launch(&member, std::slice::from_ref(&member)));
    script.wait_elections(6);
    script.terminate(&member);
    script.start_again(&member);
    script.wait_elections(6);
    script.ask(&member, "member list", script.minor < (3, 0));
    script.line(format!("expect exit 0\nexpect not output \"{}\"", others[0].peer()));
    let expected = format!("{} lists the real cluster, which is more than {member}.", others[0]);
    let plan = Plan::new(
        format!("Stop {member}, and let it join the real cluster without its data."),
        Look::Members { expected },
        &others,
        [Action::Replace(member.clone())],
        &all,
    );
    script.plan(plan.advising(
        "Whatever installs a member must give it the address of the existing cluster, and must \
         not found one when that address fails to answer.",
    ));
    let name = case.title(who);
    let is_likely = is_likely && (called.is_some() || !has_other_error(case, &[]));
    account.conclude(
        if is_likely { Strength::Likely } else { Strength::Faint },
        format!("{name} has founded a cluster of its own"),
        "Clients that reach this member see no data, and what they write there is not in the \
         real cluster. Keep them away from it.",
        "Run `etcdctl member list` against each machine: this one would list only itself.",
        script,
    )
}
