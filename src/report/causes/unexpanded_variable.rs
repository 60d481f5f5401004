//! A placeholder reached etcd as it was written, or as an empty string.

use super::staging::{Parts, in_log};
use super::{Account, Finding, Layer, NO_RISK, Rule, Strength, already_bootstrapped};
use crate::report::case::Case;
use crate::report::facts::{Event, Form, Key, Setting, What};
use crate::report::plan::{Action, Plan};
use crate::report::script::{Script, list_of};
use crate::report::stand_ins::variables;
use crate::report::text::placeholder;
use crate::report::url::Url;

pub(super) static RULE: Rule =
    Rule { id: "unexpanded-variable", layer: Layer::Environment, symptoms: &[], find };

const KEYS: [Key; 6] = [
    Key::AdvertiseClientUrls,
    Key::AdvertisePeerUrls,
    Key::InitialCluster,
    Key::ListenPeerUrls,
    Key::ListenClientUrls,
    Key::Name,
];

const PLACEHOLDERS_MAX: usize = 1000;
const START_UP_LINES: usize = 50;

/// The line in which etcd itself repeats a placeholder, or the gap that one left.
pub(super) fn logged<'a>(case: &Case<'a>) -> Option<&'a Event> {
    // In the list that `member add` prints, a member that has not started has an empty name too.
    let is_joining = case.has(|what| matches!(what, What::CountUnequal | What::JoinRefused));
    let is_fault = |event: &&Event| match &event.what {
        What::Placeholder { excusable: true, .. } if ran_anyway(case, event) => false,
        What::Placeholder { text, .. } => !text.is_empty() || !is_joining,
        _ => false,
    };
    let placeholders = case.all(|what| matches!(what, What::Placeholder { .. }));
    placeholders.take(PLACEHOLDERS_MAX).filter(is_fault).min_by_key(|event| event.hearsay)
}

/// Whether the process went on to a step that comes after its URLs were accepted.
fn ran_anyway(case: &Case<'_>, event: &Event) -> bool {
    let needs_urls = |other: &Event| {
        matches!(
            other.what,
            What::Started { .. }
                | What::Campaign { .. }
                | What::Leader { .. }
                | What::Unreachable { .. }
                | What::CountUnequal
                | What::AddressInUse { .. }
        ) || already_bootstrapped::SYMPTOM.is(&other.what)
    };
    let events = &case.facts.events;
    let since = events[events.partition_point(|other| other.origin < event.origin)..].iter();
    since
        .take(START_UP_LINES)
        .filter(|other| other.stream == event.stream)
        .take_while(|other| !matches!(other.what, What::Exited { .. } | What::AdvertiseRequired))
        .any(needs_urls)
}

/// The settings that were written with a placeholder, and those placeholders.
fn written<'a>(case: &Case<'a>) -> impl Iterator<Item = (Key, &'a Setting, &'a str)> {
    KEYS.into_iter().flat_map(|key| {
        let settings =
            case.facts.profiles.iter().filter_map(move |profile| profile.settings.get(&key));
        settings.filter_map(move |setting| Some((key, setting, placeholder(&setting.value)?)))
    })
}

/// Whether a placeholder accounts for `--advertise-client-urls is required`.
pub(super) fn hides_advertise_url(case: &Case<'_>) -> bool {
    let is_dropped = case.minor() < (3, 3) || case.version.is_none();
    written(case).any(|(key, ..)| key == Key::AdvertiseClientUrls)
        || (is_dropped && logged(case).is_some())
}

fn find<'a>(case: &'a Case<'a>) -> Option<Finding> {
    let required =
        case.first(|what| *what == What::AdvertiseRequired).filter(|_| hides_advertise_url(case));
    let echo = logged(case);
    let event = echo.or(required)?;
    let source = written(case).find(|(_, setting, _)| setting.form != Form::Logged);
    let arrived = match (&event.what, source) {
        (What::Placeholder { text, .. }, _) => text.as_str(),
        (_, source) => source.map_or("", |(.., text)| text),
    };
    let variable = Some(arrived).filter(|text| !text.is_empty()).or(source.map(|(.., text)| text));
    let what = variable.map_or("A variable".into(), |text| variables(case, text));

    let mut account = Account::default();
    if let Some((_, setting, text)) = source {
        account.say(format!("The configuration has `{text}` []."), &[setting.origin]);
    }
    match echo {
        Some(echo) if arrived.is_empty() => account.say(
            "etcd received an empty string in a variable's place [], so it was not defined where \
             etcd is started.",
            &[echo.origin],
        ),
        Some(echo) => account
            .say(format!("etcd received `{arrived}` just as it was written []."), &[echo.origin]),
        None => {}
    }
    match source.map(|(_, setting, _)| setting.form) {
        Some(Form::Unit) => {
            account.say("systemd does not expand variables inside `Environment=`.", &[])
        }
        Some(Form::Yaml) => account.say("etcd expands nothing in its configuration file.", &[]),
        _ if arrived.is_empty() && case.facts.unit.is_some() => account.say(
            "systemd does not see your shell's variables, only those from `Environment=` and \
             `EnvironmentFile=`.",
            &[],
        ),
        _ => account.say("etcd expands nothing itself: that is up to whatever starts it.", &[]),
    }
    if let Some(required) = required {
        account.say(
            "Before 3.3 etcd drops a variable that is no valid URL without a word, and then \
             complains that it is missing [].",
            &[required.origin],
        );
    } else if let Some(error) = case.first(What::is_fatal) {
        account.say("The error that ends it [] follows from that.", &[error.origin]);
    }
    account.note_recovery(case, event);

    let is_never_expanded = source.is_some_and(|(key, setting, _)| {
        key == Key::AdvertiseClientUrls && setting.form == Form::Unit
    });
    let strength = if echo.is_some() || is_never_expanded {
        Strength::of(case, event)
    } else {
        Strength::Likely
    };
    account.text = variables(case, &account.text);
    let title = format!(
        "{what} {}",
        if arrived.is_empty() { "was empty when etcd started" } else { "reached etcd unexpanded" }
    );
    let settle = "Look in etcd's log for `recognized and used environment variable`, which shows \
        each value as it arrived.";
    account.conclude(
        strength,
        title,
        NO_RISK,
        settle,
        script(case, event, arrived, required.is_some()),
    )
}

