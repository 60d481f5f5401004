//! The rules between settings, in the order in which etcd's `Config.Validate` tries them.

use super::{Config, Refusal, Surroundings, Values, deprecated, gates, literals, logging};
use crate::etcd::go;
use crate::etcd::log::{ADVERTISE_REQUIRED, Log};
use crate::etcd::url::{Url, is_ip};
use crate::etcd::version::Change;

const MAX_ELECTION_MS: u64 = 50_000;
const MAX_SAMPLING_RATE: i64 = 1_000_000;
const DISCOVERY_FLAGS: [&str; 3] = ["discovery", "discovery-endpoints", "discovery-srv"];

/// Sets the log up, and makes a configuration of values that agree with each other.
pub(super) fn config(
    values: &mut Values,
    host: &Surroundings,
    log: &mut Log,
) -> Result<Config, Refusal> {
    let version = values.version;
    for flag in ["raft-read-timeout", "raft-write-timeout"] {
        if values.nanos(flag).is_some_and(|nanos| nanos < 5_000_000_000) {
            log.raised_timeout(flag);
        }
    }
    gates::check_forerunners(values)?;
    if version.has(Change::V2Removed) && values.peek("discovery-fallback") == Some("proxy") {
        let error =
            r#"v2 proxy is deprecated, and --discovery-fallback can't be configured as "proxy""#;
        return Err(error.to_owned().into());
    }
    deprecated::check_pairs(values)?;
    logging::set_up(values, host, log)?;
    // With no mode, a bare number means neither hours nor revisions, and nothing is compacted.
    let retention = values.peek("auto-compaction-retention").unwrap_or_default();
    let is_void = values.compaction_mode().is_empty() && retention.parse::<u64>().is_ok();
    let is_discarded = is_void && values.discard("auto-compaction-retention");
    let mut config = Config::new(values, version);
    config.ignored.extend(is_discarded.then(|| "the retention, which has no mode".to_owned()));
    check_binding(config.listen_urls().chain(&config.listen_http_urls), values, host)?;
    log.single_port(&config);
    check_binding(config.listen_metrics_urls.iter(), values, host)?;
    check_advertised(&config, values)?;
    check_bootstrap(values)?;
    check_timing(&config, values)?;
    if config.client_urls.is_empty() && config.unsupported != Some("proxy") {
        return Err(ADVERTISE_REQUIRED.to_owned().into());
    }
    check_features(values)?;
    log.doubtful_settings(&config);
    check_tls_versions(values)?;
    Ok(config)
}

/// From 3.2 a listen URL needs an IP. The name that a host was declared with counts as one, since
/// `@N.peer` must work on every host.
fn check_binding<'a>(
    mut urls: impl Iterator<Item = &'a Url>,
    values: &Values,
    host: &Surroundings,
) -> Result<(), String> {
    let is_bindable = |url: &Url| {
        is_ip(url.host())
            || ["localhost", host.address].contains(&url.host())
            || url.scheme().starts_with("unix")
    };
    match urls.find(|url| !is_bindable(url)) {
        Some(url) if values.version.has(Change::BindsOnlyToIps) => {
            Err(format!("expected IP in URL for binding ({url})"))
        }
        _ => Ok(()),
    }
}

fn check_advertised(config: &Config, values: &Values) -> Result<(), String> {
    let takes_sockets = values.version.has(Change::ExperimentalFlagsRemoved);
    let fault = |url: &Url| {
        if takes_sockets && url.scheme().starts_with("unix") {
            None
        } else if url.authority().starts_with('/') {
            Some("missing port in address".to_owned())
        } else {
            url.host().is_empty().then(|| format!("unexpected empty host ({url})"))
        }
    };
    let address = r#""host:port""#;
    let any = r#"in the format "host:port", "unix:/path/to/socket" or "unixs:/path/to/socket""#;
    for (flag, urls, form) in [
        ("initial-advertise-peer-urls", &config.peer_urls, address),
        ("advertise-client-urls", &config.client_urls, if takes_sockets { any } else { address }),
    ] {
        let why = urls.iter().find_map(fault);
        if let Some(why) = why.filter(|_| values.version.has(Change::RefusesEmptyHosts)) {
            return Err(format!(
                "--{flag} {} must be {form} ({why})",
                go::quote(&go::join(urls, ","))
            ));
        }
    }
    Ok(())
}

