//! Keeping what can be kept of a script that has syntax errors.

use super::{Diagnostic, Source, Span, parse};

/// How many lines a statement may span whose body is not indented.
const MOST_JOINED: usize = 40;

/// The text with each top-level statement that does not parse blanked out, and their errors. Every
/// other byte keeps its place.
pub fn without_syntax_errors(source: &Source) -> (String, Vec<Diagnostic>) {
    if parse(source).is_ok() {
        return (source.text.clone(), Vec::new());
    }
    let (text, starts) = (&source.text, statement_starts(&source.text));
    let (mut sound, mut mistakes, mut at) = (String::new(), Vec::new(), 0);
    while at + 1 < starts.len() {
        let up_to = |end: usize| &text[starts[at]..starts[end]];
        let parses = |&end: &usize| parse(&Source::detached(up_to(end))).is_ok();
        if let Some(end) = (at + 1..starts.len()).take(MOST_JOINED).find(parses) {
            sound.push_str(up_to(end));
            at = end;
            continue;
        }
        let offset = source.span(starts[at]..starts[at]).start;
        let errors = parse(&Source::detached(up_to(at + 1))).err().into_iter().flatten();
        mistakes.extend(errors.take(1).map(|mut error| {
            error.span =
                error.span.map(|span| Span { start: span.start + offset, end: span.end + offset });
            error
        }));
        sound.extend(up_to(at + 1).bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
        at += 1;
    }
    (sound, mistakes)
}

/// Where the lines start that look like the first of a top-level statement, and where the text ends.
fn statement_starts(text: &str) -> Vec<usize> {
    let (mut starts, mut offset) = (vec![0], 0);
    for line in text.split_inclusive('\n') {
        let goes_on = line.starts_with([' ', '\t', '\r', '\n', '#', ')', ']', '}', '|'])
            || line.starts_with("else ");
        starts.extend((offset > 0 && !goes_on).then_some(offset));
        offset += line.len();
    }
    starts.push(text.len());
    starts
}