fn script<'a>(
    case: &'a Case<'a>,
    event: &Event,
    arrived: &str,
    advertise_is_dropped: bool,
) -> Script<'a> {
    let mut script = Script::new(case);
    if advertise_is_dropped && case.version.is_none() {
        script.minor = (3, 2);
    }
    let parts = Parts::new(&mut script, &[case.author(event)], 0);
    let (member, others) = (&parts.faulty[0], &parts.others);
    let is_emptied = |key: Key| {
        arrived.is_empty()
            && case
                .facts
                .profiles
                .iter()
                .any(|profile| profile.value(key).is_some_and(|value| value.contains("://:")))
    };
    let is_refused = |key: Key| {
        let names = [format!(" for {}:", key.variable()), format!(" for flag -{}:", key.flag())];
        case.all(|what| matches!(what, What::Placeholder { .. }))
            .any(|event| names.iter().any(|name| event.message.contains(name)))
    };
    let mut spoilt: Vec<Key> = KEYS
        .into_iter()
        .filter(|&key| {
            is_emptied(key) || is_refused(key) || written(case).any(|(written, ..)| written == key)
        })
        .collect();
    if spoilt.is_empty() && event.template.contains("local name") {
        spoilt.push(Key::Name);
    } else if spoilt.is_empty() && event.template.contains("for binding") {
        spoilt = vec![Key::ListenPeerUrls, Key::ListenClientUrls];
    } else if spoilt.is_empty() {
        script.assume("The variable stands in the advertised URLs and in the list of members.");
        spoilt = KEYS[..3].to_vec();
    }
    if advertise_is_dropped && !spoilt.contains(&Key::AdvertiseClientUrls) {
        spoilt.push(Key::AdvertiseClientUrls);
    }
    let by_variables = advertise_is_dropped
        || event.template.contains("environment")
        || written(case).any(|(_, setting, _)| matches!(setting.form, Form::Unit | Form::Variable));
    let right = script.launch(member, &parts.all).in_environment(by_variables);
    let wrong = spoilt.iter().fold(right.clone(), |launch, &key| {
        let own =
            written(case).find(|(written, ..)| *written == key).filter(|_| !arrived.is_empty());
        let text = own.map_or(arrived, |(.., text)| text);
        let is_whole_value =
            written(case).any(|(written, setting, text)| written == key && setting.value == text);
        let value = match key {
            _ if is_whole_value || key == Key::Name => text.to_owned(),
            Key::InitialCluster => {
                let is_name_too =
                    own.is_some_and(|(_, setting, _)| setting.value.contains(&format!("{text}=")));
                let name = if is_name_too { text } else { &member.name };
                format!("{name}={},{}", member.url_on(text, true), list_of(others))
                    .trim_end_matches(',')
                    .to_owned()
            }
            _ => member.url_on(text, matches!(key, Key::AdvertisePeerUrls | Key::ListenPeerUrls)),
        };
        launch.with(key, variables(case, &value))
    });
    let healthy = parts.start_others(&mut script);
    script.say(if arrived.is_empty() {
        "The variable is not defined, so it leaves a gap."
    } else {
        "Nothing expands the variable."
    });
    script.run(&wrong);
    script.line("wait 40s");
    // Braces are invalid in a host name, so with them etcd exits before it writes anything.
    let may_store = !arrived.contains('{')
        && spoilt.iter().any(|key| matches!(key, Key::AdvertisePeerUrls | Key::InitialCluster));
    let has_stored = may_store && ran_anyway(case, event);
    if may_store && !has_stored {
        script.assume(format!("{member} has stored nothing: no line shows it getting that far."));
        script.crash(member);
        script.line(format!("wipe {member}"));
    }
    let changes = spoilt.iter().map(|&key| {
        let value = right.settings[&key].clone();
        let value = if key == Key::Name { member.etcd_name() } else { value };
        (key, Some(value + &local_urls(case, key)))
    });
    let mut actions =
        vec![Action::Reconfigure { member: member.clone(), changes: changes.collect() }];
    let mut summary =
        "Write the values out, or define the variable where etcd is started.".to_owned();
    if has_stored {
        summary += " etcd has stored the wrong ones, so the cluster must then start afresh.";
        actions.push(Action::Refound(parts.all.clone()));
    }
    let plan = Plan::new(summary, in_log(member, event), &healthy, actions, &parts.all);
    script.plan(plan.advising("Any member that was set up in the same way needs the same change."));
    script
}

/// The loopback URLs that stand beside the spoilt one in a list, each after a comma.
fn local_urls(case: &Case<'_>, key: Key) -> String {
    let is_kept =
        |url: &Url| key == Key::ListenClientUrls && url.is_loopback() && url.host != "0.0.0.0";
    let urls = case.shared(key).unwrap_or_default().split(',').filter_map(Url::parse);
    urls.filter(is_kept).map(|url| format!(",{url}")).collect()
}
