//! Why a row is in a DBSCAN cluster, or is noise: its neighbours, and the nearest core row.

use ndarray::{ArrayView1, ArrayView2};

use super::{DbscanModel, KINDS};
use crate::data::{Table, Text, table};
use crate::kernels::models::clustering::dbscan::Kind;
use crate::models::clustering::{Clustering, label_number};
use crate::models::framework::explanation::{Abridged, Explanation, Row};
use crate::runtime::{Call, Result, Value};
use crate::syntax::plural;
use crate::view::figures::faithful;

/// A training row's position, and its distance from the row that is explained.
type Neighbor = (usize, f64);

pub fn explain(model: &Clustering<DbscanModel>, call: &Call) -> Result<Value> {
    model.explain_row(call, |row, label| {
        let (method, fit) = (&model.method, &model.method.fit);
        let core_rows = (0..fit.kinds.len()).filter(|&at| fit.kinds[at] == Kind::Core);
        let cores: Vec<Neighbor> = core_rows.zip(method.distances(fit.cores.view(), row)).collect();
        let nearest = cores.iter().copied().min_by(|a, b| a.1.total_cmp(&b.1));
        let training = model.rows.get().ok().map(|rows| model.encoder.encode(rows, call.monitor()));
        let training = training.transpose()?;
        let mut within = match &training {
            Some(encoded) => {
                method.distances(encoded.x.view(), row).into_iter().enumerate().collect()
            }
            None => cores,
        };
        within.retain(|&(_, distance)| distance <= fit.eps);
        within.sort_by(|a, b| a.1.total_cmp(&b.1));

        let neighbours = method.table(&within)?;
        let eps = faithful(fit.eps, |shown| {
            let mut compared = within.last().into_iter().chain(&nearest);
            compared.all(|&(_, distance)| (distance <= shown) == (distance <= fit.eps))
        });
        let mut steps = Explanation::default().paragraph(method.neighbor_sentence(
            &eps,
            &within,
            training.is_some(),
        ));
        if !within.is_empty() {
            steps =
                steps.step("The neighbours, nearest first", Abridged::head(&neighbours).block());
        }
        Ok(steps
            .paragraph(verdict(&eps, nearest, label))
            .part("eps", fit.eps)
            .part("neighbors", neighbours)
            .part("nearest_core", method.table(nearest.as_slice())?))
    })
}

impl DbscanModel {
    /// A distance that is `eps` but for rounding is given as `eps`.
    fn distances(&self, x: ArrayView2<f64>, row: &Row) -> Vec<f64> {
        let edge = self.fit.eps..=self.fit.radius();
        let distance = |other: ArrayView1<f64>| {
            let squares = other.iter().zip(row.cells()).map(|(a, b)| (a - b).powi(2));
            let distance = squares.sum::<f64>().sqrt();
            if edge.contains(&distance) { self.fit.eps } else { distance }
        };
        x.outer_iter().map(distance).collect()
    }

    fn table(&self, neighbours: &[Neighbor]) -> Result<Table> {
        let rows = || neighbours.iter().map(|&(row, _)| row);
        table! {
            "row" => rows(),
            "distance" => neighbours.iter().map(|&(_, distance)| distance),
            "kind" => rows().map(|row| Text::from(KINDS[self.fit.kinds[row] as usize])),
            "cluster" => rows().map(|row| label_number(self.fit.labels[row])),
        }
    }

    fn neighbor_sentence(&self, eps: &str, within: &[Neighbor], has_all_rows: bool) -> String {
        let least = self.min_points;
        if !has_all_rows {
            let cores = plural(within.len(), "core row");
            return format!(
                "Within eps = {eps} it has {cores}. A saved model keeps no other rows."
            );
        }
        let rows = plural(within.len(), "training row");
        match within.first() {
            Some(&(row, 0.0)) => format!(
                "Within eps = {eps} it has {rows}, counting itself, row {row}. A core row needs \
                 {least}, and this one is {}.",
                ["a core row", "a border row", "noise"][self.fit.kinds[row] as usize]
            ),
            _ => format!(
                "Within eps = {eps} it has {rows}. A new row changes no cluster, so only the core \
                 rows among them matter."
            ),
        }
    }
}

/// `eps` is as the page shows it.
fn verdict(eps: &str, nearest: Option<Neighbor>, label: Option<usize>) -> String {
    let Some((row, distance)) = nearest else {
        return "The model has no core rows, so every row is noise.".to_owned();
    };
    let outcome = match label {
        Some(label) => format!("within eps, so the row joins its cluster, {label}"),
        None => "beyond eps, so the row is noise".to_owned(),
    };
    let distance = faithful(distance, |shown| {
        eps.parse().is_ok_and(|eps: f64| (shown <= eps) == label.is_some())
    });
    format!("The nearest core row is row {row}, at {distance}. That is {outcome}.")
}
