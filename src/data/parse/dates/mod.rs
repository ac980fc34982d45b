//! Dates as people write them. The order of day and month is settled from all the cells together.

mod format;
mod scan;

use jiff::tz::TimeZone;

pub use self::format::fits_format;
use self::scan::{Order, Written};
use super::numbers::parse_number;
use crate::data::number::MISSING;
use crate::data::{Result, Texts, date, zone};
use crate::syntax::{Diagnostic, error};

/// Why some texts are not dates. Each position is that of a text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    NoDate(usize),
    /// This one reads differently in two orders, and no other rules either out.
    Ambiguous(usize),
    /// No one order fits both.
    MixedOrders(usize, usize),
    MixedZones(usize, usize),
    /// Its year of two digits would be this one, far in the future.
    FutureYear(usize, i16),
}

/// What a script can say about dates, where the texts do not say it themselves.
#[derive(Clone, Debug, Default)]
pub struct Conventions {
    /// strftime's codes.
    pub format: Option<String>,
    /// The hundreds of a year of two digits, such as 1900.
    pub century: Option<i16>,
    /// Times that have a zone become clock times of this one.
    pub zone: Option<TimeZone>,
    /// Without it, no year is too far in the future.
    pub this_year: Option<i16>,
}

pub struct Parsed {
    pub moments: Vec<f64>,
    /// Minutes east of Greenwich, if the moments are clock times of a zone that the texts named.
    pub offset: Option<i16>,
}

/// One text, read.
#[derive(Clone, Copy)]
struct Stamp {
    clock_time: f64,
    offset: Option<i16>,
    /// The year, if it was written with two digits.
    short_year: Option<i16>,
}

pub const ZONE_REMEDY: &str =
    "say whose clock times you want, as in `zone = \"Asia/Seoul\"` or `zone = \"UTC\"`";
/// How far ahead a year of two digits may be taken to lie.
const YEARS_AHEAD: i16 = 10;

/// What `date(texts)` gives. A missing cell stays missing.
pub fn parse_dates(texts: &Texts, conventions: &Conventions) -> Result<Vec<f64>> {
    let (texts, format) = (texts.compacted(), conventions.format.as_deref());
    let distinct: Vec<&str> = texts.dictionary().iter().map(|text| text.trim()).collect();
    let Parsed { moments, .. } = parse_all(&distinct, format, conventions)
        .map_err(|fault| fault.explain(&distinct, format, "format"))?;
    let moment = |&code: &u32| moments.get(code as usize).copied().unwrap_or(MISSING);
    Ok(texts.codes().iter().map(moment).collect())
}

/// The moment of each text, by a strftime `format` or else by the usual spellings.
pub fn parse_all(
    texts: &[&str],
    format: Option<&str>,
    Conventions { century, zone, this_year, .. }: &Conventions,
) -> std::result::Result<Parsed, Fault> {
    let numbered = texts.iter().enumerate();
    let stamps = match format {
        Some(format) => numbered
            .map(|(at, text)| format::parse(text, format, *century).ok_or(Fault::NoDate(at)))
            .collect::<std::result::Result<Vec<_>, _>>()?,
        None => {
            let scanned = |(at, text): (usize, &&str)| {
                let written = scan::scan(text, *century).filter(Written::is_possible);
                written.ok_or(Fault::NoDate(at))
            };
            settle_order(&numbered.map(scanned).collect::<std::result::Result<Vec<_>, _>>()?)?
        }
    };
    if let Some(last) = this_year.filter(|_| century.is_none()).map(|year| year + YEARS_AHEAD) {
        for (at, stamp) in stamps.iter().enumerate() {
            if let Some(year) = stamp.short_year.filter(|&year| year > last) {
                return Err(Fault::FutureYear(at, year));
            }
        }
    }
    let shared = stamps.first().and_then(|stamp| stamp.offset);
    let (target, offset) = match (zone, format) {
        (Some(zone), _) => (Some(zone), None),
        (None, Some(_)) => (Some(&const { TimeZone::UTC }), shared.map(|_| 0)),
        (None, None) => match stamps.iter().position(|stamp| stamp.offset != shared) {
            Some(other) => return Err(Fault::MixedZones(0, other)),
            None => (None, shared),
        },
    };
    let moment = |(at, stamp): (usize, &Stamp)| {
        let moment = stamp.offset.zip(target).map_or(stamp.clock_time, |(offset, target)| {
            zone::clock_time(stamp.clock_time - 60_000.0 * f64::from(offset), target)
        });
        date::checked(moment).map_err(|_| Fault::NoDate(at))
    };
    let moments = stamps.iter().enumerate().map(moment).collect::<std::result::Result<_, _>>()?;
    Ok(Parsed { moments, offset })
}

