//! Builds a tree as the parser goes, with no document in between.

use std::borrow::Cow;
use std::fmt;
use std::rc::Rc;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

use crate::data::files::encoding;
use crate::data::parse::numbers::{Mark, parse_spelled};
use crate::data::storage::datum::MAX_DEPTH;
use crate::data::{Cell, Cells, Datum, Kind, Names, Result, Table, Tensor, Text, composed};
use crate::kernels::exec::monitor::Monitor;
use crate::syntax::{Diagnostic, error};

/// Stand for Python's `Infinity` and `-Infinity` on their way through the parser.
const INFINITIES: [&str; 2] = ["\0+inf", "\0-inf"];

/// Several values one after another are read as an array of them; in a file of JSON Lines, so is one.
pub fn read(bytes: &[u8], is_lines: bool, monitor: &dyn Monitor) -> Result<Datum> {
    monitor.reserve(bytes.len() as f64 * 8.0)?;
    let text = encoding::decode(bytes, None).map_err(|mut error| {
        error.hints = vec!["save the file again as UTF-8, as JSON has to be".to_owned()];
        error
    })?;
    let text = standard(&text);
    let mut parser = serde_json::Deserializer::from_str(&text);
    let mut builder = Builder { keys: Names::default(), depth: 0, failure: None, monitor };
    let mut values = Vec::new();
    while values.is_empty() || parser.end().is_err() {
        let value = builder.deserialize(&mut parser);
        values.push(
            value.map_err(|cause| builder.failure.take().unwrap_or_else(|| invalid(&cause)))?,
        );
    }
    if values.len() == 1 && !is_lines { Ok(values.remove(0)) } else { sequence(values, monitor) }
}

/// The text with what Python writes beyond the standard spelt within it, and with whole numbers too
/// long for the parser in quotes.
fn standard(text: &str) -> Cow<'_, str> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    let (mut rewritten, mut copied) = (String::new(), 0);
    while let Some(&byte) = bytes.get(at) {
        let start = at;
        at += 1;
        if byte == b'"' {
            while let Some(mark) =
                bytes.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest))
            {
                let is_escape = bytes[at + mark] == b'\\';
                at += mark + 1 + usize::from(is_escape);
                if !is_escape {
                    break;
                }
            }
        } else if byte.is_ascii_alphanumeric() || byte == b'-' {
            let is_inside = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
            at += bytes[at..].iter().take_while(is_inside).count();
            let word = &text[start..at];
            let is_long = word.len() > 18 && word[1..].bytes().all(|byte| byte.is_ascii_digit());
            let spelling = match word {
                "NaN" => "null".to_owned(),
                "Infinity" | "-Infinity" => {
                    serde_json::json!(INFINITIES[usize::from(byte == b'-')]).to_string()
                }
                _ if is_long && !byte.is_ascii_alphabetic() => format!("\"{word}\""),
                _ => continue,
            };
            rewritten.extend([&text[copied..start], &spelling]);
            copied = at;
        }
    }
    if copied == 0 { text.into() } else { (rewritten + &text[copied..]).into() }
}

fn invalid(cause: &serde_json::Error) -> Diagnostic {
    if cause.is_data() {
        error!("{cause}")
    } else if cause.is_eof() {
        error!("the JSON stops short, at line {}", cause.line())
            .hint("the file is empty or cut off")
    } else {
        error!("this is not valid JSON: {cause}")
            .hint("JSON has double quotes, no comments and no comma before `]` or `}`")
    }
}

struct Builder<'a> {
    /// Every key so far, so that a million rows share their few keys.
    keys: Names,
    depth: usize,
    /// An error of ours, which the parser could only carry as a message.
    failure: Option<Diagnostic>,
    monitor: &'a dyn Monitor,
}

impl Builder<'_> {
    fn enter<E: de::Error>(&mut self) -> std::result::Result<(), E> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(E::custom(format!("the JSON is nested more than {MAX_DEPTH} deep")));
        }
        self.carry(self.monitor.check().map_err(Diagnostic::from))
    }

    fn carry<T, E: de::Error>(&mut self, result: Result<T>) -> std::result::Result<T, E> {
        result.map_err(|failure| E::custom(&self.failure.insert(failure).message))
    }
}

