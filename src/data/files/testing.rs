//! Inputs for the tests of several formats.

use crate::data::number::MISSING;
use crate::data::{Cells, Table, Tensor, Texts, date};
use crate::kernels::stats::random::Random;

/// Copies of a file, each with a few bytes changed and some cut short.
pub fn mutations(bytes: &[u8], count: usize) -> impl Iterator<Item = Vec<u8>> {
    let mut random = Random::new(7);
    (0..count).map(move |_| {
        let mut copy = bytes.to_vec();
        for _ in 0..=random.below(3) {
            let known = bytes[random.below(bytes.len())];
            let choices = [known, known, 0, 0xFF, random.below(256) as u8];
            copy[random.below(bytes.len())] = choices[random.below(choices.len())];
        }
        if random.below(8) == 0 {
            copy.truncate(random.below(bytes.len()));
        }
        copy
    })
}

/// A table of every kind of column, with missing cells and the texts most easily misread.
pub fn awkward_table(random: &mut Random, rows: usize) -> Table {
    const TEXTS: [&[&str]; 5] = [
        &[
            "a",
            "NA",
            " padded ",
            "x,y",
            "say \"no\"",
            "two\r\nlines",
            "김",
            "é",
            "-",
            "a;b",
            "\"",
            "#1",
        ],
        &["=1+2", "'=A1", "''@x", "+A1", "-5", "'tis", "\t=x"],
        &["12", "300", "1,234", "0.5"],
        &["2024-03-05", "03/04/2024", "true", "N/A"],
        &["KR", "DE", "NA"],
    ];
    let numbers = [0.1 + 0.2, -1e-300, 1e15 + 0.5, 9.1e15, 1e300, 0.0, 1.25, MISSING];
    let dates = [0.0, -20_000.0 * date::DAY, 1_709_649_000_000.0, 1_709_649_000_123.0, MISSING];
    let mut columns = vec![
        Cells::Numbers((0..rows).map(|_| pick(random, &numbers) * random.normal()).collect()),
        Cells::Numbers((0..rows).map(|_| pick(random, &numbers)).collect()),
        Cells::Dates((0..rows).map(|_| pick(random, &dates)).collect()),
        Cells::Bools((0..rows).map(|_| pick(random, &[None, Some(true), Some(false)])).collect()),
    ];
    for texts in TEXTS {
        let cell = |_| texts.get(random.below(texts.len() + 1)).map(|&text| text.into());
        columns.push(Cells::Texts((0..rows).map(cell).collect::<Texts>()));
    }
    let names = ["x", "=y", "when, \"exactly\"", "2024", "이름", "f", "n", "d", "code"];
    Table::new(names.into_iter().zip(columns.into_iter().map(Tensor::from))).unwrap()
}

fn pick<T: Copy>(random: &mut Random, choices: &[T]) -> T {
    choices[random.below(choices.len())]
}

/// A table on one line, with texts in quotes: `name: "Ann" "Bo" | age: 30 missing`.
pub fn shown(table: &Table) -> String {
    let columns = table.iter().map(|(name, column)| {
        column
            .cells()
            .iter()
            .fold(format!("{name}:"), |text, cell| format!("{text} {}", cell.quoted()))
    });
    columns.collect::<Vec<_>>().join(" | ")
}