fn settle_order(written: &[Written]) -> std::result::Result<Vec<Stamp>, Fault> {
    let misfit = |order| written.iter().position(|date| date.stamp(order).is_none());
    let read = |order| written.iter().map(|date| date.stamp(order)).collect::<Option<Vec<_>>>();
    if !written.iter().any(Written::needs_order) {
        return read(Order::DayMonthYear).ok_or(Fault::NoDate(0));
    }
    let mut readings = Order::ALL.into_iter().filter_map(read);
    let Some(stamps) = readings.next() else {
        let [a, b] =
            [Order::DayMonthYear, Order::MonthDayYear].map(|order| misfit(order).unwrap_or(0));
        return Err(Fault::MixedOrders(a.min(b), a.max(b)));
    };
    let differs = |(a, b): (&Stamp, &Stamp)| a.clock_time != b.clock_time;
    match readings.find_map(|other| other.iter().zip(&stamps).position(differs)) {
        Some(at) => Err(Fault::Ambiguous(at)),
        None => Ok(stamps),
    }
}

impl Fault {
    /// The text that an error should point at.
    pub fn position(self) -> usize {
        match self {
            Fault::NoDate(at) | Fault::Ambiguous(at) | Fault::FutureYear(at, _) => at,
            Fault::MixedOrders(_, at) | Fault::MixedZones(_, at) => at,
        }
    }

    /// `option` is the name under which the user can give a format.
    pub fn explain(self, texts: &[&str], format: Option<&str>, option: &str) -> Diagnostic {
        let text = texts[self.position()];
        match (self, format) {
            (Fault::NoDate(_), Some(format)) => error!(
                "{text:?} is not a date of the format {format:?}"
            )
            .hint(
                "%Y is the year (%y with two digits), %m the month, %d the day, %H:%M:%S the time",
            ),
            (Fault::NoDate(_), None) if scan::scan(text, None).is_some() => {
                error!("{text:?} is not a day of the calendar")
            }
            (Fault::NoDate(_), None) => error!("{text:?} is not a date in a known spelling")
                .hint(format!("describe the spelling, as in `{option} = \"%d/%m/%Y %H:%M\"`")),
            (Fault::Ambiguous(_), _) => {
                let choices = scan::formats(text).into_iter();
                let choices: Vec<_> = choices.map(|f| format!("`{option} = {f:?}`")).collect();
                error!("{text:?} does not show which number is the day and which the month")
                    .hint(format!("say which, with {}", choices.join(" or ")))
            }
            (Fault::MixedOrders(first, _), _) => {
                error!("{:?} and {text:?} have day and month in different orders", texts[first])
                    .hint("correct one of them, so that all the dates are spelt alike")
            }
            (Fault::MixedZones(first, _), _) => {
                error!("{:?} and {text:?} are in different time zones", texts[first])
                    .hint(ZONE_REMEDY)
            }
            (Fault::FutureYear(_, year), _) => {
                error!("{text:?} could be in {} or in {year}", year - 100)
                    .hint("say which, with `century = 1900` or `century = 2000`")
            }
        }
    }
}

/// Whether the text is a date in some usual spelling and order. A number is not.
pub fn is_date(text: &str) -> bool {
    scan::scan(text, None).is_some_and(|date| date.is_possible()) && parse_number(text).is_none()
}

/// `2022.10`, as statistics portals write a month.
pub fn is_year_dot_month(text: &str) -> bool {
    let &[y1, y2, y3, y4, b'.', m1, m2] = text.as_bytes() else { return false };
    let year = two_digits(y1, y2).zip(two_digits(y3, y4));
    year.is_some_and(|year| ((19, 0)..=(21, 0)).contains(&year))
        && two_digits(m1, m2).is_some_and(|month| (1..=12).contains(&month))
}

