//! The timeline's spells, against the true outages of real clusters and of the model.

use super::*;
use crate::support::{finished, parsed, raftlab};
use proptest::prelude::*;
use raftlab::report::{Spell, Timeline};
use serde_json::Value;
use std::ops::Range;

/// Each recorded outage, with how much of the time with a leader its logs must show, in percent.
pub(super) const OUTAGES: [(&str, i64); 7] = [
    ("all-cut-off", 90),
    ("all-frozen", 90),
    ("all-three-killed", 20),
    ("frozen-then-killed", 90),
    ("leader-and-follower-frozen", 90),
    ("leader-frozen", 90),
    ("leader-isolated", 90),
];

pub(super) fn logs(name: &str) -> Vec<File> {
    files_in(&format!("outages/{name}"), ".log")
}

fn truth(name: &str) -> Value {
    serde_json::from_str(&files_in(&format!("outages/{name}"), ".json")[0].text).unwrap()
}

fn millis(time: &str) -> i64 {
    time.parse::<jiff::Timestamp>().unwrap().as_millisecond()
}

/// The true outages, in milliseconds from the start of the timeline.
fn outages(truth: &Value, timeline: &Timeline) -> Vec<Range<i64>> {
    let at = |time: &Value| millis(time.as_str().unwrap()) - millis(&timeline.origin().unwrap());
    truth["outages"].as_array().unwrap().iter().map(|it| at(&it["from"])..at(&it["to"])).collect()
}

/// How much of this time the spells of one kind cover.
fn covered(timeline: &Timeline, time: &Range<i64>, is: impl Fn(&Spell) -> bool) -> i64 {
    let overlap = |it: &Spell| (it.to_ms.min(time.end) - it.from_ms.max(time.start)).max(0);
    timeline.spells.iter().filter(|spell| is(spell)).map(overlap).sum()
}

fn is_led(spell: &Spell) -> bool {
    spell.leader.is_some()
}

fn descriptions(timeline: &Timeline) -> Vec<String> {
    timeline.spells.iter().map(|spell| timeline.describe(spell)).collect()
}

/// The sets of logs to try: all of them, and then each set that lacks one.
fn selections(files: Vec<File>) -> Vec<Vec<File>> {
    let without = |left: usize| [&files[..left], &files[left + 1..]].concat();
    [files.clone()].into_iter().chain((0..files.len()).map(without)).collect()
}

#[test]
fn no_leader_is_claimed_in_a_true_outage_even_without_one_log() {
    for (name, _) in OUTAGES {
        let truth = truth(name);
        let allowed = (2 * truth["election_timeout_ms"].as_i64().unwrap_or(1000)).max(3000);
        for (index, files) in selections(logs(name)).iter().enumerate() {
            let timeline = read(files).timeline();
            for outage in outages(&truth, &timeline) {
                let claimed = covered(&timeline, &outage, is_led);
                assert!(claimed <= allowed, "{name}, selection {index}: {:#?}", timeline.spells);
            }
            assert!(timeline.warnings.len() == index.min(1), "{name}: {:?}", timeline.warnings);
        }
    }
}

#[test]
fn each_term_has_its_leader_and_a_quiet_lead_is_shown_as_led() {
    for (name, percent) in OUTAGES {
        let (truth, timeline) = (truth(name), read(&logs(name)).timeline());
        for (term, leader) in truth["terms"].as_object().unwrap() {
            let id = &timeline.terms.iter().find(|it| it.term.to_string() == *term).unwrap().leader;
            let member = timeline.members.iter().find(|it| Some(&it.id) == id.as_ref()).unwrap();
            assert_eq!(member.label(), leader, "{name}, term {term}");
        }
        let first = timeline.spells.iter().find(|spell| is_led(spell)).unwrap().from_ms;
        let outside_outages = |is: fn(&Spell) -> bool| {
            let outages = outages(&truth, &timeline);
            let lost: i64 = outages.iter().map(|outage| covered(&timeline, outage, is)).sum();
            covered(&timeline, &(first..i64::MAX), is) - lost
        };
        let (shown, led) = (outside_outages(is_led), outside_outages(|_| true));
        assert!(100 * shown >= percent * led, "{name}: {shown} of {led} ms");
        let denied = outside_outages(|spell| spell.known && !is_led(spell));
        assert!(denied < 2000, "{name}: {denied} ms");
    }
}

