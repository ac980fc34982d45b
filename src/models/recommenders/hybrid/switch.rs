//! A switching hybrid: one model for the users with enough items, and another for the rest.

use super::member::{self, Member};
use crate::data::{Datum, Stored, Text, table};
use crate::kernels::exec::monitor::Monitor;
use crate::models::framework::explanation::Explanation;
use crate::models::framework::pictures::refuse_data;
use crate::models::recommenders::explanation::Derivation;
use crate::models::recommenders::interactions::Interactions;
use crate::models::recommenders::pictures::{Picture, PlotContext};
use crate::models::recommenders::{Method, Pair, Shortlist};
use crate::runtime::{Fields, Result, record};
use crate::syntax::plural;
use crate::view::Document;
use crate::view::chart::{Axis, Chart, Figure, Layer, Mark, Paint, Scale};

/// About the most bars in the picture of the users.
const BARS: usize = 40;

pub struct Switch {
    pub members: [Member; 2],
    /// A user with fewer items than this in the first model's data gets the second.
    pub below: usize,
}

impl Switch {
    /// The place of the member that the length of the user's history calls for.
    fn due(&self, user: u32) -> usize {
        usize::from(self.members[0].item_count(user) < self.below)
    }

    /// The place of the member that is due, or of the other if only that knows the user's taste.
    fn choice(&self, user: u32) -> usize {
        let due = self.due(user);
        let other = 1 - due;
        if !self.members[due].has_profile(user) && self.members[other].has_profile(user) {
            other
        } else {
            due
        }
    }

    /// The users by their number of items, and by the model that they get.
    fn users_by_model(&self, context: &PlotContext) -> Result<Figure> {
        refuse_data(context.call)?;
        let users = context.interactions.users.all_codes();
        let count = |user| self.members[0].item_count(user);
        let most = users.iter().map(|&user| count(user)).max().unwrap_or(0);
        // One bar begins at the threshold.
        let width = (most + 1).div_ceil(BARS);
        let shift = (width - self.below % width) % width;
        let mut heights = vec![[0.0; 2]; (most + shift) / width + 1];
        users
            .iter()
            .for_each(|&user| heights[(count(user) + shift) / width][self.choice(user)] += 1.0);

        let edge = |bar: usize| (bar * width).saturating_sub(shift) as f64 - 0.5;
        let bars = |place: usize| {
            let filled = heights.iter().enumerate().filter(|(_, users)| users[place] > 0.0);
            let bars = filled.map(|(bar, users)| {
                let base: f64 = users[..place].iter().sum();
                [edge(bar), base, edge(bar + 1), base + users[place]]
            });
            Layer::new(Mark::Rectangles(bars.collect()), Paint::Series(place))
                .labelled(member::labels(&self.members).swap_remove(place))
        };
        let across = Axis::new("items that the user has", Scale::Whole);
        Ok(Chart::new(across, Axis::new("users", Scale::Whole))
            .titled(format!(
                "Who gets which model: the switch is at {}",
                plural(self.below, "item")
            ))
            .with(bars(0))
            .with(bars(1))
            .with(Layer::new(Mark::Vertical(self.below as f64 - 0.5), Paint::Ink))
            .into())
    }

    /// Has each member `answer` its users' questions in one go, and puts the answers back in order.
    fn dispatch<Q: Copy, A>(
        &self,
        questions: &[Q],
        user_of: impl Fn(Q) -> u32,
        answer: impl Fn(&Member, Vec<Q>) -> Result<Vec<A>>,
    ) -> Result<Vec<A>> {
        let choices: Vec<usize> =
            questions.iter().map(|&question| self.choice(user_of(question))).collect();
        let answers_of = |place: usize| {
            let own = questions.iter().zip(&choices).filter(|(_, choice)| **choice == place);
            answer(&self.members[place], own.map(|(&question, _)| question).collect())
                .map(Vec::into_iter)
        };
        let mut answers = [answers_of(0)?, answers_of(1)?];
        Ok(choices.iter().filter_map(|&choice| answers[choice].next()).collect())
    }
}

