//! Working on every cell of a column: once for each distinct text where there is a dictionary.

use super::{Pool, Run, TEXT_COST, Texts, number_in_turn};
use crate::data::{Names, Text, hashing};
use crate::kernels::exec::{interrupt, parallel};

/// The cells that one thread rewrites into one run.
const RUN: usize = 1 << 11;

impl Texts {
    /// `convert` of every cell, called once for each distinct text where that saves work.
    pub fn map_distinct<T: Clone>(
        &self,
        missing: T,
        mut convert: impl FnMut(&Text) -> T,
    ) -> Vec<T> {
        if self.is_sparse() {
            return self
                .iter()
                .map(|text| text.map_or_else(|| missing.clone(), &mut convert))
                .collect();
        }
        let dictionary = self.dictionary();
        let mut known: Vec<Option<T>> = vec![None; dictionary.len()];
        let cells = self.codes().iter().enumerate().map(|(row, &code)| {
            match known.get_mut(code as usize) {
                Some(slot) => {
                    interrupt::at_step(row);
                    slot.get_or_insert_with(|| convert(&dictionary[code as usize])).clone()
                }
                None => missing.clone(),
            }
        });
        cells.collect()
    }

    /// `convert` of every cell, on all threads if the distinct texts are many.
    pub fn map<T: Clone + Send + Sync>(
        &self,
        missing: T,
        convert: impl Fn(&str) -> T + Sync,
    ) -> Vec<T> {
        self.map_with(missing, TEXT_COST, || &convert)
    }

    /// `map`, with a function from `start` as in `each_distinct`.
    pub fn map_with<T: Clone + Send + Sync, F: FnMut(&str) -> T>(
        &self,
        missing: T,
        cost: usize,
        start: impl Fn() -> F + Sync,
    ) -> Vec<T> {
        if let Some(pool) = self.pool_without_repeats() {
            return parallel::map_with(&self.entries, cost, start, |convert, &entry| {
                pool.get(entry).map_or_else(|| missing.clone(), convert)
            });
        }
        let texts = self.trimmed();
        let answers = texts.each_distinct(cost, start);
        parallel::map_cells(texts.codes(), |code| {
            answers.get(code as usize).unwrap_or(&missing).clone()
        })
    }

    /// New texts, each what `write` appends for the cell in its place.
    pub fn map_texts(&self, write: impl Fn(&str, &mut String) + Sync) -> Texts {
        self.rewrite(TEXT_COST, || {
            |text: &str, out: &mut String| {
                write(text, out);
                true
            }
        })
    }

    /// `map_texts`, with a function from `start` as in `each_distinct`. Where that appends nothing
    /// and says false, the cell goes missing.
    pub fn rewrite<F: FnMut(&str, &mut String) -> bool>(
        &self,
        cost: usize,
        start: impl Fn() -> F + Sync,
    ) -> Texts {
        let Some(pool) = self.pool_without_repeats() else {
            return self.rewrite_dictionary(cost, start);
        };
        let parts: Vec<&[u32]> = self.entries.chunks(RUN).collect();
        let rewritten = |write: &mut F, entries: &&[u32]| {
            let mut run = Run::default();
            let mut entry_for = |text| run.push_with(|out| write(text, out));
            let new = |&entry: &u32| pool.get(entry).map_or(Self::MISSING, &mut entry_for);
            (entries.iter().map(new).collect(), run.tightened())
        };
        let (entries, runs): (Vec<Vec<u32>>, Vec<Run>) =
            parallel::map_with(&parts, cost * RUN, start, rewritten);
        let sizes: Vec<usize> = entries.iter().map(Vec::len).collect();
        Texts::of_runs(entries.concat(), &sizes, runs)
    }

    /// Only then is working on each cell no more than working on each distinct text.
    fn pool_without_repeats(&self) -> Option<&Pool> {
        self.uncoded_pool().map(AsRef::as_ref).filter(|pool| 2 * pool.len() >= self.len())
    }

    fn rewrite_dictionary<F: FnMut(&str, &mut String) -> bool>(
        &self,
        cost: usize,
        start: impl Fn() -> F + Sync,
    ) -> Texts {
        let (old, start) = (self.trimmed(), || (start(), String::new()));
        // Each is hashed while it is still in the cache.
        let rewritten = |(write, out): &mut (F, String), text: &Text| {
            out.clear();
            let new = write(text, out).then_some(out.as_str());
            (hashing::hash(new), new.map(Text::from))
        };
        let (hashes, new): (Vec<u32>, Vec<Option<Text>>) =
            parallel::map_with(old.dictionary().as_slice(), cost, start, rewritten);
        let earliest = hashing::earliest(&hashes, |a, b| new[a] == new[b]);
        let (codes, firsts) = number_in_turn(earliest, |at| new[at].is_none());
        let mut firsts = firsts.into_iter().peekable();
        let first = |(text, at): (Option<Text>, u32)| firsts.next_if_eq(&at).and(text);
        let distinct = new.into_iter().zip(0..).filter_map(first).collect();
        let recoded = |code| codes.get(code as usize).copied().unwrap_or(Self::MISSING);
        Self::coded(parallel::map_cells(old.codes(), recoded), Names::of_distinct(distinct).into())
    }

    /// A function's answer for each text of the dictionary, where one costs as much as work on
    /// `cost` numbers. Each run of texts gets its function from `start`, on its own thread, so that
    /// it can keep scratch space.
    pub fn each_distinct<T: Send, F: FnMut(&str) -> T>(
        &self,
        cost: usize,
        start: impl Fn() -> F + Sync,
    ) -> Vec<T> {
        parallel::map_with(self.dictionary().as_slice(), cost, start, |convert, text| convert(text))
    }

    /// `combine` of each pair of cells, where a single cell pairs with all of the other side's.
    pub fn zip<T: Clone + Send + Sync>(
        &self,
        other: &Texts,
        combine: impl Fn(&str, &str) -> T + Sync,
    ) -> Vec<Option<T>> {
        match (self.len(), other.len()) {
            (_, 1) => self.map(None, |text| Some(combine(text, other.str_at(0)?))),
            (1, _) => other.map(None, |text| Some(combine(self.str_at(0)?, text))),
            (count, _) => parallel::generate(count, TEXT_COST, |row| {
                Some(combine(self.str_at(row)?, other.str_at(row)?))
            }),
        }
    }
}
