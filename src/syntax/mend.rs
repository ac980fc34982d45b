//! Balancing the brackets of half-typed code, so that an editor can still read the rest of it.

use super::layout::opens_quote;
use super::{Source, Span, Token, tokenize};

/// The tokens without closers that close nothing, and with each open bracket closed where the
/// indentation says that it ends.
pub fn mended_tokens(source: &Source) -> Vec<(Token, Span)> {
    let mut mender = Mender::default();
    let mut tokens = tokenize(source).into_iter().filter(|&(token, _)| token != Token::Comment);
    let (mut indent, mut line_end) = (0, None);
    while let Some((token, span)) = tokens.next() {
        if token == Token::Newline {
            line_end = Some(span);
            continue;
        }
        if let Some(line_end) = line_end.take() {
            indent = source.indent(span);
            mender.end_line(line_end, indent + usize::from(token.is_closer()));
        }
        if opens_quote(source, token, span) {
            // Any value can stand in for the text.
            mender.tokens.push((Token::None, span));
            line_end = tokens.find(|&(token, _)| token == Token::Newline).map(|(_, span)| span);
        } else if token.is_closer() {
            mender.close(token, span);
        } else {
            mender.open.extend(token.closer().map(|closer| (closer, indent)));
            mender.tokens.push((token, span));
        }
    }
    mender.close_from(0, source.span(0..source.text.len()).end);
    mender.tokens
}

#[derive(Default)]
struct Mender {
    tokens: Vec<(Token, Span)>,
    /// The closers that are due, each with the indentation of its opener's line.
    open: Vec<(Token, usize)>,
}

impl Mender {
    /// An f-string ends with its line, and a bracket before a line that is not indented under it.
    fn end_line(&mut self, line_end: Span, next_indent: usize) {
        let has_ended = |&(closer, indent): &(Token, usize)| {
            closer == Token::FormatClose || indent >= next_indent
        };
        if let Some(depth) = self.open.iter().position(has_ended) {
            self.close_from(depth, line_end.start);
        }
        self.tokens.push((Token::Newline, line_end));
    }

    fn close(&mut self, closer: Token, span: Span) {
        if let Some(depth) = self.open.iter().rposition(|&(due, _)| due == closer) {
            self.close_from(depth + 1, span.start);
            self.open.pop();
            self.tokens.push((closer, span));
        }
    }

    fn close_from(&mut self, depth: usize, at: u32) {
        let closers = self.open.drain(depth..).rev();
        self.tokens.extend(closers.map(|(closer, _)| (closer, Span { start: at, end: at })));
    }
}
