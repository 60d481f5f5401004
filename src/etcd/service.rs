//! etcd as a service of its host: `systemctl`, `journalctl`, and the programs that find or
//! signal its processes.
//!
//! Every etcd process of a host belongs to the unit, however it was started.

use super::files::User;
use super::hosts::{self, HostId};
use super::printed::Printed;
use super::process::{Alarm, KILLED, TERMINATED};
use super::shell::{Options, Refusal};
use super::{Etcd, go};
use crate::scenario::{CommandLine, Time};
use crate::trace::{NodeId, NodeSet};
use raftlab_sim::world::World;
use std::time::Duration;

pub(super) const NAMES: [&str; 8] =
    ["journalctl", "kill", "killall", "pgrep", "pidof", "pkill", "ps", "systemctl"];
/// What `systemctl` exits with for a unit that is not running.
const INACTIVE: u8 = 3;

pub enum Order {
    /// A restart does both.
    Unit {
        stops: bool,
        starts: bool,
        waits: bool,
    },
    IsActive {
        is_quiet: bool,
    },
    Status,
    /// `systemctl cat`.
    UnitFile,
    Journal {
        count: usize,
        is_bare: bool,
        is_reversed: bool,
        age: Option<Duration>,
        follows: bool,
    },
    Find {
        separator: &'static str,
        shows_line: bool,
        counts: bool,
    },
    /// `ps`, with the titles of the columns between the process ID and the command.
    List(&'static str),
    /// To these processes or, with none named, to all.
    Signal(Signal, Option<Vec<u32>>),
}

#[derive(Clone, Copy)]
pub enum Signal {
    Probe,
    Terminate,
    Kill,
    Stop,
    Continue,
}

fn check_unit(options: &Options, name: &str) -> Result<(), Refusal> {
    if ["etcd", "etcd2", "etcd-member"].contains(&name.trim_end_matches(".service")) {
        return Ok(());
    }
    Err(Refusal::usage(&options.program, format!("`{name}`. It knows only `etcd`")))
}

/// Takes off a leading `-9`, `-KILL` or `-s KILL`.
fn signal(words: &[String]) -> (Signal, &[String]) {
    let (name, rest) = match words {
        [flag, name, rest @ ..] if flag == "-s" || flag == "--signal" => (name.as_str(), rest),
        [flag, rest @ ..] if let Some(name) = flag.strip_prefix('-') => (name, rest),
        _ => return (Signal::Terminate, words),
    };
    match name.trim_start_matches("SIG") {
        "0" => (Signal::Probe, rest),
        "9" | "KILL" => (Signal::Kill, rest),
        "15" | "TERM" => (Signal::Terminate, rest),
        "STOP" => (Signal::Stop, rest),
        "CONT" => (Signal::Continue, rest),
        _ => (Signal::Terminate, words),
    }
}

/// Of `5 minutes ago` or `-5m`.
fn age(text: &str) -> Option<Duration> {
    let text = text.strip_suffix("ago").or(text.strip_prefix('-'))?.replace(' ', "");
    let unit = text.trim_start_matches(|char: char| char.is_ascii_digit());
    let seconds = match unit.trim_end_matches('s') {
        "" | "sec" | "second" => 1,
        "m" | "min" | "minute" => 60,
        "h" | "hour" => 3_600,
        _ => return None,
    };
    Duration::from_secs(text[..text.len() - unit.len()].parse().ok()?).checked_mul(seconds)
}

impl Order {
    /// `None` if the program is none of these.
    pub fn parse(program: &str, words: &[String]) -> Option<Result<Order, Refusal>> {
        Some(match program {
            "systemctl" => Order::systemctl(words),
            "journalctl" => Order::journalctl(words),
            "ps" => match words.join(" ").trim_start_matches('-').trim_end_matches('w') {
                "aux" => Ok(Order::List("%CPU %MEM VSZ RSS TTY STAT START TIME")),
                "ef" => Ok(Order::List("PPID C STIME TTY TIME")),
                _ => Err(Refusal::usage("ps", "any form but `ps aux` and `ps -ef`")),
            },
            "kill" | "killall" | "pkill" | "pgrep" | "pidof" => Order::on_processes(program, words),
            _ => return None,
        })
    }

