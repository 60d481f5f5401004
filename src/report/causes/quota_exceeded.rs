//! The database has reached its quota, and the NOSPACE alarm refuses writes.

use super::storage::{self, DISARMED};
use super::{Account, Finding, Layer, Rule, Strength};
use crate::report::case::Case;
use crate::report::facts::{Key, Symptom, Voice, What};
use crate::report::pattern::Pattern;
use crate::report::plan::{Action, Look, Plan};
use crate::report::script::{Machine, Script};

pub(super) static RULE: Rule = Rule {
    id: "quota-exceeded",
    layer: Layer::Alarms,
    symptoms: &[REFUSED, ALARM, RAISED, DISARMED, DEFRAGMENTED, SPOKEN],
    find,
};

const REFUSED: Symptom = Symptom::new(&["database space exceeded", "etcdserver: no space"])
    .said_by(Voice::Client)
    .rival();
const ALARM: Symptom = Symptom::new(&["NOSPACE"])
    .only_if(|text| {
        // kubeadm's probe has `exclude=NOSPACE`, and a metric has it as a label.
        static NAMED: Pattern = Pattern::new(r#"(?:^|[^\w="]|[^=]")NOSPACE\b"#);
        NAMED.is_in(text) && !text.contains("disarmed")
    })
    .keeping(&["alarm"])
    .said_by(Voice::Client)
    .rival();
const RAISED: Symptom = Symptom::new(&["message exceeded backend quota"]).rival();
/// The sign that the alarm was dealt with. 3.6 logs nothing when an alarm is disarmed.
const DEFRAGMENTED: Symptom = Symptom::new(&["finished defragmenting"]).said_by(Voice::Routine);
const SPOKEN: Symptom = Symptom::new(&["quota", "is full", "out of space", "limit"])
    .only_if(|text| {
        static SAID: Pattern = Pattern::new(
            r"(?ix)
            \b(?:etcd|database|db|backend)\b [^.]{0,60}
              \b(?:hit|hits|reache[sd]|exceed(?:s|ed)|over|past|filled)\ [^.]{0,30}\bquota\b[^-]
            | \b(?:database|db)\ (?:size\ )?(?:\w+\ ){0,2}(?:hit|reach|exceed|grow|grew)\w*\ (?:\w+\ ){0,3}
              (?:\d\ ?gi?b?|size)\ limit
            | \b(?:space|backend|storage|etcd|db)\ quota\ (?:is\ |was\ )?(?:exceeded|reached|full)
            | \b(?:etcd|etcd\ (?:database|db))\ (?:is\ full|(?:is|ran|runs)\ out\ of\ space)",
        );
        SAID.is_in(&format!("{text} "))
    })
    .about(&[&["db size|database size|db space|database space|quota", "exceed*|is full|reached|hit|hits"], &["database|db", "grow*|grew|size|full", "read-only|read only|readonly|refus*|reject*"]]);

const DEFAULT_BYTES: u64 = 2 << 30;
/// etcd warns of a larger quota than this.
const ADVISED_BYTES: u64 = 8 << 30;
const SIMULATED_BYTES: u64 = 1 << 20;

fn is_sign(what: &What) -> bool {
    [REFUSED, ALARM, RAISED].iter().any(|symptom| symptom.is(what))
}

fn find<'a>(case: &'a Case<'a>) -> Option<Finding> {
    let sign = case.first(is_sign).or_else(|| case.first(|what| SPOKEN.is(what)))?;
    let quota = case.shared(Key::Quota).and_then(|bytes| bytes.parse::<u64>().ok());
    let mut account = Account::default();
    account.say(
        if sign.hearsay {
            "The report speaks of a database that has reached its quota []."
        } else {
            "A member's database file has reached its quota []."
        },
        &[sign.origin],
    );
    account.say(
        "etcd then raises the NOSPACE alarm, and the whole cluster takes only reads and deletes, \
         however empty the disks are. The alarm outlasts restarts, and replacing a member does \
         not help.",
        &[],
    );
    account.say(
        "The file is usually full of old revisions. Compaction drops them, and only \
         defragmenting each member makes its file smaller.",
        &[],
    );
    let relief = storage::relief(case, is_sign, |what| DISARMED.is(what) || DEFRAGMENTED.is(what))
        .filter(|_| !sign.hearsay);
    if let Some(relief) = relief {
        account.say(
            "Someone has worked on it since [], so this may be over: `etcdctl alarm list` tells.",
            &[relief.origin],
        );
    }

    let mut script = Script::new(case);
    let (member, _, all) = script.around(case.author(sign), 1);
    fill(&mut script, &member, &all);
    let look = Look::Alarms { expected: "It lists `alarm:NOSPACE`.".into() };
    let defragment = all.iter().cloned().map(Action::Defragment);
    let shrink = [Action::Compact].into_iter().chain(defragment).chain([Action::DisarmAlarms]);
    let summary = "Compact the history, defragment each member in turn, and disarm the alarm.";
    script.plan(Plan::new(summary, look.clone(), &all, shrink, &all).advising(
        "To keep it from coming back, make sure that something compacts. Kubernetes does so every \
         five minutes; elsewhere set `auto-compaction-retention`. Watch the metric \
         `etcd_mvcc_db_total_size_in_bytes`.",
    ));
    let larger = match quota.unwrap_or(DEFAULT_BYTES) {
        bytes @ ..ADVISED_BYTES => (2 * bytes).clamp(DEFAULT_BYTES, ADVISED_BYTES),
        bytes => bytes.saturating_add(bytes / 2),
    };
    // If the report gives no quota, the advised maximum is the safest guess at a value that does
    // not lower it.
    let larger = if quota.is_some() { larger } else { ADVISED_BYTES };
    let raise = all.iter().map(|member| Action::Reconfigure {
        member: member.clone(),
        changes: vec![(Key::Quota, Some(larger.to_string()))],
    });
    let summary = format!(
        "Raise the quota to {:.1} GiB on each member in turn, and disarm the alarm.",
        larger as f64 / f64::from(1 << 30)
    );
    let plan = Plan::new(summary, look, &all, raise.chain([Action::DisarmAlarms]), &all)
        .when("If the database stays near its quota, and that quota is smaller than the new one")
        .advising(
            "The live keys are that large, so find out what writes them. Each member needs the \
             disk and the memory for a database of this size, and etcd advises 8 GiB at most.",
        );
    script.plan(plan);

    let strength = match relief {
        _ if sign.hearsay => Strength::Likely,
        Some(_) => Strength::Over,
        None => Strength::Proven,
    };
    account.conclude(
        strength,
        "The database has reached its quota, so the cluster refuses writes".into(),
        "No key is at risk. Compaction drops old revisions for good, so a watcher that is behind \
         must read afresh.",
        "Run `etcdctl alarm list`: it would print `alarm:NOSPACE`.",
        script,
    )
}

fn fill(script: &mut Script<'_>, member: &Machine, all: &[Machine]) {
    script.needs((3, 0));
    script.assume("Old revisions fill the database. The quota is 1 MiB, so that it fills quickly.");
    script.set(Key::Quota, &SIMULATED_BYTES.to_string());
    script.boot(all, all);
    script.say("A client rewrites one large key, and nothing compacts the old values.");
    script.line(format!(
        "{member}% while head -c 60000 /dev/zero | tr '\\0' x | etcdctl --endpoints {} put large; \
         do sleep 0.3; done\nexpect output \"database space exceeded\"\nwait 1s",
        member.client()
    ));
    script.say("Now even a small write fails.");
    script.put(member, "small");
    script.line("expect exit 1");
    script.ask(member, "alarm list", false);
    script.line("expect output \"alarm:NOSPACE\"");
}
