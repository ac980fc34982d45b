//! Setting the pieces in lines, each indented by what it is part of.

use super::lines::Line;
use super::pieces::{Comment, Piece};
use super::spacing::spaces;
use crate::syntax::Token;

const STEP: usize = 2;

/// An open bracket, or the file itself. Its numbers are indentations.
#[derive(Default)]
struct Nesting {
    /// That of its closer, and that of its items or statements.
    outer: usize,
    inner: usize,
    /// That of the line on which the latest item began, and that item's first token.
    item: usize,
    leader: Option<Token>,
    /// That of an `if`, `for` or the like whose block has not opened yet.
    head: Option<usize>,
    is_group: bool,
    hanging: Option<Hanging>,
}

/// A first item on its opener's line, under which later lines may be aligned.
struct Hanging {
    old_column: usize,
    column: usize,
    /// The rows of a matrix are always aligned; other lines if their author did so.
    is_row: bool,
}

pub fn lines<'s>(pieces: &[Piece<'s>], last_comments: &[Comment<'s>]) -> Vec<Line<'s>> {
    let (mut lines, mut nesting, mut outer) = (Vec::new(), Nesting::default(), Vec::new());
    // What a bracket that opens here would be indented from.
    let mut anchor = 0;
    for (index, piece) in pieces.iter().enumerate() {
        let before = &pieces[..index];
        let last = before.last().map(|last| last.token);
        let is_first = last.is_some_and(|last| last.closer().is_some());
        let starts_item = piece.starts_statement
            || piece.starts_clause()
            || is_first
            || last == Some(Token::Comma);
        if piece.starts_line() {
            anchor = nesting.indent(piece, starts_item);
            let indent = if piece.token.is_closer() { nesting.inner } else { anchor };
            piece
                .comments_above
                .iter()
                .for_each(|&comment| Line::add_comment(&mut lines, comment, indent));
            lines.push(Line::new(anchor, piece.place));
        }
        let line = lines.last_mut().expect("the first piece starts a line");
        let column = line.push(if piece.starts_line() { 0 } else { spaces(before, piece) }, piece);
        if is_first && !piece.starts_line() {
            let is_row = piece.token == Token::BracketOpen && piece.within == Token::BracketOpen;
            nesting.hanging = Some(Hanging { old_column: piece.place.column, column, is_row });
        }
        if starts_item {
            (nesting.item, nesting.leader, nesting.head) = (anchor, Some(piece.token), None);
        }
        match piece.token {
            Token::If | Token::Else | Token::For | Token::While | Token::Fn => {
                nesting.head = Some(anchor)
            }
            Token::Arrow => nesting.head = None,
            token if token.closer().is_some() => {
                let from = nesting.head.take_if(|_| token == Token::BlockOpen).unwrap_or(anchor);
                let is_group =
                    token == Token::ParenOpen && !piece.follows_operand && last != Some(Token::Fn);
                let inner =
                    Nesting { outer: from, inner: from + STEP, is_group, ..Nesting::default() };
                outer.push(std::mem::replace(&mut nesting, inner));
            }
            token if token.is_closer() => {
                anchor = nesting.outer;
                nesting = outer.pop().expect("the brackets are balanced");
            }
            _ => {}
        }
    }
    last_comments.iter().for_each(|&comment| Line::add_comment(&mut lines, comment, 0));
    lines
}

impl Nesting {
    fn indent(&self, piece: &Piece, starts_item: bool) -> usize {
        match (&self.hanging, self.head) {
            _ if piece.token.is_closer() => self.outer,
            (Some(hanging), _)
                if hanging.old_column == piece.place.column || hanging.is_row && starts_item =>
            {
                hanging.column
            }
            _ if starts_item || self.is_group || piece.token == Token::Comma => self.inner,
            _ if piece.token == Token::Else && self.leader == Some(Token::If) => self.item,
            // Twice as far, so that the rest of a condition does not look like its block.
            (_, Some(head)) if piece.within == Token::BlockOpen => head + 2 * STEP,
            _ => self.item + STEP,
        }
    }
}
