//! Warnings about lines that run, but probably do not do what their author meant.

use crate::support::scenarios_in;
use raftlab::host::Mistake;
use raftlab::scenario::warnings;

/// Statements that exercise every setting which can affect a cluster of three.
const BUSY: &str = "
wait 9s
put x 1 &\nput y 2 &\nput z 3 &
wait 1s
crash @follower1
put x 2 &\nput y 3 &\nput z 4 &
wait 1s
snapshot @leader
start n1\nstart n2\nstart n3
get x
wait 1s
let old = @leader
isolate @old
put x 9 via @old
wait 3s
crash n1\ncrash n2\ncrash n3
heal
start n1\nstart n2\nstart n3
wait 9s
remove @follower1
wait 2s
";

fn lines_warned_of(text: &str) -> Vec<usize> {
    warnings(text).iter().map(|warning| warning.line).collect()
}

#[test]
fn a_setting_is_warned_of_when_it_changes_nothing() {
    let mistakes = Mistake::ALL.iter().map(|mistake| format!("mistake {mistake}"));
    let others = [
        "heartbeat 50ms",
        "election-timeout 2s",
        "check-quorum off",
        "reads lease",
        "reads local",
        "batching off",
        "inflight 1",
        "snapshot-count 2",
        "catch-up-entries 0",
        "latency 20ms",
        "loss 1%",
        "duplication 5%",
        "disk-latency 5ms",
        "request-timeout 2s",
        "on-removal stop",
    ];
    let settings: Vec<String> = mistakes.chain(others.map(str::to_owned)).collect();
    for version in ["2.3", "3.4", "3.6"] {
        let text = |line: &str| format!("raftlab 1\n{line}\nset etcd {version}\ncluster 3\n{BUSY}");
        let digest = |line: &str| raftlab::run(&text(line)).unwrap().digest;
        let usual = digest("");
        for setting in &settings {
            let line = format!("set {setting}");
            let is_warned_of = lines_warned_of(&text(&line)) == [2];
            // That mistake shows only with two candidates in one term, which this run may not have.
            if setting != "mistake forget-vote" {
                assert_eq!(is_warned_of, digest(&line) == usual, "{line} on {version}");
            }
            assert!(warnings(&format!("raftlab 1\n{line}\ncluster 3\n")).is_empty(), "{line}");
        }
    }
}

#[test]
fn each_warning_names_its_line_and_its_cause() {
    for (lines, cause) in [
        ("cluster 1\nwait 1s\nput k “v”", "curly quotes"),
        ("cluster 1\nput k \\\n ‘v’", "curly quotes"),
        ("cluster 1\n\ntitle „Ausfall“", "curly quotes"),
        ("cluster 1\nset etcd 3.4\nn1$ etcd --name=“a”", "curly quotes"),
        ("cluster 1\nwait 1s\nput k \"gr\u{fffd}n\"", "not UTF-8"),
        ("host a\nset etcd 3.4\nset heartbeat 50ms", "only the members that `cluster` and `add`"),
        ("cluster 1\n\nhost a=10.0.0.9", "an address does nothing"),
        ("cluster 1\nwait 1s\nclock n1 ahead 2s", "only etcd reads a wall clock"),
        ("cluster 2\nwait 1s\nlink n1 n2", "no `latency`, `loss` or `bandwidth`"),
        ("cluster 2\nseed 2\nregion east n1 n3", "no node named n3"),
        ("cluster 2\nwait 1s\nchange add n3 unstarted", "a node named unstarted"),
        ("cluster 2\nchange add n3 learner\ncrash learner", "no node named learner"),
        ("cluster 2\nwait 1s\nchange add n3, n4", "a node named n3,"),
        ("cluster 1\nset etcd 3.4\nn1$ etcdctl get k | wc", "no shell, so `|`"),
    ] {
        let found = warnings(&format!("raftlab 1\n{lines}\n"));
        let [warning] = &found[..] else { panic!("{lines}: {found:?}") };
        assert!(warning.line == 4 && warning.message.contains(cause), "{lines}: {warning}");
    }
}

#[test]
fn what_is_meant_gets_no_warning() {
    for lines in [
        "cluster 1\nsay \"She said “yes”\"\nsay It isn’t over # “so”",
        "cluster a learner\nadd learner",
        "host a\nset etcd 3.4\nset heartbeat 50ms\nadd a",
        "host a\nset etcd 2.3\nset reads lease\na$ etcd-3.0 &",
        "cluster 1\nset etcd 3.4\nn1$ etcdctl put k \"a | b\"",
    ] {
        let text = format!("raftlab 1\n{lines}\n");
        assert!(raftlab::run(&text).is_ok() && warnings(&text).is_empty(), "{lines}");
    }
    for folder in ["drills", "examples", "incidents", "lessons", "library"] {
        for (path, text) in scenarios_in(&format!("public/scenarios/{folder}")) {
            assert_eq!(warnings(&text), [], "{path:?}");
        }
    }
}

#[test]
fn curly_quotes_stay_part_of_the_value() {
    let text = "raftlab 1\ncluster 1\nput k “v”\nget k\nexpect value \"“v”\"\n";
    assert!(raftlab::run(text).unwrap().ok);
    assert_eq!(lines_warned_of(text), [3]);
}
