//! Lets real time pass. Every wait ends early on Ctrl-C, so that the replay can clean up.

use super::stop::{Done, Stop};
use raftlab::scenario::Time;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

const LONGEST_NAP: Duration = Duration::from_millis(100);
const NAP_WHILE_TIMING: Duration = Duration::from_millis(1);

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

thread_local! {
    /// Set inside [`closely`]: the longest that a poll may have taken to notice its condition.
    static RESOLUTION: Cell<Option<Duration>> = const { Cell::new(None) };
}

pub fn catch_signals() -> Done {
    for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&INTERRUPTED))?;
    }
    Ok(())
}

pub fn is_interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

pub fn real(time: Time) -> Duration {
    Duration::from_micros(time.0)
}

pub fn sleep(span: Duration) -> Done {
    poll(span, || Ok(false)).map(drop)
}

/// Runs `work` with polling at its fastest, and also returns the resolution that was achieved.
pub fn closely<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    RESOLUTION.set(Some(Duration::ZERO));
    (work(), RESOLUTION.take().unwrap_or_default())
}

/// Whether `holds` came true within the limit. It is asked often at first, and once at the end.
pub fn poll(limit: Duration, mut holds: impl FnMut() -> Done<bool>) -> Done<bool> {
    let (began, mut nap) = (Instant::now(), Duration::from_millis(2));
    let mut last_miss = began;
    loop {
        if is_interrupted() {
            return Err(Stop::Interrupted);
        }
        let asked = Instant::now();
        let left = limit.saturating_sub(asked - began);
        if holds()? {
            RESOLUTION.set(RESOLUTION.get().map(|worst| worst.max(last_miss.elapsed())));
            return Ok(true);
        } else if left.is_zero() {
            return Ok(false);
        }
        last_miss = asked;
        let is_timing = RESOLUTION.get().is_some();
        std::thread::sleep(left.min(if is_timing { NAP_WHILE_TIMING } else { nap }));
        nap = (nap * 3 / 2).min(LONGEST_NAP);
    }
}
