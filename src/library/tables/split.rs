//! Setting rows aside for testing.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{groups_of, named};
use crate::data::{Cells, Groups};
use crate::library::arguments::{length, take};
use crate::runtime::{Builtin, Call, Record, Result, SEED, Value, record};
use crate::syntax::{error, plural};

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("split(data)", split)
            .about(
                "Parts rows into `{train, test}`. The data is a table, a tensor, or a record of \
                 equally long ones such as `{x, y}`, which stay aligned.",
            )
            .option("test = 0.25", "The share of rows to test on, rounded up.")
            .option(
                "stratify = none",
                "A column, a field or a vector whose classes keep their shares in both parts. \
                 Every class is in training, and in the test too if it has two rows or more.",
            )
            .option(
                "shuffle = true",
                "Choose the rows at random. Otherwise the last ones are the test, as a time \
                 series needs.",
            )
            .options(&[SEED])
            .example(
                "{train, test} = split(dataset(\"iris\"), test = 0.2, stratify = \"species\")\n\
                 count(test, \"species\")",
            ),
    ]
}

fn split(call: &mut Call) -> Result<Record> {
    let rows = row_count(call)?;
    // 0.07 of 100 rows is 7, though the product comes out a hair above.
    let wanted = (call.strict_fraction("test")? * rows as f64 * (1.0 - 1e-12)).ceil() as usize;
    if wanted >= rows {
        return Err(error!("{} cannot be split so that both parts have some", plural(rows, "row")));
    }
    let strata = strata(call, rows)?;
    let mut order: Vec<u32> = (0..rows as u32).collect();
    if call.get("shuffle")? {
        call.random()?.shuffle(&mut order);
    } else {
        call.refuse(&["seed"], "has no effect without shuffling")?;
    }
    let quotas = with_every_class(quotas(&strata.sizes, wanted), &strata.sizes);
    if quotas.iter().all(|&tested| tested == 0) {
        let error = error!("every class has only one row, so none is left to test on");
        return Err(
            call.blame("stratify", error.hint("stratify by classes, or by bands from `cut`"))
        );
    }
    let mut for_training: Vec<u32> =
        strata.sizes.iter().zip(quotas).map(|(size, tested)| size - tested).collect();
    let (train, test): (Vec<u32>, Vec<u32>) = order.into_iter().partition(|&row| {
        let left = &mut for_training[strata.codes[row as usize] as usize];
        std::mem::replace(left, left.saturating_sub(1)) > 0
    });
    let part = |rows: &[u32]| match call.value("data") {
        Value::Record(fields) => fields
            .iter()
            .map(|(name, field)| (name.clone(), take(field, rows)))
            .collect::<Record>()
            .into(),
        other => take(other, rows),
    };
    Ok(record! {"train" => part(&train), "test" => part(&test)})
}

fn row_count(call: &Call) -> Result<usize> {
    let fields = match call.value("data") {
        Value::Record(fields) => fields,
        Value::Text(_) => {
            return Err(call
                .wrong("data", "a table or a sequence")
                .hint("to cut a text into pieces, use `split_text`"));
        }
        _ => return length(call, "data"),
    };
    let lengths = call.about(
        "data",
        fields.values().iter().map(|field| Ok(field.elements()?.len())).collect::<Result<Vec<_>>>(),
    )?;
    match lengths.iter().position(|&length| length != lengths[0]) {
        Some(odd) => Err(error!(
            "`{}` has {} rows, but `{}` has {}",
            fields.keys()[0],
            lengths[0],
            fields.keys()[odd],
            lengths[odd]
        )),
        None => Ok(lengths.first().copied().unwrap_or(0)),
    }
}

fn strata(call: &Call, rows: usize) -> Result<Groups> {
    let labels: Cells = match (call.value("data"), call.value("stratify")) {
        (_, Value::None) => return Ok(Groups::by([], rows)),
        (_, Value::Tensor(labels)) if labels.shape() == [rows] => labels.cells().clone(),
        (Value::Table(table), _) => return Ok(groups_of(&named(call, table, "stratify")?, rows)),
        (Value::Record(fields), Value::Text(name)) => {
            let column = fields.field(name).and_then(|field| field.clone().into_column(name, rows));
            call.about("stratify", column)?.cells().clone()
        }
        _ => return Err(call.wrong("stratify", "a class for each row")),
    };
    Ok(Groups::of(&labels))
}

/// Shares `wanted` out in proportion to the sizes; the largest remainders get what is left over.
fn quotas(sizes: &[u32], wanted: usize) -> Vec<u32> {
    let rows: usize = sizes.iter().map(|&size| size as usize).sum();
    let mut quotas: Vec<u32> =
        sizes.iter().map(|&size| (size as usize * wanted / rows) as u32).collect();
    let mut by_remainder: Vec<usize> = (0..sizes.len()).collect();
    by_remainder.sort_by_key(|&stratum| Reverse(sizes[stratum] as usize * wanted % rows));
    let left_over = wanted - quotas.iter().map(|&quota| quota as usize).sum::<usize>();
    by_remainder[..left_over].iter().for_each(|&stratum| quotas[stratum] += 1);
    quotas
}

/// Moves quotas so that both parts have each class that allows it. The total stays the same if the
/// other classes can make up for that; those that stay nearest to their share go first.
fn with_every_class(fair: Vec<u32>, sizes: &[u32]) -> Vec<u32> {
    let allowed = |class: usize| u32::from(sizes[class] > 1)..=sizes[class] - 1;
    let clamped = |class: usize| fair[class].clamp(*allowed(class).start(), *allowed(class).end());
    let mut quotas: Vec<u32> = (0..sizes.len()).map(clamped).collect();
    let total = |counts: &[u32]| counts.iter().map(|&count| i64::from(count)).sum::<i64>();
    let (lacking, fraction) =
        (total(&fair) - total(&quotas), total(&fair) as f64 / total(sizes) as f64);
    let step = lacking.signum() as i32;
    let candidate = |class: usize, quota: u32| {
        let next = quota.checked_add_signed(step).filter(|next| allowed(class).contains(next))?;
        let deviation = (f64::from(next) / f64::from(sizes[class]) - fraction) * f64::from(step);
        Some(Reverse(((deviation * 1e12) as i64, class, next)))
    };
    let mut queue: BinaryHeap<_> =
        (0..sizes.len()).filter_map(|class| candidate(class, quotas[class])).collect();
    for _ in 0..lacking.abs() {
        let Some(Reverse((_, class, next))) = queue.pop() else { break };
        quotas[class] = next;
        queue.extend(candidate(class, next));
    }
    quotas
}
