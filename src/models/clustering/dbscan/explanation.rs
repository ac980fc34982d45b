//! Why a row is in a DBSCAN cluster, or is noise: its neighbours, and the nearest core row.

use ndarray::ArrayView2;

use super::{Density, KINDS};
use crate::data::{Table, Text, table};
use crate::kernels::models::clustering::dbscan::Kind;
use crate::models::clustering::{Clustering, label_number};
use crate::models::framework::explanation::{Abridged, Explanation, Row};
use crate::runtime::{Call, Result, Value};
use crate::syntax::plural;
use crate::view::figures::figure;

/// A training row's position, and its distance from the row that is explained.
type Neighbour = (usize, f64);

pub fn explain(model: &Clustering<Density>, call: &Call) -> Result<Value> {
    model.explain_row(call, |row, label| {
        let (density, fit) = (&model.method, &model.method.fit);
        let core_rows = (0..fit.kinds.len()).filter(|&at| fit.kinds[at] == Kind::Core);
        let cores: Vec<Neighbour> = core_rows.zip(distances(fit.cores.view(), row)).collect();
        let nearest = cores.iter().copied().min_by(|a, b| a.1.total_cmp(&b.1));
        let training = model.rows.get().ok().map(|rows| model.encoder.encode(rows, call.monitor()));
        let training = training.transpose()?;
        let mut within = match &training {
            Some(encoded) => distances(encoded.x.view(), row).enumerate().collect(),
            None => cores,
        };
        within.retain(|&(_, distance)| distance <= fit.eps);
        within.sort_by(|a, b| a.1.total_cmp(&b.1));

        let neighbours = density.table(&within)?;
        let mut steps =
            Explanation::default().paragraph(density.census(&within, training.is_some()));
        if !within.is_empty() {
            steps =
                steps.step("The neighbours, nearest first", Abridged::head(&neighbours).block());
        }
        Ok(steps
            .paragraph(density.verdict(nearest, label))
            .part("eps", fit.eps)
            .part("neighbors", neighbours)
            .part("nearest_core", density.table(nearest.as_slice())?))
    })
}

fn distances(x: ArrayView2<f64>, row: &Row) -> impl Iterator<Item = f64> {
    let distance = |other: ndarray::ArrayView1<f64>| {
        other.iter().zip(row.cells()).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
    };
    x.outer_iter().map(distance).collect::<Vec<f64>>().into_iter()
}

impl Density {
    fn table(&self, neighbours: &[Neighbour]) -> Result<Table> {
        let rows = || neighbours.iter().map(|&(row, _)| row);
        table! {
            "row" => rows(),
            "distance" => neighbours.iter().map(|&(_, distance)| distance),
            "kind" => rows().map(|row| Text::from(KINDS[self.fit.kinds[row] as usize])),
            "cluster" => rows().map(|row| label_number(self.fit.labels[row])),
        }
    }

    fn census(&self, within: &[Neighbour], has_all_rows: bool) -> String {
        let (eps, least) = (figure(self.fit.eps), self.min_points);
        if !has_all_rows {
            let cores = plural(within.len(), "core row");
            return format!(
                "Within eps = {eps} it has {cores}. A saved model keeps no other rows."
            );
        }
        let rows = plural(within.len(), "training row");
        match within.first() {
            Some(&(row, 0.0)) => format!(
                "Within eps = {eps} it has {rows}, counting itself, row {row}. A core row needs {least}, and this one is {}.",
                ["a core row", "a border row", "noise"][self.fit.kinds[row] as usize]
            ),
            _ => format!(
                "Within eps = {eps} it has {rows}. A new row changes no cluster, so only the core rows among them matter."
            ),
        }
    }

    fn verdict(&self, nearest: Option<Neighbour>, label: Option<usize>) -> String {
        let Some((row, distance)) = nearest else {
            return "The model has no core rows, so every row is noise.".to_owned();
        };
        let outcome = match label {
            Some(label) => format!("within eps, so the row joins its cluster, {label}"),
            None => "beyond eps, so the row is noise".to_owned(),
        };
        format!("The nearest core row is row {row}, at {}. That is {outcome}.", figure(distance))
    }
}
