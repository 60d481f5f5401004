//! Runs the programs that a shell asks for, and sees when each has ended.

use super::{Line, Wait};
use crate::etcd::launch::Launch;
use crate::etcd::printed::{Printed, Stream};
use crate::etcd::process::Phase;
use crate::etcd::programs::is_server;
use crate::etcd::service::{Order, Signal};
use crate::etcd::shell::{Answer, Program};
use crate::etcd::{Etcd, probes, span};
use crate::scenario::Time;
use crate::trace::NodeId;
use raftlab_sim::world::World;
use std::time::Duration;

/// How long a server may block the prompt while it neither serves nor exits. There is only one
/// terminal, and the server may be waiting for members that have not been started yet.
const PATIENCE: Time = Time::from_secs(5);
/// When systemd kills a process that SIGTERM has not ended.
const STOP_TIMEOUT: Time = Time::from_secs(90);
/// How long `journalctl -f` runs without `timeout`, since nobody can press Ctrl+C.
const FOLLOW: Time = Time::from_secs(10);

impl Etcd {
    /// Runs a program. Returns `None` if its answer takes simulated time.
    pub(super) fn run_program(
        &mut self,
        world: &mut World,
        line: &mut Line,
        mut program: Program,
    ) -> Option<Answer> {
        let (host, name) = (line.host, program.line.program.clone());
        self.hosts[host].directory.clone_from(&program.directory);
        program.line.variables.retain(|(name, _)| name.starts_with("ETCD"));
        if let Some(timeout) = program.timeout {
            line.wait_at_most(world, span(timeout), true);
        }
        if is_server(&name) {
            return self.run_server(world, line, program);
        }
        if let Some(options) = probes::options(&name, &program.line.arguments) {
            if options.as_ref().is_ok_and(|options| self.answers_health_check(world, host, options))
            {
                self.begin_session(world, host, program.line, String::new());
                line.waits_for = Wait::Client;
                return None;
            }
            return match options.and_then(|options| self.run_probe(world, host, &options)) {
                Ok((printed, length)) => {
                    if program.timeout.is_some_and(|timeout| span(timeout) < length) {
                        line.waits_for = Wait::Time(Answer::TimedOut(Printed::default()));
                    } else {
                        line.waits_for = Wait::Time(Answer::Ran(printed));
                        line.wait_at_most(world, length, false);
                    }
                    None
                }
                Err(refusal) => Some(Answer::Refused(refusal.to_string())),
            };
        }
        match Order::parse(&name, &program.line.arguments) {
            Some(Err(refusal)) => Some(Answer::Refused(refusal.to_string())),
            Some(Ok(Order::Unit { stops, starts, waits })) => {
                let nodes = self.running_on(host).filter(|_| stops);
                if stops {
                    self.send_signal(world, nodes, Signal::Terminate);
                    self.send_signal(
                        world,
                        nodes.filter(|node| world.is_paused(node)),
                        Signal::Continue,
                    );
                }
                if !waits && !starts {
                    return Some(Answer::Ran(Printed::default()));
                } else if line.until.is_none() && !nodes.is_empty() {
                    line.wait_at_most(world, STOP_TIMEOUT, false);
                }
                line.waits_for = Wait::End { nodes, starts, waits };
                self.poll_line(world, line)
            }
            Some(Ok(order @ Order::Journal { follows: true, is_bare, .. })) => {
                if line.until.is_none() {
                    line.wait_at_most(world, FOLLOW, false);
                }
                let printed = self.carry_out(world, host, &order);
                let seen = self.hosts[host].journal.total;
                line.waits_for = Wait::Journal { printed, seen, is_bare };
                None
            }
            Some(Ok(order)) => Some(Answer::Ran(self.carry_out(world, host, &order))),
            None if let Some(printed) = self.run_tool(world, host, &program.line) => {
                // `!` or `||` must not take a tool's refusal for its failure.
                Some(match printed.text().strip_prefix(crate::etcd::tools::REFUSAL) {
                    Some(reason) => Answer::Refused(reason.trim_end().to_owned()),
                    None => Answer::Ran(printed),
                })
            }
            None => {
                // The client of etcd 2.3 knows no other API.
                if self.version.major == 2 && program.line.variable("ETCDCTL_API").is_none() {
                    program.line.variables.push(("ETCDCTL_API".to_owned(), "2".to_owned()));
                }
                self.begin_session(world, host, program.line, program.input);
                line.waits_for = Wait::Client;
                None
            }
        }
    }

    fn run_server(
        &mut self,
        world: &mut World,
        line: &mut Line,
        program: Program,
    ) -> Option<Answer> {
        let Program { line: command, directory, log, .. } = program;
        let sudo = command.user.into_iter().flat_map(|user| ["sudo".into(), "-u".into(), user]);
        let variables = command.variables.iter().map(|(name, value)| format!("{name}={value}"));
        let words = sudo.chain(variables).chain([command.program]).chain(command.arguments);
        let launch = Launch { words: words.collect(), directory, log };
        let node = match self.launch(world, line.host, launch) {
            Ok(node) => node,
            Err(error) => return Some(Answer::Refused(error.to_string())),
        };
        if program.is_background {
            return Some(Answer::Started(self.hosts[line.host].journal.processes[&node].id));
        }
        self.watch_server(world, line, node, false)
    }

