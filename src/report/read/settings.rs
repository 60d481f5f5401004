//! Reads each member's settings from flags, variables, YAML and etcd's own echo of them.

use std::collections::BTreeMap;

use super::secrets::without_credentials;
use super::values::{Bounds, VALUE_BYTES_MAX, value_at, whole_value_at};
use super::{prefix, time};
use crate::report::answer::Origin;
use crate::report::facts::{Form, Key, Profile, Setting};
use crate::report::pattern::Pattern;
use crate::report::text::{head, placeholder};

/// A setting's name in any of its spellings, up to its value.
static NAME: Pattern = Pattern::new(concat!(
    r#"(?:^|[\s"'\[,=`(])(--?|ETCD_|)"#,
    r#"((?i:name|config.file|data.dir|listen.(?:peer|client).urls"#,
    r#"|(?:initial.)?advertise.(?:peer|client).urls|initial.cluster(?:.state|.token)?"#,
    r#"|heartbeat.interval|election.timeout|pre.vote|strict.reconfig.check|discovery"#,
    r#"|quota.backend.bytes|wal.dir))"#,
    r#"(["']?[ \t]*[=:][ \t]*|["'], ?|[ \t]+|["']?$)"#,
));
static ASSIGNMENT: Pattern = Pattern::new(concat!(
    r#"(?:^\s*(?:[$#] |- |export |Environment="?)*([A-Za-z_]\w*)=|\b([A-Z][A-Z0-9_]+): +)["']?"#,
    r#"([^\s"']+)"#,
));
static REFERENCE: Pattern = Pattern::new(r"\$(?:\{\w+\}|\(\w+\)|\w+)");
/// The words of `ECHOES`, and those that mark a configuration file or zap's fields.
static ECHO: Pattern = Pattern::new(concat!(
    ": (?:name|data dir|heartbeat|election) = |listening for (?:peers|client requests) on ",
    "|advertise client URLs = |initial advertise peer URLs = |initial cluster = ",
    r#"|(?:loaded|Loading) server configuration|"variable-name":|-urls":"#,
));
/// How etcd echoes settings in its text format.
const ECHOES: [(&str, Key); 9] = [
    (": name = ", Key::Name),
    (": data dir = ", Key::DataDir),
    (": heartbeat = ", Key::Heartbeat),
    (": election = ", Key::ElectionTimeout),
    ("listening for peers on ", Key::ListenPeerUrls),
    ("listening for client requests on ", Key::ListenClientUrls),
    ("advertise client URLs = ", Key::AdvertiseClientUrls),
    ("initial advertise peer URLs = ", Key::AdvertisePeerUrls),
    ("initial cluster = ", Key::InitialCluster),
];

const PROFILES_MAX: usize = 200;
const VARIABLES_MAX: usize = 1000;
/// Settings further apart than this belong to different configurations.
const GAP_LINES_MAX: u32 = 40;

#[derive(Default)]
pub(super) struct Settings {
    profiles: Vec<Profile>,
    /// The profile that each log, or the text outside logs, is adding to.
    open: BTreeMap<Option<usize>, (usize, Origin)>,
    variables: BTreeMap<String, String>,
    /// A name whose value is on the next line, as in a pod manifest.
    pending: Option<(Key, Form)>,
    /// `name:` means etcd's name only beside another of its settings at the same indentation.
    yaml_name: Option<(usize, Setting)>,
    yaml_indent: Option<(usize, Origin)>,
    /// Where `member add` last printed its answer.
    pub(super) add_accepted: Option<Origin>,
    /// Where etcd last said that it loaded a configuration file.
    loaded: Option<Origin>,
}

pub(super) fn key_of(name: &str) -> Option<Key> {
    let name = name.trim_start_matches("ETCD_").to_lowercase().replace('_', "-");
    Key::FLAGS.iter().find(|(_, flag)| *flag == name).map(|(key, _)| *key)
}

/// The value of `key` that `text` begins with.
fn value_of(key: Key, text: &str, bounds: Bounds) -> String {
    match key {
        Key::Name | Key::DataDir | Key::WalDir | Key::ConfigFile => whole_value_at(text, bounds),
        _ => value_at(text),
    }
}

/// How far a value reaches, by what stands before its name and between the two.
fn bounds(before: &str, separator: &str, form: Form) -> Bounds {
    let is_quote = |char: &char| ['"', '\''].contains(char) && !separator.contains(*char);
    if let Some(quote) = before.chars().next_back().filter(is_quote) {
        return Bounds::Quote(quote);
    }
    match (form, before.trim()) {
        (Form::Logged, words) if words.ends_with("variable") => Bounds::Line,
        (_, "-") if separator == "=" => Bounds::Line,
        (Form::Yaml | Form::Variable, "") if separator.contains(':') => Bounds::Line,
        (Form::Variable, "") => Bounds::Either,
        _ => Bounds::Word,
    }
}

