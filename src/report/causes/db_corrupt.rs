//! Pages of the bbolt file `member/snap/db` are lost or torn.

use super::storage::{self, Damage, Database, Extent, Faults, Scene};
use super::surroundings::{has_other_error, unexplained_failure};
use super::{Account, Finding, Layer, Rule, Strength};
use crate::report::case::Case;
use crate::report::facts::{Event, Symptom, Voice};
use crate::report::pattern::Pattern;
use crate::report::script::Script;

pub(super) static RULE: Rule = Rule {
    id: "db-corrupt",
    layer: Layer::Files,
    symptoms: &[
        BAD_PAGE,
        BAD_HEADER,
        UNOPENED,
        BAD_RECORD,
        CRASH,
        FRAME,
        OPENING_FRAME,
        FOREIGN_FRAME,
        SPOKEN,
        AFTER_OUTAGE,
        OUTAGE,
        storage::COPY,
    ],
    find,
};

const ENDING: &str = "its database is damaged";
const BUS_ERROR: &str = "[signal SIGBUS";
const OPENING: &[&str] = &["failed to open database", "cannot open database at"];

/// bbolt's own panics.
const BAD_PAGE: Symptom = Symptom::new(&[
    "failed to get all reachable pages",
    " already freed",
    "invalid freelist page",
    "invalid page type",
    "Page expected to be",
    "but self identifies as",
    "has unexpected type/flags",
    "cannot free page 0 or 1",
    "invalid page allocation",
    "above high water mark",
    "misplaced bucket header",
    "zero-length inode key",
    "invalid meta pages",
    "unexpected bucket header flag",
    "detected duplicated free",
    "detected overlapped free page",
    "circular dependency occurred",
])
.only_if(|text| {
    static PAGE: Pattern = Pattern::new(r"(?i)page|pgid|assertion|identifies|panic: ");
    static OTHER_PROGRAM: Pattern = Pattern::new(
        r"\b(?:containerd|dockerd|buildkitd|crio|podman|consul|vault|nomad|influxd)\[\d+\]: ",
    );
    PAGE.is_in(text) && !OTHER_PROGRAM.is_in(text)
})
.ending(ENDING);
const BAD_HEADER: Symptom = Symptom::new(&[
    "invalid database",
    "checksum error",
    "file size too small",
    "both meta pages are invalid",
])
.only_if(|text| {
    static BOLT: Pattern = Pattern::new(
        r#"cannot open database at|"failed to open database"|bbolt|meta pages|snap/db"#,
    );
    BOLT.is_in(text)
})
.keeping(storage::FIELDS_WITH_PATHS)
.ending(ENDING);
/// The panic without its reason.
const UNOPENED: Symptom = Symptom::new(OPENING)
    .only_if(|text| {
        !storage::has_system_error(text)
            && (text.trim_end().ends_with("panic: failed to open database")
                || storage::is_about_data(text))
    })
    .keeping(storage::FIELDS_WITH_PATHS)
    .ending("it cannot open its database");
/// The pages are in order, but what they hold is not. A fault in etcd can do that too.
const BAD_RECORD: Symptom = Symptom::new(&[
    "unexpected smaller revision",
    "range failed to find revision pair",
    "range cannot find rev",
    "failed to unmarshal mvccpb.KeyValue",
    "mvcc: cannot unmarshal event",
])
.ending("its database holds a record that makes no sense");
pub(super) const CRASH: Symptom = Symptom::new(&[
    "unexpected fault address",
    "fatal error: fault",
    BUS_ERROR,
    "[signal SIGSEGV",
    "panic: runtime error",
    "panic: assertion failed",
])
.said_by(Voice::Anyone);
const FRAME: Symptom = Symptom::new(&["bolt.(*"]).said_by(Voice::Anyone);
const OPENING_FRAME: Symptom = Symptom::new(&["bolt.Open("]).said_by(Voice::Anyone);
/// Other programs that keep their state in bbolt, and run beside etcd.
const FOREIGN_FRAME: Symptom = Symptom::new(&[
    "github.com/containerd/",
    "github.com/docker/",
    "github.com/moby/",
    "github.com/containers/",
    "github.com/hashicorp/",
    "github.com/influxdata/",
    "github.com/grafana/",
    "github.com/portainer/",
])
.said_by(Voice::Anyone);
const SPOKEN: Symptom = Symptom::new(&["corrupt", "damaged"])
    .only_if(|text| {
        static SAID: Pattern = Pattern::new(
            r"(?ix)
            \b(?:database|db|bbolt|boltdb|etcd|etcd\ data)(?:\ file)?
              \ (?:(?:is|was|got|gets|has|been|became|seems
              |appears|looks|to|be)\ )*(?:corrupt|damaged)
            | \b(?:corrupt(?:ed)?|damaged)\ (?:etcd\ )?(?:database|db|bbolt|boltdb|data)\b
            | \bcorrupt(?:ed|s)?\ (?:the\ )?etcd\b",
        );
        static CHECK: Pattern = Pattern::new(r"(?i)corrupt(?:ion)? check");
        SAID.is_in(text) && !CHECK.is_in(text)
    })
    .about(&[
        &["bbolt|boltdb|bolt|freelist|freepages", "panic*|crash*|corrupt*|invalid|segfault|sigbus"],
        &[
            "etcd|database|db",
            "corrupted|data corruption|database corruption|db corruption|is corrupt|damaged",
        ],
    ]);
