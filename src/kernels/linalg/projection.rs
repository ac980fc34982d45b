//! Affine maps of rows, and Mahalanobis distances. Rows are centred first, which keeps
//! the digits far from the origin, and each gets the same arithmetic wherever it stands.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::{Array1, Array2, ArrayView2, Axis, Slice};

use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::{blocks, par_map};
use crate::kernels::simd::panels::{Halves, Strip, WIDTH, fold_columns, row, set_lane};
use crate::kernels::simd::vectorized;

/// The functions whose sums fit in the registers together.
const GROUP: usize = 2;
/// The multiplications in one job.
const JOB_WORK: usize = 1 << 20;

/// `offsets + weights @ (row - centre)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Projection {
    pub centre: Array1<f64>,
    /// Outputs × inputs, row-major.
    pub weights: Array2<f64>,
    pub offsets: Array1<f64>,
}

/// The squared length of `whitening @ (row - centre)`: Mahalanobis's distance, squared.
#[derive(Clone, Debug, PartialEq)]
pub struct Ellipsoid {
    pub centre: Array1<f64>,
    /// Lower triangular, row-major.
    pub whitening: Array2<f64>,
}

impl Projection {
    /// Onto axes (outputs × inputs), each turned so that its largest loading is positive.
    pub fn onto_axes(centre: Array1<f64>, axes: ArrayView2<f64>) -> Self {
        let mut weights = axes.as_standard_layout().into_owned();
        for mut axis in weights.outer_iter_mut() {
            // Of loadings that only rounding tells apart, the first decides.
            let is_larger = |next: f64, most: f64| next.abs() > most.abs() * (1.0 + 1e-10);
            let largest =
                axis.fold(0.0, |most, &next| if is_larger(next, most) { next } else { most });
            axis.mapv_inplace(|loading| loading * largest.signum() + 0.0);
        }
        Self { centre, offsets: Array1::zeros(weights.nrows()), weights }
    }

    /// Rows × outputs.
    pub fn apply(&self, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Array2<f64>, Halt> {
        map_panels(x, self.offsets.len(), self.weights.len(), monitor, &|panel, centred, out| {
            vectorized!(simd => project(simd, self, panel, centred, out));
        })
    }

    /// The same with at most `count` outputs.
    pub fn leading(&self, count: usize) -> Self {
        let kept = Slice::from(..count.min(self.offsets.len()));
        Self {
            centre: self.centre.clone(),
            weights: self.weights.slice_axis(Axis(0), kept).to_owned(),
            offsets: self.offsets.slice_axis(Axis(0), kept).to_owned(),
        }
    }

    /// The outputs at the origin: the intercepts of the functions.
    pub fn constants(&self) -> Array1<f64> {
        &self.offsets - self.weights.dot(&self.centre)
    }
}

/// Rows × ellipsoids.
pub fn squared_distances(
    x: ArrayView2<f64>,
    ellipsoids: &[Ellipsoid],
    monitor: &dyn Monitor,
) -> Result<Array2<f64>, Halt> {
    let work = ellipsoids.len() * x.ncols().pow(2) / 2;
    map_panels(x, ellipsoids.len(), work, monitor, &|panel, centred, out| {
        for (ellipsoid, out) in ellipsoids.iter().zip(out) {
            *out = vectorized!(simd => measure(simd, ellipsoid, panel, centred));
        }
    })
}

/// From a panel of rows and a spare one of the same size, fills a panel of results.
type PanelMap<'a> = dyn Fn(&[Strip<f64>], &mut [Strip<f64>], &mut [Strip<f64>]) + Sync + 'a;

fn map_panels(
    x: ArrayView2<f64>,
    outputs: usize,
    row_work: usize,
    monitor: &dyn Monitor,
    map: &PanelMap,
) -> Result<Array2<f64>, Halt> {
    monitor.reserve(8.0 * x.nrows() as f64 * outputs as f64)?;
    let mut results = Array2::zeros((x.nrows(), outputs));
    let rows = (JOB_WORK / (row_work + WIDTH)).max(8 * WIDTH).next_multiple_of(WIDTH);
    let jobs = x.axis_chunks_iter(Axis(0), rows).zip(results.axis_chunks_iter_mut(Axis(0), rows));
    par_map(jobs, x.nrows().saturating_mul(x.ncols() + row_work / 8), |(x, results)| {
        let results = results.into_slice().expect("a new array is row-major");
        let [mut panel, mut spare, mut out] =
            [x.ncols(), x.ncols(), outputs].map(|size| vec![Strip::default(); size]);
        for positions in blocks(x.nrows(), WIDTH) {
            for (lane, position) in positions.clone().enumerate() {
                set_lane(&mut panel, lane, row(x, position));
            }
            map(&panel, &mut spare, &mut out);
            for (lane, position) in positions.enumerate() {
                let cells = results[position * outputs..].iter_mut();
                cells.zip(&out).for_each(|(cell, strip)| *cell = strip.0[lane]);
            }
        }
        monitor.check()
    })?;
    Ok(results)
}

#[simd]
fn project<S: Simd>(
    simd: S,
    projection: &Projection,
    panel: &[Strip<f64>],
    centred: &mut [Strip<f64>],
    out: &mut [Strip<f64>],
) {
    subtract(simd, panel, &projection.centre, centred);
    for (group, out) in out.chunks_mut(GROUP).enumerate() {
        let sums = multiply_group(simd, centred, projection.weights.view(), group * GROUP);
        for (index, (out, sum)) in out.iter_mut().zip(sums).enumerate() {
            let offset = projection.offsets[group * GROUP + index];
            *out = Strip::from_halves([sum[0] + offset, sum[1] + offset]);
        }
    }
}

#[simd]
fn measure<S: Simd>(
    simd: S,
    ellipsoid: &Ellipsoid,
    panel: &[Strip<f64>],
    centred: &mut [Strip<f64>],
) -> Strip<f64> {
    subtract(simd, panel, &ellipsoid.centre, centred);
    let mut total = [f64x8::splat(simd, 0.0); 2];
    for group in blocks(panel.len(), GROUP) {
        let whitening = ellipsoid.whitening.view();
        let sums = multiply_group(simd, &centred[..group.end], whitening, group.start);
        for sum in &sums[..group.len()] {
            total = [sum[0].mul_add(sum[0], total[0]), sum[1].mul_add(sum[1], total[1])];
        }
    }
    Strip::from_halves(total)
}

#[inline(always)]
fn subtract<S: Simd>(simd: S, panel: &[Strip<f64>], centre: &Array1<f64>, out: &mut [Strip<f64>]) {
    let centre = centre.as_slice().expect("a centre is contiguous");
    for ((out, strip), &middle) in out.iter_mut().zip(panel).zip(centre) {
        let cells = strip.load(simd);
        *out = Strip::from_halves([cells[0] - middle, cells[1] - middle]);
    }
}

/// The panel times the rows of `weights` from `first` on. Past the end, the last row repeats.
#[inline(always)]
fn multiply_group<S: Simd>(
    simd: S,
    panel: &[Strip<f64>],
    weights: ArrayView2<f64>,
    first: usize,
) -> [Halves<S>; GROUP] {
    let mut rows = [[].as_slice(); GROUP];
    for (index, cells) in rows.iter_mut().enumerate() {
        *cells = &row(weights, (first + index).min(weights.nrows() - 1))[..panel.len()];
    }
    fold_columns(
        simd,
        panel,
        rows,
        #[inline(always)]
        |sum, cells, weight| cells.mul_add(weight, sum),
    )
}
