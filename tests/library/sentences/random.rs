//! Random clusters under random trouble, with every setting that a sentence depends on.

use crate::support::{finished, parsed};
use raftlab::run::Run;
use rand_core::{RngCore, SeedableRng};
use rand_pcg::Pcg32;

/// Each line's choices are separated by `|`, and the empty one keeps the default.
const SETTINGS: &[&str] = &[
    "||set pre-vote off",
    "||set check-quorum off",
    "||||||set timers manual",
    "||||||set batching off|set inflight 1",
    "||||||set latency 1ms|set latency 10ms..300ms",
    "||||||||set disk-latency 40ms|set disk-latency 400ms",
    "||||||set request-timeout 500ms|set request-timeout 2s",
    "||||||set election-timeout 300ms|set election-timeout 3s",
    "|||||set snapshot-count 3",
    "|||set on-removal stop",
    "|||||set reads lease",
    "||||||||||||||||set mistake reply-before-sync|set mistake forget-vote|\
     set mistake apply-uncommitted|set mistake lead-before-sync|set mistake late-snapshot-apply",
    "||||||set priority 1 for A|set priority -1 for A B",
    "||||||||set min-election-tick 15 for A|set max-election-tick 11|set max-election-tick 50",
    "||||||||set max-size-per-msg 25|set max-size-per-msg 0 for A",
    "|||||set max-size-per-msg 0\nset max-uncommitted-size K",
    "|||||set max-committed-size-per-ready K0",
    "|||||set skip-bcast-commit on",
    "|||||set batch-append on",
    "|||||set snapshot-reports off",
    "||||||||||||set commit-group 1\nset commit-group 2 for A|set commit-group 1 for A",
    "||||||||||||set pre-vote off for A|set check-quorum off for A|set election-timeout 500ms for A|\
     set inflight 1 for A|set snapshot-count 2 for A|set on-removal stop for A|set reads local for A",
];

const ETCD_SETTINGS: &[&str] = &["set etcd 3.2|set etcd 3.4|set etcd 3.5"];

/// Timing, distance, bandwidth and disks, with the trouble that goes with them.
pub const HARDWARE: Extras = Extras {
    settings: &[
        "||set tick 20ms|set tick 10ms\nset election-timeout 150ms..300ms|set election-timeout 2s..2s for A",
        "|set regions three-continents|region a A\nregion b\nlatency a b 10ms..T",
        "|set client-region A",
        "||set entry-size K0kb",
        "||||||set bandwidth K00kbit/s|set node-bandwidth K00kbit/s for A",
        "|set disk-latency 1ms..T",
        "||set slow-syncs 30%\nset slow-sync-latency T",
        "||||||set disk-throughput K00kbit/s|set disk-throughput Kkbit/s for A",
        "|set disk-queue on",
    ],
    trouble: &[
        "disk A latency 1ms..T",
        "link A B bandwidth K0kbit/s",
        "set bandwidth unlimited",
        "put x 1 size K00kb &",
        "wait 0s..T",
    ],
};

#[derive(Clone, Copy, Default)]
pub struct Extras {
    settings: &'static [&'static str],
    trouble: &'static [&'static str],
}

/// A and B become nodes, N a node that may be new, T a duration, M a message type, K a number.
const TROUBLE: &[&str] = &[
    "crash A",
    "crash A",
    "stop A",
    "start A",
    "start A",
    "crash A\nstart A",
    "crash A\nwipe A\nstart A",
    "pause A",
    "resume A",
    "campaign A",
    "campaign A",
    "transfer A",
    "transfer A\ncampaign A",
    "snapshot A",
    "isolate A",
    "partition A",
    "cut A B",
    "cut A -> B",
    "heal",
    "heal",
    "link A B latency T",
    "link A -> B loss K0%",
    "link A B loss 100%",
    "set loss K%",
    "set loss 0%",
    "set latency T",
    "set duplication 30%",
    "hold to A",
    "hold from A",
    "hold type M",
    "hold to A type M",
    "hold type M nth K",
    "deliver all",
    "deliver from A",
    "release",
    "release",
    "drop all",
    "duplicate all",
    "disk A latency T",
    "disk A latency 1h",
    "disk A latency 1ms",
    "disk A stall",
    "disk A heal",
    "set disk-latency T",
    "apply A latency T",
    "apply A latency 1h",
    "apply A latency 0s",
    "clock A rate K",
    "clock A rate 0.K",
    "put x K &",
    "put x K &",
    "put x K",
    "put y K via A &",
    "get x via A &",
    "get x &",
    "get x local via A",
    "add N &",
    "add N learner &",
    "add N unstarted via A &",
    "remove A &",
    "load K0/s",
    "load off",
];

