//! A fitted matrix factorisation, as `als` and `factorize` give it, and what their fits have in
//! common.
//!
//! A score is the product of a user's vector and an item's. For ratings, the vectors end in
//! `[bias, 1]` and `[1, bias]`, and describe standardised ratings: the penalty is converted to
//! match, so the objective is the one in the ratings' own units, yet 32 bits are enough.

mod fold_in;
mod shrunk;

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

pub use self::fold_in::Picks;
pub use self::shrunk::ShrunkVectors;
use super::mips;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::geometry::cosine::UnitVectors;
use crate::kernels::geometry::top_k::Scored;
use crate::kernels::linalg::csr::CsrMatrix;
use crate::kernels::stats::random::Random;

/// Vectors are padded to a multiple of this in training. Wider would waste too much on few factors.
pub(super) const LANES: usize = 8;

/// Random factors start uniform within this distance of zero.
const INITIAL_RANGE: f64 = 0.1;

/// A penalty this heavy on standardised ratings already leaves nothing that 32 bits can show.
const HEAVIEST_PENALTY: f64 = 1e9;

#[derive(Clone, Debug, PartialEq)]
pub struct Factorization {
    pub factors: usize,
    /// A score is `mean + scale * product`. For implicit feedback they are 0 and 1.
    pub mean: f64,
    pub scale: f64,
    pub user_vectors: Array2<f32>,
    pub item_vectors: Array2<f32>,
    /// The objective after each iteration or epoch.
    pub history: Vec<f64>,
}

impl Factorization {
    /// Not clipped to the range of the ratings.
    pub fn score(&self, user: usize, item: usize) -> f64 {
        self.in_units(mips::score(self.user_vectors.row(user), self.item_vectors.row(item)))
    }

    /// For each of `users`, the `n` items of the highest `score` that are not in its row of `seen`.
    pub fn recommend(
        &self,
        seen: &CsrMatrix,
        users: &[u32],
        n: usize,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Vec<Scored>>, Halt> {
        let (user_vectors, item_vectors) = (self.user_vectors.view(), self.item_vectors.view());
        let mut lists = mips::top_items(user_vectors, item_vectors, seen, users, n, monitor)?;
        lists.iter_mut().flatten().for_each(|entry| entry.score = self.in_units(entry.score));
        Ok(lists)
    }

    /// The items' factors, for comparing items by their cosine.
    pub fn item_unit_vectors(&self) -> UnitVectors {
        UnitVectors::of(self.item_factors())
    }

    pub fn user_unit_vectors(&self) -> UnitVectors {
        UnitVectors::of(self.user_factors())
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

/// The scale is the root mean square about the mean, or 1 if all ratings are the same.
pub(super) fn mean_and_scale(ratings: &[f64]) -> (f64, f64) {
    let (count, first) = (ratings.len() as f64, ratings[0]);
    let mean = first + ratings.iter().map(|rating| rating - first).sum::<f64>() / count;
    let squares: f64 = ratings.iter().map(|rating| (rating - mean).powi(2)).sum();
    let spread = (squares / count).sqrt();
    (mean, if spread == 0.0 { 1.0 } else { spread })
}

/// The penalty on each cell of a user's vector and of an item's; none on a cell that stays at 1.
pub(super) fn rating_penalties(factors: usize, reg: f64, scale: f64) -> [Vec<Option<f32>>; 2] {
    // A bias is in the ratings' units, and a factor in their square root.
    let [factor, bias] = [reg / scale, reg].map(|reg| Some(reg.min(HEAVIEST_PENALTY) as f32));
    [[bias, None], [None, bias]].map(|end| [&vec![factor; factors][..], &end].concat())
}

/// Padded vectors of zeros, but for a 1 in each column that has no penalty, and for the first
/// `random_factors` of each vector that is `in_use`.
pub(super) fn initial_vectors(
    in_use: &[bool],
    penalties: &[Option<f32>],
    random_factors: usize,
    random: &mut Random,
) -> Array2<f32> {
    let cell = |(row, column): (usize, usize)| match column < random_factors && in_use[row] {
        true => (INITIAL_RANGE * (2.0 * random.uniform() - 1.0)) as f32,
        false => f32::from(penalties.get(column) == Some(&None)),
    };
    Array2::from_shape_fn((in_use.len(), penalties.len().next_multiple_of(LANES)), cell)
}
