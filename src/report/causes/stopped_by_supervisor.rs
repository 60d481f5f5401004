//! etcd starts well, and whatever runs it ends it again and again.

use super::staging::outside;
use super::surroundings::{has_other_error, is_unexplained, likely_if, serving};
use super::{Account, Finding, Layer, Rule, Strength};
use crate::report::case::Case;
use crate::report::deployment::Deployment;
use crate::report::facts::{Event, Micros, SECOND, Symptom, Voice, What};
use crate::report::pattern::Pattern;
use crate::report::plan::{Action, Look, Plan};
use crate::report::script::Script;
use crate::report::words::{duration, number};

pub(super) static RULE: Rule = Rule {
    id: "stopped-by-supervisor",
    layer: Layer::Environment,
    symptoms: &[
        SANDBOX,
        PROBE,
        KILLED_FOR_MEMORY,
        POD_OUT_OF_MEMORY,
        SPOKEN,
        SPOKEN_KILL,
        SPOKEN_MEMORY,
        STATIC_POD,
    ],
    find,
};

/// The kubelet also says this once after each reboot.
const SANDBOX: Symptom =
    Symptom::new(&["Pod sandbox changed", "SandboxChanged"]).said_by(Voice::Client).with_record();
const PROBE: Symptom = Symptom::new(&["failed liveness probe", "failed startup probe"])
    .only_if(|record| record.contains("etcd"))
    .said_by(Voice::Client);
/// The words of the kernel and of systemd.
const KILLED_FOR_MEMORY: Symptom =
    Symptom::new(&["Killed process ", "Kill process ", "result 'oom-kill'", "by the OOM killer"])
        .only_if(|record| record.contains("(etcd)") || record.contains("etcd.service"))
        .said_by(Voice::Client);
/// `kubectl describe` does not name the container on this line.
const POD_OUT_OF_MEMORY: Symptom = Symptom::new(&["OOMKilled"])
    .only_if(|record| {
        let is_reason = record.contains("eason") || record.contains("OOMKilled\": true");
        (is_reason || record.contains("etcd")) && !record.contains("false")
    })
    .said_by(Voice::Client);
pub(super) const SPOKEN: Symptom = told!(
    ["restart", "kill", "crash", "stop", "shut", "exit", "down", "dies", "flap", "die "],
    r"\b(?:keeps?|kept|always|(?:constant|continuous|continual|repeated|random|frequent|periodical)ly)
      \ (?:on\ )?(?:getting\ |being\ )?(?:restart|kill|crash|stop|shut|exit|going\ down)
    | \b(?:restart\w*|crash\w*|killed|stop\w*|shut\w*\ down)\ (?:\w+\ )?(?: every | whenever | over\ and\ over
      | again\ and\ again | at\ random | (?:constant|continuous|repeated|random|frequent|periodical)ly )
    | \b(?:crash|restart)[\ -]?loop(?:s|ing)?\b | \b(?:restart|crash)\w*\ in\ a\ loop | \bflapping\b
    | \b(?:crash\w*|restart\w*|stops|dies|exits|go(?:es)?\ down)\ (?:\w+\ )?after\ (?:\w+\ ){1,3}(?:min|sec)
    | \bafter\ (?:\w+\ ){1,3}(?:min|sec)\w*,?\ [^.]{0,50}\b(?:crash|restart|dies?\b|exit|go(?:es)?\ down)
    | \b(?:up\ and\ down|down\ and\ (?:comes?\ )?up)\b"
).about(&[&["restart*|crash*|shut down|shuts down|killed|exits", "keep*|kept|constant*|continu*|repeated*|frequent*|random*|always|loop*|periodic*|\
         for no reason|endless*|many times"], &["unstable", "cluster|control plane|etcd"]]);
const SPOKEN_KILL: Symptom = Symptom::new(&["kill", "SIGTERM", "terminat", "cgroup"])
    .only_if(|text| {
        static SAID: Pattern = Pattern::new(
            r"(?ix) \b(?:kubelet|probe)\ (?:\w+\ ){0,2}(?:kill|terminat)\w*\ (?:\w+\ )?etcd\b
            | \betcd\ (?:\w+\ ){0,3}(?:killed|terminated|restarted)\ (?:by|because\ of|due\ to)\ (?:\w+\ ){0,3}(?:kubelet|probe)
            | \betcd\ (?:\w+\ ){0,2}(?:gets|receives|getting|receiving)\ (?:an?\ )?sigterm
            | SystemdCgroup\ ?=\ ?false",
        );
        SAID.is_in(text)
    })
    .about(&[&["etcd", "liveness*|startup probe|sigterm|terminated signal", "kill*|restart*|receiv*|gets|fail*"], &["cgroup*", "mismatch*|differ*|wrong"]]);
const SPOKEN_MEMORY: Symptom = Symptom::new(&["oom", "out of memory"])
    .only_if(|text| {
        static SAID: Pattern = Pattern::new(
            r"(?ix) \betcd\ (?:[\w-]+\ ){0,6}(?:oom|out\ of\ memory)
            | \boom[\ -]?kill\w*\ (?:\w+\ ){0,2}etcd\b",
        );
        SAID.is_in(text)
    })
    .about(&[&["etcd", "oom*|out of memory|memory limit"]]);
