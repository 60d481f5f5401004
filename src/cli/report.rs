//! Opens the files of a report, and names places in them, for `diagnose` and `timeline`.

use super::{input, output};
use raftlab::limits::REPORT_BYTES;
use raftlab::report::{self, File, Note, Origin, Report};
use raftlab::scenario::decode;
use serde_json::json;
use std::io::IsTerminal;
use std::path::PathBuf;

/// Reads a report's files, with progress on a terminal.
pub fn open(paths: &[PathBuf]) -> Result<(Vec<File>, Report), String> {
    let (mut files, mut total) = (Vec::new(), 0);
    for path in paths {
        let bytes = input::read(path, REPORT_BYTES - total)?;
        total += bytes.len();
        report::check_size(paths.len(), total as u64).map_err(|refusal| refusal.to_string())?;
        files.push(File { name: path.display().to_string(), text: decode(&bytes).into_owned() });
    }
    let is_watched = total > 10 << 20 && std::io::stderr().is_terminal();
    let report = Report::read(&files, &mut |done| {
        if is_watched {
            output::show_progress(&format!("reading: {} of {} MB", done >> 20, total >> 20));
        }
    });
    if is_watched {
        output::show_progress("");
    }
    Ok((files, report.map_err(|refusal| refusal.to_string())?))
}

pub fn place(files: &[File], origin: Origin) -> String {
    format!("{}:{}", files[origin.file as usize].name, origin.line)
}

pub fn place_json(files: &[File], origin: Origin) -> serde_json::Value {
    json!({ "file": files[origin.file as usize].name, "line": origin.line })
}

pub fn noted(files: &[File], notes: &[Note]) -> Vec<String> {
    let line = |note: &Note| {
        note.origin
            .map_or(note.text.clone(), |origin| format!("{} ({})", note.text, place(files, origin)))
    };
    notes.iter().map(line).collect()
}
