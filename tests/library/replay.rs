//! `raftlab replay` and its guard, on a mock etcd that prints what it is given and opens no socket.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::Duration;

/// A mock etcd. It accepts every flag, so the guard cannot rely on the binary to reject one. It
/// prints its arguments twice: as they are, and with marks that keep the replay from translating
/// them back. It notes its process ID only on loopback, since namespaces make its folder read-only.
const MOCK: &str = r#"#!/bin/sh
case "$*" in --version*) echo "etcd Version: 3.5.16"; exit;; *--help) exit;; esac
echo "$$" >> "${0%/*}/started"
echo "given $*"
echo "marked $*" | /bin/sed 's|[./]|&_|g'
case "$*" in --config-file*) /bin/sed 's|[./]|&_|g' "$2";; esac
case "$0" in */etcd) echo ready; exec /bin/sleep 600;; esac
"#;
const URLS: &str = "--listen-peer-urls @a.peer --listen-client-urls @a.client \
    --initial-advertise-peer-urls @a.peer";

struct Bench(PathBuf);

impl Bench {
    fn new(name: &str) -> Bench {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("replay-{name}"));
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(folder.join("tmp")).unwrap();
        for program in ["etcd", "etcdctl", "etcdutl"].map(|name| folder.join(name)) {
            fs::write(&program, MOCK).unwrap();
            fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
        }
        Bench(folder)
    }

    fn command(&self, version: &str, lines: &str, flags: &[&str]) -> Command {
        let text = format!("raftlab 1\nset etcd {version}\nhost a b=192.0.2.7\n{lines}\n");
        fs::write(self.0.join("case.raft"), text).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_raftlab"));
        command.args(["replay", "case.raft", "--bin", "."]).args(flags);
        command.current_dir(&self.0).env("TMPDIR", self.0.join("tmp"));
        command
    }

    fn replay(&self, lines: &str, flags: &[&str]) -> (Option<i32>, String) {
        told(self.command("3.5", lines, flags).output().unwrap())
    }

    fn started(&self) -> String {
        fs::read_to_string(self.0.join("started")).unwrap_or_default()
    }

    fn assert_clean(&self) {
        assert_eq!(fs::read_dir(self.0.join("tmp")).unwrap().count(), 0);
        for id in self.started().lines() {
            assert!(!Path::new("/proc").join(id).exists(), "{id} still runs");
        }
    }
}

