//! A vector of hidden factors for each user and item: the fitted form of `als` and `factorize`.

mod explanation;
mod picture;

use std::cell::OnceCell;

use super::explanation::{Derivation, shrinkage_note};
use super::interactions::Interactions;
use super::pictures::Picture;
use super::similarity::Measure;
use super::{Method, Pair, Shortlist, Side};
use crate::data::{Datum, Stored, Text, stored};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::exec::parallel;
use crate::kernels::geometry::cosine::UnitVectors;
use crate::kernels::models::recommenders::als::Feedback;
use crate::kernels::models::recommenders::factorization::{Factorization, Picks, ShrunkVectors};
use crate::kernels::models::recommenders::features::FeatureError;
use crate::models::framework::wording;
use crate::runtime::{Fields, Result};
use crate::syntax::plural;
use crate::view::Document;
use crate::view::figures::{figure, significant};

/// An exact decomposition has no penalty, but a newcomer's few picks need one. It is a fraction of
/// the ratings' spread.
const SVD_PICKS_PENALTY: f64 = 0.1;

pub struct Factors {
    fit: Factorization,
    training: Training,
    /// Sentences on the tables of features.
    notes: Text,
    /// The users' and the items', kept for `similar` in a loop.
    unit_vectors: [OnceCell<UnitVectors>; 2],
    /// Kept for `recommend` in a loop.
    shrunk: OnceCell<ShrunkVectors>,
}

#[derive(Clone, Copy)]
pub enum Training {
    Alternating { feedback: Feedback, reg: f64 },
    Descent { reg: f64, rate: f64 },
    Svd,
}

stored!(Factorization { factors, mean, scale, user_vectors, item_vectors, history }
    if mean.is_finite() && scale.is_finite() && *scale >= 0.0
        && user_vectors.iter().chain(item_vectors).all(|cell| cell.is_finite()));
stored!(enum Feedback { Explicit, Implicit { alpha } });
stored!(enum Training { Alternating { feedback, reg }, Descent { reg, rate }, Svd });

pub fn load(saved: &Datum, interactions: &Interactions) -> Option<Factors> {
    let model = Factors::new(saved.part("fit")?, saved.part("training")?, saved.part("notes")?);
    let width = model.fit.factors.checked_add(if interactions.has_ratings() { 2 } else { 0 })?;
    let is_explicit = !matches!(
        model.training,
        Training::Alternating { feedback: Feedback::Implicit { .. }, .. }
    );
    let is_whole = is_explicit == interactions.has_ratings()
        && model.fit.user_vectors.dim() == (interactions.users.len(), width)
        && model.fit.item_vectors.dim() == (interactions.items.len(), width);
    is_whole.then_some(model)
}

impl Factors {
    pub fn new(fit: Factorization, training: Training, notes: Text) -> Factors {
        Factors { fit, training, notes, unit_vectors: Default::default(), shrunk: OnceCell::new() }
    }

    fn settings(&self) -> Vec<(&'static str, String)> {
        let mut settings = vec![("Factors", self.fit.factors.to_string())];
        let rounds = self.fit.history.len();
        let weighted = |reg| {
            ("Penalty", format!("{}, times each user's and item's number of ratings", figure(reg)))
        };
        match self.training {
            Training::Alternating { feedback, reg } => {
                match feedback {
                    Feedback::Explicit => settings.push(weighted(reg)),
                    Feedback::Implicit { alpha } => settings.extend([
                        ("Penalty", figure(reg)),
                        (
                            "Confidence",
                            format!("1 + {}·(the pair's events, summed)", figure(alpha)),
                        ),
                    ]),
                }
                settings.push(("Loss", self.progress(&plural(rounds, "iteration"))));
            }
            Training::Descent { reg, rate } => settings.extend([
                weighted(reg),
                ("Rate", figure(rate)),
                ("Squared errors", self.progress(&plural(rounds, "epoch"))),
            ]),
            Training::Svd => settings.push(("Gaps", "filled with the item's mean".to_owned())),
        }
        settings
    }

    fn progress(&self, rounds: &str) -> String {
        match self.fit.history[..] {
            [.., before, last] if before > 0.0 => {
                let change = significant(100.0 * (before - last).abs() / before, 2);
                format!("{} after {rounds}; the last changed it by {change}%", figure(last))
            }
            [.., last] => format!("{} after {rounds}", figure(last)),
            [] => String::new(),
        }
    }

    fn training_rmse(&self, interactions: &Interactions) -> f64 {
        let miss = |((user, item), rating): (Pair, f64)| {
            interactions.clip(self.fit.score(user as usize, item as usize)) - rating
        };
        let squares: f64 = interactions.cells().map(|cell| miss(cell).powi(2)).sum();
        (squares / interactions.matrix.values().len() as f64).sqrt()
    }
}

