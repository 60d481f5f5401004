//! The write-ahead log is damaged: it cannot be read, or it ends before what the database holds.

use super::storage::{self, Damage, Database, Extent, Faults, Scene};
use super::{Account, Finding, Layer, Rule, Strength};
use crate::report::case::Case;
use crate::report::facts::{Event, Symptom, Voice, What};
use crate::report::pattern::Pattern;
use crate::report::script::Script;

pub(super) static RULE: Rule = Rule {
    id: "wal-corrupt",
    layer: Layer::Files,
    symptoms: &[UNREADABLE, EMPTY, SHORT, REPAIRED, APPLIED, LOG_END, REVISION, SPOKEN],
    find,
};

const UNREADABLE: Symptom = Symptom::new(&[
    "walpb: crc mismatch",
    "wal: crc mismatch",
    "wal: file not found",
    "wal: file sequence numbers",
    "wal: snapshot not found",
    "wal: snapshot mismatch",
    "wal: conflicting metadata found",
    "wal: slice bounds out of range",
    "wal: max entry size limit exceeded",
    "[wal] max entry size limit exceeded",
    "proto: Record: ",
    ") and cannot be repaired",
    "failed to read WAL, cannot be repaired",
    "failed to repair WAL",
    "wal: could not repair",
])
// A torn last record gives some of these errors too, and etcd mends that.
.only_if(|text| !storage::has_system_error(text) && !is_repair(text))
.ending("its write-ahead log cannot be read");
const EMPTY: Symptom = Symptom::new(&["cannot use none as id"])
    .ending("its write-ahead log is empty, so it has no ID");
/// The log lacks entries that its own last record calls committed.
const SHORT: Symptom = Symptom::new(&["{} state.commit "])
    .only_if(|text| text.contains("is out of range"))
    .ending("its write-ahead log lacks committed entries");
const REPAIRED: Symptom = Symptom::new(&["repaired WAL"]);
const APPLIED: Symptom =
    Symptom::new(&["restore consistentIndex"]).keeping(&["index"]).said_by(Voice::Routine);
const LOG_END: Symptom = Symptom::new(&[", lastindex:"]).said_by(Voice::Routine);
const REVISION: Symptom = Symptom::new(&["kvstore restored", "restore compact to"])
    .keeping(&["current-rev"])
    .said_by(Voice::Routine);
const SPOKEN: Symptom = Symptom::new(&["corrupt", "damaged", "truncated"])
    .only_if(|text| {
        static SAID: Pattern = Pattern::new(
            r"(?ix)
            \b(?:wal|write-ahead\ log)(?:\ (?:file|log)s?)?\ (?:(?:is|are|was|were|got|gets|has|have
              |been|became|seems|appears|looks|to|be)\ )*(?:corrupt|damaged|truncated)
            | \b(?:corrupt(?:ed)?|damaged|truncated)\ (?:etcd\ )?(?:wal|write-ahead\ log)\b",
        );
        SAID.is_in(text)
    })
    .about(&[&[
        "wal|wals|write-ahead log",
        "corrupt*|damaged|broken|missing|lost|deleted|truncated|crc|checksum|not found|\
         unreadable|empty",
    ]]);

/// How many known messages of one start can lie on each side of the one that gives the log's end.
const START_EVENTS: usize = 60;

fn is_repair(text: &str) -> bool {
    static REPAIR: Pattern = Pattern::new(r#"repaired WAL|"msg": ?"repaired""#);
    REPAIR.is_in(text)
}

fn find<'a>(case: &'a Case<'a>) -> Option<Finding> {
    let of = |symptom: &Symptom| Faults::find(case, |event| symptom.is(&event.what));
    match (of(&UNREADABLE).or_else(|| of(&EMPTY)).or_else(|| of(&SHORT)), gap(case)) {
        (Some(faults), _) if !faults.first.hearsay => unreadable(case, &faults),
        (_, Some(gap)) => behind(case, &gap),
        (faults, None) => unreadable(case, &faults.or_else(|| of(&SPOKEN))?),
    }
}

