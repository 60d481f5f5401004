//! The rules that every plan keeps, over all plans of all pastes.

use super::*;
use raftlab::report::{Cause, Deployment, Fix, Step};
use std::collections::BTreeSet;
use std::sync::LazyLock;

pub(super) struct Printed {
    pub paste: File,
    pub cause: Cause,
    /// Which of the cause's plans this is. 0 is the fix, and its alternatives follow.
    place: usize,
    pub deployment: Deployment,
}

const OWN_MEMBERSHIP: [Deployment; 5] = [
    Deployment::K3s,
    Deployment::Rke2,
    Deployment::Talos,
    Deployment::Openshift,
    Deployment::Bitnami,
];

/// Each paste as a plain cluster, and in one of the other deployments in turn.
pub(super) static PLANS: LazyLock<Vec<Printed>> = LazyLock::new(|| {
    let others = Deployment::ALL[1..].iter().map(|(deployment, ..)| *deployment).cycle();
    let mut plans = Vec::new();
    for (paste, other) in all_pastes().into_iter().zip(others) {
        let report = read_text(&paste.text);
        for deployment in [Deployment::Plain, other] {
            let corrections = Corrections { deployment: Some(deployment), ..Default::default() };
            for cause in report.diagnose(&corrections, Names::Own).unwrap().causes {
                plans.extend((0..=cause.alternatives.len()).map(|place| Printed {
                    paste: paste.clone(),
                    cause: cause.clone(),
                    place,
                    deployment,
                }));
            }
        }
    }
    plans
});

impl Printed {
    pub(super) fn fix(&self) -> &Fix {
        self.place.checked_sub(1).map_or(&self.cause.fix, |index| &self.cause.alternatives[index])
    }

    fn steps(&self) -> &[Step] {
        &self.fix().steps
    }

    /// Whether the operator manages the membership, so that the steps are Raftlab's own.
    fn is_by_hand(&self) -> bool {
        !OWN_MEMBERSHIP.contains(&self.deployment)
    }

    fn is_v2(&self) -> bool {
        self.fix().commands.contains("cluster-health")
    }
}

/// Checks `rule` on each step that `concerns` picks, and fails if it picks none.
fn each_step(concerns: impl Fn(&Printed, &Step) -> bool, rule: impl Fn(&Printed, usize) -> bool) {
    let (mut count, mut broken, mut seen) = (0, Vec::new(), BTreeSet::new());
    for plan in PLANS.iter() {
        for (index, step) in plan.steps().iter().enumerate().filter(|(_, it)| concerns(plan, it)) {
            count += 1;
            let (id, word) = (&plan.cause.id, plan.deployment.word());
            if !rule(plan, index) && seen.insert((id, plan.place, word)) {
                let name = &plan.paste.name;
                broken.push(format!(
                    "{name}, {id}, {word}, step {}: {}",
                    index + 1,
                    step.instruction
                ));
            }
        }
    }
    assert!(count > 0, "no step was checked");
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}

fn has_any(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| text.contains(word))
}

fn stands_before(text: &str, earlier: &str, later: &str) -> bool {
    text.find(earlier).zip(text.find(later)).is_some_and(|(earlier, later)| earlier < later)
}

const MOVES: &str = "mv -T \"$data";
const FORCES: &[&str] = &["--force-new-cluster=true", "FORCE_NEW_CLUSTER=true", "CLUSTER true"];

fn is_destructive(step: &Step) -> bool {
    let words = ["member remove", MOVES, "snapshot restore", "compaction --", "--cluster-reset"];
    has_any(&step.commands, &words) || has_any(&step.commands, FORCES)
}

fn is_backup(step: &Step) -> bool {
    step.commands.contains("echo \"$file\" >\"$backups/verified")
}

#[test]
fn a_plan_begins_by_looking_and_marks_what_removes_moves_or_forces() {
    assert!(PLANS.iter().all(|plan| plan.steps().len() >= 2));
    each_step(
        |plan, step| *step == plan.steps()[0],
        |plan, _| {
            let Step { commands, expected, is_risky, .. } = &plan.steps()[0];
            let changes = ["kill ", "systemctl stop", "member add", "mv ", "sed -i", "disarm"];
            let counts = !plan.is_by_hand() || commands.contains("Healthy members");
            !is_risky && !has_any(commands, &changes) && counts && !expected.is_empty()
        },
    );
    each_step(
        |_, step| is_destructive(step),
        |plan, index| {
            let is_folded = plan.cause.caution(plan.fix()).is_some_and(|(from, _)| from <= index);
            plan.steps()[index].is_risky && (is_folded || plan.cause.certainty == Certainty::Shown)
        },
    );
}

