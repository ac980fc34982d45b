//! Statements, blocks, functions and what may stand left of `=`.

use chumsky::prelude::*;

use super::{Grammar, Rule, listed};
use crate::syntax::ast::{
    Expr, ExprKind, Function, Name, Parameter, Pattern, Statement, StatementKind,
};
use crate::syntax::{Arithmetic, Span, Token, error};

impl<'a> Grammar<'a> {
    pub(super) fn program(&'a self) -> Rule<'a, Vec<Statement>> {
        let statements = recursive(|statements| {
            let block =
                statements.delimited_by(just(Token::BlockOpen), just(Token::BraceClose)).boxed();
            let separator = one_of([Token::Newline, Token::Semicolon]);
            let boundary =
                separator.ignored().or(just(Token::BraceClose).ignored()).or(end()).rewind();
            let statement = self
                .statement(self.expression(block.clone()), block)
                .then_ignore(boundary)
                .map(Some);
            let entry = statement.recover_with(via_parser(rest_of_statement().to(None))).boxed();
            let entries = entry.then_ignore(separator.repeated()).repeated().collect::<Vec<_>>();
            separator
                .repeated()
                .ignore_then(entries)
                .map(|entries| entries.into_iter().flatten().collect())
                .boxed()
        });
        statements.boxed()
    }

    fn statement(
        &'a self,
        expr: Rule<'a, Expr>,
        block: Rule<'a, Vec<Statement>>,
    ) -> Rule<'a, Statement> {
        let assigner = choice([
            just(Token::Assign).to(None),
            just(Token::PlusAssign).to(Some(Arithmetic::Add)),
            just(Token::MinusAssign).to(Some(Arithmetic::Subtract)),
            just(Token::StarAssign).to(Some(Arithmetic::Multiply)),
            just(Token::SlashAssign).to(Some(Arithmetic::Divide)),
        ]);
        let kinds = [
            just(Token::Fn)
                .ignore_then(self.name())
                .then(self.function(expr.clone(), block.clone()))
                .map(|(name, function)| StatementKind::Function(name, function))
                .boxed(),
            self.loop_head(expr.clone())
                .then(block.clone())
                .map(|((pattern, sequence), body)| StatementKind::For(pattern, sequence, body))
                .boxed(),
            just(Token::While)
                .ignore_then(expr.clone())
                .then(block)
                .map(|(condition, body)| StatementKind::While(condition, body))
                .boxed(),
            just(Token::Break).to(StatementKind::Break).boxed(),
            just(Token::Continue).to(StatementKind::Continue).boxed(),
            just(Token::Return)
                .ignore_then(expr.clone().or_not())
                .map(StatementKind::Return)
                .boxed(),
            just(Token::Import)
                .ignore_then(self.text())
                .then_ignore(just(Token::As))
                .then(self.name())
                .map(|(path, alias)| StatementKind::Import { path, alias })
                .boxed(),
            expr.clone()
                .then(assigner.then(expr).or_not())
                .map(|(left, assignment)| match assignment {
                    Some((operator, value)) => self.assignment(left, operator, value),
                    None => StatementKind::Expression(left),
                })
                .boxed(),
        ];
        choice(kinds).map_with(|kind, extra| Statement { kind, span: extra.span() }).boxed()
    }

    /// `for pattern in sequence`
    pub(super) fn loop_head(&'a self, expr: Rule<'a, Expr>) -> Rule<'a, (Pattern, Expr)> {
        let pattern = recursive(|pattern| {
            choice([
                self.name().map(Pattern::Name).boxed(),
                listed(Token::BracketOpen, pattern.boxed())
                    .map_with(|parts, extra| Pattern::Sequence(parts, extra.span()))
                    .boxed(),
                listed(Token::BraceOpen, self.name()).map(Pattern::Record).boxed(),
            ])
        });
        just(Token::For).ignore_then(pattern).then_ignore(just(Token::In)).then(expr).boxed()
    }

    /// Parameters and body.
    pub(super) fn function(
        &'a self,
        expr: Rule<'a, Expr>,
        block: Rule<'a, Vec<Statement>>,
    ) -> Rule<'a, Function> {
        let default = just(Token::Assign).ignore_then(expr.clone()).or_not();
        let plain =
            self.name().then(default).map(|(name, default)| (false, Parameter { name, default }));
        let rest = just(Token::Ellipsis)
            .ignore_then(self.name())
            .map(|name| (true, Parameter { name, default: None }));
        let body = just(Token::Arrow)
            .ignore_then(expr)
            .map(|value| vec![Statement::from(value)])
            .or(block);
        let function = listed(Token::ParenOpen, plain.or(rest).boxed()).then(body).map(
            |(mut parameters, body)| {
                let rest =
                    parameters.pop_if(|(is_rest, _)| *is_rest).map(|(_, parameter)| parameter.name);
                if let Some((_, early)) = parameters.iter().find(|(is_rest, _)| *is_rest) {
                    self.report(
                        error!("`...{}` must be the last parameter", early.name.text)
                            .at(early.name.span),
                    );
                }
                Function {
                    parameters: parameters.into_iter().map(|(_, parameter)| parameter).collect(),
                    rest,
                    body,
                }
            },
        );
        function.boxed()
    }

    fn assignment(&self, left: Expr, operator: Option<Arithmetic>, value: Expr) -> StatementKind {
        if let Some(pattern) = as_pattern(&left).filter(|_| operator.is_none()) {
            return StatementKind::Bind(pattern, value);
        }
        if left.root().as_name().is_none() {
            let hint = match left.kind {
                ExprKind::Call(..) => "a function is defined as `fn name(x) => …`",
                _ => {
                    "the left side is a name, a part of a variable such as `x[0]` or `r.k`, or \
                     names in brackets"
                }
            };
            self.report(error!("this cannot be assigned to").hint(hint).at(left.span));
        }
        StatementKind::Update { place: left, operator, value }
    }
}

impl From<Expr> for Statement {
    fn from(value: Expr) -> Self {
        Statement { span: value.span, kind: StatementKind::Expression(value) }
    }
}

fn as_pattern(expr: &Expr) -> Option<Pattern> {
    let span: Span = expr.span;
    match &expr.kind {
        ExprKind::Name(text) => Some(Pattern::Name(Name { text: text.clone(), span })),
        ExprKind::Sequence(items) => {
            Some(Pattern::Sequence(items.iter().map(as_pattern).collect::<Option<_>>()?, span))
        }
        ExprKind::Record(fields) => {
            let bare = |(key, value): &(Name, Expr)| (key.span == value.span).then(|| key.clone());
            fields.iter().map(bare).collect::<Option<_>>().map(Pattern::Record)
        }
        _ => None,
    }
}

/// Skips to the end of a statement, over whole brackets. Layout has balanced them.
fn rest_of_statement<'a>() -> Rule<'a, ()> {
    let token = |test: fn(Token) -> bool| any().filter(move |&token: &Token| test(token)).ignored();
    let piece = recursive(|piece| {
        let bracket = piece
            .repeated()
            .delimited_by(token(|token| token.closer().is_some()), token(Token::is_closer));
        bracket.or(token(|token| token.closer().is_none() && !token.is_closer()))
    });
    none_of([Token::Newline, Token::Semicolon])
        .rewind()
        .ignore_then(piece)
        .repeated()
        .at_least(1)
        .boxed()
}
