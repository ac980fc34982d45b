//! Lowering a formula's syntax to plain data.

mod factor;

use self::factor::{Options, part};
use super::{Compiler, Operand};
use crate::data::formula::{Factor, Part, Quantity, Step};
use crate::data::{Formula, Text};
use crate::runtime::{Result, Value};
use crate::syntax::ast::{Expr, ExprKind, Statement, StatementKind, Terms};
use crate::syntax::{self, Diagnostic, Source, Span, error};

/// `a * b * c * …` doubles with each factor.
const MAX_TERMS: usize = 10_000;
/// The factors in all terms together, which nested brackets can double without adding a term.
const MAX_PARTS: usize = 100 * MAX_TERMS;

impl Compiler<'_> {
    pub(super) fn formula(&mut self, target: Option<&Expr>, terms: &Terms, span: Span) -> Operand {
        // A first pass checks the form, and finds the options that are ordinary expressions.
        let (text, mut options) = (one_line(self.source.slice(span)), Vec::new());
        let checked = lower(text.clone(), target, terms, &mut |option| {
            options.push((self.expression(option), option.span));
            Ok(None)
        });
        match checked {
            Err(error) => self.mistake(error, span),
            Ok(formula) if options.is_empty() => Operand::Constant(formula.into()),
            Ok(_) => {
                let (target, terms) = (target.cloned(), terms.clone());
                Operand::code(move |machine, frame| {
                    let mut values = Vec::new();
                    for (option, span) in &options {
                        values.push((*span, option.fetch(machine, frame)?));
                    }
                    let formula = lower(text.clone(), target.as_ref(), &terms, &mut |option| {
                        let found = values.iter().find(|(span, _)| *span == option.span);
                        Ok(found.map(|(_, value)| value.clone()))
                    });
                    Ok(machine.locate(formula, span)?.into())
                })
            }
        }
    }
}

/// A formula in a text has no variables in sight, so its terms' options are written out.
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
        ) => lower(one_line(text), target.as_deref(), terms, &mut |option| {
            literal(option).map(Some).ok_or_else(|| {
                error!("a term's option in a text must be a number")
                    .hint("put it in with an f-string")
            })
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

fn literal(expr: &Expr) -> Option<Value> {
    fn number(expr: &Expr) -> Option<f64> {
        match &expr.kind {
            ExprKind::Number(number) => Some(*number),
            ExprKind::Negate(inner) => number(inner).map(|number| -number),
            _ => (expr.as_name() == Some("inf")).then_some(f64::INFINITY),
        }
    }
    Some(match &expr.kind {
        ExprKind::Bool(flag) => (*flag).into(),
        ExprKind::Sequence(items) => items.iter().map(number).collect::<Option<Vec<_>>>()?.into(),
        _ => number(expr)?.into(),
    })
}

fn lower(text: Text, target: Option<&Expr>, terms: &Terms, options: Options) -> Result<Formula> {
    let (steps, intercept) = (steps(terms, options)?, intercept(terms).unwrap_or(true));
    Ok(Formula { text, target: target.map(lower_target).transpose()?, steps, intercept })
}

fn lower_target(target: &Expr) -> Result<Factor> {
    let is_allowed = |factor: &Factor| match factor {
        Factor::Computed(Quantity::Apply(function, inner)) => {
            function.inverse().is_some() && matches!(**inner, Quantity::Column(_))
        }
        other => matches!(other, Factor::Column(_) | Factor::Category(_)),
    };
    let factor = match part(target, &mut |_| Ok(None)) {
        Ok(Part::Factor(factor)) => Some(factor),
        _ => None,
    };
    factor.filter(is_allowed).ok_or_else(|| {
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

fn steps(terms: &Terms, options: Options) -> Result<Vec<Step>> {
    let adding = |part| Step { adds: true, parts: vec![part] };
    Ok(match terms {
        Terms::Rest => vec![adding(Part::Rest)],
        Terms::Factor(Expr { kind: ExprKind::Number(0.0 | 1.0), .. }) => Vec::new(),
        Terms::Factor(expr) => vec![adding(part(expr, options)?)],
        Terms::Add(a, b) => {
            let mut sum = steps(a, options)?;
            sum.extend(bracketed(b, options)?);
            sum
        }
        Terms::Remove(a, b) => {
            let mut rest = a.as_ref().map_or(Ok(Vec::new()), |a| steps(a, options))?;
            rest.extend(
                bracketed(b, options)?.into_iter().map(|step| Step { adds: false, ..step }),
            );
            rest
        }
        Terms::Product(a, b) | Terms::Cross(a, b) => {
            let (a, b) = (bracketed(a, options)?, bracketed(b, options)?);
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
            return Err(ambiguous_power(&steps(base, options)?, exponent));
        }
    })
}

/// Steps that only add. If any takes away, they become one group, so that it reaches no further.
fn bracketed(terms: &Terms, options: Options) -> Result<Vec<Step>> {
    let steps = steps(terms, options)?;
    Ok(match steps.iter().all(|step| step.adds) {
        true => steps,
        false => vec![Step { adds: true, parts: vec![Part::Group(steps)] }],
    })
}

/// The number of parts, at any depth.
fn weight(steps: &[Step]) -> usize {
    let of_part = |part: &Part| match part {
        Part::Group(inner) => weight(inner),
        Part::Powers(powers) => powers.len(),
        _ => 1,
    };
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
