//! Decision trees (CART), for classes and for numbers.

mod explanation;
mod picture;
mod rules;

use ndarray::{Array2, ArrayView2, Axis};

use super::ensemble::{Link, Score, Shares, asked_class};
use crate::data::design::{Recipe, Response};
use crate::data::stored;
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::models::ensemble::Inputs;
use crate::kernels::models::tree::{
    self, Features, Node, Outcomes, Pruning, Settings, Split, Tree,
};
use crate::kernels::simd::panels::row;
use crate::kernels::stats::descriptive::argmax;
use crate::models::framework::explanation::{Explanation, Row};
use crate::models::framework::inputs::{NewRows, require_inputs};
use crate::models::framework::pictures::refuse_data;
use crate::models::framework::supervised::{
    Answer, Estimator, Examples, Schema, Supervised, TASK, Training, UNSEEN,
};
use crate::models::framework::teaching::{Picture, usual_pictures};
use crate::models::framework::weights::{CLASS_WEIGHTS, WEIGHTS, combined_weights};
use crate::runtime::{Builtin, Call, Fields, Result, SEED, Value, Verb};
use crate::view::Document;
use crate::view::chart::Chart;

/// Predicting from level codes starts with a pass over the tree, which fewer rows do not repay.
const FEWEST_CODED_ROWS: usize = 64;

pub const DEPTH: (&str, &str) = ("depth = none", "The most questions on any path.");
pub const MIN_LEAF: (&str, &str) = ("min_leaf = 1", "The fewest training rows in a leaf.");

pub fn builtins() -> Vec<Builtin> {
    let tree = Builtin::new("tree(data, formula) | tree(x, y)", fit)
        .about(
            "A decision tree: a sequence of yes-or-no questions about one input each. Use it when \
             you want rules that a person can follow, or when inputs act together in steps.\n\n\
             The summary shows the rules; each leaf has its prediction and its training rows. \
             Importance is an input's share of the impurity that the splits removed. Without \
             `prune`, `depth` or `min_leaf` a tree grows until it fits every training row, which \
             seldom predicts well.\n\n\
             It is CART, by Gini impurity or squared error, grown and pruned as in scikit-learn. \
             A text input is asked about one level at a time.\n\n\
             `explain` gives the `path` of a row, and then the classes in its `leaf` or their \
             `mean`. The kinds of `plot` are \"tree\", \"importance\", and \"regions\" for \
             classes or \"fit\" and \"residuals\" for numbers.\n\n\
             Fields: leaves (a count), prune (the cost that was used), importance, classes.",
        )
        .options(&[DEPTH, MIN_LEAF])
        .option(
            "prune = 0",
            "A cost for each leaf, in mean impurity, as scikit-learn's `ccp_alpha`: splits that \
             do not repay it are undone. \"cv\" takes the cost with the least error over 10 folds.",
        )
        .options(&[WEIGHTS, CLASS_WEIGHTS, TASK, UNSEEN, SEED])
        .example("tree(dataset(\"iris\"), species ~ ., depth = 2)");
    vec![tree]
}

pub struct DecisionTree {
    fit: Tree,
    classifies: bool,
    /// As `Encoder::level_code_widths` gives them, if any input has levels. A saved tree may lack them.
    feature_widths: Option<Vec<usize>>,
    /// The cost of a leaf, if it was pruned.
    prune: Option<f64>,
}

stored!(DecisionTree { fit, classifies, feature_widths, prune } if fit.is_well_formed());
stored!(Tree { nodes, values, importance, margins, weights });
stored!(Node { rows, impurity, split });
stored!(Split { column, threshold, left });

fn fit(call: &mut Call) -> Result<Value> {
    let pruning = pruning(call)?;
    let examples = Examples::read(call)?;
    let training =
        examples.prepare(call, Recipe { level_codes: true, ..Recipe::default() }, None)?;
    require_inputs(call, &training.schema.encoder)?;
    let (settings, weights) = (limits(call)?, combined_weights(call, &training)?);
    let feature_widths = training.schema.encoder.level_code_widths();
    let features = Features::new(training.x.view(), feature_widths.iter().copied());
    let (fit, cost) = tree::fit(
        &features,
        outcomes(&training),
        weights.as_deref(),
        settings,
        pruning,
        &*call.task(),
    )?;
    let (classifies, prune) = (training.schema.classifies(), (cost > 0.0).then_some(cost));
    let feature_widths = feature_widths.iter().any(|&width| width > 1).then_some(feature_widths);
    Ok(training.into_model(DecisionTree { fit, classifies, feature_widths, prune }))
}

