//! Clicks. Each only adds lines to the text; the run follows from that.

use super::history::History;
use super::{Playhead, Session, Work};
use crate::scenario::{
    Filter, MessageAction, NodeRef, ParseError, Scenario, Statement, Time, edit, words,
};
use crate::trace::{Flight, Message, MessageId, Transit};

/// A click, until the run has shown that it works.
pub(super) struct Trial {
    /// The first line that it has written.
    line: usize,
    /// The work and its steps of Undo before it.
    before: (Work, History),
}

/// The scenario up to the playhead.
struct Stem {
    text: String,
    /// Since its last line.
    elapsed: Time,
    drops_future: bool,
}

impl Session {
    /// Records a statement at the playhead. In the past that starts a branch.
    pub fn act(&mut self, statement: &str) -> Result<(), String> {
        if self.recording.is_some() {
            return Err(super::recording::UNCHANGEABLE.to_owned());
        }
        if let Some(mistake) = &self.mistake {
            return Err(format!(
                "First mend or discard what is typed in the Scenario tab: {mistake}"
            ));
        }
        if self.is_replaying() {
            return Err("The run is still being replayed. Try again in a moment.".to_owned());
        }
        let Stem { text, elapsed, drops_future } = self.stem();
        let wait = self.tidy(elapsed);
        // A `set` right after the header would become part of it, so a `wait` comes between them.
        let is_first = self.steps_begun() == 0;
        let mut lines: Vec<String> =
            is_first.then(String::new).filter(|_| !text.ends_with("\n\n")).into_iter().collect();
        lines.extend(
            (wait > Time::ZERO || is_first && statement.starts_with("set"))
                .then(|| Statement::Wait(wait).to_string()),
        );
        lines.push(statement.to_owned());
        let first_line = words::lines(&text).count() + 1;
        let text = edit::append(&text, &lines);
        let scenario = crate::scenario::parse(&text).map_err(|error| refusal(&error))?;

        let before = (self.snapshot(), self.history.clone());
        let branches = drops_future || self.has_watched_ahead();
        self.remember();
        if branches {
            let name = format!("from {} s", self.time.clock());
            self.work.current = self.work.add_branch(&name, String::new());
        }
        self.work.is_typed = scenario.steps.last().is_some_and(|step| step.statement.is_command());
        self.trial = Some(Trial { line: first_line, before });
        self.continue_with(text, scenario, self.time + (wait - elapsed));
        Ok(())
    }

    /// Whether the playhead has been moved back from something that happened after the last line.
    fn has_watched_ahead(&self) -> bool {
        let latest = self.run.story.lines.last().map_or(Time::ZERO, |line| line.time);
        latest > self.time || self.frontier > self.run.now()
    }

    /// The statement that does this to one message and no other, if it can be done now.
    pub fn statement_for(&self, action: MessageAction, id: MessageId) -> Option<String> {
        let flights = &self.state().flights;
        let Flight { message, transit, .. } = *flights.get(&id)?;
        let counts = |transit: Transit| match action {
            MessageAction::Deliver => transit == Transit::Parked,
            _ => matches!(transit, Transit::Flying | Transit::Parked),
        };
        if self.recording.is_some()
            || !counts(transit)
            || action == MessageAction::Hold && transit == Transit::Parked
        {
            return None;
        }
        let route = |message: &Message| (message.from, message.to, message.kind);
        let is_alike =
            |other: &&Flight| counts(other.transit) && route(&other.message) == route(&message);
        let older =
            flights.values().take_while(|other| other.id < id).filter(is_alike).count() as u64;
        // A hold always needs `nth`, or it would also catch later messages.
        let is_alone =
            action != MessageAction::Hold && flights.values().filter(is_alike).count() == 1;
        let name = |node| Some(NodeRef::Name(self.trace().name(node).to_owned()));
        let nth = (!is_alone).then_some(older + 1);
        let filter = Filter {
            from: name(message.from),
            to: name(message.to),
            kind: Some(message.kind),
            nth,
        };
        Some(Statement::Messages(action, filter).to_string())
    }

