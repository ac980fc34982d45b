//! A text's characters by position. UTF-8 must be walked to find one, so long texts that are indexed
//! are remembered while a script holds them, and a loop over positions stays linear.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::HashMap;

use super::Text;
use super::tensor::Selector;

/// In bytes. A shorter text is walked again.
const LONG: usize = 128;
/// Every so many characters have their start noted.
const STRIDE: usize = 8;

thread_local!(static INDEXED: RefCell<Indexed> = RefCell::default());

#[derive(Default)]
struct Indexed {
    by_address: HashMap<usize, Rc<Characters>>,
    /// Indexed since the texts that nobody else holds were last let go.
    new_bytes: usize,
}

pub struct Characters {
    text: Text,
    count: usize,
    /// ASCII needs none.
    starts: Option<Vec<u32>>,
}

impl Characters {
    pub fn of(text: &Text) -> Rc<Characters> {
        Characters::recalled(text).unwrap_or_else(|| {
            let starts = || text.char_indices().step_by(STRIDE).map(|(at, _)| at as u32).collect();
            let (count, starts) = (text.chars().count(), (!text.is_ascii()).then(starts));
            let characters = Rc::new(Characters { text: text.clone(), count, starts });
            if text.len() >= LONG {
                INDEXED.with_borrow_mut(|indexed| indexed.add(characters.clone()));
            }
            characters
        })
    }

    /// Lets go of the texts that nobody else holds.
    pub fn forget_unused() {
        INDEXED.with_borrow_mut(Indexed::forget_unused);
    }

    /// The length of a text that need not be indexed.
    #[inline]
    pub fn count_in(text: &Text) -> usize {
        Characters::recalled(text).map_or_else(|| text.chars().count(), |known| known.count)
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn select(&self, selector: &Selector) -> Text {
        match *selector {
            Selector::At(position) => self.run(position, 1).into(),
            Selector::Stepped { first, step: 1, count } => self.run(first, count).into(),
            _ => self.take(&selector.positions()),
        }
    }

    pub fn take(&self, positions: &[u32]) -> Text {
        positions.iter().map(|&at| self.run(at as usize, 1)).collect::<String>().into()
    }

    fn run(&self, first: usize, count: usize) -> &str {
        let start = self.start_of(first);
        let end = if count == 1 {
            self.text.ceil_char_boundary(start + 1)
        } else {
            self.start_of(first + count)
        };
        &self.text[start..end]
    }

    /// The byte at which a character starts, or the length for the position past the last.
    fn start_of(&self, position: usize) -> usize {
        let Some(starts) = &self.starts else { return position };
        let noted = starts.get(position / STRIDE).map_or(self.text.len(), |&start| start as usize);
        (0..position % STRIDE).fold(noted, |start, _| self.text.ceil_char_boundary(start + 1))
    }

    #[inline]
    fn recalled(text: &Text) -> Option<Rc<Characters>> {
        if text.len() < LONG {
            return None;
        }
        INDEXED.with_borrow(|indexed| indexed.by_address.get(&text.as_ptr().addr()).cloned())
    }
}

impl Indexed {
    fn add(&mut self, characters: Rc<Characters>) {
        self.new_bytes += characters.text.len();
        // Going through them all then costs no more than the indexing did.
        if self.new_bytes >= 16 * self.by_address.len() {
            self.forget_unused();
        }
        self.by_address.insert(characters.text.as_ptr().addr(), characters);
    }

    fn forget_unused(&mut self) {
        self.by_address.retain(|_, known| known.text.is_shared());
        self.new_bytes = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_slice_has_the_characters_in_its_range() {
        for text in ["", "plain letters only", "é서울a😀bc말말말말x😀yz가", "여덟글자로된말씀"]
        {
            let (characters, all) = (Characters::of(&text.into()), Vec::from_iter(text.chars()));
            for first in 0..=all.len() {
                for count in 0..=all.len() - first {
                    let slice = characters.select(&Selector::Stepped { first, step: 1, count });
                    assert_eq!(slice, String::from_iter(&all[first..first + count]));
                }
            }
        }
    }
}