fn unreadable<'a>(case: &'a Case<'a>, faults: &Faults<'a>) -> Option<Finding> {
    let (sign, name) = (faults.first, faults.name(case));
    let is_empty = EMPTY.is(&sign.what);
    let mut account = Account::default();
    let fault = match () {
        () if is_empty => "finds not even its own ID there",
        () if SPOKEN.is(&sign.what) => "the report says that it is damaged",
        () => "a part of it is damaged or missing",
    };
    account.say(
        format!(
            "At each start {name} replays its write-ahead log in `member/wal`, and {fault} []."
        ),
        &[sign.origin],
    );
    account.say(
        "etcd mends only a torn last record. Never delete just the log: the member would forget \
         its votes, and entries that it has acknowledged.",
        &[],
    );
    faults.note(case, &mut account);

    let stage = |script: &mut Script<'_>, scene: &Scene| {
        scene.boot(script);
        scene.write_keys(script, 5);
        let names = scene.names();
        if is_empty {
            script.say(format!("The log of {names} loses all that it held."));
            scene.harm(script, |dir| format!("truncate -s 0 {dir}/member/wal/*.wal"));
            scene.end(script, 2, "cannot use none as id");
        } else {
            script.assume("One byte of the log has changed. The report does not show the damage.");
            script.say(format!("A byte changes in the middle of the log of {names}."));
            scene.harm(script, |dir| format!("damage wal-checksum {dir}"));
            scene.end(script, 1, "crc mismatch");
        }
    };
    let strength =
        if SPOKEN.is(&sign.what) { Strength::Conceivable } else { Strength::of(case, sign) };
    let (extent, database) = (Extent::of(case), Database::Sound);
    Damage { faults, extent, database, words: "wal", stage: &stage }.conclude(
        case,
        account,
        strength,
        format!("The write-ahead log of {name} is damaged"),
        "Paste its log: it would end with an error that begins `wal:` or `walpb:`.",
    )
}

/// A start at which the log ended before what the database had applied.
struct Gap<'a> {
    end: &'a Event,
    /// The line that gives the database's index or revision.
    database: &'a Event,
    repair: Option<&'a Event>,
    /// The member began a new log beside its old database.
    is_log_new: bool,
    is_certain: bool,
}

/// Whether a member's database is ahead of its log. It then skips new entries as if it had applied
/// them, which looks like being slow to apply them.
pub(super) fn is_behind_database(case: &Case<'_>) -> bool {
    gap(case).is_some()
}

/// Whether etcd has dropped the end of a log, with no line to say that the database agrees.
pub(super) fn may_be_behind_database(case: &Case<'_>) -> bool {
    let is_known = case.all(|what| APPLIED.is(what)).any(|event| number(event).is_some())
        && case.all(|what| LOG_END.is(what)).any(|event| number(event).is_some());
    case.has(|what| REPAIRED.is(what)) && !is_known
}

fn number(event: &Event) -> Option<u64> {
    static NUMBER: Pattern = Pattern::new(r"(?:lastindex: ?|index=|current-rev=|compact to )(\d+)");
    NUMBER.first(&event.message)?.get(1).parse().ok()
}

/// The gap at the latest start that has one.
fn gap<'a>(case: &Case<'a>) -> Option<Gap<'a>> {
    let events = &case.facts.events;
    let ends = events.iter().enumerate().rev().filter(|(_, event)| LOG_END.is(&event.what));
    ends.take(200).find_map(|(at, end)| {
        // A line that could not be read ends a stream, though the same log goes on.
        let host = |event: &Event| case.facts.streams[event.stream].is_host.then_some(event.stream);
        let is_own = |event: &&Event| {
            event.origin.file == end.origin.file && host(event) == host(end) && !event.hearsay
        };
        let is_same_start = |event: &&Event| {
            !LOG_END.is(&event.what) && !matches!(event.what, What::Banner | What::Leader { .. })
        };
        let before = events[..at].iter().rev().take(START_EVENTS).filter(is_own);
        let after = events[at + 1..].iter().take(START_EVENTS).filter(is_own);
        let (before, after) = (before.take_while(is_same_start), after.take_while(is_same_start));
        let before: Vec<&Event> = before.collect();
        // A revision that is logged before this start belongs to an earlier process.
        let own = before.iter().position(|it| matches!(it.what, What::Started { .. })).unwrap_or(0);
        let earlier = before[own..].iter().filter(|it| !REVISION.is(&it.what));
        let start: Vec<&Event> =
            before[..own].iter().chain(earlier).copied().chain(after).collect();
        let line = |symptom: &Symptom| start.iter().copied().find(|event| symptom.is(&event.what));
        let last = number(end)?;
        let beyond = |symptom: &Symptom, index| line(symptom).filter(|it| number(it) > Some(index));
        let (repair, applied) = (line(&REPAIRED), beyond(&APPLIED, last));
        let is_log_new = start.iter().any(|it| it.what == What::Started { restart: false });
        // A restored member's revision is beyond its log too, so that alone tells nothing.
        let database = match (is_log_new, line(&APPLIED)) {
            (true, _) => applied.or(beyond(&REVISION, 1)),
            (false, Some(_)) => applied,
            (false, None) => repair.and(beyond(&REVISION, last + 1)),
        }?;
        Some(Gap { end, database, repair, is_log_new, is_certain: is_log_new || applied.is_some() })
    })
}

