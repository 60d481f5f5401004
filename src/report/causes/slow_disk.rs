//! Syncs of the write-ahead log stall long enough to delay heartbeats and requests.

use super::staging::{Parts, in_log, names, outside};
use super::surroundings::has_other_error;
use super::surroundings::unexplained_failure;
use super::{Account, Finding, Layer, Rule, Strength};
use crate::report::case::Case;
use crate::report::facts::{Event, Micros, SECOND, Symptom, Voice, What};
use crate::report::pattern::Pattern;
use crate::report::plan::{Look, Plan};
use crate::report::script::{Machine, Script};
use crate::report::words::duration;

pub(super) static RULE: Rule = Rule {
    id: "slow-disk",
    layer: Layer::Disk,
    symptoms: &[MEASURED, SLUGGISH, TRACED, LEASE_LOST, SPOKEN, SPOKEN_LAG],
    find,
};

/// OpenShift's operator and the usual alerts report etcd's own metrics of its disk.
const MEASURED: Symptom = Symptom::new(&[
    "fsync duration value: ",
    "etcdHighFsyncDurations",
    "etcdHighCommitDurations",
    "percentile fsync durations are",
    "percentile commit durations",
    "etcd disk metrics exceeded known",
])
.said_by(Voice::Client);

/// A leader that is replaced while every member runs, and what etcd and Milvus say of a slow write.
const SLUGGISH: Symptom = Symptom::new(&[
    "etcdserver: leader changed",
    "NumberOfLeaderChanges",
    "'process raft request'",
    "Slow etcd operation",
    "etcdHighNumberOfLeaderChanges",
])
.said_by(Voice::Client);
/// The steps of an API server's trace in which it waits for a write to etcd.
const TRACED: Symptom =
    Symptom::new(&["Txn call completed", "Transaction committed", "Object stored in database"])
        .only_if(|record| {
            static LONG: Pattern = Pattern::new(r#"(?:completed|committed|database)\\?" \d{4,}ms"#);
            LONG.is_in(record)
        })
        .said_by(Voice::Client);
/// Kubernetes' controllers, Milvus and Patroni give up when they cannot renew a lease in time.
const LEASE_LOST: Symptom = Symptom::new(&[
    "leaderelection lost",
    "failed to renew lease",
    "leader election lost",
    "disconnected from etcd",
    "connection lost detected, shuting down",
    "session keepalive channel closed",
    "confirm the lease is expired",
    "DCS is not accessible",
    "failed to update leader lock",
])
.said_by(Voice::Anyone);
const SPOKEN_LAG: Symptom = told!(
    [
        "slow", "latenc", "leader", "too long", "time", "timing", "crash", "exit", "restart",
        "lease", "shut", "terminat"
    ],
    r"\betcd\ (?:(?:is|was|gets|becomes|very|too|so|really|writes|are)\ )*slow\b
    | \b(?:slow|high)\ etcd\ (?:\w+\ )?(?:latency|writes|requests|responses?)\b
    | \b(?:frequent|constant|many)\w*\ (?:etcd\ )?leader\ (?:change|election|switch)
    | \bleader\ (?:keeps\ changing|(?:change|switche)[sd]\ (?:frequently|constantly))
    | \b(?:requests?\ to\ etcd|etcd\ requests?|api\ ?server)\ (?:\w+\ )?(?:times?|timing)\ out
    | \b(?:intermittent|occasional|random|frequent|sporadic)\w*\ (?:\w+\ ){0,2}time\ ?outs?
    | \betcd\ lease\w*\ (?:\w+\ )?expir
    | \b(?:milvus|standalone|k3s|rke2)[\w-]*\ (?:\w+\ ){0,2}(?:crash|exit|restart|shut|terminat)\w*\ [^.]{0,40}
      \b(?:every|once|daily|random\w*|periodic\w*|intermittent\w*|unexpectedly|abnormally)\b
    | \b(?:milvus[\ -]standalone|milvus|k3s)\ (?:always|often|randomly|periodically|frequently)\ (?:crash|exit|restart)"
).about(&[&["etcd|apiserver|api server", "slow*|latenc*|sluggish|took too long|taking too long|performance|timeouts|\
         timing out|unresponsive"], &["leader*", "chang*|elections|switch*|flap*", "frequent*|constant*|keep*|often|many|random*|high"], &["lease*|session*", "expir*|lost|losing|keepalive", "etcd"], &["milvus|standalone", "crash*|exit*|shut down|shutdown|terminat*|restart*", "always|often|keeps|every|random*|unexpected*|abnormal*|sudden*|automatic*|\
         frequen*|hours|days"]]);
const SPOKEN: Symptom = told!(
    [
        "slow", "latenc", "hdd", "spinning", "sd card", "sd-card", "microsd", "emmc", "iops",
        "i/o", "iowait", "io wait", "high io", "heavy io", "disk", "nfs", "ceph", "usb"
    ],
    r"\bslow\ (?:\w+\ )?(?:disks?|storage|drives?|fsync|i/?o)\b
    | \b(?:disks?|storage|fsync|i/?o)\ (?:\w+\ ){0,2}(?:slow|latency|saturated|busy|bottleneck|contention)\b
    | \b(?:hdds?|spinning\ (?:disks?|rust)|(?:micro)?sd.cards?|emmc|usb\ (?:stick|drive)s?|iops|io\ ?wait)\b
    | \b(?:high|heavy|intensive)\ (?:disk\ )?(?:i/?o\b|disk\ (?:load|activity|writes))
    | \bsaturat\w+\ (?:\w+\ )?(?:disk|storage)
    | \b(?:etcd|data)\S*\ (?:\w+\ ){0,3}on\ (?:an?\ )?(?:nfs|ceph)"
).about(&[&["disk*|storage|fsync*|fdatasync|io|ssd*", "slow*|latenc*|poor|saturat*|throttl*|contention|bottleneck|stall*|performance issue*"]]);

/// This many slow requests count as a pattern, even if none took a second.
const MANY_REQUESTS: usize = 3;

fn took(event: &Event) -> Micros {
    if let What::SlowSync { took: Some(took) } | What::SlowRequest { took: Some(took) } = event.what
    {
        took
    } else {
        0
    }
}

/// A slow or failed request, in a cluster that shows no other trouble.
fn faint_sign<'a>(case: &Case<'a>, slowest: Option<&'a Event>, count: usize) -> Option<&'a Event> {
    let health = &case.health;
    if health.outage.is_some()
        || !health.unreachable.is_empty()
        || !case.voters_down().is_empty()
        // In a cluster of one, whatever is said to go down is probably a client.
        || health.said_down.is_some() && case.voters.is_none_or(|voters| voters > 1) && !case.has(is_hint)
        || has_other_error(case, &[])
    {
        return None;
    }
    let is_told = case.has(|what| SPOKEN.is(what));
    let mut timeouts = case.all(|what| *what == What::TimedOut);
    let timeout = timeouts.find(|event| is_told || is_answer(event));
    slowest
        .filter(|it| count >= MANY_REQUESTS || is_told || it.hearsay)
        .or(timeout)
        .or_else(|| case.first(|what| SLUGGISH.is(what) || TRACED.is(what)))
        .or_else(|| case.first(is_hint))
        .or_else(|| case.first(is_restart).or(unexplained_failure(case)).filter(|_| is_told))
}

fn is_restart(what: &What) -> bool {
    super::stopped_by_supervisor::SPOKEN.is(what)
}

/// Whether a member itself answered that the request timed out, which shows that it was reached.
fn is_answer(timeout: &Event) -> bool {
    timeout.template.starts_with("etcdserver: ")
}

/// Whether a slow disk is only the usual reason for it.
fn is_hint(what: &What) -> bool {
    LEASE_LOST.is(what) || SPOKEN_LAG.is(what)
}

fn find<'a>(case: &'a Case<'a>) -> Option<Finding> {
    let syncs: Vec<&Event> = case.all(|what| matches!(what, What::SlowSync { .. })).collect();
    let late = case.first(|what| *what == What::LateHeartbeat);
    let requests = || case.all(|what| matches!(what, What::SlowRequest { .. }));
    let slowest = requests().max_by_key(|event| took(event));
    let slow_request = slowest.filter(|event| took(event) >= SECOND);
    let worst = syncs.iter().copied().max_by_key(|event| (!event.hearsay, took(event)));
    let measured = case.first(|what| MEASURED.is(what));
    let told = case.first(|what| SPOKEN.is(what));
    let plain = worst.or(measured).or(late).or(slow_request);
    let faint = plain.is_none().then(|| faint_sign(case, slowest, requests().count())).flatten();
    let event = plain.or(faint)?;
    let is_symptom = |what: &What| matches!(what, What::LostLeader { .. } | What::TimedOut);
    let has_effect = late.is_some()
        || slow_request.is_some()
        || (case.has(is_symptom) && case.health.unreachable.is_empty());
    // Without its peers a member is slow at everything.
    let is_cut_off = case.health.outage.is_some()
        && !case.health.unreachable.is_empty()
        && took(event) < 5 * SECOND;
    let is_isolated = syncs.len() < 2 && (is_cut_off || took(event) < 2 * SECOND && !has_effect);
    if case.has_unrelated_trouble() && (worst.is_none() || is_isolated) {
        return None;
    }
    let who = case.author(event);
    let name = case.title(who);
    let mut account = Account::default();
    if let Some(worst) = worst {
        let length = if took(worst) > 0 { duration(took(worst)) } else { "over a second".into() };
        account.say(
            format!(
                "{name} waited {length} for its disk to sync the log []; a disk fit for etcd takes \
                 under 10 ms."
            ),
            &[worst.origin],
        );
        if let Some(other) = syncs.iter().find(|other| other.origin != worst.origin) {
            account
                .say(format!("The report has {} such warnings [].", syncs.len()), &[other.origin]);
        }
        account.say("Writes, heartbeats and lease renewals all wait behind a sync.", &[]);
    }
    if let Some(measured) = measured {
        account.say(
            "Monitoring reports how long etcd's syncs take []; a fit disk needs under 10 ms.",
            &[measured.origin],
        );
    }
    if let Some(late) = late {
        account.say("The leader's heartbeats are late [].", &[late.origin]);
    }
    if let Some(request) = slow_request {
        account.say(format!("A request took {} [].", duration(took(request))), &[request.origin]);
    }
    if let Some(sign) = faint {
        account.say("Requests are slow or fail [], though no member is missing.", &[sign.origin]);
    }
    if let Some(told) = told {
        account.say("By your account, the storage may be slow or busy [].", &[told.origin]);
    }
    if worst.is_some() && is_isolated {
        account.say("One such stall may be an accident.", &[]);
    }
    if worst.or(measured).is_none() {
        account.say(
            "A slow disk is the usual reason, but a starved CPU or a huge request does the same.",
            &[],
        );
    }
    let strength = match worst {
        Some(worst) if worst.hearsay => Strength::Likely,
        Some(_) if !is_isolated => Strength::Proven,
        _ if measured.is_some() => Strength::Likely,
        _ if is_hint(&event.what) && told.is_none() => Strength::Usual,
        _ if event.what == What::TimedOut && !is_answer(event) => Strength::Usual,
        // Storage may be named in passing, in a report of any failure.
        _ if event.hearsay
            && faint.is_some()
            && !is_hint(&event.what)
            && event.what.is_said_by(Voice::Reporter) =>
        {
            Strength::Usual
        }
        _ if faint.is_some() && told.is_none() => Strength::Faint,
        _ => Strength::Conceivable,
    };

    let mut script = Script::new(case);
    // 2.3 does not warn of slow syncs.
    script.needs(if worst.is_some() { (3, 0) } else { script.minor });
    let faulty = if worst.is_some() { case.all_authors(event) } else { vec![who] };
    let Parts { faulty, all, .. } = Parts::new(&mut script, &faulty, 0);
    let millis = worst.map_or(0, took).clamp(1_500_000, 20 * SECOND) / 1000;
    script.assume(format!(
        "Every sync on {} takes {millis} ms, under two writes a second.",
        names(&faulty)
    ));
    script.boot(&all, &all);
    if late.is_some() && all.len() > 1 {
        script.line("let slow = @leader");
        script.assume("The leader's disk is as slow.");
    } else {
        script.line(format!("let slow = {}", faulty[0]));
    }
    script.say("The disk slows down, and everything waits for it.");
    script.line(format!("load 2/s\ndisk @slow latency {millis}ms"));
    faulty.iter().for_each(|member| script.line(format!("disk {member} latency {millis}ms")));
    script.line(format!("wait {}ms", 3 * millis));
    script.put(&faulty[0], "meanwhile");
    script.line("load off");
    let relieve = |member: &Machine| {
        outside(
            member,
            format!(
                "Find what else uses the disk of {member}, with `sudo iotop -obn 3`, and move it \
                 away. If the disk is slow by itself, give the machine or its volume faster \
                 storage, such as a local SSD."
            ),
            Some(("iostat -x 1 5", "For etcd's disk, `w_await` and `f_await` stay under 10 ms.")),
            [format!("disk {member} latency 1ms\ndisk @slow latency 1ms\nwait {}ms", 2 * millis)],
        )
    };
    let plan = Plan::new(
        "Give etcd a fast disk of its own. Longer timeouts only hide the problem.",
        if worst.or(late).is_some() {
            in_log(&faulty[0], worst.or(late)?)
        } else {
            Look::Log { on: faulty[0].clone(), words: "took too long".into() }
        },
        &all,
        faulty.iter().map(relieve),
        &all,
    );
    let proof = "load 2/s\nwait 1s\nload off\nwait until settled within 400ms";
    script.plan(plan.proving("every member keeps up with them", proof).advising(
        "If that means moving a member's data, take a snapshot first, and stop one member at a \
             time. Afterwards the 99th percentile of `etcd_disk_wal_fsync_duration_seconds` should \
             be under 10 ms.",
    ));
    let settle = "Count `slow fdatasync` or `sync duration of` in the log, or read the metric \
        `etcd_disk_wal_fsync_duration_seconds`.";
    account.conclude(
        strength,
        format!(
            "The disk{} is too slow for etcd",
            who.map_or(String::new(), |_| format!(" of {name}"))
        ),
        "No data is at risk, but leases can expire and leaders change.",
        settle,
        script,
    )
}