/// Only folds draw on the script's random numbers.
fn pruning(call: &mut Call) -> Result<Pruning> {
    if matches!(call.value("prune"), Value::Text(word) if word.as_str() == "cv") {
        return Ok(Pruning::CrossValidated(call.random()?));
    }
    call.optional("seed", Call::get::<usize>)?;
    match call.optional("prune", Call::non_negative) {
        Ok(cost) => Ok(Pruning::Cost(cost.unwrap_or(0.0))),
        Err(_) => Err(call.wrong("prune", "a number from 0 up, or \"cv\",")),
    }
}

/// The options `DEPTH` and `MIN_LEAF`.
pub fn limits(call: &Call) -> Result<Settings> {
    Ok(Settings { depth: call.optional("depth", Call::count)?, min_leaf: call.count("min_leaf")? })
}

pub fn outcomes<'t>(training: &'t Training) -> Outcomes<'t> {
    match &training.response {
        Response::Classes(_) => Outcomes::Classes(training.classes()),
        Response::Numbers(numbers) => Outcomes::Numbers(numbers),
    }
}

fn contributions(model: &Supervised<DecisionTree>, call: &Call) -> Result<Value> {
    let Supervised { schema, estimator } = model;
    let (class, encoder) = (asked_class(call, schema)?, &schema.encoder);
    let new = NewRows::read(call, "data", encoder)?;
    let encoded = call.about("data", encoder.by_level_codes().encode(&new.rows, call.monitor()))?;
    let ensemble =
        &estimator.fit.as_ensemble(&Features::new(encoded.x.view(), encoder.level_code_widths()));
    let score = Score { schema, ensemble, link: Link::of_means(ensemble.outputs()), class };
    score.table(call, (&encoder.by_inputs(), &Inputs::of_matrix(encoded.x.view())), Some(&encoded))
}

fn draw_importance(model: &Supervised<DecisionTree>, call: &Call) -> Result<Chart> {
    refuse_data(call)?;
    Ok(model.estimator.importance(&model.schema).chart(&model.caption()))
}

impl DecisionTree {
    fn winner(&self, node: usize) -> usize {
        argmax(row(self.fit.values.view(), node))
    }

    /// Each row's leaf. The rows have 0/1 columns, or level codes if they are narrower.
    fn locate(&self, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Vec<usize>> {
        let features = match &self.feature_widths {
            Some(feature_widths) if feature_widths.len() == x.ncols() => {
                Features::new(x, feature_widths.iter().copied())
            }
            _ => Features::numeric(x),
        };
        Ok(self.fit.locate(&features, monitor)?)
    }

    fn importance(&self, schema: &Schema) -> Shares {
        Shares::new(schema, &self.fit.importance)
    }
}

impl Estimator for DecisionTree {
    const NAME: &'static str = "tree";
    const CONTRIBUTIONS: Option<Answer<Self>> = Some(contributions);

    fn suits(&self, schema: &Schema) -> bool {
        let (inputs, classes) = schema.sizes();
        self.classifies == (classes > 0)
            && self
                .feature_widths
                .as_ref()
                .is_none_or(|feature_widths| *feature_widths == schema.encoder.level_code_widths())
            && (self.fit.importance.len(), self.fit.values.ncols()) == (inputs, classes.max(1))
    }

    fn title(&self, _: &Schema) -> String {
        if self.classifies { "Classification tree" } else { "Regression tree" }.to_owned()
    }

    fn summary(&self, schema: &Schema) -> Result<Document> {
        rules::summary(self, schema)
    }

    fn fields<'m>(&'m self, schema: &'m Schema) -> Fields<'m> {
        Fields::default()
            .with("leaves", || self.fit.leaves())
            .with("prune", || self.prune.unwrap_or(0.0))
            .with("importance", || self.importance(schema).record())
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
        let own: [Picture<Self>; 2] = [("tree", picture::diagram), ("importance", draw_importance)];
        own.into_iter().chain(usual_pictures(schema)).collect()
    }

    fn predict(&self, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Response> {
        let leaves = self.locate(x, monitor)?.into_iter();
        Ok(match self.classifies {
            true => Response::Classes(leaves.map(|leaf| self.winner(leaf) as u32).collect()),
            false => Response::Numbers(leaves.map(|leaf| self.fit.values[[leaf, 0]]).collect()),
        })
    }

    fn prefers_level_codes(&self, rows: usize) -> bool {
        self.feature_widths.is_some() && rows >= FEWEST_CODED_ROWS
    }

    fn matrix_verbs(&self, _: &Schema) -> &'static [Verb] {
        if self.classifies { &[Verb::Probability] } else { &[] }
    }

    fn matrix(&self, _: Verb, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Array2<f64>> {
        Ok(self.fit.values.select(Axis(0), &self.locate(x, monitor)?))
    }
}
