//! Runs an `N%` line: answers what the host's shell asks for, as simulated time passes.

mod files;
mod programs;

pub(super) use files::append;

use super::files::path;
use super::hosts::{self, HostId};
use super::printed::Printed;
use super::shell::{Answer, Finished, Job, Refusal, Request, Step};
use super::{Etcd, span, tell};
use crate::limits;
use crate::scenario::Time;
use crate::trace::{NodeId, NodeSet, ServerEvent};
use raftlab_sim::world::{StatementError, World};
use std::cell::Cell;

pub(crate) const TOO_MUCH_WORK: &str =
    "it did more work than one command may do here, so it was taken back";
/// What answering a request costs, and running a program, as bytes that take as long to handle.
const REQUEST_WORK: u64 = 1_536;
const PROGRAM_WORK: u64 = 96 << 10;

/// From now on, a line of this run is given up once its work passes so many bytes. A line that
/// stays within them runs as it would without this limit.
pub(crate) fn limit_line_work(run: &crate::run::Run, bytes: u64) {
    if let Some(etcd) = run.cluster::<Etcd>() {
        etcd.prompt.line_work_limit.set(Some(bytes));
    }
}

/// The line that is running, and what the lines before it have cost.
#[derive(Default)]
pub(super) struct Prompt {
    line: Option<Line>,
    /// Why the latest line was given up.
    pub error: Option<StatementError>,
    work: u64,
    line_work_limit: Cell<Option<u64>>,
}

struct Line {
    host: HostId,
    job: Job,
    began: Time,
    /// What its requests have cost, beside the work of its job.
    work: u64,
    waits_for: Wait,
    /// When the wait ends at the latest, and whether that is because of `timeout`.
    until: Option<(Time, bool)>,
    /// What went wrong for the latest client or server, if that has failed.
    trouble: Option<String>,
}

enum Wait {
    /// For time to pass, after which this answer is given.
    Time(Answer),
    Client,
    Ready(Answer),
    /// For `journalctl -f` to be interrupted. It has printed the first `seen` lines of the journal.
    Journal {
        printed: Printed,
        seen: usize,
        is_bare: bool,
    },
    /// For a server in the foreground to serve, or to end.
    Server {
        node: NodeId,
        is_unit: bool,
    },
    /// For these processes to end, as `systemctl stop` waits.
    End {
        nodes: NodeSet,
        starts: bool,
        waits: bool,
    },
}

impl Prompt {
    pub fn is_busy(&self) -> bool {
        self.line.is_some()
    }
}

impl Etcd {
    pub(super) fn enter(
        &mut self,
        world: &mut World,
        node: NodeId,
        text: String,
    ) -> Result<(), StatementError> {
        let host = self.host_under(node)?;
        if self.prompt.work > limits::SHELL_RUN_WORK_BYTES {
            let limit = limits::SHELL_RUN_WORK_BYTES >> 30;
            return Err(
                format!("the limit for a run's shells is {limit} GB of text handled").into()
            );
        }
        let job = self.hosts[host].shell.start(&text).map_err(|refusal| refusal.to_string())?;
        tell(world, ServerEvent::Entered { host: self.hosts[host].node, text });
        let (began, waits_for) = (world.now(), Wait::Time(Answer::Done));
        self.resume_line(
            world,
            Line { host, job, began, work: 0, waits_for, until: None, trouble: None },
            None,
        );
        self.prompt.error.take().map_or(Ok(()), Err)
    }

    /// Goes on with the line, if what it waits for has come.
    pub(super) fn continue_line(&mut self, world: &mut World) {
        let Some(mut line) = self.prompt.line.take() else { return };
        match self.poll_line(world, &mut line) {
            Some(answer) => self.resume_line(world, line, Some(answer)),
            None => self.prompt.line = Some(line),
        }
    }

    /// A client has ended. That ends its statement too, unless a shell has run it.
    pub(super) fn end_client(
        &mut self,
        world: &mut World,
        printed: Printed,
        trouble: Option<String>,
    ) {
        let reason = trouble.filter(|_| printed.code != 0);
        match &mut self.prompt.line {
            Some(line) => {
                (line.waits_for, line.trouble) = (Wait::Ready(Answer::Ran(printed)), reason)
            }
            None => {
                tell(
                    world,
                    ServerEvent::Printed { code: printed.code, output: printed.text(), reason },
                );
            }
        }
    }

