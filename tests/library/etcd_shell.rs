//! `N%` lines: how a scenario holds them, and what a host's shell makes of them.

use crate::support::{finished, parsed};
use raftlab::scenario::{self, Scenario, Statement, edit};
use rand_core::{RngCore, SeedableRng};
use std::process::{Command, Stdio};

const HEADER: &str = "raftlab 1\nset etcd 3.5\nhost a\n";

fn scripts() -> impl Iterator<Item = &'static str> {
    include_str!("../etcd/scripts.txt").trim_end().split("\n\n").skip(1)
}

fn on_a(script: &str) -> Scenario {
    parsed(&format!("{HEADER}a% {}\n", script.replace('\n', "\n> ")))
}

/// What the script prints and exits with, or why it has failed the run.
fn run(script: &str) -> Result<(String, u8), String> {
    let run = finished(on_a(script));
    if let Some(failure) = run.ending.and_then(|ending| ending.failure) {
        return Err(failure.message);
    }
    let ending = run.trace.commands[0].ending.clone().unwrap();
    Ok((ending.output, ending.code))
}

#[test]
fn every_script_of_the_table_does_what_it_does_in_bash() {
    let mut differences = Vec::new();
    for (number, script) in scripts().enumerate() {
        let folder =
            std::env::temp_dir().join(format!("raftlab-sh-{}-{number}", std::process::id()));
        std::fs::create_dir(&folder).unwrap();
        std::fs::write(folder.join(".script"), script).unwrap();
        let mut bash = Command::new("bash");
        bash.args(["-O", "expand_aliases", ".script"]).current_dir(&folder).stdin(Stdio::null());
        bash.env_clear().env("PATH", "/usr/bin:/bin").env("HOME", &folder);
        let real = bash.output().unwrap();
        std::fs::remove_dir_all(&folder).unwrap();
        let real = (String::from_utf8(real.stdout).unwrap(), real.status.code().unwrap() as u8);
        let ours = run(&format!("{{ {script}\n}} 2> /dev/null"));
        if ours.as_ref() != Ok(&real) {
            differences.push(format!("{script}\n  bash: {real:?}\n  ours: {ours:?}"));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n\n"));
}

#[test]
fn jq_follows_paths_and_keeps_every_digit_of_an_id() {
    let json = r#"{"members":[{"ID":10276657743932975437,"name":"a"},{"ID":2,"isLearner":true}],
        "v":"eA=="}"#;
    for (arguments, output, code) in [
        ("-r '.members[] | select(.name == \"a\") | .ID'", "10276657743932975437\n", 0),
        ("-c '.members | map({n: (.name // \"none\"), ID})[-1]'", "{\"n\":\"none\",\"ID\":2}\n", 0),
        ("'[.members[].ID] | length, min'", "2\n2\n", 0),
        ("-r '.v | @base64d'", "x\n", 0),
        ("'.members[1]'", "{\n  \"ID\": 2,\n  \"isLearner\": true\n}\n", 0),
        ("-e '.members[0].isLearner'", "null\n", 1),
        (".members.ID", "jq: error: Cannot index array with \"ID\"\n", 5),
    ] {
        let printed = run(&format!("echo '{json}' | jq {arguments}"));
        assert_eq!(printed, Ok((output.to_owned(), code)), "{arguments}");
    }
}

#[test]
fn what_is_unknown_is_refused_by_name_before_anything_runs() {
    for (script, name) in [
        ("vim f", "no program `vim`"),
        ("if false; then x=$(sudo -u etcd timeout 5 wget a); fi", "no program `wget`"),
        ("sh -c 'true | perl'", "no program `perl`"),
        ("grep -P \"$x\" f", "`grep` does not know the option `-P`"),
        ("grep '\\(a\\)\\1' f", "`\\1`"),
        ("tail -f log", "`-f`"),
        ("sed y/a/b/", "`y/a/b/`"),
        ("awk '{n[$1]++}'", "`n[$1]++}`"),
        ("awk '{print > \"f\"}'", "`> \"f\"}`"),
        ("jq 'to_entries'", "`to_entries`"),
        ("date +%j", "`%j`"),
        ("set -C", "`-C`"),
        ("sudo -u nobody ls", "`nobody`"),
        ("systemctl mask etcd", "`mask`"),
        ("systemctl stop kubelet", "`kubelet`"),
        ("journalctl -ku etcd", "`-k`"),
        ("pkill -HUP etcd", "`-H`"),
        ("sleep 1 &", "`&`"),
        ("etcd | cat &", "`&`"),
        ("a=(1 2)", "arrays"),
        ("cat <(ls)", "process substitution"),
        ("echo a 3> f", "file descriptors"),
        ("echo ${x^^}", "`${…}`"),
        ("for i in 1; do echo", "expected `done`"),
        ("cat <<END", "`END`"),
        ("echo a; fi", "found `fi`"),
    ] {
        let run = finished(on_a(&format!("echo begun > f\n{script}")));
        let failure = run.ending.unwrap().failure.unwrap_or_else(|| panic!("{script}"));
        assert!(failure.message.contains(name), "{script}: {}", failure.message);
        assert_eq!((failure.line, run.trace.commands.len()), (4, 0), "{script}");
    }
}

#[test]
fn what_only_shows_while_the_line_runs_still_fails_the_run_there() {
    let message = run("p=vim; sleep 1; $p || echo fine").unwrap_err();
    assert_eq!(message, "this host has no program `vim`");
    assert_eq!(run("! rm -Z f").unwrap_err(), "`rm -Z` is not simulated");
}

#[test]
fn text_that_no_shell_can_read_is_refused_with_its_line_before_the_run() {
    let error = raftlab::run(&format!("{HEADER}a% if true\n> then echo\n> done\n")).unwrap_err();
    assert_eq!((error.line, &*error.message), (6, "the shell expected `fi`, and found `done`"));
}

#[test]
fn every_loop_text_and_nesting_has_a_limit() {
    for (script, limit) in [
        ("while :; do :; done".to_owned(), "100000 commands"),
        ("until false; do sleep 60; done".to_owned(), "1h of simulated time"),
        ("x=x; while :; do x=$x$x; done".to_owned(), "16 MB of text"),
        ("head -c 1G /dev/zero".to_owned(), "16 MB of text"),
        ("printf %999999999s".to_owned(), "16 MB of text"),
        ("head -c 5M /dev/zero".to_owned(), "4 MB on the terminal"),
        ("while :; do head -c 15M /dev/zero > /dev/null; done".to_owned(), "512 MB"),
        ("echo {1..999}{1..999}{1..999}".to_owned(), "braces"),
        ("for i in {1..2000}; do eval v$i=1; done".to_owned(), "1000 variables"),
        ("f() { f; }; f".to_owned(), "32 levels"),
        ("echo '. ./f' > f; . ./f".to_owned(), "32 levels"),
        ("echo $(".repeat(5_000), "32 levels"),
        (format!("echo $(({}1{}))", "(".repeat(5_000), ")".repeat(5_000)), "32 levels"),
        (format!("[ {} a ]", "! ".repeat(5_000)), "32 levels"),
        ("sudo ".repeat(5_000), "32 levels"),
        (format!("awk '{}1'", "1+".repeat(2_000)), "32 levels"),
        (":;".repeat(40_000), "64 KB"),
    ] {
        let message = run(&script).unwrap_err();
        assert!(message.contains(limit), "{script:.60}: {message}");
    }
    let (output, _) = run("for i in 1 2; do head -c 9M /dev/zero > $i; done").unwrap();
    assert!(output.contains("No space left on device"), "{output}");
}

#[test]
fn no_mangled_script_panics_or_prints_back_differently() {
    const SIGNS: [&str; 24] = [
        "\"", "'", "`", "\\", "$", "${", "$(", "$((", ")", "}", "{", "[", "]", "<<", ">", "|", "&",
        ";", "\n", "é", "-", "*", "%", "0",
    ];
    let scripts: Vec<Vec<char>> = scripts().map(|script| script.chars().collect()).collect();
    let mut random = rand_pcg::Pcg32::seed_from_u64(13);
    let mut below = |bound: usize| random.next_u32() as usize % bound;
    let mut have_run = 0;
    for _ in 0..3_000 {
        let mut script = scripts[below(scripts.len())].clone();
        for _ in 0..=below(3) {
            let start = below(script.len());
            let end = (start + below(3)).min(script.len());
            script.splice(start..end, SIGNS[below(SIGNS.len())].chars());
        }
        // No loop may go on until its limit, which would make the test slow.
        let script = String::from_iter(script).replace("while", "if").replace("until", "if");
        let scenario = on_a(&script.replace("for ((", "(("));
        assert_eq!(texts(&parsed(&scenario.to_string())), texts(&scenario), "{script}");
        have_run += finished(scenario).trace.commands.len();
    }
    assert!(have_run > 500, "{have_run}");
}

const WRITTEN: &str = "raftlab 1\nset etcd 3.5\ncluster a b\nwait until leader\n\
    @leader% cat <<'END' # it's raw\n>   \"two  spaces\n>\n> > @b.client ops@example.id\n> END\n\
    a% echo one \\\n  two\nchallenge \"Try\"\ncheck b% test -f x\nsolution b% echo '\n> ' > x\n";

fn texts(scenario: &Scenario) -> Vec<&str> {
    let statements = scenario.steps.iter().map(|step| step.statement.action());
    statements
        .filter_map(|it| if let Statement::Shell { text, .. } = it { Some(&**text) } else { None })
        .collect()
}

#[test]
fn shell_text_stays_as_it_was_written() {
    let expected = [
        "cat <<'END' # it's raw\n  \"two  spaces\n\n> @b.client ops@example.id\nEND",
        "echo one \\\n  two",
        "test -f x",
        "echo '\n' > x",
    ];
    let scenario = parsed(WRITTEN);
    for text in [
        WRITTEN.to_owned(),
        WRITTEN.replace('\n', "\r\n"),
        format!("```\n{WRITTEN}```\n"),
        scenario.to_string(),
        edit::set_header(WRITTEN, "seed", Some("2")),
    ] {
        assert_eq!(texts(&parsed(&text)), expected, "{text}");
        assert_eq!(scenario::warnings(&text), []);
    }
    assert_eq!(texts(&parsed(&edit::through_step(WRITTEN, &scenario, 1))), expected[..1]);
    let output = finished(scenario).trace.commands[0].ending.clone().unwrap().output;
    assert_eq!(output, "  \"two  spaces\n\n> http://10.0.0.2:2379 ops@example.id\n");
}
