//! Measures a search's runs per second on one core and on two, and compares its cost per message
//! with that of `raftlab run`.

use raftlab::search::{Faults, Goal, Ledger, Search, Shard};
use std::time::{Duration, Instant};

const RUNS: u64 = 2_000;
/// Each timing is repeated this often. The quickest is the one that other programs disturbed least.
const ROUNDS: usize = 5;

fn quickest(work: impl Fn()) -> Duration {
    let timed = |_| {
        let start = Instant::now();
        work();
        start.elapsed()
    };
    (0..ROUNDS).map(timed).min().unwrap_or_default()
}

fn explore(search: &Search, threads: u32) {
    std::thread::scope(|scope| {
        for thread in 1..=threads {
            let shard: Shard = format!("{thread}/{threads}").parse().expect("a valid shard");
            scope.spawn(move || {
                let summary = search.finish(Ledger::new(RUNS, shard, Goal::default()));
                assert_eq!(summary.totals.runs, shard.share_of(RUNS));
            });
        }
    });
}

fn main() {
    println!("nodes  runs/s, 1 core  2 cores  speed-up  ns/message, search  run");
    for nodes in [3, 5] {
        let bare =
            raftlab::scenario::parse(&format!("raftlab 1\ncluster {nodes}")).expect("a valid text");
        let search = raftlab::search::search(bare, Faults::default()).expect("no line can fail");
        let [one, two] = [1, 2].map(|threads| quickest(|| explore(&search, threads)).as_secs_f64());

        // For comparison, make the same runs from their text, as `raftlab run` would.
        let texts: Vec<String> =
            (1..=RUNS).map(|run| search.scenario_of(run).to_string()).collect();
        let replay = || -> u64 {
            texts.iter().map(|text| raftlab::run(text).expect("a valid text").messages).sum()
        };
        let replayed = quickest(|| _ = std::hint::black_box(replay())).as_secs_f64();
        let (runs, nanos_each) = (RUNS as f64, 1e9 / replay() as f64);
        println!(
            "{nodes:5}  {:14.0}  {:7.0}  {:8.2}  {:18.0}  {:4.0}",
            runs / one,
            runs / two,
            one / two,
            one * nanos_each,
            replayed * nanos_each,
        );
    }
}