fn behind<'a>(case: &'a Case<'a>, gap: &Gap<'a>) -> Option<Finding> {
    let faults = Faults::find(case, |event| std::ptr::eq(event, gap.end))?;
    let name = faults.name(case);
    let (last, applied) = (number(gap.end)?, number(gap.database)?);
    let mut account = Account::default();
    if let Some(repair) = gap.repair {
        account.say("etcd cut its write-ahead log off at a damaged record [].", &[repair.origin]);
    }
    let log = match gap.is_log_new {
        true => format!("{name} found no log, and began a new one []"),
        false => format!("The log of {name} ends at entry {last} []"),
    };
    let database = match APPLIED.is(&gap.database.what) {
        true => format!("has applied entry {applied}"),
        false => format!("is at revision {applied}"),
    };
    account.say(
        format!("{log}, but its database {database} []."),
        &[gap.end.origin, gap.database.origin],
    );
    account.say(
        "New entries get numbers that the database has seen, so the member skips them as done, and \
         their requests time out. More CPU or a faster disk will not help.",
        &[],
    );
    let later = |is: fn(&What) -> bool| {
        case.all(is).find(|event| !event.hearsay && event.is_after(gap.end))
    };
    let timeout = later(|what| matches!(what, What::PublishTimedOut { .. } | What::TimedOut));
    if let Some(timeout) = timeout {
        account.say("That is the timeout in the report [].", &[timeout.origin]);
    }

    let stage = |script: &mut Script<'_>, scene: &Scene| {
        script.needs((3, 3));
        scene.boot(script);
        scene.write_keys(script, 60);
        script.assume("The log lost its later half. The report does not show how.");
        script.say(format!("The log of {} loses its tail, and etcd starts.", scene.names()));
        scene.harm(script, |dir| format!("damage wal-tail {dir}"));
        if scene.has_quorum() {
            return scene.end(script, 2, "is out of range");
        }
        let member = &scene.faulty[0];
        script.line(format!("wait until {member} logged \"repaired WAL\""));
        script.wait_elections(9);
        script.line("expect violation leader-completeness");
        script.put(member, "new");
        script.line("expect exit 1");
    };
    // Among other voters, the leader either fills the gap or makes the member panic.
    let is_alone = case.voters.is_none_or(|voters| voters == 1);
    let has_panicked = later(|what| matches!(what, What::LogLost { .. })).is_some();
    let is_restarted = later(|what| LOG_END.is(what)).is_some();
    let has_served = later(|what| matches!(what, What::Published { .. })).is_some();
    // Before 3.6 a member publishes itself despite the gap, so only a later restart can show a
    // recovery.
    if is_restarted {
        account.note_recovery(case, gap.end);
    }
    let strength = match timeout {
        _ if has_panicked => Strength::Likely,
        None if has_served && !is_alone => return None,
        _ if gap.is_certain && is_restarted && has_served => Strength::Over,
        _ => Strength::proven_if(gap.is_certain),
    };
    let extent = if is_alone { Extent::OnlyMember } else { Extent::Reported };
    let damage =
        Damage { faults: &faults, extent, database: Database::Sound, words: "", stage: &stage };
    damage.conclude(
        case,
        account,
        strength,
        format!("The write-ahead log of {name} is behind its database"),
        "Run `etcdctl put` on a spare key: it would time out, though the member has a leader and \
         its machine is idle.",
    )
}
