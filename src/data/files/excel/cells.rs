//! What one cell of a sheet holds, going by its value and its number format.

use calamine::{CellErrorType, Data, ExcelDateTime};
use jiff::SignedDuration;
use jiff::civil::{DateTime, Time};

use crate::data::files::encoding::joined;
use crate::data::parse::dates::{self, Conventions};
use crate::data::{Cell, date, number};

/// Korean Excel's name for General. calamine takes its `G` for an era.
const GENERAL_IN_KOREAN: &str = "G/표준";

#[derive(Clone)]
pub struct Style {
    shows: Shows,
    /// The date of serial number 0, in days since 1970.
    epoch: f64,
}

#[derive(Clone)]
enum Shows {
    Unknown,
    Number,
    /// Hours and minutes, without a day.
    Clock,
    /// Digits in a pattern of `0` and `-`, such as `00000` or `000-0000`.
    Code(String),
}

impl Style {
    pub fn plain(counts_from_1904: bool) -> Style {
        Style { shows: Shows::Unknown, epoch: if counts_from_1904 { -24_107.0 } else { -25_569.0 } }
    }

    pub fn with(&self, style: &calamine::Style) -> Style {
        let format = style.number_format.as_ref().map_or("", |format| &format.format_code);
        let bare = format.split(';').next().unwrap_or_default().replace(['\\', '"'], "");
        let letters = bare.rsplit(']').next().unwrap_or_default().to_ascii_lowercase();
        let shows = if format.contains(GENERAL_IN_KOREAN) {
            Shows::Number
        } else if bare.starts_with("00") && bare.bytes().all(|byte| matches!(byte, b'0' | b'-')) {
            Shows::Code(bare)
        } else if letters.contains(':') && !letters.contains(['y', 'd']) {
            Shows::Clock
        } else {
            Shows::Unknown
        };
        Style { shows, ..*self }
    }
}

/// `None` for an empty cell.
pub fn cell(value: Data, style: &Style) -> Option<Cell> {
    let text = |text: &str| {
        Some(text.trim())
            .filter(|text| !text.is_empty())
            .map(|text| Cell::Text(joined(text).into()))
    };
    match value {
        Data::Empty => None,
        Data::Int(number) => Some(shown_number(number as f64, style)),
        Data::Float(number) => Some(shown_number(number, style)),
        Data::Bool(flag) => Some(Cell::Bool(flag)),
        Data::String(string) => text(&string),
        Data::DateTime(serial) => Some(moment(serial, style)),
        Data::DurationIso(iso) => match iso.parse::<SignedDuration>() {
            Ok(duration) => Some(clock(duration.as_millis_f64() / date::DAY)),
            Err(_) => text(&iso),
        },
        Data::DateTimeIso(iso) => dates::parse_all(&[&iso], None, &Conventions::default())
            .map_or_else(|_| text(&iso), |parsed| Some(Cell::Date(parsed.moments[0]))),
        Data::Error(CellErrorType::NA) => Some(Cell::MISSING),
        Data::Error(other) => text(&other.to_string()),
    }
}

/// A number, unless it is shown as a code that a number would spoil.
fn shown_number(number: f64, style: &Style) -> Cell {
    let (Shows::Code(pattern), Some(whole @ 0..)) = (&style.shows, number::whole(number)) else {
        return Cell::Number(number);
    };
    let mut shown = format!("{whole:00$}", pattern.matches('0').count());
    for (from_end, _) in pattern.bytes().rev().enumerate().filter(|&(_, byte)| byte == b'-') {
        shown.insert(shown.len() - from_end, '-');
    }
    if shown == whole.to_string() { Cell::Number(number) } else { Cell::Text(shown.into()) }
}

/// A time of day is a text, and a duration a number of days.
fn clock(days: f64) -> Cell {
    if !(0.0..1.0).contains(&days) {
        return Cell::Number(days);
    }
    let since_midnight = SignedDuration::from_millis((days * date::DAY).round() as i64);
    Cell::Text(Time::MIN.wrapping_add(since_midnight).to_string().into())
}

fn moment(serial: ExcelDateTime, style: &Style) -> Cell {
    let days = serial.as_f64();
    let moment = match style.shows {
        _ if serial.is_duration() => None,
        Shows::Number => None,
        Shows::Clock => return clock(days),
        _ if (0.0..1.0).contains(&days) => return clock(days),
        // Excel counts a 29 February 1900, which the library allows for.
        _ if (1.0..61.0).contains(&days) => {
            let (year, month, day, ..) = serial.to_ymd_hms_milli();
            let civil = DateTime::new(year as i16, month as i8, day as i8, 0, 0, 0, 0);
            civil.ok().map(|midnight| date::from_civil(midnight) + days.fract() * date::DAY)
        }
        _ => Some((days.floor() + style.epoch) * date::DAY + (days - days.floor()) * date::DAY),
    };
    moment.and_then(|moment| date::checked(moment).ok()).map_or(Cell::Number(days), Cell::Date)
}
