//! The rows that a regression on time forecasts from.

use std::rc::Rc;

use ndarray::Array2;

use super::{TimeRegression, as_column, steps_back};
use crate::data::design::Rows;
use crate::data::formula::{Factor, Function};
use crate::data::{Cell, Cells, Table, Tensor, Text, date};
use crate::kernels::series::{Feedback, Scale};
use crate::models::series::observed::{self, floats};
use crate::models::shared::forecast::Horizon;
use crate::models::shared::inputs::NewRows;
use crate::models::shared::supervised::Supervised;
use crate::models::shared::wording;
use crate::runtime::{Call, Result, Value};
use crate::syntax::error;

impl TimeRegression {
    pub(super) fn forecast(&self, call: &Call) -> Result<Value> {
        let Supervised { frame, estimator } = &self.regression;
        let (line, inference) = estimator
            .least_squares()
            .ok_or_else(|| error!("a forecast needs a least-squares fit"))?;
        let horizon = Horizon::read(call)?;
        let dates =
            self.dates.as_ref().map(|(_, calendar)| calendar.future(horizon.steps)).transpose()?;
        let given = self.given(call, horizon.steps, dates.as_deref())?;
        let x = call.about("inputs", self.design(call, given, horizon.steps))?;

        let target = &frame.target;
        let own_lag = |&(variable, _): &(usize, _)| match &frame.encoder.variables[variable].factor
        {
            Factor::Lag(name, steps) if *name == target.column => Some(*steps),
            _ => None,
        };
        let columns = frame.encoder.columns.iter();
        let lags: Vec<Vec<usize>> =
            columns.map(|column| column.parts.iter().filter_map(own_lag).collect()).collect();
        let past =
            self.recent.column(&target.column).map_or(&[][..], |column| floats(column.cells()));
        let feedback =
            Feedback { line, inference, lags: &lags, past, scale: scale(target.transform) };
        let forecast =
            feedback.forecast(x, call.monitor())?.ok_or_else(wording::runaway_forecast)?;
        let undo = target.transform.and_then(Function::inverse);
        horizon
            .with_freedom(inference.freedom)
            .undoing(undo)
            .dated(dates)
            .outlook(&forecast)
            .into_value()
    }

    /// What is known of the future: the caller's inputs, and the dates.
    fn given(&self, call: &Call, steps: usize, dates: Option<&[f64]>) -> Result<Table> {
        let mut given = Table::default();
        if call.has("inputs") {
            let rows = NewRows::read(call, "inputs", &self.regression.frame.encoder)?.rows;
            let Rows::Table(table) = &rows else { return Err(call.wrong("inputs", "a table")) };
            observed::check_future_rows(call, &rows, steps)?;
            given = Table::clone(table);
        }
        let dated = self.dates.as_ref().map(|(name, _)| name).zip(dates);
        match dated.and_then(|(name, dates)| Some((given.column(name).ok()?, dates))) {
            Some((column, dates)) => call.about("inputs", check_dates(column.cells(), dates))?,
            None if self.outside.is_empty() => {
                call.refuse(&["inputs"], "does not apply to a formula without outside columns")?
            }
            None => {}
        }
        if let Some((name, dates)) = dated {
            given.set(name.clone(), Tensor::from(Cells::Dates(dates.to_vec())).into())?;
        }
        Ok(given)
    }

    /// The future rows, encoded, with 1 in place of each of the target's lags.
    fn design(&self, call: &Call, mut given: Table, steps: usize) -> Result<Array2<f64>> {
        let frame = &self.regression.frame;
        let mut encoder = frame.encoder.clone();
        let is_absent = |name: &&Text| **name != frame.target.column && given.find(name).is_none();
        // A lag that reaches back into the data at every step needs no future values.
        let unsettled =
            encoder.variables.iter().filter(|variable| steps_back(&variable.factor) < steps);
        let needed = super::columns_of(unsettled.map(|variable| &variable.factor));
        let absent: Vec<Text> = needed.iter().filter(is_absent).cloned().collect();
        if !absent.is_empty() {
            return Err(observed::inputs_needed(&absent));
        }
        for variable in &mut encoder.variables {
            let Factor::Lag(name, back) = &variable.factor else { continue };
            let cells = match *name == frame.target.column {
                true => Cells::repeated(Cell::Number(1.0), steps),
                false => self.lagged(&given, name, *back, steps)?,
            };
            given.set(variable.factor.to_string().into(), Tensor::from(cells).into())?;
            variable.factor = as_column(&variable.factor);
        }
        if encoder.variables.is_empty() {
            return Ok(Array2::zeros((steps, 0)));
        }
        let rows = Rows::Table(Rc::new(given));
        let encoded = encoder.encode(&rows, call.monitor())?;
        match encoded.places.iter().flatten().position(|&place| place == Cells::ABSENT) {
            Some(row) => Err(observed::incomplete_inputs(row)),
            None => Ok(encoded.x.into_owned()),
        }
    }

    /// An outside column `back` steps before each future step.
    fn lagged(&self, given: &Table, name: &str, back: usize, steps: usize) -> Result<Cells> {
        let mut cells = self.recent.column(name)?.cells().clone();
        let first = cells.len().saturating_sub(back);
        if let Ok(column) = given.column(name) {
            cells
                .extend(column.cells())
                .map_err(|error| error.within(format!("column `{name}`")))?;
        }
        Ok(cells.take(&(first..first + steps).map(|row| row as u32).collect::<Vec<_>>()))
    }
}

/// Inputs for other dates than those forecast would be used without anyone noticing.
fn check_dates(given: &Cells, due: &[f64]) -> Result<()> {
    match (0..due.len()).find(|&row| given.get(row) != Cell::Date(due[row])) {
        None => Ok(()),
        Some(row) => {
            let (found, due) = (given.get(row).quoted(), date::show(due[row]));
            Err(error!(
                "row {row} of `inputs` is dated {found}, but that step of the forecast is {due}"
            )
            .hint("give the rows that directly follow the data, oldest first"))
        }
    }
}

fn scale(transform: Option<Function>) -> Scale {
    let undo = transform.and_then(Function::inverse).unwrap_or(std::convert::identity);
    let slope: fn(f64) -> f64 = match transform {
        Some(Function::Log | Function::Log1p) => f64::exp,
        Some(Function::Sqrt) => |root| 2.0 * root.max(0.0),
        _ => |_| 1.0,
    };
    Scale { undo, slope }
}
