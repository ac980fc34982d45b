//! Lowering a formula's syntax to plain data.

use super::{Compiler, Operand};
use crate::data::formula::{Factor, Function, Part, Quantity, Step};
use crate::data::{Formula, Text, number};
use crate::runtime::{FromValue, Result};
use crate::syntax::ast::{Argument, Expr, ExprKind, Label, Statement, StatementKind, Terms};
use crate::syntax::{self, Arithmetic, Diagnostic, Operator, Source, Span, error};

/// `a * b * c * …` doubles with each factor.
const MAX_TERMS: usize = 10_000;
/// The factors in all terms together, which nested brackets can double without adding a term.
const MAX_PARTS: usize = 100 * MAX_TERMS;

impl Compiler<'_> {
    pub(super) fn formula(&mut self, target: Option<&Expr>, terms: &Terms, span: Span) -> Operand {
        // A first pass checks the form, and finds the degrees and lags that are ordinary expressions.
        let (text, mut counts) = (one_line(self.source.slice(span)), Vec::new());
        let checked = lower(text.clone(), target, terms, &mut |count| {
            counts.push((self.expression(count), count.span));
            Ok(1)
        });
        match checked {
            Err(error) => self.mistake(error, span),
            Ok(formula) if counts.is_empty() => Operand::Constant(formula.into()),
            Ok(_) => {
                let (target, terms) = (target.cloned(), terms.clone());
                Operand::code(move |machine, frame| {
                    let mut values = Vec::new();
                    for (count, span) in &counts {
                        let value = count.fetch(machine, frame)?;
                        let count = as_count(f64::from_value(&value).unwrap_or(f64::NAN));
                        values.push(machine.locate(count, *span)?);
                    }
                    let mut values = values.into_iter();
                    let formula = lower(text.clone(), target.as_ref(), &terms, &mut |_| {
                        Ok(values.next().unwrap_or(1))
                    });
                    Ok(machine.locate(formula, span)?.into())
                })
            }
        }
    }
}

/// A formula in a text has no variables in sight, so its degrees and lags are plain numbers.
pub fn formula_from_text(text: &str) -> Result<Formula> {
    let lowered = match syntax::parse(&Source::detached(text)).as_deref() {
        Ok(
            [
                Statement {
                    kind:
                        StatementKind::Expression(Expr {
                            kind: ExprKind::Formula(target, terms), ..
                        }),
                    ..
                },
            ],
        ) => lower(one_line(text), target.as_deref(), terms, &mut |count| match count.kind {
            ExprKind::Number(count) => as_count(count),
            _ => Err(error!("a degree or lag in a text must be a number")
                .hint("put it in with an f-string")),
        }),
        Ok(_) => Err(error!("it has no `~`").hint("a formula reads `target ~ a + b`")),
        Err(mistakes) => Err(mistakes[0].clone()),
    };
    lowered.map_err(|mut error| {
        (error.message, error.span) =
            (format!("{text:?} is not a formula: {}", error.message), None);
        error
    })
}

fn one_line(text: &str) -> Text {
    text.lines().map(str::trim).collect::<Vec<_>>().join(" ").into()
}

fn as_count(count: f64) -> Result<usize> {
    let whole = number::whole(count).filter(|count| (1..=MAX_TERMS as i64).contains(count));
    whole
        .map(|count| count as usize)
        .ok_or_else(|| error!("a degree or lag must be a whole number from 1 to {MAX_TERMS}"))
}

type Counts<'c> = &'c mut dyn FnMut(&Expr) -> Result<usize>;

fn lower(text: Text, target: Option<&Expr>, terms: &Terms, counts: Counts) -> Result<Formula> {
    let (steps, intercept) = (steps(terms, counts)?, intercept(terms).unwrap_or(true));
    Ok(Formula { text, target: target.map(lower_target).transpose()?, steps, intercept })
}

fn lower_target(target: &Expr) -> Result<Factor> {
    let is_allowed = |factor: &Factor| match factor {
        Factor::Computed(Quantity::Apply(function, inner)) => {
            function.inverse().is_some() && matches!(**inner, Quantity::Column(_))
        }
        other => matches!(other, Factor::Column(_) | Factor::Category(_)),
    };
    factors(target, &mut |_| Ok(2))
        .ok()
        .and_then(|mut factors| factors.pop())
        .filter(is_allowed)
        .ok_or_else(|| {
            error!("the target is a column, or `log`, `log1p`, `sqrt` or `category` of one")
                .hint("make any other target a column first, with `mutate`")
                .at(target.span)
        })
}

