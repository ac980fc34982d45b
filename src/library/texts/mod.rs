//! Working on texts, one at a time or a vector at once.

mod conversions;
mod patterns;

use std::rc::Rc;

use super::aligned::{Aligned, at, of_kind};
use super::arguments::vector;
use crate::data::number::MISSING;
use crate::data::tensor::reduce::refuse_missing;
use crate::data::{Cells, Characters, Kind, TEXT_COST, Tensor, Text, Texts, reserve_text};
use crate::kernels::exec::parallel;
use crate::runtime::{Builtin, Call, Intrinsic, Result, Value};

/// A builtin that makes a new text of each one.
macro_rules! conversion {
    ($usage:literal, $write:expr) => {{
        const WRITE: fn(&str, &mut String) = $write;
        let of_one = |value: &Value| {
            if let Value::Text(text) = value { Some(changed(text, WRITE)) } else { None }
        };
        Builtin::new($usage, |call| change(call, WRITE))
            .intrinsic(Intrinsic::Shortcut(of_one))
            .cell_by_cell()
    }};
}

pub fn builtins() -> Vec<Builtin> {
    let own = vec![
        conversion!("upper(s)", |text, out| write_in_case(text, true, out))
            .about("In capital letters.")
            .example(r#"upper("seoul")"#),
        conversion!("lower(s)", |text, out| write_in_case(text, false, out))
            .about("In small letters.")
            .example(r#"lower("SEOUL")"#),
        conversion!("trim(s)", |text, out| out.push_str(text.trim()))
            .about("Without spaces at either end.")
            .example(r#"trim("  서울 ")"#),
        Builtin::new("text_length(s)", text_length)
            .cell_by_cell()
            .about("The number of characters of a text, or of each text in a vector.")
            .example(r#"text_length(["서울", "Busan"])"#),
        Builtin::new("slice_text(s, start, stop = none)", slice_text)
            .cell_by_cell()
            .about(
                "The characters from position `start` up to, but not including, `stop`; by \
                 default to the end. Positions count from 0, and negative ones from the end. \
                 Either may be a vector.",
            )
            .example(r#"slice_text(["C85", "E46"], 0, 1)"#),
        Builtin::new("pad(s, width)", pad)
            .cell_by_cell()
            .about("Filled up to `width` characters. A longer text stays as it is.")
            .option("fill = \" \"", "The character to fill with.")
            .option("side = \"left\"", "Or \"right\": the side that is filled.")
            .example(r#"pad(["7", "42"], 3, fill = "0")"#),
        Builtin::new("contains(s, part)", |call| test(call, |text, part| text.contains(part)))
            .cell_by_cell()
            .about("Whether a text has `part` in it.")
            .example(r#"contains(["data.csv", "notes"], ".")"#),
        Builtin::new("starts_with(s, part)", |call| {
            test(call, |text, part| text.starts_with(part))
        })
        .cell_by_cell()
        .about("Whether a text begins with `part`.")
        .example(r#"starts_with("data.csv", "data")"#),
        Builtin::new("ends_with(s, part)", |call| test(call, |text, part| text.ends_with(part)))
            .cell_by_cell()
            .about("Whether a text ends with `part`.")
            .example(r#"ends_with("data.csv", ".csv")"#),
    ];
    let join = Builtin::new("join_text(parts, sep)", join_text)
        .about("One text from a vector's cells, with `sep` between them.")
        .example(r#"join_text(["서울", "부산"], " / ")"#);
    let of_each = [conversions::builtins(), own, patterns::builtins()].into_iter().flatten();
    of_each.map(Builtin::cell_by_cell).chain([join]).collect()
}

/// A text or a vector of them. Missing cells count as texts.
pub fn texts_of(call: &Call, name: &str) -> Result<Rc<Tensor>> {
    of_kind(call, name, Kind::Text).ok_or_else(|| {
        call.wrong(name, "a text or a vector of texts")
            .hint("`text(x)` makes texts of other values")
    })
}

/// `write` appends what a text becomes.
fn change(call: &Call, write: impl Fn(&str, &mut String) + Sync) -> Result<Value> {
    if let Value::Text(text) = call.value("s") {
        return Ok(changed(text, write));
    }
    let tensor = texts_of(call, "s")?;
    Ok(tensor.with_cells(Cells::Texts(tensor.cells().texts().map_texts(write))).into())
}

fn changed(text: &str, write: impl Fn(&str, &mut String)) -> Value {
    let mut out = String::with_capacity(text.len());
    write(text, &mut out);
    Text::from(out).into()
}

fn write_in_case(text: &str, is_upper: bool, out: &mut String) {
    // Hangul has no case, and is much of what is not ASCII.
    let has_other_case = |letter: char| !letter.is_ascii() && !('가'..='힣').contains(&letter);
    if !text.is_ascii() && text.contains(has_other_case) {
        return out.push_str(&if is_upper { text.to_uppercase() } else { text.to_lowercase() });
    }
    let start = out.len();
    out.push_str(text);
    if is_upper { out[start..].make_ascii_uppercase() } else { out[start..].make_ascii_lowercase() }
}

/// Asks for the memory of texts that may grow by a `factor`. Only for long ones is it worth counting
/// the bytes that are `added`.
fn reserve_longer(call: &Call, factor: usize, added: impl Fn(&str) -> f64) -> Result<()> {
    const HARMLESS: usize = 1 << 20;
    let reserve = |text: &str| match text.len().saturating_mul(factor) {
        ..HARMLESS => Ok(()),
        _ => reserve_text(text.len() as f64 + added(text), call.monitor()),
    };
    match call.value("s") {
        Value::Text(text) => reserve(text),
        _ => {
            let tensor = texts_of(call, "s")?;
            let texts = tensor.cells().texts();
            match texts.has_dictionary() {
                true => texts.trimmed().dictionary().iter().try_for_each(|text| reserve(text)),
                false => (0..texts.len()).filter_map(|row| texts.str_at(row)).try_for_each(reserve),
            }
        }
    }
}

fn text_length(call: &mut Call) -> Result<Value> {
    if let Value::Text(text) = call.value("s") {
        return Ok(Characters::count_in(text).into());
    }
    let tensor = texts_of(call, "s")?;
    let lengths = tensor.cells().texts().map(MISSING, |text| text.chars().count() as f64);
    Ok(tensor.with_cells(Cells::Numbers(lengths)).into())
}

fn slice_text(call: &mut Call) -> Result<Value> {
    if let (Ok(start), Ok(stop)) = (call.get("start"), call.optional("stop", Call::get)) {
        return change(call, |text, out| out.push_str(slice(text, start, stop)));
    }
    let (mut aligned, tensor) = (Aligned::default(), texts_of(call, "s")?);
    aligned.add(call, "s", &tensor)?;
    let starts = aligned.whole_numbers(call, "start")?;
    let stops = call.optional("stop", |call, name| aligned.whole_numbers(call, name))?;
    let (texts, starts) = (tensor.cells().texts(), starts.cells());
    let stops = stops.as_ref().map_or(&[f64::INFINITY][..], |stops| stops.cells());
    let position = |positions: &[f64], row| Some(at(positions, row)).filter(|at| !at.is_nan());
    let slices = parallel::generate(aligned.rows(), TEXT_COST, |row| {
        let text = texts.str_at(row.min(texts.len() - 1))?;
        Some(slice(text, position(starts, row)? as i64, Some(position(stops, row)? as i64)))
    });
    Ok(aligned.result(Cells::Texts(Texts::of(&slices))).into())
}

fn slice(text: &str, start: i64, stop: Option<i64>) -> &str {
    let starts = text.char_indices().map(|(at, _)| at);
    let offset = |position: i64| {
        let steps = |count: i64| usize::try_from(count).unwrap_or(usize::MAX);
        match position {
            0.. => starts.clone().nth(steps(position)).unwrap_or(text.len()),
            _ => starts.clone().nth_back(steps(-1 - position)).unwrap_or(0),
        }
    };
    let (start, stop) = (offset(start), stop.map_or(text.len(), offset));
    &text[start..stop.max(start)]
}

fn pad(call: &mut Call) -> Result<Value> {
    let (width, fill) = (call.get::<usize>("width")?, call.get::<char>("fill")?);
    let is_left = call.choice("side", &[("left", true), ("right", false)])?;
    reserve_text(width as f64 * fill.len_utf8() as f64, call.monitor())?;
    change(call, |text, out| {
        let filling = fill.to_string().repeat(width.saturating_sub(text.chars().count()));
        out.extend(if is_left { [&filling, text] } else { [text, &filling] });
    })
}

/// Either side may be a vector.
fn test(call: &Call, holds: impl Fn(&str, &str) -> bool + Sync) -> Result<Value> {
    if let (Value::Text(text), Value::Text(part)) = (call.value("s"), call.value("part")) {
        return Ok(holds(text, part).into());
    }
    let (mut aligned, texts, parts) =
        (Aligned::default(), texts_of(call, "s")?, texts_of(call, "part")?);
    aligned.add(call, "s", &texts)?;
    aligned.add(call, "part", &parts)?;
    let flags = match (texts.cells().texts(), call.value("part")) {
        (texts, Value::Text(part)) => texts.map(None, |text| Some(holds(text, part))),
        (texts, _) => texts.zip(&parts.cells().texts(), |text, part| holds(text, part)),
    };
    Ok(aligned.result(Cells::Bools(flags)).into())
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
