//! What Parquet's own types leave unsaid, and Arrow's schema or pandas' notes in the file add.

use base64::Engine;
use foldhash::HashMap;
use parquet::file::metadata::FileMetaData;
use polars_arrow_format::ipc::planus::ReadAsRoot;
use polars_arrow_format::ipc::{FieldRef, MessageHeaderRef, MessageRef, TimeUnit, TypeRef};
use serde_json::Value as Json;

use crate::data::{Result, date};
use crate::syntax::error;

pub enum Meaning {
    Duration {
        ticks_a_day: f64,
    },
    /// Instants, to be shown in this zone.
    Zoned(String),
    /// Texts whose dictionary is their order.
    Ordered,
    Period(Frequency),
}

/// As pandas spells it: `M`, `Q-DEC`, `W-SUN`.
pub struct Frequency(String);

/// By the column's name.
pub fn of_columns(file: &FileMetaData) -> HashMap<String, Meaning> {
    let note = |key: &str| {
        file.key_value_metadata()?.iter().find(|note| note.key == key)?.value.as_deref()
    };
    let from_arrow = note("ARROW:schema").and_then(from_arrow);
    from_arrow.or_else(|| from_pandas(note("pandas")?)).unwrap_or_default()
}

fn from_arrow(schema: &str) -> Option<HashMap<String, Meaning>> {
    let bytes = base64::prelude::BASE64_STANDARD.decode(schema).ok()?;
    // A marker and a length come before the message.
    let message = if bytes.starts_with(&[0xFF; 4]) { bytes.get(8..)? } else { &bytes };
    let MessageHeaderRef::Schema(schema) =
        MessageRef::read_as_root(message).ok()?.header().ok()??
    else {
        return None;
    };
    let fields = schema.fields().ok()??.iter().flatten();
    Some(
        fields
            .filter_map(|field| Some((field.name().ok()??.to_owned(), of_field(field)?)))
            .collect(),
    )
}

fn of_field(field: FieldRef) -> Option<Meaning> {
    let note = |key: &str| {
        let mut notes = field.custom_metadata().ok()??.iter().flatten();
        notes.find(|note| note.key().ok() == Some(Some(key)))?.value().ok()?
    };
    if note("ARROW:extension:name") == Some("pandas.period") {
        let details: Json = serde_json::from_str(note("ARROW:extension:metadata")?).ok()?;
        return Some(Meaning::Period(Frequency(details["freq"].as_str()?.to_owned())));
    }
    if let Some(dictionary) = field.dictionary().ok()? {
        return dictionary.is_ordered().ok()?.then_some(Meaning::Ordered);
    }
    Some(match field.type_().ok()?? {
        TypeRef::Timestamp(stamp) => Meaning::Zoned(stamp.timezone().ok()??.to_owned()),
        TypeRef::Duration(duration) => Meaning::Duration {
            ticks_a_day: match duration.unit().ok()? {
                TimeUnit::Second => date::DAY / 1e3,
                TimeUnit::Millisecond => date::DAY,
                TimeUnit::Microsecond => date::DAY * 1e3,
                TimeUnit::Nanosecond => date::DAY * 1e6,
            },
        },
        _ => return None,
    })
}

/// fastparquet writes no Arrow schema, and its durations are microseconds.
fn from_pandas(notes: &str) -> Option<HashMap<String, Meaning>> {
    let notes: Json = serde_json::from_str(notes).ok()?;
    let of_column = |column: &Json| {
        let meaning = match &column["metadata"] {
            details if details["ordered"] == true => Meaning::Ordered,
            details if let Some(zone) = details["timezone"].as_str() => {
                Meaning::Zoned(zone.to_owned())
            }
            _ if column["numpy_type"].as_str()?.starts_with("timedelta") => {
                Meaning::Duration { ticks_a_day: date::DAY * 1e3 }
            }
            _ => return None,
        };
        Some((column["field_name"].as_str()?.to_owned(), meaning))
    };
    Some(notes["columns"].as_array()?.iter().filter_map(of_column).collect())
}

impl Frequency {
    /// The first moment of the period that pandas gives this number.
    pub fn start_of(&self, ordinal: i64) -> Result<f64> {
        const MONTHS: [&str; 12] =
            ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"];
        const DAYS: [&str; 7] = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"];
        let (unit, end) = self.0.split_once('-').unwrap_or((&self.0, ""));
        // A fiscal year is named after the calendar year in which it ends.
        let early =
            MONTHS.iter().position(|&month| month == end).map_or(0, |month| 11 - month as i64);
        let months = |length: i64| {
            date::advance(
                0.0,
                ordinal.saturating_mul(length).saturating_sub(early),
                date::Unit::Month,
            )
        };
        let (ordinal, last_day) =
            (ordinal as f64, DAYS.iter().position(|&day| day == end).unwrap_or(0));
        match unit.trim_start_matches(|digit: char| digit.is_ascii_digit()) {
            "Y" | "A" => months(12),
            "Q" => months(3),
            "M" => months(1),
            "W" => Ok((7.0 * ordinal + last_day as f64 - 10.0) * date::DAY),
            "B" => Ok((ordinal + 2.0 * ((ordinal + 3.0) / 5.0).floor()) * date::DAY),
            "D" => Ok(ordinal * date::DAY),
            "h" | "H" => Ok(ordinal * 3.6e6),
            "min" | "T" => Ok(ordinal * 6e4),
            "s" | "S" => Ok(ordinal * 1e3),
            _ => Err(error!("periods of `{}` cannot be read", self.0)
                .hint("read the other columns with `columns = […]`")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From pandas 2.3: `Period(ordinal=…, freq=…).start_time`.
    #[test]
    fn a_period_is_its_first_day() {
        let periods = [
            ("M", 650, "2024-03-01"),
            ("Q-DEC", 217, "2024-04-01"),
            ("Q-MAR", 217, "2023-07-01"),
            ("Y-JUN", 54, "2023-07-01"),
            ("W-SUN", 2828, "2024-03-04"),
            ("W-WED", 2827, "2024-02-29"),
            ("B", 14133, "2024-03-05"),
        ];
        for (frequency, ordinal, day) in periods {
            assert_eq!(date::show(Frequency(frequency.into()).start_of(ordinal).unwrap()), day);
        }
    }
}
