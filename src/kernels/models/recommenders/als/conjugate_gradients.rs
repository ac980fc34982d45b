//! Preconditioned conjugate gradients for one vector of ALS, the other side being fixed.
//!
//! A few steps of conjugate gradients from the last iteration's vector do as well as an exact
//! solution, and never form the matrix (Takács, Pilászy and Tikk, 2011). With implicit feedback,
//! all cells are first taken as unobserved, through one shared Gram matrix, and the observed ones
//! are then corrected (Hu, Koren and Volinsky, 2008).

use std::ops::Add;

use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::Array2;

use super::Feedback;
use crate::kernels::models::recommenders::factorization::LANES;
use crate::kernels::simd::dot;

/// Rows of the other side that are taken in one pass over a vector.
const BUNDLE: usize = 4;

/// A step that gains less than this fraction of the loss is the last, unless it is the first.
const GAIN_TOLERANCE: f64 = 5e-3;

/// Seldom reached, since large confidences are left to an exact solver.
const MOST_STEPS: usize = 24;

/// As a fraction of a column's curvature. With less, rounding could pass for a direction of
/// descent.
const LEAST_PENALTY: f32 = 8.0 * f32::EPSILON;

/// When the gains leave less than this fraction of a loss, too many of its digits have cancelled.
const TRUSTED_REMAINDER: f64 = 1e-2;

#[derive(Clone, Copy, Default)]
pub(super) struct Loss {
    pub total: f64,
    /// The part of the total that is due to the size of the vectors.
    pub penalty: f64,
}

impl Add for Loss {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { total: self.total + other.total, penalty: self.penalty + other.penalty }
    }
}

/// What the problems of one side have in common.
pub(super) struct Problem<'a> {
    feedback: Feedback,
    others: &'a [f32],
    gram: Vec<f32>,
    pub penalties: Vec<f32>,
    /// The inverse of each column's typical curvature, up to a common factor; zero holds it fixed.
    preconditioner: Vec<f32>,
}

impl<'a> Problem<'a> {
    pub fn new(
        feedback: Feedback,
        others: &'a Array2<f32>,
        gram: Array2<f32>,
        penalties: &[Option<f32>],
    ) -> Self {
        // The penalty on ratings is for each cell, so it is weighed against one row's squares.
        let rows = if feedback == Feedback::Explicit { others.nrows() as f32 } else { 1.0 };
        let of_column = |(penalty, squares): (&Option<f32>, &f32)| {
            let Some(penalty) = penalty else { return (0.0, 0.0) };
            let curvature = squares / rows;
            let penalty = penalty.max(LEAST_PENALTY * curvature);
            (penalty, (penalty + curvature).max(f32::EPSILON).recip())
        };
        let (penalties, preconditioner) = penalties.iter().zip(gram.diag()).map(of_column).unzip();
        Self {
            feedback,
            others: others.as_slice().expect("the vectors are row-major"),
            preconditioner,
            penalties,
            gram: gram.into_raw_vec_and_offset().0,
        }
    }

    /// An observed cell's target, its weight, and the part of that weight that `gram` leaves out.
    #[inline(always)]
    fn cell(&self, value: f32) -> (f32, f32, f32) {
        match self.feedback {
            Feedback::Explicit => (value, 1.0, 1.0),
            Feedback::Implicit { alpha } => {
                let extra = alpha as f32 * value;
                (f32::from(value > 0.0), 1.0 + extra, extra)
            }
        }
    }

    /// How many times the penalty counts for a vector with this many observed cells.
    #[inline(always)]
    fn penalty_weight(&self, cells: usize) -> f32 {
        if self.feedback == Feedback::Explicit { cells as f32 } else { 1.0 }
    }

    /// Sets `out` to the problem's matrix times `vector`, but for what the observed cells add.
    #[inline(always)]
    fn apply_unobserved<S: Simd>(&self, simd: S, cells: usize, vector: &[f32], out: &mut [f32]) {
        let weight = self.penalty_weight(cells);
        for ((out, cell), penalty) in out.iter_mut().zip(vector).zip(&self.penalties) {
            *out = weight * penalty * cell;
        }
        if self.feedback == Feedback::Explicit {
            return;
        }
        let width = vector.len();
        let bundles =
            vector.as_chunks::<BUNDLE>().0.iter().zip(self.gram.chunks_exact(BUNDLE * width));
        for (weights, rows) in bundles {
            add_rows(simd, array(|row| &rows[row * width..][..width]), *weights, out);
        }
    }

