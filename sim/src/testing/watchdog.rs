//! Runs a host's code on a thread of its own, so that a callback that loops cannot hang the test.

use crate::host::watch::Watch;
use std::sync::{Arc, mpsc};
use std::time::Duration;

/// How long one callback may take by default.
pub(super) const PATIENCE: Duration = Duration::from_secs(10);
/// Counting looks, and not time, keeps a machine that was suspended from giving a false alarm.
const LOOKS: u32 = 100;

/// The error is the count of the callback that did not return. Its thread is left behind.
///
/// `job` must call [`Watch::begin`] before each run. From `stop_at` on, no callback is begun.
pub(super) fn watched<T: Send + 'static>(
    patience: Duration,
    stop_at: Option<u64>,
    job: impl FnOnce(&Arc<Watch>) -> T + Send + 'static,
) -> Result<T, u64> {
    let (watch, (sender, receiver)) = (Arc::new(Watch::stopping_at(stop_at)), mpsc::channel());
    let own = watch.clone();
    let thread = std::thread::spawn(move || drop(sender.send(job(&own))));
    let (mut seen, mut looks) = (None, 0);
    loop {
        match receiver.recv_timeout(patience / LOOKS) {
            Ok(result) => return Ok(result),
            Err(mpsc::RecvTimeoutError::Timeout) => {}
            Err(mpsc::RecvTimeoutError::Disconnected) => {
                std::panic::resume_unwind(thread.join().expect_err("it has sent no result"));
            }
        }
        let now = watch.in_callback();
        looks = if std::mem::replace(&mut seen, now) == now { looks + 1 } else { 0 };
        if let Some((_, count)) = now.filter(|_| looks >= LOOKS) {
            return Err(count);
        }
    }
}
