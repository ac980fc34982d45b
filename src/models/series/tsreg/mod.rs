//! Regression on time: trend, calendar, outside inputs and the series' own past.

mod future;

use std::rc::Rc;

use super::observed::floats;
use crate::data::calendar::Calendar;
use crate::data::date::{self, DAY};
use crate::data::design::{Recipe, Task};
use crate::data::formula::{Factor, Step};
use crate::data::{Cells, Formula, Kind, Names, Table, Tensor, Text, stored};
use crate::models::regress::Regression;
use crate::models::shared::supervised::{Estimator, Examples, Supervised, UNSEEN};
use crate::runtime::{Builtin, Call, Fields, Model, Result, Value, Verb};
use crate::syntax::{error, list_names, plural};
use crate::view::Document;

pub fn builtins() -> Vec<Builtin> {
    let tsreg = Builtin::new("tsreg(data, formula)", fit)
        .about(
            "Regression on time, with terms such as `elapsed(day)`, `weekday(day)`, `month(day)`, `lag(sales, 7)` and any other column. Use it to `forecast` a series that the calendar and known inputs drive, and to learn by how much.

            The summary reads as that of `regress`, and the figures are those of R's `lm`. The first rows, which lack their lags, are left out. If the residuals follow one another (see `ljung_box`), the p-values look better than they are: add a lag.

            `forecast` continues the dates, takes other columns from `inputs`, and fills the target's lags with its own forecasts. Its prediction intervals allow for the errors that this passes on. `predict` takes lags from the rows that it is given.

            Fields: those of `regress`; inputs are the columns that `forecast` must be given.",
        )
        .option("date = none", "The name of the column that dates the rows; by default the only one of dates. Without any, the rows are taken as evenly spaced.")
        .option("select = none", "Chooses terms by AIC: \"forward\", \"backward\" or \"stepwise\".")
        .options(&[UNSEEN])
        .example("m = tsreg(dataset(\"airpassengers\"), log(passengers) ~ elapsed(date) + month(date))\nforecast(m, 3)");
    vec![tsreg]
}

pub struct TimeRegression {
    regression: Supervised<Regression>,
    /// The column of dates, and their rhythm.
    dates: Option<(Text, Calendar)>,
    /// The formula's columns, but for the target and the dates.
    outside: Vec<Text>,
    /// The last rows of the columns that are lagged, as many as the longest lag.
    recent: Table,
}

stored!(TimeRegression { regression, dates, outside, recent });

fn fit(call: &mut Call) -> Result<Value> {
    let (table, formula) = (call.get::<Rc<Table>>("data")?, call.get::<Rc<Formula>>("formula")?);
    let dates = dates(call, &table)?;
    let terms = call.about("formula", formula.terms(&table))?;
    let factors = || terms.iter().flatten();
    let lags: Vec<&Factor> = factors().filter(|factor| matches!(factor, Factor::Lag(..))).collect();
    let reach = lags.iter().map(|lag| steps_back(lag)).max().unwrap_or(0);

    let steps = terms.iter().map(|term| Step {
        adds: true,
        factors: term.iter().map(|factor| Some(as_column(factor))).collect(),
    });
    let unlagged = Formula { steps: steps.collect(), ..Formula::clone(&formula) };
    let rows = call.about("formula", with_lags(&table, &lags, reach))?;
    let examples = call.about("formula", Examples::of_formula(rows.into(), unlagged.into()))?;
    let recipe = Recipe { drop_first_level: true, ..Recipe::default() };
    let mut training = examples.prepare(call, recipe, Some(Task::Regress))?;
    let (target, coefficients) =
        (training.frame.target.column.clone(), training.frame.encoder.terms().len());
    if table.column(&target)?.kind() != Kind::Number {
        return Err(
            error!("the target `{target}` must hold numbers").hint("convert it with `number`")
        );
    }
    if training.frame.rows <= coefficients {
        let (rows, coefficients) =
            (plural(training.frame.rows, "usable row"), plural(coefficients, "coefficient"));
        return Err(error!("{rows} cannot settle {coefficients}")
            .hint("use fewer terms, shorter lags or more rows"));
    }
    let estimator = Regression::fit(call, &mut training)?;

    // New rows bring no columns of lags, so the model works them out.
    let mut frame = training.frame;
    for variable in &mut frame.encoder.variables {
        if let Some(&lag) = lags.iter().find(|lag| as_column(lag) == variable.factor) {
            variable.factor = lag.clone();
        }
    }
    let is_outside =
        |name: &Text| *name != target && dates.as_ref().is_none_or(|(date, _)| name != date);
    let outside = columns_of(factors()).into_iter().filter(is_outside).collect();
    let recent = rows_from(&table.select(&columns_of(lags.iter().copied()))?, table.len() - reach);
    Ok(Value::model(TimeRegression {
        regression: Supervised { frame, estimator },
        dates,
        outside,
        recent,
    }))
}

