//! Text cells, coded against a dictionary so that each distinct text is stored and worked on once.

use std::borrow::Cow;
use std::sync::Arc;

use super::{Names, Text};
use crate::data::hashing;
use crate::kernels::exec::{interrupt, parallel, room};

/// Work on a text costs about as much as that on this many numbers.
pub const TEXT_COST: usize = 8;

#[derive(Debug, Default)]
pub struct Texts {
    codes: Vec<u32>,
    /// May hold texts that no cell uses, since a selection shares its source's dictionary.
    dictionary: Arc<Names>,
    /// A category sorts in its dictionary's order, other texts by code point.
    is_category: bool,
}

impl Clone for Texts {
    fn clone(&self) -> Texts {
        self.with_codes(room::copy_of(&self.codes))
    }
}

impl Texts {
    /// The code of a missing cell.
    pub const MISSING: u32 = u32::MAX;

    /// Each code is a position in the dictionary, or `MISSING`.
    pub fn coded(codes: Vec<u32>, dictionary: Arc<Names>) -> Self {
        Self { codes, dictionary, is_category: false }
    }

    pub fn category(codes: Vec<u32>, levels: Names) -> Self {
        let levels = Names::of_distinct(levels.iter().map(Text::to_level).collect());
        Self { codes, dictionary: Arc::new(levels), is_category: true }
    }

    /// Whether it holds cells that were taken out of a category, and so have lost their order.
    pub fn has_stray_levels(&self) -> bool {
        let is_level = |text: Option<&Text>| text.is_some_and(Text::is_level);
        !self.is_category
            && (self.is_sparse() || self.dictionary.iter().any(Text::is_level))
            && self.iter().any(is_level)
    }

    /// Codes many cells at once, on all threads.
    pub fn of<T: AsRef<str> + Clone + Into<Text> + Sync>(cells: &[Option<T>]) -> Self {
        const FEW: usize = 256;
        let owned = |row: usize| cells[row].clone().map(T::into);
        if cells.len() <= FEW {
            return (0..cells.len()).map(owned).collect();
        }
        let text = |row: usize| cells[row].as_ref().map(T::as_ref);
        let hashes = parallel::generate(cells.len(), TEXT_COST, |row| hashing::hash(text(row)));
        let earliest = hashing::earliest(&hashes, |a, b| text(a) == text(b));
        let (codes, firsts) = number_in_turn(earliest, |row| cells[row].is_none());
        let distinct = |code: usize| owned(firsts[code] as usize).unwrap_or_default();
        let dictionary = Names::of_distinct(parallel::generate(firsts.len(), TEXT_COST, distinct));
        Self::coded(codes, Arc::new(dictionary))
    }

    /// Other cells over the same dictionary.
    pub fn with_codes(&self, codes: Vec<u32>) -> Self {
        Self { codes, dictionary: self.dictionary.clone(), is_category: self.is_category }
    }

    pub fn codes(&self) -> &[u32] {
        &self.codes
    }

    pub fn dictionary(&self) -> &Names {
        &self.dictionary
    }

    pub fn is_category(&self) -> bool {
        self.is_category
    }

