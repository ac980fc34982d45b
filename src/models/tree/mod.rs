//! Decision trees, for classes and for numbers.

mod explanation;
mod picture;

use ndarray::{Array2, ArrayView2, Axis};

use crate::data::design::{Recipe, Response};
use crate::data::{Text, stored, table};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::models::tree::{self, Node, Settings, Split, Tree};
use crate::kernels::stats::descriptive::{argmax, is_negligible};
use crate::models::framework::explanation::{Explanation, Row};
use crate::models::framework::inputs::require_inputs;
use crate::models::framework::supervised::{Estimator, Examples, Schema, TASK, UNSEEN};
use crate::models::framework::teaching::{Picture, usual_pictures};
use crate::runtime::{Builtin, Call, Fields, Record, Result, Value, Verb};
use crate::syntax::plural;
use crate::view::Document;
use crate::view::figures::{faithful, literal, percent, significant};

/// The rules stop at the depth that keeps them to this many lines.
const MOST_RULES: usize = 64;
/// The rules stop at this depth in any case, since each level is indented further.
const DEEPEST_RULE: usize = 12;
const MOST_INPUTS_LISTED: usize = 20;
/// A threshold of up to this many digits comes from recorded figures, and is shown in full.
const RECORDED_DIGITS: i32 = 10;

pub fn builtins() -> Vec<Builtin> {
    let tree = Builtin::new("tree(data, formula) | tree(x, y)", fit)
        .about(
            "A decision tree: a sequence of yes-or-no questions about one input each. Use it when you want rules that a person can follow, or when inputs act together in steps.

            The summary shows the rules; each leaf has its prediction and its training rows. Importance is an input's share of the impurity that the splits removed. Without `depth` or `min_leaf` a tree grows until it fits every training row, which seldom predicts well.

            It is CART, by Gini impurity or squared error, grown as in scikit-learn: there is no pruning, as R's rpart has, and a text input is asked about one level at a time.

            `explain` gives the `path` of a row, and then the classes in its `leaf` or their `mean`. The kinds of `plot` are \"tree\", and \"regions\" for classes or \"fit\" and \"residuals\" for numbers.

            Fields: leaves (a count), importance, classes.",
        )
        .option("depth = none", "The most questions on any path.")
        .option("min_leaf = 1", "The fewest training rows in a leaf.")
        .options(&[TASK, UNSEEN])
        .example("tree(dataset(\"iris\"), species ~ ., depth = 2)");
    vec![tree]
}

pub struct DecisionTree {
    fit: Tree,
    classifies: bool,
}

stored!(DecisionTree { fit, classifies });
stored!(Tree { nodes, values, importance, margins }
    if margins.as_ref().is_none_or(|margins| margins.len() == nodes.len())
        && values.nrows() == nodes.len() && is_a_tree(nodes, importance.len()));
stored!(Node { rows, impurity, split });
stored!(Split { column, threshold, left });

/// Every node but the root is the child of exactly one earlier node.
fn is_a_tree(nodes: &[Node], inputs: usize) -> bool {
    let splits = || nodes.iter().enumerate().filter_map(|(at, node)| Some((at, node.split?)));
    let mut lefts: Vec<usize> = splits().map(|(_, split)| split.left).collect();
    lefts.sort_unstable();
    nodes.len() % 2 == 1
        && lefts.into_iter().eq((1..nodes.len()).step_by(2))
        && splits().all(|(at, split)| split.left > at && split.column < inputs)
}

fn fit(call: &mut Call) -> Result<Value> {
    let examples = Examples::read(call)?;
    let training = examples.prepare(call, Recipe::default(), None)?;
    require_inputs(call, &training.schema.encoder)?;
    let settings =
        Settings { depth: call.optional("depth", Call::count)?, min_leaf: call.count("min_leaf")? };
    let fit = match &training.response {
        Response::Classes(_) => {
            tree::classify(training.x.view(), training.classes(), settings, &*call.task())?
        }
        Response::Numbers(numbers) => {
            tree::regress(training.x.view(), numbers, settings, &*call.task())?
        }
    };
    let classifies = training.schema.classifies();
    Ok(training.into_model(DecisionTree { fit, classifies }))
}

/// What holds for the rows that go left, and for those that go right.
fn branches(split: &Split, threshold: &str, schema: &Schema) -> [String; 2] {
    let column = &schema.encoder.columns[split.column];
    match column.parts[..] {
        [(variable, Some(level))] => {
            let variable = &schema.encoder.variables[variable];
            ["≠", "="]
                .map(|sign| format!("{} {sign} {}", variable.factor, variable.level_name(level)))
        }
        _ => ["≤", ">"].map(|sign| format!("{} {sign} {threshold}", column.name)),
    }
}

impl DecisionTree {
    fn winner(&self, node: usize) -> usize {
        argmax(&self.fit.values.row(node).to_vec())
    }

