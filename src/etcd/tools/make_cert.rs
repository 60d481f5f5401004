//! `make-cert`, which stands in for the several steps of openssl or cfssl.

use super::Invocation;
use crate::etcd::files::{Content, path};
use crate::etcd::hosts::{self, Host, HostId};
use crate::etcd::tls::certificate::{Certificate, DAY, Key, Usage, YEAR};
use crate::etcd::{go, url};
use crate::limits;

const USAGE: &str = "\
usage: make-cert NAME [--ca AUTHORITY [--for HOST,...]] [--san NAME,...] [--cn NAME]
         [--usage server|client] [--valid-for 365d] [--valid-in 1h | --expired]
It writes NAME.crt and NAME.key. Without --ca, they are a new authority's.";
const LONGEST_YEARS: u64 = 100;

/// What a `make-cert` line asks for.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Order {
    /// The path of both files, without its ending.
    pub name: String,
    /// The path of the signing authority's files, without their ending. With `None`, a new
    /// authority is made.
    pub authority: Option<String>,
    /// Each gets a certificate of its own, and a copy of the authority's. Empty means this host.
    pub hosts: Vec<String>,
    /// The names to put in the certificates. With `None`, each host gets its own names.
    pub names: Option<Vec<String>>,
    pub common_name: String,
    pub only_for: Option<Usage>,
    valid_for: Option<u64>,
    valid_in: u64,
    is_expired: bool,
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OrderError {
    #[error("{USAGE}")]
    Usage,
    #[error("unknown option {0}\n{USAGE}")]
    Unknown(String),
    #[error("{0} needs {1}")]
    Needs(String, &'static str),
    #[error("`{0}` cannot be a name in a certificate")]
    BadName(String),
    #[error("the limit is {} names in one list", limits::ETCD_URLS)]
    TooMany,
    #[error("no host is called {0}")]
    NoHost(String),
    #[error("{0}: {1}")]
    File(String, &'static str),
    #[error("{0}.crt and {0}.key are not an authority's certificate and key")]
    NoAuthority(String),
}

impl Order {
    pub fn parse(arguments: &[String]) -> Result<Order, OrderError> {
        let (mut order, mut common_name) = (Order::default(), None);
        let mut rest = arguments.iter().map(String::as_str);
        while let Some(word) = rest.next() {
            let (flag, attached) = word.split_once('=').map_or((word, None), |(a, b)| (a, Some(b)));
            let needs = |what| OrderError::Needs(flag.to_owned(), what);
            let mut value = || attached.or_else(|| rest.next()).ok_or_else(|| needs("a value"));
            let length = |text| seconds(text).ok_or_else(|| needs("a time from 1s to 36500d"));
            match flag {
                "--ca" => order.authority = Some(stem(value()?)),
                "--for" => order.hosts = list(value()?)?,
                "--san" => order.names = Some(list(value()?)?),
                "--cn" => common_name = Some(value()?.to_owned()),
                "--usage" => {
                    order.only_for = Some(match value()? {
                        "server" => Usage::Server,
                        "client" => Usage::Client,
                        _ => return Err(needs("`server` or `client`")),
                    })
                }
                "--valid-for" => order.valid_for = Some(length(value()?)?),
                "--valid-in" => order.valid_in = length(value()?)?,
                "--expired" if attached.is_none() => order.is_expired = true,
                "--help" | "-h" => return Err(OrderError::Usage),
                _ if word.starts_with('-') => return Err(OrderError::Unknown(word.to_owned())),
                _ if order.name.is_empty() => order.name = stem(word),
                _ => return Err(OrderError::Usage),
            }
        }
        order.common_name = common_name.unwrap_or_else(|| path::name(&order.name).to_owned());
        if order.name.is_empty() || (order.is_expired && order.valid_in > 0) {
            return Err(OrderError::Usage);
        } else if !order.hosts.is_empty() && order.authority.is_none() {
            return Err(OrderError::Needs("--for".to_owned(), "--ca"));
        }
        let names = || order.names.iter().flatten().chain([&order.common_name]);
        let unfit = names().find(|name| !is_name(name)).cloned();
        unfit.map_or(Ok(order), |name| Err(OrderError::BadName(name)))
    }

    /// When the certificate begins and ends, if it is made at `now`.
    pub fn dates(&self, now: u64) -> (u64, u64) {
        let usual = if self.authority.is_some() { YEAR } else { 10 * YEAR };
        let length = self.valid_for.unwrap_or(usual);
        if self.is_expired {
            return ((now - DAY).saturating_sub(length), now - DAY);
        }
        (now + self.valid_in, now + self.valid_in + length)
    }

    /// The names of a certificate for the host that has these addresses and names.
    pub fn names_for(&self, own: [&str; 3]) -> Vec<String> {
        let mut usual = Vec::new();
        for name in own.into_iter().chain(["127.0.0.1", "localhost"]).map(str::to_owned) {
            if self.authority.is_some() && is_name(&name) && !usual.contains(&name) {
                usual.push(name);
            }
        }
        self.names.clone().unwrap_or(usual)
    }
}

fn stem(file: &str) -> String {
    file.strip_suffix(".crt").unwrap_or(file).to_owned()
}

fn list(text: &str) -> Result<Vec<String>, OrderError> {
    url::check_size(text).or(Err(OrderError::TooMany))?;
    Ok(text.split(',').filter(|it| !it.is_empty()).map(str::to_owned).collect())
}

fn is_name(text: &str) -> bool {
    (1..=64).contains(&text.len())
        && text.chars().all(|char| char.is_ascii_alphanumeric() || "-_.*".contains(char))
}

/// A Go duration, or a number of days.
fn seconds(text: &str) -> Option<u64> {
    let seconds = match text.strip_suffix('d') {
        Some(days) => days.parse::<u64>().ok()?.checked_mul(DAY)?,
        None => go::parse_duration(text)?.as_secs(),
    };
    (1..=LONGEST_YEARS * YEAR).contains(&seconds).then_some(seconds)
}

pub(super) fn run(run: &mut Invocation) -> Option<()> {
    match Order::parse(run.arguments).and_then(|order| carry_out(run, &order)) {
        Ok(()) if run.etcd.has_tls => {}
        Ok(()) => run.printed.warn("raftlab: etcd ignores certificates without `set tls on`"),
        Err(OrderError::Usage) => run.printed.fail(2, USAGE),
        Err(error) => run.printed.fail(1, format!("make-cert: {error}")),
    }
    Some(())
}

fn carry_out(run: &mut Invocation, order: &Order) -> Result<(), OrderError> {
    let signer = order.authority.as_deref().map(|name| authority(run, name)).transpose()?;
    let named = order.hosts.iter().map(|name| {
        let found = run.etcd.hosts.iter().position(|host| host.name == *name);
        found.ok_or_else(|| OrderError::NoHost(name.clone()))
    });
    let mut hosts = named.collect::<Result<Vec<_>, _>>()?;
    if hosts.is_empty() {
        hosts.push(run.host);
    }
    let now = hosts::clock(run.world, run.etcd.hosts[run.host].node);
    let (not_before, not_after) = order.dates(now.as_secs());
    for host in hosts {
        let key = Key(run.etcd.ticket());
        let Host { ip, address, name, .. } = &run.etcd.hosts[host];
        let (names, on) = (order.names_for([ip, address, name]), name.clone());
        let certificate = Certificate {
            key,
            subject: order.common_name.clone(),
            signed_by: signer.as_ref().map_or(key, |signer| signer.key),
            issuer: signer.as_ref().map_or(&order.common_name, |signer| &signer.subject).clone(),
            is_authority: signer.is_none(),
            not_before,
            not_after,
            names,
            only_for: order.only_for,
        };
        write(run, host, format!("{}.key", order.name), key.to_pem(), 0o600)?;
        write(run, host, format!("{}.crt", order.name), certificate.to_pem(), 0o644)?;
        if let Some((name, signer)) = order.authority.as_ref().zip(signer.as_ref())
            && host != run.host
        {
            write(run, host, format!("{name}.crt"), signer.to_pem(), 0o644)?;
        }
        run.printed.print(format!("wrote {0}.crt and {0}.key on {on}", order.name));
    }
    run.etcd.redial_everywhere(run.world);
    Ok(())
}

fn authority(run: &Invocation, name: &str) -> Result<Certificate, OrderError> {
    let read = |file: String| {
        let text = run.etcd.hosts[run.host].files.read_text(&run.absolute(&file), run.user);
        text.map_err(|error| OrderError::File(file, error.in_c()))
    };
    let pair = Certificate::with_key(read(format!("{name}.crt"))?, read(format!("{name}.key"))?);
    pair.ok().filter(|it| it.is_authority).ok_or_else(|| OrderError::NoAuthority(name.to_owned()))
}

fn write(
    run: &mut Invocation,
    host: HostId,
    file: String,
    text: String,
    mode: u16,
) -> Result<(), OrderError> {
    let (absolute, user) = (run.absolute(&file), run.user);
    let files = &mut run.etcd.hosts[host].files;
    (files.make_directories(path::parent(&absolute).unwrap_or("/"), user, 0o755))
        .and_then(|()| files.write(&absolute, Content::Text(text), user, mode).map(drop))
        .map_err(|error| OrderError::File(file, error.in_c()))
}
