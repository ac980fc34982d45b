//! Agglomerative hierarchical clustering: every row starts alone, and the two nearest clusters merge
//! until one is left.

mod active_set;
mod lance_williams;
mod minimum_spanning_tree;
mod nn_chain;
#[cfg(test)]
mod tests;
mod ward;

use ndarray::ArrayView2;

use self::lance_williams::{DistanceMatrix, LanceWilliams};
use self::ward::Centroids;
use super::labels::Numbering;
use super::union_find::UnionFind;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::geometry::dissimilarities::{Dissimilarities, Measure};
pub use crate::kernels::geometry::neighbors::Error;

/// Of a height, the share by which rounding may have raised a merge that is at it.
const ROUNDING: f64 = 1e-12;

/// How far apart two clusters are. Only `Complete` and `Average` need room for all pairs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// The root of twice the rise in the sum of squares that merging them would bring.
    Ward,
    /// As their nearest rows.
    Single,
    /// As their farthest rows.
    Complete,
    /// As their rows on average.
    Average,
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub cut: Cut,
    /// `Ward` only with Euclidean distances.
    pub linkage: Linkage,
    pub measure: Measure,
}

/// Where the merging stops.
#[derive(Clone, Copy, Debug)]
pub enum Cut {
    /// From 1 to the number of rows.
    Clusters(usize),
    /// Merges at this height are still made.
    Height(f64),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Agglomerative {
    /// The clusters at the cut, numbered by first appearance.
    pub labels: Vec<usize>,
    pub sizes: Vec<usize>,
    /// One fewer than the rows, lowest first.
    pub merges: Vec<Merge>,
}

/// A fork of the dendrogram. Of `n` rows, nodes below `n` are rows, and node `n + i` is merge `i`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Merge {
    /// The lower node first.
    pub nodes: [usize; 2],
    pub height: f64,
    /// The rows beneath it.
    pub size: usize,
}

/// A merge as it is found, in no order of height: a row from each side.
struct Link {
    rows: [usize; 2],
    height: f64,
}

/// `x` has at least one row and one column.
pub fn fit(
    x: ArrayView2<f64>,
    settings: &Settings,
    monitor: &dyn Monitor,
) -> Result<Agglomerative, Error> {
    let Settings { cut, linkage, measure } = *settings;
    if !measure.suits(x) {
        return Err(Error::OutOfRange);
    }
    let count = x.nrows();
    let mut links = match (linkage, measure) {
        (Linkage::Ward, _) => nn_chain::links(Centroids::new(x), count, monitor),
        (Linkage::Single, Measure::By(metric)) => minimum_spanning_tree::links(x, metric, monitor),
        (Linkage::Single, _) => by_updates(x, measure, lance_williams::single, monitor),
        (Linkage::Complete, _) => by_updates(x, measure, lance_williams::complete, monitor),
        (Linkage::Average, _) => by_updates(x, measure, lance_williams::average, monitor),
    }?;
    links.sort_by(|a, b| a.height.total_cmp(&b.height));

    let made = match cut {
        Cut::Clusters(k) => count - k,
        Cut::Height(height) => {
            links.partition_point(|link| link.height <= height * (1.0 + ROUNDING))
        }
    };
    let sets = UnionFind::new(count);
    for link in &links[..made] {
        sets.union(link.rows[0], link.rows[1]);
    }
    let mut numbering = Numbering::new(count);
    let labels = (0..count).map(|position| numbering.label(sets.find(position))).collect();
    Ok(Agglomerative { labels, sizes: numbering.sizes, merges: dendrogram(&links) })
}

fn by_updates(
    x: ArrayView2<f64>,
    measure: Measure,
    update: impl LanceWilliams,
    monitor: &dyn Monitor,
) -> Result<Vec<Link>, Halt> {
    let matrix = DistanceMatrix::new(Dissimilarities::new(x, measure), update, monitor)?;
    nn_chain::links(matrix, x.nrows(), monitor)
}

impl Agglomerative {
    /// The merges that make the clusters.
    pub fn merges_below_cut(&self) -> usize {
        self.labels.len() - self.sizes.len()
    }

    /// The rows beneath a node.
    pub fn size_of(&self, node: usize) -> usize {
        node.checked_sub(self.labels.len()).map_or(1, |merge| self.merges[merge].size)
    }
}

fn dendrogram(links: &[Link]) -> Vec<Merge> {
    let count = links.len() + 1;
    let sets = UnionFind::new(count);
    let (mut nodes, mut sizes) = (Vec::from_iter(0..count), vec![1; count]);
    let merges = links.iter().enumerate().map(|(index, link)| {
        let [a, b] = link.rows.map(|position| sets.find(position));
        let merge = Merge {
            nodes: [nodes[a].min(nodes[b]), nodes[a].max(nodes[b])],
            height: link.height,
            size: sizes[a] + sizes[b],
        };
        let root = sets.union(a, b);
        (nodes[root], sizes[root]) = (count + index, merge.size);
        merge
    });
    merges.collect()
}
