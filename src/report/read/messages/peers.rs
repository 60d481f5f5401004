//! Messages about the connections between members.

use crate::report::facts::{Failure, Id, What};
use crate::report::pattern::Pattern;
use crate::report::read::template::{Hit, Message};
use crate::report::read::time::duration;
use crate::report::url::Url;

#[rustfmt::skip]
pub(super) const MESSAGES: &[Message] = &[
    (" became active", |h| Some(What::PeerActive { peer: subject(h)? })),
    (" became inactive", |h| Some(What::PeerInactive { peer: subject(h)? })),
    // Only a stream's reader dials, so only its line shows that the peer is reachable. A writer's
    // shows just that the peer can reach this member.
    ("established a TCP streaming connection with peer {} (stream", |h| Some(What::PeerActive { peer: h.id(0).filter(|_| h.rest().contains(" reader)"))? })),
    ("established TCP streaming connection with remote peer", |h| Some(What::PeerActive { peer: h.field("stream-reader-type").and(h.field_id("remote-peer-id"))? })),
    ("failed to write {} on pipeline", |h| unreachable(h, Some(h.id(0)?))),
    ("error posting to {}: ", |h| unreachable(h, Some(h.id(0)?))),
    ("health check for peer {}", |h| unreachable(h, h.id(0))),
    ("prober detected unhealthy status", |h| unreachable(h, h.field_id("remote-peer-id"))),
    ("failed to reach the peerURL({}) of member {}", |h| unreachable(h, h.id(1))),
    ("failed to reach the peer URL", |h| unreachable(h, h.field_id("remote-member-id"))),
    ("cannot get the version of member {}", |h| unreachable(h, h.id(0))),
    ("failed to get version", |h| unreachable(h, Some(h.field_id("remote-member-id")?))),
    ("failed to dial {} on stream", |h| unreachable(h, Some(h.id(0)?))),
    ("the connection to peer {} is unhealthy", |h| unreachable(h, Some(h.id(0)?))),
    ("could not get cluster response from ", |h| unreachable(h, None)),
    ("failed to get cluster response", |h| unreachable(h, None)),
    ("is not able to connect to the following ports: [{}]", blocked_port),
    ("The remote cluster ID is different from the local", |_| Some(What::ClusterMismatch { peer: None, local: None, remote: None })),
    ("failed resolving host {}", |h| unresolved(h, h.value(0))),
    ("failed to resolve URL Host", |h| unresolved(h, h.field("host").or_else(|| h.field("url"))?)),
    // What is left when a pager has cut off the start of the line.
    ("\"round-tripper-name\"", |h| h.field("error").and_then(|_| unreachable(h, h.field_id("remote-peer-id")))),
    ("the clock difference against peer {} is too high [{}", |h| Some(What::ClockDrift { peer: h.id(0), offset: duration(h.value(1)) })),
    ("prober found high clock drift", |h| Some(What::ClockDrift { peer: h.field_id("remote-peer-id"), offset: h.field_duration("clock-drift") })),
    ("cluster ID mismatch (got {} want {}", |h| Some(What::ClusterMismatch { peer: None, local: h.id(1), remote: h.id(0) })),
    ("cluster ID mismatch got {} want {}", |h| Some(What::ClusterMismatch { peer: None, local: h.id(1), remote: h.id(0) })),
    ("conflicting cluster ID with the target cluster ({} != {}", |h| Some(What::ClusterMismatch { peer: None, local: h.id(1), remote: h.id(0) })),
    ("cluster ID mismatch: {}]={}, local={}", |h| Some(What::ClusterMismatch { peer: h.value(0).split('[').nth(1).and_then(Id::from_hex), local: h.id(2), remote: h.id(1) })),
    ("cluster ID mismatch", |h| Some(What::ClusterMismatch {
        peer: h.field_id("remote-peer-id").or_else(|| h.field_id("remote-peer-server-name")),
        local: h.field_id("local-member-cluster-id"),
        remote: h.field_id("remote-peer-cluster-id"),
    })),
];

/// The peer in `peer ID became active`, or in zap's field.
fn subject(hit: &Hit<'_>) -> Option<Id> {
    hit.field_id("peer-id").or_else(|| Id::from_hex(hit.before().rsplit(' ').next()?))
}

/// RKE tries the ports between its hosts before it starts anything.
fn blocked_port(hit: &Hit<'_>) -> Option<What> {
    let peer =
        hit.value(0).split([',', ' ']).filter_map(Url::parse).find(|url| url.port == 2380)?;
    Some(What::Unreachable { peer: None, address: Some(peer), failure: Failure::Timeout })
}

fn unresolved(hit: &Hit<'_>, host: &str) -> Option<What> {
    let address = Url::parse(host).filter(|_| hit.rest().contains("lookup "));
    Some(What::Unresolved { address })
}

fn unreachable(hit: &Hit<'_>, peer: Option<Id>) -> Option<What> {
    static DIALLED: Pattern = Pattern::new(r"(?:dial tcp |->)[\w.:\[\]-]+:\d+");
    static LOOKED_UP: Pattern = Pattern::new(r"lookup [\w.-]+");
    const FAILURES: [(&str, Failure); 18] = [
        ("proxyconnect", Failure::Proxy),
        (": Service Unavailable", Failure::Proxy),
        (": Bad Gateway", Failure::Proxy),
        ("connection refused", Failure::Refused),
        ("actively refused", Failure::Refused),
        ("lookup ", Failure::NoSuchHost),
        ("no route to host", Failure::NoRoute),
        ("is unreachable", Failure::NoRoute),
        ("host is down", Failure::NoRoute),
        ("i/o timeout", Failure::Timeout),
        ("handshake timeout", Failure::Timeout),
        ("timed out", Failure::Timeout),
        ("Timeout exceeded", Failure::Timeout),
        ("deadline exceeded", Failure::Timeout),
        ("x509", Failure::Tls),
        ("tls: ", Failure::Tls),
        ("HTTP response to HTTPS client", Failure::Tls),
        ("malformed HTTP response", Failure::Tls),
    ];
    let text = hit.rest();
    // These are answers: the peer was reached.
    if text.contains("ID mismatch") || text.contains("permanently removed") {
        return None;
    }
    let failure = FAILURES
        .iter()
        .find(|(words, _)| text.contains(words))
        .map_or(Failure::Other, |found| found.1);
    let address = Url::find(text)
        .or_else(|| Url::parse(&format!("{}:2380", LOOKED_UP.find(text)?.strip_prefix("lookup ")?)))
        .or_else(|| Url::parse(DIALLED.find(text)?.rsplit([' ', '>']).next()?));
    Some(What::Unreachable { peer, address, failure })
}
