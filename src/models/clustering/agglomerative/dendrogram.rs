//! The tree of merges, with each fork at its height.

use super::{AgglomerativeModel, LINKAGES};
use crate::data::design::Rows;
use crate::kernels::geometry::dissimilarities::Measure;
use crate::kernels::models::clustering::agglomerative::Agglomerative;
use crate::models::clustering::Clustering;
use crate::models::clustering::picture::by_cluster;
use crate::models::framework::pictures::row_names;
use crate::models::framework::word_for;
use crate::runtime::{Call, Result};
use crate::syntax::{error, plural};
use crate::view::chart::{Axis, Chart, Figure, Layer, Mark, Paint, Scale, Stroke};

/// With more rows than this, the tree is drawn only down to `BRANCHES_DRAWN` branches.
const MOST_ROWS_DRAWN: usize = 200;
const BRANCHES_DRAWN: usize = 20;
const MOST_LEAVES_NAMED: usize = 30;

pub fn draw(model: &Clustering<AgglomerativeModel>, call: &Call) -> Result<Figure> {
    call.refuse(&["data"], "does not apply to a dendrogram, which shows the fit's own merges")?;
    let rows = model.method.fit.labels.len();
    let mut names = row_names(call, rows)?;
    if rows > MOST_ROWS_DRAWN && names.is_some() {
        let error = error!("a dendrogram names up to {MOST_ROWS_DRAWN} rows, and this has {rows}")
            .hint("leave out `labels` to see its main branches, or cluster a sample");
        return Err(call.blame("labels", error));
    }
    // A table of distances has a column for each row.
    if let (Some(Measure::Precomputed), Ok(Rows::Table(table)), ..=MOST_ROWS_DRAWN) =
        (model.method.measure, model.rows.get(), rows)
    {
        names.get_or_insert_with(|| table.names().iter().map(ToString::to_string).collect());
    }
    Ok(chart(&model.method, names).into())
}

/// With names for the rows it lies on its side, where those can be read however many they are.
fn chart(model: &AgglomerativeModel, names: Option<Vec<String>>) -> Chart {
    let fit = &model.fit;
    let (rows, clusters) = (fit.labels.len(), fit.sizes.len());
    let count = if rows <= MOST_ROWS_DRAWN { rows } else { BRANCHES_DRAWN };
    let first_drawn = rows - count;
    let leaves = leaves(fit, first_drawn);

    // Where each node's stem stands, and how high it starts.
    let mut feet = vec![[0.0; 2]; rows + fit.merges.len()];
    leaves.iter().zip(0..).for_each(|(&node, place)| feet[node] = [f64::from(place), 0.0]);
    let labels = node_labels(fit);
    let (mut ends, mut codes) = (Vec::new(), Vec::new());
    for (index, merge) in fit.merges.iter().enumerate().skip(first_drawn) {
        let ([left, left_foot], [right, right_foot]) = (feet[merge.nodes[0]], feet[merge.nodes[1]]);
        let top = merge.height;
        ends.extend([
            [left, left_foot, left, top],
            [right, right_foot, right, top],
            [left, top, right, top],
        ]);
        let nodes = [merge.nodes[0], merge.nodes[1], rows + index];
        codes.extend(nodes.map(|node| labels[node]));
        feet[rows + index] = [left.midpoint(right), top];
    }

    let heights = Axis::linear(format!("height ({} linkage)", word_for(&LINKAGES, &model.linkage)));
    let (chart, guide): (_, fn(f64) -> Mark) = if let Some(names) = names {
        ends.iter_mut().for_each(|ends| *ends = [ends[1], ends[0], ends[3], ends[2]]);
        let names = Scale::Categories(leaves.iter().map(|&row| names[row].clone()).collect());
        (
            Chart::new(heights, Axis::new("", names).between(count as f64 - 0.5, -0.5)),
            Mark::Vertical,
        )
    } else {
        (Chart::new(leaf_axis(fit, &leaves), heights), Mark::Horizontal)
    };
    let forks = Layer::new(
        Mark::Segments { ends, stroke: Stroke::Solid },
        by_cluster(codes.into_iter(), clusters),
    );
    let mut chart = chart
        .titled(format!("Dendrogram of {}", plural(rows, "row")))
        .with(forks.labelled("cluster"));
    let cut = model.height.filter(|_| clusters > 1).or_else(|| cut_height(fit));
    chart
        .layers
        .extend(cut.map(|height| Layer::new(guide(height), Paint::Ink).labelled("the cut")));
    chart
}

/// From left to right, the nodes that are left when the merges from `first_drawn` on are undone.
fn leaves(fit: &Agglomerative, first_drawn: usize) -> Vec<usize> {
    let rows = fit.labels.len();
    let (mut leaves, mut pending) = (Vec::new(), vec![rows + fit.merges.len() - 1]);
    while let Some(node) = pending.pop() {
        match node >= rows + first_drawn {
            true => pending.extend(fit.merges[node - rows].nodes.iter().rev()),
            false => leaves.push(node),
        }
    }
    leaves
}

/// Each node's cluster; those above the cut have none.
fn node_labels(fit: &Agglomerative) -> Vec<Option<usize>> {
    let mut labels: Vec<Option<usize>> = fit.labels.iter().copied().map(Some).collect();
    for (index, merge) in fit.merges.iter().enumerate() {
        labels.push(labels[merge.nodes[0]].filter(|_| index < fit.merges_below_cut()));
    }
    labels
}

fn leaf_axis(fit: &Agglomerative, leaves: &[usize]) -> Axis {
    let named = |name: &dyn Fn(usize) -> usize| {
        Scale::Categories(leaves.iter().map(|&node| name(node).to_string()).collect())
    };
    match leaves.len() {
        count if count < fit.labels.len() => {
            Axis::new("rows in each branch", named(&|node| fit.size_of(node)))
        }
        ..=MOST_LEAVES_NAMED => Axis::new("row", named(&|node| node)),
        _ => Axis::new("rows", Scale::Hidden),
    }
}

/// Halfway between the last merge that counts and the first that does not.
fn cut_height(fit: &Agglomerative) -> Option<f64> {
    let (below, above) = fit.merges.split_at(fit.merges_below_cut());
    Some(above.first()?.height.midpoint(below.last().map_or(0.0, |merge| merge.height)))
}
