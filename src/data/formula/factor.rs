//! The factors of a formula, and their values in a table.

use std::borrow::Cow;
use std::fmt;
use std::hash::{Hash, Hasher};

use crate::data::bands::Bands;
use crate::data::date::{self, DAY};
use crate::data::tensor::arithmetic::with_arithmetic;
use crate::data::{Cells, Kind, Result, Table, Text, Texts, number};
use crate::kernels::bases::Fourier;
use crate::kernels::exec::room;
use crate::syntax::{Arithmetic, error};

/// One input variable: a column, or something computed from columns.
#[derive(Clone, Debug, PartialEq)]
pub enum Factor {
    Column(Text),
    Computed(Quantity),
    Category(Text),
    Lag(Text, usize),
    Elapsed(Text),
    Month(Text),
    Weekday(Text),
    /// Added to the prediction as it is, without a coefficient.
    Offset(Quantity),
    /// Several columns, which are functions of one number.
    Curve(Quantity, Shape),
    Cut(Quantity, Breaks),
}

/// The functions that a `Factor::Curve` asks for.
#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// A cubic spline with so many degrees of freedom.
    Spline {
        df: usize,
        is_natural: bool,
    },
    /// A cubic spline with these inner knots.
    Knots {
        inner: Vec<f64>,
        is_natural: bool,
    },
    /// Orthogonal polynomials up to a degree.
    Polynomial(usize),
    Fourier(Fourier),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Breaks {
    /// So many bands, which a fit replaces by `Fixed` ones before it asks for values.
    Quantiles(usize),
    /// With a name for each band.
    Fixed(Vec<f64>, Vec<Text>),
}

/// Arithmetic on number columns.
#[derive(Clone, Debug, PartialEq)]
pub enum Quantity {
    Column(Text),
    Constant(f64),
    Binary(Arithmetic, Box<Quantity>, Box<Quantity>),
    Apply(Function, Box<Quantity>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Function {
    Log,
    Log1p,
    Sqrt,
    Exp,
    Abs,
}

impl Factor {
    /// The columns that it reads.
    pub fn columns(&self) -> Vec<&Text> {
        match self {
            Factor::Computed(quantity)
            | Factor::Offset(quantity)
            | Factor::Curve(quantity, _)
            | Factor::Cut(quantity, _) => quantity.columns(),
            Factor::Column(name)
            | Factor::Category(name)
            | Factor::Lag(name, _)
            | Factor::Elapsed(name)
            | Factor::Month(name)
            | Factor::Weekday(name) => vec![name],
        }
    }

    /// Its value in each row. `elapsed` counts days from 1970 here; a model moves that origin.
    pub fn values<'t>(&self, table: &'t Table) -> Result<Cow<'t, Cells>> {
        let of_dates = |name: &Text, part: &dyn Fn(f64) -> f64| match table
            .column(name)?
            .cells()
            .as_kind(Kind::Date)
            .as_deref()
        {
            Some(Cells::Dates(dates)) => {
                Ok(Cells::Numbers(dates.iter().map(|&moment| part(moment)).collect()))
            }
            _ => Err(error!("`{self}` needs a column of dates")
                .hint(format!("convert it first: `mutate(t, {name} = date(${name}))`"))),
        };
        Ok(Cow::Owned(match self {
            Factor::Column(name) | Factor::Category(name) => {
                return Ok(Cow::Borrowed(table.column(name)?.cells()));
            }
            Factor::Curve(Quantity::Column(name), Shape::Fourier(_))
                if table.column(name)?.kind() != Kind::Number =>
            {
                of_dates(name, &|moment| moment / DAY)?
            }
            Factor::Cut(quantity, Breaks::Fixed(breaks, names)) => {
                let codes = Bands::new(breaks).codes(&quantity.values(table)?);
                let codes =
                    codes.map_err(|error| error.hint(format!("they are those of `{self}`")));
                Cells::Texts(Texts::category(codes?, names.iter().cloned().collect()))
            }
            Factor::Computed(quantity)
            | Factor::Offset(quantity)
            | Factor::Curve(quantity, _)
            | Factor::Cut(quantity, _) => Cells::Numbers(quantity.values(table)?),
            Factor::Lag(name, steps) => table.column(name)?.cells().lagged(*steps as i64),
            Factor::Elapsed(name) => of_dates(name, &|moment| moment / DAY)?,
            Factor::Month(name) => {
                of_dates(name, &|moment| date::part(moment, |civil| civil.month().into()))?
            }
            Factor::Weekday(name) => of_dates(name, &|moment| date::part(moment, date::weekday))?,
        }))
    }
}

