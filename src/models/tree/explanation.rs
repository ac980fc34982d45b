//! One row's path from the root to its leaf.

use super::{DecisionTree, branches};
use crate::data::{Text, table};
use crate::kernels::models::tree::Split;
use crate::models::framework::explanation::{Abridged, Explanation, Row, highest_wins};
use crate::models::framework::supervised::Schema;
use crate::runtime::Result;
use crate::syntax::plural;
use crate::view::figures::figure;
use crate::view::{Block, Grid};

pub fn explain(model: &DecisionTree, schema: &Schema, row: &Row) -> Result<Explanation> {
    let (nodes, cells) = (&model.fit.nodes, row.cells());
    let passed: Vec<usize> = model.fit.path(ndarray::aview1(cells)).collect();
    let splits: Vec<Split> = passed.iter().filter_map(|&node| nodes[node].split).collect();
    let sides =
        || splits.iter().zip(&passed[1..]).map(|(split, &child)| (split, child - split.left));
    let path = table! {
        "input" => splits.iter().map(|split| schema.encoder.columns[split.column].name.clone()),
        "value" => splits.iter().map(|split| cells[split.column]),
        "threshold" => splits.iter().map(|split| split.threshold),
        "is_above" => sides().map(|(_, side)| side == 1),
        "branch" => sides().map(|(split, side)| Text::from(&branches(split, schema)[side])),
        "rows" => passed[1..].iter().map(|&node| nodes[node].rows),
    }?;
    let steps = match splits.is_empty() {
        true => Explanation::default()
            .paragraph("The tree asks no question: its root is its only leaf."),
        false => Explanation::default().step(
            format!(
                "The path from the root, and how many of the {} take it",
                plural(nodes[0].rows, "training row")
            ),
            Block::Grid(Grid::of_results(&path.select(&["input", "value", "branch", "rows"])?)),
        ),
    };
    Ok(steps.part("path", path).then(leaf(model, schema, passed[splits.len()])?))
}

fn leaf(model: &DecisionTree, schema: &Schema, node: usize) -> Result<Explanation> {
    let (rows, values) = (model.fit.nodes[node].rows, model.fit.values.row(node).to_vec());
    if !model.classifies {
        let (rows, target, mean) =
            (plural(rows, "training row"), schema.target.label(), figure(values[0]));
        let sentence = format!("Over the {rows} in this leaf, the mean of {target} is {mean}.");
        return Ok(Explanation::default().paragraph(sentence).part("mean", values[0]));
    }
    let names = schema.target.class_names();
    let counts = values.iter().map(|share| (share * rows as f64).round());
    let leaf = table! {"class" => names.clone(), "rows" => counts, "share" => values.clone()}?;
    Ok(Explanation::default()
        .step(
            "The training rows in the leaf",
            Abridged::by_rank(&leaf, &values).adding(&["rows", "share"]).block(),
        )
        .paragraph(highest_wins(&names, &values, model.winner(node), "most rows"))
        .part("leaf", leaf))
}
