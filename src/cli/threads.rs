//! Spreads a command's work over the cores.

use std::collections::BTreeMap;
use std::sync::Mutex;

pub const UNPOISONED: &str = "no other thread has panicked";

/// Calls `work` on each of at most `jobs` threads, this one included, and waits for them all.
pub fn on_each(jobs: Option<u64>, work: impl Fn() + Sync) {
    on_threads(at_most_cores(jobs), work);
}

/// Caps the number of threads at the number of cores. More would only use memory.
fn at_most_cores(jobs: Option<u64>) -> u64 {
    let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get() as u64);
    jobs.unwrap_or(cores).min(cores)
}

fn on_threads(threads: u64, work: impl Fn() + Sync) {
    std::thread::scope(|scope| {
        for _ in 1..threads {
            // If the system refuses another thread, go on with those that have started.
            if std::thread::Builder::new().spawn_scoped(scope, &work).is_err() {
                break;
            }
        }
        work();
    });
}

/// Maps the items in parallel, and passes the results to `take` in order, each as early as
/// possible.
pub fn map_in_order<Item, Mapped: Send>(
    jobs: Option<u64>,
    items: impl Iterator<Item = Item> + Send,
    map: impl Fn(Item) -> Mapped + Sync,
    take: impl FnMut(Mapped) + Send,
) {
    map_in_order_on(at_most_cores(jobs), items, map, take);
}

/// Like `map_in_order`, for work that mostly waits and so gains from more threads than cores.
pub fn map_in_order_on<Item, Mapped: Send>(
    threads: u64,
    items: impl Iterator<Item = Item> + Send,
    map: impl Fn(Item) -> Mapped + Sync,
    take: impl FnMut(Mapped) + Send,
) {
    let items = Mutex::new(items.enumerate());
    let next_item = || items.lock().expect(UNPOISONED).next();
    let results = Mutex::new(InOrder::new(take));
    on_threads(threads, || {
        while let Some((place, item)) = next_item() {
            let result = map(item);
            results.lock().expect(UNPOISONED).push(place, result);
        }
    });
}

/// Holds back the results that arrive before their turn.
struct InOrder<T, Take> {
    next: usize,
    early: BTreeMap<usize, T>,
    take: Take,
}

impl<T, Take: FnMut(T)> InOrder<T, Take> {
    fn new(take: Take) -> Self {
        InOrder { next: 0, early: BTreeMap::new(), take }
    }

    fn push(&mut self, place: usize, result: T) {
        self.early.insert(place, result);
        while let Some(result) = self.early.remove(&self.next) {
            (self.take)(result);
            self.next += 1;
        }
    }
}
