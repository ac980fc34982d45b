//! `evaluate`: rmse and mae of ratings, and precision, recall and NDCG at k of top-k lists.

use super::verbs::{Asked, pairs_table};
use super::{Recommender, is_known};
use crate::data::number::MISSING;
use crate::data::{Cells, Groups};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::geometry::top_k::Scored;
use crate::models::framework::metrics::Errors;
use crate::runtime::{Call, Record, Result};
use crate::syntax::{error, plural};

pub fn evaluate(model: &Recommender, call: &Call) -> Result<Record> {
    if call.declares("y") {
        return Err(call.blame(
            "y",
            error!("a recommender is evaluated on one table of pairs")
                .hint("write `evaluate(m, test, n = 10)`"),
        ));
    }
    let (n, (table, _)) = (call.count("n")?, pairs_table(model, call, "data")?);
    let asked = call.about("data", Asked::in_table(model, &table))?;
    let (interactions, monitor) = (&model.interactions, call.task());
    call.about("data", require_complete(&interactions.users.column, asked.users))?;
    call.about("data", require_complete(&interactions.items.column, asked.items))?;

    let mut figures = Record::default();
    if let Some(rating) = &interactions.rating {
        let actual = Cells::Numbers(call.about("data", table.numbers(rating))?.into_owned());
        call.about("data", require_complete(rating, &actual))?;
        let predicted = Cells::Numbers(model.predict(&asked.pairs, &*monitor)?);
        let errors = call.about("data", Errors::new(&actual, &predicted))?;
        figures.set("rmse".into(), errors.rmse().into());
        figures.set("mae".into(), errors.mae().into());
    }
    let are_events = call.about("data", interactions.are_events(&table))?;
    let events: Vec<u32> = (0..).zip(are_events).filter(|row| row.1).map(|row| row.0).collect();
    if events.is_empty() {
        let error = error!("there are no events to evaluate on: every count is 0");
        return Err(call.blame("data", error.hint("check the steps that filtered the data")));
    }
    let pair_at = |row: u32| asked.pairs[row as usize];
    // No list offers what the user has already, so such a pair is neither a hit nor a miss.
    let relevant: Vec<u32> =
        events.iter().copied().filter(|&row| interactions.value(pair_at(row)).is_none()).collect();
    let measures = match relevant.is_empty() {
        true => [MISSING; 3],
        false => {
            let (users, items) = (&asked.users.take(&relevant), &asked.items.take(&relevant));
            let pairs = relevant.iter().map(|&row| pair_at(row)).collect();
            ranking_measures(model, &Asked { users, items, pairs }, n, &*monitor)?
        }
    };
    for (name, measure) in ["precision", "recall", "ndcg"].into_iter().zip(measures) {
        figures.set(name.into(), measure.into());
    }
    let unknown = events.iter().filter(|&&row| !is_known(pair_at(row))).count();
    figures.set("unknown".into(), unknown.into());
    figures.set("repeats".into(), (events.len() - relevant.len()).into());
    Ok(figures)
}

pub(super) fn require_complete(name: &str, cells: &Cells) -> Result<()> {
    match cells.count_missing() {
        _ if cells.is_empty() => Err(error!("there are no rows to evaluate on")
            .hint("check the steps that filtered the data")),
        0 => Ok(()),
        count => Err(error!(
            "cannot evaluate on this data: `{name}` has {}",
            plural(count, "missing value")
        )
        .hint("remove those rows with `drop_missing`")),
    }
}

/// Precision, recall and ndcg at `n`, each a mean over the users that are asked about.
fn ranking_measures(
    model: &Recommender,
    asked: &Asked,
    n: usize,
    monitor: &dyn Monitor,
) -> Result<[f64; 3]> {
    // Grouping goes by the ids, since all the unknown ones have one code.
    let users = Groups::of(asked.users);
    let distinct_rows = Groups::by([asked.users, asked.items], asked.pairs.len()).firsts;
    let rows_by_user =
        distinct_rows.chunk_by(|&a, &b| users.codes[a as usize] == users.codes[b as usize]);
    let codes: Vec<u32> = users.firsts.iter().map(|&row| asked.pairs[row as usize].0).collect();

    let (mut totals, mut relevant) = ([0.0; 3], Vec::new());
    for (list, rows) in model.recommend(&codes, n, monitor)?.iter().zip(rows_by_user) {
        relevant.clear();
        relevant.extend(rows.iter().map(|&row| asked.pairs[row as usize].1));
        relevant.sort_unstable();
        totals.iter_mut().zip(measures(list, &relevant, n)).for_each(|(total, own)| *total += own);
    }
    Ok(totals.map(|total| total / users.len() as f64))
}

/// Of one user's list. `relevant` is ascending and may hold unknown items, which count as missed.
fn measures(list: &[Scored], relevant: &[u32], n: usize) -> [f64; 3] {
    let discount = |rank: usize| 1.0 / (rank as f64 + 2.0).log2();
    let (mut hits, mut gain) = (0.0, 0.0);
    for (rank, entry) in list.iter().enumerate() {
        if relevant.binary_search(&entry.item).is_ok() {
            hits += 1.0;
            gain += discount(rank);
        }
    }
    let best_gain: f64 = (0..relevant.len().min(n)).map(discount).sum();
    [hits / n as f64, hits / relevant.len() as f64, gain / best_gain]
}
