//! Means and percentiles, against values worked out by hand.

use super::{FAILOVER, WRITE, experiment, results, results_in_order};
use raftlab::measure::{Sample, Statistics};
use raftlab::scenario::Time;
use serde_json::{Value, json};

/// The statistics of these times, which get the seeds 1, 2 and so on.
fn statistics(millis: impl IntoIterator<Item = Option<u64>>) -> Value {
    let sample = |(seed, took): (u64, Option<u64>)| Sample {
        took: took.map(Time::from_millis),
        seed,
        began: Time::ZERO,
    };
    json!(Statistics::of(&mut (1..).zip(millis).map(sample).collect::<Vec<_>>()))
}

#[test]
fn a_percentile_is_the_sample_of_the_nearest_rank() {
    let expected = json!({
        "count": 200, "unfinished": 0, "mean_ms": 100.5, "p50_ms": 100.0, "p90_ms": 180.0,
        "p99_ms": 198.0, "max_ms": 200.0, "slowest_seed": 1,
    });
    assert_eq!(statistics((1..=200).rev().map(Some)), expected);
    let few = statistics([30, 50, 10, 50, 20].map(Some));
    let figures = ["mean_ms", "p50_ms", "p90_ms", "slowest_seed"].map(|key| few[key].as_f64());
    assert_eq!(figures, [32.0, 30.0, 50.0, 2.0].map(Some));
}

#[test]
fn the_unfinished_count_as_slowest_and_stay_out_of_the_mean() {
    let times = |unfinished: &'static [u64]| {
        (1..=10).map(move |seed| Some(10 * seed).filter(|_| !unfinished.contains(&seed)))
    };
    let expected = json!({
        "count": 10, "unfinished": 1, "mean_ms": 50.0, "p50_ms": 50.0, "p90_ms": 90.0,
        "p99_ms": null, "max_ms": null, "slowest_seed": 10,
    });
    assert_eq!(statistics(times(&[10])), expected);
    let expected = json!({
        "count": 10, "unfinished": 2, "mean_ms": 57.5, "p50_ms": 60.0, "p90_ms": null,
        "p99_ms": null, "max_ms": null, "slowest_seed": 2,
    });
    assert_eq!(statistics(times(&[7, 2])), expected);
    assert_eq!(statistics([None])["mean_ms"], Value::Null);
    assert_eq!(statistics([])["slowest_seed"], Value::Null);
}

#[test]
fn a_write_takes_one_round_trip_and_one_sync_in_every_group() {
    let summary = results(WRITE, &["latency=10ms,20ms", "disk-latency=1ms,5ms"], 2).summary();
    let means = summary.groups.iter().map(|group| group.measures[0].1.mean.unwrap().millis());
    assert_eq!(means.collect::<Vec<_>>(), [21, 25, 41, 45]);
    assert!(summary.remarks().is_empty());
}

#[test]
fn the_order_in_which_runs_arrive_changes_nothing() {
    let experiment = experiment(&format!("{FAILOVER}expect leader\n"), &["cluster=3,5"], 12);
    let forwards = results_in_order(&experiment, 0..24);
    let shuffled = results_in_order(&experiment, (0..24).rev().map(|index| index * 7 % 24));
    assert!(forwards.summary().failures.iter().any(|failures| failures.runs > 1));
    assert_eq!(forwards.summary(), shuffled.summary());
    assert!(forwards.csv(true).eq(shuffled.csv(true)));
}

#[test]
fn what_a_failed_run_never_reached_is_unfinished() {
    let text = "raftlab 1\ncluster 3\nwait until settled\nrepeat 2\nmeasure write put x 1\n\
                expect members == 3\nend\nmeasure read get x\n";
    let summary = results(text, &["cluster=3,5"], 3).summary();
    let counts = summary.groups.iter().flat_map(|group| &group.measures);
    let counts = counts.map(|(name, it)| (name.as_str(), it.count, it.unfinished));
    let expected = [("write", 6, 0), ("read", 3, 0), ("write", 6, 3), ("read", 3, 3)];
    assert_eq!(counts.collect::<Vec<_>>(), expected);
    let [failures] = &summary.failures[..] else { panic!("{:?}", summary.failures) };
    assert_eq!((failures.group, failures.line, failures.runs, failures.first_seed), (1, 6, 3, 1));
    assert_eq!(summary.tables()[0].rows[1][3].text.chars().last(), Some('*'));
}

#[test]
fn a_setting_that_changes_nothing_is_named() {
    let notes = results(WRITE, &["snapshot-count=500,900", "latency=1ms,2ms"], 2).summary().notes;
    assert_eq!(notes, ["Every value of snapshot-count gave the same figures in every run."]);
}

#[test]
fn a_wait_that_never_had_to_wait_is_named() {
    let notes = |text: &str| results(text, &["cluster=3,5"], 2).summary().notes;
    assert!(notes(FAILOVER).is_empty());
    let [note] = &notes(&FAILOVER.replace("crash", "isolate"))[..] else { panic!() };
    assert!(note.starts_with("failover took no time in any run, because `leader` held at once."));
    assert!(note.contains("`@leader != @old`"));
    // A local read is meant to be instant.
    assert!(notes(&format!("{WRITE}measure read get x local\n")).is_empty());
}

#[test]
fn a_share_that_is_mostly_in_doubt_is_explained() {
    let remarks = results(WRITE, &["bandwidth=1Mbps"], 1).summary().remarks();
    assert!(remarks.len() == 1 && remarks[0].starts_with("Under \"may\""), "{remarks:?}");
}
