//! A running member cannot be reached on its peer URL.

use super::reconfig_refused::JOIN_FAILS;
use super::staging::{in_log, outside};
use super::surroundings::FAILURE;
use super::surroundings::is_unexplained;
use super::{Account, Finding, Layer, NO_RISK, Rule, Strength, address_changed, certificates};
use crate::report::case::Case;
use crate::report::cluster::Who;
use crate::report::facts::{ClaimKind, Event, Failure, Symptom, Voice, What};
use crate::report::pattern::Pattern;
use crate::report::plan::{Look, Plan};
use crate::report::script::{Machine, Script};
use crate::report::words::listed;

pub(super) static RULE: Rule = Rule {
    id: "peer-unreachable",
    layer: Layer::Network,
    symptoms: &[CLIENT_BLOCKED, SPOKEN, START_TIMED_OUT, SECOND_JOINER],
    find,
};

/// A joiner's etcd client meets the same firewall as its peer port would.
const CLIENT_BLOCKED: Symptom = Symptom::new(&["Error while dialing"])
    .only_if(|record| {
        static BLOCKED: Pattern = Pattern::new(r":2379: (?:connect: no route to host|i/o timeout)");
        BLOCKED.is_in(record) && !record.contains("127.0.0.1:2379: ")
    })
    .said_by(Voice::Client);
const SPOKEN: Symptom = told!(
    ["cannot", "can not", "can't", "unable", "block", "2380", "firewall", "ufw", "iptables", "partition", "public", "external", "wrong", "NAT ", "mtu", "security group"],
    r"\bblock\w*\ (?:\S+\ ){0,3}2380\b | \b2380\ (?:\w+\ ){0,2}(?:blocked|closed|filtered|unreachable)
    | \b(?:firewalld?|security\ group|iptables)\ (?:\w+\ ){0,2}(?:block|drop)
    | \b(?:works|forms|joins|starts)\ (?:\w+\ ){0,4}(?:disabl|stop|turn\w*\ off)\w*\ (?:the\ )?(?:firewall|ufw)
    | \bnetwork\ partition | \bmtu\ (?:\w+\ )?(?:mismatch|issue|problem)
    | \b(?:advertis|us|pick|choos|select|regist)\w*\ (?:\w+\ ){0,2}(?:public|external|wrong|nat)
      \ (?:\w+\ ){0,3}(?:ips?|address(?:es)?|interface|nic)\b [^.]{0,40}\b(?:instead|rather|etcd|peer)
    | \betcd\ (?:\w+\ ){0,2}(?:advertis|us|pick|choos)\w*\ (?:\w+\ ){0,2}(?:public|wrong)
      \ (?:\w+\ ){0,3}(?:ips?|address(?:es)?|interface)\b",
    negative r"(?:can\ ?not|can't|unable\ to)\ (?:reach|see|ping|talk\ to|communicate\ with|connect\ to)
    \ (?:each\ other|one\ another|(?:the|its)\ (?:other\ )?(?:etcd\ )?(?:peers|members)|\S*\ ?(?:port\ )?2380)"
).about(&[&["each other|one another|between", "cannot|can't|unable|not able|no connectivity|blocked", "reach|see|communicat*|connect*|talk|traffic"], &["nodes|members|peers", "cannot communicate|can't communicate|unable to communicate|not communicat*"], &["2380|firewall*|security group*", "block*|closed|not open*|n't open*|not allow*|drop*|unreachable"], &["etcd|peer*", "wrong|public|external", "ip|ips|interface|address*", "instead|advertis*|pick*|uses|using"]]);

/// Errors about a start that timed out. A systemd unit of the type `notify` counts as started only
/// once its member reaches a majority. Kubespray, Autobase, RKE and Talos wait for the same.
const START_TIMED_OUT: Symptom = Symptom::new(&[
    "etcd.service failed because a timeout was exceeded",
    "etcd.service: start operation timed out",
    "etcd.service start operation timed out",
    "etcd.service: Failed with result 'timeout'",
    "Wait for etcd cluster to be healthy",
    "Wait until the etcd cluster is healthy",
    "Failed to bring up Etcd Plane",
    "failed to build initial etcd cluster",
])
.said_by(Voice::Client);
const SECOND_JOINER: Symptom = Symptom::new(&["join", "add", "not ", "n't "])
    .only_if(|text| {
        static SAID: Pattern = Pattern::new(
            r"(?ix) \b(?:second|2nd|additional|another|other|new)\ (?:[\w-]+\ )?
            (?:master|server|control|member|etcd)",
        );
        SAID.is_in(text) && (JOIN_FAILS.fits)(text)
    })
    .about(&[&[
        "second*|2nd|additional|node 2|node2|other servers|other masters|other nodes",
        "join*|start*|add*|healthy",
        FAILURE,
    ]]);

