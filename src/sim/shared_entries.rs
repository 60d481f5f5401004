//! Lets the messages under way share their entries.
//!
//! A leader that probes a follower sends it the whole unacknowledged log again at every heartbeat
//! response, and each read brings such a response. With a copy in each message, a burst of reads
//! and writes would take memory by the square of its size.

use crate::trace::NodeId;
use raft::prelude::Entry;
use std::cell::RefCell;
use std::ops::Range;
use std::rc::{Rc, Weak};

/// A message with fewer entries keeps its own, which is quicker.
pub(crate) const FEWEST_SHARED: usize = 8;

/// Consecutive entries of one log. It only ever grows at its end.
type Stretch = RefCell<Vec<Entry>>;

/// One message's entries.
#[derive(Clone)]
pub(super) struct Share {
    stretch: Rc<Stretch>,
    range: Range<usize>,
}

impl Share {
    pub fn entries(&self) -> Vec<Entry> {
        self.stretch.borrow()[self.range.clone()].to_vec()
    }
}

#[derive(Default)]
pub(super) struct SharedEntries {
    /// By recipient, the stretch of its latest long message.
    latest: Vec<Weak<Stretch>>,
    all: Vec<Weak<Stretch>>,
}

impl SharedEntries {
    pub fn share(&mut self, to: NodeId, mut entries: Vec<Entry>) -> Share {
        self.latest.resize(self.latest.len().max(to.slot() + 1), Weak::new());
        let count = entries.len();
        if let Some(stretch) = self.latest[to.slot()].upgrade() {
            let start = overlap(&stretch.borrow(), &entries);
            if let Some(start) = start {
                let known = count.min(stretch.borrow().len() - start);
                stretch.borrow_mut().extend(entries.drain(known..));
                return Share { stretch, range: start..start + count };
            }
        }
        let stretch = Rc::new(RefCell::new(entries));
        self.latest[to.slot()] = Rc::downgrade(&stretch);
        self.all.push(Rc::downgrade(&stretch));
        Share { stretch, range: 0..count }
    }

    /// How many entries are held for the messages that are still under way.
    pub fn count(&mut self) -> usize {
        self.all.retain(|stretch| stretch.strong_count() > 0);
        self.all.iter().filter_map(Weak::upgrade).map(|stretch| stretch.borrow().len()).sum()
    }
}

/// Where in `held` the entries begin, if the two agree for as long as both go on.
fn overlap(held: &[Entry], entries: &[Entry]) -> Option<usize> {
    let start = usize::try_from(entries.first()?.index.checked_sub(held.first()?.index)?).ok()?;
    let rest = held.get(start..).filter(|rest| !rest.is_empty())?;
    rest.iter().zip(entries).all(|(ours, theirs)| ours == theirs).then_some(start)
}
