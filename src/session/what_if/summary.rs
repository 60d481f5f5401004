//! Says how the two runs differ. It compares their downtimes only if both ran the same statements,
//! and each fault hit the leader in both runs or in neither.

use super::WhatIf;
use crate::run::Run;
use crate::scenario::{Statement, Time};
use crate::session::Session;
use crate::trace::{Span, counted};

const NOTES_SHOWN: usize = 2;

pub(super) fn last_line(run: &Run) -> Time {
    run.ending.as_ref().map_or(run.now(), |ending| ending.time)
}

/// How long a run has gone on since its last line.
pub(super) fn idle_time(run: &Run) -> Time {
    run.now() - last_line(run)
}

impl Session {
    /// The comparison with the other run, in paragraphs. Empty if there is none.
    pub fn comparison(&self) -> Vec<String> {
        let Some(other) = &self.what_if else {
            return Vec::new();
        };
        let (first, label) = (&self.run, &other.label);
        if other.edits != self.edits || !other.is_ready() || first.ending.is_none() {
            return vec![format!("Running the same statements with {label}…")];
        }
        let parting = other.parting_sentence(first);
        let (outcome, ongoing) = match other.script.difference.clone().or(early_stop(first)) {
            Some(reason) => {
                (format!("The run with {label} cannot be compared with this one: {reason}."), None)
            }
            None => other.downtimes(first),
        };
        let notes = &other.script.notes;
        let hidden = notes.len().saturating_sub(NOTES_SHOWN);
        let more = (hidden > 0).then(|| {
            format!("It differs from the text in {}.", counted(hidden, "more place", "more places"))
        });
        let draft = (self.mistake.as_ref()).map(|mistake| {
            format!("Both runs leave out the edits, which have a mistake on line {}.", mistake.line)
        });
        let notes = notes.iter().take(NOTES_SHOWN).cloned().chain(more);
        let remarks: Vec<String> = draft.into_iter().chain(notes).chain(ongoing).collect();
        let paragraphs = [format!("{outcome} {parting}"), remarks.join(" ")];
        paragraphs.into_iter().filter(|paragraph| !paragraph.is_empty()).collect()
    }
}

/// Why the first run has not carried out all of its statements, if an `expect` is not the only one.
fn early_stop(first: &Run) -> Option<String> {
    let ending = first.ending.as_ref().filter(|ending| !ending.reached_last_line())?;
    let failure = ending.failure.as_ref()?;
    let mut left = first.scenario.steps[first.marks.len().saturating_sub(1)..].iter();
    left.any(|step| !matches!(step.statement, Statement::Expect(_)))
        .then(|| format!("this one stops at line {}: {}", failure.line, failure.message))
}

impl WhatIf {
    /// Compares the downtimes, each measured over its run's statements and an equal time after
    /// them. The second sentence is present if a figure is not final.
    fn downtimes(&self, first: &Run) -> (String, Option<String>) {
        let idle = idle_time(first).min(idle_time(&self.run));
        let [(span, down, is_down), (other_span, other_down, is_other_down)] = [first, &self.run]
            .map(|run| {
                let (end, outline) = (last_line(run) + idle, &run.trace.outline);
                let is_down = !Span::within(&outline.writable, end, end).any(|(.., is_up)| is_up);
                (end.rounded(), outline.downtime(end).rounded(), is_down)
            });
        let stretch = if span == other_span {
            format!("In the first {span}")
        } else {
            format!("Over {span} here and the matching {other_span} there")
        };
        let label = &self.label;
        let ongoing = match (is_down, is_other_down) {
            (true, true) => Some("Neither run can write at the end"),
            (true, false) => Some("This run cannot write at the end"),
            (false, true) => Some("The other run cannot write at the end"),
            (false, false) => None,
        };
        (
            format!(
                "{stretch}, this run could not write for {down}, and with {label} for {other_down}."
            ),
            ongoing.map(|clause| format!("{clause}: play on to see for how long.")),
        )
    }

    fn parting_sentence(&self, first: &Run) -> String {
        let Some((line, is_ours)) = self.parting(first) else {
            return "So far the two stories are the same.".to_owned();
        };
        let run = if is_ours { format!("with {}", self.label) } else { "in this run".to_owned() };
        format!("The runs part at {} s. Only {run}: {}", line.time.clock(), line.text)
    }
}
