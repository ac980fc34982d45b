//! Parquet files of flat columns.

mod column;
mod groups;
mod hybrid;
mod meaning;
mod pages;
mod partitions;
mod read;
mod texts;
mod values;
mod write;

pub use self::partitions::{is_part, read_parts};
pub use self::read::{Selection, read};
pub use self::write::write;

const FORMAT: &str = "Parquet file";
/// Cells handled between two checks for an interruption.
const BATCH: usize = 1 << 13;

fn broken(cause: impl std::fmt::Display) -> crate::syntax::Diagnostic {
    super::damaged(FORMAT, cause.to_string().trim_start_matches("Parquet error: "))
}

fn cut_off() -> crate::syntax::Diagnostic {
    broken("a page is cut off")
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use parquet::data_type::{ByteArrayType, Int64Type};
    use parquet::file::properties::WriterProperties;
    use parquet::file::writer::SerializedFileWriter;
    use parquet::schema::parser::parse_message_type;

    use super::*;
    use crate::data::files::testing::{awkward_table, mutations, shown};
    use crate::data::{Cells, Text};
    use crate::kernels::exec::monitor::{Monitor, Strict, Unwatched};
    use crate::kernels::stats::random::Random;

    fn read(bytes: Vec<u8>, monitor: &dyn Monitor) -> crate::data::Result<crate::data::Table> {
        super::read(bytes, &Selection::default(), monitor)
    }

    /// Reads a file with one column of 64-bit integers, declared as `field`.
    fn integers(field: &str, values: &[i64]) -> String {
        let schema = Arc::new(parse_message_type(&format!("message m {{ {field}; }}")).unwrap());
        let mut file = SerializedFileWriter::new(Vec::new(), schema, Arc::default()).unwrap();
        let mut group = file.next_row_group().unwrap();
        let mut column = group.next_column().unwrap().unwrap();
        let (present, first) = (vec![1; values.len()], vec![0; values.len()]);
        column.typed::<Int64Type>().write_batch(values, Some(&present), Some(&first)).unwrap();
        column.close().unwrap();
        group.close().unwrap();
        read(file.into_inner().unwrap(), &Unwatched).map_or_else(|e| e.plain_text(), |t| shown(&t))
    }

    #[test]
    fn integers_mean_what_their_annotation_says() {
        assert_eq!(integers("required int64 a", &[-3]), "a: -3");
        assert_eq!(
            integers("required int64 a (UINT_64)", &[1, -1]),
            "a: \"1\" \"18446744073709551615\""
        );
        assert_eq!(integers("required int64 a (DECIMAL(9, 2))", &[-1999]), "a: -19.99");
        let nanoseconds = "required int64 a (TIMESTAMP(NANOS, false))";
        assert_eq!(integers(nanoseconds, &[-1]), "a: 1969-12-31 23:59:59.999");
        assert_eq!(integers("required int64 a (TIME_MICROS)", &[3_600_000_000]), "a: \"01:00:00\"");
        assert!(integers("required int64 a (TIMESTAMP_MILLIS)", &[i64::MAX]).contains("9999"));
        assert!(integers("repeated int64 a", &[1]).contains("`a` holds lists"));
    }

    #[test]
    fn what_is_written_comes_back() {
        for rows in [0, 1, 3 * BATCH] {
            let table = awkward_table(&mut Random::new(2), rows);
            let bytes = write(&table, &Unwatched).unwrap();
            assert!(read(bytes, &Unwatched).unwrap().equals(&table));
        }
    }

    #[test]
    fn row_groups_join_whether_or_not_they_keep_their_dictionaries() {
        // A length of 128 or more is no UTF-8.
        let text = |row: usize| {
            "말".repeat(if row == 2600 { 50 } else { 1 }) + &(row * row % 997).to_string()
        };
        let cells: Vec<Option<String>> =
            (0..6000).map(|row| (row % 7 != 3).then(|| text(row))).collect();
        for (has_dictionary, dictionary_bytes) in [(true, 1 << 20), (true, 200), (false, 0)] {
            let schema = parse_message_type("message m { optional binary a (UTF8); }").unwrap();
            let settings = WriterProperties::builder()
                .set_dictionary_enabled(has_dictionary)
                .set_dictionary_page_size_limit(dictionary_bytes)
                .set_write_batch_size(50);
            let mut file =
                SerializedFileWriter::new(Vec::new(), schema.into(), settings.build().into())
                    .unwrap();
            for part in cells.chunks(2500) {
                let levels: Vec<i16> = part.iter().map(|cell| cell.is_some().into()).collect();
                let values: Vec<_> = part.iter().flatten().map(|text| text[..].into()).collect();
                let mut group = file.next_row_group().unwrap();
                let mut column = group.next_column().unwrap().unwrap();
                column.typed::<ByteArrayType>().write_batch(&values, Some(&levels), None).unwrap();
                column.close().unwrap();
                group.close().unwrap();
            }
            let table = read(file.into_inner().unwrap(), &Unwatched).unwrap();
            let Cells::Texts(texts) = table.columns()[0].cells() else { panic!("no texts") };
            let (found, expected) = (texts.iter(), cells.iter().map(Option::as_deref));
            assert!(found.map(|text| text.map(Text::as_str)).eq(expected));
        }
    }

    #[test]
    fn survives_damage_and_keeps_to_its_limits() {
        let bytes = write(&awkward_table(&mut Random::new(2), 20), &Unwatched).unwrap();
        mutations(&bytes, 1500).for_each(|bytes| drop(read(bytes, &Strict::with_budget(1e8))));
        assert!(read(bytes[..100].to_vec(), &Unwatched).is_err());
        assert!(
            read(bytes.clone(), &Strict::with_budget(100.0))
                .unwrap_err()
                .message
                .contains("memory")
        );
        assert!(read(bytes, &Strict::STOPPED).unwrap_err().is_interruption);
    }
}
