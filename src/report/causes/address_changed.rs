//! A member's machine has another address than the one that the cluster has registered for it.

use super::listen_address_not_local::{self as listen, UNBOUND};
use super::staging::outside;
use super::surroundings::REBOOTED;
use super::surroundings::{
    has_other_error, likely_if, member_on, quoted_or, serving, unexplained_failure,
};
use super::{Account, Finding, Layer, Rule, Strength};
use crate::limits::REPRODUCTION_VOTERS;
use crate::report::answer::Origin;
use crate::report::case::Case;
use crate::report::cluster::{Member, Who};
use crate::report::deployment::Deployment;
use crate::report::facts::{Event, Failure, Key, Symptom, Voice, What};
use crate::report::pattern::Pattern;
use crate::report::plan::{Action, Look, Plan};
use crate::report::script::{Machine, Script};
use crate::report::url::Url;

pub(super) static RULE: Rule = Rule {
    id: "address-changed",
    layer: Layer::Sockets,
    symptoms: &[NOT_LISTED, ACCEPTED, SPOKEN, TESTED, LEASED],
    find,
};

const LEASED: Symptom = told!(["DHCP", "dynamic IP"], r"\bdhcp\b | \bdynamic\ ip");

/// k3s and RKE2 compare their node's name and address with the list of members.
const NOT_LISTED: Symptom =
    Symptom::new(&["not a member of the etcd cluster"]).with_record().rival();
pub(super) const ACCEPTED: Symptom =
    Symptom::new(&["data store connection OK", "\"updated member\"", "updated member "])
        .said_by(Voice::Routine);
