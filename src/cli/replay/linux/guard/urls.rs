//! Replaces the address in a URL, so that no address of the scenario is ever dialled.

use super::Guard;
use crate::cli::replay::linux::network::replace_ips;
use crate::cli::replay::linux::stop::{Done, refuse};

impl Guard<'_> {
    /// Confines one item of a flag's list, such as `a=http://10.0.0.1:2380` or `10.0.0.1:2379`.
    pub(super) fn url(&mut self, flag: &str, item: &str) -> Done<String> {
        let named = item.find('=').filter(|_| flag == "initial-cluster");
        let (name, url) = item.split_at(named.map_or(0, |equals| equals + 1));
        let (scheme, rest) = url.split_at(url.find("://").map_or(0, |colon| colon + 3));
        let (address, port) = rest.split_at(rest.find(':').unwrap_or(rest.len()));

        // A network namespace does not confine a Unix socket in the file system.
        if url.trim_start().to_ascii_lowercase().starts_with("unix") {
            return refuse(format!("--{flag}: {url} is a Unix socket"));
        }
        if url.contains('[') && !["[::]", "[::1]"].iter().any(|own| rest.starts_with(own)) {
            return refuse(format!("--{flag}: {url} has an IPv6 address"));
        }
        let (host, listens) = (self.addresses.host_at(address), flag.starts_with("listen"));
        let is_own = host == Some(self.host);
        if self.without_namespaces.is_none() {
            // etcd listens only on IPs. As in the model, a host's own DNS name stands for its IP.
            if listens && is_own && self.addresses.written(self.host) == address {
                return Ok(format!("{scheme}{}{port}", self.addresses.of_host(self.host)));
            }
            let url = replace_ips(url, |ip| self.addresses.real(ip).to_string());
            return Ok(format!("{name}{url}"));
        }

        let is_port = port.strip_prefix(':').is_some_and(|port| port.parse::<u16>().is_ok());
        let has_scheme = ["http://", "https://"].contains(&scheme);
        // Be strict about listeners, because etcd may replace a malformed one with its default.
        let is_well_formed = has_scheme && is_port
            || !listens && (has_scheme || scheme.is_empty()) && (is_port || port.is_empty());
        let variable = address.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
        match host {
            Some(host) if is_well_formed && (is_own || !listens) => {
                Ok(format!("{name}{scheme}{}{port}", self.addresses.of_host(host)))
            }
            // An unexpanded variable makes the URL invalid, so nothing is looked up or dialled.
            _ if has_scheme
                && is_port
                && !listens
                && variable.is_some_and(super::flags::is_word) =>
            {
                Ok(item.to_owned())
            }
            _ => {
                let whose = &self.addresses.places[self.host].host;
                let whose = if listens { whose } else { "a host in this file" };
                let why = format!("--{flag}: {url} is not an address of {whose}");
                self.needs_namespaces(&why).map(|()| item.to_owned())
            }
        }
    }
}
