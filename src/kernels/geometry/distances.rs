//! Euclidean, Manhattan, cosine and correlation distances between rows. They come from the
//! differences of the cells, so they are accurate however far from the origin.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::{Array2, ArrayView2, Axis, CowArray, Ix2};

use crate::kernels::exec::interrupt;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::par_map;
use crate::kernels::simd::panels::{Halves, Panels, Strip, WIDTH, fold_columns, row};
use crate::kernels::simd::vectorized;

/// Differences between these sizes can be squared and summed without overflow or underflow.
pub const SMALLEST_SPREAD: f64 = 1e-130;
pub const LARGEST_SPREAD: f64 = 1e130;

/// Rounding may widen a radius by this fraction at most, however huge some outlier is.
const MOST_WIDENING: f64 = 1e-6;

/// The steps in one job of `pairwise`.
const BLOCK_WORK: usize = 1 << 22;

/// Searches compare *keys*, or reduced distances: sums over the columns that order pairs as their
/// distances do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metric {
    Euclidean,
    Manhattan,
    /// One minus the cosine of the angle. A row of zeros is at 1 from every other kind of row.
    Cosine,
    /// The same for rows less their own means, which is one minus their correlation.
    Correlation,
}

/// The distance from each row of `a` to each row of `b`, which has as many columns.
pub fn pairwise(
    a: ArrayView2<f64>,
    b: ArrayView2<f64>,
    metric: Metric,
    monitor: &dyn Monitor,
) -> Result<Array2<f64>, Halt> {
    monitor.reserve(8.0 * a.nrows() as f64 * b.nrows() as f64)?;
    let mut out = Array2::zeros((a.nrows(), b.nrows()));
    let (a, b) = (metric.embed(a), metric.embed(b));
    let (a, b) = (a.view(), b.view());
    let panels = Panels::of(b);
    let size = BLOCK_WORK.div_ceil(b.len().max(1)).min(64);
    let jobs = out.axis_chunks_iter_mut(Axis(0), size).enumerate();
    par_map(jobs, a.nrows().saturating_mul(b.len()), |(block, mut out)| {
        for (offset, mut cells) in out.rows_mut().into_iter().enumerate() {
            let from = row(a, block * size + offset);
            let cells = cells.as_slice_mut().expect("a new matrix is row-major");
            vectorized!(simd => distances_from(simd, metric, from, &panels, cells));
            if metric == Metric::Euclidean {
                redo_extremes(from, b, cells);
            }
        }
        monitor.check()
    })?;
    Ok(out)
}

#[simd]
fn distances_from<S: Simd>(simd: S, metric: Metric, from: &[f64], to: &Panels, out: &mut [f64]) {
    for (index, cells) in out.chunks_mut(WIDTH).enumerate() {
        let keys = Strip::from_halves(metric.keys(simd, to.panel(index), from));
        for (cell, key) in cells.iter_mut().zip(keys.0) {
            *cell = metric.distance(key);
        }
    }
}

/// Measures again, without squaring, the distances whose squares may have left the range of floats.
fn redo_extremes(from: &[f64], to: ArrayView2<f64>, distances: &mut [f64]) {
    for (position, distance) in distances.iter_mut().enumerate() {
        if !(SMALLEST_SPREAD..LARGEST_SPREAD).contains(distance) {
            let differences = from.iter().zip(row(to, position)).map(|(a, b)| a - b);
            *distance = differences.filter(|&gap| gap != 0.0).fold(0.0, f64::hypot);
        }
    }
}