fn told(output: Output) -> (Option<i32>, String) {
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn what_could_reach_beyond_the_run_is_refused_by_line_before_anything_starts() {
    let bench = Bench::new("refusals");
    let cases = [
        ("a$ etcd", "default address"),
        ("a$ etcd URLS --listen-peer-urls=", "not an address of a"),
        ("a$ etcd URLS --listen-client-urls http://0.0.0.0:2379", "not an address of a"),
        ("a$ etcd URLS --listen-client-urls @b.client", "not an address of a"),
        ("a$ etcd URLS --initial-cluster x=http://192.0.2.1:2380", "not an address of a host"),
        ("a$ etcd URLS --initial-cluster x=@a.peer@example.test", "not an address of a host"),
        ("a$ etcd URLS --listen-client-urls unix://a:1", "Unix socket"),
        ("a$ etcd URLS --discovery-srv example.test", "--discovery-srv is not known"),
        ("a$ ETCD_DISCOVERY=x etcd URLS", "--discovery is not known"),
        ("a$ etcd URLS --flag-of-tomorrow x", "--flag-of-tomorrow is not known"),
        ("a$ etcd URLS --name ../../x", "must stay inside"),
        ("a$ etcd URLS --log-outputs file:///x", "is not known"),
        ("a$ etcd URLS --config-file a.yml", "needs namespaces"),
        ("a$ etcd gateway start", "`etcd gateway` is not known"),
        ("a$ LD_PRELOAD=x etcd URLS", "LD_PRELOAD is not known"),
        ("a$ etcdctl member list", "default address"),
        ("a$ etcdctl --endpoints @a.client make-mirror x", "`etcdctl make-mirror` is not"),
        ("a$ etcdctl --endpoints @a.client --prefix get make-mirror x", "before the command"),
        ("a$ etcdctl --endpoints @a.client -d example.test get k", "-d is not known"),
        ("a$ cp -s /etc x", "`cp -s` is not known"),
        ("a$ chmod --reference=/etc x", "is not known"),
        ("put k v size 1MB", "not possible on real etcd"),
        ("disk a stall", "not possible on real etcd"),
        ("expect leader or quiet", "`quiet` cannot be observed"),
    ];
    // `measure` must hide nothing from the guard.
    let measured = cases.map(|(line, reason)| {
        (format!("measure it {}", line.replace("expect", "wait until")), reason)
    });
    let bare = cases.map(|(line, reason)| (line.to_owned(), reason));
    for (line, reason) in bare.into_iter().chain(measured) {
        let lines = format!("a$ etcd URLS\n{line}").replace("URLS", URLS);
        let (code, text) = bench.replay(&lines, &["--loopback"]);
        assert_eq!(code, Some(2), "{line}: {text}");
        assert!(text.starts_with("REFUSED case.raft\n    line 5: "), "{line}: {text}");
        assert!(text.contains(reason), "{line}: {text}");
    }
    assert_eq!(bench.started(), "");
    bench.assert_clean();
}

#[test]
fn paths_and_addresses_are_replaced_on_the_way_in_and_put_back_on_the_way_out() {
    let bench = Bench::new("confines");
    let lines = r#"a$ etcdctl --endpoints @b.client --cacert /etc/ca.pem snapshot status ../../../../x
        expect output "given --endpoints http://192.0.2.7:2379 --cacert /etc/ca.pem snapshot status /x"
        expect output "marked --endpoints http:/_/_127._" and not output "192._0._2._7"
        expect output "/_host-0/_etc/_ca._pem" and output "/_host-0/_x"
        a$ mkdir -p /var/lib/etcd/member
        a$ ls -d /var/lib/etcd/member
        expect exit 0
        b$ ls -d /var/lib/etcd/member
        expect exit 2
        wipe a
        a$ ls /var/lib/etcd
        expect output "cannot access '/var/lib/etcd'""#;
    let (code, text) = bench.replay(lines, &["--loopback"]);
    assert_eq!(text, "pass case.raft\n1 passed, 0 failed, 0 refused, 0 skipped\n");
    assert_eq!(code, Some(0));
    bench.assert_clean();
}

#[test]
fn a_configuration_file_is_confined_too_or_else_skipped_for_lack_of_rights() {
    let bench = Bench::new("config");
    let play = |yaml: &str, more: &str| {
        let lines = format!("a% printf '{yaml}' > a.yml\na$ etcd --config-file a.yml\n{more}");
        bench.replay(&lines, &[])
    };
    let yaml = r"data-dir: /var/lib/etcd\ninitial-cluster: x=http://192.0.2.1:2380\n";
    let checks = r#"wait until a logged "ready"
        expect a logged "/_host-0/_var/_lib/_etcd" and a logged "x=http:/_/_198._18._0._3:2380""#;
    let (code, text) = play(yaml, checks);
    if text.contains("needs namespaces") {
        assert_eq!((code, bench.started().as_str()), (Some(2), ""));
        return;
    }
    assert_eq!(code, Some(0), "{text}");
    for yaml in ["discovery: x", "Data-Dir: /x\\nLPUrls: x", "{data-dir: /x}", "data-dir: *x"] {
        let (code, text) = play(yaml, "");
        assert!(code == Some(2) && text.contains("in a.yml, "), "{yaml}: {text}");
    }
    bench.assert_clean();
}

#[test]
fn a_file_is_skipped_unless_the_binary_behaves_like_its_release() {
    let bench = Bench::new("versions");
    for (version, word) in
        [("3.5", "pass"), ("3.5.12", "pass"), ("3.5.30", "skip"), ("3.4", "skip")]
    {
        let (code, text) = told(bench.command(version, "", &["--loopback"]).output().unwrap());
        assert!(text.starts_with(word), "{version}: {text}");
        assert_eq!(code, Some(if word == "pass" { 0 } else { 2 }));
    }
    let (_, text) = bench.replay("isolate a", &["--loopback"]);
    assert!(text.starts_with("skip case.raft: line 4: isolate a: a network fault needs"), "{text}");
}

#[test]
fn a_measure_is_timed_and_an_unfinished_one_fails_nothing() {
    let bench = Bench::new("measures");
    let lines = format!(
        r#"a$ etcd {URLS}
        measure start wait until a logged "ready"
        repeat 3
          measure nap wait 20ms..40ms
        end
        measure command a$ etcdctl --endpoints @a.client get k
        measure command a$ ls /nothing
        expect exit 2
        measure write put k v via a
        measure write put k v via b
        expect refused
        measure write put k v via @leader
        expect not refused
        measure never wait until leader within 20ms
        measure never @leader$ ls
        measure never a$ etcdctl --endpoints @leader.client get k"#
    );
    let (code, text) = bench.replay(&lines, &["--loopback", "--json"]);
    assert_eq!(code, Some(0), "{text}");
    let json: serde_json::Value = serde_json::from_str(&text).unwrap();
    let file = &json["files"][0];
    assert!(json["passed"] == 1 && file["verdict"] == "passed", "{text}");
    for (name, count, unfinished) in
        [("start", 1, 0), ("nap", 3, 0), ("command", 2, 1), ("write", 3, 2), ("never", 3, 3)]
    {
        let measure = &file["measures"][name];
        assert!(measure["count"] == count && measure["unfinished"] == unfinished, "{name}: {text}");
        assert_eq!(measure["max_ms"].is_null(), unfinished > 0, "{name}: {text}");
    }
    assert!(file["measures"]["start"]["resolution_ms"].is_number(), "{text}");
    assert_eq!(file["measurements"][1]["line"], 7);
    assert!(file["measurements"][1]["took_ms"].as_f64().unwrap() >= 20.0, "{text}");

    let (_, text) = bench.replay(&lines, &["--loopback"]);
    assert!(text.contains("\n    nap: 3 measured, 0 unfinished, mean "), "{text}");
    assert!(text.contains("\n    never: 3 measured, 3 unfinished\n"), "{text}");
    bench.assert_clean();
}

#[test]
fn no_line_of_the_header_is_passed_over_in_silence() {
    let bench = Bench::new("header");
    let settings = ["regions one-zone", "bandwidth 1Gbit/s", "entry-size 1KB", "slow-syncs 1%"];
    for line in settings.map(|it| format!("set {it}")).into_iter().chain(["region east a".into()]) {
        let (code, text) = bench.replay(&line, &["--loopback"]);
        assert!(code == Some(2) && text.contains("not possible on real etcd"), "{line}: {text}");
    }
    let (code, text) = bench.replay("vary heartbeat 50ms 100ms", &["--loopback"]);
    assert!(code == Some(0) && text.contains("`vary` and `seeds` are not played"), "{text}");
}

#[test]
fn json_says_why_a_file_did_not_pass() {
    let bench = Bench::new("json");
    for (lines, status, verdict, reason) in [
        ("measure it wait 1ms\nexpect leader", 1, "failed", "does not hold"),
        ("wait 1ms\nmeasure it a$ etcd", 2, "refused", "default address"),
        ("wait 1ms\nmeasure it a% ls", 2, "skipped", "needs namespaces"),
    ] {
        let (code, text) = bench.replay(lines, &["--loopback", "--json"]);
        let json: serde_json::Value = serde_json::from_str(&text).unwrap();
        let file = &json["files"][0];
        assert!(code == Some(status) && json[verdict] == 1 && file["verdict"] == verdict, "{text}");
        assert!(file["line"] == 5 && file["message"].as_str().unwrap().contains(reason), "{text}");
        assert_eq!(file["measures"]["it"].is_object(), verdict == "failed", "{text}");
    }
}

#[test]
fn a_failure_and_an_interruption_leave_nothing_behind() {
    let bench = Bench::new("endings");
    let start = format!("a$ etcd {URLS}\nwait until a logged \"ready\"");
    let (code, text) =
        bench.replay(&format!("{start}\npause a\nexpect a is down"), &["--loopback"]);
    assert!(code == Some(1) && text.starts_with("FAIL case.raft\n    line 7: "), "{text}");
    bench.assert_clean();

    let mut command = bench.command("3.5", &format!("{start}\nwait 30s"), &["--loopback"]);
    let mut replay = command.stdout(Stdio::null()).spawn().unwrap();
    while bench.started().lines().count() < 2 && replay.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(20));
    }
    Command::new("sh").args(["-c", &format!("kill -INT {}", replay.id())]).status().unwrap();
    assert_eq!(replay.wait().unwrap().code(), Some(130));
    bench.assert_clean();
}
