//! JSON. An array of flat objects is a table, and `null` is `missing`.

mod read;
mod write;

pub use self::read::read;
pub use self::write::write;

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::files::testing::{awkward_table, mutations, shown};
    use crate::data::{Cell, Cells, Datum, Tensor};
    use crate::kernels::exec::monitor::{Strict, Unwatched};
    use crate::kernels::stats::random::Random;

    fn result(text: impl AsRef<[u8]>) -> String {
        match read(text.as_ref(), false, &Unwatched) {
            Ok(Datum::Table(table)) => shown(&table),
            Ok(datum) => String::from_utf8(write(&datum).unwrap()).unwrap(),
            Err(error) => error.plain_text(),
        }
    }

    #[test]
    fn flat_objects_are_a_table() {
        let expected = "a: 1 missing | b: missing \"é\"";
        assert_eq!(result("\u{FEFF}[{\"a\": 1}, {\"b\": \"\\u00e9\", \"a\": null}]"), expected);
        assert_eq!(result("{\"a\": 1}\r\n{\"b\": \"é\"}\r\n"), expected);
        assert_eq!(
            result(r#"[{"id": 7}, {"id": 9007199254740993}]"#),
            r#"id: "7" "9007199254740993""#
        );
        assert!(result(r#"[{"a": 1}, {"a": "x"}]"#).starts_with("[\n  {\n"));
    }

    #[test]
    fn reads_what_python_writes() {
        let rows = r#"[{"x": NaN, "s": "\"NaN"}, {"x": -Infinity, "n": -123456789012345678901}]"#;
        assert_eq!(
            result(rows),
            r#"x: missing -inf | s: "\"NaN" missing | n: missing "-123456789012345678901""#
        );
    }

    #[test]
    fn nests_what_it_writes() {
        let matrix = Tensor::new(&[2, 1], Cells::Numbers(vec![1.0, 1e-7]));
        let fields =
            vec![("m".into(), Datum::Tensor(matrix.into())), ("e".into(), Datum::List(vec![]))];
        let text = write(&Datum::Record(fields)).unwrap();
        assert_eq!(text, b"{\n  \"m\": [\n    [1],\n    [1e-07]\n  ],\n  \"e\": []\n}\n");
        assert!(write(&Datum::Cell(Cell::Number(f64::INFINITY))).is_err());
    }

    #[test]
    fn refuses_with_the_place() {
        assert!(result("{\"a\": 1,\n\"a\": 2}").contains("\"a\" is given twice"));
        assert!(result("[NaN,\nnan]").contains("line 2"));
        assert!(result("[1, 2").contains("cut off") && result("").contains("empty"));
        assert!(result("[".repeat(50_000)).contains("nested"));
        assert!(read(b"[1]", false, &Strict::STOPPED).unwrap_err().is_interruption);
    }

    #[test]
    fn round_trips_and_survives_damage() {
        let table =
            awkward_table(&mut Random::new(5), 30).select(&["x", "=y", "2024", "이름"]).unwrap();
        let bytes = write(&Datum::Table(table.clone().into())).unwrap();
        assert_eq!(result(&bytes), shown(&table));
        mutations(&bytes, 1000).for_each(|bytes| drop(read(&bytes, false, &Unwatched)));
    }
}