    /// Adds to `out` each of the `chosen` rows of the other side, times what `weigh` makes of its
    /// cell's value and its product with `vector`.
    #[inline(always)]
    fn add_observed<S: Simd>(
        &self,
        simd: S,
        (chosen, values): (&[u32], &[f32]),
        vector: &[f32],
        out: &mut [f32],
        mut weigh: impl FnMut(f32, f32) -> f32,
    ) {
        let width = vector.len();
        let other = |row: u32| &self.others[row as usize * width..][..width];
        let (bundles, rest) = chosen.as_chunks::<BUNDLE>();
        let (bundled_values, rest_values) = values.as_chunks::<BUNDLE>();
        for (bundle, values) in bundles.iter().zip(bundled_values) {
            let rows: [_; BUNDLE] = array(|index| other(bundle[index]));
            let mut weights = products(simd, rows, vector);
            for (weight, &value) in weights.iter_mut().zip(values) {
                *weight = weigh(value, *weight);
            }
            add_rows(simd, rows, weights, out);
        }
        for (&row, &value) in rest.iter().zip(rest_values) {
            let [product] = products(simd, [other(row)], vector);
            add_rows(simd, [other(row)], [weigh(value, product)], out);
        }
    }
}

/// The working vectors of conjugate gradients.
pub(super) struct ConjugateGradients<'a> {
    problem: &'a Problem<'a>,
    /// Half the gradient of the loss, which is minus the residual of the normal equations.
    gradient: Vec<f32>,
    /// The gradient, preconditioned.
    preconditioned: Vec<f32>,
    direction: Vec<f32>,
    /// The problem's matrix times the direction.
    hessian_direction: Vec<f32>,
}

impl<'a> ConjugateGradients<'a> {
    pub fn new(problem: &'a Problem<'a>) -> Self {
        let zeros = || vec![0.0; problem.penalties.len()];
        Self {
            problem,
            gradient: zeros(),
            preconditioned: zeros(),
            direction: zeros(),
            hessian_direction: zeros(),
        }
    }

    /// Improves the `vector` whose observed cells are `others` and `values`. The loss comes for
    /// free: it is found along with the first gradient, and each step's gain is known.
    #[simd]
    pub fn improve<S: Simd>(
        &mut self,
        simd: S,
        others: &[u32],
        values: &[f32],
        vector: &mut [f32],
    ) -> Loss {
        let (problem, cells) = (self.problem, (others, values));
        let before = self.compute_gradient(simd, cells, vector);
        let mut total = self.iterate(simd, cells, vector, before);
        if total < TRUSTED_REMAINDER * before {
            total = self.compute_gradient(simd, cells, vector);
        }
        for ((preconditioned, cell), penalty) in
            self.preconditioned.iter_mut().zip(&*vector).zip(&problem.penalties)
        {
            *preconditioned = cell * penalty;
        }
        let penalty =
            problem.penalty_weight(others.len()) * dot(simd, vector, &self.preconditioned);
        Loss { total, penalty: f64::from(penalty) }
    }

