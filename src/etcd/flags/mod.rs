//! Reads etcd's command line and `ETCD_*` variables, with each release's way of refusing them.

mod catalog;
mod config;

use std::collections::BTreeMap;

pub(crate) use config::Config;

use super::go;
use super::log::Log;
use super::version::{Change, Version};
use crate::scenario::{Header, Settings};
use catalog::{Flag, flags_of};

/// The flags that were set, each to a value that it takes.
type Values = BTreeMap<&'static str, String>;

/// The names of a release's flags.
pub(super) fn flag_names(version: Version) -> Vec<&'static str> {
    flags_of(version).iter().map(|flag| flag.name).collect()
}

/// A header's settings, with etcd's own defaults where it names a version.
pub fn settings_of(header: &Header) -> Settings {
    let mut settings = header.settings();
    if let Some(version) = crate::etcd::version_of(&settings) {
        let usual = Config::new(&Values::new(), version);
        (settings.pre_vote, settings.check_quorum) =
            (usual.pre_vote, version.has(Change::CheckQuorum));
        (settings.snapshot_count, settings.catch_up_entries) =
            (usual.snapshot_count, usual.catch_up_entries);
        header.set.iter().for_each(|setting| settings.apply(setting));
    }
    settings
}

/// Returns the configuration or, having logged why there is none, the exit code.
pub(crate) fn configure(
    variables: &[(String, String)],
    arguments: &[String],
    log: &mut Log,
) -> Result<Config, u8> {
    let flags = flags_of(log.version);
    let mut values = read_arguments(arguments, &flags, log)?;
    if values.contains_key("version") {
        log.print(format!("etcd Version: {}", log.version));
        return Err(0);
    }
    // A configuration file replaces everything else, and a simulated host has no files.
    let from_variable =
        variables.iter().find(|(name, _)| name == "ETCD_CONFIG_FILE").map(|(_, path)| path);
    if let Some(path) = values.get("config-file").or(from_variable) {
        return Err(log.bad_flags(&format!("open {path}: no such file or directory")));
    }
    read_variables(variables, &flags, &mut values, log)?;
    let config = Config::new(&values, log.version);
    log.zap |= config.zap;
    log.running(arguments);
    config.validate(log.version).map_err(|error| log.bad_flags(&error))?;
    Ok(config)
}

/// Go's `flag` package: one dash or two, and a switch takes a value only after `=`.
fn read_arguments(arguments: &[String], flags: &[Flag], log: &mut Log) -> Result<Values, u8> {
    let mut values = Values::new();
    let mut rest = arguments.iter();
    while let Some(word) = rest.next() {
        let Some(text) =
            word.strip_prefix("--").or(word.strip_prefix('-')).filter(|text| !text.is_empty())
        else {
            let Some(stray) = (if word == "--" { rest.next() } else { Some(word) }) else { break };
            return Err(log.bad_flags(&format!("'{stray}' is not a valid flag")));
        };
        let (name, attached) =
            text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)));
        let Some(&flag) = flags.iter().find(|flag| flag.name == name) else {
            if name == "help" || name == "h" {
                log.print(format!(
                    "Flags: --{}",
                    go::join(flags.iter().map(|flag| flag.name), " --")
                ));
                return Err(0);
            }
            return Err(log.usage(format!("flag provided but not defined: -{name}")));
        };
        let value = attached.or_else(|| {
            if flag.is_switch() { Some("true") } else { rest.next().map(String::as_str) }
        });
        let value = value.ok_or_else(|| log.usage(format!("flag needs an argument: -{name}")))?;
        if let Err(why) = flag.check(value, log.version) {
            let (what, subject) =
                if flag.is_switch() { ("boolean value", "") } else { ("value", "flag ") };
            return Err(log.usage(format!(
                "invalid {what} {} for {subject}-{name}: {why}",
                go::quote(value)
            )));
        }
        values.insert(flag.name, value.to_owned());
    }
    Ok(values)
}

fn read_variables(
    variables: &[(String, String)],
    flags: &[Flag],
    values: &mut Values,
    log: &mut Log,
) -> Result<(), u8> {
    let version = log.version;
    let (mut used, mut shadowed, mut last_error) = (Vec::new(), Vec::new(), None);
    for flag in flags {
        let variable = flag.variable();
        let Some((_, value)) = variables.iter().rfind(|(name, _)| *name == variable) else {
            continue;
        };
        if values.contains_key(flag.name) {
            shadowed.push(variable);
        } else if !value.is_empty() {
            match flag.check(value, version) {
                Ok(()) => {
                    log.used_variable(&variable, value);
                    values.insert(flag.name, value.clone());
                }
                Err(why) => {
                    last_error =
                        Some(format!("invalid value {} for {variable}: {why}", go::quote(value)))
                }
            }
            used.push(variable);
        }
    }
    for (name, value) in
        variables.iter().filter(|(name, _)| name.starts_with("ETCD_") && !used.contains(name))
    {
        if !shadowed.contains(name) {
            log.unrecognized_variable(name, value);
        } else if version.has(Change::RefusesShadowedVariables) {
            return Err(log.conflicting_variable(name));
        } else {
            log.shadowed_variable(name);
        }
    }
    // 3.0 to 3.2 overwrite the error with the next flag's success, so the value just vanishes.
    let dropped =
        version.has(Change::DropsBadVariables) && !version.has(Change::RefusesBadVariables);
    match last_error {
        Some(error) if !dropped => Err(log.bad_variable(&error)),
        _ => Ok(()),
    }
}
