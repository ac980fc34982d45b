//! What a least-squares fit says of its own rows: the fields of their influence, and four charts.

use ndarray::Array1;

use super::{Regression, TrainingRows};
use crate::kernels::exec::interrupt::Stoppable;
use crate::kernels::models::regress::{Inference, Influence};
use crate::kernels::stats::descriptive::extent;
use crate::kernels::stats::distributions::Distribution;
use crate::kernels::stats::quantile_plot::QuantilePlot;
use crate::kernels::stats::smoothing::trend;
use crate::models::framework::evaluation::Known;
use crate::models::framework::explanation::leading;
use crate::models::framework::supervised::{Estimator, Schema, Supervised};
use crate::runtime::{Call, Fields, Result};
use crate::syntax::{Diagnostic, error, plural};
use crate::view::chart::{Axis, Chart, Figure, Layer, Mark, Paint, Stroke};

/// The most extreme rows of each chart get their numbers.
const LABELLED: usize = 3;
/// The Cook's distances that are drawn as curves, with so many points each.
const COOKS_LEVELS: [f64; 2] = [0.5, 1.0];
const CURVE_POINTS: usize = 100;

/// They are worked out when they are read, from the rows that the model keeps but does not save.
pub fn fields<'m>(model: &'m Regression, fit: &'m Inference, schema: &'m Schema) -> Fields<'m> {
    let influence = move || -> Result<Influence> {
        let (Ok(rows), Ok(kept)) = (model.rows.get(), schema.kept.get()) else {
            return Err(error!(
                "this would reveal the training rows, so it was not saved with the model"
            )
            .hint("fit it again to the data, or use `plot(m, \"diagnostics\", data = rows)`"));
        };
        let known = Known::of(kept, &schema.encoder, &schema.target)?;
        let known = known.ok_or_else(|| error!("this model did not keep its rows"))?;
        let encoded = schema.encoder.encode(&known.rows, &Stoppable)?;
        let x = model.inputs(encoded.x.view());
        Ok(fit.influence(x, &rows.residuals, rows.weights.as_deref(), &Stoppable)?)
    };
    Fields::default()
        .try_with("leverage", move || Ok(influence()?.leverage))
        .try_with("studentized", move || Ok(influence()?.studentized))
        .try_with("cooks", move || Ok(influence()?.cooks))
        .with_some("durbin_watson", &fit.durbin_watson)
}

pub fn draw(model: &Supervised<Regression>, call: &Call) -> Result<Figure> {
    let Supervised { schema, estimator } = model;
    let Some(fit) = estimator.inference() else {
        let error = error!("diagnostics need a plain least-squares fit");
        return Err(call.blame("kind", error.hint("`plot(m, \"residuals\")` draws any fit's")));
    };
    if fit.sigma.is_nan() || fit.sigma == 0.0 {
        return Err(error!("this fit passes through every row, so it has no errors to diagnose"));
    }
    let (shown, monitor) = (model.shown(call)?, call.monitor());
    let weights =
        estimator.rows.get().ok().and_then(|TrainingRows { weights, .. }| weights.as_deref());
    if estimator.is_weighted && weights.is_none() {
        return Err(error!(
            "diagnostics need the rows' weights, and a saved model does not keep them"
        )
        .hint("fit it again to the data"));
    }
    if shown.x.nrows() != schema.rows {
        return Err(call.blame("data", not_training_rows(schema)));
    }
    let fitted = estimator.predict(shown.x.view(), monitor)?.numbers().to_vec();
    let actual = shown.amounts().into_iter().map(|actual| schema.target.transformed(actual));
    let residuals = Vec::from_iter(actual.zip(&fitted).map(|(actual, fitted)| actual - fitted));
    let influence =
        fit.influence(estimator.inputs(shown.x.view()), &residuals, weights, monitor)?;

    let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
    let counted = (0..schema.rows).filter(|&row| weight(row) > 0.0);
    let rows =
        Rows(counted.clone().filter(|&row| influence.standardized[row].is_finite()).collect());
    if rows.0.is_empty() {
        return Err(call.blame("data", not_training_rows(schema)));
    }
    let (fitted, standardized) = (rows.pick(&fitted), rows.pick(&influence.standardized));
    let sizes = Vec::from_iter(standardized.iter().map(|residual| residual.abs()));
    let across = || Axis::linear(format!("fitted {}", schema.target.label()));
    let scaled = rows.0.iter().map(|&row| residuals[row] * weight(row).sqrt()).collect();
    let label = if weights.is_some() { "weighted residual" } else { "residual" };
    let bends = Chart::new(across(), Axis::linear(label))
        .titled("Residuals against fitted")
        .with(Layer::new(Mark::Horizontal(0.0), Paint::Muted));
    let roots = sizes.iter().map(|size| size.sqrt()).collect();
    let spread =
        Chart::new(across(), Axis::linear("√|standardised residual|")).titled("Scale and location");
    let mut charts = vec![
        rows.with_trend(bends, [fitted.clone(), scaled], &sizes),
        rows.quantile_chart(standardized.clone(), &sizes),
        rows.with_trend(spread, [fitted, roots], &sizes),
        rows.leverage_chart(&influence, standardized, fit.standard_errors.len()),
    ];
    if let hidden @ 1.. = counted.count() - rows.0.len() {
        charts[3].notes.push(format!("Not drawn: {} with leverage 1.", plural(hidden, "row")));
    }
    Ok(Figure::tiled(charts, 2).titled(format!("{}: diagnostics", model.caption())))
}