/// The value in its canonical form, or nothing if it is just the next word of a sentence.
fn checked(key: Key, value: &str) -> Option<String> {
    let is_valid = match key {
        _ if placeholder(value).is_some() => true,
        Key::Name | Key::Token => !value.is_empty() && !value.starts_with('-'),
        Key::DataDir | Key::ConfigFile => value.contains(['/', '.']),
        // Some log records give the default WAL directory, which does not mean that it was set.
        Key::WalDir => value.contains('/') && !value.ends_with("member/wal"),
        Key::Quota => value.parse::<u64>().is_ok_and(|bytes| bytes > 0),
        Key::State => matches!(value, "new" | "existing"),
        Key::Heartbeat | Key::ElectionTimeout => {
            let millis =
                value.parse().ok().or_else(|| u32::try_from(time::duration(value)? / 1000).ok());
            return millis.map(|millis: u32| millis.to_string());
        }
        Key::PreVote | Key::StrictReconfig => return Some((value != "false").to_string()),
        _ => value.contains("://"),
    };
    is_valid.then(|| value.to_owned())
}

impl Settings {
    /// Reads a line that is no log's. Returns whether it held a setting or a variable.
    pub(super) fn read_written(&mut self, text: &str, origin: Origin) -> bool {
        let line = text.trim_start();
        if line.starts_with('#') && !line.contains("etcd ") && !line.contains("etcd2 ") {
            return false;
        }
        let mut found = false;
        if let Some((key, form)) = self.pending.take()
            && let Some(value) = line
                .strip_prefix("value:")
                .or_else(|| line.strip_prefix("- ").filter(|_| form == Form::Flag))
        {
            let value = value_of(key, value.trim_start(), Bounds::Line);
            found |= self.set(key, &value, form, origin, None);
        }
        for assignment in ASSIGNMENT.all(text) {
            let name = [assignment.get(1), assignment.get(2)].concat();
            if self.variables.len() < VARIABLES_MAX {
                self.variables.insert(name, self.expand(assignment.get(3)));
            }
            found = true;
        }
        found | self.read_named(text, origin, None)
    }

    /// Whether the line lists flags that etcd ignores because it has a configuration file.
    pub(super) fn is_void(&self, text: &str, origin: Origin) -> bool {
        let is_near = |at: Origin| at.file == origin.file && origin.line.abs_diff(at.line) <= 3;
        self.loaded.is_some_and(is_near) && prefix::field(text, "args").is_some()
    }

    /// Reads a line in which etcd repeats its configuration.
    pub(super) fn read_logged(&mut self, text: &str, origin: Origin, stream: usize) {
        let mut set = |key, value: &str| self.set(key, value, Form::Logged, origin, Some(stream));
        // A value that reaches the end of the line has lost its closing quote, and perhaps more.
        let field = |name| prefix::field(text, name).filter(|value| !text.ends_with(value));
        let Some(found) = ECHO.ranges(text).next() else {
            self.read_named(text, origin, Some(stream));
            return;
        };
        let (words, rest) = (&text[found.clone()], &text[found.end..]);
        if let Some((_, key)) = ECHOES.into_iter().find(|(known, _)| *known == words) {
            let value = value_of(key, rest, Bounds::Line);
            let lacks_scheme = matches!(key, Key::ListenPeerUrls | Key::ListenClientUrls)
                && !value.contains("://");
            set(key, &if lacks_scheme { format!("http://{value}") } else { value });
        } else if words.contains("configuration") {
            set(Key::ConfigFile, field("path").or_else(|| rest.split('"').nth(1)).unwrap_or(""));
            self.loaded = Some(origin);
        } else if words.contains("variable") {
            if let Some(key) = field("variable-name").and_then(key_of) {
                set(key, &prefix::unescape(field("variable-value").unwrap_or("")));
            }
        } else {
            for (key, flag) in Key::FLAGS {
                let is_whole = |value: &&str| key != Key::DataDir || !text.ends_with(value);
                if let Some(value) = prefix::field(text, flag).filter(is_whole) {
                    set(key, &prefix::unescape(head(value, VALUE_BYTES_MAX)).replace('"', ""));
                }
            }
        }
    }

    fn read_named(&mut self, text: &str, origin: Origin, stream: Option<usize>) -> bool {
        let mut found = false;
        let mut from = 0;
        while let Some(name) = text.get(from..).and_then(|rest| NAME.first(rest)) {
            let (before, separator) = (&text[..from + name.range().start], name.get(3));
            // The separator may be the space that the next name needs before it.
            let after = &text[from + name.range().end..];
            from += name.range().end - usize::from(separator.ends_with([' ', '\t']));
            let Some(key) = key_of(name.get(2)) else { continue };
            let form = match name.get(1) {
                "" if !separator.contains([':', '=']) => continue,
                "ETCD_" if !separator.contains([':', '=']) && !after.is_empty() => continue,
                _ if stream.is_some() => Form::Logged,
                "" => Form::Yaml,
                "ETCD_" if head(text.trim_start(), 12) == "Environment=" => Form::Unit,
                "ETCD_" => Form::Variable,
                _ => Form::Flag,
            };
            let lead = &text[..before.len() + usize::from(name.get(0).starts_with(['"', '\'']))];
            let value = value_of(key, after, bounds(lead, separator, form));
            // Other programs have this flag too.
            if key == Key::ConfigFile && !text.to_ascii_lowercase().contains("etcd") {
                continue;
            }
            if after.is_empty()
                && !separator.contains('=')
                && !matches!(key, Key::PreVote | Key::StrictReconfig)
            {
                self.pending = Some((key, form));
            } else if form == Form::Yaml {
                let indent = text.len() - text.trim_start().len();
                let starts_the_line =
                    before.len() <= indent && text[indent..].starts_with(name.get(2));
                if key != Key::Name || (starts_the_line && name.get(2) == "name") {
                    found |= self.set_yaml(key, value, indent, origin);
                }
            } else {
                found |= self.set(key, &value, form, origin, stream);
            }
        }
        found
    }

