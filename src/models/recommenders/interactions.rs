//! The user-item interaction matrix, read from a long table, and what it says without a model.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::rc::Rc;

use super::evaluation::require_complete;
use super::features::Descriptions;
use super::ids::{Ids, UNKNOWN};
use super::{Pair, Shortlist, Side};
use crate::data::design::refuse_gaps;
use crate::data::formula::Factor;
use crate::data::{Cells, Datum, Formula, Stored, Table, Text};
use crate::kernels::geometry::top_k::Scored;
use crate::kernels::linalg::csr::{CsrMatrix, RepeatedPair, Triplets};
use crate::kernels::models::recommenders::shrinkage::{Evidence, Shrinkage};
use crate::kernels::stats::descriptive;
use crate::runtime::{Call, Result};
use crate::syntax::{Diagnostic, error, plural};
use crate::view::figures::{figure, significant};

pub const IMPLICIT: (&str, &str) = (
    "implicit = none",
    "`true` if the target counts events, such as plays or purchases, and is no rating. A formula \
     without a target counts each row as one event.",
);

/// Sums of squares of values up to this size are far from overflowing.
const LARGEST_VALUE: f64 = 1e50;

/// What the rows of the data may be.
#[derive(Clone, Copy, PartialEq)]
pub enum Accepts {
    Ratings,
    /// The formula and the option `implicit` say which.
    RatingsOrEvents,
}

pub struct Interactions {
    pub users: Ids,
    pub items: Ids,
    /// Users × items: ratings, or positive numbers of events. Those that only a table of features
    /// names have no cells.
    pub matrix: CsrMatrix,
    /// The column of ratings; `None` for events.
    pub rating: Option<Text>,
    /// What counted the events, unless each row was one.
    pub count: Option<Factor>,
    means: OnceCell<Means>,
    shrinkage: OnceCell<Shrinkage>,
    popularity: OnceCell<Popularity>,
}

struct Means {
    overall: f64,
    range: (f64, f64),
    users: Vec<f64>,
    items: Vec<f64>,
}

struct Popularity {
    /// Each item's number of users.
    counts: Vec<f64>,
    ranking: Shortlist,
}

impl Interactions {
    /// From the arguments `data` and `formula`, with the further ids of the tables of features.
    pub fn read(call: &Call, accepts: Accepts, described: &Descriptions) -> Result<Interactions> {
        let (table, formula) =
            (call.get::<Rc<Table>>("data")?, call.get::<Rc<Formula>>("formula")?);
        let [user, item] = call.about("formula", id_columns(&formula, &table))?;
        let rating = rating_column(call, &formula, accepts)?;
        let target = formula
            .target
            .as_ref()
            .map(|target| Ok::<_, Diagnostic>((target.to_string(), target.values(&table)?)));
        let target = call.about("formula", target.transpose())?;
        let (user_cells, item_cells) = (table.column(&user)?.cells(), table.column(&item)?.cells());
        let ids = [(user.to_string(), user_cells), (item.to_string(), item_cells)];
        let target = target.as_ref().map(|(name, cells)| (name.clone(), &**cells));
        call.about("data", refuse_gaps(ids.into_iter().chain(target.clone())))?;
        let values = match target {
            Some((name, cells)) => call.about("data", values_of(&name, cells, rating.is_some()))?,
            None => vec![1.0; table.len()].into(),
        };

        call.monitor().reserve(28.0 * table.len() as f64)?;
        let (users, rows) = described.users.ids_with(call, &user, user_cells)?;
        let (items, columns) = described.items.ids_with(call, &item, item_cells)?;
        let triplets = Triplets {
            rows: &rows,
            columns: &columns,
            values: &values,
            shape: (users.len(), items.len()),
        };
        let matrix = match rating {
            None => events(triplets),
            Some(_) => CsrMatrix::distinct(triplets).map_err(|repeat| {
                let pair = [users.quoted(rows[repeat.first]), items.quoted(columns[repeat.first])];
                call.blame("data", repeated(repeat, pair, [&user, &item], accepts))
            })?,
        };
        if matrix.values().is_empty() {
            let error = error!("there are no ratings or events to fit on");
            return Err(call.blame("data", error.hint("check the steps that filtered the data")));
        }
        let count = formula.target.clone().filter(|_| rating.is_none());
        Ok(Interactions { count, ..Interactions::new(users, items, matrix, rating) })
    }

    /// `matrix` has at least one cell.
    pub fn new(users: Ids, items: Ids, matrix: CsrMatrix, rating: Option<Text>) -> Interactions {
        Interactions {
            users,
            items,
            matrix,
            rating,
            count: None,
            means: OnceCell::new(),
            shrinkage: OnceCell::new(),
            popularity: OnceCell::new(),
        }
    }

    pub fn has_ratings(&self) -> bool {
        self.rating.is_some()
    }

    pub fn ids(&self, side: Side) -> &Ids {
        if side == Side::Users { &self.users } else { &self.items }
    }

    /// The rating or the number of events, if there is one. Either code may be `UNKNOWN`.
    pub fn value(&self, (user, item): Pair) -> Option<f64> {
        let place = self.items_of(user).binary_search(&item).ok()?;
        Some(self.matrix.row(user as usize).1[place])
    }

