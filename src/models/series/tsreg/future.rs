//! The rows that a regression on time forecasts from.

use std::rc::Rc;

use ndarray::Array2;

use super::TimeRegression;
use crate::data::design::Rows;
use crate::data::formula::{Factor, Function};
use crate::data::{Cell, Cells, Names, Table, Tensor, Text};
use crate::kernels::models::series::{InverseTransform, RecursiveForecast};
use crate::models::framework::forecast::{History, Horizon, IntervalForecast};
use crate::models::framework::inputs::NewRows;
use crate::models::framework::supervised::Supervised;
use crate::models::framework::wording;
use crate::models::series::observed::{self, floats};
use crate::runtime::{Call, Result};
use crate::syntax::error;

impl TimeRegression {
    pub(super) fn forecast(&self, horizon: Horizon, call: &Call) -> Result<IntervalForecast> {
        let Supervised { schema, estimator } = &self.regression;
        let (line, inference) = estimator
            .least_squares()
            .ok_or_else(|| error!("a forecast needs a least-squares fit"))?;
        let dates =
            self.dates.as_ref().map(|(_, calendar)| calendar.future(horizon.steps)).transpose()?;
        let given = self.given(call, horizon.steps, dates.as_deref())?;
        let x = call.about("inputs", self.design(call, given, horizon.steps))?;

        let target = &schema.target;
        let own_lag = |&(variable, _): &(usize, _)| {
            let Factor::Column(name) = &schema.encoder.variables[variable].factor else {
                return None;
            };
            let mut own = self.lags.iter().filter(|lag| lag.column == target.column);
            own.find(|lag| lag.name() == *name).map(|lag| lag.steps)
        };
        let columns = schema.encoder.columns.iter();
        let lags: Vec<Vec<usize>> =
            columns.map(|column| column.parts.iter().filter_map(own_lag).collect()).collect();
        let past =
            self.recent.column(&target.column).map_or(&[][..], |column| floats(column.cells()));
        let recursion = RecursiveForecast {
            line,
            inference,
            lags: &lags,
            past,
            inverse: inverse_transform(target.transform),
        };
        let forecast =
            recursion.forecast(x, call.monitor())?.ok_or_else(wording::runaway_forecast)?;
        let undo = target.transform.and_then(Function::inverse);
        let horizon =
            horizon.with_student_t(Some(inference.freedom)).back_transformed(undo).dated(dates);
        Ok(horizon.after(self.history().as_ref()).intervals(&forecast))
    }

    fn history(&self) -> Option<History> {
        let name = self.regression.schema.target.column.clone();
        let series = self.rows.get().ok()?.column(&name).ok()?.clone();
        Some(History {
            name,
            series,
            calendar: self.dates.as_ref().map(|(_, calendar)| calendar.clone()),
        })
    }

    /// The outside columns whose future a forecast of so many steps reads. A lag that reaches back
    /// into the data at every step needs none.
    pub(super) fn needed(&self, steps: usize) -> Vec<Text> {
        let source = |input: Text| match self.lags.iter().find(|lag| lag.name() == input) {
            Some(lag) => (lag.steps < steps).then(|| lag.column.clone()),
            None => Some(input),
        };
        let sources = self.regression.schema.encoder.inputs().into_iter().filter_map(source);
        sources.filter(|name| self.outside.contains(name)).collect::<Names>().to_vec()
    }

    /// What is known of the future: the caller's inputs, and the dates.
    fn given(&self, call: &Call, steps: usize, dates: Option<&[f64]>) -> Result<Table> {
        let mut given = Table::default();
        // `plot` forecasts too, and has no such option.
        let has_inputs = call.declares("inputs") && call.has("inputs");
        if has_inputs {
            let rows = NewRows::read(call, "inputs", &self.regression.schema.encoder)?.rows;
            let Rows::Table(table) = &rows else { return Err(call.wrong("inputs", "a table")) };
            observed::check_future_rows(call, &rows, steps)?;
            given = Table::clone(table);
        }
        let dated = self.dates.as_ref().map(|(name, _)| name).zip(dates);
        let date_columns = match dated.and_then(|(name, _)| given.column(name).ok()) {
            Some(column) => vec![column.cells()],
            None => observed::date_columns(&given, &self.outside),
        };
        call.about("inputs", observed::check_input_dates(&date_columns, dates))?;
        if has_inputs && self.outside.is_empty() && (date_columns.is_empty() || dates.is_none()) {
            call.refuse(&["inputs"], "does not apply to a formula without outside columns")?;
        }
        if let Some((name, dates)) = dated {
            given.set(name.clone(), Tensor::from(Cells::Dates(dates.to_vec())).into())?;
        }
        Ok(given)
    }

    /// The future rows, encoded, with 1 in place of each of the target's lags.
    fn design(&self, call: &Call, mut given: Table, steps: usize) -> Result<Array2<f64>> {
        let schema = &self.regression.schema;
        let encoder = &schema.encoder;
        let mut absent = self.needed(steps);
        absent.retain(|name| given.find(name).is_none());
        if !absent.is_empty() {
            return Err(observed::inputs_needed(&absent));
        }
        for lag in &self.lags {
            let cells = match lag.column == schema.target.column {
                true => Cells::repeated(Cell::Number(1.0), steps),
                false => self.lagged(&given, lag, steps)?,
            };
            given.set(lag.name(), Tensor::from(cells).into())?;
        }
        if encoder.variables.is_empty() {
            return Ok(Array2::zeros((steps, 0)));
        }
        let rows = Rows::Table(Rc::new(given));
        let encoded = encoder.encode(&rows, call.monitor())?;
        match encoded.first_incomplete() {
            Some(row) => Err(observed::incomplete_inputs(row)),
            None => Ok(encoded.x.into_owned()),
        }
    }
}

fn inverse_transform(transform: Option<Function>) -> InverseTransform {
    let apply = transform.and_then(Function::inverse).unwrap_or(std::convert::identity);
    let derivative: fn(f64) -> f64 = match transform {
        Some(Function::Log | Function::Log1p) => f64::exp,
        Some(Function::Sqrt) => |root| 2.0 * root.max(0.0),
        _ => |_| 1.0,
    };
    InverseTransform { apply, derivative }
}
