//! A recurrent network as a forecaster: windows of a series in, and its own forecasts fed back.

use std::rc::Rc;

use ndarray::{Array2, s};

use super::examples::Data;
use super::model::NeuralNetwork;
use super::outputs::Outputs;
use crate::data::calendar::Calendar;
use crate::data::design::Rows;
use crate::data::tensor::reserve;
use crate::data::{Tensor, Unsaved, stored};
use crate::kernels::models::series::Forecast;
use crate::kernels::stats::descriptive::{all_finite, mean};
use crate::models::framework::forecast::{History, Horizon, IntervalForecast};
use crate::models::series::observed::{Observed, future_dates};
use crate::runtime::{Call, Result, Value};
use crate::syntax::{error, plural};
use crate::view::chart::Figure;
use crate::view::figures::significant;

pub const OPTIONS: [(&str, &str); 2] = [
    ("window = 12", "For a series: how many values it sees to predict the next. Cover a season."),
    (
        "dates = none",
        "For a series: each value's date. They are checked for order and gaps, and date the \
         forecasts.",
    ),
];

/// Errors are measured this many steps ahead at most, from at most this many starting points.
const MEASURED_STEPS: usize = 24;
const ORIGINS: usize = 200;

/// The fraction of the windows on which errors are measured, unless `validation` says otherwise.
pub const HELD_OUT: f64 = 0.2;

/// What a forecaster knows of its series.
pub struct Series {
    /// The last window.
    recent: Vec<f64>,
    /// The root mean squared error of forecasts 1, 2, … steps ahead.
    errors: Vec<f64>,
    /// How many values were held out to measure them. Files of version 0.1 held out none.
    held_out: Option<usize>,
    calendar: Option<Calendar>,
    history: Unsaved<History>,
}
stored!(Series { recent, errors, held_out, calendar, history } if !recent.is_empty() && all_finite(recent));

impl Series {
    /// Whether a loaded network takes its window, and gives the one number that follows.
    pub fn suits(&self, input: &[usize], outputs: &Outputs) -> bool {
        input == [self.recent.len(), 1] && outputs.is_one_a_row() && !outputs.classifies()
    }

    pub fn new(call: &Call, observed: &Observed) -> Result<Series> {
        let (window, values) = (call.count("window")?, observed.values());
        if values.len() < window + 2 {
            let (needed, count) = (window + 2, values.len());
            let error = error!(
                "a window of {window} needs at least {needed} values, but the series has {count}"
            );
            return Err(call.blame("series", error.hint("choose a smaller `window`")));
        }
        Ok(Series {
            recent: values[values.len() - window..].to_vec(),
            errors: Vec::new(),
            held_out: None,
            calendar: observed.calendar.clone(),
            history: Unsaved::new(observed.history()),
        })
    }

    /// Every window, with the value that follows it.
    pub fn examples(&self, call: &Call, values: &[f64]) -> Result<Data> {
        let window = self.recent.len();
        let shape = [values.len() - window, window];
        reserve(&shape, call.monitor())?;
        let x = Array2::from_shape_fn(shape, |(start, step)| values[start + step]);
        Ok(Data::new(Rows::Tensor(Rc::new(x.into())), &values[window..].to_vec().into()))
    }

    /// Measures `judged` on the last windows, which were held out from it. Those are few, so no
    /// error is taken to be less than that of the `model` on the whole series.
    pub fn measure_errors(
        &mut self,
        call: &Call,
        values: &[f64],
        model: &NeuralNetwork,
        (judged, held_out): (&NeuralNetwork, usize),
    ) -> Result<()> {
        let end = &values[values.len() - held_out - self.recent.len()..];
        let fitted = self.errors_on(values, model, call)?;
        let unseen = self.errors_on(end, judged, call)?;
        self.errors =
            unseen.iter().zip(fitted).map(|(unseen, fitted)| unseen.max(fitted)).collect();
        self.held_out = Some(held_out);
        Ok(())
    }

