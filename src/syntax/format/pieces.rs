//! The tokens to be written, each with its comments and with how its author placed it.

use unicode_width::UnicodeWidthStr;

use crate::syntax::{Source, Span, Token, tokenize};

/// A token, or a whole f-string, which counts as a `Text` and stays as it is.
pub struct Piece<'s> {
    pub token: Token,
    pub text: &'s str,
    pub place: Place,
    /// The opener of the innermost bracket; for a closer, its own.
    pub within: Token,
    pub starts_statement: bool,
    /// Tells `a - b` from `-b`, a call from a group, and a field's dot from a formula's.
    pub follows_operand: bool,
    /// Whether the spaces before it line up a column of numbers.
    pub keeps_gap: bool,
    pub comments_above: Vec<Comment<'s>>,
    pub comment_after: Option<Comment<'s>>,
}

#[derive(Clone, Copy)]
pub struct Comment<'s> {
    pub text: &'s str,
    pub place: Place,
}

/// Counted in screen columns, where Hangul takes two.
#[derive(Clone, Copy, Default)]
pub struct Place {
    /// The line ends before it.
    pub breaks: usize,
    pub column: usize,
    /// The spaces before it.
    pub gap: usize,
}

impl<'s> Piece<'s> {
    pub fn new(token: Token, text: &'s str, within: Token) -> Piece<'s> {
        Piece {
            token,
            text,
            place: Place::default(),
            within,
            starts_statement: false,
            follows_operand: false,
            keeps_gap: false,
            comments_above: Vec::new(),
            comment_after: None,
        }
    }

    pub fn starts_line(&self) -> bool {
        self.place.breaks > 0
    }

    /// The `for` or `if` of a comprehension.
    pub fn starts_clause(&self) -> bool {
        matches!(self.token, Token::For | Token::If) && self.follows_operand
    }

    fn ends_operand(&self) -> bool {
        self.token.ends_operand() || self.token == Token::Dot && !self.follows_operand
    }
}

/// The pieces, and the comments below the last. `layout` holds the tokens that the grammar reads.
pub fn read<'s>(
    source: &'s Source,
    layout: &[(Token, Span)],
) -> (Vec<Piece<'s>>, Vec<Comment<'s>>) {
    let (mut pieces, mut comments, mut open) = (Vec::<Piece>::new(), Vec::new(), Vec::new());
    let raw = with_whole_texts(tokenize(source));
    let (mut place, mut done) = (Place { breaks: 1, ..Place::default() }, 0);
    for (index, &(token, span)) in raw.iter().enumerate() {
        let (text, bytes) = (source.slice(span), source.bytes(span));
        place.gap = source.text[done..bytes.start].width();
        place.column += place.gap;
        done = bytes.end;
        let (before, rest) =
            layout.split_at(layout.partition_point(|laid| laid.1.start < span.start));
        let starts_statement = before.last().is_none_or(|&(last, _)| is_boundary(last));
        let is_needless = match token {
            Token::Newline => {
                place = Place { breaks: place.breaks + 1, ..Place::default() };
                continue;
            }
            Token::Semicolon => starts_statement || ends_line(rest),
            Token::Comma => raw.get(index + 1).is_some_and(|(next, _)| next.is_closer()),
            _ => false,
        };
        if token == Token::Comment {
            let comment = Comment { text: trimmed(text), place };
            match pieces.last_mut().filter(|_| place.breaks == 0) {
                Some(piece) => piece.comment_after = Some(comment),
                None => comments.push(comment),
            }
        } else if !is_needless {
            let token = if token == Token::Text { token } else { rest[0].0 };
            pieces.push(Piece {
                place,
                starts_statement,
                follows_operand: !starts_statement
                    && pieces.last().is_some_and(Piece::ends_operand),
                comments_above: std::mem::take(&mut comments),
                ..Piece::new(token, text, open.last().copied().unwrap_or(Token::BlockOpen))
            });
            open.truncate(open.len() - usize::from(token.is_closer()));
            open.extend(token.closer().map(|_| token));
        }
        place.breaks *= usize::from(is_needless);
        place.column += text.width();
    }
    (pieces, comments)
}

fn is_boundary(token: Token) -> bool {
    matches!(token, Token::Newline | Token::Semicolon | Token::BlockOpen)
}

/// Whether no statement follows these semicolons on their line.
fn ends_line(rest: &[(Token, Span)]) -> bool {
    let next = rest.iter().find(|&&(token, _)| token != Token::Semicolon);
    matches!(next, None | Some((Token::Newline | Token::BraceClose, _)))
}

/// In Markdown, two spaces after a line of prose break the line.
fn trimmed(comment: &str) -> &str {
    let line = comment.trim_end_matches('\r');
    let has_break = line.starts_with("#'") && line.ends_with("  ") && line.trim_end() != "#'";
    if has_break { line } else { line.trim_end() }
}

fn with_whole_texts(tokens: Vec<(Token, Span)>) -> Vec<(Token, Span)> {
    let (mut whole, mut depth) = (Vec::<(Token, Span)>::new(), 0);
    for (token, span) in tokens {
        match whole.last_mut() {
            Some((_, text)) if depth > 0 => *text = text.to(span),
            _ => whole.push((if token == Token::FormatOpen { Token::Text } else { token }, span)),
        }
        depth += i32::from(token == Token::FormatOpen) - i32::from(token == Token::FormatClose);
    }
    whole
}