    fn resume_line(&mut self, world: &mut World, mut line: Line, mut answer: Option<Answer>) {
        loop {
            let request = match line.job.resume(answer) {
                Step::Ask(request) => request,
                Step::Done(finished) => return self.finish_line(world, line, *finished),
            };
            (line.waits_for, line.until) = (Wait::Time(Answer::Done), None);
            let left = (line.began + limits::SHELL_LINE_TIME).0.saturating_sub(world.now().0);
            line.work +=
                if matches!(request, Request::Run(_)) { PROGRAM_WORK } else { REQUEST_WORK };
            let (work, limit) = (line.work + line.job.work(), self.prompt.line_work_limit.get());
            answer = match request {
                _ if limit.is_some_and(|limit| work > limit) => {
                    Some(Answer::Refused(TOO_MUCH_WORK.to_owned()))
                }
                Request::Clock => {
                    Some(Answer::Clock(hosts::clock(world, self.hosts[line.host].node)))
                }
                Request::Sleep(length) if span(length).0 > left => Some(too_long()),
                Request::Run(_) if left == 0 => Some(too_long()),
                Request::Sleep(length) => {
                    line.wait_at_most(world, span(length), false);
                    None
                }
                Request::Run(program) => self.run_program(world, &mut line, *program),
                request => Some(files::answer(&mut self.hosts[line.host].files, request)),
            };
            if answer.is_none() {
                self.prompt.line = Some(line);
                return;
            }
        }
    }

    fn finish_line(&mut self, world: &mut World, line: Line, finished: Finished) {
        let Finished { shell, mut printed, refusal, work } = finished;
        let host = &mut self.hosts[line.host];
        (host.directory, host.shell) = (shell.directory().to_owned(), shell);
        self.prompt.work += work;
        if let Some(refusal) = refusal {
            printed.warn(format!("sh: {refusal}"));
            self.prompt.error = Some(refusal.to_string().into());
        }
        let (code, output) = (printed.code, printed.text());
        tell(world, ServerEvent::Printed { code, output, reason: line.trouble });
    }

    /// Completes a word: a command if it `is_first`, a variable after a `$`, and otherwise a file.
    pub(super) fn complete_word(&self, node: NodeId, stem: &str, is_first: bool) -> Vec<String> {
        let Ok(host) = self.host_under(node).map(|host| &self.hosts[host]) else {
            return Vec::new();
        };
        let mut words: Vec<String> = if stem.starts_with('$') {
            host.shell.variable_names().map(|name| format!("${name}")).collect()
        } else if is_first && !stem.contains('/') {
            host.shell
                .commands()
                .chain(super::programs::program_names())
                .map(str::to_owned)
                .collect()
        } else {
            let (written, start) = stem.split_at(stem.rfind('/').map_or(0, |slash| slash + 1));
            let at_home = written.strip_prefix("~/").map(|rest| path::join(path::HOME, rest));
            let directory = path::absolute(&host.directory, at_home.as_deref().unwrap_or(written));
            let entries = host.files.children(&directory).filter_map(|(path, file)| {
                let (name, slash) =
                    (path::name(path), if file.content.is_directory() { "/" } else { "" });
                let is_shown = start.starts_with('.') || !name.starts_with('.');
                let name = crate::scenario::shell_line(&[name.to_owned()]);
                is_shown.then(|| format!("{written}{name}{slash}"))
            });
            entries.collect()
        };
        words.retain(|word| word.starts_with(stem));
        words.sort();
        words.dedup();
        words
    }
}

impl Line {
    fn wait_at_most(&mut self, world: &mut World, length: Time, is_timeout: bool) {
        let length = length.min(limits::SHELL_LINE_TIME);
        self.until = Some((world.now() + length, is_timeout));
        world.wake(length);
    }
}

fn too_long() -> Answer {
    let limit = format!("{} of simulated time. Does a loop never end?", limits::SHELL_LINE_TIME);
    Answer::Refused(Refusal::Limit(limit).to_string())
}