#[test]
fn a_verified_backup_comes_first_and_nothing_goes_on_without_it() {
    each_step(
        |plan, step| plan.is_by_hand() && is_backup(step),
        |plan, index| {
            let commands = &plan.steps()[index].commands;
            let checks = ["snapshot status", "intact \"$file\"", "diff -r", "ls \"$file\"/wal"];
            commands.contains("file=$backups/")
                && stands_before(commands, ": >\"$backups/verified", "file=$backups/")
                && checks.iter().any(|check| stands_before(commands, check, "echo \"$file\" >"))
        },
    );
    each_step(
        |plan, step| plan.is_by_hand() && is_destructive(step),
        |plan, index| {
            let step = &plan.steps()[index];
            let mut backups = plan.steps()[..index].iter().filter(|it| is_backup(it));
            // With the v2 API, the backup is on another machine, and the removal depends on it.
            if plan.is_v2() && step.commands.contains("is still a member") {
                return backups.next().is_some();
            }
            backups.any(|backup| backup.on == step.on)
                && step.commands.contains("there is no verified backup")
        },
    );
}

#[test]
fn no_step_takes_a_working_cluster_below_its_quorum() {
    each_step(
        |plan, step| plan.is_by_hand() && step.commands.contains(" member add "),
        |plan, index| {
            let old =
                ["set etcd 2.", "set etcd 3.0", "set etcd 3.1", "set etcd 3.2", "set etcd 3.3"];
            has_any(&plan.fix().scenario, &old)
                || plan.steps()[index].commands.contains(" --learner")
        },
    );
    each_step(
        |plan, step| {
            plan.is_by_hand() && has_any(&step.commands, &["retry stopped", "member remove"])
        },
        |plan, index| {
            let guards = ["too few other voters", "is a healthy member", "has a quorum", "works.'"];
            let has_none_to_spare = has_any(&plan.fix().outcome, &["one voter", "two voters"]);
            let commands = &plan.steps()[index].commands;
            has_any(commands, &guards) || commands.contains(" serves.'") || has_none_to_spare
        },
    );
    each_step(
        |plan, step| plan.is_by_hand() && step.commands.contains("sleep "),
        |plan, index| {
            let mut sleeps = plan.steps()[index].commands.split("sleep ").skip(1);
            sleeps.all(|rest| rest.starts_with("1;") || rest.starts_with("1 "))
        },
    );
}

#[test]
fn data_moves_only_once_etcd_has_stopped_and_is_never_deleted_or_nested() {
    each_step(
        |plan, step| plan.is_by_hand() && has_any(&step.commands, &[MOVES, "cp -aT \"$data\""]),
        |plan, index| {
            let commands = &plan.steps()[index].commands;
            let verb = if commands.contains(MOVES) { MOVES } else { "cp -aT \"$data\"" };
            stands_before(commands, "retry stopped || fail", verb)
                && stands_before(commands, "fail \"cannot read $data", verb)
        },
    );
    each_step(
        |_, step| !step.commands.is_empty(),
        |plan, index| {
            let commands = &plan.steps()[index].commands;
            let is_careless = |line: &str| {
                line.contains("$data")
                    && has_any(line, &["rm -", "cp -a \"", "mv \"$data/member", "|| mv"])
            };
            commands.contains("(\n  set -eu\n") && !commands.lines().any(is_careless)
        },
    );
}

