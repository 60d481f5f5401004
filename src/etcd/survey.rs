//! A look at what the trace leaves out: the hosts' files, and what each process holds in memory.
//! Looking changes nothing.

use super::files::{Content, Inode, WAL_BYTES, path};
use super::hosts::{EPOCH, Port};
use super::store::Keys;
use super::{Etcd, span};
use crate::run::Run;
use crate::scenario::Time;
use crate::trace::NodeId;
use std::time::Duration;

#[derive(Clone, Copy)]
pub(crate) struct Survey<'a>(&'a Etcd);

/// The keys in a database.
#[derive(Clone, Copy)]
pub(crate) struct Contents<'a>(&'a Keys);

/// A database that can be read: a member's own, a copy of one, or what `snapshot save` wrote.
pub(crate) struct DatabaseFile<'a> {
    pub host: &'a str,
    pub path: &'a str,
    /// Whether a process has it open.
    pub is_open: bool,
    pub contents: Contents<'a>,
}

pub(crate) struct Process<'a> {
    pub contents: Contents<'a>,
    /// The first that it advertises and that leads to it from another host.
    pub client_url: Option<String>,
    /// Whether another host that dials the peer URL which is registered for it gets through to it.
    pub is_at_its_peer_url: bool,
    /// Whether it was started with `--force-new-cluster`.
    pub is_forced: bool,
    /// Whether its disk could take the next file of its log.
    pub has_room: bool,
    /// The time of the run at which the first of its certificates runs out.
    pub expiry: Option<Time>,
}

/// Stands for a file as it is now. It changes when the file is replaced, moved or edited, and not
/// when etcd writes to it.
#[derive(PartialEq)]
pub(crate) struct FileStamp {
    path: String,
    inode: Inode,
    text_bytes: usize,
}

impl<'a> Contents<'a> {
    pub fn value(self, key: &str) -> Option<&'a str> {
        self.0.latest().values.get(key).map(|stored| stored.value.as_str())
    }

    /// Whether both are at the same revision, and have the same value for every key.
    pub fn agrees_with(self, other: Contents) -> bool {
        let (ours, theirs) = (&self.0.latest().values, &other.0.latest().values);
        self.0.revision() == other.0.revision()
            && ours.len() == theirs.len()
            && ours.iter().all(|(key, stored)| other.value(key) == Some(&stored.value))
    }

    pub fn has_alarm(self) -> bool {
        !self.0.alarms().is_empty()
    }
}

impl<'a> Survey<'a> {
    /// # Panics
    ///
    /// If the run is not of an etcd cluster.
    pub fn of(run: &'a Run) -> Survey<'a> {
        Survey(run.cluster().expect("the scenario has `set etcd`"))
    }

    /// The tools that have simulated an accident so far, in order.
    pub fn accidents(self) -> &'a [&'static str] {
        &self.0.accidents
    }

    pub fn databases(self) -> Vec<DatabaseFile<'a>> {
        let mut found = Vec::new();
        for (number, host) in self.0.hosts.iter().enumerate() {
            for (path, file) in host.files.walk("/") {
                let Content::Database(database) = &file.content else { continue };
                let mut processes = self.0.processes.values();
                let owner =
                    processes.find(|it| it.host == number && it.backend.file == Some(file.inode));
                // The model writes an open database out only when a command looks at it.
                let loaded = owner.filter(|owner| owner.backend.consistent_index.is_some());
                let contents = Contents(loaded.map_or(&database.keys, |owner| &owner.store.keys));
                if database.damage.is_none() {
                    let (host, is_open) = (host.name.as_str(), owner.is_some());
                    found.push(DatabaseFile { host, path, is_open, contents });
                }
            }
        }
        found
    }

    /// Each file of a write-ahead log, as its host and the identity that it keeps when it is moved.
    pub fn logs(self) -> impl Iterator<Item = (&'a str, Inode)> {
        self.0.hosts.iter().flat_map(|host| {
            let logs = host.files.walk("/").filter(|(_, it)| matches!(it.content, Content::Wal(_)));
            logs.map(move |(_, file)| (host.name.as_str(), file.inode))
        })
    }

    pub fn process(self, node: NodeId) -> Option<Process<'a>> {
        let process = self.0.processes.get(&node)?;
        let elsewhere = (process.host + 1) % self.0.hosts.len();
        let leads_here = |url, port| {
            let host = self.0.host_at(url, elsewhere);
            host.and_then(|host| self.0.listener(host, url, port)) == Some(node)
        };
        let registered = process.membership().members.get(&process.id());
        let mut peer_urls = registered.into_iter().flat_map(|member| &member.peer_urls);
        let client_url =
            process.config.client_urls.iter().find(|url| leads_here(*url, Port::Client));
        let expiry = self.0.first_expiry(node);
        Some(Process {
            is_at_its_peer_url: peer_urls.any(|url| leads_here(url, Port::Peer)),
            contents: Contents(&process.store.keys),
            client_url: client_url.map(ToString::to_string),
            is_forced: process.config.force_new_cluster,
            has_room: self.0.hosts[process.host].files.free_bytes() >= WAL_BYTES,
            expiry: expiry.map(|it| span(Duration::from_secs(it).saturating_sub(EPOCH))),
        })
    }

    /// The files in a directory of a host, but for the `.snap` files, which etcd replaces itself.
    pub fn stamps(self, host: &str, directory: &str) -> Vec<FileStamp> {
        let hosts = self.0.hosts.iter().filter(|it| it.name == host);
        let files = hosts.flat_map(|host| host.files.walk(directory));
        let stamps = files.filter_map(|(path, file)| {
            let text_bytes = match &file.content {
                Content::Snapshot => return None,
                Content::Text(text) => text.len(),
                _ => 0,
            };
            Some(FileStamp { path: path.clone(), inode: file.inode, text_bytes })
        });
        stamps.collect()
    }

    /// The text of a file, as a path at the host's prompt names it. A file that does not exist is
    /// empty. `None` if it holds no text.
    pub fn text(self, host: &str, written: &str) -> Option<&'a str> {
        let host = self.0.hosts.iter().find(|it| it.name == host)?;
        match host.files.get(&path::absolute(&host.directory, written)).map(|file| &file.content) {
            Some(Content::Text(text)) => Some(text),
            Some(_) => None,
            None => Some(""),
        }
    }
}
