//! `raftlab check`.

use super::output::{self, section};
use super::{Verdict, input, report};
use raftlab::NotJudged;
use raftlab::check::Violation;
use raftlab::recording::{self, Recording, Source};
use raftlab::report::{File, Refusal, Unreadable};
use raftlab::run::Run;
use raftlab::scenario::{Keyword, ViolationKind};
use raftlab::story::Topic;
use raftlab::trace::{counted, listed};
use serde::Serialize;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::rc::Rc;

const SHOWN_TERMS: usize = 12;
const WATCHED_BYTES: usize = 10 << 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// A test's output or one file for each node, also as folders or gzipped; - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// The result of checking one test, or all tests together.
#[derive(Default, Serialize)]
struct Checked {
    ok: bool,
    tests: usize,
    terms: Vec<Term>,
    violations: Vec<Violated>,
    not_judged: Vec<NotJudged>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct Term {
    term: u32,
    leader: String,
    /// The test's number, counted from 1. It is given only if there are several tests.
    #[serde(skip_serializing_if = "Option::is_none")]
    test: Option<usize>,
}

#[derive(Serialize)]
struct Violated {
    kind: String,
    time_ms: u64,
    message: String,
    /// Kept so that the JSON matches that of `run`, where a scenario can expect a violation.
    expected: bool,
    file: Option<String>,
    line: Option<u32>,
    evidence: Vec<Quote>,
    #[serde(skip_serializing_if = "Option::is_none")]
    test: Option<usize>,
    #[serde(skip)]
    rule: String,
}

#[derive(Serialize)]
struct Quote {
    file: String,
    line: u32,
    text: String,
}

pub fn main(arguments: &Arguments) -> Verdict {
    let files = open(&arguments.files)?;
    let total: usize = files.iter().map(|file| file.text.len()).sum();
    let is_watched = total > WATCHED_BYTES && std::io::stderr().is_terminal();
    let show = |text: &str| {
        if is_watched {
            output::show_progress(text);
        }
    };
    let read = recording::read(&files, &mut |done| {
        show(&format!("reading: {} of {} MB", done >> 20, total >> 20));
    });
    drop(files);
    show("checking");
    let tests = read.map(|recordings| {
        let has_several = recordings.len() > 1;
        let check = |(number, recording)| check(recording, has_several.then_some(number));
        (1..).zip(recordings).map(check).collect::<Vec<_>>()
    });
    show("");
    let tests = tests.map_err(|error| match &error.place {
        Some(place) => format!("{error}\n  {}", place.text),
        None => error.to_string(),
    })?;

    let told: Vec<String> = tests.iter().map(as_text).collect();
    let all = together(tests);
    if arguments.json {
        output::print_json(&all)?;
    } else {
        output::print(&(told.concat() + &verdict(&all)))?;
    }
    Ok(all.ok)
}

fn open(paths: &[PathBuf]) -> Result<Vec<File>, String> {
    let explain = |error: Unreadable| match error {
        Unreadable::Refused(Refusal::TooLarge) => recording::Error::too_large().to_string(),
        error => error.to_string(),
    };
    let mut files = report::gather(paths, explain)?;
    for file in files.iter_mut().filter(|file| input::is_dash(Path::new(&file.name))) {
        file.name = "standard input".to_owned();
    }
    Ok(files)
}

fn check(recording: Recording, test: Option<usize>) -> Checked {
    let recording = Rc::new(recording);
    let run = recording::played(recording.clone());
    let mut elections = run.trace.elections();
    elections.sort_by_key(|(term, _)| *term);
    let term = |(term, node)| Term { term, leader: run.trace.name(node).to_owned(), test };
    Checked {
        ok: run.checkers.violations.is_empty(),
        tests: 1,
        terms: elections.into_iter().map(term).collect(),
        violations: run.checkers.violations.iter().map(|it| violated(&run, it, test)).collect(),
        not_judged: run.checkers.skips.iter().map(NotJudged::of).collect(),
        warnings: recording.notes.clone(),
    }
}

fn violated(run: &Run, violation: &Violation, test: Option<usize>) -> Violated {
    let quote = |Source { file, line, text }| Quote { file: file.into(), line, text: text.into() };
    let evidence: Vec<Quote> = recording::evidence(run, violation).into_iter().map(quote).collect();
    let told = run.story.lines.iter().find(|line| {
        line.topic == Topic::Violation && line.text.ends_with(&violation.breach.message)
    });
    Violated {
        kind: violation.kind.to_string(),
        time_ms: violation.time.millis(),
        message: violation.breach.message.clone(),
        expected: false,
        file: evidence.last().map(|quote| quote.file.clone()),
        line: evidence.last().map(|quote| quote.line),
        evidence,
        test,
        rule: told.map(|line| line.why.clone()).unwrap_or_default(),
    }
}

fn together(tests: Vec<Checked>) -> Checked {
    let mut all = Checked { ok: true, tests: tests.len(), ..Checked::default() };
    let mut seen = std::collections::HashSet::new();
    for test in tests {
        all.ok &= test.ok;
        all.terms.extend(test.terms);
        all.violations.extend(test.violations);
        let skips = test.not_judged.into_iter();
        all.not_judged.extend(skips.filter(|it| seen.insert(format!("{} {}", it.kind, it.reason))));
        all.warnings.extend(test.warnings.into_iter().filter(|it| seen.insert(it.clone())));
    }
    all
}

fn as_text(test: &Checked) -> String {
    let led = |Term { term, leader, .. }: &Term| format!("term {term}: node {leader}");
    let mut leaders: Vec<String> = test.terms.iter().take(SHOWN_TERMS).map(led).collect();
    match test.terms.len() {
        0 => leaders.push("no node says that it leads".to_owned()),
        count if count > SHOWN_TERMS => {
            leaders.push(format!("and {} more, which --json lists", count - SHOWN_TERMS));
        }
        _ => {}
    }
    let mut text = section("Notes:", &test.warnings) + &section("Leaders:", leaders);
    for violation in &test.violations {
        let Violated { kind, time_ms, message, rule, evidence, .. } = violation;
        let time = raftlab::scenario::Time::from_millis(*time_ms).clock();
        let quotes = evidence.iter().map(|it| format!("  {}:{}  {}", it.file, it.line, it.text));
        let lines = [message.clone(), rule.clone(), "These lines show it:".to_owned()];
        let heading = format!("VIOLATED: {kind}, at {time} s");
        text += &section(&heading, lines.into_iter().chain(quotes));
    }
    text
}

/// The end of the output. Its last line says so if a pass is incomplete, so that nobody reads "ok"
/// without that caveat.
fn verdict(all: &Checked) -> String {
    let text = section("Not judged:", NotJudged::sentences(&all.not_judged));
    let tests = if all.tests > 1 { format!(" in {} tests", all.tests) } else { String::new() };
    if !all.ok {
        let count = counted(all.violations.len(), "violation", "violations");
        return format!(
            "{text}To watch it, run `raftlab serve` and drop the same files on the page. It stops \
             at the violation.\n\nFAILED: {count}{tests}"
        );
    }
    let kinds = ViolationKind::ALL.iter().map(|kind| kind.word());
    let judged: Vec<&str> =
        kinds.filter(|kind| all.not_judged.iter().all(|skip| skip.kind != *kind)).collect();
    match (judged.is_empty(), all.not_judged.is_empty()) {
        (true, _) => format!("{text}No violation was found{tests}, but nothing was fully judged."),
        (_, true) => format!("ok: no violation{tests}, and all was judged"),
        _ => format!("{text}ok: {} held{tests}; not all was judged", listed(judged)),
    }
}
