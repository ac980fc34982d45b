//! From a call to a fitted GLM, and the errors for data that its family cannot have.

use super::{FAMILIES, LogLinear};
use crate::data::Text;
use crate::data::design::{Recipe, Task};
use crate::data::number::exact;
use crate::kernels::linalg::cholesky::PRODUCTS_RESOLUTION;
use crate::kernels::models::glm::log_link::{self, Kind, Problem};
use crate::kernels::models::glm::{Error, Separation};
use crate::kernels::stats::descriptive::is_negligible;
use crate::models::framework::aliasing::{Aliasing, written_factors};
use crate::models::framework::generalized::unpenalized_error;
use crate::models::framework::separation::{abridged, column_names, level_facts};
use crate::models::framework::supervised::{Examples, Training};
use crate::models::framework::weights::row_weights;
use crate::runtime::{Call, Result, Value};
use crate::syntax::{Diagnostic, error};

/// Beyond this a float cannot tell whole numbers from others.
const LARGEST_COUNT: f64 = 9e15;

pub fn fit(call: &mut Call) -> Result<Value> {
    let (examples, kind) = (Examples::read(call)?, family(call)?);
    let recipe = Recipe { drop_first_level: true, offset: true, ..Recipe::default() };
    let mut training = examples.prepare(call, recipe, Some(Task::Regress))?;
    let weights = row_weights(call, training.schema.rows)?;
    let (weights, monitor) = (weights.as_deref(), &*call.task());
    check_target(&training, kind, weights)?;
    let (written, resolution) =
        (&written_factors(examples.formula.as_deref()), PRODUCTS_RESOLUTION);
    let mut aliasing = Aliasing { written, weights, resolution, monitor, left_out: Vec::new() };
    let run = |training: &Training| {
        let problem = Problem {
            x: training.x.view(),
            y: training.response.numbers(),
            weights,
            offset: training.offset.as_deref(),
            intercept: training.schema.encoder.intercept,
            kind,
        };
        log_link::fit(&problem, monitor)
    };
    let fit =
        aliasing.fit(&mut training, run, |error, training| worded(error, training, weights))?;
    let counted = (fit.freedom + fit.coefficients.len()) as f64;
    let mean_weight = weights.map(|weights| weights.iter().sum::<f64>() / counted);
    if kind == Kind::Gamma
        && is_negligible((fit.dispersion / mean_weight.unwrap_or(1.0)).sqrt(), 1.0)
    {
        return Err(error!(
            "the fit to `{}` is exact, so the gamma family has no spread to estimate",
            training.schema.target.column
        )
        .hint("check that the target varies, and that no input is made from it"));
    }
    Ok(training.into_model(LogLinear { kind, fit, mean_weight, left_out: aliasing.left_out }))
}

fn family(call: &Call) -> Result<Kind> {
    call.choice("family", &FAMILIES).map_err(|error| {
        match call.get::<Text>("family").unwrap_or_default().as_str() {
            "binomial" | "multinomial" | "logit" => error.hint("for classes, use `logistic`"),
            "gaussian" | "normal" => error.hint("for normal errors, use `regress`"),
            "" => error.hint("for classes use `logistic`, and for normal errors `regress`"),
            _ => error,
        }
    })
}

fn check_target(training: &Training, kind: Kind, weights: Option<&[f64]>) -> Result<()> {
    let (target, y) = (&training.schema.target, training.response.numbers());
    let name = &target.column;
    if target.transform.is_some() {
        return Err(error!(
            "`glm` takes the log of the mean itself, so it cannot fit `{}`",
            target.label()
        )
        .hint(format!("write `{name} ~ …`, or use `regress`")));
    }
    check_outcomes(y, kind, name)?;
    if (0..y.len()).all(|row| y[row] == 0.0 || weights.is_some_and(|all| all[row] == 0.0)) {
        return Err(error!("`{name}` is 0 in every row, so its mean has no logarithm")
            .hint("the model needs some counts above 0"));
    }
    Ok(())
}

/// A missing one passes.
pub fn check_outcomes(y: &[f64], kind: Kind, name: &str) -> Result<()> {
    let is_impossible = |&y: &f64| match kind {
        Kind::Gamma => y <= 0.0,
        _ => !(0.0..=LARGEST_COUNT).contains(&y) || (y as i64 as f64) < y,
    };
    let Some(row) = y.iter().position(is_impossible) else { return Ok(()) };
    let found = format!("`{name}` is {} in row {row}", exact(y[row]));
    Err(match kind {
        Kind::Gamma => error!("{found}, and the gamma family needs amounts above 0").hint(
            "for counts use `family = \"poisson\"`, and for numbers of either sign `regress`",
        ),
        _ if y[row] < 0.0 => error!("{found}, and a count cannot be negative")
            .hint("for numbers of either sign, use `regress`"),
        _ => error!("{found}, and this family needs counts, which are whole")
            .hint("for a rate, fit its count with the term `offset(log(exposure))`")
            .hint("for amounts, use `family = \"gamma\"`"),
    })
}

fn worded(error: Error, training: &Training, weights: Option<&[f64]>) -> Diagnostic {
    let has_zeros = training.response.numbers().contains(&0.0);
    match error {
        Error::Design(error) => unpenalized_error(error, &training.schema.encoder),
        Error::Separated(separation) if has_zeros && !separation.columns.is_empty() => {
            only_zeros(&separation, training, weights)
        }
        _ if training.offset.is_some() => error!("the fit did not converge")
            .hint("check the offset: an exposure is written `offset(log(n))`, not `offset(n)`"),
        _ => error!("the fit did not converge").hint(
            "look for extreme values in the target and the inputs, and take logs of skewed \
                 inputs",
        ),
    }
}

fn only_zeros(separation: &Separation, training: &Training, weights: Option<&[f64]>) -> Diagnostic {
    let (name, y) = (&training.schema.target.column, training.response.numbers());
    let levels = level_facts(separation, training, weights, |level, rows| {
        rows.iter().all(|&row| y[row] == 0.0).then(|| format!("`{level}`"))
    });
    let (rows, remedy) = match levels.is_empty() {
        false => (
            format!("every row with {}", abridged(levels, "levels")),
            "merge such a level with another, or leave its rows out",
        ),
        true => (
            format!("all the rows that are set apart by {}", column_names(separation, training)),
            "leave such a term out",
        ),
    };
    error!("`{name}` is 0 in {rows}, so the coefficients would grow without end").hint(remedy)
}
