//! Support vector machines (SVM): LIBSVM's C-SVC, one against one, and its epsilon-SVR.

mod expansion;
mod kernel;
mod matrix;
mod smo;
mod solver;
#[cfg(test)]
mod tests;
mod variables;

use std::sync::atomic::{AtomicUsize, Ordering};

use ndarray::{Array2, ArrayView2, Axis};

pub use self::expansion::Term;
use self::expansion::{evaluate, linear_values};
pub use self::kernel::Kernel;
use self::solver::Problem;
use self::variables::Variable;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::{blocks, par_map};
use crate::kernels::geometry::quantized::approximate_median;
use crate::kernels::simd::panels::{Panels, row};
use crate::kernels::stats::descriptive::argmax;

/// The most decision values that a prediction holds at once.
const DECISIONS_AT_ONCE: usize = 1 << 22;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub kernel: Kernel,
    /// Positive. Infinity is a hard margin.
    pub c: f64,
    /// Positive: the largest violation of the KKT conditions that may remain.
    pub tol: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Svm {
    pub kernel: Kernel,
    /// Zero for regression.
    pub classes: usize,
    /// The training rows that some machine rests on, ascending, and their cells.
    pub support: Vec<usize>,
    pub vectors: Array2<f64>,
    /// One for regression; else one for each pair of classes, in the order of `class_pairs`.
    pub machines: Vec<Machine>,
    /// The steps of SMO, over all machines.
    pub iterations: usize,
}

/// The function `bias + Σ coefficient × kernel(vector, x)`, positive for the later of two classes.
#[derive(Clone, Debug, PartialEq)]
pub struct Machine {
    /// A position in `Svm::vectors` and its coefficient, ascending.
    pub terms: Vec<Term>,
    pub bias: f64,
    /// With a linear kernel the function is also `bias + weights · x`.
    pub weights: Option<Vec<f64>>,
}

#[derive(Clone, Copy, Debug, PartialEq, derive_more::From)]
pub enum Error {
    /// No hard margin that floats can represent parts these classes; or, for regression, no
    /// function passes within epsilon of every row.
    Inseparable { classes: Option<(usize, usize)> },
    /// `violation` is what had to fall below `tol`.
    NotConverged { iterations: usize, violation: f64 },
    /// The kernel's values, or sums of them, are beyond the range of floats.
    Overflow,
    /// The terms of a machine are so large beside their sum that no digit of it would be right.
    Imprecise,
    #[from]
    Halted(Halt),
}

/// `(0, 1), (0, 2), …, (1, 2), …`
pub fn class_pairs(classes: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..classes).flat_map(move |first| (first + 1..classes).map(move |last| (first, last)))
}

/// `class_weights` has a positive factor on `c` for each class. There are at least two classes,
/// and `labels` uses them all.
pub fn fit_classes(
    x: ArrayView2<f64>,
    labels: &[usize],
    class_weights: &[f64],
    settings: &Settings,
    monitor: &dyn Monitor,
) -> Result<Svm, Error> {
    let classes = class_weights.len();
    monitor.reserve(classes as f64 * (16.0 * x.nrows() as f64 + 128.0 * classes as f64))?;
    let mut members = vec![Vec::new(); classes];
    labels.iter().enumerate().for_each(|(position, &label)| members[label].push(position));

    let (done, total) = (AtomicUsize::new(0), classes * (classes - 1) / 2);
    let work = x.len().saturating_mul(x.nrows());
    // Each pair keeps its own failure, so that the earliest is the one reported.
    let fits = par_map(class_pairs(classes), work, |(first, last)| {
        let mut rows = [members[first].as_slice(), &members[last]].concat();
        rows.sort();
        let variable = |&position: &usize| {
            let sign = if labels[position] == last { 1.0 } else { -1.0 };
            Variable::new(sign, sign * settings.c * class_weights[labels[position]])
        };
        let variables = rows.iter().map(variable).collect();
        let fit = fit_machine(x, &rows, variables, settings, total == 1, monitor);
        monitor.advance(done.fetch_add(1, Ordering::Relaxed) + 1, total)?;
        Ok::<_, Halt>(fit.map_err(|error| match error {
            Error::Inseparable { .. } => Error::Inseparable { classes: Some((first, last)) },
            other => other,
        }))
    })?;
    Ok(Svm::assemble(x, settings.kernel, classes, fits.into_iter().collect::<Result<_, _>>()?))
}

/// Regression in which errors up to `epsilon`, which is not negative, cost nothing. `x` has a row.
pub fn fit_numbers(
    x: ArrayView2<f64>,
    targets: &[f64],
    epsilon: f64,
    settings: &Settings,
    monitor: &dyn Monitor,
) -> Result<Svm, Error> {
    // The bias absorbs an offset in the targets, which would only cost the solver digits.
    let offset = targets[0];
    let side = |sign: f64| {
        targets.iter().map(move |y| Variable::new(y - offset - sign * epsilon, sign * settings.c))
    };
    let rows: Vec<usize> = (0..x.nrows()).collect();
    let variables = side(1.0).chain(side(-1.0)).collect();
    let (mut machine, steps) = fit_machine(x, &rows, variables, settings, true, monitor)?;
    machine.bias += offset;
    Ok(Svm::assemble(x, settings.kernel, 0, vec![(machine, steps)]))
}