    /// Takes the steps from a loss of `total`, and gives what is left of it: NaN after an overflow.
    #[inline(always)]
    fn iterate<S: Simd>(
        &mut self,
        simd: S,
        cells: (&[u32], &[f32]),
        vector: &mut [f32],
        mut total: f64,
    ) -> f64 {
        let problem = self.problem;
        let negligible = total.abs() as f32 * f32::EPSILON * f32::EPSILON;
        let mut last_residual_norm = f32::INFINITY;
        self.direction.fill(0.0);
        for step in 0..MOST_STEPS {
            for ((preconditioned, gradient), factor) in
                self.preconditioned.iter_mut().zip(&self.gradient).zip(&problem.preconditioner)
            {
                *preconditioned = gradient * factor;
            }
            let residual_norm = dot(simd, &self.gradient, &self.preconditioned);
            if residual_norm <= negligible.max(f32::MIN_POSITIVE) {
                break;
            }
            let beta = residual_norm / last_residual_norm;
            for (direction, preconditioned) in self.direction.iter_mut().zip(&self.preconditioned) {
                *direction = beta * *direction - preconditioned;
            }
            problem.apply_unobserved(
                simd,
                cells.0.len(),
                &self.direction,
                &mut self.hessian_direction,
            );
            problem.add_observed(
                simd,
                cells,
                &self.direction,
                &mut self.hessian_direction,
                |value, product| problem.cell(value).2 * product,
            );
            let curvature = dot(simd, &self.direction, &self.hessian_direction);
            if !curvature.is_finite() {
                return f64::NAN;
            } else if curvature <= 0.0 {
                break;
            }
            let step_size = residual_norm / curvature;
            add_rows(simd, [&self.direction], [step_size], vector);
            add_rows(simd, [&self.hessian_direction], [step_size], &mut self.gradient);
            let gain = f64::from(step_size * residual_norm);
            total -= gain;
            if step > 0 && gain < GAIN_TOLERANCE * total {
                break;
            }
            last_residual_norm = residual_norm;
        }
        total
    }

    /// Sets the gradient at `vector`, and gives the loss there.
    #[inline(always)]
    fn compute_gradient<S: Simd>(
        &mut self,
        simd: S,
        cells: (&[u32], &[f32]),
        vector: &[f32],
    ) -> f64 {
        let problem = self.problem;
        problem.apply_unobserved(simd, cells.0.len(), vector, &mut self.gradient);
        let mut loss = f64::from(dot(simd, vector, &self.gradient));
        let gram_weight = f32::from(problem.feedback != Feedback::Explicit);
        problem.add_observed(simd, cells, vector, &mut self.gradient, |value, score| {
            let (target, weight, _) = problem.cell(value);
            let (error, counted) = (score - target, gram_weight * score);
            loss += f64::from(weight * error * error - counted * score);
            weight * error - counted
        });
        loss
    }
}

/// As `std::array::from_fn`, but sure to be inlined into the vector loops.
#[inline(always)]
fn array<T: Copy, const N: usize>(cell: impl Fn(usize) -> T) -> [T; N] {
    let mut cells = [cell(0); N];
    for (index, place) in cells.iter_mut().enumerate().skip(1) {
        *place = cell(index);
    }
    cells
}

/// The product of each row with `vector`.
#[inline(always)]
fn products<S: Simd, const N: usize>(simd: S, rows: [&[f32]; N], vector: &[f32]) -> [f32; N] {
    let vector = vector.as_chunks::<LANES>().0;
    let rows: [_; N] = array(|row| &rows[row].as_chunks::<LANES>().0[..vector.len()]);
    let mut sums = [f32x8::splat(simd, 0.0); N];
    for (part, cells) in vector.iter().enumerate() {
        let cells = f32x8::load_array_ref(simd, cells);
        for (sum, row) in sums.iter_mut().zip(&rows) {
            *sum = f32x8::load_array_ref(simd, &row[part]).mul_add(cells, *sum);
        }
    }
    let mut totals = [0.0; N];
    for (total, sum) in totals.iter_mut().zip(sums) {
        *total = sum.reduce_sum();
    }
    totals
}

/// Adds each row, times its weight, to `out`.
#[inline(always)]
fn add_rows<S: Simd, const N: usize>(
    simd: S,
    rows: [&[f32]; N],
    weights: [f32; N],
    out: &mut [f32],
) {
    let out = out.as_chunks_mut::<LANES>().0;
    let rows: [_; N] = array(|row| &rows[row].as_chunks::<LANES>().0[..out.len()]);
    for (part, cells) in out.iter_mut().enumerate() {
        // Summed apart from `out`, so that one call need not wait for the one before.
        let mut sum = f32x8::load_array_ref(simd, &rows[0][part]) * weights[0];
        for row in 1..N {
            sum = f32x8::load_array_ref(simd, &rows[row][part]).mul_add(weights[row], sum);
        }
        (sum + f32x8::load_array_ref(simd, cells)).store_array(cells);
    }
}
