//! `plot` for every recommender: whom to draw, and the pictures that need no particular method.

use std::rc::Rc;

use ndarray::{Array2, Axis as Along};

use super::interactions::Interactions;
use super::similarity::Measure;
use super::{Recommender, Side, noun_for};
use crate::data::number::MISSING;
use crate::data::{Groups, Table};
use crate::kernels::geometry::top_k::{Scored, TopK};
use crate::kernels::stats::descriptive;
use crate::models::framework::pictures::{chosen_kind, refuse_data};
use crate::runtime::{Call, Result, Value};
use crate::syntax::{error, list_names};
use crate::view::chart::{Axis, Chart, Figure, Layer, Mark, Paint, Ramp, Scale, heatmap};

/// Users, or items, along one side of a matrix.
const MATRIX_SIDE: usize = 20;
/// The most ids that `data` may choose for one picture.
const MOST_CHOSEN: usize = 200;

type Draw<'m> = Box<dyn Fn(&PlotContext) -> Result<Figure> + 'm>;

/// A `kind` of `plot`, and how to draw it.
pub struct Picture<'m> {
    kind: &'static str,
    draw: Draw<'m>,
}

/// What a picture is drawn from.
pub struct PlotContext<'s> {
    pub interactions: &'s Interactions,
    pub call: &'s Call<'s>,
}

impl<'m> Picture<'m> {
    pub fn new(
        kind: &'static str,
        draw: impl Fn(&PlotContext) -> Result<Figure> + 'm,
    ) -> Picture<'m> {
        Picture { kind, draw: Box::new(draw) }
    }
}

pub fn plot(model: &Recommender, call: &Call) -> Result<Figure> {
    let mut pictures = model.method.pictures();
    let side = model.usual_side();
    if let Some(measure) = model.method.measure(side) {
        pictures
            .push(Picture::new("similarity", move |context| similarity(context, &measure, side)));
    }
    pictures.extend([Picture::new("matrix", matrix), Picture::new("tail", long_tail)]);
    let kinds: Vec<(&str, &Picture)> = pictures.iter().map(|own| (own.kind, own)).collect();
    (chosen_kind(call, &kinds)?.draw)(&PlotContext { interactions: &model.interactions, call })
}

impl PlotContext<'_> {
    /// For each side, the ids in that column of `data`, or else so many of the most active.
    pub fn chosen<const N: usize>(&self, sides: [(Side, usize); N]) -> Result<[Vec<u32>; N]> {
        let mut chosen = sides.map(|(side, count)| self.most_active(side, count));
        let Some(table) = self.data()? else { return Ok(chosen) };
        let columns = sides.map(|(side, _)| &self.interactions.ids(side).column);
        if columns.iter().all(|column| table.find(column).is_none()) {
            let error = error!("`data` chooses whom to draw, by {}", list_names(&columns));
            let hint = format!("pass a table or a record with a column `{}`", columns[0]);
            return Err(self.call.blame("data", error.hint(hint)));
        }
        for (((side, _), column), codes) in sides.into_iter().zip(columns).zip(&mut chosen) {
            if table.find(column).is_some() {
                *codes = self.call.about("data", self.codes_in(&table, side))?;
            }
        }
        Ok(chosen)
    }

    pub fn names(&self, side: Side, codes: &[u32]) -> Vec<String> {
        self.interactions.ids(side).cells.take(codes).iter().map(|id| id.to_string()).collect()
    }

    pub fn axis(&self, side: Side, codes: &[u32]) -> Axis {
        let column = self.interactions.ids(side).column.as_str();
        Axis::new(column, Scale::Categories(self.names(side, codes)))
    }

    /// A bar for each item, from the top down. Each series continues where the one before ends.
    pub fn item_bars(&self, items: &[u32], amount: &str, series: Vec<(String, Vec<f64>)>) -> Chart {
        let down = self.axis(Side::Items, items).between(items.len() as f64 - 0.5, -0.5);
        let (mut chart, mut ends) =
            (Chart::new(Axis::linear(amount), down), vec![0.0; items.len()]);
        let needs_legend = series.len() > 1;
        for (name, lengths) in series {
            let bars = (0..).zip(ends.iter_mut().zip(lengths)).map(|(place, (end, length))| {
                *end += length;
                [*end - length, f64::from(place) - 0.4, *end, f64::from(place) + 0.4]
            });
            let layer = Layer::new(Mark::Rectangles(bars.collect()), Paint::Next);
            chart = chart.with(if needs_legend { layer.labelled(name) } else { layer });
        }
        chart
    }

    fn data(&self) -> Result<Option<Rc<Table>>> {
        match self.call.value("data") {
            Value::None => Ok(None),
            Value::Table(table) => Ok(Some(table.clone())),
            Value::Record(record) => Ok(Some(self.call.about("data", record.to_table())?.into())),
            _ => Err(self.call.wrong("data", "a table or a record of ids")),
        }
    }

    /// Each once, in order of appearance.
    fn codes_in(&self, table: &Table, side: Side) -> Result<Vec<u32>> {
        let (ids, noun) = (self.interactions.ids(side), noun_for(side));
        let cells = ids.column_of(table)?;
        let mut firsts = Groups::of(cells).firsts;
        firsts.sort_unstable();
        if !(1..=MOST_CHOSEN).contains(&firsts.len()) {
            let error = error!("`data` names {} {noun}s", firsts.len());
            return Err(error.hint(format!("a picture has room for 1 to {MOST_CHOSEN}")));
        }
        ids.known_codes(&cells.take(&firsts), noun)
    }

    /// All of them in their own order, if there are no more than `count`.
    fn most_active(&self, side: Side, count: usize) -> Vec<u32> {
        let codes = self.interactions.ids(side).all_codes();
        if codes.len() <= count {
            return codes;
        }
        let activity = |code| match side {
            Side::Users => self.interactions.items_of(code).len() as f64,
            Side::Items => self.interactions.user_count(code),
        };
        let entries = codes.into_iter().map(|item| Scored { item, score: activity(item) });
        TopK::among(entries, count).iter().map(|entry| entry.item).collect()
    }

    /// "the 20 most active users", for a title.
    pub fn describe(&self, side: Side, codes: &[u32]) -> String {
        let ids = self.interactions.ids(side);
        let is_chosen = matches!(self.data(), Ok(Some(table)) if table.find(&ids.column).is_some());
        match side {
            _ if is_chosen || codes.len() == ids.len() => format!("{}s", noun_for(side)),
            Side::Users => format!("the {} most active users", codes.len()),
            Side::Items => format!("the {} most popular items", codes.len()),
        }
    }
}

