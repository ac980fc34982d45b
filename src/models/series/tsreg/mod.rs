//! Regression on time: trend, calendar, outside inputs and the series' own past.

mod explanation;
mod future;
mod lags;
mod picture;

use std::rc::Rc;

use self::lags::Lag;
use super::observed::floats;
use crate::data::calendar::Calendar;
use crate::data::date::{self, DAY};
use crate::data::design::{Recipe, Task};
use crate::data::formula::{Factor, Part, Step};
use crate::data::{Formula, Kind, Names, Table, Text, Unsaved, stored};
use crate::models::framework::forecast::Horizon;
use crate::models::framework::selection::SELECT;
use crate::models::framework::supervised::{Estimator, Examples, Supervised, UNSEEN};
use crate::models::regress::{Regression, Settings};
use crate::runtime::{Builtin, Call, Fields, Model, Result, Value, Verb};
use crate::syntax::{error, list_names, plural};
use crate::view::Document;

const TITLE: &str = "Time series regression";

pub fn builtins() -> Vec<Builtin> {
    let tsreg = Builtin::new("tsreg(data, formula)", fit)
        .about(
            "Regression on time, with terms such as `elapsed(day)`, `weekday(day)`, `month(day)`, \
             `lag(sales, 7)` and any other column. Use it to `forecast` a series that the \
             calendar and known inputs drive, and to learn by how much.\n\n\
             The summary reads as that of `regress`, and the figures are those of R's `lm`. The \
             first rows, which lack their lags, are left out. If the residuals follow one another \
             (see `ljung_box`), the p-values look better than they are: add a lag.\n\n\
             `forecast` continues the dates, takes other columns from `inputs`, and fills the \
             target's lags with its own forecasts. Its prediction intervals allow for the errors \
             that this passes on. `predict` and `evaluate` look one step ahead: they take lags \
             from the rows that they are given, and from the training rows if the dates follow \
             on. Otherwise the first rows lack their lags; `predict` gives `missing` for them, \
             and `evaluate` leaves them out.\n\n\
             `explain(m)` adds up the terms of the next forecast, and `explain(m, row)` takes its \
             inputs, or a row of another date. `plot(m)` draws the series and its fit. The other \
             kinds are \"actual\" (against fitted), \"residuals\", and \"forecast\" or \
             \"history\" (the series and what follows, if no inputs are needed).\n\n\
             Fields: those of `regress`; inputs are the columns that `forecast` must be given.",
        )
        .option(
            "date = none",
            "The name of the column that dates the rows; by default the only one of dates. \
             Without any, the rows are taken as evenly spaced.",
        )
        .options(&[SELECT[0], UNSEEN])
        .options(&SELECT[1..])
        .example(
            "m = tsreg(dataset(\"airpassengers\"), log(passengers) ~ elapsed(date) + \
             month(date))\n\
             forecast(m, 3)",
        );
    vec![tsreg]
}

pub struct TimeRegression {
    /// It takes each lag as a column of that name.
    regression: Supervised<Regression>,
    lags: Vec<Lag>,
    /// The column of dates, and their rhythm.
    dates: Option<(Text, Calendar)>,
    /// The formula's columns, but for the target and the dates.
    outside: Vec<Text>,
    /// The last rows of the columns that are lagged, as many as the longest lag.
    recent: Table,
    rows: Unsaved<Rc<Table>>,
}

stored!(TimeRegression { regression, lags, dates, outside, recent, rows } if lags::reach(lags) <= recent.len());

