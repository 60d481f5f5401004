//! Seeded random scenarios, for property tests.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// In a pattern, A and B become two different nodes, T a duration and K a number.
pub fn filled(patterns: &'static [&'static str]) -> impl Strategy<Value = String> {
    let duration = prop_oneof![
        (1..5_000_u32).prop_map(|us| format!("{us}us")),
        (1..1_500_u32).prop_map(|ms| format!("{ms}ms"))
    ];
    (select(patterns), 0..5_u32, 1..5_u32, duration, 1..9_u32).prop_map(
        |(pattern, a, gap, time, count)| {
            let word = |word: &str| match word {
                "A" => format!("n{}", a + 1),
                "B" => format!("n{}", (a + gap) % 5 + 1),
                "T" => time.clone(),
                _ if word.starts_with('K') => word.replacen('K', &count.to_string(), 1),
                _ => word.to_owned(),
            };
            pattern.split(' ').map(word).collect::<Vec<_>>().join(" ")
        },
    )
}

/// The statements that a click can record. None of them lets time pass.
pub const ACTIONS: &[&str] = &[
    "crash A",
    "stop A",
    "start A",
    "start B",
    "pause A",
    "resume A",
    "snapshot A",
    "isolate A",
    "partition A B",
    "cut A -> B",
    "heal",
    "heal A B",
    "link A B latency T loss K%",
    "hold to A",
    "deliver from A",
    "release",
    "drop type MsgAppend nth K",
    "duplicate all",
    "disk A latency T",
    "apply A latency T",
    "clock A rate K",
    "set loss K%",
    "put x K &",
    "put y K via A &",
    "get x via A &",
    "get y &",
    "add n6 learner &",
    "remove A &",
    "load K0/s",
    "load off",
    "say K",
];

/// Five nodes and a few seconds of trouble, with no line that can fail.
pub fn eventful_scenario() -> impl Strategy<Value = String> {
    let step = (filled(&["wait T"]), filled(ACTIONS))
        .prop_map(|(wait, action)| format!("{wait}\n{action}\n"));
    (1..1_000_u32, prop::collection::vec(step, 1..25)).prop_map(|(seed, steps)| {
        format!("raftlab 1\nseed {seed}\ncluster 5\nwait 1.5s\n{}wait 1s\n", steps.concat())
    })
}
