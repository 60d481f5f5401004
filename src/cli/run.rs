//! `raftlab run`.

use super::destination::Destination;
use super::input::Source;
use super::{Verdict, output};
use raftlab::run::Run;
use raftlab::scenario::Time;
use raftlab::story::Topic;
use raftlab::trace::counted;
use raftlab::{Failure, NotJudged, Outcome};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A .raft file, a share link, or - for standard input
    file: PathBuf,
    /// Use this seed in place of the scenario's
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Give a setting this value, as `measure --vary` does. May be given more than once
    #[arg(long, value_name = "SETTING=VALUE")]
    set: Vec<String>,
    /// Print one JSON object in place of the story
    #[arg(long)]
    json: bool,
    /// Tell every vote and rejection too, and give each line's reason
    #[arg(long, conflicts_with = "json")]
    why: bool,
    /// Print each node's own log in place of the story
    #[arg(long, conflicts_with_all = ["json", "why"])]
    logs: bool,
    /// Print each command and what it printed, in place of the story
    #[arg(long, conflicts_with_all = ["json", "why", "logs"])]
    terminal: bool,
    /// Also write the run as a recording, which `check` and the page read; - prints it and nothing else
    #[arg(long, value_name = "OUT")]
    record: Option<PathBuf>,
}

pub fn main(arguments: &Arguments) -> Verdict {
    let record = arguments.record.as_ref();
    let record =
        record.map(|out| Destination::for_recording(out, &[&arguments.file])).transpose()?;
    let is_piped = record.as_ref().is_some_and(Destination::is_stdout);
    if is_piped && (arguments.json || arguments.why || arguments.logs || arguments.terminal) {
        return Err("--record - takes standard output for itself. Give it a file's name".to_owned());
    }
    let source = Source::open(&arguments.file)?;
    let mut scenario = super::measure::parse_with(&source, &arguments.set)?;
    scenario.header.seed = arguments.seed.unwrap_or(scenario.header.seed);
    let mut run = raftlab::run::start(scenario);
    if let Some(record) = record {
        record.record(&mut run)?;
    }
    let mut outcome = Outcome::of(&mut run).map_err(|error| source.point_at(&error))?;

    if let Some(digest) = source.digest.as_ref().filter(|digest| {
        arguments.seed.is_none() && arguments.set.is_empty() && **digest != outcome.digest
    }) {
        output::eprint(&format!(
            "warning: the link was made from a different run: its digest is {digest}, and this \
             run's is {}.",
            outcome.digest
        ));
    }
    if arguments.json {
        outcome.warnings = source.warnings();
        output::print_json(&outcome)?;
    } else if !is_piped {
        let body = if arguments.logs {
            logs(&run)
        } else if arguments.terminal {
            terminal(&run)
        } else {
            telling(&run, arguments.why)
        };
        output::print(&[heading(&run), body, summary(&run, &outcome)].join("\n"))?;
    }
    if let Some(Failure { line, message, .. }) = &outcome.failure {
        output::eprint(&format!("failed: {}, line {line}: {message}", source.name));
    }
    Ok(outcome.ok)
}

fn heading(run: &Run) -> String {
    let header = &run.scenario.header;
    let title = header.title.as_ref().map(|title| format!("{title}\n")).unwrap_or_default();
    let settings = header.settings();
    let mistake = settings.mistakes().map(|it| format!(", with the deliberate mistake {it}"));
    let model = raftlab::etcd::version_of(&settings)
        .map(|version| format!("A model of etcd {version} on "));
    let model = model.unwrap_or_default();
    format!(
        "{title}{model}{}, seed {}{}\n",
        raftlab::run::raft_name(&settings),
        header.seed,
        mistake.unwrap_or_default()
    )
}

fn telling(run: &Run, with_reasons: bool) -> String {
    let mut text = String::new();
    for line in run.story.lines.iter().filter(|line| with_reasons || !line.topic.is_detail()) {
        let mark = match line.topic {
            Topic::Caption => ">",
            Topic::Violation => "!",
            _ => " ",
        };
        text += &format!("{:>9} {mark} {}\n", line.time.clock(), line.text);
        if with_reasons && !line.why.is_empty() {
            text += &format!("{:14}{}\n", "", line.why);
        }
    }
    if run.story.is_abridged() {
        text += "The run is so long that the later part of its story is abridged.\n";
    }
    text
}

