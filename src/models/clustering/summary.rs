//! The summary of any clustering, which stays about a page long.

use ndarray::{ArrayView2, Axis};

use super::{Clustering, Method, label_cells, without_noise};
use crate::data::{Table, table};
use crate::kernels::geometry::dissimilarities::Measure;
use crate::models::framework::explanation::leading;
use crate::runtime::Result;
use crate::syntax::plural;
use crate::view::Document;

const MOST_CLUSTERS: usize = 20;
const MOST_INPUTS: usize = 16;

pub fn of<M: Method>(model: &Clustering<M>) -> Result<Document> {
    let Clustering { encoder, method, .. } = model;
    let (rows, sizes) = (method.labels().len(), method.sizes());
    let basis = match method.measure() {
        Measure::Precomputed => ", from the distances between them.".to_owned(),
        Measure::By(_) => {
            format!(" with {}. {}", plural(encoder.columns.len(), "input"), encoder.preparation())
        }
    };
    let mut page = Document::titled(M::TITLE)
        .paragraph(format!(
            "Found {} among {}{basis}",
            plural(sizes.len(), "cluster"),
            plural(rows, "row")
        ))
        .pairs(method.facts());
    let shown = leading(&Vec::from_iter(sizes.iter().map(|&size| size as f64)), MOST_CLUSTERS);
    if !shown.is_empty() {
        let table = table! {
            "cluster" => shown.iter().copied(),
            "rows" => shown.iter().map(|&cluster| sizes[cluster]),
            "share" => shown.iter().map(|&cluster| sizes[cluster] as f64 / rows as f64),
        }?;
        page = page.table("Sizes", &table).paragraph(match shown.len() < sizes.len() {
            true => format!("Those are the {MOST_CLUSTERS} largest. The field `sizes` has all."),
            false => String::new(),
        });
    }
    if let Some(centers) = method.centers() {
        page = page.then(center_table(model, centers, &shown)?);
    }
    Ok(page.then(method.details()?))
}

fn center_table<M: Method>(
    model: &Clustering<M>,
    centers: ArrayView2<f64>,
    clusters: &[usize],
) -> Result<Document> {
    let centers = centers.select(Axis(0), clusters);
    let inputs = leading(&centers.var_axis(Axis(0), 0.0).to_vec(), MOST_INPUTS);
    let table = Table::labelled(
        "cluster",
        label_cells(without_noise(clusters)),
        inputs.iter().map(|&input| model.encoder.columns[input].name.clone()).collect::<Vec<_>>(),
        model.in_data_units(centers.view()).select(Axis(1), &inputs).view(),
    )?;
    let page = Document::default().table("Centres, in the data's units", &table);
    Ok(page.paragraph(match inputs.len() < centers.ncols() {
        true => format!(
            "Those are the {MOST_INPUTS} inputs in which the centres differ most. The field \
             `centers` has all."
        ),
        false => String::new(),
    }))
}