impl Method for Switch {
    fn name(&self) -> &'static str {
        "hybrid"
    }

    fn title(&self, _: &Interactions) -> &'static str {
        "Hybrid recommender: a switch"
    }

    fn summary(&self, interactions: &Interactions) -> Result<Document> {
        let names = self.members.iter().map(Member::name);
        let rules = [format!("{} or more", self.below), format!("fewer than {}", self.below)];
        let (mut users, mut redirected, mut unknown) = ([0usize; 2], 0, 0);
        for user in 0..interactions.users.len() as u32 {
            users[self.due(user)] += 1;
            redirected += usize::from(self.choice(user) != self.due(user));
            unknown += usize::from(!self.has_profile(interactions, user));
        }
        let [first, second] =
            self.members.each_ref().map(|member| &member.model.interactions.rating);
        let notes = [
            (redirected > 0).then(|| {
                format!(
                    "The other model answers for {}, of whose taste the one that is due knows \
                     nothing.",
                    plural(redirected, "user")
                )
            }),
            (unknown > 0).then(|| {
                format!(
                    "The popular items go to {}, of whose taste neither knows anything.",
                    plural(unknown, "user")
                )
            }),
            (first != second).then(|| {
                "The two predict different things, so do not compare their users' scores."
                    .to_owned()
            }),
        ];
        let models = table! {"model" => names, "items" => rules.map(Text::from), "users" => users}?;
        Ok(Document::default()
            .table("Models, by a user's number of items in the first one's data", &models)
            .paragraph(notes.into_iter().flatten().collect::<Vec<_>>().join(" ")))
    }

    fn fields<'m>(&'m self, _: &'m Interactions) -> Fields<'m> {
        Fields::default()
            .with("models", || member::as_values(&self.members))
            .with("switch_below", || self.below)
    }

    fn save(&self) -> Datum {
        Datum::record([
            ("models", member::store(&self.members)),
            ("switch_below", self.below.store()),
        ])
    }

    fn scores(&self, _: &Interactions, pairs: &[Pair], monitor: &dyn Monitor) -> Result<Vec<f64>> {
        self.dispatch(
            pairs,
            |(user, _)| user,
            |member, pairs| member.predict(pairs.into_iter(), monitor),
        )
    }

    fn shrinks(&self, _: &Interactions) -> bool {
        self.members.iter().any(Member::shrinks)
    }

    fn list_scores(
        &self,
        _: &Interactions,
        pairs: &[Pair],
        monitor: &dyn Monitor,
    ) -> Result<Vec<f64>> {
        let scores = |member: &Member, pairs: Vec<Pair>| {
            let own: Vec<Pair> = pairs.into_iter().map(|pair| member.own(pair)).collect();
            member.model.list_scores(&own, monitor)
        };
        self.dispatch(pairs, |(user, _)| user, scores)
    }

    fn explain_list_score(
        &self,
        _: &Interactions,
        pair: Pair,
        monitor: &dyn Monitor,
    ) -> Result<Option<Explanation>> {
        let member = &self.members[self.choice(pair.0)];
        member.model.work_out_list_score(member.own(pair), monitor)
    }

    fn has_profile(&self, _: &Interactions, user: u32) -> bool {
        self.members[self.choice(user)].has_profile(user)
    }

    fn recommend(
        &self,
        interactions: &Interactions,
        users: &[u32],
        n: usize,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Shortlist>> {
        let lists = |member: &Member, users: Vec<u32>| {
            // The member may offer items that the user has in the other's data.
            let elsewhere = |&user: &u32| {
                interactions.items_of(user).len().saturating_sub(member.item_count(user))
            };
            let spare = users.iter().map(elsewhere).max().unwrap_or(0);
            let own: Vec<u32> = users.iter().map(|&user| member.users.own(user)).collect();
            let trimmed = |(list, user): (Shortlist, u32)| {
                let (list, owned) =
                    (member.joint_list(list).into_iter(), interactions.items_of(user));
                list.filter(|entry| owned.binary_search(&entry.item).is_err()).take(n).collect()
            };
            Ok(member
                .model
                .recommend(&own, n + spare, monitor)?
                .into_iter()
                .zip(users)
                .map(trimmed)
                .collect())
        };
        self.dispatch(users, |user| user, lists)
    }

    fn recommend_liked(
        &self,
        _: &Interactions,
        liked: &[u32],
        n: usize,
        monitor: &dyn Monitor,
    ) -> Result<Shortlist> {
        let due = usize::from(liked.len() < self.below);
        Ok(match self.members[due].recommend_liked(liked, n, monitor)? {
            Some(list) => list,
            None => self.members[1 - due].recommend_liked(liked, n, monitor)?.unwrap_or_default(),
        })
    }

    fn explain(&self, _: &Interactions, pair: Pair, monitor: &dyn Monitor) -> Result<Derivation> {
        let (items, place) = (self.members[0].item_count(pair.0), self.choice(pair.0));
        let (is_short, member) = (items < self.below, &self.members[place]);
        let reason = match usize::from(is_short) == place {
            true => "so",
            false => "but the model that is due knows nothing of their taste, so",
        };
        let opening = Document::default().paragraph(format!(
            "The user has {} in the first model's data. That is {} {}, {reason} model {place}, \
             `{}`, answers.",
            plural(items, "item"),
            if is_short { "fewer than" } else { "at least" },
            self.below,
            member.name()
        ));
        let Derivation { steps, result } = member.model.work_out(member.own(pair), monitor)?;
        let parts = record! {"items" => items, "model" => place, "part" => steps.parts};
        Ok(Derivation::new(opening.then(steps.page), parts, result))
    }

    fn pictures(&self) -> Vec<Picture<'_>> {
        vec![Picture::new("parts", |context| self.users_by_model(context))]
    }
}
