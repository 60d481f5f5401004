//! A member that raised its term while it was cut off deposes a healthy leader when it returns.

use std::collections::BTreeSet;

use super::staging::outside;
use super::{Account, Finding, Layer, Rule, Strength};
use crate::report::answer::Origin;
use crate::report::case::Case;
use crate::report::cluster::Who;
use crate::report::facts::{ClaimKind, Event, Failure, Id, Key, Micros, SECOND, What};
use crate::report::plan::{Action, Look, Plan};
use crate::report::script::{Machine, Script};

pub(super) static RULE: Rule =
    Rule { id: "disruptive-rejoin", layer: Layer::Network, symptoms: &[], find };

/// How many of a log's lines on either side of the higher term belong to the same episode.
const EPISODE: usize = 60;
const START_UP: Micros = 10 * SECOND;
const RISK: &str = "No data is at risk: writes only pause during the election.";

struct Rejoin<'a> {
    by: Id,
    /// The line that brought the higher term. In the returning member's own log, its last election
    /// while it was cut off.
    blow: &'a Event,
    returned: Option<&'a Event>,
    rejected: Option<&'a Event>,
    is_proven: bool,
}

/// The episode as the leader or a follower logged it.
fn suffered<'a>(
    case: &Case<'a>,
    process: &[&'a Event],
    at: usize,
    led: &BTreeSet<u64>,
) -> Option<Rejoin<'a>> {
    let What::HigherTerm { from, own, term, reply, .. } = process[at].what else { return None };
    let (before, after) = (
        &process[at.saturating_sub(EPISODE)..at],
        &process[at + 1..process.len().min(at + EPISODE)],
    );
    let is_lead = |event: &&&Event| {
        matches!(
            event.what,
            What::Leader { .. }
                | What::LostLeader { .. }
                | What::SteppedDown
                | What::Campaign { .. }
                | What::Started { .. }
        )
    };
    let was_leaderless = before
        .iter()
        .rfind(is_lead)
        .is_some_and(|event| !matches!(event.what, What::Leader { .. }));
    // When members start one after another, the first has been campaigning alone, and that is no
    // fault.
    let is_starting = process.iter().take(EPISODE).any(|event| {
        let age = process[at].time.zip(event.time).map(|(now, then)| now - then);
        matches!(event.what, What::Started { .. }) && age.is_some_and(|age| age < START_UP)
    });
    let had_leader = !was_leaderless
        && !is_starting
        && (reply || after.iter().take(6).any(|event| event.what == What::LostLeader { term }));
    let returned =
        before.iter().rfind(|event| event.what == What::PeerActive { peer: from }).copied();
    let rejected = after
        .iter()
        .chain(before)
        .find(|event| {
            matches!(event.what, What::VoteRefused { behind: true, .. })
                && event.what.peer() == Some(from)
        })
        .copied();
    let jump = term.saturating_sub(own);
    // A process that was down has not raised its term, although it may call an election soon after
    // it starts.
    let was_down = || {
        before
            .iter()
            .any(|event| event.what.peer() == Some(from) && event.failure() == Failure::Refused)
            || case
                .all(|what| *what == What::Started { restart: true })
                .any(|event| event.by == Some(from))
    };
    let was_won = led.contains(&term) && (reply || rejected.is_some());
    let signs =
        usize::from(returned.is_some()) + usize::from(rejected.is_some()) + usize::from(jump > 1);
    (had_leader && !was_won && signs >= 2 && (jump > 1 || !was_down())).then(|| Rejoin {
        by: from,
        blow: process[at],
        returned,
        rejected,
        is_proven: jump > 1 && returned.is_some() && (rejected.is_some() || reply),
    })
}

/// The episode as the returning member logged it.
fn caused<'a>(process: &[&'a Event]) -> Option<Rejoin<'a>> {
    let lost = process.iter().position(|event| matches!(event.what, What::LostLeader { .. }))?;
    let back = lost
        + process[lost..].iter().position(|event| {
            matches!(event.what, What::PeerActive { .. } | What::Leader { .. })
        })?;
    let alone = &process[lost..back];
    let campaigns: Vec<&Event> = alone
        .iter()
        .filter(|event| matches!(event.what, What::Campaign { pre_vote: false, .. }))
        .copied()
        .collect();
    let rejected = process[back..]
        .iter()
        .take(EPISODE)
        .find(|event| matches!(event.what, What::VoteLost { .. }))?;
    let were_down = alone.iter().any(|event| event.failure() == Failure::Refused);
    let has_climbed = |last: &&&Event| match (&process[lost].what, &last.what) {
        (What::LostLeader { term: from }, What::Campaign { term, .. }) => {
            term.saturating_sub(*from) > 1
        }
        _ => false,
    };
    let blow = *campaigns.last().filter(|last| has_climbed(last) && !were_down)?;
    Some(Rejoin {
        by: blow.by?,
        blow,
        returned: Some(process[back]),
        rejected: Some(rejected),
        is_proven: false,
    })
}

/// Where the reporter says that a member came back, and where an election is told of or logged.
pub(super) fn told(case: &Case<'_>) -> Option<[Origin; 2]> {
    let back = case.claim(|kind| kind == ClaimKind::Back)?;
    let logged = case.first(|what| matches!(what, What::HigherTerm { reply: true, .. }));
    let said = case.claim(|kind| kind == ClaimKind::Election).map(|claim| claim.origin);
    Some([back.origin, logged.map(|event| event.origin).or(said)?])
}

