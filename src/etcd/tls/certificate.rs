//! Certificates and keys: their files, and the checks that Go's `crypto/x509` makes.
//!
//! A key is a number, and a signature names the key that made it. There is no cryptography.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::etcd::url::is_ip;

pub(crate) const DAY: u64 = 24 * 60 * 60;
pub(crate) const YEAR: u64 = 365 * DAY;
const CERTIFICATE: &str = "CERTIFICATE";
const PRIVATE_KEY: &str = "PRIVATE KEY";
const PEM_COLUMNS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Key(pub u32);

/// Which end of a connection a certificate is shown by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Usage {
    Server,
    Client,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Certificate {
    pub key: Key,
    /// The common name. etcd's own certificates have none.
    pub subject: String,
    pub signed_by: Key,
    pub issuer: String,
    pub is_authority: bool,
    /// In seconds since the Unix epoch.
    pub not_before: u64,
    pub not_after: u64,
    /// The subject's alternative names: IPs and DNS names.
    pub names: Vec<String>,
    /// The only use that it allows, or `None` if it allows both.
    pub only_for: Option<Usage>,
}

/// Why a certificate is not accepted.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Invalid {
    Expired {
        at: u64,
        is_authority: bool,
    },
    NotYetValid {
        until: u64,
        is_authority: bool,
    },
    WrongName(String),
    /// The checker may trust another authority of the issuer's name.
    UnknownAuthority {
        has_namesake: bool,
    },
    WrongUsage,
}

/// Why two files are not a certificate and its key.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub(crate) enum PairError {
    #[error("tls: failed to find any PEM data in certificate input")]
    NoCertificate,
    #[error(
        "tls: failed to find certificate PEM data in certificate input, but did find a private \
         key; PEM inputs may have been switched"
    )]
    Switched,
    #[error("tls: failed to find any PEM data in key input")]
    NoKey,
    #[error("tls: found a certificate rather than a key in the PEM for the private key")]
    CertificateForKey,
    #[error("tls: private key does not match public key")]
    Mismatch,
}

impl Key {
    pub fn to_pem(self) -> String {
        to_pem(PRIVATE_KEY, &self)
    }
}

impl Certificate {
    pub fn to_pem(&self) -> String {
        to_pem(CERTIFICATE, self)
    }

    /// Every certificate of a file, such as a bundle of authorities.
    pub fn all_in(text: &str) -> impl Iterator<Item = Certificate> {
        // A user can edit the file, so this ignores dates that are too far off to be printed.
        let is_datable = |seconds: u64| seconds < 1000 * YEAR;
        from_pem(CERTIFICATE, text)
            .filter(move |it: &Certificate| is_datable(it.not_before.max(it.not_after)))
    }

    /// The first certificate of one file, if the other holds its key.
    pub fn with_key(certificate: &str, key: &str) -> Result<Certificate, PairError> {
        let key_in = |text| from_pem::<Key>(PRIVATE_KEY, text).next();
        match (Certificate::all_in(certificate).next(), key_in(key)) {
            (None, _) if key_in(certificate).is_some() => Err(PairError::Switched),
            (None, _) => Err(PairError::NoCertificate),
            (_, None) if Certificate::all_in(key).next().is_some() => {
                Err(PairError::CertificateForKey)
            }
            (_, None) => Err(PairError::NoKey),
            (Some(certificate), Some(key)) if certificate.key == key => Ok(certificate),
            _ => Err(PairError::Mismatch),
        }
    }

    pub fn ips(&self) -> Vec<String> {
        self.names.iter().filter(|name| is_ip(name)).cloned().collect()
    }

    pub fn dns_names(&self) -> Vec<String> {
        self.names.iter().filter(|name| !is_ip(name)).cloned().collect()
    }

    /// Whether the certificate is valid for this host. A `*` matches the first label of a DNS name.
    pub fn covers(&self, host: &str) -> bool {
        let parent = host.split_once('.').map(|(_, parent)| parent).filter(|_| !is_ip(host));
        self.names.iter().any(|name| match name.strip_prefix("*.").zip(parent) {
            Some((domain, parent)) => domain.eq_ignore_ascii_case(parent),
            None => name.eq_ignore_ascii_case(host),
        })
    }

