//! The line breaks and commas at the two ends of a bracket that takes several lines.

use super::pieces::Piece;
use crate::syntax::Token;

struct Open {
    index: usize,
    /// A list, whose last item may have a comma; not a group, an index or a comprehension.
    is_list: bool,
    has_lines: bool,
}

pub fn tidied(pieces: Vec<Piece>) -> Vec<Piece> {
    let (mut done, mut brackets) = (Vec::<Piece>::with_capacity(pieces.len()), Vec::<Open>::new());
    for mut piece in pieces {
        if done.last().is_some_and(|last| belongs_after(last, &piece)) {
            piece.place.breaks = 0;
        }
        if let Some(open) = brackets.last_mut() {
            open.has_lines |= piece.starts_line();
            open.is_list &= !piece.starts_clause();
        }
        if let Some(open) =
            brackets.pop_if(|_| piece.token.is_closer()).filter(|open| open.has_lines)
        {
            close(&open, &mut done, &mut piece);
            brackets.last_mut().into_iter().for_each(|outer| outer.has_lines = true);
        }
        let is_list = match piece.token {
            Token::ParenOpen => {
                piece.follows_operand || done.last().is_some_and(|last| last.token == Token::Fn)
            }
            Token::BracketOpen => !piece.follows_operand,
            other => other == Token::BraceOpen,
        };
        brackets.extend(piece.token.closer().map(|_| Open {
            index: done.len(),
            is_list,
            has_lines: false,
        }));
        done.push(piece);
    }
    done
}

/// A block opens on the line of its head, and `else` follows a `}` that stands alone.
fn belongs_after(last: &Piece, piece: &Piece) -> bool {
    let is_parted = last.comment_after.is_some() || !piece.comments_above.is_empty();
    !is_parted
        && (piece.token == Token::BlockOpen || piece.token == Token::Else && last.starts_line())
}

/// The braces of a block stand apart from its statements. Another bracket that opens at the end of
/// a line closes at the start of one.
fn close<'s>(open: &Open, done: &mut Vec<Piece<'s>>, closer: &mut Piece<'s>) {
    let inside = &mut done[open.index + 1..];
    if closer.token == Token::BracketClose && inside.iter().all(is_of_matrix) {
        inside.iter_mut().for_each(|piece| piece.keeps_gap = true);
    }
    let first = inside.first_mut().unwrap_or(&mut *closer);
    let stands_apart = first.within == Token::BlockOpen || first.starts_line();
    if stands_apart {
        first.place.breaks = first.place.breaks.max(1);
        first.comments_above.first_mut().map_or(&mut first.place, |top| &mut top.place).breaks = 1;
    }
    closer.place.breaks = usize::from(stands_apart || closer.starts_line());
    if let Some(last) = inside.last_mut()
        && stands_apart
        && open.is_list
        && last.token != Token::Comma
    {
        let comment_after = last.comment_after.take();
        done.push(Piece { comment_after, ..Piece::new(Token::Comma, ",", closer.within) });
    }
}

fn is_of_matrix(piece: &Piece) -> bool {
    use Token::*;
    matches!(piece.token, Number | Minus | Comma | BracketOpen | BracketClose)
}
