//! Silhouettes: how much nearer each row is to its own cluster than to the next one.
//!
//! A panel of rows meets one cluster after another and keeps two means a row, so no distance is stored.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use fearless_simd::f64x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::ArrayView2;

use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::{blocks, par_map};
use crate::kernels::geometry::dissimilarities::{Dissimilarities, Measure};
use crate::kernels::geometry::distances::squares_in_range;
use crate::kernels::simd::panels::{Halves, Panels, Strip, WIDTH, fold_columns, gather};
use crate::kernels::simd::vectorized;

#[derive(Clone, Debug, PartialEq)]
pub struct Silhouette {
    /// Over the rows that have a value.
    pub mean: f64,
    /// By row, from -1 to 1. Noise has none, and a row alone in its cluster scores 0.
    pub values: Vec<Option<f64>>,
}

#[derive(Clone, Copy, Debug, PartialEq, derive_more::From)]
pub enum Error {
    /// It takes two to compare.
    TooFewClusters { clusters: usize },
    /// Rows are so far apart or so close that squared distances leave the range of floats.
    OutOfRange,
    #[from]
    Halted(Halt),
}

/// `x` has at least one column, and a label for each row: any number, or none for noise.
pub fn score(
    x: ArrayView2<f64>,
    labels: &[Option<usize>],
    measure: Measure,
    monitor: &dyn Monitor,
) -> Result<Silhouette, Error> {
    let mut order: Vec<usize> = (0..labels.len()).filter(|&at| labels[at].is_some()).collect();
    order.sort_by_key(|&position| labels[position]);
    let sizes: Vec<_> = order.chunk_by(|&a, &b| labels[a] == labels[b]).map(<[_]>::len).collect();
    if sizes.len() < 2 {
        return Err(Error::TooFewClusters { clusters: sizes.len() });
    }
    let scores = match measure {
        Measure::EUCLIDEAN => by_panels(x, &order, sizes, monitor)?,
        _ if !measure.suits(x) => return Err(Error::OutOfRange),
        _ => by_lines(&Dissimilarities::new(x, measure), &order, &sizes, monitor)?,
    };
    let mut values = vec![None; labels.len()];
    order.iter().zip(&scores).for_each(|(&position, &score)| values[position] = Some(score));
    Ok(Silhouette { mean: scores.iter().sum::<f64>() / order.len() as f64, values })
}

/// The scores of the rows in `order`, which lists clusters of these sizes one after another.
fn by_panels(
    x: ArrayView2<f64>,
    order: &[usize],
    sizes: Vec<usize>,
    monitor: &dyn Monitor,
) -> Result<Vec<f64>, Error> {
    let points = gather(x, order);
    if !squares_in_range(points.view()) {
        return Err(Error::OutOfRange);
    }
    let cells = points.as_slice().expect("a new matrix is row-major");
    let clusters = Clusters { cells, columns: x.ncols(), sizes };

    let (count, done) = (order.len(), AtomicUsize::new(0));
    let scores = par_map(blocks(count, WIDTH), count.saturating_mul(cells.len()) / 4, |places| {
        monitor.advance(done.fetch_add(places.len(), Ordering::Relaxed), count)?;
        Ok::<_, Halt>(vectorized!(simd => clusters.score_panel(simd, places.start, places.len())))
    })?;
    Ok(scores.concat())
}

/// The same for any distances.
fn by_lines(
    distances: &Dissimilarities,
    order: &[usize],
    sizes: &[usize],
    monitor: &dyn Monitor,
) -> Result<Vec<f64>, Halt> {
    let (count, done) = (order.len(), AtomicUsize::new(0));
    par_map(0..count, count.saturating_mul(count), |place| {
        monitor.advance(done.fetch_add(1, Ordering::Relaxed), count)?;
        let line = distances.line(order[place])?;
        let mut all = order.iter().map(|&other| line[other / WIDTH].0[other % WIDTH]);
        let (mut means, mut start) = (MeanDistances::NONE, 0);
        for &size in sizes {
            means.meet(all.by_ref().take(size).sum(), start..start + size, place);
            start += size;
        }
        Ok(means.score())
    })
}

/// From one row to the rest of its cluster, if there is any, and to the nearest other cluster.
#[derive(Clone, Copy)]
struct MeanDistances {
    within: Option<f64>,
    between: f64,
}

impl MeanDistances {
    const NONE: MeanDistances = MeanDistances { within: None, between: f64::INFINITY };

    /// `sum` is that of the distances from the row at `place` to the cluster at `members`.
    #[inline(always)]
    fn meet(&mut self, sum: f64, members: Range<usize>, place: usize) {
        if !members.contains(&place) {
            self.between = self.between.min(sum / members.len() as f64);
        } else if members.len() > 1 {
            self.within = Some(sum / (members.len() - 1) as f64);
        }
    }

    fn score(&self) -> f64 {
        match (self.within, self.between) {
            (Some(own), next) if own != next => (next - own) / own.max(next),
            _ => 0.0,
        }
    }
}

