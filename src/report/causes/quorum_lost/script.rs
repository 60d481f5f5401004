//! The outage in the simulator, and the ways out of it from the gentlest to the last resort.

use crate::report::case::Case;
use crate::report::causes::quorum;
use crate::report::causes::staging::names;
use crate::report::cluster::Who;
use crate::report::facts::{ClaimKind, Event, Failure, What};
use crate::report::plan::{Action, Look, Plan};
use crate::report::script::{Machine, Script};
use crate::report::words::number;

pub(super) fn script<'a>(case: &'a Case<'a>, sign: Option<&Event>, missing: &[Who]) -> Script<'a> {
    let mut script = Script::new(case);
    let count = script.voters(2);
    let too_many = count - quorum(count) + 1;
    let witness = sign
        .and_then(|sign| case.cluster.author(sign))
        .or_else(|| case.health.up.keys().next().copied())
        .filter(|who| !missing.contains(who));
    let mut down: Vec<_> =
        missing.iter().take(count - 1).map(|&who| script.machine(Some(who))).collect();
    let mut up = if witness.is_some() { vec![script.machine(witness)] } else { script.others(1) };
    up.extend(script.others(count - 1 - down.len()));
    if down.len() < too_many {
        let assumed = up.split_off(up.len() - (too_many - down.len()));
        script.assume(format!("{} stopped running.", names(&assumed)));
        down.extend(assumed);
    }
    let (survivor, all) = (up[0].clone(), [down.clone(), up.clone()].concat());
    if case.health.never_worked() {
        script.say(format!("{} of the {count} founders never start.", down.len()));
        up.iter().for_each(|machine| script.run(&script.launch(machine, &all)));
    } else {
        lose_quorum(&mut script, &up, &down);
    }
    script.wait_elections(10);
    script.line("expect no leader");
    script.put(&survivor, "meanwhile");
    script.line("expect not exit 0");
    script.health(&survivor);

    // The member that logged the outage may have stopped since.
    let is_down = |it: &&Machine| it.who.is_some_and(|who| case.health.down.contains_key(&who));
    let starts = up.iter().filter(is_down).chain(&down).cloned().map(Action::Start);
    let look = Look::Log { on: survivor, words: "is starting a new election".into() };
    let summary = format!("Start {}, with any data that is there.", names(&down));
    script.plan(Plan::new(summary, look.clone(), &up, starts, &all).advising(format!(
        "The cluster serves again as soon as {} of its voters run. If a member will not start, its \
         own log says why. Remove one that is gone for good only after that.",
        number(quorum(count))
    )));
    if are_surely_down(case, too_many) {
        last_resorts(&mut script, &look, &up, &down);
    }
    script
}

fn lose_quorum(script: &mut Script<'_>, up: &[Machine], down: &[Machine]) {
    let (case, all) = (script.case, [down, up].concat());
    let count = all.len();
    script.boot(&all, &all);
    script.say(format!(
        "{} of the {count} voters stop. The rest cannot make a quorum of {}.",
        down.len(),
        quorum(count)
    ));
    for machine in down {
        let is_signalled =
            |event: &Event| machine.who.is_some() && case.cluster.author(event) == machine.who;
        if case.all(|what| *what == What::Signal).any(is_signalled) {
            script.terminate(machine)
        } else {
            script.crash(machine)
        }
        script.wait_elections(6);
    }
    // Before 3.0 a leader does not notice that it has lost its quorum.
    if script.minor < (3, 0) || case.has(|what| matches!(what, What::PublishTimedOut { .. })) {
        for machine in up {
            script.crash(machine);
            script.start_again(machine);
        }
    }
}

/// Whether it is certain that no majority is running unseen. Only then is it safe for a survivor to
/// go on without the others.
fn are_surely_down(case: &Case<'_>, too_many: usize) -> bool {
    let fails_a_handshake = |event: &&Event| event.failure() == Failure::Tls;
    case.count_down() >= too_many
        && !case.health.never_worked()
        && !case.has_unrelated_trouble()
        && case.claim(|kind| kind == ClaimKind::Network).is_none()
        && !case.health.unreachable.values().flatten().any(fails_a_handshake)
}

fn last_resorts(script: &mut Script<'_>, look: &Look, up: &[Machine], down: &[Machine]) {
    let (survivor, lost) = (&up[0], names(down));
    let choice = if up.len() > 1 { " Use the survivor with the highest Raft index." } else { "" };
    // Before 3.0 there is nothing to restore from.
    if script.minor >= (3, 0) {
        let plan = Plan::new(
            format!(
                "Restore the cluster from the database of {survivor}, and let the others join it \
                 without their data. A new machine can take a lost one's name and address.{choice}"
            ),
            look.clone(),
            up,
            [Action::Restore { from: Some(survivor.clone()) }],
            &[up, down].concat(),
        );
        script.plan(plan.when(format!("If the data of {lost} is gone for good")));
    }
    let force = Action::ForceNewCluster { survivor: survivor.clone(), lost: down.to_vec() };
    let plan = Plan::new(
        format!("Force {survivor} to go on without the missing members.{choice}"),
        look.clone(),
        up,
        std::iter::once(force).chain(up[1..].iter().cloned().map(Action::Readmit)),
        up,
    );
    let plan = plan.when(format!("As a last resort, if {lost} can never come back"));
    script.plan(plan.advising("Add new members one at a time, each with an empty data directory."));
}