/// A member that keeps campaigning with an old log, and that the others refuse.
fn pestering<'a>(case: &Case<'a>) -> Option<&'a Event> {
    let mut refusals =
        case.all(|what| matches!(what, What::VoteRefused { behind: true, pre_vote: false, .. }));
    let first = refusals.find(|event| event.template.contains("ignored"))?;
    refusals.any(|again| again.by == first.by && again.what == first.what).then_some(first)
}

/// A weaker finding, for when no log has the whole episode.
fn suspect<'a>(case: &'a Case<'a>) -> Option<Finding> {
    let mut account = Account::default();
    let pest = pestering(case);
    if let Some(lines) = told(case) {
        account.say("A member came back [], and an election followed [].", &lines);
    } else {
        account.say(
            "A member with an old log keeps calling elections, though the others have a leader [].",
            &[pest?.origin],
        );
    }
    account.say(
        "Without pre-vote, a member that is cut off raises its term at every election, and \
            that term deposes the leader when it returns.",
        &[],
    );
    let who = pest.and_then(|event| case.peer(event));
    let name = if who.is_some() { case.title(who) } else { "A member".into() };
    account.conclude(
        Strength::Conceivable,
        format!("{name} raises its term while it is cut off, and then deposes the leader"),
        RISK,
        "Look in the leader's log for `higher term from` just after `became active`.",
        script(case, who),
    )
}

fn find<'a>(case: &'a Case<'a>) -> Option<Finding> {
    let led = case.facts.led_terms().collect();
    let seen = case.processes().flat_map(|process| {
        (0..process.len())
            .filter(|&at| matches!(process[at].what, What::HigherTerm { .. }))
            .map(move |at| (process, at))
    });
    let episodes = seen.take(200).filter_map(|(process, at)| suffered(case, process, at, &led));
    let rejoin = episodes.min_by_key(|rejoin| !rejoin.is_proven);
    let Some(rejoin) = rejoin.or_else(|| case.processes().find_map(caused)) else {
        return suspect(case);
    };
    let who = case.cluster.with_id(rejoin.by);
    let name = case.title(who);

    let mut account = Account::default();
    account.say(
        format!(
            "While {name} was cut off it called election after election, raising its term each \
            time."
        ),
        &[],
    );
    if let Some(returned) = rejoin.returned {
        account.say("Then the link came back [].", &[returned.origin]);
    }
    let terms = if let What::HigherTerm { own, term, .. } = rejoin.blow.what {
        format!(" of {term}, against the cluster's {own},")
    } else {
        String::new()
    };
    account
        .say(format!("Its term{terms} made a healthy leader step down []."), &[rejoin.blow.origin]);
    if let Some(rejected) = rejoin.rejected {
        account.say(
            "With its older log it cannot win [], so the cluster waits until another member \
             stands.",
            &[rejected.origin],
        );
    }
    // A member that stalls on its disk raises its term too, and then the disk is the root cause.
    let strength = if case.has(|what| matches!(what, What::SlowSync { .. })) {
        Strength::Conceivable
    } else {
        Strength::proven_if(rejoin.is_proven)
    };

    let settle = format!(
        "Look in the leader's log for `higher term from {}` just after `became active`.",
        rejoin.by
    );
    account.conclude(
        strength,
        format!("{name} came back with a higher term and deposed the leader"),
        RISK,
        settle,
        script(case, who),
    )
}

fn script<'a>(case: &'a Case<'a>, who: Option<Who>) -> Script<'a> {
    let mut script = Script::new(case);
    // The fix is tried on 3.4, which no longer serves 2.3's client.
    script.needs((3, 0));
    if script.minor > (3, 4) {
        script.set(Key::PreVote, "false");
        script.assume("Pre-vote, which is on by default from 3.5, has been turned off.");
    }
    let (member, others, all) = script.around(who, 3);
    script.boot_with_follower(&member, &others, &all);
    script.say(format!(
        "{member} is cut off and raises its term. The trouble begins when it returns."
    ));
    script.line(format!("isolate {member}"));
    script.put(&others[0], "meanwhile");
    script.wait_elections(8);
    script.line("heal");
    script.wait_until("no leader");
    script.wait_until("settled");

    script.fix_needs((3, 4));
    let upgrade = "Pre-vote needs etcd 3.4, so upgrade every member first, one minor version at a \
        time. The steps that follow are for 3.4.";
    let upgrade = (script.minor < (3, 4)).then(|| outside(&member, upgrade, None, []));
    let pre_vote = |member: &Machine| Action::Reconfigure {
        member: member.clone(),
        changes: vec![(Key::PreVote, Some("true".into()))],
    };
    let proof = script.captured(|script| {
        script.line("let steady = @leader\nlet away = @follower1\nisolate @away");
        script.wait_elections(8);
        script.line("expect @away term == @steady term\nheal");
        script.wait_until("settled");
        script.line("expect @leader == @steady");
    });
    let plan = Plan::new(
        "Turn pre-vote on, so that a member which cannot win leaves its term alone.",
        Look::Log { on: others[0].clone(), words: "with higher term from".into() },
        &all,
        upgrade.into_iter().chain(all.iter().map(pre_vote)),
        &all,
    );
    script.plan(plan.proving("the leader survives the same cut", proof));
    script
}
