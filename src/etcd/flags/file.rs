//! `--config-file`: a YAML file whose keys stand for flags. With it, all other settings are
//! ignored.

use super::catalog::{Flag, choices, flags_of};
use super::yaml::{self, Value};
use super::{Config, Refusal, Surroundings, Values, deprecated, gates, validate};
use crate::etcd::log::Log;
use crate::etcd::url::Url;
use crate::etcd::version::{Change, Version};
use crate::limits::CONFIG_FILE_ITEMS;
use crate::scenario::CommandLine;

const FLAG: &str = "config-file";
const VARIABLE: &str = "ETCD_CONFIG_FILE";
/// In the order in which etcd parses them.
const URL_KEYS: [&str; 6] = [
    "listen-peer-urls",
    "listen-client-urls",
    "listen-client-http-urls",
    "initial-advertise-peer-urls",
    "advertise-client-urls",
    "listen-metrics-urls",
];

/// The file that the flag names or, failing that, the variable.
pub(super) fn named(line: &CommandLine, given: &Values) -> Option<String> {
    let variable = line.variables.iter().rfind(|(name, _)| name == VARIABLE);
    let paths = [given.text(FLAG), variable.map(|(_, path)| path.clone())];
    paths.into_iter().flatten().find(|path| !path.is_empty() && given.version.major > 2)
}

pub(super) fn configure(
    path: &str,
    line: &CommandLine,
    given: &Values,
    host: &Surroundings,
    log: &mut Log,
) -> Result<Config, Refusal> {
    let version = log.version;
    let mut values = Values::new(version);
    values.is_from_file = true;
    let mut file = Decoder { flags: flags_of(version), values, unknown: Vec::new() };
    file.section("", &yaml::parse(host.read(path)?)?)?;
    let Decoder { mut values, unknown, .. } = file;
    gates::check(values.peek(gates::FLAG).unwrap_or_default(), version)?;
    check_urls(&values, log)?;
    // If the file is refused, etcd reports that with its default logger.
    let mut config = validate::config(&mut values, host, log).inspect_err(|_| log.reset())?;
    for (flag, kind, name) in [
        ("discovery-fallback", "fallback", "discovery-fallback flag"),
        ("proxy", "proxy", "proxyFlag"),
    ] {
        if values
            .peek(flag)
            .is_some_and(|it| !it.is_empty() && !choices(kind, version).contains(&it))
        {
            return Err(log.unusable_key(name, "invalid value").into());
        }
    }
    log.loaded_file(path);
    deprecated::warn(version.pick(Change::FeatureGates, given, &values), log);
    let flags = given.names().filter(|name| *name != FLAG).map(|name| format!("--{name}"));
    let variables = line.variables.iter().map(|(name, _)| name.clone());
    let variables = variables.filter(|name| name.starts_with("ETCD_") && name != VARIABLE);
    let keys = unknown.iter().map(|key| format!("the key {key}"));
    config.ignored.extend(flags.chain(variables).chain(keys));
    Ok(config)
}

fn check_urls(values: &Values, log: &mut Log) -> Result<(), u8> {
    let fault = |key| {
        let text = values.peek(key).filter(|text| !text.is_empty())?;
        Url::parse_list(text, values.version).err().filter(|_| (key, text) != ("cors", "*"))
    };
    if let Some((key, why)) = URL_KEYS.into_iter().find_map(|key| Some((key, fault(key)?))) {
        // etcd's message names the wrong key here.
        let key = if key == "advertise-client-urls" { "advertise-peer-urls" } else { key };
        return Err(log.unusable_key(key, &why));
    }
    match fault("cors").filter(|_| values.version.has(Change::ChecksLogOptions)) {
        Some(why) => Err(log.panic(&format!("new UniqueURLs should never fail: {why}"))),
        None => Ok(()),
    }
}

/// Does what Go's `json.Unmarshal` does with etcd's structs.
struct Decoder {
    flags: Vec<Flag>,
    values: Values,
    unknown: Vec<String>,
}

