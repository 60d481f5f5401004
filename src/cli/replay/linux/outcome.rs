//! The result of replaying one file, as text and as JSON.

use super::play::{self, Account, Timing};
use super::stop::Stop;
use raftlab::measure::{Sample, Statistics};
use raftlab::scenario::{Scenario, Time, words};
use serde_json::{Map, Value, json};
use std::path::Path;

#[derive(Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Passed,
    Failed,
    Refused,
    Skipped,
}

pub struct Outcome {
    path: String,
    pub verdict: Verdict,
    /// The number and the text of the line at which it stopped.
    place: Option<(usize, String)>,
    /// The lines that only the simulator's checkers could judge.
    unchecked: Vec<usize>,
    /// Whether it has `vary` or `seeds` lines, which are not played.
    is_sweep: bool,
    account: Account,
}

/// All the timings of one name.
struct Measure<'a> {
    name: &'a str,
    statistics: Statistics,
    /// The coarsest resolution among the timings that finished.
    resolution: Option<Time>,
}

impl Outcome {
    pub fn refusal(path: &Path, message: String) -> Outcome {
        Outcome::of(path, Account::unplayed(Stop::Refused(message)))
    }

    pub fn new(path: &Path, text: &str, scenario: &Scenario, account: Account) -> Outcome {
        let line = account.line.filter(|_| !matches!(account.ending, Err(Stop::Interrupted)));
        let place =
            line.and_then(|line| Some((line, words::lines(text).nth(line - 1)?.trim().to_owned())));
        let unchecked = scenario.steps.iter().filter(|it| play::is_for_checkers(&it.statement));
        let unchecked = unchecked.map(|step| step.line).collect();
        let is_sweep = !scenario.header.vary.is_empty() || scenario.header.seeds.is_some();
        Outcome { place, unchecked, is_sweep, ..Outcome::of(path, account) }
    }

    fn of(path: &Path, account: Account) -> Outcome {
        let verdict = match account.ending {
            Ok(()) => Verdict::Passed,
            Err(Stop::Failed(_)) => Verdict::Failed,
            Err(Stop::Skipped(_) | Stop::Interrupted) => Verdict::Skipped,
            Err(Stop::Refused(_) | Stop::Machine(_)) => Verdict::Refused,
        };
        let path = path.display().to_string();
        Outcome { path, verdict, place: None, unchecked: Vec::new(), is_sweep: false, account }
    }

    fn message(&self) -> Option<String> {
        self.account.ending.as_ref().err().map(Stop::to_string)
    }

    /// What a pass does not cover.
    fn notes(&self) -> Vec<String> {
        if self.verdict != Verdict::Passed {
            return Vec::new();
        }
        let unchecked = |line| format!("line {line} is not checked: no checker runs here");
        let sweep = "`vary` and `seeds` are not played: it ran once, with its own settings";
        self.unchecked.iter().map(unchecked).chain(self.is_sweep.then(|| sweep.into())).collect()
    }

    /// The timings grouped by name, in the order in which the names are first used.
    fn measures(&self) -> Vec<Measure<'_>> {
        let mut measures: Vec<Measure> = Vec::new();
        for Timing { measurement, .. } in &self.account.timings {
            let name = &measurement.name;
            if measures.iter().all(|measure| measure.name != name) {
                measures.push(Measure::of(name, &self.account.timings));
            }
        }
        measures
    }

    pub fn text(&self) -> String {
        let place = self.place.as_ref().map(|(line, text)| format!("line {line}: {text}: "));
        let why = place.unwrap_or_default() + &self.message().unwrap_or_default();
        let path = &self.path;
        let mut lines = vec![match self.verdict {
            Verdict::Passed => format!("pass {path}"),
            Verdict::Failed => format!("FAIL {path}\n    {why}"),
            Verdict::Skipped => format!("skip {path}: {why}"),
            Verdict::Refused => format!("REFUSED {path}\n    {why}"),
        }];
        lines.extend(self.notes().iter().map(|note| format!("    {note}")));
        lines.extend(self.measures().iter().map(|measure| format!("    {}", measure.text())));
        lines.extend_from_slice(&self.account.details);
        lines.join("\n")
    }

    pub fn json(&self) -> Value {
        let measures: Map<String, Value> =
            self.measures().iter().map(|it| (it.name.to_owned(), it.json())).collect();
        let measurements = self.account.timings.iter().map(|timing| {
            let Timing { measurement, resolution } = timing;
            json!({
                "name": measurement.name,
                "line": measurement.line,
                "began_ms": millis(measurement.began),
                "took_ms": measurement.took.map(millis),
                "resolution_ms": measurement.took.map(|_| millis(*resolution)),
            })
        });
        json!({
            "path": self.path,
            "verdict": self.verdict,
            "line": self.place.as_ref().map(|(line, _)| line),
            "message": self.message(),
            "notes": self.notes(),
            "measures": measures,
            "measurements": measurements.collect::<Vec<_>>(),
            "details": self.account.details,
        })
    }
}

impl<'a> Measure<'a> {
    fn of(name: &'a str, timings: &[Timing]) -> Measure<'a> {
        let own = || timings.iter().filter(|timing| timing.measurement.name == name);
        let mut samples: Vec<Sample> = own()
            .map(|it| Sample { took: it.measurement.took, began: it.measurement.began, seed: 0 })
            .collect();
        let finished = own().filter(|timing| timing.measurement.took.is_some());
        let resolution = finished.map(|timing| timing.resolution).max();
        Measure { name, statistics: Statistics::of(&mut samples), resolution }
    }

    fn text(&self) -> String {
        let Statistics { count, unfinished, mean, .. } = self.statistics;
        let head = format!("{}: {count} measured, {unfinished} unfinished", self.name);
        let Some((mean, resolution)) = mean.zip(self.resolution) else { return head };
        let shown = |time: Time| format!("{:.1} ms", millis(time));
        let percentiles = self.statistics.percentiles().map(|(name, sample)| {
            let took = sample.and_then(|sample| sample.took);
            format!("{name} {}", took.map_or("unfinished".to_owned(), shown))
        });
        let (mean, percentiles) = (shown(mean), percentiles.join(", "));
        format!("{head}, mean {mean}, {percentiles}, resolution {}", shown(resolution))
    }

    fn json(&self) -> Value {
        let mut json = json!(self.statistics);
        if let Some(fields) = json.as_object_mut() {
            // A real run cannot be repeated from a seed.
            fields.remove("slowest_seed");
            fields.insert("resolution_ms".to_owned(), json!(self.resolution.map(millis)));
        }
        json
    }
}

fn millis(time: Time) -> f64 {
    time.0 as f64 / 1_000.0
}
