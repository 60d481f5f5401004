//! A member with no log starts as `new`, under an identity that the cluster has seen running.

use super::{Account, Finding, Strength};
use crate::report::case::Case;
use crate::report::facts::{Key, Symptom};
use crate::report::script::Script;

pub(super) const SYMPTOM: Symptom = Symptom {
    wordings: &["{} has already been bootstrapped"],
    ending: Some("it has no log, and the cluster has seen it before"),
};

pub(super) fn find<'a>(case: &'a Case<'a>) -> Option<Finding> {
    let error = case.first(|what| SYMPTOM.is(what))?;
    let who = case.author(error);
    let name = case.title(who);
    let mut account = Account::default();
    account.say(format!("{name} found no log in its data directory, so it set out to found the cluster. The others have seen it running before, and it exits []."), &[error.origin]);
    let settings = case.settings(error);
    match settings.origin(Key::State).filter(|_| settings.value(Key::State) == Some("new")) {
        Some(state) => account.say("Its state is `new` [].", &[state]),
        None => account.say("Its state is `new`, which is the default.", &[]),
    }
    account.say(
        "Do not just switch to `existing`: under its old ID and with an empty log, it would panic.",
        &[],
    );
    account.note_recovery(case, error);

    let mut script = Script::new(case);
    let (member, others, all) = script.around(who, 2);
    script.assume(format!("{member}'s old data directory is gone."));
    script.boot_with_follower(&member, &others, &all);
    script.say(format!(
        "{member} loses its data directory, and starts with the flags of its first start."
    ));
    script.crash(&member);
    script.line(format!("wipe {member}"));
    script.start_again(&member);
    script.exits(&member, 1, "has already been bootstrapped");
    script.fix(format!("remove {member}, add it again, and start it empty."));
    script.comment(format!(
        "If {member}'s old data directory survives, point --data-dir at it, and do nothing else."
    ));
    script.replace(&member, &others, true);

    let risk = "The cluster's data is safe while the other members keep theirs. This member's copy is gone, or in another directory.";
    account.conclude(
        Strength::of(case, error),
        format!("{name} has lost its data, and starts as if the cluster were new"),
        risk,
        "Paste its log: it would end with `has already been bootstrapped`.",
        script,
    )
}
