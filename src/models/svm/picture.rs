//! A support vector classifier's regions, with its margins and the rows that it rests on.

use std::collections::HashSet;

use ndarray::ArrayView1;

use super::{SupportVectors, worded};
use crate::models::framework::pictures::{Mesh, Shown};
use crate::models::framework::supervised::Supervised;
use crate::runtime::{Call, Result};
use crate::view::chart::{Chart, Layer, Mark, Marker, Paint, Stroke};

/// More rings than this are grey, so that they do not drown the boundary.
const MOST_DARK_RINGS: usize = 25;

pub fn regions(model: &Supervised<SupportVectors>, call: &Call) -> Result<Chart> {
    let (shown, fit) = (model.shown(call)?, &model.estimator.fit);
    let mesh = Mesh::new(&shown, call.monitor())?;
    let mut chart = model.regions_on(&mesh, call)?;
    if fit.classes == 2 {
        let decisions = mesh.heights(|x| {
            let decisions = fit.decisions(x, &*call.task()).map_err(|error| worded(error, &[]))?;
            Ok(decisions.column(0).to_vec())
        })?;
        let line = |levels: &[f64], stroke, label| {
            Some(Layer::new(mesh.contours(&decisions, levels, stroke)?, Paint::Ink).labelled(label))
        };
        chart.layers.extend(line(&[0.0], Stroke::Solid, "boundary"));
        chart.layers.extend(line(&[-1.0, 1.0], Stroke::Dashed, "margin"));
    }
    chart.layers.extend(rings(&model.estimator, &shown, &mesh));
    Ok(chart)
}

/// Support vectors are known by their cells, since `data` may bring the rows in any order.
fn rings(model: &SupportVectors, shown: &Shown, mesh: &Mesh) -> Option<Layer> {
    let bits = |row: ArrayView1<f64>| row.iter().map(|cell| cell.to_bits()).collect::<Vec<u64>>();
    let vectors: HashSet<Vec<u64>> = model.fit.vectors.outer_iter().map(bits).collect();
    let rows: Vec<usize> =
        (0..shown.x.nrows()).filter(|&row| vectors.contains(&bits(shown.x.row(row)))).collect();
    let [x, y] = mesh.places.each_ref().map(|places| rows.iter().map(|&row| places[row]).collect());
    let paint = if rows.len() > MOST_DARK_RINGS { Paint::Muted } else { Paint::Ink };
    let rings = Layer::new(Mark::Points { x, y, marker: Marker::Ring }, paint);
    (!rows.is_empty()).then(|| rings.labelled("support vector"))
}