    /// The rmse 1, 2, … steps ahead, of forecasts from origins spread over `values`.
    fn errors_on(&self, values: &[f64], model: &NeuralNetwork, call: &Call) -> Result<Vec<f64>> {
        let window = self.recent.len();
        let count = values.len() - window;
        let starts: Vec<usize> = (0..count).step_by(count.div_ceil(ORIGINS)).collect();
        let mut windows =
            Array2::from_shape_fn((starts.len(), window), |(row, step)| values[starts[row] + step]);
        let mut errors: Vec<f64> = Vec::new();
        for ahead in 0..(count / 2).clamp(1, MEASURED_STEPS) {
            let forecasts = advance(model, call, &mut windows)?;
            let actual = starts.iter().map_while(|start| values.get(start + window + ahead));
            let squares: Vec<f64> = actual.zip(forecasts).map(|(a, f)| (a - f).powi(2)).collect();
            // A later step is never taken to be surer than an earlier one.
            errors.push(mean(&squares).sqrt().max(errors.last().copied().unwrap_or(0.0)));
        }
        Ok(errors)
    }

    pub fn forecast(&self, model: &NeuralNetwork, call: &Call) -> Result<Value> {
        self.interval_forecast(model, call, Horizon::read(call)?)?.into_value()
    }

    /// The window stands in for the length of the seasons.
    pub fn picture(&self, model: &NeuralNetwork, call: &Call) -> Result<Figure> {
        let horizon = Horizon::pictured(model.rows + self.recent.len(), self.recent.len());
        Ok(self.interval_forecast(model, call, horizon)?.chart()?.into())
    }

    /// As a matrix of one row.
    pub fn last_window(&self) -> Array2<f64> {
        Array2::from_shape_fn((1, self.recent.len()), |(_, at)| self.recent[at])
    }

    fn interval_forecast(
        &self,
        model: &NeuralNetwork,
        call: &Call,
        horizon: Horizon,
    ) -> Result<IntervalForecast> {
        let mut window = self.last_window();
        let mut means = Vec::with_capacity(horizon.steps);
        for _ in 0..horizon.steps {
            means.extend(advance(model, call, &mut window)?);
        }
        let standard_errors = (1..=horizon.steps).map(|step| self.error_at(step)).collect();
        let dates = future_dates(&self.calendar, horizon.steps)?;
        let horizon = horizon.dated(dates).after(self.history.get().ok());
        Ok(horizon.intervals(&Forecast { means, standard_errors }))
    }

    /// Beyond the steps that were measured, it grows as a random walk's does.
    fn error_at(&self, step: usize) -> f64 {
        let measured = step.min(self.errors.len());
        let error = self.errors[..measured].last().copied().unwrap_or(f64::NAN);
        error * (step as f64 / measured as f64).sqrt()
    }

    pub fn describe(&self, windows: usize) -> String {
        let (window, values) = (self.recent.len(), plural(windows + self.recent.len(), "value"));
        let dates = self.calendar.as_ref().map(|calendar| format!(" {},", calendar.describe()));
        let dates = dates.unwrap_or_default();
        format!("In a series of {values},{dates} each is predicted from the {window} before it.")
    }

    pub fn describe_errors(&self) -> String {
        let [first, last] = [1, self.errors.len()].map(|step| significant(self.error_at(step), 4));
        let within = plural(self.errors.len(), "step");
        let errors = format!("rmse is {first} one step ahead, and up to {last} within {within}");
        match self.held_out {
            Some(count) => format!(
                "The intervals come from a trial with the last {} held out: they take it that the \
                 {errors}.",
                plural(count, "value")
            ),
            None => format!(
                "On the training series its {errors}. The intervals come from these errors, so on \
                 new data they tend to be too narrow: fit it again for better ones."
            ),
        }
    }
}

/// Predicts the value after each window, and moves the window on to end with it.
fn advance(model: &NeuralNetwork, call: &Call, windows: &mut Array2<f64>) -> Result<Vec<f64>> {
    let rows = Rows::Tensor(Rc::new(windows.clone().into()));
    let batch = model.inputs.encode(call, &rows)?;
    let raw = model.layer_output(&batch, model.last(), call.monitor())?;
    let next: Tensor = batch.spread(model.outputs.decode(&raw), &[]);
    let next = next.numbers()?.into_owned();
    let kept = windows.slice(s![.., 1..]).to_owned();
    windows.slice_mut(s![.., ..-1]).assign(&kept);
    windows.slice_mut(s![.., -1]).assign(&ndarray::aview1(&next));
    Ok(next)
}
