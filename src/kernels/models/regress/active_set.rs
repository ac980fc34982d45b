//! The elastic net by an active-set method, which is quick to follow a penalty that changes a little.
//!
//! Once it is known which slopes are free of 0, and their signs, the optimum solves a linear system.
//! Its Cholesky factor is kept up to date as the inputs that the optimum calls for enter, and those
//! whose slopes reach 0 leave.

use ndarray::{Array1, Array2};

use super::Error;
use super::elastic_net::{Penalty, TOLERANCE};
use super::gradient::Gradient;
use super::standardized::Form;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::linalg::cholesky;
use crate::kernels::linalg::updated_cholesky::UpdatedCholesky;

const MAX_ROUNDS: usize = 2000;
/// Keeps a step finite where the inputs depend on one another. It then runs on until a slope is 0.
const DAMPING: f64 = 1e-11;

pub(super) struct ActiveSet<'a> {
    gradient: Gradient<'a>,
    /// The inputs whose slopes are free, in the order of the factor.
    active: Vec<usize>,
    slopes: Vec<f64>,
    signs: Vec<f64>,
    factor: UpdatedCholesky,
    /// The ridge that the factor includes, unless the factor is out of date.
    ridge: Option<f64>,
    monitor: &'a dyn Monitor,
}

impl<'a> ActiveSet<'a> {
    /// With every slope at 0.
    pub fn new(form: &'a Form, monitor: &'a dyn Monitor) -> Self {
        let (active, slopes, signs, factor) = Default::default();
        Self { gradient: Gradient::new(form), active, slopes, signs, factor, ridge: None, monitor }
    }

    /// Goes on from slopes that were found another way.
    pub fn restart(&mut self, slopes: &Array1<f64>) {
        (self.active, self.slopes) =
            slopes.iter().copied().enumerate().filter(|(_, slope)| *slope != 0.0).unzip();
        self.signs = self.slopes.iter().map(|slope| slope.signum()).collect();
        self.ridge = None;
    }

    /// Those that are not 0, each with its input.
    pub fn slopes(&self) -> impl Iterator<Item = (usize, f64)> {
        self.active.iter().copied().zip(self.slopes.iter().copied())
    }

    /// Moves to the optimum. Gives up, with `false`, if that takes more than the `most` inputs.
    pub fn solve(&mut self, penalty: Penalty, most: usize) -> Result<bool, Error> {
        if self.active.len() > most {
            return Ok(false);
        }
        if self.ridge != Some(penalty.ridge) {
            self.factorize(penalty)?;
        }
        for _ in 0..MAX_ROUNDS {
            self.descend(penalty)?;
            self.gradient.update(&self.active, &self.slopes, penalty.lasso);
            let size: f64 = self.slopes.iter().map(|slope| slope.abs()).sum();
            let tolerance = TOLERANCE * (self.gradient.target_sd + size);
            let entrants = self.entrants(penalty.lasso + tolerance);
            if entrants.is_empty() && self.excess(penalty).iter().all(|e| e.abs() <= tolerance) {
                return Ok(true);
            }
            if self.active.len() + entrants.len() > most {
                return Ok(false);
            }
            self.monitor.reserve(4.0 * ((self.active.len() + entrants.len()) as f64).powi(2))?;
            entrants.into_iter().try_for_each(|input| self.enter(input, penalty.ridge))?;
        }
        Err(Error::NotConverged)
    }

    fn factorize(&mut self, Penalty { ridge, lasso }: Penalty) -> Result<(), Error> {
        if lasso == 0.0 {
            // Nothing holds a slope at 0, so every input that varies is free from the start.
            let varies = |&input: &usize| self.gradient.products(input, &[input])[0] > 0.0;
            self.active = (0..self.gradient.covariances.len()).filter(varies).collect();
            (self.slopes, self.signs) =
                (vec![0.0; self.active.len()], vec![0.0; self.active.len()]);
        }
        let size = self.active.len();
        self.monitor.reserve(3.0 * 8.0 * (size as f64).powi(2))?;
        let mut hessian = Array2::zeros((size, size));
        for (i, &input) in self.active.iter().enumerate() {
            self.monitor.check()?;
            for (j, product) in self.gradient.products(input, &self.active[..=i]).iter().enumerate()
            {
                (hessian[[i, j]], hessian[[j, i]]) = (*product, *product);
            }
            hessian[[i, i]] += ridge + DAMPING;
        }
        let lower = cholesky(hessian.view()).map_err(|_| Error::NotConverged)?;
        (self.factor, self.ridge) = (UpdatedCholesky::of_lower(lower.view()), Some(ridge));
        self.gradient.update(&self.active, &self.slopes, lasso);
        Ok(())
    }

    /// What the active inputs' covariances with the residuals have beyond the pull of the penalty.
    fn excess(&self, Penalty { ridge, lasso }: Penalty) -> Vec<f64> {
        let excess = |((input, slope), sign): ((usize, f64), &f64)| {
            self.gradient.covariances[input] - ridge * slope - lasso * sign
        };
        self.slopes().zip(&self.signs).map(excess).collect()
    }

    /// Newton steps, each as far as the first slope that reaches 0, until one goes all the way.
    fn descend(&mut self, penalty: Penalty) -> Result<(), Halt> {
        let mut excess = self.excess(penalty);
        loop {
            self.monitor.check()?;
            let mut step = excess.clone();
            self.factor.solve(&mut step);
            let reach = |at: usize| match step[at] * self.signs[at] < 0.0 {
                true => (-self.slopes[at] / step[at]).max(0.0),
                false => f64::INFINITY,
            };
            let length = (0..step.len()).map(reach).fold(1.0, f64::min);
            let stopped = Vec::from_iter((0..step.len()).filter(|&at| reach(at) <= length));
            self.slopes.iter_mut().zip(&step).for_each(|(slope, step)| *slope += length * step);
            if stopped.is_empty() {
                return Ok(());
            }
            excess.iter_mut().for_each(|excess| *excess *= 1.0 - length);
            for &at in stopped.iter().rev() {
                self.factor.remove(at);
                self.active.remove(at);
                for list in [&mut self.slopes, &mut self.signs, &mut excess] {
                    list.remove(at);
                }
            }
        }
    }

    /// The idle inputs whose covariances are the farthest over `limit`. Few enter at once, because
    /// related ones would push each other out again.
    fn entrants(&self, limit: f64) -> Vec<usize> {
        let size = |input: &usize| self.gradient.covariances[*input].abs();
        let mut entrants = self.gradient.idle_over(limit, &self.active);
        entrants.sort_by(|a, b| size(b).total_cmp(&size(a)));
        entrants.truncate(4 + self.active.len() / 8);
        entrants
    }

    fn enter(&mut self, input: usize, ridge: f64) -> Result<(), Halt> {
        self.active.push(input);
        let mut products = self.gradient.products(input, &self.active);
        let diagonal = products.pop().unwrap_or_default() + ridge + DAMPING;
        self.factor.push(&mut products, diagonal, DAMPING);
        self.slopes.push(0.0);
        self.signs.push(self.gradient.covariances[input].signum());
        self.monitor.check()
    }
}
