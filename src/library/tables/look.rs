//! First looks at a table.

use std::rc::Rc;

use super::{groups_of, named, subject};
use crate::data::groups::first_appearances;
use crate::data::number::MISSING;
use crate::data::tensor::reduce::{Reduction, known_quantiles};
use crate::data::{Cells, Table, Tensor, Text, table};
use crate::library::arguments::{length, take};
use crate::runtime::{Builtin, Call, Origin, Result, Value};

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("head(t, n = 6)", |call| end(call, false))
            .about("The first rows of a table, or elements of a sequence.")
            .example(r#"head(dataset("iris"), 3)"#),
        Builtin::new("tail(t, n = 6)", |call| end(call, true))
            .about("The last rows of a table, or elements of a sequence.")
            .example(r#"tail(dataset("iris"), 3)"#),
        Builtin::new("describe(t)", describe)
            .about(
                "A row for each column: its kind, how many cells are missing and how many are \
                 distinct, and for numbers their mean, sd and quartiles over the cells that are \
                 there.",
            )
            .example(r#"describe(dataset("penguins"))"#),
        Builtin::new("count(t, columns)", count)
            .about("How many rows have each combination of values, the most common first.")
            .example(r#"count(dataset("penguins"), ["species", "island"])"#),
    ]
}

fn end(call: &Call, is_tail: bool) -> Result<Value> {
    let rows = length(call, "t")?;
    let count = call.get::<usize>("n")?.min(rows);
    let first = if is_tail { rows - count } else { 0 };
    Ok(take(call.value("t"), &(first as u32..(first + count) as u32).collect::<Vec<_>>()))
}

fn describe(call: &mut Call) -> Result<Value> {
    let table = subject(call)?;
    let cells = || table.columns().iter().map(|column| column.cells());
    let figure = |reduction: Reduction| {
        cells().map(move |cells| {
            if let Cells::Numbers(numbers) = cells { reduction.of(numbers, true) } else { MISSING }
        })
    };
    let of_column = |cells: &Cells| {
        let numbers = if let Cells::Numbers(numbers) = cells { &numbers[..] } else { &[] };
        known_quantiles(numbers, &[0.25, 0.5, 0.75])
    };
    let quartiles: Vec<Vec<f64>> = cells().map(of_column).collect();
    let quartile = |which: usize| quartiles.iter().map(move |column| column[which]);
    let distinct = |cells: &Cells| {
        first_appearances(&[cells], cells.len()).len() - usize::from(cells.count_missing() > 0)
    };
    let figures = table! {
        "column" => table.names().iter().cloned(),
        "kind" => cells().map(|cells| Text::from(cells.kind().to_string())),
        "missing" => cells().map(Cells::count_missing),
        "distinct" => cells().map(distinct),
        "mean" => figure(Reduction::Mean),
        "sd" => figure(Reduction::Deviation),
        "min" => figure(Reduction::Min),
        "q1" => quartile(0),
        "median" => quartile(1),
        "q3" => quartile(2),
        "max" => figure(Reduction::Max),
    };
    Ok(Origin::MinorColumns(&["q3", "q1", "distinct", "kind"]).of_table(figures?))
}

fn count(call: &mut Call) -> Result<Table> {
    let table = subject(call)?;
    let keys = named(call, &table, "columns")?;
    let groups = groups_of(&keys, table.len());
    let mut order: Vec<usize> = (0..groups.len()).collect();
    order.sort_by_key(|&group| std::cmp::Reverse(groups.sizes[group]));
    let mut counted =
        keys.take(&order.iter().map(|&group| groups.firsts[group]).collect::<Vec<_>>());
    counted.add(
        "count".into(),
        Rc::new(order.iter().map(|&group| groups.sizes[group]).collect::<Tensor>()),
    )?;
    Ok(counted)
}
