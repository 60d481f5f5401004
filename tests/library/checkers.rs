use crate::generated::seeded;
use crate::support::{finished, parsed, raftlab, scenarios_in};
use proptest::prelude::*;
use raftlab::Outcome;
use raftlab::scenario::{Keyword, ViolationKind};
use std::collections::BTreeSet;
use std::io::Write;
use std::process::Stdio;

#[test]
fn each_checker_has_a_scenario_that_trips_it() {
    let runs = scenarios_in("tests/scenarios").into_iter().map(|(_, text)| finished(parsed(&text)));
    let tripped: BTreeSet<&str> =
        runs.flat_map(|run| run.checkers.violations).map(|found| found.kind.word()).collect();
    assert_eq!(tripped, ViolationKind::ALL.iter().map(|kind| kind.word()).collect());
}

/// The outcome of a scenario, which must run to its last line.
fn outcome(lines: &str) -> Outcome {
    let mut run = finished(parsed(&format!("raftlab 1\n{lines}")));
    assert!(run.ending.as_ref().unwrap().reached_last_line(), "{:?}", run.ending);
    Outcome::of(&mut run).unwrap()
}

fn assert_holds(lines: &str) {
    let Outcome { violations, not_judged, .. } = outcome(lines);
    assert_eq!((violations, not_judged), (vec![], vec![]), "{lines}");
}

fn assert_misread(lines: &str, blamed: &str) {
    let Outcome { violations, not_judged, .. } = outcome(lines);
    let [only] = &violations[..] else { panic!("{violations:?}") };
    assert!(only.kind == "linearizability" && only.message.contains(blamed), "{only:?}");
    assert_eq!(not_judged, []);
}

fn assert_not_judged(lines: &str, reason: &str) -> Vec<String> {
    let Outcome { ok, violations, not_judged, .. } = outcome(lines);
    assert!(ok && violations.is_empty(), "{violations:?}");
    let skipped = not_judged.iter().filter(|skip| skip.reason.contains(reason));
    let kinds: Vec<String> = skipped.map(|skip| skip.kind.clone()).collect();
    assert!(kinds.contains(&"linearizability".to_owned()), "{not_judged:?}");
    kinds
}

#[test]
fn a_term_that_was_led_only_in_memory_is_free_for_another_leader() {
    assert_holds(
        "cluster 2\nremove n1\ncrash n1\nwait until leader\nexpect n2 term == 2\ncrash n2\n\
         start n1\nstart n2\nwait until leader\nexpect n1 is leader\nexpect n1 term == 2",
    );
}

#[test]
fn a_term_counts_as_led_once_its_leader_has_told_anybody() {
    let lines = |mistake: &str| {
        format!(
            "cluster 2\nset timers manual\nset pre-vote off\nset check-quorum off\n{mistake}\n\
             campaign n1\nadd n3 learner\nwait until settled\ndisk n2 latency 100ms\n\
             hold from n1 to n2 type MsgHeartbeat\nremove n1\ncrash n1\nwait until n2 applied == 3\n\
             campaign n2\nexpect n2 is leader\ncrash n2\ndisk n2 latency 1ms\ndrop all\nstart n1\n\
             start n2\ncampaign n1\nwait until n1 is leader\nexpect n1 term == 2"
        )
    };
    assert_holds(&lines(""));
    assert_eq!(
        outcome(&lines("set mistake lead-before-sync")).violations[0].kind,
        "election-safety"
    );
}

const ETCD: &str = "set etcd 3.4\ncluster a b c\nwait until settled\nwait 6s";
const CTL: &str = "a$ etcdctl --endpoints @a.client";
/// The old leader's clock all but stops, so its lease outlasts the election of another.
const DEPOSED: &str = "let old = @leader\nclock @old rate 0.01\nisolate @old\n\
                       wait until @leader != @old\nlet new = @leader\nwait 1s";
const AT_OLD: &str = "@old$ etcdctl --endpoints @old.client";
const AT_NEW: &str = "@new$ etcdctl --endpoints @new.client";

#[test]
fn a_key_is_still_judged_after_it_was_deleted() {
    let stale = "let f = @follower1\nisolate @f\nput x 2\nget x local via @f";
    assert_misread(
        &format!("{ETCD}\nput x 0\n{CTL} del x\nput x 1\nwait until settled\n{stale}"),
        "x=2 ok",
    );
}

