//! Maps the scenario's addresses to the real ones that the replay uses in their place.
//!
//! A scenario sees only its own. They are replaced in what a program is given, and put back in
//! what it prints.

use crate::cli::replay::linux::host::HostId;
use std::net::Ipv4Addr;

/// The range that is set aside for test networks. It exists only inside a replay's namespaces.
pub const PRIVATE: Ipv4Addr = Ipv4Addr::new(198, 18, 0, 0);

#[derive(Clone)]
pub struct Place {
    pub host: String,
    /// The DNS name that a `host` line gives it.
    pub name: Option<String>,
    /// The IP as the scenario knows it.
    pub ip: Ipv4Addr,
}

#[derive(Clone)]
pub struct Addresses {
    pub places: Vec<Place>,
    base: Ipv4Addr,
    /// The scenario's IPs, in the order in which they got a stand-in.
    written: Vec<Ipv4Addr>,
    /// The IPs that hosts have given up, the latest last.
    vacated: Vec<(String, HostId)>,
}

impl Addresses {
    /// A host without an IP gets the same as in the model: the first free one from its number up.
    pub fn new(hosts: &[(String, Option<String>)], base: Ipv4Addr) -> Addresses {
        let given = |address: &Option<String>| address.as_ref()?.parse::<Ipv4Addr>().ok();
        let mut taken: Vec<Ipv4Addr> = hosts.iter().filter_map(|(_, it)| given(it)).collect();
        let mut places = Vec::new();
        for (number, (host, address)) in (1..).zip(hosts) {
            let mut ip = Ipv4Addr::new(10, 0, 0, number);
            while taken.contains(&ip) {
                ip = Ipv4Addr::from_bits(ip.to_bits() + 1);
            }
            let name = address.clone().filter(|_| given(address).is_none());
            let ip = given(address).unwrap_or(ip);
            taken.push(ip);
            places.push(Place { host: host.clone(), name, ip });
        }
        Addresses {
            written: places.iter().map(|place| place.ip).collect(),
            places,
            base,
            vacated: Vec::new(),
        }
    }

    /// What `@N.peer` and `@N.client` have between the scheme and the port.
    pub fn written(&self, host: HostId) -> String {
        let place = &self.places[host];
        place.name.clone().unwrap_or_else(|| place.ip.to_string())
    }

    pub fn of_host(&self, host: HostId) -> Ipv4Addr {
        let place = self.written.iter().position(|ip| *ip == self.places[host].ip);
        self.stand_in(place.unwrap_or(host))
    }

    /// The host that has this IP or name.
    pub fn host_at(&self, address: &str) -> Option<HostId> {
        self.places.iter().position(|place| {
            let names = [Some(&place.host), place.name.as_ref()].into_iter().flatten();
            names.chain([&place.ip.to_string()]).any(|own| own.eq_ignore_ascii_case(address))
        })
    }

    /// Like [`Addresses::host_at`], but also for an IP that a host has given up.
    pub fn host_once_at(&self, address: &str) -> Option<HostId> {
        let former = || self.vacated.iter().rfind(|(ip, _)| ip == address).map(|(_, host)| *host);
        self.host_at(address).or_else(former)
    }

    pub fn move_host(&mut self, host: HostId, ip: Ipv4Addr) {
        self.real(ip);
        let old = std::mem::replace(&mut self.places[host].ip, ip);
        self.vacated.push((old.to_string(), host));
    }

    /// The real address that stands for an IP. If no host has the IP, nobody answers there.
    pub fn real(&mut self, ip: Ipv4Addr) -> Ipv4Addr {
        let known = self.written.iter().position(|written| *written == ip);
        if known.is_none() && (ip.is_loopback() || ip.is_unspecified()) {
            return ip;
        }
        let place = known.unwrap_or_else(|| {
            self.written.push(ip);
            self.written.len() - 1
        });
        self.stand_in(place)
    }

    fn stand_in(&self, place: usize) -> Ipv4Addr {
        Ipv4Addr::from_bits(self.base.to_bits() + place as u32 + 1)
    }

    /// Puts the scenario's addresses back into a program's output. On loopback, a host's IP becomes
    /// its DNS name if it has one.
    pub fn as_written(&self, text: &str) -> String {
        replace_ips(text, |ip| {
            let place = ip.to_bits().wrapping_sub(self.base.to_bits() + 1) as usize;
            if self.base.is_loopback() && place < self.places.len() {
                return self.written(place);
            }
            self.written.get(place).unwrap_or(&ip).to_string()
        })
    }
}

pub fn replace_ips(text: &str, mut replace: impl FnMut(Ipv4Addr) -> String) -> String {
    let is_part = |char: char| char.is_ascii_digit() || char == '.';
    let mut replaced = String::with_capacity(text.len());
    for piece in text.split_inclusive(|char| !is_part(char)) {
        let number = piece.trim_end_matches(|char: char| !char.is_ascii_digit());
        match number.parse() {
            Ok(ip) => replaced.extend([&replace(ip), &piece[number.len()..]]),
            Err(_) => replaced += piece,
        }
    }
    replaced
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_address_is_replaced_and_put_back() {
        let hosts = [("a".to_owned(), None), ("b".to_owned(), Some("10.0.0.1".to_owned()))];
        let mut addresses = Addresses::new(&hosts, PRIVATE);
        let written = "a=http://10.0.0.2:2380,10.0.0.1,198.18.0.1. 127.0.0.1 3.5.16";
        let real = replace_ips(written, |ip| addresses.real(ip).to_string());
        assert_eq!(real, "a=http://198.18.0.1:2380,198.18.0.2,198.18.0.3. 127.0.0.1 3.5.16");
        assert_eq!(addresses.as_written(&real), written);
    }
}
