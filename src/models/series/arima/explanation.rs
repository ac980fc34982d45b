//! The ARIMA equation with the last values and surprises in it, adding up to the next forecast.

use ndarray::{Array2, ArrayView2};

use super::{ArimaModel, equation, summary, worded};
use crate::data::number::MISSING;
use crate::data::{Table, Text, table};
use crate::kernels::models::series::arima::{EquationTerms, LaggedTerm};
use crate::models::framework::explanation::{Abridged, Explanation, Row, Sum, undone};
use crate::models::framework::forecast::Horizon;
use crate::models::series::next_step;
use crate::runtime::{Call, Result, Value};
use crate::view::figures::figure;

impl ArimaModel {
    pub(super) fn explain(&self, call: &Call) -> Result<Value> {
        let (mut steps, row) = self.opening(call)?;
        let none = Array2::zeros((1, 0));
        let inputs = row.as_ref().map_or(none.view(), Row::matrix);
        let forecast = self.forecast(Horizon::of(1), inputs, call)?;
        let lagged =
            self.fit.equation_terms(&*call.task()).map_err(|error| worded(error, &self.encoder))?;
        let sum = self.sum(inputs, &lagged)?;

        steps.page = steps.page.then(equation::of(self));
        let undoing = self.transform.map(|function| {
            format!(
                "That is the {} of the forecast. Turned back, {} = {}.",
                function.name(),
                undone(function, sum.total),
                figure(forecast.means[0])
            )
        });
        let steps = steps
            .then(self.past_step(&lagged.values)?)
            .step(
                "The terms of the next step, t, whose own surprise is expected to be 0",
                sum.block("y[t]"),
            )
            .paragraph(match lagged.shocks.is_empty() {
                true => "",
                false => {
                    "Each e is estimated from the whole series, so it may differ a little from \
                     its residual, which knew only the values up to it."
                }
            })
            .paragraph(undoing.unwrap_or_default());
        next_step::conclude(steps.part("terms", sum.terms).part("total", sum.total), &forecast)
    }

    /// Also gives the next step's inputs, if the model has any.
    fn opening(&self, call: &Call) -> Result<(Explanation, Option<Row>)> {
        let model = summary::title(self);
        let Some(encoder) = &self.encoder else {
            call.refuse(&["row"], "holds the next step's inputs, and this model has none")?;
            return Ok((next_step::opening(&model), None));
        };
        let (row, note) = match self.inputs.get() {
            _ if call.has("row") => (Row::read(call, encoder)?, String::new()),
            Ok(Some(rows)) => (
                Row::last_of(rows, encoder, call.monitor())?,
                next_step::held_inputs(&encoder.inputs()),
            ),
            _ => return Err(next_step::inputs_needed(&encoder.inputs())),
        };
        Ok((row.opening(next_step::title(&model), encoder)?.paragraph(note), Some(row)))
    }

    fn sum(&self, inputs: ArrayView2<f64>, lagged: &EquationTerms) -> Result<Sum> {
        let (fixed, time) = (self.orders().arma_count(), self.fit.noise.len());
        let mut names = self.terms().split_off(fixed);
        let mut values: Vec<f64> = self.fit.settings.regressors(inputs, time).into_iter().collect();
        let mut weights = self.fit.coefficients[fixed..].to_vec();
        for (name, terms) in [(self.subject(), &lagged.values), ("e", &lagged.shocks)] {
            names.extend(terms.iter().map(|term| Text::from(equation::at(name, term.lag))));
            values.extend(terms.iter().map(|term| term.value));
            weights.extend(terms.iter().map(|term| term.weight));
        }
        Sum::new(None, names, &values, weights)
    }

    /// How each value that the equation reads comes from the series. Its part is `past`.
    fn past_step(&self, terms: &[LaggedTerm]) -> Result<Explanation> {
        if terms.is_empty() {
            return Ok(Explanation::default());
        }
        let (series, subject) = (self.history.values(), self.subject());
        let places: Vec<Option<usize>> =
            terms.iter().map(|term| series.len().checked_sub(term.lag)).collect();
        let observed: Vec<f64> =
            places.iter().map(|place| place.map_or(MISSING, |t| series[t])).collect();
        let y: Vec<f64> = observed
            .iter()
            .map(|&value| self.transform.map_or(value, |function| function.apply(value)))
            .collect();

        let mut past = table! {"term" => terms.iter().map(|term| Text::from(equation::at(subject, term.lag)))}?;
        past.add_all(&Table::new([self.history.time_column(places)?])?)?;
        past.add_all(&table! {"observed" => observed.clone()}?)?;
        let mut recipe = Vec::new();
        if let Some(function) = self.transform {
            past.add_all(&table! {"y" => y.clone()}?)?;
            recipe.push(format!("y = {}(observed)", function.name()));
        }
        if subject != "y" {
            let part = if self.encoder.is_some() { "regression" } else { self.constant_name() };
            past.add_all(&table! {
                part => y.iter().zip(terms).map(|(y, term)| y - term.value),
                subject => terms.iter().map(|term| term.value),
            }?)?;
            recipe.push(format!("{subject} = y − {part}"));
        }
        let heading = match recipe.is_empty() {
            true => "The past values that it reads".to_owned(),
            false => format!("The past values that it reads: {}", recipe.join(", and ")),
        };
        let estimate =
            "A value that was not observed is replaced by the model's own estimate of it.";
        Ok(Explanation::default()
            .step(heading, Abridged::head(&past).block())
            .paragraph(if observed.iter().any(|value| value.is_nan()) { estimate } else { "" })
            .part("past", past))
    }
}
