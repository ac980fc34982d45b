//! Between texts and other values.

use crate::data::number::MISSING;
use crate::data::parse::numbers::parse_number;
use crate::data::{Cells, TEXT_COST, Tensor, Text, Texts, date};
use crate::kernels::exec::{interrupt, parallel, room};
use crate::library::arguments::take_tensor;
use crate::library::general::message;
use crate::runtime::{Builtin, Call, Intrinsic, Result, Value, format_spec};
use crate::syntax::error;

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("text(x)", text)
            .cell_by_cell()
            .about(
                "A value as a text. A vector is converted cell by cell, and anything else gives \
                 what showing it prints.",
            )
            .option(
                "format = none",
                "As after the colon in an f-string: for dates strftime's codes, such as \
                 \"%Y-%m\", and for numbers a spec such as \",.2f\".",
            )
            .example(r#"text(date("2024-03-05"), format = "%Y-%m")"#)
            .intrinsic(Intrinsic::Shortcut(|value| match value {
                Value::Text(text) => Some(text.to_plain().into()),
                _ => value
                    .as_cell()
                    .filter(|cell| cell.kind().is_some())
                    .map(|cell| cell.to_text().into()),
            })),
        Builtin::new("number(x)", number)
            .cell_by_cell()
            .about("The number that a text spells; a bool gives 1 or 0.")
            .option(
                "invalid = none",
                "`missing` or a number, to stand in for a text that is no number. Without it, \
                 such a text is an error.",
            )
            .example(r#"number(["1.5", "-2e3", "n/a"], invalid = missing)"#)
            .intrinsic(Intrinsic::Shortcut(|value| {
                if let Value::Text(text) = value {
                    parse_number(text).map(Value::from)
                } else {
                    None
                }
            })),
    ]
}

fn text(call: &mut Call) -> Result<Value> {
    if let Some(format) = call.optional("format", Call::get::<Text>)? {
        return formatted(call, &format);
    }
    Ok(match call.value("x") {
        Value::Tensor(tensor) if tensor.axes() == 1 => {
            let texts = tensor.cells().texts();
            match texts.has_stray_levels() {
                true => Tensor::from(texts.map_texts(|text, out| out.push_str(text))).into(),
                false => Tensor::from(texts.into_owned()).into(),
            }
        }
        missing if missing.is_missing() => missing.clone(),
        other => message(other).into(),
    })
}

fn formatted(call: &Call, format: &str) -> Result<Value> {
    let cells: Cells = call.get("x")?;
    let spell = |row: usize| -> Result<Option<Text>> {
        if cells.is_missing(row) {
            return Ok(None);
        }
        let mut spelt = String::new();
        match &cells {
            Cells::Dates(moments) => spelt = date::format(moments[row], format)?,
            _ => format_spec::write(&mut spelt, &cells.get(row).into(), format)?,
        }
        Ok(Some(spelt.into()))
    };
    let spell_block = |rows: std::ops::Range<usize>| {
        interrupt::checkpoint();
        rows.map(spell).collect::<Result<Vec<_>>>()
    };
    let blocks = parallel::blocks(cells.len(), parallel::BLOCK / TEXT_COST);
    let spelt = call.about("format", parallel::par_map(blocks, cells.len() << 6, spell_block))?;
    let texts = Cells::Texts(Texts::of(&spelt.into_iter().flatten().collect::<Vec<_>>()));
    Ok(if call.value("x").as_cell().is_some() { texts.get(0).into() } else { texts.into() })
}

fn number(call: &mut Call) -> Result<Tensor> {
    let invalid = call.optional("invalid", Call::get::<f64>)?;
    let tensor = take_tensor(call, "x")?;
    let Cells::Texts(texts) = tensor.cells() else {
        return Ok(
            tensor.with_cells(Cells::Numbers(room::owned(call.about("x", tensor.numbers())?)))
        );
    };
    let numbers = texts.map(Some(MISSING), |text| parse_number(text).or(invalid));
    if let Some(position) = numbers.iter().position(Option::is_none) {
        let place =
            if tensor.axes() == 0 { String::new() } else { format!(", at position {position},") };
        return Err(call
            .blame("x", error!("{}{place} is not a number", tensor.cells().get(position).quoted()))
            .hint(
                "remove units and separators with `replace`, or give up on such cells with \
                 `invalid = missing`",
            ));
    }
    Ok(tensor.with_cells(Cells::Numbers(numbers.into_iter().flatten().collect())))
}
