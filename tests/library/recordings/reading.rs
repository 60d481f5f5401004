//! The format, as programs really print it.

use super::{events, is_judged, leaders, notes, play, read, violated};
use raftlab::recording::is_recording;
use raftlab::report::File;

const LOST_WRITE: &str = include_str!("../../../public/recordings/lost-write.jsonl");

#[test]
fn each_checker_finds_its_violation() {
    let two_leaders = "1 a state term=1 role=leader\n2 b state term=1 role=leader";
    let two_entries = "1 a append index=1 term=1 data=x\n2 b append index=1 term=1 data=y";
    let two_applied = "1 a append index=1 term=1\n2 b append index=1 term=2
        3 a apply index=1\n4 b apply index=1";
    let stale_append = "1 a state term=1 role=follower\n2 a append index=1 term=1
        3 a append index=2 term=1\n4 a commit index=2\n5 a append index=1 term=1";
    let unsynced =
        "1 a members voters=[\"a\",\"b\"]\n1 b sync index=0\n2 a state term=1 role=leader
        3 a append index=1 term=1\n4 a sync index=1\n5 b append index=1 term=1\n6 a commit index=1";
    let stale_read = "1 c1 call id=1 op=put key=x value=1\n2 c1 return id=1
        3 c2 call id=1 op=Get key=x\n4 c2 return id=1 value=\"\"\n5 c1 call id=2 op=get key=x";
    for (script, kind) in [
        (two_leaders, "election-safety"),
        (two_entries, "log-matching"),
        (two_applied, "state-machine-safety"),
        (stale_append, "state-machine-safety"),
        (unsynced, "durability"),
        (stale_read, "linearizability"),
    ] {
        assert_eq!(violated(&play(&[events(script)])), [kind], "{script}");
    }
    assert_eq!(violated(&play(&[LOST_WRITE])), ["leader-completeness"]);
}

#[test]
fn what_a_correct_raft_may_print_violates_nothing() {
    let run = play(&[events(
        r#"
        0 0 append index=0 term=0
        1.5 0 state term=0 role=Follower vote=-1 leader=null extra=[1]
        2 "0" State term=1.0 role=Role.LEADER vote=0
        2 1 state term=1 role=StateFollower vote="0" leader=0
        3 0 append index=1 term=1 data={"k":1,"v":2}
        3 0 append index=2 term=1 data=7
        4 1 append index=1 term=1 data={"v":2.0,"k":1}
        4 1 append index=2 term=1
        5 0 commit index=2
        5 0 apply index=2
        6 1 commit index=2
        7 1 append index=1 term=1
        7 1 append index=2 term=1
        8 0 crash
        9 0 start
        9 0 append index=0 term=0
        9 0 state term=2 role=leader
        9 0 commit index=1
        9 0 apply index=1
        9 0 append index=3 term=2
        10 2 snapshot index=2 term=1
        11 2 append index=3 term=2
        "#,
    )]);
    assert_eq!((violated(&run), leaders(&run)), (vec![], "1:0 2:0".to_owned()));
    assert_eq!(run.trace.names, ["0", "1", "2"]);
    assert!(run.trace.state.nodes.iter().all(|node| node.log.last.index >= 2));
    assert!(is_judged(&run, "leader-completeness") && is_judged(&run, "state-machine-safety"));
}

#[test]
fn a_test_s_whole_output_gives_the_same_as_its_events() {
    let noise = [
        "=== RUN   TestFailover",
        r#"{"level":"info","event":"start","msg":"server"}"#,
        "sending {Term:1 Entries:[{1 x}]",
        "{'node': 3, 'event': 'tick'}",
        r#"  line = {"t_us": now(), "node": node, "event": event}"#,
        "--- PASS: TestFailover (0.1s)",
    ];
    let prefixes =
        ["", "    raft_test.go:41: ", "2024/03/01 12:00:00 args {1 2} ", "\x1b[32mINFO\x1b[0m "];
    let lines = LOST_WRITE.lines().zip(noise.iter().cycle()).zip(prefixes.iter().cycle());
    let text: String =
        lines.map(|((it, noise), pre)| format!("{pre}{it} #\r\n{noise}\r\n")).collect();
    let run = play(&[format!("\u{feff}{text}")]);
    assert_eq!(run.checkers.violations, play(&[LOST_WRITE]).checkers.violations);
    // Two threads may both print their events before either prints its line break.
    assert_eq!(leaders(&play(&[LOST_WRITE.replace("}\n", "}")])), "1:n1 2:n3");
}

#[test]
fn a_vote_for_0_is_for_nobody_unless_there_is_such_a_node() {
    let run = play(&[events("1 10 state term=1 role=follower vote=0\n1 9 start")]);
    assert_eq!(run.trace.names, ["9", "10"]);
}

