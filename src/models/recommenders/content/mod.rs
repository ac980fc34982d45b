//! Content-based recommendation: items whose features resemble those of the user's own.

mod explanation;
mod picture;

use super::explanation::Derivation;
use super::features::{Described, Descriptions};
use super::interactions::{Accepts, IMPLICIT, Interactions};
use super::pictures::Picture;
use super::similarity::Measure;
use super::{Method, Pair, Recommender, Shortlist, Side};
use crate::data::{Datum, Stored, Text, stored};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::geometry::cosine::UnitVectors;
use crate::kernels::models::recommenders::content::{self, Content, Settings, Users};
use crate::kernels::models::recommenders::features::FeatureError;
use crate::runtime::{Builtin, Call, Fields, Result, Value};
use crate::syntax::{error, plural};
use crate::view::Document;

pub fn builtins() -> Vec<Builtin> {
    let content = Builtin::new("content(data, formula, items)", fit)
        .about(
            "Content-based recommendation: more of what the user has liked, going by the items' \
             features. Use it when items are new or rarely rated, since it needs nobody else's \
             opinion.\n\n\
             `items` is a table with the data's item column; every other column is a feature, and \
             a text becomes a 0/1 column for each level. A user's profile is the sum of their \
             items' features, each scaled to length 1 and weighted by the number of events, or by \
             the rating less the mean of all ratings. A score is the cosine of profile and item. \
             With ratings, `predict` gives the mean of the user's ratings, weighted by their \
             items' positive cosines with this one.\n\n\
             The summary lists the features, and counts the items that lack them and are \
             therefore like no other.\n\n\
             `explain(m, {user, item})` gives each feature's part in the score, and for a rating \
             the user's items that share features with this one. `plot` draws the \"features\" of \
             users and items side by side; other kinds are \"similarity\" (of items), and \
             \"matrix\" and \"tail\" as for `popular`. `data` chooses the users and items.\n\n\
             Fields: features (their names), item_vectors and profiles (a row for each id), \
             loadings (features × components, if compressed), user_ids, item_ids.",
        )
        .option(
            "users = none",
            "A table with the data's user column, which gives newcomers a profile and counts as \
             one more item for the others. With the same features as `items` it states tastes; \
             from any others, such as age, a ridge regression learns them.",
        )
        .option(
            "components = none",
            "Compress the features to this many latent factors, by the SVD, so that related \
             features count as alike.",
        )
        .option(
            "scale = true",
            "Standardise each feature that is not 0/1, so that units do not matter.",
        )
        .options(&[IMPLICIT])
        .example(
            "m = content(dataset(\"ratings\"), rating ~ user + item, items = \
             dataset(\"movies\"))\n\
             recommend(m, 7, n = 3)",
        );
    vec![content]
}

pub(super) struct ContentBased {
    fit: Content,
    features: Vec<Text>,
    /// Sentences on how the tables were used.
    notes: Text,
}

stored!(ContentBased { fit, features, notes }
    if fit.loadings.as_ref().map_or((fit.items.0.ncols(), fit.items.0.ncols()), |all| all.dim())
        == (features.len(), fit.items.0.ncols()));
stored!(Content { items, profiles, loadings });

impl Stored for UnitVectors {
    fn store(&self) -> Datum {
        self.0.store()
    }

    fn restore(datum: &Datum) -> Option<UnitVectors> {
        Stored::restore(datum)
            .map(UnitVectors)
            .filter(|rows| rows.0.iter().all(|cell| cell.abs() < 2.0))
    }
}

fn fit(call: &mut Call) -> Result<Value> {
    let (tables, scale) = (Descriptions::read(call)?, call.get("scale")?);
    let interactions = Interactions::read(call, Accepts::RatingsOrEvents, &tables)?;
    let items = tables
        .items
        .encode(call, &interactions.items, scale)?
        .ok_or_else(|| call.wrong("items", "a table"))?;
    let tastes = tables.users.encode_like(call, &interactions.users, &items)?;
    let traits = if tastes.is_none() {
        tables.users.encode(call, &interactions.users, scale)?
    } else {
        None
    };
    let users = (tastes.as_ref().map(|table| Users::Tastes(table.features())))
        .or(traits.as_ref().map(|table| Users::Traits(table.features())));

    let settings =
        Settings { has_ratings: interactions.has_ratings(), components: components(call, &items)? };
    let fit = content::fit(&interactions.matrix, items.features(), users, &settings, &*call.task())
        .map_err(|error| match error {
            FeatureError::NothingInCommon if traits.is_some() => {
                tables.users.failure(call, &interactions.users, error)
            }
            _ => tables.items.failure(call, &interactions.items, error),
        })?;

    let undescribed = interactions.items.len() - items.len();
    let notes = [
        Some(format!("The features are {}.", items.preparation())),
        settings
            .components
            .map(|count| format!("They are compressed to {}.", plural(count, "latent factor"))),
        (undescribed > 0).then(|| {
            format!(
                "The table lacks {} of the data, which can only score 0.",
                plural(undescribed, "item")
            )
        }),
        tastes.map(|table| format!("Tastes are stated for {}.", plural(table.len(), "user"))),
        traits.map(|table| {
            format!(
                "For {}, tastes are also learned from {}.",
                plural(table.len(), "user"),
                table.preparation()
            )
        }),
    ];
    let notes = notes.into_iter().flatten().collect::<Vec<_>>().join(" ").into();
    Ok(Recommender::value(interactions, ContentBased { fit, features: items.names(), notes }))
}

