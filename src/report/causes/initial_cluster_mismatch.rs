//! A node's name or peer URL disagrees with its entry in `initial-cluster`.

use super::join::start_registered;
use super::staging::{Parts, in_log};
use super::staging::{Remedy, Seen};
use super::surroundings::hearsay;
use super::surroundings::{REBOOTED, UNIT_FAILS, is_unexplained};
use super::{Account, Finding, Layer, NO_RISK, Rule, Strength, unexpanded_variable};
use crate::report::case::Case;
use crate::report::cluster::Who;
use crate::report::facts::{Event, Key, Profile, Symptom, What};
use crate::report::plan::{Action, Plan};
use crate::report::script::{Launch, Machine, Script, list_of};
use crate::report::text::safe_name;
use crate::report::url::Url;

pub(super) static RULE: Rule = Rule {
    id: "initial-cluster-mismatch",
    layer: Layer::Settings,
    symptoms: &[DUPLICATE_URL, SPOKEN],
    find,
};

const SPOKEN: Symptom = Symptom::new(&[]).about(&[&[
    "initial-cluster|initial cluster|etcd_initial_cluster",
    "not match*|n't match*|mismatch*|wrong|incorrect|differ*|not in|missing from",
]]);

const DUPLICATE_URL: Symptom =
    Symptom::new(&[" has duplicate url", "member exists with identical ID"])
        .ending("its list has one peer URL twice");

const COMPARE: Remedy = Remedy {
    lacks: "copy of your settings",
    summary: "Read why etcd exits, and make its settings agree.",
    seen: Seen::AsAbsence,
    instruction: "Read the last error in `journalctl -u etcd`. If it names `--initial-cluster`, \
                  give the member the same name and peer URL in that list as in its own settings. \
                  Diagnose any other error by itself.",
};

/// The reporter's word, or an installer's report of a unit that exits, without the unit's own log.
fn usual<'a>(case: &'a Case<'a>) -> Option<Finding> {
    let has_run = case.has(|what| matches!(what, What::Started { .. }) || REBOOTED.is(what));
    let (sign, sentence, strength) = if let Some(told) = hearsay(case, &SPOKEN) {
        (told, "By your account, something is wrong in `initial-cluster` [].", Strength::Faint)
    } else {
        let exit = case.first(|what| UNIT_FAILS.is(what));
        let exit = exit
            .filter(|it| it.record.contains("etcd.service") && !has_run && is_unexplained(case));
        let sentence = "etcd exits as soon as it is started [], and its own error is not in the \
                        report. At an installation, the usual reason is in `initial-cluster`.";
        (exit?, sentence, Strength::Usual)
    };
    let mut account = Account::default();
    account.say(sentence, &[sign.origin]);
    account.say("A member's name and peer URL must agree with that list to the letter.", &[]);
    let title = "A member's settings may disagree with its list of members".into();
    let settle = "Paste the end of `journalctl -u etcd`.";
    account.conclude(strength, title, NO_RISK, settle, COMPARE.script(case, sign))
}

fn find<'a>(case: &'a Case<'a>) -> Option<Finding> {
    let error = case.first(|what| {
        matches!(what, What::NameNotListed { .. } | What::OwnUrlNotListed | What::PeerUrlsUnmatched)
            || DUPLICATE_URL.is(what)
    });
    let Some(error) = error else { return usual(case) };
    if unexpanded_variable::logged(case).is_some() {
        return None;
    }
    let (who, settings) = (case.author(error), case.settings(error));
    let is_joining = error.what == What::PeerUrlsUnmatched;
    let registered = case.cluster.members.iter().position(|member| member.unstarted.is_some());
    let who = registered.filter(|_| is_joining).or(who);
    let name = case.title(who);
    let own_name = settings.value(Key::Name);
    let list = settings.initial_cluster();
    let namesakes = list.iter().filter(|(listed, _)| Some(listed.as_str()) == own_name).count();

    let mut account = Account::default();
    let (title, fault) = match &error.what {
        What::NameNotListed { .. } => {
            ("is not in its own list under that name", "has no entry with its name")
        }
        what if DUPLICATE_URL.is(what) => {
            ("lists one peer URL twice", "gives two members the same peer URL")
        }
        What::PeerUrlsUnmatched => (
            "lists other peer URLs than the cluster has",
            "has as many members as the cluster, but not the same peer URLs",
        ),
        _ if namesakes > 1 => (
            "shares its name with other members",
            "uses its name more than once, which etcd reads as one member with several URLs",
        ),
        _ => (
            "advertises another peer URL than its list gives it",
            "gives it another peer URL than it advertises",
        ),
    };
    account.say(format!("{name} exits [] because its `initial-cluster` {fault}."), &[error.origin]);
    for (key, words) in [(Key::Name, "its name"), (Key::AdvertisePeerUrls, "its peer URL")] {
        if let Some((own, listed)) = settings
            .origin(key)
            .zip(settings.origin(Key::InitialCluster))
            .filter(|_| (key == Key::Name) == (namesakes != 1))
        {
            account.say(format!("Compare {words} [] with the list []."), &[own, listed]);
        }
    }
    account.say(
        "Every member needs a name of its own, and name, scheme, host and port must agree to \
            the letter.",
        &[],
    );
    account.note_recovery(case, error);

    let mut script = Script::new(case);
    if is_joining {
        joining(case, &mut script, error, who, fault);
    } else {
        founding(case, &mut script, error, fault, namesakes > 1);
    }
    // etcd also reports matching URLs as unmatched when a name in them does not resolve.
    let may_be_dns = is_joining && case.has(|what| matches!(what, What::Unresolved { .. }));
    account.conclude(
        if may_be_dns { Strength::Likely } else { Strength::of(case, error) },
        format!("{name} {title}"),
        NO_RISK,
        "Paste its flags and the last line of its log.",
        script,
    )
}

