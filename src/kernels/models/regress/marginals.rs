//! Each column's mean and sum of squares, without the cross-products.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::{Array1, ArrayView2, Axis, aview1};

use super::design::{Design, Error, Marginals};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::{blocks, par_map};
use crate::kernels::simd::panels::row;
use crate::kernels::simd::vectorized;
use crate::kernels::stats::descriptive::is_negligible;
use crate::kernels::stats::moments::check_range;

/// The columns that are read twice while they are in the cache.
const BLOCK: usize = 512;

impl Design<'_> {
    pub fn marginals(&self, monitor: &dyn Monitor) -> Result<Marginals, Error> {
        let sample = self.sample;
        let rows = (0..sample.x.nrows()).map(|at| (at, sample.weight(at)));
        let rows = Vec::from_iter(rows.filter(|(_, weight)| *weight > 0.0));
        let weight: f64 = rows.iter().map(|(_, weight)| weight).sum();
        let target = sample.target.map(|target| (aview1(target).insert_axis(Axis(1)), 0..1));
        let jobs = blocks(sample.x.ncols(), BLOCK).map(|columns| (sample.x, columns)).chain(target);
        let parts = par_map(jobs, sample.x.len(), |(x, columns)| {
            monitor.check()?;
            Ok::<_, Halt>(vectorized!(simd => spreads(simd, x, columns, &rows, weight)))
        })?;
        let all = Vec::from_iter(parts.into_iter().flatten());
        let squares = Array1::from_iter(all.iter().map(|spread| spread.squares));
        check_range(squares.view(), |column| all[column].varies)?;
        let of_column = |&Spread { mean, squares, .. }: &Spread| {
            let squares =
                if is_negligible((squares / weight).sqrt(), mean.abs()) { 0.0 } else { squares };
            if self.intercept { (mean, squares) } else { (0.0, squares + weight * mean * mean) }
        };
        let (means, squares): (Vec<f64>, Vec<f64>) = all.iter().map(of_column).unzip();
        check_range(aview1(&squares), |column| !self.intercept && all[column].mean != 0.0)?;
        Ok(Marginals { weight, means: means.into(), squares: squares.into() })
    }
}

struct Spread {
    mean: f64,
    squares: f64,
    /// Even if by too little to square.
    varies: bool,
}

/// `rows` are positions with their weights, which add up to `total`. The mean is first measured from
/// the first row, so that a constant column gives exact zeros, and then corrected.
#[simd]
fn spreads<S: Simd>(
    _simd: S,
    x: ArrayView2<f64>,
    columns: Range<usize>,
    rows: &[(usize, f64)],
    total: f64,
) -> Vec<Spread> {
    let mut means = row(x, rows[0].0)[columns.clone()].to_vec();
    let (mut squares, mut varies) = (vec![0.0; means.len()], vec![false; means.len()]);
    for _ in 0..2 {
        let mut sums = vec![0.0; means.len()];
        squares.fill(0.0);
        for &(at, weight) in rows {
            let cells = row(x, at)[columns.clone()].iter().zip(&means);
            for ((sum, square), (cell, mean)) in sums.iter_mut().zip(&mut squares).zip(cells) {
                let weighted = weight * (cell - mean);
                *sum += weighted;
                *square += weighted * (cell - mean);
            }
        }
        for (column, sum) in sums.into_iter().enumerate() {
            means[column] += sum / total;
            squares[column] -= sum * (sum / total);
            varies[column] |= sum != 0.0;
        }
    }
    let spread = |at: usize| Spread { mean: means[at], squares: squares[at], varies: varies[at] };
    (0..means.len()).map(spread).collect()
}
