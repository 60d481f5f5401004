//! Memory that only a host knows of.

use std::cell::Cell;
use std::rc::Rc;

/// A count of bytes, which all clones share. Memory is counted and never measured, so that a
/// scenario reaches the limit at the same place on every machine.
#[derive(Clone, Debug, Default)]
pub struct Memory(Rc<Cell<u64>>);

impl Memory {
    /// Counts so many more bytes.
    pub fn take(&self, bytes: u64) {
        self.0.set(self.0.get() + bytes);
    }

    /// Counts so many fewer.
    pub fn free(&self, bytes: u64) {
        self.0.set(self.0.get() - bytes);
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.0.get()
    }
}