/// The rows, cluster after cluster.
struct Clusters<'a> {
    cells: &'a [f64],
    columns: usize,
    sizes: Vec<usize>,
}

impl Clusters<'_> {
    /// The silhouettes of `count` rows from place `first`.
    #[simd]
    fn score_panel<S: Simd>(&self, simd: S, first: usize, count: usize) -> Vec<f64> {
        let rows = self.cells[first * self.columns..].chunks_exact(self.columns).take(count);
        let panels = Panels::new(rows, self.columns);
        let (mut means, mut start) = ([MeanDistances::NONE; WIDTH], 0);
        for &size in &self.sizes {
            let members = &self.cells[start * self.columns..][..size * self.columns];
            let Strip(sums) = distance_sums(simd, panels.panel(0), members);
            for (lane, sum) in sums.into_iter().enumerate() {
                means[lane].meet(sum, start..start + size, first + lane);
            }
            start += size;
        }
        means[..count].iter().map(MeanDistances::score).collect()
    }
}

/// For each row of a panel, the sum of its distances to the rows in `members`.
#[inline(always)]
fn distance_sums<S: Simd>(simd: S, panel: &[Strip<f64>], members: &[f64]) -> Strip<f64> {
    let mut sums = [f64x8::splat(simd, 0.0); 2];
    // Two rows at once give the processor enough independent sums to keep busy.
    let mut pairs = members.chunks_exact(2 * panel.len());
    for pair in &mut pairs {
        add_distances(simd, &mut sums, panel, pair.split_at(panel.len()).into());
    }
    if !pairs.remainder().is_empty() {
        add_distances(simd, &mut sums, panel, [pairs.remainder()]);
    }
    Strip::from_halves(sums)
}

#[inline(always)]
fn add_distances<S: Simd, const ROWS: usize>(
    simd: S,
    sums: &mut Halves<S>,
    panel: &[Strip<f64>],
    rows: [&[f64]; ROWS],
) {
    let squares = fold_columns(
        simd,
        panel,
        rows,
        #[inline(always)]
        |sum, a, b| (a - b).mul_add(a - b, sum),
    );
    for [low, high] in squares {
        *sums = [sums[0] + low.sqrt(), sums[1] + high.sqrt()];
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, array};

    use super::*;
    use crate::kernels::exec::monitor::{Strict, Unwatched};
    use crate::kernels::exec::parallel::testing::on_threads;
    use crate::kernels::fixtures::{assert_close, normal};
    use crate::kernels::geometry::distances::{Metric, pairwise};

    fn score(
        x: ArrayView2<f64>,
        labels: &[Option<usize>],
        monitor: &dyn Monitor,
    ) -> Result<Silhouette, Error> {
        super::score(x, labels, Measure::EUCLIDEAN, monitor)
    }

    /// Figures from scikit-learn's `silhouette_samples` without the noise row.
    #[test]
    fn leaves_out_noise_and_scores_a_lone_row_zero() {
        let x = array![[0.0], [1e200], [5.0], [1.0]];
        let found = score(x.view(), &[Some(7), None, Some(2), Some(7)], &Unwatched).unwrap();
        assert_eq!(found.values, [Some(0.8), None, Some(0.0), Some(0.75)]);
        assert_close([&found.mean], &[0.51666666667], 1e-10);
    }

    #[test]
    fn matches_the_definition_far_from_the_origin_on_any_threads() {
        let x = normal(701, 5, 1) + 1e12;
        let labels: Vec<_> = (0..701).map(|at| Some(at % 3)).collect();
        let distances = pairwise(x.view(), x.view(), Metric::Euclidean, &Unwatched).unwrap();
        let expected = Vec::from_iter((0..701).map(|at| {
            let [own, second, third] = [0, 1, 2].map(|step| {
                let others = ((at + step) % 3..701).step_by(3).filter(|&other| other != at);
                others.clone().map(|other| distances[[at, other]]).sum::<f64>()
                    / others.count() as f64
            });
            (second.min(third) - own) / own.max(second.min(third))
        }));
        let run = || score(x.view(), &labels, &Unwatched).unwrap();
        assert_close(run().values.iter().flatten(), &expected, 1e-12);
        let given = super::score(distances.view(), &labels, Measure::Precomputed, &Unwatched);
        assert_close(given.unwrap().values.iter().flatten(), &expected, 1e-12);
        assert_eq!(on_threads(1, run), on_threads(2, run));
    }

    #[test]
    fn copes_with_equal_rows_one_cluster_and_interruption() {
        let (x, labels) = (Array2::ones((4, 2)), [0, 0, 1, 1].map(Some));
        assert_eq!(score(x.view(), &labels, &Unwatched).unwrap().mean, 0.0);
        assert_eq!(score(x.view(), &labels, &Strict::STOPPED), Err(Halt::Interrupted.into()));
        let one = score(x.view(), &[Some(0), Some(0), None, None], &Unwatched);
        assert_eq!(one, Err(Error::TooFewClusters { clusters: 1 }));
    }
}
