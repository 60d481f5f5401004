//! One machine of a reproduction, and how its name and addresses are written in each world.

use std::fmt;

use crate::report::case::Case;
use crate::report::cluster::{Member, Who};
use crate::report::facts::{Id, Key};
use crate::report::url::Url;

/// Prints as its name, which is also its host's name in the scenario.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Machine {
    pub name: String,
    pub(super) is_name_made_up: bool,
    pub who: Option<Who>,
    pub(super) id: Option<Id>,
    pub(super) peer: Option<Url>,
    pub(super) client: Option<Url>,
    /// Its address in the scenario, if the real one can serve.
    pub(super) address: Option<String>,
    pub(super) data_dir: Option<String>,
    /// Whether a URL that the report does not give is taken to use TLS, as its other URLs do.
    pub(super) tls: bool,
}

/// Where a command is to run.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum World {
    Simulated,
    Real,
}

impl fmt::Display for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl Machine {
    pub(super) fn new(
        case: &Case<'_>,
        who: Option<Who>,
        member: &Member,
        cast: &[Machine],
    ) -> Self {
        let client = member.client.as_ref().map(|url| case.url(url));
        let peer = member.peer.as_ref().map(|url| case.url(url)).or_else(|| {
            client
                .as_ref()
                .map(|url| url.with_port(if url.port % 10 == 9 { url.port + 1 } else { 2380 }))
        });
        let client = client.or_else(|| {
            peer.as_ref().map(|url| {
                url.with_port(if url.port % 10 == 0 && url.port > 0 { url.port - 1 } else { 2379 })
            })
        });
        let is_free = |word: &str| {
            cast.iter().all(|other| {
                !other.name.eq_ignore_ascii_case(word) && other.address.as_deref() != Some(word)
            })
        };
        let is_a_host = |host: &str| {
            crate::scenario::parse(&format!("raftlab 1\nset etcd 3.5\nhost {host}\n")).is_ok()
        };
        let wanted = who
            .and_then(|who| case.name(who))
            .or_else(|| member.name.clone().filter(|_| !case.anonymous))
            .filter(|name| is_a_host(name));
        let numbered =
            (1..).map(|number| format!("{}-{number}", wanted.as_deref().unwrap_or("etcd")));
        let name = wanted
            .clone()
            .into_iter()
            .chain(numbered.skip(wanted.iter().count()))
            .find(|name| is_free(name))
            .unwrap_or_default();
        let address = peer
            .as_ref()
            .filter(|url| !url.is_local() && !url.host.starts_with("127.") && is_free(&url.host))
            .map(|url| url.host.clone())
            .filter(|address| is_a_host(&format!("{name}={address}")));
        Self {
            name,
            is_name_made_up: wanted.is_none(),
            who,
            id: member.id,
            peer,
            client,
            address,
            tls: case.cluster.members.iter().any(|member| member.url().is_some_and(|url| url.tls))
                || case
                    .shared(Key::AdvertisePeerUrls)
                    .is_some_and(|urls| urls.starts_with("https")),
            data_dir: member.data_dir.clone().filter(|_| !case.anonymous),
        }
    }

    /// Stands for its peer URL in a command, until the command is written out for one world.
    pub(crate) fn peer(&self) -> String {
        format!("<{self} peer>")
    }

    pub(crate) fn client(&self) -> String {
        format!("<{self} client>")
    }

    pub(crate) fn id(&self) -> String {
        format!("<{self} id>")
    }

    /// Its peer or client URL with another host in it.
    pub(crate) fn url_on(&self, host: &str, for_peers: bool) -> String {
        let (url, port) = if for_peers { (&self.peer, 2380) } else { (&self.client, 2379) };
        let url = url.clone().unwrap_or(Url { host: String::new(), port, tls: false });
        Url { host: host.to_owned(), ..url }.to_string()
    }

    pub(super) fn listen_url(&self, for_peers: bool) -> String {
        format!("<{self} listen {for_peers}>")
    }

    /// The shell variable that stands for something about it which the report does not give.
    pub(super) fn variable(&self, what: &str) -> String {
        let name = self.name.to_uppercase().replace(['-', '.'], "_");
        format!("{what}_{name}")
    }

    pub(crate) fn dir(&self) -> String {
        self.data_dir.clone().unwrap_or_else(|| format!("\"${{{}:?}}\"", self.variable("DATA_DIR")))
    }

    pub(super) fn fill_in(&self, text: &str, world: World) -> String {
        let url = |for_peers: bool| {
            let (known, role, port) =
                if for_peers { (&self.peer, "peer", 2380) } else { (&self.client, "client", 2379) };
            match (world, known, &self.address) {
                (World::Real, Some(url), _) => url.to_string(),
                (World::Real, None, _) => Url {
                    host: format!("${{{}:?}}", self.variable("ADDRESS")),
                    port,
                    tls: self.tls,
                }
                .to_string(),
                (World::Simulated, Some(url), Some(address)) if url.tls || url.port != port => {
                    Url { host: address.clone(), ..url.clone() }.to_string()
                }
                (World::Simulated, ..) => format!("@{self}.{role}"),
            }
        };
        // A listen URL needs an IP address.
        let listen = |for_peers: bool| match &self.peer {
            Some(own) if world == World::Real && own.short_name().is_some() => {
                self.url_on("0.0.0.0", for_peers)
            }
            _ => url(for_peers),
        };
        let id = match (world, self.id) {
            (World::Simulated, _) => format!("@{self}.id"),
            (World::Real, Some(id)) => id.to_string(),
            (World::Real, None) => format!("\"${{{}:?}}\"", self.variable("ID")),
        };
        let values = [
            (self.peer(), url(true)),
            (self.client(), url(false)),
            (self.id(), id),
            (self.listen_url(true), listen(true)),
            (self.listen_url(false), listen(false)),
        ];
        values.iter().fold(text.to_owned(), |text, (marker, value)| text.replace(marker, value))
    }
}