    /// Writes down the time that has passed since the last line, so that the text ends at the playhead.
    pub fn record_idle_time(&mut self) {
        if self.recording.is_some() {
            return;
        }
        let Stem { text, elapsed, drops_future } = self.stem();
        let wait = self.tidy(elapsed);
        let text = edit::append(&text, &[Statement::Wait(wait).to_string()]);
        if wait > Time::ZERO
            && !(drops_future || self.is_replaying() || self.mistake.is_some())
            && let Ok(scenario) = crate::scenario::parse(&text)
        {
            let (watched, Playhead { bursts, .. }) = (self.watched(), self.playhead());
            let time = self.time + (wait - elapsed);
            self.continue_with(text, scenario, time);
            (self.frontier, self.goal) = (watched, Some(Playhead { time, bursts }));
        }
    }

    pub(super) fn continue_with(&mut self, text: String, scenario: Scenario, time: Time) {
        self.work.branch_mut().text = text;
        self.edits += 1;
        (self.player, self.frontier) = (super::playback::Player::default(), Time::ZERO);
        match self.run.adopt(scenario) {
            Ok(()) => self.goal = Some(Playhead::after(time)),
            Err(scenario) => self.start_over(*scenario, Playhead::after(time)),
        }
    }

    fn stem(&self) -> Stem {
        let (steps, marks, ending) =
            (&self.run.scenario.steps, &self.run.marks, self.run.ending.as_ref());
        let begun = self.steps_begun();
        let finish = marks.get(begun).map(|next| next.time);
        let finish =
            finish.or(ending.filter(|ending| ending.reached_last_line()).map(|ending| ending.time));
        let before = |step: usize| edit::before_step(self.text(), &self.run.scenario, step);
        let Some(current) = begun.checked_sub(1) else {
            return Stem { text: before(0), elapsed: self.time, drops_future: !steps.is_empty() };
        };
        let statement = &steps[current].statement;
        // An etcd command cannot be cut short, so the click comes after it.
        let is_whole = |finish: &Time| *finish <= self.time || statement.is_command();
        if let Some(finish) = finish.filter(is_whole) {
            let drops_future = begun < steps.len();
            let text = if drops_future {
                edit::through_step(self.text(), &self.run.scenario, current)
            } else {
                before(begun)
            };
            return Stem { text, elapsed: self.time - finish, drops_future };
        }
        let has_failed = finish.is_none() && ending.is_some();
        let unawaited = match statement.unmeasured().clone() {
            Statement::Client { request, via, .. } if !has_failed => {
                Some(Statement::Client { request, via, background: true }.to_string())
            }
            _ => None,
        };
        let text = edit::append(&before(current), unawaited.as_slice());
        Stem { text, elapsed: self.time - marks[current].time, drops_future: true }
    }

    /// The roundest wait after which nothing more has happened than after `elapsed`.
    fn tidy(&mut self, elapsed: Time) -> Time {
        let next =
            self.view.peek(&self.run.trace).map(|record| record.time).or(self.run.next_time());
        let rounded = [1_000, 100].map(|grain| Time(elapsed.0.next_multiple_of(grain)));
        let is_harmless =
            |wait: &Time| next.is_none_or(|next| self.time + (*wait - elapsed) < next);
        rounded.into_iter().find(is_harmless).unwrap_or(elapsed)
    }

    /// Takes back a click that the run could not carry out.
    pub(super) fn judge_click(&mut self) {
        let Some(ending) = &self.run.ending else {
            return;
        };
        let failure = ending.failure.as_ref().filter(|_| !ending.reached_last_line());
        if let Some((Trial { line, before: (work, history) }, failure)) =
            self.trial.take().zip(failure)
            && failure.line >= line
        {
            self.refusal = Some(format!("That cannot be done: {}.", failure.message));
            self.history = history;
            self.restore(work);
        }
    }
}

fn refusal(error: &ParseError) -> String {
    let hint = error.suggestion.as_ref().map(|word| format!(" Did you mean `{word}`?"));
    format!("That cannot be done: {}.{}", error.message, hint.unwrap_or_default())
}
