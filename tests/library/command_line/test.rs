//! `raftlab test`.

use super::files::{Folder, assert_refused};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::{Command, Output};

const PASSES: &str = "raftlab 1\ncluster 3\nwait until settled\nput x 1\nget x\nexpect value 1\n";
const FAILS: &str = "raftlab 1\ncluster 3\nexpect leader\n";
/// Passes on about a third of all seeds.
const N1_LEADS: &str = "raftlab 1\ncluster 3\nwait until settled\nexpect n1 is leader\n";
const NOT_JUDGED: &str = "raftlab 1\nset etcd 3.4\ncluster a\nwait until settled\nwait 1s\n\
                          a$ etcdctl --endpoints @a.client get k --consistency=s\n";

/// A scenario that parses, but reaches the limit on holds while it runs.
fn past_a_limit() -> String {
    let holds: String = (1..=2_000).map(|nth| format!("hold nth {nth}\n")).collect();
    format!("raftlab 1\ncluster 3\n{holds}")
}

fn folder(name: &str, files: &[(&str, &str)]) -> Folder {
    let folder = Folder::new(&format!("test-{name}"));
    for (path, text) in files {
        fs::create_dir_all(folder.0.join(path).parent().unwrap()).unwrap();
        folder.write(path, text);
    }
    folder
}

/// The exit status, and the lines of standard output.
fn printed(output: Output) -> (i32, Vec<String>) {
    let stdout = String::from_utf8(output.stdout).unwrap();
    (output.status.code().unwrap(), stdout.lines().map(str::to_owned).collect())
}

/// The command that each failure's line gives for repeating it.
fn commands(lines: &[String]) -> Vec<&str> {
    lines.iter().filter_map(|line| Some(line.split_once(" Repeat with: ")?.1)).collect()
}

fn paste(folder: &Folder, command: &str) -> Output {
    let script = format!("raftlab() {{ \"$RAFTLAB\" \"$@\"; }}\n{command}");
    let mut shell = Command::new("bash");
    shell.env("RAFTLAB", env!("CARGO_BIN_EXE_raftlab")).current_dir(&folder.0);
    shell.args(["-c", &script]).output().unwrap()
}

#[test]
fn a_failure_gets_one_line_and_a_pass_only_counts_in_the_summary() {
    let folder = folder("lines", &[("good.raft", PASSES), ("bad.raft", FAILS)]);
    let summary = "ok: 1 run of 1 scenario: 1 passed".to_owned();
    assert_eq!(printed(folder.run("test good.raft")), (0, vec![summary]));

    let (code, lines) = printed(folder.run("test good.raft bad.raft"));
    assert_eq!((code, lines.len()), (1, 2));
    assert!(lines[0].starts_with("FAILED bad.raft, seed 1, line 3: expected"), "{lines:?}");
    assert_eq!(commands(&lines), ["raftlab run bad.raft --seed 1"]);
    assert_eq!(lines[1], "FAILED: 2 runs of 2 scenarios: 1 passed, 1 failed");
}

#[test]
fn the_seeds_that_fail_are_those_that_fail_under_run_and_the_files_own_is_among_them() {
    let folder = folder("seeds", &[("a.raft", N1_LEADS)]);
    let fails = |seed: &u64| !folder.run(&format!("run a.raft --seed {seed}")).status.success();
    let own = (100..).find(fails).unwrap();
    let failing: Vec<u64> = [own].into_iter().chain((1..=12).filter(fails)).collect();
    assert!((3..12).contains(&failing.len()), "{failing:?}");
    let expected: Vec<String> =
        failing.iter().map(|seed| format!("raftlab run a.raft --seed {seed}")).collect();

    let with_seed = |seed| N1_LEADS.replace("cluster", &format!("seed {seed}\ncluster"));
    folder.write("a.raft", &with_seed(own));
    assert_eq!(commands(&printed(folder.run("test a.raft")).1), expected[..1]);
    let (_, lines) = printed(folder.run("test a.raft --seeds 12"));
    assert_eq!(commands(&lines), expected);
    assert!(lines.last().unwrap().contains(" 13 runs "), "{lines:?}");
    let (_, lines) = printed(folder.run(&format!("test a.raft --seed {}", failing[1])));
    assert_eq!(commands(&lines), expected[1..2]);

    folder.write("a.raft", &with_seed(failing[1]));
    assert_eq!(commands(&printed(folder.run("test a.raft --seeds 12")).1), expected[1..]);
}

#[test]
fn a_slow_run_keeps_its_place_in_the_output() {
    let slow = "raftlab 1\ncluster 5\nwait 10m\nexpect no leader\n";
    let folder = folder("order", &[("a.raft", slow), ("b.raft", FAILS), ("c.raft", FAILS)]);
    let (_, lines) = printed(folder.run("test ."));
    let expected = ["a", "b", "c"].map(|name| format!("raftlab run ./{name}.raft --seed 1"));
    assert_eq!(commands(&lines), expected);
    assert_eq!(lines, printed(folder.run("test . --jobs 1")).1);
}