fn fit(call: &mut Call) -> Result<Value> {
    let (table, formula) = (call.get::<Rc<Table>>("data")?, call.get::<Rc<Formula>>("formula")?);
    let dates = dates(call, &table)?;
    let terms = call.about("formula", formula.terms(&table))?;
    let factors = || terms.iter().flatten();
    let mut lags: Vec<Lag> = factors().filter_map(Lag::of).collect();

    let steps = terms.iter().map(|term| Step {
        adds: true,
        parts: term.iter().map(|factor| Part::Factor(as_column(factor))).collect(),
    });
    let unlagged = Formula { steps: steps.collect(), ..Formula::clone(&formula) };
    let rows = lags::widened(&table, &lags).and_then(|rows| lags::complete_rows(&rows, &lags));
    let rows = call.about("formula", rows)?;
    let examples = call.about("formula", Examples::of_formula(rows.into(), unlagged.into()))?;
    let recipe = Recipe { drop_first_level: true, ..Recipe::default() };
    let mut training = examples.prepare(call, recipe, Some(Task::Regress))?;
    let (target, coefficients) =
        (training.schema.target.column.clone(), training.schema.encoder.terms().len());
    if table.column(&target)?.kind() != Kind::Number {
        return Err(
            error!("the target `{target}` must hold numbers").hint("convert it with `number`")
        );
    }
    if training.schema.rows <= coefficients {
        let (rows, coefficients) =
            (plural(training.schema.rows, "usable row"), plural(coefficients, "coefficient"));
        return Err(error!("{rows} cannot settle {coefficients}")
            .hint("use fewer terms, shorter lags or more rows"));
    }
    let written: Vec<Factor> = formula.added_factors().map(as_column).collect();
    let estimator = Regression::fit(call, &mut training, Settings::default(), &written)?;

    let lagged = columns_of(factors().filter(|factor| Lag::of(factor).is_some()));
    let recent = lags::rows_from(&table.select(&lagged)?, table.len() - lags::reach(&lags));
    let used = training.schema.encoder.inputs();
    lags.retain(|lag| used.contains(&lag.name()));
    let is_outside =
        |name: &Text| *name != target && dates.as_ref().is_none_or(|(date, _)| name != date);
    let outside = columns_of(factors()).into_iter().filter(is_outside).collect();
    let regression = Supervised { schema: training.schema, estimator };
    Ok(Value::model(TimeRegression {
        regression,
        lags,
        dates,
        outside,
        recent,
        rows: Unsaved::new(table),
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

/// A lag as a plain column of the same name. Any other factor stays as it is.
fn as_column(factor: &Factor) -> Factor {
    match factor {
        Factor::Lag(..) => Factor::Column(factor.to_string().into()),
        other => other.clone(),
    }
}

fn columns_of<'f>(factors: impl Iterator<Item = &'f Factor>) -> Vec<Text> {
    factors.flat_map(Factor::columns).cloned().collect::<Names>().to_vec()
}

impl TimeRegression {
    fn period(&self) -> usize {
        self.dates.as_ref().and_then(|(_, calendar)| calendar.period()).unwrap_or(1)
    }

    fn preparation(&self) -> String {
        let schema = &self.regression.schema;
        let origins = schema.encoder.variables.iter().filter_map(|variable| {
            let Factor::Elapsed(_) = variable.factor else { return None };
            let origin = date::show((variable.origin() * DAY).round());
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
            sentences.into_iter().flatten().chain(origins).chain([schema.encoder.preparation()]);
        sentences.collect::<Vec<_>>().join(" ")
    }
}

impl Model for TimeRegression {
    fn name(&self) -> &'static str {
        "tsreg"
    }

    fn summary(&self) -> Result<Document> {
        let Supervised { schema, estimator } = &self.regression;
        let formula = schema.formula.as_deref().unwrap_or_default();
        Ok(Document::titled(format!("{TITLE}: {formula}"))
            .paragraph(self.preparation().trim_end())
            .then(estimator.summary(schema)?))
    }

    fn fields(&self) -> Fields<'_> {
        let Supervised { schema, estimator } = &self.regression;
        estimator.fields(schema).with("inputs", || self.needed(usize::MAX))
    }

    fn verbs(&self) -> Vec<Verb> {
        vec![Verb::Forecast, Verb::Predict, Verb::Evaluate, Verb::Explain, Verb::Plot]
    }

    fn verb_options(&self) -> &'static [&'static str] {
        &["interval", "level", "inputs"]
    }

    fn answer(&self, verb: Verb, call: &mut Call) -> Result<Value> {
        match verb {
            Verb::Forecast => self.forecast(Horizon::read(call)?, call)?.into_value(),
            Verb::Explain => self.explain(call),
            Verb::Plot => Ok(picture::of(self, call)?.into()),
            _ => {
                self.supply_lags(call, verb == Verb::Evaluate)?;
                self.regression.answer(verb, call)
            }
        }
    }
}
