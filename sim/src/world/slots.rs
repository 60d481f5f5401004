//! Items that keep their place while others come and go. A freed place is used again.

use std::mem::ManuallyDrop;

pub(super) struct Slots<T> {
    items: Vec<Option<T>>,
    free: Vec<u32>,
}

impl<T> Default for Slots<T> {
    fn default() -> Slots<T> {
        Slots { items: Vec::new(), free: Vec::new() }
    }
}

impl<T> Slots<T> {
    pub fn len(&self) -> usize {
        self.items.len() - self.free.len()
    }

    /// How many places there are, free ones included.
    pub fn extent(&self) -> usize {
        self.items.len()
    }

    #[inline(always)]
    pub fn insert(&mut self, item: T) -> u32 {
        // With no destructor to run, the compiler can build the item directly in its slot. The slot
        // is empty, so nothing leaks.
        let item = ManuallyDrop::new(item);
        let slot = self.free.pop().unwrap_or_else(|| {
            self.items.push(None);
            self.items.len() as u32 - 1
        });
        std::mem::forget(self.items[slot as usize].replace(ManuallyDrop::into_inner(item)));
        slot
    }

    #[inline]
    pub fn get(&self, slot: u32) -> Option<&T> {
        self.items[slot as usize].as_ref()
    }

    #[inline]
    pub fn get_mut(&mut self, slot: u32) -> Option<&mut T> {
        self.items[slot as usize].as_mut()
    }

    #[inline(always)]
    pub fn take(&mut self, slot: u32) -> Option<T> {
        let place = &mut self.items[slot as usize];
        if place.is_some() {
            self.free.push(slot);
        }
        place.take()
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        (0..).zip(&self.items).filter_map(|(slot, item)| Some((slot, item.as_ref()?)))
    }
}
