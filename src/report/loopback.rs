//! Links to a Raftlab that is served on this machine alone, as `raftlab serve` does.

use std::net::IpAddr;

/// The port of an address that leads to the machine of whoever opens it.
pub fn loopback_port(url: &str) -> Option<u16> {
    let authority = url.strip_prefix("http://")?.split(['/', '?', '#']).next()?;
    let with_port =
        authority.rsplit_once(':').and_then(|(host, port)| Some((host, port.parse().ok()?)));
    let (host, port) = with_port.unwrap_or((authority, 80));
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    (host == "localhost" || address.is_ok_and(|address| address.is_loopback())).then_some(port)
}

/// In Markdown, how a reader opens a link that leads to their own machine.
pub fn how_to_open(url: &str) -> Option<String> {
    loopback_port(url).map(|port| {
        format!(
            "A link to this address leads to your own machine. Install Raftlab and start \
             `raftlab serve --port {port}` first, or replay it in a terminal with \
             `raftlab run 'LINK'`."
        )
    })
}
