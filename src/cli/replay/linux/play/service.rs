//! `systemctl`, `journalctl`, `kill` and their like. The real ones would reach the whole machine,
//! so the replay plays their part, on the processes that it has started itself.

use super::Run;
use crate::cli::replay::linux::host::HostId;
use crate::cli::replay::linux::stop::{Done, refuse};
use crate::cli::replay::linux::waiting;
use nix::sys::signal::Signal;
use raftlab::etcd::printed::{Printed, Stream};
use raftlab::etcd::service::{self, Order};
use raftlab::etcd::shell::Answer;
use std::time::Duration;

/// How long the prompt waits for a server that neither serves nor exits. The model waits as long.
const PATIENCE: Duration = Duration::from_secs(5);
const READY: &str = "ready to serve client requests";

impl Run<'_> {
    pub(super) fn carry_out(
        &mut self,
        host: HostId,
        order: &Order,
        timeout: Option<Duration>,
    ) -> Done<Answer> {
        let ids: Vec<u32> = self.hosts[host].running().map(|server| server.process.id()).collect();
        let mut printed = Printed { code: ids.is_empty().into(), ..Printed::default() };
        match order {
            &Order::Unit { stops, starts, waits } => {
                if stops {
                    self.signal(host, Signal::SIGCONT)?;
                    self.signal(host, Signal::SIGTERM)?;
                    self.read_logs()?;
                }
                if starts {
                    self.start_again(host)?;
                }
                let waits = starts && waits;
                return if waits {
                    self.watch_server(host, true, timeout)
                } else {
                    Ok(Answer::Done)
                };
            }
            Order::IsActive { is_quiet } => {
                let (code, state) = match self.hosts[host].servers.last().and_then(|it| it.code) {
                    _ if !ids.is_empty() => (0, "active"),
                    None | Some(0 | 143) => (3, "inactive"),
                    Some(_) => (3, "failed"),
                };
                printed.code = code;
                if !is_quiet {
                    printed.print(state);
                }
            }
            // The lines come without the journal's own prefix.
            &Order::Journal { count, is_reversed, age: None, follows: false, .. } => {
                let lines = self.hosts[host].servers.iter().flat_map(|server| server.log.lines());
                let mut lines: Vec<&str> = lines.rev().take(count).collect();
                if !is_reversed {
                    lines.reverse();
                }
                printed = Printed::default();
                lines.into_iter().for_each(|line| printed.print(line));
            }
            Order::Find { counts: true, .. } => printed.print(ids.len().to_string()),
            Order::Find { .. } if ids.is_empty() => {}
            Order::Find { separator, shows_line: false, .. } => {
                printed.print(ids.iter().map(u32::to_string).collect::<Vec<_>>().join(separator));
            }
            Order::Signal(signal, wanted) => {
                let wanted = wanted.as_ref().unwrap_or(&ids);
                for id in wanted.iter().filter(|id| !ids.contains(id)) {
                    printed.fail(1, format!("sh: kill: ({id}) - No such process"));
                }
                let servers = self.hosts[host].servers.iter_mut();
                for server in servers.filter(|server| wanted.contains(&server.process.id())) {
                    real(*signal).map_or(Ok(()), |signal| server.signal(signal))?;
                }
            }
            _ => {
                return refuse(
                    "`ps`, `pgrep -a`, `systemctl status`, `--since` and `--follow` are not replayed",
                );
            }
        }
        Ok(Answer::Ran(printed))
    }

    /// Waits until the host's latest server serves or ends.
    pub(super) fn watch_server(
        &mut self,
        host: HostId,
        is_unit: bool,
        timeout: Option<Duration>,
    ) -> Done<Answer> {
        let (latest, ends_when_ready) =
            (self.hosts[host].servers.len() - 1, is_unit || timeout.is_none());
        let has_come = waiting::poll(timeout.unwrap_or(PATIENCE), || {
            self.read_logs()?;
            let server = &self.hosts[host].servers[latest];
            Ok(server.code.is_some() || ends_when_ready && server.log.contains(READY))
        })?;
        let server = &mut self.hosts[host].servers[latest];
        let mut printed = Printed { code: server.code.unwrap_or(0), ..Printed::default() };
        if is_unit && printed.code != 0 {
            printed.fail(1, "Job for etcd.service failed");
        } else if !is_unit && server.log_file.is_none() {
            let is_answer = server.code == Some(0) && server.state.is_none();
            printed.write(if is_answer { Stream::Out } else { Stream::Err }, &server.log);
        }
        Ok(if server.code.is_some() {
            Answer::Ran(printed)
        } else if has_come || timeout.is_none() {
            Answer::Started(server.process.id())
        } else {
            if !is_unit {
                server.signal(Signal::SIGTERM)?;
            }
            Answer::TimedOut(printed)
        })
    }
}

fn real(signal: service::Signal) -> Option<Signal> {
    match signal {
        service::Signal::Probe => None,
        service::Signal::Terminate => Some(Signal::SIGTERM),
        service::Signal::Kill => Some(Signal::SIGKILL),
        service::Signal::Stop => Some(Signal::SIGSTOP),
        service::Signal::Continue => Some(Signal::SIGCONT),
    }
}
