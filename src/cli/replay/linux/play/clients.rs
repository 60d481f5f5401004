//! The language's own client commands, such as `put x 1`, which etcdctl carries out here.

use super::Run;
use super::commands::Program;
use crate::cli::replay::linux::host::HostId;
use crate::cli::replay::linux::process::Process;
use crate::cli::replay::linux::stop::{Done, fail};
use crate::cli::replay::linux::waiting;
use raftlab::etcd::printed::{Printed, Stream};
use raftlab::scenario::{CommandLine, Request};
use std::time::{Duration, Instant};

#[derive(Clone, PartialEq)]
pub enum Answer {
    Done,
    Read(Option<String>),
    Refused,
    TimedOut,
}

#[derive(Default)]
pub struct Calls {
    /// The answer to the last command that was waited for.
    pub answer: Option<Answer>,
    /// The commands that ended in `&`, the latest last.
    background: Vec<(Request, HostId, Option<Process>)>,
}

impl Run<'_> {
    /// Makes a client call. Without `via` it waits for a leader, and tries again after a refusal
    /// until the request times out.
    pub(super) fn call(
        &mut self,
        request: &Request,
        via: Option<HostId>,
        background: bool,
    ) -> Done {
        let settings = self.header.settings();
        let deadline = Instant::now() + waiting::real(settings.request_timeout);
        let left = || deadline.saturating_duration_since(Instant::now());
        let mut answer = Answer::TimedOut;
        while !left().is_zero() {
            let mut target = None;
            waiting::poll(left(), || {
                self.read_logs()?;
                target = via.or(self.leader());
                Ok(target.is_some())
            })?;
            let Some(host) = target else { break };
            let process = self.send(request, host, left())?;
            if background {
                self.calls.background.push((request.clone(), host, process));
                return Ok(());
            }
            answer = self.receive(request, host, process)?;
            if via.is_some() || answer != Answer::Refused {
                break;
            }
            waiting::sleep(waiting::real(settings.heartbeat))?;
        }
        self.calls.answer = Some(answer);
        Ok(())
    }

    pub(super) fn await_call(&mut self) -> Done {
        let Some((request, host, process)) = self.calls.background.pop() else {
            return fail("no command that ends in `&` comes before this");
        };
        self.calls.answer = Some(self.receive(&request, host, process)?);
        Ok(())
    }

    pub(super) fn transfer(&mut self, to: HostId) -> Done {
        let Some(leader) = self.leader() else { return fail("there is no leader to hand over") };
        let id = self.member_id(to)?;
        let printed = self.etcdctl(leader, &["move-leader", &id])?.finish()?;
        self.tell(&self.as_written(leader, printed));
        Ok(())
    }

    /// Starts etcdctl for a request. `None` if the host is down, which counts as a refusal.
    fn send(&mut self, request: &Request, host: HostId, limit: Duration) -> Done<Option<Process>> {
        if self.hosts[host].running().next().is_none() {
            return Ok(None);
        }
        let (mut words, timeout) =
            (Vec::new(), format!("--command-timeout={}ms", limit.as_millis()));
        let mut say = |more: &[&str]| words.extend(more.iter().map(|word| (*word).to_owned()));
        say(&[&timeout]);
        match request {
            Request::Put { key, value, .. } => say(&["put", "--", key, value]),
            Request::Get { key, local } => {
                say(&[
                    "get",
                    if *local { "--consistency=s" } else { "--consistency=l" },
                    "--",
                    key,
                ]);
            }
            Request::Add { node, learner, .. } => {
                let added = self.node(node)?;
                let url = self.peer_url(added);
                say(&["member", "add", &self.hosts[added].name, "--peer-urls", &url]);
                say(if *learner { &["--learner"] } else { &[] });
            }
            Request::Promote(node) | Request::Remove(node) => {
                let verb =
                    if matches!(request, Request::Promote(_)) { "promote" } else { "remove" };
                let member = self.node(node)?;
                say(&["member", verb, &self.member_id(member)?]);
            }
            Request::Change { .. } | Request::LeaveJoint => {
                unreachable!("`check` has refused them")
            }
        }
        self.etcdctl(host, &words.iter().map(String::as_str).collect::<Vec<_>>()).map(Some)
    }

    fn etcdctl(&mut self, host: HostId, arguments: &[&str]) -> Done<Process> {
        let start = ["etcdctl", "--endpoints", &self.client_url(host)];
        let words: Vec<String> = start.iter().chain(arguments).map(|it| (*it).to_owned()).collect();
        let (line, files) = (CommandLine::new(&words), self.hosts[host].files.clone());
        let Program::Client(vetted) = self.vet(host, &files, &line)? else {
            unreachable!("etcdctl is a client");
        };
        self.spawn_vetted(host, &files, &line, &vetted, |command| Process::client(command, ""))
    }

    fn receive(
        &mut self,
        request: &Request,
        host: HostId,
        process: Option<Process>,
    ) -> Done<Answer> {
        let Some(process) = process else { return Ok(Answer::Refused) };
        let printed = self.as_written(host, process.finish()?);
        self.tell(&printed);
        if printed.code != 0 {
            // Only an error from the server that is not a timeout means a definite refusal.
            let error =
                printed.text().lines().rfind(|it| it.starts_with("Error")).map(str::to_owned);
            let is_definite =
                |error: String| error.contains("etcdserver: ") && !error.contains("timed out");
            return Ok(if error.is_some_and(is_definite) {
                Answer::Refused
            } else {
                Answer::TimedOut
            });
        }
        let output = standard_output(&printed);
        match request {
            Request::Get { key, .. } => {
                let value =
                    output.strip_prefix(&format!("{key}\n")).and_then(|it| it.strip_suffix('\n'));
                return Ok(Answer::Read(value.map(str::to_owned)));
            }
            Request::Add { node, unstarted: false, .. } => {
                let list =
                    output.lines().find_map(|line| line.strip_prefix("ETCD_INITIAL_CLUSTER="));
                let added = self.node(node)?;
                self.start_conventionally(
                    added,
                    list.unwrap_or_default().trim_matches('"'),
                    "existing",
                )?;
            }
            _ => {}
        }
        Ok(Answer::Done)
    }
}

fn standard_output(printed: &Printed) -> String {
    let chunks = printed.chunks.iter().filter(|(stream, _)| *stream == Stream::Out);
    chunks.map(|(_, text)| text.as_str()).collect()
}
