//! The steps of Undo and Redo. Each is the whole work as it was, and is stored as a difference.

use super::Work;
use serde::{Deserialize, Serialize};
use std::rc::Rc;

const STEPS: usize = 500;
/// The memory for Undo. A very long text therefore gets fewer steps.
const MEMORY_BYTES: usize = 32 << 20;
/// The most that is stored for Undo, and again for Redo. Browsers give a site about 5 MB in all.
const STORED_BYTES: usize = 256 << 10;

/// The steps of Undo and Redo. The last step of each list is the one nearest to the present.
#[derive(Clone, Default)]
pub(super) struct History {
    pub undo: Vec<Rc<Work>>,
    pub redo: Vec<Rc<Work>>,
}

/// A step stored as a difference from the next step towards the present. Each text lacks the prefix
/// and suffix that the two share, and the list has the lengths of those in bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct StoredStep(Work, Vec<(usize, usize)>);

impl History {
    /// Takes note of the work as it is before a change.
    pub fn record(&mut self, before: Work) {
        let before = Rc::new(before);
        // A change clears Redo. Typed text that was undone moves to Undo, so that it is not lost.
        self.redo.retain(|step| step.is_typed);
        if !self.redo.is_empty() {
            self.undo.push(before.clone());
            self.undo.extend(self.redo.drain(..).rev());
        }
        self.undo.push(before);
        let mut room = Room::default();
        let kept = self.undo.iter().rev().take_while(|step| room.admits(step)).count();
        self.undo.drain(..self.undo.len() - kept);
    }

    pub fn store_in(&self, present: &mut Work) {
        (present.undo, present.redo) = (pack(&self.undo, present), pack(&self.redo, present));
    }

    pub fn stored_in(present: &Work) -> History {
        History { undo: unpack(&present.undo, present), redo: unpack(&present.redo, present) }
    }
}

/// Counts a list's steps against the limits, from the nearest.
#[derive(Default)]
struct Room {
    steps: usize,
    bytes: usize,
}

impl Room {
    fn admits(&mut self, step: &Work) -> bool {
        self.steps += 1;
        self.bytes += step.texts().into_iter().map(str::len).sum::<usize>();
        self.steps == 1 || self.steps <= STEPS && self.bytes <= MEMORY_BYTES
    }
}

/// How many bytes two texts share at their start, and how many more at their end.
pub(super) fn shared_ends(first: &str, second: &str) -> (usize, usize) {
    let is_same = |(a, b): &(u8, u8)| a == b;
    let start = first.bytes().zip(second.bytes()).take_while(is_same).count();
    let start = first.floor_char_boundary(start);
    let (first, second) = (&first[start..], &second[start..]);
    let end = first.bytes().rev().zip(second.bytes().rev()).take_while(is_same).count();
    (start, first.len() - first.ceil_char_boundary(first.len() - end))
}

/// Each text of `step`, with the text of `nearer` that it is likely to resemble.
fn paired<'a>(step: &'a mut Work, nearer: &'a Work) -> Vec<(&'a mut String, &'a str)> {
    let mut pairs = Vec::new();
    pairs.extend(step.draft.as_mut().zip(Some(nearer.editor_text())));
    for branch in &mut step.branches {
        let namesake = nearer.branches.iter().find(|other| other.name == branch.name);
        let other = namesake.unwrap_or(nearer.branch());
        pairs.push((&mut branch.text, other.text.as_str()));
        let other_draft = other.parked_draft.as_deref().unwrap_or(&other.text);
        pairs.extend(branch.parked_draft.as_mut().zip(Some(other_draft)));
    }
    pairs
}

/// The nearest steps that fit, the nearest first.
fn pack(steps: &[Rc<Work>], present: &Work) -> Vec<StoredStep> {
    let (mut stored, mut nearer, mut bytes) = (Vec::new(), present, 0);
    for step in steps.iter().rev() {
        let (mut difference, mut shared) = (Work::clone(step), Vec::new());
        for (text, other) in paired(&mut difference, nearer) {
            let (start, end) = shared_ends(text, other);
            *text = text[start..text.len() - end].to_owned();
            shared.push((start, end));
        }
        let difference = StoredStep(difference, shared);
        bytes += serde_json::to_string(&difference).expect("a step is plain data").len();
        if bytes > STORED_BYTES {
            break;
        }
        stored.push(difference);
        nearer = step;
    }
    stored
}

/// Restores the steps. It stops at a damaged one, so that the work itself still opens.
fn unpack(stored: &[StoredStep], present: &Work) -> Vec<Rc<Work>> {
    let (mut steps, mut room) = (Vec::<Rc<Work>>::new(), Room::default());
    for step in stored {
        match step.restored(steps.last().map_or(present, |nearer| nearer)) {
            Some(step) if room.admits(&step) => steps.push(Rc::new(step)),
            _ => break,
        }
    }
    steps.reverse();
    steps
}

impl StoredStep {
    fn restored(&self, nearer: &Work) -> Option<Work> {
        let (mut step, mut shared) = (self.0.clone(), self.1.iter());
        for (text, other) in paired(&mut step, nearer) {
            let &(start, end) = shared.next()?;
            text.insert_str(0, other.get(..start)?);
            text.push_str(other.get(other.len().checked_sub(end)?..)?);
        }
        (step.current < step.branches.len()).then_some(step)
    }
}