#[test]
fn folders_are_searched_to_any_depth_and_no_file_runs_twice() {
    let names = ["s/b.raft", "s/a/deep/C.RAFT", "s/d.raft/e.raft", "other/f.raft", "notes.txt"];
    let ignored = ["s/notes.txt", "s/._b.raft", "s/.git/g.raft"];
    let files: Vec<_> = names.into_iter().chain(ignored).map(|name| (name, FAILS)).collect();
    let folder = folder("search", &files);
    let links = [
        ("..", "s/a/loop"),
        ("self", "s/self"),
        ("b.raft", "s/same.raft"),
        ("../other", "s/outside"),
        ("nowhere", "s/broken"),
        ("nowhere", "s/.#b.raft"),
    ];
    for (target, link) in links {
        symlink(target, folder.0.join(link)).unwrap();
    }
    let (code, lines) = printed(folder.run("test notes.txt s ./s/b.raft s/a other"));
    let found = ["notes.txt", "s/a/deep/C.RAFT", "s/b.raft", "s/d.raft/e.raft", "s/outside/f.raft"];
    assert_eq!(commands(&lines), found.map(|path| format!("raftlab run {path} --seed 1")));
    assert_eq!(code, 1);
    assert_eq!(commands(&printed(folder.run("test s/.git")).1).len(), 1);
}

#[test]
fn bad_input_exits_2_and_the_other_files_still_run() {
    let typo = "raftlab 1\ncluster 3\nwait until setled\n";
    let files =
        [("a.raft", FAILS), ("typo.raft", typo), ("none/a.txt", PASSES), ("s/b.raft", PASSES)];
    let folder = folder("bad", &files);
    folder.write("empty.raft", "");
    folder.write("link.raft", "http://127.0.0.1:8080/#run=1.99.AAAA\n");
    symlink("nowhere", folder.0.join("s/gone.raft")).unwrap();
    for (path, reason) in [
        ("typo.raft", "typo.raft, line 3, column 12"),
        ("empty.raft", "empty.raft, line 1"),
        ("link.raft", "link.raft: this link"),
        ("missing.raft", "cannot read missing.raft"),
        ("none", "there is no .raft file in none"),
        ("s", "cannot read s/gone.raft"),
    ] {
        let output = folder.run(&format!("test {path} a.raft"));
        let (_, lines) = printed(output.clone());
        assert_eq!(commands(&lines), ["raftlab run a.raft --seed 1"]);
        assert!(lines[1].ends_with("1 failed; 1 path could not be run"), "{lines:?}");
        assert_refused(output, &format!("not everything was tested: {reason}"));
    }
    assert!(Command::new("mkfifo").arg(folder.0.join("s/pipe.raft")).status().unwrap().success());
    assert_refused(folder.run("test s"), "s/pipe.raft: it is not a regular file");
}

#[test]
fn a_run_that_meets_a_limit_exits_2_as_its_command_does() {
    let folder = folder("limit", &[("a.raft", &past_a_limit())]);
    let (code, lines) = printed(folder.run("test a.raft"));
    assert!(code == 2 && lines[0].starts_with("ERROR a.raft, seed 1, line "), "{lines:?}");
    assert_eq!(paste(&folder, commands(&lines)[0]).status.code(), Some(2));
}

#[test]
fn bad_options_are_refused() {
    let folder = folder("options", &[("a.raft", PASSES)]);
    for seeds in ["0", "-1", "many", "1.5", "1000001"] {
        assert_refused(folder.run(&format!("test a.raft --seeds={seeds}")), "--seeds");
    }
    assert_refused(folder.run("test a.raft --seeds 2 --seed 3"), "cannot be used with");
    assert_refused(folder.run("test"), "<PATH>");
}

#[test]
fn what_was_not_judged_is_noted_once_a_file_and_fails_only_under_strict() {
    let folder = folder("strict", &[("a.raft", NOT_JUDGED), ("b.raft", PASSES)]);
    let (code, lines) = printed(folder.run("test a.raft b.raft --seeds 2"));
    assert_eq!((code, lines.len()), (0, 2));
    assert!(lines[0].starts_with("NOTE a.raft, seed 1, not judged: linearizability"), "{lines:?}");
    assert_eq!(lines[1], "ok: 4 runs of 2 scenarios: 2 passed, 2 not fully judged");

    let (code, lines) = printed(folder.run("test a.raft b.raft --seeds 2 --strict"));
    assert_eq!((code, lines.len()), (1, 3));
    let (code, repeated) = printed(paste(&folder, commands(&lines)[1]));
    assert_eq!((code, &repeated[0]), (1, &lines[1]));
}

/// Files that fail, under names and with values that would break a shell command or XML.
fn awkward_folder(name: &str) -> (Folder, usize) {
    let folder = folder(name, &[]);
    let names: &[&[u8]] = &[
        b"two words",
        b"it's \"$(touch planted)\" `touch planted`; * ! \\",
        b"<a b='&amp;'>]]>",
        b"line\nbreak's\t\x1b[2J\\n",
        "grün \u{ffff}".as_bytes(),
        #[cfg(target_os = "linux")]
        b"caf\xe9a",
    ];
    let text = PASSES.replace("put x 1", "put x \"<&]]>\u{1}\u{1b}\u{fffe}\\n\"");
    for name in names {
        folder.write(OsStr::from_bytes(&[name, &b".raft"[..]].concat()), &text);
    }
    (folder, names.len())
}

