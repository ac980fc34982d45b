use super::*;
use crate::data::files::testing::{awkward_table, mutations};
use crate::data::number::MISSING;
use crate::data::storage::datum::MAX_DEPTH;
use crate::data::{Cell, Cells, Datum, Tensor, Text, Texts};
use crate::kernels::exec::monitor::{Strict, Unwatched};
use crate::kernels::stats::random::Random;

fn sample() -> Datum {
    let levels = ["low", "unused", "high"].into_iter().map(Text::from).collect();
    let category = Tensor::from(Texts::category(vec![2, Texts::MISSING, 0], levels));
    let matrix = Tensor::new(&[2, 2], Cells::Numbers(vec![-0.0, MISSING, f64::NAN, 5e-324]));
    let cells = [Cell::Bool(true), Cell::Text("".into()), Cell::Date(-1.0), Cell::MISSING];
    Datum::Record(vec![
        ("category".into(), Datum::Tensor(category.into())),
        ("matrix".into(), Datum::Tensor(matrix.into())),
        ("table".into(), Datum::Table(awkward_table(&mut Random::new(1), 3).into())),
        ("cells".into(), Datum::List(cells.into_iter().map(Datum::Cell).collect())),
        ("모델".into(), Datum::Tagged("model".into(), Box::new(Datum::None))),
    ])
}

fn sealed(body: &[u8]) -> Vec<u8> {
    let bytes = [&MAGIC[..], &VERSION.to_le_bytes(), body].concat();
    [&bytes[..], &crc32fast::hash(&bytes).to_le_bytes()].concat()
}

#[test]
fn keeps_every_bit_and_level() {
    let bytes = write(&sample()).unwrap();
    let loaded = read(&bytes, &Unwatched).unwrap();
    assert_eq!(format!("{loaded:?}"), format!("{:?}", sample()));
    assert_eq!(write(&loaded).unwrap(), bytes);
}

#[test]
fn the_layout_stays_as_documented() {
    let flags = Datum::Tensor(Tensor::from(Cells::Bools(vec![Some(true), None])).into());
    let datum =
        Datum::Record(vec![("a".into(), Datum::List(vec![Datum::Cell(Cell::Number(2.0)), flags]))]);
    let body = b"\x08\x01\x01a\x07\x02\x01\0\0\0\0\0\0\0\x40\x05\x01\x02\x02\x01\x02";
    assert_eq!(write(&datum).unwrap(), sealed(body));
}

#[test]
fn any_damage_is_noticed() {
    let bytes = write(&sample()).unwrap();
    for changed in mutations(&bytes, 1000).filter(|changed| *changed != bytes) {
        assert!(read(&changed, &Unwatched).is_err());
    }
}

#[test]
fn a_right_checksum_does_not_excuse_wrong_contents() {
    let refused = |body: &[u8]| read(&sealed(body), &Unwatched).unwrap_err().plain_text();
    assert!(refused(b"\x05\x01\xFF\xFF\xFF\xFF\xFF\x7F\x01").contains("cut short"));
    assert!(refused(b"\x05\x01\x01\x03\x00\0\0\0\0").contains("dictionary"));
    assert!(refused(b"\x05\x02\x00\x00\x04").contains("shape"));
    assert!(refused(b"\x08\x02\x01a\x00\x01a\x00").contains("repeated"));
    assert!(refused(&[&[node::DATE][..], &1e18f64.to_le_bytes()].concat()).contains("date"));
    assert!(refused(&[node::LIST, 1].repeat(100_000)).contains("nested"));
    let bytes = write(&sample()).unwrap();
    for body in mutations(&bytes[12..bytes.len() - 4], 5000) {
        if let Ok(datum) = read(&sealed(&body), &Unwatched) {
            write(&datum).unwrap();
        }
    }
}

#[test]
fn keeps_to_its_limits() {
    let nested = |depth| (0..depth).fold(Datum::None, |datum, _| Datum::List(vec![datum]));
    let bytes = write(&nested(MAX_DEPTH)).unwrap();
    assert!(read(&bytes, &Unwatched).is_ok() && write(&nested(MAX_DEPTH + 1)).is_err());
    assert!(read(&bytes, &Strict::with_budget(1000.0)).unwrap_err().message.contains("memory"));
    assert!(read(&bytes, &Strict::STOPPED).unwrap_err().is_interruption);
}
