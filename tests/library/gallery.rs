use crate::support::{assert_all_pass, finished, parsed, scenarios_in};
use raftlab::scenario::{Setting, Statement};

const LIBRARY: &str = "public/scenarios/library";

#[test]
fn every_surprise_of_the_library_happens_as_captioned() {
    assert_all_pass(LIBRARY, 1..=10);
}

#[test]
fn every_surprise_ends_with_advice_and_an_upstream_link() {
    for (path, text) in scenarios_in(LIBRARY) {
        let steps = parsed(&text).steps;
        let last = steps.iter().rev().find_map(|step| step.statement.caption()).unwrap();
        assert!(last.starts_with("What a host should do"), "{}", path.display());
        assert!(last.contains("https://github.com/"), "{}", path.display());
    }
}

#[test]
fn a_surprise_that_needs_a_mistake_does_not_happen_without_it() {
    let mut count = 0;
    for (path, text) in scenarios_in(LIBRARY) {
        let mut scenario = parsed(&text);
        if raftlab::host::Mistake::of(&scenario.header.settings()).is_some() {
            scenario.header.set.retain(|setting| !matches!(setting, Setting::Host("mistake", _)));
            let run = finished(scenario);
            assert!(run.checkers.violations.is_empty(), "{path:?}");
            assert!(run.trace.state.nodes.iter().all(|node| node.panic.is_none()), "{path:?}");
            assert!(run.ending.unwrap().failure.is_some(), "{path:?}");
            count += 1;
        }
    }
    assert_eq!(count, 3);
}

/// This is a Rust test because no condition of the scenario language can read a next index.
#[test]
fn a_late_rejection_sets_the_next_index_back_to_the_match_index() {
    let mut scenario =
        parsed(include_str!("../../public/scenarios/library/06-late-rejection.raft"));
    let expectation =
        scenario.steps.iter().rposition(|step| matches!(step.statement, Statement::Expect(_)));
    scenario.steps.truncate(expectation.unwrap());
    let trace = finished(scenario).trace;
    let [leader, follower] = ["n1", "n2"].map(|name| trace.node_named(name).unwrap());
    let progress = trace.state[leader].progress_of(follower);
    assert_eq!((progress.matched, progress.next), (2, 2));
}
