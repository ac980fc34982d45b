//! Cutting text into tokens. logos reads code; the text between an f-string's holes is read here.

use logos::Logos;

use super::{Source, Span, Token};

/// What the lexer is in the middle of, inside an f-string.
#[derive(Clone, Copy)]
enum Mode {
    /// Literal text up to this quote.
    Text(char),
    /// An expression, with this many brackets open.
    Hole(usize),
    /// The format spec after a hole's colon.
    Spec,
}

/// Every token, comments included. It never fails: what is not mls becomes `Token::Foreign`.
pub fn tokenize(source: &Source) -> Vec<(Token, Span)> {
    let mut lexer = Token::lexer(&source.text);
    let (mut tokens, mut modes) = (Vec::new(), Vec::new());
    loop {
        if let Some(&mode @ (Mode::Text(_) | Mode::Spec)) = modes.last() {
            let start = lexer.span().end;
            match next_piece(lexer.remainder(), mode) {
                Some((token, length)) => {
                    lexer.bump(length);
                    tokens.push((token, source.span(start..start + length)));
                    match token {
                        Token::HoleOpen => modes.push(Mode::Hole(0)),
                        Token::HoleClose | Token::FormatClose => drop(modes.pop()),
                        _ => {}
                    }
                }
                None => modes.clear(),
            }
            continue;
        }
        let Some(token) = lexer.next() else { return tokens };
        let mut token = token.unwrap_or(Token::Foreign);
        match (token, modes.last_mut()) {
            (Token::FormatOpen, _) => {
                modes.push(Mode::Text(if lexer.slice() == "f'" { '\'' } else { '"' }))
            }
            (Token::Newline, _) => modes.clear(),
            (Token::Colon, Some(mode @ Mode::Hole(0))) => *mode = Mode::Spec,
            // In a hole, `:=` is a colon and the first character of a spec.
            (Token::Foreign, Some(mode @ Mode::Hole(0))) if lexer.slice() == ":=" => {
                let colon = lexer.span().start;
                *mode = Mode::Spec;
                tokens.push((Token::Colon, source.span(colon..colon + 1)));
                tokens.push((Token::FormatText, source.span(colon + 1..colon + 2)));
                continue;
            }
            (Token::BraceClose, Some(Mode::Hole(0))) => {
                token = Token::HoleClose;
                modes.pop();
            }
            (_, Some(Mode::Hole(open))) if token.closer().is_some() => *open += 1,
            (_, Some(Mode::Hole(open))) if token.is_closer() => *open = open.saturating_sub(1),
            _ => {}
        }
        tokens.push((token, source.span(lexer.span())));
    }
}

/// The next token of an f-string's text or spec, with its length. `None` if the line ends first.
fn next_piece(rest: &str, mode: Mode) -> Option<(Token, usize)> {
    let quote = if let Mode::Text(quote) = mode { Some(quote) } else { None };
    let mut characters = rest.char_indices();
    while let Some((at, character)) = characters.next() {
        let after = &rest[at + character.len_utf8()..];
        let token = match character {
            '\n' => return None,
            '\\' if after.starts_with("u{") => {
                characters
                    .find(|&(_, next)| next == '}' || next == '\n')
                    .filter(|&(_, next)| next == '}')?;
                continue;
            }
            '\\' | '{' | '}'
                if character == '\\' || quote.is_some() && after.starts_with(character) =>
            {
                characters.next();
                continue;
            }
            '{' => Token::HoleOpen,
            '}' if quote.is_none() => Token::HoleClose,
            _ if Some(character) == quote => Token::FormatClose,
            _ => continue,
        };
        return Some(if at > 0 { (Token::FormatText, at) } else { (token, 1) });
    }
    None
}
