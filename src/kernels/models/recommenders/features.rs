//! Side information on users or items, and the ridge regression from it to their vectors.

use ndarray::{Array2, ArrayView2, Axis};

use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::linalg;
use crate::kernels::linalg::products::multiply;

/// A row of `values`, which has at least one column, for each of the distinct `codes`.
#[derive(Clone, Copy, Debug)]
pub struct Features<'a> {
    pub codes: &'a [u32],
    pub values: ArrayView2<'a, f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, derive_more::From)]
pub enum FeatureError {
    /// No row of the table is about a user or item that occurs in the data.
    NothingInCommon,
    Arithmetic(linalg::Error),
    #[from]
    Halted(Halt),
}

impl From<linalg::Error> for FeatureError {
    fn from(error: linalg::Error) -> Self {
        Self::Arithmetic(error)
    }
}

impl Features<'_> {
    /// A vector for each row of the table, by a ridge regression that is fitted to the `vectors` of
    /// the codes that are known. The penalty is the features' mean variance, so it has no units.
    pub fn regress(
        &self,
        vectors: ArrayView2<f64>,
        is_known: &[bool],
        monitor: &dyn Monitor,
    ) -> Result<Array2<f64>, FeatureError> {
        let codes = self.codes.iter().map(|&code| code as usize);
        let (rows, codes): (Vec<_>, Vec<_>) =
            codes.enumerate().filter(|&(_, code)| is_known[code]).unzip();
        let (rows_held, width) = (self.codes.len() as f64, self.values.ncols() + vectors.ncols());
        monitor.reserve(32.0 * (rows_held + vectors.ncols() as f64) * width as f64)?;
        let (examples, targets) =
            (self.values.select(Axis(0), &rows), vectors.select(Axis(0), &codes));
        let typical = targets.mean_axis(Axis(0)).ok_or(FeatureError::NothingInCommon)?;
        // Measured from one of them, equal numbers have a mean that is exact.
        let first = examples.row(0);
        let shift = (&examples - &first).sum_axis(Axis(0)) / rows.len() as f64;
        let mut centred = &self.values - &first - shift;
        let size = centred.select(Axis(0), &rows).fold(0.0, |size, cell| cell.abs().max(size));
        if size == 0.0 {
            return Ok(Array2::zeros((self.codes.len(), vectors.ncols())) + typical);
        }
        centred /= size;

        let examples = centred.select(Axis(0), &rows);
        let weights = ridge(examples.view(), (targets - &typical).view(), monitor)?;
        let predicted = multiply(centred.view(), weights.view(), monitor)? + typical;
        // Squares of the suggestions must fit in the 32 bits of a factor.
        if predicted.iter().all(|cell| cell.abs() < 1e15) {
            Ok(predicted)
        } else {
            Err(linalg::Error::Overflow.into())
        }
    }
}

/// The weights for centred `x` and `y`, by the dual form if `x` has more columns than rows.
fn ridge(
    x: ArrayView2<f64>,
    y: ArrayView2<f64>,
    monitor: &dyn Monitor,
) -> Result<Array2<f64>, FeatureError> {
    let is_wide = x.ncols() > x.nrows();
    let tall = if is_wide { x.t() } else { x.view() };
    let mut gram = multiply(tall.t(), tall, monitor)?;
    let penalty = gram.diag().sum() / x.len() as f64;
    gram.diag_mut().map_inplace(|cell| *cell += penalty);
    Ok(match is_wide {
        true => multiply(x.t(), linalg::solve(gram.view(), y)?.view(), monitor)?,
        false => linalg::solve(gram.view(), multiply(x.t(), y, monitor)?.view())?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::exec::monitor::Unwatched;
    use crate::kernels::stats::random::Random;

    #[test]
    fn both_forms_of_ridge_solve_the_normal_equations() {
        let mut random = Random::new(1);
        for (rows, width) in [(9, 4), (4, 9)] {
            let [x, y] = [width, 2]
                .map(|columns| Array2::from_shape_simple_fn((rows, columns), || random.normal()));
            let weights = ridge(x.view(), y.view(), &Unwatched).unwrap();
            let penalty = x.pow2().mean().unwrap();
            let gradient = x.t().dot(&(x.dot(&weights) - &y)) + penalty * &weights;
            assert!(gradient.iter().all(|cell| cell.abs() < 1e-12));
        }
    }
}
