//! An ARIMA model's forecast, fit and residuals.

use ndarray::Array2;

use super::{ArimaModel, summary};
use crate::models::framework::forecast::Horizon;
use crate::models::framework::pictures::chosen_kind;
use crate::models::series::pictures;
use crate::runtime::{Call, Result};
use crate::view::chart::Figure;

type Draw = fn(&ArimaModel, &Call) -> Result<Figure>;

const KINDS: [(&str, Draw); 3] = [("forecast", forecast), ("fit", fit), ("residuals", residuals)];

pub fn of(model: &ArimaModel, call: &Call) -> Result<Figure> {
    call.refuse(&["data"], "does not apply to `arima`, which holds its own series")?;
    chosen_kind(call, &KINDS)?(model, call)
}

fn forecast(model: &ArimaModel, call: &Call) -> Result<Figure> {
    if model.encoder.is_some() {
        return Ok(pictures::fit(&model.history, model.fitted())?
            .noted(pictures::NEEDS_INPUTS)
            .into());
    }
    let horizon = Horizon::pictured(model.fit.noise.len(), model.orders().period);
    let inputs = Array2::zeros((horizon.steps, 0));
    Ok(model.forecast(horizon, inputs.view(), call)?.chart()?.titled(summary::title(model)).into())
}

fn fit(model: &ArimaModel, _: &Call) -> Result<Figure> {
    Ok(pictures::fit(&model.history, model.fitted())?.into())
}

fn residuals(model: &ArimaModel, call: &Call) -> Result<Figure> {
    let residuals = model.fit.residuals.clone();
    pictures::residuals(&model.history, residuals, model.orders().period, call.monitor())
}
