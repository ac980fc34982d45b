//! Joining tables, and turning them between long and wide.

use std::rc::Rc;

use super::{groups_of, named, named_or_all, one_named, subject};
use crate::data::groups::first_appearances;
use crate::data::table::join::{self, Join};
use crate::data::table::{Grouped, Partition, stack};
use crate::data::{Cell, Cells, Groups, Table, Tensor, Text, tensor};
use crate::runtime::{Builtin, Call, FromValue, Groupwise, List, Origin, Result, Value};
use crate::syntax::{error, list_names};

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("distinct(t, columns = none)", distinct)
            .about("The first row for each combination of values in the named columns, or in all.")
            .example(r#"distinct(dataset("penguins"), "island")"#),
        Builtin::new("join(a, b, on = none)", join)
            .about(
                "Sets rows of `b` beside the rows of `a` that have the same keys, in `a`'s order. \
                 `on` names the key columns, or is a record `{a_name: \"b_name\"}`. A missing key \
                 matches nothing. Another column that both have gets `_right` on b's side.",
            )
            .option(
                "how = \"inner\"",
                "\"left\" also keeps a's rows without a match, \"right\" adds b's at the end, and \
                 \"outer\" does both. \"semi\" gives just a's rows that have a match, and \"anti\" \
                 those that have none. \"cross\" pairs every row with every row, and takes no `on`.",
            )
            .example(
                "names = table({cyl: [4, 6], engine: [\"small\", \"middling\"]})\n\
                 join(dataset(\"mtcars\")[[\"car\", \"cyl\"]], names, on = \"cyl\")",
            ),
        Builtin::new("pivot(t, rows, columns, values)", pivot)
            .about(
                "From long to wide: a row for each value of `rows` and a column for each value of \
                 `columns`, both sorted, with `values` in the cells.",
            )
            .option(
                "aggregate = none",
                "A function such as `mean`, needed where several rows fall in one cell.",
            )
            .option(
                "fill = none",
                "What goes in a cell that no row falls in; by default `missing`.",
            )
            .example(r#"pivot(dataset("mtcars"), "cyl", "gear", "mpg", aggregate = mean)"#),
        Builtin::new("unpivot(t, keep)", |call| {
            stack::unpivot(&*subject(call)?, &call.get::<Vec<Text>>("keep")?, call.monitor())
        })
        .about(
            "From wide to long: keeps the named columns, and turns each other cell into a row \
             with its column's `name` and its `value`.",
        )
        .example(r#"unpivot(table({city: ["서울"], jan: [-2], jul: [26]}), keep = "city")"#),
        Builtin::new("baskets(t, basket, item)", baskets)
            .about(
                "A list of baskets for `apriori`, from a table with a row for each item bought. \
                 `basket` and `item` name its columns.",
            )
            .example(r#"baskets(dataset("baskets"), "basket", "item")[0:3]"#),
    ]
}

fn distinct(call: &mut Call) -> Result<Table> {
    let table = subject(call)?;
    let keys = named_or_all(call, &table, "columns")?;
    let keys: Vec<&Cells> = keys.columns().iter().map(|column| column.cells()).collect();
    let firsts = first_appearances(&keys, table.len());
    Ok(table.take(&firsts))
}

const JOINS: [(&str, Join); 7] = [
    ("inner", Join::Inner),
    ("left", Join::Left),
    ("right", Join::Right),
    ("outer", Join::Outer),
    ("semi", Join::Semi),
    ("anti", Join::Anti),
    ("cross", Join::Cross),
];

fn join(call: &mut Call) -> Result<Table> {
    let (a, b, how) = (subject(call)?, call.get::<Rc<Table>>("b")?, call.choice("how", &JOINS)?);
    let keys = match how {
        Join::Cross => call.refuse(&["on"], "has no use in a cross join").map(|()| Vec::new())?,
        _ if !call.has("on") => {
            let shared: Vec<&Text> = a.names().iter().filter(|it| b.find(it).is_some()).collect();
            let error = error!("`join` needs `on`, to name the columns that rows are matched by");
            return Err(match shared[..] {
                [] => error.hint("where the names differ, write `on = {a_name: \"b_name\"}`"),
                _ => error.hint(format!("both tables have {}", list_names(&shared))),
            });
        }
        _ => key_pairs(call)?,
    };
    call.about("on", join::join(&a, &b, &keys, how, call.monitor()))
}

/// Each key's name in the first table and in the second.
fn key_pairs(call: &Call) -> Result<Vec<(Text, Text)>> {
    let keys: Option<Vec<(Text, Text)>> = match call.value("on") {
        Value::Record(pairs) => pairs
            .iter()
            .map(|(left, right)| Some((left.clone(), Text::from_value(right)?)))
            .collect(),
        names => Vec::<Text>::from_value(names)
            .map(|names| names.into_iter().map(|name| (name.clone(), name)).collect()),
    };
    keys.filter(|keys| !keys.is_empty())
        .ok_or_else(|| call.wrong("on", "a name, several names, or a record of names"))
}

fn pivot(call: &mut Call) -> Result<Value> {
    let table = subject(call)?;
    let (keys, headings) = (named(call, &table, "rows")?, one_named(call, &table, "columns")?);
    let (down, across) = (groups_of(&keys, table.len()), Groups::of(headings));
    tensor::reserve(&[down.len(), across.len()], call.monitor())?;
    let cell_keys = keys.columns().iter().map(|column| column.cells()).chain([headings]);
    let cells = Rc::new(Partition::new(Groups::by(cell_keys, table.len())));
    let mut values = cell_values(call, &table, &cells)?;

    // The fill goes after the values, so that empty cells can take it by position.
    let fill = call.optional("fill", Call::get::<Cell>)?.unwrap_or(Cell::MISSING);
    call.about("fill", values.extend(&Cells::repeated(fill, 1)))?;
    let mut positions = vec![vec![cells.len() as u32; down.len()]; across.len()];
    for (cell, &row) in (0..).zip(&cells.firsts) {
        positions[across.codes[row as usize] as usize][down.codes[row as usize] as usize] = cell;
    }
    let mut wide = keys.take(&down.firsts);
    for (&row, positions) in across.firsts.iter().zip(positions) {
        wide.add(headings.get(row as usize).to_text(), Rc::new(values.take(&positions).into()))?;
    }
    Ok(Origin::RowLabels(keys.width(), None).of_table(wide))
}

/// One value for each cell of the wide table that some row falls in.
fn cell_values(call: &mut Call, table: &Table, cells: &Rc<Partition>) -> Result<Cells> {
    let values = one_named(call, table, "values")?;
    let Some(function) = call.optional("aggregate", Call::function)? else {
        if let Some(cell) = cells.sizes.iter().position(|&size| size > 1) {
            return Err(error!(
                "{} rows fall in the same cell as row {}",
                cells.sizes[cell], cells.firsts[cell]
            )
            .hint("say how to combine them, as in `aggregate = mean`"));
        }
        return Ok(values.take(&cells.firsts));
    };
    let column = table.column(&call.get::<Text>("values")?)?;
    if let Some(Groupwise::Singles(results)) =
        call.apply_to_all(&function, Grouped::new(column, cells))
    {
        return Ok(Rc::unwrap_or_clone(results).into_cells());
    }
    let members = cells.members();
    let results: Value = (0..cells.len())
        .map(|cell| members.of(cell))
        .map(|rows| call.apply(&function, &[values.take(rows).into()]))
        .collect::<Result<_>>()?;
    Cells::from_value(&results).ok_or_else(|| {
        call.blame(
            "aggregate",
            error!("`aggregate` must give one value for a cell, always of one kind"),
        )
    })
}

fn baskets(call: &mut Call) -> Result<List> {
    let table = subject(call)?;
    let (ids, items) = (one_named(call, &table, "basket")?, one_named(call, &table, "item")?);
    crate::data::design::refuse_gaps([
        (call.get::<Text>("basket")?.to_string(), ids),
        (call.get::<Text>("item")?.to_string(), items),
    ])?;
    Ok(Groups::of(ids).members().iter().map(|rows| Tensor::from(items.take(rows)).into()).collect())
}
