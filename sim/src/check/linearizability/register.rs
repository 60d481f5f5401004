//! Decides whether one key's history is linearizable.
//!
//! A write and the reads that saw it must stand together in the order. Such a group must come before
//! another if one of its calls finished before one of the other's began, and the history is
//! linearizable unless two groups must each come first (Gibbons and Korach, 1997). Where writes share
//! a value, which of them a read saw has to be searched for.

use crate::trace::{CallId, Cursor, Value};
use std::collections::{BTreeMap, BTreeSet};

const OPEN: Cursor = Cursor::MAX;
/// The ID of an imaginary write of the key's initial value, which precedes every call.
const INITIAL: CallId = CallId::MAX;
/// The most reads in a counterexample. It is trimmed read by read, which takes quadratic time.
const TRIMMED_READS: usize = 64;

#[derive(Debug, PartialEq)]
pub(super) enum Judgement {
    Fits,
    /// A few calls that fit no order.
    Broken(Vec<CallId>),
    Undecided,
}

#[derive(Clone, Copy)]
pub(super) struct Read {
    pub id: CallId,
    pub value: Option<Value>,
    pub start: Cursor,
    pub finish: Cursor,
}

/// A write and the reads that saw it, reduced to their latest start and their earliest finish.
#[derive(Clone, Copy, PartialEq)]
struct Group {
    last_start: Cursor,
    first_finish: Cursor,
}

#[derive(Clone, Default)]
struct Groups {
    by_write: BTreeMap<CallId, Group>,
    /// Only the groups in which some call has finished, since no other can be forced to come first.
    by_last_start: BTreeSet<(Cursor, CallId)>,
}

pub(super) struct Register {
    /// Each value's writes with their starts, oldest first.
    writers: BTreeMap<Option<Value>, Vec<(Cursor, CallId)>>,
    reads: Vec<Read>,
    /// The groups of the writes alone, with no read matched to them.
    bare: Groups,
    /// The groups with every read so far matched to a write.
    matched: Groups,
}

impl Groups {
    fn set(&mut self, write: CallId, group: Option<Group>) {
        if let Some(old) = self.by_write.remove(&write) {
            self.by_last_start.remove(&(old.last_start, write));
        }
        self.by_write.extend(group.map(|group| (write, group)));
        let finished = group.filter(|group| group.first_finish != OPEN);
        self.by_last_start.extend(finished.map(|group| (group.last_start, write)));
    }

    /// Adds a read to a write's group, and returns the group as it was before. The error is the
    /// write whose group then conflicts with this one.
    fn join(&mut self, write: CallId, read: &Read, steps: &mut u64) -> Result<Group, CallId> {
        let old = *self.by_write.get(&write).ok_or(write)?;
        let new = Group {
            last_start: old.last_start.max(read.start),
            first_finish: old.first_finish.min(read.finish),
        };
        for &(_, other) in self.by_last_start.range((new.first_finish + 1, 0)..) {
            *steps += 1;
            if other != write && self.by_write[&other].first_finish < new.last_start {
                return Err(other);
            }
        }
        self.set(write, Some(new));
        Ok(old)
    }
}

impl Default for Register {
    fn default() -> Register {
        Register::holding(None)
    }
}

impl Register {
    pub fn holding(value: Option<Value>) -> Register {
        let mut bare = Groups::default();
        bare.set(INITIAL, Some(Group { last_start: 0, first_finish: 0 }));
        let writers = BTreeMap::from([(value, vec![(0, INITIAL)])]);
        Register { writers, reads: Vec::new(), matched: bare.clone(), bare }
    }

    /// A delete writes `None`.
    pub fn begin_write(&mut self, id: CallId, value: Option<Value>, start: Cursor) {
        self.writers.entry(value).or_default().push((start, id));
        let group = Some(Group { last_start: start, first_finish: OPEN });
        self.bare.set(id, group);
        self.matched.set(id, group);
    }

    /// Records that a write has finished. No call has begun since, so this forces no order yet.
    pub fn finish_write(&mut self, id: CallId, finish: Cursor) -> Judgement {
        for groups in [&mut self.bare, &mut self.matched] {
            let finished =
                |group: &Group| Group { first_finish: group.first_finish.min(finish), ..*group };
            groups.set(id, groups.by_write.get(&id).map(finished));
        }
        Judgement::Fits
    }

