//! Recordings, reports, and the logs of etcd and of other systems.

use super::{Mutator, fuzz, mutator_of};
use crate::support::scenarios_in;
use crate::{recordings, report};
use raftlab::recording::{self, Recording};
use raftlab::report::{Corrections, File, Names, Report, continuation_at};
use raftlab::scenario::{Time, words};
use std::rc::Rc;

/// Ends each file of a case but the last.
const FILE_END: &str = "\u{c}\n";
const RECORDED_LINES: usize = 300;

fn joined(files: Vec<File>) -> String {
    Vec::from_iter(files.into_iter().map(|file| file.text)).join(FILE_END)
}

fn files(case: &str) -> Vec<File> {
    let file = |(number, text): (u32, &str)| File { name: format!("f{number}"), text: text.into() };
    (1..).zip(case.split(FILE_END)).map(file).collect()
}

fn plays_and_continues(recording: Recording) {
    let recording = Rc::new(recording);
    let end = recording::played(recording.clone()).now();
    if let Ok(continued) = continuation_at(recording, Time(end.0 / 2)) {
        crate::support::parsed(&continued.scenario);
    }
}

fn assert_has_line(files: &[File], file: usize, line: u32) {
    let lines = raftlab::report::lines(&files[file].text).count();
    assert!((1..=lines).contains(&(line as usize)), "line {line} of {lines}");
}

#[test]
fn no_recording_breaks_the_reader_or_the_checkers() {
    let recorded = |(_, text): (_, String)| {
        let mut run = raftlab::run::start(crate::support::parsed(&text));
        let whole: String = recording::record(&mut run).collect();
        String::from_iter(whole.split_inclusive('\n').take(RECORDED_LINES))
    };
    let mut texts =
        Vec::from_iter(scenarios_in("public/scenarios/library").into_iter().map(recorded));
    texts.push(include_str!("../../../public/recordings/lost-write.jsonl").to_owned());
    texts.push(recordings::traced_election());
    let make = |mutator: &mut Mutator| {
        let text = mutator.variant(4, |_| true);
        if mutator.below(2) == 0 {
            return text;
        }
        // As if one node had a file of its own.
        let (own, others): (String, String) =
            text.split_inclusive('\n').partition(|line| line.contains(r#""node":"n1""#));
        [own, others].join(FILE_END)
    };
    fuzz(mutator_of(texts, |_| true), 400, make, |case| {
        let files = files(case);
        match recording::read(&files, &mut |_| {}) {
            Ok(recordings) => recordings.into_iter().for_each(plays_and_continues),
            Err(error) => {
                if let Some(place) = error.place {
                    let file = files.iter().find(|file| file.name == place.file).unwrap();
                    // Here a lone carriage return ends a line, which it need not do in a report.
                    let lines = 1..=words::lines(&file.text).count();
                    assert!(lines.contains(&(place.line as usize)), "line {}", place.line);
                }
                return false;
            }
        }
        true
    });
}

#[test]
fn no_log_breaks_the_timeline() {
    let subfolders = |parent: &'static str| {
        let entries = std::fs::read_dir(format!("tests/report/{parent}")).unwrap();
        entries.map(move |entry| format!("{parent}/{}", entry.unwrap().file_name().display()))
    };
    let mut folders =
        Vec::from_iter(["logs", "outages", "systems"].into_iter().flat_map(subfolders));
    folders.sort();
    let real = folders.iter().map(|folder| report::files_in(folder, ".log"));
    let texts = real.chain(report::invented_logs()).map(joined).collect();
    let make = |mutator: &mut Mutator| {
        let text = mutator.variant(40, |_| true);
        // People paste a part of a log, cut anywhere.
        let from = text.floor_char_boundary(mutator.below(text.len()) * mutator.below(2));
        let to = text.floor_char_boundary(from.saturating_add(1 << (6 + mutator.below(24))));
        text[from..to].to_owned()
    };
    fuzz(mutator_of(texts, |_| true), 80, make, |case| {
        let files = files(case);
        let Ok(report) = Report::read(&files, &mut |_| {}) else { return false };
        let timeline = report.timeline();
        for origin in timeline.moments.iter().map(|moment| moment.origin) {
            assert_has_line(&files, origin.file as usize, origin.line);
        }
        for spell in &timeline.spells {
            assert!(spell.from_ms <= spell.to_ms, "{}", timeline.describe(spell));
            timeline.clock(spell.to_ms);
        }
        plays_and_continues(report.recording(&files));
        !timeline.moments.is_empty()
    });
}

/// A report counts as taken if it gets a cause.
#[test]
fn no_report_breaks_the_diagnosis() {
    let texts = report::all_pastes().into_iter().map(|file| file.text).collect();
    let make = |mutator: &mut Mutator| {
        let pastes = (0..=mutator.below(3) / 2).map(|_| mutator.text()).collect::<Vec<_>>();
        let separator = *mutator.any(&["", FILE_END]);
        mutator.changed(pastes.join(separator), 12, |_| true)
    };
    fuzz(mutator_of(texts, |_| true), 150, make, |case| {
        let files = files(case);
        let Ok(report) = Report::read(&files, &mut |_| {}) else { return false };
        let names = if case.len() % 2 == 0 { Names::Own } else { Names::Replaced };
        let diagnosis = report.diagnose(&Corrections::default(), names).unwrap();
        let moments = report.timeline().moments.into_iter().map(|moment| moment.origin);
        for origin in diagnosis.cited().into_iter().chain(moments) {
            assert_has_line(&files, origin.file as usize, origin.line);
        }
        for cause in diagnosis.causes.iter().filter(|cause| !cause.fix.scenario.is_empty()) {
            crate::support::parsed(&cause.fix.scenario);
        }
        diagnosis.markdown("");
        !diagnosis.causes.is_empty()
    });
}
