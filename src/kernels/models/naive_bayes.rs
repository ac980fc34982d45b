//! Naive Bayes: a likelihood for each feature within each class, multiplied as if they were
//! independent. Numbers are Gaussian or multinomial, and levels categorical.

use ndarray::{Array1, Array2, ArrayView2, Axis};

use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::{blocks, par_map};
use crate::kernels::stats::descriptive::is_negligible;
use crate::kernels::stats::moments::{Classes, Error};

/// What stands in for an sd of 0 within a class, as a fraction of the sd over all rows.
const LEAST_SD: f64 = 1e-3;
const BLOCK: usize = 4096;
/// The features that one task fits. It reads a cache line of each row.
const STRIP: usize = 8;

#[derive(Clone, Copy)]
pub enum Kind {
    Gaussian,
    Count,
    /// A code for one of so many levels.
    Categorical(usize),
}

/// One feature, with a figure for each class.
pub enum Likelihood {
    /// A feature that never varies has sds of 0, and says nothing.
    Gaussian { means: Array1<f64>, sds: Array1<f64> },
    /// The log of this feature's share of all that is counted.
    Count { log_shares: Array1<f64> },
    /// Levels × classes.
    Categorical { log_shares: Array2<f64> },
}

pub struct NaiveBayes {
    pub priors: Array1<f64>,
    pub features: Vec<Likelihood>,
}

impl NaiveBayes {
    /// Each class has a row, and no count is negative. `smoothing` is Lidstone's.
    pub fn fit(
        x: ArrayView2<f64>,
        kinds: &[Kind],
        classes: Classes,
        priors: Option<Vec<f64>>,
        smoothing: f64,
        monitor: &dyn Monitor,
    ) -> Result<NaiveBayes, Error> {
        let figures = |kind: &Kind| if let Kind::Categorical(levels) = kind { *levels } else { 2 };
        monitor.reserve(
            8.0 * classes.count as f64 * kinds.iter().map(figures).sum::<usize>() as f64,
        )?;
        let sizes = Array1::from_iter(classes.sizes().into_iter().map(|size| size as f64));
        let strips = par_map(blocks(kinds.len(), STRIP), x.len(), |strip| {
            let fit = |column: usize| {
                monitor.check()?;
                let cells = || x.column(column).into_iter().zip(classes.codes);
                let rows = || cells().map(|(&cell, &class)| (cell, class as usize));
                Ok(match kinds[column] {
                    Kind::Gaussian => gaussian(rows, &sizes).ok_or(Error::OutOfRange { column })?,
                    Kind::Count => {
                        let mut totals = Array1::from_elem(classes.count, smoothing);
                        rows().for_each(|(count, class)| totals[class] += count);
                        Likelihood::Count { log_shares: totals }
                    }
                    Kind::Categorical(levels) => {
                        let mut counts = Array2::from_elem((levels, classes.count), smoothing);
                        rows().for_each(|(code, class)| counts[[code as usize, class]] += 1.0);
                        let shares = &counts / &counts.sum_axis(Axis(0));
                        Likelihood::Categorical { log_shares: shares.mapv(f64::ln) }
                    }
                })
            };
            strip.map(fit).collect::<Result<Vec<_>, Error>>()
        })?;
        let mut features: Vec<Likelihood> = strips.into_iter().flatten().collect();
        totals_to_log_shares(&mut features, classes.count)?;
        let priors = priors.map_or_else(|| &sizes / sizes.sum(), Array1::from);
        Ok(NaiveBayes { priors, features })
    }

