//! What boosting lowers: each loss's best constant, its derivatives, and its predictions.

use std::ops::Range;

use ndarray::{ArrayView2, ArrayViewMut2};

use crate::kernels::simd::elementary::Elementary;
use crate::kernels::stats::moments::Classes;

/// The furthest that one leaf moves a log odds. Newton's step for a rare class can be in the
/// thousands, which would leave no hessian to come back by.
const LONGEST_LEAP: f64 = 10.0;
/// How far one leaf may pass the best log of a mean, for the same reason.
const OVERSHOOT: f64 = 2.0;
/// The least hessian in a leaf, where a row's can vanish. It is scikit-learn's.
const MIN_HESSIAN: f64 = 1e-3;

/// A target, with the loss that it is fitted by.
#[derive(Clone, Copy)]
pub enum Loss<'a> {
    Squared(&'a [f64]),
    Absolute(&'a [f64]),
    /// None is negative.
    Poisson(&'a [f64]),
    Log(Classes<'a>),
}

impl<'a> Loss<'a> {
    fn rows(&self) -> usize {
        match self {
            Loss::Squared(y) | Loss::Absolute(y) | Loss::Poisson(y) => y.len(),
            Loss::Log(classes) => classes.codes.len(),
        }
    }

    /// Empty for classes.
    pub fn amounts(&self) -> &'a [f64] {
        match self {
            Loss::Squared(y) | Loss::Absolute(y) | Loss::Poisson(y) => y,
            Loss::Log(_) => &[],
        }
    }

    /// The same loss of other amounts.
    pub fn of_amounts(self, y: &'a [f64]) -> Self {
        match self {
            Loss::Squared(_) => Loss::Squared(y),
            Loss::Absolute(_) => Loss::Absolute(y),
            Loss::Poisson(_) => Loss::Poisson(y),
            Loss::Log(_) => self,
        }
    }

    /// The scores of a row, and so the trees in a round.
    pub fn outputs(&self) -> usize {
        match self {
            Loss::Log(classes) if classes.count > 2 => classes.count,
            _ => 1,
        }
    }

    /// The best constant for each score.
    pub fn start(&self, weights: Option<&[f64]>) -> Vec<f64> {
        let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
        let total: f64 = (0..self.rows()).map(weight).sum();
        let weighted = |y: &[f64]| Vec::from_iter((0..y.len()).map(|row| (y[row], weight(row))));
        let mean = |y: &[f64]| (0..y.len()).map(|row| y[row] * weight(row)).sum::<f64>() / total;
        match self {
            Loss::Squared(y) => vec![mean(y)],
            Loss::Absolute(y) => vec![median(weighted(y))],
            Loss::Poisson(y) => vec![mean(y).max(f64::MIN_POSITIVE).ln()],
            Loss::Log(classes) => {
                let log_share = |class: f64| (class / total).max(f64::EPSILON).ln();
                let logs = Vec::from_iter(classes.totals(weights).into_iter().map(log_share));
                let centre = logs.iter().sum::<f64>() / logs.len() as f64;
                match logs[..] {
                    [first, second] => vec![second - first],
                    _ => logs.iter().map(|log| log - centre).collect(),
                }
            }
        }
    }

    /// Of a leaf, if a row's weight and a count are about 1.
    pub fn min_hessian(&self) -> f64 {
        if matches!(self, Loss::Poisson(_) | Loss::Log(_)) { MIN_HESSIAN } else { 0.0 }
    }

    /// What a leaf adds, given Newton's `step` for it.
    pub fn damped(&self, step: f64, rate: f64) -> f64 {
        match self {
            Loss::Log(_) => (rate * step).clamp(-LONGEST_LEAP, LONGEST_LEAP),
            Loss::Poisson(_) => (rate * step).min(step.max(0.0).ln_1p() + OVERSHOOT),
            _ => rate * step,
        }
    }

    /// Fills in the derivatives by one `output`, from its `predictions` for some `rows`.
    #[inline(always)]
    pub fn derivatives(
        &self,
        output: usize,
        rows: Range<usize>,
        predictions: &[f64],
        gradients: &mut [f64],
        hessians: &mut [f64],
    ) {
        let slots = gradients.iter_mut().zip(hessians).zip(predictions);
        match self {
            Loss::Squared(y) => {
                slots.zip(&y[rows]).for_each(|(((g, h), mean), y)| (*g, *h) = (mean - y, 1.0));
            }
            Loss::Absolute(y) => slots.zip(&y[rows]).for_each(|(((g, h), middle), y)| {
                (*g, *h) = (if y < middle { 1.0 } else { -1.0 }, 1.0);
            }),
            Loss::Poisson(y) => {
                slots.zip(&y[rows]).for_each(|(((g, h), &mean), y)| (*g, *h) = (mean - y, mean));
            }
            Loss::Log(classes) => {
                let class = if classes.count == 2 { 1 } else { output as u32 };
                slots.zip(&classes.codes[rows]).for_each(|(((g, h), p), &code)| {
                    (*g, *h) = (p - f64::from(code == class), p * (1.0 - p));
                });
            }
        }
    }

    /// Turns the `scores` of some `rows` into `predictions`, both outputs × rows, and gives each row's
    /// loss.
    pub fn assess(
        &self,
        rows: Range<usize>,
        scores: ArrayView2<f64>,
        mut predictions: ArrayViewMut2<f64>,
    ) -> Vec<f64> {
        let mut outputs = Vec::from_iter(
            predictions
                .outer_iter_mut()
                .map(|output| output.into_slice().expect("an output's rows are together")),
        );
        for (output, scores) in outputs.iter_mut().zip(scores.outer_iter()) {
            output.copy_from_slice(scores.to_slice().expect("an output's rows are together"));
        }
        let first = &mut *outputs[0];
        match self {
            Loss::Squared(y) => {
                first.iter().zip(&y[rows]).map(|(mean, y)| (mean - y).powi(2)).collect()
            }
            Loss::Absolute(y) => {
                first.iter().zip(&y[rows]).map(|(middle, y)| (middle - y).abs()).collect()
            }
            Loss::Poisson(y) => {
                Elementary::Exp.apply(first);
                let pairs = || first.iter().zip(&y[rows.clone()]);
                let ratio = |(mean, &y): (&f64, &f64)| if y > 0.0 { y / mean } else { 1.0 };
                let mut losses = Vec::from_iter(pairs().map(ratio));
                Elementary::Log.apply(&mut losses);
                for (loss, (mean, y)) in losses.iter_mut().zip(pairs()) {
                    *loss = 2.0 * (y * *loss - y + mean);
                }
                losses
            }
            Loss::Log(Classes { codes, count: 2 }) => {
                Elementary::Sigmoid.apply(first);
                let own = |(&p, &code): (&f64, &u32)| (f64::from(code == 0) - p).abs();
                surprises(first.iter().zip(&codes[rows]).map(own))
            }
            Loss::Log(Classes { codes, .. }) => {
                softmax_down(&mut outputs);
                surprises(
                    codes[rows].iter().enumerate().map(|(row, &code)| outputs[code as usize][row]),
                )
            }
        }
    }
}

fn surprises(probabilities: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut losses = Vec::from_iter(probabilities.map(|p| p.max(f64::EPSILON)));
    Elementary::Log.apply(&mut losses);
    losses.iter_mut().for_each(|loss| *loss = -*loss);
    losses
}

/// The softmax of each column, with the loops along the rows.
fn softmax_down(outputs: &mut [&mut [f64]]) {
    let mut highest = outputs[0].to_vec();
    for output in outputs.iter() {
        highest.iter_mut().zip(output.iter()).for_each(|(high, &score)| *high = high.max(score));
    }
    let mut totals = vec![0.0; highest.len()];
    for output in outputs.iter_mut() {
        output.iter_mut().zip(&highest).for_each(|(score, high)| *score -= high);
        Elementary::Exp.apply(output);
        totals.iter_mut().zip(output.iter()).for_each(|(total, part)| *total += part);
    }
    for output in outputs {
        output.iter_mut().zip(&totals).for_each(|(part, total)| *part /= total);
    }
}

/// Of `(number, weight)` pairs, as if each number were there so many times; 0 of none.
pub fn median(mut pairs: Vec<(f64, f64)>) -> f64 {
    pairs.retain(|&(_, weight)| weight > 0.0);
    let weight = |pairs: &[(f64, f64)]| pairs.iter().map(|(_, weight)| weight).sum::<f64>();
    // Quickselect, with the weight still wanted below the median, and the least number above `rest`.
    let (mut wanted, mut above) = (weight(&pairs) / 2.0, None);
    let mut rest = &mut pairs[..];
    while !rest.is_empty() {
        let (lower, &mut (number, own), higher) =
            rest.select_nth_unstable_by(rest.len() / 2, |a, b| a.0.total_cmp(&b.0));
        let below = weight(lower);
        if below >= wanted && !lower.is_empty() {
            (rest, above) = (lower, Some(number));
        } else if below + own < wanted && !higher.is_empty() {
            (rest, wanted) = (higher, wanted - below - own);
        } else if below + own == wanted {
            let next = higher.iter().map(|&(number, _)| number).reduce(f64::min).or(above);
            return number.midpoint(next.unwrap_or(number));
        } else {
            return number;
        }
    }
    0.0
}