    /// A refused write never took effect, so a read that was matched to it needs another.
    pub fn withdraw_write(
        &mut self,
        id: CallId,
        value: Option<Value>,
        budget: &mut u64,
    ) -> Judgement {
        if let Some(writes) = self.writers.get_mut(&value)
            && let Some(place) = writes.iter().rposition(|(_, write)| *write == id)
        {
            writes.remove(place);
        }
        let was_read = self.matched.by_write.get(&id) != self.bare.by_write.get(&id);
        self.bare.set(id, None);
        self.matched.set(id, None);
        if was_read { self.match_afresh(budget) } else { Judgement::Fits }
    }

    pub fn read(&mut self, read: Read, budget: &mut u64) -> Judgement {
        self.reads.push(read);
        let mut candidates = candidates(&self.writers, &read).iter().rev();
        match candidates.any(|(_, write)| self.matched.join(*write, &read, &mut 0).is_ok()) {
            true => Judgement::Fits,
            false => self.match_afresh(budget),
        }
    }

    /// Tries the latest reads alone first: if they fit no order, the whole history fits none.
    fn match_afresh(&mut self, budget: &mut u64) -> Judgement {
        let mut count = 1;
        loop {
            let reads = &self.reads[self.reads.len().saturating_sub(count)..];
            match self.search(reads, budget) {
                Ok(groups) if count >= self.reads.len() => {
                    self.matched = groups;
                    return Judgement::Fits;
                }
                Ok(_) => count *= 2,
                Err(_) if *budget == 0 => return Judgement::Undecided,
                Err(writes) => {
                    return Judgement::Broken(self.evidence(reads.to_vec(), writes, budget));
                }
            }
        }
    }

    /// Matches each read to a write by backtracking. If no matching works, the error lists the
    /// writes involved in the first dead end.
    fn search(&self, reads: &[Read], budget: &mut u64) -> Result<Groups, Vec<CallId>> {
        let mut groups = self.bare.clone();
        let mut steps = groups.by_write.len() as u64;
        let mut chosen: Vec<(usize, CallId, Group)> = Vec::new();
        let (mut tried, mut dead_end) = (0, None);
        while let Some(read) = reads.get(chosen.len()) {
            *budget = budget.saturating_sub(1 + std::mem::take(&mut steps));
            let candidate = candidates(&self.writers, read).iter().rev().nth(tried);
            tried += 1;
            match candidate.filter(|_| *budget > 0) {
                Some(&(_, write)) => match groups.join(write, read, &mut steps) {
                    Ok(old) => chosen.push((std::mem::take(&mut tried), write, old)),
                    Err(obstacle) => drop(dead_end.get_or_insert(vec![write, obstacle])),
                },
                None => {
                    let (before, write, old) =
                        chosen.pop().ok_or_else(|| dead_end.take().unwrap_or_default())?;
                    groups.set(write, Some(old));
                    tried = before;
                }
            }
        }
        Ok(groups)
    }

    fn evidence(
        &self,
        mut reads: Vec<Read>,
        mut writes: Vec<CallId>,
        budget: &mut u64,
    ) -> Vec<CallId> {
        for spared in (0..reads.len().min(TRIMMED_READS)).rev() {
            let mut fewer = reads.clone();
            fewer.remove(spared);
            if let Err(blamed) = self.search(&fewer, budget)
                && *budget > 0
            {
                (reads, writes) = (fewer, blamed);
            }
        }
        let reads = reads.iter().rev().take(TRIMMED_READS).map(|read| read.id);
        // `collect` into a set sorts first, and that code would enlarge the page's first download.
        let mut calls = BTreeSet::new();
        calls.extend(reads.chain(writes).filter(|id| *id != INITIAL));
        calls.into_iter().collect()
    }
}

/// The writes of the read's value that began before it finished.
fn candidates<'a>(
    writers: &'a BTreeMap<Option<Value>, Vec<(Cursor, CallId)>>,
    read: &Read,
) -> &'a [(Cursor, CallId)] {
    let writes = writers.get(&read.value).map_or(&[][..], Vec::as_slice);
    &writes[..writes.partition_point(|(start, _)| *start < read.finish)]
}
