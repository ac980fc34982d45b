//! Rows by cluster, on two inputs or on the two leading axes of more.

use std::ops::Range;

use ndarray::{Array2, ArrayView2};

use super::{Clustering, Labels, Method};
use crate::data::design::Rows;
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::stats::descriptive::extent;
use crate::models::framework::pictures::{Plane, complete_only, row_names};
use crate::models::framework::wording;
use crate::runtime::{Call, Result};
use crate::syntax::{error, plural};
use crate::view::chart::{Axis, Chart, Figure, Layer, Mark, Marker, Paint, Scale};

/// Distances look true only at equal units. With the rows' height over their width outside this
/// range, those would leave most of the chart empty.
const FILLING_SHAPES: Range<f64> = 0.3..1.3;

/// Rows in the model's space, and where they fall on a chart.
pub struct ProjectedRows {
    pub x: Array2<f64>,
    pub plane: Plane,
    places: [Vec<f64>; 2],
    /// Where some rows are incomplete, each row's place in `x`.
    kept: Option<Vec<u32>>,
    clusters: usize,
    has_equal_units: bool,
}

pub fn clusters<M: Method>(model: &Clustering<M>, call: &Call) -> Result<Figure> {
    let given = call.optional("data", Call::get::<Rows>)?;
    let rows =
        given.as_ref().or(model.rows.get().ok()).ok_or_else(|| wording::no_rows_to_draw("rows"))?;
    let projected = call.about("data", ProjectedRows::new(model, rows, call.monitor()))?;
    let labels = match given {
        Some(_) => call.about("data", model.method.assign(projected.x.view(), &*call.task()))?,
        None => model.method.labels(),
    };
    let mut chart =
        projected.chart(&labels).titled(format!("{}{}", M::TITLE, projected.plane.note));
    if let Some(centers) = model.method.centers() {
        chart = chart
            .with(crosses(projected.place_centers(centers, call.monitor())?).labelled("centre"));
    }
    if let Some(names) = row_names(call, rows.len())? {
        let (x, y) = (0..labels.len()).map(|row| projected.place(row, &labels)).unzip();
        let texts = complete_only(names, projected.kept.as_deref());
        chart.layers.push(Layer::new(Mark::Labels { x, y, texts }, Paint::Muted));
    }
    if let incomplete @ 1.. = rows.len() - labels.len() {
        chart =
            chart.noted(format!("Not drawn: {} with a missing value.", plural(incomplete, "row")));
    }
    Ok(chart.into())
}

pub fn crosses([x, y]: [Vec<f64>; 2]) -> Layer {
    Layer::new(Mark::Points { x, y, marker: Marker::Cross }, Paint::Ink)
}

/// The colours of clusters numbered from 0. A row without one is muted.
pub fn by_cluster(labels: impl Iterator<Item = Option<usize>>, clusters: usize) -> Paint {
    Paint::Groups {
        codes: labels.map(|label| label.map_or(u32::MAX, |label| label as u32)).collect(),
        names: (0..clusters).map(|label| label.to_string()).collect(),
    }
}

impl ProjectedRows {
    /// Of the complete rows.
    pub fn new<M: Method>(
        model: &Clustering<M>,
        rows: &Rows,
        monitor: &dyn Monitor,
    ) -> Result<ProjectedRows> {
        let Clustering { encoder, method, .. } = model;
        let encoded = encoder.encode(rows, monitor)?;
        let (x, kept) = (encoded.x.into_owned(), encoded.places);
        if x.is_empty() {
            return Err(error!("there is no complete row to draw"));
        }
        let plane =
            Plane::through(x.view(), &encoder.names(), encoder.scaling.as_ref(), false, monitor)?;
        let places = plane.place(x.view(), monitor)?;
        let [width, height] =
            places.each_ref().map(|places| extent(places)).map(|(low, high)| high - low);
        let shows_distances = encoder.scaling.is_none() || !plane.note.is_empty();
        let has_equal_units = shows_distances && FILLING_SHAPES.contains(&(height / width));
        Ok(ProjectedRows {
            x,
            plane,
            places,
            kept,
            clusters: method.sizes().len(),
            has_equal_units,
        })
    }

    /// One input leaves the height free, so each cluster gets a lane.
    fn has_lanes(&self) -> bool {
        self.x.ncols() == 1
    }

    fn place(&self, row: usize, labels: &Labels) -> (f64, f64) {
        let lane = labels[row].unwrap_or(self.clusters) as f64;
        (self.places[0][row], if self.has_lanes() { lane } else { self.places[1][row] })
    }

    /// `labels` has one for each row.
    pub fn chart(&self, labels: &Labels) -> Chart {
        let [x, mut y] = self.plane.axes.clone();
        let has_noise = labels.contains(&None);
        if self.has_lanes() {
            let names = (0..self.clusters).map(|label| label.to_string());
            y = Axis::new(
                "cluster",
                Scale::Categories(names.chain(has_noise.then(|| "noise".into())).collect()),
            );
        }
        let points = |is_noise: bool| {
            let rows = (0..labels.len()).filter(|&row| labels[row].is_none() == is_noise);
            let (x, y) = rows.map(|row| self.place(row, labels)).unzip();
            Layer::points(x, y)
        };
        let paint = by_cluster(labels.iter().copied().filter(Option::is_some), self.clusters);
        let members = (self.clusters > 0).then(|| points(false).painted(paint).labelled("cluster"));
        let noise = has_noise.then(|| points(true).painted(Paint::Muted).labelled("noise"));
        let layers = members.into_iter().chain(noise).collect();
        Chart { layers, has_equal_units: self.has_equal_units, ..Chart::new(x, y) }
    }

    /// `centers` has a row for each cluster, in order.
    pub fn place_centers(
        &self,
        centers: ArrayView2<f64>,
        monitor: &dyn Monitor,
    ) -> Result<[Vec<f64>; 2]> {
        let [x, y] = self.plane.place(centers, monitor)?;
        Ok([
            x,
            if self.has_lanes() { (0..self.clusters).map(|lane| lane as f64).collect() } else { y },
        ])
    }
}
