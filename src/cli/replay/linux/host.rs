//! A machine of the scenario, the etcd processes that have run on it, and what their logs say.

use super::files::Files;
use super::guard::Vetted;
use super::http::Endpoint;
use super::process::Process;
use super::stop::Done;
use nix::sys::signal::Signal;
use raftlab::etcd::Version;
use raftlab::etcd::shell::Shell;
use raftlab::scenario::{CommandLine, NodeIs};
use std::io::Write;
use std::net::{Ipv4Addr, SocketAddr};

/// A host's index, in the order in which the scenario declares them.
pub type HostId = usize;

/// What etcd says when it gives up over its flags or its ports.
const REFUSALS: [&str; 7] = [
    "verifying flags",
    "verify flags",
    "flag provided but not defined",
    "invalid value",
    "conflicting environment variable",
    ": bind: ",
    "etcd Version: ",
];

pub struct Host {
    pub name: String,
    pub files: Files,
    pub shell: Shell,
    /// Every etcd process that has run here, the oldest first.
    pub servers: Vec<Server>,
    /// The member last seen registered at this host's address.
    pub member: Option<u64>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Port {
    Peer = 2380,
    Client = 2379,
}

pub struct Server {
    pub process: Process,
    pub version: Version,
    /// The command line that `start` repeats. It runs in the working directory of `files`.
    pub line: CommandLine,
    pub files: Files,
    pub vetted: Vetted,
    /// Its log, translated back to the scenario's addresses and paths.
    pub log: String,
    /// The file on the host to which a shell line has redirected the log.
    pub log_file: Option<String>,
    bytes_read: u64,
    /// The latest role and term in the log.
    pub state: Option<(NodeIs, u64)>,
    /// Its exit code when the log was last read. `None` while it runs.
    pub code: Option<u8>,
    pub is_paused: bool,
    /// Whether a condition has expected its panic or exit, which then does not fail the replay.
    pub is_end_expected: bool,
}

impl Host {
    pub fn running(&self) -> impl DoubleEndedIterator<Item = &Server> {
        self.servers.iter().filter(|server| server.code.is_none())
    }

    /// The process whose state counts as the host's: the latest that runs Raft, or else the latest
    /// that runs at all.
    pub fn member_process(&self) -> Option<&Server> {
        self.running().rfind(|server| server.state.is_some()).or(self.running().next_back())
    }

    pub fn awake(&self) -> Option<&Server> {
        self.member_process().filter(|server| !server.is_paused)
    }

    pub fn role(&self) -> Option<NodeIs> {
        Some(self.member_process()?.state?.0)
    }

    /// The host's term. If the host is down, it is the last one that it logged.
    pub fn term(&self) -> u64 {
        let servers = self.member_process().into_iter().chain(self.servers.iter().rev());
        servers.filter_map(|server| server.state).next().map_or(0, |(_, term)| term)
    }

    /// The latest process that did not fail on its flags or ports, or else the latest attempt.
    pub fn last_start(&self) -> Option<&Server> {
        self.servers.iter().rfind(|server| !server.was_refused()).or(self.servers.last())
    }
}

impl Server {
    pub fn new(process: Process, line: CommandLine, files: Files, vetted: Vetted) -> Server {
        let (log, log_file, bytes_read, state, code, is_paused, is_end_expected) =
            Default::default();
        let version = vetted.version;
        Server {
            process,
            version,
            line,
            files,
            vetted,
            log,
            log_file,
            bytes_read,
            state,
            code,
            is_paused,
            is_end_expected,
        }
    }

    /// Reads the new lines of the log. The exit code is checked first, so that the log of a process
    /// that has ended is complete.
    pub fn read_log(&mut self, as_written: impl Fn(&str) -> String) -> Done {
        if self.code.is_some() {
            return Ok(());
        }
        self.code = self.process.code();
        let mut bytes = self.process.output_from(self.bytes_read)?;
        if self.code.is_none() {
            bytes.truncate(bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1));
        }
        self.bytes_read += bytes.len() as u64;
        let text = as_written(&self.files.as_written(&String::from_utf8_lossy(&bytes)));
        self.state = text.rsplit(" became ").find_map(role_and_term).or(self.state);
        self.log += &text;
        if let Some(file) = self.log_file.as_ref().filter(|_| !text.is_empty()) {
            // As with a real redirection, lines are lost if the disk is full or the file is gone.
            let file = std::fs::File::options().append(true).open(self.files.real(file));
            let _ = file.and_then(|mut file| file.write_all(text.as_bytes()));
        }
        Ok(())
    }

    pub fn signal(&mut self, signal: Signal) -> Done {
        self.is_paused = signal == Signal::SIGSTOP || self.is_paused && signal != Signal::SIGCONT;
        self.process.signal(signal)
    }

    fn was_refused(&self) -> bool {
        let has_run = self.code.is_none() || self.state.is_some();
        !has_run && REFUSALS.iter().any(|text| self.log.contains(text))
    }

    /// Whether it has panicked. A panic before the first log line does not count, because that is
    /// how etcd rejects some values.
    pub fn has_panicked(&self) -> bool {
        self.log.contains("\npanic: ")
    }

    /// Where it listens, as seen from its own host.
    pub fn endpoint(&self, port: Port) -> Option<Endpoint> {
        let (flag, prefix) = match port {
            Port::Peer => ("listen-peer-urls", "peer-"),
            Port::Client => ("listen-client-urls", ""),
        };
        let default = format!("http://localhost:{}", port as u16);
        let urls = self.vetted.setting(flag).unwrap_or(&default);
        let plain = urls.split(',').find(|url| url.starts_with("http://"));
        let (scheme, authority) = plain.or(urls.split(',').next())?.trim().split_once("://")?;
        let (ip, port) = authority.rsplit_once(':')?;
        let ip = ip.parse().ok().filter(|ip: &Ipv4Addr| !ip.is_unspecified());
        let address = SocketAddr::from((ip.unwrap_or(Ipv4Addr::LOCALHOST), port.parse().ok()?));
        let option = |option: &str, flag: &str| {
            let file = self.files.as_written(self.vetted.setting(&format!("{prefix}{flag}"))?);
            Some([option.to_owned(), self.files.real(&file).display().to_string()])
        };
        let options = [option("-cert", "cert-file"), option("-key", "key-file")];
        let tls = (scheme == "https").then(|| options.into_iter().flatten().flatten().collect());
        Some(Endpoint { address, tls })
    }
}

/// Reads what follows "became" in one of Raft's lines.
fn role_and_term(text: &str) -> Option<(NodeIs, u64)> {
    use NodeIs::{Candidate, Follower, Leader, PreCandidate};
    [Leader, Follower, Candidate, PreCandidate].into_iter().find_map(|role| {
        let rest = text.strip_prefix(&format!("{role} at term "))?;
        Some((role, rest.split(|char: char| !char.is_ascii_digit()).next()?.parse().ok()?))
    })
}
