//! Distinct texts in a fixed order: the columns of a table, the keys of a record, a dictionary.

use indexmap::{Equivalent, IndexSet};

use super::{Result, byte_size};
use crate::kernels::monitor::Monitor;
use crate::syntax::error;

/// An immutable text behind one thin pointer, cheap to copy.
pub type Text = arcstr::ArcStr;

const MAX_TEXT_BYTES: f64 = 1e9;

/// Asks before making a text. It is put together in one place and then copied to its own.
pub fn reserve_text(bytes: f64, monitor: &dyn Monitor) -> Result<()> {
    if bytes > MAX_TEXT_BYTES {
        let (size, limit) = (byte_size(bytes), byte_size(MAX_TEXT_BYTES));
        return Err(error!(
            "this text would take {size} of memory, and the limit for one is {limit}"
        )
        .hint("look for a text that grows without end, or keep its parts in a vector"));
    }
    Ok(monitor.reserve(2.0 * bytes)?)
}

#[derive(Clone, Debug, Default)]
pub struct Names(IndexSet<Text, foldhash::fast::RandomState>);

/// A name that is being looked for.
#[derive(Hash)]
struct Sought<'n>(&'n str);

impl Equivalent<Text> for Sought<'_> {
    /// Most names are so short that their two ends cover them, which spares a call of `memcmp`.
    #[inline(always)]
    fn equivalent(&self, known: &Text) -> bool {
        fn ends<const SIZE: usize>(bytes: &[u8]) -> [Option<&[u8; SIZE]>; 2] {
            [bytes.first_chunk(), bytes.last_chunk()]
        }
        let (a, b) = (self.0.as_bytes(), known.as_bytes());
        a.len() == b.len()
            && match a.len() {
                0..4 => a.iter().zip(b).all(|(a, b)| a == b),
                4..8 => ends::<4>(a) == ends(b),
                8..=16 => ends::<8>(a) == ends(b),
                _ => a == b,
            }
    }
}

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

    #[inline(always)]
    pub fn position(&self, name: &str) -> Option<usize> {
        // Comparing a few names is quicker than hashing one.
        if self.len() > 6 {
            self.0.get_index_of(&Sought(name))
        } else {
            self.iter().position(|known| Sought(name).equivalent(known))
        }
    }

    /// `position`, which is likely to be `guess`.
    #[inline(always)]
    pub fn position_after(&self, guess: usize, name: &str) -> Option<usize> {
        let is_right = self.0.get_index(guess).is_some_and(|known| Sought(name).equivalent(known));
        if is_right { Some(guess) } else { self.position(name) }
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
