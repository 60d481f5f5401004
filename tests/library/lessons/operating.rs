//! The lessons on disks, timeouts and a real outage: their figures, quotations and challenges.

use super::ways_round::assert_rulings;
use super::{lesson_run, lesson_text};
use crate::support::raftlab;
use raftlab::measure::{Experiment, Results, Sample};
use raftlab::scenario::Time;

const OUTAGE: &str = "public/recordings/five-members-split";

fn assert_says(number: usize, wanted: &[String]) {
    let stops = lesson_run(number).1;
    for text in wanted {
        assert!(stops.iter().any(|stop| stop.text.contains(text)), "no caption says: {text}");
    }
}

fn millis(time: Time) -> u64 {
    (time.0 + 500) / 1_000
}

#[test]
fn the_figures_of_lesson_22_are_those_of_its_own_experiment() {
    // With this line, a run fails if the pause has unseated its leader.
    let text = lesson_text(22).replace("\nchallenge ", "\nexpect @third is leader\nchallenge ");
    let experiment = Experiment::new(&text, None, None).unwrap();
    let mut results = Results::new(&experiment);
    for (group, seed) in (0..experiment.runs()).map(|index| experiment.run_at(index)) {
        results.add(experiment.run(group, seed));
    }
    let summary = results.summary();
    assert!(summary.failures.iter().all(|it| it.message.contains("@third is leader")));
    let [short, long] = &summary.groups[..] else { panic!("two timeouts") };
    assert_eq!((short.failed, long.failed), (short.runs, 0));
    let of = |sample: Option<Sample>| millis(sample.unwrap().took.unwrap());
    let (fast, slow) = (short.measures[0].1, long.measures[0].1);
    let first = millis(lesson_run(22).0.measurements[0].took.unwrap());
    assert_says(
        22,
        &[
            format!("This failover took {first} ms"),
            format!("Over {} seeds", short.runs),
            format!("a median of {} ms, and the slowest takes {} ms", of(fast.p50), of(fast.max)),
            format!("With a timeout of 1 s, the median is {} ms", of(slow.p50)),
            format!("in all {} runs, and in none", short.failed),
        ],
    );
}

#[test]
fn the_second_failover_of_lesson_22_is_a_split_vote() {
    let (run, stops) = lesson_run(22);
    let lines = &run.story.until(stops[3].cursor)[run.story.until(stops[2].cursor).len()..];
    assert_eq!(lines.iter().filter(|line| line.text.contains("stands for election")).count(), 2);
}

/// The time of day and the message of each line of a real member's log, with names for IDs.
fn real_log(member: &str, members: &serde_json::Value) -> Vec<(String, String)> {
    let path = format!("{}/{OUTAGE}/{member}.log", env!("CARGO_MANIFEST_DIR"));
    let mut log = std::fs::read_to_string(path).unwrap();
    for member in members.as_array().unwrap() {
        log = log.replace(member["id"].as_str().unwrap(), member["name"].as_str().unwrap());
    }
    let lines = log.lines().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
    let text = |line: &serde_json::Value, key: &str| line[key].as_str().unwrap().to_owned();
    lines.map(|line| (text(&line, "ts")[11..19].to_owned(), text(&line, "msg"))).collect()
}

#[test]
fn lesson_23_quotes_the_real_logs_with_their_times() {
    let paths = (0..5).map(|member| format!("{OUTAGE}/infra{member}.log"));
    let arguments: Vec<String> =
        ["timeline", "--json"].map(String::from).into_iter().chain(paths).collect();
    let timeline = raftlab(&arguments.iter().map(String::as_str).collect::<Vec<_>>(), "").json();
    let log = |member: &str| real_log(member, &timeline["members"]);
    let times = |member: &str, message: &str| -> Vec<String> {
        log(member).into_iter().filter(|(_, it)| it == message).map(|(time, _)| time).collect()
    };

    let stops = lesson_run(23).1;
    let quotation = |text: &str| Some(text.split_once("“infra")?.1.split_once('”')?.0.to_owned());
    let quoting: Vec<_> = stops.iter().filter_map(|it| Some((it, quotation(&it.text)?))).collect();
    assert_eq!(quoting.len(), 4);
    for (stop, rest) in quoting {
        let first = &times(&format!("infra{}", &rest[..1]), &format!("infra{rest}"))[0];
        assert!(stop.text.contains(first), "{first}: {}", stop.text);
    }

    let heard = |member: &str| {
        let outage = log(member).into_iter().filter(|(time, _)| time.starts_with("00:52"));
        let voters = outage.filter_map(|(_, message)| {
            Some(message.split_once("received MsgPreVoteResp from ")?.1[..6].to_owned())
        });
        voters.collect::<std::collections::BTreeSet<_>>().into_iter().collect::<Vec<_>>().join(" ")
    };
    assert_eq!(
        ["infra0", "infra3", "infra4"].map(heard),
        ["infra0 infra1", "infra2 infra3", "infra4"]
    );

    let truth = include_str!("../../../public/recordings/five-members-split/truth.json");
    let outage = &serde_json::from_str::<serde_json::Value>(truth).unwrap()["outages"][0];
    let at = |key: &str| outage[key].as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
    let seconds = at("to").duration_since(at("from")).as_secs_f64().round();
    let attempts = times("infra2", "infra2 is starting a new election at term 2").len();
    let contact = &times("infra2", "infra2 became follower at term 2").pop().unwrap();
    assert_says(
        23,
        &[
            format!("took no write for {seconds} seconds"),
            format!("logged that line {attempts} times"),
            format!("heard from each other at {contact}"),
        ],
    );
}

#[test]
#[rustfmt::skip]
fn their_challenges_take_other_honest_ways_and_refuse_the_tempting_ones() {
    assert_rulings(&[
        (21, "start n1; wait until settled; add n4 learner; wait 1s; promote n4; remove n3", "solved"),
        // As the last answer says: with a shorter log, n3 votes for n2.
        (21, "wipe n3; start n3; wait 10s", "a read of y to return 1, but it found no value"),
        (21, "start n1; wait until settled; wipe n3; start n3; wait 5s", "n3 not to be a voter, but it is."),
        (21, "start n1; wait until settled", "too few members are running"),
        (21, "start n1; wait until settled; remove n3", "the cluster to have 3 members"),
        (22, "set latency 200ms; wait 2s; set latency 300ms; wait 2s; set latency 400ms; wait 2s", "solved"),
        (22, "set latency 120ms; wait 1s", "not to have a leader"),
        (22, "set latency 2s; wait 5s", "a write to succeed"),
        (22, "isolate @follower1; isolate @follower2", "not to have a leader"),
        (23, "isolate infra4; cut infra0 infra2; cut infra0 infra3; cut infra1 infra2; cut infra1 infra3", "solved"),
        (23, "partition infra0 infra1", "the cluster not to have a leader"),
        (23, "partition infra0 infra1 | infra2 infra4 | infra3", "infra3 to log “received MsgPreVoteResp from infra2”, but it has not"),
    ]);
}
