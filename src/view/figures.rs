//! Numbers rounded for reading.

use crate::data::number::{DIGITS, decimals_for, exact};
pub use crate::data::number::{faithful, significant};
use crate::data::{Cell, Cells};

/// Significant digits that the smallest figure in a column keeps.
const LEAST_DIGITS: i32 = 4;

/// One number to six significant digits. Whole numbers keep all of theirs.
pub fn figure(number: f64) -> String {
    significant(number, DIGITS)
}

pub fn percent(fraction: f64) -> String {
    format!("{:.1}%", 100.0 * fraction)
}

/// A column of numbers with a common number of decimals, where their sizes allow one.
pub fn aligned(numbers: &[f64]) -> Vec<String> {
    let sizes =
        || numbers.iter().map(|number| number.abs()).filter(|size| size.is_finite() && *size > 0.0);
    let (smallest, largest) = (sizes().fold(f64::INFINITY, f64::min), sizes().fold(0.0, f64::max));
    if smallest < 1e-4 || largest >= 1e15 || largest > 1e7 * smallest {
        let digits = if largest <= 1.0 { LEAST_DIGITS } else { DIGITS };
        return numbers.iter().map(|&number| significant(number, digits)).collect();
    }
    let needed = sizes()
        .map(|size| figure(size).split_once('.').map_or(0, |(_, decimals)| decimals.len()))
        .max();
    let decimals = needed.map_or(0, |needed| {
        needed.min(decimals_for(largest, DIGITS).max(decimals_for(smallest, LEAST_DIGITS)))
    });
    let show = |&number: &f64| {
        if number.is_finite() { format!("{:.decimals$}", number + 0.0) } else { exact(number) }
    };
    numbers.iter().map(show).collect()
}

/// For a chart: with as many decimals as give the largest value about three digits.
pub fn brief(values: &[f64]) -> Vec<String> {
    let finite = || values.iter().filter(|value| value.is_finite());
    let largest = finite().fold(0.0, |largest, value| value.abs().max(largest));
    let is_whole = finite().all(|value| value.fract() == 0.0);
    let decimals = if is_whole {
        0
    } else {
        (2.0 - (largest * 0.999).log10().floor().max(0.0)).max(0.0) as usize
    };
    let write = |&value: &f64| match value {
        _ if !value.is_finite() => String::new(),
        _ if !(0.1..1e9).contains(&largest) => significant(value, 2),
        _ if value.abs() < 0.5 / 10_f64.powi(decimals as i32) => format!("{:.decimals$}", 0.0),
        _ => format!("{value:.decimals$}"),
    };
    values.iter().map(|value| write(value).replace('-', "−")).collect()
}

/// Cells as a column shows them.
pub fn column(cells: &Cells) -> Vec<String> {
    match cells {
        Cells::Numbers(numbers) => aligned(numbers),
        other => other.iter().map(|cell| cell.to_string()).collect(),
    }
}

/// A cell as it is written inside brackets.
pub fn literal(cell: &Cell) -> String {
    match cell {
        Cell::Number(number) => figure(*number),
        other => other.quoted(),
    }
}

/// A cell as it names a group or a setting: whole, but for the noise in a number's last digits.
pub fn label(cell: &Cell) -> String {
    match cell {
        Cell::Number(number) => significant(*number, 14),
        other => other.to_string(),
    }
}

/// Cells as words beside what they stand for. A missing one has none.
pub fn labels(cells: &Cells) -> Vec<String> {
    let words = |row: usize| match cells.get(row) {
        _ if cells.is_missing(row) => String::new(),
        Cell::Number(number) => figure(number),
        other => other.to_string(),
    };
    (0..cells.len()).map(words).collect()
}
