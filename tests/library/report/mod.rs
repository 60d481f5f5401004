//! Diagnosis and the timeline, from pastes to tried fixes.

mod causes;
mod command_line;
mod continuation;
mod deployments;
mod guards;
mod membership;
mod other_logs;
mod outages;
mod pasting;
mod playing;
mod reading;
mod rules;
mod sharing;
mod staged;
mod storage;
mod surroundings;
mod systems;
mod terminal;
mod timeline;
mod trials;
mod values;

pub use other_logs::invented_logs;

use raftlab::report::{Certainty, Corrections, Diagnosis, File, Names, Report};
use std::path::Path;

/// The files with this ending in a folder of `tests/report`, sorted by name.
pub fn files_in(folder: &str, ending: &str) -> Vec<File> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/report").join(folder);
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let file = |path: std::path::PathBuf| File {
        name: path.file_name().unwrap().to_str().unwrap().to_owned(),
        text: std::fs::read_to_string(path).unwrap(),
    };
    let mut files: Vec<File> = paths.map(file).filter(|file| file.name.ends_with(ending)).collect();
    files.sort_by(|a, b| a.name.cmp(&b.name));
    assert!(!files.is_empty());
    files
}

pub fn all_pastes() -> Vec<File> {
    [files_in("pastes", ".txt"), files_in("varied", ".txt")].concat()
}

fn paste(name: &str) -> String {
    all_pastes().into_iter().find(|file| file.name == format!("{name}.txt")).unwrap().text
}

fn read(files: &[File]) -> Report {
    Report::read(files, &mut |_| {}).unwrap()
}

fn read_text(text: &str) -> Report {
    read(&[File { name: "paste".into(), text: text.into() }])
}

fn diagnose(text: &str) -> Diagnosis {
    read_text(text).diagnose(&Corrections::default(), Names::Own).unwrap()
}

/// Each cause's label, such as `quorum-lost.shown`, best first.
fn labels(diagnosis: &Diagnosis) -> Vec<String> {
    let word = |certainty| if certainty == Certainty::Shown { "shown" } else { "possible" };
    diagnosis.causes.iter().map(|cause| format!("{}.{}", cause.id, word(cause.certainty))).collect()
}
