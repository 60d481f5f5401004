//! What happens next: by time, and at equal times in the order queued.

use crate::scenario::Time;
use std::cmp::Ordering;
use std::collections::{BinaryHeap, VecDeque};

pub(super) struct Queue<T> {
    /// Goes before everything timed.
    immediate: VecDeque<T>,
    timed: BinaryHeap<Timed<T>>,
    /// Far-off items that come in order, and would only make the heap deeper.
    distant: VecDeque<Timed<T>>,
    pushed: u64,
}

struct Timed<T> {
    order: (Time, u64),
    item: T,
}

impl<T> Default for Queue<T> {
    fn default() -> Queue<T> {
        Queue {
            immediate: VecDeque::new(),
            timed: BinaryHeap::new(),
            distant: VecDeque::new(),
            pushed: 0,
        }
    }
}

impl<T> Queue<T> {
    pub fn push(&mut self, time: Time, item: T) {
        self.pushed += 1;
        self.timed.push(Timed { order: (time, self.pushed), item });
    }

    /// The same as [`Queue::push`], and quicker for items that all have the same long delay.
    pub fn push_distant(&mut self, time: Time, item: T) {
        if self.distant.back().is_some_and(|last| last.order.0 > time) {
            return self.push(time, item);
        }
        self.pushed += 1;
        self.distant.push_back(Timed { order: (time, self.pushed), item });
    }

    pub fn push_immediate(&mut self, item: T) {
        self.immediate.push_back(item);
    }

    pub fn has_immediate(&self) -> bool {
        !self.immediate.is_empty()
    }

    pub fn len(&self) -> usize {
        self.immediate.len() + self.timed.len() + self.distant.len()
    }

    pub fn next_time(&self, now: Time) -> Option<Time> {
        match self.has_immediate() {
            true => Some(now),
            false => self.timed.peek().max(self.distant.front()).map(|next| next.order.0),
        }
    }

    pub fn pop(&mut self, now: Time) -> Option<(Time, T)> {
        if let Some(item) = self.immediate.pop_front() {
            return Some((now, item));
        }
        let next = self.distant.pop_front_if(|distant| Some(&*distant) > self.timed.peek());
        next.or_else(|| self.timed.pop()).map(|next| (next.order.0, next.item))
    }
}

impl<T> Ord for Timed<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        // One wide comparison has no branch to mispredict.
        let key = |(time, number): (Time, u64)| u128::from(time.0) << 64 | u128::from(number);
        key(other.order).cmp(&key(self.order))
    }
}

impl<T> PartialOrd for Timed<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> PartialEq for Timed<T> {
    fn eq(&self, other: &Self) -> bool {
        self.order == other.order
    }
}

impl<T> Eq for Timed<T> {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_come_at_once_then_by_time_then_as_queued() {
        let mut queue = Queue::default();
        queue.push(Time(5), "second at 5");
        queue.push_distant(Time(9), "at 9");
        queue.push_distant(Time(5), "third at 5");
        queue.push(Time(2), "at 2");
        queue.push_immediate("at once");
        let order: Vec<_> = std::iter::from_fn(|| queue.pop(Time(1))).collect();
        let times = [1, 2, 5, 5, 9].map(Time);
        let items = ["at once", "at 2", "second at 5", "third at 5", "at 9"];
        assert_eq!(order, Vec::from_iter(times.into_iter().zip(items)));
    }
}
