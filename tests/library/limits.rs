use crate::support::{finished, parsed};
use raftlab::run::Run;
use raftlab::scenario::link::Link;
use raftlab::scenario::{Time, ViolationKind};
use std::io::Write;
use std::process::{Command, Output, Stdio};

/// `raftlab run`, which aborts if it takes more memory than this.
fn capped_run(input: &str, megabytes: u32) -> Output {
    let capped = format!("ulimit -v {} 2>/dev/null; exec \"$0\" run -", megabytes << 10);
    let mut child = (Command::new("sh").args(["-c", &capped, env!("CARGO_BIN_EXE_raftlab")]))
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    child.wait_with_output().unwrap()
}

/// What `raftlab run` says as it exits with 2.
fn refusal(input: &str) -> String {
    let output = capped_run(input, 1_024);
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(2), "{message}");
    message
}

fn assert_refused(lines: &str, reason: &str) {
    let message = refusal(&format!("raftlab 1\n{lines}"));
    assert!(message.contains(reason), "no “{reason}” in {message}");
}

fn numbered(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

#[test]
fn what_people_really_bring_is_within_the_limits() {
    let megabyte = numbered(70_000, |number| format!("put key{number} {number}"));
    assert!(megabyte.len() > 1 << 20);
    for lines in [
        "cluster 25\nwait 24h",
        "cluster 5\nload 10/s\nwait 24h",
        "cluster 5\nload 10000/s\nwait 2m",
        &format!("cluster 5\n{megabyte}"),
    ] {
        parsed(&format!("raftlab 1\n{lines}"));
    }
}

#[test]
fn a_senseless_value_is_refused_with_its_line() {
    for line in [
        "set heartbeat 0ms",
        "set loss 200%",
        "set latency 9ms..1ms",
        "set election-timeout 0s",
        "set inflight 0",
        "clock n1 rate 1e300",
        "clock n1 rate 0",
        "load 1e9/s",
        "load 100001/s",
        "wait 99999999999999999999999999999999999999999h",
    ] {
        assert_refused(&format!("cluster 3\n{line}"), "line 3");
    }
}

#[test]
fn what_can_be_foreseen_is_refused_before_it_runs() {
    assert_refused("cluster 65", "from 1 to 64");
    assert_refused("cluster 3\nwait 48h\nwait 1s", "limit of 48h");
    assert_refused("cluster 3\nload 10000/s\nwait 1h", "client calls");
    assert_refused("cluster 64\nwait 24h", "steps of work");
    assert_refused("cluster 25\nset duplication 100%\nwait 24h", "steps of work");
    let hasty = "set etcd 3.4\nhost a\na$ etcd --heartbeat-interval 1 --election-timeout 5";
    assert_refused(&format!("{hasty}\nwait 48h"), "steps of work");
    assert_refused(&"# padding\n".repeat(1 << 20), "larger than the limit");
    let text = " ".repeat(3 << 20);
    let bomb = Link { text, playhead: Time::ZERO, digest: String::new() }.fragment();
    assert!(refusal(&bomb).contains("unpacks to more than"));
}

#[test]
fn a_run_that_piles_things_up_is_stopped_within_a_gigabyte() {
    let doubling = "duplicate all\n".repeat(60);
    assert_refused(&format!("cluster 5\nhold all\nwait 3s\n{doubling}"), "waiting at once");
    let holds = numbered(5_000, |number| format!("hold nth {}", number + 1));
    assert_refused(&format!("cluster 3\n{holds}"), "holds at once");

    let log = " 1".repeat(20_000);
    let behind = format!("cluster 3\npreload n1 term 1 log{log}\nhold type MsgAppend\ncampaign n1");
    let probing = "wait 1s\ndeliver all\nwait 1s";
    assert_refused(&format!("{behind}\n{probing}\n{doubling}"), "steps of work");

    let etcdctl = "a$ etcdctl --endpoints @a.client";
    let put = format!(
        "set etcd 3.4\ncluster a\nwait until settled\n{etcdctl} put k {}",
        "v".repeat(1 << 20)
    );
    let saves = numbered(2_000, |number| format!("{etcdctl} snapshot save {number}"));
    assert_refused(&format!("{put}\n{saves}"), "MB of logs, messages");
}

#[test]
fn a_burst_of_reads_and_writes_does_not_take_memory_by_its_square() {
    let pairs = numbered(2_000, |number| format!("put x {number} &\nget x &"));
    let text = format!("raftlab 1\ncluster 3\nwait until settled\n{pairs}wait 5s");
    let output = capped_run(&text, 256);
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn deletes_and_reads_of_ranges_are_judged_up_to_a_limit() {
    let (puts, etcdctl) =
        (numbered(2_000, |key| format!("put k{key} 1")), "a$ etcdctl --endpoints @a.client");
    let deletes = format!("{etcdctl} del k --prefix\n");
    for (count, skipped) in [(400, 0), (600, 1)] {
        let text = format!("raftlab 1\nset etcd 3.4\ncluster a\n{puts}{}", deletes.repeat(count));
        let outcome = raftlab::run(&text).unwrap();
        assert_eq!((outcome.ok, outcome.not_judged.len()), (true, skipped));
    }
}

#[test]
fn a_huge_command_that_is_started_again_and_again_is_stopped_within_a_gigabyte() {
    let (name, restarts) = ("x".repeat(1 << 20), "wait 10ms\ncrash a\nstart a\n".repeat(1_100));
    let lines = format!("set etcd 3.4\nhost a\na$ etcd --name {name}\n{restarts}");
    assert_refused(&lines, "MB of logs, messages");
}

#[test]
fn heavy_steps_count_as_several_so_that_a_page_can_draw_between_them() {
    let (log, restarts) = (" 1".repeat(20_000), "crash n1\nstart n1\n".repeat(100));
    let mut run = raftlab::run::start(parsed(&format!(
        "raftlab 1\ncluster 1\npreload n1 term 1 log{log}\n{restarts}"
    )));
    for _ in 0..10 {
        run.advance(1_000);
    }
    assert!((2..30).contains(&run.marks.len()), "{}", run.marks.len());
}

#[test]
fn a_story_that_quotes_a_huge_value_again_and_again_ends() {
    let gets = "get k\n".repeat(400);
    let run =
        finished(parsed(&format!("raftlab 1\ncluster 1\nput k {}\n{gets}", "v".repeat(1 << 20))));
    let told: usize = run.story.lines.iter().map(|line| line.text.len() + line.why.len()).sum();
    assert!(told < 2 * raftlab::limits::STORY_QUOTED_BYTES, "{told}");
}

#[test]
fn the_first_read_after_a_long_load_is_judged_without_most_of_that_load() {
    let load = "raftlab 1\ncluster 3\nwait until settled\nput load 0\nwait 1s\nlet old = @follower1\n\
                isolate @old\nload 10000/s\nwait 5s\nload off";
    let honest = finished(parsed(&format!("{load}\nget load\nexpect ok")));
    assert_eq!(honest.ending.unwrap().failure, None);
    assert!(honest.checkers.judged_calls() < 25_000);
    let stale = finished(parsed(&format!("{load}\nget load via @old local")));
    assert_eq!(stale.checkers.violations[0].kind, ViolationKind::Linearizability);
}

#[test]
fn the_history_around_the_focus_outlives_any_budget() {
    let scenario = parsed("raftlab 1\ncluster 5\nload 100/s\nwait 60s");
    let whole = finished(scenario.clone());
    let mut run = raftlab::run::start(scenario);
    run.trace.keep_history(1, Some(Time::from_secs(20)));
    run.finish();
    let at = |run: &Run, seconds| {
        let mut view = raftlab::trace::View::default();
        view.seek_time(&run.trace, Time::from_secs(seconds));
        (!view.is_in_dropped_history(&run.trace)).then_some(view.state)
    };
    assert!(at(&run, 20).is_some() && at(&run, 20) == at(&whole, 20));
    assert_eq!((at(&run, 10), at(&run, 40)), (None, None));
}
