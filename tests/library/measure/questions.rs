//! Each bundled question's answer, against runs on seeds that the question itself never uses.

use crate::support::scenarios_in;
use raftlab::measure::{Experiment, GroupSummary, Results, Statistics};
use raftlab::scenario::Time;
use std::ops::RangeBounds;

const FOLDER: &str = "public/scenarios/questions";
const FIRST_SEED: u64 = 7_000_001;
/// Round trips of `set regions three-regions`, in milliseconds.
const EAST_CENTRAL: f64 = 32.0;
const EAST_WEST: f64 = 69.0;
const CENTRAL_WEST: f64 = 40.0;

struct Question {
    answer: String,
    groups: Vec<GroupSummary>,
}

/// One measure of one group. Times are in milliseconds, and infinite if unfinished.
#[derive(Clone, Copy)]
struct Figures {
    mean: f64,
    median: f64,
    /// A share, from 0 to 1.
    unfinished: f64,
}

fn ask(name: &str, seeds: u64) -> Question {
    let text = std::fs::read_to_string(format!("{FOLDER}/{name}.raft")).unwrap();
    let experiment = Experiment::new(&text, None, None).unwrap();
    let mut results = Results::new(&experiment);
    for seed in FIRST_SEED..FIRST_SEED + seeds {
        (0..experiment.groups().len()).for_each(|group| results.add(experiment.run(group, seed)));
    }
    let summary = results.summary();
    assert!(summary.groups.iter().all(|group| group.failed == 0), "a run of {name} failed");
    Question { answer: experiment.answer().unwrap().to_owned(), groups: summary.groups }
}

impl Question {
    /// `values` are those of the varied settings, with spaces between them.
    fn group(&self, values: &str) -> &GroupSummary {
        let has_them = |group: &&GroupSummary| {
            group.group.settings.iter().map(|(_, value)| value.as_str()).eq(values.split(' '))
        };
        self.groups.iter().find(has_them).unwrap_or_else(|| panic!("no group has {values}"))
    }

    fn figures(&self, values: &str, measure: &str) -> Figures {
        let found = self.group(values).measures.iter().find(|(name, _)| name == measure);
        let Statistics { count, unfinished, mean, p50, .. } = found.unwrap().1;
        let millis = |time: Option<Time>| time.map_or(f64::INFINITY, |it| it.0 as f64 / 1_000.0);
        Figures {
            mean: millis(mean.filter(|_| unfinished == 0)),
            median: millis(p50.unwrap().took),
            unfinished: unfinished as f64 / count as f64,
        }
    }

    fn elections(&self, values: &str) -> f64 {
        let group = self.group(values);
        group.per_run(group.counts.elections).unwrap()
    }

    fn campaigns(&self, values: &str) -> f64 {
        let group = self.group(values);
        group.per_run(group.counts.campaigns).unwrap()
    }

    /// Checks that each claim holds and quotes the answer, and that every sentence with a figure
    /// has a claim.
    #[track_caller]
    fn bears_out(&self, claims: &[(&str, bool)]) {
        for (words, holds) in claims {
            assert!(self.answer.contains(words), "the answer no longer says {words:?}");
            let result = serde_json::to_string_pretty(&self.groups).unwrap();
            assert!(holds, "the result does not bear out {words:?}: {result}");
        }
        for sentence in self.answer.split(". ").filter(|it| it.contains(char::is_numeric)) {
            assert!(claims.iter().any(|(words, _)| sentence.contains(words)), "{sentence}");
        }
    }
}

fn within(range: impl RangeBounds<f64>, value: f64) -> bool {
    range.contains(&value)
}

#[test]
fn there_are_six_questions_and_none_has_a_warning() {
    let mut numbers = std::collections::BTreeSet::new();
    for (path, text) in scenarios_in(FOLDER) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        assert!(include_str!("questions.rs").contains(&format!("ask({name:?}")), "{name}");
        assert_eq!(Experiment::new(&text, None, None).unwrap().warnings(), [""; 0], "{name}");
        numbers.extend(name.chars().next());
    }
    assert_eq!(String::from_iter(numbers), "123456");
}

#[test]
fn elections_need_more_randomness_than_a_broadcast_takes() {
    let question = ask("1a-randomness", 60);
    let up_to = |end: u32| question.figures(&format!("150ms..{end}ms"), "downtime");
    question.bears_out(&[
        ("much narrower than that is not enough", up_to(155).median > 3.0 * up_to(175).median),
        ("no leader comes within 10 s", up_to(150).unfinished == 1.0),
        ("1 ms hardly helps", up_to(151).unfinished > 0.9),
        ("With 5 ms, the median downtime is over a second", up_to(155).median > 1_000.0),
        (
            "From 25 ms on, it is under half a second",
            [175, 200, 300].into_iter().all(|end| up_to(end).median < 500.0),
        ),
    ]);
}