fn components(call: &Call, items: &Described) -> Result<Option<usize>> {
    let features = items.names().len();
    match call.optional("components", Call::count)? {
        Some(count) if count > features => {
            let error = error!(
                "{} cannot be compressed to {count} components",
                plural(features, "feature")
            );
            Err(call.blame("components", error.hint("choose fewer, or leave it out")))
        }
        components => Ok(components),
    }
}

pub(super) fn load(saved: &Datum, interactions: &Interactions) -> Option<ContentBased> {
    ContentBased::restore(saved).filter(|model| {
        let fit = &model.fit;
        fit.items.0.nrows() == interactions.items.len()
            && fit.profiles.0.dim() == (interactions.users.len(), fit.items.0.ncols())
            && model.axis_names().len() == fit.items.0.ncols()
    })
}

impl Method for ContentBased {
    fn name(&self) -> &'static str {
        "content"
    }

    fn title(&self, _: &Interactions) -> &'static str {
        "Content-based recommender"
    }

    fn summary(&self, interactions: &Interactions) -> Result<Document> {
        let weight =
            if interactions.has_ratings() { "(rating − mean of all ratings)" } else { "events" };
        Ok(Document::default().paragraph(self.notes.as_str()).verbatim(format!(
            "profile = Σ {weight}·features / |features|\nscore = cosine(profile, item's features)"
        )))
    }

    fn fields<'m>(&'m self, _: &'m Interactions) -> Fields<'m> {
        Fields::default()
            .with("features", || self.features.clone())
            .with("item_vectors", || self.fit.items.0.clone())
            .with("profiles", || self.fit.profiles.0.clone())
            .with_some("loadings", &self.fit.loadings)
    }

    fn save(&self) -> Datum {
        self.store()
    }

    fn scores(&self, _: &Interactions, pairs: &[Pair], _: &dyn Monitor) -> Result<Vec<f64>> {
        Ok(pairs.iter().map(|&(user, item)| self.fit.score(user as usize, item as usize)).collect())
    }

    fn ratings(
        &self,
        interactions: &Interactions,
        pairs: &[Pair],
        monitor: &dyn Monitor,
    ) -> Result<Vec<f64>> {
        let rate = |&(user, item): &Pair| {
            monitor.check()?;
            let rating = self.fit.rating(&interactions.matrix, user as usize, item as usize);
            Ok(rating.unwrap_or_else(|| interactions.item_mean(item)))
        };
        pairs.iter().map(rate).collect()
    }

    fn has_profile(&self, _: &Interactions, user: u32) -> bool {
        self.fit.profiles.is_nonzero(user as usize)
    }

    fn recommend(
        &self,
        interactions: &Interactions,
        users: &[u32],
        n: usize,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Shortlist>> {
        Ok(self.fit.recommend(&interactions.matrix, users, n, monitor)?)
    }

    fn recommend_liked(
        &self,
        interactions: &Interactions,
        liked: &[u32],
        n: usize,
        monitor: &dyn Monitor,
    ) -> Result<Shortlist> {
        if !liked.iter().any(|&item| self.fit.items.is_nonzero(item as usize)) {
            return Err(error!(
                "the item {} has no features to go by",
                interactions.items.quoted(liked[0])
            )
            .hint("describe it in `items`, or add another pick"));
        }
        Ok(self.fit.recommend_liked(liked, n, monitor)?)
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
        vec![Picture::new("features", |context| self.profiles_and_items(context))]
    }

    fn measure(&self, side: Side) -> Option<Measure<'_>> {
        Some(Measure::Features(if side == Side::Users {
            &self.fit.profiles
        } else {
            &self.fit.items
        }))
    }
}
