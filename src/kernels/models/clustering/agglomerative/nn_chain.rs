//! The nearest-neighbour chain: follow nearest neighbours until two are each other's, and merge them.
//!
//! Under these linkages a merged cluster is never nearer to a third than both its parts were, so
//! the rest of the chain stays valid, and the merges are those of always taking the nearest pair.

use super::Link;
use crate::kernels::exec::monitor::{Halt, Monitor};

/// The clusters not yet merged, each known by its last row.
pub trait Clusters {
    fn first(&self) -> usize;

    /// Shows `nearest` the other clusters in order, or at least those that it could accept.
    fn search(
        &mut self,
        from: usize,
        nearest: &mut Nearest,
        monitor: &dyn Monitor,
    ) -> Result<(), Halt>;

    /// `early` is before `late`, which stands for both from now on.
    fn merge(&mut self, early: usize, late: usize);
}

/// Of equally near clusters, the one that the chain came from, or else the earliest.
pub struct Nearest {
    pub distance: f64,
    cluster: usize,
    previous: Option<usize>,
}

impl Nearest {
    #[inline(always)]
    pub fn offer(&mut self, cluster: usize, distance: f64) {
        if distance <= self.distance && (distance < self.distance || Some(cluster) == self.previous)
        {
            (self.cluster, self.distance) = (cluster, distance);
        }
    }
}

pub fn links(
    mut clusters: impl Clusters,
    count: usize,
    monitor: &dyn Monitor,
) -> Result<Vec<Link>, Halt> {
    let (mut links, mut chain) = (Vec::with_capacity(count), Vec::new());
    let mut heights = vec![0.0; count];
    while links.len() + 1 < count {
        monitor.advance(links.len(), count - 1)?;
        let tip = chain.pop().unwrap_or_else(|| clusters.first());
        let mut nearest =
            Nearest { distance: f64::MAX, cluster: tip, previous: chain.last().copied() };
        clusters.search(tip, &mut nearest, monitor)?;
        // Only rounding can lead farther back than one step, or below an earlier merge of the same rows.
        let Some(back) = chain.iter().rposition(|&cluster| cluster == nearest.cluster) else {
            chain.extend([tip, nearest.cluster]);
            continue;
        };
        chain.truncate(back);
        let (early, late) = (tip.min(nearest.cluster), tip.max(nearest.cluster));
        heights[late] = nearest.distance.max(heights[early]).max(heights[late]);
        links.push(Link { rows: [early, late], height: heights[late] });
        clusters.merge(early, late);
    }
    Ok(links)
}
