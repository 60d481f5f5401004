//! `and`, `or` and `always`, and what a condition that fails says.

use crate::support::parsed;

fn failure(lines: &str) -> Option<(usize, String)> {
    let opening = "raftlab 1\ncluster 3\nset timers manual\ncampaign n1\nwait until settled";
    let outcome = raftlab::run(&format!("{opening}\n{lines}\n")).unwrap();
    outcome.failure.map(|failure| (failure.line, failure.message))
}

#[test]
fn a_failure_says_what_was_found() {
    for (lines, found) in [
        ("expect n2 matched > 1", "n1 has n2 in the state replicate, with matched 1 and next 2"),
        ("expect not n3 next == 9 on n2", "n2 does not lead, so it tracks nobody"),
        ("crash n1\nexpect not n2 progress probe", "no node leads, so none tracks n2"),
        ("expect not n4 matched > 0\nadd n4", "n1 reports no progress of n4"),
        ("expect not joint on n4\nadd n4", "there is no configuration on n4 yet"),
        ("expect joint", "there are no outgoing voters"),
        ("expect n2 is learner on n3", "there are no learners on n3"),
        ("expect messages held all > 0", "the number of such messages held is 0"),
        ("expect leader and n1 term == 5 or n2 commit == 7", "n1's term is 1; n2's commit is 1"),
        ("crash n1\nexpect not @leader term > 0 or n2 term == 9", "@leader; n2's term is 1"),
        ("always n1 term == 2", "does not hold to begin with: n1's term is 1"),
    ] {
        let (_, message) = failure(lines).unwrap_or_default();
        assert!(message.ends_with(found), "{lines}: {message}");
    }
}

#[test]
fn always_catches_what_is_over_before_the_next_line() {
    let lines = "transfer n2\nwait 1s\nexpect leader";
    assert_eq!(failure(lines), None);
    let (line, message) = failure(&format!("always leader\n{lines}")).unwrap();
    assert_eq!(line, 6);
    assert!(message.starts_with("`always leader` was broken at 0."), "{message}");
    assert_eq!(failure("always n3 is up\ncrash n3\nstart n3").unwrap().0, 6);
}

#[test]
fn only_an_alternative_that_holds_excuses_a_violation() {
    let stale_read = "isolate n3\nput x 1\nget x local via n3";
    for (condition, is_excused) in [
        ("violation linearizability and leader", true),
        ("leader or violation linearizability", true),
        ("violation linearizability and no leader or leader", false),
        ("violation durability or leader", false),
    ] {
        let failure = failure(&format!("{stale_read}\nexpect {condition}"));
        assert_eq!(failure.is_none(), is_excused, "{condition}: {failure:?}");
    }
}

#[test]
fn a_new_word_is_still_a_name_or_a_value_where_it_was_one() {
    for line in [
        "expect value next",
        "expect voters and or on",
        "expect voters progress probe",
        "expect joint is up",
        "expect messages == joint",
        "expect value matched > 1",
    ] {
        let nodes = "value voters and or on progress probe joint messages";
        let scenario = parsed(&format!("raftlab 1\ncluster {nodes}\n{line}\n"));
        assert_eq!(scenario.steps[0].statement.to_string(), line);
    }
}

#[test]
fn a_condition_that_cannot_be_read_is_refused_with_its_cause() {
    for (condition, cause) in [
        (format!("{}quiet", "leader or ".repeat(100_000)), "the limit is 64 conditions"),
        ("(leader or quiet) and ok".to_owned(), "no brackets"),
        ("leader and".to_owned(), "expected a condition"),
        ("messages nth 2 > 0".to_owned(), "cannot be counted"),
        ("n1 term > 0 on n2".to_owned(), "found `on`"),
    ] {
        let error = raftlab::run(&format!("raftlab 1\ncluster 3\nexpect {condition}")).unwrap_err();
        assert!(error.message.contains(cause), "{error}");
    }
}
