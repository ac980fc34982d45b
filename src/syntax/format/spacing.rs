//! The spaces between two pieces on one line.

use super::pieces::Piece;
use crate::syntax::Token;

/// How many spaces part `piece` from the last of those `before` it.
pub fn spaces(before: &[Piece], piece: &Piece) -> usize {
    let [earlier @ .., last] = before else { return 0 };
    let usual = usize::from(!clings_to_next(earlier, last) && !clings_to_last(last, piece));
    let is_padding = piece.keeps_gap
        && matches!(last.token, Token::Comma | Token::BracketOpen)
        && matches!(piece.token, Token::Number | Token::Minus);
    if is_padding { usual.max(piece.place.gap) } else { usual }
}

fn clings_to_next(before: &[Piece], piece: &Piece) -> bool {
    use Token::*;
    match piece.token {
        ParenOpen | BracketOpen | BraceOpen | Dollar | Ellipsis | Caret => true,
        Minus => !piece.follows_operand,
        Dot => piece.follows_operand,
        // A slice's or a formula's colon clings, and a key's does not.
        Colon => !matches!(
            before,
            [
                ..,
                Piece { token: BraceOpen | Comma, .. },
                Piece { token: Name | Text, within: BraceOpen, .. }
            ]
        ),
        _ => false,
    }
}

fn clings_to_last(last: &Piece, piece: &Piece) -> bool {
    use Token::*;
    match piece.token {
        BraceClose if piece.within == BlockOpen => last.token == BlockOpen,
        ParenClose | BracketClose | BraceClose | Comma | Semicolon | Caret => true,
        ParenOpen => piece.follows_operand || last.token == Fn,
        BracketOpen => piece.follows_operand,
        // `1.x` would read as the number `1.` and a name.
        Dot => piece.follows_operand && last.token != Number,
        Colon => last.token != Comma,
        _ => false,
    }
}