    fn set_yaml(&mut self, key: Key, value: String, indent: usize, origin: Origin) -> bool {
        let is_beside = |other_indent: usize, other: Origin| {
            other_indent == indent
                && other.file == origin.file
                && origin.line - other.line < GAP_LINES_MAX / 2
        };
        if key == Key::Name && !self.yaml_indent.is_some_and(|(indent, at)| is_beside(indent, at)) {
            self.yaml_name = Some((indent, Setting { value, form: Form::Yaml, origin }));
            return false;
        }
        if let Some((_, name)) =
            self.yaml_name.take().filter(|(indent, name)| is_beside(*indent, name.origin))
        {
            self.set(Key::Name, &name.value, Form::Yaml, name.origin, None);
        }
        self.yaml_indent = Some((indent, origin));
        self.set(key, &value, Form::Yaml, origin, None)
    }

    fn expand(&self, value: &str) -> String {
        let mut room = VALUE_BYTES_MAX;
        REFERENCE.replace(head(value, VALUE_BYTES_MAX), |reference| {
            let known = self.variables.get(reference.trim_matches(['$', '{', '}', '(', ')']));
            let known =
                known.filter(|value| value.len() <= room).inspect(|value| room -= value.len());
            known.map_or(reference, String::as_str).to_owned()
        })
    }

    fn set(
        &mut self,
        key: Key,
        value: &str,
        form: Form,
        origin: Origin,
        stream: Option<usize>,
    ) -> bool {
        let is_expanded = matches!(form, Form::Flag | Form::Variable) && value.contains('$');
        let value = if is_expanded { self.expand(value) } else { value.to_owned() };
        let Some(value) = checked(key, &without_credentials(&value)) else { return false };
        let suggested = form == Form::Variable
            && self
                .add_accepted
                .is_some_and(|at| at.file == origin.file && origin.line.abs_diff(at.line) <= 6);
        let open = self.open.get(&stream).copied().filter(|&(index, last)| {
            let profile = &self.profiles[index];
            let is_near = last.file == origin.file
                && (stream.is_some() || origin.line.abs_diff(last.line) < GAP_LINES_MAX);
            // A key may repeat within one member: `docker run --name` comes before etcd's own
            // `--name`, and each listen URL is logged on its own line.
            let may_repeat = (key == Key::Name && profile.settings.len() == 1)
                || (stream.is_some() && matches!(key, Key::ListenPeerUrls | Key::ListenClientUrls));
            is_near
                && profile.suggested == suggested
                && (may_repeat || profile.value(key).is_none_or(|old| old == value))
        });
        let index = match open {
            Some((index, _)) => index,
            None if self.profiles.len() == PROFILES_MAX => return true,
            None => {
                self.profiles.push(Profile { stream, suggested, ..Profile::default() });
                self.profiles.len() - 1
            }
        };
        self.open.insert(stream, (index, origin));
        let settings = &mut self.profiles[index].settings;
        if key == Key::Name || form == Form::Yaml || !settings.contains_key(&key) {
            settings.insert(key, Setting { value, form, origin });
        }
        true
    }

    pub(super) fn finish(mut self) -> Vec<Profile> {
        let mut profiles = std::mem::take(&mut self.profiles);
        // An environment file is often pasted after the unit that uses it.
        for setting in profiles.iter_mut().flat_map(|profile| profile.settings.values_mut()) {
            if setting.form == Form::Flag {
                setting.value = self.expand(&setting.value);
            }
        }
        void_beside_a_file(&mut profiles);
        profiles
    }
}

/// etcd ignores every flag and variable once it is given a configuration file.
fn void_beside_a_file(profiles: &mut Vec<Profile>) {
    let has_file = |profile: &Profile| profile.value(Key::ConfigFile).is_some();
    let mut logged = profiles.iter().filter(|profile| profile.stream.is_some()).peekable();
    let all_have_one = logged.peek().is_some() && logged.all(has_file);
    for profile in profiles.iter_mut().filter(|it| has_file(it) || all_have_one && !it.suggested) {
        profile.settings.retain(|key, setting| {
            *key == Key::ConfigFile || matches!(setting.form, Form::Yaml | Form::Logged)
        });
    }
    profiles.retain(|profile| !profile.settings.is_empty());
}
