//! Colours for code at the prompt, from the real lexer.

use crate::syntax::{KEYWORDS, Source, Token, tokenize};

pub fn colored(code: &str) -> String {
    let source = Source::detached(code);
    let tokens = tokenize(&source);
    let (mut out, mut done) = (String::new(), 0);
    for (index, &(token, span)) in tokens.iter().enumerate() {
        let neighbour = |index: usize| tokens.get(index).map(|&(token, _)| token);
        let color = match token {
            Token::Comment => "2",
            Token::Number | Token::True | Token::False | Token::None | Token::Missing => "33",
            Token::Text | Token::FormatOpen | Token::FormatText | Token::FormatClose => "32",
            Token::Dollar => "36",
            Token::Name if neighbour(index.wrapping_sub(1)) == Some(Token::Dollar) => "36",
            Token::Name if neighbour(index + 1) == Some(Token::ParenOpen) => "34",
            Token::Pipe | Token::Tilde | Token::Arrow => "35",
            _ if KEYWORDS.contains(&source.slice(span)) => "35",
            _ => continue,
        };
        let bytes = source.bytes(span);
        out.extend([&code[done..bytes.start], "\x1b[", color, "m", source.slice(span), "\x1b[0m"]);
        done = bytes.end;
    }
    out + &code[done..]
}
