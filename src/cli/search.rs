//! `raftlab search`.

use super::destination::Destination;
use super::input::Source;
use super::threads::{self, UNPOISONED};
use super::{Verdict, output};
use raftlab::search::{
    DEFAULT_RUNS, Faults, Finding, Goal, Ledger, Search, Shard, Summary, Unsearchable,
};
use raftlab::trace::{counted, grouped};
use raftlab::{NotJudged, limits};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Condvar, Mutex};

#[derive(clap::Args)]
pub struct Arguments {
    /// A .raft file, a share link, or - for standard input. Every run begins with it
    file: PathBuf,
    /// How many runs to make, over all shards
    #[arg(long, value_name = "N", default_value_t = DEFAULT_RUNS)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=limits::SEARCH_RUNS))]
    runs: u64,
    /// Any of crash, pause, network, disk, clock, duplicate, membership, wipe, stall, torn-write,
    /// io-error and corrupt
    #[arg(long, value_name = "LIST", default_value_t)]
    faults: Faults,
    /// Pass over these findings: kinds such as panic, causes such as removed-leader, or files that
    /// --out wrote. May be given more than once
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Make every run, and report each distinct finding
    #[arg(long)]
    keep_going: bool,
    /// The most threads to use, which never changes the result [default and most: one a core]
    #[arg(long, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=limits::SEARCH_JOBS))]
    jobs: Option<u64>,
    /// Split the runs over N machines: 2/8 makes runs 2, 10, 18 and so on. 0/8 is the same as 8/8
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Use this seed in place of the scenario's
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Write the first finding's shrunk scenario to this file; - prints it and nothing else
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write a recording of the first finding's shrunk run to this file
    #[arg(long, value_name = "OUT")]
    record: Option<PathBuf>,
    /// Print one JSON object in place of the report
    #[arg(long)]
    json: bool,
}

pub fn main(arguments: &Arguments) -> Verdict {
    let ledger = plan(arguments)?;
    let inputs: Vec<&Path> =
        arguments.ignore.iter().map(Path::new).chain([arguments.file.as_path()]).collect();
    let out = arguments.out.as_ref().map(|out| Destination::new(out, &inputs)).transpose()?;
    let record = arguments.record.as_ref();
    let record = record.map(|out| Destination::for_recording(out, &inputs)).transpose()?;
    let is_taken = |own: &Destination| out.as_ref().is_some_and(|out| out.collides_with(own));
    if record.as_ref().is_some_and(|record| record.is_stdout() || is_taken(record)) {
        return Err("--record needs a file of its own".to_owned());
    }
    let source = Source::open(&arguments.file)?;
    let search = open(&source, arguments.seed, arguments.faults)?;
    let summary = explore(&search, ledger, arguments.jobs);
    let found = summary.findings.first();

    // The result is printed first, so that a file that cannot be written loses nothing.
    let is_piped = out.as_ref().is_some_and(Destination::is_stdout);
    if arguments.json {
        output::print_json(&serde_json::json!({
            "runs": summary.totals.runs,
            "cut_short": summary.totals.cut_short,
            "faults": arguments.faults.iter().map(|fault| fault.word()).collect::<Vec<_>>(),
            "reached": summary.totals.reached,
            "not_judged": summary.not_judged(),
            "ignored": summary.ignored,
            "found": found,
            "findings": summary.findings,
            "warnings": source.warnings(),
        }))?;
    } else if !is_piped {
        output::print(&report(&summary, arguments.faults))?;
    } else if !summary.not_judged().is_empty() {
        output::eprint(not_judged(&summary).trim_end());
    }
    if let Some((out, finding)) = out.zip(found).filter(|_| !(is_piped && arguments.json)) {
        out.write(&finding.scenario)?;
        if let Some(path) = arguments.out.as_ref().filter(|_| !is_piped) {
            output::eprint(&format!("wrote {}", path.display()));
        }
    }
    if let Some((record, finding)) = record.zip(found) {
        let scenario = raftlab::scenario::parse(&finding.scenario).map_err(|it| it.to_string())?;
        record.record(&mut raftlab::run::start(scenario))?;
    }
    Ok(found.is_none())
}

