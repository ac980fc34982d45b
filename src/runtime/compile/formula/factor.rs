//! Lowering one factor of a formula, with its options.

use super::MAX_TERMS;
use crate::data::bands::{Bands, are_breaks};
use crate::data::formula::{Breaks, Factor, Function, MAX_CURVES, Part, Quantity, Shape};
use crate::data::{Text, number};
use crate::kernels::bases::Fourier;
use crate::kernels::stats::descriptive::all_finite;
use crate::runtime::{FromValue, Result, Value};
use crate::syntax::ast::{Argument, Expr, ExprKind, Label};
use crate::syntax::{Arithmetic, DOTTED_COLUMN, Diagnostic, Operator, error};

/// Gives the value of an option such as a degree, or `None` while only the form is checked.
pub type Options<'o> = &'o mut dyn FnMut(&Expr) -> Result<Option<Value>>;

/// The functions that make a whole term, with their parameters.
const TERMS: [(&str, &[&str]); 10] = [
    ("category", &["x"]),
    ("cut", &["x", "breaks", "quantiles"]),
    ("elapsed", &["x"]),
    ("fourier", &["x", "period", "k"]),
    ("lag", &["x", "k"]),
    ("month", &["x"]),
    ("offset", &["x"]),
    ("poly", &["x", "degree", "orthogonal"]),
    ("spline", &["x", "df", "knots", "natural"]),
    ("weekday", &["x"]),
];
const SPLINE_DF: usize = 4;

pub fn part(expr: &Expr, options: Options) -> Result<Part> {
    let ExprKind::Call(callee, arguments) = &expr.kind else { return computed(expr) };
    let Some(&(name, parameters)) = TERMS.iter().find(|term| callee.as_name() == Some(term.0))
    else {
        return computed(expr);
    };
    let misuse = |what: &str| error!("`{name}` in a formula takes {what}").at(expr.span);
    let Some([Some(x), second, third, fourth]) = bind(arguments, parameters) else {
        return Err(misuse(&format!("`({})`", parameters.join(", "))));
    };
    let column = || {
        let name = x.as_name().map(Text::from);
        name.ok_or_else(|| error!("this must be a column's name").at(x.span))
    };
    let mut read = Reader(options);
    Ok(Part::Factor(match (name, second, third) {
        ("category", ..) => Factor::Category(column()?),
        ("elapsed", ..) => Factor::Elapsed(column()?),
        ("month", ..) => Factor::Month(column()?),
        ("weekday", ..) => Factor::Weekday(column()?),
        ("offset", ..) => Factor::Offset(quantity(x)?),
        ("lag", None, _) => Factor::Lag(column()?, 1),
        ("lag", Some(k), _) => Factor::Lag(column()?, read.count(k, "a lag", MAX_TERMS)?),
        ("poly", Some(degree), orthogonal) => {
            let is_orthogonal = read.flag(orthogonal, "orthogonal", false)?;
            let most = if is_orthogonal { MAX_CURVES } else { MAX_TERMS };
            let (x, degree) = (quantity(x)?, read.count(degree, "a degree", most)?);
            if !is_orthogonal {
                return Ok(Part::Powers((1..=degree).map(|power| raised(&x, power)).collect()));
            }
            Factor::Curve(x, Shape::Polynomial(degree))
        }
        ("poly", ..) => return Err(misuse("a degree, as in `poly(x, 2)`")),
        ("spline", None, Some(knots)) => {
            let (inner, is_natural) = (read.knots(knots)?, read.flag(fourth, "natural", true)?);
            Factor::Curve(quantity(x)?, Shape::Knots { inner, is_natural })
        }
        ("spline", df, None) => {
            let is_natural = read.flag(fourth, "natural", true)?;
            let df = df.map_or(Ok(SPLINE_DF), |df| read.count(df, "`df`", MAX_CURVES))?;
            if !is_natural && df < 3 {
                return Err(misuse("a `df` of 3 or more, unless it is natural"));
            }
            Factor::Curve(quantity(x)?, Shape::Spline { df, is_natural })
        }
        ("spline", ..) => return Err(misuse("`df` or `knots`, and not both")),
        ("cut", Some(breaks), None) => Factor::Cut(quantity(x)?, read.breaks(breaks)?),
        ("cut", None, Some(count)) => {
            let count = read.count(count, "`quantiles`", MAX_TERMS)?;
            Factor::Cut(quantity(x)?, Breaks::Quantiles(count))
        }
        ("cut", ..) => return Err(misuse("either `breaks` or `quantiles`")),
        (_, Some(period), Some(k)) => {
            let (period, pairs) = (read.period(period)?, read.count(k, "`k`", MAX_CURVES)?);
            Factor::Curve(quantity(x)?, Shape::Fourier(Fourier { period, pairs }))
        }
        _ => {
            return Err(misuse("a period and a number of waves, as in `fourier(date, 365.25, 2)`"));
        }
    }))
}

