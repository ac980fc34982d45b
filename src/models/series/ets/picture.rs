//! A smoothing's forecast, fit, residuals and states.

use std::rc::Rc;

use super::Smoothing;
use crate::kernels::models::series::ets::Trajectory;
use crate::kernels::stats::descriptive::{all_finite, norm};
use crate::models::framework::forecast::{History, Horizon};
use crate::models::framework::pictures::chosen_kind;
use crate::models::series::pictures;
use crate::runtime::{Call, Result};
use crate::syntax::{error, plural};
use crate::view::chart::Figure;

type Draw = fn(&Smoothing, &Call) -> Result<Figure>;

const KINDS: [(&str, Draw); 4] =
    [("forecast", forecast), ("fit", fit), ("residuals", residuals), ("states", states)];

/// The series that was fitted leaves the same errors again, up to this fraction of its own size.
const ROUNDING: f64 = 1e-8;

pub fn of(model: &Smoothing, call: &Call) -> Result<Figure> {
    chosen_kind(call, &KINDS)?(model, call)
}

fn forecast(model: &Smoothing, call: &Call) -> Result<Figure> {
    call.refuse(&["data"], "does not apply to a forecast, which continues the fitted series")?;
    let horizon = Horizon::pictured(model.count, model.fit.settings.period());
    Ok(model.forecast(horizon, call)?.chart()?.titled(model.title()).into())
}

fn fit(model: &Smoothing, call: &Call) -> Result<Figure> {
    let (history, trajectory) = series_and_states(model, call)?;
    let fitted =
        history.values().iter().zip(trajectory.errors).map(|(y, error)| y - error).collect();
    Ok(pictures::fit(&history, fitted)?.into())
}

fn residuals(model: &Smoothing, call: &Call) -> Result<Figure> {
    let (history, trajectory) = series_and_states(model, call)?;
    pictures::residuals(&history, trajectory.errors, model.fit.settings.period(), call.monitor())
}

/// As each value left them.
fn states(model: &Smoothing, call: &Call) -> Result<Figure> {
    let (history, Trajectory { levels, slopes, seasons, .. }) = series_and_states(model, call)?;
    let parts = [
        Some(("observed", history.values().into_owned())),
        Some(("level", levels[1..].to_vec())),
        model.has_trend().then(|| ("slope", slopes[1..].to_vec())),
        model.fit.settings.seasons.map(|each| ("season", seasons[each.period..].to_vec())),
    ];
    Ok(pictures::stacked_parts(&history, parts.into_iter().flatten().collect())?
        .titled(model.title()))
}

/// The call's `data` or else the fitted series, and the model's way through it.
fn series_and_states(model: &Smoothing, call: &Call) -> Result<(History, Trajectory)> {
    let Some(values) = call.optional("data", Call::get::<Vec<f64>>)? else {
        let rows = model.rows.get().map_err(|_| {
            error!("this picture shows the series, and a saved model does not keep it")
                .hint("pass it again, as in `plot(m, \"fit\", data = series)`")
        })?;
        return Ok((rows.history.clone(), model.fit.trajectory(&rows.history.values())));
    };
    let (trajectory, count) = (model.fit.trajectory(&values), model.count);
    let is_same = |errors: &[f64]| {
        (norm(errors) - model.fit.sse.sqrt()).abs() <= ROUNDING * norm(&values[..count])
    };
    if !(all_finite(&values) && trajectory.errors.get(..count).is_some_and(is_same)) {
        let error = error!(
            "`data` must begin with the {} that the model was fitted on",
            plural(count, "value")
        );
        return Err(call.blame("data", error.hint("later values may follow them, without gaps")));
    }
    Ok((History::unnamed(Rc::new(values.into()), model.calendar.clone()), trajectory))
}
