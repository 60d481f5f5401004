//! Recordings of any Raft: reading, merging, checking and writing them.

mod command_line;
mod etcd_trace;
mod few_events;
mod merging;
mod reading;
mod round_trip;
mod several_tests;

pub use etcd_trace::traced_election;

use raftlab::recording::{self, Error, Recording};
use raftlab::report::File;
use raftlab::run::Run;
use std::rc::Rc;

/// Writes events from lines such as `10 n1 state term=1 role=leader`. A value that is no JSON is a
/// string, and a line that begins with no number stays as it is.
fn events(script: &str) -> String {
    let line = |line: &str| {
        let words: Vec<&str> = line.split_whitespace().collect();
        let json = |word: &str| serde_json::from_str(word).unwrap_or(serde_json::json!(word));
        let [time, node, event, fields @ ..] = words.as_slice() else { return format!("{line}\n") };
        if time.parse::<f64>().is_err() {
            return format!("{line}\n");
        }
        let fields = fields.iter().map(|field| field.split_once('=').unwrap());
        let fields: String = fields.map(|(key, it)| format!(r#","{key}":{}"#, json(it))).collect();
        format!("{{\"t_us\":{time},\"node\":{},\"event\":\"{event}\"{fields}}}\n", json(node))
    };
    script.trim().lines().map(str::trim).map(line).collect()
}

/// The files are called `f1`, `f2` and so on.
fn read(texts: &[impl AsRef<str>]) -> Result<Vec<Recording>, Error> {
    let file = |(number, text): (u32, &str)| File { name: format!("f{number}"), text: text.into() };
    let files: Vec<File> = (1..).zip(texts.iter().map(AsRef::as_ref)).map(file).collect();
    recording::read(&files, &mut |_| {})
}

/// One run for each test.
fn play_all(texts: &[impl AsRef<str>]) -> Vec<Run> {
    let recordings = read(texts).unwrap_or_else(|error| panic!("{error}: {:?}", error.place));
    recordings.into_iter().map(Rc::new).map(recording::played).collect()
}

fn play(texts: &[impl AsRef<str>]) -> Run {
    let mut runs = play_all(texts);
    assert_eq!(runs.len(), 1, "it should be one test");
    runs.remove(0)
}

fn violated(run: &Run) -> Vec<String> {
    let mut kinds: Vec<_> = run.checkers.violations.iter().map(|it| it.kind.to_string()).collect();
    kinds.sort();
    kinds
}

fn is_judged(run: &Run, kind: &str) -> bool {
    run.checkers.skips.iter().all(|skip| skip.kind.to_string() != kind)
}

/// The elections as `term:leader`, separated by spaces.
fn leaders(run: &Run) -> String {
    let elections = run.trace.elections().into_iter();
    let each = elections.map(|(term, node)| format!("{term}:{}", run.trace.name(node)));
    each.collect::<Vec<_>>().join(" ")
}

fn notes(run: &Run) -> String {
    run.trace.recording.as_ref().unwrap().notes.join("\n")
}
