//! The table of a linear model's terms, each with its F test.

use std::rc::Rc;

use super::{NOT_SHOWN, grid, no_spread, not_kept, not_plain, training_rows};
use crate::data::design::{Encoder, Recipe, Rows, Target, Task, Variable, split_offset};
use crate::data::formula::Factor;
use crate::data::number::MISSING;
use crate::data::{Cells, Groups, Table, Text, table};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::exec::room;
use crate::kernels::models::regress::Problem;
use crate::kernels::models::regress::anova::{Adjustment, Squares, decompose};
use crate::kernels::stats::descriptive::{is_negligible, norm};
use crate::kernels::stats::distributions::f_upper;
use crate::models::framework::aliasing::design_error;
use crate::models::framework::selection::groups;
use crate::models::framework::supervised::{Examples, Supervised};
use crate::models::framework::wording;
use crate::models::preparation::Prepared;
use crate::models::regress::Regression;
use crate::runtime::{Call, Fitted, Origin, Result, Value};
use crate::syntax::{error, plural};
use crate::view::Document;

/// A number input with so many values may well stand for groups.
const LIKE_GROUPS: std::ops::RangeInclusive<usize> = 3..=12;

struct Analysis<'a> {
    encoder: Encoder,
    target: String,
    rows: Rows,
    /// On the scale of the fit.
    y: Vec<f64>,
    weights: Option<&'a [f64]>,
}

pub fn of_data(call: &Call, adjustment: Adjustment) -> Result<Value> {
    let (table, formula): (Rc<Table>, _) = (call.get("data")?, call.get("formula")?);
    let Examples { rows, target, outcomes, .. } =
        call.about("formula", Examples::of_formula(table.clone(), Rc::clone(&formula)))?;
    if table.is_empty() {
        return Err(error!("there are no rows").hint("check the steps that filtered the data"));
    }
    let recipe = Recipe { drop_first_level: true, offset: true, ..Recipe::default() };
    let labelled = (target.to_string(), &outcomes);
    let encoder = Encoder::without_matrix(&table, &formula, labelled, recipe, call.monitor())?;
    for variable in &encoder.variables {
        call.about("formula", refuse_numbered_groups(variable, &table))?;
    }
    let (target, response) = Target::learn(&target, &outcomes, Some(Task::Regress))?;
    let (target, y) = (target.label(), room::copy_of(response.numbers()));
    Analysis { encoder, target, rows, y, weights: None }.table(adjustment, &*call.task())
}

pub fn of_fit(model: &Fitted, adjustment: Adjustment, monitor: &dyn Monitor) -> Result<Value> {
    let Some(Supervised { schema, estimator }) =
        Prepared::within(model).downcast::<Supervised<Regression>>()
    else {
        return Err(error!("`anova` of one fit is for `regress`, not `{}`", model.name())
            .hint("fit it with and without a term, and compare: `anova([small, large])`"));
    };
    estimator.classical_inference().ok_or_else(not_plain)?;
    let known = training_rows(schema)?;
    let actual = known.actual.numbers().ok_or_else(not_kept)?;
    let analysis = Analysis {
        encoder: schema.encoder.unabridged(monitor)?,
        target: schema.target.label(),
        y: room::collect(actual.iter().map(|&y| schema.target.transformed(y))),
        rows: known.rows,
        weights: estimator.weights(),
    };
    analysis.table(adjustment, monitor)
}

/// Groups that are named 4, 6 and 8 would quietly be fitted as a slope.
fn refuse_numbered_groups(variable: &Variable, table: &Table) -> Result<()> {
    let (Factor::Column(name), None) = (&variable.factor, &variable.polynomial) else {
        return Ok(());
    };
    let cells @ Cells::Numbers(numbers) = table.column(name)?.cells() else { return Ok(()) };
    let groups = Groups::of(cells);
    let are_whole = groups.firsts.iter().all(|&row| numbers[row as usize].fract() == 0.0);
    let are_repeated = || groups.offsets().windows(2).all(|ends| ends[1] - ends[0] > 1);
    if LIKE_GROUPS.contains(&groups.len()) && (are_whole || are_repeated()) {
        return Err(error!("`{name}` has {} values, which may be groups or amounts", groups.len())
            .hint(format!("for groups, write `category({name})`"))
            .hint("for a slope, pass the fit: `anova(regress(data, formula))`"));
    }
    Ok(())
}