/// A weaker finding, for when no member's log shows the failure.
fn suspect<'a>(case: &'a Case<'a>) -> Option<Finding> {
    let sign = case.first(|what| SPOKEN.is(what) || CLIENT_BLOCKED.is(what));
    let strength = if sign.is_some() { Strength::Faint } else { Strength::Usual };
    let waiting = case.first(|what| START_TIMED_OUT.is(what) || SECOND_JOINER.is(what));
    // Ansible also prints a task's name when the task succeeds, so a timeout is needed too.
    let has_failed =
        |it: &&Event| !it.template.starts_with("Wait") || case.has(|what| *what == What::TimedOut);
    let sign = sign.or(waiting.filter(has_failed).filter(|_| is_unexplained(case)))?;
    if case.voters == Some(1) || case.count_down() > 0 || case.has_unrelated_trouble() {
        return None;
    }
    let mut account = Account::default();
    let sentence = if SPOKEN.is(&sign.what) {
        "By your account, something stands between the members, or one advertises an address that \
         the others may not reach []."
    } else if strength == Strength::Usual {
        "A member does not get into its cluster [], and no line says why. The usual reason is a \
         closed peer port, or a peer URL with an address that the others cannot reach."
    } else {
        "A client of etcd cannot reach a member's machine []. If a firewall does that, it probably \
         closes the peer port too."
    };
    account.say(sentence, &[sign.origin]);
    let title = "A member cannot be reached on the peer port".into();
    let settle = "Look in a member's log for `prober detected unhealthy status` or `health check \
        for peer`.";
    account.conclude(strength, title, NO_RISK, settle, script(case, None, None, false))
}

fn find<'a>(case: &'a Case<'a>) -> Option<Finding> {
    let health = &case.health;
    let is_refused = certificates::shuts_out(case);
    // A refused connection shows that the machine was reached. It suggests a firewall only if etcd
    // is known to run there.
    let is_blocked = |who: Who, event: &Event| match event.failure() {
        Failure::Other => false,
        Failure::Tls => !is_refused,
        Failure::Refused => health.up.contains_key(&who) && health.unreachable[&who].len() > 1,
        _ => true,
    };
    let candidates = health.unreachable.iter().filter(|(who, _)| {
        !health.down.contains_key(who)
            && case.member(**who).unstarted.is_none_or(|_| health.up.contains_key(who))
    });
    let mut blocked: Vec<(Who, &Event)> = candidates
        .filter_map(|(&who, events)| {
            Some((who, *events.iter().find(|event| is_blocked(who, event))?))
        })
        .collect();
    blocked.sort_by_key(|(who, event)| (!health.up.contains_key(who), event.origin));
    let Some(&(who, event)) = blocked.first() else { return suspect(case) };
    let alive = health.up.get(&who);
    if alive.is_none() && health.said_down.is_some_and(|(count, _)| count >= blocked.len()) {
        return None;
    }
    let observer = case.cluster.author(event);
    let names: Vec<String> = blocked
        .iter()
        .filter(|(_, other)| case.cluster.author(other) == observer)
        .take(4)
        .map(|(who, _)| case.title(Some(*who)))
        .collect();
    let reason = match event.failure() {
        Failure::NoSuchHost => "the name in the peer URL does not resolve",
        Failure::NoRoute => "there is no route, which is also how a firewall's rejection reads",
        Failure::Refused => {
            "the connection is refused, so etcd listens on another address there, or a firewall \
             rejects it"
        }
        Failure::Proxy => "an HTTP proxy takes the request in its place",
        Failure::Tls => "the TLS handshake fails",
        _ => "the connection times out, as it does when a firewall drops packets",
    };
    let mut account = Account::default();
    account.say(
        format!("{} cannot reach {}: {reason} [].", case.title(observer), listed(&names)),
        &[event.origin],
    );
    if let Some(again) = health.unreachable[&who].iter().find(|again| again.origin > event.origin) {
        account.say("It keeps failing [].", &[again.origin]);
    }
    match alive {
        Some(line) => {
            account.say(format!("Yet {} is running [].", case.title(Some(who))), &[*line])
        }
        None => account.say("A machine that is switched off looks the same from here.", &[]),
    }
    if let Some(outage) = health.outage {
        account.say("Without those votes there is no leader on this side [].", &[outage.origin]);
    }
    let failure = event.failure();
    let is_network = !matches!(failure, Failure::Refused | Failure::Tls | Failure::NoSuchHost)
        // Nobody answers at an address that a member has left, whatever the network does.
        && !address_changed::is_told(case)
        // A connection that gets as far as the handshake has found its port open.
        && !event.message.contains("handshake timeout")
        // A member that is stalled or in other trouble lets connections time out too.
        && !case.has_unrelated_trouble()
        && case.all(|what| matches!(what, What::SlowSync { .. })).count() < 2;
    let is_repeated = health.unreachable[&who].len() > 1 || blocked.len() > 1;
    let strength = match alive {
        Some(_) => Strength::proven_if(is_network && is_repeated && !event.hearsay),
        None if is_repeated
            || health.never_worked()
            || case.claim(|kind| kind == ClaimKind::Network).is_some() =>
        {
            Strength::Likely
        }
        None if case.has_unrelated_trouble() || case.recovery(event).is_some() => return None,
        None => Strength::Conceivable,
    };

    let script = script(case, Some(who), Some(event), names.len() > 1);
    let settle = format!(
        "On the machine of {}, check that etcd runs: `sudo ss -ltnp | grep etcd`.",
        case.title(Some(who))
    );
    account.conclude(
        strength,
        format!("{} cannot be reached on the peer port", listed(&names)),
        NO_RISK,
        settle,
        script,
    )
}

