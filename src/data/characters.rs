//! A text's characters by position. UTF-8 must be walked to find one, so the last few long texts
//! are remembered, and a loop over positions stays linear.

use std::cell::RefCell;
use std::rc::Rc;

use super::Text;

const REMEMBERED: usize = 4;
/// In bytes. A shorter text is walked again rather than displace a long one.
const LONG: usize = 128;

thread_local! {
    /// The latest is last.
    static RECENT: RefCell<Vec<Rc<Characters>>> = const { RefCell::new(Vec::new()) };
}

pub struct Characters {
    text: Text,
    /// Where each character starts, and the last ends. ASCII needs none.
    bounds: Option<Vec<usize>>,
}

impl Characters {
    pub fn of(text: &Text) -> Rc<Characters> {
        Characters::recalled(text).unwrap_or_else(|| {
            let bounds = || text.char_indices().map(|(at, _)| at).chain([text.len()]).collect();
            let bounds = (!text.is_ascii()).then(bounds);
            let characters = Rc::new(Characters { text: text.clone(), bounds });
            if text.len() >= LONG {
                RECENT.with_borrow_mut(|recent| {
                    recent.drain(..recent.len().saturating_sub(REMEMBERED - 1));
                    recent.push(characters.clone());
                });
            }
            characters
        })
    }

    /// The length of a text that need not be indexed.
    #[inline]
    pub fn count_in(text: &Text) -> usize {
        Characters::recalled(text).map_or_else(|| text.chars().count(), |known| known.count())
    }

    pub fn count(&self) -> usize {
        self.bounds.as_ref().map_or(self.text.len(), |bounds| bounds.len() - 1)
    }

    pub fn take(&self, positions: &[u32]) -> Text {
        match positions {
            [only] => self.get(*only as usize).into(),
            _ => positions.iter().map(|&at| self.get(at as usize)).collect::<String>().into(),
        }
    }

    fn get(&self, position: usize) -> &str {
        match &self.bounds {
            Some(bounds) => &self.text[bounds[position]..bounds[position + 1]],
            None => &self.text[position..=position],
        }
    }

    #[inline]
    fn recalled(text: &Text) -> Option<Rc<Characters>> {
        if text.len() < LONG {
            return None;
        }
        RECENT.with_borrow_mut(|recent| {
            let place = recent.iter().position(|known| Text::ptr_eq(&known.text, text))?;
            recent[place..].rotate_left(1);
            recent.last().cloned()
        })
    }
}
