//! Finds the scenario files that the command line's paths stand for.

use crate::cli::input::{self, is_hidden};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// A path that should have led to a scenario, and does not.
pub struct BadInput {
    pub path: PathBuf,
    /// The error message, which includes the path.
    pub message: String,
}

impl BadInput {
    pub fn new(path: PathBuf, message: String) -> BadInput {
        // The error for a bad share link does not name the file that holds it, so add the name.
        let name = path.display().to_string();
        let is_named = message.contains(&name) || input::is_dash(&path);
        BadInput { path, message: if is_named { message } else { format!("{name}: {message}") } }
    }

    /// The message without the lines that point at the mistake.
    pub fn headline(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }
}

/// Lists the scenario files in the order of the arguments, and by name within a folder. A file that
/// several paths lead to is listed once, under the first.
pub fn find(arguments: &[PathBuf]) -> Vec<Result<PathBuf, BadInput>> {
    let mut found = Vec::new();
    for argument in arguments {
        if argument.is_dir() && !input::is_dash(argument) {
            found.extend(in_folder(argument));
        } else {
            found.push(Ok(argument.clone()));
        }
    }
    let mut seen = HashSet::new();
    found.retain(|file| seen.insert(identity(file.as_ref().unwrap_or_else(|bad| &bad.path))));
    found
}

fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// The scenarios in a folder. If there are none it returns an error, because a job that tests
/// nothing must not pass.
fn in_folder(folder: &Path) -> Vec<Result<PathBuf, BadInput>> {
    let mut entered = HashSet::new();
    let is_wanted = |entry: &DirEntry| {
        let is_folder = entry.file_type().is_dir();
        (entry.depth() == 0 || !is_hidden(entry.path()))
            && (!is_folder || entered.insert(identity(entry.path())))
    };
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let found = walk.filter_entry(is_wanted).filter_map(|entry| match entry {
        Ok(entry) => scenario_file(entry),
        Err(error) => unreadable(&error, folder).map(Err),
    });
    let mut found: Vec<_> = found.collect();
    if found.is_empty() {
        let message = format!("there is no .raft file in {}", folder.display());
        found.push(Err(BadInput { path: folder.to_owned(), message }));
    }
    found
}

fn scenario_file(entry: DirEntry) -> Option<Result<PathBuf, BadInput>> {
    let (kind, path) = (entry.file_type(), entry.into_path());
    if kind.is_dir() || !is_named_raft(&path) {
        None
    } else if kind.is_file() {
        Some(Ok(path))
    } else {
        // Opening a named pipe would wait for its other end.
        let message = format!("cannot read {}: it is not a regular file", path.display());
        Some(Err(BadInput { path, message }))
    }
}

/// The error for a path that cannot be read. `None` if that hides no scenario: the path is a loop
/// of links, or a broken link that is not named like a scenario.
fn unreadable(error: &walkdir::Error, folder: &Path) -> Option<BadInput> {
    let (cause, path) = (error.io_error()?, error.path().unwrap_or(folder));
    let could_be_scenario = path.is_dir() || !path.is_symlink() || is_named_raft(path);
    (could_be_scenario && (path == folder || !is_hidden(path))).then(|| BadInput {
        path: path.to_owned(),
        message: format!("cannot read {}: {cause}", path.display()),
    })
}

fn is_named_raft(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("raft"))
}
