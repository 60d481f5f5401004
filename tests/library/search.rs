use crate::generated::seeded;
use crate::support::{finished, parsed, raftlab, scenarios_in};
use proptest::prelude::*;
use raftlab::search::{Cause, DEFAULT_RUNS, Finding, Goal, Ledger, Search, Shard, Summary, Totals};

const USUAL: &str = "crash,pause,network,disk,clock";

fn search(header: &str, faults: &str) -> Search {
    raftlab::search::search(parsed(&format!("raftlab 1\n{header}\n")), faults.parse().unwrap())
        .unwrap()
}

fn explored(search: &Search, runs: u64, shard: Shard) -> Summary {
    search.finish(Ledger::new(runs, shard, Goal::default()))
}

fn found(header: &str, faults: &str) -> Finding {
    let mut findings = explored(&search(header, faults), DEFAULT_RUNS, Shard::WHOLE).findings;
    findings.pop().unwrap_or_else(|| panic!("nothing found in {header}"))
}

fn goal(ignore: &str, keep_going: bool) -> Goal {
    Goal { ignore: raftlab::search::ignoring(ignore).unwrap(), keep_going }
}

fn assert_sound_but_for(ignore: &str, search: &Search, runs: u64) -> Summary {
    let summary = search.finish(Ledger::new(runs, Shard::WHOLE, goal(ignore, false)));
    if let Some(finding) = summary.findings.first() {
        panic!("{}\n{}", finding.message, finding.scenario);
    }
    assert_eq!((summary.totals.runs, summary.not_judged()), (runs, vec![]));
    summary
}

fn assert_sound(search: &Search, runs: u64) -> Totals {
    assert_sound_but_for("", search, runs).totals
}

/// Asserts that on each seed, a search from a bare cluster finds a short scenario that has this
/// cause and fails when it is run by itself.
fn assert_found(header: &str, faults: &str, seeds: u64, cause: &str) {
    for seed in 1..=seeds {
        let finding = found(&format!("seed {seed}\n{header}"), faults);
        let (text, recognised) = (&finding.scenario, finding.cause.as_ref());
        assert!(finding.statements <= 20 && !text.contains("expect"), "{text}");
        assert_eq!(finding.statements, parsed(text).steps.len());
        assert_eq!(recognised.map(|cause| cause.id.as_str()), Some(cause), "{text}");
        for text in [text, &raftlab::search::captioned(&finding)] {
            assert_eq!(raftlab::run(text).unwrap().failure.unwrap().message, finding.message);
        }
    }
}

#[test]
fn each_mistake_is_found_and_shrunk() {
    for mistake in ["forget-vote", "reply-before-sync", "apply-uncommitted", "late-snapshot-apply"]
    {
        assert_found(&format!("cluster 3\nset mistake {mistake}"), USUAL, 3, mistake);
    }
    let lone = "cluster 1\nset on-removal stop\nset mistake lead-before-sync";
    assert_found(lone, "crash,disk,membership", 3, "lead-before-sync");
}

#[test]
fn stale_local_and_lease_reads_are_found_and_shrunk() {
    assert_found("cluster 3\nset reads local", USUAL, 3, "local-read");
    assert_found("cluster 3\nset reads lease", USUAL, 3, "lease-read");
}

#[test]
fn the_panic_of_a_removed_leader_is_found_and_shrunk() {
    assert_found("cluster 3", "network,membership", 3, "removed-leader");
}

#[test]
fn the_stale_read_through_a_duplicated_request_is_found_and_shrunk() {
    assert_found("cluster 3", "network,duplicate", 1, "reused-read-context");
}

#[test]
fn the_stale_read_of_a_removed_leader_is_found_and_recognised() {
    let finding = found("cluster 2\ncampaign n1\nremove n1", "network");
    assert_eq!(finding.cause.unwrap().id, "removed-leader-reads", "{}", finding.scenario);
}

#[test]
fn the_harm_of_a_wiped_disk_is_found_and_shrunk() {
    assert_found("cluster 3", "crash,wipe", 2, "wiped-follower");
}