#[test]
fn every_step_may_be_run_again() {
    let (mut seen, mut failures) = (BTreeSet::new(), Vec::new());
    for plan in PLANS.iter().filter(|plan| plan.deployment == Deployment::Plain) {
        let Fix { scenario, failure, summary, .. } = plan.fix();
        if failure.is_some() || !seen.insert((&plan.cause.id, plan.steps().len(), plan.is_v2())) {
            continue;
        }
        let (steps, checks) = scenario.split_once("\nsay \"The result is checked.").unwrap();
        // Steps that stand for work by hand are not repeated.
        let again = steps.split("\nsay \"Step ").skip(1).filter_map(|step| {
            let start = step.find("% (\n>   set -eu")?;
            Some(format!("{}\n", &step[step[..start].rfind('\n')?..]))
        });
        let voters = checks.lines().find(|line| line.starts_with("expect voters")).unwrap();
        let twice = format!("{steps}{}wait until settled\n{voters}\n", again.collect::<String>());
        let failure = raftlab::run(&twice).unwrap().failure;
        failures.extend(failure.map(|why| format!("{}, {summary} {why:?}", plan.paste.name)));
    }
    assert!(seen.len() > 20 && failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_supervisor_that_owns_the_membership_is_not_gone_behind() {
    each_step(
        |plan, _| !plan.is_by_hand(),
        |plan, index| {
            let words = [" member add ", "nohup etcd", " etcd --name", "--initial-cluster-state"];
            let Step { commands, instruction, .. } = &plan.steps()[index];
            // A plan that only gives advice cites no manual, and has commands only in its first and
            // last checks.
            let only_looks = index == 0
                || commands.is_empty()
                || instruction.starts_with("Check that every voter");
            (plan.fix().manual.is_some() || only_looks) && !has_any(commands, &words)
        },
    );
}

#[test]
fn a_setting_changes_where_it_is_and_the_rest_stays() {
    each_step(
        |plan, step| plan.is_by_hand() && step.commands.contains("via=${VIA:-https://"),
        |plan, index| has_any(&plan.steps()[index].commands, &["CACERT", "CA_FILE", "--cacert"]),
    );
    each_step(
        |plan, step| plan.deployment == Deployment::Systemd && !step.commands.is_empty(),
        |plan, index| !has_any(&plan.steps()[index].commands, &["nohup", "kill "]),
    );
    // The report's peers all have https, and so have those of the fix.
    each_step(
        |plan, step| {
            let text = &plan.paste.text;
            text.contains("https://")
                && !text.contains("http://")
                && step.commands.contains(":2380")
                && text
                    .split("https://")
                    .any(|rest| rest.split(' ').next().unwrap().contains(":2380"))
        },
        |plan, index| {
            let mut urls = plan.steps()[index].commands.split("http://").skip(1);
            urls.all(|rest| !rest.split([' ', ',', '\n']).next().unwrap().contains(":2380"))
        },
    );
}

#[test]
fn a_setting_keeps_its_form_its_loopback_listener_and_its_unit() {
    let fatal = "etcdmain: member 7f3e0b1d2a9c4e55 has already been bootstrapped\n";
    let settings = [
        ("name", "m1"),
        ("listen-client-urls", "https://192.0.2.1:2379,http://127.0.0.1:2379"),
        ("initial-advertise-peer-urls", "https://192.0.2.1:2380"),
        (
            "initial-cluster",
            "m1=https://192.0.2.1:2380,m2=https://192.0.2.2:2380,m3=https://192.0.2.3:2380",
        ),
    ];
    let commands = |written: fn(&str, &str) -> String, deployment| {
        let text = settings.map(|(flag, value)| written(flag, value)).concat();
        let text = format!("$ systemctl status etcd-shop.service\n{text}\n{fatal}");
        let corrections = Corrections { deployment: Some(deployment), ..Default::default() };
        read_text(&text).diagnose(&corrections, Names::Own).unwrap().causes.remove(0).fix.commands
    };
    let flag = |flag: &str, value: &str| format!(" --{flag}={value} \\\n");
    let variable = |flag: &str, value: &str| {
        format!("ETCD_{}={value}\n", flag.to_uppercase().replace('-', "_"))
    };
    let key = |flag: &str, value: &str| format!("{flag}: {value}\n");
    for (commands, words) in [
        (
            commands(flag, Deployment::Plain),
            "--listen-client-urls=https://192.0.2.1:2379,http://127",
        ),
        (
            commands(variable, Deployment::Plain),
            "ETCD_LISTEN_CLIENT_URLS=https://192.0.2.1:2379,http",
        ),
        (commands(variable, Deployment::Systemd), "systemctl stop etcd-shop\n"),
        (commands(key, Deployment::Plain), "etcd --config-file \"${CONFIG_FILE:?}\""),
        (commands(key, Deployment::Systemd), "printf 'initial-cluster-state: "),
    ] {
        assert!(commands.contains(words), "{words} in {commands}");
    }
}

#[test]
fn a_new_cluster_is_forced_last_with_a_warning_and_only_while_no_peer_answers() {
    each_step(
        |plan, step| plan.is_by_hand() && has_any(&step.commands, FORCES),
        |plan, index| {
            let step = &plan.steps()[index];
            let later = plan.cause.alternatives.iter().skip(plan.place);
            let is_last = later.clone().all(|fix| !fix.commands.contains("snapshot restore"));
            is_last
                && step.instruction.contains("strongly discourages")
                && step.commands.contains("still answers, so it is not gone")
        },
    );
    each_step(
        |plan, step| plan.deployment == Deployment::Kubeadm && step.commands.contains("t restore"),
        |plan, index| {
            let step = &plan.steps()[index];
            step.commands.contains("--bump-revision 1000000000 --mark-compacted")
                || step.instruction.contains("cannot raise the revision")
        },
    );
}

#[test]
fn a_value_is_the_reports_own_or_is_asked_for() {
    each_step(
        |_, _| true,
        |plan, index| {
            let Step { commands, check, instruction, .. } = &plan.steps()[index];
            let text = format!("{commands}{check}{instruction}");
            let mut asked = text.split(":?}").filter_map(|before| before.rsplit_once("${"));
            let count = text.matches(":?}").count();
            let is_explained =
                |name: &str| plan.fix().unknowns.iter().any(|it| it.variable == name);
            !text.contains('\u{e000}') && asked.by_ref().take(count).all(|(_, it)| is_explained(it))
        },
    );
    each_step(
        |plan, step| plan.deployment == Deployment::Plain && step.commands.contains("\n  data="),
        |plan, index| {
            let commands = &plan.steps()[index].commands;
            let value = commands.split("\n  data=").nth(1).unwrap().lines().next().unwrap();
            value.ends_with(":?}\"") || plan.paste.text.contains(value.trim_matches('\''))
        },
    );
}

#[test]
fn an_odd_name_or_directory_is_whole_and_quoted_or_is_asked_for() {
    let commands = |name: &str, directory: &str| {
        let paste = format!(
            "etcd --name {name} --data-dir {directory} \
             --initial-advertise-peer-urls http://192.0.2.1:2380 --initial-cluster \
             {name}=http://192.0.2.1:2380,m2=http://192.0.2.2:2380,m3=http://192.0.2.3:2380\n\
             etcdmain: member 7f3e0b1d2a9c4e55 has already been bootstrapped\n"
        );
        diagnose(&paste).causes.remove(0).fix.commands
    };
    for (name, directory, words) in [
        ("east:kv1", "/srv/kv", "member add east:kv1 "),
        ("m1", "\"/srv/kv one/data\"", "data='/srv/kv one/data'\n"),
        ("m1", "'/srv/kv one/data'", "data='/srv/kv one/data'\n"),
        ("m1", "/srv/kv\\ one/data", "data='/srv/kv one/data'\n"),
        ("m1", "/srv/kv/`uname -n`", "data=\"${DATA_DIR_M1:?}\"\n"),
        ("m1", "/srv/kv/$(uname -n)", "data=\"${DATA_DIR_M1:?}\"\n"),
        ("m1", "~/kv/data", "data=\"${DATA_DIR_M1:?}\"\n"),
    ] {
        let commands = commands(name, directory);
        assert!(commands.contains(words), "{words} in {commands}");
    }
}

#[test]
fn a_fix_keeps_the_known_peers_and_mends_every_setting_that_etcd_refused() {
    let paste = "systemd[1]: Starting etcd-shop.service...\n\
        etcd[7]: recognized and used environment variable ETCD_NAME=k3\n\
        etcd[7]: recognized and used environment variable ETCD_INITIAL_CLUSTER=\
        k1=https://192.0.2.1:2380,k2=https://192.0.2.2:2380,k3=https://${OWN}:2380\n\
        etcd[7]: invalid value \"https://${OWN}:2380\" for ETCD_INITIAL_ADVERTISE_PEER_URLS: \
        invalid character \"{\" in host name\n";
    let commands = diagnose(paste).causes.remove(0).fix.commands;
    for words in [
        "k1=https://192.0.2.1:2380,k2=https://192.0.2.2:2380,k3=https://${ADDRESS_K3:?}:2380",
        "ETCD_INITIAL_ADVERTISE_PEER_URLS",
        "etcd-shop",
    ] {
        assert!(commands.contains(words), "{words} in {commands}");
    }
}

#[test]
fn a_line_is_not_reproduced_by_one_with_another_error() {
    let is_reproduced = |error: &str| {
        let line = format!(
            "rafthttp: health check for peer 51c07be3a9d2f814 could not connect: {error}\n"
        );
        let cause = diagnose(&format!("etcdmain: etcd Version: 3.3.15\n{}", line.repeat(6)))
            .causes
            .remove(0);
        cause.reproduction.echoes.iter().any(|echo| echo.text.contains("health check"))
    };
    assert!(is_reproduced("dial tcp 192.0.2.2:2380: i/o timeout"));
    assert!(!is_reproduced("dial tcp 192.0.2.2:2380: connect: network is unreachable"));
}