fn joining(case: &Case<'_>, script: &mut Script<'_>, error: &Event, who: Option<Who>, fault: &str) {
    let (member, others, _) = script.around(who, 2);
    script.boot(&others, &others);
    script.member_add(&others[0], &member);
    script.line("expect exit 0\nwait 1s");
    script.say(format!("{member} starts with a list that {fault}."));
    let launch = wrong_launch(case, script, error, &case.settings(error), &member, &others);
    script.run(&launch);
    script.exits(&member, 1, "error validating peerURLs");
    let plan = start_registered(script, in_log(&member, error), &member, &others, false);
    script.plan(plan.advising(
        "If a peer URL is wrong in the cluster's own list, correct it there with `etcdctl \
             member update`.",
    ));
}

fn founding(
    case: &Case<'_>,
    script: &mut Script<'_>,
    error: &Event,
    fault: &str,
    share_a_name: bool,
) {
    let mut parts = if share_a_name || DUPLICATE_URL.is(&error.what) {
        Parts::new(script, &[case.author(error)], 1)
    } else {
        Parts::new(script, &case.all_authors(error), 0)
    };
    // Members with one name all have the fault; otherwise the rest may be right already.
    if share_a_name {
        parts.faulty.append(&mut parts.others);
    }
    let healthy = parts.start_others(script);
    for member in &parts.faulty {
        script.say(format!("{member} starts with a list that {fault}."));
        let rest: Vec<Machine> = parts.all.iter().filter(|it| *it != member).cloned().collect();
        let launch = wrong_launch(case, script, error, &case.settings(error), member, &rest);
        script.run(&launch);
        script.exits(member, 1, "");
    }
    let agree = |member: &Machine| Action::Reconfigure {
        member: member.clone(),
        changes: vec![
            (Key::Name, Some(member.etcd_name())),
            (Key::AdvertisePeerUrls, Some(member.peer())),
            (Key::InitialCluster, Some(list_of(&parts.all))),
        ],
    };
    let plan = Plan::new(
        "Make the names and the URLs agree.",
        in_log(&parts.faulty[0], error),
        &healthy,
        parts.faulty.iter().map(agree),
        &parts.all,
    );
    script.plan(plan.advising("Every member must have this same list at its first start."));
}

/// The member's command line with the report's mistake in it.
fn wrong_launch(
    case: &Case<'_>,
    script: &mut Script<'_>,
    error: &Event,
    settings: &Profile,
    member: &Machine,
    others: &[Machine],
) -> Launch {
    let all = [others, std::slice::from_ref(member)].concat();
    let launch = script.launch(member, &all);
    let list = settings.initial_cluster();
    let own_entries: Vec<_> =
        list.iter().filter(|(name, _)| Some(name.as_str()) == settings.value(Key::Name)).collect();
    let with_entry = |name: &str, url: &str| {
        [list_of(others), format!("{name}={url}")].join(",").trim_start_matches(',').to_owned()
    };
    let cast_url = member.who.and_then(|who| case.member(who).peer.as_ref());
    let listed = match &error.what {
        What::NameNotListed { .. } => {
            let own = list
                .iter()
                .find(|(_, url)| settings.peer_url().is_some_and(|own| own.same_socket(url)));
            let name = own
                .map(|(name, _)| safe_name(name))
                .filter(|name| !case.anonymous && !name.is_empty() && *name != member.name);
            with_entry(&name.unwrap_or_else(|| "another-name".into()), &member.peer())
        }
        what if DUPLICATE_URL.is(what) => format!("{},twin={}", list_of(&all), member.peer()),
        _ if own_entries.len() > 1 => all
            .iter()
            .map(|machine| format!("{member}={}", machine.peer()))
            .collect::<Vec<_>>()
            .join(","),
        _ => match (own_entries.first(), settings.url(Key::AdvertisePeerUrls)) {
            (Some((_, listed)), Some(own))
                if *listed != own && !own.is_local() && case.url(listed) != case.url(&own) =>
            {
                // The simulated members use http. If the two URLs differ only in their scheme,
                // https reproduces that difference.
                let odd = |url: &Url| Url { tls: listed.same_socket(&own), ..case.url(url) };
                if cast_url == Some(listed) {
                    return launch.with(Key::AdvertisePeerUrls, odd(&own).to_string());
                }
                with_entry(&member.name, &odd(listed).to_string())
            }
            (Some(_), own)
                if error.what == What::OwnUrlNotListed
                    && own.as_ref().is_none_or(|own| own.is_local())
                    && !list.iter().any(|(_, url)| url.is_local()) =>
            {
                return launch.with(Key::AdvertisePeerUrls, "http://localhost:2380");
            }
            _ => {
                script.assume(format!("The list gives {member} the wrong port."));
                let port = if cast_url.is_some_and(|url| url.port == 7001) { 2380 } else { 7001 };
                with_entry(&member.name, &format!("http://{member}:{port}"))
            }
        },
    };
    let launch = launch.with(Key::InitialCluster, listed);
    if error.what == What::PeerUrlsUnmatched { launch.existing() } else { launch }
}
