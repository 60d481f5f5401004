//! Helpers that make each test a short story.

use raftlab::run::Run;
use raftlab::scenario::Scenario;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Every `.raft` file directly in a folder of the project, with its text, by name.
pub fn scenarios_in(folder: &str) -> Vec<(PathBuf, String)> {
    let entries = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "raft"));
    paths.sort();
    assert!(!paths.is_empty(), "no scenario in {folder}");
    paths.into_iter().map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

pub fn parsed(text: &str) -> Scenario {
    raftlab::scenario::parse(text).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// Runs a scenario to its last line.
pub fn finished(scenario: Scenario) -> Run {
    let mut run = raftlab::run::start(scenario);
    run.finish();
    run
}

/// Each file must pass on each seed.
pub fn assert_all_pass(folder: &str, seeds: std::ops::RangeInclusive<u64>) {
    let mut failures = Vec::new();
    for (path, text) in scenarios_in(folder) {
        let mut scenario = parsed(&text);
        failures.extend(seeds.clone().find_map(|seed| {
            scenario.header.seed = seed;
            let failure = finished(scenario.clone()).ending?.failure?;
            Some(format!("{}:{} on seed {seed}: {}", path.display(), failure.line, failure.message))
        }));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("{}{}", self.stdout, self.stderr))
    }
}

/// Runs the binary in the project's folder.
pub fn raftlab(arguments: &[&str], stdin: impl AsRef<[u8]>) -> Output {
    let mut child = (Command::new(env!("CARGO_BIN_EXE_raftlab")).args(arguments))
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // A refusal may come before all of the input is read.
    let _ = child.stdin.take().unwrap().write_all(stdin.as_ref());
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Output {
        code: output.status.code().unwrap(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}
