//! Decision trees (CART), for classes and for numbers.

mod explanation;
mod picture;
mod rules;

use ndarray::{Array2, ArrayView2, Axis};

use crate::data::design::{Recipe, Response};
use crate::data::{Text, stored};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::models::tree::{self, Node, Settings, Split, Tree};
use crate::kernels::stats::descriptive::argmax;
use crate::models::framework::explanation::{Explanation, Row};
use crate::models::framework::inputs::require_inputs;
use crate::models::framework::supervised::{Estimator, Examples, Schema, TASK, UNSEEN};
use crate::models::framework::teaching::{Picture, usual_pictures};
use crate::runtime::{Builtin, Call, Fields, Record, Result, Value, Verb};
use crate::view::Document;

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

stored!(DecisionTree { fit, classifies } if fit.is_well_formed());
stored!(Tree { nodes, values, importance, margins });
stored!(Node { rows, impurity, split });
stored!(Split { column, threshold, left });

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

impl DecisionTree {
    fn winner(&self, node: usize) -> usize {
        argmax(&self.fit.values.row(node).to_vec())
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
