//! Carries out one statement.

use super::Run;
use crate::cli::replay::linux::host::{HostId, Port};
use crate::cli::replay::linux::network::Cuts;
use crate::cli::replay::linux::stop::{Done, fail};
use crate::cli::replay::linux::waiting;
use nix::sys::signal::Signal;
use raftlab::etcd::printed::Printed;
use raftlab::scenario::{CommandLine, NodeAction, NodeRef, Statement};
use std::time::Duration;

const LONGEST_STOP: Duration = Duration::from_secs(60);

impl Run<'_> {
    pub(super) fn execute(&mut self, statement: &Statement) -> Done {
        self.read_logs()?;
        match statement {
            Statement::Wait(span) => waiting::sleep(waiting::real(*span))?,
            Statement::WaitBetween(range) => {
                waiting::sleep(waiting::real(self.random_waits.next(*range)))?
            }
            Statement::Measure { name, statement } => self.measure(name, statement)?,
            Statement::WaitUntil { condition, within } => {
                if !waiting::poll(waiting::real(*within), || self.accepts(condition))? {
                    return fail(format!(
                        "does not hold after {within}: {}",
                        self.finding(condition)?
                    ));
                }
            }
            Statement::Expect(condition) => {
                if !self.accepts(condition)? {
                    return fail(format!("does not hold: {}", self.finding(condition)?));
                }
            }
            Statement::Let { name, node } => {
                let host = self.node(node)?;
                self.bound.insert(name.clone(), host);
            }
            Statement::Command { host, words } => {
                let host = self.node(host)?;
                let words = words.iter().map(|word| self.expand(word)).collect::<Done<Vec<_>>>()?;
                if let Some(printed) = self.run_line(host, &CommandLine::new(&words), "")? {
                    self.tell(&printed);
                    self.last_command = Some(printed);
                }
            }
            Statement::Shell { host, text } => {
                let (host, text) = (self.node(host)?, self.expand(text)?);
                let printed = self.run_shell_line(host, &text)?;
                self.tell(&printed);
                self.last_command = Some(printed);
            }
            Statement::Node(action, node) => {
                let host = self.node(node)?;
                self.act_on(host, *action)?;
            }
            Statement::Client { request, via, background } => {
                let via = via.as_ref().map(|node| self.node(node)).transpose()?;
                self.call(request, via, *background)?;
            }
            Statement::Await => self.await_call()?,
            Statement::Say(_) | Statement::Teach(_) => {}
            fault => {
                self.change_links(fault)?;
                self.enforce_cuts()?;
            }
        }
        Ok(())
    }

    pub(super) fn tell(&mut self, printed: &Printed) {
        let text = format!("{}\n(exit {})", printed.text().trim_end(), printed.code);
        self.story
            .extend(text.trim_start_matches('\n').lines().map(|it| format!("{:13}| {it}", "")));
    }

    fn nodes(&mut self, nodes: &[NodeRef]) -> Done<Vec<HostId>> {
        nodes.iter().map(|node| self.node(node)).collect()
    }

    fn change_links(&mut self, fault: &Statement) -> Done {
        match fault {
            Statement::Partition(groups) => {
                let groups = groups.iter().map(|it| self.nodes(it)).collect::<Done<Vec<_>>>()?;
                self.cuts.partition(&groups, self.hosts.len());
            }
            Statement::Cut(nodes) => {
                let hosts = self.nodes(nodes)?;
                for (one, other) in hosts.iter().flat_map(|a| hosts.iter().map(move |b| (a, b))) {
                    self.cuts.cut(*one, *other);
                }
            }
            Statement::CutOneWay(from, to) => {
                let (from, to) = (self.node(from)?, self.node(to)?);
                self.cuts.cut_one_way(from, to);
            }
            Statement::Heal(Some((one, other))) => {
                let (one, other) = (self.node(one)?, self.node(other)?);
                self.cuts.heal(one, other);
            }
            Statement::Heal(None) => self.cuts = Cuts::default(),
            _ => unreachable!("`check` has refused every other statement"),
        }
        Ok(())
    }

    pub(super) fn enforce_cuts(&self) -> Done {
        let servers = self.hosts.iter().flat_map(|host| &host.servers);
        let ports = servers.filter_map(|server| Some(server.endpoint(Port::Peer)?.address.port()));
        match &self.network.namespaces {
            Some(namespaces) => {
                self.cuts.enforce(namespaces, &ports.chain([Port::Peer as u16]).collect())
            }
            None => self.needs_namespaces("a network fault"),
        }
    }

    /// Gives the host's interface the address that the host has now.
    pub fn follow_address(&self, host: HostId) -> Done {
        match &self.network.namespaces {
            Some(namespaces) => namespaces.give_address(host, &self.network.addresses),
            None => self.needs_namespaces("a new address"),
        }
    }

    fn act_on(&mut self, id: HostId, action: NodeAction) -> Done {
        let host = &self.hosts[id];
        match action {
            NodeAction::Crash => self.signal(id, Signal::SIGKILL),
            NodeAction::Stop => self.signal(id, Signal::SIGTERM),
            NodeAction::Pause => self.signal(id, Signal::SIGSTOP),
            NodeAction::Resume => self.signal(id, Signal::SIGCONT),
            NodeAction::Start => self.start_again(id),
            NodeAction::Wipe if host.running().next().is_some() => {
                fail(format!("{} is up", host.name))
            }
            NodeAction::Wipe => host.files.wipe(),
            NodeAction::Transfer => self.transfer(id),
            NodeAction::Isolate => {
                for other in 0..self.hosts.len() {
                    self.cuts.cut(id, other);
                }
                self.enforce_cuts()
            }
            NodeAction::Campaign | NodeAction::Snapshot => unreachable!("`check` has refused them"),
        }
    }

    pub(super) fn start_again(&mut self, host: HostId) -> Done {
        if self.has_config_files() {
            return self.start_unit(host);
        }
        let Some(server) = self.hosts[host].last_start() else {
            return fail(format!("etcd has never been started on {}", self.hosts[host].name));
        };
        if server.code.is_some() {
            let (files, line) = (server.files.clone(), server.line.clone());
            self.start_server(host, files, &line, server.log_file.clone())?;
        }
        Ok(())
    }

    /// Signals the host's servers. If the signal ends them, it waits for that, so that the next
    /// line does not run too early.
    pub(super) fn signal(&mut self, host: HostId, signal: Signal) -> Done {
        for server in &mut self.hosts[host].servers {
            server.signal(signal)?;
            let ends = signal == Signal::SIGKILL || signal == Signal::SIGTERM && !server.is_paused;
            if ends && !waiting::poll(LONGEST_STOP, || Ok(server.process.code().is_some()))? {
                return fail(format!("etcd still runs after {}s", LONGEST_STOP.as_secs()));
            }
        }
        Ok(())
    }
}
