//! The files that `--csv` and `--svg` ask for.

use super::Arguments;
use crate::cli::destination::Destination;
use raftlab::measure::Results;
use raftlab::measure::plot::{self, Style, Theme};

const PLOTS: Style = Style { width: 760, theme: Theme::Auto };
const RUNS_PER_WRITE: usize = 1_000;

pub struct Files {
    csv: Option<Destination>,
    svg: Option<Destination>,
}

impl Files {
    /// Checks the destinations, so that a bad one is reported before any run is made.
    pub fn new(arguments: &Arguments) -> Result<Files, String> {
        let (inputs, csv, svg) =
            ([&arguments.file], arguments.csv.as_ref(), arguments.svg.as_ref());
        let files = Files {
            csv: csv.map(|path| Destination::for_samples(path, &inputs)).transpose()?,
            svg: svg.map(|path| Destination::for_plots(path, &inputs)).transpose()?,
        };
        if files
            .csv
            .as_ref()
            .zip(files.svg.as_ref())
            .is_some_and(|(csv, svg)| csv.collides_with(svg))
        {
            Err("--csv and --svg each need a file of their own".to_owned())
        } else if arguments.json && files.take_stdout() {
            Err("--json takes standard output for itself. Give --csv and --svg names of files"
                .into())
        } else {
            Ok(files)
        }
    }

    pub fn take_stdout(&self) -> bool {
        self.csv.iter().chain(&self.svg).any(Destination::is_stdout)
    }

    /// Writes both files. Each is tried even if the other cannot be written.
    pub fn write(&self, results: &Results, has_header: bool) -> Result<(), String> {
        let samples = self.csv.as_ref().map(|csv| {
            let mut runs = results.csv(has_header);
            let next_part = || runs.by_ref().take(RUNS_PER_WRITE).reduce(|part, run| part + &run);
            csv.write_parts(std::iter::from_fn(next_part)).inspect(|()| csv.announce())
        });
        let plots = self
            .svg
            .as_ref()
            .map(|svg| svg.write(&plot::document(results, PLOTS)).inspect(|()| svg.announce()));
        samples.into_iter().chain(plots).collect()
    }
}
