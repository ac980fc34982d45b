//! Kaplan–Meier curves, one for each group.

mod groups;
mod log_rank;
mod summary;
mod teaching;

use std::rc::Rc;

use self::groups::Grouping;
use super::follow_up::{EVENT, FollowUp, Study};
use crate::data::number::MISSING;
use crate::data::{Cells, Formula, Table, Tensor, Text, stored, table};
use crate::kernels::models::survival::kaplan_meier::{Curve, curves};
use crate::kernels::stats::distributions::normal_quantile;
use crate::kernels::stats::moments::Classes;
use crate::models::framework::inputs::NewRows;
use crate::models::framework::significance::TestResult;
use crate::runtime::{Builtin, Call, Fields, Model, Record, Result, Value, Verb};
use crate::syntax::error;
use crate::view::Document;

pub fn builtins() -> Vec<Builtin> {
    let kaplan_meier = Builtin::new("kaplan_meier(data, formula)", fit)
        .about(
            "Survival curves: the share of rows that have not yet had an event, as time goes by. \
             Use it when some rows are censored, that is, last seen before their event. Write \
             `time ~ group`, or `time ~ 1` for one curve. Several inputs make a group of each \
             combination, and a number is a group too.\n\n\
             The figures are those of R's `survfit` and `survdiff`, with Greenwood's variance and \
             intervals on the log scale. The median is the time at which a curve falls to 0.5: \
             midway if it rests there, and `missing` if it stays above.\n\n\
             `predict` gives the survival of each row's group at the row's time, which is \
             `missing` beyond the last time at which that group was seen, unless none was left. \
             `explain` multiplies it out in `steps`; without a row, as far as the first group's \
             median. `plot` draws the \"curves\".\n\n\
             Fields: curve, a table `group time at_risk events survival lower upper` at the event \
             times; median, a number or a record by group; groups, a table of each one's rows, \
             events, and median with its interval; test, the log-rank test, if there are groups.",
        )
        .options(&[EVENT])
        .option("level = 0.95", "The confidence of the intervals.")
        .example(
            "trial = table({weeks: [6, 9, 13, 20, 3, 5, 8, 12], relapsed: [1, 0, 1, 0, 1, 1, 1, \
             1], treated: range(8) < 4})\n\
             kaplan_meier(trial, weeks ~ treated, event = \"relapsed\")",
        );
    vec![kaplan_meier]
}

pub struct KaplanMeier {
    formula: Text,
    follow_up: FollowUp,
    grouping: Grouping,
    curves: Vec<Curve>,
    level: f64,
    /// If there are groups that can be compared.
    test: Option<TestResult>,
}

stored!(KaplanMeier { formula, follow_up, grouping, curves, level, test }
    if curves.len() == grouping.labels.len() && !curves.is_empty() && *level > 0.0 && *level < 1.0);
stored!(Curve { rows, times, at_risk, events, censored }
    if [at_risk.len(), events.len()] == [times.len(); 2]
        && times.is_sorted()
        && censored.is_sorted()
        && events.iter().zip(at_risk).all(|(events, at_risk)| (1..=*at_risk).contains(events))
        && events.iter().try_fold(*rows, |left, &events| left.checked_sub(events)).is_some());

fn fit(call: &mut Call) -> Result<Value> {
    let Study { examples, follow_up, timeline, .. } = Study::read(call)?;
    let level = call.strict_fraction("level")?;
    let (grouping, codes) = call.about("formula", Grouping::learn(&examples, call.monitor()))?;
    let groups = Classes { codes: &codes, count: grouping.labels.len() };
    let curves = curves(&timeline, groups);
    let test = log_rank::test(&timeline, groups, (&grouping, level), &*call.task())?;
    let formula = call.get::<Rc<Formula>>("formula")?.text.clone();
    Ok(Value::model(KaplanMeier { formula, follow_up, grouping, curves, level, test }))
}

impl KaplanMeier {
    fn bounds(&self, curve: &Curve) -> [Vec<f64>; 2] {
        curve.bounds(normal_quantile(0.5 + self.level / 2.0))
    }

