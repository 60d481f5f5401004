//! Settings for single nodes, and learners on the `cluster` line.

use crate::support::{finished, parsed};
use raftlab::scenario::edit;

#[test]
fn a_header_that_cannot_be_obeyed_is_refused_at_its_line() {
    for (lines, line, cause) in [
        ("cluster 3\nset heartbeat 50ms for n1", 3, "the same for all nodes"),
        ("cluster 3\nset inflight 2 for n4", 3, "expected a node"),
        ("cluster 3\nset inflight 2 for @leader", 3, "use a name"),
        ("cluster 3\nset inflight 2 for n1 n2\nset inflight 3 for n2", 4, "gives this twice"),
        ("cluster 3\nset reads lease\nset check-quorum off for n2", 4, "on n2, lease reads need"),
        ("cluster 3\nwait 1s\nset inflight 2 for n1", 4, "belongs in the header"),
        ("cluster 3\nset etcd 3.5\nset pre-vote off for n1", 4, "take flags"),
        ("cluster 3 learner n4\nset etcd 3.5", 2, "voters only"),
        ("cluster 3 learner n3", 2, "declared twice"),
        ("cluster a b add c", 2, "add c learner"),
        (
            "cluster 2 learner c\npreload n1 term 1 log 1 commit 1\npreload c term 1 log 1",
            3,
            "no majority",
        ),
    ] {
        let error = raftlab::scenario::parse(&format!("raftlab 1\n{lines}\n")).unwrap_err();
        assert!(error.line == line && error.message.contains(cause), "{lines}: {error}");
    }
}

#[test]
fn among_names_learner_is_a_name_and_gets_a_warning() {
    let text = "raftlab 1\ncluster a b learner c\nexpect voters a b learner c\n";
    assert_eq!(raftlab::run(text).unwrap().failure, None);
    assert_eq!(raftlab::scenario::warnings(text).len(), 1);
    assert_eq!(parsed("raftlab 1\ncluster a b add learner c\n").header.learners, ["c"]);
}

#[test]
fn the_status_promises_nothing_when_only_some_hosts_reply_before_a_sync() {
    let text = "raftlab 1\ncluster 3\nset mistake reply-before-sync for n2\nwait until settled\n";
    assert!(finished(parsed(text)).status().detail.contains("not foretold"));
    let text = text.replace("mistake reply-before-sync", "batching off");
    assert_eq!(finished(parsed(&text)).status().detail, "Writes can commit.");
}

#[test]
fn editing_keeps_a_for_line_as_long_as_its_nodes_exist() {
    let text = "raftlab 1\ncluster 3\nset inflight 2 for n1 n4\nwait 1s\nadd n4\n";
    let changed = edit::set_header(text, "set inflight", Some("5"));
    assert_eq!(changed, text.replace("wait", "set inflight 5\nwait"));
    let cut = edit::through_step(text, &parsed(text), 0);
    assert_eq!(cut, "raftlab 1\ncluster 3\nset inflight 2 for n1\nwait 1s\n");
}
