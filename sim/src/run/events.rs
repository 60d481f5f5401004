//! Takes the events of each step to all that follow a run.

use super::Run;
use crate::scenario::{Preload, Time};
use crate::trace::{Event, RaftState, Role};

impl Run {
    /// Hands what the simulation has done to the story, the trace and the checkers.
    #[inline(never)]
    pub(super) fn record(&mut self) {
        let mut events = std::mem::take(self.world.events());
        if self.record_step(&events) {
            events.clear();
        } else {
            std::mem::forget(events.drain(..));
        }
        // Hand the list back for reuse. The placeholder that it replaces is empty, and has no
        // memory to free.
        std::mem::forget(std::mem::replace(self.world.events(), events));
    }

    /// False if the events are sure to own no memory, which spares a look at each to drop it.
    fn record_step(&mut self, step: &[Event]) -> bool {
        let (now, mut items, mut may_own_memory) = (self.now(), 0, false);
        let mut rest = step.iter();
        while let Some(event) = rest.next() {
            if !event.is_traffic() {
                items += self.record_news(now, step, step.len() - rest.len() - 1);
                may_own_memory |= !event.is_of_an_entry();
                continue;
            }
            self.trace.record_traffic(now, event);
            if let Event::Sent { message, .. } = event {
                self.checkers.observe_sent(message);
                self.sent.add(message);
                items += message.entries as usize;
            }
        }
        self.world.charge(step.len() + items);
        self.delivered = self.trace.tally.messages;
        if let Some(counter) = &mut self.counter {
            counter.review(now, &self.trace);
        }
        may_own_memory
    }

    /// Returns how many more items than one the event stands for.
    #[inline(never)]
    fn record_news(&mut self, now: Time, step: &[Event], place: usize) -> usize {
        let event = &step[place];
        self.story.observe(now, step, place, &self.trace);
        if let Some(counter) = &mut self.counter {
            counter.observe(event, &self.trace, self.measurements.first().map(|it| it.began));
        }
        self.trace.record_news(now, event);
        let known = self.checkers.violations.len();
        self.checkers.observe(event, &self.trace);
        for violation in &self.checkers.violations[known..] {
            let mistakes = self.settings_at(violation.cursor).mistakes();
            self.story.tell_violation(violation, mistakes);
        }
        match *event {
            Event::StateChanged {
                raft_state: RaftState { role: Role::Leader, term, .. }, ..
            } => {
                if let Some(Preload { node, .. }) =
                    Preload::forgotten_term(&self.scenario.header, term.into())
                {
                    self.exhausted = Some(format!(
                        "Raft cannot have produced the `preload` of {node}: it holds entries of term {term}, \
                         yet a majority had not voted in that term. Preload those nodes too"
                    ));
                }
            }
            Event::Panicked { node, ref message } => {
                self.surprises.panicked(node, message.clone(), self.marks.len());
            }
            _ => {}
        }
        self.meter.weigh(event, &self.trace.state)
    }
}
