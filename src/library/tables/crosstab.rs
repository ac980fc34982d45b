//! Counts by two things at once.

use std::rc::Rc;

use ndarray::{Array2, Axis, s};

use super::{groups_of, keys, subject};
use crate::data::{Cell, Cells, Groups, Text, tensor};
use crate::runtime::{Builtin, Call, Origin, Result, Value};

#[derive(Clone, Copy)]
enum Share {
    Rows,
    Columns,
    All,
}

const SHARES: [(&str, Share); 3] =
    [("rows", Share::Rows), ("columns", Share::Columns), ("all", Share::All)];

const TOTAL: &str = "total";

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("crosstab(t, rows, columns)", crosstab)
            .about(
                "How many rows have each pair of values: a row for each value of `rows` and a \
                 column for each value of `columns`, both sorted.",
            )
            .option(
                "share = none",
                "Shares in place of counts: those of each of the \"rows\", of each of the \
                 \"columns\", or of \"all\" add up to 1.",
            )
            .option(
                "totals = false",
                "Add a row and a column `total`. The rows' labels are then texts.",
            )
            .example(r#"crosstab(dataset("penguins"), "species", "island", totals = true)"#)
            .keyed_by(&["rows", "columns"]),
    ]
}

fn crosstab(call: &mut Call) -> Result<Value> {
    let table = subject(call)?;
    let (keys, headings) = (keys(call, &table, "rows")?, keys(call, &table, "columns")?);
    let [headings] = headings.columns() else { return Err(call.wrong("columns", "one column")) };
    let headings = headings.cells();
    let share = call.optional("share", |call, name| call.choice(name, &SHARES))?;
    let (down, across) = (groups_of(&keys, table.len()), Groups::of(headings));
    let (height, width) = (down.len(), across.len());
    tensor::reserve(&[height + 1, width + 1, 2], call.monitor())?;
    // The last row and column hold the totals.
    let mut counts = Array2::<f64>::zeros((height + 1, width + 1));
    for (&row, &column) in down.codes.iter().zip(&across.codes) {
        counts[[row as usize, column as usize]] += 1.0;
    }
    let of_rows = counts.sum_axis(Axis(1));
    counts.column_mut(width).assign(&of_rows);
    let of_columns = counts.sum_axis(Axis(0));
    counts.row_mut(height).assign(&of_columns);
    match share {
        Some(Share::Rows) => counts /= &counts.slice(s![.., width..]).to_owned(),
        Some(Share::Columns) => counts /= &of_columns,
        Some(Share::All) => counts /= table.len() as f64,
        None => {}
    }
    let mut wide = keys.take(&down.firsts);
    let mut names: Vec<Text> =
        across.firsts.iter().map(|&row| headings.get(row as usize).to_text()).collect();
    let has_totals = call.get("totals")?;
    if has_totals {
        wide = wide.map_columns(with_total);
        names.push(TOTAL.into());
    }
    for (name, column) in names.into_iter().zip(counts.columns()) {
        let cells = column.slice(s![..height + usize::from(has_totals)]).to_vec();
        wide.add(name, Rc::new(cells.into()))?;
    }
    let heading = call.get::<Vec<Text>>("columns").ok().and_then(|mut names| names.pop());
    Ok(Origin::RowLabels(keys.width(), heading).of_table(wide))
}

fn with_total(labels: &Cells) -> Cells {
    let mut texts = Cells::Texts(labels.texts().into_owned());
    texts.push(Cell::Text(TOTAL.into()));
    texts
}
