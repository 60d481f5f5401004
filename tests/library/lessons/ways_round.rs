//! Attempts that dodge a challenge's point are refused, and honest ones of any shape are taken.

use super::{judged, reason};
use raftlab::lesson::Ruling;

/// Moves are separated by semicolons.
fn rulings(attempts: &[(usize, &str)]) -> Vec<String> {
    let rule = |(number, moves): &(usize, &str)| match judged(*number, moves).0 {
        Ruling::Solved => "solved".to_owned(),
        Ruling::Unsolved(reason) => reason,
    };
    attempts.iter().map(rule).collect()
}

pub(super) fn assert_rulings(cases: &[(usize, &str, &str)]) {
    let attempts: Vec<_> = cases.iter().map(|(number, moves, _)| (*number, *moves)).collect();
    let wrong: Vec<String> = (cases.iter().zip(rulings(&attempts)))
        .filter(|((.., expected), ruling)| !ruling.contains(expected))
        .map(|((number, moves, _), ruling)| format!("lesson {number}: {moves}\n  {ruling}"))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
#[rustfmt::skip]
fn an_entry_that_is_slow_to_commit_or_has_committed_does_not_solve_lesson_3() {
    const COMMITS: &str = "more than n1's commit index, but they are 4 and 4";
    assert_rulings(&[
        (3, "disk n3 latency 5s; disk n4 latency 5s; disk n5 latency 5s; put x 3 &; wait 200ms", COMMITS),
        (3, "crash n4; crash n5; disk n3 latency 9m; put x 3 &; wait 200ms", COMMITS),
        (3, "crash n4; crash n5; disk n3 latency 1h; put x 3 &; wait 200ms", "every message and sync to finish within 10m"),
        (3, "set latency 1m; put x 3 &; wait 61s", COMMITS),
        (3, "crash n4; crash n5; link n1 n3 latency 1m; put x 3 &; wait 200ms", "You used `link`"),
        (3, "crash n4; crash n5; link n1 n3 loss 99%; put x 3 &; wait 200ms", "You used `link`"),
        (3, "put x 3 &; wait 15ms; set loss 99%; drop all", "You used `set loss`"),
        (3, "clock n1 rate 0.01; wait 200ms; put x 3 &; wait 15ms; drop all", "You used `clock`"),
        // The entry commits, and only n1's own commit index does not show it.
        (3, "put x 3; crash n1", "n1 is down"),
        (3, "transfer n3; wait until settled; put x 3 &; wait 15ms; partition n1 n2", "You used `transfer`"),
        (3, "put x 3 &; wait 15ms; partition n1 n2; campaign n3; wait 1s", "You used `campaign`"),
        // Once n1 has applied the removal, it and n2 are a majority.
        (3, "remove n5; apply n1 latency 1m; remove n4 &; wait 1s; crash n3; crash n4; put x 3 &; wait 1s", "You used `remove`"),
    ]);
}

#[test]
#[rustfmt::skip]
fn only_a_network_with_no_majority_anywhere_solves_lesson_5() {
    const WHOLE: &str = "reaches n1, n2, n3, n4 and n5, which is a majority";
    assert_rulings(&[
        (5, "apply n3 latency 20s", WHOLE),
        (5, "set disk-latency 20s", WHOLE),
        (5, "set latency 10s", WHOLE),
        (5, "set loss 95%", WHOLE),
        (5, "hold type MsgAppend", WHOLE),
        (5, "clock n1 rate 0.01; clock n2 rate 0.01; clock n4 rate 0.01; clock n5 rate 0.01; isolate n3", "is a majority"),
        (5, "partition n1 n2; apply n3 latency 20s", "reaches n3, n4 and n5"),
        (5, "cut n2 n3 n4 n5", WHOLE),
        // A node exits when a sync fails.
        (5, "disk n1 fail-sync; disk n2 fail-sync; disk n3 fail-sync; disk n4 fail-sync; disk n5 fail-sync; put x 9; wait 5s", "is down"),
        (5, "add n6 unstarted; add n7 unstarted; add n8 unstarted; partition n1 n2", "You used `add`"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_rule_holds_whatever_a_move_calls_the_node_and_however_it_starts_it() {
    assert_rulings(&[
        (4, "let spare = n4; start @spare; wait until settled", "`start @spare` amounts to `start n4`"),
        (4, "measure quietly start n4; wait until settled", "You used `start n4`"),
        (4, "crash n1; crash n2; wipe n1; wipe n2; wipe n3; start n1; start n2; start n3; wait 5s", "You used `wipe`"),
        (4, "add n5 &; wait 5s", "amounts to `start n5`"),
        (4, "change add n4 &; wait 5s", "amounts to `start n4`"),
        (4, "change add n4 learner &; wait 5s", "amounts to `start n4`"),
        (9, "let old = s1; start @old; campaign s1; wait until settled; campaign s5; wait 1s", "amounts to `start s1`"),
        (9, "add s1 &; campaign s3; wait until settled; campaign s5; wait 1s", "amounts to `start s1`"),
        (12, "let old = n1; start @old; wait 5s", "amounts to `start n1`"),
        (13, "add n3; start n5; wait until settled; promote n5; remove n3", "amounts to `start n3`"),
        (15, "snapshot @follower1; crash n2; put z 1; snapshot n1; start n2", "amounts to `snapshot n2`"),
        // Here the same role is n3.
        (15, "crash n2; put z 1; snapshot @follower1; snapshot @leader; start n2", "solved"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_node_that_is_frozen_or_cut_off_does_not_count_as_taking_part() {
    const N3_LEADS: &str = "isolate n1; put x 2 via n2; crash n2; heal; wait until n3 is leader; start n2; wait until settled";
    assert_rulings(&[
        (10, "pause n3; wait 5s", "n3's applied"),
        (10, "hold to n1; wait 100ms; deliver to n1; pause n1", "n1's applied"),
        (11, &format!("{N3_LEADS}; pause n1"), "n1's applied"),
        (13, "promote n5 &; start n5; wait until settled; remove n3; isolate n5", "n5's applied"),
        (13, "start n5; wait until settled; promote n5; remove n3; pause n5", "n5's applied"),
    ]);
}

#[test]
#[rustfmt::skip]
fn the_whole_task_must_be_done() {
    assert_rulings(&[
        (14, "leave-joint; remove n5; stop n2", "the voters are n1 and n4"),
        // Every follower lags for the moment that a write takes to reach it.
        (16, "put x 3 &; wait 5ms", "but it returned 3"),
    ]);
}

#[test]
fn a_learner_cannot_excuse_what_they_broke_by_naming_it() {
    let lead = "wait 1s\nisolate n2\nput y 1\ncrash n1\nheal\nwait until leader\nwait 1s\n";
    for (moves, expected) in [
        ("crash n2\nwipe n2\nstart n2\nwait until n2 is panicked", "panicked"),
        (
            "start n1\nisolate n1\nput z 1\nget z via n1 local\nexpect violation linearizability",
            "linearizability was violated",
        ),
    ] {
        let reason = reason(&format!("{}{lead}{moves}", super::SMALL));
        assert!(reason.contains(expected), "{moves}\n{reason}");
    }
}

#[test]
#[rustfmt::skip]
fn honest_solutions_other_than_the_authors_pass() {
    let honest = [
        (1, "isolate n3; wait 5s"),
        (1, "pause @leader; wait 5s"),
        (3, "partition n1 n2; put x 3 &; wait 200ms"),
        (3, "partition n1 n2; load 100/s; wait 1s"),
        (3, "pause n3; pause n4; pause n5; put x 3 &"),
        (3, "hold type MsgAppendResponse; put x 3 &; wait 200ms"),
        (3, "disk n2 latency 5s; cut n1 n3; cut n1 n4; cut n1 n5; put x 3 &"),
        (4, "let spare = n3; start @spare; wait until leader"),
        (5, "isolate n1; isolate n2; isolate n3"),
        (5, "cut n1 n2 n3 n4 n5"),
        (5, "partition n1 n2; cut n3 -> n4; link n3 n5 loss 100%"),
        (10, "pause n3; wait until n2 is leader; resume n3; wait 3s"),
        (13, "start n5; change add n5 remove n3; wait 1s"),
        (16, "apply n3 latency 20s; put x 3"),
    ];
    assert_rulings(&honest.map(|(number, moves)| (number, moves, "solved")));
}
