//! A formula as plain data: which columns a model uses, and in what form.

use std::borrow::Cow;
use std::fmt;

use super::date::{self, DAY};
use super::tensor::arithmetic::with_arithmetic;
use super::{Cells, Result, Table, Text, number};
use crate::kernels::exec::interrupt;
use crate::syntax::{Arithmetic, error};

/// What a product of several `.` may expand to, before repeated terms are dropped.
const MAX_PRODUCTS: f64 = 1e5;

#[derive(Clone, Debug, PartialEq)]
pub struct Formula {
    /// As the user wrote it.
    pub text: Text,
    pub target: Option<Factor>,
    /// Terms added and removed, in the order written. `.` is expanded only against a table.
    pub steps: Vec<Step>,
    pub intercept: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub adds: bool,
    /// The factors of a product; `None` is `.`.
    pub factors: Vec<Option<Factor>>,
}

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

impl Formula {
    /// `~ .`
    pub fn all_columns() -> Formula {
        let steps = vec![Step { adds: true, factors: vec![None] }];
        Formula { text: "~ .".into(), target: None, steps, intercept: true }
    }

    /// The factors that it names, but for those that it takes away.
    pub fn added_factors(&self) -> impl Iterator<Item = &Factor> {
        self.steps.iter().filter(|step| step.adds).flat_map(|step| step.factors.iter().flatten())
    }

    /// The terms, each a product of factors: in the order written, but products last.
    pub fn terms(&self, table: &Table) -> Result<Vec<Vec<Factor>>> {
        let in_target = self.target.iter().flat_map(Factor::columns).collect::<Vec<_>>();
        let others = table.names().iter().filter(|name| !in_target.contains(name));
        let rest: Vec<Factor> = others.cloned().map(Factor::Column).collect();
        let same = |a: &[Factor], b: &[Factor]| {
            a.len() == b.len() && a.iter().all(|factor| b.contains(factor))
        };
        let mut terms: Vec<Vec<Factor>> = Vec::new();
        for step in &self.steps {
            // A misspelt `- id` must not leave `id` in the model.
            step.factors
                .iter()
                .flatten()
                .flat_map(Factor::columns)
                .try_for_each(|name| table.position(name).map(drop))?;
            for term in step.expand(&rest)? {
                interrupt::checkpoint();
                match terms.iter().position(|known| same(known, &term)) {
                    None if step.adds => terms.push(term),
                    Some(position) if !step.adds => drop(terms.remove(position)),
                    _ => {}
                }
            }
        }
        terms.sort_by_key(Vec::len);
        Ok(terms)
    }
}

impl Step {
    fn expand(&self, rest: &[Factor]) -> Result<Vec<Vec<Factor>>> {
        let dots = self.factors.iter().filter(|factor| factor.is_none()).count();
        if dots > 1 && (rest.len() as f64).powf(dots as f64) > MAX_PRODUCTS {
            return Err(error!("over {} columns this formula has too many terms", rest.len())
                .hint("write only the products that you need, with `:`"));
        }
        Ok(self.factors.iter().fold(vec![vec![]], |terms, factor| {
            let choices = factor.as_ref().map_or(rest, std::slice::from_ref);
            let extended = |term: &Vec<Factor>, factor: &Factor| {
                term.iter().chain((!term.contains(factor)).then_some(factor)).cloned().collect()
            };
            terms
                .iter()
                .flat_map(|term| choices.iter().map(move |factor| extended(term, factor)))
                .collect()
        }))
    }
}

impl Factor {
    /// The columns that it reads.
    pub fn columns(&self) -> Vec<&Text> {
        match self {
            Factor::Computed(quantity) => quantity.columns(),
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
            .as_kind(super::Kind::Date)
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
            Factor::Computed(quantity) => Cells::Numbers(quantity.values(table)?),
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
            Quantity::Column(name) => table.numbers(name)?.into_owned(),
            Quantity::Constant(number) => vec![*number; table.len()],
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

impl fmt::Display for Factor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Factor::Column(name) | Factor::Category(name) => f.write_str(name),
            Factor::Computed(quantity) => quantity.fmt(f),
            Factor::Lag(name, steps) => write!(f, "lag({name}, {steps})"),
            Factor::Elapsed(name) => write!(f, "elapsed({name})"),
            Factor::Month(name) => write!(f, "month({name})"),
            Factor::Weekday(name) => write!(f, "weekday({name})"),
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
