//! The biases and the products of factors behind one rating or score.

use super::{Factors, Training};
use crate::data::table;
use crate::models::framework::explanation::Abridged;
use crate::models::recommenders::Pair;
use crate::models::recommenders::explanation::Derivation;
use crate::models::recommenders::interactions::Interactions;
use crate::runtime::{Result, record};
use crate::view::Document;
use crate::view::figures::figure;

impl Factors {
    pub(super) fn work_out(&self, interactions: &Interactions, pair: Pair) -> Result<Derivation> {
        let (fit, user, item) = (&self.fit, pair.0 as usize, pair.1 as usize);
        let (of_user, of_item) = fit.factors_of(user, item);
        let products = &of_user * &of_item;
        let (product, result) = (products.sum(), fit.score(user, item));
        let factors = table! {
            "factor" => 0..fit.factors,
            "user" => of_user,
            "item" => of_item,
            "product" => products,
        }?;
        let page = Document::default()
            .paragraph(
                "Each factor is a hidden trait. Its product is positive where the user's taste \
                 and the item lie on the same side of 0.",
            )
            .paragraph(newcomer_note(interactions, pair))
            .heading("Factors")
            .with(
                Abridged::by_size(&factors, &factors.numbers("product")?)
                    .adding(&["product"])
                    .with_total("sum")
                    .block(),
            );
        let Some((user_bias, item_bias)) =
            fit.biases().map(|(users, items)| (users[user], items[item]))
        else {
            let page = page.verbatim(format!("score = Σ user·item = {}", figure(result)));
            return Ok(Derivation::new(page, record! {"factors" => factors}, result));
        };
        let (rule, terms) = match self.training {
            Training::Svd => ("item's mean", vec![fit.mean + item_bias, product]),
            _ => (
                "mean of all ratings + user's bias + item's bias",
                vec![fit.mean, user_bias, item_bias, product],
            ),
        };
        let page = page.verbatim(format!(
            "rating = {rule} + Σ user·item\n       = {}\n       = {}",
            written_sum(&terms),
            figure(result)
        ));
        let parts = record! {
            "mean" => fit.mean,
            "user_bias" => user_bias,
            "item_bias" => item_bias,
            "factors" => factors,
        };
        Ok(Derivation::new(page, parts, result))
    }
}

/// Only a table of features can have named someone who has no cells.
fn newcomer_note(interactions: &Interactions, (user, item): Pair) -> &'static str {
    match (interactions.items_of(user).is_empty(), interactions.user_count(item) == 0.0) {
        (true, true) => {
            "Neither has a history, so their factors come from their features, if they have any."
        }
        (true, false) => {
            "The user has no history, so their factors come from their features, if they have any."
        }
        (false, true) => {
            "The item has no history, so its factors come from its features, if it has any."
        }
        (false, false) => "",
    }
}

/// `3.7 − 0.2 + 0.4`
fn written_sum(terms: &[f64]) -> String {
    let signed =
        |term: &f64| format!(" {} {}", if *term < 0.0 { '−' } else { '+' }, figure(term.abs()));
    figure(terms[0]) + &terms[1..].iter().map(signed).collect::<String>()
}
