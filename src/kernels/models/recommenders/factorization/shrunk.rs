//! Top-k lists of a rating model, ranked by predictions after shrinkage.

use ndarray::{Array2, s};

use super::Factorization;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::geometry::top_k::Scored;
use crate::kernels::linalg::csr::CsrMatrix;
use crate::kernels::models::recommenders::mips;
use crate::kernels::models::recommenders::shrinkage::Shrinkage;

/// A shrunk score is still a dot product: of `[user, prior]` and `[weight · item, 1 − weight]`.
pub struct ShrunkVectors {
    users: Array2<f32>,
    items: Array2<f32>,
}

impl Factorization {
    pub fn shrunk_vectors(&self, shrinkage: &Shrinkage) -> ShrunkVectors {
        let width = self.user_vectors.ncols();
        let widened = |vectors: &Array2<f32>| {
            let mut wider = Array2::zeros((vectors.nrows(), width + 1));
            wider.slice_mut(s![.., ..width]).assign(vectors);
            wider
        };
        let (mut users, mut items) = (widened(&self.user_vectors), widened(&self.item_vectors));
        for (cell, prior) in users.column_mut(width).iter_mut().zip(&shrinkage.priors) {
            *cell = ((prior - self.mean) / self.scale) as f32;
        }
        for (item, mut vector) in items.outer_iter_mut().enumerate() {
            let weight = shrinkage.items.prediction_weight(item) as f32;
            vector *= weight;
            vector[width] = 1.0 - weight;
        }
        ShrunkVectors { users, items }
    }

    /// As `recommend`, by shrunk scores. The `vectors` were made with the same `shrinkage`.
    pub fn recommend_shrunk(
        &self,
        (vectors, shrinkage): (&ShrunkVectors, &Shrinkage),
        seen: &CsrMatrix,
        users: &[u32],
        n: usize,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Vec<Scored>>, Halt> {
        let (user_vectors, item_vectors) = (vectors.users.view(), vectors.items.view());
        let mut lists = mips::top_items(user_vectors, item_vectors, seen, users, n, monitor)?;
        for (list, &user) in lists.iter_mut().zip(users) {
            for entry in list.iter_mut() {
                let (user, item) = (user as usize, entry.item as usize);
                entry.score = shrinkage.score(user, item, self.score(user, item));
            }
            list.sort_unstable();
        }
        Ok(lists)
    }
}