    pub fn get(&self, position: usize) -> Option<&Text> {
        let code = self.codes[position];
        (code != Self::MISSING).then(|| &self.dictionary[code as usize])
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Option<&Text>> {
        (0..self.codes.len()).map(|position| self.get(position))
    }

    pub fn push(&mut self, text: Option<Text>) {
        self.shed_unused(2);
        let code = self.code_for(text);
        self.codes.push(code);
    }

    pub fn set(&mut self, position: usize, text: Option<Text>) {
        self.shed_unused(2);
        self.codes[position] = self.code_for(text);
    }

    pub fn truncate(&mut self, length: usize) {
        self.codes.truncate(length);
    }

    /// Gives a few cells of a long column a dictionary of their own. Holding on to the column's
    /// would keep all its texts alive, and make the next change to the column copy them.
    pub fn detach(&mut self) {
        self.shed_unused(64);
    }

    /// Drops the unused texts, if the dictionary is `factor` times longer than the cells.
    fn shed_unused(&mut self, factor: usize) {
        const FEW: usize = 32;
        if !self.is_category && self.dictionary.len() > factor * self.codes.len() + FEW {
            *self = self.compacted();
        }
    }

    fn code_for(&mut self, text: Option<Text>) -> u32 {
        let Some(text) = text else { return Self::MISSING };
        let known = self.dictionary.position(&text);
        known.unwrap_or_else(|| Arc::make_mut(&mut self.dictionary).insert(text)) as u32
    }

    pub fn extend(&mut self, other: &Texts) {
        if Arc::ptr_eq(&self.dictionary, &other.dictionary) {
            return self.codes.extend_from_slice(&other.codes);
        }
        self.shed_unused(2);
        let codes = other.map_distinct(Self::MISSING, |text| self.code_for(Some(text.clone())));
        self.codes.extend(codes);
    }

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
        let mut known: Vec<Option<T>> = vec![None; self.dictionary.len()];
        let cells =
            self.codes.iter().enumerate().map(|(row, &code)| match known.get_mut(code as usize) {
                Some(slot) => {
                    interrupt::at_step(row);
                    slot.get_or_insert_with(|| convert(&self.dictionary[code as usize])).clone()
                }
                None => missing.clone(),
            });
        cells.collect()
    }

    /// `convert` of every cell: once for each distinct text, and on all threads if those are many.
    pub fn map<T: Copy + Send + Sync>(
        &self,
        missing: T,
        convert: impl Fn(&Text) -> T + Sync,
    ) -> Vec<T> {
        self.map_with(missing, TEXT_COST, || &convert)
    }

    /// `map`, with a function from `start` as in `each_distinct`.
    pub fn map_with<T: Copy + Send + Sync, F: FnMut(&Text) -> T>(
        &self,
        missing: T,
        cost: usize,
        start: impl Fn() -> F + Sync,
    ) -> Vec<T> {
        let texts = self.trimmed();
        let answers = texts.each_distinct(cost, start);
        parallel::map_cells(&texts.codes, |code| {
            answers.get(code as usize).copied().unwrap_or(missing)
        })
    }

    /// New texts, each made from the cell in its place.
    pub fn map_texts(&self, convert: impl Fn(&Text) -> Text + Sync) -> Texts {
        self.rewrite(TEXT_COST, || |text: &Text| Some(convert(text)))
    }

    /// `map_texts`, where a cell may go missing, with a function from `start` as in `each_distinct`.
    pub fn rewrite<F: FnMut(&Text) -> Option<Text>>(
        &self,
        cost: usize,
        start: impl Fn() -> F + Sync,
    ) -> Texts {
        let old = self.trimmed();
        // Each is hashed while it is still in the cache.
        let hashed = |new: Option<Text>| (hashing::hash(new.as_deref()), new);
        let (hashes, new): (Vec<u32>, Vec<Option<Text>>) =
            parallel::map_with(old.dictionary.as_slice(), cost, start, |convert, text| {
                hashed(convert(text))
            });
        let earliest = hashing::earliest(&hashes, |a, b| new[a] == new[b]);
        let (codes, firsts) = number_in_turn(earliest, |at| new[at].is_none());
        let mut firsts = firsts.into_iter().peekable();
        let first = |(text, at): (Option<Text>, u32)| firsts.next_if_eq(&at).and(text);
        let distinct = new.into_iter().zip(0..).filter_map(first).collect();
        let recoded = |code| codes.get(code as usize).copied().unwrap_or(Self::MISSING);
        Self::coded(parallel::map_cells(&old.codes, recoded), Names::of_distinct(distinct).into())
    }

    /// A function's answer for each text of the dictionary, where one costs as much as work on
    /// `cost` numbers. Each run of texts gets its function from `start`, on its own thread, so that
    /// it can keep scratch space.
    pub fn each_distinct<T: Send, F: FnMut(&Text) -> T>(
        &self,
        cost: usize,
        start: impl Fn() -> F + Sync,
    ) -> Vec<T> {
        parallel::map_with(self.dictionary.as_slice(), cost, start, |convert, text| convert(text))
    }