fn logs(run: &Run) -> String {
    let lines = run.trace.log_lines.iter();
    lines
        .map(|line| {
            format!("{:>9} {} | {}\n", line.time.clock(), run.trace.name(line.node), line.text)
        })
        .collect()
}

fn terminal(run: &Run) -> String {
    let mut text = String::new();
    for command in &run.trace.commands {
        text += &format!(
            "{}$ {}\n",
            run.trace.name(command.host),
            command.line().replace('\n', "\n> ")
        );
        if let Some(ending) = &command.ending {
            text.extend(ending.output.lines().map(|line| format!("{line}\n")));
            text += &format!("(exit {})\n", ending.code);
        }
    }
    text
}

fn summary(run: &Run, outcome: &Outcome) -> String {
    let width =
        outcome.nodes.iter().map(|node| node.name.chars().count()).max().unwrap_or(0).max(4);
    let mut text = format!("{}\n\n", run.status());
    text += &format!(
        "{:width$}  {:13}  {:>5}  {:>7}  {:>10}\n",
        "node", "state", "term", "commit", "last index"
    );
    let learners = run.trace.state.config.learners;
    let learners: Vec<&str> = learners.iter().map(|node| run.trace.name(node)).collect();
    for (node, state) in outcome.nodes.iter().zip(&run.trace.state.nodes) {
        let word = if state.status != raftlab::trace::ProcessStatus::Up {
            state.status.word()
        } else if node.role == "follower" && learners.contains(&node.name.as_str()) {
            "learner"
        } else {
            &node.role
        };
        text += &format!(
            "{:width$}  {word:13}  {:>5}  {:>7}  {:>10}\n",
            node.name, node.term, node.commit, node.last_index
        );
    }
    text + "\n" + &output::section("Measured:", measured(run)) + &verdict(outcome)
}

/// A line of results for each name that a `measure` statement uses.
fn measured(run: &Run) -> impl Iterator<Item = String> {
    run.scenario.measure_names().into_iter().filter_map(|name| {
        let all = || run.measurements.iter().filter(move |it| it.name == name);
        let (count, finished) = (all().count(), || all().filter_map(|it| it.took));
        let Some((min, max)) = finished().min().zip(finished().max()) else {
            let times = if count > 1 { format!(" all {count} times") } else { String::new() };
            return (count > 0).then(|| format!("{name}: unfinished{times}"));
        };
        Some(match (count, count - finished().count()) {
            (1, _) => format!("{name}: {min}"),
            (_, 0) => format!("{name}: {count} times, from {min} to {max}"),
            (_, left) => {
                format!("{name}: {count} times, {left} unfinished, the rest from {min} to {max}")
            }
        })
    })
}

/// The end of the output. Its last line says whether the run passed, with any caveats, so that
/// nobody reads "ok" without them.
fn verdict(outcome: &Outcome) -> String {
    let violations = |expected: bool| {
        let those = outcome.violations.iter().filter(move |it| it.expected == expected);
        those.map(|it| format!("{} at {} s: {}", it.kind, clock(it.time_ms), it.message))
    };
    let mut text = output::section("Violated, as the scenario expects:", violations(true));
    text += &output::section("Violated, and not expected:", violations(false));
    text += &output::section("Not judged:", NotJudged::sentences(&outcome.not_judged));

    let word = if outcome.ok { "ok" } else { "FAILED" };
    text += &format!("{word} after {} s and {} messages", clock(outcome.time_ms), outcome.messages);
    let unexpected = violations(false).count();
    if outcome.ok && unexpected > 0 {
        text += &format!(", with {} not expected", counted(unexpected, "violation", "violations"));
    }
    if !outcome.not_judged.is_empty() {
        text += "; not all was judged";
    }
    text + &format!("; digest {}", outcome.digest)
}

fn clock(millis: u64) -> String {
    Time::from_millis(millis).clock()
}
