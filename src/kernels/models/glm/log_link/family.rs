//! The Poisson, negative binomial and gamma families, whose linear predictor is the log of the mean.

use std::borrow::Cow;
use std::f64::consts::TAU;
use std::ops::Range;

use foldhash::HashMap;
use ndarray::{Array1, array};

use crate::kernels::exec::parallel::{self, blocks};
use crate::kernels::models::glm::{Family, mean_over};
use crate::kernels::simd::elementary::Elementary;
use crate::kernels::stats::descriptive::extent;
use crate::kernels::stats::special::stirling_error;

/// The rows whose logarithms are taken together.
const BLOCK: usize = 512;
/// Counts below this are tallied without hashing.
const SMALL_COUNTS: usize = 256;
/// Keeps a mean above 0, so that it can be divided by.
const LEAST_MEAN: f64 = 1e-290;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Distribution {
    Poisson,
    /// With a finite, positive θ.
    NegativeBinomial(f64),
    Gamma,
}

/// The loss lacks the terms that the means have no part in, and gamma's its dispersion.
pub struct LogLink<'a> {
    pub distribution: Distribution,
    pub y: Cow<'a, [f64]>,
}

/// The outcomes, with their fitted means.
#[derive(Clone, Copy)]
pub struct Fitted<'a> {
    pub y: &'a [f64],
    pub means: &'a [f64],
    pub weights: Option<&'a [f64]>,
}

/// The different counts above 0, each with the weight of its rows.
pub struct Tally(Vec<(f64, f64)>);

impl Family for LogLink<'_> {
    fn null_intercepts(&self, weights: Option<&[f64]>, offset: Option<&[f64]>) -> Array1<f64> {
        let mean = |term: &dyn Fn(usize) -> f64| mean_over(self.y.len(), weights, term);
        let level = mean_over(self.y.len(), weights, |row| self.y[row]).ln();
        let Some(offset) = offset else { return array![level] };
        let highest = extent(offset).1;
        array![level - highest - mean(&|row| (offset[row] - highest).exp()).ln()]
    }

    fn evaluate(
        &self,
        rows: Range<usize>,
        predictors: &mut [f64],
        curvatures: &mut [f64],
        losses: &mut [f64],
    ) {
        let y = &self.y[rows];
        // The curvatures start as the means.
        curvatures.copy_from_slice(predictors);
        into_means(curvatures);
        if let Distribution::NegativeBinomial(theta) = self.distribution {
            for ((up, down), mean) in predictors.iter_mut().zip(&mut *losses).zip(&*curvatures) {
                (*up, *down) = (mean / theta, theta / mean);
            }
            Elementary::Log1p.apply(predictors);
            Elementary::Log1p.apply(losses);
        }
        let cells = y.iter().zip(predictors).zip(curvatures.iter_mut().zip(losses));
        match self.distribution {
            Distribution::Poisson => cells.for_each(|((y, eta), (mean, loss))| {
                (*loss, *eta) = (*mean - y * *eta, *mean - y);
            }),
            Distribution::Gamma => cells.for_each(|((y, eta), (mean, loss))| {
                let ratio = y / *mean;
                (*loss, *eta, *mean) = (ratio + *eta, 1.0 - ratio, ratio);
            }),
            Distribution::NegativeBinomial(theta) => cells.for_each(|((y, up), (mean, down))| {
                let unit = (theta + *mean).recip();
                *down = y * *down + theta * *up;
                *up = (*mean - y) * theta * unit;
                *mean = (y + theta) * (theta * unit) * (*mean * unit);
            }),
        }
    }

    fn subsample(&self, rows: &[usize]) -> Box<dyn Family> {
        let y = rows.iter().map(|&row| self.y[row]).collect();
        Box::new(LogLink { distribution: self.distribution, y })
    }
}

/// From linear predictors.
pub fn into_means(cells: &mut [f64]) {
    Elementary::Exp.apply(cells);
    cells.iter_mut().for_each(|mean| *mean = if *mean < LEAST_MEAN { LEAST_MEAN } else { *mean });
}

impl Distribution {
    /// The Poisson is its limit.
    pub fn negative_binomial(theta: f64) -> Self {
        if theta.is_finite() { Self::NegativeBinomial(theta) } else { Self::Poisson }
    }

    /// At this mean, but for the dispersion.
    pub fn variance(self, mean: f64) -> f64 {
        match self {
            Self::Poisson => mean,
            Self::NegativeBinomial(theta) => mean + mean * mean / theta,
            Self::Gamma => mean * mean,
        }
    }