impl Method for Factors {
    fn name(&self) -> &'static str {
        if matches!(self.training, Training::Alternating { .. }) { "als" } else { "factorize" }
    }

    fn title(&self, interactions: &Interactions) -> &'static str {
        match self.training {
            Training::Alternating { .. } if interactions.has_ratings() => {
                "Alternating least squares on ratings"
            }
            Training::Alternating { .. } => "Alternating least squares on implicit feedback",
            Training::Descent { .. } => "Matrix factorisation by stochastic gradient descent",
            Training::Svd => "Matrix factorisation by the singular value decomposition",
        }
    }

    fn summary(&self, interactions: &Interactions) -> Result<Document> {
        let mut settings = self.settings();
        if interactions.has_ratings() {
            settings.push(("Training rmse", significant(self.training_rmse(interactions), 4)));
        }
        let baseline = match self.training {
            Training::Svd => "rating = item's mean +".to_owned(),
            _ if interactions.has_ratings() => {
                format!("rating = {} + user's bias + item's bias +", significant(self.fit.mean, 4))
            }
            _ => "score =".to_owned(),
        };
        Ok(Document::default()
            .paragraph(self.notes.as_str())
            .pairs(settings)
            .verbatim(format!("{baseline} user's factors · item's factors"))
            .paragraph(shrinkage_note(interactions)))
    }

    fn fields<'m>(&'m self, interactions: &'m Interactions) -> Fields<'m> {
        let fields = Fields::default()
            .with("user_factors", || self.fit.user_factors())
            .with("item_factors", || self.fit.item_factors())
            .with("history", || self.fit.history.clone());
        if !interactions.has_ratings() {
            return fields;
        }
        fields
            .with("mean", || self.fit.mean)
            .with("user_biases", || self.fit.biases().map(|(users, _)| users))
            .with("item_biases", || self.fit.biases().map(|(_, items)| items))
    }

    fn save(&self) -> Datum {
        Datum::record([
            ("fit", self.fit.store()),
            ("training", self.training.store()),
            ("notes", self.notes.store()),
        ])
    }

    fn scores(&self, _: &Interactions, pairs: &[Pair], _: &dyn Monitor) -> Result<Vec<f64>> {
        let fit = &self.fit;
        Ok(parallel::map_cells(pairs, |(user, item)| fit.score(user as usize, item as usize)))
    }

    fn shrinks(&self, interactions: &Interactions) -> bool {
        interactions.has_ratings() && interactions.shrinkage().has_effect()
    }

    fn has_profile(&self, _: &Interactions, user: u32) -> bool {
        self.fit.user_vectors.row(user as usize).iter().any(|&cell| cell != 0.0)
    }

    fn recommend(
        &self,
        interactions: &Interactions,
        users: &[u32],
        n: usize,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Shortlist>> {
        let lists = if self.shrinks(interactions) {
            let shrinkage = interactions.shrinkage();
            let vectors = self.shrunk.get_or_init(|| self.fit.shrunk_vectors(shrinkage));
            self.fit.recommend_shrunk(
                (vectors, shrinkage),
                &interactions.matrix,
                users,
                n,
                monitor,
            )?
        } else {
            self.fit.recommend(&interactions.matrix, users, n, monitor)?
        };
        Ok(lists.into_iter().map(|list| interactions.clipped(list)).collect())
    }

    fn recommend_liked(
        &self,
        interactions: &Interactions,
        liked: &[u32],
        n: usize,
        monitor: &dyn Monitor,
    ) -> Result<Shortlist> {
        let (feedback, reg) = match self.training {
            Training::Alternating { feedback, reg } => (feedback, reg),
            Training::Descent { reg, .. } => (Feedback::Explicit, reg),
            Training::Svd => (Feedback::Explicit, SVD_PICKS_PENALTY * self.fit.scale),
        };
        let picks = Picks { items: liked, value: interactions.value_of_liking(), feedback, reg };
        let shrinkage = self.shrinks(interactions).then(|| interactions.shrinkage());
        match self.fit.recommend_liked(picks, shrinkage, n, monitor) {
            Ok(list) => Ok(interactions.clipped(list)),
            Err(FeatureError::Halted(halt)) => Err(halt.into()),
            Err(_) => Err(wording::overflow()),
        }
    }

    fn explain(
        &self,
        interactions: &Interactions,
        pair: Pair,
        _: &dyn Monitor,
    ) -> Result<Derivation> {
        self.work_out(interactions, pair)
    }

    fn pictures(&self) -> Vec<Picture<'_>> {
        let loss = Picture::new("history", |context| self.loss_by_round(context));
        let items = Picture::new("items", |context| self.item_map(context));
        // A decomposition is often exact in one pass, which makes no curve.
        if matches!(self.training, Training::Svd) { vec![items, loss] } else { vec![loss, items] }
    }

    fn measure(&self, side: Side) -> Option<Measure<'_>> {
        let [users, items] = &self.unit_vectors;
        Some(Measure::Factors(match side {
            Side::Users => users.get_or_init(|| self.fit.user_unit_vectors()),
            Side::Items => items.get_or_init(|| self.fit.item_unit_vectors()),
        }))
    }
}
