//! The built-in host's own settings. What each of them does is tested in `tests/scenarios/`.

use crate::support::{finished, parsed};

fn refusal(header: &str) -> String {
    raftlab::scenario::parse(&format!("raftlab 1\ncluster 3\n{header}\n")).unwrap_err().to_string()
}

#[test]
fn what_raft_rs_would_refuse_is_an_error_that_names_its_line() {
    for (header, line, words) in [
        ("set min-election-tick 9", 3, "at least the election timeout of 10 ticks"),
        (
            "set pre-vote on\nset min-election-tick 20",
            4,
            "(20) must be less than max-election-tick",
        ),
        ("set max-election-tick 10", 3, "(10) must be less than max-election-tick (10)"),
        ("set max-election-tick 15\nset election-timeout 2s for n2", 4, "on n2, min-election-tick"),
        ("set max-uncommitted-size 8", 3, "must be at least max-size-per-msg (1048576)"),
        ("set batching off\nset max-uncommitted-size 8\nset batching on for n3", 5, "on n3, max-"),
        ("set max-size-per-msg -1", 3, "must be from 0 to 1073741824"),
        ("set priority high", 3, "a whole number"),
        ("set etcd 3.5\nset priority 1", 4, "and this is etcd"),
    ] {
        let error = refusal(header);
        assert!(error.starts_with(&format!("line {line}")) && error.contains(words), "{error}");
    }
}

#[test]
fn the_parser_takes_exactly_the_ticks_and_sizes_that_raft_rs_takes() {
    for [min, max, append, quota] in (0..81).map(|n| [n % 3, n / 3 % 3, n / 9 % 3, n / 27]) {
        let config = raft::Config {
            election_tick: 10,
            min_election_tick: 9 + min,
            max_election_tick: 10 + max,
            max_size_per_msg: append as u64,
            max_uncommitted_size: quota as u64,
            ..raft::Config::new(1)
        };
        let text = format!(
            "raftlab 1\ncluster 2\nset min-election-tick {}\nset max-election-tick {}\n\
             set max-size-per-msg {append}\nset max-uncommitted-size {quota}\nwait 2s\n",
            config.min_election_tick, config.max_election_tick
        );
        assert_eq!(raftlab::scenario::parse(&text).is_ok(), config.validate().is_ok(), "{text}");
        if config.validate().is_ok() {
            assert_eq!(finished(parsed(&text)).ending.unwrap().failure, None, "{text}");
        }
    }
}
