//! The penalised log loss and its derivatives, each in one pass over the rows.
//!
//! Parameters are functions × terms, and apply to rows less a centre.

use std::hint::select_unpredictable;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2, Axis, s};

use super::Problem;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::{blocks, par_map};
use crate::kernels::linalg::cholesky::add_scaled;
use crate::kernels::linalg::products::{multiply_add, multiply_into};
use crate::kernels::simd::panels::row;
use crate::kernels::simd::{dot, vectorized};
use crate::kernels::stats::moments::{Sample, stripes};

const BLOCK: usize = 64;
/// A row is classed correctly beyond rounding when its own class has this probability.
const CLEAR_MAJORITY: f64 = 0.500_001;

pub struct Objective<'a> {
    pub problem: Problem<'a>,
    pub centre: Array1<f64>,
    /// For each term, the ridge in the data's units; 0 for the intercept.
    pub penalties: Array1<f64>,
    pub monitor: &'a dyn Monitor,
}

/// The objective at some parameters.
pub struct Position {
    pub parameters: Array2<f64>,
    pub gradient: Array2<f64>,
    /// The log loss with the penalty.
    pub value: f64,
    pub tally: Tally,
    /// For each row, the probability of every class and then the score of every function.
    records: Array2<f64>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub loss: f64,
    /// Rows that are not clearly given their own class.
    pub doubtful: usize,
    /// The most that a score changed from the previous position; as a share of it, beyond 1.
    pub movement: f64,
}

/// Turns the scores of a block of rows into the factors that those rows are summed with, and fills
/// the rows' records.
type Response<'a> = dyn Fn(Range<usize>, &mut [f64], &mut [f64], &mut Tally) + Sync + 'a;

impl Objective<'_> {
    pub fn at(
        &self,
        parameters: Array2<f64>,
        previous: Option<&Position>,
    ) -> Result<Position, Halt> {
        let (classes, codes) = (self.problem.classes.count, self.problem.classes.codes);
        let width = 2 * classes - 1;
        self.monitor.reserve(2.0 * 8.0 * codes.len() as f64 * width as f64)?;
        let mut records = Array2::zeros((codes.len(), width));
        let (sums, tally) =
            self.sweep(&parameters, &mut records, &|block, scores, records, tally| {
                let rows =
                    scores.chunks_exact_mut(classes - 1).zip(records.chunks_exact_mut(width));
                // One logarithm serves many rows. A factor is at most the number of classes.
                let mut product = 1.0;
                for (position, (scores, record)) in block.zip(rows) {
                    let (probabilities, kept) = record.split_at_mut(classes);
                    kept.iter_mut().zip(&*scores).for_each(|(kept, score)| *kept = *score);
                    if let Some(previous) = previous {
                        tally.note_movement(
                            &row(previous.records.view(), position)[classes..],
                            scores,
                        );
                    }
                    product *= tally.score_row(codes[position] as usize, scores, probabilities);
                    if product > 1e200 {
                        tally.loss += std::mem::replace(&mut product, 1.0).ln();
                    }
                }
                tally.loss += product.ln();
            })?;
        let pull = self.penalty_gradient(&parameters);
        let value = tally.loss + (&pull * &parameters).sum() / 2.0;
        Ok(Position { parameters, gradient: sums + pull, value, tally, records })
    }

    /// The matrix of second derivatives at `here`, times `direction`.
    pub fn bend(&self, here: &Position, direction: &Array2<f64>) -> Result<Array2<f64>, Halt> {
        let mut no_records = Array2::zeros((self.problem.x.nrows(), 0));
        let (sums, _) = self.sweep(direction, &mut no_records, &|block, changes, _, _| {
            for (position, changes) in block.zip(changes.chunks_exact_mut(direction.nrows())) {
                let probabilities = &row(here.records.view(), position)[1..];
                let mean: f64 = changes.iter().zip(probabilities).map(|(c, p)| c * p).sum();
                changes.iter_mut().zip(probabilities).for_each(|(c, p)| *c = p * (*c - mean));
            }
        })?;
        Ok(sums + self.penalty_gradient(direction))
    }

    /// A penalty on every class alike falls on the functions' distances from their mean, the first
    /// class's zeros among them. This is the share of their sum that is taken from each.
    pub fn coupling(&self) -> f64 {
        if self.problem.classes.count > 2 {
            (self.problem.classes.count as f64).recip()
        } else {
            0.0
        }
    }

    fn penalty_gradient(&self, parameters: &Array2<f64>) -> Array2<f64> {
        (parameters - parameters.sum_axis(Axis(0)) * self.coupling()) * &self.penalties
    }

    fn sweep(
        &self,
        parameters: &Array2<f64>,
        records: &mut Array2<f64>,
        respond: &Response,
    ) -> Result<(Array2<f64>, Tally), Halt> {
        let (rows, width) = records.dim();
        let mut rest = records.as_slice_mut().expect("a new array is row-major");
        let jobs = stripes(rows, 0).map(|stripe| {
            let records =
                rest.split_off_mut(..stripe.len() * width).expect("stripes cover the rows");
            (stripe, records)
        });
        let (work, parameters) = (rows.saturating_mul(parameters.len() + 32), parameters.view());
        let parts = par_map(
            jobs,
            work,
            |(stripe, records)| vectorized!(simd => sweep_stripe(simd, self, parameters, stripe, records, respond)),
        )?;
        let (mut sums, mut tally) = (Array2::zeros(parameters.dim()), Tally::default());
        for (part, Tally { loss, doubtful, movement }) in parts {
            sums += &part;
            tally.loss += loss;
            tally.doubtful += doubtful;
            tally.movement = tally.movement.max(movement);
        }
        Ok((sums, tally))
    }
}

