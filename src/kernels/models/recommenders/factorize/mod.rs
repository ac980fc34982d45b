//! Matrix factorisation of ratings by stochastic gradient descent (SGD), or by the truncated SVD.

pub mod sgd;
pub mod svd;
#[cfg(test)]
mod tests;

use super::factorization::mean_and_scale;
use crate::kernels::exec::monitor::Halt;
use crate::kernels::linalg::csr::CsrMatrix;

#[derive(Clone, Copy, Debug, PartialEq, derive_more::From)]
pub enum FactorizeError {
    /// The ratings are too large to compute with.
    Overflow,
    /// Gradient descent made the errors grow: the rate is too high.
    Diverged { epoch: usize },
    /// The singular vectors did not settle.
    NotConverged,
    #[from]
    Halted(Halt),
}

/// The mean and the scale that standardise the ratings, of which there is at least one.
fn units(data: &CsrMatrix) -> Result<(f64, f64), FactorizeError> {
    let (mean, scale) = mean_and_scale(data.values());
    if scale.is_finite() { Ok((mean, scale)) } else { Err(FactorizeError::Overflow) }
}
