//! Puts every log on one clock, and divides it into processes.

use super::clocks;
use super::input::{Input, Log, Member, Observation, Peer, Seen, System};
use crate::report::answer::{Note, Origin};
use crate::report::facts::{Micros, SECOND};

/// A process writes its first lines within this time of the one that shows it starting.
const PREAMBLE: Micros = 2 * SECOND;
/// A member that takes part in Raft this long after it was told to stop has been started again.
const SHUTDOWN_MAX: Micros = 30 * SECOND;

/// An observation on the common clock.
#[derive(Debug)]
pub(super) struct Line {
    pub time: Micros,
    pub origin: Origin,
    pub seen: Seen,
    /// Whether it is the first line of a process.
    pub opens: bool,
}

impl Line {
    /// Some lines give whole seconds only.
    pub(super) fn latest_time(&self) -> Micros {
        self.time + if self.time % SECOND == 0 { SECOND } else { 0 }
    }
}

#[derive(Debug)]
pub(super) struct TimedLog {
    pub writer: Option<Peer>,
    /// In order of time, and never empty.
    pub lines: Vec<Line>,
}

impl TimedLog {
    /// The lines of each process. The first may have begun before the log does.
    pub(super) fn processes(&self) -> impl Iterator<Item = &[Line]> {
        self.lines.chunk_by(|_, next| !next.opens)
    }
}

/// A line, with what its log says around it.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub writer: Option<Peer>,
    pub line: &'a Line,
    /// The later lines of the same process.
    pub rest: &'a [Line],
    /// The last line that the process itself wrote.
    pub last_alive: &'a Line,
    /// Whether the process has been told to stop, or has ended.
    pub is_stopping: bool,
}

pub(super) struct Merged {
    pub system: System,
    pub members: Vec<Member>,
    pub logs: Vec<TimedLog>,
    /// Where each member's log is among them.
    log_indices: Vec<Option<usize>>,
    /// Whether any line has a time.
    pub is_dated: bool,
    /// The times of the first and the last line of any log.
    pub start: Micros,
    pub end: Micros,
}

impl Merged {
    pub(super) fn new(input: Input, warnings: &mut Vec<Note>) -> Self {
        let Input { system, members, logs, .. } = input;
        let times = || logs.iter().flat_map(|log| &log.observations).filter_map(|it| it.time);
        let (earliest, latest) = (times().min(), times().max());
        let logs = logs.into_iter().filter(|log| !log.observations.is_empty());
        let logs: Vec<_> = logs.map(|log| timed(log, earliest.unwrap_or(0), latest)).collect();
        let index_of = |member| logs.iter().position(|log| log.writer == Some(member));
        let log_indices = (0..members.len()).map(index_of).collect();
        let mut merged = Self {
            system,
            members,
            logs,
            log_indices,
            is_dated: earliest.is_some(),
            start: 0,
            end: 0,
        };
        let offsets = clocks::offsets(&merged, warnings);
        for (log, offset) in merged.logs.iter_mut().zip(offsets) {
            log.lines.iter_mut().for_each(|line| line.time -= offset);
        }
        let times = || merged.logs.iter().flat_map(|log| &log.lines).map(|line| line.time);
        (merged.start, merged.end) = (times().min().unwrap_or(0), times().max().unwrap_or(0));
        // Times are given in milliseconds from the start, so the start must be a whole millisecond.
        merged.start -= merged.start.rem_euclid(1000);
        merged
    }

    /// The lines of all logs, in order of time.
    pub(super) fn entries(&self) -> Vec<Entry<'_>> {
        let mut entries = Vec::new();
        for log in &self.logs {
            for process in log.processes() {
                let is_own = |line: &&Line| !matches!(line.seen, Seen::Exited { reason: None, .. });
                let last_alive = process.iter().take_while(is_own).last().unwrap_or(&process[0]);
                let mut is_stopping = false;
                for (index, line) in process.iter().enumerate() {
                    is_stopping |= line.seen.is_an_end();
                    let rest = &process[index + 1..];
                    entries.push(Entry { writer: log.writer, line, rest, last_alive, is_stopping });
                }
            }
        }
        entries.sort_by_key(|entry| entry.line.time);
        entries
    }

    pub(super) fn log_of(&self, member: Peer) -> Option<&TimedLog> {
        self.log_indices[member].map(|index| &self.logs[index])
    }

    /// What sentences call a member.
    pub(super) fn title(&self, member: Option<Peer>) -> String {
        let Some(Member { id, name, alias }) = member.map(|member| &self.members[member]) else {
            return "the member".into();
        };
        name.clone().or_else(|| alias.clone()).unwrap_or_else(|| format!("member {id}"))
    }

    pub(super) fn at_ms(&self, time: Micros) -> i64 {
        (time - self.start) / 1000
    }
}

/// Gives times to exits that have none. Such an exit may have come long after the previous line, so
/// it gets the time of the next line, unless the process was already shutting down.
fn date_exits(observations: &mut [Observation], latest: Option<Micros>) {
    let mut is_ending = false;
    let mut undated = Vec::new();
    for observation in observations {
        let Observation { time, ref seen, .. } = *observation;
        let is_sudden = matches!(seen, Seen::Exited { code: Some(_), .. }) && !is_ending;
        is_ending = (is_ending || seen.is_an_end()) && !matches!(seen, Seen::Started { .. });
        if time.is_some() {
            undated.drain(..).for_each(|exit: &mut Observation| exit.time = time);
        } else if is_sudden {
            observation.time = latest;
            undated.push(observation);
        }
    }
}

fn timed(mut log: Log, earliest: Micros, latest: Option<Micros>) -> TimedLog {
    date_exits(&mut log.observations, latest);
    let mut time = log.observations.iter().find_map(|it| it.time).unwrap_or(earliest);
    let lines = log.observations.into_iter().map(|it| {
        // Some lines give whole seconds only, and must not overtake those before them.
        time = it.time.map_or(time, |own| if time - own < SECOND { own.max(time) } else { own });
        Line { time, origin: it.origin, seen: it.seen, opens: false }
    });
    let mut lines: Vec<Line> = lines.collect();
    lines.sort_by_key(|line| line.time);
    mark_processes(&mut lines);
    TimedLog { writer: log.writer, lines }
}

fn mark_processes(lines: &mut [Line]) {
    // Whether a process has begun, and has not yet said whether it has data, or taken part in Raft.
    let mut is_starting = false;
    let mut ended: Option<Micros> = None;
    for index in 0..lines.len() {
        let time = lines[index].time;
        match lines[index].seen {
            Seen::Started { restart } => {
                if !is_starting {
                    let is_preamble =
                        |line: &&Line| line.seen == Seen::Alive && time - line.time < PREAMBLE;
                    // Lines that come just after an exit still belong to the old process.
                    let before = lines[..index].iter().rev().take_while(is_preamble);
                    let count = before
                        .take_while(|it| ended.is_none_or(|end| it.time > end + PREAMBLE))
                        .count();
                    lines[index - count].opens = true;
                }
                (is_starting, ended) = (restart.is_none(), None);
            }
            ref seen if seen.is_an_end() => (is_starting, ended) = (false, ended.or(Some(time))),
            ref seen if seen.changes_role() => {
                is_starting = false;
                lines[index].opens = ended.take_if(|end| time - *end > SHUTDOWN_MAX).is_some();
            }
            _ => {}
        }
    }
}
