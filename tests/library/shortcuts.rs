//! Skipping idle ticks and dropping history make a run faster, and must not change its result.

use crate::generated::{ACTIONS, filled, seeded};
use crate::support::{finished, parsed, scenarios_in};
use proptest::prelude::*;
use proptest::sample::select;
use raftlab::run::{Run, start};
use raftlab::trace::{Event, View};

/// Delays of whole ticks make messages, syncs and statements meet ticks at the very same instant.
const TIMINGS: &[&str] = &[
    "set tick 100us\nset heartbeat 2ms\nset election-timeout 5ms..7ms\nset latency 300us\nset disk-latency 100us",
    "set tick 100us\nset heartbeat 1ms\nset election-timeout 3ms..3ms\nset latency 100us\nset disk-latency 200us",
    "set tick 1ms\nset heartbeat 3ms\nset election-timeout 8ms\nset latency 1ms\nset disk-latency 1ms",
    "set tick 1ms\nset heartbeat 4ms\nset election-timeout 9ms..12ms\nset latency 500us..2ms",
    "set heartbeat 2ms\nset election-timeout 10ms\nset latency 2ms\nset disk-latency 2ms",
];
const RULES: &[&str] =
    &["", "set pre-vote off\nset check-quorum off", "set timers manual", "set reads lease"];
const WAITS: &[&str] = &[
    "wait Kms",
    "wait K00us",
    "measure leader wait until leader within Kms",
    "measure change wait until A is candidate within Kms",
    "measure write put x K",
];
const ORDERS: &[&str] = &[
    "campaign A",
    "transfer A",
    "clock A rate 0.3",
    "clock A rate K",
    "pause A",
    "resume A",
    "hold-ready A",
    "release-ready A",
];

fn finely_ticking_scenario() -> impl Strategy<Value = String> {
    let action = prop_oneof![filled(ACTIONS), filled(ORDERS)];
    let step = (filled(WAITS), action).prop_map(|(wait, action)| format!("{wait}\n{action}\n"));
    let steps = prop::collection::vec(step, 5..30);
    (1..1_000_u32, select(TIMINGS), select(RULES), steps).prop_map(
        |(seed, timing, rules, steps)| {
            let header =
                format!("seed {seed}\ncluster 5\nset request-timeout 20ms\n{timing}\n{rules}");
            format!("raftlab 1\n{header}\nwait 12ms\ncampaign n1\n{}wait 20ms\n", steps.concat())
        },
    )
}

fn ended(run: Run) -> Run {
    let mut run = run.counting();
    run.finish();
    run
}

fn events(run: &Run) -> Vec<(u64, Event)> {
    let mut view = View::default();
    view.seek(&run.trace, 0);
    std::iter::from_fn(|| view.step(&run.trace)).map(|it| (it.time.0, it.event)).collect()
}

/// All that a sweep or a search takes from a run.
fn result(run: &Run) -> impl PartialEq + std::fmt::Debug + use<> {
    let ending = run.ending.clone().unwrap();
    let violations: Vec<_> = run.checkers.violations.iter().map(|it| (it.kind, it.time)).collect();
    let figures = (run.measurements.clone(), run.counts(), run.trace.tally);
    (ending.digest, ending.time, ending.failure, violations, figures)
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn sleeping_and_keeping_no_history_change_nothing(text in finely_ticking_scenario()) {
        let run = || start(parsed(&text));
        let (asleep, awake) = (ended(run()), ended(run().without_sleep()));
        let (ours, theirs) = (events(&asleep), events(&awake));
        prop_assert_eq!(ours.iter().zip(&theirs).find(|(our, their)| our != their), None);
        prop_assert_eq!(ours.len(), theirs.len());
        prop_assert!(asleep.steps() < awake.steps());
        prop_assert_eq!(result(&asleep), result(&awake));
        prop_assert_eq!(result(&ended(run().without_history())), result(&awake));
    }
}

#[test]
fn the_scenarios_of_the_tests_come_to_the_same_without_history() {
    let files = scenarios_in("tests/scenarios").into_iter().step_by(3);
    for (path, text) in files.chain(scenarios_in("tests/etcd/conformance").into_iter().step_by(25))
    {
        let quick = ended(start(parsed(&text)).without_history());
        assert_eq!(result(&quick), result(&ended(start(parsed(&text)))), "{}", path.display());
        assert!(events(&quick).is_empty());
    }
}

#[test]
fn idle_ticks_do_not_count_against_the_limit_of_steps() {
    // That is 108 million ticks.
    let timing = "set tick 100us\nset heartbeat 1s\nset election-timeout 5s";
    let text = format!(
        "raftlab 1\ncluster 3\n{timing}\nset timers manual\nmeasure none wait until leader within 1h"
    );
    let run = finished(parsed(&text));
    assert_eq!(run.ending.as_ref().unwrap().failure, None);
    assert_eq!(run.now().millis(), 3_600_000);
    assert!(run.steps() < 100, "{}", run.steps());
}
