//! Text cells, coded against a dictionary so that each distinct text is stored and worked on once.
//! Where a file has very many texts, they stay in a pool until something needs that dictionary.

mod mapping;
mod order;
mod pool;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::convert::Infallible;
use std::sync::{Arc, OnceLock};

pub use self::pool::Run;
use self::pool::{Coding, Pool};
use super::{Names, Text};
use crate::data::hashing;
use crate::kernels::exec::{interrupt, parallel, room};

/// Work on a text costs about as much as that on this many numbers.
pub const TEXT_COST: usize = 8;
/// A dictionary of so many texts costs next to nothing.
const FEW: usize = 256;
/// Nor does that of a pool whose every text serves so many cells.
const REPEATS: usize = 8;

#[derive(Debug, Default)]
pub struct Texts {
    /// Each cell's position in the store, or `MISSING`.
    entries: Vec<u32>,
    /// May hold texts that no cell uses, since a selection shares its source's store.
    store: Store,
    /// A category sorts in its dictionary's order, other texts by code point.
    is_category: bool,
}

#[derive(Debug)]
enum Store {
    Dictionary(Arc<Names>),
    /// With the cells' coding, once that has been needed.
    Pool(Arc<Pool>, OnceLock<Box<Coding>>),
}

impl Default for Store {
    fn default() -> Store {
        Store::Dictionary(Arc::default())
    }
}

impl Clone for Texts {
    fn clone(&self) -> Texts {
        self.rearranged(room::copy_of)
    }
}

impl Texts {
    /// The code of a missing cell.
    pub const MISSING: u32 = u32::MAX;

    /// Each code is a position in the dictionary, or `MISSING`.
    pub fn coded(codes: Vec<u32>, dictionary: Arc<Names>) -> Self {
        Self { entries: codes, store: Store::Dictionary(dictionary), is_category: false }
    }

    pub fn category(codes: Vec<u32>, levels: Names) -> Self {
        let levels = Names::of_distinct(levels.iter().map(Text::to_level).collect());
        Self { is_category: true, ..Self::coded(codes, Arc::new(levels)) }
    }

    /// Codes many cells at once, on all threads.
    pub fn of<T: AsRef<str> + Clone + Into<Text> + Sync>(cells: &[Option<T>]) -> Self {
        let owned = |row: usize| cells[row].clone().map(T::into);
        if cells.len() <= FEW {
            return (0..cells.len()).map(owned).collect();
        }
        let (codes, firsts) =
            number_distinct(cells.len(), |row| cells[row].as_ref().map(T::as_ref));
        let distinct = |code: usize| owned(firsts[code] as usize).unwrap_or_default();
        let dictionary = Names::of_distinct(parallel::generate(firsts.len(), TEXT_COST, distinct));
        Self::coded(codes, Arc::new(dictionary))
    }

    /// Joins parts of the given `sizes`, whose `entries` are positions in each part's own run.
    pub fn of_runs(mut entries: Vec<u32>, sizes: &[usize], runs: Vec<Run>) -> Self {
        let has_long_run = runs.iter().any(|run| run.len() > FEW);
        let pool = Pool::new(runs);
        let coding =
            (!has_long_run || REPEATS * pool.len() < entries.len()).then(|| pool.code_all());
        let work = TEXT_COST * entries.len();
        let renumber = |(run, part): (usize, &mut [u32])| {
            let first = pool.first_of(run);
            match &coding {
                Some(Coding { codes, .. }) => part.iter_mut().for_each(|entry| {
                    let code = codes[first as usize..].get(*entry as usize);
                    *entry = code.copied().unwrap_or(Self::MISSING);
                }),
                None => part.iter_mut().for_each(|entry| *entry = entry.saturating_add(first)),
            }
            Ok::<_, Infallible>(())
        };
        let Ok(_) =
            parallel::par_map(parallel::cut(&mut entries, sizes).enumerate(), work, renumber);
        let store = match coding {
            Some(coding) => Store::Dictionary(coding.dictionary),
            None => Store::Pool(Arc::new(pool), OnceLock::new()),
        };
        Self { entries, store, is_category: false }
    }

