//! Which users or items a model finds alike: `similar`, `similarities` and `gray_sheep`.

use std::rc::Rc;

use ndarray::{Array2, Axis};

use super::ids::Ids;
use super::verbs::scores_table;
use super::{Recommender, Shortlist, Side, noun_for};
use crate::data::number::MISSING;
use crate::data::{Cell, Cells, Table, Tensor};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::geometry::cosine::UnitVectors;
use crate::kernels::models::recommenders::collaborative::Collaborative;
use crate::kernels::models::recommenders::shrinkage::Evidence;
use crate::kernels::stats::sort_key::sort_key;
use crate::runtime::{Builtin, Call, Fitted, Result};
use crate::syntax::error;

/// `gray_sheep` compares a user with this many others.
const NEAREST: usize = 10;

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("similar(m, item = none, n = 10)", similar)
            .about(
                "The `n` items most like this one, as a table `item score`. `user_cf` and \
                 `item_cf` go by their own similarity, `content` by the cosine of features, and \
                 `als` and `factorize` by the cosine of factors. Those whose similarity is \
                 undefined are left out.\n\n\
                 Except with `content`, a similarity that rests on few ratings is scaled down in \
                 proportion: by the ratings that the two have in common, or for factors by the \
                 other's own. Full weight needs 50, or half those of the most rated if that is \
                 less. `similarities` gives the plain figures.",
            )
            .option("user = none", "In place of an item: a user, which gives a table `user score`.")
            .by_name()
            .example(
                "m = item_cf(dataset(\"ratings\"), rating ~ user + item)\n\
                 similar(m, \"Golden Orbit\", n = 3)",
            ),
        Builtin::new("similarities(m)", similarities)
            .about(
                "The similarity of every pair, in a table with a row and a column for each id: of \
                 the users for `user_cf`, and otherwise of the items. It is `missing` where \
                 undefined. Its size is the square of their number, so with many use `similar`.",
            )
            .example(
                "few = filter(dataset(\"ratings\"), $user <= 5)\n\
                 similarities(user_cf(few, rating ~ user + item))",
            ),
        Builtin::new("gray_sheep(m)", gray_sheep)
            .about(
                "The users whose taste is like nobody else's, and who are therefore served badly \
                 by their neighbours. A table `user similarity` gives each one's mean plain \
                 similarity to their 10 nearest users, lowest first. Those who can be compared \
                 with nobody come last, as `missing`.",
            )
            .example("m = user_cf(dataset(\"ratings\"), rating ~ user + item)\ngray_sheep(m)[0:3]"),
    ]
}