#[test]
fn the_spells_reach_from_the_first_line_of_any_log_to_the_last() {
    let files = logs("leader-isolated");
    let lines = files.iter().flat_map(|file| file.text.lines());
    let stamp = |line| Some(millis(serde_json::from_str::<Value>(line).ok()?["ts"].as_str()?));
    let times: Vec<i64> = lines.filter_map(stamp).collect();
    let timeline = read(&files).timeline();
    let (origin, spells) = (millis(&timeline.origin().unwrap()), &timeline.spells);
    assert_eq!((Some(&origin), spells[0].from_ms), (times.iter().min(), 0));
    assert_eq!(Some(&(origin + spells[spells.len() - 1].to_ms)), times.iter().max());
    assert!(spells.windows(2).all(|pair| pair[0].to_ms == pair[1].from_ms));
}

#[test]
fn after_a_power_cut_it_is_unknown_who_led_until_the_restart() {
    let answer =
        raftlab(&["timeline", "--json", "tests/report/outages/all-three-killed"], "").json();
    let spells = answer["spells"].as_array().unwrap();
    let kinds: Vec<_> =
        spells.iter().map(|it| (it["leader"].is_string(), it["known"] == true)).collect();
    assert_eq!(kinds, [(false, true), (true, true), (false, false), (false, true), (true, true)]);
    let restart = answer["events"]
        .as_array()
        .unwrap()
        .iter()
        .find(|event| event["text"].as_str().unwrap().ends_with("restarts"));
    let late = restart.unwrap()["at_ms"].as_i64().unwrap() - spells[2]["to_ms"].as_i64().unwrap();
    assert!(late.abs() < 200, "{late}");
    assert!(answer["origin"].as_str().unwrap().starts_with("2026-12-29T00:59:"));
}

#[test]
fn a_leader_that_wakes_tells_for_how_long_nobody_led() {
    let timeline = read(&logs("all-frozen")).timeline();
    let outage = &outages(&truth("all-frozen"), &timeline)[0];
    let leaderless = covered(&timeline, outage, |spell| spell.known && !is_led(spell));
    assert!(leaderless > 30_000, "{:#?}", timeline.spells);
    assert!(timeline.moments.iter().any(|it| it.text.starts_with("infra0 has sent no heartbeat")));
}

/// Three excerpts that do not overlap, of which the leader's gives no ID.
const EXCERPTS: &str = "\
etcd --initial-cluster ash=http://10.4.0.1:2380,elm=http://10.4.0.2:2380,oak=http://10.4.0.3:2380

ash log

2017-03-02 09:14:00.100000 I | raft: 1a2b3c4d5e6f7081 became candidate at term 170
2017-03-02 09:14:00.100100 I | raft: 1a2b3c4d5e6f7081 [logterm: 8, index: 900] sent vote request to 2b3c4d5e6f708192 at term 170
2017-03-02 09:14:00.100200 I | raft: 1a2b3c4d5e6f7081 [logterm: 8, index: 900] sent vote request to 3c4d5e6f708192a3 at term 170

elm log

2017-03-02 08:00:00.500000 I | raft: raft.node: 2b3c4d5e6f708192 elected leader 3c4d5e6f708192a3 at term 8
2017-03-02 09:08:00.200000 I | etcdserver: saved snapshot at index 850

oak log