    /// The same cells, with a dictionary and no pool. It has every text of the pool.
    pub fn into_coded(self) -> Texts {
        let Some(pool) = self.uncoded_pool() else { return self };
        let Coding { codes, dictionary } = pool.code_all();
        let recoded = |entry| codes.get(entry as usize).copied().unwrap_or(Self::MISSING);
        Self::coded(parallel::map_cells(&self.entries, recoded), dictionary)
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn is_category(&self) -> bool {
        self.is_category
    }

    /// Whether it holds cells that were taken out of a category, and so have lost their order.
    pub fn has_stray_levels(&self) -> bool {
        let is_level = |text: Option<&Text>| text.is_some_and(Text::is_level);
        !self.is_category
            && matches!(self.store, Store::Dictionary(_))
            && (self.is_sparse() || self.dictionary().iter().any(Text::is_level))
            && self.iter().any(is_level)
    }

    /// Whether the dictionary is there. If not, all that needs one first makes it.
    pub fn has_dictionary(&self) -> bool {
        self.uncoded_pool().is_none()
    }

    fn uncoded_pool(&self) -> Option<&Arc<Pool>> {
        match &self.store {
            Store::Pool(pool, coding) if coding.get().is_none() => Some(pool),
            _ => None,
        }
    }

    /// `MISSING` where a cell is. Unlike codes, they need no dictionary, and may differ for equal cells.
    pub fn entries(&self) -> &[u32] {
        &self.entries
    }

    /// Other cells, whose entries `arrange` picks from those of these.
    pub fn rearranged(&self, arrange: impl FnOnce(&[u32]) -> Vec<u32>) -> Self {
        let Some(pool) = self.uncoded_pool() else { return self.with_codes(arrange(self.codes())) };
        let store = Store::Pool(pool.clone(), OnceLock::new());
        Self { entries: arrange(&self.entries), store, is_category: false }
    }

    /// Other cells over the same dictionary.
    pub fn with_codes(&self, codes: Vec<u32>) -> Self {
        Self { is_category: self.is_category, ..Self::coded(codes, self.coding().1.clone()) }
    }

    #[inline]
    pub fn codes(&self) -> &[u32] {
        self.coding().0
    }

    #[inline]
    pub fn dictionary(&self) -> &Names {
        self.coding().1
    }

    #[inline]
    fn coding(&self) -> (&[u32], &Arc<Names>) {
        match &self.store {
            Store::Dictionary(dictionary) => (&self.entries, dictionary),
            Store::Pool(pool, coding) => {
                let coding = coding.get_or_init(|| Box::new(pool.code(&self.entries)));
                (&coding.codes, &coding.dictionary)
            }
        }
    }

    /// A cell, as the dictionary has it.
    #[inline]
    pub fn get(&self, position: usize) -> Option<&Text> {
        let (codes, dictionary) = self.coding();
        dictionary.as_slice().get(codes[position] as usize)
    }

    /// A cell's characters, which need no dictionary.
    #[inline]
    pub fn str_at(&self, position: usize) -> Option<&str> {
        match &self.store {
            Store::Pool(pool, _) => pool.get(self.entries[position]),
            Store::Dictionary(_) => self.get(position).map(Text::as_str),
        }
    }

    /// A cell to keep. A long one is shared rather than copied, so that taking it often stays cheap.
    #[inline]
    pub fn text_at(&self, position: usize) -> Option<Text> {
        const LONG: usize = 1 << 12;
        match self.uncoded_pool().and_then(|pool| pool.get(self.entries[position])) {
            Some(text) if text.len() < LONG => Some(text.into()),
            _ if self.entries[position] == Self::MISSING => None,
            _ => self.get(position).cloned(),
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Option<&Text>> {
        let (codes, dictionary) = self.coding();
        codes.iter().map(|&code| dictionary.as_slice().get(code as usize))
    }

    pub fn push(&mut self, text: Option<Text>) {
        self.prepare_to_change();
        let code = self.code_for(text);
        self.entries.push(code);
    }

    pub fn set(&mut self, position: usize, text: Option<Text>) {
        self.prepare_to_change();
        self.entries[position] = self.code_for(text);
    }

    pub fn extend(&mut self, other: &Texts) {
        self.leave_pool();
        if Arc::ptr_eq(self.coding().1, other.coding().1) {
            return self.entries.extend_from_slice(other.codes());
        }
        self.prepare_to_change();
        let codes = other.map_distinct(Self::MISSING, |text| self.code_for(Some(text.clone())));
        self.entries.extend(codes);
    }

    pub fn truncate(&mut self, length: usize) {
        self.leave_pool();
        self.entries.truncate(length);
    }

    /// Gives a few cells of a long column a dictionary of their own. Holding on to the column's
    /// would keep all its texts alive, and make the next change to the column copy them.
    pub fn detach(&mut self) {
        self.shed_unused(64);
    }

    fn prepare_to_change(&mut self) {
        self.leave_pool();
        self.shed_unused(2);
    }

    #[inline]
    fn leave_pool(&mut self) {
        if let Store::Pool(..) = self.store {
            *self = self.with_codes(room::copy_of(self.codes()));
        }
    }

    /// Drops the unused texts, if the store is `factor` times longer than the cells.
    fn shed_unused(&mut self, factor: usize) {
        const TOLERATED: usize = 32;
        let stored = match &self.store {
            Store::Dictionary(dictionary) => dictionary.len(),
            Store::Pool(pool, _) => pool.len(),
        };
        if !self.is_category && stored > factor * self.len() + TOLERATED {
            *self = self.compacted();
        }
    }

    fn code_for(&mut self, text: Option<Text>) -> u32 {
        let Store::Dictionary(dictionary) = &mut self.store else {
            unreachable!("a change first leaves the pool")
        };
        let Some(text) = text else { return Self::MISSING };
        let known = dictionary.position(&text);
        known.unwrap_or_else(|| Arc::make_mut(dictionary).insert(text)) as u32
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
        self.dictionary().len() > self.len()
    }
}

/// Codes in order of appearance, and each code's first row.
fn number_distinct<'t>(
    rows: usize,
    text: impl Fn(usize) -> Option<&'t str> + Sync,
) -> (Vec<u32>, Vec<u32>) {
    let hashes = parallel::generate(rows, TEXT_COST, |row| hashing::hash(text(row)));
    let earliest = hashing::earliest(&hashes, |a, b| text(a) == text(b));
    number_in_turn(earliest, |row| text(row).is_none())
}

/// `number_distinct`, from each row's earliest equal.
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

impl FromIterator<Option<Text>> for Texts {
    fn from_iter<I: IntoIterator<Item = Option<Text>>>(cells: I) -> Self {
        let mut dictionary = Names::default();
        let code =
            |text: Option<Text>| text.map_or(Self::MISSING, |text| dictionary.insert(text) as u32);
        let codes = cells.into_iter().map(code).collect();
        Texts::coded(codes, Arc::new(dictionary))
    }
}
