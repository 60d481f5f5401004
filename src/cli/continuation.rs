//! `raftlab timeline --scenario`: continues logs or a recording of events in the simulator.

use super::destination::Destination;
use super::output::section;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp, civil};
use raftlab::recording::{self, Recording};
use raftlab::report::{File, Report, continuation_at};
use raftlab::scenario::Time;
use std::path::PathBuf;
use std::rc::Rc;

const SECOND: i64 = 1_000_000;
const DAY: i64 = 86_400 * SECOND;

#[derive(clap::Args)]
#[group(id = "continuation")]
pub struct Arguments {
    /// Write a scenario with the same members, settings and nodes up and down; - for standard output
    #[arg(long, value_name = "OUT")]
    scenario: Option<PathBuf>,
    /// Where that scenario continues: a time in UTC such as 09:14:02.5, or an offset such as 90s
    /// [default: the end]
    #[arg(long, value_name = "TIME", requires = "scenario")]
    at: Option<String>,
}

/// A scenario that has been written.
#[derive(serde::Serialize)]
pub struct Written {
    file: String,
    at_ms: u64,
    assumed: Vec<String>,
}

impl Written {
    pub fn as_text(&self) -> String {
        let heading = format!(
            "Wrote {}, which continues at {}. It assumes this:",
            self.file,
            seconds(self.at_ms)
        );
        section(&heading, &self.assumed)
    }
}

fn seconds(millis: u64) -> String {
    format!("{} s", Time::from_millis(millis).clock())
}

impl Arguments {
    pub fn destination(&self, inputs: &[PathBuf]) -> Result<Option<Destination>, String> {
        self.scenario.as_ref().map(|path| Destination::new(path, inputs)).transpose()
    }

    pub fn write(
        &self,
        to: &Destination,
        files: &[File],
        report: &Report,
    ) -> Result<Written, String> {
        let recording = if recording::is_recording(files) {
            let mut tests = recording::read(files, &mut |_| {}).map_err(|it| it.to_string())?;
            tests.pop().expect("there is at least one")
        } else {
            report.recording(files)
        };
        let at = self.at.as_ref().map_or(Ok(recording.end), |text| instant(text, &recording))?;
        let continuation = continuation_at(Rc::new(recording), at).map_err(|it| it.to_string())?;
        to.write(&continuation.scenario)?;
        let file = self.scenario.iter().map(|path| path.display().to_string()).collect();
        Ok(Written { file, at_ms: at.millis(), assumed: continuation.assumed })
    }
}

fn instant(text: &str, recording: &Recording) -> Result<Time, String> {
    let end = i64::try_from(recording.end.0).unwrap_or(i64::MAX);
    // The timeline prints whole milliseconds, so a time copied from it stands for the end of that
    // millisecond.
    let is_inside = |micros: &i64| (-SECOND + 1..end.saturating_add(1000)).contains(micros);
    let readings = readings(text.trim(), recording)?;
    match readings.into_iter().filter(is_inside).collect::<Vec<_>>()[..] {
        [micros] => Ok(Time((micros + 999).clamp(0, end).unsigned_abs())),
        [] => Err(format!(
            "--at {text} is outside the recording, which lasts {} from {} to {}",
            seconds(recording.end.millis()),
            recording.clock(Time::ZERO),
            recording.clock(recording.end),
        )),
        _ => Err(format!(
            "--at {text} fits several days; give the date too, as in 2025-03-04T09:14:02"
        )),
    }
}

/// The possible meanings of an `--at` value, in microseconds from the recording's start.
fn readings(text: &str, recording: &Recording) -> Result<Vec<i64>, String> {
    let unreadable = || {
        format!(
            "--at {text} is no time; write 09:14:02.5, 2025-03-04T09:14:02Z or an offset such as 90s"
        )
    };
    if !text.contains(':') {
        let offset = text.parse::<SignedDuration>().ok().filter(|it| !it.is_negative());
        return Ok(Vec::from_iter(i64::try_from(offset.ok_or_else(unreadable)?.as_micros())));
    }
    let origin = recording.origin.as_ref().map(|origin| origin.micros);
    let origin =
        origin.ok_or("the recording has no clock times; give --at an offset such as 90s")?;
    let dated = |text: &str| {
        let in_utc = || Offset::UTC.to_timestamp(text.parse::<civil::DateTime>().ok()?).ok();
        Some(text.parse::<Timestamp>().ok().or_else(in_utc)?.as_microsecond() - origin)
    };
    if let Some(micros) = dated(&text.replace('/', "-")) {
        return Ok(vec![micros]);
    }
    let start = Timestamp::from_microsecond(origin).map_err(|_| unreadable())?;
    let start = Offset::UTC.to_datetime(start);
    // The text may lack the year, as in the timeline's output, or have no date at all.
    let years = [start.year(), start.year() + 1].map(|year| dated(&format!("{year:04}-{text}")));
    if years.iter().any(Option::is_some) {
        return Ok(years.into_iter().flatten().collect());
    }
    let first = dated(&format!("{}T{text}", start.date())).ok_or_else(unreadable)?;
    Ok((-1..=2).map(|days| first + days * DAY).collect())
}
