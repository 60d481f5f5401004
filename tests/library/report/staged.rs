//! The printed text of a fix, run against the fault that it was printed for.
//!
//! Each file in `tests/report/faults` stages a fault, and is named `CAUSE.raft` for the cause's fix
//! or `CAUSE.WORD.raft` for its plan that has this word. The lines under `# By hand:` stand for the
//! step that has no commands, and those under `# Afterwards:` follow the fix. That line names the
//! voters, each of which must then take a write and have the key `colour`.

use super::*;
use crate::support::{finished, parsed};
use raftlab::report::{Deployment, Fix, Step};
use raftlab::scenario::{NodeRef, Statement};

pub(super) struct Fault {
    pub name: String,
    pub staging: String,
    pub by_hand: String,
    afterwards: String,
    pub fix: Fix,
}

pub(super) fn faults() -> Vec<Fault> {
    files_in("faults", ".raft").iter().map(Fault::new).collect()
}

/// Each member's log, and what the operator's commands printed.
fn report_of(staging: &str) -> Vec<File> {
    let trace = finished(parsed(staging)).trace;
    let clients = trace.commands.iter().filter(|command| !command.is_server);
    let typed =
        clients.filter_map(|it| Some(format!("$ {}\n{}\n", it.line(), it.ending.as_ref()?.output)));
    let terminal = File { name: "terminal".into(), text: typed.collect() };
    [trials::logs_of(staging), vec![terminal]].concat()
}

pub(super) fn shell(host: &str, text: &str) -> String {
    format!("{}\n", Statement::Shell { host: NodeRef::Name(host.into()), text: text.into() })
}

impl Fault {
    pub(super) fn new(file: &File) -> Fault {
        let name = file.name.trim_end_matches(".raft");
        let (id, word) = name.split_once('.').unwrap_or((name, ""));
        let (before, afterwards) = file.text.split_once("# Afterwards: ").unwrap();
        let (staging, by_hand) = before.split_once("# By hand:\n").unwrap_or((before, ""));
        let plain = Corrections { deployment: Some(Deployment::Plain), ..Corrections::default() };
        let diagnosis = read(&report_of(staging)).diagnose(&plain, Names::Own).unwrap();
        let cause = diagnosis.causes.first().filter(|cause| cause.id == id);
        let cause = cause.unwrap_or_else(|| panic!("{name}: {:?}", labels(&diagnosis)));
        let mut plans = std::iter::once(&cause.fix).chain(&cause.alternatives);
        let has_word = |fix: &&Fix| (fix.summary.to_lowercase() + &fix.commands).contains(word);
        Fault {
            name: name.into(),
            staging: staging.into(),
            by_hand: by_hand.into(),
            afterwards: afterwards.into(),
            fix: plans.find(has_word).unwrap_or_else(|| panic!("{name}: no such plan")).clone(),
        }
    }

    fn voters(&self) -> impl Iterator<Item = &str> {
        self.afterwards.lines().next().unwrap().split(' ')
    }

    fn etcdctl(&self, host: &str) -> String {
        if self.staging.contains("ETCDCTL_CERT") {
            format!("etcdctl --endpoints https://@{host}.ip:2379")
        } else {
            format!("etcdctl --endpoints @{host}.client")
        }
    }

    /// Every voter takes a write, and has the key that was written before the fault.
    pub(super) fn checks(&self) -> String {
        let (voters, lines) = self.afterwards.split_once('\n').unwrap();
        let reads = self.voters().map(|voter| {
            let etcdctl = self.etcdctl(voter);
            let names = "awk -F', ' '$6 == \"false\" {print $3}' | sort | xargs";
            shell(voter, &format!("{etcdctl} put shape round && {etcdctl} get colour"))
                + "expect exit 0 and output \"teal\"\n"
                + &shell(voter, &format!("[ \"$({etcdctl} member list | {names})\" = '{voters}' ]"))
                + "expect exit 0\n"
        });
        lines.to_owned() + &reads.collect::<String>()
    }

    /// `fix.commands`, cut where it names a machine, with the step that each part belongs to.
    fn parts(&self) -> Vec<(&Step, String)> {
        let texts = self.fix.commands.split("\n\n# On ").skip(1);
        let parts: Vec<_> =
            self.fix.steps.iter().zip(texts.map(|it| format!("# On {it}"))).collect();
        assert_eq!(parts.len(), self.fix.steps.len());
        parts
    }

    /// Runs the steps from the first backup on, as a careless operator would, although that backup
    /// fails.
    fn without_backup(&self) -> String {
        let parts = self.parts();
        let is_backup = |step: &Step| step.instruction.contains("BACKUP_DIR");
        let later = parts.iter().skip_while(|(step, _)| !is_backup(step));
        let changing = later.filter(|(step, _)| {
            !step.commands.is_empty() && !step.instruction.starts_with("Check that")
        });
        let lines = changing.map(|(step, text)| {
            let broken = "etcdutl() { false; }; diff() { false; }";
            shell(&step.on, &format!("{broken}\n{text}"))
                + "expect exit 1 or output \"Nothing to do\"\n"
                + &shell(&step.on, "unset -f etcdutl diff")
        });
        let hosts: std::collections::BTreeSet<&str> = parts.iter().map(|(it, _)| &*it.on).collect();
        let untouched = hosts
            .iter()
            .map(|host| shell(host, "ls ~/etcd-backup-*/") + "expect not output \"data-of\"\n");
        lines.chain(untouched).collect()
    }

    fn followed(&self, mut by_hand: &str) -> String {
        let mut lines = String::new();
        for (step, text) in self.parts() {
            if step.commands.is_empty() {
                lines += std::mem::take(&mut by_hand);
            }
            if !step.commands.is_empty() || !step.check.is_empty() {
                lines += &(shell(&step.on, &text) + "expect exit 0\n");
            }
        }
        lines + &self.checks()
    }

    /// The fault, the fix with a backup that fails, and then the fix twice.
    fn scenario(&self) -> String {
        let first = self.voters().next().unwrap();
        let list = format!("{} member list", self.etcdctl(first));
        [
            self.staging.clone(),
            self.without_backup(),
            self.followed(&self.by_hand),
            shell(first, &format!("mended=$({list})")),
            self.followed(""),
            shell(first, &format!("[ \"$({list})\" = \"$mended\" ]")) + "expect exit 0\n",
        ]
        .concat()
    }
}

#[test]
fn the_printed_text_mends_each_fault_in_the_simulator() {
    let failure = |fault: &Fault| {
        let scenario = fault.scenario();
        let failure = raftlab::run(&scenario).unwrap().failure?;
        let before: Vec<&str> = scenario.lines().take(failure.line).collect();
        let step = before.iter().rfind(|line| line.contains("# On "));
        Some(format!("{}: {step:?}: {failure:?}", fault.name))
    };
    let failures: Vec<String> = faults().iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
#[ignore = "`scripts/replay-on-etcd` runs it, and then plays the files on real etcd"]
fn write_the_scenarios() {
    let folder = std::env::var("RAFTLAB_FIXES").unwrap();
    for fault in faults() {
        std::fs::write(format!("{folder}/{}.raft", fault.name), fault.scenario()).unwrap();
    }
}