/// What the last `1` or `0` says. It speaks for the whole formula, wherever it stands.
fn intercept(terms: &Terms) -> Option<bool> {
    match terms {
        Terms::Factor(Expr { kind: ExprKind::Number(constant), .. }) => Some(*constant == 1.0),
        Terms::Factor(_) | Terms::Rest | Terms::Power(..) => None,
        Terms::Add(a, b) | Terms::Product(a, b) | Terms::Cross(a, b) => {
            intercept(b).or_else(|| intercept(a))
        }
        Terms::Remove(a, b) => intercept(b).map(|has| !has).or_else(|| intercept(a.as_ref()?)),
    }
}

fn steps(terms: &Terms, counts: Counts) -> Result<Vec<Step>> {
    let adding = |part| Step { adds: true, parts: vec![part] };
    Ok(match terms {
        Terms::Rest => vec![adding(Part::Rest)],
        Terms::Factor(Expr { kind: ExprKind::Number(0.0 | 1.0), .. }) => Vec::new(),
        Terms::Factor(expr) => {
            factors(expr, counts)?.into_iter().map(Part::Factor).map(adding).collect()
        }
        Terms::Add(a, b) => {
            let mut sum = steps(a, counts)?;
            sum.extend(bracketed(b, counts)?);
            sum
        }
        Terms::Remove(a, b) => {
            let mut rest = a.as_ref().map_or(Ok(Vec::new()), |a| steps(a, counts))?;
            rest.extend(bracketed(b, counts)?.into_iter().map(|step| Step { adds: false, ..step }));
            rest
        }
        Terms::Product(a, b) | Terms::Cross(a, b) => {
            let (a, b) = (bracketed(a, counts)?, bracketed(b, counts)?);
            if a.is_empty() || b.is_empty() {
                return Err(error!("`1` and `0` set the intercept, and cannot be multiplied")
                    .hint("for arithmetic on columns, write `I(…)`"));
            }
            if weight(&a) * b.len() + weight(&b) * a.len() > MAX_PARTS
                || a.len() * b.len() > MAX_TERMS
            {
                return Err(error!("this formula has more than {MAX_TERMS} terms")
                    .hint("write only the products that you need, with `:`"));
            }
            let product =
                |a: &Step, b: &Step| Step { adds: true, parts: [&a.parts[..], &b.parts].concat() };
            let products: Vec<Step> =
                a.iter().flat_map(|a| b.iter().map(move |b| product(a, b))).collect();
            if matches!(terms, Terms::Cross(..)) { [a, b, products].concat() } else { products }
        }
        Terms::Power(base, exponent) => {
            return Err(ambiguous_power(&steps(base, counts)?, exponent));
        }
    })
}

/// Steps that only add. If any takes away, they become one group, so that it reaches no further.
fn bracketed(terms: &Terms, counts: Counts) -> Result<Vec<Step>> {
    let steps = steps(terms, counts)?;
    Ok(match steps.iter().all(|step| step.adds) {
        true => steps,
        false => vec![Step { adds: true, parts: vec![Part::Group(steps)] }],
    })
}

/// The number of parts, at any depth.
fn weight(steps: &[Step]) -> usize {
    let of_part = |part: &Part| if let Part::Group(inner) = part { weight(inner) } else { 1 };
    steps.iter().flat_map(|step| &step.parts).map(of_part).sum()
}

fn ambiguous_power(base: &[Step], exponent: &Expr) -> Diagnostic {
    let name = |step: &Step| match &step.parts[..] {
        [Part::Factor(factor)] if step.adds => Some(factor.to_string()),
        _ => None,
    };
    let names: Option<Vec<String>> = base.iter().map(name).collect();
    let names = names.filter(|names| names.len() > 1).unwrap_or(vec!["a".into(), "b".into()]);
    let sum = names.join(" + ");
    let products = match &names[..] {
        [a, b] => format!("{a} * {b}"),
        _ => format!("({sum}) * ({sum})"),
    };
    let power = if let ExprKind::Number(power) = exponent.kind { power } else { 2.0 };
    error!("a power of brackets could mean two things in a formula")
        .hint(format!("for the terms and their products in pairs, as in R, write `{products}`"))
        .hint(format!("for the power of the sum, write `I(({sum})^{power})`"))
}

