//! `raftlab diagnose`.

use super::destination::Destination;
use super::output::{self, section};
use super::report::{noted, open, place, place_json};
use super::{Verdict, fix, input};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use raftlab::report::{
    self, Cause, Certainty, Corrections, Deployment, Diagnosis, File, Names, Origin,
};
use serde_json::json;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// Logs, configuration and terminal output, in any mix: files, gzip files and folders; - for
    /// standard input
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Also print the steps of each fix's alternatives
    #[arg(long)]
    alternatives: bool,
    /// Print a reply to share, with names and addresses replaced
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    /// Keep the report's own names and addresses in that reply
    #[arg(long, requires = "markdown")]
    keep_names: bool,
    /// Where the page is served, for the reply's links
    #[arg(long, value_name = "URL", default_value = input::USUAL_BASE)]
    base: String,
    /// Write the reproduction of the first cause to this file; - prints it and nothing else
    #[arg(long, value_name = "OUT")]
    scenario: Option<PathBuf>,
    /// Write that reproduction followed by its fix to this file, or print it with -
    #[arg(long, value_name = "OUT")]
    fix_scenario: Option<PathBuf>,
    /// etcd's version, where the report lacks it or was misread
    #[arg(long, value_name = "VERSION")]
    etcd: Option<String>,
    /// The number of voting members, likewise
    #[arg(long, value_name = "N")]
    members: Option<usize>,
    /// How etcd is run, likewise. A fix has the commands of that deployment
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = deployments())]
    deployment: Option<Deployment>,
}

fn deployments() -> impl TypedValueParser<Value = Deployment> {
    PossibleValuesParser::new(Deployment::ALL.map(|(_, word, _)| word)).try_map(|given| {
        let mut all = Deployment::ALL.into_iter();
        let named = all.find(|(_, word, _)| word.eq_ignore_ascii_case(&given));
        named.map(|(deployment, ..)| deployment).ok_or("there is no such deployment")
    })
}

pub fn main(arguments: &Arguments) -> Verdict {
    let destinations = destinations(arguments)?;
    let (files, report) = open(&arguments.files)?;
    let corrections = Corrections {
        version: arguments.etcd.clone(),
        members: arguments.members,
        deployment: arguments.deployment,
    };
    let diagnose =
        |names| report.diagnose(&corrections, names).map_err(|refusal| refusal.to_string());
    let hides_names = arguments.markdown && !arguments.keep_names;
    let diagnosis = diagnose(if hides_names { Names::Replaced } else { Names::Own })?;

    // The result is printed first, so that a file that cannot be written loses nothing.
    if arguments.json {
        output::print_json(&as_json(&files, &diagnosis))?;
    } else if arguments.markdown {
        output::print(&diagnosis.markdown(input::without_fragment(&arguments.base)))?;
    } else if !destinations.iter().flatten().any(Destination::is_stdout) {
        output::print(&as_text(&files, &diagnosis, arguments.alternatives))?;
    }
    if destinations.iter().any(Option::is_some) {
        // Only the Markdown reply is meant to be shared. A scenario keeps the report's own names.
        let diagnosis = if hides_names { diagnose(Names::Own)? } else { diagnosis };
        write_scenarios(diagnosis.causes.first(), &destinations)?;
    }
    Ok(true)
}

/// Where to write the reproduction, and where to write the scenario with the fix.
type Destinations = [Option<Destination>; 2];

fn destinations(arguments: &Arguments) -> Result<Destinations, String> {
    let checked = |path: &Option<PathBuf>| {
        path.as_deref().map(|path| Destination::new(path, &arguments.files)).transpose()
    };
    let destinations = [checked(&arguments.scenario)?, checked(&arguments.fix_scenario)?];
    if matches!(&destinations, [Some(first), Some(second)] if first.collides_with(second)) {
        return Err("--scenario and --fix-scenario name the same place. Give each its own".into());
    }
    if (arguments.json || arguments.markdown)
        && destinations.iter().flatten().any(Destination::is_stdout)
    {
        return Err("- prints a scenario alone, so it cannot go with --json or --markdown".into());
    }
    Ok(destinations)
}

fn write_scenarios(cause: Option<&Cause>, destinations: &Destinations) -> Result<(), String> {
    let Some(cause) = cause else {
        output::eprint("note: no cause was found, so no scenario is written.");
        return Ok(());
    };
    if cause.reproduction.scenario.is_empty() {
        output::eprint("note: this cause cannot be simulated, so no scenario is written.");
        return Ok(());
    }
    let scenarios = [&cause.reproduction.scenario, &cause.fix.scenario];
    for (destination, scenario) in destinations.iter().zip(scenarios) {
        if let Some(destination) = destination {
            destination.write(scenario)?;
        }
    }
    Ok(())
}

