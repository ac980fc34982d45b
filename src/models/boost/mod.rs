//! Gradient-boosted trees, for classes and for numbers.

mod summary;

use super::ensemble::{self, Link, Method};
use crate::data::design::Response;
use crate::data::{Table, stored, table};
use crate::kernels::models::boost::{self, Loss, Open, Settings, Validation};
use crate::kernels::models::ensemble::Ensemble;
use crate::models::framework::pictures::loss_by_round;
use crate::models::framework::supervised::{Examples, Schema, TASK, Training};
use crate::models::framework::weights::{CLASS_WEIGHTS, WEIGHTS, combined_weights};
use crate::models::tree::DEPTH;
use crate::runtime::{Builtin, Call, Fields, Result, SEED, Value};
use crate::syntax::error;
use crate::view::Document;
use crate::view::chart::Chart;
use crate::view::figures::figure;

/// With given `rounds`.
const USUAL_RATE: f64 = 0.1;
const LOSSES: [(&str, Objective); 3] = [
    ("squared", Objective::Squared),
    ("absolute", Objective::Absolute),
    ("poisson", Objective::Poisson),
];

pub fn builtins() -> Vec<Builtin> {
    let boost = Builtin::new("boost(data, formula) | boost(x, y)", fit)
        .about(
            "Gradient boosting: a sum of small trees, each of which mends some of the errors of \
             those before it. On a table it is often the most accurate model.\n\n\
             Texts and gaps go in as they are. A split parts a text's levels into two sets, and \
             learns which way gaps go. A level that training lacked counts as a gap.\n\n\
             Without `rounds` it tunes itself on rows that it holds out, and then learns from all \
             rows. It chooses the rounds, and those of `rate`, `leaves`, `min_leaf` and `ridge` \
             that you do not give, and small leaves draw their thresholds at random. With \
             `rounds` it does just what the options say, as scikit-learn's HistGradientBoosting \
             does.\n\n\
             `explain` gives a row's SHAP values as `terms`, with their `base`, and \
             `contributions` gives those of many rows. The kinds of `plot` are \"importance\", \
             \"history\", and \"regions\" for classes or \"fit\" and \"residuals\" for \
             numbers.\n\n\
             Fields: rounds, rate, history (the training loss after each round), importance (each \
             input's share of the splits' gain), classes.",
        )
        .option(
            "rounds = none",
            "How many trees to add. With three classes or more, a round has a tree for each.",
        )
        .option(
            "rate = none",
            "The share of each tree's correction that is made, up to 1. With `rounds` it is 0.1.",
        )
        .option("leaves = 31", "The most leaves in a tree.")
        .options(&[DEPTH])
        .option("min_leaf = 20", "The fewest training rows in a leaf.")
        .option("ridge = 0", "A penalty that draws the values of small leaves towards 0.")
        .option("row_share = 1", "The share of the rows that is drawn for each tree.")
        .option("input_share = 1", "The share of the inputs that is drawn for each tree.")
        .option(
            "loss = none",
            "For numbers: \"squared\", the default, fits the mean; \"absolute\" fits the median, \
             and so ignores wild values; \"poisson\" fits counts, on a log scale.",
        )
        .options(&[WEIGHTS, CLASS_WEIGHTS, TASK, SEED])
        .example("boost(dataset(\"penguins\"), species ~ ., rounds = 20)");
    vec![boost]
}

pub struct Boosting {
    ensemble: Ensemble,
    objective: Objective,
    settings: Settings,
    /// The training rows' mean loss after each round.
    history: Vec<f64>,
    /// If it chose its rounds on held-out rows.
    validation: Option<Validation>,
}

/// A `Loss`, without its target.
#[derive(Clone, Copy, PartialEq)]
enum Objective {
    Squared,
    Absolute,
    Poisson,
    Log,
}

stored!(Boosting { ensemble, objective, settings, history, validation }
    if !history.is_empty()
        && history.len() == settings.rounds
        && history.len() * ensemble.outputs() == ensemble.trees.len());
stored!(Settings { rounds, rate, leaves, depth, min_leaf, ridge, row_share, input_share });
stored!(Validation { folds, rows, loss });
stored!(
    enum Objective {
        Squared,
        Absolute,
        Poisson,
        Log,
    }
);

fn fit(call: &mut Call) -> Result<Value> {
    let random = call.random()?;
    let (settings, open) = read_settings(call)?;
    let examples = Examples::read(call)?;
    let (training, inputs) = ensemble::prepare(call, &examples)?;
    let weights = combined_weights(call, &training)?;
    let (objective, loss) = read_loss(call, &training, weights.as_deref())?;
    let boost::Fit { ensemble, settings, history, validation } =
        boost::fit(&inputs, loss, weights.as_deref(), settings, open, random, &*call.task())?;
    if !ensemble.trees.iter().all(|tree| tree.is_within(ensemble.inputs(), ensemble.outputs())) {
        let target = training.schema.target.label();
        return Err(error!("the values of `{target}` are too large to compute with")
            .hint("divide them by a large number"));
    }
    Ok(training.into_model(Boosting { ensemble, objective, settings, history, validation }))
}

