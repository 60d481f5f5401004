//! `repeat` blocks, and editing a text that has them.

use crate::support::parsed;
use raftlab::scenario::{Statement, edit};

const NESTED: &str = "raftlab 1\ncluster 3\nwait 2s\nrepeat 2\n  put x 1\n  repeat 3\n    \
                      get x\n  end\nend\n# Last\nheal\n";

fn statements(text: &str) -> Vec<Statement> {
    parsed(text).steps.into_iter().map(|step| step.statement).collect()
}

#[test]
fn a_block_runs_as_if_it_were_written_out() {
    let round = format!("put x 1\n{}", "get x\n".repeat(3));
    let flat = format!("raftlab 1\ncluster 3\nwait 2s\n{round}{round}heal\n");
    assert_eq!(statements(NESTED), statements(&flat));
}

#[test]
fn a_failure_names_its_line_and_its_rounds() {
    let text =
        "raftlab 1\ncluster 1\nrepeat 5\nrepeat 2\nput x 1\nexpect n1 commit < 7\nend\nend\n";
    let failure = raftlab::run(text).unwrap().failure.unwrap();
    let rounds = "in round 3 of the `repeat` on line 3, in round 2 of the `repeat` on line 4, ";
    assert!(failure.line == 6 && failure.message.starts_with(rounds), "{failure:?}");
}

#[test]
fn a_wrong_block_is_refused_before_anything_runs() {
    for (lines, line, cause) in [
        ("repeat 2\nrepeat 2\nheal\nend", 3, "has no `end`"),
        ("heal\nend", 4, "has no `repeat`"),
        ("repeat 0\nend", 3, "from 1 to"),
        ("repeat 1000\nrepeat 1000\nheal\nend\nend", 3, "limit of 2 MB"),
        ("repeat 49\nwait 1h\nend", 4, "past the limit"),
        (&"repeat 1\n".repeat(9), 11, "8 blocks"),
        ("repeat 2\nask Why?\nend", 4, "cannot be repeated"),
    ] {
        let error = raftlab::run(&format!("raftlab 1\ncluster 1\n{lines}\n")).unwrap_err();
        assert!(error.line == line && error.message.contains(cause), "{lines}: {error}");
    }
}

#[test]
fn a_repeated_line_is_warned_of_once() {
    let text = "raftlab 1\ncluster 3\nrepeat 3\nheal\nlink n1 n2\nend\nlink n1 n3\n";
    let lines: Vec<usize> = raftlab::scenario::warnings(text).iter().map(|it| it.line).collect();
    assert_eq!(lines, [5, 7]);
}

#[test]
fn a_text_can_be_cut_or_changed_at_any_step() {
    let (scenario, all) = (parsed(NESTED), statements(NESTED));
    for place in 0..all.len() {
        assert_eq!(statements(&edit::before_step(NESTED, &scenario, place)), all[..place]);
        assert_eq!(statements(&edit::through_step(NESTED, &scenario, place)), all[..=place]);

        let (mut new, mut expected) = (vec![Vec::new(); all.len()], all.clone());
        (new[place], expected[place]) = (vec!["await".to_owned()], Statement::Await);
        assert_eq!(statements(&edit::replace_statements(NESTED, &scenario.steps, &new)), expected);
    }
}
