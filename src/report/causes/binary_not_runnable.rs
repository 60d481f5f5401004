//! The system cannot run etcd's binary: it is absent, not executable, or built for another machine.

use super::staging::{in_log, outside};
use super::surroundings::hearsay;
use super::surroundings::serving;
use super::{Account, Finding, Layer, NO_RISK, Rule, Strength};
use crate::report::case::Case;
use crate::report::facts::{Symptom, Voice};
use crate::report::pattern::Pattern;
use crate::report::plan::{Action, Plan};
use crate::report::script::Script;

pub(super) static RULE: Rule = Rule {
    id: "binary-not-runnable",
    layer: Layer::Environment,
    symptoms: &[NOT_EXECUTED, STATUS, UNSUPPORTED, NOT_SHIPPED, SPOKEN],
    find,
};

const SPOKEN: Symptom = Symptom::new(&[]).about(&[&[
    "image|binary",
    "arm|arm64|aarch64|armv7|m1|apple silicon|ppc64le|s390x",
    "not run|n't run|not work*|n't work*|unsupported|not supported|wrong|not start|\
         n't start",
]]);

/// The words of systemd, of shells, of container runtimes and of the loader.
const NOT_EXECUTED: Symptom = Symptom::new(&[
    "Failed at step EXEC",
    "Failed to locate executable",
    "Failed to execute",
    "exec format error",
    "cannot execute binary file",
    "executable file not found",
    "etcd: command not found",
    "Bad CPU type in executable",
    "version `GLIBC_",
    "unable to start container process: exec:",
    "starting container process caused",
])
.only_if(|record| {
    // The name must end after `etcd`, so that etcdctl, a folder or a unit does not match.
    static BINARY: Pattern = Pattern::new(
        r#"(?x) (?:/|exec:\ \\*")etcd\\*"?: | executable:\ \S*/etcd\b | sh:\ (?:line\ \d+:\ )?etcd:
        | etcd/(?:entrypoint|run)\.sh:"#,
    );
    BINARY.is_in(record)
})
.said_by(Voice::Client)
.with_record()
.rival();
/// A unit's other commands can fail so too, and may be allowed to.
const STATUS: Symptom = Symptom::new(&["203/EXEC"])
    .only_if(|record| {
        static MAIN: Pattern =
            Pattern::new(r"(?i)etcd\.service: main process|ExecStart=\S*/etcd\b");
        MAIN.is_in(record)
    })
    .said_by(Voice::Client)
    .rival();
/// kops's etcd-manager has a folder for each release that it can run.
const NOT_SHIPPED: Symptom = Symptom::new(&["unknown etcd version"])
    .only_if(|record| record.contains("not found in"))
    .said_by(Voice::Client)
    .with_record()
    .rival();
const UNSUPPORTED: Symptom = Symptom::new(&[
    "etcd on unsupported platform without ETCD_UNSUPPORTED_ARCH",
    "etcd on unsupported architecture since ETCD_UNSUPPORTED_ARCH is not set",
])
.ending("it does not support this processor");

fn find<'a>(case: &'a Case<'a>) -> Option<Finding> {
    let error = [NOT_EXECUTED, UNSUPPORTED, NOT_SHIPPED, STATUS]
        .iter()
        .find_map(|symptom| case.first(|what| symptom.is(what)))
        .or_else(|| hearsay(case, &SPOKEN))?;
    let record = error.record.to_ascii_lowercase();
    let has = |words: &[&str]| words.iter().any(|words| record.contains(words));
    let (reason, remedy) = if UNSUPPORTED.is(&error.what) {
        (
            "This release does not support the machine's processor.",
            "Install a release that supports this processor; arm64 needs 3.5 or later. To run \
             this one at your own risk, set `ETCD_UNSUPPORTED_ARCH` to the name in the message.",
        )
    } else if NOT_SHIPPED.is(&error.what) {
        (
            "The image of etcd-manager lacks the release that the cluster asks for.",
            "Use an image of etcd-manager that has the release which the message names.",
        )
    } else if has(&["format error", "binary file", "cpu type", "glibc"]) {
        (
            "The file is built for another processor or system, or is damaged.",
            "Compare `uname -m` with what `file` says of the binary, and install the build or \
             image of the same release for this machine.",
        )
    } else if has(&["permission denied"]) {
        (
            "The file may not be executed.",
            "Give the binary mode 755, on a file system that is not mounted `noexec`. Under \
             SELinux, run `restorecon` on it: a file that was moved keeps its old label.",
        )
    } else if has(&["no such file", "not found"]) {
        (
            "There is no such file.",
            "Install etcd at the path that the unit or the container names, or correct that path.",
        )
    } else {
        (
            "The file is missing, may not be executed, or is built for another processor.",
            "Run the binary by hand with `--version`, at the path in `ExecStart`. Then correct \
             the path, its mode or its SELinux label, or install the build for this machine.",
        )
    };
    let mut account = Account::default();
    account.say(
        "etcd's program cannot be run [], so no setting or data is at fault.",
        &[error.origin],
    );
    account.say(reason, &[]);
    account.note_recovery(case, error);

    let mut script = Script::new(case);
    script.cannot_simulate("programs that fail to load");
    let (member, others, all) = script.around(case.author(error), 1);
    script.plan(Plan::new(
        format!("Give {member} a binary that its machine can run, and start it."),
        in_log(&member, error),
        serving(&others, &all),
        [outside(&member, remedy, None, []), Action::Start(member.clone())],
        &all,
    ));
    // Someone who types `etcd` at a prompt may have it in a container, where it runs well.
    let is_typed = error.template.contains("command not found") && error.time.is_none();
    account.conclude(
        if is_typed || SPOKEN.is(&error.what) {
            Strength::Faint
        } else {
            Strength::of(case, error)
        },
        "The etcd binary cannot be run".into(),
        NO_RISK,
        "Run the binary by hand, at the path that starts it, with `--version`.",
        script,
    )
}
