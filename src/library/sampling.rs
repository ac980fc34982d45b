//! Drawing elements or rows at random.

use std::borrow::Cow;

use super::arguments::{length, take};
use super::tables::Grouping;
use crate::data::Cells;
use crate::data::tensor::reduce::refuse_missing;
use crate::data::tensor::reserve;
use crate::kernels::exec::{interrupt, parallel};
use crate::kernels::stats::descriptive::extent;
use crate::kernels::stats::distributions::Distribution;
use crate::kernels::stats::random::Random;
use crate::runtime::{Builtin, Call, FromValue, Result, SEED, Value};
use crate::syntax::{error, plural};

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("sample(xs, n)", sample)
            .about("`n` elements, rows of a table, or values of a distribution, drawn at random.")
            .options(&[
                ("replace = false", "Whether one may be drawn again."),
                SEED,
                ("by = none", "Columns whose values form groups, to draw `n` rows from each."),
                (
                    "weights = none",
                    "A column or a vector: each one's chance at a draw is in proportion to this.",
                ),
            ])
            .example("sample(range(100), 3)")
            .keyed_by(&["by"]),
    ]
}

fn sample(call: &mut Call) -> Result<Value> {
    if let Some(law) = Distribution::from_value(call.value("xs")) {
        call.refuse(&["replace"], "does not apply to a distribution, which never runs out")?;
        call.refuse(&["by", "weights"], "does not apply to a distribution")?;
        let count = reserve(&[call.get("n")?], call.monitor())?;
        return Ok(law.sample(count, &mut call.random()?).into());
    }
    let (available, wanted) = (length(call, "xs")?, call.get::<usize>("n")?);
    let weights = call.optional("weights", |call, _| weights(call, available))?;
    let grouping = Grouping::of_argument(call, "xs")?;
    let width = match call.value("xs") {
        Value::Tensor(tensor) => tensor.shape()[1..].iter().product(),
        Value::Table(table) => table.width(),
        _ => 2,
    };
    let mut urn = Urn { wanted, replace: call.get("replace")?, random: call.random()? };
    let groups = grouping.as_ref().map_or(1, |grouping| grouping.partition.len());
    if urn.replace {
        reserve(&[groups, wanted, width], call.monitor())?;
    }
    let Some(grouping) = grouping else {
        let positions = call.about("n", urn.draw(available, weights.as_deref()))?;
        return Ok(take(call.value("xs"), &positions));
    };
    let (members, mut positions) = (grouping.partition.members(), Vec::new());
    for group in interrupt::steps(groups) {
        let rows = members.of(group);
        let own = weights.as_ref().map(|all| parallel::map_cells(rows, |row| all[row as usize]));
        let drawn = urn.draw(rows.len(), own.as_deref()).map_err(|error| {
            let hint = "for all the rows of a small group, write `head(shuffle(t), n, by = …)`";
            call.blame("n", grouping.naming(group, error.hint(hint)))
        })?;
        positions.extend(drawn.into_iter().map(|position| rows[position as usize]));
    }
    Ok(take(call.value("xs"), &positions))
}

fn weights(call: &Call, count: usize) -> Result<Vec<f64>> {
    let weights = match (call.value("xs"), call.value("weights")) {
        (Value::Table(table), Value::Text(name)) => {
            call.about("weights", table.numbers(name).map(Cow::into_owned))?
        }
        _ => call.get::<Vec<f64>>("weights")?,
    };
    if weights.len() != count {
        return Err(call.wrong("weights", &plural(count, "number")));
    }
    call.about("weights", refuse_missing(&Cells::Numbers(weights.clone())))?;
    match weights.iter().position(|weight| !(0.0..f64::INFINITY).contains(weight)) {
        Some(position) => Err(call.blame(
            "weights",
            error!(
                "a weight must be a finite number from 0 up, unlike that at position {position}"
            ),
        )),
        None => Ok(weights),
    }
}

struct Urn {
    wanted: usize,
    replace: bool,
    random: Random,
}

impl Urn {
    /// Positions below `count`.
    fn draw(&mut self, count: usize, weights: Option<&[f64]>) -> Result<Vec<u32>> {
        let Urn { wanted, replace, ref mut random } = *self;
        let possible = weights.map_or(count, |all| all.iter().filter(|&&it| it > 0.0).count());
        if wanted > possible && (!replace || possible == 0) {
            let which = if weights.is_some() { " with a weight above 0" } else { "" };
            let error = error!("cannot draw {wanted} from {}{which}", plural(possible, "element"));
            let hint = "`replace = true` lets one be drawn again";
            return Err(if possible > 0 { error.hint(hint) } else { error });
        }
        Ok(match (weights, replace) {
            (None, true) => interrupt::steps(wanted).map(|_| random.below(count) as u32).collect(),
            (None, false) => distinct_draws(random, wanted, count),
            (Some(weights), true) => weighted_draws(random, wanted, weights),
            (Some(weights), false) => distinct_weighted_draws(random, wanted, weights),
        })
    }
}

/// A shuffle that stops early. For a few of many, it notes only the places that it has disturbed.
fn distinct_draws(random: &mut Random, wanted: usize, available: usize) -> Vec<u32> {
    let places =
        interrupt::steps(wanted).map(|index| (index, index + random.below(available - index)));
    if wanted > available / 64 {
        let mut positions: Vec<u32> = (0..available as u32).collect();
        places.for_each(|(index, place)| positions.swap(index, place));
        positions.truncate(wanted);
        return positions;
    }
    let mut moved = foldhash::HashMap::default();
    let draw = |(index, place): (usize, usize)| {
        let displaced = moved.get(&index).copied().unwrap_or(index);
        moved.insert(place, displaced).unwrap_or(place) as u32
    };
    places.map(draw).collect()
}

fn weighted_draws(random: &mut Random, wanted: usize, weights: &[f64]) -> Vec<u32> {
    let (heaviest, mut total) = (extent(weights).1, 0.0);
    let add = |weight: &f64| {
        total += weight / heaviest;
        total
    };
    let ends: Vec<f64> = weights.iter().map(add).collect();
    let draw = |_| {
        // Above 0 and at most the total, so it never falls on a stretch of no length.
        let point = (1.0 - random.uniform()) * total;
        ends.partition_point(|&end| end < point) as u32
    };
    interrupt::steps(wanted).map(draw).collect()
}

/// By Efraimidis and Spirakis: each waits an exponential time, with its weight as the rate.
fn distinct_weighted_draws(random: &mut Random, wanted: usize, weights: &[f64]) -> Vec<u32> {
    let possible = interrupt::steps(weights.len()).filter(|&position| weights[position] > 0.0);
    let log_wait = |position: usize| {
        ((-(1.0 - random.uniform()).ln()).ln() - weights[position].ln(), position as u32)
    };
    let mut waits: Vec<(f64, u32)> = possible.map(log_wait).collect();
    let sooner = |a: &(f64, u32), b: &(f64, u32)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
    if wanted < waits.len() {
        waits.select_nth_unstable_by(wanted, sooner);
        waits.truncate(wanted);
    }
    parallel::sort_by(&mut waits, sooner);
    waits.into_iter().map(|(_, position)| position).collect()
}
