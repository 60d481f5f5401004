//! etcd runs out of file descriptors, or is refused memory.

use super::etcd_panic::FRAME;
use super::staging::{Remedy, Seen};
use super::storage;
use super::surroundings::{has_other_error, is_etcds_exit, likely_if};
use super::{Account, Finding, Layer, NO_RISK, Rule, Strength};
use crate::report::case::Case;
use crate::report::facts::{Event, Symptom, Voice, What};
use crate::report::pattern::Pattern;

pub(super) static RULE: Rule =
    Rule { id: "resource-limit", layer: Layer::Environment, symptoms: &[FATAL, ERROR], find };

static EXHAUSTED: Pattern = Pattern::new(r"cannot allocate memory|too many open files");

const FATAL: Symptom = Symptom::new(storage::GIVES_UP)
    .only_if(|record| EXHAUSTED.is_in(record) && storage::is_about_data(record))
    .with_record()
    .ending("it is refused memory or file descriptors");
const ERROR: Symptom =
    Symptom::new(&["too many open files", "cannot allocate memory", "runtime: out of memory"])
        .only_if(|record| {
            static OWN: Pattern =
                Pattern::new(r"etcd2?\[\d+\]: |accept tcp \S+:23(?:79|80)\b|fatal error: ");
            OWN.is_in(record) || storage::is_about_data(record)
        })
        .said_by(Voice::Anyone)
        .with_record()
        .side_issue();

const LACKS: &str = "limits on a process";
const FILES: Remedy = Remedy {
    lacks: LACKS,
    summary: "Raise etcd's limit on open files.",
    seen: Seen::InLog,
    instruction: "Raise the limit where etcd is started, such as `LimitNOFILE=65536` in its unit. \
                  Count its connections by caller with `ss -tn`: one client may be leaking them.",
};
const MEMORY: Remedy = Remedy {
    lacks: LACKS,
    summary: "Let etcd have the memory that it asks for.",
    seen: Seen::InLog,
    instruction: "Lift any limit on the process's address space, such as `ulimit -v`: etcd maps \
                  up to 10 GB for its database, however small that is. Use a 64-bit system, and \
                  give the machine more memory if it is short.",
};

fn find<'a>(case: &'a Case<'a>) -> Option<Finding> {
    let fatal = case.first(|what| FATAL.is(what));
    // Every Go program dies with the same message, so it counts only if something in the same file
    // shows that the program is etcd.
    let is_etcds = |error: &&Event| {
        let mut own = case.all(|what| *what == What::Banner || FRAME.is(what));
        !error.record.contains("fatal error: ")
            || is_etcds_exit(&error.record)
            || own.any(|it| it.origin.file == error.origin.file)
    };
    let sign = fatal.or_else(|| case.all(|what| ERROR.is(what)).find(is_etcds))?;
    let (resource, remedy) = match sign.record.contains("open files") {
        true => ("file descriptors", FILES),
        false => ("memory", MEMORY),
    };
    let mut account = Account::default();
    account.say(format!("The system refuses etcd more {resource} []."), &[sign.origin]);
    account.note_recovery(case, sign);
    let is_lasting = case.recovery(sign).is_none() && !has_other_error(case, &[]);
    account.conclude(
        fatal.map_or(likely_if(is_lasting), |fatal| Strength::of(case, fatal)),
        format!("The member runs out of {resource}"),
        NO_RISK,
        "Read `/proc/PID/limits` of etcd's process, and compare it with what the process uses.",
        remedy.script(case, sign),
    )
}
