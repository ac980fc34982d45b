//! One row's path from the root to its leaf.

use super::DecisionTree;
use super::rules::branches;
use crate::data::{Text, table};
use crate::kernels::models::tree::Split;
use crate::models::framework::explanation::{Abridged, Explanation, Row, highest_wins};
use crate::models::framework::supervised::Schema;
use crate::runtime::Result;
use crate::syntax::plural;
use crate::view::figures::{aligned, faithful, figure};
use crate::view::{Block, Grid};

pub fn explain(model: &DecisionTree, schema: &Schema, row: &Row) -> Result<Explanation> {
    let (nodes, cells) = (&model.fit.nodes, row.cells());
    let passed: Vec<usize> = model.fit.path(ndarray::aview1(cells)).collect();
    let splits: Vec<Split> = passed.iter().filter_map(|&node| nodes[node].split).collect();
    let values: Vec<f64> = splits.iter().map(|split| cells[split.column]).collect();
    let steps = || 0..splits.len();
    let thresholds: Vec<String> =
        steps().map(|step| model.shown_threshold(passed[step], Some(values[step]))).collect();
    let side = |step: usize| passed[step + 1] - splits[step].left;
    let branch =
        |step: usize| Text::from(&branches(&splits[step], &thresholds[step], schema)[side(step)]);
    let path = table! {
        "input" => splits.iter().map(|split| schema.encoder.columns[split.column].name.clone()),
        "value" => values.clone(),
        "threshold" => splits.iter().map(|split| split.threshold),
        "is_above" => steps().map(|step| side(step) == 1),
        "branch" => steps().map(branch),
        "rows" => passed[1..].iter().map(|&node| nodes[node].rows),
    }?;
    let mut shown = path.select(&["input"])?;
    shown.add_all(&table! {"value" => shown_values(&values, &thresholds)}?)?;
    shown.add_all(&path.select(&["branch", "rows"])?)?;
    let mut grid = Grid::of_results(&shown);
    grid.columns[1].is_numeric = true;
    let steps = match splits.is_empty() {
        true => Explanation::default()
            .paragraph("The tree asks no question: its root is its only leaf."),
        false => Explanation::default().step(
            format!(
                "The path from the root, and how many of the {} take it",
                plural(nodes[0].rows, "training row")
            ),
            Block::Grid(grid),
        ),
    };
    Ok(steps.part("path", path).then(leaf(model, schema, passed[splits.len()])?))
}

/// The values as a column shows them, with more digits for any that would seem to be on the other
/// side of its threshold.
fn shown_values(values: &[f64], thresholds: &[String]) -> Vec<Text> {
    let show = |((usual, &value), threshold): ((String, &f64), &String)| {
        let keeps_side = |shown: f64| {
            threshold.parse().is_ok_and(|threshold: f64| (shown > threshold) == (value > threshold))
        };
        let is_true = usual.parse().is_ok_and(keeps_side);
        Text::from(if is_true { usual } else { faithful(value, keeps_side) })
    };
    aligned(values).into_iter().zip(values).zip(thresholds).map(show).collect()
}

fn leaf(model: &DecisionTree, schema: &Schema, node: usize) -> Result<Explanation> {
    let (rows, values) = (model.fit.nodes[node].rows, model.fit.values.row(node).to_vec());
    let is_weighted = model.fit.weights.is_some();
    if !model.classifies {
        let (rows, target, mean) =
            (plural(rows, "training row"), schema.target.label(), figure(model.shown_mean(node)));
        let kind = if is_weighted { "weighted mean" } else { "mean" };
        let sentence = format!("Over the {rows} in this leaf, the {kind} of {target} is {mean}.");
        return Ok(Explanation::default().paragraph(sentence).part("mean", values[0]));
    }
    let (names, unit) = (schema.target.class_names(), if is_weighted { "weight" } else { "rows" });
    let amounts = values.iter().map(|proportion| proportion * model.fit.weight(node));
    let amounts = amounts.map(|amount| if is_weighted { amount } else { amount.round() });
    let leaf = table! {"class" => names.clone(), unit => amounts, "share" => values.clone()}?;
    Ok(Explanation::default()
        .step(
            "The training rows in the leaf",
            Abridged::by_rank(&leaf, &values).adding(&[unit, "share"]).block(),
        )
        .paragraph(highest_wins(&names, &values, model.winner(node), &format!("most {unit}")))
        .part("leaf", leaf))
}
