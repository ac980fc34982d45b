//! Linear discriminant analysis, drawn on its own axes.

use super::Linear;
use crate::kernels::stats::descriptive::extent;
use crate::models::framework::pictures::{Mesh, Plane, Shown};
use crate::models::framework::supervised::Supervised;
use crate::runtime::{Call, Result};
use crate::view::chart::{Axis, Chart, Layer, Mark, Marker, Paint, Scale};
use crate::view::figures::percent;

/// Of the histogram along a single axis.
const BINS: usize = 20;

pub fn regions(model: &Supervised<Linear>, call: &Call) -> Result<Chart> {
    let shown = model.shown(call)?;
    let mesh = match plane(&model.estimator).filter(|_| model.schema.encoder.inputs().len() > 2) {
        Some(plane) => Mesh::over(plane, &shown, call.monitor())?,
        None => Mesh::new(&shown, call.monitor())?,
    };
    model.regions_on(&mesh, call)
}

pub fn projection(model: &Supervised<Linear>, call: &Call) -> Result<Chart> {
    let (shown, fit) = (model.shown(call)?, &model.estimator.fit);
    let Some(plane) = plane(&model.estimator) else {
        let places = fit.axes.apply(shown.x.view(), call.monitor())?;
        return Ok(frequencies(&shown, &places.column(0).to_vec()));
    };
    let [x, y] = plane.place(fit.means.view(), call.monitor())?;
    let means = Layer::new(Mark::Points { x, y, marker: Marker::Cross }, Paint::Ink);
    let [across, up] = plane.axes.clone();
    Ok(Chart::new(across, up)
        .titled("The rows on the two leading discriminant axes")
        .with(shown.points(plane.place(shown.x.view(), call.monitor())?))
        .with(means.labelled("class mean")))
}

/// The first two axes, if there are two.
fn plane(Linear { fit, .. }: &Linear) -> Option<Plane> {
    (fit.explained.len() >= 2).then(|| {
        let onto = fit.axes.leading(2);
        let back = ndarray::stack![ndarray::Axis(0), fit.pattern(0), fit.pattern(1)];
        let label = |axis: usize| {
            format!("ld{} ({} of the separation)", axis + 1, percent(fit.explained[axis]))
        };
        Plane::leading([0, 1].map(label), onto, back)
    })
}

fn frequencies(shown: &Shown, places: &[f64]) -> Chart {
    let (low, high) = extent(places);
    let width = if high > low { (high - low) / BINS as f64 } else { 1.0 };
    let names = shown.target.class_names();
    let mut counts = vec![[0.0; BINS]; names.len()];
    for (class, place) in shown.classes().into_iter().zip(places) {
        if let Some(counts) = counts.get_mut(class as usize) {
            counts[(((place - low) / width) as usize).min(BINS - 1)] += 1.0;
        }
    }
    // An empty bin at each end brings the curves down to 0.
    let middles: Vec<f64> = (0..BINS + 2).map(|bin| low + width * (bin as f64 - 0.5)).collect();
    let chart = Chart::new(Axis::linear("ld1"), Axis::new("rows", Scale::Whole))
        .titled("The rows along the discriminant axis");
    names.iter().zip(counts).enumerate().fold(chart, |chart, (class, (name, counts))| {
        let upper = [&[0.0][..], &counts, &[0.0]].concat();
        let area =
            Mark::Band { x: middles.clone(), lower: vec![0.0; BINS + 2], upper: upper.clone() };
        let outline = Layer::line(middles.clone(), upper).painted(Paint::Series(class));
        chart.with(Layer::new(area, Paint::Series(class))).with(outline.labelled(name.as_str()))
    })
}
