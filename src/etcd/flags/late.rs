//! Values that pass validation, and that etcd refuses only when it comes to use them.

use std::collections::BTreeMap;

use super::{Surroundings, Values, literals};
use crate::etcd::go;
use crate::etcd::log::{Log, TokenFault};
use crate::etcd::version::Change;

/// Go's cipher suites, without `TLS_`: each key exchange with its ciphers.
const CIPHER_SUITES: [(&str, &str); 4] = [
    ("", "AES_128_GCM_SHA256 AES_256_GCM_SHA384 CHACHA20_POLY1305_SHA256"),
    ("RSA_WITH_", "3DES_EDE_CBC_SHA"),
    ("ECDHE_RSA_WITH_", "3DES_EDE_CBC_SHA CHACHA20_POLY1305 CHACHA20_POLY1305_SHA256"),
    ("ECDHE_ECDSA_WITH_", "CHACHA20_POLY1305 CHACHA20_POLY1305_SHA256"),
];
/// These go with every key exchange that has a name.
const COMMON_CIPHERS: &str = "RC4_128_SHA AES_128_CBC_SHA AES_256_CBC_SHA AES_128_CBC_SHA256 \
                              AES_128_GCM_SHA256 AES_256_GCM_SHA384";
const INVALID_TOKEN: &str = "auth: invalid auth options";

fn is_cipher_suite(name: &str) -> bool {
    CIPHER_SUITES.iter().any(|(exchange, own)| {
        let cipher = name.strip_prefix("TLS_").and_then(|name| name.strip_prefix(exchange));
        let common = COMMON_CIPHERS.split(' ').filter(|_| !exchange.is_empty());
        own.split(' ').chain(common).any(|known| Some(known) == cipher)
    })
}

impl Values {
    /// Checks the cipher suites, which etcd does before it takes its first port.
    pub(crate) fn check_cipher_suites(&self) -> Result<(), String> {
        let mut names = self.peek("cipher-suites").into_iter().flat_map(|list| list.split(','));
        let unknown = names.find(|name| !is_cipher_suite(name));
        unknown
            .map_or(Ok(()), |name| Err(format!("unexpected TLS cipher suite {}", go::quote(name))))
    }

    /// Until 3.6, only the flag has a default. A configuration file has none.
    pub(crate) fn compaction_mode(&self) -> &str {
        let lacks_default = self.is_from_file
            && self.version.has(Change::RefusesBadVariables)
            && !self.version.has(Change::FeatureGates);
        self.peek("auto-compaction-mode").unwrap_or(if lacks_default { "" } else { "periodic" })
    }

    /// The retention as the log shows it, where a revision counts as a nanosecond. It is read once
    /// the ports are taken.
    pub(crate) fn retention(&self) -> Result<String, String> {
        let text = self.peek("auto-compaction-retention").filter(|text| !text.is_empty());
        let text = text.unwrap_or("0");
        let unit = if self.compaction_mode() == "revision" { 1 } else { 3_600_000_000_000 };
        let nanos = match text.parse::<i64>() {
            Ok(count @ 0..) => count.wrapping_mul(unit).into(),
            _ => literals::duration(text)
                .map_err(|why| format!("error parsing CompactionRetention: {why}"))?,
        };
        Ok(literals::show_duration(nanos))
    }

    /// The checks that the server makes after it has created or opened its write-ahead log.
    pub(crate) fn check_services(&self, host: &Surroundings, log: &mut Log) -> Result<(), String> {
        self.check_token(host, log).inspect_err(|error| log.no_token_provider(error))?;
        if let Some(cost) = self.integer("bcrypt-cost").filter(|cost| !(4..=31).contains(cost)) {
            log.default_bcrypt_cost(cost as u64);
        }
        if self.compaction_mode().is_empty() && self.retention()? != "0s" {
            return Err("unsupported compaction mode ".to_owned());
        }
        Ok(())
    }

    /// The checks of the v2 settings, which the server makes when Raft is already running.
    pub(crate) fn check_v2(&self) -> Result<(), String> {
        match self.peek("v2-deprecation") {
            Some(stage) if !["", "not-yet"].contains(&stage) && self.is_on("enable-v2") => {
                Err(format!("--enable-v2 and --v2-deprecation={stage} are mutually exclusive"))
            }
            _ => Ok(()),
        }
    }

    /// `--auth-token TYPE,KEY=VALUE,…`. What a key file holds is not looked at.
    fn check_token(&self, host: &Surroundings, log: &mut Log) -> Result<(), String> {
        let text = self.peek("auth-token").unwrap_or("simple");
        let mut refuse = |fault| {
            log.bad_token(fault);
            INVALID_TOKEN.to_owned()
        };
        let mut parts = text.split(',');
        let (kind, mut options) = (parts.next().unwrap_or_default(), BTreeMap::new());
        for part in parts {
            let pair = part.split_once('=').filter(|(_, value)| !value.contains('='));
            if pair.is_none_or(|(key, value)| options.insert(key, value).is_some()) {
                return Err(refuse(TokenFault::Option(text)));
            }
        }
        match kind {
            "" => {}
            "simple" => log.simple_token(),
            "jwt" => {
                options.retain(|_, value| !value.is_empty());
                load_jwt(&options, host).map_err(|why| refuse(TokenFault::Jwt(why)))?;
                if !options.contains_key("pub-key") && !options.contains_key("priv-key") {
                    return Err("auth: missing key data".to_owned());
                }
            }
            _ => return Err(refuse(TokenFault::Type(kind))),
        }
        Ok(())
    }
}

fn load_jwt(options: &BTreeMap<&str, &str>, host: &Surroundings) -> Result<(), String> {
    options.get("ttl").map(|ttl| literals::duration(ttl)).transpose()?;
    for file in ["pub-key", "priv-key"].iter().filter_map(|key| options.get(key)) {
        host.read(file)?;
    }
    match options.get("sign-method").and_then(|method| method.split_at_checked(2)) {
        Some(("RS" | "PS" | "ES" | "HS", "256" | "384" | "512") | ("Ed", "DSA")) => Ok(()),
        _ => Err("auth: invalid auth signature method".to_owned()),
    }
}
