//! How far apart any two rows are, by a metric or as a matrix says, one row's distances at a time.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::{ArrayView2, CowArray, Ix2};

use super::distances::{LARGEST_SPREAD, Metric, squares_in_range};
use crate::kernels::exec::monitor::Halt;
use crate::kernels::exec::parallel::par_map;
use crate::kernels::simd::panels::{Panels, Strip, WIDTH, row};
use crate::kernels::simd::vectorized;

/// Panels that one job measures.
const BLOCK: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    By(Metric),
    /// The rows are those of a matrix of distances, but for rounding.
    Precomputed,
}

impl Measure {
    pub const EUCLIDEAN: Measure = Measure::By(Metric::Euclidean);

    /// Whether the distances among these rows can be worked out and summed.
    pub fn suits(self, x: ArrayView2<f64>) -> bool {
        match self {
            Measure::By(Metric::Euclidean) => squares_in_range(x),
            Measure::By(Metric::Cosine | Metric::Correlation) => true,
            _ => x.iter().all(|cell| cell.abs() <= LARGEST_SPREAD),
        }
    }
}

pub enum Dissimilarities<'a> {
    Measured { metric: Metric, points: CowArray<'a, f64, Ix2>, panels: Panels },
    Given(ArrayView2<'a, f64>),
}

impl<'a> Dissimilarities<'a> {
    pub fn new(x: ArrayView2<'a, f64>, measure: Measure) -> Self {
        let Measure::By(metric) = measure else { return Self::Given(x) };
        let points = metric.embed(x);
        Self::Measured { metric, panels: Panels::of(points.view()), points }
    }

    pub fn rows(&self) -> usize {
        match self {
            Self::Measured { points, .. } => points.nrows(),
            Self::Given(matrix) => matrix.nrows(),
        }
    }

    /// From one row to all, each exactly as far as the other way round. What fills up the last strip
    /// means nothing.
    pub fn line(&self, position: usize) -> Result<Vec<Strip<f64>>, Halt> {
        let mut strips = vec![Strip::default(); self.rows().div_ceil(WIDTH)];
        match self {
            Self::Measured { metric, points, panels } => {
                let point = row(points.view(), position);
                par_map(
                    strips.chunks_mut(BLOCK).enumerate(),
                    2 * points.len(),
                    |(block, strips)| {
                        vectorized!(simd => fill(simd, *metric, strips, panels, block * BLOCK, point));
                        Ok::<_, Halt>(())
                    },
                )?;
            }
            Self::Given(matrix) => {
                let cells = strips.iter_mut().flat_map(|strip| &mut strip.0);
                let both_ways = matrix.row(position).into_iter().zip(matrix.column(position));
                cells.zip(both_ways).for_each(|(cell, (a, b))| *cell = a.midpoint(*b).max(0.0));
            }
        }
        Ok(strips)
    }
}

#[simd]
fn fill<S: Simd>(
    simd: S,
    metric: Metric,
    strips: &mut [Strip<f64>],
    panels: &Panels,
    first: usize,
    point: &[f64],
) {
    for (index, strip) in (first..).zip(strips) {
        let [low, high] = metric.keys(simd, panels.panel(index), point);
        *strip = match metric {
            Metric::Euclidean => Strip::from_halves([low.sqrt(), high.sqrt()]),
            _ => Strip(Strip::from_halves([low, high]).0.map(|key| metric.distance(key))),
        };
    }
}
