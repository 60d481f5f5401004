//! `raftlab measure`.

mod files;
mod report;

use super::input::Source;
use super::{Verdict, output, threads};
use files::Files;
use raftlab::measure::{Error, Experiment, LEFT_OUT, Results, Summary, Vary, with_settings};
use raftlab::scenario::Scenario;
use raftlab::search::Shard;
use raftlab::{Warning, limits};
use std::path::PathBuf;

/// Threads take runs in batches, because one run may take less time than handing it over does.
const RUNS_AT_A_TIME: u64 = 4;

#[derive(clap::Args)]
#[command(after_help = output::section("What the model leaves out:", LEFT_OUT))]
pub struct Arguments {
    /// A .raft file with `measure` lines, a link, or - for standard input
    file: PathBuf,
    /// Run each group on seeds 1 to N [default: the file's `seeds` line, or 1000]
    #[arg(long, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=limits::MEASURE_SEEDS))]
    seeds: Option<u64>,
    /// Try each of these values of a setting, or of `cluster`, in place of the file's `vary` lines.
    /// Repeat it to try every combination. Settings that change together are joined by +, as in
    /// heartbeat+election-timeout=50ms+500ms,100ms+1s
    #[arg(long, value_name = "SETTING=A,B,…")]
    vary: Vec<String>,
    /// The most threads to use, which never changes the result [default and most: one a core]
    #[arg(long, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=limits::SEARCH_JOBS))]
    jobs: Option<u64>,
    /// Split the seeds over N machines: 2/8 takes the second eighth, and 0/8 is the same as 8/8.
    /// Only shard 1 writes the CSV header, so `cat` joins the files of shards 1 to N
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Write one row for each sample to this file; - prints them and nothing else
    #[arg(long, value_name = "OUT")]
    csv: Option<PathBuf>,
    /// Write the plots to this file; - prints them and nothing else
    #[arg(long, value_name = "OUT")]
    svg: Option<PathBuf>,
    /// Print one JSON object in place of the tables
    #[arg(long)]
    json: bool,
}

#[derive(serde::Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    summary: &'a Summary,
    warnings: Vec<Warning>,
}

pub fn main(arguments: &Arguments) -> Verdict {
    let files = Files::new(arguments)?;
    let source = Source::open(&arguments.file)?;
    let experiment = plan(arguments, &source)?;
    let shard = arguments.shard.unwrap_or(Shard::WHOLE);
    let seeds = shard.block_of(experiment.seeds());
    experiment.check_size(seeds.end - seeds.start).map_err(|error| error.to_string())?;
    if seeds.is_empty() {
        output::eprint(
            "warning: this shard gets no seed, because there are more shards than seeds.",
        );
    }

    let groups = experiment.groups().len() as u64;
    let results = sweep(&experiment, seeds.start * groups..seeds.end * groups, arguments.jobs);
    let mut summary = results.summary();
    let report =
        report::Report { path: &arguments.file, experiment: &experiment, summary: &summary };

    // The result is printed first, so that a file that cannot be written loses nothing.
    let mut printed = Ok(());
    if arguments.json || files.take_stdout() {
        output::eprint_all(summary.notes.iter().map(|note| format!("warning: {note}")));
        output::eprint_all(report.failures());
    } else {
        printed = output::print(&report.text(seeds));
    }
    if arguments.json {
        summary.notes.extend(experiment.warnings().iter().map(|warning| format!("{warning}.")));
        printed = output::print_json(&Json { summary: &summary, warnings: source.warnings() });
    }
    files.write(&results, shard.first_run() == 1)?;
    printed?;
    if summary.failures.iter().any(|failures| failures.is_error) {
        return Err("not every run could finish. The ERROR lines say why".to_owned());
    }
    Ok(summary.failures.is_empty())
}

/// The scenario with the values of each `--set`.
pub fn parse_with(source: &Source, settings: &[String]) -> Result<Scenario, String> {
    let (scenario, settings) = (source.parse()?, read_varied("--set", settings)?);
    if let Some(vary) = settings.iter().find(|vary| vary.values.len() > 1) {
        Err(format!(
            "--set takes one value of {}. `raftlab measure --vary` takes several",
            vary.name()
        ))
    } else if settings.is_empty() {
        Ok(scenario)
    } else {
        with_settings(&source.text, &settings).map_err(|error| format!("{}, {error}", source.name))
    }
}

fn read_varied(option: &str, texts: &[String]) -> Result<Vec<Vary>, String> {
    let read = |text: &String| text.parse().map_err(|error: Error| format!("{option}: {error}"));
    texts.iter().map(read).collect()
}

fn plan(arguments: &Arguments, source: &Source) -> Result<Experiment, String> {
    let varied = Some(read_varied("--vary", &arguments.vary)?).filter(|varied| !varied.is_empty());
    source.parse()?;
    let experiment = Experiment::new(&source.text, varied, arguments.seeds)
        .map_err(|error| format!("{}, {error}", source.name))?;
    if experiment.measures().is_empty() {
        let lack = format!("{} has no `measure` line", source.name);
        if experiment.vary().is_empty() {
            return Err(format!(
                "{lack}. Put `measure NAME` before the statement to time, as in \
                 `measure write put x 1`"
            ));
        }
        output::eprint(&format!("warning: {lack}, so nothing is timed."));
    }
    output::eprint_all(experiment.warnings().iter().map(|warning| format!("warning: {warning}.")));
    Ok(experiment)
}

fn sweep(experiment: &Experiment, runs: std::ops::Range<u64>, jobs: Option<u64>) -> Results {
    let bar = output::bar_of_runs(runs.end - runs.start);
    let mut results = Results::new(experiment);
    let run = |index| {
        let (group, seed) = experiment.run_at(index);
        experiment.run(group, seed)
    };
    let batch = |first: u64| Vec::from_iter((first..runs.end.min(first + RUNS_AT_A_TIME)).map(run));
    threads::map_in_order(jobs, runs.clone().step_by(RUNS_AT_A_TIME as usize), batch, |batch| {
        bar.inc(batch.len() as u64);
        batch.into_iter().for_each(|result| results.add(result));
    });
    bar.finish_and_clear();
    results
}