#[test]
fn a_timeout_can_be_too_short() {
    let question = ask("1b-shortest-timeout", 150);
    let shortest = "6ms 12ms..24ms";
    let medians = ["12ms 25ms..50ms", "25ms 50ms..100ms", "50ms 100ms..200ms", "75ms 150ms..300ms"]
        .map(|values| question.figures(values, "downtime").median);
    question.bears_out(&[
        ("Shorter timeouts bring a leader sooner, down to 25 to 50 ms", medians.is_sorted()),
        ("about a tenth of a second", within(80.0..120.0, medians[0])),
        ("At 12 to 24 ms it rises", question.figures(shortest, "downtime").median > medians[0]),
        ("more than ten campaigns", question.campaigns(shortest) > 10.0),
    ]);
}

const ETCD_TIMERS: [(&str, f64); 3] =
    [("10ms 100ms", 100.0), ("50ms 500ms", 500.0), ("100ms 1s", 1_000.0)];

#[test]
fn etcds_failover_follows_its_timeout() {
    let question = ask("2a-etcd-failover", 60);
    let mean =
        |place: &str, timers: &str| question.figures(&format!("{place} {timers}"), "failover").mean;
    let follows = |place| {
        ETCD_TIMERS.iter().all(|(timers, timeout)| within(1.2..1.5, mean(place, timers) / timeout))
    };
    let adds = |timers| mean("three-regions", timers) - mean("three-zones", timers);
    question.bears_out(&[
        ("takes 1.2 to 1.5 timeouts on average", follows("one-zone") && follows("three-zones")),
        (
            "Three regions add a few tenths of a second",
            ETCD_TIMERS.iter().all(|(timers, _)| within(150.0..600.0, adds(timers))),
        ),
        ("more than two campaigns", question.campaigns("three-regions 10ms 100ms") > 2.0),
    ]);
}

#[test]
fn etcds_timeout_must_outlast_a_stall() {
    let question = ask("2b-etcd-needless-elections", 40);
    let places = ["one-zone", "three-zones", "three-regions"];
    // Each run freezes the leader three times.
    let replaces = |timers: &str, share: std::ops::Range<f64>| {
        let elections = places.map(|place| question.elections(&format!("{place} {timers}")));
        elections.iter().all(|count| share.contains(&(count / 3.0)))
    };
    let blocked = |values| question.group(values).counts.cannot_commit;
    let lost = |place| question.figures(&format!("{place} 10ms 100ms"), "write").unfinished;
    question.bears_out(&[
        ("100 ms replaces it most times", replaces("10ms 100ms", 0.6..1.0)),
        ("500 ms about one time in five", replaces("50ms 500ms", 0.12..0.3)),
        ("1 s almost never", replaces("100ms 1s", 0.0..0.02)),
        (
            "does shorten the wait for a frozen leader",
            blocked("three-zones 10ms 100ms") < blocked("three-zones 100ms 1s"),
        ),
        ("most of all across regions", lost("three-regions") > 2.0 * lost("three-zones")),
    ]);
}

#[test]
fn more_members_cost_the_leaders_bandwidth() {
    let question = ask("3a-members-cost", 20);
    let against_three = |cluster, measure| {
        question.figures(cluster, measure).mean / question.figures("3", measure).mean
    };
    let traffic = |cluster| {
        question.group(cluster).counts.messages as f64 / question.group("3").counts.messages as f64
    };
    question.bears_out(&[
        (
            "A small write takes the same time",
            ["5", "7"].into_iter().all(|it| within(0.9..1.1, against_three(it, "small-write"))),
        ),
        (
            "five members double it and seven triple it",
            within(1.8..2.3, traffic("5")) && within(2.7..3.5, traffic("7")),
        ),
        (
            "each takes two or three times as long",
            within(1.9..2.1, against_three("5", "large-write"))
                && within(2.8..3.1, against_three("7", "large-write")),
        ),
    ]);
}

