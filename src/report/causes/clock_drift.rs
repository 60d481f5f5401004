//! Members' wall clocks differ by over a second.

use super::staging::{in_log, outside};
use super::surroundings::hearsay;
use super::{Account, Finding, Layer, Rule, Strength};
use crate::report::case::Case;
use crate::report::facts::Symptom;
use crate::report::facts::{Micros, SECOND, What};
use crate::report::plan::Plan;
use crate::report::script::{Machine, Script};
use crate::report::words::duration;

pub(super) static RULE: Rule =
    Rule { id: "clock-drift", layer: Layer::Load, symptoms: &[SPOKEN], find };

const SPOKEN: Symptom = told!(
    ["clock", "time "],
    r"\b(?:clock|time)\ (?:skew|drift) | \bclocks?\ (?:\w+\ ){0,6}(?:out\ of\ sync|differ|drift)"
);

fn find<'a>(case: &'a Case<'a>) -> Option<Finding> {
    let logged = case.first(|what| matches!(what, What::ClockDrift { .. }));
    let first = logged.or_else(|| hearsay(case, &SPOKEN))?;
    let same_pair = case
        .facts
        .events
        .iter()
        .filter(|event| event.stream == first.stream && event.what.peer() == first.what.peer());
    let offsets: Vec<Micros> = same_pair
        .filter_map(
            |event| if let What::ClockDrift { offset, .. } = event.what { offset } else { None },
        )
        .collect();
    let (least, most) =
        (offsets.iter().copied().min().unwrap_or(0), offsets.iter().copied().max().unwrap_or(0));
    // The measured offset includes the probe's delay. Such a delay varies a lot, and never reaches
    // 30 s.
    let is_steady = least > 30 * SECOND || (offsets.len() > 1 && most - least < most / 4);
    let (who, observer) = (case.peer(first), case.cluster.author(first));
    let (name, other) = (
        if who.is_some() { case.title(who) } else { "a peer".into() },
        if observer.is_some() { case.title(observer) } else { "this member".into() },
    );
    let amount = if most > 0 { duration(most) } else { "over a second".into() };

    let mut account = Account::default();
    // etcd does not take the absolute difference, so only the member that is ahead warns.
    account.say(
        format!("The clock of {other} is {amount} ahead of the clock of {name} []."),
        &[first.origin],
    );
    account.say(
        if is_steady {
            "That is no passing delay, so one of them is set wrong."
        } else {
            "A slow network or a busy machine can give the same reading."
        },
        &[],
    );
    account.say("Raft never compares clocks, so this explains no election or timeout.", &[]);

    let mut script = Script::new(case);
    let member = script.machine(who);
    let count = script.voters(2);
    let observer = observer.filter(|observer| Some(*observer) != who);
    let mut others = Vec::from_iter(observer.map(|observer| script.machine(Some(observer))));
    others.extend(script.others(count - 1 - others.len()));
    let (ahead, all) = (&others[0], [&others[..], std::slice::from_ref(&member)].concat());
    script.assume(format!("Every other clock is ahead of {member}'s."));
    script.boot(&all, &all);
    script.say(format!(
        "{member}'s clock is behind. Its peers warn of it, and nothing else happens."
    ));
    script.line("let steady = @leader");
    let millis = most.clamp(1_100_000, 86_400 * SECOND) / 1000;
    others.iter().for_each(|other| script.line(format!("clock {other} ahead {millis}ms")));
    script.wait_until(format!("{ahead} logged \"clock d\""));
    script.line("expect @leader == @steady");
    // The report does not say which clock is the wrong one.
    let synchronize = |on: &Machine| {
        outside(
            on,
            format!(
                "Keep the clock of {on} in step with NTP, for example by `sudo timedatectl set-ntp \
                 true`. etcd needs no restart."
            ),
            Some(("timedatectl status", "It says `System clock synchronized: yes`.")),
            [format!("clock {on} ahead 0s")],
        )
    };
    // A new process has a new log, in which the warning must not appear.
    let proof = script.captured(|script| {
        script.crash(ahead);
        script.start_again(ahead);
        script.line(format!("wait 70s\nexpect not {ahead} logged \"clock d\""));
    });
    let actions = all.iter().map(synchronize);
    let plan =
        Plan::new("Keep the clocks in step with NTP.", in_log(ahead, first), &all, actions, &all);
    script.plan(plan.proving("the warning stays away", proof));
    let risk = "Stored data is not at risk. Keys with a v2 TTL can expire early or late, and \
        certificates can seem invalid.";
    let strength =
        if is_steady && !first.hearsay { Strength::Aside } else { Strength::Conceivable };
    account.conclude(
        strength,
        format!("The clock of {name} differs by {amount}"),
        risk,
        "Compare `date -u` on the members, or run `chronyc tracking` on each.",
        script,
    )
}
