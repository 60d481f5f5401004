//! Tests each kind of action and of first check in every release, against a fault that it should
//! fix.

use super::{Machine, Script};
use crate::report::case::Case;
use crate::report::facts::Key;
use crate::report::plan::{Action, Look, Outside, Plan};
use crate::report::{Corrections, File, Report};

const LINES: [(u8, u8); 9] =
    [(2, 3), (3, 0), (3, 1), (3, 2), (3, 3), (3, 4), (3, 5), (3, 6), (3, 7)];

struct Drill {
    name: &'static str,
    machines: usize,
    /// The first release that it applies to.
    since: (u8, u8),
    stage: fn(&mut Script<'_>, &[Machine]) -> Plan,
}

const fn drill(
    name: &'static str,
    machines: usize,
    since: (u8, u8),
    stage: fn(&mut Script<'_>, &[Machine]) -> Plan,
) -> Drill {
    Drill { name, machines, since, stage }
}

fn members() -> Look {
    Look::Members { expected: String::new() }
}

fn plan(
    look: Look,
    healthy: &[Machine],
    actions: impl IntoIterator<Item = Action>,
    voters: &[Machine],
) -> Plan {
    Plan::new("Mend it.", look, healthy, actions, voters)
}

/// Starts all, and lets those from `first` on crash.
fn crash_from(script: &mut Script<'_>, all: &[Machine], first: usize) {
    script.boot(all, all);
    all[first..].iter().for_each(|machine| script.crash(machine));
    script.wait_elections(5);
}

fn wipe(script: &mut Script<'_>, machines: &[Machine]) {
    machines.iter().for_each(|machine| script.line(format!("wipe {machine}")));
}

fn variables(script: &Script<'_>) -> String {
    script.client_variables.iter().map(|variable| format!("{variable} ")).collect()
}

fn fill_quota(script: &mut Script<'_>, all: &[Machine]) {
    script.flag("--quota-backend-bytes=1048576");
    script.boot(all, all);
    script.line(format!(
        "{}% while head -c 60000 /dev/zero | tr '\\0' x | {}etcdctl --endpoints {} put large; \
         do sleep 0.3; done\nwait 1s",
        all[0],
        variables(script),
        all[0].client()
    ));
}

const DRILLS: &[Drill] = &[
    drill("start", 3, (2, 3), |script, all| {
        crash_from(script, all, 1);
        let look = Look::Port { on: all[1].clone(), port: 2380 };
        plan(look, &all[..1], all[1..].iter().cloned().map(Action::Start), all)
    }),
    drill("restart", 3, (2, 3), |script, all| {
        crash_from(script, all, 2);
        let look = Look::Log { on: all[0].clone(), words: "became".into() };
        plan(look, &all[..2], all.iter().rev().cloned().map(Action::Restart), all)
    }),
    drill("reconfigure", 3, (2, 3), |script, all| {
        crash_from(script, all, 2);
        let changes = vec![(Key::ElectionTimeout, Some("2000".into())), (Key::Token, None)];
        let change =
            |it: &Machine| Action::Reconfigure { member: it.clone(), changes: changes.clone() };
        plan(members(), &all[..2], all.iter().rev().map(change), all)
    }),
    drill("replace", 3, (2, 3), |script, all| {
        crash_from(script, all, 2);
        wipe(script, &all[2..]);
        plan(members(), &all[..2], [Action::Replace(all[2].clone())], all)
    }),
    drill("replace two of five", 5, (2, 3), |script, all| {
        crash_from(script, all, 3);
        plan(members(), &all[..3], all[3..].iter().cloned().map(Action::Replace), all)
    }),
    drill("replace one of two", 2, (2, 3), |script, all| {
        crash_from(script, all, 1);
        plan(members(), &all[..1], [Action::Replace(all[1].clone())], all)
    }),
    drill("replace one that serves", 3, (3, 3), |script, all| {
        script.boot(all, all);
        script.terminate(&all[2]);
        script.line(format!("{0}$ damage db-value {0}.etcd", all[2]));
        script.start_again(&all[2]);
        script.wait_until("settled");
        let actions = [Action::Replace(all[2].clone()), Action::DisarmAlarms];
        plan(Look::Hashes, &all[..2], actions, all)
    }),
    drill("readmit", 3, (2, 3), |script, all| {
        script.boot_with_follower(&all[2], &all[..2], all);
        script.ask(&all[0], &format!("member remove {}", all[2].id()), script.is_v2());
        script.wait_elections(5);
        plan(members(), &all[..2], [Action::Readmit(all[2].clone())], all)
    }),
    drill("join", 3, (2, 3), |script, all| {
        script.boot(&all[..1], &all[..1]);
        plan(members(), &all[..1], all[1..].iter().cloned().map(Action::Join), all)
    }),
    drill("join without a quorum", 2, (2, 3), |script, all| {
        script.boot(&all[..1], &all[..1]);
        script.member_add(&all[0], &all[1]);
        script.lacks_quorum();
        plan(members(), &all[..1], [Action::Join(all[1].clone())], all)
    }),
    drill("promote", 3, (3, 4), |script, all| {
        script.boot(&all[..2], &all[..2]);
        script.learner_add(&all[0], &all[2]);
        script.run(&script.launch(&all[2], all).existing());
        plan(members(), &all[..2], [Action::Promote(all[2].clone())], all)
    }),
    drill("remove", 3, (2, 3), |script, all| {
        crash_from(script, all, 2);
        plan(members(), &all[..2], [Action::Remove(all[2].clone())], &all[..2])
    }),
    drill("update an address", 3, (2, 3), |script, all| {
        crash_from(script, all, 2);
        let (moved, names) = (&all[2], format!("--ca /etc/pki/ca --for {}", all[2]));
        script.line(format!("{moved}$ change-ip 10.0.0.33"));
        if !script.client_variables.is_empty() {
            script.line(format!("{}$ make-cert /etc/pki/member {names}", all[0]));
        }
        plan(members(), &all[..2], [Action::UpdateAddress(moved.clone())], all)
    }),
    drill("update a lone address", 1, (2, 3), |script, all| {
        crash_from(script, all, 0);
        script.line(format!("{}$ change-ip 10.0.0.33", all[0]));
        if !script.client_variables.is_empty() {
            script
                .line(format!("{0}$ make-cert /etc/pki/member --ca /etc/pki/ca --for {0}", all[0]));
        }
        plan(members(), &[], [Action::UpdateAddress(all[0].clone())], all)
    }),
    drill("refound", 3, (2, 3), |script, all| {
        script.run(&script.launch(&all[0], &all[..1]));
        script.run(&script.launch(&all[1], all));
        script.wait_elections(5);
        plan(members(), &[], [Action::Refound(all.to_vec())], all)
    }),
    drill("restore a member's database", 3, (2, 3), |script, all| {
        crash_from(script, all, 1);
        plan(members(), &all[..1], [Action::Restore { from: Some(all[0].clone()) }], all)
    }),
    drill("restore a snapshot", 3, (3, 0), |script, all| {
        script.boot(all, all);
        script.save_snapshot(&all[1]);
        all.iter().for_each(|machine| script.crash(machine));
        wipe(script, &all[..2]);
        plan(Look::Space(all[0].clone()), &[], [Action::Restore { from: None }], all)
    }),
    drill("force a new cluster", 3, (2, 3), |script, all| {
        crash_from(script, all, 1);
        let force = Action::ForceNewCluster { survivor: all[0].clone(), lost: all[1..].to_vec() };
        plan(members(), &all[..1], [force], &all[..1])
    }),
    drill("make room in the database", 3, (3, 0), |script, all| {
        fill_quota(script, all);
        let defragment = all.iter().cloned().map(Action::Defragment);
        let actions = [Action::Compact].into_iter().chain(defragment).chain([Action::DisarmAlarms]);
        plan(Look::Alarms { expected: String::new() }, all, actions, all)
    }),
    drill("defragment a stopped member", 3, (3, 3), |script, all| {
        crash_from(script, all, 2);
        plan(members(), &all[..2], [Action::Defragment(all[2].clone())], all)
    }),
    drill("renew certificates", 3, (2, 3), |script, all| {
        crash_from(script, all, 2);
        let effect = vec![format!("{}$ make-cert /etc/pki/spare", all[0])];
        let renew =
            |it: &Machine| Action::RenewCertificates { member: it.clone(), effect: effect.clone() };
        plan(Look::Certificates(all[2].clone()), &all[..2], all.iter().rev().map(renew), all)
    }),
    drill("free space", 3, (2, 3), |script, all| {
        crash_from(script, all, 2);
        script.line(format!("{}$ fill-disk /var/log/big", all[2]));
        let effect = vec![format!("{}$ rm /var/log/big", all[2])];
        let free = Action::FreeSpace { member: all[2].clone(), effect };
        plan(Look::Space(all[2].clone()), &all[..2], [free], all)
    }),
    drill("own the data", 3, (2, 3), |script, all| {
        crash_from(script, all, 2);
        if !script.client_variables.is_empty() {
            script.line(format!("{}$ chown -R etcd /etc/pki", all[2]));
        }
        script.run(&script.launch(&all[2], all).unprivileged());
        script.exits(&all[2], 1, "");
        plan(Look::Owner(all[2].clone()), &all[..2], [Action::OwnData(all[2].clone())], all)
    }),
    drill("use a release", 3, (3, 4), |script, all| {
        crash_from(script, all, 2);
        let line = script.minor;
        plan(members(), &all[..2], [Action::UseRelease { member: all[2].clone(), line }], all)
    }),
    drill("act outside", 3, (2, 3), |script, all| {
        script.boot(all, all);
        script.line(format!("isolate {}", all[2]));
        let (on, command) = (all[2].clone(), "ss -ltnp".to_owned());
        let open = Outside {
            on: on.clone(),
            instruction: "Open the firewall.".into(),
            check: Some((command.clone(), String::new())),
            effect: vec!["heal".into()],
        };
        let look = Look::Command { on, command, expected: String::new() };
        plan(look, &all[..2], [Action::Outside(open)], all)
    }),
];

/// The scenario that follows the plan twice, and the one that does without it.
fn scenarios(drill: &Drill, (major, minor): (u8, u8), uses_tls: bool) -> [String; 2] {
    let report = Report::read(&[File { name: String::new(), text: String::new() }], &mut |_| {});
    let report = report.unwrap();
    let version = Some(format!("{major}.{minor}"));
    let corrections = Corrections { version, ..Corrections::default() };
    let case = Case::new(&report.facts, &report.cluster, &corrections, false);
    let mut script = Script::new(&case);
    let all = script.others(drill.machines);
    if uses_tls {
        script.use_tls(&all);
    }
    let plan = (drill.stage)(&mut script, &all);
    script.plan(plan);
    let attempt = script.finish("A drill").attempts.remove(0);
    let (_, steps) = attempt.scenario.split_once("Mend it.\"").unwrap();
    // The `rm` lines stand for work by hand, so they are not repeated.
    let steps = steps.lines().filter(|line| !line.contains("$ rm "));
    let twice = format!("{}{}\n", attempt.scenario, steps.collect::<Vec<_>>().join("\n"));
    [twice, attempt.control]
}

/// Each drill's fix, by its name, for the members of this report.
#[cfg(all(target_os = "linux", feature = "cli"))]
pub(crate) fn fixes(
    text: &str,
    deployment: crate::report::Deployment,
    is_wanted: impl Fn(&str) -> bool,
) -> Vec<(&'static str, crate::report::render::Rendered)> {
    let files = [File { name: String::new(), text: text.into() }];
    let report = Report::read(&files, &mut |_| {}).unwrap();
    let corrections = Corrections { deployment: Some(deployment), ..Corrections::default() };
    let case = Case::new(&report.facts, &report.cluster, &corrections, false);
    let fix = |drill: &Drill| {
        let mut script = Script::new(&case);
        let all = script.others(drill.machines);
        let plan = (drill.stage)(&mut script, &all);
        script.plan(plan);
        (drill.name, script.finish("A drill").attempts.remove(0).rendered)
    };
    DRILLS.iter().filter(|drill| is_wanted(drill.name)).map(fix).collect()
}

fn variants() -> impl Iterator<Item = (&'static Drill, (u8, u8), bool)> {
    let plain = DRILLS.iter().flat_map(|drill| LINES.map(|line| (drill, line, false)));
    let secured = DRILLS.iter().map(|drill| (drill, (3, 5), true));
    plain.filter(|(drill, line, _)| *line >= drill.since).chain(secured)
}

#[test]
fn every_action_mends_its_fault_and_may_be_repeated_and_nothing_heals_by_itself() {
    let mut failures = Vec::new();
    for (drill, line, uses_tls) in variants() {
        let [twice, control] = scenarios(drill, line, uses_tls);
        let failure = |text: &str| crate::run(text).unwrap().failure;
        let healed = failure(&control).is_none().then(|| "it heals by itself".to_owned());
        let why = failure(&twice).map(|failure| format!("{failure:?}")).or(healed);
        failures.extend(why.map(|why| format!("{}, {line:?}, TLS {uses_tls}: {why}", drill.name)));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
