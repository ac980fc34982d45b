//! A path of penalties, and the folds on which cross-validation judges it.

use ndarray::Array2;

use crate::kernels::stats::random::Random;

/// The penalties on a path.
pub const STEPS: usize = 100;

/// Which of the elastic net's two penalties falls along a path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shrinkage {
    Ridge,
    Lasso,
}

/// Two or more, each with a row.
#[derive(Clone, Debug, PartialEq)]
pub struct Folds {
    /// Each row's fold, below `count`.
    pub codes: Vec<u32>,
    pub count: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Path {
    /// Falling.
    pub penalties: Vec<f64>,
    /// Over all the held-out predictions.
    pub errors: Vec<f64>,
    /// Penalties × inputs: of the fits to all rows, on standardised inputs. Where an input has
    /// several, as of several classes, the one farthest from 0.
    pub slopes: Array2<f64>,
}

/// `STEPS` penalties from `first` down to `last`, evenly in log. Both are positive.
pub fn grid(first: f64, last: f64) -> Vec<f64> {
    let fall = |step: usize| (last / first).powf(step as f64 / (STEPS - 1) as f64);
    (0..STEPS).map(|step| first * fall(step)).collect()
}

/// The position of the least error. Of equal ones it is the first, whose penalty is the largest.
pub fn least(errors: &[f64]) -> usize {
    let is_lower = |step: usize, best: usize| errors[step] < errors[best] || errors[best].is_nan();
    (1..errors.len()).fold(0, |best, step| if is_lower(step, best) { step } else { best })
}

impl Folds {
    /// The shuffled rows are dealt out in turn, as `cross_validate` deals them.
    pub fn dealt(rows: usize, count: usize, random: &mut Random) -> Self {
        let mut codes = vec![0; rows];
        for (turn, row) in random.permutation(rows).into_iter().enumerate() {
            codes[row] = (turn % count) as u32;
        }
        Self { codes, count }
    }

    /// The rows that a fold's fit is judged on.
    pub fn held_out(&self, fold: usize) -> Vec<usize> {
        (0..self.codes.len()).filter(|&row| self.codes[row] as usize == fold).collect()
    }

    /// The rows' weights in a fold's fit: 0 for those held out.
    pub fn training_weights(&self, fold: usize, weights: Option<&[f64]>) -> Vec<f64> {
        let weight = |(row, &code): (usize, &u32)| match code as usize == fold {
            true => 0.0,
            false => weights.map_or(1.0, |weights| weights[row]),
        };
        self.codes.iter().enumerate().map(weight).collect()
    }
}
