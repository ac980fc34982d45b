//! Ward's linkage, which needs only the centroid and the size of each cluster.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::{Array2, ArrayView2, aview1, s};

use super::active_set::ActiveSet;
use super::nn_chain::{Clusters, Nearest};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::geometry::distances::Metric;
use crate::kernels::geometry::quantized::approximate_median;
use crate::kernels::simd::panels::{Strip, WIDTH, at_most, lanes_of, row};
use crate::kernels::simd::vectorized;

/// Lets ties through a comparison that is rounded differently from the distance itself.
const MARGIN: f64 = 1.0 + 1e-12;

pub struct Centroids {
    /// Measured from amid the rows, so that averaging loses nothing far from the origin.
    centroids: Array2<f64>,
    sizes: Vec<f64>,
    /// The centroids again, each with the inverse of its size.
    active: ActiveSet,
}

impl Centroids {
    pub fn new(x: ArrayView2<f64>) -> Self {
        let mut centroids = x.as_standard_layout().into_owned();
        centroids -= &aview1(&approximate_median(x));
        Self {
            active: ActiveSet::new(centroids.view(), 1.0),
            sizes: vec![1.0; x.nrows()],
            centroids,
        }
    }

    /// Half the squared distance of two clusters is that of their centroids over `1/m + 1/n`.
    #[simd]
    fn scan<S: Simd>(&self, simd: S, from: usize, nearest: &mut Nearest) {
        let (centroid, inverse) = (row(self.centroids.view(), from), self.sizes[from].recip());
        let mut bound = f64::MAX / 4.0;
        for (index, inverses) in self.active.numbers.iter().enumerate() {
            let squares = Metric::Euclidean.keys(simd, self.active.panels.panel(index), centroid);
            let [low, high] = inverses.load(simd);
            // An empty place gives NaN, which is not at most anything.
            let excess =
                [squares[0] - (low + inverse) * bound, squares[1] - (high + inverse) * bound];
            for lane in lanes_of(at_most(excess, 0.0)) {
                if let Some(other) = self.active.rows[index * WIDTH + lane].filter(|&at| at != from)
                {
                    let square = Strip::from_halves(squares).0[lane];
                    nearest.offer(other, (2.0 * square / (inverses.0[lane] + inverse)).sqrt());
                    bound = nearest.distance * nearest.distance * (MARGIN / 2.0);
                }
            }
        }
    }
}

impl Clusters for Centroids {
    fn first(&self) -> usize {
        self.active.first().expect("a cluster is left")
    }

    fn search(&mut self, from: usize, nearest: &mut Nearest, _: &dyn Monitor) -> Result<(), Halt> {
        vectorized!(simd => self.scan(simd, from, nearest));
        Ok(())
    }

    fn merge(&mut self, early: usize, late: usize) {
        self.sizes[late] += self.sizes[early];
        let weight = self.sizes[early] / self.sizes[late];
        let (gone, mut kept) = self.centroids.multi_slice_mut((s![early, ..], s![late, ..]));
        kept.zip_mut_with(&gone, |kept, gone| *kept += (gone - *kept) * weight);
        self.active.update(late, row(self.centroids.view(), late), self.sizes[late].recip());
        self.active.remove(early, self.centroids.view());
    }
}
