//! The lessons in which the learner switches off a rule of Figure 2.

use super::{judged, lesson_text, solution_of};
use crate::support::{finished, parsed};
use raftlab::lesson::{Control, Ruling};
use raftlab::scenario::ViolationKind;

const LESSONS: [(usize, &str, ViolationKind); 3] = [
    (24, "up-to-date-check", ViolationKind::LeaderCompleteness),
    (25, "persist-vote", ViolationKind::ElectionSafety),
    (26, "consistency-check", ViolationKind::StateMachineSafety),
];

#[test]
fn each_solution_breaks_its_promise_and_the_same_moves_break_nothing_with_the_rule_on() {
    for (number, rule, kind) in LESSONS {
        let (ruling, judging) = judged(number, &solution_of(number));
        assert_eq!((ruling, judging.run.checkers.violations[0].kind), (Ruling::Solved, kind));
        let control = Control::of(&judging).unwrap();
        let run = finished(control.scenario.clone());
        assert_eq!(
            control.finding(&run),
            format!("With {rule} left on, the same moves break nothing.")
        );
        assert!(run.now() >= judging.run.now(), "the control must last as long");

        let unswitched = solution_of(number).replace(&format!("set {rule} off"), "wait 0s");
        assert_ne!(judged(number, &unswitched).0, Ruling::Solved);
        assert_ne!(judged(number, &format!("set {rule} off; wait 5s")).0, Ruling::Solved);
    }
}

#[test]
fn a_control_does_not_blame_the_rule_for_what_breaks_anyway() {
    let wiped = "set up-to-date-check off; crash n2; crash n1; crash n3; wipe n1; wipe n3; \
        start n1; start n3; campaign n3; wait 1s";
    let (run, stops) = super::lesson_run(24);
    let mut challenge = super::challenge_among(stops).unwrap();
    challenge.forbidden.clear();
    let attempt = format!("{}{}", challenge.attempt(&run.scenario, &[]), wiped.replace("; ", "\n"));
    let mut judging =
        challenge.begin_judging(&run.scenario, &parsed(&attempt), raftlab::run::start).unwrap();
    judging.advance(u64::MAX);
    let control = Control::of(&judging).unwrap();
    let finding = control.finding(&finished(control.scenario.clone()));
    assert!(finding.contains("the same moves still break"), "{finding}");
    assert!(Control::of(&judged(4, &solution_of(4)).1).is_none());
}

#[test]
fn a_run_is_marked_as_mistaken_from_the_switch_on_and_its_story_names_the_rule() {
    for (number, rule, _) in LESSONS {
        let run = finished(parsed(&lesson_text(number)));
        let told = |start: &str| run.story.lines.iter().find(|it| it.text.starts_with(start));
        let switch = told(&format!("{rule} is now off")).unwrap().cursor;
        let mistake = format!("{rule} off");
        assert_eq!(run.settings_at(told("Switch the rule off").unwrap().cursor).mistakes(), None);
        assert_eq!(run.settings_at(switch).mistakes(), Some(mistake.clone()));
        assert!(told("Safety is broken").unwrap().why.contains(&mistake));
        assert!(!raftlab::run::uses_raft_rs(&run.trace.settings));
    }
}

#[test]
fn a_learner_is_told_what_they_broke_and_whether_it_is_still_to_be_seen() {
    let judging = judged(24, &solution_of(24)).1;
    let broken = "This breaks Leader Completeness: n3 leads term 4 without #4 (x=4), which n2 had \
        committed by term 3.";
    assert_eq!(judging.breach(judging.run.now()).unwrap(), broken);
    let before = judging.run.marks[judging.run.marks.len() - 2].time;
    assert_eq!(judging.breach(before).unwrap(), format!("{broken} Press Play to see it happen."));
    let other_rule = format!("{:?}", judged(24, "set current-term-commit off").0);
    assert!(other_rule.contains("the rules forbid"), "{other_rule}");
}

#[test]
fn no_election_timer_is_shown_while_timers_are_manual() {
    let has_timers = |timers: &str| {
        let text =
            format!("raftlab 1\ncluster 3\nset raft figure-2\nset timers {timers}\nwait 200ms");
        finished(parsed(&text)).trace.state.nodes.iter().any(|node| node.timer.is_some())
    };
    assert_eq!(["auto", "manual"].map(has_timers), [true, false]);
}
