//! The grammar. A statement that does not parse is skipped, so that one run reports them all.

mod expression;
mod statement;

use std::cell::RefCell;
use std::ops::Range;

use chumsky::error::RichPattern;
use chumsky::input::MappedInput;
use chumsky::prelude::*;

use super::ast::{Name, Statement, StatementKind};
use super::layout::{Layout, lay_out};
use super::mend::mended_tokens;
use super::{Diagnostic, Excerpt, Source, Span, Token, error, habits, literal, tokenize};

type Tokens<'a> = MappedInput<'a, Token, Span, &'a [(Token, Span)]>;
type Rule<'a, T> = Boxed<'a, 'a, Tokens<'a>, T, extra::Err<Rich<'a, Token, Span>>>;

pub fn parse(source: &Source) -> Result<Vec<Statement>, Vec<Diagnostic>> {
    let layout = lay_out(source, tokenize(source)).map_err(|mistake| vec![mistake])?;
    let (program, mistakes) = read(source, layout);
    program.filter(|_| mistakes.is_empty()).ok_or(mistakes)
}

/// The source's statements and one for each excerpt, in the order in which they end.
pub fn parse_with_excerpts(
    source: &Source,
    excerpts: &[Excerpt],
) -> Result<Vec<Statement>, Vec<Diagnostic>> {
    let mut program = parse(source)?;
    for excerpt in excerpts {
        let alone = source.narrowed(excerpt);
        let statements = parse(&alone)?;
        if !matches!(statements[..], [Statement { kind: StatementKind::Expression(_), .. }]) {
            let error = error!("a value in prose is one expression, and this is not")
                .hint("work it out in the code above, and name it here");
            return Err(vec![error.at(alone.span(0..alone.text.len()))]);
        }
        program.extend(statements);
    }
    program.sort_by_key(|statement| statement.span.end);
    Ok(program)
}

/// The statements of half-typed code that have no mistake, once its brackets are closed.
pub(super) fn parse_what_fits(source: &Source) -> Vec<Statement> {
    let layout =
        lay_out(source, tokenize(source)).or_else(|_| lay_out(source, mended_tokens(source)));
    layout.ok().and_then(|layout| read(source, layout).0).unwrap_or_default()
}

fn read(source: &Source, layout: Layout) -> (Option<Vec<Statement>>, Vec<Diagnostic>) {
    let grammar = Grammar { source, mistakes: RefCell::new(layout.mistakes) };
    let end = layout
        .tokens
        .last()
        .map_or(source.span(0..0), |&(_, span)| Span { start: span.end, end: span.end });
    let input = layout.tokens.as_slice().split_token_span(end);
    let (program, errors) = grammar.program().parse(input).into_output_errors();
    let mut mistakes = grammar.mistakes.take();
    mistakes.extend(errors.iter().map(|error| unexpected(error, source, &layout.tokens)));
    mistakes.sort_by_key(|mistake| mistake.span.map(|span| span.start));
    mistakes.dedup_by_key(|mistake| mistake.span);
    (program, mistakes)
}

/// What the rules share: the text behind the tokens, and a list for mistakes that fit the grammar.
struct Grammar<'s> {
    source: &'s Source,
    mistakes: RefCell<Vec<Diagnostic>>,
}

impl<'a> Grammar<'a> {
    fn report(&self, mistake: Diagnostic) {
        self.mistakes.borrow_mut().push(mistake);
    }

    /// A literal's value, or a stand-in after reporting why it has none.
    fn accept<T: Default>(&self, value: Result<T, Diagnostic>, span: Span) -> T {
        value.map_err(|mistake| self.report(mistake.at(span))).unwrap_or_default()
    }

    fn name(&'a self) -> Rule<'a, Name> {
        spanned(Token::Name)
            .map(|span| Name { text: literal::name(self.source.slice(span)), span })
            .boxed()
    }

    fn text(&'a self) -> Rule<'a, String> {
        let unquoted = |span| self.accept(literal::quoted(self.source.slice(span)), span);
        spanned(Token::Text).map(unquoted).boxed()
    }
}

fn spanned<'a>(token: Token) -> Rule<'a, Span> {
    just(token).map_with(|_, extra| extra.span()).boxed()
}

/// Comma-separated items between `opener` and its closer.
fn listed<'a, T: 'a>(opener: Token, item: Rule<'a, T>) -> Rule<'a, Vec<T>> {
    let items = item.separated_by(just(Token::Comma)).allow_trailing().collect();
    items.delimited_by(just(opener), just(opener.closer().unwrap_or(opener))).boxed()
}

fn unexpected(error: &Rich<Token, Span>, source: &Source, tokens: &[(Token, Span)]) -> Diagnostic {
    let index = tokens.partition_point(|(_, span)| span.start < error.span().start);
    let (found, span) = match tokens.get(index) {
        None | Some((Token::Newline, _)) => (
            "the end of the line".to_owned(),
            index.checked_sub(1).map_or(*error.span(), |last| tokens[last].1),
        ),
        Some(&(Token::Text, span)) => ("a text".to_owned(), span),
        Some(&(_, span)) => {
            (format!("`{}`", source.slice(span).trim_matches('`').escape_debug()), span)
        }
    };
    let expects = |token| {
        error
            .expected()
            .any(|pattern| matches!(pattern, RichPattern::Token(next) if **next == token))
    };
    let wanted = [
        (Token::Arrow, "`=>` or `{`"),
        (Token::BlockOpen, "`{`"),
        (Token::As, "`as` and a name"),
        (Token::Number, "a value"),
        (Token::Name, "a name"),
        (Token::Newline, "the end of the statement"),
        (Token::ParenClose, "`,` or `)`"),
        (Token::BracketClose, "`,` or `]`"),
        (Token::BraceClose, "`,` or `}`"),
        (Token::HoleClose, "`}`"),
        (Token::In, "`in`"),
        (Token::ParenOpen, "a call's `(`"),
        (Token::Text, "a path in quotes"),
    ];
    let is_foreign = tokens.get(index).is_some_and(|&(token, _)| token == Token::Foreign);
    let mistake = match wanted.into_iter().find(|&(token, _)| expects(token)) {
        _ if is_foreign => error!("{found} is not part of mls"),
        Some((_, wanted)) => error!("expected {wanted}, found {found}"),
        None => error!("did not expect {found}"),
    };
    habits::hint_for_token(source, tokens, index)
        .into_iter()
        .fold(mistake.at(span), Diagnostic::hint)
}

impl chumsky::span::Span for Span {
    type Context = ();
    type Offset = u32;

    fn new((): (), range: Range<u32>) -> Self {
        Span { start: range.start, end: range.end }
    }

    fn context(&self) {}

    fn start(&self) -> u32 {
        self.start
    }

    fn end(&self) -> u32 {
        self.end
    }
}