    fn systemctl(words: &[String]) -> Result<Order, Refusal> {
        let mut options = Options::parse("systemctl", "no-block no-pager l,full q,quiet", words)?;
        let (verb, waits) = (options.shift("a verb")?, !options.has("no-block"));
        let order = match verb.as_str() {
            "daemon-reload" => Order::Unit { stops: false, starts: false, waits },
            "start" | "stop" | "restart" => {
                Order::Unit { stops: verb != "start", starts: verb != "stop", waits }
            }
            "is-active" => Order::IsActive { is_quiet: options.has("q") },
            "status" => Order::Status,
            "cat" => Order::UnitFile,
            _ => return Err(options.refuse(&verb)),
        };
        if verb != "daemon-reload" {
            let unit = options.shift("a unit")?;
            check_unit(&options, &unit)?;
        }
        options.finish().map(|()| order)
    }

    fn journalctl(words: &[String]) -> Result<Order, Refusal> {
        let known = "S,since= b,boot e,pager-end f,follow l,full n,lines= no-pager o,output= \
                     q,quiet r,reverse u,unit= x,catalog";
        let options = Options::parse("journalctl", known, words)?;
        options.finish()?;
        options.values("u").try_for_each(|unit| check_unit(&options, unit))?;
        if let Some(other) = options.value("o").filter(|it| !["cat", "short"].contains(it)) {
            return Err(options.refuse(other));
        }
        let follows = options.has("f");
        if follows && options.has("r") {
            return Err(Refusal::usage("journalctl", "`-f` together with `-r`"));
        }
        let usual = if follows && !options.has("S") { 10 } else { usize::MAX };
        Ok(Order::Journal {
            follows,
            count: options.number("n")?.unwrap_or(usual),
            is_bare: options.value("o") == Some("cat"),
            is_reversed: options.has("r"),
            age: options
                .value("S")
                .map(|it| age(it).ok_or_else(|| options.refuse(it)))
                .transpose()?,
        })
    }

