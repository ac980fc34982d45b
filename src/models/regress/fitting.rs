//! From a call's options to a fitted linear regression.

use super::{Method, Regression};
use crate::data::Unsaved;
use crate::data::design::Encoder;
use crate::data::formula::Factor;
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::models::regress::{self, Descent, Error, Fit, Penalty, Problem};
use crate::kernels::optimize::stepwise::Direction;
use crate::models::framework::aliasing::{Aliasing, design_error};
use crate::models::framework::selection::{direction, select};
use crate::models::framework::supervised::Training;
use crate::models::framework::wording;
use crate::runtime::{Call, Result};
use crate::syntax::{Diagnostic, error, plural};
use crate::view::figures::significant;

const DEFAULT_STEPS: usize = 1000;

/// By default, ordinary least squares.
#[derive(Default)]
pub struct Settings {
    weights: Option<Vec<f64>>,
    solver: Solver,
}

#[derive(Clone, Copy, Default)]
enum Solver {
    #[default]
    LeastSquares,
    ElasticNet(Penalty),
    GradientDescent(Descent),
    ConjugateGradient {
        iterations: Option<usize>,
    },
}

impl Settings {
    pub(super) fn read(call: &mut Call, rows: usize) -> Result<Self> {
        let weights = call.optional("weights", |call, name| weights(call, name, rows))?;
        let amount = |name| call.optional(name, Call::non_negative).map(Option::unwrap_or_default);
        let (ridge, lasso) = (amount("ridge")?, amount("lasso")?);
        let methods = [("ols", false), ("gd", true)];
        let descends = call.optional("method", |call, name| call.choice(name, &methods))?;
        let (descends, is_penalized) = (descends == Some(true), ridge + lasso > 0.0);
        if descends && is_penalized {
            let error = error!("gradient descent takes no penalty").hint("leave `method` out");
            return Err(call.blame("method", error));
        }
        if descends || is_penalized {
            call.refuse(&["select"], "works only with plain least squares")?;
        }
        if descends {
            return Ok(Self { weights, solver: Solver::of_descent(call)? });
        }
        call.refuse(&["rate", "iterations", "batch"], "is for `method = \"gd\"`")?;
        let solver = match is_penalized {
            true => Solver::ElasticNet(Penalty { ridge, lasso }),
            false => Solver::LeastSquares,
        };
        Ok(Self { weights, solver })
    }

    fn problem<'t>(&'t self, training: &'t Training) -> Problem<'t> {
        Problem {
            x: training.x.view(),
            y: training.response.numbers(),
            weights: self.weights.as_deref(),
            intercept: training.schema.encoder.intercept,
        }
    }
}

fn weights(call: &Call, name: &str, rows: usize) -> Result<Vec<f64>> {
    let are_usable = |weights: &Vec<f64>| {
        weights.len() == rows
            && weights.iter().all(|weight| (0.0..f64::INFINITY).contains(weight))
            && weights.iter().any(|&weight| weight > 0.0)
    };
    call.get(name).ok().filter(are_usable).ok_or_else(|| {
        call.wrong(name, &format!("{} from 0 up, not all 0,", plural(rows, "finite number")))
    })
}

impl Solver {
    fn of_descent(call: &mut Call) -> Result<Self> {
        let rate = call.optional("rate", Call::positive)?;
        let batch = call.optional("batch", Call::count)?;
        let iterations = call.optional("iterations", Call::count)?;
        let Some(rate) = rate else {
            call.refuse(&["batch"], "needs a `rate`")?;
            return Ok(Self::ConjugateGradient { iterations });
        };
        let seed = if batch.is_some() { call.random()?.seed() } else { 0 };
        let iterations = iterations.unwrap_or(DEFAULT_STEPS);
        Ok(Self::GradientDescent(Descent { rate, iterations, batch, seed }))
    }

    fn run(
        self,
        problem: &Problem,
        monitor: &dyn Monitor,
    ) -> std::result::Result<(Fit, Method), Error> {
        Ok(match self {
            Self::LeastSquares => {
                let (fit, inference) = regress::least_squares(problem, monitor)?;
                (fit, Method::LeastSquares(inference.into()))
            }
            Self::ElasticNet(penalty @ Penalty { ridge, lasso }) => (
                regress::elastic_net(problem, penalty, monitor)?,
                Method::Penalized { ridge, lasso },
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

impl Regression {
    /// Follows the call's `select`, and narrows `training` to the columns that the fit keeps.
    pub fn fit(
        call: &Call,
        training: &mut Training,
        settings: &Settings,
        written: &[Factor],
    ) -> Result<Regression> {
        let (monitor, weights) = (&*call.task(), settings.weights.as_deref());
        let resolution = regress::RESOLUTION;
        let mut aliasing = Aliasing { written, weights, resolution, monitor, left_out: Vec::new() };
        if direction(call)? == Some(Direction::Backward) {
            aliasing.leave_out(training)?;
        }
        let steps = select(call, training, "aic", |training, groups, direction| {
            let (encoder, problem) = (&training.schema.encoder, settings.problem(training));
            regress::select(&problem, groups, &aliasing.optional(encoder), direction, monitor)
                .map_err(|error| worded(error, encoder))
        })?;
        let (fit, method) = loop {
            let fitted = settings.solver.run(&settings.problem(training), monitor);
            match fitted {
                Err(Error::Design(ref error)) if aliasing.mends(error, training)? => {}
                _ => break fitted.map_err(|error| worded(error, &training.schema.encoder))?,
            }
        };
        Ok(Regression {
            coefficients: fit.coefficients.to_vec(),
            r2: fit.r2(),
            spans_constant: Some(fit.spans_constant),
            line: fit.line,
            rows: Unsaved::new((fit.fitted, fit.residuals)),
            method,
            is_weighted: weights.is_some(),
            steps,
            left_out: Some(aliasing.left_out),
        })
    }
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
