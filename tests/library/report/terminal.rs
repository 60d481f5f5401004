//! The fixes that a diagnosis prints, pasted at the Terminal of their own reproductions.

use super::*;
use raftlab::report::{Deployment, Fix, Unknown};
use raftlab::scenario::Time;
use raftlab::session::terminal::Said;
use raftlab::session::{Destination, Session, Work};
use std::collections::BTreeSet;

fn at_the_end_of(scenario: &str) -> Session {
    let mut session = Session::open(Work::of(scenario, Time::ZERO), raftlab::run::start);
    session.head_for(Destination::LastLine);
    while session.catch_up(10_000) {}
    session
}

/// Pastes at the first host's prompt, and says what was refused.
fn paste_into(session: &mut Session, text: &str) -> Option<String> {
    let host = session.hosts().iter().next().unwrap();
    let refusal = session.enter(host, text).err();
    while session.catch_up(10_000) {}
    let mut said = session.transcript(200).into_iter();
    refusal.or(session.refusal.clone()).or(said.find_map(|entry| match entry.said {
        Said::Printed { output, .. } if output.contains("not simulated") => Some(output),
        _ => None,
    }))
}

/// Gives a value to each variable with which the fix asks for what the report does not say.
fn answers(fix: &Fix, session: &Session) -> String {
    let names = session.hosts().iter().map(|host| session.trace().name(host));
    let names: Vec<&str> = names.collect();
    let values = fix.unknowns.iter().map(|Unknown { variable, .. }| {
        let is_meant =
            |name: &&&str| variable.ends_with(&name.to_uppercase().replace(['-', '.'], "_"));
        let name = names.iter().find(is_meant).unwrap_or(&names[0]);
        match variable.split('_').next() {
            Some("DATA") => format!("{variable}={name}.etcd"),
            Some("RUN") => format!("{variable}=etcd"),
            _ => format!("{variable}={name}"),
        }
    });
    let values = values.collect::<Vec<_>>().join(" ");
    names.iter().map(|name| format!("{name}$ true; {values}\n")).collect()
}

#[test]
fn no_fix_for_a_plain_cluster_is_refused_at_the_terminal() {
    let (mut refusals, mut seen) = (Vec::new(), BTreeSet::new());
    for plan in rules::PLANS.iter().filter(|plan| plan.deployment == Deployment::Plain) {
        let (cause, fix) = (&plan.cause, plan.fix());
        // Fixes of one cause with the same number of lines differ only in their values, so one is
        // enough.
        let shape = (&cause.id, fix.commands.lines().count());
        if cause.reproduction.scenario.is_empty() || !seen.insert(shape) {
            continue;
        }
        let mut session = at_the_end_of(&cause.reproduction.scenario);
        let pasted = answers(fix, &session) + &fix.commands;
        let refusal = paste_into(&mut session, &pasted);
        refusals.extend(refusal.map(|why| format!("{}, {}: {why}", plan.paste.name, cause.id)));
    }
    assert!(refusals.is_empty(), "{refusals:#?}");
    assert!(seen.len() > 50, "{}", seen.len());
}

#[test]
fn a_fault_is_mended_by_pasting_its_whole_fix_unchanged() {
    for fault in staged::faults().iter().filter(|fault| fault.by_hand.is_empty()) {
        let mut session = at_the_end_of(&fault.staging);
        assert_eq!(paste_into(&mut session, &fault.fix.commands), None, "{}", fault.name);
        let checked = format!("{}{}", session.text(), fault.checks());
        assert_eq!(raftlab::run(&checked).unwrap().failure, None, "{}", fault.name);
    }
}