    pub fn check_dates(&self, now: Duration) -> Result<(), Invalid> {
        let is_authority = self.is_authority;
        if now < Duration::from_secs(self.not_before) {
            Err(Invalid::NotYetValid { until: self.not_before, is_authority })
        } else if now > Duration::from_secs(self.not_after) {
            Err(Invalid::Expired { at: self.not_after, is_authority })
        } else {
            Ok(())
        }
    }

    pub fn signer<'a>(&self, authorities: &'a [Certificate]) -> Option<&'a Certificate> {
        let has_signed = |it: &&Certificate| it.is_authority && it.key == self.signed_by;
        authorities.iter().find(|it| has_signed(it) || *it == self)
    }

    /// Gives the first fault in Go's order. `host` is the name that a server was dialled by.
    pub fn verify(
        &self,
        authorities: &[Certificate],
        now: Duration,
        usage: Usage,
        host: Option<&str>,
    ) -> Result<(), Invalid> {
        self.check_dates(now)?;
        if let Some(host) = host.filter(|host| !self.covers(host)) {
            return Err(Invalid::WrongName(host.to_owned()));
        }
        let has_namesake = authorities.iter().any(|it| it.subject == self.issuer);
        self.signer(authorities)
            .ok_or(Invalid::UnknownAuthority { has_namesake })?
            .check_dates(now)?;
        if self.only_for.is_some_and(|only| only != usage) {
            return Err(Invalid::WrongUsage);
        }
        Ok(())
    }
}

pub(crate) fn timestamp(seconds: u64) -> Timestamp {
    Timestamp::constant(seconds as i64, 0)
}

fn to_pem(label: &str, value: &impl Serialize) -> String {
    let encoded = STANDARD.encode(postcard::to_stdvec(value).expect("it is plain data"));
    let lines: Vec<_> =
        encoded.as_bytes().chunks(PEM_COLUMNS).map(String::from_utf8_lossy).collect();
    format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", lines.join("\n"))
}

/// Like Go, it passes over whatever is not a whole block.
fn from_pem<T: DeserializeOwned>(label: &str, text: &str) -> impl Iterator<Item = T> {
    text.split("-----BEGIN ").skip(1).filter_map(move |block| {
        let (body, _) = block.strip_prefix(label)?.strip_prefix("-----")?.split_once("-----END")?;
        let encoded: String = body.split_whitespace().collect();
        postcard::from_bytes(&STANDARD.decode(encoded).ok()?).ok()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn certificate(key: u32, signer: u32, names: &[&str]) -> Certificate {
        Certificate {
            key: Key(key),
            subject: if key == signer { "ca" } else { "peer" }.to_owned(),
            signed_by: Key(signer),
            issuer: "ca".to_owned(),
            is_authority: key == signer,
            not_before: 10,
            not_after: 20,
            names: names.iter().map(|name| (*name).to_owned()).collect(),
            only_for: None,
        }
    }

    #[test]
    fn a_bundle_gives_each_whole_certificate_and_nothing_else() {
        let (first, second) = (certificate(1, 1, &[]), certificate(2, 1, &["a.example.test"; 9]));
        let (key, torn) = (Key(2).to_pem(), &first.to_pem()[..40]);
        let text = format!("# ours\n{}{key}{torn}\n{}", first.to_pem(), second.to_pem());
        let found: Vec<_> = Certificate::all_in(&text.replace('\n', "\r\n")).collect();
        assert_eq!(found, [first, second]);
    }

    #[test]
    fn a_wildcard_stands_for_one_label_and_for_no_part_of_an_ip() {
        let wild = certificate(2, 1, &["*.example.test", "*.0.0.1"]);
        assert!(wild.covers("A.example.TEST"));
        assert!(!["example.test", "a.b.example.test", "10.0.0.1"].iter().any(|it| wild.covers(it)));
    }

    #[test]
    fn dates_come_before_the_name_and_the_name_before_the_authority() {
        let (leaf, namesake) = (certificate(2, 1, &["a"]), [certificate(3, 3, &[])]);
        let verify = |seconds, host| {
            leaf.verify(&namesake, Duration::from_secs(seconds), Usage::Server, Some(host))
        };
        assert_eq!(verify(21, "b"), Err(Invalid::Expired { at: 20, is_authority: false }));
        assert_eq!(verify(20, "b"), Err(Invalid::WrongName("b".to_owned())));
        assert_eq!(verify(10, "a"), Err(Invalid::UnknownAuthority { has_namesake: true }));
    }
}
