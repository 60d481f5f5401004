//! A network namespace for each host, and one for the router between them.
//!
//! None is linked to the machine's own network. None has a name either, so the kernel deletes them
//! when the replay's thread and its processes have ended, however that happens.

use super::resolver::{self, Resolver};
use super::{Addresses, mounts};
use crate::cli::replay::linux::host::HostId;
use crate::cli::replay::linux::process::{self, Process};
use crate::cli::replay::linux::stop::{Done, refuse};
use nix::sched::{CloneFlags, setns, unshare};
use std::fs::{self, File};
use std::net::Ipv4Addr;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

const CURRENT: &str = "/proc/thread-self/ns/net";
/// Each host's gateway and name server.
pub(super) const ROUTER: Ipv4Addr = Ipv4Addr::new(198, 19, 255, 254);

pub struct Namespaces {
    router: File,
    hosts: Vec<File>,
    directory: PathBuf,
    _resolver: Resolver,
}

/// Why this process cannot make namespaces. `None` if it can.
pub fn obstacle() -> Option<String> {
    let attempt = || -> Done {
        let directory = tempfile::tempdir()?;
        let addresses = Addresses::new(&[("a".to_owned(), None)], super::addresses::PRIVATE);
        let enter = || Namespaces::enter(&addresses, directory.path()).map(drop);
        std::thread::scope(|scope| scope.spawn(enter).join().expect("the trial does not panic"))
    };
    let why = attempt().err()?;
    let why = std::error::Error::source(&why).map_or(why.to_string(), ToString::to_string);
    Some(format!("they take root and `ip`, and making them failed: {why}"))
}

impl Namespaces {
    pub(super) fn enter(addresses: &Addresses, directory: &Path) -> Done<Namespaces> {
        unshare(CloneFlags::CLONE_NEWNET | CloneFlags::CLONE_NEWNS)?;
        fs::write("/proc/sys/net/ipv4/ip_forward", "1")?;
        mounts::confine(directory, &resolver::system_files())?;
        let router = File::open(CURRENT)?;
        // What is sent to an address that no host has gets no answer.
        let mut script = format!("link set lo up\naddress add {ROUTER}/32 dev lo\n");
        script += "route add blackhole default\n";
        let mut hosts = Vec::new();
        for host in 0..addresses.places.len() {
            unshare(CloneFlags::CLONE_NEWNET)?;
            hosts.push(File::open(CURRENT)?);
            setns(&router, CloneFlags::CLONE_NEWNET)?;
            let namespace = format!("/proc/{}/fd/{}", std::process::id(), hosts[host].as_raw_fd());
            script += &format!("link add host{host} up type veth peer eth0 netns {namespace}\n");
        }
        configure("ip", &["-batch", "-"], &script)?;

        let (directory, _resolver) = (directory.to_owned(), Resolver::start()?);
        let namespaces = Namespaces { router, hosts, directory, _resolver };
        for host in 0..addresses.places.len() {
            namespaces.give_address(host, addresses)?;
        }
        Ok(namespaces)
    }

    /// Makes the host's entry in `addresses` its only address, and makes its names lead there.
    pub fn give_address(&self, host: HostId, addresses: &Addresses) -> Done {
        let ip = addresses.of_host(host);
        let script = format!(
            "link set lo up\nlink set eth0 up\naddress flush dev eth0\n\
             address add {ip}/32 dev eth0\nroute replace default via {ROUTER} dev eth0 onlink\n"
        );
        self.on(host, || configure("ip", &["-batch", "-"], &script))??;
        let script = format!("route flush dev host{host}\nroute replace {ip} dev host{host}\n");
        configure("ip", &["-batch", "-"], &script)?;
        Ok(fs::write(self.directory.join("hosts"), resolver::hosts_file(addresses))?)
    }

    pub(super) fn on<T>(&self, host: HostId, work: impl FnOnce() -> T) -> Done<T> {
        setns(&self.hosts[host], CloneFlags::CLONE_NEWNET)?;
        let result = work();
        setns(&self.router, CloneFlags::CLONE_NEWNET)?;
        Ok(result)
    }

    /// Replaces the router's firewall rules. This method needs a `Namespaces`, so it cannot touch
    /// the machine's own firewall.
    pub(super) fn load_rules(&self, rules: &str) -> Done {
        configure("nft", &["-f", "-"], rules)
    }
}

fn configure(program: &str, arguments: &[&str], script: &str) -> Done {
    let mut command = process::system(program);
    command.args(arguments);
    let printed = Process::client(command, script)?.finish()?;
    if printed.code != 0 {
        return refuse(format!("`{program}` failed: {}", printed.text().trim()));
    }
    Ok(())
}