#[test]
fn a_cluster_that_stays_stuck_is_found() {
    let opening = "cluster 1\nset mistake keep-old-snapshot\nput x 0\nsnapshot n1\nadd n2 learner";
    let finding = found(opening, "pause");
    assert_eq!(finding.kind, "no-progress");
    assert_eq!(finding.cause.unwrap().id, "keep-old-snapshot");
    assert!(!raftlab::run(&finding.scenario).unwrap().ok);
}

#[test]
fn shrinking_drops_nodes_and_settings_that_play_no_part() {
    let finding = found("cluster 7\nset reads local\nset inflight 8", USUAL);
    let header = parsed(&finding.scenario).header;
    assert!(header.cluster.len() <= 3 && header.set.len() == 1, "{}", finding.scenario);
}

#[test]
fn shrinking_drops_learners_and_settings_of_single_nodes_that_play_no_part() {
    let header = "cluster 5 learner n6\nset reads local for n2 n5 n6\nset inflight 8 for n1";
    let finding = found(header, USUAL);
    let text = &finding.scenario;
    let header = parsed(text).header;
    assert!(header.nodes().count() <= 3, "{text}");
    assert!(matches!(&header.set_for[..], [line] if line.nodes.len() == 1), "{text}");
    assert!(finding.cause.is_some(), "{text}");
}

#[test]
fn a_finding_is_no_experiment_even_if_its_opening_is_one() {
    let opening = "cluster 3\nset reads local\nvary cluster 3 5\nseeds 9\nanswer \"Yes.\"\n\
                   measure write put x 1";
    let header = parsed(&found(opening, USUAL).scenario).header;
    assert_eq!((header.vary.len(), header.seeds, header.answer), (0, None, None));
}

#[test]
fn a_broken_always_is_a_finding_that_shrinking_keeps() {
    let finding = found("cluster 3\nwait until settled\nput x 0\nalways leader", "crash");
    let text = &finding.scenario;
    assert!(finding.kind == "always" && finding.statements <= 4, "{text}");
    assert!(finding.message.starts_with("`always leader` was broken at"), "{text}");
    assert_eq!(raftlab::run(text).unwrap().failure.unwrap().message, finding.message);
}

#[test]
fn a_violation_that_is_expected_beside_something_else_is_still_found() {
    let opening = "cluster 3\nwait until settled\nisolate n3\nput x 1\nget x local via n3\n\
                   expect violation linearizability and n3 is up";
    assert_eq!(found(opening, "pause").kind, "linearizability");
}

#[test]
fn a_stale_read_comes_with_the_calls_that_fit_no_order() {
    let calls = found("cluster 3\nset reads lease", USUAL).calls;
    let conflict: Vec<_> = calls.iter().filter(|call| call.conflicts).collect();
    let [.., write, read] = conflict[..] else { panic!("{calls:?}") };
    assert!(write.label.ends_with(" ok") && read.label.starts_with("get "), "{calls:?}");
    assert!(write.end.unwrap().rank < read.start.rank);
}

#[test]
fn correct_clusters_hold_through_every_hard_case() {
    for nodes in [3, 5] {
        let total = assert_sound(&search(&format!("cluster {nodes}"), USUAL), 500);
        let missed = total.labelled().into_iter().filter(|(count, _)| *count == 0);
        let missed: Vec<&str> = missed.map(|(_, label)| label).collect();
        assert_eq!(missed, ["joint configurations entered"]);
    }
}

#[test]
fn an_etcd_cluster_can_be_searched() {
    let total = assert_sound(&search("set etcd 3.4\ncluster 3\nwait until settled", USUAL), 25);
    assert!(total.reached.elections > 25 && total.reached.reads > 0);
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn random_faults_on_a_correct_cluster_break_no_invariant(
        seed: u32,
        nodes in 1..=7,
        [pre_vote, check_quorum, batching] in prop::array::uniform3(prop::sample::select(&["on", "off"][..])),
        inflight in prop::sample::select(&[1, 2, 256][..]),
        snapshot_count in prop::sample::select(&[1, 3, 10_000][..]),
    ) {
        let header = format!(
            "seed {seed}\ncluster {nodes}\nset pre-vote {pre_vote}\nset check-quorum {check_quorum}\n\
             set batching {batching}\nset inflight {inflight}\nset snapshot-count {snapshot_count}"
        );
        assert_sound(&search(&header, USUAL), 10);
    }
}

