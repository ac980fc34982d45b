//! Help with code that is being typed, for the prompt, notebooks and editors alike. It reads the
//! text, the session's variables and the library's declarations, and runs none of the user's code.

mod complete;
mod context;
mod meaning;
mod usage;

pub use self::complete::{Offer, OfferKind};
pub use self::context::{OpenCall, Word, WordKind};
pub use self::usage::{Parameter, Usage};

use self::context::Context;
use crate::syntax::{Outline, Source};

/// A position in a text, which need not parse.
pub struct Cursor {
    source: Source,
    offset: usize,
    outline: Outline,
    context: Context,
}

impl Cursor {
    /// `path` is empty for a text that is no file. `offset` counts bytes.
    pub fn new(path: &str, text: &str, offset: usize) -> Cursor {
        let (source, offset) = (Source::named(path, text), text.floor_char_boundary(offset));
        let (outline, context) = (Outline::of(&source), Context::after(&text[..offset]));
        Cursor { source, offset, outline, context }
    }
}