/// Who has rated what. The gaps are what a recommender fills.
fn matrix(context: &PlotContext) -> Result<Figure> {
    let interactions = context.interactions;
    let [users, items] =
        context.chosen([(Side::Users, MATRIX_SIDE), (Side::Items, MATRIX_SIDE)])?;
    let cell = |(user, item)| interactions.value((users[user], items[item])).unwrap_or(MISSING);
    let cells = Array2::from_shape_fn((users.len(), items.len()), cell);
    let (across, down) = (context.axis(Side::Items, &items), context.axis(Side::Users, &users));
    let amount = interactions.rating.as_deref().unwrap_or("events");
    let title = format!(
        "{} of {} by {}",
        if interactions.has_ratings() { "Ratings" } else { "Use" },
        context.describe(Side::Items, &items),
        context.describe(Side::Users, &users)
    );
    let chart = heatmap(cells.view(), across, down, amount, Ramp::Rising).titled(title);
    Ok(explaining_gaps(chart, &cells, "a gap in the data"))
}

fn long_tail(context: &PlotContext) -> Result<Figure> {
    refuse_data(context.call)?;
    let ranking = context.interactions.popular(&[], usize::MAX);
    let users: Vec<f64> = ranking.iter().map(|entry| entry.score).collect();
    let ranks: Vec<f64> = (1..=users.len()).map(|rank| rank as f64).collect();
    let area = Mark::Band { x: ranks.clone(), lower: vec![0.0; users.len()], upper: users.clone() };
    let top = if users.len() > 1 { Layer::line(ranks, users) } else { Layer::points(ranks, users) };
    let across = Axis::new("items, from the most popular to the least", Scale::Whole);
    Ok(Chart::new(across, Axis::new("users", Scale::Whole))
        .titled("How the users spread over the items")
        .with(Layer::new(area, Paint::Series(0)))
        .with(top.painted(Paint::Series(0)))
        .into())
}

fn similarity(context: &PlotContext, measure: &Measure, side: Side) -> Result<Figure> {
    let [codes] = context.chosen([(side, MATRIX_SIDE)])?;
    let cells = measure.among(&codes, context.call.monitor())?;
    let order = chain(&cells);
    let cells = cells.select(Along(0), &order).select(Along(1), &order);
    let codes: Vec<u32> = order.iter().map(|&place| codes[place]).collect();
    let axis = context.axis(side, &codes);
    let chart = heatmap(cells.view(), axis.clone(), axis, "similarity", Ramp::Diverging)
        .titled(format!("Similarity of {}", context.describe(side, &codes)));
    Ok(explaining_gaps(chart, &cells, "too little to compare the two by"))
}

fn explaining_gaps(chart: Chart, cells: &Array2<f64>, meaning: &str) -> Figure {
    let has_gaps = cells.iter().any(|cell| cell.is_nan());
    if has_gaps { chart.noted(format!("Grey: {meaning}.")) } else { chart }.into()
}

/// An order in which each is the most like the few before it, so that groups show as blocks.
fn chain(similarities: &Array2<f64>) -> Vec<usize> {
    const LOOK_BACK: usize = 3;
    let (mut order, mut rest) = (Vec::new(), Vec::from_iter(0..similarities.nrows()));
    while !rest.is_empty() {
        let closeness = |&next: &usize| -> f64 {
            let recent = order.iter().rev().take(LOOK_BACK).map(|&at| similarities[[at, next]]);
            recent.filter(|similarity: &f64| !similarity.is_nan()).sum()
        };
        let closest = descriptive::argmax(&rest.iter().map(closeness).collect::<Vec<_>>());
        order.push(rest.remove(closest));
    }
    order
}
