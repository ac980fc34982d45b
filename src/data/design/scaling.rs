//! Standardising columns by their training mean and sample sd.

use ndarray::{Array1, Array2, ArrayView2};

use super::Matrix;
use crate::data::Result;
use crate::kernels::exec::{interrupt, parallel, room};
use crate::kernels::stats::descriptive::{is_negligible, unless_constant};
use crate::syntax::error;

#[derive(Clone, Debug)]
pub struct Scaling {
    pub centers: Vec<f64>,
    /// 0 for a constant column, which then becomes 0 whatever its value.
    pub spreads: Vec<f64>,
}

impl Scaling {
    /// Columns that are not `included` pass unchanged. There is at least one row.
    pub fn fit(x: ArrayView2<f64>, included: impl Fn(usize) -> bool) -> Result<Scaling> {
        // Measured from the first row, a constant column has exactly no spread.
        let (rows, first) = (x.nrows() as f64, x.row(0));
        let (mut shifts, mut squares) =
            (Array1::<f64>::zeros(x.ncols()), Array1::<f64>::zeros(x.ncols()));
        for (step, row) in x.rows().into_iter().enumerate() {
            interrupt::at_step(step);
            ndarray::azip!((shift in &mut shifts, &cell in row, &first in first) *shift += cell - first);
        }
        shifts /= rows;
        for (step, row) in x.rows().into_iter().enumerate() {
            interrupt::at_step(step);
            ndarray::azip!((square in &mut squares, &cell in row, &first in first, &shift in &shifts) {
                *square += (cell - first - shift).powi(2);
            });
        }
        let of_column = |column: usize| {
            let mean = first[column] + shifts[column];
            let variance = squares[column] / (rows - 1.0).max(1.0);
            match included(column) {
                true => (
                    mean,
                    unless_constant(variance, mean, x.column(column).into_iter().copied()).sqrt(),
                ),
                false => (0.0, 1.0),
            }
        };
        let (centers, spreads): (Vec<f64>, Vec<f64>) = (0..x.ncols()).map(of_column).unzip();
        let has_vanished = |column: usize| {
            let differs = |&cell: &f64| !is_negligible((cell - first[column]).abs(), cell);
            spreads[column] == 0.0 && x.column(column).iter().any(differs)
        };
        if let Some(column) =
            (0..x.ncols()).find(|&column| !spreads[column].is_finite() || has_vanished(column))
        {
            return Err(error!(
                "the numbers of input {column} are too large or too small to square"
            )
            .hint("change its unit"));
        }
        Ok(Scaling { centers, spreads })
    }

    /// From columns of `rows` cells each, the scaling of every `run` neighbours taken together.
    pub fn pooled(&self, run: usize, rows: usize) -> Scaling {
        let (count, rows) = (run as f64, rows as f64);
        let of_run = |(centers, spreads): (&[f64], &[f64])| {
            let center = centers[0] + centers.iter().map(|c| c - centers[0]).sum::<f64>() / count;
            let within: f64 = spreads.iter().map(|spread| spread.powi(2)).sum();
            let between: f64 = centers.iter().map(|own| (own - center).powi(2)).sum();
            let squares = (rows - 1.0) * within + rows * between;
            (center, (squares / (rows * count - 1.0).max(1.0)).sqrt())
        };
        let runs = self.centers.chunks(run).zip(self.spreads.chunks(run));
        let (centers, spreads) = runs.map(of_run).unzip();
        Scaling { centers, spreads }
    }

    pub fn apply(&self, x: Matrix) -> Array2<f64> {
        room::ask::<f64>(if x.is_view() { x.len() } else { 0 });
        let mut x = x.into_owned();
        let factors: Vec<f64> = self
            .spreads
            .iter()
            .map(|&spread| if spread > 0.0 { spread.recip() } else { 0.0 })
            .collect();
        let width = factors.len().max(1);
        let cells = x.as_slice_mut().expect("design matrices are row-major");
        parallel::for_blocks(cells, parallel::BLOCK.next_multiple_of(width), &|_, block| {
            for row in block.chunks_mut(width) {
                for ((cell, center), factor) in row.iter_mut().zip(&self.centers).zip(&factors) {
                    *cell = (*cell - center) * factor;
                }
            }
        });
        x
    }

    /// Back to the data's units.
    pub fn undo(&self, scaled: ArrayView2<f64>) -> Array2<f64> {
        &scaled * &ndarray::aview1(&self.spreads) + ndarray::aview1(&self.centers)
    }

    pub fn describe(is_scaled: bool) -> &'static str {
        match is_scaled {
            true => "Numbers are standardised by their training mean and sd.",
            false => "Numbers are used in their own units.",
        }
    }
}