#[test]
fn a_deleted_value_must_not_be_read_again() {
    for range in ["x1", "x --prefix", "w y"] {
        let lines = format!(
            "{ETCD}\nput x1 1\nwait until settled\nlet f = @follower1\nisolate @f\n\
             @leader$ etcdctl --endpoints @leader.client del {range}\nget x1\nexpect no value"
        );
        assert_holds(&lines);
        assert_misread(&format!("{lines}\nget x1 local via @f"), "removed x1=1");
    }
}

#[test]
fn a_read_of_a_range_is_judged_on_each_of_its_keys() {
    let start = format!("set reads lease\n{ETCD}\nput k1 1\nput k2 1\n{DEPOSED}");
    for range in ["k --prefix", "k l"] {
        for (write, blamed) in
            [("put k2 2", "→ k2=1"), ("put k3 1", "→ no k3"), ("del k1", "→ k1=1")]
        {
            assert_holds(&format!("{start}\n{AT_NEW} {write}\n{AT_NEW} get {range}"));
            assert_misread(&format!("{start}\n{AT_NEW} {write}\n{AT_OLD} get {range}"), blamed);
        }
    }
    assert_not_judged(
        &format!("{start}\n{AT_NEW} put z 1\n{AT_OLD} get k --prefix"),
        "one instant",
    );
}

#[test]
fn a_delete_that_timed_out_may_take_a_key_that_is_written_later() {
    assert_holds(&format!(
        "{ETCD}\nhold type MsgPropose\n@follower1$ etcdctl --endpoints @follower1.client del k --prefix\n\
         expect exit 1\nput k1 1\nget k1\nexpect value 1\nrelease\nwait 1s\nget k1\nexpect no value"
    ));
}

#[test]
fn a_delete_that_the_network_repeats_is_not_judged() {
    let lines = format!(
        "{ETCD}\nhold type MsgPropose\n@follower1$ etcdctl --endpoints @follower1.client del k\n\
         duplicate type MsgPropose\nput k 1\ndeliver nth 1\nwait 1s\nget k\nexpect no value\n\
         put k 2\nrelease\nwait 1s\nget k\nexpect no value"
    );
    assert_not_judged(&lines, "carried it out twice");
}

fn etcd_line() -> impl Strategy<Value = String> {
    let lines = "CTL del k1|CTL del k --prefix|CTL del k2 l|CTL get k --prefix|CTL get a z|CTL get k1|\
                 CTL put k2 V|put k1 V via N &|put k2 V via N &|put kV 1 &|get k1 via N &|get k2 via N &|\
                 wait 10ms|wait 2s|isolate N|heal|crash N|start N|pause N|resume N|disk N latency 300ms|\
                 apply N latency 100ms|hold type MsgPropose|release";
    let (line, host) = (lines.split('|').collect::<Vec<_>>(), &["a", "b", "c"][..]);
    (prop::sample::select(line), prop::sample::select(host), 1..4_u8).prop_map(
        |(line, host, value)| {
            let etcdctl = format!("{host}$ ETCDCTL_API=3 etcdctl --endpoints @{host}.client");
            line.replace('N', host).replace('V', &value.to_string()).replace("CTL", &etcdctl)
        },
    )
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn a_correct_etcd_holds_through_any_deletes_and_reads_of_ranges(
        version in prop::sample::select(&["3.0", "3.2", "3.5"][..]),
        lines in prop::collection::vec(etcd_line(), 10..60),
    ) {
        assert_holds(&format!("set etcd {version}\ncluster a b c\n{}", lines.join("\n")));
    }
}

#[test]
fn deletes_and_reads_of_ranges_leave_the_digest_as_it_was_released() {
    let calls =
        "del a\nCTL put k1 v\nCTL get k --prefix\nput k2 2\nCTL del k --prefix\nget k1\nput a 1";
    let lines = format!("{ETCD}\n{CTL} {}", calls.replace("CTL", CTL));
    assert_eq!(outcome(&lines).digest, "52deeb0d13a5dedc");
}

#[test]
fn a_history_that_outlasts_the_budget_is_not_judged() {
    // Each stale read needs a lost write of its own, and there is one too few.
    let (lost, stale) =
        ("put x 1 via n1 &\n".repeat(20), "put x 2 via n2\nget x local via n1\n".repeat(21));
    let start = "cluster 3\ncampaign n1\nput x 1\nwait until settled\nisolate n1";
    assert_not_judged(
        &format!("{start}\n{lost}wait until @leader != n1\nwait 1s\n{stale}"),
        "steps",
    );
}