    /// `combine` of each pair of cells, where a single cell pairs with all of the other side's.
    pub fn zip<T: Clone + Send>(
        &self,
        other: &Texts,
        combine: impl Fn(&Text, &Text) -> T + Sync,
    ) -> Vec<Option<T>> {
        match (self.codes.len(), other.codes.len()) {
            (_, 1) => self.map_distinct(None, |text| Some(combine(text, other.get(0)?))),
            (1, _) => other.map_distinct(None, |text| Some(combine(self.get(0)?, text))),
            (count, _) => parallel::generate(count, TEXT_COST, |row| {
                Some(combine(self.get(row)?, other.get(row)?))
            }),
        }
    }

    /// The same cells, over a dictionary of only the texts in use, in order of appearance.
    pub fn compacted(&self) -> Texts {
        if self.is_sparse() {
            return self.iter().map(Option::<&Text>::cloned).collect();
        }
        let mut used = Vec::new();
        let codes = self.map_distinct(Self::MISSING, |text| {
            used.push(text.clone());
            used.len() as u32 - 1
        });
        Texts::coded(codes, Arc::new(Names::of_distinct(used)))
    }

    /// The same cells, over a dictionary that is no longer than they are.
    pub fn trimmed(&self) -> Cow<'_, Texts> {
        if self.is_sparse() { Cow::Owned(self.compacted()) } else { Cow::Borrowed(self) }
    }

    fn is_sparse(&self) -> bool {
        self.dictionary.len() > self.codes.len()
    }

    /// Each cell's place in the sort order, and a bound on those places. A missing cell gets the
    /// last place.
    pub fn ranks(&self) -> (Vec<u32>, usize) {
        let texts = if self.is_category { Cow::Borrowed(self) } else { self.trimmed() };
        let count = texts.dictionary.len() as u32;
        if self.is_category {
            return (self.codes.iter().map(|&code| code.min(count)).collect(), count as usize + 1);
        }
        let mut rank_of = vec![count; count as usize + 1];
        for (rank, code) in (0..).zip(sorted_positions(texts.dictionary.as_slice())) {
            rank_of[code] = rank;
        }
        (parallel::map_cells(&texts.codes, |code| rank_of[code.min(count) as usize]), rank_of.len())
    }
}

/// From each row's earliest equal: codes in order of appearance, and each code's first row.
fn number_in_turn(mut codes: Vec<u32>, is_missing: impl Fn(usize) -> bool) -> (Vec<u32>, Vec<u32>) {
    let mut firsts = Vec::new();
    for row in interrupt::steps(codes.len()) {
        codes[row] = match codes[row] as usize {
            first if first < row => codes[first],
            _ if is_missing(row) => Texts::MISSING,
            _ => {
                firsts.push(row as u32);
                firsts.len() as u32 - 1
            }
        };
    }
    (codes, firsts)
}

/// Most pairs are told apart by the eight bytes after the start that all share, which spares
/// fetching the texts.
fn sorted_positions(distinct: &[Text]) -> impl Iterator<Item = usize> {
    let shared = distinct.iter().fold(usize::MAX, |shared, text| {
        text.bytes().zip(distinct[0].bytes()).take(shared).take_while(|(a, b)| a == b).count()
    });
    let mut keys = parallel::generate(distinct.len(), TEXT_COST, |position| {
        let mut head = [0; 8];
        head.iter_mut().zip(&distinct[position].as_bytes()[shared..]).for_each(|(to, &b)| *to = b);
        (u64::from_be_bytes(head), position)
    });
    parallel::sort_by(&mut keys, |a, b| {
        a.0.cmp(&b.0).then_with(|| distinct[a.1].cmp(&distinct[b.1]))
    });
    keys.into_iter().map(|(_, position)| position)
}

impl FromIterator<Option<Text>> for Texts {
    fn from_iter<I: IntoIterator<Item = Option<Text>>>(cells: I) -> Self {
        let mut dictionary = Names::default();
        let code =
            |text: Option<Text>| text.map_or(Self::MISSING, |text| dictionary.insert(text) as u32);
        let codes = cells.into_iter().map(code).collect();
        Texts::coded(codes, Arc::new(dictionary))
    }
}
