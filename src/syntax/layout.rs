//! From raw tokens to what the grammar reads: which line ends end a statement, which braces open a
//! block, and where a keyword is only a name. Brackets come out balanced and nesting bounded.

use super::{Diagnostic, KEYWORDS, Source, Span, Token, error, tokenize};

/// Brackets inside brackets.
const MAX_NESTING: usize = 200;
/// Tokens along one path of the tree. Every later pass recurses along such a path.
const MAX_HEIGHT: usize = 4000;

pub struct Layout {
    pub tokens: Vec<(Token, Span)>,
    pub mistakes: Vec<Diagnostic>,
}

/// An open bracket, or the file itself.
struct Bracket {
    opener: Token,
    span: Span,
    /// The first token of the statement that is being read.
    statement: Option<Span>,
    /// Tokens in the current statement or comma-separated item, and its tallest bracket so far.
    item: (usize, usize),
    height: usize,
}

impl Bracket {
    fn new(opener: Token, span: Span) -> Bracket {
        Bracket { opener, span, statement: None, item: (0, 0), height: 0 }
    }
}

/// Whether a prompt should wait for more lines.
pub fn is_incomplete(text: &str) -> bool {
    let mut tokens = tokenize(&Source::detached(text));
    let ends_with_prose =
        text.lines().last().is_some_and(|line| line.trim_start().starts_with("#'"));
    tokens.retain(|(token, _)| !matches!(token, Token::Comment | Token::Newline));
    let mut open = Vec::new();
    for (token, _) in &tokens {
        if token.is_closer() && open.pop() != Some(*token) {
            return false;
        }
        open.extend(token.closer());
    }
    // No further line can close an f-string.
    !open.contains(&Token::FormatClose)
        && (!open.is_empty()
            || ends_with_prose
            || tokens.last().is_some_and(|(token, _)| token.continues_line()))
}

/// The error is a mistake after which no reading of the rest is reliable.
pub fn lay_out(source: &Source, mut raw: Vec<(Token, Span)>) -> Result<Layout, Diagnostic> {
    raw.retain(|&(token, _)| token != Token::Comment);
    raw.dedup_by(|next, previous| next.0 == Token::Newline && previous.0 == Token::Newline);
    let mut layout = Layout { tokens: Vec::with_capacity(raw.len()), mistakes: Vec::new() };
    let (mut bracket, mut outer) = (Bracket::new(Token::BlockOpen, Span::default()), Vec::new());
    for (index, &(token, span)) in raw.iter().enumerate() {
        let previous = layout.tokens.last().copied();
        let next =
            raw[index + 1..].iter().map(|&(token, _)| token).find(|&token| token != Token::Newline);
        let token = match token {
            _ if opens_quote(source, token, span) => {
                return Err(unclosed(source, Token::FormatOpen, span));
            }
            Token::Newline if matches!(bracket.opener, Token::FormatOpen | Token::HoleOpen) => {
                return Err(unclosed(source, bracket.opener, bracket.span));
            }
            Token::Newline if !ends_statement(&bracket, previous, next) => continue,
            Token::BraceOpen if previous.is_some_and(|(last, _)| last.precedes_block()) => {
                Token::BlockOpen
            }
            _ if KEYWORDS.contains(&source.slice(span))
                && is_label(&bracket, previous, span, next) =>
            {
                Token::Name
            }
            other => other,
        };
        if previous.is_none_or(|(last, _)| matches!(last, Token::Newline | Token::BlockOpen)) {
            layout.mistakes.extend(stray_operator(source, &bracket, token, span));
            bracket.statement = (token != Token::Newline).then_some(span);
        }
        layout.tokens.push((token, span));

        if token.is_closer() {
            let Some(parent) = outer.pop().filter(|_| bracket.opener.closer() == Some(token))
            else {
                return Err(mismatch(source, &bracket, span));
            };
            let height = std::mem::replace(&mut bracket, parent).height;
            bracket.item.1 = bracket.item.1.max(height);
        }
        let starts_afresh = matches!(token, Token::Comma | Token::Semicolon | Token::Newline);
        bracket.item = if starts_afresh { (0, 0) } else { (bracket.item.0 + 1, bracket.item.1) };
        bracket.height = bracket.height.max(bracket.item.0 + bracket.item.1);
        if bracket.height > MAX_HEIGHT || outer.len() > MAX_NESTING {
            return Err(error!("this expression is too long or too deeply nested")
                .hint(format!(
                    "split it into statements; the limits are {MAX_NESTING} nested brackets and \
                     {MAX_HEIGHT} tokens in a chain"
                ))
                .at(span));
        }
        if token.closer().is_some() {
            outer.push(std::mem::replace(&mut bracket, Bracket::new(token, span)));
        }
    }
    if outer.is_empty() { Ok(layout) } else { Err(unclosed(source, bracket.opener, bracket.span)) }
}

/// Whether a token is the start of a text or a quoted name that its line does not close.
pub fn opens_quote(source: &Source, token: Token, span: Span) -> bool {
    token == Token::Foreign && source.slice(span).starts_with(['"', '\'', '`'])
}

fn ends_statement(bracket: &Bracket, previous: Option<(Token, Span)>, next: Option<Token>) -> bool {
    bracket.opener == Token::BlockOpen
        && !previous.is_some_and(|(last, _)| last.continues_line())
        && !matches!(next, Some(Token::Pipe | Token::Else))
}

/// Whether a word names a field, a column or an option.
fn is_label(
    bracket: &Bracket,
    previous: Option<(Token, Span)>,
    word: Span,
    next: Option<Token>,
) -> bool {
    match (previous, bracket.opener, next) {
        (Some((Token::Dot | Token::Dollar, mark)), _, _) => mark.end == word.start,
        (Some((Token::BraceOpen | Token::Comma, _)), Token::BraceOpen, Some(Token::Colon)) => true,
        (Some((Token::ParenOpen | Token::Comma, _)), Token::ParenOpen, Some(Token::Assign)) => true,
        _ => false,
    }
}

/// An indented `- 30` looks like the rest of the line above, but would be a statement of its own.
fn stray_operator(
    source: &Source,
    bracket: &Bracket,
    token: Token,
    span: Span,
) -> Option<Diagnostic> {
    let above = bracket.statement.filter(|_| matches!(token, Token::Plus | Token::Minus))?;
    let operator = source.slice(span);
    (source.indent(span) > source.indent(above)).then(|| {
        error!("a line that starts with `{operator}` does not continue the one before")
            .hint(format!("move the `{operator}` up to the end of the previous line"))
            .at(span)
    })
}

fn unclosed(source: &Source, opener: Token, span: Span) -> Diagnostic {
    let error = match opener {
        Token::FormatOpen => error!("this quote is not closed on its line")
            .hint("close it, and write `\\n` for a line break"),
        Token::HoleOpen => error!("this `{{` is never closed")
            .hint("in an f-string, `{{` stands for a plain brace"),
        _ => error!("this `{}` is never closed", source.slice(span)),
    };
    error.at(span)
}

fn mismatch(source: &Source, bracket: &Bracket, closer: Span) -> Diagnostic {
    let found = source.slice(closer);
    if bracket.span == Span::default() {
        return error!("this `{found}` closes nothing")
            .hint("remove it, or add the bracket that opens it")
            .at(closer);
    }
    unclosed(source, bracket.opener, bracket.span)
        .hint(format!("close it before the `{found}` on line {}", source.line(closer)))
}