/// `2008-09`, if that is a season or a school year that runs into the next.
pub fn is_season(text: &str) -> bool {
    let &[y1, y2, y3, y4, b'-' | b'/', n1, n2] = text.as_bytes() else { return false };
    let next = two_digits(y1, y2).and(two_digits(y3, y4)).map(|year| (year + 1) % 100);
    next.is_some() && next == two_digits(n1, n2)
}

/// The quick way for the usual cell: `2024-03-05`, or with a time to the second or finer.
#[inline(always)]
pub fn parse_iso(text: &[u8]) -> Option<f64> {
    let (&[y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2], rest) = text.split_first_chunk()? else {
        return None;
    };
    let year = i16::from(two_digits(y1, y2)?) * 100 + i16::from(two_digits(y3, y4)?);
    let day = midnight(year, two_digits(m1, m2)?, two_digits(d1, d2)?)?;
    let &[b' ' | b'T', h1, h2, b':', m1, m2, b':', s1, s2, ref fraction @ ..] = rest else {
        return rest.is_empty().then_some(day);
    };
    let milliseconds = match fraction {
        [] => 0,
        [b'.', digits @ ..] => milliseconds(digits)?,
        _ => return None,
    };
    let clock = time_of_day(two_digits(h1, h2)?, two_digits(m1, m2)?, two_digits(s1, s2)?)?;
    Some(day + clock + f64::from(milliseconds))
}

#[inline]
fn two_digits(tens: u8, ones: u8) -> Option<i8> {
    let (tens, ones) = (tens.wrapping_sub(b'0'), ones.wrapping_sub(b'0'));
    (tens < 10 && ones < 10).then(|| (tens * 10 + ones) as i8)
}

/// Spelt out, as it is several times quicker than the calendar library and runs for every cell.
#[inline]
fn midnight(year: i16, month: i8, day: i8) -> Option<f64> {
    const DAYS_BEFORE: [u32; 13] = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365];
    const DAYS_BEFORE_1970: f64 = 719_162.0;
    if year < 1 || !(1..=12).contains(&month) || day < 1 {
        return None;
    }
    let (year, month, day) = (year as u32, month as usize, day as u32);
    let is_leap = year.is_multiple_of(if year.is_multiple_of(100) { 400 } else { 4 });
    let start = |month: usize| DAYS_BEFORE[month - 1] + u32::from(is_leap & (month > 2));
    let (past_years, day_of_year) = (year - 1, start(month) + day - 1);
    let days =
        past_years * 365 + past_years / 4 - past_years / 100 + past_years / 400 + day_of_year;
    (day_of_year < start(month + 1)).then_some((f64::from(days) - DAYS_BEFORE_1970) * date::DAY)
}

#[inline]
fn time_of_day(hour: i8, minute: i8, second: i8) -> Option<f64> {
    let seconds = (i32::from(hour) * 60 + i32::from(minute)) * 60 + i32::from(second);
    (hour < 24 && minute < 60 && second < 60).then_some(f64::from(seconds * 1000))
}