impl Metric {
    /// The rows on which keys are taken. The cosine distance is half the squared distance between
    /// directions; one more column gives the rows of zeros a direction of their own.
    pub fn embed(self, rows: ArrayView2<'_, f64>) -> CowArray<'_, f64, Ix2> {
        if matches!(self, Self::Euclidean | Self::Manhattan) {
            let standard = rows.is_standard_layout();
            return if standard {
                rows.into()
            } else {
                rows.as_standard_layout().into_owned().into()
            };
        }
        let mut directions = Array2::zeros((rows.nrows(), rows.ncols() + 1));
        for (row, mut direction) in rows.rows().into_iter().zip(directions.rows_mut()) {
            // Measured from its first cell, a constant row is exactly a row of zeros.
            let origin =
                row.first().filter(|_| self == Self::Correlation).map_or(0.0, |cell| cell / 2.0);
            let offset =
                |cell: &f64| if self == Self::Correlation { cell / 2.0 - origin } else { *cell };
            let largest = row.fold(0.0, |largest, cell| offset(cell).abs().max(largest));
            if largest == 0.0 {
                direction[row.len()] = 1.0;
                continue;
            }
            direction
                .iter_mut()
                .zip(row)
                .for_each(|(scaled, cell)| *scaled = offset(cell) / largest);
            if self == Self::Correlation {
                let mean = direction.sum() / row.len() as f64;
                direction.iter_mut().take(row.len()).for_each(|cell| *cell -= mean);
            }
            direction /= direction.fold(0.0, |sum, cell| sum + cell * cell).sqrt();
        }
        directions.into()
    }

    /// The keys from a row to the rows of a panel.
    #[inline(always)]
    pub fn keys<S: Simd>(self, simd: S, panel: &[Strip<f64>], from: &[f64]) -> Halves<S> {
        // Choosing out here keeps the choice out of the loop.
        let [keys] = if self == Self::Manhattan {
            fold_columns(
                simd,
                panel,
                [from],
                #[inline(always)]
                |sum, a, b| sum + Self::Manhattan.term(a - b),
            )
        } else {
            fold_columns(
                simd,
                panel,
                [from],
                #[inline(always)]
                |sum, a, b| sum + Self::Euclidean.term(a - b),
            )
        };
        keys
    }

    /// The key of a single pair.
    #[inline(always)]
    pub fn key<S: Simd>(self, simd: S, a: &[f64], b: &[f64]) -> f64 {
        let ((a_blocks, a_rest), (b_blocks, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
        let mut sums = f64x8::splat(simd, 0.0);
        for (a, b) in a_blocks.iter().zip(b_blocks) {
            sums += self.term(f64x8::from_slice(simd, a) - f64x8::from_slice(simd, b));
        }
        let term = |gap: f64| if self == Self::Manhattan { gap.abs() } else { gap * gap };
        a_rest.iter().zip(b_rest).fold(sums.reduce_sum(), |sum, (a, b)| sum + term(a - b))
    }

    /// What a column's difference adds to a key. It is rounded before it is added, so that swapping
    /// two columns' differences keeps a tie a tie.
    #[inline(always)]
    pub fn term<S: Simd>(self, difference: f64x8<S>) -> f64x8<S> {
        if self == Self::Manhattan { difference.abs() } else { difference * difference }
    }

    #[inline(always)]
    pub fn distance(self, key: f64) -> f64 {
        match self {
            Self::Euclidean => key.sqrt(),
            Self::Manhattan => key,
            Self::Cosine | Self::Correlation => (key / 2.0).min(2.0),
        }
    }
}

/// The squared distance of a single pair.
#[inline(always)]
pub fn squared_distance<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    Metric::Euclidean.key(simd, a, b)
}

/// Whether the squared distances among the rows can be summed without overflow or underflow.
pub fn squares_in_range(rows: ArrayView2<f64>) -> bool {
    let is_near =
        |at| row(rows, at).iter().zip(row(rows, 0)).all(|(a, b)| (a - b).abs() <= LARGEST_SPREAD);
    (0..rows.nrows()).all(is_near) && !too_close(rows)
}

/// Whether the rows differ, but all by so little that their squared distances would underflow.
pub fn too_close(rows: ArrayView2<f64>) -> bool {
    let differ_by = |size: f64| {
        let mut all = rows.rows().into_iter();
        all.any(|row| row.iter().zip(rows.row(0)).any(|(a, b)| (a - b).abs() > size))
    };
    !differ_by(SMALLEST_SPREAD) && differ_by(0.0)
}

/// The length of the vector of each column's largest magnitude, to which the rounding error of a
/// distance between two rows is proportional.
fn magnitude(rows: ArrayView2<f64>) -> f64 {
    let mut largest = vec![0.0; rows.ncols()];
    for position in interrupt::steps(rows.nrows()) {
        let cells = largest.iter_mut().zip(row(rows, position));
        cells.for_each(|(largest, cell)| *largest = cell.abs().max(*largest));
    }
    largest.into_iter().fold(0.0, f64::hypot)
}

/// `radius` plus the rounding error of a distance among `rows`, so that 0.4 is within 0.3 of 0.1.
pub fn inclusive_radius(radius: f64, rows: ArrayView2<f64>) -> f64 {
    let error = 4.0 * f64::EPSILON * (magnitude(rows) + radius);
    (radius + error.min(MOST_WIDENING * radius)).min(f64::MAX)
}

/// Whether a matrix is surely one of distances. Two rows are too few to tell, and zeros and ones alone
/// are more likely indicators or a graph's edges.
pub fn is_distance_matrix(x: ArrayView2<f64>) -> bool {
    x.nrows() >= 3
        && flaw_as_distances(x).is_none()
        && !x.iter().all(|&cell| cell == 0.0 || cell == 1.0)
}

/// What keeps a matrix from being one of distances, with the row and column at fault.
pub enum Flaw {
    NotSquare,
    Diagonal(usize),
    Negative(usize, usize),
    Asymmetric(usize, usize),
}

/// The first that is more than rounding.
pub fn flaw_as_distances(x: ArrayView2<f64>) -> Option<Flaw> {
    if !x.is_square() {
        return Some(Flaw::NotSquare);
    }
    // The root of a rounding error, as in `sqrt(1 - cor(x))`, is about 1e-8.
    let tolerance = 1e-7 * x.fold(0.0, |largest, &cell| cell.max(largest));
    (0..x.nrows()).find_map(|at| {
        interrupt::checkpoint();
        let mut mirrored = x.row(at).into_iter().zip(x.column(at)).take(at).enumerate();
        let diagonal = (x[[at, at]].abs() > tolerance).then_some(Flaw::Diagonal(at));
        diagonal.or_else(|| {
            mirrored.find_map(|(other, (&a, &b))| match a < -tolerance {
                true => Some(Flaw::Negative(at, other)),
                false => ((a - b).abs() > tolerance).then_some(Flaw::Asymmetric(at, other)),
            })
        })
    })
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;
    use crate::kernels::exec::monitor::Unwatched;

    fn assert_close(found: Array2<f64>, expected: Array2<f64>) {
        assert!((&found - &expected).iter().all(|error| error.abs() < 1e-11), "{found}");
    }

    /// Figures from SciPy's `cdist`, to 1e-11.
    #[test]
    fn matches_scipy_at_any_offset_and_unit() {
        let (a, b) = (array![[1.0, 0.0], [2.0, 6.0]], array![[1.0, 2.0], [3.0, 5.0]]);
        let measure = |metric, change: fn(f64) -> f64| {
            pairwise(a.mapv(change).view(), b.mapv(change).view(), metric, &Unwatched).unwrap()
        };
        let straight = array![[4.0, 29.0], [17.0, 2.0]].mapv(f64::sqrt);
        assert_close(measure(Metric::Euclidean, |x| x + 1e12), straight.clone());
        assert_close(measure(Metric::Euclidean, |x| x * 1e200) / 1e200, straight.clone());
        assert_close(measure(Metric::Euclidean, |x| x * 1e-200) / 1e-200, straight);
        assert_close(measure(Metric::Manhattan, |x| x), array![[2.0, 7.0], [5.0, 2.0]]);
        let angles = array![[0.5527864045, 0.485504244572], [0.0100505063388, 0.023812939816]];
        assert_close(measure(Metric::Cosine, |x| x * 1e200), angles);
    }

    #[test]
    fn a_row_of_zeros_is_at_right_angles_to_the_rest() {
        let rows = array![[0.0, 3.0], [0.0, 4.0]].reversed_axes();
        let found = pairwise(rows.view(), rows.view(), Metric::Cosine, &Unwatched).unwrap();
        assert_close(found, array![[0.0, 1.0], [1.0, 0.0]]);
    }

    #[test]
    fn empty_shapes_give_empty_or_zero_results() {
        for (a, b, columns) in [(0, 3, 2), (3, 0, 2), (2, 3, 0)] {
            let (from, to) = (Array2::ones((a, columns)), Array2::ones((b, columns)));
            let found = pairwise(from.view(), to.view(), Metric::Euclidean, &Unwatched);
            assert_eq!(found, Ok(Array2::zeros((a, b))));
        }
    }
}
