//! Feeds each parser mutations of the project's own files, and uses whatever it accepts.
//!
//! Each test tries a few seeded cases. To give each of them a minute, with a fresh seed:
//!
//!     FUZZ_SECONDS=60 FUZZ_SEED=$RANDOM cargo test --test library fuzz:: -- --nocapture

mod drills;
mod experiments;
mod logs;
mod mutator;
mod scenarios;
mod stored;

use crate::support::scenarios_in;
use mutator::Mutator;
use std::time::{Duration, Instant};

const MOST_FINDS: usize = 20;
/// A long run prints its slowest case if that took this long. It fails nothing.
const SLOW: Duration = Duration::from_secs(3);

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|value| value.parse().unwrap())
}

fn mutator_of(texts: Vec<String>, worth_moving: fn(&str) -> bool) -> Mutator {
    Mutator::new(texts, worth_moving, setting("FUZZ_SEED").unwrap_or(1))
}

/// Each scenario comes twice, once without its `expect` lines, which would end most runs early.
fn scenarios_of(folders: &[&str]) -> Mutator {
    let twice = |text: String| {
        let is_kept =
            |line: &&str| !(line.is_empty() || line.starts_with('#') || line.starts_with("expect"));
        let text = text.replace("\\\n", " ");
        [text.lines().filter(is_kept).collect::<Vec<_>>().join("\n"), text]
    };
    let files = folders.iter().flat_map(|folder| scenarios_in(folder));
    mutator_of(files.flat_map(|(_, text)| twice(text)).collect(), |line| !line.contains(['"', '#']))
}

/// `check` tells whether the parser took the case. Both answers must be common.
fn fuzz(
    mut mutator: Mutator,
    cases: usize,
    make: fn(&mut Mutator) -> String,
    check: fn(&str) -> bool,
) {
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    let (start, seconds) = (Instant::now(), setting("FUZZ_SECONDS"));
    let (mut tried, mut taken, mut finds) = (0, 0, 0);
    let mut slowest = (Duration::ZERO, String::new());
    while finds < MOST_FINDS
        && seconds.map_or(tried < cases, |seconds| start.elapsed().as_secs() < seconds)
    {
        let (case, begun) = (make(&mut mutator), Instant::now());
        match std::panic::catch_unwind(|| check(&case)) {
            Ok(is_taken) => taken += usize::from(is_taken),
            Err(_) => {
                finds += 1;
                eprintln!("{test}: the case is in {}", kept(&format!("{test}-{finds}"), &case));
            }
        }
        slowest = slowest.max((begun.elapsed(), case));
        tried += 1;
    }
    eprintln!("{test}: {tried} cases, of which the parser took {taken}");
    if seconds.is_some() && slowest.0 > SLOW {
        let path = kept(&format!("{test}-slow"), &slowest.1);
        eprintln!("{test}: the case in {path} took {:.1?}", slowest.0);
    }
    assert_eq!(finds, 0);
    assert!(tried / 20 < taken && taken < tried - tried / 20);
}

/// Writes a case to a file, since it may be too long to print, and returns the file's path.
fn kept(name: &str, case: &str) -> String {
    let path = format!("{}/{}.txt", env!("CARGO_TARGET_TMPDIR"), name.replace("::", "-"));
    std::fs::write(&path, case).unwrap();
    path
}
