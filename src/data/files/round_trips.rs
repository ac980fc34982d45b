//! Seeded random tables are written in each format, and read back the same.

use super::csv::WriteOptions;
use super::testing::shown;
use super::{ReadOptions, csv, excel, json, parquet};
use crate::data::number::MISSING;
use crate::data::{Cells, Datum, Result, Table, Tensor, date};
use crate::kernels::exec::monitor::Unwatched;
use crate::kernels::stats::random::Random;

/// What a format cannot hold, as `docs/files.md` lists it.
#[derive(Clone, Copy, PartialEq)]
enum Lacks {
    Nothing,
    Dates,
    /// A sheet is read as people lay it out, so it must not look laid out.
    FreeLayout,
}

const WORDS: [&str; 12] = [
    "서울",
    "a,b",
    "say \"no\"",
    "=1+2",
    "007",
    "1,234",
    "2024-03-05",
    "true",
    "NA",
    "é",
    "a\nb",
    "12%",
];
const LAYOUT_WORDS: [&str; 6] = ["합계", "Total", " padded ", "#N/A", "Source: x", "2023"];

fn random_table(random: &mut Random, lacks: Lacks) -> Table {
    let rows = 1 + random.below(12);
    let is_free = lacks != Lacks::FreeLayout;
    let words = [&WORDS[..], if is_free { &LAYOUT_WORDS[..] } else { &[] }].concat();
    let columns = (0..1 + random.below(5)).map(|position| {
        let name = match random.below(3) {
            0 if is_free => format!("{}", 2020 + position),
            1 => format!("열 {position}"),
            _ => format!("c{position}"),
        };
        let (kind, first_word) = (random.below(7), random.below(words.len()));
        let spread = 1 + random.below(words.len());
        // The first row shows each column's kind. A sheet has no way to hold an empty row.
        let may_lack = |row: usize| row > 0 && (is_free || position > 0);
        let draws: Vec<Option<f64>> = (0..rows)
            .map(|row| (!may_lack(row) || random.below(5) > 0).then(|| random.uniform()))
            .collect();
        let floats =
            |shape: fn(f64) -> f64| draws.iter().map(|draw| draw.map_or(MISSING, shape)).collect();
        let cells = match kind {
            0 => Cells::Numbers(floats(|draw| (draw - 0.5) * 10f64.powf(40.0 * draw - 20.0))),
            1 if is_free => Cells::Numbers(floats(|draw| (4.0 * draw).floor())),
            2 if is_free => {
                Cells::Numbers(floats(|draw| [2022.11, 2022.12, 2023.01][(3.0 * draw) as usize]))
            }
            3 if lacks != Lacks::Dates => {
                Cells::Dates(floats(|draw| (draw * 30_000.0 * date::DAY).round()))
            }
            4 => Cells::Bools(draws.iter().map(|draw| draw.map(|draw| draw < 0.5)).collect()),
            _ => {
                let word = |draw: f64| {
                    words[(first_word + (draw * spread as f64) as usize) % words.len()].into()
                };
                Cells::Texts(draws.iter().map(|draw| draw.map(word)).collect())
            }
        };
        (name, Tensor::from(cells))
    });
    Table::new(columns).unwrap()
}

fn check(rounds: usize, lacks: Lacks, round_trip: impl Fn(&Table) -> Result<Table>) {
    let mut random = Random::new(17);
    for _ in 0..rounds {
        let table = random_table(&mut random, lacks);
        let read = round_trip(&table).map(|read| shown(&read)).map_err(|error| error.plain_text());
        assert_eq!(read, Ok(shown(&table)));
    }
}

#[test]
fn csv() {
    let options = WriteOptions { bom: None, encoding: None, guard: true };
    check(3000, Lacks::Nothing, |table| {
        csv::read(&csv::write(table, &options, &Unwatched)?, &ReadOptions::default(), &Unwatched)
    });
}

#[test]
fn excel() {
    check(300, Lacks::FreeLayout, |table| {
        excel::read(
            &excel::write(&[("Sheet1", table)], &Unwatched)?,
            None,
            &ReadOptions::default(),
            &Unwatched,
        )
    });
}

#[test]
fn parquet() {
    check(300, Lacks::Nothing, |table| {
        parquet::read(
            parquet::write(table, &Unwatched)?,
            &parquet::Selection::default(),
            &Unwatched,
        )
    });
}

#[test]
fn json() {
    check(300, Lacks::Dates, |table| {
        match json::read(&json::write(&Datum::Table(table.clone().into()))?, false, &Unwatched)? {
            Datum::Table(read) => Ok(Table::clone(&read)),
            _ => panic!("{} is no table when read", shown(table)),
        }
    });
}
