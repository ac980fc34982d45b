//! The lags of a formula as plain columns, which is how the regression itself sees them.

use std::rc::Rc;

use super::TimeRegression;
use crate::data::design::Rows;
use crate::data::formula::Factor;
use crate::data::{Cells, Table, Tensor, Text, stored};
use crate::models::framework::inputs::NewRows;
use crate::runtime::{Call, Record, Result, Value};
use crate::syntax::{error, plural};

#[derive(Clone)]
pub struct Lag {
    pub column: Text,
    pub steps: usize,
}

stored!(Lag { column, steps } if *steps >= 1);

impl Lag {
    pub fn of(factor: &Factor) -> Option<Lag> {
        let Factor::Lag(column, steps) = factor else { return None };
        Some(Lag { column: column.clone(), steps: *steps })
    }

    fn factor(&self) -> Factor {
        Factor::Lag(self.column.clone(), self.steps)
    }

    /// That of its column: `lag(sales, 7)`.
    pub fn name(&self) -> Text {
        self.factor().to_string().into()
    }
}

/// How many rows at the start of a table lack a lag.
pub fn reach(lags: &[Lag]) -> usize {
    lags.iter().map(|lag| lag.steps).max().unwrap_or(0)
}

/// With a column for each lag, taken from the rows above.
pub fn widened(table: &Table, lags: &[Lag]) -> Result<Table> {
    let mut widened = table.clone();
    for lag in lags {
        widened.set(lag.name(), Tensor::from(lag.factor().values(table)?.into_owned()).into())?;
    }
    Ok(widened)
}

/// Those rows of a widened table that have all their lags.
pub fn complete_rows(table: &Table, lags: &[Lag]) -> Result<Table> {
    let reach = reach(lags);
    if reach > 0 && reach >= table.len() {
        return Err(error!("a lag of {reach} leaves none of the {}", plural(table.len(), "row"))
            .hint("use shorter lags or more rows"));
    }
    Ok(rows_from(table, reach))
}

pub fn rows_from(table: &Table, first: usize) -> Table {
    match first {
        0 => table.clone(),
        _ => table.take(&(first as u32..table.len() as u32).collect::<Vec<_>>()),
    }
}

impl TimeRegression {
    /// Gives the call's `data` its lags. With `drops_incomplete`, rows that cannot have them all go.
    pub(super) fn supply_lags(&self, call: &mut Call, drops_incomplete: bool) -> Result<()> {
        if self.lags.is_empty() {
            return Ok(());
        }
        let name = call.either("data", "x");
        let Some(NewRows { rows: Rows::Table(table), is_single }) =
            call.about(name, NewRows::of_columns(call.value("data")))?
        else {
            return Err(call.wrong(name, "a table with the inputs and the lagged columns"));
        };
        let (mut rows, follows) = call.about(name, self.with_lags(&table))?;
        if drops_incomplete && !follows {
            rows = call.about(name, complete_rows(&rows, &self.lags))?;
        }
        let cell =
            |(name, column): (&Text, &Rc<Tensor>)| (name.clone(), column.cells().get(0).into());
        let value = match is_single {
            true => Value::from(rows.iter().map(cell).collect::<Record>()),
            false => rows.into(),
        };
        call.replace(name, value);
        Ok(())
    }

    /// Also says whether the rows' dates follow the training rows, which then supply the first lags.
    pub(super) fn with_lags(&self, table: &Table) -> Result<(Table, bool)> {
        let dated = self.dates.as_ref().zip(self.dates_in(table)).filter(|_| !self.lags.is_empty());
        if let Some(((_, calendar), dates)) = dated {
            // A lag is taken from the rows above, which is right only if no date is skipped.
            calendar.check(dates)?;
            if dates.first() == calendar.future(1)?.first() {
                return Ok((self.continued(table, table.len())?, true));
            }
        }
        Ok((widened(table, &self.lags)?, false))
    }

    /// The `count` rows that follow the training rows, with a column for each lag.
    pub(super) fn continued(&self, table: &Table, count: usize) -> Result<Table> {
        let mut widened = table.clone();
        for lag in &self.lags {
            widened.set(lag.name(), Tensor::from(self.lagged(table, lag, count)?).into())?;
        }
        Ok(widened)
    }

    /// A lag that reaches back into the training rows every time needs nothing from `table`.
    pub(super) fn lagged(&self, table: &Table, lag: &Lag, count: usize) -> Result<Cells> {
        let name = &lag.column;
        let mut cells = self.recent.column(name)?.cells().clone();
        let first = cells.len().saturating_sub(lag.steps);
        if lag.steps < count {
            let later = table.column(name)?.cells();
            cells.extend(later).map_err(|error| error.within(format!("column `{name}`")))?;
        }
        Ok(cells.take(&(first..first + count).map(|row| row as u32).collect::<Vec<_>>()))
    }

    /// The dates of these rows, if both they and the model have any.
    pub(super) fn dates_in<'t>(&self, table: &'t Table) -> Option<&'t [f64]> {
        let (name, _) = self.dates.as_ref()?;
        if let Cells::Dates(dates) = table.column(name).ok()?.cells() { Some(dates) } else { None }
    }
}