impl<'de> DeserializeSeed<'de> for &mut Builder<'_> {
    type Value = Datum;

    fn deserialize<D: de::Deserializer<'de>>(
        self,
        parser: D,
    ) -> std::result::Result<Datum, D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Builder<'_> {
    type Value = Datum;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_unit<E>(self) -> std::result::Result<Datum, E> {
        Ok(Datum::Cell(Cell::MISSING))
    }

    fn visit_bool<E>(self, flag: bool) -> std::result::Result<Datum, E> {
        Ok(Datum::Cell(Cell::Bool(flag)))
    }

    fn visit_i64<E>(self, number: i64) -> std::result::Result<Datum, E> {
        Ok(whole(number.into()))
    }

    fn visit_u64<E>(self, number: u64) -> std::result::Result<Datum, E> {
        Ok(whole(number.into()))
    }

    fn visit_f64<E>(self, number: f64) -> std::result::Result<Datum, E> {
        Ok(Datum::Cell(Cell::Number(number)))
    }

    fn visit_str<E>(self, text: &str) -> std::result::Result<Datum, E> {
        Ok(Datum::Cell(match INFINITIES.iter().position(|&word| word == text) {
            Some(sign) => Cell::Number([f64::INFINITY, f64::NEG_INFINITY][sign]),
            None => Cell::Text(encoding::joined(text).into()),
        }))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> std::result::Result<Datum, A::Error> {
        self.enter()?;
        let mut items = Vec::new();
        while let Some(item) = array.next_element_seed(&mut *self)? {
            items.push(item);
        }
        self.depth -= 1;
        self.carry(sequence(items, self.monitor))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> std::result::Result<Datum, A::Error> {
        self.enter()?;
        let (mut fields, mut codes) = (Vec::new(), Vec::new());
        while let Some(key) = object.next_key::<String>()? {
            let code = self.keys.intern(&composed(&key));
            fields.push((self.keys[code].clone(), object.next_value_seed(&mut *self)?));
            codes.push(code);
        }
        self.depth -= 1;
        codes.sort_unstable();
        match codes.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => Err(de::Error::custom(format!(
                "the key {:?} is given twice in the object that ends",
                self.keys[pair[0]]
            ))),
            None => Ok(Datum::Record(fields)),
        }
    }
}

/// Past 2^53 a whole number is an identifier, and stays text so as to keep its digits.
fn whole(number: i128) -> Datum {
    Datum::Cell(match number.unsigned_abs() <= 1 << 53 {
        true => Cell::Number(number as i64 as f64),
        false => Cell::Text(number.to_string().into()),
    })
}

fn sequence(items: Vec<Datum>, monitor: &dyn Monitor) -> Result<Datum> {
    Ok(match table(&items, monitor)? {
        Some(table) => Datum::Table(Rc::new(table)),
        None => Datum::List(items),
    })
}

/// The items as a table, if they are flat objects and each key keeps to one kind.
fn table(items: &[Datum], monitor: &dyn Monitor) -> Result<Option<Table>> {
    let (mut names, mut columns) = (Names::default(), Vec::<Vec<Cell>>::new());
    for (row, item) in items.iter().enumerate() {
        let Datum::Record(fields) = item else { return Ok(None) };
        for (key, value) in fields {
            let Datum::Cell(cell) = value else { return Ok(None) };
            let column = names.intern(key);
            if column == columns.len() {
                monitor.reserve(names.len() as f64 * items.len() as f64 * 24.0)?;
                columns.push(vec![Cell::MISSING; items.len()]);
            }
            columns[column][row] = cell.clone();
        }
    }
    let columns: Option<Vec<Tensor>> = columns.into_iter().map(column).collect();
    let columns = columns.filter(|columns| !columns.is_empty());
    columns.map(|columns| Table::new(names.iter().cloned().zip(columns))).transpose()
}

fn column(cells: Vec<Cell>) -> Option<Tensor> {
    let is_id = |text: &Text| {
        text.len() > 15 && parse_spelled(text, Mark::Point).is_some_and(|n| n.is_code)
    };
    let has_ids = cells.iter().any(|cell| matches!(cell, Cell::Text(text) if is_id(text)));
    let mut column = Cells::Numbers(Vec::new());
    for cell in cells {
        let is_short_id = has_ids && cell.kind() == Some(Kind::Number);
        let cell = if is_short_id { Cell::Text(cell.to_text()) } else { cell };
        column.admit(cell.kind()).then(|| column.push(cell))?;
    }
    Some(column.into())
}