    /// Ascending; none for an `UNKNOWN` user.
    pub fn items_of(&self, user: u32) -> &[u32] {
        if user == UNKNOWN { &[] } else { self.matrix.row(user as usize).0 }
    }

    /// Every cell, user after user.
    pub fn cells(&self) -> impl Iterator<Item = (Pair, f64)> {
        (0..self.users.len()).flat_map(|user| {
            self.matrix.cells(user).map(move |(item, value)| ((user as u32, item as u32), value))
        })
    }

    /// The item's mean rating; if it is unknown the user's, and if both are that of all ratings.
    pub fn mean_rating(&self, pair: Pair) -> f64 {
        match pair {
            (UNKNOWN, UNKNOWN) => self.means().overall,
            (user, UNKNOWN) => self.means().users[user as usize],
            (_, item) => self.item_mean(item),
        }
    }

    pub fn item_mean(&self, item: u32) -> f64 {
        self.means().items[item as usize]
    }

    /// The value of an item that a user likes: the top rating, or a typical number of events.
    pub fn value_of_liking(&self) -> f64 {
        if self.has_ratings() { self.means().range.1 } else { self.means().overall }
    }

    /// Brings a predicted rating within the range seen. The score of an event has no bounds.
    pub fn clip(&self, prediction: f64) -> f64 {
        if !self.has_ratings() {
            return prediction;
        }
        let (lowest, highest) = self.means().range;
        prediction.clamp(lowest, highest)
    }

    /// Clips scores that are predictions. The order stays, so it still tells equal ones apart.
    /// Shrunk scores are no ratings, and stay as they were ranked.
    pub fn clipped(&self, mut list: Shortlist) -> Shortlist {
        if self.has_ratings() && !self.shrinkage().has_effect() {
            list.iter_mut().for_each(|entry| entry.score = self.clip(entry.score));
        }
        list
    }

    pub fn shrinkage(&self) -> &Shrinkage {
        self.shrinkage.get_or_init(|| Shrinkage::new(&self.matrix))
    }

    pub fn evidence(&self, side: Side) -> &Evidence {
        if side == Side::Users { &self.shrinkage().users } else { &self.shrinkage().items }
    }

    /// For each row of held-out data, whether anything happened: a count of 0 is no event.
    pub fn are_events(&self, table: &Table) -> Result<Vec<bool>> {
        let is_in_table =
            |count: &&Factor| count.columns().iter().all(|name| table.find(name).is_some());
        let Some(count) = self.count.as_ref().filter(is_in_table) else {
            return Ok(vec![true; table.len()]);
        };
        let (name, cells) = (count.to_string(), count.values(table)?);
        require_complete(&name, &cells)?;
        Ok(values_of(&name, &cells, false)?.iter().map(|&count| count > 0.0).collect())
    }

    pub fn user_count(&self, item: u32) -> f64 {
        self.popularity().counts[item as usize]
    }

    /// The `n` items with the most users, but for those in `owned`, which is ascending.
    pub fn popular(&self, owned: &[u32], n: usize) -> Shortlist {
        let ranking = self.popularity().ranking.iter().copied();
        ranking.filter(|entry| owned.binary_search(&entry.item).is_err()).take(n).collect()
    }

    /// The opening of a summary.
    pub fn describe(&self) -> String {
        let (users, items, cells) =
            (self.users.len(), self.items.len(), self.matrix.values().len());
        let sizes = format!(
            "Fitted on {} (`{}`) and {} (`{}`)",
            plural(users, "user"),
            self.users.column,
            plural(items, "item"),
            self.items.column
        );
        let filled = significant(100.0 * cells as f64 / (users as f64 * items as f64), 3);
        if !self.has_ratings() {
            let pairs = plural(cells, "pair");
            return format!("{sizes}, which meet in {pairs} ({filled}% of all).");
        }
        let Means { overall, range: (lowest, highest), .. } = *self.means();
        format!(
            "{sizes}, with {} ({filled}% of all pairs). Their mean is {}, and predictions are \
             clipped to their range, {} to {}.",
            plural(cells, "rating"),
            significant(overall, 4),
            figure(lowest),
            figure(highest)
        )
    }

    fn means(&self) -> &Means {
        self.means.get_or_init(|| {
            let overall = descriptive::mean(self.matrix.values());
            Means {
                overall,
                range: descriptive::extent(self.matrix.values()),
                users: self.matrix.row_means(overall),
                items: self.matrix.column_means(overall),
            }
        })
    }

    fn popularity(&self) -> &Popularity {
        self.popularity.get_or_init(|| {
            let counts = self.matrix.column_totals(|_| 1.0);
            let mut ranking: Shortlist =
                (0..).zip(&counts).map(|(item, &score)| Scored { item, score }).collect();
            ranking.sort_unstable();
            Popularity { counts, ranking }
        })
    }
}

