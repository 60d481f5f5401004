//! Times the statement of a `measure` line by the machine's clock.

use super::Run;
use super::clients::Answer;
use crate::cli::replay::linux::stop::{Done, Stop};
use crate::cli::replay::linux::waiting;
use raftlab::run::Measurement;
use raftlab::scenario::{Statement, Time};
use std::time::{Duration, Instant};

pub struct Timing {
    pub measurement: Measurement,
    /// The most by which the time may be too long, because the statement's end is found by polling.
    pub resolution: Time,
}

fn time(span: Duration) -> Time {
    Time(span.as_micros() as u64)
}

impl Run<'_> {
    pub(super) fn measure(&mut self, name: &str, statement: &Statement) -> Done {
        let is_possible = self.has_its_roles(statement)?;
        let (began, line) = (Instant::now(), self.line.unwrap_or_default());
        let (has_finished, resolution) =
            waiting::closely(|| if is_possible { self.finishes(statement) } else { Ok(false) });
        let took = has_finished?.then_some(time(began.elapsed()));
        let text = took.map_or("is unfinished".to_owned(), |took| format!("took {took}"));
        self.story.push(format!("{:13}| {name} {text}", ""));
        let began = time(began - self.began);
        let measurement = Measurement { name: name.to_owned(), line, began, took };
        self.timings.push(Timing { measurement, resolution: time(resolution) });
        Ok(())
    }

    /// False if a command names a role that no host has, so that the measurement is unfinished. Any
    /// other error in the command fails the file.
    fn has_its_roles(&mut self, statement: &Statement) -> Done<bool> {
        let (host, words) = match statement {
            Statement::Command { host, words } => (host, &words[..]),
            Statement::Shell { host, text } => (host, std::slice::from_ref(text)),
            _ => return Ok(true),
        };
        for word in words {
            if self.try_expand(word)?.is_none() {
                return Ok(false);
            }
        }
        Ok(self.look_up(host)?.is_some())
    }

    /// Runs the statement, and returns whether it succeeded. It goes through `execute`, so the
    /// guard vets it like any other.
    fn finishes(&mut self, statement: &Statement) -> Done<bool> {
        if statement.is_command() {
            // A server goes to the background, and leaves the earlier command as the last one.
            let earlier = self.last_command.take();
            self.execute(statement)?;
            let has_succeeded = self.last_command.as_ref().is_none_or(|it| it.code == 0);
            self.last_command = self.last_command.take().or(earlier);
            return Ok(has_succeeded);
        }
        let is_call = matches!(statement, Statement::Client { .. } | Statement::Await);
        if is_call {
            self.calls.answer = None;
        }
        match self.execute(statement) {
            Err(Stop::Failed(_)) if *statement != Statement::Await => Ok(false),
            ending => ending.map(|()| {
                !is_call || matches!(self.calls.answer, Some(Answer::Done | Answer::Read(_)))
            }),
        }
    }
}
