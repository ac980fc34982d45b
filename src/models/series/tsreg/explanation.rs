//! The terms behind the next forecast, or behind the prediction for another date.

use std::rc::Rc;

use super::{TITLE, TimeRegression, lags};
use crate::data::design::Rows;
use crate::data::number::MISSING;
use crate::data::{Cells, Table, Tensor, Text, date, table};
use crate::models::framework::explanation::Row;
use crate::models::framework::inputs::NewRows;
use crate::models::framework::supervised::{Estimator, Supervised};
use crate::models::series::next_step;
use crate::runtime::{Call, Result, Value};
use crate::syntax::error;

impl TimeRegression {
    pub(super) fn explain(&self, call: &Call) -> Result<Value> {
        let Supervised { schema, estimator } = &self.regression;
        let (mut given, note) = self.given_row(call)?;
        let next = self.dates.as_ref().map(|(_, calendar)| calendar.future(1)).transpose()?;
        if let Some(((name, _), next)) = self.dates.as_ref().zip(next.clone())
            && given.find(name).is_none()
        {
            given.set(name.clone(), Tensor::from(Cells::Dates(next)).into())?;
        }
        let date = self.dates_in(&given).map(|dates| dates[0]);
        let (title, rows) = match date.filter(|&date| next != Some(vec![date])) {
            None => (next_step::title(TITLE), self.continued(&given, 1)),
            Some(date) => {
                (format!("{TITLE}: one prediction, step by step"), self.on_date(given, date))
            }
        };
        let rows = Rows::Table(Rc::new(call.about("row", rows)?));
        let row = call.about("row", Row::last_of(&rows, &schema.encoder, call.monitor()))?;
        let response = estimator.predict(row.matrix(), call.monitor())?;
        Ok(row
            .opening(title, &schema.encoder)?
            .paragraph(
                date.map_or(String::new(), |date| format!("Its date is {}.", date::show(date))),
            )
            .paragraph(note)
            .then(estimator.explain(schema, &row, &response, call.monitor())?)
            .conclude(&schema.target, response))
    }

    /// The call's row; or else what the next step needs, as the last row had it, with a note.
    fn given_row(&self, call: &Call) -> Result<(Table, String)> {
        if call.has("row") {
            return match call.about("row", NewRows::of_columns(call.value("row")))? {
                Some(NewRows { rows: Rows::Table(table), .. }) if table.len() == 1 => {
                    Ok((Table::clone(&table), String::new()))
                }
                _ => Err(call.wrong("row", "a record or a table of one row")),
            };
        }
        let needed: Vec<Text> = self.needed(1);
        if needed.is_empty() {
            let unknown = table! {self.regression.schema.target.column.clone() => [MISSING]}?;
            return Ok((unknown, String::new()));
        }
        let rows = self.rows.get().map_err(|_| next_step::inputs_needed(&needed))?;
        Ok((
            lags::rows_from(&rows.select(&needed)?, rows.len() - 1),
            next_step::held_inputs(&needed),
        ))
    }

    /// A row with the lags that the training rows have on its date.
    fn on_date(&self, mut row: Table, date: f64) -> Result<Table> {
        if self.lags.is_empty() {
            return Ok(row);
        }
        let found = self.rows.get().ok().and_then(|rows| {
            Some((rows, self.dates_in(rows)?.iter().position(|&known| known == date)?))
        });
        let (rows, position) = found.ok_or_else(|| {
            error!(
                "the model does not hold the values before {}, which this row's lags need",
                date::show(date)
            )
            .hint("leave the date out, to explain the step that follows the training rows")
        })?;
        let known = lags::widened(rows, &self.lags)?.take(&[position as u32]);
        for lag in &self.lags {
            row.set(lag.name(), known.column(&lag.name())?.clone())?;
        }
        Ok(row)
    }
}
