//! The clock, what is yet to happen, and what has just happened.

use super::Input;
use super::queue::{Claim, Queue};
use super::ticks::Ticks;
use crate::scenario::Time;
use crate::trace::{CallId, CallResult, Event, NodeId};
use std::mem::ManuallyDrop;

#[derive(Default)]
pub(super) struct Scheduler {
    pub now: Time,
    /// What has happened since the run last took these.
    pub events: Vec<Event>,
    /// Entries, keys and messages copied or searched since the run last took the count.
    pub items: usize,
    pub ticks: Ticks,
    queue: Queue<Action>,
    /// By node. It goes up whenever a process ends, which voids the work queued for it.
    lives: Vec<u32>,
}

pub(super) enum Action {
    Node {
        node: NodeId,
        life: u32,
        work: Work,
    },
    LeaderFound,
    Wake,
    Retry(CallId),
    /// A distant client's request arrives at a node, or the answer arrives at that client.
    Reach(CallId, NodeId),
    Reply(CallId, CallResult),
    Deadline(CallId),
    Load {
        generation: u32,
    },
}

pub(super) enum Work {
    Input(Input),
    /// The disk finishes the oldest sync that somebody waits for.
    Sync,
}

impl Scheduler {
    pub fn add_node(&mut self) {
        self.lives.push(0);
    }

    #[inline]
    pub fn life(&self, node: NodeId) -> u32 {
        self.lives[node.slot()]
    }

    pub fn end_life(&mut self, node: NodeId) {
        // The dead process never gets its pending tick. The tick is still queued as a step, because
        // a cluster may have work to do after any step.
        if let Some(time) = self.ticks.stop(node) {
            self.at(time, self.for_process(node, Work::Input(Input::Tick)));
        }
        self.lives[node.slot()] += 1;
    }

    pub fn start_ticks(&mut self, node: NodeId, first: Time, period: Time) {
        self.ticks.start(node, first, period, self.queue.pushed());
    }

    /// The same instant and the same lives, with nothing queued.
    pub fn blank(&self) -> Scheduler {
        Scheduler { now: self.now, lives: self.lives.clone(), ..Scheduler::default() }
    }

    #[inline(always)]
    pub fn record(&mut self, event: Event) {
        // Reserving first, with no destructor to run meanwhile, lets the compiler build the event
        // directly in the list.
        let event = ManuallyDrop::new(event);
        self.events.reserve(1);
        assert!(self.events.len() < self.events.capacity());
        self.events.push(ManuallyDrop::into_inner(event));
    }

    /// Work for the process that runs on the node now.
    #[inline]
    pub fn for_process(&self, node: NodeId, work: Work) -> Action {
        Action::Node { node, life: self.life(node), work }
    }

    /// Before anything that is timed, and before the next statement.
    pub fn at_once(&mut self, action: Action) {
        self.queue.push_immediate(action);
    }

    pub fn give(&mut self, node: NodeId, input: Input) {
        self.at_once(self.for_process(node, Work::Input(input)));
    }

    #[inline]
    pub fn at(&mut self, time: Time, action: Action) {
        debug_assert!(time >= self.now, "time never goes back");
        self.queue.push(time, action);
    }

    /// With no delay, it comes at once.
    pub fn after(&mut self, delay: Time, action: Action) {
        if delay == Time::ZERO { self.at_once(action) } else { self.at(self.now + delay, action) }
    }

    /// The same as [`Scheduler::at`], and quicker for actions that all have the same long delay.
    pub fn much_later(&mut self, time: Time, action: Action) {
        self.queue.push_distant(time, action);
    }

    /// The message in this slot of the network's arrives then. Returns the number of its claim.
    #[inline]
    pub fn arrive_at(&mut self, time: Time, slot: u32) -> u32 {
        self.queue.push_claim(time, slot)
    }

    /// A step tries this, `pop_arrival` and `pop_action` in that order. The one that returns
    /// something has moved the clock to its time.
    #[inline(always)]
    pub fn pop_tick(&mut self) -> Option<NodeId> {
        if !self.ticks.has_any_before(self.queue.first()) || self.has_immediate() {
            return None;
        }
        let (time, node) = self.ticks.pop_before(self.queue.first(), self.queue.pushed())?;
        self.now = time;
        Some(node)
    }

    #[inline(always)]
    pub fn pop_arrival(&mut self) -> Option<Claim> {
        let (time, claim) = self.queue.pop_claim()?;
        self.now = time;
        Some(claim)
    }

    #[inline(always)]
    pub fn pop_action(&mut self) -> Option<Action> {
        self.queue.pop(&mut self.now)
    }

    #[inline]
    pub fn next_time(&self) -> Option<Time> {
        if self.has_immediate() {
            return Some(self.now);
        }
        Some(self.queue.first().time().min(self.ticks.wake())).filter(|time| time.0 < u64::MAX)
    }

    /// Moves the clock to just after all that happens by `time`. Nothing may be due by then.
    pub fn skip_to(&mut self, time: Time) {
        debug_assert!(self.next_time().is_none_or(|next| next > time));
        self.ticks.pass_before(time + Time(1), self.queue.pushed());
        self.now = self.now.max(time);
    }

    #[inline]
    pub fn has_immediate(&self) -> bool {
        self.queue.has_immediate()
    }

    pub fn len(&self) -> usize {
        self.queue.len() + self.ticks.len()
    }
}
