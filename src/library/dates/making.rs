//! `date`: from texts, from counts since a fixed day, or from a year, a month and a day.

use std::rc::Rc;

use jiff::tz::TimeZone;

use super::{dates_by_row, stand_in};
use crate::data::date::{self, DAY, HOUR, MINUTE, SECOND};
use crate::data::number::{self, MISSING};
use crate::data::parse::dates::{Conventions, Fault, parse_all, parse_dates, parse_iso};
use crate::data::{Cells, Kind, Tensor, Text, Texts, zone};
use crate::library::aligned::{Aligned, at};
use crate::library::arguments::text_option;
use crate::library::texts::texts_of;
use crate::runtime::{Builtin, Call, Result, Value};
use crate::syntax::error;

pub const CENTURY: (&str, &str) = (
    "century = none",
    "1900 or 2000, for years of two digits. By default they run from 1969, and one over ten years \
     ahead is an error.",
);
pub const ZONE: (&str, &str) = (
    "zone = none",
    "Such as \"Asia/Seoul\": times that have a zone become clock times there. By default they \
     must all have one zone, and keep their own.",
);

/// From a count to its moment, if it has one.
type Counting = fn(f64) -> Option<f64>;

const COUNTINGS: [(&str, Counting); 4] = [
    ("seconds", |count| Some(count * SECOND)),
    ("milliseconds", Some),
    ("days", |count| Some(count * DAY)),
    ("excel", from_serial_number),
];

