//! Categories: making them, cutting numbers into them, and turning them into 0/1 columns.

use std::rc::Rc;

use super::{named, subject};
use crate::data::bands::{Bands, are_breaks, quantile_breaks};
use crate::data::groups::locate;
use crate::data::number::MISSING;
use crate::data::{Cells, Groups, Kind, Names, Table, Tensor, Text, Texts, tensor};
use crate::library::arguments::vector;
use crate::runtime::{Builtin, Call, Result};
use crate::syntax::{error, plural};

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("category(x)", category)
            .about("Texts with ordered levels, which decide sorting, comparison and the order of a \
                 model's 0/1 columns.")
            .option("levels = none", "The levels in order. By default the sorted values, so that numbers keep numeric \
                 order.")
            .example(r#"sort(category(["M", "S", "L"], levels = ["S", "M", "L"]))"#),
        Builtin::new("cut(x)", cut)
            .about("Sorts numbers into bands, as a category. A band includes its upper end, and the \
                 first its lower end too. Give either `breaks` or `quantiles`.")
            .option("breaks = none", "The ends of the bands, rising. `-inf` and `inf` leave the outer ones open.")
            .option("quantiles = none", "A number of bands with equally many rows.")
            .option("labels = none", "A name for each band.")
            .example(r#"cut([5, 25, 70], breaks = [0, 18, 65, inf], labels = ["child", "adult", "senior"])"#),
        Builtin::new("dummies(t, columns = none)", dummies)
            .about("Replaces each named column, or each text column, by a 0/1 column `name=level` \
                 for each of its levels. Models do this themselves.")
            .option("sep = none", "Lets a cell name several levels, with this between them.")
            .example(r#"dummies(table({genres: ["drama|comedy", "drama"]}), sep = "|")"#),
    ]
}

/// A category's own levels, or else the distinct values in order.
fn levels_of(cells: &Cells) -> Cells {
    match cells {
        Cells::Texts(texts) if texts.is_category() => {
            Cells::Texts(texts.dictionary().iter().cloned().map(Some).collect())
        }
        _ => cells.take(
            &Groups::of(cells)
                .firsts
                .into_iter()
                .filter(|&row| !cells.is_missing(row as usize))
                .collect::<Vec<_>>(),
        ),
    }
}

/// Distinct names, one for each cell.
fn as_levels(call: &Call, argument: &str, cells: &Cells) -> Result<Names> {
    let names: Names = cells.texts().iter().flatten().cloned().collect();
    if names.len() == cells.len() {
        Ok(names)
    } else {
        Err(call.wrong(argument, "names that differ and are not missing"))
    }
}

fn category(call: &mut Call) -> Result<Tensor> {
    let values = vector(call, "x")?;
    let levels =
        call.optional("levels", Call::get::<Cells>)?.unwrap_or_else(|| levels_of(values.cells()));
    let names = as_levels(call, "levels", &levels)?;
    let as_texts = |cells: &Cells| Cells::Texts(cells.texts().into_owned());
    let codes = locate(values.cells(), &levels)
        .or_else(|| locate(&as_texts(values.cells()), &as_texts(&levels)))
        .unwrap_or_default();
    if let Some(row) =
        (0..codes.len()).find(|&row| codes[row] == Cells::ABSENT && !values.cells().is_missing(row))
    {
        let stranger = values.cells().get(row);
        let error = error!("{}, at position {row}, is not among the levels", stranger.quoted());
        return Err(
            call.blame("levels", error.choices(&stranger.to_text(), "levels", &names.to_vec()))
        );
    }
    Ok(Texts::category(codes, names).into())
}

fn cut(call: &mut Call) -> Result<Tensor> {
    let numbers: Vec<f64> = call.get("x")?;
    let breaks = match (
        call.optional("breaks", Call::get::<Vec<f64>>)?,
        call.optional("quantiles", Call::count)?,
    ) {
        (Some(breaks), None) if are_breaks(&breaks) => breaks,
        (Some(_), None) => return Err(call.wrong("breaks", "two or more rising numbers")),
        (None, Some(count)) => call.about("quantiles", quantile_breaks(&numbers, count))?,
        _ => return Err(error!("`cut` needs either `breaks` or `quantiles`, and not both")),
    };
    let bands = Bands::new(&breaks);
    let codes = bands.codes(&numbers)?;
    let labels = match call.optional("labels", Call::get::<Cells>)? {
        Some(labels) if labels.len() + 1 == breaks.len() => as_levels(call, "labels", &labels)?,
        Some(_) => return Err(call.wrong("labels", &plural(breaks.len() - 1, "name"))),
        None if call.has("breaks") => bands.exact_names().into_iter().map(Text::from).collect(),
        None => bands.short_names(&numbers, &codes).into_iter().map(Text::from).collect(),
    };
    Ok(Texts::category(codes, labels).into())
}

fn dummies(call: &mut Call) -> Result<Table> {
    let (table, separator) = (subject(call)?, call.optional("sep", Call::get::<Text>)?);
    let chosen = call.optional("columns", |call, columns| named(call, &table, columns))?;
    let mut wide = Table::default();
    for (name, column) in table.iter() {
        if !chosen
            .as_ref()
            .map_or(column.kind() == Kind::Text, |chosen| chosen.find(name).is_some())
        {
            wide.add(name.clone(), column.clone())?;
            continue;
        }
        let (rows, mentions) = mentions(column.cells(), separator.as_deref());
        let levels = levels_of(&mentions);
        tensor::reserve(&[table.len(), wide.width() + levels.len()], call.monitor())?;
        let blank: Vec<f64> = (0..table.len())
            .map(|row| if column.cells().is_missing(row) { MISSING } else { 0.0 })
            .collect();
        let mut flags = vec![blank; levels.len()];
        for (row, level) in rows.into_iter().zip(locate(&mentions, &levels).unwrap_or_default()) {
            flags.get_mut(level as usize).into_iter().for_each(|flags| flags[row] = 1.0);
        }
        for (level, flags) in levels.iter().zip(flags) {
            wide.add(format!("{name}={level}").into(), Rc::new(flags.into()))?;
        }
    }
    Ok(wide)
}

/// Each level that a cell names, with that cell's row.
fn mentions(cells: &Cells, separator: Option<&str>) -> (Vec<usize>, Cells) {
    let (Cells::Texts(texts), Some(separator)) = (cells, separator) else {
        return ((0..cells.len()).collect(), cells.clone());
    };
    let pieces = texts.iter().enumerate().flat_map(|(row, text)| {
        let pieces = text.into_iter().flat_map(|text| text.split(separator)).map(str::trim);
        pieces.filter(|piece| !piece.is_empty()).map(move |piece| (row, Some(Text::from(piece))))
    });
    let (rows, pieces): (Vec<usize>, Vec<Option<Text>>) = pieces.unzip();
    (rows, Cells::Texts(pieces.into_iter().collect()))
}