#[test]
fn each_run_is_an_ordinary_scenario() {
    let search = search("cluster 3", USUAL);
    let mut replayed = raftlab::trace::Tally::default();
    for number in 1..=30 {
        replayed.add(&finished(parsed(&search.scenario_of(number).to_string())).trace.tally);
    }
    assert_eq!(replayed, explored(&search, 30, Shard::WHOLE).totals.reached);
}

#[test]
fn shards_make_every_run_once_between_them() {
    let search = search("cluster 3", USUAL);
    let whole = explored(&search, 100, Shard::WHOLE).totals;
    for shards in [["1/3", "2/3", "3/3"], ["0/3", "1/3", "2/3"]] {
        let (mut runs, mut reached) = (0, raftlab::trace::Tally::default());
        for part in shards.map(|shard| explored(&search, 100, shard.parse().unwrap()).totals) {
            runs += part.runs;
            reached.add(&part.reached);
        }
        assert_eq!((runs, reached), (100, whole.reached));
    }
}

#[test]
fn the_order_in_which_workers_answer_changes_nothing() {
    let search = search("cluster 3\nset reads lease", "network,membership,wipe");
    for goal in
        [goal("", false), goal("lease-read,wiped-follower", false), goal("wiped-follower", true)]
    {
        let mut ledger = Ledger::new(150, Shard::WHOLE, goal);
        let in_order = search.finish(ledger.clone());
        while !ledger.is_done() {
            let tasks: Vec<_> = std::iter::from_fn(|| ledger.next_task()).collect();
            tasks.into_iter().rev().for_each(|task| ledger.record(search.perform(task)));
        }
        assert!(!in_order.findings.is_empty());
        assert_eq!(*ledger.summary(), in_order);
    }
}

#[test]
fn each_cause_that_has_a_card_is_recognised_in_it() {
    let gallery = scenarios_in("public/scenarios/library");
    for Cause { id, gallery: file, .. } in raftlab::search::causes() {
        let Some(file) = file else { continue };
        let (_, text) =
            gallery.iter().find(|(path, _)| path.file_stem().unwrap() == &*file).unwrap();
        let unexpected = text.replace("is panicked", "is down");
        let named = raftlab::search::search(parsed(&unexpected), USUAL.parse().unwrap())
            .unwrap()
            .own_finding();
        // `keep-old-snapshot` only gets the cluster stuck, and violates no property.
        assert_eq!(named, (id != "keep-old-snapshot").then_some(id));
    }
}

#[test]
fn the_stale_read_of_a_demoted_leader_is_found_and_recognised() {
    let finding = found("cluster 2\ncampaign n1\nadd n1 learner", "network");
    assert_eq!(finding.cause.unwrap().id, "demoted-leader-reads", "{}", finding.scenario);
}

#[test]
fn a_finding_is_ignored_by_any_name_that_a_result_shows() {
    let names = |list: &str| raftlab::search::ignoring(list).unwrap().names().join(" ");
    for written in [
        "removed-leader",
        " Removed-Leader, 3",
        "03-removed-leader",
        "`03-removed-leader.raft`",
        "public/scenarios/library/03-removed-leader.raft.",
        "http://127.0.0.1:8080/#open=library/03-removed-leader",
    ] {
        assert_eq!(names(written), "removed-leader");
    }
    assert_eq!(
        names("A node panics,durability is violated,no-progress"),
        "panic durability no-progress"
    );
    assert_eq!(
        names("04-snapshot-lacks-member,panic:raft.rs:12"),
        "keep-old-snapshot panic:raft.rs:12"
    );
    for unknown in ["removed", "12-removed-leader", "0", "panic:", "panic:$(id)"] {
        assert!(raftlab::search::ignoring(unknown).is_err(), "{unknown}");
    }
}