    /// A node's mean, which is 0 where its rows cancel but for rounding.
    fn shown_mean(&self, node: usize) -> f64 {
        let (mean, sd) = (self.fit.values[[node, 0]], self.fit.nodes[node].impurity.sqrt());
        if sd.is_finite() && is_negligible(mean.abs(), sd) { 0.0 } else { mean }
    }

    /// A node's threshold, with the digits that send its training rows, and a new `value`, the way
    /// that the tree does.
    fn shown_threshold(&self, node: usize, value: Option<f64>) -> String {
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

    /// The number of nodes at each depth.
    fn widths(&self) -> Vec<usize> {
        let (mut depths, mut widths) = (vec![0; self.fit.nodes.len()], Vec::new());
        for (index, node) in self.fit.nodes.iter().enumerate() {
            widths.resize(widths.len().max(depths[index] + 1), 0);
            widths[depths[index]] += 1;
            if let Some(split) = &node.split {
                let below = depths[index] + 1;
                depths[split.left..split.left + 2].fill(below);
            }
        }
        widths
    }

    /// What a node would predict, and from how many rows.
    fn outcome(&self, node: usize, schema: &Schema) -> (String, String) {
        let rows = plural(self.fit.nodes[node].rows, "row");
        if !self.classifies {
            let mean = schema.target.decode(Response::Numbers(vec![self.shown_mean(node)]));
            return (literal(&mean.get(0)), rows);
        }
        let class = self.winner(node);
        let share = percent(self.fit.values[[node, class]]);
        (schema.target.class_names()[class].to_string(), format!("{share} of {rows}"))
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

    fn importance(&self, schema: &Schema) -> Vec<(Text, f64)> {
        schema.encoder.names().into_iter().zip(self.fit.importance.iter().copied()).collect()
    }
}

impl Estimator for DecisionTree {
    const NAME: &'static str = "tree";

    fn suits(&self, schema: &Schema) -> bool {
        let (inputs, classes) = schema.sizes();
        self.classifies == (classes > 0)
            && (self.fit.importance.len(), self.fit.values.ncols()) == (inputs, classes.max(1))
    }

    fn title(&self, _: &Schema) -> String {
        if self.classifies { "Classification tree" } else { "Regression tree" }.to_owned()
    }

    fn summary(&self, schema: &Schema) -> Result<Document> {
        let widths = self.widths();
        let levels = (1..widths.len())
            .take(DEEPEST_RULE)
            .take_while(|&depth| widths[1..=depth].iter().sum::<usize>() <= MOST_RULES)
            .count();
        let mut lines = vec![format!(
            "all rows{}",
            if levels == 0 { self.ending(0, schema) } else { String::new() }
        )];
        self.write_rules(0, ("", levels), schema, &mut lines);
        let mut used = self.importance(schema);
        used.retain(|(_, share)| *share > 0.0);
        used.sort_by(|a, b| b.1.total_cmp(&a.1));
        let listed = match used.len() {
            ..=MOST_INPUTS_LISTED => "Inputs used".to_owned(),
            count => format!("Inputs used: the first {MOST_INPUTS_LISTED} of {count}"),
        };
        used.truncate(MOST_INPUTS_LISTED);
        let importance = table! {"input" => used.iter().map(|(name, _)| name.clone()), "importance" => used.iter().map(|(_, share)| *share)}?;
        let leaves = self.fit.leaves();
        let heading = format!(
            "Rules: {leaves} {}, depth {}",
            if leaves == 1 { "leaf" } else { "leaves" },
            widths.len() - 1
        );
        Ok(Document::default()
            .heading(heading)
            .verbatim(lines.join("\n"))
            .table(listed, &importance))
    }

    fn fields<'m>(&'m self, schema: &'m Schema) -> Fields<'m> {
        Fields::default().with("leaves", || self.fit.leaves()).with("importance", || {
            self.importance(schema)
                .into_iter()
                .map(|(name, share)| (name, share.into()))
                .collect::<Record>()
        })
    }

    fn explain(
        &self,
        schema: &Schema,
        row: &Row,
        _: &Response,
        _: &dyn Monitor,
    ) -> Result<Explanation> {
        explanation::explain(self, schema, row)
    }

    fn pictures(&self, schema: &Schema) -> Vec<Picture<Self>> {
        let diagram: Picture<Self> = ("tree", picture::diagram);
        [vec![diagram], usual_pictures(schema)].concat()
    }

    fn predict(&self, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Response> {
        let leaves = self.fit.locate(x, monitor)?.into_iter();
        Ok(match self.classifies {
            true => Response::Classes(leaves.map(|leaf| self.winner(leaf) as u32).collect()),
            false => Response::Numbers(leaves.map(|leaf| self.fit.values[[leaf, 0]]).collect()),
        })
    }

    fn matrix_verbs(&self, _: &Schema) -> &'static [Verb] {
        if self.classifies { &[Verb::Probability] } else { &[] }
    }

    fn matrix(&self, _: Verb, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Array2<f64>> {
        Ok(self.fit.values.select(Axis(0), &self.fit.locate(x, monitor)?))
    }
}
