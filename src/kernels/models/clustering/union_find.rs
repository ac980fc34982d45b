//! Disjoint sets that several threads may join at once.
//!
//! A parent is always earlier than its child, so a set's root is its earliest member in whatever
//! order the joins came. Sets only grow, so a stale read still names a member of the right set.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

pub struct Sets {
    parents: Vec<AtomicUsize>,
}

impl Sets {
    /// Each of `0..count` on its own.
    pub fn new(count: usize) -> Self {
        Self { parents: (0..count).map(AtomicUsize::new).collect() }
    }

    #[inline]
    pub fn root(&self, mut member: usize) -> usize {
        loop {
            let parent = self.parents[member].load(Relaxed);
            let grandparent = self.parents[parent].load(Relaxed);
            if grandparent == parent {
                return parent;
            }
            self.parents[member].store(grandparent, Relaxed);
            member = grandparent;
        }
    }

    /// Returns the root of the joined set.
    #[inline]
    pub fn join(&self, mut a: usize, mut b: usize) -> usize {
        loop {
            (a, b) = (self.root(a), self.root(b));
            let (early, late) = (a.min(b), a.max(b));
            if a == b || self.parents[late].compare_exchange(late, early, Relaxed, Relaxed).is_ok()
            {
                return early;
            }
        }
    }
}
