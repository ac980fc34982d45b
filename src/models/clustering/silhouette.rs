//! Silhouettes of a clustering, or of plain labels.

use super::agglomerative::AgglomerativeModel;
use super::dbscan::DbscanModel;
use super::kmeans::KMeansModel;
use super::meanshift::MeanShiftModel;
use super::{Clustering, Labels, Method, NOISE, measurements};
use crate::data::design::{Matrix, Rows};
use crate::data::number::MISSING;
use crate::data::{Cell, Cells, Groups};
use crate::kernels::geometry::dissimilarities::Measure;
use crate::kernels::geometry::neighbors;
use crate::kernels::models::clustering::silhouette::{self, Error};
use crate::runtime::{Builtin, Call, Fitted, FromValue, Origin, Result, Value, record};
use crate::syntax::{error, plural};
use crate::view::chart::{Axis, Chart, Layer, Mark, Paint, Scale};
use crate::view::figures::significant;

const EXPECTED: &str = "a clustering or a vector of labels";

/// Beyond this, a bar stands for several rows.
const MOST_BARS: usize = 600;
/// The room between clusters, against that of the bars.
const GAP_FRACTION: f64 = 0.08;

pub fn builtin() -> Builtin {
    Builtin::new("silhouette(data, m)", score)
        .about(
            "`{mean, values}`: how well each row sits in its cluster, from -1 to 1. With a its \
             mean distance to the rest of its cluster and b that to the nearest other cluster, a \
             row scores (b - a) / max(a, b). A mean above 0.5 speaks for clear groups, and one \
             below 0.25 for hardly any. `plot` draws a bar for each row.\n\n\
             `m` is a clustering, which labels the rows and measures them as it did in its fit, \
             or a vector with a label of any kind for each row.\n\n\
             A row alone in its cluster scores 0, as in scikit-learn. Unlike there, noise (the \
             label -1) is no cluster: its values are `missing`, and the mean leaves it out.",
        )
        .option("scale = true", "With plain labels: standardise each column first.")
        .example(
            "flowers = drop(dataset(\"iris\"), \"species\")\n\
             silhouette(flowers, kmeans(flowers, 3)).mean",
        )
}

fn score(call: &mut Call) -> Result<Value> {
    let rows: Rows = call.get("data")?;
    let (x, labels, measure) = match call.value("m") {
        Value::Model(model) => {
            call.refuse(&["scale"], "is settled by the model")?;
            let placed = placed_by::<KMeansModel>(call, model, &rows)
                .or_else(|| placed_by::<DbscanModel>(call, model, &rows))
                .or_else(|| placed_by::<MeanShiftModel>(call, model, &rows))
                .or_else(|| placed_by::<AgglomerativeModel>(call, model, &rows));
            call.about("data", placed.ok_or_else(|| call.wrong("m", EXPECTED))?)?
        }
        _ => (measurements(call, &rows)?.1, plain_labels(call, rows.len())?, Measure::EUCLIDEAN),
    };
    let found =
        silhouette::score(x.view(), &labels, measure, &*call.task()).map_err(
            |error| {
                match error {
            Error::TooFewClusters { clusters } => call.blame(
                "m",
                error!(
                    "a silhouette compares two clusters or more, but these rows are in {clusters}"
                )
                .hint("fit with a larger `k`, or with another `eps` or `bandwidth`"),
            ),
            Error::OutOfRange => neighbors::Error::OutOfRange.into(),
            Error::Halted(halt) => halt.into(),
        }
            },
        )?;
    let values: Vec<f64> = found.values.iter().map(|value| value.unwrap_or(MISSING)).collect();
    let names = Cells::from_value(call.value("m"));
    let scores = record! {"mean" => found.mean, "values" => values.clone()};
    let draw = move |_: &Value, _: &mut Call| {
        Ok(chart(&values, found.mean, &labels, names.as_ref()).into())
    };
    Ok(Origin::drawing(draw).of_record(scores))
}

/// A bar for each row, by cluster and from the highest down. `names` has each row's plain label.
fn chart(values: &[f64], mean: f64, labels: &Labels, names: Option<&Cells>) -> Chart {
    let mut rows: Vec<usize> = (0..labels.len()).filter(|&row| labels[row].is_some()).collect();
    rows.sort_by(|&a, &b| labels[a].cmp(&labels[b]).then(values[b].total_cmp(&values[a])));
    let clusters: Vec<&[usize]> = rows.chunk_by(|&a, &b| labels[a] == labels[b]).collect();
    let gap = GAP_FRACTION * rows.len() as f64 / clusters.len() as f64;
    let (mut bars, mut codes, mut top) = (Vec::new(), Vec::new(), 0.0);
    for (members, code) in clusters.iter().zip(0..) {
        for run in members.chunks(rows.len().div_ceil(MOST_BARS)) {
            let bottom = top - run.len() as f64;
            bars.push([0.0, bottom, values[run[run.len() / 2]], top]);
            codes.push(code);
            top = bottom;
        }
        top -= gap;
    }
    let name = |members: &&[usize]| match names {
        Some(names) => names.get(members[0]).to_string(),
        None => labels[members[0]].unwrap_or_default().to_string(),
    };
    let paint = Paint::Groups { codes, names: clusters.iter().map(name).collect() };
    Chart::new(Axis::linear("silhouette"), Axis::new("rows", Scale::Hidden))
        .titled(format!("Silhouettes of {}", plural(rows.len(), "row")))
        .with(Layer::new(Mark::Rectangles(bars), paint).labelled("cluster"))
        .with(
            Layer::new(Mark::Vertical(mean), Paint::Ink)
                .labelled(format!("mean {}", significant(mean, 2))),
        )
}

/// The rows in the model's space, its labels for them and its distance, if it is a clustering by `M`.
fn placed_by<'r, M: Method>(
    call: &Call,
    model: &Fitted,
    rows: &'r Rows,
) -> Option<Result<(Matrix<'r>, Labels, Measure)>> {
    model.downcast::<Clustering<M>>().map(|Clustering { encoder, method, .. }| {
        let encoded = encoder.encode(rows, call.monitor())?;
        if let Some(row) = encoded.first_incomplete() {
            return Err(error!(
                "row {row} has a missing or infinite value, so it has no distances"
            )
            .hint("remove such rows with `drop_missing` or `filter`"));
        }
        let labels = method.assign(encoded.x.view(), &*call.task())?;
        Ok((encoded.x, labels, method.measure()))
    })
}

fn plain_labels(call: &Call, rows: usize) -> Result<Labels> {
    let cells = Cells::from_value(call.value("m")).filter(|_| call.value("m").as_cell().is_none());
    let cells = cells.ok_or_else(|| call.wrong("m", EXPECTED))?;
    let error = if cells.len() != rows {
        error!("there are {} for {}", plural(cells.len(), "label"), plural(rows, "row"))
            .hint("give one label for each row")
    } else if let Some(row) = (0..rows).find(|&row| cells.is_missing(row)) {
        error!("the label of row {row} is missing").hint("remove that row, or label it -1 as noise")
    } else {
        let label = |(cell, group)| (cell != Cell::Number(NOISE)).then_some(group as usize);
        return Ok(cells.iter().zip(Groups::of(&cells).codes).map(label).collect());
    };
    Err(call.blame("m", error))
}
