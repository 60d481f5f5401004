//! `raftlab run`.

use super::input::Source;
use super::{Verdict, output};
use raftlab::Outcome;
use raftlab::run::Run;
use raftlab::story::{self, Topic};

#[derive(clap::Args)]
pub struct Arguments {
    /// A .raft file, a share link, or - for standard input
    file: String,
    /// Use this seed in place of the scenario's
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Print one JSON object in place of the story
    #[arg(long)]
    json: bool,
    /// Tell every vote and rejection too, and give each line's reason
    #[arg(long, conflicts_with = "json")]
    why: bool,
    /// Print each node's own log in place of the story
    #[arg(long, conflicts_with_all = ["json", "why"])]
    logs: bool,
    /// Print what each etcdctl printed, in place of the story
    #[arg(long, conflicts_with_all = ["json", "why", "logs"])]
    terminal: bool,
}

pub fn main(arguments: &Arguments) -> Verdict {
    let source = Source::open(&arguments.file)?;
    let mut scenario = source.parse()?;
    scenario.header.seed = arguments.seed.unwrap_or(scenario.header.seed);
    let mut run = Run::new(scenario);
    let outcome = Outcome::of(&mut run).map_err(|error| source.point_at(&error))?;

    if let Some(digest) =
        source.digest.filter(|digest| arguments.seed.is_none() && *digest != outcome.digest)
    {
        let digest = output::harmless(&digest);
        eprintln!(
            "warning: the link was made from a different run: its digest is {digest}, and this run's is {}.",
            outcome.digest
        );
    }
    if run.checkers.is_undecided() {
        eprintln!(
            "warning: so many writes share a value that linearizability was left undecided. Give them different values."
        );
    }
    if arguments.json {
        output::print_json(&outcome)?;
    } else {
        let body = if arguments.logs {
            logs(&run)
        } else if arguments.terminal {
            terminal(&run)
        } else {
            telling(&run, arguments.why)
        };
        output::print(&[heading(&run), body, summary(&run, &outcome)].join("\n"))?;
    }
    if let Some(failure) = &outcome.failure {
        eprintln!(
            "{}",
            output::harmless(&format!(
                "failed: {}, line {}: {}",
                source.name, failure.line, failure.message
            ))
        );
    }
    Ok(outcome.ok)
}

fn heading(run: &Run) -> String {
    let header = &run.scenario.header;
    let title = header.title.as_ref().map(|title| format!("{title}\n")).unwrap_or_default();
    let mistake =
        header.settings().mistake.map(|mistake| format!(", with the deliberate mistake {mistake}"));
    let model =
        header.settings().etcd_version().map(|version| format!("A model of etcd {version} on "));
    let model = model.unwrap_or_default();
    format!(
        "{title}{model}{}, seed {}{}\n",
        story::LIBRARY,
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
        text += &format!("{}$ {}\n", run.trace.name(command.host), command.line());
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
    for (node, state) in outcome.nodes.iter().zip(&run.trace.state.nodes) {
        let word = if state.status == raftlab::trace::Status::Up {
            &node.role
        } else {
            state.status.word()
        };
        text += &format!(
            "{:width$}  {word:13}  {:>5}  {:>7}  {:>10}\n",
            node.name, node.term, node.commit, node.last_index
        );
    }
    let verdict = if outcome.ok { "ok" } else { "FAILED" };
    text + &format!(
        "\n{verdict} after {} s and {} messages; digest {}",
        run.now().clock(),
        outcome.messages,
        outcome.digest
    )
}