fn not_training_rows(schema: &Schema) -> Diagnostic {
    error!("diagnostics are of the {} that the model was fitted on", plural(schema.rows, "row"))
        .hint("for other data, use `plot(m, \"residuals\")`")
}

/// The positions of the rows that are drawn.
struct Rows(Vec<usize>);

impl Rows {
    fn pick(&self, all: &[f64]) -> Vec<f64> {
        self.0.iter().map(|&row| all[row]).collect()
    }

    /// Those of the highest `ranks` are labelled.
    fn with_points(&self, chart: Chart, [x, y]: [Vec<f64>; 2], ranks: &[f64]) -> Chart {
        let extreme = Rows(leading(ranks, LABELLED));
        let texts = extreme.0.iter().map(|&at| self.0[at].to_string()).collect();
        let labels = Mark::Labels { x: extreme.pick(&x), y: extreme.pick(&y), texts };
        chart.with(Layer::points(x, y)).with(Layer::new(labels, Paint::Ink))
    }

    fn with_trend(&self, chart: Chart, [x, y]: [Vec<f64>; 2], ranks: &[f64]) -> Chart {
        let line = trend::smooth(&x, &y).map(|trend| Layer::line(trend.x, trend.y));
        line.into_iter().fold(self.with_points(chart, [x, y], ranks), Chart::with)
    }

    /// Against the normal distribution, with the line through the quartiles.
    fn quantile_chart(&self, residuals: Vec<f64>, ranks: &[f64]) -> Chart {
        let QuantilePlot { expected: ranked, guide: [x, y] } =
            QuantilePlot::of(&mut residuals.clone(), &Distribution::STANDARD_NORMAL);
        let mut order = Vec::from_iter(0..residuals.len());
        order.sort_by(|&a, &b| residuals[a].total_cmp(&residuals[b]));
        let mut expected = vec![0.0; residuals.len()];
        order.into_iter().zip(ranked).for_each(|(row, quantile)| expected[row] = quantile);
        let chart =
            Chart::new(Axis::linear("normal quantile"), Axis::linear("standardised residual"))
                .titled("Normal Q-Q")
                .with(Layer::new(Mark::Line { x, y, stroke: Stroke::Solid }, Paint::Muted));
        self.with_points(chart, [expected, residuals], ranks)
    }

    /// Cook's curves are drawn as far as they come among the rows.
    fn leverage_chart(&self, influence: &Influence, residuals: Vec<f64>, terms: usize) -> Chart {
        let leverage = self.pick(&influence.leverage);
        let (farthest, (low, high)) = (extent(&leverage).1, extent(&residuals));
        let mut chart = Chart::new(Axis::linear("leverage"), Axis::linear("standardised residual"))
            .titled("Residuals against leverage")
            .noted("Dashed curves are Cook's distances of 0.5 and 1. Numbers are rows, from 0.")
            .with(Layer::new(Mark::Horizontal(0.0), Paint::Muted));
        let reach = 1.1 * high.max(-low);
        for level in COOKS_LEVELS.map(|level| level * terms as f64) {
            let (first, last) = (level / (level + reach * reach), (1.05 * farthest).min(1.0));
            for side in [-1.0, 1.0].into_iter().filter(|_| first < last) {
                let x = Array1::linspace(first, last, CURVE_POINTS).to_vec();
                let y = x.iter().map(|h| side * (level * (1.0 - h) / h).sqrt()).collect();
                chart = chart
                    .with(Layer::new(Mark::Line { x, y, stroke: Stroke::Dashed }, Paint::Muted));
            }
        }
        self.with_points(chart, [leverage, residuals], &self.pick(&influence.cooks))
    }
}