#[simd]
fn sweep_stripe<S: Simd>(
    simd: S,
    objective: &Objective,
    parameters: ArrayView2<f64>,
    stripe: Range<usize>,
    records: &mut [f64],
    respond: &Response,
) -> Result<(Array2<f64>, Tally), Halt> {
    let ((functions, terms), width) = (parameters.dim(), records.len() / stripe.len());
    let (sample, intercepts) = (Sample::of(objective.problem.x), objective.problem.intercepts());
    let centre = objective.centre.as_slice().expect("a centre is contiguous");
    let (mut cells, mut scores) = (vec![1.0; BLOCK * terms], vec![0.0; BLOCK * functions]);
    let (mut sums, mut tally) = (Array2::zeros((functions, terms)), Tally::default());
    for block in blocks(stripe.len(), BLOCK) {
        objective.monitor.check()?;
        let positions = stripe.start + block.start..stripe.start + block.end;
        for (index, position) in positions.clone().enumerate() {
            sample.deviations(position, centre, &mut cells[index * terms..][intercepts..terms]);
        }
        let design = ArrayView2::from_shape((block.len(), terms), &cells).expect("the block fits");
        let scores = &mut scores[..block.len() * functions];
        score_block(simd, design, parameters, scores);
        respond(
            positions,
            scores,
            &mut records[block.start * width..block.end * width],
            &mut tally,
        );
        add_block(design, scores, &mut sums);
    }
    Ok((sums, tally))
}

/// A general product is slow to set up for a single function.
#[inline(always)]
fn score_block<S: Simd>(
    simd: S,
    design: ArrayView2<f64>,
    parameters: ArrayView2<f64>,
    scores: &mut [f64],
) {
    if parameters.nrows() == 1 {
        for (index, score) in scores.iter_mut().enumerate() {
            *score = dot(simd, row(design, index), row(parameters, 0));
        }
    } else {
        let scores = ArrayViewMut2::from_shape((design.nrows(), parameters.nrows()), scores);
        multiply_into(scores.expect("the block fits"), design, parameters.t(), 1.0);
    }
}

#[inline(always)]
fn add_block(design: ArrayView2<f64>, factors: &[f64], sums: &mut Array2<f64>) {
    if sums.nrows() == 1 {
        let sums = sums.as_slice_mut().expect("a new array is row-major");
        for (index, &factor) in factors.iter().enumerate() {
            add_scaled(sums, factor, row(design, index));
        }
    } else {
        let factors = ArrayView2::from_shape((design.nrows(), sums.nrows()), factors);
        multiply_add(sums.view_mut(), factors.expect("the block fits").t(), design, 1.0);
    }
}

impl Position {
    /// Rows × classes.
    pub fn probabilities(&self) -> ArrayView2<'_, f64> {
        self.records.slice(s![.., ..=self.parameters.nrows()])
    }
}

impl Tally {
    #[inline(always)]
    fn note_movement(&mut self, before: &[f64], after: &[f64]) {
        for (before, after) in before.iter().zip(after) {
            self.movement = self.movement.max((after - before).abs() / after.abs().max(1.0));
        }
    }

    /// Replaces the scores by the loss's derivatives in them, and gives the sum of the odds, whose
    /// logarithm the loss still lacks. Small probabilities are never found as the difference of large
    /// ones, so they keep their digits. Classes are indexed, not tested for: no branch could guess them.
    #[inline(always)]
    fn score_row(&mut self, class: usize, scores: &mut [f64], probabilities: &mut [f64]) -> f64 {
        let (mut top, mut highest) = (0, 0.0);
        probabilities[0] = 0.0;
        for (index, &score) in (1..).zip(&*scores) {
            probabilities[index] = score;
            top = select_unpredictable(score > highest, index, top);
            highest = if score > highest { score } else { highest };
        }
        self.loss += highest - probabilities[class];
        for index in (0..scores.len()).map(|index| index + usize::from(index >= top)) {
            probabilities[index] = (probabilities[index] - highest).exp();
        }
        probabilities[top] = 1.0;
        let own = std::mem::take(&mut probabilities[class]);
        let others: f64 = probabilities.iter().sum();
        let total = others + own;
        probabilities[class] = -others;
        probabilities[0] /= total;
        for (slope, odds) in scores.iter_mut().zip(&mut probabilities[1..]) {
            *odds /= total;
            *slope = *odds;
        }
        probabilities[class] = own / total;
        self.doubtful += usize::from(probabilities[class] < CLEAR_MAJORITY);
        total
    }
}
