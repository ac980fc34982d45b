//! A Cox regression's way from one row to its risk, and its pictures.

use super::CoxModel;
use crate::data::design::Rows;
use crate::data::number::exact;
use crate::data::{Cells, Groups};
use crate::kernels::stats::descriptive::quantiles;
use crate::models::framework::explanation::{Row, Sum};
use crate::models::framework::generalized::{linear_predictors, raised};
use crate::models::framework::inputs::NewRows;
use crate::models::framework::pictures::{self, Predictor, Shown, chosen_kind};
use crate::models::survival::steps::{MOST_CURVES, corner_heights, corner_times, survival_chart};
use crate::runtime::{Call, Result, Value};
use crate::syntax::error;
use crate::view::chart::{Figure, Layer};
use crate::view::figures::{column, figure, significant};

/// Of the risks whose curves are drawn.
const PERCENTILES: [f64; 3] = [10.0, 50.0, 90.0];
/// A row's label names at most so many of the inputs in which the rows differ.
const INPUTS_NAMED: usize = 3;

type Picture = fn(&CoxModel, &Call) -> Result<Figure>;

pub fn explain(model: &CoxModel, call: &Call) -> Result<Value> {
    let (encoder, line) = (model.encoder(), &model.fit.log_risk);
    let row = Row::read(call, encoder)?;
    let risk = raised(linear_predictors(line, row.matrix(), call.monitor())?)?[0];
    let deviations = Vec::from_iter(row.cells().iter().zip(&line.centre).map(|(x, mean)| x - mean));
    let sum = Sum::new(None, encoder.names(), &deviations, model.coefficients())?;
    let (survival, time) = (model.survival(risk), &model.follow_up.time);
    let halfway = match survival.iter().position(|&share| share <= 0.5) {
        Some(place) => format!("falls to a half at {time} = {}", exact(model.fit.times[place])),
        None => "stays above a half for as long as rows were followed".to_owned(),
    };
    let [log_risk, shown] = [sum.total, risk].map(figure);
    Ok(row
        .opening("Cox regression: one prediction, step by step", encoder)?
        .step(
            "The log risk: each term's value, less its training mean, × its weight",
            sum.block("log risk"),
        )
        .paragraph(format!(
            "At every time, this row's hazard is exp({log_risk}) = {shown} times that of a row of \
             the means. Its survival is that row's to the power {shown}, and {halfway}."
        ))
        .part("terms", sum.terms)
        .part("log_risk", sum.total)
        .answer("Prediction", format!("risk = {shown}"))
        .into_value(risk))
}

pub fn draw(model: &CoxModel, call: &Call) -> Result<Figure> {
    let kinds: [(&str, Picture); 2] = [("curves", draw_curves), ("terms", draw_terms)];
    chosen_kind(call, &kinds)?(model, call)
}

/// Those of some rows' log risks that stand for them all.
pub fn typical(mut log_risks: Vec<f64>) -> Vec<f64> {
    quantiles(&mut log_risks, &PERCENTILES.map(|percentile| percentile / 100.0))
}

fn draw_curves(model: &CoxModel, call: &Call) -> Result<Figure> {
    let curves = match call.has("data") {
        true => of_rows(model, &NewRows::read(call, "data", model.encoder())?.rows, call)?,
        false => by_percentile(&model.typical),
    };
    let mut chart = survival_chart("Cox regression: survival".to_owned(), &model.follow_up.time);
    for (label, log_risk) in curves {
        let heights = corner_heights(model.survival(log_risk.exp()));
        chart = chart
            .with(Layer::line(corner_times(&model.fit.times, model.end), heights).labelled(label));
    }
    Ok(chart.into())
}

/// Labels, each with its log risk.
fn by_percentile(log_risks: &[f64]) -> Vec<(String, f64)> {
    let labelled = |(percentile, &log_risk): (f64, &f64)| {
        (format!("{percentile}th percentile: risk {}", significant(log_risk.exp(), 3)), log_risk)
    };
    let mut curves = Vec::from_iter(PERCENTILES.into_iter().zip(log_risks).map(labelled));
    curves.dedup_by_key(|(_, log_risk)| *log_risk);
    curves
}

/// The same of each complete row, unless they are too many.
fn of_rows(model: &CoxModel, rows: &Rows, call: &Call) -> Result<Vec<(String, f64)>> {
    let (encoded, log_risks) = model.log_risks(rows, call)?;
    if log_risks.is_empty() {
        return Err(call.blame("data", error!("there is no complete row to draw")));
    } else if log_risks.len() > MOST_CURVES {
        return Ok(by_percentile(&typical(log_risks)));
    }
    let is_complete =
        |&row: &u32| encoded.places.as_ref().is_none_or(|at| at[row as usize] != Cells::ABSENT);
    let complete = Vec::from_iter((0..rows.len() as u32).filter(is_complete));
    let inputs = model.encoder().named(rows)?.select(&model.encoder().inputs())?.take(&complete);
    let differing = inputs.iter().filter(|(_, cells)| Groups::of(cells.cells()).len() > 1);
    let differing = Vec::from_iter(differing.map(|(name, cells)| (name, column(cells.cells()))));
    let label = |place: usize| match differing.len() {
        1..=INPUTS_NAMED => {
            let values =
                differing.iter().map(|(name, values)| format!("{name} = {}", values[place].trim()));
            Vec::from_iter(values).join(", ")
        }
        _ => format!("row {}", complete[place]),
    };
    Ok((0..complete.len()).map(label).zip(log_risks).collect())
}

fn draw_terms(model: &CoxModel, call: &Call) -> Result<Figure> {
    let shown = Shown::read(call, &model.schema.kept, model.encoder(), &model.schema.target)?;
    let predictor = Predictor {
        label: "the log hazard".to_owned(),
        coefficients: &model.coefficients(),
        covariance: Some(model.fit.covariance.matrix()),
        freedom: None,
    };
    pictures::terms("Cox regression", &shown, &predictor, call.monitor())
}
