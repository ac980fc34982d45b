//! Taking dates apart, moving them, and making runs of them.

mod making;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;

pub use self::making::{CENTURY, ZONE, asked_zone, conventions};
use super::aligned::{Aligned, at};
use super::texts::texts_of;
use crate::data::date::{self, DAY, HOUR, MINUTE, SECOND, Unit};
use crate::data::number::MISSING;
use crate::data::{Cells, Tensor, Texts, tensor, zone};
use crate::kernels::exec::{interrupt, parallel};
use crate::runtime::{Builtin, Call, Result, Value};
use crate::syntax::{Diagnostic, error};

const UNITS: [(&str, Unit); 7] = [
    ("minute", Unit::Minute),
    ("hour", Unit::Hour),
    ("day", Unit::Day),
    ("week", Unit::Week),
    ("month", Unit::Month),
    ("quarter", Unit::Quarter),
    ("year", Unit::Year),
];

pub fn builtins() -> Vec<Builtin> {
    let part = |usage, field: fn(DateTime) -> i16| {
        Builtin::new(usage, move |call| {
            map_dates(call, Cells::Numbers, |moment| date::part(moment, field))
        })
        .cell_by_cell()
    };
    let of_each = vec![
        making::builtin(),
        part("year(d)", |civil| civil.year())
            .about("A date's year.")
            .example(r#"year(date("2024-03-05"))"#),
        part("quarter(d)", |civil| i16::from(civil.month() + 2) / 3)
            .about("A date's quarter of the year, from 1 to 4.")
            .example(r#"quarter(date("2024-03-05"))"#),
        part("month(d)", |civil| civil.month().into())
            .about("A date's month, from 1 to 12.")
            .example(r#"month(date("2024-03-05"))"#),
        part("week(d)", |civil| civil.date().iso_week_date().week().into())
            .about(
                "A date's ISO week, from 1 to 53. Weeks start on Monday, and the first holds 4 \
                 January, so the days around New Year may be in a week of the other year.",
            )
            .example(r#"week(date("2024-03-05"))"#),
        part("day(d)", |civil| civil.day().into())
            .about("A date's day of the month.")
            .example(r#"day(date("2024-03-05"))"#),
        part("day_of_year(d)", |civil| civil.day_of_year())
            .about("A date's day of the year, from 1 to 366.")
            .example(r#"day_of_year(date("2024-03-05"))"#),
        part("weekday(d)", date::weekday)
            .about("A date's day of the week: Monday is 0 and Sunday 6.")
            .example(r#"weekday(date("2024-03-05"))"#),
        part("hour(d)", |civil| civil.hour().into())
            .about("A date's hour, from 0 to 23.")
            .example(r#"hour(date("2024-03-05 14:30"))"#),
        part("minute(d)", |civil| civil.minute().into())
            .about("A date's minute, from 0 to 59.")
            .example(r#"minute(date("2024-03-05 14:30"))"#),
        part("second(d)", |civil| civil.second().into())
            .about("A date's whole second, from 0 to 59.")
            .example(r#"second(date("2024-03-05 14:30:07"))"#),
        Builtin::new("floor_date(d, unit)", floor_date)
            .cell_by_cell()
            .about(
                "The start of the \"minute\", \"hour\", \"day\", \"week\" (from Monday), \
                 \"month\", \"quarter\" or \"year\" that a date lies in.",
            )
            .example(r#"floor_date(date("2024-03-05"), "month")"#),
        Builtin::new("shift_date(d)", shift_date)
            .cell_by_cell()
            .about(
                "A date moved on, or by negative amounts back. Years and months come first, and \
                 stop at the end of a shorter month: a month after 31 January is the last of \
                 February. Any amount may be a vector.",
            )
            .options(&[
                ("years = 0", "Whole years."),
                ("months = 0", "Whole months."),
                ("days = 0", "Days of 24 hours."),
                ("hours = 0", "Hours."),
                ("minutes = 0", "Minutes."),
                ("seconds = 0", "Seconds."),
            ])
            .example(r#"shift_date(date("2024-01-31"), months = 1)"#),
        Builtin::new("convert_zone(d, from, to)", convert_zone)
            .cell_by_cell()
            .about(
                "What clocks in the zone `to` show when those in `from` show `d`. A zone is a \
                 name such as \"Asia/Seoul\" or \"UTC\", an offset such as \"+09:00\", or a \
                 vector of them. Where summer time begins, a time that never was is an error; \
                 where it ends, one that came twice is the first.",
            )
            .option("invalid = none", "`missing` or a date, to stand in for a time that never was.")
            .example(r#"convert_zone(date("2024-07-15 09:00"), "America/New_York", "Asia/Seoul")"#),
    ];
    let range = Builtin::new("date_range(start)", date_range)
        .about("Evenly spaced dates from `start`. Give either `stop` or `count`.")
        .option("stop = none", "The last date, which is included.")
        .option("count = none", "How many dates.")
        .option("every = \"day\"", "The step: any unit of `floor_date`.")
        .example(r#"date_range(date("2024-01-31"), count = 3, every = "month")"#);
    of_each.into_iter().map(Builtin::cell_by_cell).chain([range]).collect()
}

fn map_dates(
    call: &Call,
    to_cells: fn(Vec<f64>) -> Cells,
    convert: impl Fn(f64) -> f64 + Sync,
) -> Result<Tensor> {
    let mut aligned = Aligned::default();
    let dates = aligned.dates(call, "d")?;
    Ok(aligned.result(to_cells(parallel::map_cells(dates.cells(), convert))))
}

/// The option `invalid`.
fn stand_in(call: &Call) -> Result<Option<f64>> {
    call.optional("invalid", |call, name| match call.value(name) {
        Value::Date(moment) => Ok(moment.get()),
        missing if missing.is_missing() => Ok(MISSING),
        _ => Err(call.wrong(name, "`missing` or a date")),
    })
}

/// Each row's `moment`, or the `refusal` of the first row that has none.
fn dates_by_row(
    aligned: &Aligned,
    moment: impl Fn(usize) -> Option<f64> + Sync,
    refusal: impl FnOnce(usize) -> Diagnostic,
) -> Result<Tensor> {
    const COST: usize = 8;
    const NO_DATE: f64 = f64::INFINITY;
    let moments = parallel::generate(aligned.rows(), COST, |row| moment(row).unwrap_or(NO_DATE));
    match moments.iter().position(|&moment| moment == NO_DATE) {
        Some(row) => Err(aligned.locate(row, refusal(row))),
        None => Ok(aligned.result(Cells::Dates(moments))),
    }
}

fn floor_date(call: &mut Call) -> Result<Tensor> {
    let unit = call.choice("unit", &UNITS)?;
    map_dates(call, Cells::Dates, |moment| date::floor(moment, unit))
}

fn shift_date(call: &mut Call) -> Result<Tensor> {
    let mut aligned = Aligned::default();
    let dates = aligned.dates(call, "d")?;
    let (years, months) =
        (aligned.whole_numbers(call, "years")?, aligned.whole_numbers(call, "months")?);
    let mut times = Vec::new();
    for (name, length) in [("days", DAY), ("hours", HOUR), ("minutes", MINUTE), ("seconds", SECOND)]
    {
        times.push((aligned.numbers(call, name)?, length));
    }
    let times: Vec<_> = times.iter().map(|(counts, length)| (counts.cells(), length)).collect();
    let (dates, years, months) = (dates.cells(), years.cells(), months.cells());
    let shifted = |row: usize| {
        let moment = match 12.0 * at(years, row) + at(months, row) {
            0.0 => at(dates, row),
            months if months.is_nan() => MISSING,
            months => date::advance(at(dates, row), months as i64, Unit::Month).ok()?,
        };
        let time: f64 = times.iter().map(|&(counts, length)| at(counts, row) * length).sum();
        date::within_calendar(moment + time)
    };
    dates_by_row(&aligned, shifted, |_| date::out_of_calendar())
}

/// A zone for each row.
struct Zones {
    names: Texts,
    /// By the names' codes.
    rules: Vec<TimeZone>,
}

impl Zones {
    fn read(call: &Call, name: &str, aligned: &mut Aligned) -> Result<Zones> {
        let tensor = texts_of(call, name)?;
        aligned.add(call, name, &tensor)?;
        let names = tensor.cells().texts().compacted();
        let rules = names.dictionary().iter().map(|name| zone::named(name)).collect();
        Ok(Zones { rules: call.about(name, rules)?, names })
    }

    /// `None` if it is missing.
    fn at(&self, row: usize) -> Option<&TimeZone> {
        self.rules.get(at(self.names.codes(), row) as usize)
    }
}

fn convert_zone(call: &mut Call) -> Result<Tensor> {
    let mut aligned = Aligned::default();
    let dates = aligned.dates(call, "d")?;
    let (from, to) =
        (Zones::read(call, "from", &mut aligned)?, Zones::read(call, "to", &mut aligned)?);
    let (dates, invalid) = (dates.cells(), stand_in(call)?);
    let converted = |row: usize| match (from.at(row), to.at(row)) {
        (Some(from), Some(to)) => {
            date::checked(zone::clock_time(zone::instant(at(dates, row), from)?, to))
        }
        _ => Ok(MISSING),
    };
    dates_by_row(
        &aligned,
        |row| converted(row).ok().or(invalid),
        |row| {
            converted(row)
                .expect_err("this row has failed before")
                .hint("`invalid = missing` lets it through")
        },
    )
}

fn date_range(call: &mut Call) -> Result<Cells> {
    let moment = |call: &Call, name: &str| match call.value(name) {
        Value::Date(moment) => Ok(moment.get()),
        _ => Err(call.wrong(name, "a date").hint("write it as `date(\"2024-03-05\")`")),
    };
    let (start, unit) = (moment(call, "start")?, call.choice("every", &UNITS)?);
    let dates = |count: usize| {
        let steps = interrupt::steps(tensor::reserve(&[count], call.monitor())?);
        Result::Ok(steps.map(move |step| date::advance(start, step as i64, unit)))
    };
    Ok(Cells::Dates(
        match (call.optional("stop", moment)?, call.optional("count", Call::get::<usize>)?) {
            (Some(stop), None) => dates(((stop - start) / unit.shortest()) as usize + 1)?
                .map_while(Result::ok)
                .take_while(|&moment| moment <= stop)
                .collect(),
            (None, Some(count)) => dates(count)?.collect::<Result<_>>()?,
            _ => return Err(error!("`date_range` needs either `stop` or `count`, and not both")),
        },
    ))
}
