//! `step.words`: a text as a column for each of the words that training had most.

use std::cmp::Reverse;

use foldhash::HashMap;
use unicode_normalization::char::is_combining_mark;

use super::column_of_kind;
use super::steps::WordSettings;
use crate::data::{Kind, Names, TEXT_COST, Table, Tensor, Text, Texts, composed, stored, tensor};
use crate::kernels::exec::interrupt;
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::stats::descriptive::{all_finite, norm};
use crate::runtime::Result;
use crate::syntax::{error, plural};

/// Cutting a text into words costs about as much as work on this many numbers.
const READING_COST: usize = 64 * TEXT_COST;

#[derive(Clone)]
pub struct Vocabulary {
    pub column: Text,
    /// Sorted.
    words: Names,
    /// Each word's inverse document frequency, unless cells are plain counts.
    idf: Option<Vec<f64>>,
}

stored!(Vocabulary { column, words, idf }
    if !words.is_empty() && idf.iter().all(|idf| idf.len() == words.len() && all_finite(idf)));

/// Of the new columns' names.
pub fn prefix(column: &str) -> String {
    format!("{column}:")
}

impl Vocabulary {
    pub fn learn(column: &Text, texts: &Texts, settings: WordSettings) -> Result<Vocabulary> {
        let (texts, WordSettings { max_words, is_tfidf, min_rows }) = (texts.compacted(), settings);
        let folded = texts.each_distinct(READING_COST, || fold);
        let mut words: Vec<(&str, usize)> = rows_by_word(&folded, texts.codes()).collect();
        words.retain(|&(_, rows)| rows >= min_rows);
        if words.is_empty() {
            return Err(error!("no word of `{column}` is in {} or more", plural(min_rows, "row"))
                .hint("lower `min_rows`; a word has two letters or digits at least"));
        }
        if words.len() > max_words {
            words.select_nth_unstable_by_key(max_words, |&(word, rows)| (Reverse(rows), word));
            words.truncate(max_words);
        }
        words.sort_unstable();
        let all_rows = texts.codes().len() as f64;
        let idf =
            words.iter().map(|&(_, rows)| 1.0 + ((1.0 + all_rows) / (1.0 + rows as f64)).ln());
        Ok(Vocabulary {
            column: column.clone(),
            idf: is_tfidf.then(|| idf.collect()),
            words: words.iter().map(|&(word, _)| word.into()).collect(),
        })
    }

    pub fn apply(&self, table: &Table, monitor: &dyn Monitor) -> Result<Table> {
        let cells = column_of_kind(table, &self.column, Kind::Text)?;
        tensor::reserve(&[table.len(), self.words.len()], monitor)?;
        let texts = cells.texts().compacted();
        let weighed = texts.each_distinct(READING_COST, || |text: &str| self.weigh(text));
        let mut columns: Vec<Vec<f64>> =
            self.words.iter().map(|_| vec![0.0; table.len()]).collect();
        for (row, &code) in texts.codes().iter().enumerate() {
            interrupt::at_step(row);
            for &(word, weight) in weighed.get(code as usize).into_iter().flatten() {
                columns[word][row] = weight;
            }
        }
        let names = self.words.iter().map(|word| prefix(&self.column) + word);
        Table::new(names.zip(columns.into_iter().map(Tensor::from)))
    }

    /// The known words of a text, by position, each with its cell.
    fn weigh(&self, text: &str) -> Vec<(usize, f64)> {
        let folded = fold(text);
        let mut found: Vec<usize> =
            words_of(&folded).filter_map(|word| self.words.position(word)).collect();
        found.sort_unstable();
        let counts = found.chunk_by(|a, b| a == b).map(|run| (run[0], run.len() as f64));
        let Some(idf) = &self.idf else { return counts.collect() };
        let weights: Vec<f64> = counts.clone().map(|(word, count)| count * idf[word]).collect();
        let length = norm(&weights);
        counts.zip(weights).map(|((word, _), weight)| (word, weight / length)).collect()
    }

    pub fn describe(&self) -> String {
        let cells = if self.idf.is_some() { "tf-idf" } else { "counts" };
        format!("replaces {} by the {cells} of {}", self.column, plural(self.words.len(), "word"))
    }
}

/// In the one spelling by which words are compared.
fn fold(text: &str) -> String {
    composed(text).to_lowercase()
}

/// Marks belong to their letters, as Hindi and Thai need.
fn words_of(folded: &str) -> impl Iterator<Item = &str> {
    let belongs = |next: char| {
        next.is_alphanumeric() || next == '_' || !next.is_ascii() && is_combining_mark(next)
    };
    folded.split(move |next| !belongs(next)).filter(|word| word.chars().nth(1).is_some())
}

/// How many rows have each word, in no order. A row's code is the position of its text.
fn rows_by_word<'t>(folded: &'t [String], codes: &[u32]) -> impl Iterator<Item = (&'t str, usize)> {
    let mut repeats = vec![0; folded.len()];
    for &code in codes.iter().filter(|&&code| code != Texts::MISSING) {
        repeats[code as usize] += 1;
    }
    // Beside its count, the last text that a word was counted for.
    let mut counted: HashMap<&str, (usize, usize)> = HashMap::default();
    for code in interrupt::steps(folded.len()) {
        for word in words_of(&folded[code]) {
            let (rows, last) = counted.entry(word).or_insert((0, usize::MAX));
            if std::mem::replace(last, code) != code {
                *rows += repeats[code];
            }
        }
    }
    counted.into_iter().map(|(word, (rows, _))| (word, rows))
}
