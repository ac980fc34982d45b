//! Dates without zones, held as whole milliseconds since 1970 in a float so that they sort, compare
//! and go missing as numbers do.

use std::fmt::Write;

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp, ToSpan};

use super::Result;
use super::number::MISSING;
use crate::syntax::{Diagnostic, error};

/// In milliseconds.
pub const SECOND: f64 = 1000.0;
pub const MINUTE: f64 = 60.0 * SECOND;
pub const HOUR: f64 = 60.0 * MINUTE;
pub const DAY: f64 = 24.0 * HOUR;

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
/// From 0001-01-01 to 9999-12-31.
const RANGE: std::ops::Range<f64> = -719_162.0 * DAY..2_932_897.0 * DAY;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Minute,
    Hour,
    Day,
    Week,
    Month,
    Quarter,
    Year,
}

impl Unit {
    /// The least that one lasts, in milliseconds.
    pub fn shortest(self) -> f64 {
        match self {
            Unit::Minute => MINUTE,
            Unit::Hour => HOUR,
            Unit::Day => DAY,
            Unit::Week => 7.0 * DAY,
            Unit::Month => 28.0 * DAY,
            Unit::Quarter => 89.0 * DAY,
            Unit::Year => 365.0 * DAY,
        }
    }
}

pub fn from_civil(civil: DateTime) -> f64 {
    civil.duration_since(EPOCH).as_millis() as f64
}

/// `None` for a missing date.
pub fn to_civil(moment: f64) -> Option<DateTime> {
    let milliseconds = RANGE.contains(&moment).then_some(moment as i64)?;
    // Timestamps convert quickest, but stop short of the calendar's last day.
    Some(match Timestamp::from_millisecond(milliseconds) {
        Ok(stamp) => Offset::UTC.to_datetime(stamp),
        Err(_) => EPOCH.saturating_add(SignedDuration::from_millis(milliseconds)),
    })
}

/// Rounded to a millisecond, if the calendar can hold it. Missing stays missing.
#[inline]
pub fn within_calendar(moment: f64) -> Option<f64> {
    // Most are whole already, and on x86-64 `round` is a call.
    let rounded = if moment as i64 as f64 == moment { moment } else { moment.round() };
    (moment.is_nan() || RANGE.contains(&rounded)).then_some(rounded)
}

#[inline]
pub fn checked(moment: f64) -> Result<f64> {
    within_calendar(moment).ok_or_else(out_of_calendar)
}

pub fn out_of_calendar() -> Diagnostic {
    error!("this date would fall outside the years 1 to 9999")
}

/// One field of a date, as a number.
pub fn part(moment: f64, field: fn(DateTime) -> i16) -> f64 {
    to_civil(moment).map_or(MISSING, |civil| field(civil).into())
}

/// Monday is 0.
pub fn weekday(civil: DateTime) -> i16 {
    civil.weekday().to_monday_zero_offset().into()
}

/// The start of the unit that holds a moment. Weeks start on Monday.
pub fn floor(moment: f64, unit: Unit) -> f64 {
    let first_day = |first: fn(DateTime) -> Date| {
        to_civil(moment).map_or(MISSING, |civil| from_civil(first(civil).into()))
    };
    match unit {
        Unit::Minute | Unit::Hour | Unit::Day => {
            (moment / unit.shortest()).floor() * unit.shortest()
        }
        Unit::Week => first_day(|civil| civil.date().saturating_sub(weekday(civil).days())),
        Unit::Month => first_day(|civil| civil.date().first_of_month()),
        Unit::Quarter => {
            first_day(|civil| jiff::civil::date(civil.year(), (civil.month() - 1) / 3 * 3 + 1, 1))
        }
        Unit::Year => first_day(|civil| civil.date().first_of_year()),
    }
}

/// `count` units later. A month after 31 January is the last day of February.
pub fn advance(moment: f64, count: i64, unit: Unit) -> Result<f64> {
    let months = match unit {
        Unit::Minute | Unit::Hour | Unit::Day | Unit::Week => {
            return checked(moment + count as f64 * unit.shortest());
        }
        Unit::Month => count,
        Unit::Quarter => count.saturating_mul(3),
        Unit::Year => count.saturating_mul(12),
    };
    let Some(civil) = to_civil(moment) else { return Ok(MISSING) };
    let later = jiff::Span::new().try_months(months).and_then(|span| civil.checked_add(span));
    checked(later.map_or(f64::INFINITY, from_civil))
}

/// `2024-03-05`, with the time of day unless that is midnight.
pub fn show(moment: f64) -> String {
    let mut text = String::new();
    write(&mut text, moment);
    text
}

/// Appends what `show` gives.
pub fn write(out: &mut String, moment: f64) {
    // Writing to a `String` cannot fail.
    let _ = match to_civil(moment) {
        None => out.write_str("missing"),
        Some(civil) if civil.time() == Time::MIN => write_day(out, civil),
        Some(civil) => write_day(out, civil).and_then(|()| write!(out, " {}", civil.time())),
    };
}

/// What `Display` would write for a year from 1 to 9999, several times sooner.
fn write_day(out: &mut String, civil: DateTime) -> std::fmt::Result {
    let [year, month, day] = [civil.year(), civil.month().into(), civil.day().into()];
    let mut text = *b"0000-00-00";
    for (at, pair) in [(0, year / 100), (2, year % 100), (5, month), (8, day)] {
        text[at] += pair as u8 / 10;
        text[at + 1] += pair as u8 % 10;
    }
    out.write_str(str::from_utf8(&text).map_err(|_| std::fmt::Error)?)
}

/// By strftime's codes.
pub fn format(moment: f64, codes: &str) -> Result<String> {
    let Some(civil) = to_civil(moment) else { return Ok(show(moment)) };
    let spelt = match codes.contains('%') {
        true => jiff::fmt::strtime::format(codes, civil).map_err(|cause| cause.to_string()),
        false => Err("it has no `%` code".to_owned()),
    };
    spelt.map_err(|cause| {
        error!("`{codes}` is not a date format: {cause}").hint(
            "%Y is the year, %m the month (%b by name), %d the day, %a the weekday, and %H:%M:%S \
             the time",
        )
    })
}