#[test]
fn more_members_survive_more_losses() {
    let question = ask("3b-members-buy", 200);
    let unfinished = |cluster| {
        ["one-down", "two-down", "three-down"].map(|it| question.figures(cluster, it).unfinished)
    };
    let [three, five, seven] = ["3", "5", "7"].map(|it| question.figures(it, "one-down").mean);
    question.bears_out(&[
        ("Three members survive the loss of one", unfinished("3") == [0.0, 1.0, 1.0]),
        ("five of two", unfinished("5") == [0.0, 0.0, 1.0]),
        ("seven of three", unfinished("7") == [0.0; 3]),
        ("replace a dead leader a little sooner", three > five && five > seven),
        ("seven save 10 to 20%", within(0.1..0.2, 1.0 - seven / three)),
    ]);
}

#[test]
fn a_leader_falls_once_a_sync_outlasts_the_timeout() {
    let question = ask("4-slow-disk", 20);
    let kept = [("10ms", 10.0), ("100ms", 100.0), ("500ms", 500.0), ("800ms", 800.0)];
    let write = |disk| question.figures(disk, "write").mean;
    question.bears_out(&[
        ("survives syncs of 800 ms", kept.iter().all(|(disk, _)| question.elections(disk) == 0.0)),
        ("may fall at 1.2 s", within(0.1..0.9, question.elections("1200ms"))),
        ("always falls at 2 s", question.elections("2s") == 1.0),
        (
            "every write takes as long as the leader's sync",
            kept.iter().all(|(disk, sync)| within(1.0..1.1, write(disk) / sync)),
        ),
        ("is worse for them than one that loses it", write("800ms") > write("2s")),
    ]);
}

#[test]
fn a_flapping_link_needs_pre_vote_and_check_quorum() {
    let question = ask("5-flapping-link", 60);
    let blocked = |values| {
        let group = question.group(values);
        group.share(group.counts.cannot_commit).unwrap()
    };
    let others = ["off off", "on off", "on on"];
    question.bears_out(&[
        (
            "Only the two together keep the leader in place",
            question.elections("on on") == 0.0 && question.elections("off on") > 1.0,
        ),
        // Each run cuts the link five times.
        ("most cuts bring an election", others[..2].iter().all(|it| question.elections(it) > 2.5)),
        ("Check-quorum alone is the worst", others.into_iter().all(|it| blocked(it) < 0.05)),
        ("about a quarter of the time", within(0.2..0.3, blocked("off on"))),
    ]);
}

#[test]
fn only_check_quorum_removes_a_leader_that_hears_nothing() {
    let question = ask("5b-one-way-link", 60);
    let both = |check_quorum| {
        ["off", "on"].map(|it| question.figures(&format!("{it} {check_quorum}"), "new-leader"))
    };
    question.bears_out(&[
        ("nobody replaces it", both("off").iter().all(|it| it.unfinished == 1.0)),
        (
            "after about three election timeouts, with or without pre-vote",
            both("on").iter().all(|it| within(2_500.0..3_500.0, it.median)),
        ),
    ]);
}

#[test]
fn the_leader_belongs_near_the_writers() {
    let question = ask("6a-leader-placement", 10);
    let places = ["east", "central", "west"];
    let write = |leader, from| question.figures(leader, &format!("write-from-{from}")).mean;
    // The time beyond the network's is spent on the disk.
    let takes = |leader, from, network: f64| within(1.0..5.0, write(leader, from) - network);
    let worst = places.map(|at| places.map(|from| write(at, from)).into_iter().fold(0.0, f64::max));
    question.bears_out(&[
        (
            "one round trip to the nearest follower",
            takes("east", "east", EAST_CENTRAL) && takes("west", "west", CENTRAL_WEST),
        ),
        (
            "a round trip to the leader as well",
            takes("east", "west", EAST_CENTRAL + EAST_WEST)
                && takes("west", "east", CENTRAL_WEST + EAST_WEST),
        ),
        ("the central one gives the shortest worst case", worst[1] < worst[0].min(worst[2])),
    ]);
}

#[test]
fn faster_reads_promise_less() {
    let question = ask("6b-reads", 5);
    let modes = |measure| ["index", "lease", "local"].map(|it| question.figures(it, measure).mean);
    let (at_leader, in_west) = (modes("read-at-leader"), modes("read-in-west"));
    question.bears_out(&[
        ("one round trip to the nearest follower", at_leader[0] == EAST_CENTRAL),
        ("a lease read none", at_leader[1] == 0.0),
        (
            "both add the round trip to the leader",
            in_west[..2] == [at_leader[0] + EAST_WEST, at_leader[1] + EAST_WEST],
        ),
        ("A local read is instant everywhere", at_leader[2] == 0.0 && in_west[2] == 0.0),
        ("about 35 ms after it was accepted", within(33.0..37.0, modes("west-lags")[2])),
    ]);
}
