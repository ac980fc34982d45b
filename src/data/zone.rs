//! Time zones. A date holds none, so a zone only turns an instant into a clock time, or back.

use jiff::Timestamp;
use jiff::tz::{self, AmbiguousOffset, Offset, TimeZone};

use super::{Result, date};
use crate::syntax::error;

/// An IANA name such as `Asia/Seoul`, or an offset such as `+09:00`. The rules are built in, and so
/// the same on every system.
pub fn named(name: &str) -> Result<TimeZone> {
    let offset = || {
        let formats = ["%:z", "%z"].into_iter();
        let mut parsed = formats.filter_map(|format| jiff::fmt::strtime::parse(format, name).ok());
        parsed.next()?.offset().map(Offset::to_time_zone)
    };
    TimeZone::get(name).ok().or_else(offset).ok_or_else(|| {
        error!("there is no time zone {name:?}")
            .suggest(name, tz::db().available().map(|known| known.to_string()))
            .hint("a zone is written as \"Asia/Seoul\", \"UTC\" or \"+09:00\"")
    })
}

/// What a clock in `zone` shows at an instant, which is given as the time in UTC.
pub fn clock_time(instant: f64, zone: &TimeZone) -> f64 {
    let stamp = Timestamp::from_millisecond(instant as i64).unwrap_or(Timestamp::MAX);
    instant + date::SECOND * f64::from(zone.to_offset(stamp).seconds())
}

/// The time in UTC at which a clock in `zone` first shows `clock_time`.
pub fn instant(clock_time: f64, zone: &TimeZone) -> Result<f64> {
    let Some(civil) = date::to_civil(clock_time) else { return Ok(clock_time) };
    match zone.to_ambiguous_timestamp(civil).offset() {
        AmbiguousOffset::Unambiguous { offset } | AmbiguousOffset::Fold { before: offset, .. } => {
            Ok(clock_time - date::SECOND * f64::from(offset.seconds()))
        }
        AmbiguousOffset::Gap { .. } => {
            let (time, place) = (date::show(clock_time), zone.iana_name().unwrap_or("this zone"));
            Err(error!("it was never {time} in {place}, where the clocks were put forward").hint(
                "a clock that ignores summer time has a fixed offset for its zone, such as \
                 \"-05:00\"",
            ))
        }
    }
}
