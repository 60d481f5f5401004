//! What the commands do to files, and with pipes and devices that fail.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

const REPORT: &str = "\
2024-03-01 10:00:00.000000 I | etcdmain: etcd Version: 3.4.23
2024-03-01 10:00:00.000000 I | embed: name = pay-etcd-a
2024-03-01 10:00:00.100000 C | etcdmain: member 8e9e05c52164694d has already been bootstrapped
";
const OLD_SCENARIO: &str = "# Kept from an earlier run.\nraftlab 1\ncluster 1\n";

/// A scratch folder that holds `a.log` and `b.log`.
pub struct Folder(pub PathBuf);

impl Folder {
    pub fn new(name: &str) -> Folder {
        let folder = Folder(Path::new(env!("CARGO_TARGET_TMPDIR")).join("files").join(name));
        let _ = fs::remove_dir_all(&folder.0);
        fs::create_dir_all(&folder.0).unwrap();
        folder.write("a.log", REPORT);
        folder.write("b.log", REPORT);
        folder
    }

    pub fn write(&self, name: impl AsRef<Path>, text: &str) {
        fs::write(self.0.join(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.join(name)).unwrap()
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_raftlab"));
        command.current_dir(&self.0).args(line.split(' ')).stdin(Stdio::null());
        command
    }

    pub fn run(&self, line: &str) -> Output {
        self.command(line).output().unwrap()
    }
}

#[track_caller]
pub fn assert_refused(output: Output, reason: &str) {
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(2) && stderr.contains(reason), "{stderr}");
}

#[test]
fn a_glob_after_the_option_destroys_no_log() {
    let folder = Folder::new("glob");
    assert_refused(folder.run("diagnose --scenario a.log b.log"), "is not a scenario");
    assert_refused(
        folder.run("diagnose --scenario new.raft --fix-scenario a.log b.log"),
        "is not a scenario",
    );
    folder.write("in.raft", OLD_SCENARIO);
    assert_refused(folder.run("search in.raft --out a.log"), "is not a scenario");
    assert_eq!(folder.read("a.log"), REPORT);
    assert!(!folder.0.join("new.raft").exists());
}

#[test]
fn an_input_is_not_overwritten_under_any_name_even_if_it_is_a_scenario() {
    let folder = Folder::new("inputs");
    folder.write("in.raft", OLD_SCENARIO);
    fs::hard_link(folder.0.join("in.raft"), folder.0.join("hard.raft")).unwrap();
    std::os::unix::fs::symlink("in.raft", folder.0.join("soft.raft")).unwrap();
    for command in ["diagnose a.log --scenario", "diagnose a.log --fix-scenario", "search --out"] {
        for out in ["./in.raft", "hard.raft", "soft.raft"] {
            assert_refused(folder.run(&format!("{command} {out} in.raft")), "inputs");
            let stdin = File::open(folder.0.join("in.raft")).unwrap();
            let redirected = folder.command(&format!("{command} {out} -")).stdin(stdin).output();
            assert_refused(redirected.unwrap(), "inputs");
        }
    }
    assert_eq!(folder.read("in.raft"), OLD_SCENARIO);
}

#[test]
fn a_scenario_replaces_a_scenario_or_an_empty_file() {
    let folder = Folder::new("replaces");
    folder.write("old.raft", OLD_SCENARIO);
    folder.write("empty", "");
    assert!(folder.run("diagnose a.log --scenario old.raft --fix-scenario empty").status.success());
    assert!(
        folder.read("old.raft").contains("set etcd") && folder.read("empty").contains("set etcd")
    );
    assert!(folder.run("diagnose a.log --scenario /dev/null").status.success());

    let notes = format!("# Notes\n```raft\n{OLD_SCENARIO}```\nThis is how it broke.\n");
    folder.write("notes.md", &notes);
    assert_refused(folder.run("diagnose a.log --scenario notes.md"), "is not a scenario");
    assert_refused(folder.run("diagnose a.log --scenario ."), "is a folder");
    assert_refused(folder.run("diagnose a.log --scenario no/x"), "folder does not exist");
    assert_refused(folder.run("diagnose a.log --scenario x --fix-scenario ./x"), "same place");
}

#[test]
fn a_dash_prints_the_scenario_alone_and_a_reply_leaves_its_names_in_it() {
    let folder = Folder::new("dash");
    let printed = String::from_utf8(folder.run("diagnose a.log --scenario -").stdout).unwrap();
    assert!(printed.contains("pay-etcd-a") && !folder.0.join("-").exists(), "{printed}");

    let reply = folder.run("diagnose a.log --markdown --scenario own.raft").stdout;
    assert!(!String::from_utf8(reply).unwrap().contains("pay-etcd-a"));
    assert_eq!(folder.read("own.raft"), printed);
    assert_refused(folder.run("diagnose a.log --json --scenario -"), "cannot go with --json");
}

/// A run of each command that prints to both streams if it can, with its usual exit status.
const TALKATIVE: &[(&str, i32)] = &[
    ("run failing.raft --why", 1),
    ("run failing.raft --json", 1),
    ("search local.raft --runs 20 --out found.raft", 1),
    ("search local.raft --runs 20 --out -", 1),
    ("test failing.raft local.raft", 1),
    ("test failing.raft --junit -", 1),
    ("measure failing.raft --seeds 2 --vary cluster=1,3", 1),
    ("measure failing.raft --seeds 2 --vary cluster=1,3 --csv -", 1),
    ("link failing.raft", 0),
    ("run missing.raft", 2),
    ("diagnose a.log --scenario -", 0),
    ("diagnose failing.raft --scenario out.raft", 0),
    ("timeline a.log", 0),
    ("completions bash", 0),
    ("serve --dir nowhere", 2),
    ("no-such-command", 2),
];

fn talkative_folder(name: &str) -> Folder {
    let folder = Folder::new(name);
    folder.write("failing.raft", "raftlab 1\ncluster 1\nput k “v”\nexpect no leader\n");
    folder.write("local.raft", "raftlab 1\ncluster 3\nset reads local\n");
    folder
}

#[test]
fn a_reader_that_has_gone_changes_no_exit_status() {
    let folder = talkative_folder("pipes");
    for &(line, code) in TALKATIVE {
        let (_, writer) = std::io::pipe().unwrap();
        let status =
            folder.command(line).stdout(writer.try_clone().unwrap()).stderr(writer).status();
        assert_eq!(status.unwrap().code(), Some(code), "{line}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error_for_results_and_no_matter_for_messages() {
    let folder = talkative_folder("full");
    let full = || File::options().write(true).open("/dev/full").unwrap();
    for &(line, code) in TALKATIVE {
        let status = folder.command(line).stdout(full()).stderr(full()).status();
        assert_eq!(status.unwrap().code(), Some(2), "{line}");
        let status = folder.command(line).stdout(Stdio::null()).stderr(full()).status();
        assert_eq!(status.unwrap().code(), Some(code), "{line}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_whose_name_is_not_utf_8_is_read_like_any_other() {
    let folder = Folder::new("names");
    let name = OsStr::from_bytes(b"caf\xe9");
    folder.write(name, OLD_SCENARIO);
    for command in ["run", "test", "link", "diagnose", "timeline"] {
        assert!(folder.command(command).arg(name).output().unwrap().status.success(), "{command}");
    }
}
