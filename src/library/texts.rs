//! Working on texts, one at a time or a tensor at once.

use std::rc::Rc;

use super::arguments::{take_tensor, vector};
use super::general::message;
use crate::data::number::MISSING;
use crate::data::parse::numbers::parse_number;
use crate::data::reserve_text;
use crate::data::tensor::reduce::refuse_missing;
use crate::data::{Cells, Characters, Kind, Tensor, Text, Texts};
use crate::runtime::{Builtin, Call, Intrinsic, List, Result, Value};
use crate::syntax::error;

/// A builtin that makes a new text of each one.
macro_rules! conversion {
    ($usage:literal, $convert:expr) => {{
        const CONVERT: fn(&Text) -> Text = $convert;
        let of_one = |value: &Value| {
            if let Value::Text(text) = value { Some(CONVERT(text).into()) } else { None }
        };
        Builtin::new($usage, |call| change(call, CONVERT)).intrinsic(Intrinsic::Shortcut(of_one))
    }};
}

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("text(x)", text)
            .about(
                "A value as a text. A vector is converted cell by cell, and anything else gives \
                 what showing it prints.",
            )
            .example("text([1, 2.5])")
            .intrinsic(Intrinsic::Shortcut(|value| match value {
                Value::Text(text) => Some(text.to_plain().into()),
                _ => value
                    .as_cell()
                    .filter(|cell| cell.kind().is_some())
                    .map(|cell| cell.to_text().into()),
            })),
        Builtin::new("number(x)", number)
            .about(
                "The number that a text spells; a bool gives 1 or 0. A text that is no number is \
                 an error.",
            )
            .example(r#"number(["1.5", "-2e3"])"#)
            .intrinsic(Intrinsic::Shortcut(|value| {
                if let Value::Text(text) = value {
                    parse_number(text).map(Value::from)
                } else {
                    None
                }
            })),
        conversion!("upper(s)", |text| if text.is_ascii() {
            text.with_ascii_case(true)
        } else {
            text.to_uppercase().into()
        })
        .about("In capital letters.")
        .example(r#"upper("seoul")"#),
        conversion!("lower(s)", |text| if text.is_ascii() {
            text.with_ascii_case(false)
        } else {
            text.to_lowercase().into()
        })
        .about("In small letters.")
        .example(r#"lower("SEOUL")"#),
        conversion!("trim(s)", |text| text.trim().into())
            .about("Without spaces at either end.")
            .example(r#"trim("  서울 ")"#),
        Builtin::new("text_length(s)", text_length)
            .about("The number of characters of a text, or of each text in a vector.")
            .example(r#"text_length(["서울", "Busan"])"#),
        Builtin::new("slice_text(s, start, stop = none)", slice_text)
            .about(
                "The characters from position `start` up to, but not including, `stop`; by \
                 default to the end. Positions count from 0, and negative ones from the end.",
            )
            .example(r#"slice_text(["C85", "E46"], 0, 1)"#),
        Builtin::new("replace(s, old, new)", replace)
            .about("With every `old` replaced by `new`. `old` is plain text, not a pattern.")
            .example(r#"replace("a.b.c", ".", "-")"#),
        Builtin::new("contains(s, part)", |call| test(call, |text, part| text.contains(part)))
            .about("Whether a text has `part` in it.")
            .example(r#"contains(["data.csv", "notes"], ".")"#),
        Builtin::new("starts_with(s, part)", |call| {
            test(call, |text, part| text.starts_with(part))
        })
        .about("Whether a text begins with `part`.")
        .example(r#"starts_with("data.csv", "data")"#),
        Builtin::new("ends_with(s, part)", |call| test(call, |text, part| text.ends_with(part)))
            .about("Whether a text ends with `part`.")
            .example(r#"ends_with("data.csv", ".csv")"#),
        Builtin::new("split_text(s, sep)", split_text)
            .about(
                "The pieces between separators; an empty `sep` gives the characters. A vector of \
                 texts gives a list of vectors.",
            )
            .example(r#"split_text("a,b,c", ",")"#),
        Builtin::new("join_text(parts, sep)", join_text)
            .about("One text from a vector's cells, with `sep` between them.")
            .example(r#"join_text(["서울", "부산"], " / ")"#),
    ]
}

/// A text or a vector of them, with its cells. Missing cells count as texts.
pub fn texts_of(call: &Call, name: &str) -> Result<(Rc<Tensor>, Texts)> {
    let tensor = call
        .get::<Rc<Tensor>>(name)
        .or_else(|_| vector(call, name))
        .ok()
        .filter(|tensor| tensor.axes() <= 1);
    let texts = tensor
        .as_ref()
        .and_then(|tensor| Some(tensor.cells().as_kind(Kind::Text)?.texts().into_owned()));
    tensor.zip(texts).ok_or_else(|| {
        call.wrong(name, "a text or a vector of texts")
            .hint("`text(x)` makes texts of other values")
    })
}

fn change(call: &mut Call, convert: impl Fn(&Text) -> Text + Sync) -> Result<Value> {
    if let Value::Text(text) = call.value("s") {
        return Ok(convert(text).into());
    }
    let (tensor, texts) = texts_of(call, "s")?;
    Ok(tensor.with_cells(Cells::Texts(texts.map_texts(convert))).into())
}

fn text_length(call: &mut Call) -> Result<Tensor> {
    let (tensor, texts) = texts_of(call, "s")?;
    let lengths = texts.map_distinct(MISSING, |text| Characters::count_in(text) as f64);
    Ok(tensor.with_cells(Cells::Numbers(lengths)))
}

fn slice_text(call: &mut Call) -> Result<Value> {
    let (start, stop) = (call.get::<i64>("start")?, call.optional("stop", Call::get::<i64>)?);
    change(call, |text| {
        let starts = text.char_indices().map(|(at, _)| at);
        let offset = |position: i64| match position {
            0.. => starts.clone().nth(position as usize).unwrap_or(text.len()),
            _ => starts.clone().nth_back((-1 - position) as usize).unwrap_or(0),
        };
        let (start, stop) = (offset(start), stop.map_or(text.len(), offset));
        text[start..stop.max(start)].into()
    })
}

fn test(call: &mut Call, holds: impl Fn(&str, &str) -> bool) -> Result<Value> {
    let part: Text = call.get("part")?;
    if let Value::Text(text) = call.value("s") {
        return Ok(holds(text, &part).into());
    }
    let (tensor, texts) = texts_of(call, "s")?;
    Ok(tensor
        .with_cells(Cells::Bools(texts.map_distinct(None, |text| Some(holds(text, &part)))))
        .into())
}

fn text(call: &mut Call) -> Result<Value> {
    Ok(match call.value("x") {
        Value::Tensor(tensor) if tensor.axes() == 1 => {
            let texts = tensor.cells().texts();
            match texts.has_stray_levels() {
                true => Tensor::from(texts.map_texts(Text::to_plain)).into(),
                false => Tensor::from(texts.into_owned()).into(),
            }
        }
        missing if missing.is_missing() => missing.clone(),
        other => message(other).into(),
    })
}

fn number(call: &mut Call) -> Result<Tensor> {
    let tensor = take_tensor(call, "x")?;
    let Cells::Texts(texts) = tensor.cells() else {
        return Ok(
            tensor.with_cells(Cells::Numbers(call.about("x", tensor.numbers())?.into_owned()))
        );
    };
    let numbers = texts.map_distinct(Some(MISSING), |text| parse_number(text));
    if let Some(position) = numbers.iter().position(Option::is_none) {
        let place =
            if tensor.axes() == 0 { String::new() } else { format!(", at position {position},") };
        return Err(call
            .blame("x", error!("{}{place} is not a number", tensor.cells().get(position).quoted()))
            .hint("remove units and separators with `replace`, or set such cells to `missing`"));
    }
    Ok(tensor.with_cells(Cells::Numbers(numbers.into_iter().flatten().collect())))
}

fn replace(call: &mut Call) -> Result<Value> {
    let (old, new): (Text, Text) = (call.get("old")?, call.get("new")?);
    if old.is_empty() {
        return Err(call.wrong("old", "a text that is not empty"));
    }
    if new.len() > old.len() {
        reserve_replaced(call, &old, &new)?;
    }
    change(call, |text| text.replace(&*old, &new).into())
}

/// Long replacements can multiply a text's length. Short ones are not worth counting first.
fn reserve_replaced(call: &Call, old: &str, new: &str) -> Result<()> {
    const HARMLESS: usize = 1 << 20;
    let reserve = |text: &str| match text.len().saturating_mul(new.len()) {
        ..HARMLESS => Ok(()),
        _ => {
            let added = text.matches(old).count() as f64 * (new.len() - old.len()) as f64;
            reserve_text(text.len() as f64 + added, call.monitor())
        }
    };
    match call.value("s") {
        Value::Text(text) => reserve(text),
        _ => texts_of(call, "s")?.1.iter().flatten().try_for_each(|text| reserve(text)),
    }
}

fn split_text(call: &mut Call) -> Result<Value> {
    let separator: Text = call.get("sep")?;
    let pieces = |text: &Text| -> Value {
        let pieces =
            text.split(&*separator).filter(|piece| !separator.is_empty() || !piece.is_empty());
        Tensor::from(Texts::of(&pieces.map(Some).collect::<Vec<_>>())).into()
    };
    if let Value::Text(text) = call.value("s") {
        return Ok(pieces(text));
    }
    let (tensor, texts) = texts_of(call, "s")?;
    let mut split = texts.map_distinct(Value::MISSING, pieces);
    Ok(if tensor.axes() == 0 { split.remove(0) } else { List::from_iter(split).into() })
}

fn join_text(call: &mut Call) -> Result<String> {
    let (parts, separator) = (vector(call, "parts")?, call.get::<Text>("sep")?);
    call.about(
        "parts",
        refuse_missing(parts.cells())
            .map_err(|error| error.hint("leave them out first: `xs[not is_missing(xs)]`")),
    )?;
    let texts = parts.cells().texts();
    let length = texts.iter().flatten().map(|part| (part.len() + separator.len()) as f64).sum();
    reserve_text(length, call.monitor())?;
    let mut joined = String::with_capacity(length as usize);
    for (position, part) in texts.iter().flatten().enumerate() {
        joined.extend([if position > 0 { &*separator } else { "" }, part]);
    }
    Ok(joined)
}
