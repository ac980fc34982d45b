//! Matrix factorisation by alternating least squares (ALS), for ratings and for implicit feedback.

mod conjugate_gradients;
mod factor_matrix;
mod normal_equations;

#[cfg(test)]
mod tests;

use self::factor_matrix::{FactorMatrix, ILL_CONDITIONED_CONFIDENCE};
use super::factorization::{Factorization, mean_and_scale, rating_penalties};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::linalg::csr::CsrMatrix;
use crate::kernels::stats::descriptive;
use crate::kernels::stats::random::Random;

/// Beyond this confidence, rounding the vectors to 32 bits would decide the loss.
const LARGEST_CONFIDENCE: f64 = 1e14;

/// From random vectors, large confidences lead even exact solves into a poor valley. So the fit is
/// warm-started by continuation: one round with the confidences capped at each of these.
const WARM_START_CAPS: [f64; 3] = [1.0, 8.0, ILL_CONDITIONED_CONFIDENCE];

#[derive(Clone, Debug)]
pub struct Settings {
    pub feedback: Feedback,
    /// At least 1.
    pub factors: usize,
    /// Not negative.
    pub reg: f64,
    /// At least 1.
    pub iterations: usize,
    pub seed: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Feedback {
    /// Minimises the squared errors of `mean + biases + product` on the observed cells, plus `reg`
    /// times the squares of each user's and item's factors and bias, times its number of ratings.
    Explicit,
    /// Minimises the squared errors of the product on all cells, plus `reg` times the squares of
    /// the factors. A cell with a positive value has the target 1 and the weight
    /// `1 + alpha * value`; any other has 0 and 1. `alpha` is not negative.
    Implicit { alpha: f64 },
}

#[derive(Clone, Copy, Debug, PartialEq, derive_more::From)]
pub enum AlsError {
    /// The values, or the confidences made of them, are too large to compute with.
    Overflow,
    #[from]
    Halted(Halt),
}

/// Factorises `data`, which is users × items and has at least one cell; for implicit feedback none
/// is negative. A user or item with no observed cell gets zeros.
pub fn fit(
    data: &CsrMatrix,
    settings: &Settings,
    monitor: &dyn Monitor,
) -> Result<Factorization, AlsError> {
    let (mean, scale) = match settings.feedback {
        Feedback::Explicit => mean_and_scale(data.values()),
        Feedback::Implicit { .. } => (0.0, 1.0),
    };
    monitor.reserve(factor_matrix::bytes_needed(data, settings.factors))?;

    let by_user = data.map(|value| ((value - mean) / scale) as f32);
    let by_item = by_user.transposed();
    let [user_penalties, item_penalties] = penalties(settings, scale);
    let mut random = Random::new(settings.seed);
    // The users are solved for first, so only the items need a random start.
    let mut users = FactorMatrix::new(by_user, &user_penalties, settings.feedback, 0, &mut random);
    let mut items = FactorMatrix::new(
        by_item,
        &item_penalties,
        settings.feedback,
        settings.factors,
        &mut random,
    );

    if let Feedback::Implicit { alpha } = settings.feedback {
        let confidence = alpha * descriptive::extent(data.values()).1;
        if confidence > LARGEST_CONFIDENCE {
            return Err(AlsError::Overflow);
        }
        if confidence > ILL_CONDITIONED_CONFIDENCE {
            for cap in WARM_START_CAPS.map(|cap| Some((cap / alpha) as f32)) {
                users.improve(&items, cap, monitor)?;
                items.improve(&users, cap, monitor)?;
            }
        }
    }
    let mut history = Vec::new();
    for iteration in 1..=settings.iterations {
        let halfway = users.improve(&items, None, monitor)?;
        let objective =
            (items.improve(&users, None, monitor)?.total + halfway.penalty) * scale * scale;
        if !(halfway.total.is_finite() && objective.is_finite()) {
            return Err(AlsError::Overflow);
        }
        // Rounding can take a perfect fit just below zero.
        history.push(objective.max(0.0));
        monitor.report(iteration, settings.iterations, Some(("loss", objective.max(0.0))));
    }
    let (user_vectors, item_vectors) = (users.vectors().to_owned(), items.vectors().to_owned());
    Ok(Factorization {
        factors: settings.factors,
        mean,
        scale,
        user_vectors,
        item_vectors,
        history,
    })
}

/// The penalty on each cell of a user's vector and of an item's; none on a cell that stays at 1.
fn penalties(settings: &Settings, scale: f64) -> [Vec<Option<f32>>; 2] {
    match settings.feedback {
        Feedback::Implicit { .. } => {
            [(); 2].map(|()| vec![Some(settings.reg as f32); settings.factors])
        }
        Feedback::Explicit => rating_penalties(settings.factors, settings.reg, scale),
    }
}