/// How the users, or the items, are compared.
pub enum Measure<'m> {
    Ratings(&'m Collaborative, Side),
    /// Learned from the interactions, and so only as sure as those are many.
    Factors(&'m UnitVectors),
    Features(&'m UnitVectors),
}

fn similar(call: &mut Call) -> Result<Table> {
    let side = match (call.has("item"), call.has("user")) {
        (true, false) => Side::Items,
        (false, true) => Side::Users,
        _ => {
            return Err(error!("`similar` needs either an item or a user")
                .hint("write `similar(m, item)` or `similar(m, user = id)`"));
        }
    };
    let (model, noun) = (recommender_in(call)?, noun_for(side));
    let (measure, ids) = model.compared(call, side)?;
    let id = Cells::repeated(call.get::<Cell>(noun)?, 1);
    let code = call.about(noun, ids.known_codes(&id, noun))?[0];
    scores_table(
        noun,
        ids,
        &[measure.nearest(code, model.interactions.evidence(side), call.count("n")?)],
    )
}

fn similarities(call: &mut Call) -> Result<Table> {
    let model = recommender_in(call)?;
    let side = model.usual_side();
    let (measure, ids) = model.compared(call, side)?;
    // The matrix, and then the table.
    call.monitor().reserve(16.0 * (ids.len() as f64).powi(2))?;
    let names = ids.cells.iter().map(|id| id.to_text());
    Table::labelled(noun_for(side), ids.cells.clone(), names, measure.matrix(&*call.task())?.view())
}

fn gray_sheep(call: &mut Call) -> Result<Table> {
    let model = recommender_in(call)?;
    let (measure, users) = model.compared(call, Side::Users)?;
    let mut order = users.all_codes();
    let means = measure.mean_to_nearest(&order, &*call.task())?;
    order.sort_by_key(|&user| sort_key(means[user as usize]));
    let table = Table::new([
        ("user", Tensor::from(users.cells.clone())),
        ("similarity", Tensor::from(means)),
    ])?;
    Ok(table.take(&order))
}

fn recommender_in(call: &Call) -> Result<Recommender> {
    let model: Rc<Fitted> = call.get("m")?;
    model
        .downcast()
        .cloned()
        .ok_or_else(|| call.wrong("m", "a recommender, such as one from `item_cf` or `als`,"))
}

impl Recommender {
    /// Whom it compares, if nothing else is said: the users only for `user_cf`.
    pub(super) fn usual_side(&self) -> Side {
        match self.method.measure(Side::Items) {
            Some(Measure::Ratings(fit, _)) => fit.settings.neighbours,
            _ => Side::Items,
        }
    }

    fn compared(&self, call: &Call, side: Side) -> Result<(Measure<'_>, &Ids)> {
        let measure = self.method.measure(side).ok_or_else(|| {
            let error = error!("a model from `{}` has no measure of similarity", self.method.name());
            call.blame("m", error.hint("use one from `user_cf`, `item_cf`, `content`, `als` or `factorize`; a hybrid's \
                 are in `m.models`"))
        })?;
        Ok((measure, self.interactions.ids(side)))
    }
}

impl Measure<'_> {
    fn nearest(&self, code: u32, evidence: &Evidence, n: usize) -> Shortlist {
        match self {
            Measure::Ratings(fit, side) => fit.similar(*side, code, n),
            Measure::Factors(unit_vectors) => unit_vectors.similar_weighted(
                code as usize,
                |other| evidence.similarity_weight(other),
                n,
            ),
            Measure::Features(unit_vectors) => {
                unit_vectors.similar_weighted(code as usize, |_| 1.0, n)
            }
        }
    }

    fn matrix(&self, monitor: &dyn Monitor) -> Result<Array2<f64>> {
        Ok(match self {
            Measure::Ratings(fit, _) => fit.similarities(monitor)?,
            Measure::Factors(unit_vectors) | Measure::Features(unit_vectors) => {
                unit_vectors.similarities(monitor)?
            }
        })
    }

    /// The part of `matrix` that has these rows and columns.
    pub fn among(&self, codes: &[u32], monitor: &dyn Monitor) -> Result<Array2<f64>> {
        Ok(match self {
            Measure::Ratings(fit, _) => fit.similarities_among(codes, monitor)?,
            Measure::Factors(unit_vectors) | Measure::Features(unit_vectors) => {
                let rows: Vec<usize> = codes.iter().map(|&code| code as usize).collect();
                UnitVectors(unit_vectors.0.select(Axis(0), &rows)).similarities(monitor)?
            }
        })
    }

    fn mean_to_nearest(&self, everyone: &[u32], monitor: &dyn Monitor) -> Result<Vec<f64>> {
        let mean = |list: &Shortlist| match list.len() {
            0 => MISSING,
            count => list.iter().map(|other| other.score).sum::<f64>() / count as f64,
        };
        Ok(match self {
            Measure::Ratings(fit, _) => fit.gray_sheep(NEAREST, monitor)?,
            Measure::Factors(unit_vectors) | Measure::Features(unit_vectors) => {
                unit_vectors.similar(everyone, NEAREST, monitor)?.iter().map(mean).collect()
            }
        })
    }
}
