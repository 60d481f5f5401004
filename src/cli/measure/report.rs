//! The tables that `raftlab measure` prints, and the commands that replay its runs.

use crate::cli::input::{self, USUAL_BASE};
use crate::cli::output::shell_word;
use raftlab::measure::{Experiment, Failures, Spot, Summary, Table};
use raftlab::scenario::link::Link;
use raftlab::trace::grouped;
use std::ops::Range;
use std::path::Path;

const FAILURES_SHOWN: usize = 10;

pub struct Report<'a> {
    /// The path of the scenario.
    pub path: &'a Path,
    pub experiment: &'a Experiment,
    pub summary: &'a Summary,
}

impl Report<'_> {
    /// The whole report. `seeds` has the positions of the seeds that ran, counted from 0.
    pub fn text(&self, seeds: Range<u64>) -> String {
        let answer =
            self.experiment.answer().map(|answer| format!("The author's answer: {answer}"));
        let mut parts = vec![self.heading(seeds)];
        parts.extend(self.summary.tables().iter().map(aligned));
        let remarks = self.summary.remarks().into_iter().chain(self.failures()).chain(answer);
        parts.push(remarks.map(|remark| remark + "\n").collect());
        parts.push(self.slowest());
        parts.retain(|part| !part.is_empty());
        parts.join("\n")
    }

    fn heading(&self, seeds: Range<u64>) -> String {
        let title = self.experiment.title().map(|title| format!("{title}\n")).unwrap_or_default();
        let runs = match (seeds.end - seeds.start) * self.experiment.groups().len() as u64 {
            1 => "1 simulated run".to_owned(),
            runs => format!("{} simulated runs", grouped(runs)),
        };
        let seeds = match seeds.end - seeds.start {
            0 => String::new(),
            1 => format!(", on seed {}", seeds.end),
            _ => format!(", on seeds {} to {}", seeds.start + 1, seeds.end),
        };
        format!(
            "{title}{runs}{seeds}. See --help for what the model leaves out, such as CPU time.\n"
        )
    }

    /// One message for each set of runs that failed in the same group and at the same line.
    pub fn failures(&self) -> Vec<String> {
        let mut all = Vec::from_iter(&self.summary.failures);
        all.sort_by_key(|failures| !failures.is_error);
        let tell =
            |Failures { group, line, runs, first_seed, message, is_error, first }: &Failures| {
                let word = if *is_error { "ERROR" } else { "FAILED" };
                let others = if *runs > 1 {
                    format!(" and {} more", grouped(runs - 1))
                } else {
                    String::new()
                };
                let (group, message) = (self.with_group(*group), message.trim_end_matches('.'));
                format!(
                    "{word} on seed {first_seed}{others}{group}, line {line}: {message}. \
                     Repeat with:\n  {}",
                    self.command(*first)
                )
            };
        let left_out = all.len().checked_sub(FAILURES_SHOWN).filter(|count| *count > 0);
        let more = left_out.map(|count| format!("--json lists {count} more under `failures`."));
        all.into_iter().take(FAILURES_SHOWN).map(tell).chain(more).collect()
    }

    fn slowest(&self) -> String {
        let tell = |(measure, name)| {
            let (run, has_finished) = self.summary.slowest(measure)?;
            let which = if has_finished { "the slowest" } else { "an unfinished" };
            let (time, command) = (run.began.clock(), self.command(run));
            Some(format!("To replay {which} {name}, at {time} s of its run:\n  {command}\n"))
        };
        self.experiment.measures().iter().enumerate().filter_map(tell).collect()
    }

    fn with_group(&self, group: usize) -> String {
        let group = &self.experiment.groups()[group];
        if group.settings.is_empty() { String::new() } else { format!(" with {}", group.label()) }
    }

    /// The command that repeats a run. A scenario from a pipe cannot be read again, so the command
    /// then has it as a link.
    fn command(&self, Spot { group, seed, began }: Spot) -> String {
        if (input::is_dash(self.path) || !self.path.is_file())
            && let Some(digest) = self.experiment.digest(group, seed)
        {
            let text = self.experiment.scenario_text(group, seed);
            let fragment = Link { text, playhead: began, digest }.fragment();
            return format!("raftlab run '{USUAL_BASE}#{fragment}'");
        }
        let settings = self.experiment.groups()[group].settings.iter().map(|(name, value)| {
            format!(" --set {}", shell_word(Path::new(&format!("{name}={value}"))))
        });
        format!(
            "raftlab run {} --seed {seed}{}",
            shell_word(self.path),
            String::from_iter(settings)
        )
    }
}

/// The table as text, with settings aligned left and figures aligned right.
fn aligned(table: &Table) -> String {
    let head = Vec::from_iter(table.head.iter().map(String::as_str));
    let rows = table.rows.iter().map(|row| row.iter().map(|cell| cell.text.as_str()).collect());
    let rows: Vec<Vec<&str>> = std::iter::once(head).chain(rows).collect();
    let widest = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: Vec<usize> = (0..table.head.len()).filter_map(widest).collect();
    let mut text = format!("{}:\n", table.caption);
    for row in &rows {
        for (column, (cell, width)) in row.iter().zip(&widths).enumerate() {
            text += &if column < table.setting_columns {
                format!("  {cell:<width$}")
            } else {
                format!("  {cell:>width$}")
            };
        }
        text.push('\n');
    }
    text
}
