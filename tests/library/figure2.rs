//! The Raft of Figure 2 as one of Raftlab's hosts. `examples/own-raft` tests its rules.

use crate::support::{finished, parsed, raftlab};
use raftlab::scenario::{Time, parse};
use raftlab::session::Work;
use raftlab::story::journey::{Traveller, journey};
use raftlab::story::{self, Writes};
use raftlab::trace::Event;

const HEADER: &str = "raftlab 1\ncluster 3\nset raft figure-2\n";
const RULES: [&str; 4] =
    ["up-to-date-check", "current-term-commit", "persist-vote", "consistency-check"];

#[test]
fn a_finding_fails_under_run_and_test_and_from_its_link_and_never_names_raft_rs() {
    let opening = format!("{HEADER}set up-to-date-check off\n");
    let report = raftlab(&["search", "-"], &opening).stdout;
    assert!(report.contains("without a rule that the header switches off"), "{report}");
    let found = &raftlab(&["search", "-", "--json"], &opening).json()["found"];
    assert!(found["cause"].is_null());
    let scenario = found["scenario"].as_str().unwrap();
    let ran = raftlab(&["run", "-", "--why"], scenario);
    assert_eq!(ran.code, 1);
    let heading = "Figure 2 of the paper, seed ";
    assert!(ran.stdout.contains(heading) && ran.stdout.contains("up-to-date-check off"));
    assert!(!(report + &ran.stdout + &ran.stderr).contains("raft-rs"));
    assert_eq!(raftlab(&["test", "tests/compat/format-1/figure-2.raft"], "").code, 0);
    let link = raftlab(&["link", "-"], scenario).stdout;
    assert_eq!(raftlab(&["run", link.trim(), "--json"], "").json()["digest"], found["digest"]);
}

#[test]
fn a_wipe_is_not_explained_as_a_surprise_of_raft_rs() {
    let report = raftlab(&["search", "-", "--faults", "wipe,network"], HEADER).stdout;
    assert!(report.contains("with all its rules on") && !report.contains("surprise"), "{report}");
}

#[test]
fn what_does_not_suit_the_host_is_refused() {
    for (lines, reason) in [
        ("set raft figure-2\nset etcd 3.5", "selects both etcd and the Raft of Figure 2"),
        ("set persist-vote off", "`persist-vote` is a setting of the Raft of Figure 2, and this"),
        ("set raft figure-2\nset mistake forget-vote", "is a setting of the built-in host"),
        ("set raft figure-2\nsnapshot n1", "the Raft of Figure 2 has no snapshots"),
        ("wait 1s\nset persist-vote off", "`persist-vote` is a setting of the Raft of Figure 2"),
        ("set raft figure-2\nwait 1s\nset persist-vote off for n1", "belongs in the header"),
        ("wait 1s\nset raft figure-2", "belongs in the header"),
        ("set raft figure-3", "expected `figure-2`"),
    ] {
        let error = parse(&format!("raftlab 1\ncluster 3\n{lines}\n")).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn the_page_waits_for_its_code() {
    assert!(!Work::of(HEADER, Time::ZERO).is_plain());
    assert!(Work::of("raftlab 1\ncluster 3\n", Time::ZERO).is_plain());
}

/// A search writes no story, and stops at the first violation. So this test replays a correct
/// cluster's faults on broken ones, which keep running after a violation.
#[test]
fn a_broken_raft_panics_neither_the_trace_nor_the_story_nor_the_status() {
    let faults = "crash,pause,network,disk,clock,duplicate,stall".parse().unwrap();
    let search = raftlab::search::search(parsed(HEADER), faults).unwrap();
    let each_off = RULES.map(|rule| format!("set {rule} off\n"));
    let mut violations = 0;
    for off in each_off.iter().chain([&each_off.concat()]) {
        for number in 1..=24 {
            let text = search.scenario_of(number).to_string();
            let mut run =
                finished(parsed(&text.replace("figure-2\n", &format!("figure-2\n{off}"))));
            run.idle_until(run.now() + Time::from_secs(3), u64::MAX);
            violations += run.checkers.violations.len();
            let (trace, mut view) = (&run.trace, run.trace.view(0));
            while let Some(record) = view.step(trace) {
                if let Event::Sent { message, .. } = record.event {
                    assert!(!story::describe(trace, &message).is_empty());
                } else if let Event::StateChanged { .. } = record.event {
                    let status = run.story.status(trace, &view.state, record.time);
                    assert_eq!(status.writes, Writes::Uncertain);
                }
            }
            assert!(!journey(trace, Traveller::Call(0)).is_empty() || trace.calls.all.is_empty());
            let told = |line: &story::Line| format!("{} {}", line.text, line.why);
            let mut lines = run.story.lines.iter().map(told);
            assert_eq!(
                lines.find(|line| line.contains("raft-rs") || line.contains("panics")),
                None
            );
        }
    }
    assert!(violations >= 30, "only {violations} violations were told");
}