const BUILT_IN_TROUBLE: &[&str] = &[
    "change add N remove A &",
    "change add N manual &",
    "leave-joint &",
    "disk A stall\nput x K &\nwait T\ndisk A heal",
    "disk A fail-write\nput x K &\nwait T\ndisk A heal",
    "disk A fail-sync\nput x K &\nwait T\ndisk A heal",
    "disk A fail-sync",
    "disk A tear\nput x K &\nwait T\ncrash A\ndisk A heal\nstart A",
    "disk A corrupt\ncrash A\nstart A",
    "hold-ready A",
    "hold-ready A\nput x K &\nwait T\ntake-ready A",
    "hold-ready A\nput x K &\nwait T\nrelease-ready A",
    "release-ready A",
    "report-unreachable A B",
    "report-snapshot A B finish",
    "report-snapshot A B failure",
    "request-snapshot A",
];

const MESSAGES: &str = "MsgAppend|MsgAppendResponse|MsgHeartbeat|MsgHeartbeatResponse|\
                        MsgRequestVote|MsgRequestVoteResponse|MsgRequestPreVoteResponse|MsgSnapshot";

const DURATIONS: &str = "1ms|4ms|9ms|17ms|30ms|60ms|120ms|300ms|600ms|950ms|1300ms|2s|4s|9s";

struct Dice(Pcg32);

impl Dice {
    fn below(&mut self, count: usize) -> usize {
        self.0.next_u32() as usize % count
    }

    fn one_of<'a>(&mut self, choices: &'a str) -> &'a str {
        let choices: Vec<&str> = choices.split('|').collect();
        choices[self.below(choices.len())]
    }

    fn fill(&mut self, pattern: &str, size: usize) -> String {
        let first = self.below(size);
        let second = (first + 1 + self.below(size.max(2) - 1)) % size;
        let [first, second, new] =
            [first, second, self.below(size + 2)].map(|slot| format!("n{}", slot + 1));
        let (time, kind) = (self.one_of(DURATIONS), self.one_of(MESSAGES));
        let text = pattern.replace('K', &(1 + self.below(9)).to_string());
        let text = text.replace('A', &first).replace('B', &second).replace('N', &new);
        text.replace('T', time).replace('M', kind)
    }
}

/// A finished run and its text. One in five is of etcd. A line that fails is left out.
pub fn run(seed: u64) -> (String, Run) {
    run_with(seed, Extras::default())
}

pub fn run_with(seed: u64, extras: Extras) -> (String, Run) {
    let mut dice = Dice(Pcg32::seed_from_u64(seed));
    let (size, is_etcd) = ([1, 2, 3, 3, 3, 4, 5, 5][dice.below(8)], dice.below(5) == 0);
    let mut text = format!("raftlab 1\nseed {seed}\ncluster {size}\n");
    for choices in [extras.settings, if is_etcd { ETCD_SETTINGS } else { SETTINGS }].concat() {
        let setting = dice.one_of(choices);
        let longer = format!("{text}{}\n", dice.fill(setting, size));
        // Some settings rule others out.
        if !setting.is_empty() && raftlab::scenario::parse(&longer).is_ok() {
            text = longer;
        }
    }
    text += dice.one_of(if is_etcd {
        "wait 1s\n|wait 7s\n"
    } else {
        "|wait 3s\n|campaign n1\nwait 1s\n"
    });
    let trouble = [TROUBLE, if is_etcd { &[] } else { BUILT_IN_TROUBLE }, extras.trouble].concat();
    // Like a search, each run keeps to a few kinds of trouble, so that they pile up.
    let kinds: Vec<&str> =
        (0..2 + dice.below(10)).map(|_| trouble[dice.below(trouble.len())]).collect();
    let mut run = finished(parsed(&text));
    for _ in 0..1 + dice.below(14) {
        let pattern = kinds[dice.below(kinds.len())];
        let pause = dice.one_of("|\nwait T|\nwait T");
        let longer = format!("{text}{}\n", dice.fill(&format!("{pattern}{pause}"), size));
        match extended(run, &longer) {
            Some(next) => (text, run) = (longer, next),
            None => run = finished(parsed(&text)),
        }
    }
    (text, run)
}

/// `None` if a new line is refused or fails.
pub fn extended(mut run: Run, longer: &str) -> Option<Run> {
    run.adopt(raftlab::scenario::parse(longer).ok()?).ok()?;
    run.finish().reached_last_line().then_some(run)
}

/// The seeds to run. `SENTENCE_RUNS` sets how many, and `SENTENCE_SEED` the first.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    let number = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().unwrap());
    let first = number("SENTENCE_SEED").unwrap_or(1);
    first..first + number("SENTENCE_RUNS").unwrap_or(usual)
}
