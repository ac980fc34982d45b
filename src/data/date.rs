//! Dates without zones, held as whole milliseconds since 1970 in a float so that they sort, compare
//! and go missing as numbers do.

use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp, ToSpan};

use super::Result;
use super::number::MISSING;
use crate::syntax::error;

/// Milliseconds in a day.
pub const DAY: f64 = 86_400_000.0;

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
/// From 0001-01-01 to 9999-12-31.
const RANGE: std::ops::Range<f64> = -719_162.0 * DAY..2_932_897.0 * DAY;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Day,
    Week,
    Month,
    Year,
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

/// Rounds to a millisecond, and refuses what the calendar cannot hold. Missing stays missing.
pub fn checked(moment: f64) -> Result<f64> {
    if moment.is_nan() || RANGE.contains(&moment.round()) {
        Ok(moment.round())
    } else {
        Err(error!("this date would fall outside the years 1 to 9999"))
    }
}

/// One field of a date, as a number.
pub fn part(moment: f64, field: fn(DateTime) -> i16) -> f64 {
    to_civil(moment).map_or(MISSING, |civil| field(civil).into())
}

/// Monday is 0.
pub fn weekday(civil: DateTime) -> i16 {
    civil.weekday().to_monday_zero_offset().into()
}

/// The start of the day, week (from Monday), month or year that holds a moment.
pub fn floor(moment: f64, unit: Unit) -> f64 {
    let Some(civil) = to_civil(moment) else { return MISSING };
    let first: Date = match unit {
        Unit::Day => civil.date(),
        Unit::Week => civil.date().saturating_sub(weekday(civil).days()),
        Unit::Month => civil.date().first_of_month(),
        Unit::Year => civil.date().first_of_year(),
    };
    from_civil(first.into())
}

/// `count` units later. A month after 31 January is the last day of February.
pub fn advance(moment: f64, count: i64, unit: Unit) -> Result<f64> {
    let months = match unit {
        Unit::Day => return checked(moment + count as f64 * DAY),
        Unit::Week => return checked(moment + count as f64 * 7.0 * DAY),
        Unit::Month => count,
        Unit::Year => count.saturating_mul(12),
    };
    let Some(civil) = to_civil(moment) else { return Ok(MISSING) };
    let later = jiff::Span::new().try_months(months).and_then(|span| civil.checked_add(span));
    checked(later.map_or(f64::INFINITY, from_civil))
}

/// `2024-03-05`, with the time of day unless that is midnight.
pub fn show(moment: f64) -> String {
    match to_civil(moment) {
        None => "missing".to_owned(),
        Some(civil) if moment % DAY == 0.0 => civil.date().to_string(),
        Some(civil) => format!("{} {}", civil.date(), civil.time()),
    }
}
