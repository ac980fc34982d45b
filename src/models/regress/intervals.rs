//! Confidence and prediction intervals of a least-squares fit.

use super::Regression;
use crate::data::Cells;
use crate::data::design::Encoded;
use crate::kernels::stats::distributions::t_quantile;
use crate::runtime::{Call, Result};
use crate::syntax::{error, plural};

/// For each complete row, if the call asks for intervals.
pub fn half_widths(model: &Regression, rows: &Encoded, call: &Call) -> Result<Option<Vec<f64>>> {
    let kinds = [("confidence", false), ("prediction", true)];
    let is_prediction = call.optional("interval", |call, name| call.choice(name, &kinds))?;
    if !(model.is_weighted && is_prediction == Some(true)) {
        call.refuse(&["weights"], "is only for the prediction interval of a weighted fit")?;
    }
    let Some(is_prediction) = is_prediction else {
        return call.refuse(&["level"], "needs `interval =`").map(|()| None);
    };
    let inference = model.inference().ok_or_else(|| {
        call.blame("interval", error!("intervals need a plain least-squares fit"))
    })?;
    let quantile = t_quantile(0.5 + call.strict_fraction("level")? / 2.0, inference.freedom as f64);
    let mut variances = inference.variances(model.inputs(rows.x.view()), call.monitor())?;
    if is_prediction {
        let weights = if model.is_weighted { weights(rows, call)? } else { vec![1.0] };
        for (variance, weight) in variances.iter_mut().zip(weights.iter().cycle()) {
            *variance += inference.sigma.powi(2) / weight;
        }
    }
    Ok(Some(variances.into_iter().map(|variance| quantile * variance.sqrt()).collect()))
}

/// One for each complete row, or one for them all.
fn weights(rows: &Encoded, call: &Call) -> Result<Vec<f64>> {
    if !call.has("weights") {
        let error = error!("the prediction interval of a weighted fit needs the new rows' weights")
            .hint("a row's scatter depends on its weight: pass `weights =`, in the fit's own unit")
            .hint("`interval = \"confidence\"`, for the mean, needs none");
        return Err(call.blame("interval", error));
    }
    let count = rows.places.as_ref().map_or(rows.x.nrows(), Vec::len);
    let is_complete = |row: usize| rows.places.as_ref().is_none_or(|at| at[row] != Cells::ABSENT);
    let of_complete_rows = |all: Vec<f64>| {
        (all.len() == count)
            .then(|| (0..count).filter(|&row| is_complete(row)).map(|row| all[row]).collect())
    };
    let weights = match call.get::<f64>("weights") {
        Ok(weight) => Some(vec![weight]),
        Err(_) => call.get("weights").ok().and_then(of_complete_rows),
    };
    let are_usable = |all: &Vec<f64>| all.iter().all(|&weight| weight > 0.0 && weight.is_finite());
    weights.filter(are_usable).ok_or_else(|| {
        call.wrong("weights", &format!("{} above 0, one for each row,", plural(count, "number")))
    })
}
