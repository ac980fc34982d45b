//! Finds the rows that are totals or subtotals of others. It takes a label and a true sum, so a firm
//! that is called Total is data.

use crate::data::{Cell, Cells, Groups, Texts};

const WORDS: [&str; 24] = [
    "total",
    "totals",
    "subtotal",
    "subtotals",
    "sum",
    "all",
    "overall",
    "totale",
    "totaal",
    "summe",
    "gesamt",
    "합계",
    "총계",
    "총합",
    "총합계",
    "소계",
    "계",
    "전체",
    "전국",
    "合計",
    "合计",
    "小計",
    "小计",
    "総計",
];
/// So many distinct texts are all tried as labels.
const FEW: usize = 256;
const END_ROWS: usize = 32;
/// The bytes of a label that is no more than its word.
const SHORT: usize = 12;
/// The distinct texts among which such a label is looked for in any case.
const SOUGHT: usize = 10_000;
/// A spreadsheet saves figures rounded as it shows them, but adds them up unrounded.
const TOLERANCE: f64 = 2e-3;

pub struct Total {
    pub row: usize,
    /// What a message calls it.
    pub label: String,
}

pub fn is_label(text: &str) -> bool {
    text.len() <= 60
        && match text.is_ascii() {
            true => text.as_bytes().split(|byte| !byte.is_ascii_alphabetic()).any(is_word),
            false => {
                let mut words = text.split(|character: char| !character.is_alphabetic());
                words.any(|word| is_word(word.as_bytes()))
                    || text.contains(' ') && is_word(text.replace(' ', "").as_bytes())
            }
        }
}

#[inline]
fn is_word(word: &[u8]) -> bool {
    /// By length, a bit for each first byte. It spares a column of ids nearly every comparison.
    const INITIALS: [u32; 10] = {
        let (mut initials, mut index) = ([0; 10], 0);
        while index < WORDS.len() {
            initials[WORDS[index].len()] |= 1 << (WORDS[index].as_bytes()[0] % 32);
            index += 1;
        }
        initials
    };
    let may_be = |(first, initials): (&u8, &u32)| initials >> (first % 32) & 1 == 1;
    word.first().zip(INITIALS.get(word.len())).is_some_and(may_be)
        && WORDS.iter().any(|known| word.eq_ignore_ascii_case(known.as_bytes()))
}

/// In order of row.
pub fn find(columns: &[&Cells]) -> Vec<Total> {
    let Some(rows) = columns.first().map(|cells| cells.len()) else { return Vec::new() };
    let amounts: Vec<&[f64]> = columns.iter().filter_map(|cells| amounts_of(cells)).collect();
    if amounts.is_empty() || rows < 2 {
        return Vec::new();
    }
    let labels: Vec<Label> = (0..columns.len()).flat_map(|at| Label::all_in(columns, at)).collect();
    let mut totals = Vec::new();
    if !labels.is_empty() {
        let mut is_labelled = vec![false; rows];
        labels.iter().flat_map(|label| &label.rows).for_each(|&row| is_labelled[row] = true);
        let ledger = Ledger { columns, amounts: &amounts, is_labelled };
        for label in labels.iter().filter(|label| ledger.bears_out(label)) {
            let name = columns[label.column].get(label.rows[0]).quoted();
            totals.extend(label.rows.iter().map(|&row| Total { row, label: name.clone() }));
        }
    }
    totals.extend(last_row(columns, rows - 1));
    totals.sort_by_key(|total| total.row);
    totals.dedup_by_key(|total| total.row);
    totals
}

/// A column of numbers, unless those are years, which group rows rather than add up.
fn amounts_of(cells: &Cells) -> Option<&[f64]> {
    let Cells::Numbers(numbers) = cells else { return None };
    let is_year = |x: &f64| x.is_nan() || x.fract() == 0.0 && (1900.0..2100.0).contains(x);
    (!numbers.iter().all(is_year)).then_some(numbers)
}

/// The codes of the texts that are labels, in order. Totals stand above or below their rows, so a
/// long column without one near either end is spared the search for phrases such as "Seoul total".
fn label_codes(texts: &Texts) -> Vec<u32> {
    let rows = texts.len();
    let mut ends = (0..rows.min(END_ROWS)).flat_map(|row| [row, rows - 1 - row]);
    let is_near_end = ends.any(|row| texts.str_at(row).is_some_and(is_label));
    // Without a dictionary the texts are very many, so these rows have about as many as are sought.
    let mut early = (0..rows.min(4 * SOUGHT)).filter_map(|row| texts.str_at(row));
    let is_short_label = |text: &str| text.len() <= SHORT && is_label(text);
    if !is_near_end && !texts.has_dictionary() && !early.any(is_short_label) {
        return Vec::new();
    }
    let dictionary = texts.dictionary();
    let is_thorough = is_near_end || dictionary.len() <= FEW;
    let sought = (0..).zip(dictionary.iter()).take(if is_thorough { usize::MAX } else { SOUGHT });
    let labels = sought.filter(|(_, text)| (is_thorough || text.len() <= SHORT) && is_label(text));
    labels.map(|(code, _)| code).collect()
}

/// One text such as "Subtotal", and the rows that have it.
struct Label {
    column: usize,
    rows: Vec<usize>,
}