    fn curve_table(&self) -> Result<Table> {
        let all = || self.curves.iter();
        let owners = (0..).zip(all()).flat_map(|(group, curve)| vec![group; curve.times.len()]);
        let (lower, upper): (Vec<_>, Vec<_>) =
            all().map(|curve| self.bounds(curve).into()).unzip::<Vec<f64>, Vec<f64>, _, _>();
        let labels = self.grouping.labels.take(&Vec::from_iter(owners));
        let mut table = Table::new([("group", Tensor::from(labels))])?;
        table.add_all(&table! {
            "time" => all().flat_map(|curve| curve.times.iter().copied()),
            "at_risk" => all().flat_map(|curve| curve.at_risk.iter().copied()),
            "events" => all().flat_map(|curve| curve.events.iter().copied()),
            "survival" => all().flat_map(Curve::survival),
            "lower" => lower.concat(),
            "upper" => upper.concat(),
        }?)?;
        Ok(table)
    }

    fn group_table(&self) -> Result<Table> {
        let all = || self.curves.iter();
        let end = |side: usize| all().map(move |curve| curve.median_of(&self.bounds(curve)[side]));
        let mut table = Table::new([("group", Tensor::from(self.grouping.labels.clone()))])?;
        table.add_all(&table! {
            "rows" => all().map(|curve| curve.rows),
            "events" => all().map(|curve| curve.events.iter().sum::<usize>()),
            "median" => all().map(Curve::median),
            "lower" => end(0),
            "upper" => end(1),
        }?)?;
        Ok(table)
    }

    fn medians(&self) -> Value {
        let medians = self.curves.iter().map(|curve| Value::from(curve.median()));
        match self.grouping.has_inputs() {
            true => self.grouping.names().into_iter().zip(medians).collect::<Record>().into(),
            false => self.curves[0].median().into(),
        }
    }

    /// The rows of an argument, with each one's group and time.
    fn places(&self, call: &Call, name: &str) -> Result<(NewRows, Vec<u32>, Vec<f64>)> {
        let new = call.about(name, NewRows::of_columns(call.value(name)))?;
        let new = new.ok_or_else(|| call.wrong(name, "a table, or a record for one row,"))?;
        let times = call.about(name, self.follow_up.times(&*new.rows.as_table(&[])?))?;
        let groups = call.about(name, self.grouping.locate(&new.rows, call.monitor()))?;
        Ok((new, groups, times))
    }

    fn predict(&self, call: &Call) -> Result<Value> {
        let (new, groups, times) = self.places(call, "data")?;
        let heights = Vec::from_iter(self.curves.iter().map(Curve::survival));
        let survival = groups.into_iter().zip(times).map(|(group, time)| match group {
            Cells::ABSENT => MISSING,
            _ => self.curves[group as usize].height_at(&heights[group as usize], time),
        });
        Ok(new.answer(Cells::Numbers(survival.collect())))
    }
}

impl Model for KaplanMeier {
    fn name(&self) -> &'static str {
        "kaplan_meier"
    }

    fn summary(&self) -> Result<Document> {
        summary::page(self)
    }

    fn fields(&self) -> Fields<'_> {
        let fields = Fields::default()
            .try_with("curve", || self.curve_table())
            .with("median", || self.medians())
            .try_with("groups", || self.group_table())
            .with("inputs", || self.grouping.columns());
        let untestable = || {
            error!("these groups cannot be compared").hint(
                "the log-rank test needs an event while two groups are at risk, that some row \
                     outlasts",
            )
        };
        match self.grouping.has_inputs() {
            true => fields.try_with("test", move || self.test.clone().ok_or_else(untestable)),
            false => fields,
        }
    }

    fn verbs(&self) -> Vec<Verb> {
        vec![Verb::Predict, Verb::Explain, Verb::Plot]
    }

    fn verb_options(&self) -> &'static [&'static str] {
        &[]
    }

    fn answer(&self, verb: Verb, call: &mut Call) -> Result<Value> {
        match verb {
            Verb::Explain => teaching::explain(self, call),
            Verb::Plot => Ok(teaching::draw(self, call)?.into()),
            _ => self.predict(call),
        }
    }
}