const OUTAGE: Symptom = Symptom::new(&[
    "power",
    "unclean",
    "hard ",
    "abrupt",
    "blackout",
    "forc",
    "crash",
    "unexpected",
    "ungrace",
    "sudden",
])
.only_if(|text| {
    static SAID: Pattern = Pattern::new(
        r"(?ix) \bpower[\ -]?(?:outage|failure|loss|cut|off) | \blos[st]\ (?:of\ )?power
            | \b(?:unclean|abrupt|hard|forc(?:e|ed|ibl|eful)|unexpected|ungraceful|sudden)(?:l?y)?
              \ (?:shut\ ?down|reboot|reset|(?:turn|power|switch)\w*\ off)
            | \b(?:host|vm|machine|hypervisor)\ crash | \bblackout",
    );
    SAID.is_in(text)
})
.about(&[&[
    "power|electricity|battery",
    "out|outage*|loss|lost|fail*|cut|cycle*|unplug*|went off|died|down",
]]);
/// The reporter says that etcd does not start after a power cut or an unclean shutdown, which is
/// the commonest cause of a damaged file.
const AFTER_OUTAGE: Symptom = Symptom::new(&["power", "unclean", "hard re", "abrupt", "blackout"])
    .only_if(|text| {
        static NO_START: Pattern = Pattern::new(
            r"(?ix) \betcd\b [^.]{0,40}
            (?: (?:fail\w*|unable|cannot|n't|not)\ (?:\w+\ )?(?:re)?start | crash | panic )",
        );
        (OUTAGE.fits)(text) && NO_START.is_in(text)
    })
    .said_by(Voice::Reporter);

/// How many lines below a panic its own stack can begin, and end.
const STACK_BEGINS_WITHIN: u32 = 16;
const STACK_ENDS_WITHIN: u32 = 60;

/// The frames of this kind in the lines that follow a panic.
fn frames<'a>(
    case: &Case<'a>,
    panic: &Event,
    kind: &Symptom,
    lines: u32,
) -> impl Iterator<Item = &'a Event> {
    let events = &case.facts.events;
    let (file, line) = (panic.origin.file, panic.origin.line);
    let from = events.partition_point(|event| event.origin < panic.origin);
    let is_near = move |it: &&Event| it.origin.file == file && it.origin.line <= line + lines;
    events[from..].iter().take_while(is_near).take(200).filter(|event| kind.is(&event.what))
}