impl Label {
    fn all_in(columns: &[&Cells], column: usize) -> Vec<Label> {
        let Cells::Texts(texts) = columns[column] else { return Vec::new() };
        let codes = label_codes(texts);
        if codes.is_empty() {
            return Vec::new();
        }
        let mut labels: Vec<Label> =
            codes.iter().map(|_| Label { column, rows: Vec::new() }).collect();
        for (row, code) in texts.codes().iter().enumerate() {
            codes.binary_search(code).into_iter().for_each(|at| labels[at].rows.push(row));
        }
        labels.retain(|label| !label.rows.is_empty());
        // "Seoul total" and "Busan total" are one kind of row, and are judged together.
        let is_phrase = |label: &mut Label| {
            label.rows.len() == 1 && texts.get(label.rows[0]).is_some_and(|text| text.contains(' '))
        };
        if labels.len() > 20 {
            let rows = labels.extract_if(.., is_phrase).flat_map(|label| label.rows).collect();
            labels.truncate(20);
            labels.extend(Some(Label { column, rows }).filter(|label| !label.rows.is_empty()));
        }
        labels
    }
}

struct Ledger<'a> {
    columns: &'a [&'a Cells],
    amounts: &'a [&'a [f64]],
    is_labelled: Vec<bool>,
}

impl Ledger<'_> {
    /// Whether, under one way of grouping, most rows with this label are their group's sum in some
    /// column. In a long table a few would be so by chance.
    fn bears_out(&self, label: &Label) -> bool {
        let rows = self.is_labelled.len();
        let mut is_own = vec![false; rows];
        label.rows.iter().for_each(|&row| is_own[row] = true);
        let is_plain = |row: usize| !self.is_labelled[row];
        let holds =
            |codes: &[u32], counts: &dyn Fn(usize) -> bool| self.are_sums(label, codes, counts);
        // A run of rows ends at each total, or else starts there.
        let runs = |ends: &[bool], is_below: bool| -> Vec<u32> {
            let mut run = 0;
            let code = |&is_end: &bool| {
                run += u32::from(is_end);
                run - u32::from(is_end && is_below)
            };
            ends.iter().map(code).collect()
        };
        let keys = (0..self.columns.len())
            .filter(|&at| at != label.column && amounts_of(self.columns[at]).is_none())
            .map(|at| self.columns[at]);
        holds(&vec![0; rows], &is_plain)
            || [&is_own, &self.is_labelled].into_iter().any(|ends| {
                holds(&runs(ends, true), &is_plain) || holds(&runs(ends, false), &is_plain)
            })
            || holds(&Groups::by(keys, rows).codes, &|row| {
                !is_own[row] && (is_plain(row) || !self.is_labelled_in(label.column, row))
            })
    }

    fn is_labelled_in(&self, column: usize, row: usize) -> bool {
        matches!(self.columns[column].get(row), Cell::Text(text) if is_label(&text))
    }

    /// `codes` groups the rows, and `counts` says which of them a sum takes in.
    fn are_sums(&self, label: &Label, codes: &[u32], counts: &dyn Fn(usize) -> bool) -> bool {
        let groups = codes.iter().max().map_or(0, |&last| last as usize + 1);
        let counted: Vec<usize> = (0..codes.len()).filter(|&row| counts(row)).collect();
        self.amounts.iter().any(|numbers| {
            let mut sums = vec![(0.0, 0); groups];
            for &row in counted.iter().filter(|&&row| !numbers[row].is_nan()) {
                let (sum, parts) = &mut sums[codes[row] as usize];
                (*sum, *parts) = (*sum + numbers[row], *parts + usize::from(numbers[row] != 0.0));
            }
            // A row that equals one other shows nothing, either way.
            let telling = label.rows.iter().map(|&row| (numbers[row], sums[codes[row] as usize]));
            let verdicts: Vec<bool> = telling
                .filter(|(total, (_, parts))| *parts > 1 && !total.is_nan())
                .map(|(total, (sum, _))| is_sum(total, sum, TOLERANCE))
                .collect();
            let hits = verdicts.iter().filter(|&&is_true| is_true).count();
            2 * hits > verdicts.len() && 10 * verdicts.len() >= label.rows.len()
        })
    }
}

fn is_sum(total: f64, sum: f64, tolerance: f64) -> bool {
    sum.is_finite() && (sum - total).abs() <= tolerance * sum.abs() + 1e-12
}

/// A last row in which every number is the sum of its column needs no label.
fn last_row(columns: &[&Cells], last: usize) -> Option<Total> {
    let cells = columns.iter().map(|cells| cells.get(last));
    let names: Vec<Cell> =
        cells.filter(|cell| matches!(cell, Cell::Text(_) | Cell::Date(_))).collect();
    let label = names.iter().find(|name| is_label(&name.to_text()));
    if label.is_none() && (!names.is_empty() || last < 3) {
        return None;
    }
    let mut totals = Vec::new();
    for cells in columns {
        let Cells::Numbers(numbers) = cells else { continue };
        if !numbers[last].is_nan() {
            let sum = numbers[..last].iter().filter(|number| !number.is_nan()).sum();
            let tolerance = if label.is_some() { TOLERANCE } else { 1e-9 };
            is_sum(numbers[last], sum, tolerance).then(|| totals.push(numbers[last]))?;
        }
    }
    let label = match label {
        Some(label) if !totals.is_empty() => label.quoted(),
        None if totals.iter().filter(|total| total.abs() > 1e-9).count() > 1 => {
            format!("with {}", Cell::Number(totals[0]))
        }
        _ => return None,
    };
    Some(Total { row: last, label })
}
