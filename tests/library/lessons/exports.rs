//! `raftlab test` on the solutions that learners export.

use super::{FOLDER, challenges, judged, lesson_text, solution_of};
use crate::support::{Output, raftlab, scenarios_in};
use raftlab::lesson::{Ruling, export};

/// The file that the page would write for these moves, even if they solve nothing.
fn exported(number: usize, moves: &str, has_seen_solution: bool) -> String {
    let (run, stops) = super::lesson_run(number);
    let opening = super::challenge_among(stops).unwrap().attempt(&run.scenario, &[]);
    export(&opening.to_string(), &judged(number, moves).1, has_seen_solution)
}

fn test(text: &str, options: &[&str]) -> Output {
    raftlab(&[&["test", "-"], options].concat(), text)
}

#[test]
fn every_solution_passes_as_an_export_and_as_a_plain_scenario() {
    for (name, ..) in challenges() {
        let number = name[..2].parse().unwrap();
        let text = exported(number, &solution_of(number), false);
        let Output { code, stdout, .. } = test(&text, &[]);
        assert!(code == 0 && stdout.starts_with("SOLVED"), "{name}: {stdout}");
        assert!(stdout.contains("The lesson is unchanged.") && !stdout.contains("seeing"));
        assert!(stdout.contains("own solution has the same moves"), "{stdout}");
        assert_eq!(
            [&text, &stdout]
                .map(|it| it.contains("raft-rs, but the") || it.contains("not raft-rs.\n")),
            [number >= 24; 2],
            "{name}"
        );
        assert_eq!(raftlab::run(&text).unwrap().failure, None, "{name}");
    }
}

#[test]
fn an_export_fails_if_its_moves_fall_short_or_break_a_rule_or_its_lesson_is_changed() {
    let good = exported(4, "start n3; wait 5s", false);
    let moves = |moves: &str| good.replace("\nstart n3\nwait 5s\n", &format!("\n{moves}\n"));
    let bare = |text: String| {
        text.lines().filter(|it| !it.starts_with('#')).collect::<Vec<_>>().join("\n")
    };
    let cheat = moves("start n4\nwait 5s");
    let unchecked = |text: String| text[..text.rfind("put probe").unwrap()].to_owned();
    for (text, expected) in [
        (moves(""), "The check expects a write to succeed"),
        (unchecked(moves("")), "The check expects a write to succeed"),
        (cheat.clone(), "You used `start n4`"),
        (bare(cheat.clone()), "You used `start n4`"),
        (cheat.replace('\n', "\r\n"), "You used `start n4`"),
        (moves("let spare = n4\nstart @spare\nwait 5s"), "amounts to `start n4`"),
        (cheat.replace("forbid \"start n4\"", "forbid"), "differs from the course's"),
        (moves("").replace("check expect ok", "check expect failed"), "differs from the course's"),
        (moves("").replace("crash n3\n", "wait 0s\n"), "differs from the course's"),
        (good.replace("seed 2", "seed 3"), "differs from the course's"),
        (moves("challenge easy\ncheck expect no leader"), "differs from the course's"),
    ] {
        let Output { code, stdout, .. } = test(&text, &[]);
        assert!(code == 1 && stdout.contains(expected) && !stdout.contains("SOLVED"), "{stdout}");
    }
    assert_eq!(judged(4, "start n3; wait 5s").0, Ruling::Solved);
    assert!(raftlab::run(&moves("")).unwrap().failure.is_some());
    assert!(test(&good, &[]).stdout.contains("“The leader crashes” in 1 move."));
    assert!(test(&exported(4, "start n3", true), &[]).stdout.contains("after seeing the solution"));
}

#[test]
fn a_file_is_never_solved_by_its_own_checks() {
    let easy = exported(4, "", false).replace("expect ok", "expect failed");
    for disguised in [
        easy.replace("The leader crashes", "The leader crashes "),
        easy.replace("title \"The leader crashes\"\n", ""),
    ] {
        let Output { code, stdout, .. } = test(&disguised, &[]);
        assert!(code == 0 && stdout.starts_with("NOTE") && !stdout.contains("SOLVED"), "{stdout}");
        assert!(stdout.contains("NOT from the course") && stdout.contains("0 passed"), "{stdout}");
        assert_eq!(test(&disguised, &["--strict"]).code, 1);
    }
}

/// As when the course has changed a check since the learner solved it.
#[test]
fn moves_that_solve_the_lesson_count_whatever_checks_the_file_has() {
    let text = exported(4, "start n3; pause n3; resume n3", false).replace("probe", "other");
    let Output { code, stdout, .. } = test(&text, &[]);
    assert!(code == 0 && stdout.contains("so the lesson's were used"), "{stdout}");
    assert!(!stdout.contains("unchanged") && !stdout.contains("same moves"), "{stdout}");
}

#[test]
fn a_teacher_can_name_the_lessons_that_were_set() {
    let fourth = format!("{FOLDER}/04-the-leader-crashes.raft");
    let good = exported(4, "start n3", false);
    let retitled = good.replace("The leader crashes", "Mine");
    assert!(!test(&lesson_text(4), &[]).stdout.contains("SOLVED"));
    assert_eq!(test(&good, &["--lesson", &fourth]).code, 0);
    for text in [retitled, lesson_text(4), exported(1, &solution_of(1), false)] {
        let Output { code, stdout, .. } = test(&text, &["--lesson", &fourth]);
        assert!(code == 1 && stdout.contains(&format!(" --lesson {fourth}")), "{stdout}");
    }
    assert_eq!(test(&good, &["--lesson", "no-such-lesson.raft"]).code, 2);
}

#[test]
fn the_teachers_page_links_to_lessons_that_exist_and_shows_what_its_commands_print() {
    let page = include_str!("../../../docs/teachers.md");
    for link in page.split("#open=lessons/").skip(1) {
        let name = link.split_once(')').unwrap().0;
        assert!(
            scenarios_in(FOLDER).iter().any(|(path, _)| path.ends_with(format!("{name}.raft"))),
            "{name}"
        );
    }
    let example = page.split_once("```console\n$ raftlab ").unwrap().1.split_once("```").unwrap().0;
    let (command, shown) = example.split_once('\n').unwrap();
    assert!(raftlab(&command.split(' ').collect::<Vec<_>>(), "").stdout.starts_with(shown));

    let events = raftlab(&["run", "-", "--record", "-"], lesson_text(24)).stdout;
    assert!(raftlab(&["check", "-"], events).stdout.contains("VIOLATED: leader-completeness"));
    let marked = test(&exported(4, "start n3", false), &[]).stdout;
    assert!(page.contains(marked.split_once(": ").unwrap().1), "{marked}");
}
