//! `raftlab measure`, and the commands that it prints.

use super::{FAILOVER, WRITE};
use crate::support::{Output, raftlab};
use serde_json::json;
use std::path::PathBuf;

const MANUAL: &str = include_str!("../../../docs/measure.md");

fn measure(text: &str, arguments: &str) -> Output {
    raftlab(&["measure", "-"].into_iter().chain(arguments.split(' ')).collect::<Vec<_>>(), text)
}

/// Writes the text to a scratch file, and returns its path.
fn file(name: &str, text: &str) -> String {
    let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("measure {name}"));
    std::fs::write(&path, text).unwrap();
    path.to_str().unwrap().to_owned()
}

#[test]
fn json_has_the_keys_of_the_contract() {
    let output = measure(WRITE, "--seeds 2 --vary cluster=3,5 --vary latency=0.01s,2ms --json");
    let groups = &output.json()["groups"];
    assert_eq!((output.code, groups.as_array().unwrap().len()), (0, 4));
    assert_eq!(groups[2]["settings"], json!({"cluster": "5", "latency": "0.01s"}));
    let write = json!({
        "count": 2, "unfinished": 0, "mean_ms": 21.0, "p50_ms": 21.0, "p90_ms": 21.0,
        "p99_ms": 21.0, "max_ms": 21.0, "slowest_seed": 1,
    });
    assert_eq!(groups[2]["measures"], json!({ "write": write }));
    assert_eq!(groups[2]["elections_per_run"], 0.0);
    assert_eq!(
        groups[2]["writes"],
        json!({"can_commit": 1.0, "may_commit": 0.0, "cannot_commit": 0.0})
    );
}

#[test]
fn threads_change_nothing_and_the_files_of_shards_join_to_the_whole() {
    let csv = |more: &str| {
        let output = measure(FAILOVER, &format!("--seeds 5 --vary cluster=3,5 --csv - {more}"));
        assert_eq!(output.code, 0, "{}", output.stderr);
        output.stdout
    };
    let whole = csv("--jobs 1");
    assert_eq!((whole.lines().count(), &csv("--jobs 3")), (11, &whole));
    // Seven shards are more than there are seeds.
    for count in [2, 7] {
        let shards = (1..=count).map(|shard| csv(&format!("--shard {shard}/{count}")));
        assert_eq!(shards.collect::<String>(), whole);
    }
}

#[test]
fn a_row_has_the_figures_of_its_run_and_no_formula() {
    let text = "raftlab 1\ncluster n1 -b\ncampaign n1\nwait until settled\nlet home = n1\n\
                crash @home\nmeasure gone wait until no leader within 5ms\n";
    let csv = measure(text, "--seeds 1 --vary @home=n1,-b --csv -").stdout;
    let rows: Vec<Vec<&str>> = csv.lines().map(|line| line.split(',').collect()).collect();
    let chosen = |row: usize| [0, 1, 2, 4, 5, 6, 12].map(|column| rows[row][column]).join(",");
    assert_eq!(chosen(0), "'@home,seed,measure,time_ms,unfinished,run,cannot_commit_ms");
    assert_eq!(chosen(1), "n1,1,gone,0.000,false,ok,0.000");
    assert_eq!(chosen(2), "'-b,1,gone,,true,ok,5.000");
}

#[test]
fn the_last_line_replays_the_slowest_run_from_a_file_or_a_pipe() {
    let text = FAILOVER.replace(" within 1300ms", "");
    for input in [&file("it's.raft", &text), "-"] {
        let arguments = ["measure", input, "--seeds", "4", "--vary", "election-timeout=1s,2s"];
        let groups = &raftlab(&[&arguments[..], &["--json"]].concat(), &text).json()["groups"];
        let table = raftlab(&arguments, &text).stdout;
        let words = shlex::split(table.lines().last().unwrap()).unwrap();
        let words: Vec<&str> = words[1..].iter().map(String::as_str).chain(["--json"]).collect();
        let replayed = raftlab(&words, "");
        let took = replayed.json()["measurements"][0]["took_ms"].as_f64().unwrap();
        assert_eq!(groups[1]["measures"]["failover"]["max_ms"], took);
        assert_eq!(replayed.stderr, "");
    }
}

#[test]
fn a_failed_run_fails_the_sweep_and_an_unfinished_measure_does_not() {
    assert_eq!(measure(FAILOVER, "--seeds 2 --vary cluster=2").code, 0);
    let text = format!("{FAILOVER}expect leader\n");
    let output = measure(&text, "--seeds 2 --vary cluster=2 --vary loss=0%");
    assert_eq!(output.code, 1);
    assert!(output.stdout.contains("FAILED on seed 1 and 1 more with cluster 2, loss 0%, line 6:"));
}

#[test]
fn bad_input_is_refused_before_any_run() {
    let (own, other) = (file("own.raft", WRITE), file("other.csv", "name,age\nAda,36\n"));
    let empty = file("empty", "");
    let cases: &[(&[&str], &str)] = &[
        (&["--csv", &own], "one of this command's inputs"),
        (&["--csv", &other], "is not a CSV file of Raftlab's samples"),
        (&["--svg", &other], "is not an SVG file of Raftlab's plots"),
        (&["--csv", &empty, "--svg", &empty], "each need a file of their own"),
        (&["--svg", "-", "--json"], "takes standard output"),
        (&["--vary", "cluster=3,99"], "with cluster 99, `cluster 99` is not valid"),
        (&["--vary", "cluster=1,2,3,4,5,6"], "6,000,000 samples, and the limit is 5,000,000"),
    ];
    for (arguments, cause) in cases {
        let output = raftlab(&[&["measure", &own, "--seeds", "1000000"], *arguments].concat(), "");
        assert!(output.code == 2 && output.stderr.contains(cause), "{}", output.stderr);
    }
    let output = measure("raftlab 1\ncluster 3\n", "--json");
    assert!(output.code == 2 && output.stderr.contains("has no `measure` line"));
}

#[test]
fn its_own_files_are_overwritten_even_without_a_header() {
    let (csv, svg) = (file("again.csv", ""), file("again.svg", ""));
    for shard in ["1/2", "2/2", "1/2"] {
        let arguments =
            ["measure", "-", "--seeds", "2", "--shard", shard, "--csv", &csv, "--svg", &svg];
        assert_eq!(raftlab(&arguments, WRITE).code, 0);
        assert_eq!(std::fs::read_to_string(&csv).unwrap().starts_with("seed,"), shard == "1/2");
    }
}

#[test]
fn the_manual_shows_what_its_example_prints_and_all_that_is_left_out() {
    let block = |kind: &str| MANUAL.split(kind).nth(1).unwrap().split("```").next().unwrap();
    let path = file("failover.raft", block("```raft\n"));
    let arguments = shlex::split(block("```sh\n")).unwrap();
    let arguments = arguments[1..].iter().map(|it| if it == "failover.raft" { &path } else { it });
    let printed = raftlab(&arguments.map(String::as_str).collect::<Vec<_>>(), "").stdout;
    let printed = printed.replace(&*shlex::try_quote(&path).unwrap(), "failover.raft");
    assert_eq!(printed, block("```text\n"));

    let prose = MANUAL.split_whitespace().collect::<Vec<_>>().join(" ");
    for sentence in raftlab::measure::LEFT_OUT {
        assert!(prose.contains(sentence), "{sentence}");
    }
}
