//! Factorising ratings by gradient descent, or by the singular value decomposition.

use super::Recommender;
use super::factors::{Factors, Training};
use super::features::Descriptions;
use super::interactions::{Accepts, Interactions};
use crate::data::Text;
use crate::kernels::models::recommenders::factorize::{FactorizeError, sgd, svd};
use crate::models::framework::wording;
use crate::runtime::{Builtin, Call, Result, SEED, Value};
use crate::syntax::{Diagnostic, error};

#[derive(Clone, Copy)]
enum Solver {
    Descent,
    Svd,
}

pub fn builtins() -> Vec<Builtin> {
    let factorize = Builtin::new("factorize(data, formula)", fit)
        .about(
            "Matrix factorisation of `rating ~ user + item` by the two other classic methods. Use \
             it to compare them with `als`, whose summary and fields it shares.\n\n\
             \"sgd\" fits the model of `als` one rating at a time; it is what Simon Funk and the \
             Surprise library call SVD. \"svd\" is the true decomposition: the gaps are filled \
             with each item's mean, and the deviations from those means are cut down to `factors` \
             dimensions. It takes the filling for data, so on sparse ratings it stays close to \
             the means.\n\n\
             `explain` and `plot` are those of `als`, with the kinds \"history\", \"items\" (the \
             default for \"svd\"), \"similarity\", \"matrix\" and \"tail\".\n\n\
             Fields: user_factors and item_factors (a row for each of user_ids and item_ids), \
             mean, user_biases, item_biases, history (the squared errors of each pass).",
        )
        .option("method = \"sgd\"", "Or \"svd\".")
        .option("factors = 20", "How many hidden factors.")
        .option(
            "reg = 0.05",
            "For \"sgd\": the penalty on the squares of factors and biases, in the ratings' units.",
        )
        .option(
            "rate = 0.02",
            "For \"sgd\": the size of a step. It applies to standardised ratings, so it suits any \
             units.",
        )
        .option("epochs = 40", "For \"sgd\": passes over the ratings.")
        .options(&[SEED])
        .example(
            "m = factorize(dataset(\"ratings\"), rating ~ user + item, factors = 5)\n\
             recommend(m, 7, n = 3)",
        );
    vec![factorize]
}

fn fit(call: &mut Call) -> Result<Value> {
    let solver = call.choice("method", &[("sgd", Solver::Descent), ("svd", Solver::Svd)])?;
    let factors = call.count("factors")?;
    let interactions = Interactions::read(call, Accepts::Ratings, &Descriptions::read(call)?)?;
    let (fit, training) = match solver {
        Solver::Descent => {
            let (reg, rate) = (call.non_negative("reg")?, call.positive("rate")?);
            let settings = sgd::Settings {
                factors,
                reg,
                rate,
                epochs: call.count("epochs")?,
                seed: call.random()?.seed(),
            };
            (
                sgd::fit(&interactions.matrix, &settings, &*call.task()),
                Training::Descent { reg, rate },
            )
        }
        Solver::Svd => {
            call.refuse(&["reg", "rate", "epochs", "seed"], "applies only to `method = \"sgd\"`")?;
            (svd::fit(&interactions.matrix, factors, &*call.task()), Training::Svd)
        }
    };
    let fit = fit.map_err(|error| failure(call, error))?;
    Ok(Recommender::value(interactions, Factors::new(fit, training, Text::new())))
}

fn failure(call: &Call, error: FactorizeError) -> Diagnostic {
    match error {
        FactorizeError::Diverged { epoch } => call.blame(
            "rate",
            error!("gradient descent diverged in epoch {epoch}").hint("lower `rate`"),
        ),
        FactorizeError::NotConverged => {
            error!("the decomposition did not converge").hint("try another number of `factors`")
        }
        FactorizeError::Overflow => wording::overflow(),
        FactorizeError::Halted(halt) => halt.into(),
    }
}
