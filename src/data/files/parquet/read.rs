//! Reads a Parquet file: which columns, and in which time zone.

use bytes::Bytes;
use jiff::tz::TimeZone;
use parquet::basic::{Compression, ConvertedType, LogicalType};
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use parquet::schema::types::ColumnDescriptor;

use super::column::Column;
use super::meaning::{self, Meaning};
use super::{FORMAT, broken};
use crate::data::files::tabular::names::unique_names;
use crate::data::files::without_panics;
use crate::data::parse::dates::ZONE_REMEDY;
use crate::data::{Cells, Result, Table, Tensor, Text, composed, date, tensor, zone};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::exec::parallel;
use crate::syntax::error;

#[derive(Clone, Default)]
pub struct Selection {
    /// By default, all.
    pub columns: Option<Vec<Text>>,
    /// By default, the one that the file's times are in.
    pub zone: Option<TimeZone>,
}

pub fn read(bytes: Vec<u8>, selection: &Selection, monitor: &dyn Monitor) -> Result<Table> {
    read_in_zone(bytes, selection, &mut None, monitor)
}

/// `shown` is the zone of the first column that had one, with that column's name. It is shared by the
/// parts of a folder.
pub(super) fn read_in_zone(
    bytes: Vec<u8>,
    selection: &Selection,
    shown: &mut Option<(TimeZone, Text)>,
    monitor: &dyn Monitor,
) -> Result<Table> {
    if !bytes.starts_with(b"PAR1") {
        let error = error!("this is not a Parquet file");
        return Err(match bytes.starts_with(b"ARROW1") {
            true => error.hint("it is Arrow's Feather format: write it again as Parquet"),
            false => error,
        });
    }
    let bytes = Bytes::from(bytes);
    let metadata = without_panics(FORMAT, || {
        ParquetMetaDataReader::new().parse_and_finish(&bytes).map_err(broken)
    })?;
    let file = metadata.file_metadata();
    let (fields, meanings) = (file.schema_descr().columns(), meaning::of_columns(file));
    let chosen = choose(&metadata, selection.columns.as_deref())?;
    let rows = usize::try_from(file.num_rows()).map_err(broken)?;
    tensor::reserve(&[rows, chosen.len()], monitor)?;
    let columns = parallel::generate(chosen.len(), rows.max(1), |at| {
        let (index, field) = (chosen[at], &fields[chosen[at]]);
        let meaning = meanings.get(field.name());
        let column =
            Column { bytes: &bytes, metadata: &metadata, field, meaning, index, rows, monitor };
        without_panics(FORMAT, || column.cells())
    });
    let names = unique_names(&chosen.iter().map(|&index| fields[index].name()).collect::<Vec<_>>());
    let mut table = Table::default();
    for ((name, cells), &index) in names.into_iter().zip(columns).zip(&chosen) {
        let mut cells = cells?;
        if let Cells::Dates(instants) = &mut cells
            && let Some(own) = zone_of(&fields[index], meanings.get(fields[index].name()))
        {
            let target = match &selection.zone {
                Some(zone) => zone.clone(),
                None => common_zone(shown, zone::named(own)?, &name, instants)?,
            };
            let clock_time =
                |instant| date::checked(zone::clock_time(instant, &target)).unwrap_or(instant);
            *instants = parallel::map_cells(instants, clock_time);
        }
        table.add(name, Tensor::from(cells).into())?;
    }
    Ok(table)
}

/// The positions of the columns to read, all of which a table can hold.
fn choose(metadata: &ParquetMetaData, wanted: Option<&[Text]>) -> Result<Vec<usize>> {
    let fields = metadata.file_metadata().schema_descr().columns();
    let names: Vec<_> = fields.iter().map(|field| composed(&field.path().parts()[0])).collect();
    let position = |name: &Text| {
        let found = names.iter().position(|known| *known == composed(name));
        found.ok_or_else(|| {
            error!("this file has no column `{name}`").choices(name, "columns", &names)
        })
    };
    let chosen: Vec<usize> = match wanted {
        Some(wanted) => wanted.iter().map(position).collect::<Result<_>>()?,
        None => (0..fields.len()).collect(),
    };
    for &index in &chosen {
        if fields[index].path().parts().len() > 1 || fields[index].max_rep_level() > 0 {
            let name = &names[index];
            return Err(error!(
                "column `{name}` holds lists or records, and a table's cells cannot"
            )
            .hint("read the others with `columns = […]`"));
        }
        let mut chunks =
            metadata.row_groups().iter().filter_map(|group| group.columns().get(index));
        chunks.try_for_each(|chunk| check_codec(chunk.compression()))?;
    }
    Ok(chosen)
}

fn check_codec(compression: Compression) -> Result<()> {
    match compression {
        Compression::LZO => {
            Err(error!("this Parquet file is compressed with LZO, which mls does not read")
                .hint("write it with snappy, gzip, zstd, LZ4 or Brotli"))
        }
        Compression::ZSTD(_) if cfg!(target_family = "wasm") => Err(error!(
            "this Parquet file is compressed with zstd, which mls does not read in a browser"
        )
        .hint("write it with snappy, gzip, LZ4 or Brotli, or read it with the installed mls")),
        _ => Ok(()),
    }
}

/// `None` for clock times that have no zone.
fn zone_of<'m>(field: &ColumnDescriptor, meaning: Option<&'m Meaning>) -> Option<&'m str> {
    use ConvertedType::{TIMESTAMP_MICROS, TIMESTAMP_MILLIS};
    match (meaning, field.logical_type_ref()) {
        (Some(Meaning::Zoned(zone)), _) => Some(zone),
        (_, Some(LogicalType::Timestamp(stamp))) => stamp.is_adjusted_to_u_t_c.then_some("UTC"),
        _ => matches!(field.converted_type(), TIMESTAMP_MILLIS | TIMESTAMP_MICROS).then_some("UTC"),
    }
}

/// A column's own zone, if its clocks agree with those of the columns before it.
fn common_zone(
    shown: &mut Option<(TimeZone, Text)>,
    own: TimeZone,
    name: &Text,
    instants: &[f64],
) -> Result<TimeZone> {
    let (first_zone, first) = shown.get_or_insert_with(|| (own.clone(), name.clone()));
    let differs =
        |&at: &f64| !at.is_nan() && zone::clock_time(at, &own) != zone::clock_time(at, first_zone);
    if *first_zone != own && instants.iter().any(differs) {
        return Err(
            error!("columns `{first}` and `{name}` are in different time zones").hint(ZONE_REMEDY)
        );
    }
    Ok(own)
}
