//! Writes a table with snappy compression, in the types that pandas, Polars and R all read.

use std::sync::Arc;

use parquet::basic::{Compression, LogicalType, Repetition, TimeUnit, Type as Stored};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;

use super::BATCH;
use crate::data::{Cells, Kind, Result, Table};
use crate::kernels::exec::monitor::Monitor;
use crate::syntax::{Diagnostic, error};

pub fn write(table: &Table, monitor: &dyn Monitor) -> Result<Vec<u8>> {
    let fields = table.iter().map(|(name, column)| field(name, column.kind()));
    let schema = Type::group_type_builder("schema").with_fields(fields.collect::<Result<_>>()?);
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let schema = Arc::new(schema.build().map_err(failed)?);
    let mut file =
        SerializedFileWriter::new(Vec::new(), schema, properties.into()).map_err(failed)?;
    let mut group = file.next_row_group().map_err(failed)?;
    for (done, column) in table.columns().iter().enumerate() {
        monitor.advance(done, table.width())?;
        if let Some(writer) = group.next_column().map_err(failed)? {
            write_cells(writer, column.cells(), monitor)?;
        }
    }
    group.close().map_err(failed)?;
    file.into_inner().map_err(failed)
}

fn failed(cause: ParquetError) -> Diagnostic {
    error!("this table cannot be written as Parquet: {cause}")
}

fn field(name: &str, kind: Kind) -> Result<Arc<Type>> {
    let (stored, annotation) = match kind {
        Kind::Number => (Stored::DOUBLE, None),
        Kind::Bool => (Stored::BOOLEAN, None),
        Kind::Text => (Stored::BYTE_ARRAY, Some(LogicalType::String)),
        Kind::Date => (Stored::INT64, Some(LogicalType::timestamp(false, TimeUnit::MILLIS))),
    };
    let builder = Type::primitive_type_builder(name, stored).with_logical_type(annotation);
    builder.with_repetition(Repetition::OPTIONAL).build().map(Arc::new).map_err(failed)
}

fn write_cells(writer: SerializedColumnWriter, cells: &Cells, monitor: &dyn Monitor) -> Result<()> {
    let present = |float: f64| (!float.is_nan()).then_some(float);
    match cells {
        Cells::Numbers(numbers) => write_values::<DoubleType, _>(writer, numbers, present, monitor),
        Cells::Bools(flags) => write_values::<BoolType, _>(writer, flags, |flag| flag, monitor),
        Cells::Dates(dates) => {
            write_values::<Int64Type, _>(writer, dates, |date| Some(present(date)? as i64), monitor)
        }
        Cells::Texts(texts) => {
            let distinct: Vec<ByteArray> =
                texts.dictionary().iter().map(|t| t.as_str().into()).collect();
            let text = |code: u32| distinct.get(code as usize).cloned();
            write_values::<ByteArrayType, _>(writer, texts.codes(), text, monitor)
        }
    }
}

fn write_values<T: DataType, C: Copy>(
    mut writer: SerializedColumnWriter,
    cells: &[C],
    value: impl Fn(C) -> Option<T::T>,
    monitor: &dyn Monitor,
) -> Result<()> {
    for batch in cells.chunks(BATCH) {
        monitor.check()?;
        let (mut levels, mut values) = (Vec::with_capacity(BATCH), Vec::with_capacity(BATCH));
        for value in batch.iter().map(|&cell| value(cell)) {
            levels.push(value.is_some().into());
            values.extend(value);
        }
        writer.typed::<T>().write_batch(&values, Some(&levels), None).map_err(failed)?;
    }
    writer.close().map_err(failed)
}