#[test]
fn a_state_after_a_crash_is_a_restart_if_starts_are_never_printed() {
    let run = play(&[events("1 a crash\n2 a state term=1 role=follower")]);
    assert!(run.trace.state.nodes[0].is_running());
}

#[test]
fn a_malformed_event_gets_its_line_and_its_cause() {
    for (line, cause) in [
        ("2 a state role=leader", "this `state` event has no `term`"),
        ("2 a state term=\"2\" role=leader", "`term` must be a whole number"),
        ("2 a state term=2 role=2", "`role` must be \"follower\""),
        ("2 a commit index=-1", "`index` must be a whole number from 0"),
        ("2 a commit index=5000000000", "to 4,000,000,000, and is 5000000000"),
        ("2 a send id=1 type=x term=1", "has no `to`"),
        ("2 a elected", "\"elected\" is no event"),
        ("2 [1] crash", "`node` must be a node's number or name"),
        ("-2 a crash", "`t_us` must be the microseconds since"),
        ("1712329729602453700 a crash", "`t_us` must be the microseconds since"),
        ("2 a append index=3 term=1", "appends #3, but its log ends at #1"),
        ("2 b append index=2 term=1", "appends #2, but its log is empty"),
        ("2 a append index=0 term=1", "add 1 to every index"),
        ("2 a return id=1", "no `call` with this `id`"),
        (r#"{"node":"a","event":"crash"}"#, "has no `t_us`"),
        (r#"{"t_us":2,"node":"a","index":1}"#, "has no `event`"),
        (r#"{"t_us":2,"event":"crash"}"#, "has no `node`"),
        (r#"{"t_us":2,"node":a,"event":"crash"}"#, "not valid JSON, from `a,"),
        ("{'t_us':2,'node':1,'event':'crash'}", "json.dumps"),
        (r#"{"t_us":2,"node":"a","ev"#, "cut off"),
        (r#"{"event":"sta"#, "cut off"),
    ] {
        let text = events(&format!("1 a append index=1 term=1\nPASS\n{line}"));
        let error = read(&[text.trim_end()]).expect_err(line).to_string();
        assert!(error.starts_with("f1, line 3: ") && error.contains(cause), "{line}: {error}");
    }
}

#[test]
fn a_file_without_events_is_refused_alone_and_named_beside_a_good_one() {
    let noise = "PASS\n{\"msg\":1}\n";
    assert!(read(&[noise]).unwrap_err().to_string().starts_with("f1 has no events."));
    let run = play(&["", LOST_WRITE, noise]);
    assert_eq!(violated(&run), ["leader-completeness"]);
    assert_eq!(notes(&run), "2 files have no events, and went unread: f1 and f3.");
}

#[test]
fn a_line_that_is_cut_short_before_its_time_is_refused() {
    let error = read(&[format!("{{\"event\":\"append\",\"ind\n{LOST_WRITE}")]).unwrap_err();
    assert!(error.to_string().starts_with("f1, line 1: this event's JSON is cut off"), "{error}");
}

#[test]
fn too_many_nodes_are_refused_at_the_line() {
    let script: String =
        (0..65).map(|node| format!("1 a send id=1 to={node} type=x term=1\n")).collect();
    let error = read(&[events(&script)]).unwrap_err();
    assert_eq!(error.to_string(), "f1, line 64: this is one node more than the limit of 64");
}

#[test]
fn what_was_left_out_is_said() {
    let run = play(&[events(
        r#"
        1 a state term=1 role=leader
        2 a commit index=4
        3 a receive id=9
        {"t_us":4,"node":"a","evnt":"crash"}
        5 a call id=1 op=append key=x value=1
        6 a return id=1
        "#,
    )]);
    assert!(is_judged(&run, "election-safety"));
    for kind in ["log-matching", "leader-completeness", "durability", "linearizability"] {
        assert!(!is_judged(&run, kind), "{kind}");
    }
    assert!(notes(&run).contains("at f1:3") && notes(&run).contains("is f1:4"), "{}", notes(&run));
}

#[test]
fn a_recording_is_told_from_a_log_even_if_it_is_malformed() {
    let is_one = |text: &str| is_recording(&[File { name: "f".into(), text: text.into() }]);
    assert!(is_one(LOST_WRITE) && is_one(r#"ok {"t_us":2,"node":"a","ev"#));
    assert!(!is_one(r#"{"level":"info","msg":"wait_us","t_us":3}"#) && !is_one("timeout_us=3"));
}

#[test]
fn no_damage_to_a_recording_panics() {
    let mut refused = 0;
    for (at, char) in LOST_WRITE.char_indices().step_by(7) {
        let other = ['9', '"', '{', 'é', '\n', '-'][(at + char as usize) % 6];
        let text = format!("{}{other}{}", &LOST_WRITE[..at], &LOST_WRITE[at + 1..]);
        match read(&[text]) {
            Ok(recordings) => drop(raftlab::recording::played(recordings[0].clone().into())),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 100, "{refused}");
}
