//! A regression on time: its fit, residuals and forecast.

use std::rc::Rc;

use super::{TITLE, TimeRegression};
use crate::data::calendar::Calendar;
use crate::data::design::{Response, Rows};
use crate::data::{Cells, Kind, Table};
use crate::models::framework::forecast::{History, Horizon};
use crate::models::framework::pictures::{actual_against_fitted, chosen_kind};
use crate::models::framework::supervised::{Estimator, Supervised};
use crate::models::framework::wording;
use crate::models::series::pictures;
use crate::runtime::{Call, Result};
use crate::syntax::error;
use crate::view::chart::Figure;

type Draw = fn(&TimeRegression, &Call) -> Result<Figure>;

const KINDS: [(&str, Draw); 5] = [
    ("fit", fit),
    ("actual", actual),
    ("residuals", residuals),
    ("forecast", forecast),
    ("history", forecast),
];

/// The rows of a picture. A row without a prediction is missing in both vectors.
struct Drawn {
    history: History,
    fitted: Vec<f64>,
    /// On the scale that the model was fitted on.
    residuals: Vec<f64>,
}

pub fn of(model: &TimeRegression, call: &Call) -> Result<Figure> {
    chosen_kind(call, &KINDS)?(model, call)
}

fn fit(model: &TimeRegression, call: &Call) -> Result<Figure> {
    let Drawn { history, fitted, .. } = Drawn::read(model, call)?;
    Ok(pictures::fit(&history, fitted)?.into())
}

fn actual(model: &TimeRegression, call: &Call) -> Result<Figure> {
    let Drawn { history, fitted, .. } = Drawn::read(model, call)?;
    Ok(actual_against_fitted(TITLE, &history.name, fitted, history.values().into_owned()).into())
}

fn residuals(model: &TimeRegression, call: &Call) -> Result<Figure> {
    let Drawn { history, residuals, .. } = Drawn::read(model, call)?;
    pictures::residuals(&history, residuals, model.period(), call.monitor())
}

fn forecast(model: &TimeRegression, call: &Call) -> Result<Figure> {
    let horizon = Horizon::pictured(model.regression.schema.rows, model.period());
    if !model.needed(horizon.steps).is_empty() {
        let Drawn { history, fitted, .. } = Drawn::read(model, call)?;
        return Ok(pictures::fit(&history, fitted)?.noted(pictures::NEEDS_INPUTS).into());
    }
    call.refuse(&["data"], "does not apply to a forecast, which continues the training rows")?;
    Ok(model.forecast(horizon, call)?.chart()?.into())
}

impl Drawn {
    fn read(model: &TimeRegression, call: &Call) -> Result<Drawn> {
        let table = match call.optional("data", Call::get::<Rc<Table>>)? {
            Some(table) => table,
            None => model.rows.get().cloned().map_err(|_| wording::no_rows_to_draw("rows"))?,
        };
        call.about("data", Drawn::of(model, &table, call))
    }

    fn of(model: &TimeRegression, table: &Table, call: &Call) -> Result<Drawn> {
        let Supervised { schema, estimator } = &model.regression;
        let (target, name) = (&schema.target, schema.target.column.clone());
        let series = table.column(&name)?.clone();
        if series.kind() != Kind::Number || series.is_empty() {
            return Err(error!("`{name}` has no numbers to draw"));
        }
        let calendar = model.dates_in(table).map(Calendar::of).transpose()?;
        let history = History { name, series, calendar };

        let rows = Rows::Table(Rc::new(model.with_lags(table)?.0));
        let encoded = schema.encoder.encode(&rows, call.monitor())?;
        let line = estimator.predict(encoded.x.view(), &*call.task())?.numbers().to_vec();
        let spread =
            |cells: Cells| encoded.spread(cells).numbers().unwrap_or_default().into_owned();
        let fitted = spread(target.decode(Response::Numbers(line.clone())));
        let scaled = |&actual: &f64| target.transformed(actual);
        let pairs = history
            .values()
            .iter()
            .map(scaled)
            .zip(spread(Cells::Numbers(line)))
            .collect::<Vec<_>>();
        let residuals = pairs.into_iter().map(|(actual, line)| actual - line).collect();
        Ok(Drawn { history, fitted, residuals })
    }
}
