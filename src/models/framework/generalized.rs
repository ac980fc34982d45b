//! What the models with a link function share: `logistic`, `glm` and `cox`.

use ndarray::{Array2, ArrayView2};

use super::aliasing::{Aliasing, design_error};
use super::explanation::{Row, Sum};
use super::summary::equation;
use super::supervised::Training;
use crate::data::design::{Encoder, split_offset};
use crate::data::{Table, stored, table};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::linalg::projection::Projection;
use crate::kernels::models::glm::{Covariance, Error};
use crate::kernels::models::regress::design;
use crate::kernels::stats::posterior::TooFar;
use crate::runtime::{Call, Result};
use crate::syntax::{Diagnostic, error, plural};

stored!(Covariance { centre, intercept, root } if root.is_square());

impl Covariance {
    /// Whether a loaded one is of so many linear predictors on these inputs.
    pub fn suits(&self, predictors: usize, encoder: &Encoder) -> bool {
        (self.intercept, self.centre.len()) == (encoder.intercept, encoder.columns.len())
            && self.root.nrows() == predictors * encoder.terms().len()
    }
}

impl Aliasing<'_> {
    /// Runs `fit`, and again for as long as leaving columns out may mend its failure.
    pub fn fit<T>(
        &mut self,
        training: &mut Training,
        fit: impl Fn(&Training) -> std::result::Result<T, Error>,
        worded: impl Fn(Error, &Training) -> Diagnostic,
    ) -> Result<T> {
        loop {
            match fit(training) {
                Err(Error::Design(ref error)) if self.mends(error, training)? => {}
                fitted => return fitted.map_err(|error| worded(error, training)),
            }
        }
    }
}

/// For a model that has no penalty to suggest.
pub fn unpenalized_error(error: design::Error, encoder: &Encoder) -> Diagnostic {
    match error {
        design::Error::TooFewRows { rows, terms } => {
            error!("{} cannot settle {}", plural(rows, "row"), plural(terms, "parameter"))
                .hint("use fewer inputs or more rows")
        }
        other => design_error(other, encoder),
    }
}

/// One output of `line` for each encoded row, with the row's offset.
pub fn linear_predictors(
    line: &Projection,
    x: ArrayView2<f64>,
    monitor: &dyn Monitor,
) -> Result<Vec<f64>> {
    let (x, offsets) = split_offset(x, line.centre.len());
    let mut sums = line.apply(x, monitor)?.column(0).to_vec();
    sums.iter_mut().zip(offsets.iter().flatten()).for_each(|(sum, offset)| *sum += offset);
    Ok(sums)
}

/// The exponentials of linear predictors, unless one overflows.
pub fn raised(mut logs: Vec<f64>) -> Result<Vec<f64>> {
    logs.iter_mut().for_each(|log| *log = log.exp());
    match logs.iter().position(|value| !value.is_finite()) {
        Some(row) => Err(TooFar { row }.into()),
        None => Ok(logs),
    }
}

/// A row's linear predictor term by term. Its offset comes last, with the weight 1.
pub fn row_sum(encoder: &Encoder, row: &Row, coefficients: &[f64]) -> Result<Sum> {
    let (intercept, slopes) = coefficients.split_at(usize::from(encoder.intercept));
    let names = encoder.names().into_iter().chain(row.offset().map(|_| "offset".into()));
    let values = Vec::from_iter(row.cells().iter().copied().chain(row.offset()));
    let weights = slopes.iter().copied().chain(row.offset().map(|_| 1.0));
    Sum::new(intercept.first().map(|&size| ("intercept", size)), names.collect(), &values, weights)
}

/// `left = …` with the offsets, or nothing if that would be too long to read.
pub fn full_equation(left: &str, coefficients: &[f64], encoder: &Encoder) -> String {
    let mut equation = equation(left, coefficients, &encoder.terms(), encoder.intercept);
    if !equation.is_empty() {
        let offsets = encoder.variables.iter().filter(|variable| variable.is_offset());
        equation.extend(offsets.map(|offset| format!(" + {}", offset.factor)));
    }
    equation
}

/// From a table of coefficients on a log scale, the factors that they stand for.
pub fn ratio_table(coefficients: &Table, name: &str) -> Result<Table> {
    let raised = |name| {
        coefficients.numbers(name).map(|logs| Vec::from_iter(logs.iter().map(|log| log.exp())))
    };
    let mut ratios = coefficients.select(&["term"])?;
    ratios.add_all(&table! {
        name => raised("estimate")?,
        "lower" => raised("lower")?,
        "upper" => raised("upper")?,
    }?)?;
    Ok(ratios)
}

/// The probability below the upper end of the confidence interval that the call asks for, if it does.
pub fn asked_confidence(call: &Call) -> Result<Option<f64>> {
    if !call.has("interval") {
        return call.refuse(&["level"], "needs `interval =`").map(|()| None);
    }
    call.choice("interval", &[("confidence", ())])?;
    Ok(Some(0.5 + call.strict_fraction("level")? / 2.0))
}

/// Rows × (fit, lower, upper): Wald's intervals, which reach `reach` standard errors from the linear
/// `predictors` of the encoded rows `x`, taken through the `inverse` of the link.
pub fn wald_bounds(
    (x, predictors): (ArrayView2<f64>, &[f64]),
    (covariance, reach): (&Covariance, f64),
    inverse: impl Fn(f64) -> f64,
    monitor: &dyn Monitor,
) -> Result<Array2<f64>> {
    let errors = covariance.errors_at(split_offset(x, covariance.centre.len()).0, monitor)?;
    Ok(Array2::from_shape_fn((predictors.len(), 3), |(row, end)| {
        inverse(predictors[row] + [0.0, -reach * errors[row], reach * errors[row]][end])
    }))
}
