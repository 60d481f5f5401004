//! From 3.6, etcd refuses data that was written through the v2 API.

use super::staging::{Remedy, Seen};
use super::surroundings::{hearsay, strength_of, unexplained_failure};
use super::{Account, Finding, Layer, Rule};
use crate::report::case::Case;
use crate::report::facts::Symptom;

pub(super) static RULE: Rule =
    Rule { id: "v2-data-left", layer: Layer::Files, symptoms: &[REFUSED, SPOKEN], find };

const REFUSED: Symptom = Symptom::new(&[
    "illegal v2store content",
    "detected disallowed custom content in v2store",
    "detected disallowed v2 WAL",
])
.ending("it has data of the v2 API");
const SPOKEN: Symptom = told!(
    ["v2"],
    r"\b(?:old|legacy|custom|leftover|still\ (?:has|have|is))\ (?:\w+\ )?v2\ ?(?:store\ )?(?:data|content|keys)
    | \bcustom\ (?:content|data)\ in\ (?:the\ )?v2\ ?store"
);

const REMEDY: Remedy = Remedy {
    lacks: "v2 store",
    summary: "Go back to 3.5 on this member, and clear the v2 data before the next upgrade.",
    seen: Seen::InLogAs("detected disallowed"),
    instruction: "Go on only if the log has those words. Upgrade no other member, and copy this \
                  one's data directory. If any member still runs 3.5, or this is the only one, \
                  put the latest 3.5 back on it, without `--v2-deprecation`. If all the others \
                  run 3.6 and serve, replace this member instead, because 3.5 cannot join them. \
                  Before you try 3.6 again, follow the section on the v2 store in \
                  https://etcd.io/docs/v3.6/upgrades/upgrade_3_6/. Copy the v2 keys that you \
                  need first: a snapshot does not hold them.",
};

fn find<'a>(case: &'a Case<'a>) -> Option<Finding> {
    // A working cluster may hold v2 data for years, so a mention counts only if something fails.
    let told = || hearsay(case, &SPOKEN).filter(|_| unexplained_failure(case).is_some());
    let sign = case.first(|what| REFUSED.is(what)).or_else(told)?;
    let mut account = Account::default();
    account.say(
        "From 3.6, etcd does not start while its v2 store or its log holds data of the v2 API []. \
         Nor does 3.5 with `--v2-deprecation=write-only`. That data stays behind when \
         `--enable-v2` is turned off.",
        &[sign.origin],
    );
    account.note_recovery(case, sign);
    account.conclude(
        strength_of(case, sign),
        "Data of the v2 API keeps this release from starting".into(),
        "The v3 keys are unharmed. Each further member that is upgraded will stop too.",
        "Search the member's log for `detected disallowed`.",
        REMEDY.script(case, sign),
    )
}