/// With what the fit is to choose for itself, if the call gives no `rounds`.
fn read_settings(call: &Call) -> Result<(Settings, Option<Open>)> {
    let share = |call: &Call, name: &str| {
        call.number_where(name, "a number above 0, up to 1,", |share| share > 0.0 && share <= 1.0)
    };
    let (rounds, rate) = (call.optional("rounds", Call::count)?, call.optional("rate", share)?);
    let leaves = call.count("leaves").ok().filter(|&leaves| leaves >= 2);
    let settings = Settings {
        rounds: rounds.unwrap_or(1),
        rate: rate.unwrap_or(USUAL_RATE),
        leaves: leaves.ok_or_else(|| call.wrong("leaves", "a whole number from 2 up"))?,
        depth: call.optional("depth", Call::count)?,
        min_leaf: call.count("min_leaf")?,
        ridge: call.non_negative("ridge")?,
        row_share: share(call, "row_share")?,
        input_share: share(call, "input_share")?,
    };
    let open = Open {
        rate: rate.is_none(),
        leaves: !call.was_given("leaves"),
        min_leaf: !call.was_given("min_leaf"),
        ridge: !call.was_given("ridge"),
    };
    Ok((settings, rounds.is_none().then_some(open)))
}

fn read_loss<'t>(
    call: &Call,
    training: &'t Training,
    weights: Option<&[f64]>,
) -> Result<(Objective, Loss<'t>)> {
    let asked = call.optional("loss", |call, name| call.choice(name, &LOSSES))?;
    let target = training.schema.target.label();
    match (&training.response, asked) {
        (Response::Classes(_), None) => Ok((Objective::Log, Loss::Log(training.classes()))),
        (Response::Classes(_), Some(_)) => {
            let error = error!("`loss` is for numbers, but `{target}` is taken for classes")
                .hint("leave it out; or, if the target holds amounts, add `task = \"regress\"`");
            Err(call.blame("loss", error))
        }
        (Response::Numbers(y), Some(Objective::Absolute)) => {
            Ok((Objective::Absolute, Loss::Absolute(y)))
        }
        (Response::Numbers(y), Some(Objective::Poisson)) => {
            call.about("loss", require_counts(&target, y, weights))?;
            Ok((Objective::Poisson, Loss::Poisson(y)))
        }
        (Response::Numbers(y), _) => Ok((Objective::Squared, Loss::Squared(y))),
    }
}

fn require_counts(target: &str, y: &[f64], weights: Option<&[f64]>) -> Result<()> {
    if let Some(row) = y.iter().position(|&count| count < 0.0) {
        let count = figure(y[row]);
        return Err(error!("a Poisson loss needs counts, but `{target}` is {count} in row {row}")
            .hint("mend that row, or use another `loss`"));
    }
    if !(0..y.len()).any(|row| y[row] > 0.0 && weights.is_none_or(|weights| weights[row] > 0.0)) {
        return Err(error!("`{target}` is 0 in every row, so its mean has no log")
            .hint("check the steps that filtered the data"));
    }
    Ok(())
}

impl Boosting {
    /// What its loss is called.
    fn measure(&self, schema: &Schema) -> String {
        let name = match self.objective {
            Objective::Squared => "mse",
            Objective::Absolute => "mae",
            Objective::Poisson => "Poisson deviance",
            Objective::Log => "log loss",
        };
        match schema.target.transform {
            Some(_) => format!("{name} of {}", schema.target.label()),
            None => name.to_owned(),
        }
    }

    fn history_table(&self) -> Table {
        let rounds = (1..=self.history.len()).map(|round| round as f64);
        table! {"round" => rounds, "loss" => self.history.iter().copied()}
            .expect("the columns have one length")
    }
}

impl Method for Boosting {
    const NAME: &'static str = "boost";

    fn ensemble(&self) -> &Ensemble {
        &self.ensemble
    }

    fn link(&self) -> Link {
        match self.objective {
            Objective::Squared | Objective::Absolute => Link::Identity,
            Objective::Poisson => Link::Log,
            Objective::Log if self.ensemble.outputs() == 1 => Link::LogOdds,
            Objective::Log => Link::Softmax,
        }
    }

    fn title(&self, schema: &Schema) -> String {
        format!("Gradient boosting for {}", schema.task_name())
    }

    fn summary(&self, schema: &Schema) -> Result<Document> {
        Ok(summary::summary(self, schema))
    }

    fn fields<'m>(&'m self, _: &'m Schema) -> Fields<'m> {
        Fields::default()
            .with("rounds", || self.settings.rounds)
            .with("rate", || self.settings.rate)
            .with("history", || self.history_table())
    }

    fn history(&self, schema: &Schema) -> Result<Chart> {
        let title = "Gradient boosting: loss on the training rows";
        Ok(loss_by_round(title, "round", &self.measure(schema), &[("", &self.history)]))
    }
}