impl Quantity {
    fn columns(&self) -> Vec<&Text> {
        match self {
            Quantity::Column(name) => vec![name],
            Quantity::Constant(_) => vec![],
            Quantity::Binary(_, left, right) => [left.columns(), right.columns()].concat(),
            Quantity::Apply(_, inner) => inner.columns(),
        }
    }

    fn values(&self, table: &Table) -> Result<Vec<f64>> {
        Ok(match self {
            Quantity::Column(name) => room::owned(table.numbers(name)?),
            Quantity::Constant(number) => room::filled(*number, table.len()),
            Quantity::Apply(function, inner) => {
                inner.values(table)?.into_iter().map(|x| function.apply(x)).collect()
            }
            Quantity::Binary(operator, left, right) => {
                let pairs = left.values(table)?.into_iter().zip(right.values(table)?);
                with_arithmetic!(*operator, function => pairs.map(|(a, b)| function(a, b)).collect())
            }
        })
    }
}

impl Function {
    pub const ALL: [Function; 5] =
        [Function::Log, Function::Log1p, Function::Sqrt, Function::Exp, Function::Abs];

    pub fn name(self) -> &'static str {
        ["log", "log1p", "sqrt", "exp", "abs"][self as usize]
    }

    pub fn apply(self, x: f64) -> f64 {
        match self {
            Function::Log => x.ln(),
            Function::Log1p => x.ln_1p(),
            Function::Sqrt => x.sqrt(),
            Function::Exp => x.exp(),
            Function::Abs => x.abs(),
        }
    }

    /// The inverse, for the functions that a target may be wrapped in. It never decreases, so the
    /// ends of an interval stay in order.
    pub fn inverse(self) -> Option<fn(f64) -> f64> {
        match self {
            Function::Log => Some(f64::exp),
            Function::Log1p => Some(f64::exp_m1),
            Function::Sqrt => Some(|root| if root < 0.0 { 0.0 } else { root * root }),
            Function::Exp | Function::Abs => None,
        }
    }
}

// No constant in a formula is NaN.
impl Eq for Factor {}

impl Hash for Factor {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Factor::Column(name) => name.hash(state),
            other => other.to_string().hash(state),
        }
    }
}

impl fmt::Display for Factor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Factor::Column(name) | Factor::Category(name) => f.write_str(name),
            Factor::Computed(sum @ Quantity::Binary(operator, ..))
                if *operator != Arithmetic::Power =>
            {
                write!(f, "I({sum})")
            }
            Factor::Computed(quantity) => quantity.fmt(f),
            Factor::Lag(name, steps) => write!(f, "lag({name}, {steps})"),
            Factor::Elapsed(name) => write!(f, "elapsed({name})"),
            Factor::Month(name) => write!(f, "month({name})"),
            Factor::Weekday(name) => write!(f, "weekday({name})"),
            Factor::Offset(x) => write!(f, "offset({x})"),
            Factor::Cut(x, _) => write!(f, "cut({x})"),
            Factor::Curve(x, Shape::Spline { df, .. }) => write!(f, "spline({x}, {df})"),
            Factor::Curve(x, Shape::Knots { .. }) => write!(f, "spline({x})"),
            Factor::Curve(x, Shape::Polynomial(degree)) => write!(f, "poly({x}, {degree})"),
            Factor::Curve(x, Shape::Fourier(Fourier { period, pairs })) => {
                write!(f, "fourier({x}, {}, {pairs})", number::exact(*period))
            }
        }
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let operand = |side: &Quantity| match side {
            Quantity::Binary(..) => format!("({side})"),
            _ => side.to_string(),
        };
        match self {
            Quantity::Column(name) => f.write_str(name),
            Quantity::Constant(value) => f.write_str(&number::exact(*value)),
            Quantity::Apply(function, inner) => write!(f, "{}({inner})", function.name()),
            Quantity::Binary(Arithmetic::Power, base, exponent) => {
                write!(f, "{}^{}", operand(base), operand(exponent))
            }
            Quantity::Binary(operator, left, right) => {
                write!(f, "{} {} {}", operand(left), operator.symbol(), operand(right))
            }
        }
    }
}
