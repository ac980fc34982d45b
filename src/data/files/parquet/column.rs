//! Reads one column, as the kind of cell that its stored type and its annotations mean.

use std::sync::{Arc, Mutex};

use bytes::Bytes;
use jiff::SignedDuration;
use jiff::civil::Time;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::{
    BoolType, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, FloatType, Int32Type,
    Int64Type, Int96Type,
};
use parquet::file::metadata::ParquetMetaData;
use parquet::schema::types::ColumnDescPtr;

use super::meaning::Meaning;
use super::pages::{Pages, dictionary_of};
use super::{BATCH, broken};
use crate::data::files::binary;
use crate::data::files::encoding::joined;
use crate::data::number::{MAX_WHOLE, MISSING};
use crate::data::{Cells, Names, Result, Texts, date};
use crate::kernels::exec::monitor::{Halt, Monitor};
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
                Some(LogicalType::Uuid) => self.texts::<FixedLenByteArrayType>(|bytes, texts| {
                    Ok(texts.intern(&uuid(bytes.data().try_into().map_err(broken)?)))
                }),
                _ => Err(self.unsupported()),
            },
        }
    }

    fn strings(&self) -> Result<Cells> {
        let text = |bytes: &[u8], texts: &mut Names| {
            let text = str::from_utf8(bytes).map_err(|_| self.unsupported())?;
            Ok(texts.intern(&joined(text)))
        };
        if !matches!(self.meaning, Some(Meaning::Ordered)) {
            return self.texts::<ByteArrayType>(|bytes, texts| text(bytes.data(), texts));
        }
        // The dictionary has the levels in their order, also those that no row has.
        let mut levels = Names::default();
        for group in 0..self.metadata.num_row_groups() {
            for level in dictionary_of(self.pages(group, Arc::default())?).map_err(broken)? {
                text(&level, &mut levels)?;
            }
        }
        let codes = self.gather::<ByteArrayType, _>(Texts::MISSING, |bytes| {
            Ok(text(bytes.data(), &mut levels)? as u32)
        })?;
        Ok(Cells::Texts(Texts::category(codes, levels)))
    }

    fn pages(&self, group: usize, refusal: Arc<Mutex<Option<Halt>>>) -> Result<Pages> {
        let group = self.metadata.row_group(group);
        let budget = self.monitor.memory_budget() / 2.0;
        Pages::new(self.bytes, group.column(self.index), group.num_rows(), budget, refusal)
            .map_err(broken)
    }

    /// Integers may count days, ticks of a clock, or hundredths and the like.
    fn integers<T: DataType>(&self, widen: impl Fn(&T::T) -> Option<i128>) -> Result<Cells> {
        let widen = |value: &T::T| widen(value).ok_or_else(|| self.unsupported());
        let ticks = |value: &T::T, per_ms: i64| widen(value).map(|n| (n as i64).div_euclid(per_ms));
        let per_millisecond = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1,
            TimeUnit::MICROS => 1_000,
            TimeUnit::NANOS => 1_000_000,
        };
        let stamps = |per_ms| self.dates::<T>(|value| Ok(ticks(value, per_ms)? as f64));
        let clocks = |per_ms| {
            self.texts::<T>(|value, texts| {
                let time =
                    Time::MIN.wrapping_add(SignedDuration::from_millis(ticks(value, per_ms)?));
                Ok(texts.intern(&time.to_string()))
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
            (Some(LogicalType::Timestamp(stamp)), _) => stamps(per_millisecond(&stamp.unit)),
            (Some(LogicalType::Time(time)), _) => clocks(per_millisecond(&time.unit)),
            (_, ConvertedType::TIMESTAMP_MILLIS) => stamps(1),
            (_, ConvertedType::TIMESTAMP_MICROS) => stamps(1_000),
            (_, ConvertedType::TIME_MILLIS) => clocks(1),
            (_, ConvertedType::TIME_MICROS) => clocks(1_000),
            (_, ConvertedType::DATE) => {
                self.dates::<T>(|days| Ok(ticks(days, 1)? as f64 * date::DAY))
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
    fn wholes<T: DataType>(&self, widen: impl Fn(&T::T) -> Result<i128>) -> Result<Cells> {
        let mut are_exact = true;
        let numbers = self.numbers::<T>(|value| {
            let whole = widen(value)?;
            are_exact &= whole.unsigned_abs() <= MAX_WHOLE as u128;
            Ok(whole as i64 as f64)
        })?;
        if are_exact {
            return Ok(numbers);
        }
        self.texts::<T>(|value, texts| Ok(texts.intern(&widen(value)?.to_string())))
    }

    fn numbers<T: DataType>(&self, convert: impl FnMut(&T::T) -> Result<f64>) -> Result<Cells> {
        self.gather::<T, _>(MISSING, convert).map(Cells::Numbers)
    }

    fn dates<T: DataType>(&self, convert: impl Fn(&T::T) -> Result<f64>) -> Result<Cells> {
        let outside =
            |_| error!("column `{}` has a date outside the years 1 to 9999", self.field.name());
        self.gather::<T, _>(MISSING, |value| date::checked(convert(value)?).map_err(outside))
            .map(Cells::Dates)
    }

    fn texts<T: DataType>(
        &self,
        code: impl Fn(&T::T, &mut Names) -> Result<usize>,
    ) -> Result<Cells> {
        let mut texts = Names::default();
        let codes =
            self.gather::<T, _>(Texts::MISSING, |value| Ok(code(value, &mut texts)? as u32))?;
        Ok(Cells::Texts(Texts::coded(codes, Arc::new(texts))))
    }

    /// `convert` of each stored value, through all the row groups.
    fn gather<T: DataType, V: Copy>(
        &self,
        missing: V,
        mut convert: impl FnMut(&T::T) -> Result<V>,
    ) -> Result<Vec<V>> {
        let wrong_length =
            || broken(format!("column `{}` has the wrong length", self.field.name()));
        let mut cells = Vec::with_capacity(self.rows);
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        let refusal = Arc::new(Mutex::new(None));
        let failure = |cause| match refusal.lock().ok().and_then(|halt| *halt) {
            Some(halt) => Diagnostic::from(halt),
            None => broken(cause),
        };
        for group in 0..self.metadata.num_row_groups() {
            let pages = Box::new(self.pages(group, refusal.clone())?);
            let mut reader = ColumnReaderImpl::<T>::new(self.field.clone(), pages);
            while cells.len() <= self.rows {
                self.monitor.check()?;
                levels.clear();
                values.clear();
                let (count, ..) = reader
                    .read_records(BATCH, Some(&mut levels), None, &mut values)
                    .map_err(failure)?;
                if count == 0 {
                    break;
                }
                // A column that cannot be missing has no levels.
                levels.resize(count, 1);
                let mut present = values.iter();
                for &level in &levels {
                    cells.push(if level == 0 {
                        missing
                    } else {
                        convert(present.next().ok_or_else(wrong_length)?)?
                    });
                }
            }
        }
        if cells.len() == self.rows { Ok(cells) } else { Err(wrong_length()) }
    }

    fn unsupported(&self) -> Diagnostic {
        error!("column `{}` holds raw bytes, and a table's cells cannot", self.field.name())
            .hint("read the others with `columns = […]`")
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
