//! How well numbers were fitted: the fitted line, actual against fitted, residuals, and the loss.

use ndarray::ArrayView2;

use super::Shown;
use super::ruler::{self, Ruler};
use crate::data::design::Response;
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::stats::descriptive::extent;
use crate::runtime::Result;
use crate::view::chart::{Axis, Chart, Layer, Mark, Marker, Paint, Scale, Stroke};

/// The points along a fitted line.
const CURVE_POINTS: usize = 400;
/// A text input with up to this many levels gets a line for each.
const MOST_CURVES: usize = 8;
/// A loss that falls by more than this factor is drawn on a log scale.
const STEEP_FALL: f64 = 100.0;

/// From encoded rows to the model's response, before a transformed target is turned back.
type Predict<'p> = &'p dyn Fn(ArrayView2<f64>) -> Result<Response>;

/// The rows with the fitted line, if one input, or one and a few levels, make that possible.
/// Otherwise actual against fitted.
pub fn fit(title: &str, shown: &Shown, predict: Predict, monitor: &dyn Monitor) -> Result<Chart> {
    let mut rulers = Ruler::of_inputs(shown).unwrap_or_default();
    rulers.sort_by_key(|ruler| ruler.levels.is_some());
    let counts: Vec<_> =
        rulers.iter().map(|ruler| ruler.levels.as_ref().map(|levels| levels.len())).collect();
    let fitted_at = |places: &[Vec<f64>]| -> Result<Vec<f64>> {
        let grid = ruler::encode(&rulers, places, shown.encoder, monitor)?;
        let fitted = grid.spread(shown.target.decode(predict(grid.x.view())?));
        Ok(fitted.numbers().unwrap_or_default().into_owned())
    };
    let points = |ruler: &Ruler| Layer::points(ruler.strewn(0), shown.amounts());
    let layers = match counts[..] {
        [None] => {
            let x = along(&rulers[0]);
            let y = fitted_at(std::slice::from_ref(&x))?;
            [points(&rulers[0]).labelled("actual"), Layer::line(x, y).labelled("fitted")]
        }
        [Some(levels)] => {
            let x: Vec<f64> = (0..levels).map(|level| level as f64).collect();
            let y = fitted_at(std::slice::from_ref(&x))?;
            let crosses = Layer::new(Mark::Points { x, y, marker: Marker::Cross }, Paint::Next);
            [points(&rulers[0]).labelled("actual"), crosses.labelled("fitted")]
        }
        [None, Some(levels @ ..=MOST_CURVES)] => {
            let groups = (0..levels).flat_map(|level| [level as f64; CURVE_POINTS]).collect();
            let places = [along(&rulers[0]).repeat(levels), groups];
            let lines = Layer::line(places[0].clone(), fitted_at(&places)?);
            let label = rulers[1].axis.label.clone().unwrap_or_default();
            let points = points(&rulers[0]).painted(by_level(&rulers[1], &rulers[1].places));
            [points.labelled(label), lines.painted(by_level(&rulers[1], &places[1]))]
        }
        _ => {
            let fitted = shown.target.decode(predict(shown.x.view())?);
            let fitted = fitted.numbers().unwrap_or_default().into_owned();
            return Ok(actual_against_fitted(title, &shown.target.column, fitted, shown.amounts()));
        }
    };
    let chart = Chart::new(rulers[0].axis.clone(), Axis::linear(shown.target.column.as_str()));
    Ok(layers.into_iter().fold(chart.titled(title), Chart::with))
}

/// Evenly from the first row to the last.
fn along(ruler: &Ruler) -> Vec<f64> {
    let (low, high) = extent(&ruler.places);
    ndarray::Array1::linspace(low, high, CURVE_POINTS).to_vec()
}

fn by_level(ruler: &Ruler, places: &[f64]) -> Paint {
    let names = ruler.levels.iter().flat_map(|levels| levels.iter()).map(|level| level.to_string());
    Paint::Groups {
        codes: places.iter().map(|&place| place as u32).collect(),
        names: names.collect(),
    }
}

/// With the diagonal on which a perfect fit would lie. `name` is the target's.
pub fn actual_against_fitted(title: &str, name: &str, fitted: Vec<f64>, actual: Vec<f64>) -> Chart {
    let (along, up) = (extent(&fitted), extent(&actual));
    let ends = vec![along.0.min(up.0), along.1.max(up.1)];
    let diagonal = Mark::Line { x: ends.clone(), y: ends, stroke: Stroke::Dashed };
    Chart::new(Axis::linear(format!("fitted {name}")), Axis::linear(format!("actual {name}")))
        .titled(format!("{title}: actual against fitted"))
        .with(Layer::new(diagonal, Paint::Muted).labelled("a perfect fit"))
        .with(Layer::points(fitted, actual))
}

/// Residuals against fitted values, on the scale that the model was fitted on.
pub fn residuals(title: &str, shown: &Shown, predict: Predict) -> Result<Chart> {
    let fitted = predict(shown.x.view())?.numbers().to_vec();
    let pairs = shown.amounts().into_iter().zip(&fitted);
    let residuals =
        pairs.map(|(actual, fitted)| shown.target.transformed(actual) - fitted).collect();
    let x = Axis::linear(format!("fitted {}", shown.target.label()));
    Ok(Chart::new(x, Axis::linear("residual (actual − fitted)"))
        .titled(format!("{title}: residuals"))
        .with(Layer::new(Mark::Horizontal(0.0), Paint::Muted))
        .with(Layer::points(fitted, residuals)))
}

/// A line for each named history, over rounds from 1. `round` and `loss` label the axes, and a
/// single history needs no legend.
pub fn loss_by_round(title: &str, round: &str, loss: &str, histories: &[(&str, &[f64])]) -> Chart {
    let all: Vec<f64> = histories.iter().flat_map(|(_, losses)| losses.iter().copied()).collect();
    let (least, most) = extent(&all);
    let scale = if least > 0.0 && most > STEEP_FALL * least { Scale::Log } else { Scale::Linear };
    let chart = Chart::new(Axis::new(round, Scale::Whole), Axis::new(loss, scale)).titled(title);
    histories.iter().fold(chart, |chart, &(name, losses)| {
        let (x, y) = ((1..=losses.len()).map(|round| round as f64).collect(), losses.to_vec());
        let layer = if losses.len() == 1 { Layer::points(x, y) } else { Layer::line(x, y) };
        chart.with(if histories.len() > 1 { layer.labelled(name) } else { layer })
    })
}
