//! The explanation of a clustering by centres: a row's distance to each.

use ndarray::ArrayView2;

use crate::data::{Text, table};
use crate::models::framework::explanation::{Abridged, Explanation, Row, leading};
use crate::runtime::Result;
use crate::view::figures::figure;

/// The distances to this many centres are worked out on the page.
const CENTERS_WORKED: usize = 3;

/// Its parts are `centers`, a matrix in the model's space, and `distances`.
pub fn steps(
    centers: ArrayView2<f64>,
    names: &[Text],
    row: &Row,
    winner: usize,
) -> Result<Explanation> {
    let squares = (&centers - &row.matrix()).pow2();
    let sums: Vec<f64> = squares.rows().into_iter().map(|row| row.sum()).collect();
    let mut nearness: Vec<f64> = sums.iter().map(|sum| -sum).collect();
    nearness[winner] = f64::INFINITY;

    let mut steps = Explanation::default();
    for cluster in leading(&nearness, CENTERS_WORKED) {
        let parts = squares.row(cluster).to_vec();
        let gaps = table! {
            "input" => names.iter().cloned(),
            "row" => row.cells().to_vec(),
            "centre" => centers.row(cluster).to_vec(),
            "squared_gap" => parts.clone(),
        }?;
        let shown = Abridged::by_size(&gaps, &parts).adding(&["squared_gap"]).with_total("sum");
        steps = steps.step(format!("To the centre of cluster {cluster}"), shown.block());
    }
    let distances = table! {
        "cluster" => 0..sums.len(),
        "sum" => sums.clone(),
        "distance" => sums.iter().map(|sum| sum.sqrt()),
    }?;
    let is_tied = sums.iter().filter(|&&sum| sum == sums[winner]).count() > 1;
    Ok(steps
        .step(
            "Each distance is the root of its sum",
            Abridged::by_rank(&distances, &nearness).block(),
        )
        .paragraph(format!(
            "The nearest centre is that of cluster {winner}, at {}.{}",
            figure(sums[winner].sqrt()),
            if is_tied {
                " Another is as near, and a tie goes to the one that the fit had first."
            } else {
                ""
            }
        ))
        .part("centers", centers.to_owned())
        .part("distances", distances))
}
