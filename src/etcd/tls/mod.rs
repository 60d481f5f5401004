//! TLS between members, and between a member and its clients. It needs `set tls on`.
//!
//! As in etcd, a process reads its authorities once, and its certificate and key at each
//! handshake. Nothing checks a connection again once it is open.

pub(crate) mod certificate;
mod clients;
mod explain;
mod handshake;
mod info;
mod peers;
mod startup;

pub(crate) use clients::ClientOptions;
pub(crate) use handshake::Rejection;
pub(crate) use info::{Flags, Info, is_flag};

use super::Etcd;
use super::hosts::Port;
use super::url::Url;
use crate::trace::NodeId;

/// What a process holds for its two ports.
#[derive(Default)]
pub(crate) struct Tls {
    peer: info::Identity,
    client: info::Identity,
    /// Why it cannot serve clients over TLS, which it finds out only when it begins to.
    client_error: Option<info::LoadError>,
    connections: peers::Connections,
}

impl Etcd {
    /// When the first of the certificates that a process presents runs out, or the authority that
    /// has signed it. It is in seconds since the Unix epoch, and `None` without TLS.
    pub(super) fn first_expiry(&self, node: NodeId) -> Option<u64> {
        let process = &self.processes[&node];
        let files = &self.hosts[process.host].files;
        let view = info::View { files, directory: &process.directory, user: process.user };
        let Tls { peer, client, .. } = &process.tls;
        let uses =
            [(Port::Peer, peer, true), (Port::Peer, peer, false), (Port::Client, client, false)];
        let ends = uses.into_iter().filter_map(|(port, identity, dials)| {
            process.listens_on(port).iter().find(|url| is_secure(url))?;
            let own = identity.certificate(view, dials).ok()??;
            let signer = own.signer(&identity.authorities).unwrap_or(&own);
            Some(own.not_after.min(signer.not_after))
        });
        ends.min()
    }
}

fn is_secure(url: &Url) -> bool {
    ["https", "unixs"].contains(&url.scheme())
}