pub fn builtin() -> Builtin {
    let usage = "date(s, format = none) | date(year, month, day, hour = 0, minute = 0, second = 0)";
    Builtin::new(usage, date)
        .about(
            "The date that a text spells, with or without a time of day: 2024-03-05, 2024. 3. 5., \
             2024년 3월 5일, 5 Mar 2024, 2024-03. Where day and month could be either way round, \
             `format` must say, in strftime's codes such as \"%d/%m/%Y\".\n\n\
             Or the date of a year, a month and a day, each a number or a vector.",
        )
        .option(
            "unit = none",
            "For numbers: \"seconds\", \"milliseconds\" or \"days\" from the start of 1970, or \
             \"excel\" for a sheet's serial numbers.",
        )
        .option(
            "invalid = none",
            "`missing` or a date, to stand in for what is no date. Without it, that is an error.",
        )
        .options(&[CENTURY, ZONE])
        .by_name()
        .example(r#"date("2024-03-05") + 30"#)
}

fn date(call: &mut Call) -> Result<Value> {
    let invalid = stand_in(call)?;
    if call.declares("year") {
        return Ok(from_parts(call, invalid)?.into());
    }
    let given = call.get::<Rc<Tensor>>("s").ok().filter(|tensor| !tensor.cells().is_blank());
    Ok(match given.map(|tensor| tensor.kind()) {
        Some(Kind::Date) => call.take("s"),
        _ if call.has("unit") => from_counts(call, invalid)?.into(),
        Some(Kind::Number) => {
            return Err(call
                .blame("s", error!("a number is a date only with its `unit`"))
                .hint("add `unit = \"seconds\"` or `\"milliseconds\"` from 1970, or `\"excel\"`")
                .hint(
                    "for digits such as 20240305 write `date(text(x))`, and for parts `date(2024, \
                     3, 5)`",
                ));
        }
        _ => from_texts(call, invalid)?.into(),
    })
}

fn from_texts(call: &Call, invalid: Option<f64>) -> Result<Tensor> {
    let (tensor, conventions) = (texts_of(call, "s")?, conventions(call, "format")?);
    let texts = tensor.cells().texts();
    let moments = match (all_iso(&texts, &conventions), invalid) {
        (Some(moments), _) => Ok(moments),
        (None, Some(invalid)) => parse_forgivingly(&texts, &conventions, invalid),
        (None, None) => parse_dates(&texts, &conventions),
    };
    Ok(tensor.with_cells(Cells::Dates(call.about("s", moments)?)))
}

/// The usual case, in which no text has a bearing on how another is read.
fn all_iso(texts: &Texts, conventions: &Conventions) -> Option<Vec<f64>> {
    let moments = || texts.map(Some(MISSING), |text| parse_iso(text.as_bytes()));
    conventions.format.is_none().then(moments)?.into_iter().collect()
}

/// A text that could be either of two dates is still an error: it can be read, but not guessed.
fn parse_forgivingly(texts: &Texts, conventions: &Conventions, invalid: f64) -> Result<Vec<f64>> {
    let are_invalid = texts.map(false, |text| {
        let alone = parse_all(&[text.trim()], conventions.format.as_deref(), conventions);
        matches!(alone, Err(Fault::NoDate(_)))
    });
    let codes = texts.codes().iter().zip(&are_invalid);
    let valid = codes.map(|(&code, &is_invalid)| if is_invalid { Texts::MISSING } else { code });
    let moments = parse_dates(&texts.with_codes(valid.collect()), conventions)?;
    let moments = moments.into_iter().zip(are_invalid);
    Ok(moments.map(|(moment, is_invalid)| if is_invalid { invalid } else { moment }).collect())
}

fn from_counts(call: &Call, invalid: Option<f64>) -> Result<Tensor> {
    call.refuse(&["format", "century", "zone"], "is for texts, and `unit` for numbers")?;
    let (mut aligned, counting) = (Aligned::default(), call.choice("unit", &COUNTINGS)?);
    let counts = aligned.numbers(call, "s")?;
    let (counts, unit) = (counts.cells(), call.get::<Text>("unit")?);
    dates_by_row(
        &aligned,
        |row| counting(counts[row]).and_then(date::within_calendar).or(invalid),
        |row| {
            error!("{} is no date with `unit = \"{unit}\"`", number::exact(counts[row])).hint(
                "today's dates have 10 digits in seconds, 13 in milliseconds and 5 in a sheet",
            )
        },
    )
}

/// Sheets count from the last day of 1899, and through a 29 February 1900 that never was.
fn from_serial_number(serial: f64) -> Option<f64> {
    const SERIAL_OF_1970: f64 = 25_569.0;
    match serial {
        ..0.0 | 60.0..61.0 => None,
        0.0..60.0 => Some((serial + 1.0 - SERIAL_OF_1970) * DAY),
        _ => Some((serial - SERIAL_OF_1970) * DAY),
    }
}

fn from_parts(call: &Call, invalid: Option<f64>) -> Result<Tensor> {
    call.refuse(&["unit", "century", "zone"], "has no part in a date of year, month and day")?;
    let (mut aligned, mut figures) = (Aligned::default(), Vec::new());
    for name in ["year", "month", "day", "hour", "minute"] {
        figures.push(aligned.whole_numbers(call, name)?);
    }
    figures.push(aligned.numbers(call, "second")?);
    let columns: [&[f64]; 6] = std::array::from_fn(|part| figures[part].cells());
    let parts = |row: usize| columns.map(|column| at(column, row));
    dates_by_row(
        &aligned,
        |row| moment_of(parts(row)).or(invalid),
        |row| {
            let [year, month, day, hour, minute, second] = parts(row).map(number::exact);
            let mut midnight = parts(row);
            midnight[3..].fill(0.0);
            match moment_of(midnight) {
                Some(_) => {
                    error!("hour {hour}, minute {minute}, second {second} is no time of day")
                }
                None => error!("year {year}, month {month}, day {day} is no day of the calendar"),
            }
            .hint("`invalid = missing` lets it through")
        },
    )
}

/// As in texts, 24:00 is the midnight that ends a day.
fn moment_of(parts @ [year, month, day, hour, minute, second]: [f64; 6]) -> Option<f64> {
    if parts.iter().any(|part| part.is_nan()) {
        return Some(MISSING);
    }
    let civil = jiff::civil::Date::new(year as i16, month as i8, day as i8).ok()?;
    let time = hour * HOUR + minute * MINUTE + second * SECOND;
    let is_time = hour >= 0.0
        && time <= DAY
        && [minute, second].iter().all(|part| (0.0..60.0).contains(part));
    date::within_calendar(date::from_civil(civil.into()) + time).filter(|_| is_time)
}

/// From the options `century` and `zone`, and the one that holds the format.
pub fn conventions(call: &Call, format: &str) -> Result<Conventions> {
    let century = |call: &Call, name: &str| {
        let is_century = |year: f64| year % 100.0 == 0.0 && (1000.0..=2900.0).contains(&year);
        Ok(call.number_where(name, "the start of a century, such as 1900,", is_century)? as i16)
    };
    Ok(Conventions {
        format: text_option(call, format)?,
        century: call.optional("century", century)?,
        zone: asked_zone(call)?,
        this_year: call.machine.host.year(),
    })
}

pub fn asked_zone(call: &Call) -> Result<Option<TimeZone>> {
    call.optional("zone", |call, name| call.about(name, zone::named(&call.get::<Text>(name)?)))
}
