//! What a boosted model says about its trees, and about how it chose them.

use super::Boosting;
use crate::kernels::models::boost::{Settings, Validation};
use crate::models::framework::supervised::Schema;
use crate::syntax::plural;
use crate::view::Document;
use crate::view::figures::{figure, percent};

pub fn summary(model: &Boosting, schema: &Schema) -> Document {
    let measure = model.measure(schema);
    let trained = model.history[model.history.len() - 1];
    let mut losses = vec![(format!("{measure}, training rows"), figure(trained))];
    let mut page = Document::default().paragraph(trees(model));
    if let Some(validation) = &model.validation {
        page = page.paragraph(choice(validation, schema.rows));
        losses.push((format!("{measure}, held-out rows"), figure(validation.loss)));
    }
    if model.ensemble.trees.iter().all(|tree| tree.leaves() == 1) {
        page = page.paragraph(no_splits(&model.settings, schema.rows));
    }
    page.pairs(losses)
}

fn trees(model: &Boosting) -> String {
    let Settings { rounds, rate, leaves, depth, min_leaf, ridge, row_share, input_share } =
        model.settings;
    let each = if model.ensemble.outputs() > 1 { ", each with a tree for every class" } else { "" };
    let depth = depth
        .map_or(String::new(), |depth| format!(", at most {} deep", plural(depth, "question")));
    let mut sentences = vec![
        format!("It has {} at the rate {}{each}.", plural(rounds, "round"), figure(rate)),
        format!("A tree has up to {leaves} leaves of {} or more{depth}.", plural(min_leaf, "row")),
    ];
    if ridge > 0.0 {
        sentences.push(format!("The ridge is {}.", figure(ridge)));
    }
    for (share, what) in [(row_share, "rows"), (input_share, "inputs")] {
        if share < 1.0 {
            sentences.push(format!("Each tree saw {} of the {what}.", percent(share)));
        }
    }
    sentences.join(" ")
}

fn choice(validation: &Validation, all: usize) -> String {
    let how = match *validation {
        Validation { folds: 1, rows, .. } => format!("on {} that it held out", plural(rows, "row")),
        Validation { folds, rows, .. } if rows == all => {
            format!("by cross-validation in {folds} folds")
        }
        Validation { folds, rows, .. } => {
            format!("on {} that it held out in {folds} turns", plural(rows, "row"))
        }
    };
    format!("It chose what you did not give {how}, and then learnt from all rows.")
}

fn no_splits(settings: &Settings, rows: usize) -> String {
    let cause = match rows / 2 < settings.min_leaf {
        true => format!(
            "none leaves {} on each side: lower `min_leaf`",
            plural(settings.min_leaf, "row")
        ),
        false => "none that is allowed lowers the loss".to_owned(),
    };
    format!("Every row gets the same prediction. No tree has a split, since {cause}.")
}