impl Analysis<'_> {
    fn table(mut self, adjustment: Adjustment, monitor: &dyn Monitor) -> Result<Value> {
        let (terms, names) = groups(&self.encoder, Variable::written);
        if terms.is_empty() {
            return Err(error!("there is no term to test").hint("write `y ~ group`"));
        }
        let is_counted = |row: &usize| self.weights.is_none_or(|weights| weights[*row] > 0.0);
        let count = (0..self.y.len()).filter(is_counted).count();
        let size = norm(&self.y) * self.weights.map_or(1.0, |weights| norm(weights).sqrt());
        let (cell_weights, within_cells) = self.pool_cells()?.unzip();
        let encoded = self.encoder.encode(&self.rows, monitor)?;
        let (x, offsets) = split_offset(encoded.x.view(), self.encoder.columns.len());
        if encoded.places.is_some() {
            return Err(wording::overflow());
        }
        self.y.iter_mut().zip(offsets.iter().flatten()).for_each(|(y, offset)| *y -= offset);
        let weights = cell_weights.as_deref().or(self.weights);
        let problem =
            Problem { x: x.view(), y: &self.y, weights, intercept: self.encoder.intercept };
        let parts = decompose(&problem, &terms, adjustment, monitor)
            .map_err(|error| design_error(error, &self.encoder))?;

        if let Some(idle) = parts.terms.iter().position(|term| term.freedom == 0) {
            return Err(error!("`{}` adds nothing to the other terms", names[idle]).hint(
                "it is constant, or they determine it: leave it out, or put it first with `type = 1`",
            ));
        }
        let sum = parts.unexplained + within_cells.unwrap_or(0.0);
        let residual = Squares { sum, freedom: count.saturating_sub(parts.rank) };
        if residual.freedom == 0 || is_negligible(sum.sqrt() / 1e3, size) {
            return Err(no_spread());
        }
        let table = tests(&names, &parts.terms, residual)?;
        Ok(Origin::Page(self.page(&names, count, adjustment, &table)).of_table(table))
    }

    /// Where every input is groups, one row for each cell does for all of its rows, so the cost is
    /// not rows × groups. Gives the cells' weights, and the sum of squares within them.
    fn pool_cells(&mut self) -> Result<Option<(Vec<f64>, f64)>> {
        if self.encoder.variables.iter().any(|variable| variable.levels().is_none()) {
            return Ok(None);
        }
        let table = self.encoder.named(&self.rows)?.select(&self.encoder.inputs())?;
        let cells = Groups::by(table.columns().iter().map(|column| column.cells()), table.len());
        let weight = |row: usize| self.weights.map_or(1.0, |weights| weights[row]);
        let (mut totals, mut means) = (vec![0.0; cells.len()], vec![0.0; cells.len()]);
        let mut squares = 0.0;
        // Welford's update, which keeps its digits beside a large mean.
        for (row, (&cell, y)) in cells.codes.iter().zip(&self.y).enumerate() {
            let (total, mean) = (&mut totals[cell as usize], &mut means[cell as usize]);
            if weight(row) > 0.0 {
                *total += weight(row);
                let before = y - *mean;
                *mean += before * (weight(row) / *total);
                squares += weight(row) * before * (y - *mean);
            }
        }
        (self.rows, self.y) = (Rows::Table(table.take(&cells.firsts).into()), means);
        Ok(Some((totals, squares)))
    }

    fn page(&self, names: &[Text], rows: usize, adjustment: Adjustment, table: &Table) -> Document {
        let target = &self.target;
        let (null, alternative) = match (names, &self.encoder.variables[..], adjustment) {
            ([_], [only], _) if only.levels().is_some() && self.encoder.intercept => (
                format!("the mean of {target} is the same at every level of {}", only.factor),
                "it differs between at least two of them".to_owned(),
            ),
            ([only], ..) => (format!("{only} explains nothing of {target}"), "it does".to_owned()),
            (.., Adjustment::Sequential) => (
                format!("a term explains nothing of {target} beyond the terms above it"),
                "it does".to_owned(),
            ),
            (.., Adjustment::Hierarchical) => (
                format!("a term explains nothing of {target} beyond those that do not contain it"),
                "it does".to_owned(),
            ),
        };
        Document::titled(format!("Analysis of variance of {target}, on {}", plural(rows, "row")))
            .pairs([("Null hypothesis", null), ("Alternative", alternative)])
            .with(grid(table))
            .paragraph(format!(
                "mean_sq is sum_sq / df, and the statistic F is a term's mean_sq over that of the \
                 residuals. {NOT_SHOWN} Nor does it say which groups differ: `tukey` does."
            ))
            .paragraph(
                "It assumes independent rows whose residuals have one spread, and in small samples \
                 are roughly normal.",
            )
    }
}

fn tests(names: &[Text], terms: &[Squares], residual: Squares) -> Result<Table> {
    let mean = |squares: &Squares| squares.sum / squares.freedom as f64;
    let rows = || terms.iter().chain([&residual]);
    let statistic = |term: &Squares| mean(term) / mean(&residual);
    let p_value = |term| f_upper(statistic(term), term.freedom as f64, residual.freedom as f64);
    table! {
        "term" => names.iter().cloned().chain(["residuals".into()]),
        "df" => rows().map(|squares| squares.freedom),
        "sum_sq" => rows().map(|squares| squares.sum),
        "mean_sq" => rows().map(mean),
        "statistic" => terms.iter().map(statistic).chain([MISSING]),
        "p_value" => terms.iter().map(p_value).chain([MISSING]),
    }
}
