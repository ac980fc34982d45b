//! Alternating least squares, for ratings and for implicit feedback.

use super::Recommender;
use super::factors::{Factors, Training};
use super::features::{Described, Descriptions};
use super::interactions::{Accepts, IMPLICIT, Interactions};
use crate::kernels::models::recommenders::als::{self, AlsError, Feedback, Settings};
use crate::runtime::{Builtin, Call, Result, SEED, Value};
use crate::syntax::{error, plural};

pub fn builtins() -> Vec<Builtin> {
    let als = Builtin::new("als(data, formula)", fit)
        .about(
            "Alternating least squares: each user and item gets a few hidden factors, whose \
             product says how well the two suit each other. It is the recommender to try first, \
             on ratings (`rating ~ user + item`) or on events such as purchases (`~ user + \
             item`).\n\n\
             Ratings are a mean, plus a bias for the user and for the item, plus the product. \
             Only observed pairs count, and `reg` is weighted by each one's number of ratings. \
             For events, every pair has the target 1 or 0 and the weight 1 + alpha × events, as \
             in Hu, Koren and Volinsky, with a plain `reg`; Python's `implicit` leaves out the \
             \"1 +\". Such a score ranks items, and is no probability.\n\n\
             In the summary, the last iteration should hardly change the loss. The training rmse \
             flatters: choose `factors` and `reg` with `evaluate` on held-out rows. With ratings, \
             `recommend` shrinks the predictions of items that few have rated.\n\n\
             `explain(m, {user, item})` gives the biases and each factor's product. `plot` draws \
             the \"history\" of the loss; other kinds are \"items\" (a map of their factors, \
             which names the most popular or those in `data`), \"similarity\" (of items), and \
             \"matrix\" and \"tail\" as for `popular`.\n\n\
             Fields: user_factors and item_factors (a row for each of user_ids and item_ids), \
             history (the loss after each iteration), and for ratings mean, user_biases and \
             item_biases.",
        )
        .option("factors = 20", "How many hidden factors.")
        .option(
            "reg = 0.1",
            "The penalty on the squares of factors and biases. It is in the ratings' units: \
             ratings out of 100 need more than ratings out of 5.",
        )
        .option("iterations = 15", "How often to solve for the users and then for the items.")
        .options(&[IMPLICIT])
        .option(
            "alpha = 1",
            "For events: how much each adds to the confidence that the user likes the item.",
        )
        .option(
            "items = none",
            "A table of features with the data's item column. Its items that are not in the data \
             get their factors by a ridge regression on the features, and can be recommended.",
        )
        .option("users = none", "The same for new users.")
        .options(&[SEED])
        .example(
            "m = als(dataset(\"ratings\"), rating ~ user + item, factors = 5)\n\
             recommend(m, 7, n = 3)",
        );
    vec![als]
}

fn fit(call: &mut Call) -> Result<Value> {
    let tables = Descriptions::read(call)?;
    let interactions = Interactions::read(call, Accepts::RatingsOrEvents, &tables)?;
    let settings = settings(call, &interactions)?;
    let items = tables.items.encode(call, &interactions.items, true)?;
    let users = tables.users.encode(call, &interactions.users, true)?;

    let (matrix, monitor) = (&interactions.matrix, call.task());
    let mut fit = als::fit(matrix, &settings, &*monitor).map_err(|error| match error {
        AlsError::Overflow => error!("the numbers grew too large to compute with").hint(
            "lower `alpha` or `reg`, or shrink large counts with `log1p(count) ~ user + item`",
        ),
        AlsError::Halted(halt) => halt.into(),
    })?;
    let mut notes = Vec::new();
    if let Some(items) = items {
        fit.describe_items(matrix, items.features(), &*monitor)
            .map_err(|error| tables.items.failure(call, &interactions.items, error))?;
        notes.push(note("item", &matrix.columns_in_use(), &items));
    }
    if let Some(users) = users {
        fit.describe_users(matrix, users.features(), &*monitor)
            .map_err(|error| tables.users.failure(call, &interactions.users, error))?;
        notes.push(note("user", &matrix.rows_in_use(), &users));
    }
    let training = Training::Alternating { feedback: settings.feedback, reg: settings.reg };
    Ok(Recommender::value(interactions, Factors::new(fit, training, notes.join(" ").into())))
}

fn settings(call: &mut Call, interactions: &Interactions) -> Result<Settings> {
    let feedback = if interactions.has_ratings() {
        call.refuse(&["alpha"], "applies only to events, with `implicit = true`")?;
        Feedback::Explicit
    } else {
        Feedback::Implicit { alpha: call.non_negative("alpha")? }
    };
    Ok(Settings {
        feedback,
        factors: call.count("factors")?,
        reg: call.non_negative("reg")?,
        iterations: call.count("iterations")?,
        seed: call.random()?.seed(),
    })
}

fn note(noun: &str, is_in_data: &[bool], table: &Described) -> String {
    let new = table.features().codes.iter().filter(|&&code| !is_in_data[code as usize]).count();
    format!("{} got factors from {}.", plural(new, &format!("new {noun}")), table.preparation())
}
