//! Text to tree: tokens, layout, grammar and diagnostics. Nothing here knows a value or a library
//! function.

pub mod ast;
mod diagnostic;
mod foreign;
mod format;
mod habits;
mod highlight;
mod layout;
mod lexer;
mod literal;
mod mend;
mod operator;
mod outline;
mod parser;
mod render;
mod salvage;
mod source;
mod token;
mod walk;

pub(crate) use diagnostic::error;
pub use diagnostic::{Caller, Diagnostic, list, list_names, plural, printable, spell_controls};
pub use foreign::hint_for_name;
pub use format::format;
pub use habits::DOTTED_COLUMN;
pub use highlight::{Role, highlight};
pub use layout::{is_incomplete, opens_quote};
pub use lexer::tokenize;
pub use literal::{composed, name as read_name, spell_name};
pub use operator::{Arithmetic, Comparison, Logic, Operator};
pub use outline::{Binding, Definition, Outline};
pub use parser::{parse, parse_with_excerpts};
pub use render::render;
pub use salvage::without_syntax_errors;
pub use source::{Author, Excerpt, MAX_PROGRAM_BYTES, Source, Sources, Span, decode_program};
pub use token::{KEYWORDS, Token};
pub use walk::Node;