fn as_json(files: &[File], diagnosis: &Diagnosis) -> serde_json::Value {
    let at = |origin: Origin, key: &str, text: &str| {
        let mut place = place_json(files, origin);
        place[key] = text.into();
        place
    };
    let notes = |notes: &[report::Note]| {
        notes
            .iter()
            .filter_map(|note| Some(at(note.origin?, "text", &note.text)))
            .collect::<Vec<_>>()
    };
    let causes = diagnosis.causes.iter().map(|cause| {
        let evidence = cause.evidence.iter();
        let evidence = evidence.map(|line| at(line.origin, "mark", &line.mark.to_string()));
        let echoes = cause.reproduction.echoes.iter();
        let echoes = echoes.map(|echo| at(echo.origin, "simulated", &echo.text));
        json!({
            "id": cause.id,
            "certainty": cause.certainty,
            "title": cause.title,
            "explanation": cause.explanation,
            "risk": cause.risk,
            "settle": cause.settle,
            "evidence": evidence.collect::<Vec<_>>(),
            "reproduced": cause.reproduction.reproduced(),
            "echoes": echoes.collect::<Vec<_>>(),
            "assumed": cause.reproduction.assumed,
            "fix": fix::as_json(&cause.fix),
            "alternatives": cause.alternatives.iter().map(fix::as_json).collect::<Vec<_>>(),
        })
    });
    let errors = diagnosis.errors.iter().map(|quote| at(quote.origin, "text", &quote.text));
    json!({
        "system": diagnosis.understood.system,
        "deployment": diagnosis.understood.deployment,
        "version": diagnosis.understood.version,
        "members": diagnosis.understood.members,
        "causes": causes.collect::<Vec<_>>(),
        "warnings": notes(&diagnosis.warnings),
        "harmless": notes(&diagnosis.harmless),
        "unrelated": notes(&diagnosis.unrelated),
        "errors": errors.collect::<Vec<_>>(),
        "paste_next": diagnosis.paste_next,
    })
}

fn as_text(files: &[File], diagnosis: &Diagnosis, with_alternatives: bool) -> String {
    let mut text = section("Warning:", noted(files, &diagnosis.warnings));
    text.extend(
        diagnosis
            .causes
            .iter()
            .map(|cause| cause_as_text(files, cause) + &fix::as_text(cause, with_alternatives)),
    );
    if let Some((heading, advice)) = diagnosis.no_cause() {
        text += &format!("{heading}.\n{advice}\n\n");
    }
    text += &section("Other trouble:", noted(files, &diagnosis.unrelated));
    text += &section(
        "Lines that look like errors:",
        diagnosis
            .errors
            .iter()
            .map(|quote| format!("{}  {}", place(files, quote.origin), quote.text)),
    );
    text += &section("Harmless:", noted(files, &diagnosis.harmless));
    text += &section("Paste next:", &diagnosis.paste_next);
    let read = &diagnosis.understood;
    text += &section(
        "Read from the report (--etcd, --members and --deployment correct it):",
        noted(files, &read.facts),
    );
    text + &format!(
        "Lines: {}, of which not understood: {}.",
        read.lines, read.lines_not_understood
    )
}

fn cause_as_text(files: &[File], cause: &Cause) -> String {
    let certainty =
        if cause.certainty == Certainty::Shown { "shown by the report" } else { "possible" };
    let evidence = cause.evidence.iter().map(|evidence| {
        let line = report::lines(&files[evidence.origin.file as usize].text)
            .nth(evidence.origin.line as usize - 1);
        format!(
            "[{}] {}  {}",
            evidence.mark,
            place(files, evidence.origin),
            report::displayed(line.unwrap_or("").trim(), 240)
        )
    });
    let reproduction = &cause.reproduction;
    let echoes = reproduction
        .echoes
        .iter()
        .map(|echo| format!("{}: {} (as in {})", echo.host, echo.text, place(files, echo.origin)));
    let assumed = reproduction.assumed.iter().map(|assumed| format!("Assumed: {assumed}"));
    let trial = section(&format!("{}:", reproduction.verdict()), echoes.chain(assumed));
    [
        format!(
            "== {} ({}, {certainty})\n\n{} {}\n\n",
            cause.title, cause.id, cause.explanation, cause.risk
        ),
        section("Evidence:", evidence),
        section("To settle it:", &cause.settle),
        if trial.is_empty() { format!("{}.\n\n", reproduction.verdict()) } else { trial },
    ]
    .concat()
}
