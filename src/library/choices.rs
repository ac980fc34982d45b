//! Choosing each cell's value among several.

use std::rc::Rc;

use super::arguments::take_tensor;
use super::cellwise::by_column;
use crate::data::tensor::compare::{flags, if_else};
use crate::data::{Cell, Cells, Groups, Kind, Names, Tensor, Texts};
use crate::runtime::{Builtin, Call, Derivative, Record, Result, Value};
use crate::syntax::{Span, error, plural};

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("if_else(mask, a, b)", |call| by_column(call, &["mask", "a", "b"], choose))
            .about(
                "`a` where the mask is true, `b` where it is false, and `missing` where it is \
                 missing.",
            )
            .example(r#"if_else([1, 5] > 3, "high", "low")"#)
            .derivative(Derivative::Moves(&["a", "b"]))
            .cell_by_cell(),
        Builtin::new("case_when(pairs...)", case_when)
            .about(
                "Takes a condition, its value, another condition, its value, and so on. Each cell \
                 gets the value of the first condition that is true there, or `missing` if a \
                 condition before that one is missing.",
            )
            .option("otherwise = missing", "The value where every condition is false.")
            .by_name()
            .example(
                "score = [95, 82, 40]\n\
                 case_when(score >= 90, \"A\", score >= 80, \"B\", otherwise = \"F\")",
            )
            .cell_by_cell(),
        Builtin::new("coalesce(choices...)", coalesce)
            .about("Cell by cell, the first of its arguments that is not missing.")
            .example("coalesce([1, missing, missing], [5, 6, missing], 0)")
            .cell_by_cell(),
        Builtin::new("recode(x, replacements)", recode)
            .about(
                "Replaces each value that a record names, and keeps the rest. A number or a bool \
                 is named by its text. A category keeps its order, and levels that get the same \
                 name become one.",
            )
            .example(r#"recode(["male", "female", "M"], {male: "M", female: "F"})"#)
            .cell_by_cell(),
    ]
}

fn choose(call: &mut Call) -> Result<Tensor> {
    let (mask, a, b) =
        (take_tensor(call, "mask")?, take_tensor(call, "a")?, take_tensor(call, "b")?);
    if_else(&mask, &a, &b, call.monitor())
}

/// The further arguments, each with where it was written.
fn operands(call: &mut Call) -> Result<Vec<(Rc<Tensor>, Span)>> {
    let operand = |(_, value, span): (_, Value, Span)| {
        let value =
            if let Value::List(list) = &value { list.iter().cloned().collect() } else { value };
        let tensor = value.into_tensor().map_err(|other| {
            let (name, found) = (call.name(), other.describe());
            error!("`{name}` needs tensors or single values, but got {found}").at(span)
        });
        Ok((tensor?, span))
    };
    call.extras.iter().cloned().map(operand).collect()
}

/// Checked first, so that it does not depend on which of them the data picks.
fn refuse_mixed_kinds<'t>(choices: impl Iterator<Item = &'t (Rc<Tensor>, Span)>) -> Result<()> {
    let mut known = choices.filter(|(choice, _)| !choice.cells().is_blank());
    let Some(kind) = known.next().map(|(first, _)| first.kind()) else { return Ok(()) };
    known.find(|(other, _)| other.kind() != kind).map_or(Ok(()), |(other, span)| {
        Err(error!("{kind}s and {}s cannot be mixed", other.kind())
            .hint("all the choices must be of one kind; convert with `text` or `number`")
            .at(*span))
    })
}

fn case_when(call: &mut Call) -> Result<Value> {
    let arguments = operands(call)?;
    let (pairs @ [_, ..], []) = arguments.as_chunks::<2>() else {
        return Err(error!(
            "`case_when` takes pairs of a condition and a value, but got {}",
            plural(arguments.len(), "argument")
        )
        .hint("the value for all other cells goes by name: `otherwise = …`"));
    };
    let otherwise = (take_tensor(call, "otherwise")?, call.span);
    for [(condition, span), _] in pairs {
        flags(condition, "a condition").map_err(|error| error.at(*span))?;
    }
    refuse_mixed_kinds(pairs.iter().map(|[_, value]| value).chain([&otherwise]))?;
    let mut result = Rc::unwrap_or_clone(otherwise.0);
    for [(condition, span), (value, _)] in pairs.iter().rev() {
        result = if_else(condition, value, &result, call.monitor()).map_err(|it| it.at(*span))?;
    }
    Ok(result.into())
}

fn coalesce(call: &mut Call) -> Result<Tensor> {
    let choices = operands(call)?;
    let [(first, _), others @ ..] = &choices[..] else {
        return Err(error!("`coalesce` needs values to choose from, as in `coalesce(x, 0)`"));
    };
    refuse_mixed_kinds(choices.iter())?;
    others.iter().try_fold(Tensor::clone(first), |so_far, (next, span)| {
        let is_known = so_far.with_cells(Cells::Bools(so_far.cells().gaps(|is_gap| Some(!is_gap))));
        if_else(&is_known, &so_far, next, call.monitor()).map_err(|error| error.at(*span))
    })
}

fn recode(call: &mut Call) -> Result<Tensor> {
    let (x, replacements) = (take_tensor(call, "x")?, call.get::<Rc<Record>>("replacements")?);
    if replacements.values().iter().any(|value| value.as_cell().is_none()) {
        return Err(call.wrong("replacements", "a record of single values"));
    }
    let (distinct, codes, is_category) = match x.cells() {
        Cells::Texts(texts) => {
            let texts = if texts.is_category() { texts.clone() } else { texts.compacted() };
            let all = texts.with_codes((0..texts.dictionary().len() as u32).collect());
            (Cells::Texts(all), texts.codes().to_vec(), texts.is_category())
        }
        other => {
            let Groups { codes, firsts, .. } = Groups::of(other);
            (other.take(&firsts), codes, false)
        }
    };
    let replaced = match call.about("replacements", replace_each(&distinct, &replacements))? {
        Cells::Texts(texts) if is_category => {
            let levels: Names = texts.dictionary().iter().cloned().collect();
            Cells::Texts(Texts::category(texts.codes().to_vec(), levels))
        }
        other => other,
    };
    if x.axes() > 1 && matches!(replaced.kind(), Kind::Text | Kind::Date) {
        return Err(call.wrong("x", "a vector, since a matrix cannot hold texts or dates,"));
    }
    Ok(x.with_cells(replaced.take(&codes)))
}

fn replace_each(distinct: &Cells, replacements: &Record) -> Result<Cells> {
    let replacement =
        |old: &Cell| old.kind().and_then(|_| replacements.get(&old.to_text())?.as_cell());
    let mut replaced = Cells::missing(distinct.kind(), 0);
    for old in distinct.iter() {
        let new = replacement(&old).unwrap_or(old);
        if !replaced.admit(new.kind()) {
            let (found, kind) = (new.quoted(), replaced.kind());
            return Err(error!("the result would mix {found} with {kind}s")
                .hint("name every value that occurs, or make texts of them first with `text(x)`"));
        }
        replaced.push(new);
    }
    Ok(replaced)
}
