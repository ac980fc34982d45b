//! Union-find (disjoint sets) with path halving, lock-free so that several threads may unite at once.
//!
//! A parent is always earlier than its child, so a set's root is its earliest member in whatever
//! order the unions came. Sets only grow, so a stale read still names a member of the right set.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

pub struct UnionFind {
    parents: Vec<AtomicUsize>,
}

impl UnionFind {
    /// Each of `0..count` on its own.
    pub fn new(count: usize) -> Self {
        Self { parents: (0..count).map(AtomicUsize::new).collect() }
    }

    /// The root of a member's set.
    #[inline]
    pub fn find(&self, mut member: usize) -> usize {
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

    /// Returns the root of the united set.
    #[inline]
    pub fn union(&self, mut a: usize, mut b: usize) -> usize {
        loop {
            (a, b) = (self.find(a), self.find(b));
            let (early, late) = (a.min(b), a.max(b));
            if a == b || self.parents[late].compare_exchange(late, early, Relaxed, Relaxed).is_ok()
            {
                return early;
            }
        }
    }
}