/// The whole milliseconds in the digits of a fraction of a second.
fn milliseconds(digits: &[u8]) -> Option<u16> {
    let first_three = digits.iter().chain(b"00").take(3);
    (!digits.is_empty() && digits.iter().all(u8::is_ascii_digit))
        .then(|| first_three.fold(0, |sum, digit| sum * 10 + u16::from(digit - b'0')))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(texts: &[&str], format: Option<&str>) -> String {
        let texts: Texts = texts.iter().map(|&text| Some(text.into())).collect();
        let format = format.map(str::to_owned);
        let conventions = Conventions { format, this_year: Some(2026), ..Conventions::default() };
        match parse_dates(&texts, &conventions) {
            Ok(moments) => moments.into_iter().map(date::show).collect::<Vec<_>>().join(", "),
            Err(error) => error.plain_text(),
        }
    }

    #[test]
    fn reads_the_usual_spellings() {
        let days = "2024-03-05|2024. 3. 5.|2024/3/5|2024년 3월 5일|2024年3月5日|5 Mar 2024|05-MAR-24|\
            March 5th, 2024|Tue, 5 Mar 2024|2024년 3월 5일 화요일|2024-03-05 (화)|20240305|05Mar2024|\
            2024-03-05T00:00:00Z|2024-Mar-05|24년 3월 5일";
        for text in days.split('|') {
            assert_eq!(shown(&[text], None), "2024-03-05", "{text}");
        }
        for text in ["2024-03", "2024/03", "Mar 2024", "2024년 3월", "03/2024", "2024. 3."] {
            assert_eq!(shown(&[text], None), "2024-03-01", "{text}");
        }
        for time in ["14:30", "2:30 PM", "오후 2:30:00", "14:30:00.000+09:00", "14:30 UTC"] {
            assert_eq!(shown(&[&format!("2024-03-05 {time}")], None), "2024-03-05 14:30:00");
        }
        assert_eq!(shown(&["2024-03-05 12:05 AM"], None), "2024-03-05 00:05:00");
    }

    #[test]
    fn settles_the_order_from_all_cells() {
        assert_eq!(shown(&["03/04/2024", "25/06/2024"], None), "2024-04-03, 2024-06-25");
        assert_eq!(shown(&["3/4/24", "6/25/24"], None), "2024-03-04, 2024-06-25");
        assert_eq!(shown(&["01/01/2024"], None), "2024-01-01");
        assert!(shown(&["03/04/2024 9:05"], None).contains("`format = \"%m/%d/%Y %H:%M\"`"));
        assert!(shown(&["25.06.24"], None).contains("%y.%m.%d"));
        assert!(shown(&["25/06/2024", "06/25/2024"], None).contains("different orders"));
    }

    #[test]
    fn refuses_by_name() {
        assert!(shown(&["2023-02-29"], None).starts_with("\"2023-02-29\" is not a day"));
        assert!(shown(&["2024-03-05 10:00Z", "2024-03-05 10:00+01:00"], None).contains("zones"));
        for text in ["1.2.3", "010-1234-5678", "Mar-24", "20240305", "2024.03", "1234-5", "May"] {
            assert!(!is_date(text), "{text}");
        }
    }

    #[test]
    fn follows_a_format() {
        assert_eq!(shown(&["20240305 0930"], Some("%Y%m%d %H%M")), "2024-03-05 09:30:00");
        assert_eq!(shown(&["Mar-24"], Some("%b-%y")), "2024-03-01");
        assert_eq!(shown(&["2024-03-05 09:00+0900"], Some("%F %R%z")), "2024-03-05");
        assert!(shown(&["2024"], Some("%d/%m")).contains("not a date of the format"));
        assert!(fits_format("2024", "%Y") && !fits_format("12", "%Y"));
    }

    #[test]
    fn minds_midnights_centuries_and_zones() {
        assert_eq!(shown(&["2023-12-31 24:00"], None), "2024-01-01");
        assert_eq!(
            shown(&["2024022424", "2024022401"], Some("%Y%m%d%H")),
            "2024-02-25, 2024-02-24 01:00:00"
        );
        assert!(shown(&["2024-02-24 24:30"], Some("%F %R")).contains("not a date"));
        assert!(shown(&["15-Mar-55"], None).contains("century"));
        assert!(shown(&["550315"], Some("%y%m%d")).contains("1955 or in 2055"));
        let zoned = ["2024-01-05 08:00Z", "2024-01-05 09:00+01:00", "2024-01-05 17:00+0900"];
        assert_eq!(shown(&zoned, Some("%F %R%z")), ["2024-01-05 08:00:00"; 3].join(", "));
    }

    #[test]
    fn counts_days_as_the_calendar_library_does() {
        for year in [1, 1600, 1900, 1969, 2000, 2023, 2024, 9999] {
            for (month, day) in (0..14).flat_map(|month| (0..33).map(move |day| (month, day))) {
                let civil = jiff::civil::DateTime::new(year, month, day, 0, 0, 0, 0);
                assert_eq!(midnight(year, month, day), civil.ok().map(date::from_civil));
            }
        }
    }

    #[test]
    fn the_quick_way_agrees_with_the_full_one() {
        for text in ["0001-01-01", "1969-12-31 23:59:59.9996", "9999-12-31T23:59:59.5"] {
            assert_eq!(
                parse_iso(text.as_bytes()),
                Some(parse_all(&[text], None, &Conventions::default()).unwrap().moments[0])
            );
        }
        assert_eq!(parse_iso(b"2023-02-29"), None);
    }
}