#[test]
fn requests_that_the_checker_does_not_follow_are_listed() {
    let v2 = "a$ ETCDCTL_API=2 etcdctl --endpoints @a.client";
    assert_not_judged(&format!("{ETCD}\n{CTL} get k --consistency=s"), "--consistency=s");
    assert_not_judged(
        &format!("{}\n{v2} set k v\nexpect exit 0", ETCD.replace("3.4", "3.2")),
        "v2 API",
    );
}

const LONE_ETCD: &str = "a$ etcd --name a --initial-advertise-peer-urls @a.peer --listen-peer-urls \
                         @a.peer --advertise-client-urls @a.client --listen-client-urls @a.client \
                         --initial-cluster a=@a.peer";

#[test]
fn no_checker_judges_across_a_rebuild() {
    let lost = format!(
        "{ETCD}\nput x 1\n{CTL} snapshot save db\nwait 1s\nisolate a\nwait 3s\nput x 2\ncrash a\ncrash b\ncrash c"
    );
    let restore = "a$ etcdctl snapshot restore db --name a --data-dir new \
                   --initial-advertise-peer-urls @a.peer --initial-cluster a=@a.peer";
    for (rebuild, how) in [
        (format!("{LONE_ETCD} --force-new-cluster"), "--force-new-cluster"),
        (format!("{restore}\n{LONE_ETCD} --data-dir new"), "snapshot restore"),
    ] {
        let lines = format!("{lost}\n{rebuild}\nwait until settled\nget x\nexpect value 1");
        assert_eq!(assert_not_judged(&lines, how).len(), ViolationKind::ALL.len());
    }
    assert_holds(&format!("{lost}\n{restore}"));
}

#[test]
fn a_write_that_times_out_at_a_rebuilt_member_may_still_be_read_in_the_old_cluster() {
    let lines = format!(
        "{ETCD}\ntransfer b\nwait until b is leader\nwait until settled\nhold to a\nput x 1 via a &\n\
         wait 100ms\ncrash a\nisolate a\n{LONE_ETCD} --force-new-cluster\nawait\nexpect timed-out\n\
         get x via b\nexpect value 1"
    );
    assert_not_judged(&lines, "--force-new-cluster");
}

#[test]
fn a_cluster_that_is_founded_again_is_not_judged_against_the_old_one() {
    let lines =
        "set etcd 3.4\ncluster a\nput x 1\ncrash a\nwipe a\nstart a\nget x\nexpect no value";
    assert_not_judged(lines, "more than one cluster");
}

#[test]
fn the_summary_and_the_json_say_what_was_not_judged() {
    let text = format!("raftlab 1\n{ETCD}\n{CTL} get k --consistency=s");
    let json = raftlab(&["run", "-", "--json"], &text).json();
    assert_eq!(json["not_judged"][0]["kind"], "linearizability");
    let summary = raftlab(&["run", "-"], &text).stdout;
    let reason = json["not_judged"][0]["reason"].as_str().unwrap();
    assert!(summary.contains(&format!("Not judged:\n  linearizability: {reason}")), "{summary}");
    assert!(summary.lines().last().unwrap().contains("not all was judged"), "{summary}");

    let searched = raftlab(&["search", "-", "--json", "--runs", "2"], &text).json();
    assert_eq!(searched["not_judged"], json["not_judged"]);
    let report = raftlab(&["search", "-", "--runs", "2"], &text).stdout;
    assert!(report.contains(reason) && report.contains("Nothing found in what was judged"));

    for command in [&["run", "-", "--json"][..], &["search", "-", "--json", "--runs", "2"]] {
        let all_judged = raftlab(command, "raftlab 1\ncluster 3\nput x 1\nget x").json();
        assert_eq!(all_judged["not_judged"], serde_json::json!([]));
    }
}

#[test]
fn a_failing_run_whose_reader_has_gone_exits_as_it_would_have() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut run = std::process::Command::new(env!("CARGO_BIN_EXE_raftlab"));
    run.args(["run", "--why", "-"]).stdin(Stdio::piped());
    let mut child = run.stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"raftlab 1\ncluster 3\nexpect leader").unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn the_summary_lists_a_violation_that_an_expected_one_excuses() {
    let output = raftlab(&["run", "tests/scenarios/masked-violation.raft"], "");
    let (_, unexpected) = output.stdout.split_once("Violated, and not expected:\n").unwrap();
    assert!(unexpected.starts_with("  state-machine-safety at "), "{unexpected}");
    let last = unexpected.lines().last().unwrap();
    assert!(
        output.code == 0 && last.starts_with("ok ") && last.contains("1 violation not expected")
    );
}
