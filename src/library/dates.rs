//! Reading dates, taking them apart, and making runs of them.

use std::rc::Rc;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::arguments::text_option;
use super::texts::texts_of;
use crate::data::date::{self, Unit};
use crate::data::parse::dates::{Conventions, parse_dates};
use crate::data::{Cells, Kind, Tensor, Text, tensor, zone};
use crate::kernels::exec::parallel;
use crate::runtime::{Builtin, Call, Result, Value};
use crate::syntax::error;

const UNITS: [(&str, Unit); 4] =
    [("day", Unit::Day), ("week", Unit::Week), ("month", Unit::Month), ("year", Unit::Year)];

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

pub fn builtins() -> Vec<Builtin> {
    let part = |usage, field: fn(DateTime) -> i16| {
        Builtin::new(usage, move |call| {
            let (tensor, dates) = dates_of(call)?;
            Ok(tensor.with_cells(Cells::Numbers(parallel::map_cells(&dates, |moment| {
                date::part(moment, field)
            }))))
        })
    };
    vec![
        Builtin::new("date(s)", parse)
            .about(
                "The date that a text spells, with or without a time of day: 2024-03-05, 2024. 3. \
                 5., 2024년 3월 5일, 5 Mar 2024, 2024-03. Where day and month could be either way \
                 round, a format is needed.",
            )
            .option("format = none", "strftime's codes, such as \"%d/%m/%Y\".")
            .options(&[CENTURY, ZONE])
            .example(r#"date("2024-03-05") + 30"#),
        part("year(d)", |civil| civil.year())
            .about("A date's year.")
            .example(r#"year(date("2024-03-05"))"#),
        part("month(d)", |civil| civil.month().into())
            .about("A date's month, from 1 to 12.")
            .example(r#"month(date("2024-03-05"))"#),
        part("day(d)", |civil| civil.day().into())
            .about("A date's day of the month.")
            .example(r#"day(date("2024-03-05"))"#),
        part("hour(d)", |civil| civil.hour().into())
            .about("A date's hour, from 0 to 23.")
            .example(r#"hour(date("2024-03-05 14:30"))"#),
        part("weekday(d)", date::weekday)
            .about("A date's day of the week: Monday is 0 and Sunday 6.")
            .example(r#"weekday(date("2024-03-05"))"#),
        Builtin::new("floor_date(d, unit)", floor_date)
            .about(
                "The start of the \"day\", \"week\" (from Monday), \"month\" or \"year\" that a \
                 date lies in.",
            )
            .example(r#"floor_date(date("2024-03-05"), "month")"#),
        Builtin::new("date_range(start)", date_range)
            .about("Evenly spaced dates from `start`. Give either `stop` or `count`.")
            .option("stop = none", "The last date, which is included.")
            .option("count = none", "How many dates.")
            .option("every = \"day\"", "The step: \"day\", \"week\", \"month\" or \"year\".")
            .example(r#"date_range(date("2024-01-31"), count = 3, every = "month")"#),
    ]
}

fn parse(call: &mut Call) -> Result<Value> {
    if call.get::<Rc<Tensor>>("s").is_ok_and(|tensor| tensor.kind() == Kind::Date) {
        return Ok(call.take("s"));
    }
    let ((tensor, texts), conventions) = (texts_of(call, "s")?, conventions(call, "format")?);
    Ok(tensor.with_cells(Cells::Dates(call.about("s", parse_dates(&texts, &conventions))?)).into())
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

fn dates_of(call: &Call) -> Result<(Rc<Tensor>, Vec<f64>)> {
    if let Ok(tensor) = call.get::<Rc<Tensor>>("d")
        && tensor.axes() <= 1
        && let Some(Cells::Dates(dates)) = tensor.cells().as_kind(Kind::Date).as_deref()
    {
        return Ok((tensor.clone(), dates.clone()));
    }
    Err(call
        .wrong("d", "a date or a vector of dates")
        .hint("`date(s)` reads texts that spell dates"))
}

fn floor_date(call: &mut Call) -> Result<Tensor> {
    let ((tensor, dates), unit) = (dates_of(call)?, call.choice("unit", &UNITS)?);
    Ok(tensor
        .with_cells(Cells::Dates(parallel::map_cells(&dates, |moment| date::floor(moment, unit)))))
}

fn date_range(call: &mut Call) -> Result<Cells> {
    let moment = |call: &Call, name: &str| match call.value(name) {
        Value::Date(moment) => Ok(moment.get()),
        _ => Err(call.wrong(name, "a date").hint("write it as `date(\"2024-03-05\")`")),
    };
    let (start, unit) = (moment(call, "start")?, call.choice("every", &UNITS)?);
    let dates = (0..).map(|index| date::advance(start, index, unit));
    Ok(Cells::Dates(
        match (call.optional("stop", moment)?, call.optional("count", Call::get::<usize>)?) {
            (Some(stop), None) => {
                dates.map_while(Result::ok).take_while(|&moment| moment <= stop).collect()
            }
            (None, Some(count)) => {
                dates.take(tensor::reserve(&[count], call.monitor())?).collect::<Result<_>>()?
            }
            _ => return Err(error!("`date_range` needs either `stop` or `count`, and not both")),
        },
    ))
}