fn check_bootstrap(values: &Values) -> Result<(), String> {
    // Only a configuration file can get here with an invalid state. The flag's parser rejects one.
    let state = values.peek("initial-cluster-state").unwrap_or_default();
    if !["", "new", "existing"].contains(&state) {
        return Err(format!("unexpected clusterState {}", go::quote(state)));
    }
    let is_set = |flag: &str| values.peek(flag).is_some_and(|value| !value.is_empty());
    if DISCOVERY_FLAGS.into_iter().chain(["initial-cluster"]).filter(|it| is_set(it)).count() > 1 {
        let others = if values.version.has(Change::ExperimentalFlagsRemoved) {
            r#""discovery-endpoints""#
        } else if values.version.has(Change::FeatureGates) {
            r#""discovery", "discovery-endpoints""#
        } else {
            r#""discovery""#
        };
        return Err(format!(
            "multiple discovery or bootstrap flags are set. Choose one of \"initial-cluster\", \
             {others} or \"discovery-srv\""
        ));
    }
    if is_set("discovery-token") != is_set("discovery-endpoints") {
        return Err("both --discovery-token and --discovery-endpoints must be set".to_owned());
    }
    Ok(())
}

fn check_timing(config: &Config, values: &Values) -> Result<(), String> {
    let (heartbeat, election) = (config.heartbeat_ms, config.election_ms);
    for (flag, value) in [("heartbeat-interval", heartbeat), ("election-timeout", election)] {
        if value == 0 && values.version.has(Change::RefusesZeroTimings) {
            return Err(format!("--{flag} must be >0 (set to 0ms)"));
        }
    }
    if heartbeat.saturating_mul(5) > election {
        return Err(format!(
            "--election-timeout[{election}ms] should be at least as 5 times as \
             --heartbeat-interval[{heartbeat}ms]"
        ));
    }
    if election > MAX_ELECTION_MS {
        return Err(format!(
            "--election-timeout[{election}ms] is too long, and should be set less than \
             {MAX_ELECTION_MS}ms"
        ));
    }
    Ok(())
}

fn check_features(values: &Values) -> Result<(), String> {
    let has_gates = values.version.has(Change::FeatureGates);
    match values.compaction_mode() {
        "" if has_gates => return Err("undefined auto-compaction-mode".to_owned()),
        "" | "periodic" | "revision" => {}
        mode => return Err(format!("unknown auto-compaction-mode {}", go::quote(mode))),
    }
    if values.peek_feature("LeaseCheckpointPersist") && !values.peek_feature("LeaseCheckpoint") {
        return Err(if has_gates {
            "enabling feature gate LeaseCheckpointPersist requires enabling feature gate \
             LeaseCheckpoint"
        } else {
            "setting experimental-enable-lease-checkpoint-persist requires \
             experimental-enable-lease-checkpoint"
        }
        .to_owned());
    }
    for flag in ["experimental-compact-hash-check-time", "compact-hash-check-time"] {
        if let Some(nanos) = values.nanos(flag).filter(|nanos| *nanos <= 0) {
            return Err(format!("--{flag} must be >0 (set to {})", literals::show_duration(nanos)));
        }
    }
    let rate = values.integer("distributed-tracing-sampling-rate").unwrap_or(0);
    let rule = match rate {
        ..0 => "positive".to_owned(),
        0..=MAX_SAMPLING_RATE => return Ok(()),
        _ => format!("less than {MAX_SAMPLING_RATE}"),
    };
    if values.is_on("enable-distributed-tracing") {
        // The misspelling is etcd's.
        return Err(format!(
            "distributed tracing configurition is not valid: (tracing sampling rate must be {rule})"
        ));
    }
    Ok(())
}

fn check_tls_versions(values: &Values) -> Result<(), String> {
    let [min, max] =
        ["tls-min-version", "tls-max-version"].map(|flag| values.peek(flag).unwrap_or_default());
    if let Some(odd) = [min, max].into_iter().find(|it| !["", "TLS1.2", "TLS1.3"].contains(it)) {
        let odd = go::quote(odd);
        return Err(format!("unexpected TLS version {odd} (must be one of: TLS1.2, TLS1.3)"));
    }
    if !max.is_empty() && min > max {
        return Err(format!("min version ({min}) is greater than max version ({max})"));
    }
    if min == "TLS1.3" && values.has("cipher-suites") {
        return Err("cipher suites cannot be configured when only TLS1.3 is enabled".to_owned());
    }
    Ok(())
}
