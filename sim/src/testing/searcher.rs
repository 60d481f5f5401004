//! Searches a host on all cores, and turns the first run that goes wrong into a report.

use super::watchdog::{self, watched};
use super::{Found, determinism, dialect, telling};
use crate::host::watch::{self, Watch};
use crate::scenario::Scenario;
use crate::search::{DEFAULT_RUNS, Faults, Plain, Search, Totals, UnknownFault, Unsearchable};
use crate::{Host, NotJudged, ParseError};
use std::marker::PhantomData;
use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

const BATCH_RUNS: u64 = 25;
/// Whether a run is made twice, to check that the host is deterministic. That is done for the first
/// run of each batch, and for every run of the first batch.
const fn is_repeated(run: u64) -> bool {
    run <= BATCH_RUNS || run % BATCH_RUNS == 1
}

/// Prepares a search for bugs in a host. Each run begins with the scenario `opening`, which is
/// usually just a header, and goes on with random faults and clients. At its end all faults are
/// repaired, and the cluster must then take a write.
///
/// The result depends only on the host, the opening and the faults, and not on the number of cores.
pub fn search<H: Host>(opening: &str) -> Searcher<H> {
    Searcher {
        opening: opening.to_owned(),
        faults: None,
        runs: 1..=DEFAULT_RUNS,
        patience: watchdog::PATIENCE,
        host: PhantomData,
    }
}

/// A search that is set up but has not run yet. [`search`] creates one.
#[must_use = "a search does nothing until `assert_nothing_found` or `find` is called"]
pub struct Searcher<H> {
    opening: String,
    faults: Option<String>,
    runs: RangeInclusive<u64>,
    patience: Duration,
    host: PhantomData<fn() -> H>,
}

/// The result of a search.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Searched {
    /// The first bug, if there is one.
    pub found: Option<Found>,
    /// What the checkers had to skip in the runs before it.
    pub not_judged: Vec<NotJudged>,
    /// What those runs reached, such as `(312, "elections won")`. A search that finds nothing says
    /// little about what it never reached.
    pub reached: Vec<(u64, &'static str)>,
}

/// Why a search cannot be made.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct BadSearch(#[from] Reason);

