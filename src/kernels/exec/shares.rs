//! A long vector that threads write side by side, each from the start of its own share.
//!
//! Filling it with zeros first would be one more pass over memory, which for a file's columns costs
//! a good part of reading them.

use std::mem::MaybeUninit;

use super::{parallel, room};

pub struct Shares<T> {
    /// Empty, with room for all the shares.
    items: Vec<T>,
    sizes: Vec<usize>,
    written: Vec<usize>,
}

/// Its first `written` slots hold items.
pub struct Share<'s, T> {
    slots: &'s mut [MaybeUninit<T>],
    written: &'s mut usize,
}

#[allow(unsafe_code)]
impl<T: Copy> Shares<T> {
    pub fn new(sizes: &[usize]) -> Self {
        let items = room::with_capacity(sizes.iter().sum());
        Shares { items, sizes: sizes.to_vec(), written: vec![0; sizes.len()] }
    }

    pub fn each(&mut self) -> impl Iterator<Item = Share<'_, T>> {
        let slots = parallel::cut(self.items.spare_capacity_mut(), &self.sizes);
        slots.zip(&mut self.written).map(|(slots, written)| Share { slots, written })
    }

    /// What has been written, without the room that any share left unused.
    pub fn join(mut self) -> Vec<T> {
        let (mut start, mut length) = (0, 0);
        for (size, written) in self.sizes.iter().zip(&self.written) {
            if start != length {
                self.items.spare_capacity_mut().copy_within(start..start + written, length);
            }
            (start, length) = (start + size, length + written);
        }
        // SAFETY: the written slots of all shares now lie end to end.
        unsafe { self.items.set_len(length) };
        self.items
    }
}

#[allow(unsafe_code)]
impl<T: Copy> Share<'_, T> {
    pub fn room_left(&self) -> usize {
        self.slots.len() - *self.written
    }

    /// Takes as many items as it has room for.
    #[inline]
    pub fn extend(&mut self, items: impl Iterator<Item = T>) {
        let slots = self.slots[*self.written..].iter_mut();
        *self.written += slots.zip(items).map(|(slot, item)| _ = slot.write(item)).count();
    }

    /// Adds `count` copies of `blank`, and lends them out to be written over.
    #[inline]
    pub fn grow(&mut self, count: usize, blank: T) -> &mut [T] {
        self.slots[*self.written..][..count].fill(MaybeUninit::new(blank));
        *self.written += count;
        self.latest(count)
    }

    #[inline]
    pub fn latest(&mut self, count: usize) -> &mut [T] {
        // SAFETY: `written` counts only slots that have been written.
        let items = unsafe { self.slots[..*self.written].assume_init_mut() };
        &mut items[*self.written - count..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_join_without_their_unused_room() {
        let mut shares = Shares::new(&[3, 0, 4, 2]);
        for (mut share, first) in shares.each().zip([10, 20, 30, 40]) {
            share.extend(first..first + 2);
            if share.room_left() > 1 {
                share.grow(1, 0)[0] += 7;
                share.latest(2)[0] = 5;
            }
        }
        assert_eq!(shares.join(), [10, 11, 30, 5, 7, 40, 41]);
    }
}
