//! etcd exits over a setting: one that its release lacks, that is given twice, or that is invalid.

use super::staging::{Remedy, Seen};
use super::surroundings::is_etcds_exit;
use super::unexpanded_variable;
use super::{Account, Finding, Layer, NO_RISK, Rule, Strength};
use crate::report::case::Case;
use crate::report::facts::{Event, What};
use crate::report::facts::{Symptom, Voice};
use crate::report::pattern::Pattern;

pub(super) static RULE: Rule = Rule {
    id: "setting-rejected",
    layer: Layer::Settings,
    symptoms: &[UNKNOWN, TWICE, INVALID, NO_PASSWORD],
    find,
};

/// The heading of every error that etcd finds in its settings, and those that it finds only later.
const INVALID: Symptom = Symptom::new(&[
    "failed to verify flags",
    "error verifying flags",
    "error parsing CompactionRetention",
    "unknown auto-compaction-mode",
    "unexpected TLS cipher suite",
    "--logger=capnslog is removed",
    "multiple discovery or bootstrap flags are set",
    "should be at least as 5 times as",
    " for flag -",
])
.only_if(|record| {
    static OWN: Pattern = Pattern::new(
        r"for flag -(?:listen-|initial-|advertise-|heartbeat-|election-|quota-|snapshot-|max-)",
    );
    !record.contains(" for flag -") || OWN.is_in(record)
});
const NO_PASSWORD: Symptom =
    Symptom::new(&["ETCD_ROOT_PASSWORD environment variable is empty"]).said_by(Voice::Client);
/// The reader takes these for echoes of the settings, since it reads values from them.
const BAD_URLS: [&str; 3] =
    ["expected IP in URL for binding", "URL scheme must be ", "URL address does not have the form"];

/// The error about an unknown flag, which any Go program may print. The next symptom's may come
/// from etcdctl too.
const UNKNOWN: Symptom =
    Symptom::new(&["flag provided but not defined"]).said_by(Voice::Anyone).with_record().rival();
const TWICE: Symptom = Symptom::new(&["conflicting environment variable"])
    .only_if(|record| record.contains("ETCD_"))
    .rival();

const LACKS: &str = "copy of your settings";
const DROP_FLAG: Remedy = Remedy {
    lacks: LACKS,
    summary: "Take out the flag that this release lacks.",
    seen: Seen::InLog,
    instruction: "Look for the flag in `etcd --help`, and correct its spelling or take it out. \
                  3.6 dropped the flags of the v2 API, such as `--enable-v2` and `--proxy`.",
};
const DROP_ONE: Remedy = Remedy {
    lacks: LACKS,
    summary: "Give each setting once, as a flag or as a variable.",
    seen: Seen::InLog,
    instruction: "Take out each `ETCD_` variable that has a flag too, and keep the flag's value. \
                  etcd names only the first, so look for the others.",
};

const CORRECT: Remedy = Remedy {
    lacks: LACKS,
    summary: "Correct the setting that the error names.",
    seen: Seen::InLog,
    instruction: "Compare the value in the error with `etcd --help`. A URL needs a scheme and a \
                  port, and a listen URL needs an IP address and not a name. A stray word often \
                  comes from a space inside a list, or from a missing quote.",
};
const SET_PASSWORD: Remedy = Remedy {
    lacks: LACKS,
    summary: "Give Bitnami's image a root password.",
    seen: Seen::InLog,
    instruction: "Set `ETCD_ROOT_PASSWORD`. Only where nobody else can reach etcd, set \
                  `ALLOW_NONE_AUTHENTICATION=yes` instead.",
};

/// The line that refuses a value, unless a narrower cause accounts for it.
fn invalid<'a>(case: &Case<'a>) -> Option<&'a Event> {
    let is_bad = |event: &&Event| BAD_URLS.iter().any(|words| event.message.contains(words));
    let bad_url = || case.all(|what| *what == What::Configured).find(is_bad);
    let has_run = case.has(|what| matches!(what, What::Started { .. }));
    let sign = case.first(|what| INVALID.is(what)).or_else(|| bad_url().filter(|_| !has_run))?;
    let is_narrower = case.all(What::is_fatal).any(|other| {
        other.origin.file == sign.origin.file && other.origin.line.abs_diff(sign.origin.line) < 3
    });
    (!is_narrower && unexpanded_variable::logged(case).is_none()).then_some(sign)
}

fn find<'a>(case: &'a Case<'a>) -> Option<Finding> {
    let first = |symptom: Symptom| case.first(|what| symptom.is(what));
    let (sign, sentence, remedy, is_certain) = if let Some(sign) = first(TWICE) {
        let sentence = "A setting is given both as a flag and as a variable []. From 3.4 etcd \
                        exits over that, even if the values agree.";
        (sign, sentence, DROP_ONE, true)
    } else if let Some(sign) = first(NO_PASSWORD) {
        (
            sign,
            "Bitnami's script does not start etcd without a root password [].",
            SET_PASSWORD,
            true,
        )
    } else if let Some(sign) = invalid(case) {
        // Before 3.2, a name in a listen URL was only warned of.
        let is_certain = INVALID.is(&sign.what) || sign.message.contains("error setting up");
        (
            sign,
            "etcd checks its settings before it starts, and refuses one [].",
            CORRECT,
            is_certain,
        )
    } else {
        let sign = first(UNKNOWN)?;
        let sentence = "A program exits over a flag that it does not know []. Each release of \
                        etcd adds some flags and drops others.";
        (sign, sentence, DROP_FLAG, is_etcds_exit(&sign.record))
    };
    // A later start or fatal error shows that the reporter got past this one.
    let mut starts = case.all(|what| matches!(what, What::Started { .. }) || what.is_fatal());
    let strength = match is_certain && !starts.any(|it| it.is_after(sign)) {
        true => Strength::of(case, sign),
        false => Strength::Conceivable,
    };
    let mut account = Account::default();
    account.say(sentence, &[sign.origin]);
    account.note_recovery(case, sign);
    account.conclude(
        strength,
        "A setting is refused before etcd starts".into(),
        NO_RISK,
        "Check that the line is the last error in etcd's own log, and not another program's.",
        remedy.script(case, sign),
    )
}
