//! Expressions and formulas.

use chumsky::pratt::{infix, left, postfix, prefix, right};
use chumsky::prelude::*;

use super::{Grammar, Rule, listed, spanned};
use crate::syntax::ast::{
    Argument, Clause, Expr, ExprKind, FormatPart, Label, Name, Statement, Subscript, Terms,
};
use crate::syntax::{Arithmetic, Comparison, Logic, Operator, Span, Token, error, literal};

/// What can follow an operand and bind tighter than any operator.
enum Suffix {
    Call(Vec<Argument>),
    Index(Vec<Subscript>),
    Field(Name),
}

impl Expr {
    fn with_suffix(self, (suffix, end): (Suffix, Span)) -> Expr {
        let (span, inner) = (self.span.to(end), Box::new(self));
        let kind = match suffix {
            Suffix::Call(arguments) => ExprKind::Call(inner, arguments),
            Suffix::Index(subscripts) => ExprKind::Index(inner, subscripts),
            Suffix::Field(name) => ExprKind::Field(inner, name),
        };
        Expr { kind, span }
    }
}

impl<'a> Grammar<'a> {
    pub(super) fn expression(&'a self, block: Rule<'a, Vec<Statement>>) -> Rule<'a, Expr> {
        let expr = recursive(|expr| {
            let expr: Rule<Expr> = expr.boxed();
            let terms = just(Token::Tilde).ignore_then(self.terms(expr.clone())).map(Box::new);
            let bare = terms.clone().map(|terms| ExprKind::Formula(None, terms));
            let operations = self.operations(self.atom(expr.clone(), block), expr);
            let maybe_formula =
                operations.then(terms.or_not()).map_with(|(value, terms), extra| match terms {
                    Some(terms) => Expr {
                        kind: ExprKind::Formula(Some(value.into()), terms),
                        span: extra.span(),
                    },
                    None => value,
                });
            maybe_formula.or(located(bare.boxed())).boxed()
        });
        expr.boxed()
    }

    fn operations(&'a self, atom: Rule<'a, Expr>, expr: Rule<'a, Expr>) -> Rule<'a, Expr> {
        use {Arithmetic::*, Comparison::*};
        let any_of = |pairs: &[(Token, Operator)]| -> Rule<'a, Operator> {
            choice(
                pairs.iter().map(|&(token, operator)| just(token).to(operator)).collect::<Vec<_>>(),
            )
            .boxed()
        };
        let (arithmetic, comparison) = (Operator::Arithmetic, Operator::Comparison);
        let comparisons = any_of(&[
            (Token::Equal, comparison(Equal)),
            (Token::NotEqual, comparison(NotEqual)),
            (Token::Less, comparison(Less)),
            (Token::AtMost, comparison(AtMost)),
            (Token::Greater, comparison(Greater)),
            (Token::AtLeast, comparison(AtLeast)),
            (Token::In, Operator::In),
        ]);
        let products = any_of(&[
            (Token::Star, arithmetic(Multiply)),
            (Token::Slash, arithmetic(Divide)),
            (Token::DoubleSlash, arithmetic(FloorDivide)),
            (Token::Percent, arithmetic(Remainder)),
            (Token::At, Operator::MatrixProduct),
        ]);
        let levels = [
            (left(1), any_of(&[(Token::Or, Operator::Logic(Logic::Or))])),
            (left(2), any_of(&[(Token::And, Operator::Logic(Logic::And))])),
            (left(4), comparisons.or(just([Token::Not, Token::In]).to(Operator::NotIn)).boxed()),
            (
                left(6),
                any_of(&[(Token::Plus, arithmetic(Add)), (Token::Minus, arithmetic(Subtract))]),
            ),
            (left(7), products),
            (right(9), any_of(&[(Token::Caret, arithmetic(Power))])),
        ];
        let binary = levels.map(|(binding, operator)| {
            infix(binding, operator, |a, operator, b, _: &mut _| self.binary(a, operator, b))
        });
        let unary = |power, token, kind: fn(Box<Expr>) -> ExprKind| {
            prefix(power, spanned(token), move |mark: Span, operand: Expr, _: &mut _| Expr {
                span: mark.to(operand.span),
                kind: kind(operand.into()),
            })
        };
        let [call, part] = self.suffixes(expr);
        let callee = atom.clone().foldl(part.clone().repeated(), Expr::with_suffix);
        let piped = just(Token::Pipe).ignore_then(callee.then(call.clone())).boxed();
        atom.pratt((
            postfix(10, call.or(part).boxed(), |operand: Expr, suffix, _: &mut _| {
                operand.with_suffix(suffix)
            }),
            Vec::from(binary),
            unary(3, Token::Not, ExprKind::Not),
            unary(8, Token::Minus, ExprKind::Negate),
            postfix(
                5,
                piped,
                |value: Expr, (callee, mut call): (Expr, (Suffix, Span)), _: &mut _| {
                    let start = value.span;
                    if let Suffix::Call(arguments) = &mut call.0 {
                        arguments.insert(0, Argument { label: Label::Positional, value });
                    }
                    let call = callee.with_suffix(call);
                    Expr { span: start.to(call.span), ..call }
                },
            ),
        ))
        .boxed()
    }

    fn binary(&self, left: Expr, operator: Operator, right: Expr) -> Expr {
        let compares =
            |operator| matches!(operator, Operator::Comparison(_) | Operator::In | Operator::NotIn);
        let span = left.span.to(right.span);
        // Parentheses would make `left` start before its own first operand.
        if let ExprKind::Binary(inner, first, _) = &left.kind
            && compares(operator)
            && compares(*inner)
            && first.span.start == left.span.start
        {
            self.report(
                error!("comparisons do not chain")
                    .hint("join them with `and`, as in `a < b and b < c`")
                    .at(span),
            );
        }
        Expr { kind: ExprKind::Binary(operator, left.into(), right.into()), span }
    }

    /// A call's arguments, and an index or field.
    fn suffixes(&'a self, expr: Rule<'a, Expr>) -> [Rule<'a, (Suffix, Span)>; 2] {
        let named = self.name().then_ignore(just(Token::Assign)).map(Label::Named);
        let label =
            choice((named, just(Token::Ellipsis).to(Label::Spread), empty().to(Label::Positional)));
        let argument = label.then(expr.clone()).map(|(label, value)| Argument { label, value });
        let call = listed(Token::ParenOpen, argument.boxed()).map(Suffix::Call).boxed();

        let bound = just(Token::Colon).ignore_then(expr.clone().or_not());
        let bounds = bound.clone().then(bound.or_not().map(Option::flatten)).boxed();
        let slice = |start, (stop, step)| Subscript::Slice(Box::new([start, stop, step]));
        let from_value =
            expr.then(bounds.clone().or_not()).map(move |(value, bounds)| match bounds {
                Some(bounds) => slice(Some(value), bounds),
                None => Subscript::Value(value),
            });
        let subscript = from_value.or(bounds.map(move |bounds| slice(None, bounds)));
        let index = listed(Token::BracketOpen, subscript.boxed()).map_with(|subscripts, extra| {
            if subscripts.is_empty() {
                self.report(error!("these brackets have no index in them").at(extra.span()));
            }
            Suffix::Index(subscripts)
        });
        let part = index.or(just(Token::Dot).ignore_then(self.name()).map(Suffix::Field)).boxed();
        let with_span =
            |rule: Rule<'a, Suffix>| rule.map_with(|suffix, extra| (suffix, extra.span())).boxed();
        [call, part].map(with_span)
    }

    fn atom(&'a self, expr: Rule<'a, Expr>, block: Rule<'a, Vec<Statement>>) -> Rule<'a, Expr> {
        let constants = choice([
            just(Token::True).to(ExprKind::Bool(true)),
            just(Token::False).to(ExprKind::Bool(false)),
            just(Token::None).to(ExprKind::None),
            just(Token::Missing).to(ExprKind::Missing),
        ]);
        let function = just(Token::Fn).ignore_then(self.function(expr.clone(), block.clone()));
        let kinds = [
            self.name_or_number(),
            self.text().map(ExprKind::Text).boxed(),
            parenthesized(expr.clone()).map(|inner| inner.kind).boxed(),
            self.sequence(expr.clone()),
            constants.boxed(),
            just(Token::Dollar)
                .ignore_then(self.name())
                .map(|name| ExprKind::Column(name.text))
                .boxed(),
            just(Token::Dollar)
                .ignore_then(
                    expr.clone().delimited_by(just(Token::BracketOpen), just(Token::BracketClose)),
                )
                .map(|name| ExprKind::ColumnNamed(name.into()))
                .boxed(),
            self.record(expr.clone()),
            self.format(expr.clone()),
            function.map(|function| ExprKind::Function(function.into())).boxed(),
            conditional(expr, block),
        ];
        located(choice(kinds).boxed())
    }

    fn name_or_number(&'a self) -> Rule<'a, ExprKind> {
        let number = spanned(Token::Number)
            .map(|span| self.accept(literal::number(self.source.slice(span)), span));
        self.name().map(|name| ExprKind::Name(name.text)).or(number.map(ExprKind::Number)).boxed()
    }

    /// `[a, b]` or `[x for x in xs if x > 0]`
    fn sequence(&'a self, expr: Rule<'a, Expr>) -> Rule<'a, ExprKind> {
        let each =
            self.loop_head(expr.clone()).map(|(pattern, sequence)| Clause::For(pattern, sequence));
        let only = just(Token::If).ignore_then(expr.clone()).map(Clause::If);
        let clauses = each.clone().map(|first| vec![first]).foldl(
            each.or(only).repeated(),
            |mut clauses, next| {
                clauses.push(next);
                clauses
            },
        );
        let items = listed(Token::BracketOpen, expr.then(clauses.or_not()).boxed());
        let sequence = items.map(|mut items| {
            if let [(_, Some(_))] = items[..]
                && let Some((element, Some(clauses))) = items.pop()
            {
                return ExprKind::Comprehension(element.into(), clauses);
            }
            if let Some((element, _)) = items.iter().find(|(_, clauses)| clauses.is_some()) {
                self.report(error!("a comprehension needs brackets of its own").at(element.span));
            }
            ExprKind::Sequence(items.into_iter().map(|(item, _)| item).collect())
        });
        sequence.boxed()
    }

    fn record(&'a self, expr: Rule<'a, Expr>) -> Rule<'a, ExprKind> {
        let value = just(Token::Colon).ignore_then(expr);
        let named = self.name().then(value.clone().or_not()).map(|(key, value)| {
            let value = value
                .unwrap_or_else(|| Expr { kind: ExprKind::Name(key.text.clone()), span: key.span });
            (key, value)
        });
        let quoted =
            self.text().map_with(|text, extra| Name { text, span: extra.span() }).then(value);
        listed(Token::BraceOpen, named.or(quoted).boxed()).map(ExprKind::Record).boxed()
    }

    fn format(&'a self, expr: Rule<'a, Expr>) -> Rule<'a, ExprKind> {
        let parts = recursive(|parts| {
            let text = spanned(Token::FormatText).map(|span| {
                FormatPart::Text(self.accept(literal::text(self.source.slice(span), true), span))
            });
            let spec =
                just(Token::Colon).ignore_then(parts).or_not().map(Option::unwrap_or_default);
            let hole = expr.then(spec).delimited_by(just(Token::HoleOpen), just(Token::HoleClose));
            text.or(hole.map(|(value, spec)| FormatPart::Hole(value, spec)))
                .repeated()
                .collect::<Vec<_>>()
        });
        parts
            .delimited_by(just(Token::FormatOpen), just(Token::FormatClose))
            .map(ExprKind::Format)
            .boxed()
    }

    /// The right side of `~`, where `:` is a product and `.` the other columns.
    fn terms(&'a self, expr: Rule<'a, Expr>) -> Rule<'a, Terms> {
        let simple = located(self.name_or_number());
        let power = just(Token::Caret).ignore_then(simple.clone().or(parenthesized(expr.clone())));
        let [call, _] = self.suffixes(expr);
        let called = simple.foldl(call.repeated().at_most(1), Expr::with_suffix);
        let factor = called.foldl(power.clone().repeated().at_most(1), |base, exponent| {
            self.binary(base, Operator::Arithmetic(Arithmetic::Power), exponent)
        });
        let terms = recursive(|terms| {
            let joined = |power, token, join: fn(Box<Terms>, Box<Terms>) -> Terms| {
                infix(left(power), just(token), move |a: Terms, _, b: Terms, _: &mut _| {
                    join(a.into(), b.into())
                })
            };
            let atom = choice((
                factor.map(Terms::Factor),
                just(Token::Dot).to(Terms::Rest),
                parenthesized(terms.boxed())
                    .foldl(power.repeated().at_most(1), |base: Terms, exponent| {
                        Terms::Power(base.into(), exponent)
                    }),
            ));
            atom.boxed().pratt((
                joined(1, Token::Plus, Terms::Add),
                joined(1, Token::Minus, |kept, removed| Terms::Remove(Some(kept), removed)),
                prefix(2, just(Token::Minus), |_, removed: Terms, _: &mut _| {
                    Terms::Remove(None, removed.into())
                }),
                joined(3, Token::Star, Terms::Cross),
                joined(4, Token::Colon, Terms::Product),
            ))
        });
        terms.boxed()
    }
}

fn conditional<'a>(expr: Rule<'a, Expr>, block: Rule<'a, Vec<Statement>>) -> Rule<'a, ExprKind> {
    let conditional = recursive(|conditional| {
        let chained = located(conditional.boxed()).map(|next| vec![Statement::from(next)]);
        let otherwise = just(Token::Else).ignore_then(block.clone().or(chained)).or_not();
        let parts = just(Token::If).ignore_then(expr).then(block).then(otherwise);
        parts.map(|((condition, yes), no)| ExprKind::If(condition.into(), yes, no))
    });
    conditional.boxed()
}

fn located<'a>(kind: Rule<'a, ExprKind>) -> Rule<'a, Expr> {
    kind.map_with(|kind, extra| Expr { kind, span: extra.span() }).boxed()
}

fn parenthesized<'a, T: 'a>(inner: Rule<'a, T>) -> Rule<'a, T> {
    inner.delimited_by(just(Token::ParenOpen), just(Token::ParenClose)).boxed()
}
