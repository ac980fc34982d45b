//! From training data and settings to a fitted linear regression.

use std::borrow::Cow;

use super::settings::{Settings, Solver};
use super::{Method, Regression, TrainingRows};
use crate::data::Unsaved;
use crate::data::design::Encoder;
use crate::data::formula::{Factor, Function};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::models::regress::{
    self, CrossValidation, Descent, Error, Fit, Penalty, Problem,
};
use crate::kernels::optimize::penalty_path::Shrinkage;
use crate::models::framework::aliasing::{Aliasing, design_error};
use crate::models::framework::penalties::{Penalties, PenaltyPath};
use crate::models::framework::selection::{is_backward, select_by_information};
use crate::models::framework::supervised::Training;
use crate::models::framework::wording;
use crate::runtime::{Call, Result};
use crate::syntax::{Diagnostic, error};
use crate::view::figures::significant;

type Solution = std::result::Result<(Fit, Method), Error>;

impl Regression {
    /// Follows the call's `select`, and narrows `training` to the columns that the fit keeps.
    pub fn fit(
        call: &Call,
        training: &mut Training,
        settings: Settings,
        written: &[Factor],
    ) -> Result<Regression> {
        let (monitor, weights) = (&*call.task(), settings.weights.as_deref());
        let resolution = regress::RESOLUTION;
        let mut aliasing = Aliasing { written, weights, resolution, monitor, left_out: Vec::new() };
        if is_backward(call)? {
            aliasing.leave_out(training)?;
        }
        let steps = select_by_information(call, training, |training, groups, search| {
            let (encoder, y) = (&training.schema.encoder, less_offset(training));
            let optional = aliasing.optional(encoder);
            regress::select(&problem(training, &y, weights), groups, &optional, search, monitor)
                .map_err(|error| worded(error, encoder))
        })?;
        let (mut fit, method) = loop {
            let fitted = settings.solver.run(training, weights, monitor);
            match fitted {
                Err(Error::Design(ref error)) if aliasing.mends(error, training)? => {}
                _ => break fitted.map_err(|error| worded(error, &training.schema.encoder))?,
            }
        };
        let offsets = training.offset.iter().flatten();
        fit.fitted.iter_mut().zip(offsets).for_each(|(fitted, offset)| *fitted += offset);
        let (left_out, weights) = (Some(aliasing.left_out), settings.weights);
        Ok(Regression {
            coefficients: fit.coefficients.to_vec(),
            r2: fit.r2(),
            spans_constant: Some(fit.spans_constant),
            line: fit.line,
            is_weighted: weights.is_some(),
            rows: Unsaved::new(TrainingRows {
                fitted: fit.fitted,
                residuals: fit.residuals,
                weights,
            }),
            method,
            steps,
            left_out,
        })
    }
}

/// What the terms are left to explain.
fn less_offset<'t>(training: &'t Training) -> Cow<'t, [f64]> {
    let y = training.response.numbers();
    match &training.offset {
        Some(offsets) => y.iter().zip(offsets).map(|(y, offset)| y - offset).collect(),
        None => y.into(),
    }
}

fn problem<'t>(training: &'t Training, y: &'t [f64], weights: Option<&'t [f64]>) -> Problem<'t> {
    Problem { x: training.x.view(), y, weights, intercept: training.schema.encoder.intercept }
}

impl Solver {
    fn run(&self, training: &Training, weights: Option<&[f64]>, monitor: &dyn Monitor) -> Solution {
        let y = less_offset(training);
        let problem = &problem(training, &y, weights);
        Ok(match *self {
            Self::LeastSquares { is_robust } => {
                let (fit, mut inference) = regress::least_squares(problem, monitor)?;
                if is_robust {
                    inference = inference.robust(problem, &fit, monitor)?;
                }
                (fit, Method::LeastSquares(inference.into()))
            }
            Self::ElasticNet(ref penalties) => penalized(problem, penalties, training, monitor)?,
            Self::PartialLeastSquares { components } => (
                regress::partial_least_squares(problem, components, monitor)?,
                Method::PartialLeastSquares { components },
            ),
            Self::GradientDescent(descent @ Descent { rate, batch, .. }) => {
                let (fit, history) = regress::gradient_descent(problem, descent, monitor)?;
                (fit, Method::Descent { rate: Some(rate), batch, history })
            }
            Self::ConjugateGradient { iterations } => {
                let (fit, history) = regress::conjugate_gradient(problem, iterations, monitor)?;
                (fit, Method::Descent { rate: None, batch: None, history })
            }
        })
    }
}

fn penalized(
    problem: &Problem,
    &Penalties { ridge, lasso, ref search }: &Penalties,
    training: &Training,
    monitor: &dyn Monitor,
) -> Solution {
    let Some(search @ (shrinkage, folds)) = search else {
        let fit = regress::elastic_net(problem, Penalty { ridge, lasso }, monitor)?;
        return Ok((fit, Method::Penalized { ridge, lasso, path: None }));
    };
    // As in `cross_validate`, the errors of a fit to `log(y)` are measured in y.
    let (undo, offsets) =
        (training.schema.target.transform.and_then(Function::inverse), &training.offset);
    let turn_back = undo.map(|undo| {
        move |row: usize, value: f64| undo(value + offsets.as_ref().map_or(0.0, |all| all[row]))
    });
    let validation = CrossValidation {
        shrinkage: *shrinkage,
        fixed: if *shrinkage == Shrinkage::Ridge { lasso } else { ridge },
        folds,
        turn_back: turn_back.as_ref().map(|turn_back| turn_back as _),
    };
    let (fit, path) = validation.run(problem, monitor)?;
    let path = PenaltyPath::new(search, path, &training.schema.encoder.names());
    let Penalty { ridge, lasso } = validation.penalty(path.penalty());
    Ok((fit, Method::Penalized { ridge, lasso, path: Some(path) }))
}

fn worded(error: Error, encoder: &Encoder) -> Diagnostic {
    const STANDARDISE: &str = "standardised inputs allow a much larger one; or leave `rate` out";
    match error {
        Error::Design(error) => design_error(error, encoder),
        Error::Unstable { limit } => error!(
            "at this rate gradient descent diverges: each step overshoots further than the last"
        )
        .hint(format!("the largest stable rate for these inputs is {}", at_most(limit)))
        .hint(STANDARDISE),
        Error::Diverged { safe_rate } => {
            error!("at this rate and batch size gradient descent diverged")
                .hint(format!("a rate of {} is stable for any batch", at_most(safe_rate)))
                .hint(STANDARDISE)
        }
        Error::FullLeverage { row } => error!(
            "row {row} has leverage 1: the fit passes through it whatever its target, so robust \
             errors cannot tell its variance"
        )
        .hint(
            "it may be the only row of some level: merge that level with another, or drop the row",
        ),
        Error::OneFold => error!("all the rows that have any weight are in one fold")
            .hint("use other `folds`, or give the penalty as a number"),
        Error::NotConverged => {
            error!("the fit did not converge, because some inputs are nearly the same")
                .hint("leave some out, or use a larger `ridge`")
        }
        Error::Overflow => wording::overflow(),
    }
}

/// Four digits, rounded down, so that the rate that is shown is itself stable.
fn at_most(rate: f64) -> String {
    let unit = 10f64.powf(rate.log10().floor() - 3.0);
    significant(if unit.is_normal() { (rate / unit).floor() * unit } else { rate }, 4)
}
