//! A run and its recording agree on the leaders, the logs and the violations.

use super::{is_judged, leaders, notes, play, violated};
use crate::support::{parsed, scenarios_in};
use raftlab::recording::record;
use raftlab::run::Run;

fn recorded(text: &str) -> (Run, String) {
    let mut run = raftlab::run::start(parsed(text));
    let recording = record(&mut run).collect();
    (run, recording)
}

#[test]
fn every_built_in_scenario_has_the_same_leaders_and_violations_in_its_recording() {
    let mut kinds = Vec::new();
    for folder in std::fs::read_dir("public/scenarios").unwrap() {
        for (path, text) in scenarios_in(folder.unwrap().path().to_str().unwrap()) {
            let (run, recording) = recorded(&text);
            let played = play(&[recording]);
            assert_eq!(leaders(&played), leaders(&run), "{path:?}");
            assert_eq!(violated(&played), violated(&run), "{path:?}");
            let times =
                |run: &Run| run.checkers.violations.iter().map(|it| it.time).collect::<Vec<_>>();
            assert_eq!(times(&played), times(&run), "{path:?}");
            assert_eq!(notes(&played), "", "{path:?}");
            kinds.extend(violated(&played));
        }
    }
    for kind in [
        "log-matching",
        "leader-completeness",
        "state-machine-safety",
        "durability",
        "linearizability",
    ] {
        assert!(kinds.iter().any(|found| found == kind), "no scenario shows {kind}");
    }
}

#[test]
fn what_a_crash_has_lost_is_lost_in_the_recording_too() {
    let (run, recording) = recorded(
        "raftlab 1\ncluster 3\ncampaign n1\nwait until settled\ndisk n2 latency 5s\nput x 1\nget x
        crash n2",
    );
    let played = play(&[recording]);
    let lengths =
        |run: &Run| run.trace.state.nodes.iter().map(|it| it.log.last.index).collect::<Vec<_>>();
    assert_eq!((lengths(&run), lengths(&played)), (vec![2, 1, 2], vec![2, 1, 2]));
    assert!(played.checkers.skips.is_empty(), "{:?}", played.checkers.skips);
    assert!(is_judged(&played, "durability"));
}

#[test]
fn a_run_is_recorded_whole_though_its_history_is_dropped() {
    let text = "raftlab 1\ncluster 3\nload 100/s\nwait 15s";
    let mut run = raftlab::run::start(parsed(text));
    run.trace.keep_history(100_000, None);
    let recording: String = record(&mut run).collect();
    assert!(run.trace.view(0).is_in_dropped_history(&run.trace));
    assert_eq!(recording.matches("\"receive\"").count() as u64, run.delivered);
}
