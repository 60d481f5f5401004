//! A worker's part in a search. It keeps nothing between requests, so any worker can take any.

use raftlab::search::{Done, Faults, Task};

pub fn perform(text: &str, faults: Faults, task: Task) -> Result<Done, String> {
    let refusal = |error: &dyn std::error::Error| format!("In the scenario, {error}");
    let scenario = raftlab::scenario::parse(text).map_err(|error| refusal(&error))?;
    Ok(raftlab::search::search(scenario, faults).map_err(|error| refusal(&error))?.perform(task))
}
