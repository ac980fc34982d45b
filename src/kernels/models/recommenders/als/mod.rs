//! Matrix factorisation by alternating least squares, for ratings and for implicit feedback.
//!
//! Either way a score is the product of a user's vector and an item's. For ratings, the vectors
//! end in `[bias, 1]` and `[1, bias]`, and describe standardised ratings: the penalty is converted
//! to match, so the objective is the one in the ratings' own units, yet 32 bits are enough.

mod exact;
mod newcomers;
mod row;
mod shrunk;
mod side;
#[cfg(test)]
mod tests;

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

pub use self::newcomers::Picks;
pub use self::shrunk::ShrunkVectors;
use self::side::{ILL_CONDITIONED_CONFIDENCE, Side};
use super::top_k::{self, Scored};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::geometry::cosine::Directions;
use crate::kernels::linalg::csr::SparseRows;
use crate::kernels::stats::descriptive;
use crate::kernels::stats::random::Random;

/// A penalty this heavy on standardised ratings already leaves nothing that 32 bits can show.
const HEAVIEST_PENALTY: f64 = 1e9;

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

#[derive(Clone, Debug, PartialEq)]
pub struct Als {
    pub factors: usize,
    /// A score is `mean + scale * product`. For implicit feedback they are 0 and 1.
    pub mean: f64,
    pub scale: f64,
    pub user_vectors: Array2<f32>,
    pub item_vectors: Array2<f32>,
    /// The objective after each iteration.
    pub history: Vec<f64>,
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
pub fn fit(data: &SparseRows, settings: &Settings, monitor: &dyn Monitor) -> Result<Als, AlsError> {
    let (mean, scale) = match settings.feedback {
        Feedback::Explicit => mean_and_scale(data.values()),
        Feedback::Implicit { .. } => (0.0, 1.0),
    };
    monitor.reserve(side::bytes_needed(data, settings.factors))?;

    let by_user = data.map(|value| ((value - mean) / scale) as f32);
    let by_item = by_user.transposed();
    let [user_penalties, item_penalties] = penalties(settings, scale);
    let mut users = Side::new(by_user, &user_penalties, settings.feedback);
    let mut items = Side::new(by_item, &item_penalties, settings.feedback);
    items.scatter(settings.factors, &mut Random::new(settings.seed));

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
    Ok(Als { factors: settings.factors, mean, scale, user_vectors, item_vectors, history })
}

/// The scale is the root mean square about the mean, or 1 if all ratings are the same.
pub(crate) fn mean_and_scale(ratings: &[f64]) -> (f64, f64) {
    let (count, first) = (ratings.len() as f64, ratings[0]);
    let mean = first + ratings.iter().map(|rating| rating - first).sum::<f64>() / count;
    let squares: f64 = ratings.iter().map(|rating| (rating - mean).powi(2)).sum();
    let spread = (squares / count).sqrt();
    (mean, if spread == 0.0 { 1.0 } else { spread })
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

pub(crate) fn rating_penalties(factors: usize, reg: f64, scale: f64) -> [Vec<Option<f32>>; 2] {
    // A bias is in the ratings' units, and a factor in their square root.
    let [factor, bias] = [reg / scale, reg].map(|reg| Some(reg.min(HEAVIEST_PENALTY) as f32));
    [[bias, None], [None, bias]].map(|end| [&vec![factor; factors][..], &end].concat())
}

impl Als {
    /// Not clipped to the range of the ratings.
    pub fn score(&self, user: usize, item: usize) -> f64 {
        self.in_units(top_k::score(self.user_vectors.row(user), self.item_vectors.row(item)))
    }

    /// For each of `users`, the `n` items of the highest `score` that are not in its row of `seen`.
    pub fn recommend(
        &self,
        seen: &SparseRows,
        users: &[u32],
        n: usize,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Vec<Scored>>, Halt> {
        let (user_vectors, item_vectors) = (self.user_vectors.view(), self.item_vectors.view());
        let mut lists = top_k::top_items(user_vectors, item_vectors, seen, users, n, monitor)?;
        lists.iter_mut().flatten().for_each(|entry| entry.score = self.in_units(entry.score));
        Ok(lists)
    }

    /// The items' factors, for comparing items by their cosine.
    pub fn item_directions(&self) -> Directions {
        Directions::of(self.item_factors())
    }

    pub fn user_directions(&self) -> Directions {
        Directions::of(self.user_factors())
    }

    /// Users × factors, such that a score is `mean`, plus any biases, plus the product of factors.
    pub fn user_factors(&self) -> Array2<f64> {
        self.factors_in(self.user_vectors.view())
    }

    pub fn item_factors(&self) -> Array2<f64> {
        self.factors_in(self.item_vectors.view())
    }

    /// One row of `user_factors` and one of `item_factors`.
    pub fn factors_of(&self, user: usize, item: usize) -> (Array1<f64>, Array1<f64>) {
        let row = |vectors: &Array2<f32>, at: usize| {
            self.factors_in(vectors.slice(s![at..=at, ..])).remove_axis(Axis(0))
        };
        (row(&self.user_vectors, user), row(&self.item_vectors, item))
    }

    /// The users' biases and the items', in the ratings' units. Implicit feedback has none.
    pub fn biases(&self) -> Option<(Array1<f64>, Array1<f64>)> {
        let column = |vectors: &Array2<f32>, index| {
            vectors.column(index).mapv(|cell| self.scale * f64::from(cell))
        };
        (self.user_vectors.ncols() > self.factors).then(|| {
            (column(&self.user_vectors, self.factors), column(&self.item_vectors, self.factors + 1))
        })
    }

    fn factors_in(&self, vectors: ArrayView2<f32>) -> Array2<f64> {
        let unit = self.scale.sqrt();
        vectors.slice(s![.., ..self.factors]).mapv(|cell| unit * f64::from(cell))
    }

    fn in_units(&self, product: f64) -> f64 {
        self.mean + self.scale * product
    }
}
