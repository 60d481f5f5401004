//! A placeholder reached etcd as it was written, or as an empty string.

use super::{Account, Finding, NO_RISK, Strength, already_bootstrapped};
use crate::report::case::Case;
use crate::report::facts::{Event, Form, Key, Setting, What};
use crate::report::script::{Script, list_of};
use crate::report::text::placeholder;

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

pub(super) fn find<'a>(case: &'a Case<'a>) -> Option<Finding> {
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
    let what = variable.map_or("A variable".into(), |text| format!("`{text}`"));

    let mut account = Account::default();
    if let Some((_, setting, text)) = source {
        account.say(format!("The configuration has `{text}` []."), &[setting.origin]);
    }
    match echo {
        Some(echo) if arrived.is_empty() => account.say("etcd received an empty string in a variable's place [], so it was not defined where etcd is started.", &[echo.origin]),
        Some(echo) => account.say(format!("etcd received `{arrived}` just as it was written []."), &[echo.origin]),
        None => {}
    }
    match source.map(|(_, setting, _)| setting.form) {
        Some(Form::Unit) => account.say("systemd does not expand variables inside `Environment=`.", &[]),
        Some(Form::Yaml) => account.say("etcd expands nothing in its configuration file.", &[]),
        _ if arrived.is_empty() && case.facts.unit.is_some() => account.say("systemd does not see your shell's variables, only those from `Environment=` and `EnvironmentFile=`.", &[]),
        _ => account.say("etcd expands nothing itself: that is up to whatever starts it.", &[]),
    }
    if let Some(required) = required {
        account.say("Before 3.3 etcd drops a variable that is no valid URL without a word, and then complains that it is missing [].", &[required.origin]);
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
    let title = format!(
        "{} {}",
        what.replace('`', ""),
        if arrived.is_empty() { "was empty when etcd started" } else { "reached etcd unexpanded" }
    );
    let settle = "Look in etcd's log for `recognized and used environment variable`, which shows each value as it arrived.";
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
    let (member, others, all) = script.around(case.author(event), 1);
    let is_emptied = |key: Key| {
        arrived.is_empty()
            && case
                .facts
                .profiles
                .iter()
                .any(|profile| profile.value(key).is_some_and(|value| value.contains("://:")))
    };
    let mut spoilt: Vec<Key> = KEYS
        .into_iter()
        .filter(|&key| is_emptied(key) || written(case).any(|(written, ..)| written == key))
        .collect();
    if spoilt.is_empty() && event.template.contains("local name") {
        spoilt.push(Key::Name);
    } else if spoilt.is_empty() && event.template.contains("for binding") {
        spoilt = vec![Key::ListenPeerUrls, Key::ListenClientUrls];
    } else if spoilt.is_empty() {
        script.assume("The variable stands in the advertised URLs and in the list of members.");
        spoilt = KEYS[..3].to_vec();
    }
    spoilt.extend(advertise_is_dropped.then_some(Key::AdvertiseClientUrls));
    let by_variables = advertise_is_dropped
        || event.template.contains("environment")
        || written(case).any(|(_, setting, _)| matches!(setting.form, Form::Unit | Form::Variable));
    let right = script.launch(&member, &all).in_environment(by_variables);
    let wrong = spoilt.iter().fold(right.clone(), |launch, &key| {
        let own =
            written(case).find(|(written, ..)| *written == key).filter(|_| !arrived.is_empty());
        let text = own.map_or(arrived, |(.., text)| text);
        let is_whole_value =
            written(case).any(|(written, setting, text)| written == key && setting.value == text);
        launch.with(
            key,
            match key {
                _ if is_whole_value || key == Key::Name => text.to_owned(),
                Key::InitialCluster => {
                    let is_name_too = own
                        .is_some_and(|(_, setting, _)| setting.value.contains(&format!("{text}=")));
                    let name = if is_name_too { text } else { &member.name };
                    format!("{name}={},{}", member.url_on(text, true), list_of(&others))
                        .trim_end_matches(',')
                        .to_owned()
                }
                _ => {
                    member.url_on(text, matches!(key, Key::AdvertisePeerUrls | Key::ListenPeerUrls))
                }
            },
        )
    });
    script.say(if arrived.is_empty() {
        "The variable is not defined, so it leaves a gap."
    } else {
        "Nothing expands the variable."
    });
    script.run(&wrong);
    script.line("wait 40s");
    script.fix("write the values out, or define the variable where etcd is started.");
    script.stop(&member);
    // Braces are no part of a host name, so with those it never got as far as writing anything.
    if !arrived.contains('{') {
        script.comment("If it did start with the wrong values, it has stored them. Skip this step if it holds keys that you need.");
        script.set_data_aside(&member);
    }
    others.iter().for_each(|other| script.run(&script.launch(other, &all)));
    script.start(&right, &spoilt);
    script.verify(&all);
    script
}