/// A machine whose terms name rows of `x`, and the steps that it took.
fn fit_machine(
    x: ArrayView2<f64>,
    rows: &[usize],
    variables: Vec<Variable>,
    settings: &Settings,
    reports: bool,
    monitor: &dyn Monitor,
) -> Result<(Machine, usize), Error> {
    // The rows are held twice: as they are, and in panels.
    monitor.reserve(16.0 * rows.len() as f64 * x.ncols() as f64)?;
    let mut points = x.select(Axis(0), rows);
    // A shift changes only the bias of a linear machine, and products lose digits far from the origin.
    let origin = (settings.kernel == Kernel::Linear).then(|| approximate_median(points.view()));
    if let Some(origin) = &origin {
        points -= &ndarray::aview1(origin);
    }
    let solution =
        Problem { points: points.view(), variables, settings }.solve(reports, monitor)?;
    let mut machine = Machine { terms: solution.terms, bias: solution.bias, weights: None };
    if let Some(origin) = origin {
        let weights = expansion::collapse(points.view(), &machine.terms);
        machine.bias -= weights.iter().zip(origin).map(|(weight, at)| weight * at).sum::<f64>();
        machine.weights = Some(weights);
    }
    machine.terms.iter_mut().for_each(|(position, _)| *position = rows[*position]);
    Ok((machine, solution.steps))
}

impl Svm {
    /// Keeps the rows that the machines use, and points their terms at those.
    fn assemble(
        x: ArrayView2<f64>,
        kernel: Kernel,
        classes: usize,
        fits: Vec<(Machine, usize)>,
    ) -> Self {
        let iterations = fits.iter().map(|(_, steps)| steps).sum();
        let mut machines: Vec<Machine> = fits.into_iter().map(|(machine, _)| machine).collect();
        let terms = machines.iter().flat_map(|machine| &machine.terms);
        let mut support: Vec<usize> = terms.map(|&(position, _)| position).collect();
        support.sort_unstable();
        support.dedup();
        for (position, _) in machines.iter_mut().flat_map(|machine| &mut machine.terms) {
            *position = support.partition_point(|earlier| earlier < position);
        }
        Self {
            kernel,
            classes,
            vectors: x.select(Axis(0), &support),
            support,
            machines,
            iterations,
        }
    }

    /// Rows × machines: each machine's value. For regression, the one column is the prediction.
    pub fn decisions(
        &self,
        x: ArrayView2<f64>,
        monitor: &dyn Monitor,
    ) -> Result<Array2<f64>, Error> {
        monitor.reserve(16.0 * x.nrows() as f64 * self.machines.len() as f64)?;
        let weights: Option<Vec<_>> = self.machines.iter().map(|m| m.weights.as_deref()).collect();
        let mut values = if let Some(weights) = weights {
            linear_values(x, &weights, monitor)?
        } else {
            let sums: Vec<_> = self.machines.iter().map(|m| m.terms.as_slice()).collect();
            evaluate(self.kernel, self.vectors.view(), &sums, &Panels::of(x), monitor)?
        };
        for (mut column, machine) in values.columns_mut().into_iter().zip(&self.machines) {
            column += machine.bias;
        }
        if values.iter().all(|value| value.is_finite()) { Ok(values) } else { Err(Error::Overflow) }
    }

    /// Rows × classes, for a classifier. Two classes have the decision value under the last and its
    /// negative under the first; more have their votes.
    pub fn scores(&self, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Array2<f64>, Error> {
        monitor.reserve(8.0 * x.nrows() as f64 * self.classes as f64)?;
        let mut scores = Array2::zeros((x.nrows(), self.classes));
        for rows in blocks(x.nrows(), DECISIONS_AT_ONCE.div_ceil(self.machines.len())) {
            let decisions = self.decisions(x.slice_axis(Axis(0), rows.clone().into()), monitor)?;
            for (at, values) in rows.zip(decisions.rows()) {
                for ((first, last), &value) in class_pairs(self.classes).zip(values) {
                    if self.classes == 2 {
                        scores[[at, first]] -= value;
                        scores[[at, last]] += value;
                    } else {
                        scores[[at, if value > 0.0 { last } else { first }]] += 1.0;
                    }
                }
            }
        }
        Ok(scores)
    }

    /// The class with the highest score, and of equals the earliest.
    pub fn classify(&self, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Vec<usize>, Error> {
        let scores = self.scores(x, monitor)?;
        Ok((0..x.nrows()).map(|at| argmax(row(scores.view(), at))).collect())
    }
}
