//! Experiments, from their `vary` lines to their plots.

use super::{Mutator, fuzz, scenarios_of};
use crate::support::parsed;
use raftlab::measure::form::{self, Form};
use raftlab::measure::plot::{self, Style, Theme};
use raftlab::measure::{Experiment, Results};

const GROUPS_RUN: usize = 3;
/// A run that is longer is left out, since an experiment cannot stop one halfway.
const STEPS: u64 = 3_000;

fn measures(text: &str) -> bool {
    let form = Form::of(text);
    form.next_row();
    if let Ok(experiment) = form.experiment() {
        form::command(&experiment);
        let again = Form::of(&form.text()).experiment().unwrap();
        assert_eq!(again.text(), experiment.text());
    }
    let Ok(experiment) = Experiment::new(text, None, Some(1)) else { return false };
    let again = Experiment::new(&experiment.text(), None, None).unwrap();
    assert_eq!(again.groups().len(), experiment.groups().len());

    let mut results = Results::new(&experiment);
    for group in (0..experiment.groups().len()).rev().take(GROUPS_RUN) {
        let mut run = raftlab::run::start(parsed(&experiment.scenario_text(group, 1)));
        run.advance(STEPS);
        if let Some(ending) = &run.ending {
            assert_eq!(experiment.digest(group, 1).as_ref(), Some(&ending.digest));
            results.add(experiment.run(group, 1));
        }
    }
    let summary = results.summary();
    assert!(!summary.tables().is_empty());
    summary.remarks();
    results.csv(true).for_each(drop);
    let svg = plot::document(&results, Style { width: 640, theme: Theme::Auto });
    let picture = roxmltree::Document::parse(&svg).unwrap();
    let mut attributes = picture.descendants().flat_map(|node| node.attributes());
    let is_no_number = |value: &str| value.split([' ', ',']).any(|it| it == "NaN" || it == "inf");
    assert_eq!(attributes.find(|it| is_no_number(it.value())), None);
    true
}

#[test]
fn no_experiment_breaks_the_runs_the_tables_or_the_plots() {
    let make = |mutator: &mut Mutator| {
        let is_own = |line: &str| line.starts_with("vary") || line.contains("measure");
        let may_change = *mutator.any(&[is_own, |_: &str| true]);
        mutator.variant(2, may_change)
    };
    fuzz(scenarios_of(&["public/scenarios/questions"]), 150, make, measures);
}