const STATIC_POD: Symptom = Symptom::new(&["static pod"]).said_by(Voice::Reporter);

/// A process that is stopped within this time counts as stopped early. It is twice the kubelet's
/// longest wait between restarts.
const SHORT_LIFE: Micros = 10 * 60 * SECOND;

#[derive(Clone, Copy, PartialEq)]
enum Reason {
    Sandbox,
    Probe,
    Memory,
    Unknown,
}

/// The signals that stopped a process soon after its start, from the log that has the most of them.
fn early_signals<'a>(case: &Case<'a>) -> Vec<(&'a Event, Micros)> {
    let early = |process: &[&'a Event]| {
        let signal = *process.iter().find(|event| event.what == What::Signal)?;
        let start = process
            .iter()
            .find(|event| matches!(event.what, What::Started { .. } | What::Published { .. }))?;
        let life = signal.time? - start.time?;
        (0..SHORT_LIFE).contains(&life).then_some((signal, life))
    };
    let logs = case.logs.iter().map(|log| log.processes().filter_map(early).collect::<Vec<_>>());
    logs.max_by_key(Vec::len).unwrap_or_default()
}

fn find<'a>(case: &'a Case<'a>) -> Option<Finding> {
    let first = |symptom: Symptom| case.first(|what| symptom.is(what));
    let early = early_signals(case);
    let signal = early.first().map(|it| it.0).or_else(|| case.first(|what| *what == What::Signal));
    let looping = case.first(|what| *what == What::CrashLoop).or_else(|| first(SPOKEN));
    let killed = case.first(|what| matches!(what, What::Exited { code: 137 | 143 }));
    let clean_exit = case.first(|what| *what == What::Exited { code: 0 });
    let sandbox = first(SANDBOX).filter(|event| {
        event.record.contains(" over ") && (signal.or(clean_exit).or(killed).or(looping)).is_some()
    });
    let memory = first(KILLED_FOR_MEMORY)
        .or_else(|| first(POD_OUT_OF_MEMORY))
        .or_else(|| first(SPOKEN_MEMORY));
    let (reason, named) = match (memory, sandbox, first(PROBE)) {
        (Some(event), ..) => (Reason::Memory, Some(event)),
        (_, Some(event), _) => (Reason::Sandbox, Some(event)),
        (_, _, Some(event)) => (Reason::Probe, Some(event)),
        _ => (Reason::Unknown, first(SPOKEN_KILL)),
    };
    let is_kubeadm = case.deployment == Some(Deployment::Kubeadm)
        || case.deployment.is_none() && first(STATIC_POD).is_some();
    // Outside kubeadm, as in a Helm chart, exit code 0 more often means that the member was
    // removed.
    let ended = killed.or(clean_exit.filter(|_| is_kubeadm));
    let repeats = early.len() > 2 || looping.is_some() && signal.or(ended).is_some();
    let is_suspect = is_kubeadm && !early.is_empty() && case.voters.is_none_or(|count| count == 1);
    // A log that shows etcd at work and ends without an error fits a kill, too.
    let at_work =
        case.first(|what| matches!(what, What::Published { .. } | What::SlowRequest { .. }));
    let unexplained = at_work.filter(|_| looping.is_some() && clean_exit.is_none());
    // A static pod logs its start-up errors. A restart loop without one is usually the kubelet's
    // doing.
    let usual = killed.or(signal.or(looping).or(first(SANDBOX)).filter(|_| is_kubeadm));
    let has_sign = repeats || named.is_some() || is_suspect || unexplained.is_some();
    if !has_sign && (usual.is_none() || !is_unexplained(case)) {
        return None;
    }
    let stopped = signal.and_then(|signal| case.author(signal));
    // A probe rightly ends a member that does not serve, so then the reason lies elsewhere.
    let is_ill = has_other_error(case, &[])
        || case.health.outage.is_some()
        || case.health.unreachable.keys().any(|&who| Some(who) != stopped)
        || case.has(|what| matches!(what, What::PublishTimedOut { .. } | What::LateHeartbeat));
    if is_ill && matches!(reason, Reason::Probe | Reason::Unknown) {
        return None;
    }

    let event = signal.or(named).or(ended).or(unexplained).or(usual)?;
    let name = case.title(case.author(event));
    let mut account = Account::default();
    match (early.first(), signal.filter(|_| reason != Reason::Memory)) {
        (Some((signal, life)), _) => account.say(
            format!(
                "{name} does not fail: {} after its start it is told to stop [].",
                duration(*life)
            ),
            &[signal.origin],
        ),
        (None, Some(signal)) => {
            account.say(format!("{name} does not fail: it is told to stop []."), &[signal.origin])
        }
        (None, None) => {
            if let Some(ended) = ended {
                account.say("etcd ends with the code that a signal leads to [].", &[ended.origin]);
            } else if !has_sign {
                account.say("No line gives an error of etcd's own.", &[]);
            } else if named.is_none() {
                account.say("etcd works [], and logs no error of its own.", &[event.origin]);
            }
        }
    }
    if let [_, .., (last, _)] = early[..] {
        account.say(format!("That happens {} times [].", number(early.len())), &[last.origin]);
    } else if let Some(looping) = looping {
        account.say("It is restarted again and again [].", &[looping.origin]);
    } else if account.evidence.is_empty() && named.is_none() {
        account.say("The kubelet replaces the pod's sandbox [].", &[event.origin]);
    }
    let explanation = match reason {
        Reason::Memory => "It is killed for using more memory than it may have [].",
        Reason::Sandbox => {
            "The kubelet keeps replacing the pod's sandbox [], which it does when it and \
             containerd use different cgroup drivers."
        }
        Reason::Probe => {
            "The kubelet ends it because a probe fails []. The probe may be too impatient or ask \
             in the wrong way, or the member's own log may show why it does not answer."
        }
        Reason::Unknown => {
            "etcd's own log cannot say who sends a signal. On a new Kubernetes node it is usually \
             the kubelet, when containerd uses another cgroup driver. Elsewhere it is a probe, a \
             memory limit or a person."
        }
    };
    let mut cited = Vec::from_iter(named.map(|event| event.origin));
    if reason == Reason::Unknown && !cited.is_empty() {
        account.say("The report points to the kubelet [].", &std::mem::take(&mut cited));
    }
    account.say(explanation, &cited);

    let is_proven = match reason {
        Reason::Memory => KILLED_FOR_MEMORY.is(&named?.what) && !named?.hearsay,
        Reason::Sandbox | Reason::Probe => early.len() > 1 && !named?.hearsay,
        Reason::Unknown => false,
    };
    let only_kill = named
        .filter(|_| case.all(|what| KILLED_FOR_MEMORY.is(what)).count() == 1 && looping.is_none());
    let served = only_kill.and_then(|kill| {
        case.all(|what| matches!(what, What::Published { .. })).find(|it| it.is_after(kill))
    });
    let strength = if let Some(served) = served {
        account.say("It has started properly since [], so this may be over.", &[served.origin]);
        Strength::Over
    } else if is_proven && !is_ill {
        Strength::Proven
    } else if repeats || named.is_some() {
        likely_if(!has_other_error(case, &[]))
    } else if has_sign {
        Strength::Faint
    } else {
        Strength::Usual
    };
    let reason = if reason == Reason::Unknown && is_kubeadm { Reason::Sandbox } else { reason };
    account.conclude(
        strength,
        format!("{name} is stopped from outside"),
        "No data is at risk, unless the data directory is deleted to get it started.",
        "Read the events in `kubectl describe pod`, the kubelet's or the unit's journal, and \
         `journalctl -k` for the same minute.",
        script(case, event, reason),
    )
}

