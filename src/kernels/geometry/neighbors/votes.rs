//! The k-NN vote: weighted class proportions, a winning class, or a weighted mean.

use ndarray::{Array2, ArrayView1};

use super::Neighbors;

/// Proportions that are this close differ only by the order in which their weights were added.
pub const TIE: f64 = 1e-12;

/// A neighbour's weight at distance `d`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weighting {
    Uniform,
    /// `1/d`. Rows at distance 0 take all the weight.
    Inverse,
    /// `1/d^2`. Rows at distance 0 take all the weight.
    InverseSquare,
    /// `1/(1+d)`
    InverseOnePlus,
    /// `1/(1+d^2)`
    InverseOnePlusSquare,
}

impl Weighting {
    /// The weight as a fraction of the nearest neighbour's, in which form it cannot overflow.
    fn relative(self, distance: f64, nearest: f64) -> f64 {
        match self {
            _ if distance == nearest => 1.0,
            Self::Uniform => 1.0,
            Self::Inverse => nearest / distance,
            Self::InverseSquare => (nearest / distance).powi(2),
            Self::InverseOnePlus => (1.0 + nearest) / (1.0 + distance),
            Self::InverseOnePlusSquare => (nearest.hypot(1.0) / distance.hypot(1.0)).powi(2),
        }
    }
}

impl Neighbors {
    /// Each neighbour's part in its query's vote. A row sums to 1.
    pub fn weights(&self, weighting: Weighting) -> Array2<f64> {
        let mut weights = Array2::zeros(self.rows.dim());
        for (query, mut parts) in weights.rows_mut().into_iter().enumerate() {
            let (weighted_rows, total) = self.weighted_rows(query, weighting);
            parts
                .iter_mut()
                .zip(weighted_rows)
                .for_each(|(part, (_, weight))| *part = weight / total);
        }
        weights
    }

    /// Queries × classes. `labels` holds each training row's class, below `classes`.
    pub fn proportions(
        &self,
        labels: &[usize],
        classes: usize,
        weighting: Weighting,
    ) -> Array2<f64> {
        let mut proportions = Array2::zeros((self.rows.nrows(), classes));
        for (query, mut votes) in proportions.rows_mut().into_iter().enumerate() {
            let (weighted_rows, total) = self.weighted_rows(query, weighting);
            weighted_rows.for_each(|(row, weight)| votes[labels[row]] += weight);
            votes /= total;
        }
        proportions
    }

    /// The class with the greatest proportion; of several, the one with the nearest member.
    pub fn winners(&self, labels: &[usize], classes: usize, weighting: Weighting) -> Vec<usize> {
        let mut votes = vec![0.0; classes];
        let winner = |(query, rows): (usize, ArrayView1<usize>)| {
            let (weighted_rows, total) = self.weighted_rows(query, weighting);
            weighted_rows.for_each(|(row, weight)| votes[labels[row]] += weight);
            let (mut winner, mut most) = (0, f64::NEG_INFINITY);
            for class in rows.iter().map(|&row| labels[row]) {
                let count = std::mem::take(&mut votes[class]);
                if count > most + TIE * total {
                    (winner, most) = (class, count);
                }
            }
            winner
        };
        self.rows.rows().into_iter().enumerate().map(winner).collect()
    }

    /// The weighted mean of the neighbours' `targets`, which has a number for each training row.
    pub fn means(&self, targets: &[f64], weighting: Weighting) -> Vec<f64> {
        let mean = |query| {
            let (weighted_rows, total) = self.weighted_rows(query, weighting);
            weighted_rows.map(|(row, weight)| weight * targets[row]).sum::<f64>() / total
        };
        (0..self.rows.nrows()).map(mean).collect()
    }

    /// A query's neighbours with their weights, and the sum of those.
    fn weighted_rows(
        &self,
        query: usize,
        weighting: Weighting,
    ) -> (impl Iterator<Item = (usize, f64)>, f64) {
        let nearest = self.distances[[query, 0]];
        let distances = self.distances.row(query).into_iter();
        let weights = distances.map(move |&distance| weighting.relative(distance, nearest));
        (self.rows.row(query).into_iter().copied().zip(weights.clone()), weights.sum())
    }
}
