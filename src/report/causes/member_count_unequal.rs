//! A registered joiner lists another number of members than the cluster has.

use super::join::{Join, Registered, SETTLE, start_registered};
use super::staging::in_log;
use super::{Account, Finding, Layer, NO_RISK, Rule, Strength};
use crate::report::case::Case;
use crate::report::facts::{Key, What};
use crate::report::script::{Machine, Script};
use crate::report::words::{counted, number};

pub(super) static RULE: Rule =
    Rule { id: "member-count-unequal", layer: Layer::Joining, symptoms: &[], find };

fn find<'a>(case: &'a Case<'a>) -> Option<Finding> {
    let join = Join::find(case)?;
    let strength = match join.registered {
        Registered::Yes => Strength::of(case, join.error),
        Registered::Probably => Strength::Likely,
        Registered::ProbablyNot => Strength::Conceivable,
        Registered::No => return None,
    };
    let name = case.title(join.joiner);
    let live = join.live.map(|listing| listing.rows.len());
    // A pasted list of the right length cannot have caused the error, so it must be from another
    // try.
    let own_list = join
        .settings
        .listed_count()
        .zip(join.settings.origin(Key::InitialCluster))
        .filter(|(count, _)| Some(*count) != live);
    let any_list = || {
        let lists = case
            .facts
            .profiles
            .iter()
            .filter(|profile| !profile.suggested && profile.start() < join.error.origin);
        lists
            .filter_map(|profile| profile.listed_count().zip(profile.origin(Key::InitialCluster)))
            .rfind(|(count, _)| live.is_some_and(|live| *count != live))
    };
    let list = own_list.or_else(any_list);

    let mut account = Account::default();
    if let Some(added) = case
        .all(|what| matches!(what, What::AddAccepted { .. }))
        .rfind(|added| added.origin < join.error.origin)
    {
        account.say("A member was added [].", &[added.origin]);
    }
    if let Some((count, origin)) = list {
        account.say(
            format!("{name} starts with a list of {} [].", counted(count, "member")),
            &[origin],
        );
    }
    let has =
        live.map_or(String::new(), |live| format!("The cluster has {}. ", counted(live, "member")));
    account.say(
        format!(
            "{has}A joiner's `initial-cluster` must have exactly the cluster's members, itself \
            included, so {name} exits []."
        ),
        &[join.error.origin],
    );
    account.note_recovery(case, join.error);
    let title = match list.zip(live) {
        Some(((count, _), live)) => format!(
            "{name} lists {}, but the cluster has {}",
            counted(count, "member"),
            number(live)
        ),
        None => format!("{name} lists another number of members than the cluster has"),
    };
    account.conclude(
        strength,
        title,
        NO_RISK,
        SETTLE,
        script(case, &join, list.map(|(count, _)| count)),
    )
}

fn script<'a>(case: &'a Case<'a>, join: &Join<'_>, listed: Option<usize>) -> Script<'a> {
    let mut script = Script::new(case);
    let joiner = script.machine(join.joiner);
    let founders = script.others(join.founders(case));
    let all = [founders.clone(), vec![joiner.clone()]].concat();
    let count = listed.filter(|&count| count != all.len() && count > 1).unwrap_or_else(|| {
        script.assume(format!("{joiner} lists one member too many."));
        all.len() + 1
    });
    let strangers = (0..case.cluster.members.len()).filter(|who| {
        let peer = &case.member(*who).peer;
        peer.is_some()
            && all
                .iter()
                .filter_map(|machine| machine.who)
                .all(|cast| case.member(cast).peer != *peer)
    });
    let mut strangers = strangers.map(Some).chain(std::iter::repeat(None));
    let extra: Vec<Machine> = (all.len()..count.min(all.len() + 4))
        .map(|_| script.machine(strangers.next().flatten()))
        .collect();
    let wrong = [&all[all.len().saturating_sub(count)..], &extra].concat();
    let is_learner =
        join.joiner.is_some_and(|who| case.member(who).learner) && script.minor >= (3, 4);

    script.boot(&founders, &founders);
    script.say(format!(
        "{joiner} is added, and starts with a list of {}. The cluster has {}.",
        wrong.len(),
        all.len()
    ));
    if is_learner {
        script.learner_add(&founders[0], &joiner);
    } else {
        script.member_add(&founders[0], &joiner);
    }
    script.line("expect exit 0\nwait 1s");
    script.run(&script.launch(&joiner, &wrong).existing());
    script.exits(&joiner, 1, "member count is unequal");
    let look = in_log(&joiner, join.error);
    let mut plan = start_registered(&mut script, look, &joiner, &founders, is_learner);
    if !extra.is_empty() {
        plan = plan.advising(
            "Add any further members one at a time, each 5 s or more after the last has started.",
        );
    }
    script.plan(plan);
    script
}
