//! Reading a series, its dates and its future inputs from a call, and wording what is wrong with them.

use std::rc::Rc;

use crate::data::calendar::Calendar;
use crate::data::design::Rows;
use crate::data::number::exact;
use crate::data::tensor::reduce::with_origin;
use crate::data::{Cell, Cells, Kind, Table, Tensor, Text, date};
use crate::kernels::models::series::Seasonality;
use crate::kernels::stats::descriptive::all_finite;
use crate::models::framework::forecast::History;
use crate::runtime::{Call, Result, Value};
use crate::syntax::{Diagnostic, error, list_names, plural};

pub const DATES: (&str, &str) = (
    "dates = none",
    "Each value's date. They are checked for order and gaps, give `period`, and date the \
     forecasts.",
);
pub const PERIOD: (&str, &str) = (
    "period = none",
    "The steps in one round of seasons, such as 12 for months. `dates` imply it: 24 for hours, 7 \
     for days, 5 for weekdays, 52 for weeks, 12 for months, 4 for quarters.",
);
pub const SEASONALITIES: [(&str, Seasonality); 2] =
    [("additive", Seasonality::Additive), ("multiplicative", Seasonality::Multiplicative)];

/// The first argument, and `dates`.
pub struct Observed {
    x: Rc<Tensor>,
    dates: Option<Rc<Tensor>>,
    pub calendar: Option<Calendar>,
}

impl Observed {
    /// Every value is finite.
    pub fn complete(call: &Call) -> Result<Observed> {
        let series = Observed::with_gaps(call)?;
        let Some(first) = series.values().iter().position(|value| value.is_nan()) else {
            return Ok(series);
        };
        let error = error!(
            "`{}` needs a complete series, but this has {}, the first {}",
            call.name(),
            plural(series.x.cells().count_missing(), "missing value"),
            series.place(first)
        );
        let error = with_origin(error, series.x.cells()).hint(
            "fill gaps with `fill_missing`; those at an end, as in a model's residuals, can be \
             cut off with `x[not is_missing(x)]`",
        );
        Err(call.blame(call.first(), error))
    }

    /// Every value is finite or missing.
    pub fn with_gaps(call: &Call) -> Result<Observed> {
        let x = match call.value(call.first()) {
            Value::Tensor(x) if x.axes() == 1 && x.kind() == Kind::Number => x.clone(),
            Value::Table(_) => {
                let error = call.wrong(call.first(), "a vector of numbers");
                return Err(error.hint("pass one column, such as `t.sales`"));
            }
            _ => Rc::new(call.get::<Vec<f64>>(call.first())?.into()),
        };
        let dates = call.optional_declared("dates", |call, name| dates_for(call, name, x.len()))?;
        let calendar = dates.as_ref().map(|dates| Calendar::of(floats(dates.cells())));
        let series = Observed { x, dates, calendar: call.about("dates", calendar.transpose())? };
        if !all_finite(series.values())
            && let Some(first) = series.values().iter().position(|value| value.is_infinite())
        {
            let error = error!("the series is infinite {}", series.place(first))
                .hint("`log(0)` and `1 / 0` are infinite, and `log1p` allows a 0");
            return Err(call.blame(call.first(), error));
        }
        Ok(series)
    }

    pub fn values(&self) -> &[f64] {
        floats(self.x.cells())
    }

    pub fn history(&self) -> History {
        History::unnamed(self.x.clone(), self.calendar.clone())
    }

    /// The one that was given, or else the one that the dates imply.
    pub fn period(&self, call: &Call) -> Result<Option<usize>> {
        Ok(call.optional("period", Call::count)?.or_else(|| self.calendar.as_ref()?.period()))
    }

    /// The period, where there must be seasons.
    pub fn seasonal_period(&self, call: &Call) -> Result<usize> {
        match self.period(call)? {
            Some(period @ 2..) => Ok(period),
            _ if call.has("period") => Err(call.wrong("period", "a whole number from 2 up")),
            _ => Err(match &self.calendar {
                Some(calendar) => error!("dates that run {} imply no seasons", calendar.describe()),
                None => error!("seasons need a `period`"),
            }
            .hint("give the steps in one round, such as `period = 12` for months")),
        }
    }

    /// `need` says what the value at `position` falls short of.
    pub fn too_low(&self, position: usize, need: &str) -> Diagnostic {
        let value = exact(self.values()[position]);
        error!("{need}, but the series is {value} {}", self.place(position))
    }

