//! A stream that a cut has stopped: what it holds, and when it tries again.

use crate::scenario::Time;
use raftlab_sim::MessageKind;
use raftlab_sim::world::{Envelope, Fate, World};

/// Linux's shortest and longest retransmission timeouts, on a link with next to no delay.
const FIRST_TIMEOUT: Time = Time::from_millis(208);
const LONGEST_TIMEOUT: Time = Time::from_secs(120);
/// After 15 retransmissions, Linux gives a connection up.
const KERNEL_PATIENCE: Time = Time::from_secs(925);
/// How many heartbeats fill a socket's buffer, as measured with Linux's defaults.
const SOCKET_MESSAGES: usize = 650;
/// etcd's own queue, which takes more while a write to the socket blocks.
const QUEUE_MESSAGES: usize = 4096;
const WRITE_TIMEOUT: Time = Time::from_secs(5);

pub(in crate::etcd) struct Stall {
    pub since: Time,
    pub next_try: Time,
    pub(super) held: Vec<Envelope>,
    /// Its reader has given it up, so whatever is written to it is lost.
    pub(super) is_abandoned: bool,
    /// One of its ends is on an address that its host has lost, so no try will get through.
    pub(super) is_orphaned: bool,
    written: usize,
    blocked_since: Option<Time>,
}

impl Stall {
    pub(super) fn new(now: Time) -> Stall {
        Stall {
            since: now,
            next_try: now + FIRST_TIMEOUT,
            held: Vec::new(),
            is_abandoned: false,
            is_orphaned: false,
            written: 0,
            blocked_since: None,
        }
    }

    /// Schedules the next try. Each wait is as long as all the earlier ones together, up to a
    /// limit.
    pub(super) fn back_off(&mut self) {
        self.next_try = self.next_try + (self.next_try - self.since).min(LONGEST_TIMEOUT);
    }

    /// Hands the message back if there is no room for it.
    pub(super) fn write(&mut self, world: &mut World, envelope: Envelope) -> Result<(), Envelope> {
        // Appends have a socket of their own, and Raft's flow control keeps it from filling.
        self.written += usize::from(envelope.kind() != MessageKind::Append);
        if self.written > SOCKET_MESSAGES {
            self.blocked_since.get_or_insert(world.now());
        }
        if self.is_abandoned {
            world.discard(envelope, Fate::Closed);
        } else if self.held.len() < SOCKET_MESSAGES + QUEUE_MESSAGES {
            world.stall(&envelope);
            self.held.push(envelope);
        } else {
            return Err(envelope);
        }
        Ok(())
    }

    pub(super) fn take_held(&mut self) -> Vec<Envelope> {
        std::mem::take(&mut self.held)
    }

    pub(super) fn has_write_timed_out(&self, now: Time) -> bool {
        self.blocked_since.is_some_and(|since| since + WRITE_TIMEOUT <= now)
    }

    pub(super) fn has_kernel_given_up(&self, now: Time) -> bool {
        self.since + KERNEL_PATIENCE <= now
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_waits_double_up_to_two_minutes() {
        let mut stall = Stall::new(Time::from_secs(10));
        let tries = [(); 13].map(|()| {
            stall.back_off();
            (stall.next_try - stall.since).0 / 1_000_000
        });
        assert_eq!(tries, [0, 0, 1, 3, 6, 13, 26, 53, 106, 212, 332, 452, 572]);
    }
}