fn dates(call: &Call, table: &Table) -> Result<Option<(Text, Calendar)>> {
    let dated = table.iter().filter(|(_, column)| column.kind() == Kind::Date);
    let dated: Vec<&Text> = dated.map(|(name, _)| name).collect();
    let name = match (call.optional("date", Call::get::<Text>)?, &dated[..]) {
        (Some(name), _) => name,
        (None, []) => return Ok(None),
        (None, &[only]) => only.clone(),
        (None, several) => {
            return Err(error!("{} all hold dates", list_names(several))
                .hint(format!("say which one dates the rows, as in `date = \"{}\"`", several[0])));
        }
    };
    let column = call.about("date", table.column(&name))?;
    if column.kind() != Kind::Date {
        let error = error!("column `{name}` holds {}s, not dates", column.kind());
        return Err(call.blame("date", error.hint("`date(s)` reads texts that spell dates")));
    }
    Ok(Some((name, call.about("data", Calendar::of(floats(column.cells())))?)))
}

fn steps_back(factor: &Factor) -> usize {
    if let Factor::Lag(_, steps) = factor { *steps } else { 0 }
}

/// A lag as a plain column of the same name. Any other factor stays as it is.
fn as_column(factor: &Factor) -> Factor {
    match factor {
        Factor::Lag(..) => Factor::Column(factor.to_string().into()),
        other => other.clone(),
    }
}

/// The rows from `reach` on, with a column for each lag.
fn with_lags(table: &Table, lags: &[&Factor], reach: usize) -> Result<Table> {
    if reach > 0 && reach >= table.len() {
        return Err(error!("a lag of {reach} leaves none of the {}", plural(table.len(), "row"))
            .hint("use shorter lags or more rows"));
    }
    let mut widened = table.clone();
    for lag in lags {
        let cells: Cells = lag.values(table)?.into_owned();
        widened.set(lag.to_string().into(), Tensor::from(cells).into())?;
    }
    Ok(rows_from(&widened, reach))
}

fn rows_from(table: &Table, first: usize) -> Table {
    match first {
        0 => table.clone(),
        _ => table.take(&(first as u32..table.len() as u32).collect::<Vec<_>>()),
    }
}

fn columns_of<'f>(factors: impl Iterator<Item = &'f Factor>) -> Vec<Text> {
    factors.flat_map(Factor::columns).cloned().collect::<Names>().to_vec()
}

impl TimeRegression {
    /// A lag is taken from the rows above, which is right only if no date is skipped.
    fn check_dates_for_lags(&self, call: &Call) -> Result<()> {
        if let (Some((name, calendar)), Value::Table(table)) = (&self.dates, call.value("data"))
            && !self.recent.is_empty()
            && let Ok(column) = table.column(name)
            && let Cells::Dates(dates) = column.cells()
        {
            call.about("data", calendar.check(dates))?;
        }
        Ok(())
    }

    fn preparation(&self) -> String {
        let frame = &self.regression.frame;
        let origins = frame.encoder.variables.iter().filter_map(|variable| {
            let Factor::Elapsed(_) = variable.factor else { return None };
            let origin = date::show((variable.origin * DAY).round());
            Some(format!("{} counts days from {origin}.", variable.factor))
        });
        let sentences = [
            self.dates
                .as_ref()
                .map(|(_, calendar)| format!("The data runs {}.", calendar.describe())),
            (!self.recent.is_empty())
                .then(|| format!("Lags use up {} at the start.", plural(self.recent.len(), "row"))),
            Some(self.regression.data_line()),
        ];
        let sentences =
            sentences.into_iter().flatten().chain(origins).chain([frame.encoder.preparation()]);
        sentences.collect::<Vec<_>>().join(" ")
    }
}

impl Model for TimeRegression {
    fn name(&self) -> &'static str {
        "tsreg"
    }

    fn summary(&self) -> Result<Document> {
        let Supervised { frame, estimator } = &self.regression;
        let formula = frame.formula.as_deref().unwrap_or_default();
        Ok(Document::titled(format!("Time series regression: {formula}"))
            .paragraph(self.preparation().trim_end())
            .then(estimator.summary(frame)?))
    }

    fn fields(&self) -> Fields<'_> {
        let Supervised { frame, estimator } = &self.regression;
        estimator.fields(frame).with("inputs", || self.outside.clone())
    }

    /// With lags, the first rows of any data have no prediction for `evaluate` to judge.
    fn verbs(&self) -> Vec<Verb> {
        let evaluate = self.recent.is_empty().then_some(Verb::Evaluate);
        [Verb::Forecast, Verb::Predict].into_iter().chain(evaluate).collect()
    }

    fn verb_options(&self) -> &'static [&'static str] {
        &["interval", "level", "inputs"]
    }

    fn answer(&self, verb: Verb, call: &mut Call) -> Result<Value> {
        match verb {
            Verb::Forecast => self.forecast(call),
            _ => {
                self.check_dates_for_lags(call)?;
                self.regression.answer(verb, call)
            }
        }
    }
}
