use std::collections::{BTreeSet, HashMap};
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use super::lab::report_of;
use crate::report::Deployment::{self, *};
use crate::report::case::Case;
use crate::report::causes::RULES;
use crate::report::pattern::Pattern;
use crate::report::render::Rendered;
use crate::report::script::drills;
use crate::report::{Corrections, File, Report};

const SUPERVISORS: [Deployment; 5] = [K3s, Rke2, Talos, Openshift, Bitnami];

/// From a report that names the members, and from one that names nothing.
fn fixes(deployment: Deployment) -> Vec<(String, Rendered)> {
    let fixes = [report_of(deployment), String::new()]
        .map(|text| drills::fixes(&text, deployment, |_| true));
    let named = |(drill, fix)| (format!("{drill} in {deployment:?}"), fix);
    fixes.into_iter().flatten().map(named).collect()
}

/// The fixes of every cause in every paste of the tests.
fn fixes_of_pastes() -> Vec<Rendered> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/report");
    let paths = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter();
    let paths = paths.map(|entry| entry.unwrap().into_path());
    let mut fixes = Vec::new();
    for path in paths.filter(|path| path.extension().is_some_and(|ending| ending == "txt")) {
        let text = std::fs::read_to_string(path).unwrap();
        let report = Report::read(&[File { name: String::new(), text }], &mut |_| {}).unwrap();
        for (deployment, ..) in Deployment::ALL {
            let corrections = Corrections { deployment: Some(deployment), ..Default::default() };
            let case = Case::new(&report.facts, &report.cluster, &corrections, false);
            let findings = RULES.iter().filter_map(|rule| (rule.find)(&case));
            fixes.extend(findings.flat_map(|it| it.script.attempts).map(|it| it.rendered));
        }
    }
    fixes
}

/// A line without its words and numbers, which are all that most lines differ in.
fn shape(line: &str) -> String {
    static WORDS: Pattern = Pattern::new(r"[\w.,:/@= -]+");
    WORDS.replace(line, |_| "x".to_owned())
}

/// Few of the texts, which between them have every pair of adjacent lines that any has.
fn sample(texts: BTreeSet<&str>) -> Vec<&str> {
    let (mut shapes, mut numbers) = (HashMap::new(), HashMap::new());
    let mut number_of = |line| {
        *numbers.entry(line).or_insert_with(|| {
            let next = shapes.len() + 1;
            *shapes.entry(shape(line)).or_insert(next)
        })
    };
    let mut left = Vec::new();
    for text in texts {
        let lines = text.lines().filter(|line| !line.starts_with('#')).map(&mut number_of);
        let lines: Vec<usize> = std::iter::once(0).chain(lines).collect();
        let pairs: BTreeSet<_> = lines.windows(2).map(|pair| (pair[0], pair[1])).collect();
        left.push((text, pairs));
    }
    let mut sample = Vec::new();
    while let Some((text, pairs)) =
        left.iter().max_by_key(|(text, pairs)| pairs.len() * 1_000_000 / (text.len() + 1)).cloned()
    {
        sample.push(text);
        left.retain_mut(|(_, own)| {
            own.retain(|pair| !pairs.contains(pair));
            !own.is_empty()
        });
    }
    sample
}

#[test]
fn shellcheck_passes_on_every_deployments_text() {
    let drilled = Deployment::ALL.into_iter().flat_map(|(it, ..)| fixes(it)).map(|(_, fix)| fix);
    let fixes: Vec<Rendered> = drilled.chain(fixes_of_pastes()).collect();
    // Each step is checked alone, so that it cannot rely on what another defines. shellcheck is
    // slow, so it gets only a sample.
    let steps = fixes.iter().flat_map(|fix| &fix.steps);
    let steps = steps.flat_map(|step| [&*step.commands, &step.check]);
    let texts = sample(steps.chain(fixes.iter().map(|fix| &*fix.commands)).collect());
    let folder = tempfile::tempdir().unwrap();
    let mut shellcheck = Command::new("shellcheck");
    for (index, text) in texts.iter().enumerate() {
        let path = folder.path().join(index.to_string());
        writeln!(std::fs::File::create(&path).unwrap(), "#!/bin/bash\n{text}").unwrap();
        shellcheck.arg(path);
    }
    let output = shellcheck.stdin(Stdio::null()).output().expect("scripts/setup installs it");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
}

#[test]
fn a_supervisor_adds_and_starts_its_members_itself() {
    static BY_HAND: Pattern = Pattern::new(
        r"(?m)member add|force-new-cluster|(?:^|[;&|]|nohup)\s*etcd(?: -|$)|--initial-cluster",
    );
    for (name, fix) in SUPERVISORS.into_iter().flat_map(fixes) {
        assert_eq!(BY_HAND.find(&fix.commands), None, "{name}");
        assert!(fix.manual.is_some_and(|manual| manual.address.starts_with("https://")), "{name}");
    }
}

#[test]
fn every_step_has_a_place_and_a_check_and_a_risky_one_needs_a_backup() {
    for (name, fix) in SUPERVISORS.into_iter().chain([Compose, Kubeadm]).flat_map(fixes) {
        assert!(fix.steps[0].instruction.contains("This changes nothing."), "{name}");
        for step in &fix.steps {
            let name = format!("{name}: {}", step.instruction);
            assert!(!step.on.is_empty(), "{name}");
            assert!(!step.expected.is_empty() || !step.check.is_empty(), "{name}");
            let guards = ["there is no verified backup", "is missing or damaged"];
            let is_guarded = guards.iter().any(|guard| step.commands.contains(guard));
            assert!(is_guarded || !step.is_risky, "{name}");
        }
    }
}

#[test]
fn a_plan_ends_at_an_action_that_has_no_safe_commands() {
    let fixes = drills::fixes(&report_of(Bitnami), Bitnami, |it| it == "restore a snapshot");
    let fix = &fixes[0].1;
    let [_, manual, _] = &fix.steps[..] else { panic!("{}", fix.commands) };
    assert!(manual.commands.is_empty() && manual.instruction.contains("README.md"));
}
