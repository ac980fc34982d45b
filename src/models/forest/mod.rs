//! Random forests, for classes and for numbers.

mod out_of_bag;

use self::out_of_bag::Judgement;
use super::ensemble::{self, Link, Method};
use crate::data::stored;
use crate::kernels::models::ensemble::{Ensemble, Tree};
use crate::kernels::models::forest::{self, Settings};
use crate::models::framework::pictures::loss_by_round;
use crate::models::framework::supervised::{Examples, Schema, TASK};
use crate::models::framework::weights::{CLASS_WEIGHTS, WEIGHTS, combined_weights};
use crate::models::tree::{DEPTH, MIN_LEAF, limits, outcomes};
use crate::runtime::{Builtin, Call, Fields, Result, SEED, Value};
use crate::syntax::{error, plural};
use crate::view::Document;
use crate::view::chart::Chart;

pub fn builtins() -> Vec<Builtin> {
    let forest = Builtin::new("forest(data, formula) | forest(x, y)", fit)
        .about(
            "A random forest: the mean of many deep trees, each grown on rows drawn with \
             replacement, and trying only a few inputs at each split. Use it for good predictions \
             from a table, with next to no tuning.\n\n\
             Texts and gaps go in as they are. A split parts a text's levels into two sets, and \
             learns which way gaps go. A level that training lacked counts as a gap.\n\n\
             The summary's figures are out of bag: each row is judged by the trees that did not \
             see it, so they do not flatter the model. Importance is an input's share of the \
             impurity that the splits removed, which favours inputs with many values.\n\n\
             `explain` gives a row's SHAP values as `terms`, with their `base`, and \
             `contributions` gives those of many rows. The kinds of `plot` are \"importance\", \
             \"history\", and \"regions\" for classes or \"fit\" and \"residuals\" for numbers.\n\n\
             Fields: oob (the figures of `evaluate`), importance, classes.",
        )
        .option("trees = 200", "How many to grow. More are slower, but never overfit.")
        .option(
            "inputs = none",
            "How many inputs are tried at a split: by default the root of their number for \
             classes, and half for numbers. All of them is bagging.",
        )
        .options(&[DEPTH, MIN_LEAF, WEIGHTS, CLASS_WEIGHTS, TASK, SEED])
        .example("forest(dataset(\"penguins\"), species ~ ., trees = 50)");
    vec![forest]
}

pub struct Forest {
    ensemble: Ensemble,
    /// The inputs that a split chose among.
    tried: usize,
    /// Unless every tree saw every row.
    oob: Option<Judgement>,
    /// The loss out of bag after each tree.
    history: Vec<f64>,
}

stored!(Forest { ensemble, tried, oob, history }
    if !history.is_empty() && history.len() == ensemble.trees.len());

fn fit(call: &mut Call) -> Result<Value> {
    let mut random = call.random()?;
    let examples = Examples::read(call)?;
    let (training, inputs) = ensemble::prepare(call, &examples)?;
    let tried = inputs_tried(call, &training.schema)?;
    let settings = Settings { trees: call.count("trees")?, inputs: tried, limits: limits(call)? };
    let weights = combined_weights(call, &training)?;
    let (ensemble, judged) = forest::fit(
        &inputs,
        outcomes(&training),
        weights.as_deref(),
        settings,
        &mut random,
        &*call.task(),
    )?;
    let oob = Judgement::new(&training, &judged.rows, judged.scores, call.monitor())?;
    Ok(training.into_model(Forest { ensemble, tried, oob, history: judged.history }))
}

fn inputs_tried(call: &Call, schema: &Schema) -> Result<usize> {
    let (all, _) = schema.sizes();
    match call.optional("inputs", Call::count)? {
        Some(asked) if asked > all => {
            let error = error!("`inputs` is {asked}, but the model has {}", plural(all, "input"));
            Err(call.blame("inputs", error.hint(format!("`inputs = {all}` tries them all"))))
        }
        Some(asked) => Ok(asked),
        None if schema.classifies() => Ok(all.isqrt()),
        None => Ok((all / 2).max(1)),
    }
}

impl Method for Forest {
    const NAME: &'static str = "forest";

    fn ensemble(&self) -> &Ensemble {
        &self.ensemble
    }

    fn link(&self) -> Link {
        Link::of_means(self.ensemble.outputs())
    }

    fn title(&self, schema: &Schema) -> String {
        format!("Random forest for {}", schema.task_name())
    }

    fn summary(&self, schema: &Schema) -> Result<Document> {
        let (trees, all) = (&self.ensemble.trees, self.ensemble.inputs());
        let leaves =
            (trees.iter().map(Tree::leaves).sum::<usize>() + trees.len() / 2) / trees.len();
        let tried = match self.tried {
            tried if tried < all => {
                format!("the best of {tried} of the {all} inputs, drawn afresh")
            }
            _ => "the best of all inputs, which is bagging".to_owned(),
        };
        let page = Document::default().paragraph(format!(
            "It has {}, with {leaves} {} on average. Each split is by {tried}.",
            plural(trees.len(), "tree"),
            if leaves == 1 { "leaf" } else { "leaves" },
        ));
        Ok(match &self.oob {
            Some(oob) => page.then(oob.summary(schema)),
            None => page.paragraph("Every tree saw every row, so none is judged out of bag."),
        })
    }

    fn fields<'m>(&'m self, _: &'m Schema) -> Fields<'m> {
        Fields::default().with("oob", || self.oob.as_ref().map(|oob| oob.figures.0.clone()))
    }

    fn history(&self, schema: &Schema) -> Result<Chart> {
        let loss = match schema.classifies() {
            true => "error rate".to_owned(),
            false => format!("mse of {}", schema.target.label()),
        };
        let title = "Random forest: out-of-bag error as trees are added";
        Ok(loss_by_round(title, "trees", &loss, &[("", &self.history)]))
    }
}
