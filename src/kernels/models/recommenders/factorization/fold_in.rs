//! Cold start: vectors for new users and items, by regression on features or by folding in picks.

use ndarray::{Array1, Array2, Axis, s};

use super::Factorization;
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::geometry::top_k::{Scored, TopK};
use crate::kernels::linalg;
use crate::kernels::linalg::csr::CsrMatrix;
use crate::kernels::linalg::products::multiply;
use crate::kernels::models::recommenders::als::Feedback;
use crate::kernels::models::recommenders::features::{FeatureError, Features};
use crate::kernels::models::recommenders::shrinkage::Shrinkage;

/// What a newcomer likes, and the objective under which that is folded in.
#[derive(Clone, Copy, Debug)]
pub struct Picks<'a> {
    /// Distinct, and at least one.
    pub items: &'a [u32],
    /// What each pick counts as: a high rating, or a positive number of events.
    pub value: f64,
    pub feedback: Feedback,
    pub reg: f64,
}

impl Factorization {
    /// Gives factors and a bias to each described item that has no cell in the fitted `data`.
    pub fn describe_items(
        &mut self,
        data: &CsrMatrix,
        features: Features,
        monitor: &dyn Monitor,
    ) -> Result<(), FeatureError> {
        fill_unknown(&mut self.item_vectors, &data.columns_in_use(), features, monitor)
    }

    pub fn describe_users(
        &mut self,
        data: &CsrMatrix,
        features: Features,
        monitor: &dyn Monitor,
    ) -> Result<(), FeatureError> {
        fill_unknown(&mut self.user_vectors, &data.rows_in_use(), features, monitor)
    }

    /// The `n` best other items for a user with only these picks, the items' vectors being fixed.
    pub fn recommend_liked(
        &self,
        picks: Picks,
        shrinkage: Option<&Shrinkage>,
        n: usize,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Scored>, FeatureError> {
        let factors = self.item_factors();
        let baselines = self.biases().map_or(Array1::zeros(factors.nrows()), |(_, items)| items);
        let baselines = baselines + self.mean;
        let scores = factors.dot(&picks.fold_in(&factors, &baselines, monitor)?) + baselines;
        let mut is_picked = vec![false; scores.len()];
        picks.items.iter().for_each(|&item| is_picked[item as usize] = true);
        let entries = (0..).zip(scores).map(|(item, score)| {
            let shrunk = shrinkage.map(|by| by.towards(by.newcomer_prior, item as usize, score));
            Scored { item, score: shrunk.unwrap_or(score) }
        });
        Ok(TopK::among(entries.filter(|entry| !is_picked[entry.item as usize]), n))
    }
}

impl Picks<'_> {
    /// The newcomer's factors. There is no bias: it would explain equal ratings without any taste.
    fn fold_in(
        &self,
        factors: &Array2<f64>,
        baselines: &Array1<f64>,
        monitor: &dyn Monitor,
    ) -> Result<Array1<f64>, FeatureError> {
        let items: Vec<usize> = self.items.iter().map(|&item| item as usize).collect();
        let picked = factors.select(Axis(0), &items);
        let gram = multiply(picked.t(), picked.view(), monitor)?;
        let (mut gram, penalty, targets) = match self.feedback {
            Feedback::Explicit => {
                let surprises = self.value - baselines.select(Axis(0), &items);
                (gram, self.reg * items.len() as f64, surprises)
            }
            Feedback::Implicit { alpha } => {
                let extra = alpha * self.value;
                let unobserved = multiply(factors.t(), factors.view(), monitor)?;
                (unobserved + extra * gram, self.reg, Array1::from_elem(items.len(), 1.0 + extra))
            }
        };
        gram.diag_mut().map_inplace(|cell| *cell += penalty);
        let moments = targets.dot(&picked).insert_axis(Axis(1));
        if !gram.iter().chain(&moments).all(|cell| cell.is_finite()) {
            return Err(linalg::Error::Overflow.into());
        }
        Ok(linalg::lstsq(gram.view(), moments.view())?.slice_move(s![.., 0]))
    }
}

fn fill_unknown(
    vectors: &mut Array2<f32>,
    is_known: &[bool],
    features: Features,
    monitor: &dyn Monitor,
) -> Result<(), FeatureError> {
    let predicted = features.regress(vectors.mapv(f64::from).view(), is_known, monitor)?;
    for (&code, vector) in features.codes.iter().zip(predicted.outer_iter()) {
        if !is_known[code as usize] {
            vectors.row_mut(code as usize).assign(&vector.mapv(|cell| cell as f32));
        }
    }
    Ok(())
}