    fn on_processes(program: &str, words: &[String]) -> Result<Order, Refusal> {
        let sends = program.contains("kill");
        let (signal, words) = if sends { signal(words) } else { (Signal::Probe, words) };
        let known = match program {
            "pgrep" => "a,list-full c,count f,full x,exact",
            "pkill" => "f,full x,exact",
            _ => "",
        };
        let mut options = Options::parse(program, known, words)?;
        if program == "kill" {
            let ids = options.operands.iter().map(|id| id.parse().map_err(|_| options.refuse(id)));
            return Ok(Order::Signal(signal, Some(ids.collect::<Result<_, _>>()?)));
        }
        let name = options.shift("a name")?;
        check_unit(&options, name.trim_start_matches('^').trim_end_matches('$'))?;
        options.finish()?;
        let separator = if program == "pidof" { " " } else { "\n" };
        let find =
            Order::Find { separator, shows_line: options.has("a"), counts: options.has("c") };
        Ok(if sends { Order::Signal(signal, None) } else { find })
    }
}

impl Etcd {
    /// For any order but [`Order::Unit`], which takes time.
    pub(super) fn carry_out(&mut self, world: &mut World, host: HostId, order: &Order) -> Printed {
        let (mut printed, running) = (Printed::default(), self.running_on(host));
        let id = |node: NodeId| self.hosts[host].journal.processes[&node].id;
        let line = |node: NodeId| CommandLine::new(&self.slots[node.slot()].command);
        let command = |node| [vec![line(node).program], line(node).arguments].concat().join(" ");
        match *order {
            Order::Unit { .. } => {}
            Order::IsActive { is_quiet } => {
                let (state, _) = self.unit_state(host);
                printed.code = if state == "active" { 0 } else { INACTIVE };
                if !is_quiet {
                    printed.print(state);
                }
            }
            Order::Status => {
                let (state, detail) = self.unit_state(host);
                printed.code = if state == "active" { 0 } else { INACTIVE };
                printed.print(format!("● etcd.service - etcd\n     Active: {state} ({detail})"));
                if let Some((_, unit)) = self.hosts[host].journal.latest() {
                    let ending = unit.exit_code.map(|code| format!("code=exited, status={code}"));
                    let ending = ending.as_deref().unwrap_or("etcd");
                    printed.print(format!("   Main PID: {} ({ending})\n", unit.id));
                    self.journal_lines(host, 10, false, Duration::ZERO)
                        .iter()
                        .for_each(|it| printed.print(it));
                }
            }
            Order::UnitFile => match self.unit_file(host) {
                Some(text) => printed.print(text),
                None => printed.fail(1, "No files found for etcd.service."),
            },
            Order::Journal { count, is_bare, is_reversed, age, follows } => {
                let now = hosts::clock(world, self.hosts[host].node);
                let since = now.saturating_sub(age.unwrap_or(now));
                let mut lines = self.journal_lines(host, count, is_bare, since);
                if is_reversed {
                    lines.reverse();
                }
                if lines.is_empty() && !is_bare && !follows {
                    lines.push("-- No entries --".to_owned());
                }
                lines.iter().for_each(|line| printed.print(line));
            }
            Order::Find { separator, shows_line, counts } => {
                let rows = running.iter().map(|node| {
                    let command = shows_line.then(|| format!(" {}", command(node)));
                    format!("{}{}", id(node), command.unwrap_or_default())
                });
                if counts {
                    printed.print(running.len().to_string());
                } else if !running.is_empty() {
                    printed.print(go::join(rows, separator));
                }
                printed.code = running.is_empty().into();
            }
            Order::List(titles) => {
                printed.print(format!("USER  PID {titles} COMMAND"));
                let unknown =
                    go::join(titles.split(' ').map(|it| format!("{:>1$}", "-", it.len())), " ");
                for node in running.iter() {
                    let user = User::running(&line(node)).name();
                    printed.print(format!("{user} {} {unknown} {}", id(node), command(node)));
                }
            }
            Order::Signal(signal, None) => {
                printed.code = running.is_empty().into();
                self.send_signal(world, running, signal);
            }
            Order::Signal(signal, Some(ref ids)) => {
                if ids.is_empty() {
                    printed.fail(2, "kill: usage: kill [-s sigspec | -sigspec] pid ...");
                }
                for wanted in ids.iter().filter(|it| running.iter().all(|node| id(node) != **it)) {
                    printed.fail(1, format!("sh: kill: ({wanted}) - No such process"));
                }
                let targets = running.filter(|node| ids.contains(&id(node)));
                self.send_signal(world, targets, signal);
            }
        }
        printed
    }

    pub(super) fn send_signal(&mut self, world: &mut World, nodes: NodeSet, signal: Signal) {
        for node in nodes.iter() {
            match signal {
                Signal::Probe => return,
                Signal::Terminate => Alarm::Terminate.set(world, node, Time::ZERO),
                Signal::Kill => self.exit(world, node, KILLED),
                Signal::Stop => world.pause(node),
                Signal::Continue => world.resume(node),
            }
        }
        self.redial_everywhere(world);
    }

    fn unit_state(&self, host: HostId) -> (&'static str, &'static str) {
        match self.hosts[host].journal.latest().and_then(|(_, unit)| unit.exit_code) {
            _ if !self.running_on(host).is_empty() => ("active", "running"),
            None | Some(0 | TERMINATED) => ("inactive", "dead"),
            Some(KILLED) => ("failed", "Result: signal"),
            Some(_) => ("failed", "Result: exit-code"),
        }
    }
}
