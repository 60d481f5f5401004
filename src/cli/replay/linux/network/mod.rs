//! Where the hosts live: in network namespaces of the replay's own, or else on loopback.

mod addresses;
mod cuts;
mod mounts;
mod namespaces;
mod resolver;

pub use addresses::{Addresses, replace_ips};
pub use cuts::Cuts;
pub use mounts::{ETCD_USER, mount_disk};
pub use namespaces::{Namespaces, obstacle};

use super::host::HostId;
use super::stop::{Done, refuse};
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;

pub struct Network {
    pub addresses: Addresses,
    /// `None` on loopback.
    pub namespaces: Option<Namespaces>,
    /// Holding this port reserves a loopback /24, so that no other replay uses it.
    _claim: Option<TcpListener>,
}

impl Network {
    pub fn on_loopback(hosts: &[(String, Option<String>)]) -> Done<Network> {
        use std::hash::{BuildHasher, RandomState};
        for attempt in 0..100 {
            let [second, third, ..] = RandomState::new().hash_one(attempt).to_le_bytes();
            let address = |last| Ipv4Addr::new(127, second.max(2), third, last);
            if let Ok(claim) = TcpListener::bind((address(254), 2380)) {
                let addresses = Addresses::new(hosts, address(0));
                return Ok(Network { addresses, namespaces: None, _claim: Some(claim) });
            }
        }
        refuse("cannot bind an address in 127.0.0.0/8")
    }

    /// Moves this thread into the new namespaces for good. It can write only under `directory`.
    pub fn in_namespaces(hosts: &[(String, Option<String>)], directory: &Path) -> Done<Network> {
        let addresses = Addresses::new(hosts, addresses::PRIVATE);
        let namespaces = Some(Namespaces::enter(&addresses, directory)?);
        Ok(Network { addresses, namespaces, _claim: None })
    }

    /// Runs `work` in the host's network namespace, so that its sockets and processes belong to
    /// that host.
    pub fn on<T>(&self, host: HostId, work: impl FnOnce() -> T) -> Done<T> {
        match &self.namespaces {
            Some(namespaces) => namespaces.on(host, work),
            None => Ok(work()),
        }
    }
}
