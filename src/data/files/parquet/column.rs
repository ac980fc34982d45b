//! Reads one column, as the kind of cell that its stored type and its annotations mean.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bytes::Bytes;
use jiff::SignedDuration;
use jiff::civil::Time;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::data_type::{
    BoolType, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, FloatType, Int32Type,
    Int64Type, Int96Type,
};
use parquet::file::metadata::ParquetMetaData;
use parquet::schema::types::ColumnDescPtr;

use super::broken;
use super::meaning::Meaning;
use crate::data::files::binary;
use crate::data::number::{MAX_WHOLE, MISSING};
use crate::data::{Cells, Result, date};
use crate::kernels::exec::monitor::Monitor;
use crate::syntax::{Diagnostic, error};

pub struct Column<'a> {
    pub bytes: &'a Bytes,
    pub metadata: &'a ParquetMetaData,
    pub field: &'a ColumnDescPtr,
    pub meaning: Option<&'a Meaning>,
    pub index: usize,
    pub rows: usize,
    pub monitor: &'a dyn Monitor,
}

impl Column<'_> {
    /// Times that have a zone are left in UTC.
    pub fn cells(&self) -> Result<Cells> {
        let number = |float: f64| Ok(if float.is_nan() { MISSING } else { float });
        let annotation = self.field.converted_type();
        let is_unsigned = matches!(annotation, ConvertedType::UINT_32 | ConvertedType::UINT_64);
        let is_decimal = annotation == ConvertedType::DECIMAL;
        match self.field.physical_type() {
            Type::BOOLEAN => {
                self.gather::<BoolType, _>(None, |&flag| Ok(Some(flag))).map(Cells::Bools)
            }
            Type::FLOAT => self.numbers::<FloatType>(|&float| number(float.into())),
            Type::DOUBLE => self.numbers::<DoubleType>(|&float| number(float)),
            Type::INT32 if is_unsigned => self.integers::<Int32Type>(|&n| Some((n as u32).into())),
            Type::INT64 if is_unsigned => self.integers::<Int64Type>(|&n| Some((n as u64).into())),
            Type::INT32 => self.integers::<Int32Type>(|&n| Some(n.into())),
            Type::INT64 => self.integers::<Int64Type>(|&n| Some(n.into())),
            Type::INT96 => self.dates::<Int96Type>(|stamp| Ok(stamp.to_millis() as f64)),
            Type::BYTE_ARRAY if is_decimal => {
                self.integers::<ByteArrayType>(|b| big_endian(b.data()))
            }
            Type::BYTE_ARRAY => self.strings(),
            Type::FIXED_LEN_BYTE_ARRAY => match self.field.logical_type_ref() {
                _ if is_decimal => self.integers::<FixedLenByteArrayType>(|b| big_endian(b.data())),
                Some(LogicalType::Float16) => self.numbers::<FixedLenByteArrayType>(|bytes| {
                    number(binary::half(u16::from_le_bytes(
                        bytes.data().try_into().map_err(broken)?,
                    )))
                }),
                Some(LogicalType::Uuid) => self.texts::<FixedLenByteArrayType>(|bytes| {
                    Ok(uuid(bytes.data().try_into().map_err(broken)?))
                }),
                _ => Err(self.unsupported()),
            },
        }
    }

    /// Integers may count days, ticks of a clock, or hundredths and the like.
    fn integers<T: DataType>(&self, widen: impl Fn(&T::T) -> Option<i128> + Sync) -> Result<Cells> {
        let widen = |value: &T::T| widen(value).ok_or_else(|| self.unsupported());
        let stamps = |unit: &TimeUnit| {
            self.dates::<T>(|ticks| Ok(milliseconds(widen(ticks)? as i64, unit) as f64))
        };
        let clocks = |unit: &TimeUnit| {
            self.texts::<T>(|ticks| {
                let since_midnight = milliseconds(widen(ticks)? as i64, unit);
                let time = Time::MIN.wrapping_add(SignedDuration::from_millis(since_midnight));
                Ok(time.to_string())
            })
        };
        match self.meaning {
            Some(Meaning::Duration { ticks_a_day }) => {
                return self.numbers::<T>(|ticks| Ok(widen(ticks)? as f64 / ticks_a_day));
            }
            Some(Meaning::Period(frequency)) => {
                return self.dates::<T>(|ordinal| frequency.start_of(widen(ordinal)? as i64));
            }
            _ => {}
        }
        match (self.field.logical_type_ref(), self.field.converted_type()) {
            (Some(LogicalType::Timestamp(stamp)), _) => stamps(&stamp.unit),
            (Some(LogicalType::Time(time)), _) => clocks(&time.unit),
            (_, ConvertedType::TIMESTAMP_MILLIS) => stamps(&TimeUnit::MILLIS),
            (_, ConvertedType::TIMESTAMP_MICROS) => stamps(&TimeUnit::MICROS),
            (_, ConvertedType::TIME_MILLIS) => clocks(&TimeUnit::MILLIS),
            (_, ConvertedType::TIME_MICROS) => clocks(&TimeUnit::MICROS),
            (_, ConvertedType::DATE) => {
                self.dates::<T>(|days| Ok(widen(days)? as i64 as f64 * date::DAY))
            }
            (_, ConvertedType::DECIMAL) if self.field.type_scale() > 0 => {
                self.numbers::<T>(|digits| {
                    format!("{}e-{}", widen(digits)?, self.field.type_scale())
                        .parse()
                        .map_err(broken)
                })
            }
            _ => self.wholes::<T>(widen),
        }
    }

    /// Past 2^53 whole numbers are identifiers, and stay text so as to keep their digits.
    fn wholes<T: DataType>(&self, widen: impl Fn(&T::T) -> Result<i128> + Sync) -> Result<Cells> {
        let are_exact = AtomicBool::new(true);
        let numbers = self.numbers::<T>(|value| {
            let whole = widen(value)?;
            if whole.unsigned_abs() > MAX_WHOLE as u128 {
                are_exact.store(false, Relaxed);
            }
            Ok(whole as i64 as f64)
        })?;
        if are_exact.into_inner() {
            return Ok(numbers);
        }
        self.texts::<T>(|value| Ok(widen(value)?.to_string()))
    }

    fn numbers<T: DataType>(&self, convert: impl Fn(&T::T) -> Result<f64> + Sync) -> Result<Cells> {
        self.gather::<T, _>(MISSING, convert).map(Cells::Numbers)
    }

    fn dates<T: DataType>(&self, convert: impl Fn(&T::T) -> Result<f64> + Sync) -> Result<Cells> {
        let outside =
            |_| error!("column `{}` has a date outside the years 1 to 9999", self.field.name());
        self.gather::<T, _>(MISSING, |value| date::checked(convert(value)?).map_err(outside))
            .map(Cells::Dates)
    }

    pub fn unsupported(&self) -> Diagnostic {
        error!("column `{}` holds raw bytes, and a table's cells cannot", self.field.name())
            .hint("read the others with `columns = […]`")
    }
}

#[inline]
fn milliseconds(ticks: i64, unit: &TimeUnit) -> i64 {
    match unit {
        TimeUnit::MILLIS => ticks,
        TimeUnit::MICROS => ticks.div_euclid(1_000),
        TimeUnit::NANOS => ticks.div_euclid(1_000_000),
    }
}

/// An integer in two's complement.
fn big_endian(bytes: &[u8]) -> Option<i128> {
    let (first, rest) = bytes.split_first()?;
    let push = |sum: i128, &byte: &u8| Some(sum.checked_mul(256)? + i128::from(byte));
    rest.iter().try_fold((*first as i8).into(), push)
}

fn uuid(bytes: [u8; 16]) -> String {
    let digits = format!("{:032x}", u128::from_be_bytes(bytes));
    [0..8, 8..12, 12..16, 16..20, 20..32].map(|part| &digits[part]).join("-")
}
