//! Distinct texts in a fixed order: the columns of a table, the keys of a record, a dictionary.

use std::sync::OnceLock;

use super::Text;
use crate::data::hashing::{Index, hash};

/// Comparing this many names is quicker than hashing one.
const FEW: usize = 6;

#[derive(Clone, Debug, Default)]
pub struct Names {
    texts: Vec<Text>,
    /// Made by the first search among more than `FEW`. Most dictionaries are never searched.
    index: OnceLock<Index>,
}

impl Names {
    pub fn with_capacity(capacity: usize) -> Self {
        Self::of_distinct(Vec::with_capacity(capacity))
    }

    /// The texts must all differ.
    pub fn of_distinct(texts: Vec<Text>) -> Self {
        Self { texts, index: OnceLock::new() }
    }

    pub fn len(&self) -> usize {
        self.texts.len()
    }

    pub fn is_empty(&self) -> bool {
        self.texts.is_empty()
    }

    #[inline(always)]
    pub fn position(&self, name: &str) -> Option<usize> {
        if self.len() > FEW {
            self.searchable().find(hash(name), |at| are_same(name, &self.texts[at]))
        } else {
            self.iter().position(|known| are_same(name, known))
        }
    }

    /// `position`, which is likely to be `guess`.
    #[inline(always)]
    pub fn position_after(&self, guess: usize, name: &str) -> Option<usize> {
        let is_right = self.texts.get(guess).is_some_and(|known| are_same(name, known));
        if is_right { Some(guess) } else { self.position(name) }
    }

    /// The name's position, which is the last if the name is new.
    pub fn insert(&mut self, name: Text) -> usize {
        let position = self.claim(&name);
        if position == self.len() {
            self.texts.push(name);
        }
        position
    }

    /// Like `insert`, but allocates only for a new name.
    pub fn intern(&mut self, name: &str) -> usize {
        let position = self.claim(name);
        if position == self.len() {
            self.texts.push(name.into());
        }
        position
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Text> + DoubleEndedIterator + Clone {
        self.texts.iter()
    }

    pub fn as_slice(&self) -> &[Text] {
        &self.texts
    }

    pub fn to_vec(&self) -> Vec<Text> {
        self.texts.clone()
    }

    /// The name's position, or the one past the end, where the caller must then put it.
    #[inline]
    fn claim(&mut self, name: &str) -> usize {
        let end = self.len();
        if end > FEW {
            self.searchable();
        }
        match self.index.get_mut() {
            Some(index) => index.find_or_add(hash(name), end, |at| are_same(name, &self.texts[at])),
            None => self.position(name).unwrap_or(end),
        }
    }

    #[inline(always)]
    fn searchable(&self) -> &Index {
        self.index.get_or_init(|| {
            let mut index = Index::with_room(self.texts.capacity());
            for (position, text) in self.iter().enumerate() {
                index.find_or_add(hash(text.as_str()), position, |_| false);
            }
            index
        })
    }
}

/// Most names are so short that their two ends cover them, which spares a call of `memcmp`.
#[inline(always)]
fn are_same(a: &str, b: &str) -> bool {
    fn ends<const SIZE: usize>(bytes: &[u8]) -> [Option<&[u8; SIZE]>; 2] {
        [bytes.first_chunk(), bytes.last_chunk()]
    }
    let (a, b) = (a.as_bytes(), b.as_bytes());
    a.len() == b.len()
        && match a.len() {
            0..4 => a.iter().zip(b).all(|(a, b)| a == b),
            4..8 => ends::<4>(a) == ends(b),
            8..=16 => ends::<8>(a) == ends(b),
            _ => a == b,
        }
}

impl std::ops::Index<usize> for Names {
    type Output = Text;

    fn index(&self, position: usize) -> &Text {
        &self.texts[position]
    }
}

impl FromIterator<Text> for Names {
    fn from_iter<I: IntoIterator<Item = Text>>(texts: I) -> Self {
        let texts = texts.into_iter();
        let mut names = Names::with_capacity(texts.size_hint().0);
        for text in texts {
            names.insert(text);
        }
        names
    }
}
