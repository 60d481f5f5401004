//! `raftlab run` and `raftlab link`, and what all the commands share.

#[cfg(unix)]
mod files;
#[cfg(unix)]
mod test;

use crate::support::raftlab;
use serde_json::json;

const FAILOVER: &str = "raftlab 1\ntitle Failover\ncluster 3\nwait until settled\nput x 1\ncrash @leader\nput x 2\nget x\n";

fn link(text: &str) -> String {
    raftlab(&["link", "-"], text).stdout.trim().to_owned()
}

#[test]
fn the_story_gives_each_line_its_reason() {
    let output = raftlab(&["run", "public/scenarios/examples/2-minority-write.raft", "--why"], "");
    insta::assert_snapshot!(output.stdout);
}

#[test]
fn json_has_the_keys_of_the_contract() {
    let json =
        raftlab(&["run", "-", "--json"], "raftlab 1\ncluster solo\ncampaign solo\nwait 1s\n")
            .json();
    let node = json!({"name": "solo", "up": true, "role": "leader", "term": 1, "commit": 1, "last_index": 1});
    let expected = json!({
        "ok": true, "digest": json["digest"].as_str().unwrap(), "time_ms": 1000, "messages": 0,
        "nodes": [node], "violations": [], "failure": null,
    });
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(json.get(key), Some(value), "{key}");
    }
}

#[test]
fn a_failed_expectation_exits_1_and_names_its_line() {
    let output = raftlab(&["run", "-", "--json"], format!("{FAILOVER}expect value 1\n"));
    assert_eq!((output.code, &output.json()["failure"]["line"]), (1, &json!(9)));
}

#[test]
fn a_violation_fails_a_run_unless_it_was_named() {
    let text = std::fs::read_to_string("tests/scenarios/lease-stale-read.raft").unwrap();
    let unnamed: Vec<&str> = text.lines().filter(|line| !line.contains("violation")).collect();
    let output = raftlab(&["run", "-", "--json"], unnamed.join("\n"));
    assert_eq!(
        (output.code, &output.json()["violations"][0]["kind"]),
        (1, &json!("linearizability"))
    );
    assert_eq!(raftlab(&["run", "-"], text).code, 0);
}

#[test]
fn bad_input_exits_2_and_points_at_the_word() {
    let output = raftlab(&["run", "-"], "raftlab 1\ncluster 3\nwait until setled\n");
    assert_eq!((output.code, output.stdout.as_str()), (2, ""));
    assert!(output.stderr.contains("line 3, column 12"), "{}", output.stderr);
    assert!(
        output.stderr.ends_with("Did you mean `settled`?\n  wait until setled\n             ^\n"),
        "{}",
        output.stderr
    );
    assert_eq!(raftlab(&["run", "no-such.raft"], "").code, 2);
}

#[test]
fn the_seed_flag_stands_for_the_seed_line() {
    let digest = |arguments: &[&str], text: &str| {
        raftlab(&[&["run", "-", "--json"], arguments].concat(), text).json()["digest"].clone()
    };
    let flagged = digest(&["--seed", "9"], FAILOVER);
    assert_eq!(flagged, digest(&[], &FAILOVER.replace("title Failover", "seed 9")));
    assert_ne!(flagged, digest(&[], FAILOVER));
}

#[test]
fn a_link_runs_like_its_file() {
    let linked = raftlab(&["run", &link(FAILOVER)], "");
    assert_eq!(
        (linked.stdout, linked.stderr),
        (raftlab(&["run", "-"], FAILOVER).stdout, String::new())
    );
}

#[test]
fn a_link_that_a_mail_has_wrapped_runs_from_standard_input() {
    let link = link(FAILOVER);
    let lines: Vec<_> = link.as_bytes().chunks(72).map(String::from_utf8_lossy).collect();
    assert!(lines.len() > 1);
    let expected = raftlab(&["run", "-"], FAILOVER).stdout;
    for wrapped in [lines.join("\n"), format!("> {}\r\n", lines.join("\r\n> "))] {
        assert_eq!(raftlab(&["run", "-"], &wrapped).stdout, expected, "{wrapped}");
    }
    let commented = format!("# {link}\n{FAILOVER}wait until setled\n");
    assert!(raftlab(&["run", "-"], commented).stderr.contains("line 10, column 12"));
}