    fn watch_server(
        &mut self,
        world: &mut World,
        line: &mut Line,
        node: NodeId,
        is_unit: bool,
    ) -> Option<Answer> {
        if !matches!(line.until, Some((_, true))) && self.processes.contains_key(&node) {
            line.wait_at_most(world, PATIENCE, false);
        }
        line.waits_for = Wait::Server { node, is_unit };
        self.poll_line(world, line)
    }

    /// The answer, once the line has waited enough.
    pub(super) fn poll_line(&mut self, world: &mut World, line: &mut Line) -> Option<Answer> {
        let is_due = line.until.is_some_and(|(time, _)| time <= world.now());
        let has_timeout = line.until.is_some_and(|(_, is_timeout)| is_timeout);
        match line.waits_for {
            Wait::Ready(ref mut answer) => Some(std::mem::replace(answer, Answer::Done)),
            Wait::Time(ref answer) => is_due.then(|| answer.clone()),
            Wait::Client => is_due.then(|| {
                line.trouble = self.interrupt_session(world);
                Answer::TimedOut(Printed::default())
            }),
            Wait::Journal { ref mut printed, seen, is_bare } => is_due.then(|| {
                let (mut printed, new) =
                    (std::mem::take(printed), self.hosts[line.host].journal.total - seen);
                for text in self.journal_lines(line.host, new, is_bare, Duration::ZERO) {
                    printed.print(text);
                }
                if has_timeout {
                    return Answer::TimedOut(printed);
                }
                printed.warn(format!(
                    "raftlab: stopped following after {FOLLOW}, as Ctrl+C would. To follow for \
                     longer, put `timeout 60` before the command."
                ));
                Answer::Ran(printed)
            }),
            Wait::Server { node, is_unit } => {
                let Some(process) = self.processes.get(&node) else {
                    return Some(Answer::Ran(self.report_exit(line, node, is_unit)));
                };
                if is_due && has_timeout {
                    let mut printed = Printed::default();
                    if !is_unit {
                        self.print_log(line, node, &mut printed);
                        self.send_signal(world, crate::trace::NodeSet::of(node), Signal::Terminate);
                    }
                    return Some(Answer::TimedOut(printed));
                }
                let is_ready = process.phase == Phase::Serving && (is_unit || !has_timeout);
                let id = self.hosts[line.host].journal.processes[&node].id;
                (is_ready || is_due).then_some(Answer::Started(id))
            }
            Wait::End { nodes, starts, waits } => {
                let left = nodes.filter(|node| self.processes.contains_key(&node));
                if !left.is_empty() {
                    if !is_due {
                        return None;
                    } else if has_timeout {
                        return Some(Answer::TimedOut(Printed::default()));
                    }
                    self.send_signal(world, left, Signal::Kill);
                }
                if starts { self.start_unit(world, line, waits) } else { Some(Answer::Done) }
            }
        }
    }

    fn start_unit(&mut self, world: &mut World, line: &mut Line, waits: bool) -> Option<Answer> {
        let node = self.hosts[line.host].node;
        if let Err(error) = self.start(world, node) {
            let mut printed = Printed::default();
            printed.fail(5, "Failed to start etcd.service: Unit etcd.service not found.");
            line.trouble =
                Some(format!("The unit repeats the host's last `etcd` line, but {error}."));
            return Some(Answer::Ran(printed));
        }
        match self.hosts[line.host].journal.latest() {
            Some((node, _)) if waits => self.watch_server(world, line, node, true),
            _ => Some(Answer::Done),
        }
    }

    fn report_exit(&self, line: &mut Line, node: NodeId, is_unit: bool) -> Printed {
        let code = self.hosts[line.host].journal.processes[&node].exit_code.unwrap_or_default();
        let mut printed = Printed { code, ..Printed::default() };
        line.trouble = None;
        if !is_unit {
            self.print_log(line, node, &mut printed);
        } else if code != 0 {
            let advice = "See \"systemctl status etcd.service\" and \"journalctl -xeu \
                          etcd.service\" for details.";
            printed.warn(
                "Job for etcd.service failed because the control process exited with error code.",
            );
            printed.fail(1, advice);
        }
        printed
    }

    /// Prints the server's log, unless it has gone to a file already.
    fn print_log(&self, line: &Line, node: NodeId, printed: &mut Printed) {
        let journal = &self.hosts[line.host].journal;
        let (unit, words) = (&journal.processes[&node], &self.slots[node.slot()].command);
        if crate::etcd::only_asks(&crate::scenario::CommandLine::new(words)) {
            printed.write(Stream::Out, &journal.log_of(unit.id));
        } else if unit.file.is_none() {
            printed.write(Stream::Err, &journal.log_of(unit.id));
        }
    }
}
