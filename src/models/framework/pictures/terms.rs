//! `plot(m, "terms")`: what each input adds to a linear predictor, with its confidence band.
//!
//! An input's effect at a value is how far the mean predictor would move if every row had that
//! value. Without interactions it is the input's own terms, measured from their mean.

use std::cmp::Reverse;

use indexmap::IndexMap;
use ndarray::{Array1, Array2, Axis as Dimension};

use super::Shown;
use super::ruler::{Ruler, bordered};
use crate::data::design::{Encoder, Rows, split_offset};
use crate::data::{Cells, Groups, Table, Tensor, Text};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::stats::descriptive::{extent, variance};
use crate::kernels::stats::distributions::{normal_quantile, t_quantile};
use crate::runtime::Result;
use crate::syntax::{error, plural};
use crate::view::chart::{Axis, Chart, Figure, Layer, Mark, Paint, Scale, Stroke};

const MOST_PANELS: usize = 9;
const CURVE_POINTS: usize = 200;
/// The rows whose other inputs an interaction is averaged over.
const MOST_PARTNERS: usize = 400;
/// Fewer are taken where they would fill more cells than this.
const MOST_CELLS: usize = 1 << 22;

/// A fitted linear predictor.
pub struct Predictor<'a> {
    /// What it measures, such as `mpg` or `log odds of yes`.
    pub label: String,
    /// In the order of the terms, with or without an intercept first.
    pub coefficients: &'a [f64],
    /// Of those. A penalised fit has none, and gets no bands.
    pub covariance: Option<Array2<f64>>,
    /// Of the bands' t distribution; without it they are normal.
    pub freedom: Option<f64>,
}

/// A panel for each input, or for those with the largest effects.
pub fn terms(
    title: &str,
    shown: &Shown,
    predictor: &Predictor,
    monitor: &dyn Monitor,
) -> Result<Figure> {
    let mut inputs = Vec::from_iter(columns_by_input(shown.encoder).into_iter().enumerate());
    let count = inputs.len();
    if count > MOST_PANELS {
        // The bits of numbers from 0 up are in their order.
        inputs.sort_by_cached_key(|(_, (_, columns))| {
            Reverse(predictor.spread(shown, columns).to_bits())
        });
        inputs.truncate(MOST_PANELS);
        inputs.sort_by_key(|(position, _)| *position);
    }
    let panels =
        inputs.iter().map(|(_, (name, columns))| predictor.panel(shown, name, columns, monitor));
    let mut charts = panels.collect::<Result<Vec<_>>>()?;
    share_heights(&mut charts);
    let drawn = charts.len();
    let Some(first) = charts.first_mut() else {
        return Err(error!("this model has no inputs, so there are no effects to draw"));
    };
    let bands = if predictor.covariance.is_some() { ", with 95% intervals" } else { "" };
    first.notes.push(format!("Effects are measured from the mean of the rows{bands}."));
    if drawn < count {
        first.notes.push(format!("These are {drawn} of {}.", plural(count, "input")));
    }
    let across = if drawn == 4 { 2 } else { drawn.min(3) };
    Ok(Figure::tiled(charts, across)
        .titled(format!("{title}: each input's effect on {}", predictor.label)))
}

/// One vertical range for all, so that a small effect looks small.
fn share_heights(charts: &mut [Chart]) {
    let mut heights: Vec<f64> = vec![0.0];
    for layer in charts.iter().flat_map(|chart| &chart.layers) {
        match &layer.mark {
            Mark::Points { y, .. } | Mark::Line { y, .. } => heights.extend(y),
            Mark::Band { lower, upper, .. } => heights.extend(lower.iter().chain(upper)),
            Mark::Segments { ends, .. } => {
                heights.extend(ends.iter().flat_map(|at| [at[1], at[3]]))
            }
            _ => {}
        }
    }
    heights.retain(|height| height.is_finite());
    let range = Some(bordered(&heights));
    charts.iter_mut().for_each(|chart| chart.y.range = range);
}

/// The design columns that read each input.
fn columns_by_input(encoder: &Encoder) -> IndexMap<&Text, Vec<usize>> {
    let mut inputs: IndexMap<&Text, Vec<usize>> = IndexMap::new();
    for (position, column) in encoder.columns.iter().enumerate() {
        let factors = column.parts.iter().map(|&(at, _)| &encoder.variables[at].factor);
        for name in factors.flat_map(|factor| factor.columns()) {
            let columns = inputs.entry(name).or_default();
            if columns.last() != Some(&position) {
                columns.push(position);
            }
        }
    }
    inputs
}

