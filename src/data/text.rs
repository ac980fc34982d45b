//! The string type of the language: shared, behind one thin pointer, and able to grow in place.

use std::borrow::{Borrow, Cow};
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;

use triomphe::{Arc, ThinArc};

use super::{Result, byte_size};
use crate::kernels::exec::interrupt;
use crate::kernels::exec::monitor::Monitor;
use crate::syntax::error;

const MAX_BYTES: f64 = 1e9;
const LONG: usize = 1 << 10;
/// In the header, beside the length: the text is a level of a category.
const LEVEL: usize = 1 << (usize::BITS - 1);

/// One allocation, whose header says how many of its bytes are in use. Those are UTF-8.
#[derive(Clone)]
pub struct Text(ThinArc<usize, u8>);

/// Asks before making a text. It is put together in one place and then copied to its own.
pub fn reserve_text(bytes: f64, monitor: &dyn Monitor) -> Result<()> {
    if bytes > MAX_BYTES {
        let (size, limit) = (byte_size(bytes), byte_size(MAX_BYTES));
        return Err(error!(
            "this text would take {size} of memory, and the limit for one is {limit}"
        )
        .hint("look for a text that grows without end, or keep its parts in a vector"));
    }
    Ok(monitor.reserve(2.0 * bytes)?)
}

impl Text {
    pub fn new() -> Text {
        "".into()
    }

    #[inline(always)]
    #[allow(unsafe_code)]
    pub fn as_str(&self) -> &str {
        let bytes = &self.0.slice[..self.0.header.header & !LEVEL];
        // SAFETY: only whole `str`s are ever written here. Checking again would make every use of a
        // text as slow as a copy of it.
        unsafe { std::str::from_utf8_unchecked(bytes) }
    }

    /// Whether the two are one allocation.
    pub fn ptr_eq(&self, other: &Text) -> bool {
        self.0.as_ptr() == other.0.as_ptr()
    }

    pub fn is_shared(&self) -> bool {
        ThinArc::strong_count(&self.0) > 1
    }

    /// Whether it was taken from a category, whose order it no longer knows.
    pub fn is_level(&self) -> bool {
        self.0.header.header & LEVEL != 0
    }

    pub fn to_level(&self) -> Text {
        Text(ThinArc::from_header_and_slice(self.len() | LEVEL, self.as_bytes()))
    }

    pub fn to_plain(&self) -> Text {
        if self.is_level() { self.as_str().into() } else { self.clone() }
    }

    /// Appends in place, unless the text is shared or full. One that outgrows its room is likely to
    /// grow again, so it moves to where it has half as much to spare.
    pub fn append(&mut self, pieces: &[&str], monitor: &dyn Monitor) -> Result<()> {
        let end = self.len() + pieces.iter().map(|piece| piece.len()).sum::<usize>();
        if self.is_shared() || end > self.0.slice.len() {
            reserve_text(end as f64, monitor)?;
            let room = if self.is_shared() { end } else { end + end / 2 };
            let mut moved = ThinArc::from_header_and_iter(0, std::iter::repeat_n(0, room));
            write(&mut moved, self);
            self.0 = moved;
        }
        pieces.iter().for_each(|piece| write(&mut self.0, piece));
        Ok(())
    }
}

/// Puts `text` after what is in use. Nobody else holds the buffer.
fn write(buffer: &mut ThinArc<usize, u8>, text: &str) {
    let start = buffer.header.header & !LEVEL;
    buffer.with_arc_mut(|buffer| {
        let buffer = Arc::get_mut(buffer).expect("the buffer is not shared");
        buffer.slice_mut()[start..][..text.len()].copy_from_slice(text.as_bytes());
        *buffer.header_mut() = start + text.len();
    });
}

/// Whatever makes many long texts can thereby be stopped, by Ctrl-C or by the memory limit.
#[inline(always)]
fn checkpoint_if_long(text: &str) {
    if text.len() > LONG {
        interrupt::checkpoint();
    }
}

impl From<&str> for Text {
    #[inline]
    fn from(text: &str) -> Text {
        checkpoint_if_long(text);
        Text(ThinArc::from_header_and_slice(text.len(), text.as_bytes()))
    }
}

impl From<&Text> for Text {
    fn from(text: &Text) -> Text {
        text.clone()
    }
}

macro_rules! like_str {
    ($($type:ty),*) => {$(
        impl From<$type> for Text {
            #[inline]
            fn from(text: $type) -> Text {
                Text::from(&text[..])
            }
        }
    )*};
}
like_str!(String, &String, Cow<'_, str>, &mut str);

macro_rules! equal_to {
    ($($type:ty),*) => {$(
        impl PartialEq<$type> for Text {
            #[inline]
            fn eq(&self, other: &$type) -> bool {
                self[..] == other[..]
            }
        }
    )*};
}
equal_to!(Text, str, &str, String);

impl PartialEq<Text> for &str {
    fn eq(&self, other: &Text) -> bool {
        other == self
    }
}

impl Eq for Text {}

impl Ord for Text {
    #[inline]
    fn cmp(&self, other: &Text) -> Ordering {
        self.as_str().cmp(other)
    }
}

impl PartialOrd for Text {
    fn partial_cmp(&self, other: &Text) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Text {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

impl Default for Text {
    fn default() -> Text {
        Text::new()
    }
}

impl Deref for Text {
    type Target = str;

    #[inline(always)]
    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl AsRef<str> for Text {
    #[inline]
    fn as_ref(&self) -> &str {
        self
    }
}

impl Borrow<str> for Text {
    fn borrow(&self) -> &str {
        self
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self.as_str(), f)
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::exec::monitor::Unwatched;

    #[test]
    fn appending_leaves_other_holders_alone() {
        let mut text = Text::from("서");
        text.append(&["울"], &Unwatched).unwrap();
        let (kept, address) = (text.clone(), text.as_ptr());
        text.append(&["시"], &Unwatched).unwrap();
        text.append(&["청", "앞"], &Unwatched).unwrap();
        assert_eq!((&*kept, &*text), ("서울", "서울시청앞"));
        assert_ne!(text.as_ptr(), address);
        let address = text.as_ptr();
        text.append(&["역"], &Unwatched).unwrap();
        assert_eq!((&*text, text.as_ptr()), ("서울시청앞역", address));
    }
}
