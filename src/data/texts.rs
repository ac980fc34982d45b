//! Text cells, coded against a dictionary so that each distinct text is stored and worked on once.

use std::borrow::Cow;
use std::sync::Arc;

use super::{Names, Text};
use crate::kernels::interrupt;

#[derive(Clone, Debug, Default)]
pub struct Texts {
    codes: Vec<u32>,
    /// May hold texts that no cell uses, since a selection shares its source's dictionary.
    dictionary: Arc<Names>,
    /// A category sorts in its dictionary's order, other texts by code point.
    is_category: bool,
}

impl Texts {
    /// The code of a missing cell.
    pub const MISSING: u32 = u32::MAX;

    /// Each code is a position in the dictionary, or `MISSING`.
    pub fn coded(codes: Vec<u32>, dictionary: Arc<Names>) -> Self {
        Self { codes, dictionary, is_category: false }
    }

    pub fn category(codes: Vec<u32>, levels: Names) -> Self {
        Self { codes, dictionary: Arc::new(levels), is_category: true }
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
        let code = self.code_for(text);
        self.codes.push(code);
    }

    pub fn set(&mut self, position: usize, text: Option<Text>) {
        self.codes[position] = self.code_for(text);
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
        let codes = other.map_distinct(Self::MISSING, |text| self.code_for(Some(text.clone())));
        self.codes.extend(codes);
    }

    /// `convert` of every cell, called once for each distinct text where that saves work.
    pub fn map_distinct<T: Clone>(
        &self,
        missing: T,
        mut convert: impl FnMut(&Text) -> T,
    ) -> Vec<T> {
        if self.dictionary.len() > self.codes.len() {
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

    /// New texts, each made from the cell in its place.
    pub fn map_texts(&self, mut convert: impl FnMut(&Text) -> Text) -> Texts {
        let mut dictionary = Names::default();
        let codes =
            self.map_distinct(Self::MISSING, |text| dictionary.insert(convert(text)) as u32);
        Texts::coded(codes, Arc::new(dictionary))
    }

    /// The same cells, over a dictionary of only the texts in use, in order of appearance.
    pub fn compacted(&self) -> Texts {
        self.map_texts(Text::clone)
    }

    /// Each cell's place in the sort order, and a bound on those places. A missing cell gets the
    /// last place.
    pub fn ranks(&self) -> (Vec<u32>, usize) {
        let is_sparse = !self.is_category && self.dictionary.len() > self.codes.len();
        let texts = if is_sparse { Cow::Owned(self.compacted()) } else { Cow::Borrowed(self) };
        let count = texts.dictionary.len() as u32;
        if self.is_category {
            return (self.codes.iter().map(|&code| code.min(count)).collect(), count as usize + 1);
        }
        let dictionary = texts.dictionary.clone();
        // Comparing texts costs several times what comparing numbers does.
        let sorted =
            interrupt::abandonable(dictionary.len() > interrupt::LONG_SORT / 8, move || {
                let mut sorted: Vec<(&Text, usize)> = dictionary.iter().zip(0..).collect();
                sorted.sort_unstable();
                sorted.into_iter().map(|(_, code)| code).collect::<Vec<usize>>()
            });
        let mut rank_of = vec![count; count as usize + 1];
        for (rank, code) in (0..).zip(sorted) {
            rank_of[code] = rank;
        }
        (
            super::parallel::map(&texts.codes, |code| rank_of[code.min(count) as usize]),
            rank_of.len(),
        )
    }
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
