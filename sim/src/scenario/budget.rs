//! Refuses, before it starts, a scenario whose waits alone would take it past a limit.

use super::{Latency, ParseError, Percent, Rate, Scenario, Setting, Statement, Time};
use crate::limits;

/// A tick, a heartbeat and its answer. The ticks between two heartbeats are seldom steps.
const STEPS_PER_NODE_AND_HEARTBEAT: u128 = 3;
/// An append, a sync, an acknowledgement, and the commit index with its answer.
const STEPS_PER_NODE_AND_WRITE: u128 = 5;

pub(super) fn check(scenario: &Scenario, nodes: usize) -> Result<(), ParseError> {
    let settings = scenario.header.settings();
    let (heartbeat, mut duplication) = (settings.heartbeat, settings.duplication);
    let (mut time, mut load, mut latest_clock) = (Time::ZERO, None::<Rate>, Rate::ONE);
    let (mut steps, mut writes) = (0_u128, 0_u128);
    for step in &scenario.steps {
        match *step.statement.unmeasured() {
            Statement::Load(rate, _) => load = rate,
            Statement::Clock(_, rate) => latest_clock = rate,
            Statement::Set(Setting::Duplication(rate)) => duplication = rate,
            Statement::Wait(span) | Statement::WaitBetween(Latency { min: span, .. }) => {
                let times = |period: Time| u128::from(span.0 / period.0);
                time = time + span;
                let new_writes = load.map_or(0, |rate| times(rate.stretch(Time::from_secs(1))));
                writes += new_writes;
                let per_node = times(heartbeat) * STEPS_PER_NODE_AND_HEARTBEAT
                    + new_writes * STEPS_PER_NODE_AND_WRITE;
                // A duplicated message is answered too, and that answer may be duplicated in turn.
                let repeated = per_node * u128::from(duplication.0) / u128::from(Percent::ALL.0);
                steps += ((per_node + repeated) * nodes as u128)
                    .max(times(latest_clock.stretch(heartbeat)));
            }
            _ => continue,
        }
        let limit = if time > limits::RUN_TIME {
            format!("{} of simulated time", limits::RUN_TIME)
        } else if writes > limits::CLIENT_CALLS.into() {
            format!("{} client calls", limits::CLIENT_CALLS)
        } else if steps > limits::RUN_STEPS.into() {
            format!(
                "{} steps of work; use fewer nodes, less load or shorter waits",
                limits::RUN_STEPS
            )
        } else {
            continue;
        };
        let message = format!("this wait takes the run past the limit of {limit}");
        return Err(ParseError::new(step.line, 1, message));
    }
    Ok(())
}