#[test]
fn ignoring_one_cause_does_not_hide_another_of_the_same_kind() {
    let search = search("cluster 2\nset reads lease\ncampaign n1", "network,membership");
    let mut ignored = vec!["panic".to_owned(), "no-progress".to_owned()];
    for _ in 0..2 {
        let summary =
            search.finish(Ledger::new(DEFAULT_RUNS, Shard::WHOLE, goal(&ignored.join(","), false)));
        assert_eq!(summary.findings[0].kind, "linearizability");
        ignored.push(summary.findings[0].ignore.clone());
    }
    ignored[2..].sort();
    assert_eq!(ignored[2..], ["lease-read", "removed-leader-reads"]);
}

#[test]
fn stopping_removed_nodes_gets_a_search_past_the_removed_leader() {
    let faults = "crash,network,membership";
    let ignoring = assert_sound_but_for("removed-leader", &search("cluster 3", faults), 300);
    assert!(ignoring.ignored[0].runs > 0);
    let totals = assert_sound(&search("cluster 3\nset on-removal stop", faults), 300);
    assert!(totals.reached.joint_configurations > 0);
}

#[test]
fn small_clusters_whose_members_change_break_no_invariant() {
    for nodes in [1, 2] {
        let search =
            search(&format!("cluster {nodes}\nset on-removal stop"), "crash,disk,membership");
        assert_sound_but_for("become-leader-panic", &search, 1_000);
    }
    let known = "removed-leader,removed-leader-reads,become-leader-panic";
    assert_sound_but_for(
        known,
        &search("cluster 2\nset disk-latency 300ms", "crash,disk,membership"),
        3_000,
    );
}

#[test]
fn an_etcd_member_that_a_run_has_added_is_started_in_the_end() {
    assert_sound(&search("set etcd 3.5\ncluster a", "crash,membership"), 60);
}

#[test]
fn a_long_opening_that_plays_no_part_is_shrunk_away() {
    let puts: String = (0..500).map(|number| format!("put k{number} {number}\n")).collect();
    for (opening, faults) in [
        (format!("cluster 3\nset reads lease\n{puts}{puts}"), USUAL),
        (format!("cluster 2\ncampaign n1\n{puts}add n1 learner\n{puts}"), "network"),
    ] {
        let finding = found(&opening, faults);
        assert!(finding.statements_before > 1_000 && finding.statements <= 20, "{finding:?}");
    }
}

const FORGETFUL: &str = "raftlab 1\ncluster 3\nset mistake forget-vote\n";

#[test]
fn the_number_of_threads_changes_nothing() {
    let [one, five] =
        ["1", "5"].map(|jobs| raftlab(&["search", "-", "--json", "--jobs", jobs], FORGETFUL));
    assert_eq!((one.code, &one.json()["found"]["kind"]), (1, &"election-safety".into()));
    assert_eq!(one.stdout, five.stdout);
}

#[test]
fn far_more_threads_than_memory_allows_may_be_asked_for() {
    let capped = "ulimit -v 1048576; printf 'raftlab 1\\ncluster 3' | \"$0\" search - --runs 100 --jobs 1024";
    let shell = std::process::Command::new("sh")
        .args(["-c", capped, env!("CARGO_BIN_EXE_raftlab")])
        .output()
        .unwrap();
    assert_eq!(shell.status.code(), Some(0), "{shell:?}");
}

#[test]
fn keeping_going_reports_each_distinct_finding_once() {
    let options = ["search", "-", "--json", "--runs", "200", "--faults", "network,membership"];
    let searched = |more: &[&str]| {
        raftlab(&[&options, more].concat(), "raftlab 1\ncluster 3\nset reads lease")
    };
    let all = searched(&["--keep-going"]);
    assert_eq!(all.stdout, searched(&["--keep-going", "--jobs", "1"]).stdout);
    let json = all.json();
    assert_eq!((all.code, &json["runs"], &json["found"]), (1, &200.into(), &json["findings"][0]));
    let findings = json["findings"].as_array().unwrap();
    let mut names: Vec<&str> = findings.iter().map(|it| it["ignore"].as_str().unwrap()).collect();
    for finding in findings {
        let failure = raftlab::run(finding["scenario"].as_str().unwrap()).unwrap().failure.unwrap();
        assert!(finding["message"] == failure.message && finding["statements"].as_u64() < Some(20));
    }

    let second = searched(&["--ignore", names[0]]).json();
    assert_eq!(second["found"]["scenario"], findings[1]["scenario"]);
    let none = searched(&["--ignore", names[0], "--ignore", &names[1..].join(",")]);
    assert_eq!((none.code, &none.json()["findings"]), (0, &serde_json::json!([])));
    assert_eq!(none.json()["ignored"][0]["runs"], findings[0]["runs"]);
    names.sort_unstable();
    assert_eq!(names, ["lease-read", "removed-leader"]);
}

