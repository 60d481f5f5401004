//! One open drill: the attempt, and how far the learner has got with hints and checks.

use super::storage;
use crate::lab::{Lab, lab};
use crate::ui::effect;
use leptos::prelude::*;
use raftlab::drill::{Address, Attempt, Case, Choice, Draft, Outcome, Saved, Verdict};
use std::cell::Cell;

#[derive(Clone, Copy)]
pub struct DrillState {
    pub lab: Lab,
    pub address: Address,
    attempt: RwSignal<Attempt, LocalStorage>,
    /// How many are shown.
    pub hints: RwSignal<usize>,
    pub outcome: RwSignal<Outcome>,
    /// Of the latest check, until the next command.
    pub verdict: RwSignal<Option<Verdict>>,
    /// The file that is open in the editor.
    pub draft: RwSignal<Option<Draft>>,
    /// What stands at the prompt.
    pub typed: RwSignal<String>,
    /// It outlasts Start over.
    was_repaired: StoredValue<bool>,
    /// How many commands `clear` has taken off the screen.
    pub cleared: RwSignal<usize>,
    /// False where saving would overwrite what this release cannot read.
    may_save: bool,
}

/// A surprise has no name until its debrief.
pub fn name_of(address: Address) -> String {
    match address.choice() {
        Choice::Number(_) => full_name_of(address),
        Choice::Surprise => "A surprise drill".to_owned(),
    }
}

pub fn full_name_of(address: Address) -> String {
    format!("Drill {}: {}", address.number(), address.drill().title())
}

impl DrillState {
    pub fn open(address: Address) -> DrillState {
        let (lab, case, stored) = (lab(), Case::new(address), storage::load(address));
        let saved = stored.as_ref().ok().and_then(Option::as_ref);
        let (attempt, refusal) = match saved {
            Some(saved) => saved.resume(case),
            None => (Attempt::begin(case), None),
        };
        let trouble = stored.as_ref().err().map(ToString::to_string).or(refusal);
        if let Some(reason) = &trouble {
            lab.warn(format!(
                "Your earlier attempt at this drill could not be opened whole: {reason}. It stays \
                 stored as it is, and what you type now is not saved."
            ));
        }
        let state = DrillState {
            lab,
            address,
            attempt: RwSignal::new_local(attempt),
            hints: RwSignal::new(saved.map_or(0, |saved| saved.hints)),
            outcome: RwSignal::new(saved.map(|saved| saved.outcome).unwrap_or_default()),
            verdict: RwSignal::default(),
            draft: RwSignal::new(saved.and_then(|saved| saved.draft.clone())),
            typed: RwSignal::new(saved.map(|saved| saved.typed.clone()).unwrap_or_default()),
            was_repaired: StoredValue::new(saved.is_some_and(|saved| saved.was_repaired)),
            cleared: RwSignal::default(),
            may_save: trouble.is_none(),
        };
        // Merely opening a drill stores nothing.
        let is_opening = Cell::new(true);
        effect(move || {
            state.typed.track();
            state.draft.track();
            if !is_opening.replace(false) {
                state.save();
            }
        });
        state
    }

    /// Reruns the caller after each command.
    pub fn read<T>(self, read: impl FnOnce(&Attempt) -> T) -> T {
        self.attempt.with(read)
    }

    pub fn peek<T>(self, read: impl FnOnce(&Attempt) -> T) -> T {
        self.attempt.with_untracked(read)
    }

    pub fn change<T>(self, change: impl FnOnce(&mut Attempt) -> T) -> T {
        let count = || self.peek(|attempt| attempt.exchanges.len());
        let before = count();
        let result = change(&mut self.attempt.write());
        if count() != before {
            self.verdict.set(None);
        }
        self.save();
        result
    }

    /// Keeps what the editor holds now, without drawing the editor again.
    pub fn edit_draft(self, text: String) {
        if let Some(draft) = self.draft.write_untracked().as_mut() {
            draft.text = text;
        }
        self.save();
    }

    pub fn show_hint(self) {
        let all = self.peek(|attempt| attempt.case.hints.len());
        self.hints.update(|shown| *shown = shown.saturating_add(1).min(all));
        self.save();
    }

    pub fn check(self) {
        match self.peek(Attempt::verdict) {
            verdict if verdict.is_repaired() => self.end(Outcome::Repaired),
            verdict => self.verdict.set(Some(verdict)),
        }
    }

    pub fn end(self, outcome: Outcome) {
        self.was_repaired.update_value(|it| *it |= outcome == Outcome::Repaired);
        self.outcome.set(outcome);
        self.save();
    }

    /// The same drill and seed, from the alert.
    pub fn start_over(self) {
        self.attempt.set(Attempt::begin(Case::new(self.address)));
        self.hints.set(0);
        self.cleared.set(0);
        self.verdict.set(None);
        self.draft.set(None);
        self.typed.set(String::new());
        self.end(Outcome::Open);
    }

    fn save(self) {
        let (hints, outcome) = (self.hints.get_untracked(), self.outcome.get_untracked());
        let mut saved = self.peek(|attempt| Saved::of(attempt, hints, outcome));
        saved.was_repaired = self.was_repaired.get_value();
        (saved.draft, saved.typed) = (self.draft.get_untracked(), self.typed.get_untracked());
        if self.may_save && !storage::save(self.address, &saved) {
            self.lab.warn("The browser would not store this drill, so a reload starts it again.");
        }
    }
}
