//! What each stretch of code is, for the prompt and for pages to colour. It reads the real lexer.

use super::{KEYWORDS, Source, Token, tokenize};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Comment,
    Constant,
    Text,
    Column,
    Call,
    Keyword,
}

/// All of `code`, in order. A stretch without a role is plain.
pub fn highlight(code: &str) -> Vec<(Option<Role>, &str)> {
    let source = Source::detached(code);
    let tokens = tokenize(&source);
    let (mut stretches, mut done) = (Vec::new(), 0);
    for (index, &(token, span)) in tokens.iter().enumerate() {
        let neighbour = |index: usize| tokens.get(index).map(|&(token, _)| token);
        let role = match token {
            Token::Comment => Role::Comment,
            Token::Number | Token::True | Token::False | Token::None | Token::Missing => {
                Role::Constant
            }
            Token::Text | Token::FormatOpen | Token::FormatText | Token::FormatClose => Role::Text,
            Token::Dollar => Role::Column,
            Token::Name if neighbour(index.wrapping_sub(1)) == Some(Token::Dollar) => Role::Column,
            Token::Name if neighbour(index + 1) == Some(Token::ParenOpen) => Role::Call,
            Token::Pipe | Token::Tilde | Token::Arrow => Role::Keyword,
            _ if KEYWORDS.contains(&source.slice(span)) => Role::Keyword,
            _ => continue,
        };
        let bytes = source.bytes(span);
        stretches.extend([(None, &code[done..bytes.start]), (Some(role), &code[bytes.clone()])]);
        done = bytes.end;
    }
    stretches.push((None, &code[done..]));
    stretches
}
