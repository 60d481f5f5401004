//! Writes a command's output files. Every command goes through here, so that none overwrites a file
//! of another kind.

use super::{input, output};
use quick_xml::events::Event;
use raftlab::{limits, measure, recording, scenario};
use same_file::Handle;
use std::fs::FileType;
use std::io::{ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};

/// Where an option such as `--out` puts its result: in a file or, for `-`, on standard output.
pub struct Destination {
    path: PathBuf,
    content: Content,
}

#[derive(Clone, Copy)]
enum Content {
    Scenario,
    Junit,
    Recording,
    Samples,
    Plots,
}

impl Content {
    fn is_in(self, text: &str) -> bool {
        match self {
            Content::Scenario => scenario::is_scenario(text),
            Content::Junit => is_junit(text),
            Content::Samples => measure::csv::is_samples(text),
            Content::Plots => measure::plot::is_plot(text),
            Content::Recording => recording::has_only_events(text),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Content::Scenario => "a scenario",
            Content::Junit => "a JUnit report",
            Content::Samples => "a CSV file of Raftlab's samples",
            Content::Plots => "an SVG file of Raftlab's plots",
            Content::Recording => "a recording with nothing else in it",
        }
    }
}

impl Destination {
    /// Refuses one of the command's `inputs`, and a file that is neither a scenario nor empty.
    /// Call it before the work, which may take hours.
    pub fn new(path: &Path, inputs: &[impl AsRef<Path>]) -> Result<Destination, String> {
        Destination::of(Content::Scenario, path, inputs)
    }

    /// As [`Destination::new`], for a JUnit report.
    pub fn for_junit(path: &Path, inputs: &[impl AsRef<Path>]) -> Result<Destination, String> {
        Destination::of(Content::Junit, path, inputs)
    }

    /// As [`Destination::new`], for a recording.
    pub fn for_recording(path: &Path, inputs: &[impl AsRef<Path>]) -> Result<Destination, String> {
        Destination::of(Content::Recording, path, inputs)
    }

    /// As [`Destination::new`], for an experiment's samples.
    pub fn for_samples(path: &Path, inputs: &[impl AsRef<Path>]) -> Result<Destination, String> {
        Destination::of(Content::Samples, path, inputs)
    }

    /// As [`Destination::new`], for an experiment's plots.
    pub fn for_plots(path: &Path, inputs: &[impl AsRef<Path>]) -> Result<Destination, String> {
        Destination::of(Content::Plots, path, inputs)
    }

    fn of(content: Content, path: &Path, inputs: &[impl AsRef<Path>]) -> Result<Self, String> {
        let destination = Destination { path: path.to_owned(), content };
        if !destination.is_stdout() {
            if inputs.iter().any(|input| is_same_file(path, input.as_ref())) {
                return Err(destination
                    .refusal("it is one of this command's inputs, so it is not overwritten"));
            }
            destination.check()?;
        }
        Ok(destination)
    }

    /// Whether the result goes to standard output. If so, the command should print nothing else.
    pub fn is_stdout(&self) -> bool {
        input::is_dash(&self.path)
    }

    /// Whether both destinations are the same file or stream, however the two paths are spelt.
    pub fn collides_with(&self, other: &Destination) -> bool {
        if self.is_stdout() || other.is_stdout() {
            return self.is_stdout() && other.is_stdout();
        }
        let place =
            |path: &Path| Some(folder_of(path).canonicalize().ok()?.join(path.file_name()?));
        is_same_file(&self.path, &other.path)
            || !self.path.exists() && place(&self.path) == place(&other.path)
    }

    pub fn write(&self, text: &str) -> Result<(), String> {
        self.write_parts([text])
    }

    /// Writes a text that may not fit into memory, part by part. Each part must be whole lines.
    pub fn write_parts(&self, parts: impl IntoIterator<Item: AsRef<str>>) -> Result<(), String> {
        let mut parts = parts.into_iter();
        if self.is_stdout() {
            let is_shown = std::io::stdout().is_terminal();
            let print = if is_shown { output::print } else { output::print_exactly };
            return parts.try_for_each(|part| print(part.as_ref()));
        }
        // Something else may have been put there since the command began.
        self.check()?;
        std::fs::File::create(&self.path)
            .and_then(|mut file| parts.try_for_each(|it| file.write_all(it.as_ref().as_bytes())))
            .map_err(|error| self.refusal(&error.to_string()))
    }

    /// Says on standard error which file has been written.
    pub fn announce(&self) {
        if !self.is_stdout() {
            output::eprint(&format!("wrote {}", self.path.display()));
        }
    }

    /// Takes a run that has not begun to its end, and writes its recording.
    pub fn record(&self, run: &mut raftlab::run::Run) -> Result<(), String> {
        let mut bytes = 0;
        self.write_parts(recording::record(run).inspect(|lines| bytes += lines.len() as u64))?;
        self.announce();
        if bytes > limits::RECORDING_BYTES as u64 {
            output::eprint(&format!(
                "warning: the recording has {} MB, and at most {} MB can be checked or played. \
                 Its first lines are a recording too.",
                bytes.div_ceil(1 << 20),
                limits::RECORDING_BYTES >> 20
            ));
        }
        Ok(())
    }

    fn check(&self) -> Result<(), String> {
        let problem = match self.path.metadata().map(|metadata| metadata.file_type()) {
            Ok(kind) if kind.is_dir() => "it is a folder",
            Ok(kind) if is_stream(kind) || kind.is_file() && self.is_replaceable()? => {
                return Ok(());
            }
            Ok(_) => &format!(
                "it exists, and is not {}. Choose another name, or delete it first",
                self.content.name()
            ),
            Err(error) if error.kind() != ErrorKind::NotFound => &error.to_string(),
            Err(_) if folder_of(&self.path).is_dir() => return Ok(()),
            Err(_) => "its folder does not exist",
        };
        Err(self.refusal(problem))
    }

    fn is_replaceable(&self) -> Result<bool, String> {
        let bytes = input::read(&self.path, limits::SCENARIO_BYTES)?;
        let text = scenario::decode(&bytes);
        let is_empty = bytes.len() <= limits::SCENARIO_BYTES && text.trim().is_empty();
        Ok(is_empty || self.content.is_in(&text))
    }

    fn refusal(&self, problem: &str) -> String {
        format!("cannot write {}: {problem}", self.path.display())
    }
}

/// Whether the text is a JUnit report. Only the root element is checked, because the text may be
/// just the start of a long file.
fn is_junit(text: &str) -> bool {
    let mut reader = quick_xml::Reader::from_str(text);
    reader.config_mut().trim_text(true);
    loop {
        match reader.read_event() {
            Ok(Event::Decl(_) | Event::Comment(_)) => {}
            Ok(Event::Start(root) | Event::Empty(root)) => {
                return root.starts_with("testsuite");
            }
            _ => return false,
        }
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

/// Whether both are one file, even through a symbolic link, a hard link or redirected input.
fn is_same_file(path: &Path, input: &Path) -> bool {
    // Opening a named pipe would wait for its other end.
    let open = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
    let input = if input::is_dash(input) { Handle::stdin().ok() } else { open(input) };
    input.is_some() && input == open(path)
}

/// A pipe, a terminal or `/dev/null` holds nothing that a write could destroy.
#[cfg(unix)]
fn is_stream(kind: FileType) -> bool {
    use std::os::unix::fs::FileTypeExt;
    kind.is_fifo() || kind.is_char_device()
}

#[cfg(not(unix))]
fn is_stream(kind: FileType) -> bool {
    !kind.is_file()
}