impl Predictor<'_> {
    /// The positions of design columns among the coefficients.
    fn places(&self, shown: &Shown, columns: &[usize]) -> Vec<usize> {
        let intercepts = self.coefficients.len() - shown.encoder.columns.len();
        columns.iter().map(|column| intercepts + column).collect()
    }

    fn slopes(&self, places: &[usize]) -> Array1<f64> {
        places.iter().map(|&place| self.coefficients[place]).collect()
    }

    /// The variance of what these columns add to the rows.
    fn spread(&self, shown: &Shown, columns: &[usize]) -> f64 {
        let slopes = self.slopes(&self.places(shown, columns));
        variance(&shown.x.select(Dimension(1), columns).dot(&slopes).to_vec()).max(0.0)
    }

    fn panel(
        &self,
        shown: &Shown,
        name: &Text,
        columns: &[usize],
        monitor: &dyn Monitor,
    ) -> Result<Chart> {
        let Stops { axis, x, values } = Stops::along(name, shown)?;
        let are_levels = matches!(axis.scale, Scale::Categories(_));
        let means = columns.iter().map(|&column| shown.x.column(column).mean().unwrap_or(0.0));
        let moves =
            mean_designs(shown, (name, &values), columns, monitor)? - Array1::from_iter(means);
        let places = self.places(shown, columns);
        let effects = moves.dot(&self.slopes(&places));
        let mut chart = Chart::new(axis, Axis::linear("effect"))
            .with(Layer::new(Mark::Horizontal(0.0), Paint::Muted));
        if let Some(covariance) = &self.covariance {
            let own = covariance.select(Dimension(0), &places).select(Dimension(1), &places);
            let errors = (moves.dot(&own) * &moves).sum_axis(Dimension(1)).abs().sqrt();
            let reach = self.freedom.map_or(normal_quantile(0.975), |df| t_quantile(0.975, df));
            let [lower, upper] = [-reach, reach].map(|side| (&errors * side + &effects).to_vec());
            let mark = if are_levels {
                let ends = (0..x.len()).map(|at| [x[at], lower[at], x[at], upper[at]]).collect();
                Mark::Segments { ends, stroke: Stroke::Solid }
            } else {
                Mark::Band { x: x.clone(), lower, upper }
            };
            chart = chart.with(Layer::new(mark, Paint::Series(0)));
        }
        let layer = if are_levels { Layer::points } else { Layer::line };
        Ok(chart.with(layer(x, effects.to_vec()).painted(Paint::Series(0))))
    }
}

/// The values of an input at which its effect is drawn, and their places on an axis.
struct Stops {
    axis: Axis,
    x: Vec<f64>,
    values: Cells,
}

impl Stops {
    fn along(name: &Text, shown: &Shown) -> Result<Stops> {
        if let Some(ruler) = Ruler::of(name.clone(), &shown.inputs, shown.encoder) {
            let (low, high) = extent(&ruler.places);
            let count = ruler.levels.as_ref().map_or(CURVE_POINTS, Cells::len);
            let x = Array1::linspace(low, high, count).to_vec();
            return Ok(Stops { values: ruler.cells(&x), x, axis: ruler.axis });
        }
        // A term such as `cut` may have no level between the values that the rows have.
        let cells = shown.inputs.column(name)?.cells();
        let distinct = Groups::of(cells).firsts;
        let count = distinct.len().min(CURVE_POINTS);
        let evenly = |at: usize| distinct[at * (distinct.len() - 1) / (count - 1).max(1)];
        let values = cells.take(&Vec::from_iter((0..count).map(evenly)));
        let (scale, x) = match &values {
            Cells::Dates(dates) => (Scale::Dates, dates.clone()),
            other => (Scale::Linear, other.numbers().unwrap_or_default().into_owned()),
        };
        Ok(Stops { axis: Axis::new(name.as_str(), scale), x, values })
    }
}

/// Values × columns: the means that these design columns would have, if the input had that value in
/// every row. NaN where no row is then complete.
fn mean_designs(
    shown: &Shown,
    (input, values): (&Text, &Cells),
    columns: &[usize],
    monitor: &dyn Monitor,
) -> Result<Array2<f64>> {
    let (encoder, rows) = (shown.encoder.keeping(columns), shown.inputs.len());
    let names = encoder.inputs();
    let affordable = (MOST_CELLS / (values.len() * columns.len())).clamp(1, MOST_PARTNERS);
    let partners = if names.len() > 1 { rows.min(affordable) } else { 1 };
    let pairs = 0..values.len() * partners;
    let of_values = Vec::from_iter(pairs.clone().map(|pair| (pair / partners) as u32));
    let of_rows = Vec::from_iter(pairs.map(|pair| (pair % partners * rows / partners) as u32));
    let mut table: Table = shown.inputs.select(&names)?.take(&of_rows);
    table.set(input.clone(), Tensor::from(values.take(&of_values)).into())?;
    let table = Rows::Table(table.into());
    let encoded = encoder.encode(&table, monitor)?;
    let x = split_offset(encoded.x.view(), columns.len()).0;
    let mut sums = Array2::zeros((values.len(), columns.len()));
    let mut counts = Array2::<f64>::zeros((values.len(), 1));
    for (pair, &value) in of_values.iter().enumerate() {
        let place = encoded.places.as_ref().map_or(pair as u32, |places| places[pair]);
        if place != Cells::ABSENT {
            sums.row_mut(value as usize).scaled_add(1.0, &x.row(place as usize));
            counts[[value as usize, 0]] += 1.0;
        }
    }
    Ok(sums / counts)
}