/// The argument for each parameter. `None` if one has no place.
fn bind<'a>(arguments: &'a [Argument], parameters: &[&str]) -> Option<[Option<&'a Expr>; 4]> {
    let mut bound = [None; 4];
    for (position, argument) in arguments.iter().enumerate() {
        let place = match &argument.label {
            Label::Positional => Some(position).filter(|&position| position < parameters.len()),
            Label::Named(name) => parameters.iter().position(|&known| name.text == known),
            Label::Spread => None,
        };
        if bound[place?].replace(&argument.value).is_some() {
            return None;
        }
    }
    Some(bound)
}

struct Reader<'o>(Options<'o>);

impl Reader<'_> {
    /// `stand_in` serves while only the form is checked.
    fn read<T: FromValue>(
        &mut self,
        option: &Expr,
        stand_in: T,
        is_valid: impl Fn(&T) -> bool,
        rule: &str,
    ) -> Result<T> {
        let Some(value) = self.0(option)? else { return Ok(stand_in) };
        T::from_value(&value).filter(is_valid).ok_or_else(|| error!("{rule}").at(option.span))
    }

    fn count(&mut self, option: &Expr, what: &str, most: usize) -> Result<usize> {
        let is_count =
            |&count: &f64| number::whole(count).is_some_and(|n| (1..=most as i64).contains(&n));
        let rule = format!("{what} must be a whole number from 1 to {most}");
        Ok(self.read(option, 1.0, is_count, &rule)? as usize)
    }

    fn flag(&mut self, option: Option<&Expr>, name: &str, default: bool) -> Result<bool> {
        let rule = format!("`{name}` must be true or false");
        option.map_or(Ok(default), |option| self.read(option, default, |_| true, &rule))
    }

    fn period(&mut self, option: &Expr) -> Result<f64> {
        let is_period = |period: &f64| period.is_normal() && *period > 0.0;
        self.read(option, 1.0, is_period, "`period` must be a number above 0, in days for dates")
    }

    fn knots(&mut self, option: &Expr) -> Result<Vec<f64>> {
        let are_knots = |knots: &Vec<f64>| {
            knots.len() < MAX_CURVES && all_finite(knots) && knots.is_sorted_by(|a, b| a < b)
        };
        let rule = format!("`knots` must be a vector of fewer than {MAX_CURVES} rising numbers");
        self.read(option, Vec::new(), are_knots, &rule)
    }

    fn breaks(&mut self, option: &Expr) -> Result<Breaks> {
        let rule = "`breaks` must be two or more rising numbers; for a number of bands, write `quantiles \
             = 4`";
        let breaks = self.read(option, vec![0.0, 1.0], |breaks| are_breaks(breaks), rule)?;
        let names = Bands::new(&breaks).exact_names().into_iter().map(Text::from).collect();
        Ok(Breaks::Fixed(breaks, names))
    }
}

fn raised(base: &Quantity, power: usize) -> Factor {
    match (base, power) {
        (Quantity::Column(name), 1) => Factor::Column(name.clone()),
        (_, 1) => Factor::Computed(base.clone()),
        _ => Factor::Computed(Quantity::Binary(
            Arithmetic::Power,
            base.clone().into(),
            Quantity::Constant(power as f64).into(),
        )),
    }
}

fn computed(expr: &Expr) -> Result<Part> {
    match quantity(expr)? {
        Quantity::Column(name) => Ok(Part::Factor(Factor::Column(name))),
        Quantity::Constant(_) => {
            Err(error!("the only numbers that are terms are 1 and 0, for the intercept")
                .at(expr.span))
        }
        other => Ok(Part::Factor(Factor::Computed(other))),
    }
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
        None if matches!(expr.kind, ExprKind::Field(..)) => DOTTED_COLUMN,
        Some("ns" | "bs" | "s" | "cr") => "write `spline(x, df = 4)`",
        Some(name) if TERMS.iter().any(|term| term.0 == name) => {
            "this must be a whole term, around a plain column; make the inner part a column with \
             `mutate` first"
        }
        _ => {
            "it knows I(arithmetic), log, log1p, sqrt, exp, abs, category, poly, spline, cut, \
             offset, lag, elapsed, month, weekday and fourier; make other columns with `mutate` \
             first"
        }
    })
}
