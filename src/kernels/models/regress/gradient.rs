//! The covariance of each standardised input with the residuals, as the slopes move: the negative
//! gradient of half the mean squared error.
//!
//! With many more columns than rows, most covariances are far below the lasso and need not be known.
//! No column is longer than 1, so none changes by more than the residuals have moved. A bound on each
//! is carried along, and only those that reach the lasso are worked out again.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::{Array1, ArrayView2};

use super::standardized::{Columns, Form};
use crate::kernels::linalg::cholesky::add_scaled;
use crate::kernels::simd::panels::row;
use crate::kernels::simd::{dot, vectorized};

pub(super) struct Gradient<'a> {
    form: &'a Form,
    pub target_sd: f64,
    /// Exact for the active inputs, and wherever it is over the last `lasso`. Elsewhere it may be only
    /// a bound on the size.
    pub covariances: Vec<f64>,
    /// Kept only for `Form::Columns`.
    residuals: Array1<f64>,
}

impl<'a> Gradient<'a> {
    /// With every slope at 0.
    pub fn new(form: &'a Form) -> Self {
        let (target_sd, residuals) = match form {
            Form::Products(products) => (products.target_sd, Array1::zeros(0)),
            Form::Columns(Columns { target, .. }) => (target.dot(target).sqrt(), target.clone()),
        };
        Self { form, target_sd, covariances: form.covariances().to_vec(), residuals }
    }

    /// The covariances of one input with some others.
    pub fn products(&self, input: usize, others: &[usize]) -> Vec<f64> {
        match self.form {
            Form::Products(products) => {
                let cells = row(products.gram.view(), input);
                others.iter().map(|&other| cells[other]).collect()
            }
            Form::Columns(Columns { inputs, .. }) => {
                vectorized!(simd => dots(simd, inputs.view(), others, row(inputs.view(), input)))
            }
        }
    }

    /// To these slopes of the `active` inputs.
    pub fn update(&mut self, active: &[usize], slopes: &[f64], lasso: f64) {
        let less_fit = |start: &Array1<f64>, rows: &ndarray::Array2<f64>| {
            let mut rest = start.to_vec();
            vectorized!(simd => subtract(simd, &mut rest, rows.view(), active, slopes));
            rest
        };
        match self.form {
            Form::Products(products) => {
                self.covariances = less_fit(&products.covariances, &products.gram);
            }
            Form::Columns(Columns { inputs, target }) => {
                let residuals = less_fit(target, inputs);
                self.loosen(residuals.clone().into());
                let doubtful = [self.idle_over(lasso, active).as_slice(), active].concat();
                let exact = vectorized!(simd => dots(simd, inputs.view(), &doubtful, &residuals));
                doubtful
                    .into_iter()
                    .zip(exact)
                    .for_each(|(at, exact)| self.covariances[at] = exact);
            }
        }
    }

    /// The inputs, other than the active ones, whose covariances are larger than `limit`.
    pub fn idle_over(&self, limit: f64, active: &[usize]) -> Vec<usize> {
        let mut is_over = Vec::from_iter(self.covariances.iter().map(|size| size.abs() > limit));
        active.iter().for_each(|&input| is_over[input] = false);
        // Without a branch, since which are over cannot be foreseen.
        let (mut found, mut count) = (vec![0; is_over.len() + 1], 0);
        for (input, is_over) in is_over.into_iter().enumerate() {
            found[count] = input;
            count += usize::from(is_over);
        }
        found.truncate(count);
        found
    }

    /// Turns the covariances into bounds for new residuals, which are a multiple of the old ones and
    /// a short remainder.
    fn loosen(&mut self, residuals: Array1<f64>) {
        let old = std::mem::replace(&mut self.residuals, residuals);
        let multiple = self.residuals.dot(&old) / old.dot(&old).max(f64::MIN_POSITIVE);
        let remainder = &self.residuals - old * multiple;
        let drift = remainder.dot(&remainder).sqrt();
        self.covariances.iter_mut().for_each(|bound| *bound = (*bound * multiple).abs() + drift);
    }
}

#[simd]
fn dots<S: Simd>(simd: S, rows: ArrayView2<f64>, chosen: &[usize], vector: &[f64]) -> Vec<f64> {
    let mut products = vec![0.0; chosen.len()];
    for (product, &at) in products.iter_mut().zip(chosen) {
        *product = dot(simd, row(rows, at), vector);
    }
    products
}

#[simd]
fn subtract<S: Simd>(
    _simd: S,
    rest: &mut [f64],
    rows: ArrayView2<f64>,
    chosen: &[usize],
    factors: &[f64],
) {
    for (&at, &factor) in chosen.iter().zip(factors) {
        add_scaled(rest, -factor, row(rows, at));
    }
}