fn script<'a>(case: &'a Case<'a>, event: &Event, reason: Reason) -> Script<'a> {
    let mut script = Script::new(case);
    let (member, others, all) = script.around(case.author(event), 1);
    script.assume(
        "The scenario sends the signals in the supervisor's place, and the fix only ends them.",
    );
    script.boot_with_follower(&member, &others, &all);
    script.say(format!("{member} starts well each time, and is ended soon after."));
    for round in 0..3 {
        if round > 0 {
            script.start_again(&member);
            script.wait_until("settled");
            script.wait_elections(6);
        }
        if reason == Reason::Memory { script.crash(&member) } else { script.terminate(&member) }
    }
    let (summary, instruction) = match reason {
        Reason::Sandbox => (
            "Give containerd and the kubelet the same cgroup driver.",
            "Compare `cgroupDriver` in `/var/lib/kubelet/config.yaml` with `SystemdCgroup` in \
             `containerd config dump`. If they are `systemd` and `false`, keep a copy of \
             `/etc/containerd/config.toml`, set `SystemdCgroup = true` in its options for runc, \
             and restart containerd and the kubelet. If they agree, the pod's events name \
             another reason, such as a probe.",
        ),
        Reason::Probe => (
            "Give the member more time to answer its probes.",
            "Read the probe's error in the pod's events. If it timed out or came too early, \
             raise its `timeoutSeconds` and `failureThreshold`, or add a start-up probe. If it \
             was refused, correct its scheme, port or certificates.",
        ),
        Reason::Memory => (
            "Give the member more memory.",
            "Raise the memory limit of etcd's container or unit, or give the machine more. etcd \
             needs room for its database and for the largest range that a client reads.",
        ),
        Reason::Unknown => (
            "Find what sends the signal, and change that.",
            "Read the pod's events, or the journal of the unit and of the kernel, at the time of \
             the signal. Then lengthen the probe or the start timeout, raise the memory limit, \
             or give containerd the kubelet's cgroup driver, whichever they name.",
        ),
    };
    let look = match reason {
        Reason::Memory => Look::Log { on: member.clone(), words: "ready to serve".into() },
        _ => Look::Log { on: member.clone(), words: "shutting down".into() },
    };
    let steps = [outside(&member, instruction, None, []), Action::Start(member.clone())];
    script.plan(Plan::new(summary, look, serving(&others, &all), steps, &all));
    script
}
