//! What `scripts/bench` times. Each function returns how many messages it delivered.

mod baseline;
#[cfg(not(target_arch = "wasm32"))]
mod recordings;

use raftlab::measure::{Experiment, Results};
#[cfg(target_arch = "wasm32")]
use wasm_bindgen::prelude::wasm_bindgen;

#[cfg_attr(target_arch = "wasm32", wasm_bindgen)]
pub fn bare(seconds: u32) -> u32 {
    baseline::run(seconds)
}

#[cfg_attr(target_arch = "wasm32", wasm_bindgen)]
pub fn product(scenario: &str) -> u32 {
    let outcome = raftlab::run(scenario).expect("the workload is a scenario");
    assert!(outcome.ok, "{:?}", outcome.failure);
    outcome.messages as u32
}

/// Makes all the runs of an experiment and computes their statistics, on one thread.
#[cfg_attr(target_arch = "wasm32", wasm_bindgen)]
pub fn sweep(scenario: &str) -> u32 {
    let experiment = Experiment::new(scenario, None, None).expect("the workload is an experiment");
    let mut results = Results::new(&experiment);
    for (group, seed) in (0..experiment.runs()).map(|index| experiment.run_at(index)) {
        results.add(experiment.run(group, seed));
    }
    let group = &results.summary().groups[0];
    assert!(group.failed == 0 && group.measures.iter().all(|(_, it)| it.unfinished == 0));
    group.counts.messages as u32
}

/// Makes `runs` runs of a search with the default faults, on one thread.
#[cfg(not(target_arch = "wasm32"))]
fn search(scenario: &str, runs: u64) -> Result<u64, Box<dyn std::error::Error>> {
    use raftlab::search::{Faults, Goal, Ledger};
    let search = raftlab::search::search(raftlab::scenario::parse(scenario)?, Faults::default())?;
    let totals = search.finish(Ledger::new(runs, "1/1".parse()?, Goal::default())).totals;
    assert_eq!(totals.runs, runs, "a finding has ended the search");
    Ok(totals.reached.messages)
}

#[cfg(target_arch = "wasm32")]
fn main() {}

/// Takes a number of seconds for the baseline, or else a scenario on standard input. `sweep` and
/// `search RUNS` start from that scenario, `record` prints its recording, and `open FILE...` plays one.
#[cfg(not(target_arch = "wasm32"))]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let scenario = || std::io::read_to_string(std::io::stdin());
    match arguments.split_first() {
        Some((verb, _)) if verb == "sweep" => println!("{}", sweep(&scenario()?)),
        Some((verb, [runs])) if verb == "search" => {
            println!("{}", search(&scenario()?, runs.parse()?)?)
        }
        Some((verb, _)) if verb == "record" => recordings::record(&scenario()?)?,
        Some((verb, paths)) if verb == "open" => println!("{}", recordings::open(paths)?),
        Some((seconds, _)) => println!("{}", bare(seconds.parse()?)),
        None => println!("{}", product(&scenario()?)),
    }
    Ok(())
}
