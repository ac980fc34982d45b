//! Recommenders made of others: a blend of their scores, or a switch between two.

mod blend;
mod contributions;
mod member;
mod switch;

use std::rc::Rc;

use self::blend::Blend;
use self::member::{Member, joint_interactions};
use self::switch::Switch;
use super::interactions::Interactions;
use super::{Method, Recommender};
use crate::data::Datum;
use crate::runtime::{Builtin, Call, Result, Value};
use crate::syntax::{error, plural};

pub fn builtins() -> Vec<Builtin> {
    let hybrid = Builtin::new("hybrid(models)", fit)
        .about(
            "Combines fitted recommenders, so that one covers for another's weakness: `content` \
             or `popular` for those with a short history, say, and `als` for the rest. It knows \
             the users and items of all of them, and never offers what a user has in any one's \
             data.\n\n\
             A blend stretches each model's scores for a user to run from 0 to 1 over its items, \
             and takes their weighted mean among the models that know the user and the item. If \
             all the models predict the same column of ratings, so does the hybrid: `predict` \
             then gives the weighted mean of their ratings. A switch hands each user to one \
             model.\n\n\
             The summary shows each model's part, and `explain(m, {user, item})` its part in one \
             prediction. `plot` draws the \"parts\": for a blend, what each model adds to the \
             best items of one user (the most active, or as in `data = {user: 7}`), and for a \
             switch, who gets which model. Other kinds are \"matrix\" and \"tail\", as for \
             `popular`.\n\n\
             Fields: models, weights or switch_below, user_ids, item_ids.",
        )
        .option(
            "blend = none",
            "A weight for each model; by default they count alike. A model with a weight of 0 is \
             left out.",
        )
        .option(
            "switch_below = none",
            "With two models: use the second for users with fewer than this many different items \
             in the first one's data.",
        )
        .example(
            "ratings = dataset(\"ratings\")\n\
             taste = als(ratings, rating ~ user + item, factors = 5)\n\
             genres = content(ratings, rating ~ user + item, items = dataset(\"movies\"))\n\
             recommend(hybrid([taste, genres], blend = [0.7, 0.3]), 7, n = 3)",
        );
    vec![hybrid]
}

fn fit(call: &mut Call) -> Result<Value> {
    let models = models_in(call)?;
    let Some(below) = call.optional("switch_below", Call::count)? else {
        let weighted = weights(call, models.len())?.into_iter().zip(models);
        let (weights, models): (Vec<f64>, Vec<_>) =
            weighted.filter(|(weight, _)| *weight > 0.0).unzip();
        let (interactions, members) =
            call.about("models", joint_interactions(models, call.monitor()))?;
        return Ok(Recommender::value(interactions, Blend { members, weights }));
    };
    call.refuse(&["blend"], "cannot be combined with `switch_below`")?;
    let (interactions, members) =
        call.about("models", joint_interactions(models, call.monitor()))?;
    let members = members.try_into().map_err(|members: Vec<Member>| {
        let error = error!("`switch_below` chooses between two models, but got {}", members.len());
        call.blame("models", error.hint("a hybrid can itself be one of the two"))
    })?;
    Ok(Recommender::value(interactions, Switch { members, below }))
}

fn models_in(call: &Call) -> Result<Vec<Recommender>> {
    let elements = match call.value("models") {
        list @ Value::List(_) => list.elements()?,
        _ => return Err(call.wrong("models", "a list of recommenders")),
    };
    let recommender = |element: Value| {
        let model =
            if let Value::Model(model) = &element { model.downcast().cloned() } else { None };
        model
            .ok_or_else(|| error!("`hybrid` combines recommenders, but got {}", element.describe()))
    };
    let models: Vec<Recommender> = call.about("models", elements.map(recommender).collect())?;
    if models.len() < 2 {
        return Err(call.wrong("models", "two recommenders or more"));
    }
    Ok(models)
}

/// They add up to 1.
fn weights(call: &Call, models: usize) -> Result<Vec<f64>> {
    let weights =
        call.optional("blend", Call::get::<Vec<f64>>)?.unwrap_or_else(|| vec![1.0; models]);
    let total: f64 = weights.iter().sum();
    let error = if weights.len() != models {
        error!("`blend` has {} for {models} models", plural(weights.len(), "weight"))
    } else if !(total > 0.0 && total.is_finite()) || weights.iter().any(|&weight| weight < 0.0) {
        error!("the weights in `blend` must be finite numbers from 0 up, and not all 0")
    } else {
        return Ok(weights.iter().map(|weight| weight / total).collect());
    };
    Err(call.blame("blend", error.hint("give each model its share, as in `blend = [0.7, 0.3]`")))
}

pub(super) fn load(saved: &Datum, interactions: &Interactions) -> Option<Rc<dyn Method>> {
    let models = saved.part::<Vec<Recommender>>("models")?.into_iter();
    let members: Vec<Member> = models
        .map(|model| Member::new(model, &interactions.users, &interactions.items).ok())
        .collect::<Option<_>>()?;
    if interactions.has_ratings()
        && !members.iter().all(|member| member.model.interactions.has_ratings())
    {
        return None;
    }
    Some(match saved.part::<Option<usize>>("switch_below")? {
        Some(below) => Rc::new(Switch { members: members.try_into().ok()?, below }),
        None => {
            let weights = saved
                .part::<Vec<f64>>("weights")
                .filter(|weights| weights.len() == members.len() && !weights.is_empty())
                .filter(|weights| weights.iter().all(|&weight| weight > 0.0 && weight <= 1.0))?;
            Rc::new(Blend { members, weights })
        }
    })
}
