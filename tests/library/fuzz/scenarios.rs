//! Scenarios, and the commands of etcd in them.

use super::{Mutator, fuzz, scenarios_of};
use raftlab::lesson::{self, Submission};
use raftlab::scenario::{Scenario, completions, words};

fn reads_and_runs(text: &str, steps: u64) -> bool {
    let scenario = match raftlab::scenario::parse(text) {
        Ok(scenario) => scenario,
        Err(error) => {
            assert!((1..=words::lines(text).count().max(1)).contains(&error.line), "{error}");
            assert!(error.column > 0 && !error.message.is_empty(), "{error}");
            completions(text, words::lines(text).nth(error.line - 1).unwrap_or_default());
            return false;
        }
    };
    let again = raftlab::scenario::parse(&scenario.to_string()).unwrap();
    assert_eq!(again.to_string(), scenario.to_string());
    let statements =
        |of: &Scenario| of.steps.iter().map(|step| step.statement.clone()).collect::<Vec<_>>();
    assert_eq!(statements(&again), statements(&scenario));
    lesson::notes_by_caption(text, &scenario);
    if let Some(submission) = Submission::read(text, &scenario)
        && let Ok(mut judging) = submission.begin_judging(
            &submission.challenge,
            scenario.header.seed,
            raftlab::run::start,
        )
    {
        judging.advance(steps);
    }
    let mut run = raftlab::run::start(scenario);
    run.advance(steps);
    lesson::stops(&run);
    true
}

#[test]
fn no_scenario_breaks_the_parser_or_the_run() {
    let folders = ["tests/scenarios", "public/scenarios/lessons", "public/scenarios/library"];
    let make = |mutator: &mut Mutator| mutator.variant(3, |_| true);
    fuzz(scenarios_of(&folders), 2_000, make, |text| reads_and_runs(text, 1_000));
}

#[test]
fn no_etcd_command_breaks_the_model() {
    let folders = [
        "tests/etcd/conformance",
        "tests/etcd/from-source",
        "public/scenarios/incidents",
        "public/scenarios/drills",
    ];
    let make = |mutator: &mut Mutator| mutator.variant(3, |line| line.contains(['$', '%']));
    fuzz(scenarios_of(&folders), 500, make, |text| reads_and_runs(text, 4_000));
}
