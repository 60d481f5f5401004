//! `raftlab test`.

mod case;
pub mod files;
mod junit;
mod submissions;
mod tally;

use super::destination::Destination;
use super::{Verdict, output, threads};
use case::{Case, ScenarioFile, Status};
use files::BadInput;
use indicatif::ProgressBar;
use raftlab::limits;
use std::path::PathBuf;
use submissions::Lessons;
use tally::Tally;

/// Seeds are limited because a JUnit report, which is built in memory, has an element for each seed
/// of each file.
const MOST_SEEDS: u64 = 1_000_000;

#[derive(clap::Args)]
pub struct Arguments {
    /// Scenario files, and folders to search for .raft files
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Run each scenario on seeds 1 to N, as well as on its own seed
    #[arg(long, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=MOST_SEEDS))]
    seeds: Option<u64>,
    /// Use this one seed in place of each scenario's
    #[arg(long, value_name = "N", conflicts_with = "seeds")]
    seed: Option<u64>,
    /// Write a JUnit XML report to this file; - prints it, and the rest goes to standard error
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also fail a run of which a checker could not judge everything
    #[arg(long)]
    strict: bool,
    /// Accept only exported solutions to this lesson; may be repeated
    #[arg(long, value_name = "FILE")]
    lesson: Vec<PathBuf>,
    /// The most threads to use, which never changes the result [default and most: one a core]
    #[arg(long, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=limits::SEARCH_JOBS))]
    jobs: Option<u64>,
}

impl Arguments {
    /// The seeds to run a file on. `--seeds` adds to the file's own seed and never replaces it,
    /// because a scenario may show its bug only on that one.
    fn seeds_for(&self, file: &ScenarioFile) -> impl Iterator<Item = u64> + use<> {
        let (own, more) = (file.scenario.header.seed, 1..=self.seeds.unwrap_or(0));
        let own = self.seed.unwrap_or(own);
        (!more.contains(&own)).then_some(own).into_iter().chain(more)
    }
}

pub fn main(arguments: &Arguments) -> Verdict {
    let found = files::find(&arguments.paths);
    let inputs: Vec<&PathBuf> = found.iter().flatten().chain(&arguments.lesson).collect();
    let junit = arguments.junit.as_ref().map(|path| Destination::for_junit(path, &inputs));
    let junit = junit.transpose()?;
    let lessons = Lessons::open(&arguments.lesson)?;
    let (files, bad_inputs) = open_all(found);

    let runs =
        || files.iter().flat_map(|file| arguments.seeds_for(file).map(move |seed| (file, seed)));
    let mut console = Console::new(runs().count(), junit.as_ref());
    let mut tally = Tally { bad_inputs: bad_inputs.len(), ..Tally::default() };
    let mut cases = Vec::new();
    let run = |(file, seed)| ScenarioFile::run(file, seed, arguments.strict, &lessons);
    threads::map_in_order(arguments.jobs, runs(), run, |case| {
        tally.add(&case);
        console.report(&case);
        if junit.is_some() {
            cases.push(case);
        }
    });

    // Try both the console and the JUnit report, even if one of them cannot be written.
    let printed = console.finish(&tally.summary(files.len()));
    if let Some(junit) = junit {
        junit.write(&junit::report(&bad_inputs, &cases))?;
    }
    printed?;
    // Repeat the first error, since it may be far up in a long log by now.
    if let Some(bad) = bad_inputs.first() {
        return Err(format!("not everything was tested: {}", bad.headline()));
    }
    if tally.errors > 0 {
        return Err("not every run could finish. The ERROR lines say why".to_owned());
    }
    Ok(tally.failed == 0)
}

/// Opens every file first, so that a bad one is reported before the runs, which may take long.
fn open_all(found: Vec<Result<PathBuf, BadInput>>) -> (Vec<ScenarioFile>, Vec<BadInput>) {
    let (mut files, mut bad_inputs) = (Vec::new(), Vec::new());
    for path in found {
        match path.and_then(ScenarioFile::open) {
            Ok(file) => files.push(file),
            Err(bad) => {
                output::eprint(&format!("error: {}", bad.message));
                bad_inputs.push(bad);
            }
        }
    }
    (files, bad_inputs)
}

/// Prints a line for each run that needs attention, above a progress bar on a terminal.
struct Console<'a> {
    bar: ProgressBar,
    uses_stderr: bool,
    /// The latest file that was not fully judged. One line says so for all of its seeds.
    not_judged: Option<&'a ScenarioFile>,
    printed: Result<(), String>,
}

impl<'a> Console<'a> {
    fn new(runs: usize, junit: Option<&Destination>) -> Self {
        let uses_stderr = junit.is_some_and(Destination::is_stdout);
        let bar = ProgressBar::new(runs as u64);
        Console { bar, uses_stderr, not_judged: None, printed: Ok(()) }
    }

    fn report(&mut self, case: &Case<'a>) {
        self.bar.inc(1);
        if let Status::Solved(remark) = &case.status {
            self.print(&format!("SOLVED {}: {remark}", case.file.source.name));
        }
        let Some(reason) = case.status.reason() else {
            return;
        };
        let run = format!("{}, seed {}, {reason}", case.file.source.name, case.seed);
        if let Status::NotJudged(_) = case.status {
            let latest = self.not_judged.replace(case.file);
            if !latest.is_some_and(|file| std::ptr::eq(file, case.file)) {
                self.print(&format!("NOTE {run}"));
            }
        } else {
            let word = if let Status::Error(_) = case.status { "ERROR" } else { "FAILED" };
            let stop = if run.ends_with(['.', '?']) { "" } else { "." };
            self.print(&format!("{word} {run}{stop} Repeat with: {}", case.command()));
        }
    }

    fn print(&mut self, line: &str) {
        let line = one_line(line);
        if self.uses_stderr {
            self.bar.suspend(|| output::eprint(&line));
        } else if self.printed.is_ok() {
            self.printed = self.bar.suspend(|| output::print(&line));
        }
    }

    fn finish(mut self, summary: &str) -> Result<(), String> {
        self.bar.finish_and_clear();
        self.print(summary);
        self.printed
    }
}

/// Escapes line breaks, which a file's name or a scenario's value may contain.
fn one_line(text: &str) -> String {
    text.replace('\n', "\\n")
}
