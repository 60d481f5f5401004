//! A host that misbehaves gets a message that names it, its node and the deed.

use crate::quirky::Quirky;
use raftlab_sim::Found;
use std::time::Duration;

fn failure(quirk: &str, statements: &str) -> String {
    let text = format!("raftlab 1\ncluster 1\nset quirk {quirk}\n{statements}");
    raftlab_sim::run::<Quirky>(&text).unwrap().failure.expect("it fails").message
}

fn found(quirk: &str) -> Found {
    let search = raftlab_sim::search::<Quirky>(&format!("raftlab 1\ncluster 1\nset quirk {quirk}"));
    search.runs(25).patience(Duration::from_secs(3)).find().unwrap().found.expect("it is found")
}

#[test]
fn a_host_with_no_quirk_is_blamed_for_nothing() {
    raftlab_sim::search::<Quirky>("raftlab 1\ncluster 1").runs(100).assert_nothing_found();
}

#[test]
fn a_misuse_of_io_is_placed_in_the_host_s_own_source() {
    for (quirk, deed) in [
        ("panics", "a write, oh no"),
        ("sends-astray", "it sends a message to node 7, but the nodes are 1 to 1"),
        ("sends-for-ever", "it seems to loop: one callback has sent"),
        ("answers-with-a-value", "it answers what is no read with a value"),
    ] {
        let message = failure(quirk, "put x 1");
        assert!(
            message.starts_with(&format!("the quirky host panicked on n1: {deed}")),
            "{message}"
        );
        assert!(message.contains("tests/hosts/quirky.rs:"), "{message}");
    }
}

#[test]
fn a_panic_in_another_crate_is_blamed_on_the_node_that_ran() {
    let message = failure("panics-in-std", "put x 1");
    assert!(message.starts_with("the quirky host panicked on n1: capacity overflow"), "{message}");
}

#[test]
fn what_cannot_be_true_of_a_raft_ends_the_node() {
    for (quirk, deed) in [
        ("returns-an-error", "it returns an error, though its disk is sound: no quorum"),
        ("lacks-an-entry", "its `status` says that its log holds #1, but `entry(1)` gives nothing"),
        ("names-a-stranger", "its `status` names node 9, which does not exist"),
    ] {
        assert_eq!(failure(quirk, "put x 1"), format!("the quirky host failed on n1: {deed}"));
    }
}

#[test]
fn a_change_to_old_entries_is_seen() {
    let outcome = raftlab_sim::run::<Quirky>(
        "raftlab 1\ncluster 1\nset quirk rewrites-its-log\nput x 1\nput x 2",
    );
    let message = outcome.unwrap().failure.expect("it fails").message;
    assert!(message.contains("n1 drops #1, which it had counted as committed"), "{message}");
}

#[test]
fn a_callback_that_never_returns_is_named() {
    let Found { kind, message, scenario, story, .. } = found("never-returns");
    assert_eq!(kind, "loop");
    assert!(message.starts_with("the quirky host failed on n1: its `request` does not return"));
    assert!(scenario.contains("\nput ") && story.contains("`request` does not return"), "{story}");
}

#[test]
fn a_host_that_lets_no_time_pass_is_named() {
    let Found { kind, message, .. } = found("never-waits");
    assert_eq!(kind, "loop");
    assert!(
        message.contains("in which no time passes") && message.contains("`timer` on n1"),
        "{message}"
    );
}

#[test]
fn a_host_that_is_not_deterministic_is_shown_where_two_runs_part() {
    let Found { kind, message, .. } = found("uses-a-static");
    assert_eq!(kind, "non-determinism");
    assert!(message.contains("in one run:   at ") && message.contains("n1 to n1"), "{message}");
}

#[test]
fn members_that_a_restart_forgets_are_noticed_at_once() {
    assert_eq!(
        failure("forgets-its-members", "put x 1\ncrash n1\nstart n1"),
        "the quirky host failed on n1: it has applied its whole log, up to #1, but its members \
         (voters: n1) are not those that n1 had with the same log (voters: n1; outgoing voters: n1)"
    );
}
