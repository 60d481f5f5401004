//! The drills: each with its solution, another way that works, and a tempting way that fails.

mod engine;
mod lasting;
mod saving;

use crate::support::scenarios_in;
use raftlab::drill::{Address, Attempt, Case, Choice, DRILLS};
use std::fmt::Debug;

fn case(number: usize, seed: u32) -> Case {
    Case::new(Address::new(Choice::Number(number), seed).unwrap())
}

/// Types lines that name the hosts as the drill's file does.
fn attempt(case: Case, typed: &str) -> Attempt {
    let (typed, mut attempt) = (case.cast(typed), Attempt::begin(case));
    attempt.enter(&typed).unwrap_or_else(|refusal| panic!("{refusal}\n{typed}"));
    attempt
}

/// The names of the variants, each once.
fn kinds<T: Debug>(items: impl IntoIterator<Item = T>) -> Vec<String> {
    let name = |item| format!("{item:?}").chars().take_while(char::is_ascii_alphabetic).collect();
    let mut kinds: Vec<String> = items.into_iter().map(name).collect();
    kinds.dedup();
    kinds
}

fn risks(attempt: &Attempt) -> Vec<String> {
    kinds(attempt.exchanges.iter().flat_map(|exchange| &exchange.risks))
}

fn last_output(attempt: &Attempt) -> &str {
    &attempt.exchanges.last().unwrap().output
}

fn transcript(attempt: &Attempt) -> String {
    let lines = attempt
        .exchanges
        .iter()
        .map(|it| format!("{}# {}\n{:.600}{:?}\n", it.command.host, it.line, it.output, it.risks));
    lines.collect()
}

/// A seed that puts the file's `etcd-3`, which is mostly the one at fault, in this place among the
/// hosts. With `DRILL_SEEDS=N` in the environment, the first N seeds are tried in its stead.
fn seeds(number: usize, wanted: usize) -> Vec<u32> {
    if let Ok(count) = std::env::var("DRILL_SEEDS") {
        return (1..=count.parse().unwrap()).collect();
    }
    let place = |seed: &u32| {
        let case = case(number, *seed);
        case.hosts.iter().position(|host| host.name == case.cast("etcd-3"))
    };
    let first = 10 * number as u32;
    vec![(first..first + 10).find(|seed| place(seed) == Some(wanted)).unwrap_or(first)]
}

#[test]
fn the_catalogue_has_every_file_and_each_passes_as_it_stands() {
    let files = scenarios_in("public/scenarios/drills");
    assert_eq!(files.len(), DRILLS.len());
    for ((path, text), drill) in files.iter().zip(DRILLS) {
        assert_eq!(text, drill.0, "{path:?}");
        assert_eq!(raftlab::run(text).unwrap().failure, None, "{path:?}");
    }
}

#[test]
fn doing_nothing_fails_and_the_solution_passes_with_a_backup_and_no_risk() {
    let mut failures = Vec::new();
    for number in 1..=DRILLS.len() {
        for seed in seeds(number, 0) {
            let idle = Attempt::begin(case(number, seed));
            let solved = idle.solved().unwrap_or_else(|refusal| panic!("{number}: {refusal}"));
            assert!(!idle.into_verdict().is_repaired(), "{number}/{seed}");
            let (told, risks) = (transcript(&solved), risks(&solved));
            assert!(told.contains("snapshot save") || told.contains("cp -a"), "{number}");
            let last = solved.exchanges.last().unwrap().code;
            let faults = solved.into_verdict().faults;
            if !(faults.is_empty() && risks.is_empty() && last == 0) {
                failures.push(format!("{number}/{seed}: {faults:?} {risks:?}\n{told}"));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn other_ways_work_and_tempting_ones_fail_for_their_reason() {
    let text = std::fs::read_to_string("tests/library/drills/ways.txt").unwrap();
    let (mut failures, mut covered) = (Vec::new(), Vec::new());
    for way in text.split("\n== ").skip(1) {
        let (heading, typed) = way.split_once('\n').unwrap();
        let (claim, _) = heading.split_once(':').unwrap();
        let (outcome, expected_risks) = claim.split_once(" risks ").unwrap_or((claim, ""));
        let [number, verb, expected_faults @ ..] = &outcome.split(' ').collect::<Vec<_>>()[..]
        else {
            panic!("{heading}");
        };
        let (number, works) = (number.parse().unwrap(), *verb == "works");
        assert_eq!(works, expected_faults.is_empty(), "{heading}");
        covered.push((number, works));
        for seed in seeds(number, if works { 1 } else { 2 }) {
            let attempt = attempt(case(number, seed), typed);
            let (told, risks) = (transcript(&attempt), risks(&attempt).join(" "));
            let faults = kinds(attempt.into_verdict().faults);
            let fits =
                |(fault, expected): (&String, &&str)| expected.split('|').any(|it| it == fault);
            let are_expected = faults.len() == expected_faults.len()
                && faults.iter().zip(expected_faults).all(fits);
            if !are_expected || risks != expected_risks {
                failures.push(format!("== {heading}\nseed {seed}: {faults:?} {risks}\n{told}"));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    covered.dedup();
    assert_eq!(covered.len(), 2 * DRILLS.len());
}