/// k3s and RKE2 do this after their member has answered, just before they look for their own entry.
const TESTED: Symptom = Symptom::new(&["Defragmenting etcd database"]).said_by(Voice::Routine);
const SPOKEN: Symptom = Symptom::new(&["IP", "address", "subnet", "network", "vlan"])
    .only_if(|text| {
        static SAID: Pattern = Pattern::new(
            r"(?ix) \b(?:ips?|address(?:es)?)\ (?:(?:of|on|for)\ (?:\S+\ ){1,4})?
              (?:(?:has|have|had|was|were|is|are|got|gets|been|all)\ ){0,2}chang(?:ed|es)\b
            | \b(?:changed|changing|change\ of)\ (?:\S+\ ){0,3}(?:ips?|address(?:es)?|subnet)\b
            | \b(?:got|gets|gave|given|assigned|with|under|received)\ (?:\S+\ ){0,3}
              (?:new|different|another)\ (?:\w+\ )?(?:ips?|address(?:es)?)\b
            | \b(?:after|on|upon|of|to)\ (?:\w+\ ){0,2}(?:ip|address)\ change\b | \bre-?ip(?:ed|'d|ing)?\b
            | \b(?:has|have|had|get|getting)\ (?:an?\ )?(?:new|different)\ ips?\b
            | \b(?:ips?|address(?:es)?)\ (?:is|are|was|were)\ (?:now\ )?(?:different|reassigned|swapped)
            | \b(?:mov|migrat|relocat|switch)\w*\ (?:\S+\ ){0,6}to\ (?:an?\ )?
              (?:new|different|another)\ (?:\w+\ )?(?:network|subnet|vlan|ips?|address)
            | \b(?:change|changing|changed|updat\w+)\ (?:the\ |its\ |my\ )?(?:node|host|master|server)(?:'s)?[\ -]ip\b",
        );
        // People also say that they changed an address in their settings, or to hide it in the
        // paste.
        static DENIED: Pattern = Pattern::new(
            r"(?ix) (?:not|never|n't|\bno)\ (?:\w+\ ){0,2}chang | (?:listen|bind)\w*[\ -](?:ip|addr)
            | 0\.0\.0\.0 | privacy | redact | anonymi | obfuscat | saniti | \bmask(?:ed)?\b",
        );
        SAID.is_in(text) && !DENIED.is_in(text)
    })
    .about(&[&["old ip|old ips|old address*|previous ip|former ip", "still|uses|using|keeps|tries"], &["cloned|clone", "ip|address"]]);

/// What the report shows of one member's move.
struct Move {
    who: Option<Who>,
    name: Option<String>,
    old: Option<String>,
    new: Option<Url>,
    /// Whether its etcd listens on the new address already.
    runs: bool,
    /// The other members' names and peer URLs, if the error lists them.
    others: Option<Vec<(String, Url)>>,
    strength: Strength,
}

impl Move {
    fn of(who: Option<Who>, strength: Strength) -> Self {
        Self { who, name: None, old: None, new: None, runs: true, others: None, strength }
    }
}

pub(super) fn is_told(case: &Case<'_>) -> bool {
    case.has(|what| SPOKEN.is(what))
}

/// The line that shows that a member which cannot listen is no new installation.
pub(super) fn has_run_before(case: &Case<'_>, error: &Event) -> Option<Origin> {
    let has_data = |event: &&Event| match event.what {
        What::Remark(remark) => remark.message.contains("initialized"),
        What::Published { .. } => error.is_after(event),
        _ => false,
    };
    let own = case.facts.events.iter().filter(|event| event.stream == error.stream).find(has_data);
    own.or_else(|| case.first(|what| SPOKEN.is(what))).map(|event| event.origin)
}

fn not_listed(case: &Case<'_>, account: &mut Account) -> Option<Move> {
    static ENTRY: Pattern = Pattern::new(r"([\w.-]+)=(https?://[\w.:\[\]-]+?:\d{4,5})\b");
    let error = case.first(|what| NOT_LISTED.is(what))?;
    let entries = |text: &str| -> Vec<(String, Url)> {
        let found = ENTRY.all(text);
        found.filter_map(|it| Some((it.get(1).to_owned(), Url::parse(it.get(2))?))).collect()
    };
    let (found, expected) = error.record.split_once("expect").unwrap_or((&error.record, ""));
    let (listed, own) = (entries(found), entries(expected).pop());
    let old = own.as_ref().and_then(|(name, new)| {
        listed.iter().find(|(other, url)| other == name && url.host != new.host)
    });
    let mut moved = Move::of(case.author(error), Strength::Likely);
    if let Some(((name, new), (_, old))) = own.as_ref().zip(old) {
        account.say(
            format!(
                "This server is registered at {}, and its address is now {} []. k3s and RKE2 do \
                 not go on until the two agree.",
                quoted_or(case, Some(&old.host), "one address"),
                quoted_or(case, Some(&new.host), "another"),
            ),
            &[error.origin],
        );
        moved = Move {
            name: Some(name.clone()),
            old: Some(old.host.clone()),
            new: Some(new.clone()),
            others: Some(listed.iter().filter(|(other, _)| other != name).cloned().collect()),
            strength: Strength::proven_if(!error.hearsay),
            ..moved
        };
    } else {
        account.say(
            "This server does not find its own name and address among the members []. A new \
             address is the usual reason. A new node name, or data from another machine, reads \
             the same.",
            &[error.origin],
        );
        moved.strength = likely_if(own.is_none() || !has_other_error(case, &[NOT_LISTED]));
    }
    let last = case.all(|what| NOT_LISTED.is(what)).next_back()?;
    if let Some(accepted) = case.all(|what| ACCEPTED.is(what)).find(|it| it.is_after(last)) {
        account.say("That has been put right since [], so this may be over.", &[accepted.origin]);
        moved.strength = moved.strength.max(Strength::Over);
    }
    Some(moved)
}

/// A peer's last failed attempt to connect to this address.
fn missed_at<'a>(case: &Case<'a>, host: &str) -> Option<&'a Event> {
    case.health.unreachable.values().flatten().copied().rfind(|event| {
        matches!(&event.what, What::Unreachable { address: Some(url), .. } if url.host == host)
            && matches!(event.failure(), Failure::NoRoute | Failure::Timeout)
    })
}

fn unbound(case: &Case<'_>, account: &mut Account) -> Option<Move> {
    let error = case.first(|what| UNBOUND.is(what))?;
    let before = has_run_before(case, error)?;
    let (who, old) = (case.author(error), listen::address(error));
    let address = quoted_or(case, old.as_deref(), "the address in its listen URL");
    account.say(
        format!(
            "{} cannot listen, because its machine does not have {address} []. It is no new \
             installation [], so that address has probably gone.",
            case.title(who)
        ),
        &[error.origin, before],
    );
    let missed = old.as_deref().and_then(|old| missed_at(case, old));
    match missed {
        Some(missed) => account.say("Its peers still dial it, in vain [].", &[missed.origin]),
        None => account.note_recovery(case, error),
    }
    let served_there = |event: &Event| match &event.what {
        What::Published { client: Some(url), .. } => {
            Some(&url.host) == old.as_ref() && event.stream == error.stream && error.is_after(event)
        }
        _ => false,
    };
    let strength = match case.facts.events.iter().any(served_there) {
        true if missed.is_some() => Strength::Proven,
        true => Strength::of(case, error),
        false => likely_if(missed.is_some() || case.recovery(error).is_none()),
    };
    Some(Move { old, runs: false, ..Move::of(who, strength) })
}

