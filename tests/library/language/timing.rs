//! `set tick`, and ranges of election timeouts.

use super::assert_refused;
use crate::support::{finished, parsed};
use raftlab::scenario::Time;
use std::collections::BTreeSet;

const HOSTS: [&str; 2] = ["set pre-vote off", "set raft figure-2"];

#[test]
fn timers_are_drawn_from_the_whole_range_and_from_nowhere_else() {
    for host in HOSTS {
        for (timeout, millis) in [("20ms..23ms", 20..24), ("20ms..20ms", 20..21), ("6ms", 6..12)] {
            // With its peer down, n1 campaigns each time that its timer runs out.
            let rounds = (2..80).map(|term| format!("measure t wait until n1 term == {term}\n"));
            let run = finished(parsed(&format!(
                "raftlab 1\ncluster 2\n{host}\nset tick 1ms\nset heartbeat 5ms\n\
                 set election-timeout {timeout}\ncrash n2\nwait until n1 term == 1\n{}",
                String::from_iter(rounds)
            )));
            let drawn: BTreeSet<Time> = run.measurements.iter().flat_map(|it| it.took).collect();
            assert_eq!(drawn, millis.map(Time::from_millis).collect(), "{host}, {timeout}");
        }
    }
}

#[test]
fn a_node_has_its_own_range_and_follows_its_own_clock() {
    let run = finished(parsed(
        "raftlab 1\ncluster 2\nset pre-vote off\nset tick 10ms\nset election-timeout 5s..6s\n\
         set election-timeout 400ms..400ms for n1\ncut n1 n2\nclock n1 rate 2\n\
         wait until n1 term == 1\nmeasure t wait until n1 term == 2",
    ));
    assert_eq!(run.measurements[0].took, Some(Time::from_millis(200)));
    let timer = run.trace.state.nodes[0].timer;
    assert_eq!(timer, Some((run.now() + Time::from_millis(200), Time::from_millis(200))));
}

#[test]
fn heartbeats_keep_their_interval_under_a_finer_tick() {
    for host in HOSTS {
        let sent = |count| format!("wait until messages sent from n1 type MsgHeartbeat >= {count}");
        let run = finished(parsed(&format!(
            "raftlab 1\ncluster 2\n{host}\nset tick 1ms\nset heartbeat 75ms\ncampaign n1\n{}\n\
             measure t {}",
            sent(5),
            sent(9)
        )));
        assert_eq!(run.measurements[0].took, Some(Time::from_millis(4 * 75)), "{host}");
    }
}

#[test]
fn etcd_rounds_its_timeout_down_to_whole_heartbeats() {
    let text = "raftlab 1\ncluster 1\nset etcd 3.5\nset heartbeat 30ms\nwait until settled";
    assert_eq!(finished(parsed(text)).trace.state.nodes[0].tuning.election_ticks, 33);
    let doubts = raftlab::scenario::warnings(&text.replace("30ms", "300ms"));
    assert!(doubts[0].message.contains("300ms` keeps the members from starting"), "{doubts:?}");
}

#[test]
fn timing_that_cannot_work_is_refused_with_the_way_out() {
    assert_refused(&[
        ("set election-timeout 150ms..300ms", 3, "`set tick 1ms`"),
        ("set heartbeat 75ms\nset election-timeout 150ms..155ms", 4, "`set tick 1ms`"),
        ("set tick 10ms\nset election-timeout 150ms..155ms", 4, "whole number of ticks (10ms)"),
        ("set tick 1ms\nset election-timeout 12ms..24ms", 4, "longer than the heartbeat (100ms)"),
        ("set tick 2ms\nset election-timeout 14ms..24ms", 4, "such as `set heartbeat 6ms`"),
        ("set tick 30ms", 3, "the heartbeat (100ms) must be a whole number of ticks"),
        ("set tick 1s", 3, "the heartbeat (100ms) must be a whole number of ticks"),
        ("set tick 1us", 3, "at least 100us"),
        ("set tick 1ms for n1", 3, "the same for all nodes"),
        ("set tick 1ms\nset election-timeout 1s..1h", 4, "limit of 100000 ticks"),
        ("set election-timeout 2s..1s", 3, "reversed"),
        ("set raft figure-2\nset tick 100us\nwait 47h", 5, "steps of work"),
        ("set etcd 3.5\nset tick 1ms", 4, "etcd ticks once in each heartbeat"),
        ("set etcd 3.5\nset election-timeout 1s..2s", 4, "etcd ticks once in each heartbeat"),
    ]);
}
