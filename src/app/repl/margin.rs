//! The prompt of continuation lines. The line editor has none, so Enter starts such a line with blanks
//! as wide as a prompt, and those are drawn as one. The lines thus stay one input, to edit and recall.

use rustyline::{Cmd, ConditionalEventHandler, Event, EventContext, RepeatCount};

use crate::syntax::is_incomplete;

/// No-break spaces, which are blank to the lexer and which nobody indents with.
const BLANKS: &str = "\n\u{A0}\u{A0}\u{A0}\u{A0}\u{A0}";
const PROMPT: &str = "\n...> ";

/// What Enter does while the input is incomplete.
pub struct Continuation;

impl ConditionalEventHandler for Continuation {
    fn handle(&self, _: &Event, _: RepeatCount, _: bool, context: &EventContext) -> Option<Cmd> {
        is_incomplete(context.line()).then(|| Cmd::Insert(1, BLANKS.to_owned()))
    }
}

pub fn drawn(input: &str) -> String {
    input.replace(BLANKS, PROMPT)
}

pub fn removed(input: &str) -> String {
    input.replace(BLANKS, "\n")
}
