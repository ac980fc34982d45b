//! How a training row came to its cluster: the merges that it took part in.

use super::{AgglomerativeModel, LINKAGES, measure};
use crate::data::{Table, Text, table};
use crate::kernels::models::clustering::agglomerative::Linkage;
use crate::models::clustering::Clustering;
use crate::models::framework::explanation::{Abridged, Explanation, Row};
use crate::models::framework::word_for;
use crate::runtime::{Call, Result, Value};
use crate::syntax::{error, plural};
use crate::view::figures::figure;

/// A merge's place among all merges, and the node that the row's group met in it.
type PathStep = (usize, usize);

pub fn explain(model: &Clustering<AgglomerativeModel>, call: &Call) -> Result<Value> {
    let (method, position) = (&model.method, call.about("row", position(model, call))?);
    let (path, label) = (method.path(position), method.fit.labels[position]);
    let (made, undone) =
        path.split_at(path.partition_point(|&(merge, _)| merge < method.fit.merges_below_cut()));
    let title = format!("Agglomerative clustering: the merges of row {position}");
    let mut steps =
        Explanation::titled(title).paragraph(method.principle(model.encoder.scaling.is_some()));
    let merges = method.table(made)?;
    if !made.is_empty() {
        let order: Vec<f64> = (0..made.len()).map(|step| step as f64).collect();
        steps = steps.step("Its merges, lowest first", Abridged::by_rank(&merges, &order).block());
    }
    let steps = steps
        .paragraph(method.ending(undone.first(), label))
        .part("row", position)
        .part("merges", merges);
    Ok(steps.answer("Cluster", label.to_string()).into_value(label))
}

/// A bare number is a position. Any other row must be among the training rows.
fn position(model: &Clustering<AgglomerativeModel>, call: &Call) -> Result<usize> {
    const BY_POSITION: &str = "give a training row's position, as in `explain(m, 0)`";
    let count = model.method.fit.labels.len();
    if let Value::Number(_) = call.value("row") {
        let position = call.get::<usize>("row").ok().filter(|&position| position < count);
        return position
            .ok_or_else(|| call.wrong("row", &format!("a position from 0 to {}", count - 1)));
    }
    let row = Row::read(call, &model.encoder)?;
    let rows = model.rows.get().map_err(|_| {
        error!("a saved model does not keep its rows, so it cannot find this one among them")
            .hint(BY_POSITION)
    })?;
    let x = model.encoder.encode(rows, call.monitor())?.x;
    x.outer_iter().position(|known| known.iter().eq(row.cells())).ok_or_else(|| {
        error!("this is none of the training rows, and `agglomerative` cannot place new ones")
            .hint(BY_POSITION)
            .hint("`kmeans`, or `knn` on the labels, can place new rows")
    })
}

impl AgglomerativeModel {
    /// From a row up to the root.
    fn path(&self, position: usize) -> Vec<PathStep> {
        let (mut node, mut path) = (position, Vec::new());
        for (index, merge) in self.fit.merges.iter().enumerate() {
            if let Some(side) = merge.nodes.iter().position(|&each| each == node) {
                path.push((index, merge.nodes[1 - side]));
                node = self.fit.labels.len() + index;
            }
        }
        path
    }

    fn table(&self, path: &[PathStep]) -> Result<Table> {
        let merges = || path.iter().map(|&(merge, _)| &self.fit.merges[merge]);
        table! {
            "merge" => path.iter().map(|&(merge, _)| merge),
            "with" => path.iter().map(|&(_, node)| Text::from(self.describe(node))),
            "height" => merges().map(|merge| merge.height),
            "size" => merges().map(|merge| merge.size),
            "clusters_left" => path.iter().map(|&(merge, _)| self.fit.merges.len() - merge),
        }
    }

    fn describe(&self, node: usize) -> String {
        match self.fit.size_of(node) {
            1 => format!("row {node}"),
            size => format!("a group of {size}"),
        }
    }

    fn principle(&self, is_scaled: bool) -> String {
        let height = match self.linkage {
            Linkage::Ward => {
                "the root of twice the rise in the sum of squares that merging them brings"
            }
            Linkage::Single => "the distance between their nearest rows",
            Linkage::Complete => "the distance between their farthest rows",
            Linkage::Average => "the mean distance between their rows",
        };
        let distance = self.measure.map_or(String::new(), |measure| {
            format!(" These are {} distances.", measure::name(measure))
        });
        format!(
            "Every row starts alone, and the two nearest groups merge until {} left. With {} \
             linkage, two groups merge at a height that is {height}{}.{distance}",
            match self.fit.sizes.len() {
                1 => "one is".to_owned(),
                clusters => format!("{clusters} are"),
            },
            word_for(&LINKAGES, &self.linkage),
            if is_scaled { ", on standardised inputs" } else { "" },
        )
    }

    fn ending(&self, next: Option<&PathStep>, label: usize) -> String {
        let refused = next.map_or(String::new(), |&(merge, node)| {
            let height = figure(self.fit.merges[merge].height);
            format!(
                "Its next merge, with {} at height {height}, comes after the cut. ",
                self.describe(node)
            )
        });
        let first = self.fit.labels.iter().position(|&each| each == label).unwrap_or_default();
        format!(
            "{refused}So its cluster has {}. Clusters are numbered in the order of their first \
             rows, and this one's is row {first}.",
            plural(self.fit.sizes[label], "row")
        )
    }
}