/// The users' column and the items'.
fn id_columns(formula: &Formula, table: &Table) -> Result<[Text; 2]> {
    let name = |term: &[Factor]| match term {
        [Factor::Column(name) | Factor::Category(name)] => Some(name.clone()),
        _ => None,
    };
    let names = match &formula.terms(table)?[..] {
        [user, item] if formula.intercept => name(user).zip(name(item)),
        _ => None,
    };
    names.map(<[Text; 2]>::from).ok_or_else(|| {
        error!("a recommender's formula names two columns: the user's, and then the item's")
            .hint("write `rating ~ user + item`, or `~ user + item` if each row is one event")
    })
}

/// `None` if the rows are events.
fn rating_column(call: &Call, formula: &Formula, accepts: Accepts) -> Result<Option<Text>> {
    let implicit = call.optional_declared("implicit", Call::get::<bool>)?;
    let error = match &formula.target {
        _ if implicit == Some(true) => return Ok(None),
        Some(Factor::Column(name)) => return Ok(Some(name.clone())),
        Some(target) => error!("the ratings must be a plain column, but got `{target}`")
            .hint("make that column first, with `mutate`"),
        None if accepts == Accepts::RatingsOrEvents && implicit.is_none() => return Ok(None),
        None if accepts == Accepts::RatingsOrEvents => {
            error!("`implicit = false` needs ratings, but the formula has no target")
                .hint("write `rating ~ user + item`, or leave `implicit` out")
        }
        None => error!("`{}` needs ratings, but the formula has no target", call.name())
            .hint("write `rating ~ user + item`; for events, use `als`, `content` or `popular`"),
    };
    Err(call.blame("formula", error))
}

/// The cells have no gaps.
fn values_of<'c>(name: &str, cells: &'c Cells, are_ratings: bool) -> Result<Cow<'c, [f64]>> {
    let values = cells.numbers().ok_or_else(|| {
        error!("`{name}` must hold numbers, but it holds {}s", cells.kind())
            .hint("give each a number first, or write `~ user + item` to count rows as events")
    })?;
    if let Some(row) = values.iter().position(|value| value.abs() > LARGEST_VALUE) {
        let error = error!(
            "`{name}` is {} in row {row}, which is too large to compute with",
            figure(values[row])
        );
        return Err(error.hint("change its unit"));
    }
    match values.iter().position(|&value| !are_ratings && value < 0.0) {
        Some(row) => {
            Err(error!("`{name}` counts events, but it is {} in row {row}", figure(values[row]))
                .hint(
                    "remove returns and refunds with `filter`; for ratings, leave `implicit` out",
                ))
        }
        None => Ok(values),
    }
}

/// A count of 0 is no event, so the item can still be recommended.
fn events(triplets: Triplets) -> CsrMatrix {
    let matrix = CsrMatrix::summing(triplets);
    match matrix.values().contains(&0.0) {
        true => matrix.filter_map(|_, _, count| (count > 0.0).then_some(count)),
        false => matrix,
    }
}

fn repeated(
    repeat: RepeatedPair,
    [user, item]: [String; 2],
    columns: [&Text; 2],
    accepts: Accepts,
) -> Diagnostic {
    let (RepeatedPair { first, second }, [users, items]) = (repeat, columns);
    let error = error!("user {user} has rated item {item} twice, in rows {first} and {second}")
        .hint(format!(
            "keep one rating for each pair, such as the mean from `summarize(t, by = \
             [\"{users}\", \"{items}\"], …)`"
        ));
    match accepts {
        Accepts::Ratings => error,
        Accepts::RatingsOrEvents => {
            error.hint("if the numbers count events, `implicit = true` adds them up")
        }
    }
}

impl Stored for Interactions {
    fn store(&self) -> Datum {
        let (rows, columns): (Vec<u32>, Vec<u32>) = self.cells().map(|(pair, _)| pair).unzip();
        Datum::record([
            ("users", self.users.store()),
            ("items", self.items.store()),
            ("rows", rows.store()),
            ("columns", columns.store()),
            ("values", f64::store_all(self.matrix.values())),
            ("rating", self.rating.store()),
            ("count", self.count.store()),
        ])
    }

    fn restore(datum: &Datum) -> Option<Interactions> {
        let (users, items): (Ids, Ids) = (datum.part("users")?, datum.part("items")?);
        let (rows, columns): (Vec<u32>, Vec<u32>) = (datum.part("rows")?, datum.part("columns")?);
        let values = datum.part::<Vec<f64>>("values").filter(|values| {
            !values.is_empty()
                && values.iter().all(|value| value.abs() <= LARGEST_VALUE * f64::from(u32::MAX))
        })?;
        let are_codes = |codes: &[u32], ids: &Ids| {
            codes.len() == values.len() && codes.iter().all(|&code| (code as usize) < ids.len())
        };
        if !(are_codes(&rows, &users) && are_codes(&columns, &items)) {
            return None;
        }
        let triplets = Triplets {
            rows: &rows,
            columns: &columns,
            values: &values,
            shape: (users.len(), items.len()),
        };
        let (matrix, count) = (CsrMatrix::distinct(triplets).ok()?, datum.part("count")?);
        Some(Interactions {
            count,
            ..Interactions::new(users, items, matrix, datum.part("rating")?)
        })
    }
}