fn find<'a>(case: &'a Case<'a>) -> Option<Finding> {
    let is_own = |it: &Event| frames(case, it, &FOREIGN_FRAME, STACK_ENDS_WITHIN).next().is_none();
    let stack = |crash: &Event| frames(case, crash, &FRAME, STACK_BEGINS_WITHIN).next();
    let of = |symptom: &Symptom| Faults::find(case, |it| symptom.is(&it.what) && is_own(it));
    let has_system_error = || {
        let mut fatal = case.all(|what| what.is_fatal());
        fatal.any(|event| storage::has_system_error(&event.message))
    };
    let certain = Faults::find(case, |event| {
        (BAD_PAGE.is(&event.what) || BAD_HEADER.is(&event.what)) && is_own(event)
    });
    // A bus error is a read beyond the end of a mapped file, and etcd maps only this one.
    let is_in_bolt = |crash: &Event| stack(crash).is_some() || crash.template == BUS_ERROR;
    let crashed = || Faults::find(case, |it| CRASH.is(&it.what) && is_in_bolt(it) && is_own(it));
    let faults = certain
        .or_else(crashed)
        .or_else(|| of(&UNOPENED).filter(|_| !has_system_error()))
        .or_else(|| of(&BAD_RECORD))
        .or_else(|| of(&SPOKEN))
        .or_else(|| of(&AFTER_OUTAGE))
        .or_else(|| of(&OUTAGE).filter(|_| unexplained_failure(case).is_some()))
        .filter(|faults| {
            !faults.first.what.is_said_by(Voice::Reporter) || !has_other_error(case, &[])
        })?;
    let (sign, name) = (faults.first, faults.name(case));
    let is_header = BAD_HEADER.is(&sign.what) || UNOPENED.is(&sign.what);

    let mut account = Account::default();
    let (sentence, strength) = if BAD_PAGE.is(&sign.what) {
        ("bbolt, which keeps the file, finds a page that is not what it should be [].", None)
    } else if BAD_HEADER.is(&sign.what) {
        ("The file's first pages, which say where all else lies, cannot be read [].", None)
    } else if CRASH.is(&sign.what) && stack(sign).is_none() {
        ("A bus error [] is what etcd gets when that file is cut short.", Some(Strength::Likely))
    } else if CRASH.is(&sign.what) {
        // Later in a process's life, such a crash may as well be a bug or a failing device.
        let is_at_opening = frames(case, sign, &OPENING_FRAME, STACK_ENDS_WITHIN).next().is_some();
        let doubt = (!is_at_opening).then_some(Strength::Likely);
        ("etcd crashes [] inside bbolt [], which follows what the file's pages say.", doubt)
    } else if UNOPENED.is(&sign.what) {
        (
            "etcd cannot open the file [], and the reason is not in the report.",
            Some(Strength::Likely),
        )
    } else if BAD_RECORD.is(&sign.what) {
        ("etcd reads a record from the file that cannot be right [].", Some(Strength::Likely))
    } else if AFTER_OUTAGE.is(&sign.what) {
        let sentence =
            "When etcd does not start after an outage [], that file is the first suspect.";
        (sentence, Some(Strength::Conceivable))
    } else if OUTAGE.is(&sign.what) {
        (
            "When a start fails after an outage [], that file is the usual reason.",
            Some(Strength::Usual),
        )
    } else {
        ("The report speaks of a damaged database [].", Some(Strength::Conceivable))
    };
    account.say(format!("{name} keeps its keys in `member/snap/db`."), &[]);
    let frame = stack(sign).filter(|_| CRASH.is(&sign.what));
    account.say(sentence, &Vec::from_iter([sign].into_iter().chain(frame).map(|it| it.origin)));
    account.say(
        "Pages are mostly lost when storage reports a write as safe before it is, and then loses \
         power. One outage can do that to every member. etcd cannot repair the file, and deleting \
         it loses the keys that the log no longer holds.",
        &[],
    );
    faults.note(case, &mut account);
    let strength = match strength {
        Some(doubt) if case.recovery(sign).is_some() => doubt.max(Strength::Conceivable),
        doubt => doubt.unwrap_or(Strength::of(case, sign)),
    };

    let stage = |script: &mut Script<'_>, scene: &Scene| {
        scene.boot(script);
        let names = scene.names();
        script.assume("A power cut damaged the file. The report does not show what did.");
        script.say(format!("The power fails, and the disk of {names} drops some writes."));
        scene.harm(script, |dir| match () {
            () if is_header => format!("damage db-header {dir}"),
            () if CRASH.is(&sign.what) => format!("truncate -s 8192 {dir}/member/snap/db"),
            () => format!("damage db-pages {dir}"),
        });
        scene.end(script, 2, "");
    };
    let (extent, database) = (Extent::of(case), Database::Broken);
    Damage { faults: &faults, extent, database, words: "panic", stage: &stage }.conclude(
        case,
        account,
        strength,
        format!("The database file of {name} is damaged"),
        "Paste its log from a start to the panic, or run `etcdutl snapshot status` on a copy of \
         `member/snap/db`: on a damaged file it fails.",
    )
}