#[test]
fn a_pasted_command_repeats_the_failure_whatever_the_file_is_called() {
    let (folder, count) = awkward_folder("paste");
    folder.write("--json", FAILS);
    let (_, lines) = printed(folder.run("test . -- --json"));
    assert_eq!((commands(&lines).len(), lines.len()), (count + 1, count + 2), "{lines:?}");
    for command in commands(&lines) {
        assert_eq!(paste(&folder, command).status.code(), Some(1), "{command}");
    }
    assert!(!folder.0.join("planted").exists());
}

#[test]
fn junit_is_well_formed_whatever_the_names_and_values() {
    let (folder, count) = awkward_folder("xml");
    folder.write("typo.raft", "raftlab 1\n<\u{1}&\u{ffff}\n");
    let (_, lines) = printed(folder.run("test . --junit out.xml"));
    let xml = folder.read("out.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let failures = document.descendants().filter(|node| node.has_tag_name("failure"));
    let repeats: Vec<_> = failures.map(|node| node.text().unwrap().lines().last()).collect();
    assert_eq!(repeats.len(), count);
    for (repeat, command) in repeats.into_iter().zip(commands(&lines)) {
        assert_eq!(repeat, Some(&*format!("Repeat with: {command}")));
    }
    let name = Some("./<a b='&amp;'>]]>.raft");
    assert!(document.descendants().any(|node| node.attribute("classname") == name), "{xml}");
}

#[test]
fn junit_has_a_case_for_each_run_and_for_each_bad_input() {
    let files = [("a", PASSES), ("b", FAILS), ("c", NOT_JUDGED), ("d", &past_a_limit())];
    let folder = folder("junit", &files);
    let output = folder.run("test a b c d missing --seeds 2 --junit -");
    assert!(String::from_utf8(output.stderr).unwrap().contains("FAILED b, seed 2"));
    let xml = String::from_utf8(output.stdout).unwrap();
    let document = roxmltree::Document::parse(&xml).unwrap();
    let describe = |node: roxmltree::Node| {
        let counts = ["tests", "failures", "errors", "skipped"].map(|key| node.attribute(key));
        assert!(node.attribute("time").is_none_or(|time| time.parse::<f64>().is_ok()));
        let words = [Some(node.tag_name().name()), node.attribute("name")].into_iter();
        words.chain(counts).flatten().collect::<Vec<_>>().join(" ")
    };
    let elements: Vec<_> = document.descendants().filter(|it| it.is_element()).collect();
    assert_eq!(
        elements.into_iter().map(describe).collect::<Vec<_>>().join("; "),
        "testsuites raftlab 9 2 3 2; \
         testsuite missing 1 0 1 0; testcase missing; error; \
         testsuite a 2 0 0 0; testcase a, seed 1; testcase a, seed 2; \
         testsuite b 2 2 0 0; testcase b, seed 1; failure; testcase b, seed 2; failure; \
         testsuite c 2 0 0 2; testcase c, seed 1; skipped; testcase c, seed 2; skipped; \
         testsuite d 2 0 2 0; testcase d, seed 1; error; testcase d, seed 2; error"
    );
}

#[test]
fn junit_replaces_only_an_earlier_report() {
    let pom = "<?xml version=\"1.0\"?>\n<project><testsuites/></project>\n";
    let folder = folder("replace", &[("s/a.raft", PASSES), ("b.raft", FAILS), ("pom.xml", pom)]);
    assert_refused(folder.run("test s --junit s/a.raft"), "inputs");
    assert_refused(folder.run("test --junit b.raft s/a.raft"), "is not a JUnit report");
    assert_refused(folder.run("test s --junit pom.xml"), "is not a JUnit report");
    assert_refused(folder.run("test s --junit no/out.xml"), "folder does not exist");
    let kept = ["s/a.raft", "b.raft", "pom.xml"].map(|name| folder.read(name));
    assert_eq!(kept, [PASSES, FAILS, pom]);

    assert_eq!(folder.run("test b.raft --junit out.xml").status.code(), Some(1));
    assert!(folder.read("out.xml").contains("<failure"));
    // If the output's reader has gone, the report is still written and the exit status is kept.
    let (_, writer) = std::io::pipe().unwrap();
    assert!(folder.command("test s --junit out.xml").stdout(writer).status().unwrap().success());
    assert!(!folder.read("out.xml").contains("<failure"));
}

#[test]
fn the_example_in_the_manual_prints_what_it_shows() {
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/ci.md");
    let page = fs::read_to_string(page).unwrap();
    let block = |start| page.split_once(start).unwrap().1.split_once("```").unwrap().0;
    let folder = folder("manual", &[("scenarios/failover.raft", block("```raft\n"))]);
    let (command, shown) = block("```console\n$ ").split_once('\n').unwrap();
    assert_eq!(String::from_utf8(paste(&folder, command).stdout).unwrap(), shown);
}