2017-03-02 09:09:50.300000 W | etcdserver: cannot get the version of member 2b3c4d5e6f708192 (Get http://10.4.0.2:2380/version: dial tcp 10.4.0.2:2380: getsockopt: connection refused)
2017-03-02 09:10:00.400000 N | osutil: received terminated signal, shutting down...
";

#[test]
fn the_text_ends_with_the_outages_and_the_last_state() {
    let text = raftlab(&["timeline", "-"], EXCERPTS).stdout;
    assert!(text.contains("oak leads term 8 for 1 h 9 min"), "{text}");
    let summary = "Summary:\n  \
        The logs begin at 2017-03-02T08:00:00.500Z. All times here are in UTC.\n  \
        There is no leader for 3 min 59 s, from 03-02 09:10:00.400.\n  \
        When the logs end, at 03-02 09:14:00.100, there is no leader.\n";
    assert!(text.ends_with(summary), "{text}");
    let text = raftlab(&["timeline", "tests/report/outages/all-three-killed"], "").stdout;
    assert!(text.contains("do not show whether anyone leads for 47.895 s"), "{text}");
}

#[test]
fn a_leader_that_is_named_only_as_it_is_lost_is_a_member() {
    let log = "\
2017-03-02 08:00:00.400000 I | raft: 2b3c4d5e6f708192 became follower at term 8
2017-03-02 08:00:00.400100 I | raft: raft.node: 2b3c4d5e6f708192 lost leader 1a2b3c4d5e6f7081 at term 8
2017-03-02 08:00:00.500000 I | raft: raft.node: 2b3c4d5e6f708192 elected leader 3c4d5e6f708192a3 at term 8
";
    let members = read_text(log).timeline().members;
    let ids: Vec<_> = members.iter().map(|member| &member.id[..4]).collect();
    assert_eq!(ids, ["2b3c", "3c4d", "1a2b"]);
}

#[test]
fn a_lead_ends_at_the_signal_though_the_leaders_log_never_gives_its_id() {
    let timeline = read_text(EXCERPTS).timeline();
    assert_eq!(timeline.warnings, []);
    assert_eq!(descriptions(&timeline), ["oak leads term 8", "no leader"]);
    let outage = &timeline.spells[1];
    assert_eq!(timeline.clock(outage.from_ms).unwrap(), "03-02 09:10:00.400");
    assert_eq!(timeline.clock(outage.to_ms).unwrap(), "03-02 09:14:00.100");
}

#[test]
fn logs_that_begin_in_mid_run_show_the_leader_that_they_lose() {
    let files = logs("leader-isolated").into_iter().map(|file| {
        let is_early = |line: &&str| !line.contains("elected leader");
        let lines = file.text.lines().skip_while(is_early).skip(1);
        File { text: lines.flat_map(|line| [line, "\n"]).collect(), ..file }
    });
    let timeline = read(&files.collect::<Vec<_>>()).timeline();
    let led: Vec<String> =
        descriptions(&timeline).into_iter().filter(|it| it.contains("leads")).collect();
    assert_eq!(led, ["infra0 leads term 2", "infra1 leads term 3"]);
}

#[test]
fn a_log_that_is_cut_before_its_writer_wins_denies_no_lead() {
    let mut files = timeline::logs("leader-kill");
    let win = files[0].text.find("became leader at term 3").unwrap();
    let line = files[0].text[..win].rfind('\n').unwrap();
    files[0].text.truncate(line);
    let timeline = read(&files).timeline();
    let last = timeline.spells.iter().find(|spell| spell.leader.is_some_and(|it| it.1 == 3));
    assert!(last.unwrap().from_ms < 10_500, "{:#?}", timeline.spells);
}

#[test]
fn an_exit_without_a_time_takes_no_quiet_lead_away() {
    let mut files = timeline::logs("leader-kill");
    let whole = read(&files).timeline();
    let restart = files[2].text.rfind("etcd Version").unwrap();
    let line = files[2].text[..restart].rfind("\n2026").unwrap();
    files[2].text.insert_str(line, "\netcd exited with code 137");
    let timeline = read(&files).timeline();
    assert!(timeline.moments.iter().any(|moment| moment.text.ends_with("exits with code 137")));
    assert_eq!(covered(&timeline, &(0..9000), is_led), covered(&whole, &(0..9000), is_led));
}

/// A fault that strikes the leader and some of its followers, and how it is mended.
fn fault() -> impl Strategy<Value = String> {
    let kinds = [("crash", "start"), ("stop", "start"), ("pause", "resume"), ("isolate", "")];
    let victims = prop::sample::subsequence(vec!["a", "b", "c"], 1..=3);
    (prop::sample::select(kinds.to_vec()), victims, 1..15, 5..15).prop_map(
        |((strike, mend), victims, length, rest)| {
            let each = |verb| victims.iter().map(|it| format!("{verb} {it}\n")).collect::<String>();
            let mending = if mend.is_empty() { "heal\n".into() } else { each(mend) };
            format!("{}wait {length}s\n{mending}wait {rest}s\n", each(strike))
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 30, ..crate::generated::seeded(40) })]

    #[test]
    fn no_leader_is_claimed_while_the_model_takes_no_write(
        version in prop::sample::select(vec!["3.2", "3.4", "3.5", "3.6"]),
        seed in 1..1000_u32,
        faults in prop::collection::vec(fault(), 1..=2),
    ) {
        let scenario = format!(
            "raftlab 1\nseed {seed}\nset etcd {version}\ncluster a b c\nwait until settled\nwait 5s\n{}",
            faults.concat()
        );
        let run = finished(parsed(&scenario));
        let timeline = read(&trials::logs_of(&scenario)).timeline();
        let start = run.trace.log_lines[0].time.millis() as i64;
        let spans = &run.trace.outline.writable;
        prop_assert!(spans.iter().any(|span| span.value));
        let ends = spans.iter().skip(1).map(|next| next.start).chain([run.now()]);
        for (span, end) in spans.iter().zip(ends).filter(|(span, _)| !span.value) {
            let outage = span.start.millis() as i64 - start..end.millis() as i64 - start;
            let claimed = covered(&timeline, &outage, is_led);
            prop_assert!(claimed <= 3000, "{outage:?}\n{scenario}\n{:#?}", timeline.spells);
        }
        let named = timeline.terms.iter().filter(|term| term.leader.is_some()).count();
        prop_assert_eq!(named, run.trace.elections().len(), "{}", scenario);
    }
}