fn plan(arguments: &Arguments) -> Result<Ledger, String> {
    let shard = arguments.shard.unwrap_or(Shard::WHOLE);
    if shard.share_of(arguments.runs) == 0 {
        return Err(format!(
            "this shard would make no run: it begins at run {}, and --runs {} counts the runs of \
             all shards together",
            shard.first_run(),
            arguments.runs
        ));
    }
    let names: Vec<String> =
        arguments.ignore.iter().map(|it| name_in(it)).collect::<Result<_, _>>()?;
    let ignore = raftlab::search::ignoring(&names.join(","))
        .map_err(|error| format!("--ignore: {error}"))?;
    Ok(Ledger::new(arguments.runs, shard, Goal { ignore, keep_going: arguments.keep_going }))
}

/// Resolves an `--ignore` value. A scenario file that is not in the gallery is run, and stands for
/// the finding that it ends in.
fn name_in(ignored: &str) -> Result<String, String> {
    if raftlab::search::ignoring(ignored).is_ok() || !Path::new(ignored).is_file() {
        return Ok(ignored.to_owned());
    }
    let search = open(&Source::open(ignored)?, None, Faults::default());
    let name = search.map_err(|problem| format!("--ignore: {problem}"))?.own_finding();
    name.ok_or_else(|| format!("--ignore: {ignored} ends in no violation or panic"))
}

fn open(source: &Source, seed: Option<u64>, faults: Faults) -> Result<Search, String> {
    let mut scenario = source.parse()?;
    scenario.header.seed = seed.unwrap_or(scenario.header.seed);
    raftlab::search::search(scenario, faults).map_err(|problem| match problem {
        Unsearchable::PastLimit(error) => source.point_at(&error),
        Unsearchable::Unable { .. } => format!("--faults: {problem}"),
        Unsearchable::Fails(_) => format!("{}, {problem}", source.name),
    })
}

fn explore(search: &Search, ledger: Ledger, jobs: Option<u64>) -> Summary {
    let bar = output::bar_of_runs(ledger.planned());
    let (ledger, has_changed) = (Mutex::new(ledger), Condvar::new());
    let work = || {
        let mut open = ledger.lock().expect(UNPOISONED);
        while !open.is_done() {
            let Some(task) = open.next_task() else {
                open = has_changed.wait(open).expect(UNPOISONED);
                continue;
            };
            drop(open);
            let done = catch_unwind(AssertUnwindSafe(|| search.perform(task)));
            open = ledger.lock().expect(UNPOISONED);
            has_changed.notify_all();
            // Resume a panic while holding the lock. That poisons it, so no other thread waits for
            // this task for ever.
            open.record(done.unwrap_or_else(|panic| resume_unwind(panic)));
            bar.set_position(open.summary().totals.runs);
            bar.set_message(
                open.shrinking().map(|run| format!("(shrinking run {run})")).unwrap_or_default(),
            );
        }
    };
    threads::on_each(jobs, work);
    bar.finish_and_clear();
    ledger.into_inner().expect(UNPOISONED).summary().clone()
}

fn report(summary: &Summary, faults: Faults) -> String {
    let runs = |count: u64| counted(count as usize, "run", "runs");
    let mut text = format!("{} with the faults {faults} reached:\n", runs(summary.totals.runs));
    for (count, label) in summary.totals.labelled() {
        text += &format!("{:>13}  {label}\n", grouped(count));
    }
    let ignored = summary.ignored.iter().map(|it| format!("{}, in {}", it.name, runs(it.runs)));
    text = text + "\n" + &output::section("Ignored:", ignored) + &not_judged(summary);
    if summary.findings.is_empty() {
        let detail = ": no violation, no panic, and progress after every fault.";
        return text + summary.all_clear() + if summary.is_all_judged() { detail } else { "." };
    }
    text + &summary.findings.iter().map(told).collect::<Vec<_>>().join("\n")
}

fn not_judged(summary: &Summary) -> String {
    output::section("Not judged:", NotJudged::sentences(&summary.not_judged()))
}

fn told(finding: &Finding) -> String {
    let Finding { run, kind, message, ignore, statements_before, scenario, .. } = finding;
    let others = match finding.runs - 1 {
        0 => String::new(),
        others => format!(" and {}", counted(others as usize, "other", "others")),
    };
    let gallery = finding.cause.iter().flat_map(|cause| &cause.gallery);
    let gallery: String =
        gallery.map(|file| format!(" See public/scenarios/library/{file}.raft.")).collect();
    format!(
        "FOUND in run {run}{others}: {kind}\n{message}\n{}{gallery}\n\
         To search past it, add --ignore {ignore}\n\n\
         Shrunk from {statements_before} to {}:\n\n{scenario}",
        raftlab::search::explanation(finding),
        counted(finding.statements, "statement", "statements"),
    )
}