impl Decoder {
    /// `section` is empty for the whole file.
    fn section(&mut self, section: &str, value: &Value) -> Result<(), String> {
        let version = self.values.version;
        let entries = match value {
            Value::Map(entries) => entries,
            Value::Null
                if section == "peer-transport-security" && version.has(Change::FeatureGates) =>
            {
                return Err(format!("invalid {section}"));
            }
            Value::Null => return Ok(()),
            _ => return Err(mismatch(value.kind(), section, section_type(section), version)),
        };
        for (name, value) in entries.iter() {
            let written =
                if section.is_empty() { name.to_string() } else { format!("{section}.{name}") };
            let key = written.to_ascii_lowercase();
            let keys = || self.flags.iter().filter_map(|flag| Some((*flag, flag.key(version)?)));
            let lies_within =
                |known: &str| known.strip_prefix(&key).is_some_and(|rest| rest.starts_with('.'));
            let flag = keys().find(|(_, known)| *known == key).map(|(flag, _)| flag);
            if name.contains('.') {
                self.unknown.push(written);
            } else if let Some(flag) = flag {
                self.set(flag, &key, value)?;
            } else if keys().any(|(_, known)| lies_within(known)) {
                self.section(&key, value)?;
            } else {
                self.unknown.push(written);
            }
        }
        Ok(())
    }

    fn set(&mut self, flag: Flag, key: &str, value: &Value) -> Result<(), String> {
        let version = self.values.version;
        let wanted = go_type(flag);
        let refuse = |found: &str, wanted| mismatch(found, key, wanted, version);
        let is_number = wanted.contains("int") || flag.kind == "duration";
        let text = match (value, value.scalar()) {
            (Value::Null, _) => return Ok(()),
            (Value::List(items), _) if flag.kind == "list" => {
                let text = |item: &Value| match item {
                    Value::Text(text) => Ok(text.to_string()),
                    _ => Err(refuse(item.kind(), "string")),
                };
                if items.is_empty() {
                    return Ok(());
                }
                if items.len() > CONFIG_FILE_ITEMS {
                    return Err(format!(
                        "raftlab: the limit is {CONFIG_FILE_ITEMS} items in {key}"
                    ));
                }
                items.iter().map(text).collect::<Result<Vec<_>, _>>()?.join(",")
            }
            // Only these two keys accept an unquoted `off`, which YAML reads as a boolean. It
            // arrives as the text `false`.
            (_, Some(text)) if ["proxy", "fallback"].contains(&flag.kind) => text,
            (Value::Text(_), Some(text)) if wanted == "string" => text,
            (Value::Bool(_), Some(text)) if wanted == "bool" => text,
            (Value::Integer(number), Some(text)) if is_number && flag.holds(*number) => {
                if flag.kind == "duration" { text + "ns" } else { text }
            }
            (Value::Integer(_) | Value::Fraction(_), Some(text)) if is_number => {
                return Err(refuse(&format!("number {text}"), wanted));
            }
            _ => return Err(refuse(value.kind(), wanted)),
        };
        self.values.insert(flag.name, text);
        Ok(())
    }
}

fn go_type(flag: Flag) -> &'static str {
    match flag.kind {
        "bool" | "int" | "int64" | "uint" | "uint32" | "uint64" => flag.kind,
        "duration" => "time.Duration",
        "list" => "[]string",
        _ => "string",
    }
}

fn section_type(section: &str) -> &'static str {
    match section {
        "" => "embed.configYAML",
        "socket-options" => "transport.SocketOpts",
        "discovery-config" => "v3discovery.DiscoveryConfig",
        "discovery-config.client" => "clientv3.ConfigSpec",
        _ => "embed.securityConfig",
    }
}

/// How the field is named depends on the release of Go. These are the words of the builds seen.
fn mismatch(found: &str, key: &str, wanted: &str, version: Version) -> String {
    let section = key.split('.').next().unwrap_or_default();
    let owner = match key.rsplit_once('.') {
        Some((section, _)) => section_type(section).rsplit('.').next().unwrap_or_default(),
        None if key.starts_with("proxy") => "configProxy",
        None => "configYAML",
    };
    let is_parsed_later = URL_KEYS[..5].contains(&key)
        || ["cors", "host-whitelist"].contains(&key)
        || section.ends_with("-security");
    let place = if key.is_empty() {
        "value".to_owned()
    } else if version.has(Change::FeatureGates) {
        format!("struct field .{key}")
    } else if !version.has(Change::ZapByDefault) || owner == "configProxy" {
        format!("struct field {owner}.{key}")
    } else {
        format!(
            "struct field {owner}.{}.{key}",
            if is_parsed_later { "configJSON" } else { "Config" }
        )
    };
    format!(
        "error unmarshaling JSON: while decoding JSON: json: cannot unmarshal {found} into Go \
         {place} of type {wanted}"
    )
}