#[derive(Debug, thiserror::Error)]
enum Reason {
    #[error("the opening is no scenario for this host: {0}")]
    Opening(#[from] ParseError),
    #[error(transparent)]
    Faults(#[from] UnknownFault),
    #[error(transparent)]
    Unsearchable(#[from] Unsearchable),
    #[error("a search makes at least one run, and runs are numbered from 1")]
    NoRuns,
}

/// How a run has gone wrong.
enum Trouble {
    Fails,
    Differs,
    /// The callback with this count never returns.
    Hangs(u64),
    /// The run has reached a limit. The text gives the reason, and the callback that ran last.
    Exhausts(String),
}

struct Batch {
    first: u64,
    totals: Totals,
    trouble: Option<(u64, Trouble)>,
}

impl<H: Host> Searcher<H> {
    /// How many runs to make. The default is 20,000.
    pub fn runs(self, count: u64) -> Searcher<H> {
        self.run_numbers(1..=count)
    }

    /// Makes only these runs, so that several machines can share a search. They count from 1.
    pub fn run_numbers(self, runs: RangeInclusive<u64>) -> Searcher<H> {
        Searcher { runs, ..self }
    }

    /// The faults to use, with commas between them. The default is all that the host's profile
    /// allows, apart from `wipe`, which no Raft survives.
    ///
    /// | Fault | What happens |
    /// |---|---|
    /// | `crash` | Nodes lose power or stop, and start again. |
    /// | `pause` | Processes freeze, and resume. |
    /// | `network` | Links are cut, lose messages or delay them. |
    /// | `duplicate` | Messages arrive twice, perhaps much later. |
    /// | `clock` | Clocks run fast or slow, and nodes campaign early. |
    /// | `disk` | Syncs and state machines are slow. |
    /// | `stall` | A disk ends no sync for a while. |
    /// | `torn-write` | A crash leaves a part of what was not synced. |
    /// | `io-error` | A write or a sync fails. |
    /// | `corrupt` | A synced block reads back wrong for a while. |
    /// | `membership` | Members are added, promoted and removed. |
    /// | `wipe` | A node comes back with an empty disk. |
    pub fn faults(self, list: &str) -> Searcher<H> {
        Searcher { faults: Some(list.to_owned()), ..self }
    }

    /// Sets how long one callback may take in real time before it counts as an endless loop. The
    /// default is ten seconds. Such a callback's thread cannot be stopped, and runs until the
    /// program ends.
    pub fn patience(self, patience: Duration) -> Searcher<H> {
        Searcher { patience, ..self }
    }

    /// Makes the search, and fails the test with a report if it finds a bug.
    ///
    /// # Panics
    ///
    /// If it finds a bug, if a checker had to skip something, or if the search cannot be made.
    #[track_caller]
    pub fn assert_nothing_found(self) {
        let Searched { found, not_judged, reached } = match self.find() {
            Ok(searched) => searched,
            Err(error) => panic!("{error}"),
        };
        if let Some(found) = found {
            panic!("{found}");
        }
        let skipped = NotJudged::sentences(&not_judged).join(" ");
        assert!(not_judged.is_empty(), "nothing was found, but not all was judged. {skipped}");
        let reached = reached.iter().map(|(count, what)| format!("{count} {what}"));
        println!("Nothing found. The runs reached {}.", crate::trace::listed(reached));
    }

    /// Makes the search, up to the first bug.
    ///
    /// # Errors
    ///
    /// If the opening or the faults are not valid for this host, or a line of the opening fails.
    pub fn find(self) -> Result<Searched, BadSearch> {
        Ok(self.explore()?)
    }

    fn explore(&self) -> Result<Searched, Reason> {
        if self.runs.is_empty() || *self.runs.start() == 0 {
            return Err(Reason::NoRuns);
        }
        let opening = Scenario::parse(&self.opening, dialect::<H>())?;
        let usual = || Ok(Faults::survivable_by(&H::PROFILE));
        let faults = self.faults.as_deref().map_or_else(usual, str::parse)?;
        let own = opening.clone();
        let prepared = watched(self.patience, None, move |watch| {
            watch.begin();
            Search::new(&Plain::<H>(PhantomData), own, faults)
        });
        let search = match prepared {
            Ok(search) => Arc::new(search?),
            Err(count) => {
                let found = Some(self.report_hang(*self.runs.start(), opening, count));
                return Ok(Searched { found, not_judged: Vec::new(), reached: Vec::new() });
            }
        };

        let (mut totals, mut found) = (Totals::default(), None);
        for batch in self.make_batches(&search) {
            totals.add(batch.totals);
            if let Some((run, trouble)) = batch.trouble {
                found = Some(self.report(&search, run, trouble));
                break;
            }
        }
        Ok(Searched { found, reached: totals.labelled(), not_judged: totals.not_judged })
    }

    /// Runs the batches, and returns them in order. None is missing before the first that fails.
    fn make_batches(&self, search: &Arc<Search>) -> Vec<Batch> {
        let (next, last) = (AtomicU64::new(*self.runs.start()), AtomicU64::new(*self.runs.end()));
        let batches = Mutex::new(Vec::new());
        let work = || loop {
            let first = next.fetch_add(BATCH_RUNS, Ordering::Relaxed);
            if first > last.load(Ordering::Relaxed) {
                return;
            }
            let batch =
                self.make_batch(search, first..=(first + BATCH_RUNS - 1).min(*self.runs.end()));
            if batch.trouble.is_some() {
                last.fetch_min(first, Ordering::Relaxed);
            }
            batches.lock().expect("nothing panics under this lock").push(batch);
        };
        std::thread::scope(|scope| {
            for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
                scope.spawn(work);
            }
        });
        let mut batches = batches.into_inner().expect("nothing panics under this lock");
        batches.sort_by_key(|batch| batch.first);
        batches
    }

    fn make_batch(&self, search: &Arc<Search>, runs: RangeInclusive<u64>) -> Batch {
        let (search, first, current) = (search.clone(), *runs.start(), Arc::new(AtomicU64::new(0)));
        let shown = current.clone();
        let batch = watched(self.patience, None, move |watch| {
            let mut totals = Totals::default();
            let trouble = runs.into_iter().find_map(|run| {
                shown.store(run, Ordering::Relaxed);
                Some((run, make_run(&search, run, watch, &mut totals)?))
            });
            Batch { first, totals, trouble }
        });
        batch.unwrap_or_else(|count| {
            let trouble = Some((current.load(Ordering::Relaxed), Trouble::Hangs(count)));
            Batch { first, totals: Totals::default(), trouble }
        })
    }

    fn report(&self, search: &Arc<Search>, run: u64, trouble: Trouble) -> Found {
        let stop_at = if let Trouble::Hangs(count) = trouble { Some(count) } else { None };
        let (own, opening) = (search.clone(), || search.opening().clone());
        let whole = watched(self.patience, stop_at, move |watch| {
            watch.begin();
            own.scenario_of(run)
        });
        let whole = whole.unwrap_or_else(|_| opening());
        match trouble {
            Trouble::Hangs(count) => self.report_hang(run, whole, count),
            Trouble::Exhausts(message) => {
                Found { message, ..self.found("loop", run, &whole, None) }
            }
            Trouble::Differs => self.report_difference(run, whole),
            Trouble::Fails => {
                let own = search.clone();
                let shrunk = watched(self.patience, None, move |watch| {
                    watch.begin();
                    own.shrink(run)
                });
                match shrunk {
                    Ok(Some(finding)) => {
                        let shrunk = Scenario::parse(&finding.scenario, dialect::<H>());
                        self.found(&finding.kind, run, &shrunk.unwrap_or(whole), None)
                    }
                    Ok(None) => self.report_difference(run, whole),
                    // A callback hung during shrinking, so report the whole scenario.
                    Err(_) => self.found(&search.kind_of(run), run, &whole, None),
                }
            }
        }
    }

    fn report_hang(&self, run: u64, scenario: Scenario, count: u64) -> Found {
        let found = self.found("loop", run, &scenario, Some(count));
        Found { message: format!("{}. It was given {:?}.", found.message, self.patience), ..found }
    }

    fn report_difference(&self, run: u64, scenario: Scenario) -> Found {
        let message = determinism::explain::<H>(&scenario);
        Found {
            message,
            story: String::new(),
            ..self.found("non-determinism", run, &scenario, None)
        }
    }

    /// Builds the report. It runs `scenario` again, so that every detail matches the printed text.
    fn found(&self, kind: &str, run: u64, scenario: &Scenario, stop_at: Option<u64>) -> Found {
        let told = telling::tell::<H>(scenario, self.patience, stop_at);
        let host = std::any::type_name::<H>();
        Found {
            kind: kind.to_owned(),
            run,
            message: told.failure.unwrap_or_default(),
            scenario: scenario.to_string(),
            statements: scenario.steps.len(),
            story: told.story,
            saved: told.recording,
            // A test names a type of its own crate without that crate's name.
            host: host
                .rsplit_once("::")
                .filter(|_| !host.contains('<'))
                .map_or(host, |(_, own)| own),
        }
    }
}

fn make_run(search: &Search, run: u64, watch: &Arc<Watch>, totals: &mut Totals) -> Option<Trouble> {
    let trial = || {
        watch.begin();
        search.trial(run)
    };
    let first = trial();
    if let Some(limit) = &first.run.exhausted {
        let (node, callback) = watch::latest_callback()?;
        return Some(Trouble::Exhausts(format!(
            "{limit}. The faults of a search come nowhere near that, so the host keeps itself busy, \
             for instance with a timer of no length or with messages that multiply. The last \
             callback was `{callback}` on {}.",
            first.run.trace.name(node)
        )));
    }
    let has_failed = first.symptom().is_some();
    if (has_failed || is_repeated(run)) && trial().run.ending != first.run.ending {
        return Some(Trouble::Differs);
    }
    totals.add(Totals::of(&first));
    has_failed.then_some(Trouble::Fails)
}