    /// Rows × classes: the log prior plus the log likelihood.
    pub fn logits(&self, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Array2<f64>, Halt> {
        monitor.reserve(8.0 * x.nrows() as f64 * self.priors.len() as f64)?;
        let mut start = self.priors.mapv(f64::ln).to_vec();
        self.features.iter().for_each(|feature| feature.add_constant(&mut start));
        let mut logits = Array2::zeros((x.nrows(), start.len()));
        let parts = logits.axis_chunks_iter_mut(Axis(0), BLOCK);
        let parts = parts.zip(x.axis_chunks_iter(Axis(0), BLOCK));
        par_map(parts, x.len() * start.len(), |(mut logits, x)| {
            for (mut scores, row) in logits.rows_mut().into_iter().zip(x.rows()) {
                let scores = scores.as_slice_mut().expect("a new matrix is row-major");
                scores.copy_from_slice(&start);
                self.features.iter().zip(row).for_each(|(feature, &x)| feature.add(x, scores));
            }
            monitor.check()
        })?;
        Ok(logits)
    }
}

impl Likelihood {
    /// The log likelihood of a value in each class. A code that is no level's gives 0.
    pub fn of(&self, value: f64, classes: usize) -> Vec<f64> {
        let mut scores = vec![0.0; classes];
        self.add_constant(&mut scores);
        self.add(value, &mut scores);
        scores
    }

    fn add_constant(&self, scores: &mut [f64]) {
        if let Likelihood::Gaussian { sds, .. } = self {
            let root = std::f64::consts::TAU.sqrt();
            let varying = scores.iter_mut().zip(sds).filter(|(_, sd)| **sd > 0.0);
            varying.for_each(|(score, sd)| *score -= (root * sd).ln());
        }
    }

    #[inline]
    fn add(&self, value: f64, scores: &mut [f64]) {
        let scores = scores.iter_mut();
        match self {
            Likelihood::Gaussian { means, sds } if sds[0] > 0.0 => {
                for (score, (mean, sd)) in scores.zip(means.iter().zip(sds)) {
                    *score -= 0.5 * ((value - mean) / sd).powi(2);
                }
            }
            Likelihood::Count { log_shares } if value != 0.0 => {
                scores.zip(log_shares).for_each(|(score, log_share)| *score += value * log_share);
            }
            Likelihood::Categorical { log_shares } if (value as usize) < log_shares.nrows() => {
                let of_level = log_shares.row(value as usize);
                scores.zip(of_level).for_each(|(score, log_share)| *score += log_share);
            }
            _ => {}
        }
    }
}

/// `None` if the squares overflow.
fn gaussian<R: Iterator<Item = (f64, usize)>>(
    rows: impl Fn() -> R,
    sizes: &Array1<f64>,
) -> Option<Likelihood> {
    // Measured from one of the values, so that a large offset costs no digits.
    let origin = rows().next()?.0;
    let (mut means, mut squares) = (Array1::zeros(sizes.len()), Array1::<f64>::zeros(sizes.len()));
    rows().for_each(|(x, class)| means[class] += x - origin);
    means /= sizes;
    rows().for_each(|(x, class)| squares[class] += (x - origin - means[class]).powi(2));
    let between = (&means - means.dot(sizes) / sizes.sum()).pow2().dot(sizes);
    let overall = ((squares.sum() + between) / sizes.sum()).sqrt();
    let sd = |(squares, size): (&f64, &f64)| match (squares / (size - 1.0).max(1.0)).sqrt() {
        _ if is_negligible(overall, origin.abs()) => 0.0,
        sd if is_negligible(sd, overall.max(origin.abs())) => LEAST_SD * overall,
        sd => sd,
    };
    let sds = squares.iter().zip(sizes).map(sd).collect();
    overall.is_finite().then(|| Likelihood::Gaussian { means: means + origin, sds })
}

/// The counted features hold each class's smoothed total when they come, and share one multinomial.
fn totals_to_log_shares(features: &mut [Likelihood], classes: usize) -> Result<(), Error> {
    let (mut sums, mut counted) = (Array1::<f64>::zeros(classes), Vec::new());
    for (column, feature) in features.iter_mut().enumerate() {
        if let Likelihood::Count { log_shares: totals } = feature {
            sums += &*totals;
            if sums.iter().any(|sum| sum.is_infinite()) {
                return Err(Error::OutOfRange { column });
            }
            counted.push(totals);
        }
    }
    let even = 1.0 / counted.len() as f64;
    for totals in counted {
        totals.zip_mut_with(&sums, |x, &sum| *x = if sum > 0.0 { *x / sum } else { even }.ln());
    }
    Ok(())
}