    pub fn cannot_multiply(&self, position: usize) -> Diagnostic {
        self.too_low(position, "multiplicative seasons need values above 0")
            .hint("use \"additive\" ones")
    }

    fn place(&self, position: usize) -> String {
        match &self.dates {
            Some(dates) => format!("on {}", date::show(floats(dates.cells())[position])),
            None => format!("at position {position}"),
        }
    }
}

fn dates_for(call: &Call, name: &str, count: usize) -> Result<Rc<Tensor>> {
    match call.value(name) {
        Value::Tensor(dates) if dates.kind() == Kind::Date && dates.len() == count => {
            Ok(dates.clone())
        }
        Value::Tensor(dates) if dates.kind() == Kind::Date => {
            let (values, dates) = (plural(count, "value"), plural(dates.len(), "date"));
            Err(call.blame(name, error!("there are {values}, but {dates}")))
        }
        _ => Err(call
            .wrong(name, "a vector of dates")
            .hint("`date(s)` reads texts that spell dates, and `date_range` makes a run of them")),
    }
}

/// The storage of numbers or dates.
pub(super) fn floats(cells: &Cells) -> &[f64] {
    if let Cells::Numbers(floats) | Cells::Dates(floats) = cells { floats } else { &[] }
}

/// "Fitted on 144 values, monthly from 1949-01-01 to 1960-12-01."
pub(super) fn data_line(count: usize, calendar: &Option<Calendar>) -> String {
    let dates = calendar.as_ref().map(|calendar| format!(", {}", calendar.describe()));
    format!("Fitted on {}{}.", plural(count, "value"), dates.unwrap_or_default())
}

pub fn future_dates(calendar: &Option<Calendar>, steps: usize) -> Result<Option<Vec<f64>>> {
    calendar.as_ref().map(|calendar| calendar.future(steps)).transpose()
}

pub(super) fn check_future_rows(call: &Call, rows: &Rows, steps: usize) -> Result<()> {
    if rows.len() == steps {
        return Ok(());
    }
    let (rows, steps) = (plural(rows.len(), "row"), plural(steps, "step"));
    let error = error!("`inputs` has {rows}, but the forecast has {steps}");
    Err(call.blame("inputs", error.hint("give one row for each future step")))
}

/// The columns that may date a table's rows: those of dates that are not among a model's `inputs`.
pub(super) fn date_columns<'t>(table: &'t Table, inputs: &[Text]) -> Vec<&'t Cells> {
    let dated = table.iter().filter(|(_, column)| column.kind() == Kind::Date);
    dated.filter(|(name, _)| !inputs.contains(name)).map(|(_, column)| column.cells()).collect()
}

/// Inputs for other dates than those forecast would be used without anyone noticing. So one of their
/// date `columns` must hold the dates that are `due`; if the model has none, it must be in order.
pub(super) fn check_input_dates(columns: &[&Cells], due: Option<&[f64]>) -> Result<()> {
    let check = |given: &Cells| {
        let Some(due) = due else {
            let dates = floats(given);
            let Some(row) = (1..dates.len()).find(|&row| dates[row] < dates[row - 1]) else {
                return Ok(());
            };
            let (before, found) = (date::show(dates[row - 1]), date::show(dates[row]));
            return Err(error!(
                "the dates of `inputs` are out of order: {before} is followed by {found} in row \
                 {row}"
            )
            .hint("put the oldest first, with `sort_by`"));
        };
        let Some(row) = (0..due.len()).find(|&row| given.get(row) != Cell::Date(due[row])) else {
            return Ok(());
        };
        let (found, due) = (given.get(row).quoted(), date::show(due[row]));
        Err(error!(
            "row {row} of `inputs` is dated {found}, but that step of the forecast is {due}"
        )
        .hint("give the rows that directly follow the data, oldest first"))
    };
    columns.iter().map(|given| check(given)).reduce(Result::or).unwrap_or(Ok(()))
}

pub(super) fn inputs_needed(names: &[Text]) -> Diagnostic {
    error!("this forecast needs the future values of {}", list_names(names))
        .hint("pass them as `inputs =`, a table with a row for each step")
}

pub(super) fn incomplete_inputs(row: usize) -> Diagnostic {
    error!("`inputs` lacks a value that step {} needs", row + 1)
        .hint("fill it in, or forecast fewer steps")
}
