//! Lloyd's method at work: the winning run, drawn at a few of its iterations.

use ndarray::{Array2, Axis};

use super::KMeansModel;
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::models::clustering::kmeans::{self, KMeans, Settings, Start};
use crate::kernels::stats::random::Random;
use crate::models::clustering::picture::{ProjectedRows, crosses};
use crate::models::clustering::{Clustering, without_noise};
use crate::runtime::{Call, Result};
use crate::syntax::error;
use crate::view::chart::{Figure, Layer, Mark, Paint, Stroke};
use crate::view::figures::significant;

/// The start, the first iterations and the last.
const MOST_CHARTS: usize = 6;

pub fn draw(model: &Clustering<KMeansModel>, call: &Call) -> Result<Figure> {
    call.refuse(
        &["data", "labels"],
        "does not apply to the steps, which are those of the training rows",
    )?;
    let (Ok(rows), Ok(start)) = (model.rows.get(), model.method.start.get()) else {
        return Err(error!(
            "the steps need the rows and the first centres, and a saved model keeps neither"
        )
        .hint("fit it again; `plot(m, data = rows)` still draws its clusters"));
    };
    let (projected, fit, monitor) =
        (ProjectedRows::new(model, rows, call.monitor())?, &model.method.fit, call.task());
    // The last iteration of a finished run only finds that nothing changes.
    let last = fit.iterations() - usize::from(!model.method.is_capped);
    let (mut charts, mut before) = (Vec::new(), None::<[Vec<f64>; 2]>);
    for iteration in (0..last.min(MOST_CHARTS - 1)).chain([last]) {
        let moment = replayed(&projected, start, iteration, fit, &*monitor)?;
        let labels = without_noise(&moment.predict(projected.x.view(), &*monitor)?);
        let places = projected.place_centers(moment.centers.view(), &*monitor)?;
        let mut chart = projected.chart(&labels).titled(match iteration {
            0 => "Start".to_owned(),
            _ => format!(
                "Iteration {iteration}: inertia {}",
                significant(fit.history[iteration - 1], 4)
            ),
        });
        if let Some([x, y]) = before.replace(places.clone()) {
            let ends = (0..x.len()).map(|at| [x[at], y[at], places[0][at], places[1][at]]);
            let ends = ends.filter(|[x0, y0, x1, y1]| (x0, y0) != (x1, y1)).collect();
            chart =
                chart.with(Layer::new(Mark::Segments { ends, stroke: Stroke::Arrow }, Paint::Ink));
        }
        if !projected.plane.note.is_empty() {
            // The full names of principal axes are too long for a tile.
            (chart.x.label, chart.y.label) = (Some("axis 1".into()), Some("axis 2".into()));
        }
        charts.push(chart.with(crosses(places)));
    }
    let columns = if charts.len() > 4 { 3 } else { 2 };
    Ok(Figure::tiled(charts, columns)
        .titled(format!("k-means, step by step{}", projected.plane.note)))
}

/// The fit with the centres that it had after some iterations, each under its final number.
fn replayed(
    projected: &ProjectedRows,
    start: &Array2<f64>,
    iterations: usize,
    fit: &KMeans,
    monitor: &dyn Monitor,
) -> Result<KMeans> {
    let mut centers = start.clone();
    if iterations > 0 {
        let start = Start::Given(centers);
        let settings =
            Settings { k: fit.sizes.len(), start, restarts: 1, iterations: Some(iterations) };
        let run = kmeans::fit(projected.x.view(), &settings, &mut Random::new(0), monitor)?;
        centers = run.centers.select(Axis(0), &run.precedence);
    }
    let mut moment = fit.clone();
    for (center, &label) in centers.outer_iter().zip(&fit.precedence) {
        moment.centers.row_mut(label).assign(&center);
    }
    Ok(moment)
}
