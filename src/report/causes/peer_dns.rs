//! The name in a peer URL does not resolve.

use super::staging::outside;
use super::surroundings::hearsay;
use super::surroundings::{has_other_error, has_other_failure, likely_if, quoted_or, serving};
use super::{Account, Finding, Layer, NO_RISK, Rule, Strength};
use crate::report::case::Case;
use crate::report::cluster::Who;
use crate::report::facts::{ClaimKind, Event, Failure, Key, SECOND, Symptom, Voice, What};
use crate::report::pattern::Pattern;
use crate::report::plan::{Look, Plan};
use crate::report::script::{Machine, Script, list_of};

pub(super) static RULE: Rule =
    Rule { id: "peer-dns", layer: Layer::Names, symptoms: &[HEADLESS, LOOKUP, SPOKEN], find };

const SPOKEN: Symptom = told!(
    ["dns", "resol", "not ", "n't "],
    r"\b(?:core)?dns\ (?:\w+\ ){0,6}(?:fail(?:s|ed|ure|ing)|broken|is\ down)\b
    | \bname\ resolution\ (?:\w+\ ){0,4}fail
    | \b(?:cannot|unable\ to|fail\w*\ to)\ resolve\ (?:[\w']+\ ){0,3}(?:(?:host)?names?|peers?|dns|each\ other|headless)",
    negative r"(?:\bnot|n't)\ resolve\ (?:[\w']+\ ){0,3}(?:(?:host)?names?|peers?|dns|each\ other|headless)
    | \b(?:(?:host)?names?|dns|domain)\ (?:\w+\ ){0,3}(?:cannot|not|\w+n't)\ (?:be\ )?resol"
).about(&[&["dns|lookup|resolv*|resolution|coredns|nxdomain", "fail*|error*|cannot|can't|unable|not work*|n't work*|timeout|broken"], &["cluster domain|clusterdomain|cluster.local", "custom|different|wrong|non-default|changed"]]);

/// Bitnami's script gives up with this.
const HEADLESS: Symptom =
    Symptom::new(&["Headless service domain does not have an IP per initial member"])
        .said_by(Voice::Client)
        .rival();
/// A look-up of a member's name that fails in a client, or in a start script.
const LOOKUP: Symptom = Symptom::new(&[
    "no such host",
    "server misbehaving",
    "could not be resolved",
    "Name or service not known",
    "failed to parse domain",
])
.only_if(|record| {
    static MEMBER: Pattern = Pattern::new(r"lookup [\w.-]*etcd|:23(?:79|80)\b|etcd-endpoints");
    MEMBER.is_in(record) && !record.contains("DNSNames")
})
.said_by(Voice::Routine);

static NAME: Pattern = Pattern::new(r"lookup ([\w.-]*\w)");

/// The members whose names fail at the end of the report, each with its failed look-ups.
fn unresolved<'a>(case: &Case<'a>) -> Vec<(Who, Vec<&'a Event>)> {
    let failures = case.health.unreachable.iter().filter_map(|(&who, events)| {
        let last = events.iter().rfind(|event| event.failure() != Failure::Other)?;
        let lookups = events.iter().copied().filter(|it| it.failure() == Failure::NoSuchHost);
        (last.failure() == Failure::NoSuchHost).then(|| (who, lookups.collect()))
    });
    let mut failures: Vec<(Who, Vec<&Event>)> = failures.collect();
    failures.sort_by_key(|(who, _)| !case.health.up.contains_key(who));
    failures
}

fn is_new(case: &Case<'_>) -> bool {
    case.health.never_worked()
        || case.has(|what| matches!(what, What::Campaign { term: ..=1, .. }))
        || case.claim(|kind| kind == ClaimKind::Founding).is_some()
}

fn find<'a>(case: &'a Case<'a>) -> Option<Finding> {
    let health = &case.health;
    let failures = unresolved(case);
    let is_undisturbed =
        !has_other_error(case, &[HEADLESS]) && !has_other_failure(case, &[Failure::NoSuchHost]);
    let mut account = Account::default();
    let (event, strength) = if let Some(error) = case.first(|what| HEADLESS.is(what)) {
        account.say(
            "Before it founds a cluster, Bitnami's script waits until the headless service has \
             an address for every pod. It gives up [].",
            &[error.origin],
        );
        (error, Strength::of(case, error))
    } else if let Some((who, lookups)) = failures.first() {
        let (first, last) = (lookups[0], lookups[lookups.len() - 1]);
        let name = NAME.first(&first.message).map(|found| found.get(1));
        let name = quoted_or(case, name, "a member's name");
        let writer = case.title(case.author(first));
        account.say(format!("{writer} cannot resolve {name} []."), &[first.origin]);
        if last.origin != first.origin {
            account.say("It keeps failing [].", &[last.origin]);
        }
        let is_own_start = matches!(last.what, What::Unresolved { .. });
        let alive = health.up.get(who).filter(|_| !is_own_start);
        if let Some(line) = alive {
            account.say(format!("Yet {} is running [].", case.title(Some(*who))), &[*line]);
        }
        // A new pod's name takes a few seconds to resolve, and a stopped container's never does.
        let lasts = last.time.zip(first.time).is_some_and(|(to, from)| to - from >= 5 * SECOND);
        let is_gone =
            !is_own_start && (health.down.contains_key(who) || health.said_down.is_some());
        if is_gone || !lasts && case.recovery(last).is_some() {
            return None;
        }
        let is_proven = alive.is_some() && lasts && is_undisturbed && !first.hearsay;
        // If a cluster that used to work loses its quorum and these names together, the pods may
        // simply be gone.
        let may_be_gone =
            health.outage.is_some() && !is_own_start && alive.is_none() && !is_new(case);
        let strength = likely_if(is_undisturbed && !may_be_gone);
        (first, if is_proven { Strength::Proven } else { strength })
    } else if let Some(told) = hearsay(case, &SPOKEN).filter(|_| !case.has(|what| LOOKUP.is(what)))
    {
        account.say("By your account, names do not resolve [].", &[told.origin]);
        (told, Strength::Conceivable)
    } else {
        // A failed lookup in etcd's own log was handled above, or has since succeeded.
        let is_servers =
            |what: &What| matches!(what, What::Unreachable { .. } | What::Unresolved { .. });
        let error = case.first(|what| LOOKUP.is(what)).filter(|error| {
            !case.has(is_servers) && case.recovery(error).is_none() && health.said_down.is_none()
        })?;
        let name =
            quoted_or(case, NAME.first(&error.message).map(|it| it.get(1)), "A member's name");
        account.say(format!("{name} does not resolve []."), &[error.origin]);
        (error, likely_if(is_undisturbed && health.outage.is_none()))
    };
    account.say(
        "In Kubernetes a pod has a name in DNS only while it runs, and only while it is ready \
         unless the headless service sets `publishNotReadyAddresses`. A wrong cluster domain, or \
         DNS that is down, fails too.",
        &[],
    );
    account.conclude(
        strength,
        "The names of members do not resolve".into(),
        NO_RISK,
        "Check that every member runs, and try `getent hosts NAME` where etcd runs.",
        script(case, event, failures.first().map(|(who, _)| *who)),
    )
}

fn script<'a>(case: &'a Case<'a>, event: &Event, who: Option<Who>) -> Script<'a> {
    let mut script = Script::new(case);
    let is_dialling = matches!(event.what, What::Unreachable { .. });
    let (member, others, all) = script.around(who, if is_dialling { 2 } else { 1 });
    let writer = case.author(event);
    let on: &Machine =
        all.iter().find(|it| it.who.is_some() && it.who == writer).unwrap_or(&all[0]);
    let words = if HEADLESS.is(&event.what) { event.template } else { "lookup " };
    let steps = [
        "Check that every member's pod or container runs. One that is pending, for want of a \
         node or a volume, has no name yet.",
        "Make each name in the peer URLs resolve from every member. In Kubernetes, the headless \
         service needs `publishNotReadyAddresses: true`, the names need the cluster's real \
         domain, and a network policy must allow DNS. In Compose, the services must share a \
         network. Elsewhere, add the names to DNS or to `/etc/hosts`.",
    ];
    let mut effect = Vec::new();
    let mut proof = None;
    if is_dialling && all.len() > 2 {
        effect = lose_names(&mut script, &all);
        proof = Some(format!("crash {}\nwait until settled\nstart {0}", all[0]));
    } else if matches!(event.what, What::Unresolved { .. }) {
        effect = lose_own_name(&mut script, &member, &all);
    } else if HEADLESS.is(&event.what) {
        script.cannot_simulate("start script of Bitnami's");
    } else {
        script.cannot_simulate("DNS records that come and go");
    }
    let is_one = is_dialling && case.health.outage.is_none() && case.health.unreachable.len() == 1;
    let mut plan = Plan::new(
        "Make the members' names resolve. The data needs nothing.",
        Look::Log { on: on.clone(), words: words.into() },
        if is_one { serving(&others, &all) } else { &[] },
        [outside(on, steps[0], None, []), outside(on, steps[1], None, effect)],
        &all,
    );
    if let Some(proof) = proof {
        plan = plan.proving(format!("the others reach each other without {}", all[0]), proof);
    }
    script.plan(plan.advising(
        "A running member tries again by itself. One that has exited must be started again.",
    ));
    script
}

const STAND_IN: &str = "A peer URL with an unknown name stands for a missing DNS record, and \
                        correcting that URL stands for adding the record.";

/// Makes a founder exit because its own name does not resolve. Returns the lines that repair it.
fn lose_own_name(script: &mut Script<'_>, member: &Machine, all: &[Machine]) -> Vec<String> {
    script.needs((3, 3));
    script.assume(STAND_IN);
    script.say(format!("{member} looks up its own name for 30 s, and gives up."));
    let unknown = member.url_on("peer-0.example.test", true);
    let mut launch = script.launch(member, all).with(Key::AdvertisePeerUrls, &unknown);
    // Later releases skip the lookup if `--initial-cluster` has the very same URL.
    let patch = script.case.version.and_then(|version| version.patch);
    if matches!((script.minor, patch), ((3, 3), _) | ((3, 4), Some(..22)) | ((3, 5), Some(..6))) {
        launch = launch.with(Key::InitialCluster, list_of(all).replace(&member.peer(), &unknown));
    }
    script.run(&launch);
    script.exits(member, 1, "no such host");
    vec![script.captured(|script| all.iter().for_each(|it| script.run(&script.launch(it, all))))]
}

/// Leaves only the first member with a name that resolves. Returns the lines that undo it.
fn lose_names(script: &mut Script<'_>, all: &[Machine]) -> Vec<String> {
    script.needs((3, 3));
    script.assume(STAND_IN);
    script.boot(all, all);
    let (first, rest) = (&all[0], &all[1..]);
    script.line(format!("transfer {first}\nwait until {first} is leader"));
    script.say(format!("Only the name of {first} resolves, so the others cannot dial each other."));
    let update = |member: &Machine, url: String| {
        let endpoint = first.client();
        let arguments = format!("member update {} --peer-urls {url}", member.id());
        format!("{first}$ etcdctl --endpoints {endpoint} {arguments}\nexpect exit 0")
    };
    for (number, member) in rest.iter().enumerate() {
        script.line(update(member, format!("http://peer-{number}.example.test:2380")));
    }
    for member in rest {
        script.crash(member);
        script.start_again(member);
        script.wait_until(format!("{member} is follower"));
        script.wait_elections(6);
    }
    script.wait_until(format!("{first} logged \"no such host\""));
    script.wait_elections(30);
    rest.iter().map(|member| update(member, member.peer())).collect()
}
