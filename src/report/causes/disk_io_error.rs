//! The storage under the data directory fails reads or writes, or is mounted read-only.

use super::storage::{self, Extent, Faults, Scene};
use super::surroundings::hearsay;
use super::{Account, Finding, Layer, Rule, Strength};
use crate::report::case::Case;
use crate::report::facts::{Symptom, Voice};
use crate::report::pattern::Pattern;
use crate::report::plan::{Action, Outside, Plan};
use crate::report::script::{Machine, Script};

pub(super) static RULE: Rule = Rule {
    id: "disk-io-error",
    layer: Layer::Environment,
    symptoms: &[FATAL, ERROR, SPOKEN],
    find,
};

const SPOKEN: Symptom = told!(
    ["read-only", "read only", "readonly", "error", "bad ", "failing"],
    r"\b(?:file\ ?system|disk|volume|mount)\ (?:\w+\ ){0,3}(?:went|goes|became|becomes|turned|remounted)\ read.?only
    | \b(?:disk|storage|volume)\ (?:\w+\ ){0,3}i/?o\ errors | \bbad\ (?:sectors|blocks)\b | \bfailing\ (?:disk|drive|ssd)\b"
).about(&[&["disk|drive|ssd|filesystem|file system|storage", "i/o error*|io error*|bad sector*|hardware failure|remounted"]]);

const ERRORS: &[&str] = &[
    "input/output error",
    "read-only file system",
    "stale file handle",
    "stale NFS file handle",
    "structure needs cleaning",
    "transport endpoint is not connected",
    "no locks available",
];

const FATAL: Symptom = Symptom::new(storage::GIVES_UP)
    .only_if(|text| {
        let lower = text.to_lowercase();
        ERRORS.iter().any(|error| lower.contains(&error.to_lowercase()))
            && storage::is_about_data(text)
    })
    .keeping(storage::FIELDS_WITH_PATHS)
    .ending("its storage fails");
const ERROR: Symptom =
    Symptom::new(ERRORS).only_if(storage::is_about_data).said_by(Voice::Anyone).rival();

/// The members at fault end at their next write, and cannot start again.
fn reproduce(script: &mut Script<'_>, scene: &Scene, message: &str) {
    let message = message.to_lowercase();
    let mut known = [("io", ERRORS[0]), ("read-only", ERRORS[1])].into_iter();
    scene.boot(script);
    let Some((fault, error)) = known.find(|(_, error)| message.contains(error)) else {
        return script.cannot_simulate("network storage, or file system that can be damaged");
    };
    script.say(format!("The disk of {} takes no more writes.", scene.names()));
    scene.faulty.iter().for_each(|member| script.line(format!("{member}$ fail-disk {fault}")));
    // Each faulty member gets a write of its own. Without a quorum no entry is replicated to it, so
    // it might never touch its disk.
    scene.faulty.iter().for_each(|member| script.put(member, "meanwhile"));
    script.wait_elections(5);
    for member in &scene.faulty {
        script.crash(member);
        script.start_again(member);
    }
    scene.end(script, 1, error);
}

fn find<'a>(case: &'a Case<'a>) -> Option<Finding> {
    static READ_ONLY: Pattern = Pattern::new(r"(?i)read.?only");
    let of = |symptom: &Symptom| Faults::find(case, |event| symptom.is(&event.what));
    let told = || hearsay(case, &SPOKEN).and_then(|_| of(&SPOKEN));
    let faults = of(&FATAL).or_else(|| of(&ERROR)).or_else(told)?;
    let (sign, name) = (faults.first, faults.name(case));
    let mut account = Account::default();
    let title = if READ_ONLY.is_in(&sign.message) {
        account.say(
            format!(
                "The data directory of {name} is on a file system that takes no writes []. Linux \
                 remounts one so after a device error. In a container, the directory may instead \
                 lie outside every writable volume."
            ),
            &[sign.origin],
        );
        format!("The storage of {name} is read-only")
    } else {
        account.say(
            format!(
                "The system reports an error for the files of {name} []. It comes from the disk, \
                 the file system or the network storage, and not from etcd."
            ),
            &[sign.origin],
        );
        format!("The storage of {name} fails")
    };
    account.say("etcd exits when it cannot save, and starts again once it can.", &[]);
    faults.note(case, &mut account);

    let mut script = Script::new(case);
    script.needs((3, 0));
    let scene = Scene::cast(&mut script, &faults, Extent::of(case));
    reproduce(&mut script, &scene, &sign.message);
    let (names, look) = (scene.names(), faults.look(&scene, "error"));
    let mend = |member: &Machine, instruction: &str| {
        Action::Outside(Outside {
            on: member.clone(),
            instruction: format!(
                "{instruction} `dmesg` and the storage's own log tell what failed."
            ),
            check: Some((
                String::new(),
                "`dmesg` shows no new error of a device or a file system.".into(),
            )),
            effect: vec![format!("{member}$ fail-disk off")],
        })
    };
    let instruction = "Mend the storage, and mount it for writing. Copy the data directory \
                       elsewhere before you run `fsck`.";
    let start = |member: &Machine| [mend(member, instruction), Action::Start(member.clone())];
    let summary = format!("Mend the storage of {names}, and start etcd there.");
    let actions = scene.faulty.iter().flat_map(start);
    script.plan(
        Plan::new(summary, look.clone(), &scene.healthy, actions, &scene.all)
            .advising("If a member then reports a damaged file, diagnose that log."),
    );
    if scene.has_quorum() {
        let instruction = "Put sound storage under the data directory.";
        let replace = |it: &Machine| [mend(it, instruction), Action::Replace(it.clone())];
        let summary = format!("Let {names} join again on new storage, without the old data.");
        let actions = scene.faulty.iter().flat_map(replace);
        let plan = Plan::new(summary, look, &scene.healthy, actions, &scene.all);
        script.plan(plan.when("If the storage cannot be mended, and the other members work"));
    }
    let strength = match case.recovery(sign) {
        _ if FATAL.is(&sign.what) || storage::ends_a_start(sign) => Strength::of(case, sign),
        _ if SPOKEN.is(&sign.what) => Strength::Conceivable,
        Some(_) => Strength::Conceivable,
        None => Strength::Likely,
    };
    account.conclude(
        strength,
        title,
        "This member's files may be damaged. The data is safe while most members have sound \
         storage, so take a backup now if they share theirs.",
        "Look for device errors in `dmesg`, and try `touch` on a new file in the data directory.",
        script,
    )
}
