//! What a host keeps of its servers' logs, for `journalctl` and for a log that goes to a file.

use super::Etcd;
use super::hosts::{self, HostId};
use super::log::{self, Log};
use super::shell::format_date;
use crate::limits;
use crate::trace::{Level, NodeId};
use raftlab_sim::world::World;
use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

#[derive(Default)]
pub(super) struct Journal {
    pub entries: VecDeque<Entry>,
    bytes: usize,
    /// How many entries it has ever had.
    pub total: usize,
    /// The latest process on each node of the host.
    pub processes: BTreeMap<NodeId, Unit>,
}

pub(super) struct Entry {
    pub time: Duration,
    pub process: u32,
    pub text: String,
}

pub(super) struct Unit {
    /// Its process ID, which no other process of the run has.
    pub id: u32,
    /// Where its log also goes.
    pub file: Option<String>,
    pub exit_code: Option<u8>,
}

impl Journal {
    pub fn latest(&self) -> Option<(NodeId, &Unit)> {
        self.processes.iter().map(|(node, unit)| (*node, unit)).max_by_key(|(_, unit)| unit.id)
    }

    pub fn log_of(&self, process: u32) -> String {
        let own = self.entries.iter().filter(|entry| entry.process == process);
        own.flat_map(|entry| [&entry.text, "\n"]).collect()
    }

    fn push(&mut self, entry: Entry) {
        self.bytes += entry.text.len();
        self.total += 1;
        self.entries.push_back(entry);
        while self.bytes > limits::JOURNAL_BYTES
            && let Some(oldest) = self.entries.pop_front()
        {
            self.bytes -= oldest.text.len();
        }
    }
}

impl Etcd {
    /// Notes that a process begins on `node`.
    pub(super) fn enroll(&mut self, host: HostId, node: NodeId, file: Option<String>) {
        const FIRST_ID: u32 = 1_001;
        let latest = self.hosts.iter().filter_map(|host| Some(host.journal.latest()?.1.id)).max();
        let unit = Unit { id: latest.map_or(FIRST_ID, |id| id + 1), file, exit_code: None };
        self.hosts[host].journal.processes.insert(node, unit);
    }

    /// Those of a host's last `count` lines that are not older than `since`, as `journalctl` prints
    /// them.
    pub(super) fn journal_lines(
        &self,
        host: HostId,
        count: usize,
        is_bare: bool,
        since: Duration,
    ) -> Vec<String> {
        let hosts::Host { name, journal, .. } = &self.hosts[host];
        let entries = journal.entries.iter().skip(journal.entries.len().saturating_sub(count));
        let lines = entries.filter(|entry| entry.time >= since).map(|entry| {
            if is_bare {
                return entry.text.clone();
            }
            let time = format_date("%b %d %T", entry.time).unwrap_or_default();
            format!("{} {name} etcd[{}]: {}", time.trim_end(), entry.process, entry.text)
        });
        lines.collect()
    }

    /// Passes on what every running process has logged since the last step.
    pub(super) fn publish_logs(&mut self, world: &mut World) {
        for (&node, process) in &mut self.processes {
            publish(world, node, &mut process.log, &mut self.hosts[process.host]);
        }
    }

    pub(super) fn publish_last_lines(
        &mut self,
        world: &mut World,
        node: NodeId,
        log: &mut Log,
        code: u8,
    ) {
        let host = self.host_under(node).expect("a process runs on a host");
        publish(world, node, log, &mut self.hosts[host]);
        if let Some(unit) = self.hosts[host].journal.processes.get_mut(&node) {
            unit.exit_code = Some(code);
        }
    }
}

fn publish(world: &mut World, node: NodeId, log: &mut Log, host: &mut hosts::Host) {
    for (level, text) in log.lines.drain(..) {
        let level = match level {
            log::Level::Debug | log::Level::Info | log::Level::Notice => Level::Info,
            log::Level::Warning => Level::Warning,
            log::Level::Error | log::Level::Panic | log::Level::Fatal => Level::Error,
        };
        if let Some(Unit { id, file, .. }) = host.journal.processes.get(&node) {
            if let Some(path) = file {
                // As in etcd, a line that cannot be written is lost.
                let _ = super::prompt::append(&mut host.files, path, &format!("{text}\n"));
            }
            let time = hosts::clock(world, node);
            host.journal.push(Entry { time, process: *id, text: text.clone() });
        }
        world.report(node).logged(level, text);
    }
}