/// One factor, or several for `poly`.
fn factors(expr: &Expr, counts: Counts) -> Result<Vec<Factor>> {
    let computed = || match quantity(expr)? {
        Quantity::Column(name) => Ok(vec![Factor::Column(name)]),
        Quantity::Constant(_) => {
            Err(error!("the only numbers that are terms are 1 and 0, for the intercept")
                .at(expr.span))
        }
        other => Ok(vec![Factor::Computed(other)]),
    };
    let ExprKind::Call(callee, arguments) = &expr.kind else { return computed() };
    let column = |argument: &Argument| {
        argument
            .value
            .as_name()
            .map(Text::from)
            .ok_or_else(|| error!("this must be a column's name").at(argument.value.span))
    };
    let is_second = |argument: &Argument, word: &str| !matches!(&argument.label, Label::Named(name) if name.text != word);
    Ok(match (callee.as_name().unwrap_or_default(), &arguments[..]) {
        ("category", [x]) => vec![Factor::Category(column(x)?)],
        ("elapsed", [x]) => vec![Factor::Elapsed(column(x)?)],
        ("month", [x]) => vec![Factor::Month(column(x)?)],
        ("weekday", [x]) => vec![Factor::Weekday(column(x)?)],
        ("lag", [x]) => vec![Factor::Lag(column(x)?, 1)],
        ("lag", [x, steps]) if is_second(steps, "k") => {
            vec![Factor::Lag(column(x)?, counts(&steps.value)?)]
        }
        ("poly", [x, degree]) if is_second(degree, "degree") => {
            let base = quantity(&x.value)?;
            let power = |exponent: usize| match (&base, exponent) {
                (Quantity::Column(name), 1) => Factor::Column(name.clone()),
                (_, 1) => Factor::Computed(base.clone()),
                _ => Factor::Computed(Quantity::Binary(
                    Arithmetic::Power,
                    base.clone().into(),
                    Quantity::Constant(exponent as f64).into(),
                )),
            };
            (1..=counts(&degree.value)?).map(power).collect()
        }
        _ => computed()?,
    })
}

fn quantity(expr: &Expr) -> Result<Quantity> {
    Ok(match &expr.kind {
        ExprKind::Name(name) => Quantity::Column(name.as_str().into()),
        ExprKind::Number(number) => Quantity::Constant(*number),
        ExprKind::Negate(inner) => match quantity(inner)? {
            Quantity::Constant(number) => Quantity::Constant(-number),
            inner => Quantity::Binary(
                Arithmetic::Multiply,
                Quantity::Constant(-1.0).into(),
                inner.into(),
            ),
        },
        ExprKind::Binary(Operator::Arithmetic(operator), a, b) => {
            Quantity::Binary(*operator, quantity(a)?.into(), quantity(b)?.into())
        }
        ExprKind::Call(callee, arguments) => {
            let function = Function::ALL
                .into_iter()
                .find(|function| callee.as_name() == Some(function.name()));
            match (function, &arguments[..]) {
                (Some(function), [inner]) => {
                    Quantity::Apply(function, quantity(&inner.value)?.into())
                }
                (None, [inner]) if callee.as_name() == Some("I") => quantity(&inner.value)?,
                _ => return Err(not_a_term(expr, callee.as_name())),
            }
        }
        _ => return Err(not_a_term(expr, None)),
    })
}

fn not_a_term(expr: &Expr, function: Option<&str>) -> Diagnostic {
    error!("a formula cannot compute this").at(expr.span).hint(match function {
        Some("factor" | "C") => "write `category(x)`",
        Some("poly" | "lag" | "elapsed" | "month" | "weekday" | "category") => {
            "this must be a whole term, around a plain column; make the inner part a column with \
             `mutate` first"
        }
        _ => {
            "it knows I(arithmetic), log, log1p, sqrt, exp, abs, category, poly(x, degree), \
             lag(x, k), elapsed, month and weekday; make other columns with `mutate` first"
        }
    })
}
