//! A tree in words: its questions and answers, and the summary that lists them.

use super::DecisionTree;
use crate::data::design::Response;
use crate::kernels::models::tree::Split;
use crate::kernels::stats::descriptive::is_negligible;
use crate::models::framework::supervised::Schema;
use crate::runtime::Result;
use crate::syntax::plural;
use crate::view::Document;
use crate::view::figures::{faithful, figure, literal, percent, significant};

/// The rules stop at the depth that keeps them to this many lines.
const MOST_RULES: usize = 64;
/// The rules stop at this depth in any case, since each level is indented further.
const DEEPEST_RULE: usize = 12;
/// A threshold of up to this many digits comes from recorded figures, and is shown in full.
const RECORDED_DIGITS: i32 = 10;

pub fn summary(tree: &DecisionTree, schema: &Schema) -> Result<Document> {
    let widths = tree.fit.widths();
    let levels = (1..widths.len())
        .take(DEEPEST_RULE)
        .take_while(|&depth| widths[1..=depth].iter().sum::<usize>() <= MOST_RULES)
        .count();
    let mut lines = vec![format!(
        "all rows{}",
        if levels == 0 { tree.ending(0, schema) } else { String::new() }
    )];
    tree.write_rules(0, ("", levels), schema, &mut lines);
    let leaves = tree.fit.leaves();
    let heading = format!(
        "Rules: {leaves} {}, depth {}",
        if leaves == 1 { "leaf" } else { "leaves" },
        widths.len() - 1
    );
    let weighted = tree.fit.weights.as_ref().map(|_| "Means and shares are weighted.".to_owned());
    let pruned = tree.prune.map(|cost| format!("It was pruned at {} for each leaf.", figure(cost)));
    Ok(Document::default()
        .paragraph(Vec::from_iter(weighted.into_iter().chain(pruned)).join(" "))
        .heading(heading)
        .verbatim(lines.join("\n"))
        .then(tree.importance(schema).summary()?))
}

/// What holds for the rows that go left, and for those that go right.
pub fn branches(split: &Split, threshold: &str, schema: &Schema) -> [String; 2] {
    let column = &schema.encoder.columns[split.column];
    match column.parts[..] {
        [(variable, Some(level))] if !schema.encoder.is_number(split.column) => {
            let variable = &schema.encoder.variables[variable];
            ["≠", "="]
                .map(|sign| format!("{} {sign} {}", variable.factor, variable.level_name(level)))
        }
        _ => ["≤", ">"].map(|sign| format!("{} {sign} {threshold}", column.name)),
    }
}

impl DecisionTree {
    /// A node's mean, which is 0 where its rows cancel but for rounding.
    pub(super) fn shown_mean(&self, node: usize) -> f64 {
        let (mean, sd) = (self.fit.values[[node, 0]], self.fit.nodes[node].impurity.sqrt());
        if sd.is_finite() && is_negligible(mean.abs(), sd) { 0.0 } else { mean }
    }

    /// A node's threshold, with the digits that send its training rows, and a new `value`, the way
    /// that the tree does.
    pub(super) fn shown_threshold(&self, node: usize, value: Option<f64>) -> String {
        let Some(Split { threshold, .. }) = self.fit.nodes[node].split else {
            return String::new();
        };
        let is_recorded = significant(threshold, RECORDED_DIGITS).parse() == Ok(threshold);
        let margin = match &self.fit.margins {
            _ if is_recorded => 0.0,
            Some(margins) => margins[node],
            None => 2.0 * f64::EPSILON * threshold.abs(),
        };
        faithful(threshold, |shown| {
            let keeps_side = value.is_none_or(|value| (value > shown) == (value > threshold));
            shown == threshold || ((shown - threshold).abs() < margin && keeps_side)
        })
    }

    /// What a node would predict, and from how many rows.
    pub(super) fn outcome(&self, node: usize, schema: &Schema) -> (String, String) {
        let rows = plural(self.fit.nodes[node].rows, "row");
        if !self.classifies {
            let mean = schema.target.decode(Response::Numbers(vec![self.shown_mean(node)]));
            return (literal(&mean.get(0)), rows);
        }
        let class = self.winner(node);
        let proportion = percent(self.fit.values[[node, class]]);
        (schema.target.class_names()[class].to_string(), format!("{proportion} of {rows}"))
    }

    fn ending(&self, node: usize, schema: &Schema) -> String {
        let (answer, basis) = self.outcome(node, schema);
        format!(" → {answer} ({basis})")
    }

    fn write_rules(
        &self,
        node: usize,
        (indent, levels): (&str, usize),
        schema: &Schema,
        lines: &mut Vec<String>,
    ) {
        let Some(split) = &self.fit.nodes[node].split else { return };
        let questions = branches(split, &self.shown_threshold(node, None), schema);
        for ((question, child), [branch, below]) in
            questions.iter().zip(split.left..).zip([["├─ ", "│  "], ["└─ ", "   "]])
        {
            let ending = match &self.fit.nodes[child].split {
                None => self.ending(child, schema),
                Some(_) if levels == 1 => {
                    format!(" → … ({})", plural(self.fit.nodes[child].rows, "row"))
                }
                Some(_) => String::new(),
            };
            lines.push(format!("{indent}{branch}{question}{ending}"));
            if levels > 1 {
                self.write_rules(child, (&format!("{indent}{below}"), levels - 1), schema, lines);
            }
        }
    }
}