    pub fn deviance(self, fitted: Fitted) -> f64 {
        fitted.sum(|y, means, deviances| self.unit_deviances(y, means, deviances))
    }

    /// Pearson's χ².
    pub fn chi_squared(self, fitted: Fitted) -> f64 {
        fitted.sum(|y, means, squares| {
            for ((square, y), &mean) in squares.iter_mut().zip(y).zip(means) {
                *square = match self {
                    Self::Gamma => (y / mean - 1.0).powi(2),
                    _ => (y - mean).powi(2) / self.variance(mean),
                };
            }
        })
    }

    /// Each row's part of the deviance.
    pub fn unit_deviances(self, y: &[f64], means: &[f64], out: &mut [f64]) {
        // A count of 0 multiplies its logarithm, so any finite one will do.
        let pairs = || y.iter().zip(means).map(|(&y, &mean)| (y, mean));
        let logs = |function: Elementary, out: &mut [f64], of: &dyn Fn(f64, f64) -> f64| {
            out.iter_mut().zip(pairs()).for_each(|(out, (y, mean))| *out = of(y, mean));
            function.apply(out);
        };
        if let Self::NegativeBinomial(theta) = self {
            // Written so, neither a large count nor a large θ makes the two terms cancel.
            let least = f64::EPSILON - 1.0;
            let mut spreads = vec![0.0; out.len()];
            logs(Elementary::Log1p, &mut spreads, &|y, mean| (y - mean) / (mean + theta));
            logs(Elementary::Log1p, out, &|y, mean| match y {
                0.0 => 0.0,
                _ => ((y - mean) / mean * (theta / (y + theta))).max(least),
            });
            for ((out, y), spread) in out.iter_mut().zip(y).zip(spreads) {
                *out = 2.0 * (y * *out - theta * spread).max(0.0);
            }
            return;
        }
        logs(Elementary::Log, out, &|y, mean| if y > 0.0 { y / mean } else { 1.0 });
        for (out, (y, mean)) in out.iter_mut().zip(pairs()) {
            let half =
                if self == Self::Gamma { y / mean - 1.0 - *out } else { y * *out - (y - mean) };
            *out = 2.0 * half.max(0.0);
        }
    }
}

impl Fitted<'_> {
    /// The weighted sum of the terms that `write` makes of a block's outcomes and means.
    pub fn sum(self, write: impl Fn(&[f64], &[f64], &mut [f64]) + Sync) -> f64 {
        let blocks = Vec::from_iter(blocks(self.y.len(), BLOCK));
        let sum_block = |index: usize| {
            let rows = blocks[index].clone();
            let terms = &mut [0.0; BLOCK][..rows.len()];
            write(&self.y[rows.clone()], &self.means[rows.clone()], terms);
            for (term, &weight) in terms.iter_mut().zip(self.weights.map_or(&[][..], |w| &w[rows]))
            {
                *term = if weight > 0.0 { weight * *term } else { 0.0 };
            }
            ndarray::aview1(terms).sum()
        };
        parallel::generate(blocks.len(), BLOCK, sum_block).iter().sum()
    }
}

impl Tally {
    pub fn of(y: &[f64], weights: Option<&[f64]>) -> Self {
        let (mut small, mut large) = ([0.0; SMALL_COUNTS], HashMap::<u64, f64>::default());
        for (row, &count) in y.iter().enumerate() {
            let total = match small.get_mut(count as usize) {
                Some(total) => total,
                None => large.entry(count.to_bits()).or_default(),
            };
            *total += weights.map_or(1.0, |weights| weights[row]);
        }
        let mut tally =
            Vec::from_iter(large.into_iter().map(|(bits, w)| (f64::from_bits(bits), w)));
        tally.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        tally.extend((1..SMALL_COUNTS).map(|count| (count as f64, small[count])));
        tally.retain(|&(_, weight)| weight > 0.0);
        Self(tally)
    }

    /// The log-likelihood if each mean were its own count. For the Poisson, θ is infinite.
    pub fn saturated_loglik(&self, theta: f64) -> f64 {
        let log_chance = |count: f64| {
            let errors =
                stirling_error(count + theta) - stirling_error(theta) - stirling_error(count);
            errors - ((TAU * count).ln() + (count / theta).ln_1p()) / 2.0
        };
        self.0.iter().map(|&(count, weight)| weight * log_chance(count)).sum()
    }
}