/// A member with data ignores its advertised peer URL, so the two can differ unnoticed.
fn advertised_elsewhere(case: &Case<'_>, account: &mut Account) -> Option<Move> {
    let is_own_entry = |event: &&Event| match event.what {
        What::MemberAdded { id, url: Some(_) } => Some(id) == event.by,
        _ => false,
    };
    let mut entries =
        case.logs.iter().filter_map(|log| log.events.iter().copied().rfind(is_own_entry));
    entries.find_map(|entry| compare_with_flags(case, entry, account))
}

fn compare_with_flags(case: &Case<'_>, entry: &Event, account: &mut Account) -> Option<Move> {
    let What::MemberAdded { url: Some(old), .. } = &entry.what else { return None };
    let settings = case.settings(entry);
    let new = settings.url(Key::AdvertisePeerUrls)?;
    let is_ip = |url: &Url| url.ip().is_some() && !url.is_local();
    let is_kept = settings.value(Key::AdvertisePeerUrls)?.contains(&format!("//{}:", old.host));
    if is_kept || !is_ip(old) || !is_ip(&new) || case.has(|what| ACCEPTED.is(what)) {
        return None;
    }
    let who = case.author(entry);
    account.say(
        format!(
            "{} is registered at {} [], and now advertises {} [].",
            case.title(who),
            quoted_or(case, Some(&old.host), "one address"),
            quoted_or(case, Some(&new.host), "another"),
        ),
        &[entry.origin, settings.origin(Key::AdvertisePeerUrls)?],
    );
    let missed = missed_at(case, &old.host);
    let is_undisturbed = !has_other_error(case, &[UNBOUND]);
    let strength = match missed {
        Some(missed) if is_undisturbed => {
            account.say("Its peers still dial the old address, in vain [].", &[missed.origin]);
            Strength::Proven
        }
        _ => likely_if(is_undisturbed),
    };
    Some(Move { old: Some(old.host.clone()), new: Some(new), ..Move::of(who, strength) })
}

fn told(case: &Case<'_>, account: &mut Account) -> Option<Move> {
    let said = case.first(|what| SPOKEN.is(what))?;
    account.say("By your account, an address has changed [].", &[said.origin]);
    let failure = case.health.unreachable.iter().next();
    let mut moved = Move::of(None, likely_if(!has_other_error(case, &[])));
    if let Some((&who, events)) = failure {
        let name = case.title(Some(who));
        account
            .say(format!("{name} does not answer where it is registered []."), &[events[0].origin]);
        moved.who = Some(who);
        moved.old = case.member(who).peer.as_ref().map(|url| url.host.clone());
    }
    Some(moved)
}

fn usual(case: &Case<'_>, account: &mut Account) -> Option<Move> {
    let is_through = case.has(|what| ACCEPTED.is(what)) || case.health.outage.is_some();
    let is_rancher = matches!(case.deployment, Some(Deployment::K3s | Deployment::Rke2));
    let may_move =
        case.has(|what| LEASED.is(what)) || is_rancher && !is_through && case.count_down() == 0;
    if let Some(reboot) = case.first(|what| REBOOTED.is(what)).filter(|_| may_move) {
        account.say(
            "A start fails [] after a reboot [], and no line says why. A machine without a fixed \
             address may have come back with another.",
            &[unexplained_failure(case)?.origin, reboot.origin],
        );
        return Some(Move::of(None, Strength::Usual));
    }
    let tested = case.first(|what| TESTED.is(what)).filter(|_| !is_through)?;
    account.say(
        "The server does not start [], though its etcd answers []. Next it looks for its own \
         address among the members, and that is the check which usually fails.",
        &[unexplained_failure(case)?.origin, tested.origin],
    );
    Some(Move::of(None, Strength::Usual))
}

fn find<'a>(case: &'a Case<'a>) -> Option<Finding> {
    let mut account = Account::default();
    let signs = [not_listed, advertised_elsewhere, unbound, told, usual];
    let mut moved = signs.into_iter().find_map(|sign| sign(case, &mut account))?;
    moved.who = moved.who.or_else(|| member_on(case, moved.old.as_deref()?));
    account.say(
        "Peer URLs are part of the cluster's data, and changing the flags does not update them.",
        &[],
    );
    let name = moved.name.clone().filter(|_| !case.anonymous);
    let name = name.unwrap_or_else(|| case.title(moved.who));
    account.conclude(
        moved.strength,
        format!("{name} is no longer at the address that is registered for it"),
        "No data is at risk. Do not delete the data directory to get it started.",
        "Compare `ip -brief address` on each machine with the peer URLs in `etcdctl member list`.",
        script(case, &moved),
    )
}