#[test]
fn a_file_that_a_search_wrote_can_be_ignored_and_is_not_overwritten() {
    let out = format!("{}/ignored.raft", env!("CARGO_TARGET_TMPDIR"));
    let first = raftlab(&["search", "-", "--out", &out], FORGETFUL);
    assert!(first.stdout.contains("add --ignore forget-vote"), "{}", first.stdout);
    let next = raftlab(&["search", "-", "--runs", "200", "--ignore", &out], FORGETFUL);
    assert!(
        next.code == 0 && next.stdout.contains("Ignored:\n  forget-vote, in "),
        "{}",
        next.stdout
    );
    assert_eq!(raftlab(&["search", "-", "--ignore", &out, "--out", &out], FORGETFUL).code, 2);

    let blocked = raftlab(&["search", &out, "--runs", "5", "--ignore", &out, "--json"], "").json();
    assert!(blocked["not_judged"][0]["reason"].as_str().unwrap().starts_with("Every run"));
}

#[test]
fn run_fails_on_the_file_that_search_writes() {
    let out = format!("{}/found.raft", env!("CARGO_TARGET_TMPDIR"));
    let _ = std::fs::remove_file(&out);
    let searched = raftlab(&["search", "-", "--out", &out], FORGETFUL);
    assert!(searched.stdout.contains("deliberate mistake forget-vote"), "{}", searched.stdout);
    let run = raftlab(&["run", &out, "--json"], "");
    assert_eq!((run.code, &run.json()["violations"][0]["kind"]), (1, &"election-safety".into()));
}

#[test]
fn finding_nothing_is_success() {
    let output = raftlab(&["search", "-", "--runs", "30", "--json"], "raftlab 1\ncluster 3\n");
    assert_eq!((output.code, &output.json()["runs"]), (0, &30.into()));
    assert!(output.json()["found"].is_null());
}

#[test]
fn a_violation_that_the_scenario_expects_is_found_all_the_same() {
    let output = raftlab(&["search", "tests/scenarios/mistake-forget-vote.raft", "--json"], "");
    assert_eq!((output.code, &output.json()["runs"]), (1, &1.into()));
}

#[test]
fn a_panic_that_the_scenario_excuses_is_listed_as_not_judged() {
    let wiped = "cluster 3\ncampaign n1\nput x 1\nwait until settled\ncrash n3\nwipe n3\nstart n3";
    let search = search(&format!("{wiped}\nwait until n3 is panicked"), "pause");
    assert_eq!(explored(&search, 20, Shard::WHOLE).not_judged()[0].kind, "panic");
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let cases: [(&[&str], &str, &str); 8] = [
        (&["--runs", "2", "--shard", "5/8"], FORGETFUL, "would make no run"),
        (&["--ignore", "panic,removed-leeder"], FORGETFUL, "`removed-leeder` names no finding"),
        (&["--ignore", "tests/scenarios/fast-clock.raft"], FORGETFUL, "ends in no violation"),
        (&["--faults", "crash,meteor"], FORGETFUL, "`meteor` is no fault"),
        (&["--shard", "4/3"], FORGETFUL, "I at most N"),
        (&["--runs", "0"], FORGETFUL, "--runs"),
        (&["--out", "no/such/folder.raft"], FORGETFUL, "its folder does not exist"),
        (&[], "raftlab 1\ncluster 3\nexpect leader\n", "line 3"),
    ];
    for (options, text, cause) in cases {
        let output = raftlab(&[&["search", "-"], options].concat(), text);
        assert!(output.code == 2 && output.stderr.contains(cause), "{}", output.stderr);
    }
}