#[test]
fn another_encoding_is_refused_where_it_would_garble_a_word() {
    let output = raftlab(&["run", "-"], b"raftlab 1\n# Caf\xe9\ncluster 1\nput k gr\xfcn\n");
    assert_eq!(output.code, 2);
    assert!(
        output.stderr.contains("line 4, column 7: this is not valid UTF-8"),
        "{}",
        output.stderr
    );
    let output = raftlab(&["run", "-"], b"raftlab 1\n# Caf\xe9\ncluster 1\n");
    assert_eq!((output.code, output.stderr.as_str()), (0, ""));
}

#[test]
fn a_mistake_that_does_nothing_gets_a_warning_and_no_heading() {
    let text = "raftlab 1\nset etcd 3.4\nset mistake apply-uncommitted\ncluster 3\n";
    let output = raftlab(&["run", "-"], text);
    assert!(output.code == 0 && !output.stdout.contains("mistake"), "{}", output.stdout);
    let warning = "warning: standard input, line 3: `set mistake apply-uncommitted` does nothing";
    assert!(output.stderr.starts_with(warning), "{}", output.stderr);
    for command in [&["run"][..], &["link"], &["search", "--runs", "1"]] {
        let json = raftlab(&[command, &["-", "--json"]].concat(), text).json();
        assert_eq!(json["warnings"][0]["line"], 3, "{command:?}");
    }
}

#[test]
fn a_bad_link_is_told_apart_from_the_other_kinds() {
    use raftlab::scenario::{Time, link::Link};
    let good = link(FAILOVER);
    let middle = good.len() - 40;
    let other = if &good[middle..=middle] == "A" { "B" } else { "A" };
    let bomb = Link {
        text: "#".repeat(2 * raftlab::limits::SCENARIO_BYTES),
        playhead: Time::ZERO,
        digest: String::new(),
    };
    let cases = [
        (good[..middle].to_owned(), "cut short"),
        (format!("{}{other}{}", &good[..middle], &good[middle + 1..]), "damaged"),
        (good.replace("run=1.", "run=2."), "newer Raftlab"),
        (format!("#{}", bomb.fragment()), "more than the limit"),
    ];
    for (link, reason) in cases {
        let output = raftlab(&["run", &link], "");
        assert!(output.code == 2 && output.stderr.contains(reason), "{reason}: {}", output.stderr);
    }
}

#[test]
fn a_value_cannot_steer_the_terminal() {
    let output = raftlab(&["run", "-"], "raftlab 1\ncluster 1\nput x \"\u{1b}[2J\u{202e}gone\"\n");
    let all = output.stdout + &output.stderr;
    assert!(all.contains("gone") && !all.contains(['\u{1b}', '\u{202e}']), "{all}");
}

#[test]
fn a_diagnosis_of_two_clusters_logs_warns_of_that_first() {
    let [first, second] =
        ["leader-kill", "learner-promote"].map(|run| format!("tests/report/logs/{run}/infra0.log"));
    let text = raftlab(&["diagnose", &first, &second], "").stdout;
    assert!(text.lines().nth(1).unwrap().contains("different clusters"), "{text}");
    let json = raftlab(&["diagnose", &first, &second, "--json"], "").json();
    assert!(json["warnings"][0]["text"].as_str().unwrap().contains("different clusters"));
}

#[test]
fn the_table_of_nodes_tells_a_learner_from_a_follower() {
    let text = "raftlab 1\ncluster 2 learner n3\ncampaign n1\nwait until settled\n";
    let output = raftlab(&["run", "-"], text).stdout;
    let rows = output.lines().skip_while(|line| !line.starts_with("node ")).skip(1).take(3);
    let states: Vec<&str> = rows.filter_map(|row| row.split_whitespace().nth(1)).collect();
    assert_eq!(states, ["leader", "follower", "learner"], "{output}");
}
