//! Reading a date by strftime's codes.

use jiff::fmt::strtime::BrokenDownTime;

use super::Stamp;
use crate::data::date;
use crate::data::parse::numbers::parse_number;

/// Whether the text is a date of this format. Digits alone have to fill every field, or any small
/// number would pass for a date.
pub fn fits_format(text: &str, format: &str) -> bool {
    let stamp = parse(text, format, None);
    let Some(civil) = stamp.and_then(|stamp| date::to_civil(stamp.clock_time)) else {
        return false;
    };
    parse_number(text).is_none()
        || jiff::fmt::strtime::format(format, civil).is_ok_and(|full| full.len() == text.len())
        || format == "%s"
}

pub(super) fn parse(text: &str, format: &str, century: Option<i16>) -> Option<Stamp> {
    let (mut fields, days_later) = match fields_of(text, format) {
        Some(fields) => (fields, 0.0),
        None => (fields_at_hour_24(text, format)?, 1.0),
    };
    // The library would take `24` for the year 24, and in `%H:%m` the minutes for the month.
    let is_short = |year: i16| year < 100 && !text.contains(&format!("{year:04}"));
    if fields.year().is_some_and(is_short) || format.matches("%m").count() > 1 {
        return None;
    }
    if let Some(instant) = fields.timestamp() {
        let clock_time = instant.as_millisecond() as f64;
        return Some(Stamp { clock_time, offset: Some(0), short_year: None });
    }
    let short_year = fields.year().filter(|_| format.contains("%y") || format.contains("%D"));
    if let Some((year, century)) = short_year.zip(century) {
        fields.set_year(Some(century + year % 100)).ok()?;
    }
    // A month or a year stands for its first day.
    let weeks = [fields.iso_week(), fields.sunday_based_week(), fields.monday_based_week()];
    if fields.day().is_none() && fields.day_of_year().is_none() && weeks == [None; 3] {
        fields.set_month(fields.month().or(Some(1))).ok()?;
        fields.set_day(Some(1)).ok()?;
    }
    let clock_time = date::from_civil(fields.to_datetime().ok()?) + days_later * date::DAY;
    let offset = fields.offset().map(|offset| (offset.seconds() / 60) as i16);
    Some(Stamp { clock_time, offset, short_year })
}

/// As in Python, a zone may be `+0100`, `+01:00` or `Z` under either code.
fn fields_of(text: &str, format: &str) -> Option<BrokenDownTime> {
    BrokenDownTime::parse(format, text).ok().or_else(|| {
        let code = ["%z", "%:z"].into_iter().find(|code| format.contains(code))?;
        let utc = ["Z", "UTC"].into_iter().find_map(|name| text.strip_suffix(name));
        let text = utc.map_or(text.to_owned(), |rest| format!("{rest}+0000"));
        let spelt = |spelling| BrokenDownTime::parse(format.replace(code, spelling), &text).ok();
        ["%z", "%:z", "%:::z"].into_iter().find_map(spelt)
    })
}

/// The fields of the midnight before, if one `24` in the text is an hour with nothing after it.
fn fields_at_hour_24(text: &str, format: &str) -> Option<BrokenDownTime> {
    text.rmatch_indices("24").find_map(|(at, _)| {
        let mut fields = fields_of(&format!("{}23{}", &text[..at], &text[at + 2..]), format)?;
        let is_last_hour =
            fields.to_time().is_ok_and(|time| time == jiff::civil::time(23, 0, 0, 0));
        fields.set_hour(Some(0)).ok().filter(|()| is_last_hour).map(|()| fields)
    })
}
