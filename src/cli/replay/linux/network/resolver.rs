//! DNS inside the namespaces. The hosts' own names resolve, and a stub server answers that any
//! other name does not exist.

use super::Addresses;
use super::namespaces::ROUTER;
use crate::cli::replay::linux::stop::Done;
use std::net::UdpSocket;
use std::sync::Arc;
use std::time::Duration;

const HEADER_BYTES: usize = 12;

/// The stub DNS server. Its thread ends soon after this is dropped.
pub struct Resolver {
    _socket: Arc<UdpSocket>,
}

impl Resolver {
    pub fn start() -> Done<Resolver> {
        let socket = Arc::new(UdpSocket::bind((ROUTER, 53))?);
        socket.set_read_timeout(Some(Duration::from_millis(500)))?;
        let shared = Arc::downgrade(&socket);
        std::thread::Builder::new().spawn(move || {
            let mut packet = [0; 1500];
            while let Some(socket) = shared.upgrade() {
                if let Ok((length @ HEADER_BYTES.., asker)) = socket.recv_from(&mut packet) {
                    // The question goes back with the flags of an answer, and the code NXDOMAIN.
                    packet[2..4].copy_from_slice(&[0x85, 0x83]);
                    // The asker tries again if this is lost.
                    let _ = socket.send_to(&packet[..length], asker);
                }
            }
        })?;
        Ok(Resolver { _socket: socket })
    }
}

/// The files of /etc that say how to look a name up.
pub fn system_files() -> [(&'static str, String); 3] {
    [
        ("hosts", String::new()),
        ("resolv.conf", format!("nameserver {ROUTER}\nsearch .\n")),
        ("nsswitch.conf", "hosts: files dns\npasswd: files\ngroup: files\n".to_owned()),
    ]
}

/// A host answers to its DNS name, and to its own name as it would under Docker.
pub fn hosts_file(addresses: &Addresses) -> String {
    let lines = addresses.places.iter().enumerate().map(|(host, place)| {
        let name = place.name.as_deref().unwrap_or_default();
        format!("{} {name} {}\n", addresses.of_host(host), place.host)
    });
    lines.chain(["127.0.0.1 localhost\n".to_owned()]).collect()
}
