//! Makes recordings, and opens them as the page and its worker do together.

use raftlab::limits::REPORT_BYTES;
use raftlab::recording::{self, Recording};
use raftlab::report::{File, Report};
use raftlab::run::Run;
use std::error::Error;
use std::rc::Rc;

pub fn record(scenario: &str) -> Result<(), Box<dyn Error>> {
    let mut run = raftlab::run::start(raftlab::scenario::parse(scenario)?);
    recording::record(&mut run).for_each(|lines| print!("{lines}"));
    Ok(())
}

/// Opens the files as a recording and plays it. Returns the number of facts.
pub fn open(paths: &[String]) -> Result<usize, Box<dyn Error>> {
    let recording = Rc::new(Recording::from_bytes(&read(paths)?.to_bytes())?);
    let mut run = Run::of_recording(recording.clone());
    assert_eq!(run.finish().failure, None);
    Ok(recording.len())
}

fn read(paths: &[String]) -> Result<Recording, Box<dyn Error>> {
    let mut files = Vec::new();
    for path in paths {
        files.push(File::read(path, std::fs::File::open(path)?, REPORT_BYTES)?);
    }
    Ok(if recording::is_recording(&files) {
        recording::read(&files, &mut |_| {})?.remove(0)
    } else {
        Report::read(&files, &mut |_| {})?.recording(&files)
    })
}
