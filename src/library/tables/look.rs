//! First looks at a table.

use std::rc::Rc;

use super::expressions::outside_a_verb;
use super::grouping::Grouping;
use super::{groups_of, keys, subject};
use crate::data::groups::first_appearances;
use crate::data::tensor::reduce::{Reduction, known_quantiles};
use crate::data::{Cells, Table, Tensor, Text, table, tensor};
use crate::kernels::exec::interrupt;
use crate::library::arguments::vector;
use crate::runtime::{Builtin, Call, Intrinsic, Origin, Result, Value};

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("describe(t)", describe)
            .about(
                "A row for each column: its kind, how many cells are missing and how many are \
                 distinct, and for numbers their mean, sd and quartiles over the cells that are \
                 there. A vector counts as a column named `value`.",
            )
            .option(
                "by = none",
                "Columns whose values form groups, for a row for each group and other column.",
            )
            .example(r#"describe(dataset("penguins"))"#)
            .keyed_by(&["by"]),
        Builtin::new("count(t, columns) | count(xs) | count()", count)
            .about(
                "How many rows have each combination of values in some columns or expressions, or \
                 how often each `value` occurs in a vector, the most common first.\n\n\
                 Inside `filter`, `mutate` and `summarize`, `count()` is the number of rows in the \
                 group.",
            )
            .example(r#"count(dataset("penguins"), ["species", "island"])"#)
            .surplus_hint("put the names in brackets: `count(t, [\"a\", \"b\"])`")
            .keyed_by(&["columns"])
            .intrinsic(Intrinsic::RowCount),
    ]
}

fn of_vector(call: &Call, name: &str) -> Result<Table> {
    Table::new([("value", vector(call, name)?)])
}

/// What `describe` says of some cells.
struct Description {
    missing: usize,
    distinct: usize,
    /// The mean, sd, least, quartiles and greatest.
    figures: [f64; 7],
}

impl Description {
    fn of(cells: &Cells) -> Description {
        let numbers = if let Cells::Numbers(numbers) = cells { &numbers[..] } else { &[] };
        let [mean, sd, min, max] =
            [Reduction::Mean, Reduction::Deviation, Reduction::Min, Reduction::Max]
                .map(|reduction| reduction.of(numbers, true));
        let (quartiles, missing) =
            (known_quantiles(numbers, &[0.25, 0.5, 0.75]), cells.count_missing());
        Description {
            missing,
            distinct: first_appearances(&[cells], cells.len()).len() - usize::from(missing > 0),
            figures: [mean, sd, min, quartiles[0], quartiles[1], quartiles[2], max],
        }
    }
}

fn describe(call: &mut Call) -> Result<Value> {
    let table = match call.value("t") {
        Value::Tensor(_) | Value::List(_) => Rc::new(of_vector(call, "t")?),
        _ => subject(call)?,
    };
    let grouping = Grouping::of_argument(call, "t")?;
    let keys = grouping.as_ref().map(Grouping::keys).unwrap_or_default();
    let others: Vec<_> = table.iter().filter(|(name, _)| keys.find(name).is_none()).collect();
    let groups = grouping.as_ref().map_or(1, |grouping| grouping.partition.len());
    tensor::reserve(&[groups, others.len(), 22 + keys.width()], call.monitor())?;
    let places = || (0..groups).flat_map(|group| others.iter().map(move |column| (group, column)));
    let described: Vec<Description> = places()
        .map(|(group, (_, column))| {
            interrupt::checkpoint();
            match grouping.as_ref().map(|grouping| grouping.partition.members()) {
                Some(members) => Description::of(&column.cells().take(members.of(group))),
                None => Description::of(column.cells()),
            }
        })
        .collect();
    let figure = |which: usize| described.iter().map(move |each| each.figures[which]);
    let mut result = keys.take(&places().map(|(group, _)| group as u32).collect::<Vec<_>>());
    result.add_all(&table! {
        "column" => places().map(|(_, (name, _))| Text::clone(name)),
        "kind" => places().map(|(_, (_, column))| Text::from(column.kind().to_string())),
        "missing" => described.iter().map(|each| each.missing),
        "distinct" => described.iter().map(|each| each.distinct),
        "mean" => figure(0),
        "sd" => figure(1),
        "min" => figure(2),
        "q1" => figure(3),
        "median" => figure(4),
        "q3" => figure(5),
        "max" => figure(6),
    }?)?;
    Ok(Origin::MinorColumns(&["q3", "q1", "distinct", "kind"]).of_table(result))
}

fn count(call: &mut Call) -> Result<Table> {
    let (keys, rows) = if call.declares("t") {
        let table = subject(call)?;
        (keys(call, &table, "columns")?, table.len())
    } else if !call.declares("xs") {
        return Err(outside_a_verb(call));
    } else if let Value::Table(_) = call.value("xs") {
        return Err(call.wrong("xs", "a vector").hint(
            "name the columns to count by, as in `count(t, \"a\")`; `len(t)` is the number of rows",
        ));
    } else {
        of_vector(call, "xs").map(|values| (values.clone(), values.len()))?
    };
    let groups = groups_of(&keys, rows);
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
