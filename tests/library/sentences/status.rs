//! Checks what the status predicts for a write, by making one.

use super::random;
use raftlab::run::Run;
use raftlab::trace::{CallResult, Payload};

/// Whether the last call was answered with success, and whether its entry was committed.
fn fate_of_probe(run: &Run) -> (bool, bool) {
    let (trace, probe) = (&run.trace, *run.trace.calls.foreground.last().unwrap());
    let is_committed = trace.state.nodes.iter().any(|node| {
        let mut entries =
            (1..=node.commit).rev().map(|index| trace.logs.ancestor(node.log.last, index));
        entries.any(|entry| trace.logs.entry(entry).unwrap().payload == Payload::Call(probe))
    });
    (matches!(trace.calls[probe].answer, Some((_, CallResult::Done))), is_committed)
}

#[test]
fn a_probe_write_does_what_the_status_says() {
    let [commits, fails, open] = probe(5_000, random::Extras::default());
    // A status that never predicted anything would pass every probe.
    assert!(commits > open && fails > open, "{commits}, {fails} and {open}");
}

#[test]
fn a_probe_write_does_what_the_status_says_on_any_hardware() {
    let [commits, fails, open] = probe(300, random::HARDWARE);
    assert!(commits > 20 && fails > 20, "{commits}, {fails} and {open}");
}

/// How often the status promised a commit, a failure, and nothing.
fn probe(runs: u64, extras: random::Extras) -> [u64; 3] {
    let (mut commits, mut fails, mut open, mut wrong) = (0, 0, 0, Vec::new());
    for seed in random::seeds(runs) {
        let (text, run) = random::run_with(seed, extras);
        let status = run.status().to_string();
        let says = |words: &str| status.to_lowercase().contains(words);
        // That mistake answers a write before it commits, so the probe waits for the commit.
        let is_hasty = text.contains("apply-uncommitted");
        let wait = if is_hasty {
            format!("wait {}\n", run.trace.settings.request_timeout)
        } else {
            String::new()
        };
        let run = random::extended(run, &format!("{text}put probe 1\n{wait}")).unwrap();
        let (is_answered, is_committed) = fate_of_probe(&run);
        let is_true = if says("writes can commit") {
            commits += 1;
            is_answered && is_committed
        } else if says("no write can commit") || says("cannot succeed") {
            fails += 1;
            !is_answered || is_hasty && !is_committed
        } else {
            open += 1;
            true
        };
        if !is_true {
            wrong.push(format!("{text}=> {status}\n"));
        }
    }
    println!("{commits} said to commit, {fails} to fail, and {open} left open");
    wrong.sort_by_key(String::len);
    assert!(
        wrong.is_empty(),
        "{} were wrong:\n{}",
        wrong.len(),
        wrong[..wrong.len().min(8)].join("\n")
    );
    [commits, fails, open]
}
