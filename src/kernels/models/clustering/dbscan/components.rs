//! The connected components of the core rows, by union-find, without measuring pairs that are
//! already known to be connected.
//!
//! In a dense region, whole branches of the k-d tree soon belong to one set. Remembering such runs
//! of places lets a leaf skip them, so dense data costs no more than sparse.

use std::ops::{ControlFlow, Range};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use fearless_simd::Simd;

use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::geometry::neighbors::radius::{Matches, RadiusIndex, Visitor};
use crate::kernels::models::clustering::union_find::UnionFind;

/// For each row, a code below the number of rows that all in its component have.
pub fn connected(cores: &RadiusIndex, monitor: &dyn Monitor) -> Result<Vec<usize>, Halt> {
    let count = cores.order().len();
    let links = Links {
        sets: UnionFind::new(count),
        run_ends: (1..=count).map(AtomicUsize::new).collect(),
    };
    cores.in_batches(count, monitor, |leaf| {
        let mut linker = Linker { links: &links, leaf: leaf.clone() };
        cores.search(&cores.points(leaf.clone()), leaf.start, &mut linker, monitor)?;
        Ok::<Vec<()>, Halt>(Vec::new())
    })?;
    let mut groups = vec![0; count];
    for (place, &position) in cores.order().iter().enumerate() {
        groups[position] = links.sets.find(place);
    }
    Ok(groups)
}

struct Links {
    sets: UnionFind,
    /// From each place up to this one, all are known to be in one set. That stays true once true.
    run_ends: Vec<AtomicUsize>,
}

impl Links {
    /// The root of these places, if they are known to have the same one.
    #[inline]
    fn common_root(&self, places: &Range<usize>) -> Option<usize> {
        let root = self.sets.find(places.start);
        let mut end = self.run_ends[places.start].load(Relaxed);
        while end < places.end && self.sets.find(end) == root {
            end = self.run_ends[end].load(Relaxed);
            self.run_ends[places.start].store(end, Relaxed);
        }
        (end >= places.end).then_some(root)
    }
}

/// Links the rows of one leaf to each other and to earlier ones. Later leaves will do the rest.
struct Linker<'a> {
    links: &'a Links,
    leaf: Range<usize>,
}

impl Visitor for Linker<'_> {
    fn wanted(&self, places: Range<usize>) -> u64 {
        if places.start > self.leaf.start {
            return 0;
        }
        let Some(theirs) = self.links.common_root(&places) else { return u64::MAX };
        if self.links.common_root(&self.leaf) == Some(theirs) {
            return 0;
        }
        let is_apart = |place| u64::from(self.links.sets.find(place) != theirs);
        self.leaf.clone().rev().fold(0, |apart, place| apart << 1 | is_apart(place))
    }

    #[inline(always)]
    fn visit<S: Simd>(&mut self, _: S, query: usize, found: &Matches) -> ControlFlow<()> {
        let (links, own) = (self.links, self.leaf.start + query);
        let Some(theirs) = links.common_root(&found.leaf) else {
            found.places().fold(own, |root, place| links.sets.union(root, place));
            return ControlFlow::Continue(());
        };
        let root = links.sets.union(own, theirs);
        if links.common_root(&self.leaf) == Some(root) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }
}
