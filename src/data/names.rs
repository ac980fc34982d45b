//! Distinct texts in a fixed order: the columns of a table, the keys of a record, a dictionary.

use indexmap::IndexSet;

/// An immutable text behind one thin pointer, cheap to copy.
pub type Text = arcstr::ArcStr;

#[derive(Clone, Debug, Default)]
pub struct Names(IndexSet<Text, foldhash::fast::RandomState>);

impl Names {
    pub fn with_capacity(capacity: usize) -> Self {
        Self(IndexSet::with_capacity_and_hasher(capacity, Default::default()))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn position(&self, name: &str) -> Option<usize> {
        if self.len() > 6 {
            return self.0.get_index_of(name);
        }
        // Comparing a few short names byte by byte is quicker than hashing one, or calling `memcmp`.
        self.iter().position(|known| known.len() == name.len() && known.bytes().eq(name.bytes()))
    }

    /// The name's position, which is the last if the name is new.
    pub fn insert(&mut self, name: Text) -> usize {
        self.0.insert_full(name).0
    }

    /// Like `insert`, but allocates only for a new name.
    pub fn intern(&mut self, name: &str) -> usize {
        self.0.get_index_of(name).unwrap_or_else(|| self.insert(name.into()))
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Text> + DoubleEndedIterator + Clone {
        self.0.iter()
    }

    pub fn to_vec(&self) -> Vec<Text> {
        self.iter().cloned().collect()
    }
}

impl std::ops::Index<usize> for Names {
    type Output = Text;

    fn index(&self, position: usize) -> &Text {
        &self.0[position]
    }
}

impl FromIterator<Text> for Names {
    fn from_iter<I: IntoIterator<Item = Text>>(names: I) -> Self {
        Self(names.into_iter().collect())
    }
}