fn script<'a>(case: &'a Case<'a>, moved: &Move) -> Script<'a> {
    const OLD: &str = "203.0.113.98";
    let mut script = Script::new(case);
    let known = moved.who.map(|who| case.member(who).clone()).unwrap_or_default();
    // The fix needs the new address, so it asks for that where the report has only the old one.
    let name = moved.name.clone().or(known.name.clone());
    let own = Member { name, peer: moved.new.clone(), client: None, ..known };
    script.cast_as(moved.who, &own);
    // Without a fixed address, its URLs in the scenario follow its host.
    script.cast[0].address = None;
    if moved.name.is_some() && !case.anonymous {
        script.cast[0].own_name.clone_from(&moved.name);
    }
    let member = script.cast[0].clone();
    let others: Vec<Machine> = match &moved.others {
        Some(listed) => {
            let listed = listed.iter().take(REPRODUCTION_VOTERS - 1).cloned();
            let members = listed.map(|(name, url)| Member {
                name: Some(name),
                peer: Some(url).filter(|_| !case.anonymous),
                ..Member::default()
            });
            members.map(|other| script.cast_as(None, &other)).collect()
        }
        None => {
            let count = script.voters(1);
            script.others(count - 1)
        }
    };
    let all = [others.clone(), vec![member.clone()]].concat();
    script.line(format!("{member}$ change-ip {OLD}"));
    script.boot_with_follower(&member, &others, &all);
    script.say(format!("{member} reboots, and its machine gets another address."));
    script.crash(&member);
    script.line(format!("{member}$ change-ip 203.0.113.99"));
    script.start_again(&member);
    script.exits(&member, 1, listen::WORDS);
    if moved.runs && case.health.outage.is_none() {
        script.say("It starts with the new address in its flags, and the list keeps the old one.");
        script.run(&script.launch(&member, &all));
        script.wait_elections(15);
    }

    let old = quoted_or(case, moved.old.as_deref(), "its old address");
    let update = |healthy: &[Machine], look| {
        let summary = format!("Register the new address of {member}, which keeps its data.");
        let list = format!("{member}$ etcdctl --endpoints {} member list", member.client());
        let list =
            if script.minor < (3, 0) { list.replace("$ ", "$ ETCDCTL_API=2 ") } else { list };
        Plan::new(summary, look, healthy, [Action::UpdateAddress(member.clone())], &all)
            .proving("the old address is gone", format!("{list}\nexpect not output \"{OLD}\""))
            .advising(
                "With TLS, the member also needs certificates for the new address. To keep this \
                 from happening again, give each member a fixed address.",
            )
    };
    let listed = || Look::Members { expected: format!("{member} is listed at {old}.") };
    let healthy = if moved.runs && all.len() < 3 { &all[..] } else { serving(&others, &all) };
    let can_update = !healthy.is_empty() && case.health.outage.is_none();
    let mut plans = Vec::new();
    if !moved.runs || !can_update {
        let instruction = format!(
            "Give the machine {old} back, as a fixed address or a DHCP reservation, and keep that \
             address in etcd's settings. Do the same for every other member that has moved."
        );
        let step = outside(&member, instruction, None, [format!("{member}$ change-ip {OLD}")]);
        let start = if moved.runs { Action::Restart } else { Action::Start };
        let plan = Plan::new(
            format!("Give {member} its old address back. Nothing else must change."),
            listen::look_at_addresses(&member, format!("It does not list {old}.")),
            if case.health.outage.is_none() { serving(&others, &all) } else { &[] },
            [step, start(member.clone())],
            &all,
        );
        plans.push(plan.advising(
            "If the old addresses are gone for good and there is no quorum, restore a snapshot \
             with the new peer URLs. A lone member can instead start with new listen URLs, and \
             then take `etcdctl member update`.",
        ));
    }
    if can_update {
        let plan = update(healthy, listed());
        plans.push(if moved.runs {
            plan
        } else {
            plan.when("If the old address is gone for good")
        });
    }
    plans.into_iter().for_each(|plan| script.plan(plan));
    script
}
