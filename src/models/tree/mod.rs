//! Decision trees (CART), for classes and for numbers.

mod explanation;
mod picture;
mod rules;

use ndarray::{Array2, ArrayView2, Axis};

use crate::data::design::{Recipe, Response};
use crate::data::{Text, stored};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::models::tree::{self, Features, Node, Settings, Split, Tree};
use crate::kernels::simd::panels::row;
use crate::kernels::stats::descriptive::argmax;
use crate::models::framework::explanation::{Explanation, Row};
use crate::models::framework::inputs::require_inputs;
use crate::models::framework::supervised::{Estimator, Examples, Schema, TASK, UNSEEN};
use crate::models::framework::teaching::{Picture, usual_pictures};
use crate::runtime::{Builtin, Call, Fields, Record, Result, Value, Verb};
use crate::view::Document;

/// Predicting from level codes starts with a pass over the tree, which fewer rows do not repay.
const FEWEST_CODED_ROWS: usize = 64;

pub fn builtins() -> Vec<Builtin> {
    let tree = Builtin::new("tree(data, formula) | tree(x, y)", fit)
        .about(
            "A decision tree: a sequence of yes-or-no questions about one input each. Use it when \
             you want rules that a person can follow, or when inputs act together in steps.\n\n\
             The summary shows the rules; each leaf has its prediction and its training rows. \
             Importance is an input's share of the impurity that the splits removed. Without \
             `depth` or `min_leaf` a tree grows until it fits every training row, which seldom \
             predicts well.\n\n\
             It is CART, by Gini impurity or squared error, grown as in scikit-learn: there is no \
             pruning, as R's rpart has, and a text input is asked about one level at a time.\n\n\
             `explain` gives the `path` of a row, and then the classes in its `leaf` or their \
             `mean`. The kinds of `plot` are \"tree\", and \"regions\" for classes or \"fit\" and \
             \"residuals\" for numbers.\n\n\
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
    /// As `Encoder::level_code_widths` gives them, if any input has levels. A saved tree may lack them.
    feature_widths: Option<Vec<usize>>,
}

stored!(DecisionTree { fit, classifies, feature_widths } if fit.is_well_formed());
stored!(Tree { nodes, values, importance, margins });
stored!(Node { rows, impurity, split });
stored!(Split { column, threshold, left });

fn fit(call: &mut Call) -> Result<Value> {
    let examples = Examples::read(call)?;
    let training =
        examples.prepare(call, Recipe { level_codes: true, ..Recipe::default() }, None)?;
    require_inputs(call, &training.schema.encoder)?;
    let settings =
        Settings { depth: call.optional("depth", Call::count)?, min_leaf: call.count("min_leaf")? };
    let feature_widths = training.schema.encoder.level_code_widths();
    let features = Features::new(training.x.view(), feature_widths.iter().copied());
    let fit = match &training.response {
        Response::Classes(_) => {
            tree::classify(&features, training.classes(), settings, &*call.task())?
        }
        Response::Numbers(numbers) => tree::regress(&features, numbers, settings, &*call.task())?,
    };
    let classifies = training.schema.classifies();
    let feature_widths = feature_widths.iter().any(|&width| width > 1).then_some(feature_widths);
    Ok(training.into_model(DecisionTree { fit, classifies, feature_widths }))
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

    fn importance(&self, schema: &Schema) -> Vec<(Text, f64)> {
        schema.encoder.names().into_iter().zip(self.fit.importance.iter().copied()).collect()
    }
}

impl Estimator for DecisionTree {
    const NAME: &'static str = "tree";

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
        Fields::default().with("leaves", || self.fit.leaves()).with("importance", || {
            self.importance(schema)
                .into_iter()
                .map(|(name, proportion)| (name, proportion.into()))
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
