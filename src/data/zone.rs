//! Time zones. A date holds none, so a zone is used once: to turn an instant into a clock time.

use jiff::Timestamp;
use jiff::tz::{self, Offset, TimeZone};

use super::Result;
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
    let offset = Timestamp::from_millisecond(instant as i64).map(|stamp| zone.to_offset(stamp));
    instant + 1000.0 * offset.map_or(0.0, |offset| f64::from(offset.seconds()))
}