/// `event` is a failure to reach `who`. Its writer may reach no other peer either.
fn script<'a>(
    case: &'a Case<'a>,
    who: Option<Who>,
    event: Option<&Event>,
    is_observer_alone: bool,
) -> Script<'a> {
    let observer = event.and_then(|event| case.cluster.author(event));
    let mut script = Script::new(case);
    let peer = script.machine(who);
    let count = script.voters(2);
    let mut rest = if observer.is_some() && observer != who {
        vec![script.machine(observer)]
    } else {
        script.others(1)
    };
    rest.extend(script.others(count - 2));
    let (near, all) = (rest[0].clone(), [rest.clone(), vec![peer.clone()]].concat());
    let cut_off = if is_observer_alone { &near } else { &peer };
    script.assume(format!(
        "The network drops everything to and from {cut_off}, so the simulated error is `i/o \
         timeout`."
    ));
    script.boot_with_follower(&peer, &rest, &all);
    script.say(format!("{cut_off} keeps running, but its peer traffic is dropped."));
    script.line(format!("isolate {cut_off}"));
    script.wait_until(format!("{near} logged \"i/o timeout\""));
    script.wait_elections(35);
    script.line(format!("expect {peer} is up"));
    let remedy = match event.map_or(Failure::Other, Event::failure) {
        Failure::NoSuchHost => "Make the name resolve on every member, in DNS or in /etc/hosts.",
        Failure::Proxy => "Put the members' addresses in `NO_PROXY`, in etcd's environment.",
        Failure::Tls => {
            "Give each member a peer certificate for its address, from an authority that the \
             others trust."
        }
        Failure::Refused => {
            "Make `listen-peer-urls` cover the advertised address, and not only 127.0.0.1. Look \
             for a firewall that rejects the port."
        }
        _ => {
            "Allow the peer port between all members, in each host's firewall and any between \
            them, and check the routes."
        }
    };
    let probe = |from: &Machine, to: &Machine, instruction: &str, effect: Option<String>| {
        let command = format!("curl --max-time 3 \"{}/version\"", to.peer());
        let expected = "Any HTTP or TLS answer means that the way is open.";
        outside(from, instruction, Some((&command, expected)), effect)
    };
    let look = match event {
        Some(event) => in_log(&near, event),
        None => Look::Log { on: near.clone(), words: "dial tcp".into() },
    };
    let healthy: Vec<Machine> = all.iter().filter(|it| *it != cut_off).cloned().collect();
    script.plan(Plan::new(
        "Open the peer port both ways. The data needs nothing.",
        look,
        &healthy,
        [
            probe(&near, &peer, remedy, Some("heal".into())),
            probe(&peer, &near, "Check the way back.", None),
        ],
        &all,
    ));
    script
}
